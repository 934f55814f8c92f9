"""Recorded curves averaged over replications."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from analysis.simulations.counted_runs import SeriesKey, counted_outcomes
from analysis.simulations.summaries import Average, MeanInterval
from engine import Curves, Outcome, Results, Schedule


class Course(NamedTuple):
    """A mean over the phases on show, which are laid end to end."""

    epochs: np.ndarray
    estimate: MeanInterval
    starts: list[int]  # of each phase


def first_phase_shown(schedule: Schedule) -> int:
    """The first learning is long and protects nothing, so it is left out unless it is resumed."""
    is_resumed = any(at[0] == 1 and len(at) > 1 for at in schedule.taught.values())
    return 1 if is_resumed else min(2, len(schedule.phases))


def mean_courses(
    results: Results, measure: Callable[[Curves], np.ndarray]
) -> dict[SeriesKey, Course]:
    """The mean course of each series that recorded more than the ends of its phases.

    `measure` gives an array with a row per test. A phase has the epochs recorded in its longest
    run. A run that ended it sooner keeps its last value, as its network does. Conditions with the
    same phases start each one together.
    """
    schedules = {name: results.simulation.schedule(name) for name in results.simulation.conditions}
    grids: dict[SeriesKey, dict[int, np.ndarray]] = {}
    lengths: dict[tuple[Hashable, int], int] = {}
    for outcome in counted_outcomes(results):
        grid, schedule = grids.setdefault(_key(outcome), {}), schedules[outcome.condition]
        for phase in range(first_phase_shown(schedule), len(schedule.phases) + 1):
            epochs = outcome.curves.epoch[outcome.curves.phase == phase]
            if phase not in grid or epochs[-1] > grid[phase][-1]:
                grid[phase] = epochs
                lengths[schedule.phases, phase] = max(
                    lengths.get((schedule.phases, phase), 0), epochs[-1]
                )

    def on_grid(outcome: Outcome) -> np.ndarray:
        curves, tests = outcome.curves, []
        for phase, epochs in grids[_key(outcome)].items():
            made = np.flatnonzero(curves.phase == phase)
            tests.append(made[np.searchsorted(curves.epoch[made], epochs).clip(max=len(made) - 1)])
        return measure(curves)[np.concatenate(tests)]

    courses = {}
    for key, estimate in mean_by_series(results, on_grid).items():
        grid, phases = grids[key], schedules[str(key[0])].phases
        starts = np.cumsum([0, *(lengths[phases, phase] for phase in grid)])[:-1].tolist()
        epochs = np.concatenate([at + each for at, each in zip(starts, grid.values(), strict=True)])
        if len(epochs) > len(grid):
            courses[key] = Course(epochs, estimate, starts)
    return courses


def mean_by_series(
    results: Results, measure: Callable[[Outcome], np.ndarray]
) -> dict[SeriesKey, MeanInterval]:
    averages: dict[SeriesKey, Average] = {}
    for outcome in counted_outcomes(results):
        averages.setdefault(_key(outcome), Average()).add(measure(outcome).astype(float))
    return {key: average.estimate() for key, average in averages.items()}


def _key(outcome: Outcome) -> SeriesKey:
    return outcome.condition, *outcome.cell.values()
