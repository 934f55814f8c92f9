"""Means and 95% intervals over replications, in one pass and constant memory."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from engine.results import Results

MEASURES = ("epochs", "learned", "incorrect_units", "rms", "items_correct", "nearest_correct")
OCCASIONAL_MEASURES = ("relearning_epochs", "savings_share")


class Estimate(NamedTuple):
    """A mean with its 95% t interval. The interval is NaN for fewer than two values."""

    mean: Any
    low: Any
    high: Any
    n: int


class Average:
    """Welford's running mean and variance, of numbers or of arrays of one shape."""

    def __init__(self) -> None:
        self.count = 0
        self._mean: Any = 0.0
        self._squares: Any = 0.0

    def add(self, value: Any) -> None:
        self.count += 1
        gap = value - self._mean
        self._mean = self._mean + gap / self.count
        self._squares = self._squares + gap * (value - self._mean)

    def estimate(self) -> Estimate:
        mean, count = self._mean if self.count else np.nan, self.count
        margin = mean * np.nan
        if count > 1:
            margin = stdtrit(count - 1, 0.975) * np.sqrt(self._squares / (count - 1) / count)
        return Estimate(mean, mean - margin, mean + margin, count)


def mean_interval(values: Iterable[ArrayLike]) -> Estimate:
    """Over the first axis, if the values are an array."""
    average = Average()
    for value in values:
        average.add(np.asarray(value, float)[()])
    return average.estimate()


class Group(NamedTuple):
    cell: tuple[Hashable, ...]  # the swept values, in the order of the simulation's sweep
    condition: str
    material: str


def summary(results: Results) -> dict[Group, dict[str, Estimate]]:
    """Each measure of results.csv, averaged over the replications that have it."""
    averages: dict[Group, dict[str, Average]] = {}
    for row in results.rows():
        cell = tuple(row[name] for name in results.simulation.sweep)
        group = averages.setdefault(Group(cell, row["condition"], row["material"]), {})
        for name in MEASURES + OCCASIONAL_MEASURES:
            if row.get(name) is not None:
                group.setdefault(name, Average()).add(float(row[name]))
    return {
        group: {name: average.estimate() for name, average in measures.items()}
        for group, measures in averages.items()
    }


def summary_table(results: Results) -> tuple[list[str], list[list[str]]]:
    """Headings and rows for people to read: each mean ± the half-width of its interval."""
    groups = summary(results)
    found = {name for measures in groups.values() for name in measures}
    names = [name for name in MEASURES + OCCASIONAL_MEASURES if name in found]
    rows = [
        [*map(str, cell), condition, material, *(_text(name, each.get(name)) for name in names)]
        for (cell, condition, material), each in groups.items()
    ]
    headings = [*results.simulation.sweep, "condition", "material", *names]
    return [heading.replace("_", " ") for heading in headings], rows


def _text(measure: str, estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    if measure == "learned":
        return f"{round(estimate.mean * estimate.n)}/{estimate.n}"
    digits = 0 if measure.endswith("epochs") else 1 if measure.endswith("units") else 2
    margin = f" ±{estimate.high - estimate.mean:.{digits}f}" if estimate.n > 1 else ""
    return f"{estimate.mean:.{digits}f}{margin}"
