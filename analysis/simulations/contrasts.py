"""Paired differences between conditions, which share each replication's items and weights."""

from collections.abc import Iterator
from itertools import combinations, groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.simulations import counted_runs
from analysis.simulations.summaries import limits, quantities
from analysis.statistics.means import t_margin
from engine import Results, Simulation

if TYPE_CHECKING:
    import pandas as pd

_MOST_CONTRASTS = 2000  # pairs of conditions, over all cells
HEADINGS = (
    "condition",
    "minus",
    "material",
    "measure",
    "difference",
    "low",
    "high",
    "n",
    "synthetic",
)

# For each (material, measure), its value in each replication, or NaN.
_Values = dict[tuple[str, str], np.ndarray]


def contrasts(results: Results) -> "pd.DataFrame":
    """A DataFrame like contrasts.csv, with the paired differences between conditions."""
    import pandas as pd

    return pd.DataFrame(contrast_rows(results), columns=[*HEADINGS, *results.simulation.sweep])


def contrast_rows(results: Results) -> Iterator[dict[str, Any]]:
    """The rows of contrasts.csv: each condition minus each earlier one, within a cell.

    Where those would be too many, each is set against the first alone.
    """
    simulation = results.simulation
    count = len(simulation.conditions)
    takes_all = len(simulation.cells()) * count * (count - 1) // 2 <= _MOST_CONTRASTS
    first = next(iter(simulation.conditions))
    for cell, runs in groupby(
        counted_runs.counted_rows(results),
        lambda rows: {key: rows[0][key] for key in simulation.sweep},
    ):
        values: dict[str, _Values] = {}
        for rows in runs:
            own = values.setdefault(rows[0]["condition"], {})
            for key, value in quantities(rows, simulation):
                if key not in own:
                    own[key] = np.full(simulation.replications, np.nan)
                own[key][rows[0]["replication"] - 1] = value
        for earlier, later in combinations(values, 2):
            if takes_all or earlier == first:
                for row in _differences(values[later], values[earlier], simulation):
                    yield {"condition": later, "minus": earlier, **row, "synthetic": True, **cell}


def _differences(
    later: _Values, earlier: _Values, simulation: Simulation
) -> Iterator[dict[str, Any]]:
    """The mean differences with 95% t intervals, over the replications that have both values."""
    for material, measure in (key for key in later if key in earlier):
        gaps = later[material, measure] - earlier[material, measure]
        if count := len(gaps := gaps[~np.isnan(gaps)]):
            mean, low, high = float(gaps.mean()), None, None
            if count > 1:
                lowest, highest = limits(measure, simulation)
                widest = highest - lowest
                margin = float(t_margin(gaps.std(ddof=1) / np.sqrt(count), count - 1))
                low, high = max(mean - margin, -widest), min(mean + margin, widest)
            estimate = {"difference": mean, "low": low, "high": high, "n": count}
            yield {"material": material, "measure": measure, **estimate}
