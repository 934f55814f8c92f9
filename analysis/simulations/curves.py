"""Recorded curves averaged over replications."""

from collections.abc import Callable, Hashable

import numpy as np

from analysis.simulations.summaries import Average, Estimate
from engine.measures import Scores
from engine.outcomes import Outcome
from engine.results import Results


def mean_curves(
    results: Results, phase: int, measure: Callable[[Scores], np.ndarray]
) -> dict[tuple[Hashable, ...], tuple[np.ndarray, Estimate]]:
    """For each (condition, *swept values): the epochs of a phase, and the mean of a measure.

    `measure` gives an array with a row per test. The epochs are those recorded in the longest run.
    A run that ended sooner keeps its last value, as its network does.
    """
    grids: dict[tuple[Hashable, ...], np.ndarray] = {}
    for outcome in results.outcomes():
        key = _key(outcome)
        epochs = outcome.curves.epoch[outcome.curves.phase == phase]
        if key not in grids or epochs[-1] > grids[key][-1]:
            grids[key] = epochs

    def on_grid(outcome: Outcome) -> np.ndarray:
        in_phase = outcome.curves.phase == phase
        epochs, values = outcome.curves.epoch[in_phase], measure(outcome.curves.scores)[in_phase]
        return values[np.searchsorted(epochs, grids[_key(outcome)]).clip(max=len(epochs) - 1)]

    return {key: (grids[key], mean) for key, mean in mean_by_series(results, on_grid).items()}


def mean_by_series(
    results: Results, measure: Callable[[Outcome], np.ndarray]
) -> dict[tuple[Hashable, ...], Estimate]:
    averages: dict[tuple[Hashable, ...], Average] = {}
    for outcome in results.outcomes():
        averages.setdefault(_key(outcome), Average()).add(measure(outcome).astype(float))
    return {key: average.estimate() for key, average in averages.items()}


def _key(outcome: Outcome) -> tuple[Hashable, ...]:
    return outcome.condition, *outcome.cell.values()
