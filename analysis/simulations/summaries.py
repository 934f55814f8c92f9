"""Means and 95% intervals over replications, in one pass and constant memory."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from analysis.simulations import counted_runs
from analysis.statistics.means import t_margin
from engine import Results, Simulation
from engine.measures import COURSE_COLUMNS, IDENTITY_COLUMNS, RUN_COLUMNS

if TYPE_CHECKING:
    import pandas as pd

WHOLE_RUN = ""  # in place of a material
HEADINGS = "condition", "material", "measure", "mean", "low", "high", "n", "synthetic"
_PRINTED = "epochs", "learned", "incorrect_units", "rms", "items_correct", "nearest_correct"
_SAVINGS = "relearning_epochs", "savings_share"
_COUNTS = "epochs", "updates", "passes", "values"
_SHARES = {
    *("learned", "test_accuracy", "lowest_accuracy", "average_accuracy", "transfer_kept"),
    "recovery",
}
_NEVER_NEGATIVE = {
    *("incorrect_units", "wrong_side_units", "rms", "items", "items_on_right_side"),
    *("epochs", "relearning_epochs", "interleaved_per_epoch"),
    *("updates", "forward_passes", "stored_values"),
}


class MeanInterval(NamedTuple):
    """A mean with its 95% t interval. The interval is NaN for fewer than two values."""

    mean: Any
    low: Any
    high: Any
    n: int

    @classmethod
    def of(cls, mean: Any, standard_error: Any, count: int) -> "MeanInterval":
        """Make the 95% t interval around a mean of `count` values, from its standard error."""
        margin = t_margin(standard_error, count - 1) if count > 1 else mean * np.nan
        return cls(mean, mean - margin, mean + margin, count)

    def within(self, lowest: float, highest: float) -> "MeanInterval":
        """Return a copy whose interval is clipped to the lowest and the highest value possible."""
        return self._replace(low=np.maximum(self.low, lowest), high=np.minimum(self.high, highest))

    def as_columns(self) -> dict[str, Any]:
        """Return the columns low, high and n of a table. Without an interval the ends are None."""
        if self.n < 2:
            return {"low": None, "high": None, "n": self.n}
        return {"low": float(self.low), "high": float(self.high), "n": self.n}


def limits(measure: str, simulation: Simulation) -> tuple[float, float]:
    """Return the lowest and highest value that a measure can have, which may be infinite."""
    known = simulation.measures.get(measure)
    if measure in _SHARES or (known and known.is_share):
        return 0, 1
    if measure in ("forgetting", "forward_transfer"):
        return -1, 1
    if measure in _NEVER_NEGATIVE:
        return 0, np.inf
    return -np.inf, np.inf


class Average:
    """Welford's running mean and variance, of numbers or of arrays of one shape."""

    def __init__(self) -> None:
        self.count = 0
        self._mean: Any = 0.0
        self._squares: Any = 0.0

    def add(self, value: Any) -> None:
        """Update the running mean and variance with one more value."""
        self.count += 1
        gap = value - self._mean
        self._mean = self._mean + gap / self.count
        self._squares = self._squares + gap * (value - self._mean)

    def estimate(self) -> MeanInterval:
        """Return the mean of the values so far, with its 95% t interval."""
        mean, count = self._mean if self.count else np.nan, self.count
        error = np.sqrt(self._squares / (count - 1) / count) if count > 1 else np.nan
        return MeanInterval.of(mean, error, count)


def mean_interval(values: Iterable[ArrayLike]) -> MeanInterval:
    """Return the mean of some numbers, or of arrays of one shape, with its 95% t interval."""
    average = Average()
    for value in values:
        average.add(np.asarray(value, float)[()])
    return average.estimate()


class Group(NamedTuple):
    """The runs and the material that a mean is taken over."""

    cell: tuple[Hashable, ...]  # the swept values, in the order of the simulation's sweep
    condition: str
    material: str


Groups = dict[Group, dict[str, MeanInterval]]


def quantities(
    rows: counted_runs.RunRows, simulation: Simulation
) -> Iterator[tuple[tuple[str, str], float]]:
    """Yield every number in one run's rows of results.csv, under its (material, measure).

    Numbers of the whole run have the material `WHOLE_RUN`. They include the means of forgetting and
    the like over the materials, and the lowest accuracy of any.
    """
    skipped = {*IDENTITY_COLUMNS, *RUN_COLUMNS, *simulation.sweep}
    for row in rows:
        for name, value in row.items():
            if value is not None and name not in skipped:
                yield (row["material"], name), float(value)
    for name in COURSE_COLUMNS:
        if values := [row[name] for row in rows if row.get(name) is not None]:
            is_lowest = name == "lowest_accuracy"
            yield (WHOLE_RUN, name), min(values) if is_lowest else sum(values) / len(values)
    for name in RUN_COLUMNS:
        if rows[0].get(name) is not None:
            yield (WHOLE_RUN, name), float(rows[0][name])


