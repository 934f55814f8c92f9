"""Every run of a simulation: cells of the sweep × conditions × replications."""

import math
import threading
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice, pairwise, product
from pathlib import Path
from typing import NamedTuple

from engine.batch import sharing
from engine.batch.outcomes import Outcome
from engine.batch.results import Failure, Results
from engine.batch.sharing import Variant
from engine.batch.workers import JobControl, Workers
from engine.errors import InputError
from engine.network.network import needs_compiling
from engine.simulation.simulation import Simulation
from engine.training.run import Run
from engine.training.starting import new_trainer

_VARIANTS_PLANNED_AT_ONCE = 1024
# A worker holds a job's runs until the last is done, so this bounds memory and what a kill loses.
_MOST_RUNS_IN_A_JOB = 64
_MOST_WEIGHTS_IN_A_JOB = 20_000_000


class _Options(NamedTuple):
    """What is wanted of each run."""

    keep_networks: bool = False
    only_means: bool = False  # then a run that the means will leave out can be cut short


class _Job(NamedTuple):
    """Runs of one replication that begin alike, which one worker makes together."""

    variants: list[Variant]
    replication: int
    options: _Options
    simulation_index: int  # among the simulations that are made together

    def run_number(self, variant: Variant) -> int:
        """Return the number under which `Results` keeps this job's run of a variant."""
        return variant.index * variant.simulation.replications + self.replication - 1


def simulate(
    simulation: Simulation,
    workers: Workers | int | None = None,
    *,
    file: str | Path | None = None,
    keep_networks: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    on_phase: Callable[[str], None] = lambda text: None,
    on_run: Callable[[Outcome], None] = lambda outcome: None,
    stop: threading.Event | None = None,
) -> Results:
    """Make every run: each cell of the sweep, condition and replication.

    What runs have in common is computed once. The results are those of separate runs.

    Parameters
    ----------
    simulation : Simulation
    workers : Workers or int, optional
        By default one process per core.
    file : str or Path, optional
        Keeps the runs as they finish. Those that it already has are not made again, except that
        runs of users' own code are reused only to finish a simulation that was interrupted.
    keep_networks : bool
        Also keep each run's two networks.
    on_progress : callable
        Gets the runs done and their total.
    on_phase : callable
        Gets a line as a run begins a phase, if the runs are so few that all are made at once.
    on_run : callable
        Gets the `Outcome` of each run as it finishes.
    stop : threading.Event, optional
        Setting it returns what there is so far.

    Returns
    -------
    Results
        A run that fails is listed in its `failures`. If every run fails, the error is raised.

    Examples
    --------
    >>> simulation = engine.Simulation.create(materials={"A": "abc", "B": "def"}, replications=2)
    >>> table = engine.simulate(simulation, workers=1).table()
    >>> table[table.material == "A"].groupby("condition").items_correct.mean().to_dict()
    {'none': 0.0, 'refresh': 1.0}
    """
    if simulation.run_count > 1:  # a single run raises the same error by itself
        check_first_run(simulation)
    results = Results(simulation, file)
    control = JobControl(stop or threading.Event(), on_phase)
    _make_runs([results], workers, _Options(keep_networks), on_progress, control, on_run)
    return results


def simulate_for_means(
    simulations: Iterable[Simulation],
    workers: Workers | int | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Results]:
    """Make the runs of several simulations together, and return the `Results` of each.

    No worker then waits for the last runs of one simulation. A run stops learning once it has
    failed to learn the material in `given_learned`, since no mean will count it.
    """
    results = list(map(Results, simulations))
    _make_runs(
        results, workers, _Options(only_means=True), on_progress, JobControl(threading.Event())
    )
    return results


def check_first_run(simulation: Simulation) -> None:
    """Set up a simulation's first run without training it, to raise any `InputError` early."""
    new_trainer(simulation, next(iter(simulation.conditions)), 1, simulation.first_cell)


def warm_up() -> None:
    """Load the compiled kernels by making a tiny run. The first time, this compiles them."""
    settings = {"item_units": 4, "hidden_units": 2, "max_epochs": 1, "transfer_pseudopatterns": 1}
    Run(Simulation.create(materials={"A": "ab", "B": "cd"}, settings=settings)).finish()


def start_early(workers: Workers) -> None:
    """Start the worker processes now, and have them load the kernels ahead of their first job.

    If the kernels have yet to be compiled, this process first does that, which takes some seconds.
    """
    if needs_compiling():
        warm_up()
    workers.start(warm_up)


