"""`rsrn compare`, `rsrn fit` and `rsrn decide`."""

import hashlib
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from engine.errors import InputError
from engine.files.folders import new_folder
from engine.files.options import ReadOptions
from simulator.cli.analysis import (
    Interrupted,
    Seed,
    given_options,
    planned_protocol,
    results_folder,
    show,
)
from simulator.cli.console import progress
from simulator.cli.lab import DESIGN_HELP
from simulator.cli.options import (
    OutOption,
    SchedulerOption,
    SetOption,
    TrustOption,
    WorkersOption,
    reads_tables,
    set_and_swept,
    show_account,
)

if TYPE_CHECKING:
    from analysis.comparison.model import Model
    from analysis.comparison.runner import Runner

commands = typer.Typer()

Mapping = Annotated[
    float | None, Option(help="Epochs a presentation, for the median person. By default 7.5.")
]
Networks = Annotated[
    int | None,
    Option(
        help="Twins of each participant; by default 8. A mean gets at least four times as many."
    ),
]
Contenders = Annotated[
    list[str] | None,
    Option(
        "--contender",
        metavar="NAME",
        help="start, late, loss, never, or any method. By default those four and rehearsal.",
    ),
]
Plugins = Annotated[
    list[str] | None,
    Option("--plugin", metavar="FILE.py", help="Your own contenders or methods. It needs --trust."),
]
Searched = Annotated[
    list[str] | None,
    Option("--sweep", metavar="KEY=LOW,HIGH", help="A setting for the fit to search."),
]
Condition = Annotated[str | None, Option(help="Only this condition takes part.")]


@commands.command()
@reads_tables
def compare(
    data: Annotated[
        Path | None,
        Argument(
            metavar="[DATA]",
            help="A table of trials, a study or its export. By default, published results.",
        ),
    ] = None,
    out: OutOption = None,
    fit: Annotated[bool, Option("--fit", help="Fit all of each contender's free values.")] = False,
    between: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="What makes the figure's panels. By default condition."),
    ] = None,
    design: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE", help="The design behind a table of scores, which has no trials."
        ),
    ] = None,
    contender: Contenders = None,
    plugin: Plugins = None,
    trust: TrustOption = False,
    mapping: Mapping = None,
    settings: SetOption = None,
    sweep: Searched = None,
    networks: Networks = None,
    condition: Condition = None,
    include_interrupted: Interrupted = False,
    seed: Seed = 1,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    *,
    reading: ReadOptions,
) -> None:
    """Compare people with models that meet the same trials.

    Writes the report to a new folder, and prints its main tables. Without DATA, the models are set
    against published results, and options that need participants are refused. If it is interrupted,
    the same command carries on.
    """
    if data is None and (condition or between or design or include_interrupted or reading):
        raise InputError(
            "--condition, --between, --design, --include-interrupted and the options for reading "
            "need participants. Give a study folder or a table of trials."
        )
    if sweep and not fit:
        raise InputError("--sweep gives values for a fit to search. Add --fit.")
    fixed, tried = set_and_swept(settings, sweep)

    def work(runner: "Runner") -> Any:
        """Open the data, if any, print how it was read, and compare the model with it."""
        from analysis.comparison import comparing

        model = _model(fixed, mapping, networks, seed, _contenders(contender, plugin, trust))
        opened = None
        if data:
            opened = comparing.open_data(
                data, between or (), design, include_interrupted, **reading
            )
            show_account(opened.account)
        return comparing.compare(opened, model, runner, condition, tried if fit else None)

    _report(work, out, data, "comparison", workers, scheduler)


