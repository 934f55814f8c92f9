"""A pair of networks that follow a participant's steps in compiled code."""

from collections.abc import Sequence

import numpy as np

from engine.network.kernels import following, lanes
from engine.network.network import Network
from engine.network.patterns import Patterns

_SPARE_ROOM = 48  # for pseudopatterns, so that those of several epochs are made together


class CompiledFollower:
    """NET 1 learns alone, with rehearsal, or with the pseudopatterns of a copy of itself.

    It is only a short cut for the trainer's own path, to which tests pin it. That path took 6 to 51
    times as long in `benchmarks/twin_speed.py`, most where the material changes at every trial.

    Parameters
    ----------
    networks : NET 1 and NET 2
    patterns : Patterns
        Those of all the sequences, in order.
    lengths : list of list of int
        For each material, the patterns in each of its sequences.
    codes, tags : ndarray
        Of the items and of the materials.
    pseudopatterns, reverberations : int
    rehearses : bool
    generator : numpy.random.Generator
    """

    def __init__(
        self,
        networks: Sequence[Network],
        patterns: Patterns,
        lengths: Sequence[Sequence[int]],
        codes: np.ndarray,
        tags: np.ndarray,
        pseudopatterns: int,
        reverberations: int,
        rehearses: bool,
        generator: np.random.Generator,
    ) -> None:
        self._networks, sizes = networks, patterns.sizes
        self._plan = pseudopatterns, reverberations if sizes.copy_units else 0, rehearses
        sequences, row = [], 0
        for material, own in enumerate(lengths):
            for length in own:
                sequences.append((material, row, row + length, len(own), 0))
                row += length
        # The kernel learns what it has planned once half of either room is used.
        room = 2 * (pseudopatterns + _SPARE_ROOM) if pseudopatterns else 0
        self._memory = following.Memory(
            np.ascontiguousarray(codes, np.float32),
            np.ascontiguousarray(tags, np.float32),
            np.array(sequences, np.intp),
            patterns.extended(room).padded,
            lanes.zeros(room, sizes.hidden_units),
            np.empty(4 * len(patterns) + room + 1024, np.intp),
            np.zeros(3, np.intp),
            generator.integers(1, 2**63, 1, np.uint64),
        )

    def follow(self, steps: np.ndarray, epochs: int, rate: float, momentum: float) -> np.ndarray:
        """Take the steps. Returns the next-item outputs at those that are asked."""
        first, second = self._networks
        answers = np.count_nonzero(steps[:, following.IS_ASKED])
        outputs = np.empty((answers, first.sizes.target_units), np.float32)
        rule, plan = (float(rate), float(momentum)), (epochs, *self._plan)
        following.follow(
            first._wiring, second._wiring, first._training, self._memory, steps, rule, plan, outputs
        )
        return outputs
