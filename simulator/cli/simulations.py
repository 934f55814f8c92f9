"""`rsrn list`, `settings`, `simulate` and `replicate`."""

import sys
import threading
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from engine.files.options import ReadOptions
from simulator.cli.console import print_table, progress, status_printer
from simulator.cli.options import (
    OutOption,
    SchedulerOption,
    TrustOption,
    WorkersOption,
    reads_tables,
    set_and_swept,
)

if TYPE_CHECKING:
    from engine import Outcome, Results, Simulation
    from engine.files.account import Account

commands = typer.Typer()

_MOST_ROWS_PRINTED = 100
_MOST_FAILURES_PRINTED = 5


@commands.command("list")
def list_simulations() -> None:
    """List the built-in simulations."""
    from engine import built_in_names, load

    simulations = map(load, built_in_names())
    print_table(["name", "shows", "source"], ([s.name, s.title, s.source] for s in simulations))


@commands.command("settings")
def list_settings(
    file: Annotated[
        Path | None,
        typer.Argument(help="A plugin, or a simulation with plugins, whose settings to add."),
    ] = None,
    trust: TrustOption = False,
) -> None:
    """List what --set and --sweep can change.

    Each setting has its default, allowed values, meaning, methods and source.
    """
    from engine import Settings, load
    from engine.simulation import Plugins

    if file is None:
        defaults = Settings()
    elif file.suffix == ".py":
        defaults = Plugins.named([str(file)], Path.cwd(), trust).defaults
    else:
        defaults = load(file, trust).plugins.defaults
    rows = []
    for name, setting in defaults.declarations.items():
        methods = ", ".join(defaults.methods_with(name)) or "all"
        about = setting.allowed, setting.description, methods, setting.source
        rows.append([name, setting.default, *about])
    print_table(["setting", "default", "allowed", "meaning", "methods", "source"], rows)


@commands.command()
@reads_tables
def simulate(
    what: Annotated[
        str,
        typer.Argument(
            help="A built-in's name, a simulation .toml, or your text, table or folder of images."
        ),
    ],
    replications: Annotated[
        int | None, typer.Option(metavar="N", help="Of each condition.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="1 unless the file says.")] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="CONDITION", help="Run only this condition.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="See `rsrn settings`.")
    ] = None,
    sweep: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B,C", help="Cross with these values.")
    ] = None,
    bounds: Annotated[
        bool, typer.Option("--bounds", help="Add no rehearsal and rehearsal of the true items.")
    ] = False,
    save_networks: Annotated[
        bool, typer.Option("--save-networks", help="Keep each run's networks.")
    ] = False,
    start_from: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Start from saved networks.")
    ] = None,
    unit: Annotated[
        Literal["words", "letters", "typed"] | None,
        typer.Option("--as", help="How to read a text. By default prose is read as words."),
    ] = None,
    trust: TrustOption = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    out: OutOption = None,
    *,
    reading: ReadOptions,
) -> None:
    """Run a simulation, and write its tables, figures and report.

    If it is interrupted, the same command carries on from the runs that were finished. It exits
    with status 1 if any run failed.
    """
    from engine.simulation import load_with_account

    simulation, account = load_with_account(what, trust, unit, reading)
    simulation = simulation.only(*only) if only else simulation
    simulation = simulation.with_bounds() if bounds else simulation
    given = {"replications": replications, "seed": seed}
    simulation = simulation.replace(**{k: v for k, v in given.items() if v is not None})
    if start_from:
        from engine.training import saved_sizes

        sized = simulation.settings | saved_sizes(start_from)
        simulation = simulation.replace(start_from=str(start_from.absolute()), settings=sized)
    fixed, swept = set_and_swept(settings, sweep)
    if swept:  # curves from every cell would swamp it, so they are recorded only on request
        fixed.setdefault("record_every", "0")
    simulation = simulation.with_settings_and_sweep(fixed, swept)
    if simulation.show_recall or simulation.labels:
        print(simulation.description, end="\n\n", file=sys.stderr)
    for warning in simulation.warnings():
        print(f"Warning: {warning}", file=sys.stderr)
    _run(simulation, workers, scheduler, out, save_networks, account)


@commands.command()
def replicate(
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this built-in's claims.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="S")] = 1,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    out: OutOption = None,
) -> None:
    """Set every published result beside ours, in one report.

    Runs the simulations that the claims need, writes the report to a new folder, and prints how
    many claims got each verdict.
    """
    from analysis.replication import report, verdicts
    from engine import Workers
    from engine.files.folders import new_folder, unused

    out = out or unused(Path("results/replication"))
    with new_folder(out) as draft:
        with Workers(workers, scheduler) as pool, progress("Runs") as show:
            replication = verdicts.replicate(only, seed, pool, show)
        report.write(replication, draft)
    print_table(*report.verdict_counts(replication))
    print(f"\nWrote {out / 'report.html'} and {out / 'replication.csv'}")


