"""One pattern injected into a network by hand, and what becomes of it."""

from dataclasses import dataclass

import numpy as np

from engine import Network, Run, attractors
from engine.materials import letters
from engine.pseudopatterns import distances, noise

LEAST_CYCLES = 20
MOST_LISTED = 200  # states
_MOST_CYCLES = 100
_SEQUEL = 5  # items


@dataclass(frozen=True)
class Probe:
    network: int = 1
    state: int | None = None  # the learned state to start from, or None for noise
    corruption: float = 0.5
    seed: int = 0
    cue: str = ""  # a symbol, which takes the place of the above
    painted: np.ndarray | None = None  # takes the place of all that if it fits the network


class Settling:
    """`inputs` and `distances` have a row for each cycle, the injected pattern first."""

    def __init__(self, run: Run, probe: Probe) -> None:
        network, self.sizes = run.networks[probe.network - 1], run.settings.sizes
        self.picture, self._materials = run.simulation.picture, run.materials
        self.states = attractors.States(run.materials, self.sizes.item_units, MOST_LISTED)
        start = self._start(run, probe)[None]
        self.reverberations = run.settings.reverberations * bool(self.sizes.copy_units)
        cycles = min(max(LEAST_CYCLES, self.reverberations), _MOST_CYCLES)
        self.inputs = network.reverberate(start, cycles).inputs[:, 0]
        self.distances = self.states.distances(self.inputs)

        self.sequels = _sequels(network, self.inputs)  # (cycles + 1, items, target units)

    def resembles(self, pattern: np.ndarray) -> str:
        apart = self.states.distances(pattern)
        if apart.min() >= attractors.LANDED_WITHIN:
            return "like no item"
        return f"like {self.states.labels[apart.argmin()]} (distance {apart.min():.2f})"

    def name_of(self, answer: np.ndarray) -> str:
        """The name of the nearest symbol or label, with a question mark if it is not near."""
        apart = distances(answer, self._materials.answer_codes)
        return self._materials.answers[apart.argmin()] + "?" * bool(
            apart.min() >= attractors.LANDED_WITHIN
        )

    def _start(self, run: Run, probe: Probe) -> np.ndarray:
        if probe.painted is not None and len(probe.painted) == self.sizes.input_units:
            return probe.painted
        if probe.cue and (item := cue_of(run, probe.cue)) is not None:
            return self.sizes.in_neutral_context(item)
        generator = np.random.default_rng(probe.seed)
        if probe.state is None or probe.state >= len(self.states.rows):
            return noise(1, self.sizes.input_units, generator, run.settings.noise_share)[0]
        recall, row = run.recall(probe.network), self.states.rows[probe.state]
        item = attractors.learned_input(recall, row, self.sizes.item_units)
        return attractors.corrupted(item, probe.corruption, generator)


def cue_of(run: Run, typed: str) -> np.ndarray | None:
    """A symbol's input, with its tag if it starts a sequence. A label gives an example."""
    steps, units = run.materials.associations, run.settings.item_units
    names = [each.next_item if run.materials.labels else each.item for each in steps]
    rows = [row for row, name in enumerate(names) if name.casefold() == typed.casefold()]
    if rows:
        row = min(rows, key=lambda row: (names[row] != typed, steps[row].position))
        return run.materials.patterns.items[row]
    if run.simulation.picture == letters.SHAPE and not run.materials.labels:
        return letters.capitals().get(letters.in_capitals(typed))
    code = run.materials.codes.get(typed)
    return code if code is not None and len(code) == units else None


def _sequels(network: Network, inputs: np.ndarray) -> np.ndarray:
    sizes, answers = network.sizes, []
    for _ in range(
        _SEQUEL if sizes.context_units and sizes.target_units == sizes.item_units else 1
    ):
        _, hidden, outputs = network.respond(inputs)
        answers.append(outputs[:, sizes.copy_units :])
        inputs = np.hstack([answers[-1], hidden])
    return np.stack(answers, axis=1)
