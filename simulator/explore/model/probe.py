"""One pattern injected into a network by hand, and what becomes of it."""

from dataclasses import dataclass

import numpy as np

from engine import attractors
from engine.pseudopatterns import distances
from engine.run import Run

LEAST_CYCLES = 20
_MOST_CYCLES = 100


@dataclass(frozen=True)
class Probe:
    network: int = 1
    state: int | None = None  # the learned state to start from, or None for noise
    corruption: float = 0.5
    seed: int = 0
    painted: np.ndarray | None = None  # takes the place of the above if it fits the network


class Settling:
    """`inputs` and `distances` have a row for each cycle, the injected pattern first."""

    def __init__(self, run: Run, probe: Probe) -> None:
        network, self.sizes = run.networks[probe.network - 1], run.settings.sizes
        self.states = attractors.States(run.materials, self.sizes.item_units)
        start = self._start(run, probe)[None]
        self.reverberations = run.settings.reverberations * bool(self.sizes.copy_units)
        cycles = min(max(LEAST_CYCLES, self.reverberations), _MOST_CYCLES)
        self.inputs = network.reverberate(start, cycles).inputs[:, 0]
        self.distances = self.states.distances(self.inputs)

        pseudopattern = network.respond(start, self.reverberations)
        self.pseudo_input = pseudopattern.inputs[0]
        self.pseudo_target = pseudopattern.outputs[0, self.sizes.copy_units :]
        codes = run.materials.answer_codes[:, : self.sizes.target_units]
        apart = distances(self.pseudo_target, codes)
        self.target_resembles = _resemblance(apart, run.materials.answers)

    def resembles(self, pattern: np.ndarray) -> str:
        return _resemblance(self.states.distances(pattern), self.states.labels)

    def _start(self, run: Run, probe: Probe) -> np.ndarray:
        if probe.painted is not None and len(probe.painted) == self.sizes.input_units:
            return probe.painted
        generator = np.random.default_rng(probe.seed)
        if probe.state is None or probe.state >= len(self.states.rows):
            return attractors.corrupted(np.zeros(self.sizes.input_units), 1, generator)
        recall, row = run.recall(probe.network), self.states.rows[probe.state]
        item = attractors.learned_input(recall, row, self.sizes.item_units)
        return attractors.corrupted(item, probe.corruption, generator)


def _resemblance(apart: np.ndarray, labels: list[str]) -> str:
    if apart.min() >= attractors.LANDED_WITHIN:
        return "like no item"
    return f"like {labels[apart.argmin()]} (distance {apart.min():.2f})"
