"""One cue given to a network by hand, and what becomes of it."""

from dataclasses import dataclass

import numpy as np

from engine import Network, Run, attractors
from engine.materials import letters
from engine.pseudopatterns import distances, noise

LEAST_CYCLES = 20
MOST_LISTED = 200  # states
_MOST_CYCLES = 100
_ANSWERS = 5  # items


@dataclass(frozen=True)
class Probe:
    """A cue that is drawn, typed or picked. If it is none of these, it is noise."""

    painted: np.ndarray | None = None  # the item units
    typed: str = ""  # a symbol
    state: int | None = None  # a learned state, which comes with NET 1's context for it
    spoiled: float = 0  # the share of its units that noise replaces
    seed: int = 0

    @property
    def is_noise(self) -> bool:
        """Whether the cue is pure noise."""
        return self.painted is None and not self.typed and self.state is None

    @property
    def share_of_noise(self) -> float:
        """The share of the cue's units that are noise: 1 for pure noise, or else `spoiled`."""
        return 1 if self.is_noise else self.spoiled

    def input_for(self, run: Run) -> np.ndarray | None:
        """Return the cue as an input for a run's networks: its item units, then its context.

        Noise replaces the `spoiled` share of it. Returns None if the cue does not suit the run, as
        with an unknown symbol. The item units do not depend on the size of the context.
        """
        sizes, share = run.settings.sizes, run.settings.noise_share
        units = sizes.item_units
        for_item, for_context = map(np.random.default_rng, ([self.seed, 0], [self.seed, 1]))
        if self.is_noise:
            item = noise(1, units, for_item, share)[0]
            return np.append(item, noise(1, sizes.context_units, for_context, share)[0])
        if (whole := self._unspoiled(run)) is None:
            return None
        item, context = attractors.corrupted(whole[:units], self.spoiled, for_item), whole[units:]
        if self.state is not None:
            context = attractors.corrupted(context, self.spoiled, for_context)
        return np.append(item, context)

    def _unspoiled(self, run: Run) -> np.ndarray | None:
        """Return the cue as a whole input without noise, or None if it does not suit the run.

        A learned state comes with NET 1's context for it, and any other cue with the neutral one.
        """
        sizes = run.settings.sizes
        if self.state is not None:
            rows = attractors.States(run.materials, sizes.item_units, MOST_LISTED).rows
            if self.state >= len(rows):
                return None
            return attractors.learned_input(run.recall(1), rows[self.state], sizes.item_units)
        item = cue_of(run, self.typed) if self.painted is None else self.painted
        if item is None or len(item) != sizes.item_units:
            return None
        return sizes.in_neutral_context(item)


class Settling:
    """The course of one cue as it reverberates in network `number` (1 or 2) of a run.

    `inputs`, `distances` and `path` have a row for each cycle, the cue first.
    """

    def __init__(self, run: Run, number: int, start: np.ndarray, cycles: int) -> None:
        network, self.sizes = run.networks[number - 1], run.settings.sizes
        self.picture, self._materials = run.simulation.picture, run.materials
        self.states = attractors.States(run.materials, self.sizes.item_units)
        self.reverberations = run.settings.reverberations if self.sizes.copy_units else 0
        self.inputs = network.reverberate(start[None], cycles).inputs[:, 0]
        self.distances = self.states.distances(self.inputs)
        self.path = self.states.project(self.inputs)
        self.answers = _following_answers(network, self.inputs)  # (cycles + 1, items, target units)

    def state_at(self, cycle: int) -> int | None:
        """Return the number of the learned state that the input is near at a cycle, or None."""
        apart = self.distances[cycle]
        return int(apart.argmin()) if apart.min() < attractors.LANDED_WITHIN else None

    def resembles(self, cycle: int) -> str:
        """Say which item the input is near at a cycle, as "like M" or "like no item"."""
        state = self.state_at(cycle)
        return "like no item" if state is None else f"like {self.states.labels[state]}"

    def name_of(self, answer: np.ndarray) -> str:
        """Return the name of the symbol nearest to an answer, with "?" if it is not near."""
        apart = distances(answer, self._materials.answer_codes)
        name = self._materials.answers[apart.argmin()]
        return name if apart.min() < attractors.LANDED_WITHIN else f"{name}?"


def cycles_for(runs: list[Run]) -> int:
    """Return how many cycles to show: the runs' most reverberations, but from 20 to 100."""
    return min(max(LEAST_CYCLES, *(run.settings.reverberations for run in runs)), _MOST_CYCLES)


def cue_of(run: Run, typed: str) -> np.ndarray | None:
    """Return the item units for a typed symbol, or None if the run has no code for it.

    Letter case counts only where it tells two symbols apart. A symbol that starts a sequence has
    its tag, and a label gives an example of its class. Where items are letters' shapes, any letter
    will do.
    """
    steps, units = run.materials.associations, run.settings.item_units
    names = [step.next_item if run.materials.labels else step.item for step in steps]
    rows = [row for row, name in enumerate(names) if name.casefold() == typed.casefold()]
    if rows:
        row = min(rows, key=lambda row: (names[row] != typed, steps[row].position))
        return run.materials.patterns.items[row]
    if run.simulation.picture == letters.SHAPE and not run.materials.labels:
        return letters.capitals().get(letters.in_capitals(typed))
    code = run.materials.codes.get(typed)
    return code if code is not None and len(code) == units else None


def _following_answers(network: Network, inputs: np.ndarray) -> np.ndarray:
    """Return the five items that a network recalls in turn, starting from each input.

    The shape is (inputs, answers, target units). There is only one answer if the network has no
    context, or its output cannot be fed back as an item.
    """
    sizes, answers = network.sizes, []
    for _ in range(
        _ANSWERS if sizes.context_units and sizes.target_units == sizes.item_units else 1
    ):
        _, hidden, outputs = network.respond(inputs)
        answers.append(outputs[:, sizes.copy_units :])
        inputs = np.hstack([answers[-1], hidden])
    return np.stack(answers, axis=1)
