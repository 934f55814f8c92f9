"""`rsrn analyze`, `rsrn power` and `rsrn study preregister`."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from engine.errors import InputError
from engine.files.folders import new_folder, unused
from engine.files.options import ReadOptions
from simulator.cli.console import print_table, progress
from simulator.cli.lab import DESIGN_HELP, Folder, study_commands
from simulator.cli.options import (
    OutOption,
    reads_tables,
    show_account,
)

if TYPE_CHECKING:
    from analysis.documents import Document
    from human_exp import Protocol

commands = typer.Typer()
_MOST_ROWS_PRINTED = 40

Interrupted = Annotated[
    bool,
    Option(
        "--include-interrupted",
        help="Also use sessions that were interrupted after the learning phase and then finished.",
    ),
]
Seed = Annotated[int, Option(help="Decides every random draw.")]
DATA_HELP = "A study's folder, its export, a table (CSV or .xlsx), or a folder of tables."


def _choice(metavar: str, meaning: str, *names: str) -> Any:
    """Declare an option that the help lists under "What to analyse"."""
    return Option(*names, metavar=metavar, help=meaning, rich_help_panel="What to analyse")


@commands.command()
@reads_tables
def analyze(
    data: Annotated[Path, Argument(metavar="DATA", help=DATA_HELP)],
    out: OutOption = None,
    include_interrupted: Interrupted = False,
    pilots: Annotated[bool, Option("--pilots", help="Analyse a study's pilots instead.")] = False,
    outcome: Annotated[
        list[str] | None, _choice("COLUMN", "What was measured. In a wide table, NAME=FIRST..LAST.")
    ] = None,
    between: Annotated[
        list[str] | None, _choice("COLUMN", "A factor between participants.")
    ] = None,
    within: Annotated[
        list[str] | None,
        _choice("COLUMN", "A factor within participants. In a wide table, NAME=FIRST..LAST."),
    ] = None,
    where: Annotated[
        list[str] | None,
        _choice("COLUMN=A,B", "Use only rows with these values. Also =LOW..HIGH and !=A,B."),
    ] = None,
    contrast: Annotated[
        list[str] | None,
        _choice(
            "FACTOR=A,B", "Test A less B. Add :OTHER=C or :OTHER=C,D, and >0 or <0 to predict."
        ),
    ] = None,
    missing: Annotated[
        list[str] | None, _choice("VALUE", "A value of the outcome that stands for no answer.")
    ] = None,
    chance: Annotated[
        float | None, _choice("SCORE", "What guessing gives, for the figure.")
    ] = None,
    label: Annotated[
        list[str] | None, _choice("NAME=WORDS", "Words for an outcome, a factor or a FACTOR:LEVEL.")
    ] = None,
    figure: Annotated[
        list[str] | None,
        _choice("KEY=VALUE", "x, lines, x_label, y_label, title, or width or height in mm."),
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Analyse an experiment's data.

    Writes statistics, figures and draft paragraphs to a new folder, and prints the main tables.
    """
    from analysis.experiment.figures import FigureOptions
    from analysis.experiment.report import analyze
    from analysis.scores.choices import named_values, rows_chosen
    from analysis.scores.sources import open_scores

    drawing = FigureOptions.from_text(dict(named_values("--figure", "KEY=VALUE", figure)))
    folder = results_folder(out, data, "pilots" if pilots else "analysis")
    with new_folder(folder) as draft:
        dataset = open_scores(
            data,
            include_interrupted,
            pilots,
            outcome=outcome or (),
            between=between or (),
            within=within or (),
            where=rows_chosen(where),
            contrasts=contrast or (),
            labels=dict(named_values("--label", "NAME=WORDS", label)),
            missing=missing or (),
            chance=chance,
            **reading,
        )
        show_account(dataset.account)
        analysis = analyze(dataset, drawing)
        analysis.write(draft)
    show(analysis.document, folder)


