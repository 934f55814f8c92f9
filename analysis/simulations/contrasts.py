"""Paired differences between conditions, which share each replication's items and weights."""

from collections.abc import Iterator
from itertools import combinations, groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.simulations import counted_runs
from analysis.simulations.summaries import MeanInterval, limits, quantities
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
    """Compare the conditions of a simulation, within replications.

    Where there would be over 2,000 pairs of conditions, each is set against the first alone.

    Parameters
    ----------
    results : Results

    Returns
    -------
    DataFrame
        The table of contrasts.csv. For each material and measure, it has the mean `difference` of a
        `condition` `minus` an earlier one, with its 95% interval from `low` to `high`.
    """
    import pandas as pd

    return pd.DataFrame(contrast_rows(results), columns=[*HEADINGS, *results.simulation.sweep])


def contrast_rows(results: Results) -> Iterator[dict[str, Any]]:
    """Yield the rows of contrasts.csv: each condition minus each earlier one, within a cell.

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
    """Yield a row for each material and measure: the mean `difference` of `later` less `earlier`.

    It also has the 95% t interval from `low` to `high`, and `n`. Only the replications that have
    both values count.
    """
    for (material, measure), values in later.items():
        gaps = values - earlier.get((material, measure), np.nan)
        gaps = gaps[~np.isnan(gaps)]
        if not len(gaps):
            continue
        error = gaps.std(ddof=1) / np.sqrt(len(gaps)) if len(gaps) > 1 else np.nan
        estimate = MeanInterval.of(float(gaps.mean()), error, len(gaps))
        lowest, highest = limits(measure, simulation)
        columns = estimate.within(lowest - highest, highest - lowest).as_columns()
        yield {"material": material, "measure": measure, "difference": estimate.mean, **columns}
