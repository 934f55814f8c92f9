"""The search for a contender's best values, whatever it is judged on.

A search goes in rounds. Each runs twins at some candidates, finds the best values on a surface
through their results, and checks those on fresh twins. It goes on if they contradict the surface.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from analysis.comparison.contender import PACE
from analysis.comparison.model import Entry
from analysis.comparison.runner import Runner, TwinJob, contender_digest, digest
from analysis.comparison.surface import Solution, spread_evenly
from human_exp.study.allocation import derive_seed

PACE_STEPS = 2.6, 1.8, 1.5, 1.3, 1.2  # ratios between the paces at which twins are run, ever finer

Result = TypeVar("Result")


@dataclass(frozen=True)
class Fitted(Generic[Result]):
    """One contender at its best.

    Attributes
    ----------
    entry : Entry
    solutions : list of Solution
        The fit to all the data, and then that of each fold, if there are folds.
    result
        What fresh twins gave at those values.
    rounds : int
    settled : bool
        Whether fresh twins bore out the last round of the search.
    """

    entry: Entry
    solutions: list[Solution]
    result: Result
    rounds: int
    settled: bool

    @property
    def name(self) -> str:
        """The contender's name, as in the column `source` of tables."""
        return self.entry.contender.name

    @property
    def title(self) -> str:
        """The contender's name in reports."""
        return self.entry.contender.title

    @property
    def is_baseline(self) -> bool:
        """Whether the contender is a baseline."""
        return self.entry.contender.is_baseline

    @property
    def values(self) -> dict[str, Any]:
        """The free values, as fitted to all the data."""
        return {name: self.solutions[0].values[name] for name in self.entry.free}


@dataclass(frozen=True)
class Search:
    """The search for one contender: its candidates, its seeds, and the running of its twins.

    `key` changes with the contender, the data and the seed, so that a resumed fit is the same fit.
    """

    entry: Entry
    runner: Runner
    key: str
    seed: int

    def candidates(self, per_value: int, round_: int, region: np.ndarray) -> np.ndarray:
        """Return the candidates at which a round runs twins, spread evenly over a region.

        A candidate is a share of the range of every searched value, so the shape is (candidates,
        searched values). There are `per_value` for each searched value, or one empty candidate if
        none is searched. `region` has the least and the greatest share of each free value.
        """
        if not (sides := len(self.entry.searched)):
            return np.zeros((1, 0))
        count = per_value * sides
        ranks = spread_evenly(sides, count, self.seed + round_).argsort(axis=0).argsort(axis=0)
        low, high = region[:, self.entry.searched_indices]
        return low + (high - low) * ranks / (count - 1)

    def values_of(self, candidate: np.ndarray) -> dict[str, Any]:
        """Return the searched values of a candidate and the values that are held, by name.

        For a contender with a pace, `mapping` and `pace_sd` are left out.
        """
        entry, values = self.entry, dict(self.entry.held)
        if entry.contender.has_pace:
            values = {name: value for name, value in values.items() if name not in PACE}
        for name, share in zip(entry.searched, candidate, strict=True):
            values[name] = entry.free[name].at(share)
        return values

    def seed_of(self, stage: str, round_: int = 1) -> int:
        """Return the first seed of the twins in a round's stage: "search", "check" or "predict"."""
        return derive_seed(self.seed, stage, str(round_))

    def run(self, jobs: Sequence[TwinJob], stage: str, round_: int = 1) -> list[np.ndarray]:
        """Run the jobs of a stage, showing progress. Returns their results in order."""
        # Most searches need one round, so each further one gets half of the progress that is left.
        begins, ends = (0.85 * (1 - 0.5**rounds) for rounds in (round_ - 1, round_))
        middle = (begins + 3 * ends) / 4
        span = {"search": (begins, middle), "check": (middle, ends), "predict": (0.85, 0.99)}[stage]
        return self.runner.run(jobs, self.key, span)


class Criterion(ABC, Generic[Result]):
    """What contenders are judged on: participants' answers, or a table of means.

    Attributes
    ----------
    key : str
        Changes with the data.
    """

    key: str

    @abstractmethod
    def fit(self, search: Search) -> Fitted[Result]:
        """Search for a contender's best values, and judge it at those."""


def fit_all(
    criterion: Criterion[Result], entries: Sequence[Entry], runner: Runner, seed: int
) -> list[Fitted[Result]]:
    """Fit each contender in turn, showing progress. Returns the fits in the same order.

    The runner keeps each baseline's latest fit, which is reused if the data, the values and the
    seed are the same.
    """
    fitted = []
    for entry in entries:
        key = digest(criterion.key, contender_digest(entry.contender), entry.held, entry.free, seed)
        kept_key, result = runner.kept.get(entry.contender.name, ("", None))
        if kept_key != key:
            result = criterion.fit(Search(entry, runner, key, seed))
        if entry.contender.is_baseline:
            runner.kept[entry.contender.name] = key, result
        fitted.append(result)
        runner.finish_fit()
    return fitted
