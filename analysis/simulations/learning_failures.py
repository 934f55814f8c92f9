"""What went wrong in learning, in words, where a table of means would leave it to be noticed."""

from collections import Counter
from collections.abc import Iterator

from analysis.simulations import counted_runs
from engine import Results
from engine.words import listed

_LOST = 0.5  # a fall in accuracy from which material counts as lost
_MOST_NAMED = 5
_MOST_CONDITIONS = 3


def describe_failures(results: Results) -> list[str]:
    """A sweep or a list of rivals is meant to show failures, and gets one remark at most."""
    simulation = results.simulation
    if simulation.sweep or len(simulation.conditions) > _MOST_CONDITIONS:
        if count := len(counted_runs.unlearned_series(results)):
            total = len(simulation.conditions) * len(simulation.cells())
            return [
                f"In {count} of {total} combinations of condition and settings, some runs gave up "
                "before they had learned. The means include those runs, and the figures mark them."
            ]
        return []
    return [each for name in simulation.conditions for each in _of_condition(results, name)]


def _of_condition(results: Results, condition: str) -> Iterator[str]:
    simulation, schedule = results.simulation, results.simulation.schedule(condition)
    settings = simulation.settings_for(condition)
    unlearned = Counter[str]()
    lost = Counter[str]()
    runs = 0
    for rows in results.rows_by_run():
        if rows[0]["condition"] == condition:
            runs += 1
            for row in (each for each in rows if each["epochs"] is not None):
                unlearned[row["material"]] += counted_runs.gave_up(row, schedule)
                lost[row["material"]] += (row.get("forgetting") or 0) >= _LOST
    if +unlearned:
        yield (
            f"In condition {condition}, learning gave up on {_named(unlearned, runs)} after "
            f"{settings.max_epochs:,} epochs. More hidden_units or a lower learning_rate may help."
        )
    if +lost and settings.refresh != "none":
        is_most = 2 * lost.total() > runs * (len(schedule.taught) - 1)
        yield (
            f"In condition {condition}, {'memory collapsed: ' * is_most}most of "
            f"{_named(lost, runs)} was learned and then lost, in spite of {settings.refresh}."
        )


def _named(counts: Counter[str], runs: int) -> str:
    names = [name + f" ({n} of {runs} runs)" * (n < runs) for name, n in counts.items() if n]
    more = [f"{len(names) - _MOST_NAMED} more"] * (len(names) > _MOST_NAMED)
    return listed(names[:_MOST_NAMED] + more)