def _run(
    simulation: "Simulation",
    workers: int | None,
    scheduler: str | None,
    out: Path | None,
    save_networks: bool,
    account: "Account | None",
) -> None:
    """Run a simulation or carry on with it, print its summary, and write its folder of results.

    Outdated results of a user's code are first moved to another folder. `account`, of how the
    user's file was read, is saved with the results. Exits with status 1 if any run failed.
    """
    import engine
    from analysis.simulations import output
    from engine.batch import check_first_run

    pool = engine.Workers(workers, scheduler)
    check_first_run(simulation)
    folder = out or output.default_folder(simulation)
    if earlier := output.set_aside_outdated(simulation, folder):
        print(f"Your code is run again. Its earlier results are in {earlier}.", file=sys.stderr)
    if pool.scheduler or min(pool.count, simulation.run_count) > 1:  # this process will only wait
        threading.Thread(target=import_module, args=["analysis.simulations.report"]).start()
    with pool, progress("Runs") as show:
        file = output.claim(folder)
        try:
            results = engine.simulate(
                simulation,
                pool,
                file=file,
                keep_networks=save_networks,
                on_progress=show,
                on_phase=status_printer(),
            )
        except KeyboardInterrupt:
            print("Stopped. The same command carries on from the finished runs.", file=sys.stderr)
            raise
    if account:
        account.save(folder)
    if results.reused:
        reused = f"{results.reused:,} of {simulation.run_count:,} runs"
        print(f"Reused {reused} that the same code had already made in {folder}.", file=sys.stderr)
    try:
        _print_results(results)
        if output.is_written(folder):
            output.write_networks(results, folder)
        else:
            output.write(results, folder)
    finally:
        results.close()
    print(f"\nResults are in {folder}")
    _report_failures(results, folder)


def _print_results(results: "Results") -> None:
    """Print the tables of means and any failures to learn, unless there are no runs.

    If the simulation asks for that and has no sweep, it also prints what replication 1 recalls.
    """
    from analysis.simulations import counted_runs, learning_failures, summaries

    if not len(results):
        return
    simulation, groups = results.simulation, summaries.summary(results)
    for table in summaries.by_material, summaries.by_run:
        headings, rows = table(simulation, groups)
        print_table(headings, rows[:_MOST_ROWS_PRINTED])
        if len(rows) > _MOST_ROWS_PRINTED:
            print(f"… and {len(rows) - _MOST_ROWS_PRINTED:,} more rows.")
        print()
    count = simulation.replications
    basis = f"means ± 95% intervals over {count} replications" if count > 1 else "one replication"
    print(
        f"Synthetic data from the model: {basis}. {counted_runs.exclusion_notice(results)}".strip()
    )
    if simulation.show_recall and not simulation.sweep:
        for outcome in results.outcomes():
            if outcome.replication == 1:
                _print_recall(simulation, outcome)
    for trouble in learning_failures.describe_failures(results):
        print(f"\n{trouble}")


def _print_recall(simulation: "Simulation", outcome: "Outcome") -> None:
    """Print what one run recalls from each cue, with the right sequence where that differs."""
    print(f"\nRecalled from each cue ({outcome.condition}):")
    pairs = [
        pair
        for name, sequences in simulation.schedule(outcome.condition).materials.items()
        for pair in zip(sequences, outcome.recalled[name], strict=True)
    ]
    for shown, recalled in pairs[:_MOST_ROWS_PRINTED]:
        line = f"  {recalled[0]} → {' '.join(recalled[1:])}"
        print(line if tuple(recalled) == shown else f"{line}   (not: {' '.join(shown[1:])})")
    if len(pairs) > _MOST_ROWS_PRINTED:
        print("  … recall.csv has the rest.")


def _report_failures(results: "Results", folder: Path) -> None:
    """Print why the first few runs failed, and exit with status 1 if any did."""
    failures = results.failures
    if tracebacks := [failure.traceback for failure in failures if failure.traceback]:
        print(tracebacks[0], end="", file=sys.stderr)
    for condition, replication, cell, cause, _ in failures[:_MOST_FAILURES_PRINTED]:
        where = ", ".join([condition, *(f"{key}={value}" for key, value in cell.items())])
        print(f"Failed: {where}, replication {replication}. {cause}", file=sys.stderr)
    if failures:
        print(f"Failed runs: {len(failures)}. See {folder / 'failures.csv'}", file=sys.stderr)
        raise typer.Exit(1)
