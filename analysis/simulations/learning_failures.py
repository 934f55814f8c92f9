"""Sentences on what went wrong in learning, which a table of means would not point out."""

from collections import Counter
from collections.abc import Iterator

from analysis.simulations import counted_runs
from engine import Results
from engine.files.account import some_of

_LOST = 0.5  # a fall in accuracy from which material counts as lost
_MOST_CONDITIONS = 3


def describe_failures(results: Results) -> list[str]:
    """Return sentences on the conditions in which learning gave up, or a method lost material.

    A sweep, or more than three conditions, is meant to show failures. It gets one sentence at most,
    which counts where learning gave up.
    """
    simulation = results.simulation
    if simulation.sweep or len(simulation.conditions) > _MOST_CONDITIONS:
        if count := len(counted_runs.unlearned_series(results)):
            total = len(simulation.conditions) * len(simulation.cells())
            return [
                f"In {count} of {total} combinations of condition and settings, some runs gave up "
                "before they had learned. The means include those runs, and the figures mark them."
            ]
        return []
    return [sentence for name in simulation.conditions for sentence in _failures_of(results, name)]


def _failures_of(results: Results, condition: str) -> Iterator[str]:
    """Yield a sentence if a condition gave up on some material, and one if it lost most of some.

    The second is left out where no method protects it, since forgetting is then expected.
    """
    simulation, schedule = results.simulation, results.simulation.schedule(condition)
    settings = simulation.settings_for(condition)
    unlearned, lost = Counter[str](), Counter[str]()
    runs = 0
    for rows in results.rows_by_run():
        if rows[0]["condition"] != condition:
            continue
        runs += 1
        for row in rows:
            unlearned[row["material"]] += counted_runs.gave_up(row, schedule)
            lost[row["material"]] += (row.get("forgetting") or 0) >= _LOST
    if unlearned.total():
        yield (
            f"In condition {condition}, learning gave up on {_listed(unlearned, runs)} after "
            f"{settings.max_epochs:,} epochs. More hidden_units or a lower learning_rate may help."
        )
    if lost.total() and settings.refresh != "none":
        is_most = 2 * lost.total() > runs * (len(schedule.taught) - 1)
        collapse = "memory collapsed: " if is_most else ""
        yield (
            f"In condition {condition}, {collapse}most of {_listed(lost, runs)} was learned "
            f"and then lost, in spite of {settings.refresh}."
        )


def _listed(counts: Counter[str], runs: int) -> str:
    """List the materials whose count is not zero, as in "A and B (2 of 5 runs)".

    The count is shown only where it is not all the runs.
    """
    names = [
        name if count == runs else f"{name} ({count} of {runs} runs)"
        for name, count in counts.items()
        if count
    ]
    return some_of(names)