@commands.command()
@reads_tables
def fit(
    what: Annotated[
        str,
        Argument(
            metavar="SIMULATION",
            help="A simulation or a design, by name or as a file, or a study's folder.",
        ),
    ],
    means: Annotated[
        Path,
        Argument(metavar="MEANS.csv", help="Columns material, moment, mean and, if known, se."),
    ],
    out: OutOption = None,
    settings: SetOption = None,
    sweep: Searched = None,
    measure: Annotated[
        str | None, Option(help="What the means are in a simulation. By default its accuracy.")
    ] = None,
    contender: Contenders = None,
    plugin: Plugins = None,
    trust: TrustOption = False,
    networks: Networks = None,
    seed: Seed = 1,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    *,
    reading: ReadOptions,
) -> None:
    """Fit a simulation or a design to a table of published means.

    Writes the report to a new folder, and prints its main tables. If it is interrupted, the same
    command carries on.
    """
    from analysis.comparison import comparing

    fixed, tried = set_and_swept(settings, sweep)
    subject = comparing.design_or_simulation(what, trust)
    model = _model(fixed, None, networks, seed, _contenders(contender, plugin, trust))
    target = comparing.open_means(subject, means, **reading)
    show_account(target.account)
    _report(
        lambda runner: comparing.fit(subject, target, model, runner, tried, measure),
        out,
        means,
        "fit",
        workers,
        scheduler,
    )


@commands.command()
def decide(
    participants: Annotated[int, Option(help="Who are analysed in each simulated study.")],
    study: Annotated[
        Path | None, Argument(metavar="[DIR]", help="A study whose design to try.")
    ] = None,
    design: Annotated[str | None, Option(metavar="NAME|FILE", help=DESIGN_HELP)] = None,
    out: OutOption = None,
    contender: Contenders = None,
    plugin: Plugins = None,
    trust: TrustOption = False,
    mapping: Mapping = None,
    settings: SetOption = None,
    networks: Networks = None,
    condition: Condition = None,
    seed: Seed = 1,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Simulate how often a design would tell the contenders apart.

    Writes the report to a new folder, and prints its main tables. If it is interrupted, the same
    command carries on.
    """
    from analysis.comparison import decisions

    protocol = planned_protocol(study, design)
    contenders = _contenders(contender, plugin, trust)
    model = _model(set_and_swept(settings, None)[0], mapping, networks, seed, contenders)
    _report(
        lambda runner: decisions.decide(protocol, participants, model, runner, condition),
        out,
        None,
        "decisions",
        workers,
        scheduler,
    )


def _contenders(names: list[str] | None, files: list[str] | None, trust: bool) -> list[Any]:
    """Return the contenders that --contender names, followed by all that the plugin files define.

    The files are run, which needs `trust`. With files but no names, the usual contenders come
    first. With neither, the list is empty, which a `Model` takes for the usual ones.
    """
    from analysis.comparison.model import contenders_in
    from analysis.comparison.networks import usual_networks

    own = contenders_in(files or [], trust)
    others = [name for name in dict.fromkeys(names or []) if name not in (c.name for c in own)]
    return [*(usual_networks() if own and not names else others), *own]


def _model(
    settings: dict[str, str],
    mapping: float | None,
    networks: int | None,
    seed: int,
    contenders: list[Any],
) -> "Model":
    """Make the `Model` that a command's options describe.

    Refuses a mapping that is given to both --mapping and --set.
    """
    from analysis.comparison.model import Model

    if mapping is not None and "mapping" in settings:
        raise InputError("The mapping is given to both --mapping and --set. Keep one.")
    given = given_options(mapping=mapping, networks=networks, seed=seed)
    return Model(settings=settings, contenders=contenders, **given)


def _report(
    work: Callable[["Runner"], Any],
    out: Path | None,
    data: Path | None,
    kind: str,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Call `work` with a runner, write its result's report to a new folder, and print a summary.

    Unfinished work is kept in a folder of this computer, from which the same command resumes. That
    folder is deleted on success.
    """
    from engine import Workers
    from engine.batch import start_early
    from human_exp import this_computer

    folder = results_folder(out, data, kind)
    places = [str(path.resolve()) for path in (Path.cwd(), out, data) if path]
    name = hashlib.sha256(repr([kind, *places]).encode()).hexdigest()[:16]
    resume = this_computer.unfinished_fits_folder() / name
    with new_folder(folder) as draft:
        if resume.is_dir():
            print(f"Going on from the work in {resume}.", file=sys.stderr)
        with Workers(workers, scheduler) as pool, progress("Twins") as show_progress:
            start_early(pool)
            from analysis.comparison.runner import Runner

            result = work(Runner(pool, show_progress, resume=resume))
        result.write(draft)
    shutil.rmtree(resume, ignore_errors=True)
    show(result.document, folder)
