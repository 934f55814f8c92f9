"""`rsrn compare`, `rsrn fit` and `rsrn decide`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from engine.errors import InputError
from engine.files.folders import new_folder
from engine.files.options import ReadOptions
from simulator.cli.analysis import (
    DATA_HELP,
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
    WorkersOption,
    reads_tables,
    set_and_swept,
    show_account,
)

if TYPE_CHECKING:
    from analysis.comparison.model import Model, Runner

commands = typer.Typer()

Mapping = Annotated[float | None, Option(help="Epochs a presentation. By default 7.5.")]
Networks = Annotated[
    int | None,
    Option(help="The least for each contender; by default 32. A search takes 16 times as many."),
]
Searched = Annotated[
    list[str] | None,
    Option("--sweep", metavar="KEY=LOW,HIGH", help="A setting for the fit to search."),
]
Condition = Annotated[str | None, Option(help="Whose, where there are several conditions.")]


@commands.command()
@reads_tables
def compare(
    data: Annotated[
        Path | None, Argument(metavar="[DATA]", help=f"{DATA_HELP} By default, published results.")
    ] = None,
    out: OutOption = None,
    fit: Annotated[
        bool, Option("--fit", help="Find each contender's best values, and judge them.")
    ] = False,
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
    """People against networks that sit the same experiment."""
    if data is None and (condition or include_interrupted or reading):
        raise InputError(
            "--condition, --include-interrupted and the options for reading need participants. "
            "Give a study folder or a table of scores."
        )
    if sweep and not fit:
        raise InputError("--sweep gives values for a fit to search. Add --fit.")
    fixed, tried = set_and_swept(settings, sweep)

    def work(runner: "Runner") -> Any:
        from analysis.comparison import people, published
        from analysis.scores.sources import open_scores

        model, searched = _model(fixed, mapping, networks, seed), tried if fit else None
        if data is None:
            return published.compare_published(model, runner, searched)
        dataset = open_scores(data, include_interrupted, **reading)
        show_account(dataset.account)
        return people.compare(dataset, model, runner, condition, searched)

    _report(work, results_folder(out, data, "comparison"), workers, scheduler)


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
    trust: Annotated[
        bool, Option("--trust", help="Run the Python files that the simulation names.")
    ] = False,
    networks: Networks = None,
    seed: Seed = 1,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    *,
    reading: ReadOptions,
) -> None:
    """Fit a simulation or a design to a table of published means."""
    from analysis.comparison.fitting import published_means

    fixed, tried = set_and_swept(settings, sweep)
    subject = published_means.design_or_simulation(what, trust)
    model = _model(fixed, None, networks, seed)
    target = published_means.open_means(subject, means, **reading)
    show_account(target.account)
    _report(
        lambda runner: published_means.fit(subject, target, model, runner, tried, measure),
        results_folder(out, means, "fit"),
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
    mapping: Mapping = None,
    settings: SetOption = None,
    networks: Networks = None,
    condition: Condition = None,
    seed: Seed = 1,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """How often a design would tell the contenders apart."""
    from analysis.comparison.fitting import decisions

    protocol = planned_protocol(study, design)
    model = _model(set_and_swept(settings, None)[0], mapping, networks, seed)
    _report(
        lambda runner: decisions.decide(protocol, participants, model, runner, condition),
        results_folder(out, None, "decisions"),
        workers,
        scheduler,
    )


def _model(
    settings: dict[str, str], mapping: float | None, networks: int | None, seed: int
) -> "Model":
    from analysis.comparison.model import Model

    if mapping is not None and "mapping" in settings:
        raise InputError("The mapping is given to both --mapping and --set. Keep one.")
    return Model(settings=settings, **given_options(mapping=mapping, networks=networks, seed=seed))


def _report(
    work: Callable[["Runner"], Any], folder: Path, workers: int | None, scheduler: str | None
) -> None:
    from engine import Workers
    from engine.batch.jobs import start_early

    with new_folder(folder) as draft:
        with Workers(workers, scheduler) as pool, progress("Networks") as show_progress:
            start_early(pool)
            from analysis.comparison.model import Runner

            result = work(Runner(pool, show_progress))
        result.write(draft)
    show(result.document, folder)