def summary(results: Results) -> Groups:
    """Return the mean and interval of each measure, for each cell, condition and material.

    The result is by group and then by measure. Intervals are clipped to what is possible, and runs
    that did not learn the simulation's `given_learned` are left out.
    """
    averages: dict[Group, dict[str, Average]] = {}
    for rows in counted_runs.counted_rows(results):
        cell = tuple(rows[0][name] for name in results.simulation.sweep)
        for (material, name), value in quantities(rows, results.simulation):
            group = averages.setdefault(Group(cell, rows[0]["condition"], material), {})
            group.setdefault(name, Average()).add(value)
    names = {name for measures in averages.values() for name in measures}
    possible = {name: limits(name, results.simulation) for name in names}
    return {
        group: {name: mean.estimate().within(*possible[name]) for name, mean in measures.items()}
        for group, measures in averages.items()
    }


def means(results: Results) -> "pd.DataFrame":
    """Average every measure over the replications.

    Parameters
    ----------
    results : Results

    Returns
    -------
    DataFrame
        The table of means.csv, with each `mean` and its 95% interval from `low` to `high`. Measures
        of the whole run, such as its cost, have an empty `material`.

    Examples
    --------
    >>> simulation = engine.Simulation.create(materials={"A": "abc", "B": "def"}, replications=2)
    >>> means = analysis.means(engine.simulate(simulation, workers=1))
    >>> lost = means.query("material == 'A' and measure == 'forgetting'")
    >>> dict(zip(lost.condition, lost["mean"]))
    {'refresh': 0.0, 'none': 1.0}
    """
    import pandas as pd

    return pd.DataFrame(mean_rows(results), columns=[*HEADINGS, *results.simulation.sweep])


def mean_rows(results: Results) -> Iterator[dict[str, Any]]:
    """Yield the rows of means.csv: each measure's mean and interval, by condition and material.

    In a sweep there are such rows for each cell, with its swept values.
    """
    for (cell, condition, material), measures in summary(results).items():
        swept = dict(zip(results.simulation.sweep, cell, strict=True))
        for name, estimate in measures.items():
            row = {"condition": condition, "material": material, "measure": name}
            yield {
                **row,
                "mean": estimate.mean,
                **estimate.as_columns(),
                "synthetic": True,
                **swept,
            }


def by_material(simulation: Simulation, groups: Groups) -> tuple[list[str], list[list[str]]]:
    """Return the headings and rows of the printed table of each material's main measures."""
    own = [measure.name for measure in simulation.further_measures]
    if simulation.labels or simulation.grammars:  # nothing is recalled, or learned to a criterion
        shown = ["epochs", simulation.accuracy, *own, "test_accuracy", "forgetting"]
    else:
        shown = [*_PRINTED, "test_accuracy", *own, *_SAVINGS]
    chosen = {
        group: estimates for group, estimates in groups.items() if group.material != WHOLE_RUN
    }
    return _table(simulation, chosen, ["condition", "material"], list(dict.fromkeys(shown)))


def by_run(simulation: Simulation, groups: Groups) -> tuple[list[str], list[list[str]]]:
    """Return the headings and rows of the printed table of the whole run's accuracy and cost."""
    names = ["average_accuracy", *COURSE_COLUMNS[1:], "updates", "forward_passes", "stored_values"]
    chosen = {
        group: estimates for group, estimates in groups.items() if group.material == WHOLE_RUN
    }
    return _table(simulation, chosen, ["condition"], names)


def shown(measure: str, value: float) -> str:
    """Format a measure's value: counts whole, units with one decimal, and others with two."""
    if measure.endswith(_COUNTS):
        return f"{value:z.0f}"
    return f"{value:z.1f}" if measure.endswith("units") else f"{value:z.2f}"


def _table(
    simulation: Simulation, groups: Groups, labels: list[str], wanted: list[str]
) -> tuple[list[str], list[list[str]]]:
    """Return headings and rows of text, with a row for each group.

    The columns are the swept settings, the group's fields named in `labels`, and those of the
    `wanted` measures that any group has.
    """
    found = {name for measures in groups.values() for name in measures}
    names = [name for name in wanted if name in found]
    rows = [
        [
            *map(str, group.cell),
            *(getattr(group, label) for label in labels),
            *(_cell_text(name, estimates.get(name)) for name in names),
        ]
        for group, estimates in groups.items()
    ]
    return [heading.replace("_", " ") for heading in (*simulation.sweep, *labels, *names)], rows


def _cell_text(measure: str, estimate: MeanInterval | None) -> str:
    """Format a mean with its interval for a table, or as "" if there is none.

    For `learned` it is a count of runs, such as 9/10.
    """
    if estimate is None:
        return ""
    if measure == "learned":
        return f"{round(estimate.mean * estimate.n)}/{estimate.n}"
    spread = interval_text(estimate, partial(shown, measure))
    return f"{shown(measure, estimate.mean)} {spread}".strip()


def interval_text(estimate: MeanInterval, show: Callable[[float], str]) -> str:
    """Format an interval as "±half", or as "[low, high]" if it is not even around the mean.

    Returns "" for fewer than two values.
    """
    mean, low, high, count = estimate
    if count < 2:
        return ""
    is_cut = show(high - mean) != show(mean - low)
    return f"[{show(low)}, {show(high)}]" if is_cut else f"±{show(high - mean)}"
