"""Recorded curves averaged over replications."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from analysis.simulations.counted_runs import SeriesKey, counted_outcomes, series_of
from analysis.simulations.summaries import Average, MeanInterval
from engine import Curves, Outcome, Results, Schedule


class Course(NamedTuple):
    """A series' mean curve, with the phases that are shown laid end to end."""

    epochs: np.ndarray
    estimate: MeanInterval
    starts: list[int]  # the epoch at which each phase begins


def first_phase_shown(schedule: Schedule) -> int:
    """Return the number of the first phase that curves show, which is usually 2.

    Phase 1 is long and protects nothing. It is shown only if it is the only one, or if its material
    is taught again later.
    """
    is_resumed = any(phases[0] == 1 and len(phases) > 1 for phases in schedule.taught.values())
    return 1 if is_resumed else min(2, len(schedule.phases))


def mean_courses(
    results: Results, measure: Callable[[Curves], np.ndarray]
) -> dict[SeriesKey, Course]:
    """Return the mean curve of each series that recorded more than the ends of its phases.

    `measure` gives an array with a row per test. A phase has the epochs recorded in its longest
    run. A run that ended it sooner keeps its last value, as its network does. Conditions with the
    same phases start each one together.
    """
    schedule_of = results.simulation.schedule
    grids: dict[SeriesKey, dict[int, np.ndarray]] = {}  # each phase's epochs in its longest run
    lengths: dict[tuple[Hashable, int], int] = {}  # of a phase, in all series with the same phases
    for outcome in counted_outcomes(results):
        grid, schedule = grids.setdefault(series_of(outcome), {}), schedule_of(outcome.condition)
        for phase in range(first_phase_shown(schedule), len(schedule.phases) + 1):
            epochs = outcome.curves.epoch[outcome.curves.phase == phase]
            if phase not in grid or epochs[-1] > grid[phase][-1]:
                grid[phase] = epochs
                lengths[schedule.phases, phase] = max(
                    lengths.get((schedule.phases, phase), 0), epochs[-1]
                )

    def on_grid(outcome: Outcome) -> np.ndarray:
        """Return a run's measure at each epoch of its series' grid."""
        curves, tests = outcome.curves, []
        for phase, epochs in grids[series_of(outcome)].items():
            made = np.flatnonzero(curves.phase == phase)
            tests.append(made[np.searchsorted(curves.epoch[made], epochs).clip(max=len(made) - 1)])
        return measure(curves)[np.concatenate(tests)]

    courses = {}
    for key, estimate in mean_by_series(results, on_grid).items():
        grid, phases = grids[key], schedule_of(str(key[0])).phases
        starts = np.cumsum([0, *(lengths[phases, phase] for phase in grid)])[:-1].tolist()
        epochs = np.concatenate(
            [start + own for start, own in zip(starts, grid.values(), strict=True)]
        )
        if len(epochs) > len(grid):
            courses[key] = Course(epochs, estimate, starts)
    return courses


def mean_by_series(
    results: Results, measure: Callable[[Outcome], np.ndarray]
) -> dict[SeriesKey, MeanInterval]:
    """Return the mean and 95% interval of an array over each series' runs, by the series' key.

    `measure` gives one run's array. A series is a condition in one cell of the sweep. Runs that did
    not learn the simulation's `given_learned` are left out.
    """
    averages: dict[SeriesKey, Average] = {}
    for outcome in counted_outcomes(results):
        averages.setdefault(series_of(outcome), Average()).add(measure(outcome).astype(float))
    return {key: average.estimate() for key, average in averages.items()}