def _make_runs(
    batch: list[Results],
    workers: Workers | int | None,
    options: _Options,
    on_progress: Callable[[int, int], None],
    control: JobControl,
    on_run: Callable[[Outcome], None] = lambda outcome: None,
) -> None:
    """Make the runs that each of these `Results` lacks, and add them to it.

    A run that fails is added as a failure, and an error is raised only if every run fails. On any
    error the results are closed. Each one's `reused` is set to the runs that it already had.
    """
    for results in batch:
        numbers = range(results.simulation.run_count)
        results.reused = sum(results.has(number, options.keep_networks) for number in numbers)
    done = sum(results.reused for results in batch)
    total = sum(results.simulation.run_count for results in batch)
    on_progress(done, total)
    if needs_compiling():
        warm_up()  # here and once, not in every worker
    with ExitStack() as stack, ExitStack() as on_error:
        for results in batch:
            on_error.callback(results.close)
        if not isinstance(workers, Workers):
            workers = stack.enter_context(Workers(workers))
        capacity = workers.capacity() if done < total else 1
        if total > max(capacity, 2):  # with many runs, their count shows the progress well enough
            control = control._replace(report=None)
        jobs = chain(
            *(_jobs(results, options, capacity, index) for index, results in enumerate(batch))
        )
        finished = stack.enter_context(
            closing(_finished_runs(jobs, total - done, workers, control))
        )
        for job, number, result in finished:
            if isinstance(result, Outcome):
                batch[job.simulation_index].add(number, result)
                on_run(result)
            else:
                batch[job.simulation_index].add_failure(result)
            done += 1
            on_progress(done, total)
        if sum(len(results.failures) for results in batch) == total:
            first = batch[0].failures[0]
            if first.traceback:
                raise RuntimeError(f"Every run failed. {first.traceback}")
            raise InputError(f"Every run failed. {first.cause}" if total > 1 else first.cause)
        on_error.pop_all()


def _jobs(results: Results, options: _Options, capacity: int, index: int) -> Iterator[_Job]:
    """Yield jobs for the runs that the results lack.

    A job has runs of one replication that begin alike. They are split among several jobs only to
    bound memory, or to keep the workers busy, which can do `capacity` jobs at once. `index` is the
    simulation's place in its batch.
    """
    simulation = results.simulation
    # A variant carries its own cell, so the sweep's values need not travel with each job.
    names_only = {name: values[:1] for name, values in simulation.sweep.items()}
    light = simulation.model_copy(update={"sweep": names_only})
    every = enumerate(product(simulation.cells(), simulation.conditions))
    variants = (Variant(light, number, condition, cell) for number, (cell, condition) in every)
    while families := list(sharing.families(islice(variants, _VARIANTS_PLANNED_AT_ONCE))):
        least_pieces = math.ceil(capacity / (len(families) * simulation.replications))
        for replication, family in product(range(1, simulation.replications + 1), families):
            job = _Job(family, replication, options, index)
            missing = [
                variant
                for variant in family
                if not results.has(job.run_number(variant), options.keep_networks)
            ]
            weights = family[0].settings.sizes.weights
            most_runs = min(_MOST_WEIGHTS_IN_A_JOB // weights, _MOST_RUNS_IN_A_JOB)
            pieces = max(least_pieces, math.ceil(len(missing) / most_runs))
            edges = [piece * len(missing) // pieces for piece in range(pieces + 1)]
            for start, stop in pairwise(edges):
                if stop > start:
                    yield job._replace(variants=missing[start:stop])


def _finished_runs(
    jobs: Iterable[_Job], runs: int, workers: Workers, control: JobControl
) -> Generator[tuple[_Job, int, Outcome | Failure], None, None]:
    """Have the workers do the jobs, and yield each run as it ends: its job, number and result.

    A job that is lost with its worker is tried again one run at a time, so that a run which kills
    its worker fails alone.
    """
    singles: list[_Job] = []
    with closing(workers.map(_perform_job, jobs, runs, control)) as results:
        for job, result in results:
            if not isinstance(result, BaseException):
                number, made = result
                yield job, number, made
            elif len(job.variants) > 1:
                singles += [job._replace(variants=[variant]) for variant in job.variants]
            else:
                yield job, job.run_number(job.variants[0]), _failure(job, job.variants[0], result)
    if singles:
        yield from _finished_runs(singles, runs, workers, control)


def _perform_job(job: _Job, control: JobControl) -> Iterator[tuple[int, Outcome | Failure]]:
    """Make a job's runs, and yield the number of each with its outcome or its failure.

    It ends early once the control's `stop` is set, and reports each new phase through the control.
    """
    last_line = ""

    def on_stride(run: Run) -> bool:
        """Report the run's phase if that has changed. Returns whether to go on."""
        nonlocal last_line
        if control.report and _progress_line(run) != last_line:
            last_line = _progress_line(run)
            control.report(last_line)
        return not control.stop.is_set()

    keep_networks, only_means = job.options
    for variant, run in sharing.finish_together(
        job.variants, job.replication, on_stride, only_means
    ):
        try:
            if isinstance(run, Exception):
                raise run
            result: Outcome | Failure = Outcome.of(run, keep_networks)
        except Exception as error:
            result = _failure(job, variant, error)
        yield job.run_number(variant), result


def _progress_line(run: Run) -> str:
    """Say where a run stands, as in "refresh: phase 2 of 3 (B)"."""
    phases = run.schedule.phases
    line = f"{run.condition}: phase {run.phase} of {len(phases)}"
    materials = phases[run.phase - 1].learn
    return f"{line} ({', '.join(materials)})" if materials else line


def _failure(job: _Job, variant: Variant, error: BaseException) -> Failure:
    """Return the `Failure` for a run's error, with a traceback unless it is an `InputError`."""
    who = variant.condition, job.replication, variant.cell
    if isinstance(error, InputError):
        return Failure(*who, str(error))
    return Failure(*who, repr(error), "".join(traceback.format_exception(error)))
