"""A simulation's results as one page."""

from functools import partial
from itertools import islice
from typing import Any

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
    """Build a simulation's report: what was run, the means, the contrasts and the figures.

    Its notices say that the data is synthetic, and tell of runs that failed, gave up or are left
    out.
    """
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
        Section("What was run", [*_method_paragraphs(results), _conditions_table(simulation)]),
        Section(
            "Each material", [_limited_table(*summaries.by_material(simulation, groups), means)]
        ),
        Section("The whole run", [_limited_table(*summaries.by_run(simulation, groups), whole)]),
        Section("Paired contrasts", [*_contrast_tables(results)]),
        Section("Figures", [_illustration(*named) for named in figures.draw(results).items()]),
    ]
    return Document(
        simulation.title or simulation.name,
        [section for section in sections if section.parts],
        list(filter(None, notices + simulation.warnings())),
    )


def _method_paragraphs(results: Results) -> list[str]:
    """Return the paragraphs that describe the simulation, its source and the code that ran it."""
    simulation = results.simulation
    made = f"Made by {results.release} with seed {simulation.seed}. simulation.toml reruns it."
    if plugins := [part.name for part in simulation.plugins.parts]:
        made += f" Not part of that release: {listed(plugins)}."
    for name in simulation.plugins.missing_files:
        made += f" That code had no file. To rerun it, save it in this folder as {name}."
    source = simulation.source and f"Source: {simulation.source}."
    return list(filter(None, [*simulation.description.split("\n\n"), source, made]))


def _conditions_table(simulation: Simulation) -> Table:
    """Make a table of each condition's settings, its phases and its number of changes."""
    rows = []
    for condition in simulation.conditions:
        changed = simulation.settings_for(condition, simulation.first_cell).changed()
        settings = [f"{name} = {changed[name]}" for name in changed if name not in simulation.sweep]
        phases = [_describe_phase(phase) for phase in simulation.schedule(condition).phases]
        if len(phases) > _MOST_PHASES:
            phases = [*phases[:_MOST_PHASES], "…"]
        changes = len(simulation.changes_for(condition))
        rows.append([condition, ", ".join(settings) or "none", "; ".join(phases), changes])
    return Table(["condition", "settings other than the defaults", "phases", "changes"], rows)


def _describe_phase(phase: Phase) -> str:
    """Put a phase into words, as in "A to mastery" or "sleep for 100 epochs"."""
    if phase.is_transfer_alone:
        return "a transfer"
    length = f"for {phase.epochs:,} epochs" if phase.epochs else f"to {phase.until}"
    text = f"{', '.join(phase.learn) or 'sleep'} {length}"
    return text if phase.refreshing else f"{text}, unprotected"


def _contrast_tables(results: Results) -> list[Table]:
    """Return a table of each condition minus its reference condition, on the main measures.

    The list is empty if there are no such contrasts, as with one condition.
    """
    simulation = results.simulation
    references = _reference_conditions(simulation)

    def is_shown(row: dict[str, Any]) -> bool:
        """Whether a contrast is with the condition's reference, and of a main measure."""
        measures = [simulation.measure]
        if row["material"] == WHOLE_RUN:
            measures += ["average_accuracy", "forgetting", "updates"]
        return row["minus"] == references[row["condition"]] and row["measure"] in measures

    rows = []
    for row in islice(filter(is_shown, contrast_rows(results)), _MOST_ROWS + 1):
        show = partial(shown, row["measure"])
        rows.append(
            [
                *(row[name] for name in simulation.sweep),
                f"{row['condition']} − {row['minus']}",
                row["material"] or "whole run",
                row["measure"].replace("_", " "),
                show(row["difference"]),
                "" if row["low"] is None else interval(row["low"], row["high"], show),
                row["n"],
            ]
        )
    headings = [*simulation.sweep, "contrast", "of", "measure", "difference", "95% interval", "n"]
    note = "Within replications, and not corrected for their number. contrasts.csv has more."
    return [_limited_table(headings, rows, note)] if rows else []


def _reference_conditions(simulation: Simulation) -> dict[str, str]:
    """Return what each condition is compared with: the first that learns the same materials.

    If no two conditions learn the same, all are compared with the very first.
    """
    first_to_learn: dict[frozenset[str], str] = {}
    references = {
        name: first_to_learn.setdefault(frozenset(simulation.schedule(name).taught), name)
        for name in simulation.conditions
    }
    if len(first_to_learn) == len(references):
        return dict.fromkeys(references, next(iter(references)))
    return references


def _limited_table(headings: list[str], rows: list[list[str]], note: str) -> Table:
    """Make a table of at most 300 of the rows. Its note says so if there are more."""
    if len(rows) > _MOST_ROWS:
        note += f" These are the first {_MOST_ROWS} rows."
    return Table(headings, rows[:_MOST_ROWS], note)


def _illustration(name: str, figure: Figure) -> Illustration:
    """Wrap a figure for the report, with a caption that names its PDF file."""
    return Illustration.of(name, figure, f"{name}.pdf. Bands and bars are 95% intervals.")
