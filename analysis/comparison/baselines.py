"""The simple accounts that a model must beat to be of any interest."""

import math
from collections import defaultdict
from functools import lru_cache
from itertools import pairwise

import numpy as np

from analysis.comparison.contender import PACE, UNRELATED, Contender, Range, Values
from analysis.comparison.response import DEFAULT_RULE
from analysis.comparison.trials import ParticipantTrials


class Counting(Contender):
    """A baseline that counts what follows each item in each material.

    An item's counts fade whenever it recurs.
    """

    name = "counting"
    label = "Counting"
    is_baseline = True
    free = {"fading": Range(0.005, 0.8)}

    def start(self, items: tuple[str, ...], values: Values, generator: np.random.Generator) -> None:
        """Start with no counts of which item follows which."""
        self.places = {item: place for place, item in enumerate(items)}
        self.pace, self.kept = values["pace"], 1 - values["fading"]
        self.counts: dict[str, dict[str, np.ndarray]] = defaultdict(dict)  # by item and material

    def predict(self, material: str, shown: tuple[str, ...]) -> np.ndarray:
        """Return each item's distance: the less, the more often it followed the last one shown.

        Only the counts within this material are used.
        """
        return _distances(self.pace * self.counts_after(material, shown[-1]))

    def counts_after(self, material: str, item: str) -> np.ndarray:
        """Return the faded count of how often each item has followed this one in a material."""
        return self.counts[item].get(material, np.zeros(len(self.places)))

    def learn(self, material: str, sequence: tuple[str, ...]) -> None:
        """Add one to the count of each pair of successive items, within this material.

        The first item's earlier counts fade beforehand, in every material.
        """
        for item, following in pairwise(sequence):
            by_material = self.counts[item]
            for counts in by_material.values():
                counts *= self.kept
            if material not in by_material:
                by_material[material] = np.zeros(len(self.places))
            by_material[material][self.places[following]] += 1

    def follow(self, trials: ParticipantTrials, values: Values, seed: int) -> np.ndarray:
        """Return the distances of a twin at each of a participant's questions, (answers, items)."""
        counts = _counts_at_questions(trials, values["fading"])
        return _distances(values["pace"] * counts).astype(np.float32)


@lru_cache(maxsize=1)  # a fit tries one pace after another, and the pace only scales the counts
def _counts_at_questions(trials: ParticipantTrials, fading: float) -> np.ndarray:
    """Return the counts that `Counting` has of each question's cue, shaped (answers, items)."""
    twin, rows = Counting(), []
    twin.start(trials.items, {"fading": fading, "pace": 1}, np.random.default_rng(0))
    for event in trials.events:
        if event.is_taught:
            twin.learn(event.material, event.items)
        else:
            rows.append(twin.counts_after(event.material, event.items[-1]).copy())
    return np.reshape(rows, (-1, len(trials.items)))


def _distances(counts: np.ndarray) -> np.ndarray:
    """Turn counts, with the items along the last axis, into distances that fall as they grow."""
    return UNRELATED - counts * (UNRELATED / (counts.sum(axis=-1, keepdims=True) + 10))


class Constant(Contender):
    """A baseline that is told the right answer, and favours it by the same amount throughout."""

    name = "constant"
    label = "A constant"
    is_baseline, has_pace = True, False
    rule: Values = {"lapses": 0.0}

    @property
    def learns(self) -> bool:
        """False, since its predictions do not depend on what it was taught."""
        return False

    def follow(self, trials: ParticipantTrials, values: Values, seed: int) -> np.ndarray:
        """Return distances (answers, items) in which each right answer is nearer than the rest.

        It is nearer by `advantage`. Nothing is learned, and the seed is not used.
        """
        distances = np.full((len(trials.expected), len(trials.items)), UNRELATED, np.float32)
        distances[np.arange(len(distances)), trials.expected] -= self.advantage(values)
        return distances

    def advantage(self, values: Values) -> float:
        """Return how much nearer the right answer is than the others: always `UNRELATED`."""
        return UNRELATED


class Personal(Constant):
    """A constant for each participant, whose pace sets it. At the slowest pace it is chance.

    A model that lets people differ can beat a single constant by that alone, but not this.
    """

    name = "personal"
    label = "A constant for each person"
    has_pace = True

    def advantage(self, values: Values) -> float:
        """Return an advantage for the right answer that grows with the logarithm of the pace."""
        return UNRELATED * math.log(values["pace"], PACE["mapping"].high)


class ConstantLevel(Contender):
    """The constant for a table of means: one level for all, however many items there are."""

    name = "constant"
    label = "A constant"
    is_baseline, has_pace = True, False
    free, rule = {"level": Range(0, 1)}, DEFAULT_RULE


class Chance(Constant):
    """A baseline to which every option is as likely as any other. In recall, so is "don't know"."""

    name = "chance"
    label = "Chance"
    rule = {"temperature": 1.0, "dont_know": UNRELATED, "lapses": 0.0}

    def advantage(self, values: Values) -> float:
        """Return 0, so that the right answer is no nearer than any other."""
        return 0
