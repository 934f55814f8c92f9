"""A pair of networks that follow a participant's steps in compiled code."""

from collections.abc import Sequence

import numpy as np

from engine.network.arrays import IS_ASKED
from engine.network.kernels import following, lanes
from engine.network.network import Network
from engine.network.patterns import Patterns

_SPARE_ROOM = 48  # for pseudopatterns, so that those of several epochs are made together


class CompiledFollower:
    """NET 1 learns alone, with rehearsal, or with the pseudopatterns of a copy of itself.

    It is only a short cut for the trainer's own path, to which tests pin it. That path is many
    times slower, most where the material changes at every trial: see `benchmarks/twin_speed.py`.

    Parameters
    ----------
    network : Network
        NET 1.
    patterns : Patterns
        Those of all the sequences, in order.
    lengths : list of list of int
        For each material, the patterns in each of its sequences.
    codes, tags : ndarray
        Of the items and of the materials.
    rule : tuple of float
        The learning rate and the momentum.
    pseudopatterns, reverberations : int
    rehearses : bool
    generator : numpy.random.Generator
    """

    def __init__(
        self,
        network: Network,
        patterns: Patterns,
        lengths: Sequence[Sequence[int]],
        codes: np.ndarray,
        tags: np.ndarray,
        rule: tuple[float, float],
        pseudopatterns: int,
        reverberations: int,
        rehearses: bool,
        generator: np.random.Generator,
    ) -> None:
        """Lay out the sequences and the working memory that the kernel needs."""
        self._net_1, sizes = network, patterns.sizes
        self._net_2 = Network(sizes) if pseudopatterns else network  # unused without them
        self._rule = float(rule[0]), float(rule[1])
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

    def follow(self, steps: np.ndarray, epochs: int) -> np.ndarray:
        """Take a twin's steps, learning each presented sequence for so many epochs.

        Returns the mean squared distance from NET 1's output to each item, shaped (questions,
        items). Raises `DivergenceError` if there are questions and the weights have run away.
        """
        net_1, codes = self._net_1, self._memory.codes
        answers = np.count_nonzero(steps[:, IS_ASKED])
        outputs = np.empty((answers, net_1.sizes.target_units), np.float32)
        networks = net_1._wiring, self._net_2._wiring, net_1._training
        following.follow(*networks, self._memory, steps, self._rule, (epochs, *self._plan), outputs)
        if answers:
            net_1.check_health()
        squares = np.vecdot(outputs, outputs)[:, None] + np.vecdot(codes, codes)
        return (squares - 2 * outputs @ codes.T) / outputs.shape[1]
