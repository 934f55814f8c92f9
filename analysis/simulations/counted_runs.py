"""Which runs count in a mean, and which of those gave up before they had learned.

A simulation may ask for those runs alone that learned some material.
"""

from collections.abc import Hashable, Iterator
from typing import Any

from engine import Outcome, Results, Schedule, Simulation

RunRows = list[dict[str, Any]]
SeriesKey = tuple[Hashable, ...]  # the condition, then the swept values


def is_met(rows: RunRows, simulation: Simulation) -> bool:
    return all(row["learned"] for row in rows if row["material"] == simulation.given_learned)


def counted_rows(results: Results) -> Iterator[RunRows]:
    """The rows of each run that counts.

    If none meets the premise all count, and `notice` says so.
    """
    takes_all = not _any_meets(results)
    return (rows for rows in results.rows_by_run() if takes_all or is_met(rows, results.simulation))


def counted_outcomes(results: Results) -> Iterator[Outcome]:
    takes_all = not _any_meets(results)
    return (
        each for each in results.outcomes() if takes_all or is_met(each.rows, results.simulation)
    )


def gave_up(row: dict[str, Any], schedule: Schedule) -> bool:
    """Whether a material was to be learned to a criterion, and never was."""
    if row["epochs"] is None or row["learned"]:
        return False
    return schedule.phases[schedule.taught[row["material"]][-1] - 1].epochs is None


def unlearned_series(results: Results) -> set[SeriesKey]:
    """The series whose means include a run that gave up on some material."""
    simulation = results.simulation
    schedules = {name: simulation.schedule(name) for name in simulation.conditions}
    return {
        (row["condition"], *(row[name] for name in simulation.sweep))
        for rows in counted_rows(results)
        for row in rows
        if gave_up(row, schedules[row["condition"]])
    }


def exclusion_notice(results: Results) -> str:
    """What a reader of the means must be told, if anything."""
    simulation, material = results.simulation, results.simulation.given_learned
    if material is None:
        return ""
    short = sum(not is_met(rows, simulation) for rows in results.rows_by_run())
    if short == len(results):
        return f"No run learned {material}, so these means say nothing of forgetting it."
    return (
        f"Means leave out {short} of {len(results)} runs, which never learned {material}."
        * bool(short)
    )


def _any_meets(results: Results) -> bool:
    return any(is_met(rows, results.simulation) for rows in results.rows_by_run())
