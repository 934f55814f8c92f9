"""Where runs are made: in this process, in local worker processes, or on a Dask cluster."""

import gc
import logging
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Self, TypeVar

from engine.batch.provenance import source_digest
from engine.errors import InputError

MAX_WORKERS = 1024
_PACKAGES_AT_WORK = "engine", "human_exp", "analysis"  # whose code a job may run
_POLL_SECONDS = 0.1
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # Python's default is 700
_ONE_BLAS_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")

Job = TypeVar("Job")
Made = TypeVar("Made")


class JobControl(NamedTuple):
    """Lets a job be stopped and report its progress. Only a job in this process sees `stop`."""

    stop: threading.Event
    report: Callable[[str], None] | None = None  # a cluster's workers report nothing


_progress_queue: Any = None  # in a local worker process, the queue for its reports


class Workers:
    """The processes that make runs. It is a context manager, so that simulations can share it.

    Parameters
    ----------
    count : int, optional
        Processes. By default one per core, and 1 means this process.
    scheduler : str, optional
        The address of a Dask scheduler, instead.
    """

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        """Note how many processes or which scheduler to use. Nothing is started yet.

        Refuses a count outside 1 to 1,024, and a count together with a scheduler.
        """
        import loky

        if count is not None and not 1 <= count <= MAX_WORKERS:
            raise InputError(f"The number of workers must be from 1 to {MAX_WORKERS}.")
        if count and scheduler:
            raise InputError("Give a number of workers or a scheduler, not both.")
        self.count = count or loky.cpu_count()
        self.scheduler = scheduler
        self._executor: Executor | None = None
        self._cleanup = ExitStack()
        self._capacity: Callable[[], int] = lambda: self.count
        self._started = 0  # local processes
        self._progress_queue: Any = None

    def __repr__(self) -> str:
        return (
            f"Workers(scheduler={self.scheduler!r})" if self.scheduler else f"Workers({self.count})"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Stop the workers at the end of a `with` block."""
        self.close()

    def close(self) -> None:
        """Kill the local workers, or disconnect from the scheduler, abandoning unfinished jobs.

        The object can be used again, and then starts new workers.
        """
        self._executor = self._progress_queue = None
        self._cleanup.close()

    def capacity(self) -> int:
        """Return how many jobs can run at once. With a scheduler, this first connects to it."""
        if self.scheduler:
            self._executor = self._executor or self._connect(self.scheduler)
        return self._capacity()

    def start(self, preparation: Callable[[], None]) -> None:
        """Start the local worker processes now, and queue a call of `preparation` for each.

        It returns at once. It does nothing with one worker, with a scheduler, or if they have
        started.
        """
        if self.count > 1 and not (self.scheduler or self._executor):
            self._executor = self._start(self.count)
            for _ in range(self.count):
                self._executor.submit(preparation)

    def apply(
        self, function: Callable[[Job], Made], jobs: Sequence[Job], stop: threading.Event
    ) -> Iterator[tuple[int, Made]]:
        """Call a function on each job, and yield each job's index and result as they arrive.

        A job's error is raised here. Setting `stop` ends it early.
        """
        work = partial(_apply_to_numbered, function)
        with closing(self.map(work, enumerate(jobs), len(jobs), JobControl(stop))) as results:
            for (place, _), result in results:
                if isinstance(result, BaseException):
                    raise result
                yield place, result

    def map(
        self,
        function: Callable[[Job, JobControl], Iterable[Any]],
        jobs: Iterable[Job],
        total: int,
        control: JobControl,
    ) -> Generator[tuple[Job, Any], None, None]:
        """Run jobs that each yield several results, and yield (job, result) as they arrive.

        With one local worker or one result, the jobs run in this process and any error is raised.
        On other processes, a job that fails or is lost with its worker gives the exception as its
        result. It ends early once the control's `stop` is set. `total` is the number of results to
        expect, and limits the processes that are started.
        """
        if self.scheduler or min(self.count, total) > 1:
            remote = partial(_run_on_worker, function, bool(control.report))
            yield from self._map_on_workers(remote, iter(jobs), total, control)
            return
        for job in jobs:
            for result in function(job, control):
                if control.stop.is_set():
                    return
                yield job, result
            if control.stop.is_set():
                return

    def _map_on_workers(
        self,
        function: Callable[[Job], list[Any]],
        jobs: Iterator[Job],
        total: int,
        control: JobControl,
    ) -> Iterator[tuple[Job, Any]]:
        """Run jobs on other processes, a few queued for each, and yield (job, result) as they end.

        A job that fails gives its exception as its result. Jobs that are lost when a process dies
        are tried again, one at a time. Stopping early kills the workers. Raises `InputError` if the
        scheduler is lost, or a worker has another version of RSRN Lab.
        """
        running: dict[Future, Job] = {}
        # A dying process takes every job in flight with it. Those are tried again one at a time,
        # so that only a job that kills its worker by itself counts as failed.
        to_retry: deque[Job] = deque()
        if not self.scheduler and self._started < min(self.count, total):
            self.close()  # the pool was made for a smaller job
        try:
            while not control.stop.is_set():
                executor = self._executor = self._executor or self._start(total)
                is_retrying = bool(to_retry)
                if is_retrying and not running:
                    running[_submit(executor, function, to_retry[0])] = to_retry[0]
                free_slots = 0 if is_retrying else max(0, 3 * self._capacity() - len(running))
                for job in islice(jobs, free_slots):
                    running[_submit(executor, function, job)] = job
                if not running:
                    return
                done = wait(running, _POLL_SECONDS, FIRST_COMPLETED).done
                while control.report and self._progress_queue and not self._progress_queue.empty():
                    control.report(self._progress_queue.get())
                if any(_is_broken(future) for future in done):
                    done = wait(running).done
                    self.close()
                if self.scheduler and any(future.cancelled() for future in done):
                    raise self._scheduler_lost()
                for future in done:
                    job, error = running.pop(future), future.exception()
                    if is_retrying:
                        to_retry.popleft()
                    elif isinstance(error, BrokenExecutor):
                        to_retry.append(job)
                        continue
                    if error:
                        yield job, error
                    elif (results := future.result()) is None:
                        raise InputError(
                            "A worker has another version of RSRN Lab, whose results cannot be "
                            "pooled with this one's. Install the same one there, and restart it."
                        )
                    else:
                        yield from ((job, result) for result in results)
        finally:
            if running:
                self.close()

    def _start(self, jobs: int) -> Executor:
        """Start a pool of local processes, at most one for each job, and return its executor.

        If there is a scheduler, it connects to that instead.
        """
        if self.scheduler:
            return self._connect(self.scheduler)
        import loky

        # Idle workers leave by themselves, which matters if this process is killed.
        self._started = min(self.count, jobs)
        self._progress_queue = loky.backend.get_context().SimpleQueue()
        pool = loky.ProcessPoolExecutor(
            self._started,
            timeout=20,
            env=_ONE_BLAS_THREAD,
            initializer=_prepare_worker,
            initargs=(self._progress_queue,),
        )
        self._cleanup.callback(pool.shutdown, kill_workers=True)
        return pool

    def _connect(self, address: str) -> Executor:
        """Connect to a Dask scheduler and return its executor, or raise `InputError`.

        From then on, `capacity` counts the cluster's threads.
        """
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                "A scheduler needs Dask. Install RSRN Lab with its `cluster` extra."
            ) from None
        try:
            client = self._cleanup.enter_context(Client(address, timeout=10, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
        had_workers = True

        def capacity() -> int:
            """Count the cluster's threads, as at least 1, and log a warning when it has none.

            Raises `InputError` if the scheduler has stopped answering.
            """
            nonlocal had_workers
            try:
                threads = sum(client.nthreads().values()) if client.status == "running" else None
            except (OSError, RuntimeError):
                threads = None
            if threads is None:
                raise self._scheduler_lost()
            if had_workers and not threads:
                logging.getLogger("engine").warning(
                    "The Dask scheduler at %s has no workers. Waiting for one; Ctrl-C stops.",
                    address,
                )
            had_workers = threads > 0
            return max(1, threads)

        self._capacity = capacity
        return client.get_executor(pure=False)

    def _scheduler_lost(self) -> InputError:
        """Make the error for a Dask scheduler that has stopped answering."""
        return InputError(
            f"The Dask scheduler at {self.scheduler} stopped answering. Start it again, and the "
            "same command carries on from the finished runs."
        )


def _is_broken(future: Future) -> bool:
    """Whether a job failed because a worker process died."""
    return not future.cancelled() and isinstance(future.exception(), BrokenExecutor)


def _submit(executor: Executor, function: Callable[..., Any], job: Any) -> Future:
    """Send a job to a worker, and return its future.

    The result is None if the worker has another version of RSRN Lab than this process. If the pool
    is broken, the future holds that error.
    """
    import cloudpickle

    # A nested function is sent by value, so a worker of any version can run it.
    def checked(packages: tuple[str, ...], digest: str, pickled: bytes) -> Any:
        """Run the pickled job, or return None if this worker's source has another digest."""
        try:
            from engine.batch.provenance import source_digest
        except ImportError:
            return None
        if source_digest(*packages) != digest:
            return None
        function, job = pickle.loads(pickled)
        return function(job)

    digest, pickled = source_digest(*_PACKAGES_AT_WORK), cloudpickle.dumps((function, job))
    try:
        return executor.submit(checked, _PACKAGES_AT_WORK, digest, pickled)
    except BrokenExecutor as error:
        failed: Future = Future()
        failed.set_exception(error)
        return failed


def _apply_to_numbered(
    function: Callable[[Job], Made], job: tuple[int, Job], control: JobControl
) -> list[Made]:
    """Call a function on a job that is paired with its index. Returns a list of one result."""
    return [function(job[1])]


def _run_on_worker(
    function: Callable[[Job, JobControl], Iterable[Any]], reports: bool, job: Job
) -> list[Any]:
    """Run a job in a worker process, and return all its results as a list.

    With `reports`, a local worker sends the job's lines of progress to the main process. After its
    first job, a local worker also freezes its objects, so that the garbage collector skips them.
    """
    report = _progress_queue.put if reports and _progress_queue else None
    results = list(function(job, JobControl(threading.Event(), report)))
    if _progress_queue and not gc.get_freeze_count():
        gc.freeze()  # or every full collection would walk through all of Numba
    return results


def collect_garbage_rarely() -> None:
    """Run Python's garbage collector less often, since it can take a tenth of a short batch job.

    Each collection then takes longer, which a process that drives a screen could not afford.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def replace_missing_streams() -> None:
    """Point `sys.stdout` and `sys.stderr` at the null device if they are None.

    On Windows they are None in a process without a console. Libraries take them for granted: loky's
    workers die at once without `sys.stderr`.
    """
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115, PTH123


def _prepare_worker(progress_queue: Any) -> None:
    """Set up a new local worker process.

    It keeps its queue for reports, gets streams to print to, collects garbage rarely, and ignores
    Ctrl-C.
    """
    global _progress_queue
    _progress_queue = progress_queue
    replace_missing_streams()
    collect_garbage_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process answers Ctrl-C for all
