"""Every run of a simulation: cells of the sweep × conditions × replications."""

import threading
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice, product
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
    keep_networks: bool = False
    only_means: bool = False  # so a run that they will leave out can be cut short


class _Job(NamedTuple):
    variants: list[Variant]  # of one family
    replication: int
    options: _Options
    simulation: int  # its place among those that are made together

    def number(self, variant: Variant) -> int:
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
    """
    if simulation.run_count > 1:  # a lone run shows as much by itself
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
    """Make several simulations together, so that no worker waits for the last runs of one.

    A run stops learning once it has missed its `given_learned`, since no mean will count it.
    """
    results = list(map(Results, simulations))
    _make_runs(
        results, workers, _Options(only_means=True), on_progress, JobControl(threading.Event())
    )
    return results


def check_first_run(simulation: Simulation) -> None:
    """Raise the `InputError` that would stop the very first run from starting."""
    new_trainer(simulation, next(iter(simulation.conditions)), 1, simulation.first_cell)


def warm_up() -> None:
    """Load the kernels, compiling them if this is the first time."""
    settings = {"item_units": 4, "hidden_units": 2, "max_epochs": 1, "transfer_pseudopatterns": 1}
    Run(Simulation.create(materials={"A": "ab", "B": "cd"}, settings=settings)).finish()


def start_early(workers: Workers) -> None:
    """Have the workers load the kernels, ahead of their first job."""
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
    for results in batch:
        numbers = range(results.simulation.run_count)
        results.reused = sum(results.has(number, options.keep_networks) for number in numbers)
    done = sum(results.reused for results in batch)
    on_progress(done, total := sum(results.simulation.run_count for results in batch))
    if needs_compiling():
        warm_up()  # here and once, not in every worker
    with ExitStack() as stack, ExitStack() as on_error:
        for results in batch:
            on_error.callback(results.close)
        if not isinstance(workers, Workers):
            workers = stack.enter_context(Workers(workers))
        places = workers.places() if done < total else 1
        control = control if total <= max(places, 2) else control._replace(tell=None)
        jobs = chain(*(_jobs(results, options, places, at) for at, results in enumerate(batch)))
        arrivals = stack.enter_context(closing(_arrivals(jobs, total - done, workers, control)))
        for job, number, result in arrivals:
            if isinstance(result, Outcome):
                batch[job.simulation].add(number, result)
                on_run(result)
            else:
                batch[job.simulation].add_failure(result)
            on_progress(done := done + 1, total)
        if sum(len(results.failures) for results in batch) == total:
            *_, cause, trace = batch[0].failures[0]
            if trace:
                raise RuntimeError(f"Every run failed. {trace}")
            raise InputError(f"Every run failed. {cause}" if total > 1 else cause)
        on_error.pop_all()


def _jobs(results: Results, options: _Options, places: int, at: int) -> Iterator[_Job]:
    """Yield jobs for the missing runs. A family is split only enough to keep every worker busy."""
    simulation = results.simulation
    # A variant carries its own cell, so the sweep's values need not travel with each job.
    names_only = {name: values[:1] for name, values in simulation.sweep.items()}
    light = simulation.model_copy(update={"sweep": names_only})
    every = enumerate(product(simulation.cells(), simulation.conditions))
    variants = (Variant(light, index, condition, cell) for index, (cell, condition) in every)
    while families := list(sharing.families(islice(variants, _VARIANTS_PLANNED_AT_ONCE))):
        least_pieces = -(-places // (len(families) * simulation.replications))
        for replication, family in product(range(1, simulation.replications + 1), families):
            job = _Job(family, replication, options, at)
            left = [v for v in family if not results.has(job.number(v), options.keep_networks)]
            most = _MOST_WEIGHTS_IN_A_JOB // family[0].settings.sizes.weights
            pieces = max(least_pieces, -(-len(left) // min(most, _MOST_RUNS_IN_A_JOB)))
            for piece in range(pieces):
                if part := left[piece * len(left) // pieces : (piece + 1) * len(left) // pieces]:
                    yield job._replace(variants=part)


def _arrivals(
    jobs: Iterable[_Job], runs: int, workers: Workers, control: JobControl
) -> Generator[tuple[_Job, int, Outcome | Failure], None, None]:
    """Yield each run as it ends. A lost job is retried run by run, so none fails another."""
    singles: list[_Job] = []
    with closing(workers.map(_perform, jobs, runs, control)) as results:
        for job, result in results:
            if not isinstance(result, BaseException):
                number, made = result
                yield job, number, made
            elif len(job.variants) > 1:
                singles += [job._replace(variants=[variant]) for variant in job.variants]
            else:
                yield job, job.number(job.variants[0]), _failure(job, job.variants[0], result)
    if singles:
        yield from _arrivals(singles, runs, workers, control)


def _perform(job: _Job, control: JobControl) -> Iterator[tuple[int, Outcome | Failure]]:
    told = ""

    def on_stride(run: Run) -> bool:
        nonlocal told
        if control.tell and told != (text := _progress_line(run)):
            control.tell(told := text)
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
        yield job.number(variant), result


def _progress_line(run: Run) -> str:
    phases = run.schedule.phases
    line = f"{run.condition}: phase {run.phase} of {len(phases)}"
    materials = phases[run.phase - 1].learn
    return f"{line} ({', '.join(materials)})" if materials else line


def _failure(job: _Job, variant: Variant, error: BaseException) -> Failure:
    who = variant.condition, job.replication, variant.cell
    if isinstance(error, InputError):
        return Failure(*who, str(error))
    return Failure(*who, repr(error), "".join(traceback.format_exception(error)))
