"""A simulation's results as one page."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from matplotlib.figure import Figure

from analysis.documents import SYNTHETIC, Document, Illustration, Section, Table, interval
from analysis.simulations import counted_runs, figures, summaries
from analysis.simulations.contrasts import contrast_rows
from analysis.simulations.learning_failures import describe_failures
from analysis.simulations.summaries import WHOLE_RUN, shown
from engine import Phase, Results, Simulation
from engine.words import listed

_MOST_ROWS = 300
_MOST_PHASES = 12


def document(results: Results) -> Document:
    simulation, groups = results.simulation, summaries.summary(results)
    notices = [
        f"{SYNTHETIC}: from the model, not from people.",
        counted_runs.exclusion_notice(results),
        *describe_failures(results),
    ]
    if missing := simulation.run_count - len(results):
        notices.append(f"{missing:,} of {simulation.run_count:,} runs failed or were not made.")
    means = (
        f"Means ± half their 95% t interval, over {simulation.replications:,} replications. An "
        "interval that would pass what is possible is cut there, and has its ends in brackets."
    )
    whole = (
        f"Accuracy is {simulation.accuracy}. Forgetting and forward transfer are means over the "
        "materials, and the lowest accuracy is that of any."
    )
    sections = [
        Section("What was run", [*_method(results), _conditions(simulation)]),
        Section("Each material", [_cut(*summaries.by_material(simulation, groups), means)]),
        Section("The whole run", [_cut(*summaries.by_run(simulation, groups), whole)]),
        Section("Paired contrasts", list(_contrasts(results))),
        Section("Figures", [_plot(*each) for each in figures.draw(results).items()]),
    ]
    title, shown_sections = simulation.title or simulation.name, [s for s in sections if s.parts]
    return Document(title, shown_sections, list(filter(None, notices + simulation.warnings())))


def _method(results: Results) -> list[str]:
    simulation = results.simulation
    made = f"Made by {results.release} with seed {simulation.seed}. simulation.toml reruns it."
    if plugins := [each.name for each in simulation.plugins.parts]:
        made += f" Not part of that release: {listed(plugins)}."
    for name in simulation.plugins.missing_files:
        made += f" That code had no file. To rerun it, save it in this folder as {name}."
    source = simulation.source and f"Source: {simulation.source}."
    return list(filter(None, [*simulation.description.split("\n\n"), source, made]))


def _conditions(simulation: Simulation) -> Table:
    rows = []
    for name in simulation.conditions:
        settings = simulation.settings_for(name, simulation.first_cell)
        phases = simulation.schedule(name).phases
        changed = (f"{k} = {v}" for k, v in settings.changed().items() if k not in simulation.sweep)
        course = "; ".join(map(_described, phases[:_MOST_PHASES])) + "; …" * (
            len(phases) > _MOST_PHASES
        )
        rows.append([name, ", ".join(changed) or "none", course, len(simulation.changes_for(name))])
    return Table(["condition", "settings other than the defaults", "phases", "changes"], rows)


def _described(phase: Phase) -> str:
    if phase.is_transfer_alone:
        return "a transfer"
    length = f"for {phase.epochs:,} epochs" if phase.epochs else f"to {phase.until}"
    return f"{', '.join(phase.learn) or 'sleep'} {length}" + ", unprotected" * (
        not phase.refreshing
    )


def _contrasts(results: Results) -> Iterator[Table]:
    """Each condition against the first one that is taught the same materials."""
    simulation, firsts = results.simulation, dict[frozenset[str], str]()
    against = {
        name: firsts.setdefault(frozenset(simulation.schedule(name).taught), name)
        for name in simulation.conditions
    }
    if len(firsts) == len(against):
        against = dict.fromkeys(against, next(iter(against)))
    wanted = ("average_accuracy", "forgetting", "updates", simulation.measure)
    rows = (
        [
            *(row[name] for name in simulation.sweep),
            f"{row['condition']} − {row['minus']}",
            row["material"] or "whole run",
            row["measure"].replace("_", " "),
            shown(row["measure"], row["difference"]),
            (
                row["low"] is not None
                and interval(row["low"], row["high"], partial(shown, row["measure"]))
            )
            or "",
            row["n"],
        ]
        for row in contrast_rows(results)
        if row["minus"] == against[row["condition"]]
        and row["measure"] in (wanted if row["material"] == WHOLE_RUN else wanted[-1:])
    )
    headings = [*simulation.sweep, "contrast", "of", "measure", "difference", "95% interval", "n"]
    note = "Within replications, and not corrected for their number. contrasts.csv has more."
    if found := list(islice(rows, _MOST_ROWS + 1)):
        yield _cut(headings, found, note)


def _cut(headings: list[str], rows: list[list[str]], note: str) -> Table:
    more = f" These are the first {_MOST_ROWS} rows." * (len(rows) > _MOST_ROWS)
    return Table(headings, rows[:_MOST_ROWS], note + more)


def _plot(name: str, figure: Figure) -> Illustration:
    return Illustration.of(name, figure, f"{name}.pdf. Bands and bars are 95% intervals.")
