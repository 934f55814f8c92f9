"""Which runs count in a mean, and which of those gave up before they had learned.

A simulation with `given_learned` counts only the runs that learned that material, since the others
say nothing about forgetting it.
"""

from collections.abc import Hashable, Iterator
from typing import Any

from engine import Outcome, Results, Schedule, Simulation

RunRows = list[dict[str, Any]]
# A series is one condition in one cell of the sweep. Its key is the name, then the swept values.
SeriesKey = tuple[Hashable, ...]


def series_of(outcome: Outcome) -> SeriesKey:
    """Return the key of a run's series: its condition's name, and then its swept values."""
    return outcome.condition, *outcome.cell.values()


def has_learned_given(rows: RunRows, simulation: Simulation) -> bool:
    """Whether a run learned the simulation's `given_learned`. Without one, every run did."""
    return all(row["learned"] for row in rows if row["material"] == simulation.given_learned)


def counted_rows(results: Results) -> Iterator[RunRows]:
    """Yield the rows of results.csv for each run that learned the simulation's `given_learned`.

    If it names no material, or no run learned that, every run is yielded.
    """
    takes_all = not _any_learned_given(results)
    return (
        rows
        for rows in results.rows_by_run()
        if takes_all or has_learned_given(rows, results.simulation)
    )


def counted_outcomes(results: Results) -> Iterator[Outcome]:
    """Yield the outcome of each run that learned the simulation's `given_learned`.

    If it names no material, or no run learned that, every run is yielded.
    """
    takes_all = not _any_learned_given(results)
    return (
        outcome
        for outcome in results.outcomes()
        if takes_all or has_learned_given(outcome.rows, results.simulation)
    )


def gave_up(row: dict[str, Any], schedule: Schedule) -> bool:
    """Whether a row's material was to be learned to a tolerance, and never was."""
    if row["epochs"] is None or row["learned"]:
        return False
    return schedule.phases[schedule.taught[row["material"]][-1] - 1].epochs is None


def unlearned_series(results: Results) -> set[SeriesKey]:
    """Return the keys of the series whose means include a run that gave up on some material.

    A key is a condition's name, followed by the swept values.
    """
    simulation = results.simulation
    return {
        (row["condition"], *(row[name] for name in simulation.sweep))
        for rows in counted_rows(results)
        for row in rows
        if gave_up(row, simulation.schedule(row["condition"]))
    }


def exclusion_notice(results: Results) -> str:
    """Return a sentence on the runs that the means leave out, or "" if there are none.

    Those never learned the simulation's `given_learned`. If no run did, the sentence says that.
    """
    simulation, material = results.simulation, results.simulation.given_learned
    if material is None:
        return ""
    left_out = sum(not has_learned_given(rows, simulation) for rows in results.rows_by_run())
    if left_out == len(results):
        return f"No run learned {material}, so these means say nothing of forgetting it."
    if left_out:
        return f"Means leave out {left_out} of {len(results)} runs, which never learned {material}."
    return ""


def _any_learned_given(results: Results) -> bool:
    """Whether at least one run learned the simulation's `given_learned`."""
    return any(has_learned_given(rows, results.simulation) for rows in results.rows_by_run())
