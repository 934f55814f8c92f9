"""The replications that belong to the open simulation, from the first run until they are saved."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from engine import Outcome, Results, Simulation, simulate
from engine.batch import RUNS_FILE
from engine.history import History
from engine.simulation import pack_simulation, unpack_simulation
from simulator.explore.charts.sweep import RunRows
from simulator.tasks import Job, Task

MOST_PLOTTED = 20_000  # runs


class Replications(QObject):
    """Runs a simulation's replications in the background, and holds their results.

    `runs` grows as they arrive. `results` has them all, once they have ended.
    """

    changed = Signal()
    progressed = Signal(int, int)
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.simulation: Simulation | None = None
        self.results: Results | None = None
        self.runs: list[RunRows] = []
        self.view: dict[str, Any] = {}  # how they are plotted
        self.is_running = self.is_unsaved = False
        self._then: Callable[[], object] | None = None
        self._task = Task(self)
        self._task.progressed.connect(self.progressed)
        self._task.succeeded.connect(self._end)
        self._task.failed.connect(self._fail)

    @property
    def is_busy(self) -> bool:
        """Whether runs are being made, or saved ones read."""
        return self._task.busy

    @property
    def unsaved_work(self) -> str:
        """The words "the replications" if they are running or unsaved, and else an empty string."""
        return "the replications" if self.is_running or self.is_unsaved else ""

    def start(self, simulation: Simulation, cores: int) -> None:
        """Drop any earlier results, start a simulation on so many cores, and emit `changed`."""
        self.simulation, self.results, self.runs = simulation, None, []
        self.is_running, self.is_unsaved = True, False
        self._task.start(partial(_replicate, simulation, cores, self.runs))
        self.changed.emit()

    def stop(self, then: Callable[[], object] = lambda: None) -> None:
        """Ask the runs to stop, keep those that are finished, and call `then` once they have ended.

        If nothing is running, `then` is called at once.
        """
        if self.is_running:
            self._then = then
            self._task.cancel()
        else:
            then()

    def replace_with(self, results: Results | None, view: dict[str, Any]) -> None:
        """Replace the present replications with saved results, or with none, and emit `changed`.

        Any runs under way are stopped. `view` says how the results were plotted, and their `runs`
        are read in the background.
        """
        self.simulation = None if results is None else results.simulation
        self.results, self.runs, self.view = results, [], view
        self.is_running = self.is_unsaved = False
        self._then = None
        self._task.start(partial(_read, results, self.runs))
        self.changed.emit()

    def shut_down(self) -> None:
        """Stop any runs, and wait for the background thread to end."""
        self._task.shut_down()

    def _end(self, results: Results | None) -> None:
        """Keep the results of a batch that has ended as unsaved work, and report any failed runs.

        Then mark the replications as no longer running. After saved runs were read, it does only
        that.
        """
        if self.is_running and results is not None:
            if failures := results.failures:
                self.failed.emit(f"Failed runs: {len(failures)}. {failures[0].cause}")
            if len(results):
                self.results, self.is_unsaved = results, True
        self._finish()

    def _fail(self, message: str) -> None:
        """Drop the runs, emit `failed` with the reason, and end as `_finish` does."""
        self.runs = []
        self.failed.emit(message)
        self._finish()

    def _finish(self) -> None:
        """Clear `is_running`, emit `changed`, and call any function that `stop` was given."""
        then, self._then, self.is_running = self._then, None, False
        self.changed.emit()
        if then:
            then()


def attach_results(history: History, results: Results | None, view: dict[str, Any]) -> None:
    """Put results, and how they are plotted, in a history so that they are saved with it.

    They replace its `notes` and `attached`, in memory. With None, those are emptied.
    """
    history.notes, history.attached = {}, {}
    if results is not None:
        header, arrays = pack_simulation(results.simulation)
        with TemporaryDirectory() as scratch:
            results.save(file := Path(scratch) / RUNS_FILE)
            history.attached = arrays | {"runs": np.fromfile(file, np.uint8)}
        history.notes = {"results": header, "plot": view}


def detach_results(history: History) -> tuple[Results | None, dict[str, Any]]:
    """Remove from a history the results that were saved with it, and return them and their view.

    Returns (None, {}) if it has none.
    """
    notes, arrays = history.notes, history.attached
    history.notes, history.attached = {}, {}
    if "results" not in notes:
        return None, {}
    plugins = history.simulation.plugins
    simulation = unpack_simulation(notes["results"], arrays, Path.cwd(), plugins)
    with TemporaryDirectory() as scratch:
        arrays["runs"].tofile(file := Path(scratch) / RUNS_FILE)
        return Results.read(simulation, file), dict(notes["plot"])


def plotted_replications(simulation: Simulation) -> int:
    """Return how many replications of each cell and condition the plot has room for."""
    per_replication = simulation.run_count // simulation.replications
    return min(simulation.replications, max(1, MOST_PLOTTED // per_replication))


def _replicate(simulation: Simulation, cores: int, runs: list[RunRows], job: Job) -> Results:
    """Run a simulation, and return its results.

    As each run ends, its rows are appended to `runs` if the plot has room for its replication.
    """
    most = plotted_replications(simulation)

    def keep(outcome: Outcome) -> None:
        """Add a run's rows to `runs`, if its replication is plotted."""
        if outcome.replication <= most:
            runs.append(outcome.rows)

    return simulate(simulation, cores, on_progress=job.progress, on_run=keep, stop=job.stop)


def _read(results: Results | None, runs: list[RunRows], job: Job) -> None:
    """Add to `runs` the rows of each saved run that is plotted."""
    if results is not None:
        most = plotted_replications(results.simulation)
        runs.extend(rows for rows in results.rows_by_run() if rows[0]["replication"] <= most)
