"""What runs the twins: the workers, the progress, and the finished work that a fit resumes from."""

import hashlib
import pickle
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from analysis.comparison.contender import Contender
from engine import Workers
from engine.batch import source_digest
from engine.files.atomic import replacing
from engine.simulation import CodeFile, is_installed, pickle_by_value

_STEPS = 100  # of the progress bar, for each contender


class TwinJob(NamedTuple):
    """A call of `function(contender, subject, *details)`, which returns an array."""

    function: Callable[..., np.ndarray]
    contender: Contender
    subject: Any
    details: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the job. A user's class goes with its code, which a worker may not have."""
        module = type(self.contender).__module__
        if module != "__main__" and is_installed(module):
            return TwinJob, tuple(self)
        file = source_file(self.contender)
        names = {module.partition(".")[0], *(file.module_names if file else ())}
        pickled = pickle_by_value(self.contender, (n for n in names if not is_installed(n)))
        return _unpickled_job, (self.function, pickled, self.subject, self.details)


class Runner:
    """Runs the twins of a comparison, a fit or a decision.

    Parameters
    ----------
    workers : Workers or int, optional
        By default one process per core. `Workers(scheduler=…)` is a Dask cluster.
    on_progress : callable
        Gets the work done and its total.
    stop : threading.Event, optional
        Once it is set, the work raises `CancelledError`.
    resume : Path, optional
        A folder that keeps each finished piece of work. The same call then goes on from there.
        Delete it afterwards.
    """

    def __init__(
        self,
        workers: Workers | int | None = None,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
        stop: threading.Event | None = None,
        resume: Path | None = None,
    ) -> None:
        self.workers = workers if isinstance(workers, Workers) else Workers(workers)
        self._owns_workers = not isinstance(workers, Workers)
        self.on_progress, self.stop, self.resume = on_progress, stop, resume
        self.resumed = 0  # jobs that were found finished
        self.kept: dict[str, Any] = {}  # the latest fit of each baseline
        self._fits = self._finished = self._done = 0

    def working(self, fits: int) -> Any:
        """Reset the progress for so many fits, and return a context manager to run them in.

        Workers that the runner made itself stop at its end.
        """
        self._fits, self._finished, self._done = fits, 0, 0
        return self.workers if self._owns_workers else nullcontext()

    def finish_fit(self) -> None:
        """Count one more contender as fitted, and show the progress."""
        self._finished += 1
        self.report(0)

    def report(self, share: float) -> None:
        """Pass on the progress, given the share of the current fit that is done. It never falls.

        Raises `CancelledError` instead if the runner was asked to stop.
        """
        if self.stop and self.stop.is_set():
            raise CancelledError
        self._done = max(self._done, int(_STEPS * (self._finished + share)))
        self.on_progress(self._done, _STEPS * max(self._fits, 1))

    def run(self, jobs: Sequence[TwinJob], key: str, span: tuple[float, float]) -> list[np.ndarray]:
        """Run the jobs, or load those that were finished earlier. Returns their results in order.

        If the runner has a `resume` folder, each result is saved there. `key` identifies all that
        the jobs depend on but their details, and `span` is their part of the current fit's
        progress. Raises `CancelledError` if it is stopped before all are done.
        """
        files = [self._file(key, place, job) for place, job in enumerate(jobs)]
        stop = self.stop or threading.Event()
        made = self._finished_earlier(jobs, files, stop)
        self.resumed += len(made)
        due = [place for place in range(len(jobs)) if place not in made]
        for at, result in self.workers.apply(_call, [jobs[place] for place in due], stop):
            made[due[at]] = result
            if file := files[due[at]]:
                with suppress(OSError):  # a full disk should not end the fit
                    file.parent.mkdir(parents=True, exist_ok=True)
                    with replacing(file) as stream:
                        np.save(stream, result)
            self.report(span[0] + (span[1] - span[0]) * len(made) / len(jobs))
        if len(made) < len(jobs):
            raise CancelledError
        return [made[place] for place in range(len(jobs))]

    def _finished_earlier(
        self, jobs: Sequence[TwinJob], files: list[Path | None], stop: threading.Event
    ) -> dict[int, np.ndarray]:
        """Load the saved results of some jobs, by the jobs' indices. Unreadable files are skipped.

        A contender may read files that have changed since. So one job is always run again, and
        nothing is returned unless it gives the same.
        """
        kept: dict[int, np.ndarray] = {}
        for place, file in enumerate(files):
            if file:
                with suppress(OSError, ValueError, EOFError):
                    kept[place] = np.load(file)
        if kept:
            for _, again in self.workers.apply(_call, [jobs[min(kept)]], stop):
                if not np.array_equal(again, kept[min(kept)]):
                    return {}
        return kept

    def _file(self, key: str, place: int, job: TwinJob) -> Path | None:
        """Return the file that keeps a job's result for resuming, or None if none are kept."""
        if not self.resume:
            return None
        code = source_digest("engine", "human_exp", "analysis")
        with np.printoptions(threshold=sys.maxsize, precision=17):
            return self.resume / f"{digest(code, key, place, job.details)}.npy"


def digest(*parts: Any) -> str:
    """Return a hash of the values' `repr`, as 32 hexadecimal digits."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def contender_digest(contender: Contender) -> str:
    """Return a hash that changes with a contender's attributes, plugins and source file.

    For a user's class whose source file cannot be found, it is different at every call.
    """
    module, plugins = type(contender).__module__, getattr(contender, "plugins", None)
    code: Any = module
    if not is_installed(module) or module == "__main__":
        file = source_file(contender)
        code = file.contents if file else uuid4().hex
    state = {name: value for name, value in vars(contender).items() if name != "plugins"}
    with np.printoptions(threshold=sys.maxsize, precision=17):
        return digest(code, type(contender).__name__, state, getattr(plugins, "digest", ""))


def source_file(contender: Contender) -> CodeFile | None:
    """Read the source file of a contender's class, or return None if it has none."""
    path = getattr(sys.modules.get(type(contender).__module__), "__file__", None)
    return CodeFile.read(Path(path)) if path and Path(path).is_file() else None


def _unpickled_job(function: Any, contender: bytes, subject: Any, details: Any) -> TwinJob:
    """Rebuild a job whose contender was pickled separately."""
    return TwinJob(function, pickle.loads(contender), subject, details)


def _call(job: TwinJob) -> np.ndarray:
    """Call the job's function on its contender, subject and details."""
    with job.contender.explaining_errors():
        return job.function(job.contender, job.subject, *job.details)