@commands.command()
def power(
    study: Annotated[
        Path | None, Argument(metavar="[DIR]", help="A study whose design to plan.")
    ] = None,
    design: Annotated[str | None, Option(metavar="NAME|FILE", help=DESIGN_HELP)] = None,
    size: Annotated[
        list[str] | None, Option(metavar="CONTRAST=SIZE", help="As a proportion.")
    ] = None,
    sd: Annotated[
        list[str] | None,
        Option(metavar="CONTRAST=SD", help="Of one participant's change or score."),
    ] = None,
    attrition: Annotated[
        float | None, Option(help="The share of recruits who are lost. By default 3 in 35.")
    ] = None,
    groups: Annotated[int | None, Option(help="Test orders. By default the design's.")] = None,
    alpha: Annotated[float | None, Option(help="Two-sided. By default 0.05.")] = None,
    up_to: Annotated[
        int | None, Option(help="The most recruits to try. By default, enough for the effects.")
    ] = None,
    simulations: Annotated[
        int | None, Option(help="Studies of each size. By default 4000.")
    ] = None,
    seed: Seed = 1,
    out: OutOption = None,
) -> None:
    """Simulate the power of planned contrasts against sample size.

    Writes the report to a new folder, and prints its main tables.
    """
    from analysis.experiment.power import Plan, simulate_power

    plan = Plan(
        planned_protocol(study, design),
        _proportions("--size", size),
        _proportions("--sd", sd),
        **given_options(
            attrition=attrition,
            groups=groups,
            alpha=alpha,
            up_to=up_to,
            simulations=simulations,
            seed=seed,
        ),
    )
    folder = results_folder(out, None, "power")
    with new_folder(folder) as draft, progress("Sample sizes") as show_progress:
        result = simulate_power(plan, show_progress)
        result.write(draft)
    show(result.document, folder)


@study_commands.command()
def preregister(folder: Folder, out: OutOption = None) -> None:
    """Draft a preregistration from the protocol, its contrasts, exclusion rules and power.

    Writes the draft to a new folder, and prints where it is.
    """
    from analysis.experiment.preregistration import preregister
    from human_exp import Study

    out = results_folder(out, folder, "preregistration")
    with new_folder(out) as draft:
        document = preregister(Study(folder))
        document.write(draft)
    show(document, out)


def planned_protocol(study: Path | None, design: str | None) -> "Protocol":
    """Return the protocol of a study's folder or of a named design, by default the paper's.

    Refuses a study and a design together.
    """
    from human_exp import Study, load_design

    if study and design:
        raise InputError("A study has its own design. Give it or --design, not both.")
    return Study(study).protocol if study else load_design(design or "paper")


def _proportions(option: str, texts: list[str] | None) -> dict[str, float]:
    """Parse an option's `CONTRAST=NUMBER` texts into a dictionary. Refuses what is not a number."""
    from engine.files.tables import number

    values = {}
    for text in texts or []:
        name, _, given = text.partition("=")
        if (value := number(given)) is None:
            raise InputError(f"{option} takes CONTRAST=NUMBER, such as drop=0.2, not {text!r}.")
        values[name.strip()] = value
    return values


def given_options(**options: Any) -> dict[str, Any]:
    """Return a dictionary of the keyword arguments whose values are not None."""
    return {name: value for name, value in options.items() if value is not None}


def results_folder(out: Path | None, data: Path | None, kind: str) -> Path:
    """Return `out`, or else an unused folder under results/ named for the data and the kind.

    The folder is not created.
    """
    name = f"{data.resolve().stem}-{kind}" if data else kind
    return out or unused(Path("results", name))


def show(document: "Document", folder: Path) -> None:
    """Print a report's notices, the text and tables of its headline sections, and its path.

    A table is cut after 40 rows.
    """
    from analysis.documents import Table

    for notice in document.notices:
        print(notice, end="\n\n")
    headlines = (section for section in document.sections if section.headline)
    for part in chain.from_iterable(section.parts for section in headlines):
        if isinstance(part, Table):
            print_table(part.headings, part.rows[:_MOST_ROWS_PRINTED])
            if more := part.rows[_MOST_ROWS_PRINTED:]:
                print(f"… and {len(more):,} more rows in the report.")
            print(part.note, end="\n\n")
        elif isinstance(part, str):
            print(part, end="\n\n")
    print(f"The full report is {folder / 'report.html'}")
