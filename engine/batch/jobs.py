"""Every run of a simulation: cells of the sweep × conditions × replications."""

import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from engine.batch.outcomes import Outcome
from engine.batch.results import Failure, Results
from engine.batch.workers import Workers
from engine.errors import InputError
from engine.kernels.compilation import cache_is_empty
from engine.run import Run
from engine.simulation import Simulation

_WEIGHT_CHANGES_BETWEEN_LOOKS = 2_000_000_000  # for a request to stop: a fraction of a second


class _Job(NamedTuple):
    number: int
    simulation: Simulation
    cell: dict[str, Any]
    condition: str
    replication: int
    keep_networks: bool


def simulate(
    simulation: Simulation,
    workers: Workers | int | None = None,
    *,
    file: str | Path | None = None,
    keep_networks: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    stop: threading.Event | None = None,
) -> Results:
    """Make every run: each cell of the sweep, condition and replication.

    Parameters
    ----------
    simulation : Simulation
    workers : Workers or int, optional
        By default one process per core.
    file : str or Path, optional
        Keeps the runs as they finish. Those that it already has are not made again.
    keep_networks : bool
        Also keep each run's two networks.
    on_progress : callable
        Gets the runs done and their total.
    stop : threading.Event, optional
        Setting it returns what there is so far.

    Returns
    -------
    Results
        A run that fails is listed in its `failures`. If every run fails, the error is raised.
    """
    check(simulation)
    results = Results(simulation, file)
    errors: list[BaseException] = []
    total = simulation.run_count
    done = results.reused = sum(results.has(number, keep_networks) for number in range(total))
    jobs = _jobs(simulation, keep_networks)
    remaining = (job for job in jobs if not results.has(job.number, keep_networks))
    on_progress(done, total)
    if cache_is_empty():
        warm_up()  # here and once, not in every worker
    with ExitStack() as stack:
        stack.push(lambda kind, *_: results.close() if kind else None)
        if not isinstance(workers, Workers):
            workers = stack.enter_context(Workers(workers))
        arrivals = workers.map(_perform, remaining, total - done, stop or threading.Event())
        for job, result in stack.enter_context(closing(arrivals)):
            if isinstance(result, Outcome):
                results.add(job.number, result)
            else:
                errors = errors or [result]
                results.add_failure(_failure(job, result))
            done += 1
            on_progress(done, total)
        if len(results.failures) == total:
            if isinstance(errors[0], InputError):
                raise type(errors[0])(f"Every run failed. {errors[0]}") from None
            raise errors[0]
    return results


def _failure(job: _Job, error: BaseException) -> Failure:
    if isinstance(error, InputError):
        return Failure(job.condition, job.replication, job.cell, str(error))
    trace = "".join(traceback.format_exception(error))
    return Failure(job.condition, job.replication, job.cell, repr(error), trace)


def check(simulation: Simulation) -> None:
    """Raise the `InputError` that would stop the very first run from starting."""
    Run(simulation, cell=simulation.first_cell)


def warm_up() -> None:
    """Load the kernels, compiling them if this is the first time."""
    settings = {"item_units": 4, "hidden_units": 2, "max_epochs": 1, "transfer_pseudopatterns": 1}
    Run(Simulation.create(materials={"A": "ab", "B": "cd"}, settings=settings)).finish()


def _jobs(simulation: Simulation, keep_networks: bool) -> Iterator[_Job]:
    # A job carries its own cell, so the sweep's values need not travel with each one.
    names_only = {name: values[:1] for name, values in simulation.sweep.items()}
    light = simulation.model_copy(update={"sweep": names_only})
    replications = range(1, simulation.replications + 1)
    runs = product(simulation.cells(), simulation.conditions, replications)
    for number, (cell, condition, replication) in enumerate(runs):
        yield _Job(number, light, cell, condition, replication, keep_networks)


def _perform(job: _Job, stop: threading.Event | None = None) -> Outcome | None:
    run = Run(job.simulation, job.condition, job.replication, job.cell)
    while not run.finished:
        if stop and stop.is_set():
            return None
        run.advance(_WEIGHT_CHANGES_BETWEEN_LOOKS // run.settings.sizes.weights)
    return Outcome.of(run, job.keep_networks)
