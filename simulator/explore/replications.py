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
from simulator.tasks import Job, Task

RunRows = list[dict[str, Any]]  # the rows that one run has in results.csv

MOST_PLOTTED = 20_000  # runs


class Replications(QObject):
    """`runs` grows as they arrive. `results` has them all, once they have ended."""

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
        return self._task.busy

    @property
    def at_stake(self) -> str:
        return "the replications" if self.is_running or self.is_unsaved else ""

    def start(self, simulation: Simulation, cores: int) -> None:
        self.simulation, self.results, self.runs = simulation, None, []
        self.is_running, self.is_unsaved = True, False
        self._task.start(partial(_replicate, simulation, cores, self.runs))
        self.changed.emit()

    def stop(self, then: Callable[[], object] = lambda: None) -> None:
        """Keep the runs that are finished, and then go on."""
        if self.is_running:
            self._then = then
            self._task.cancel()
        else:
            then()

    def adopt(self, results: Results | None, view: dict[str, Any]) -> None:
        """Drop what there is, for saved results or for none."""
        self.simulation = None if results is None else results.simulation
        self.results, self.runs, self.view = results, [], view
        self.is_running = self.is_unsaved = False
        self._then = None
        self._task.start(partial(_read, results, self.runs))
        self.changed.emit()

    def shut_down(self) -> None:
        self._task.shut_down()

    def _end(self, results: Results | None) -> None:
        if self.is_running and results is not None:
            if failures := results.failures:
                self.failed.emit(f"Failed runs: {len(failures)}. {failures[0].cause}")
            if len(results):
                self.results, self.is_unsaved = results, True
        self._finish()

    def _fail(self, message: str) -> None:
        self.runs = []
        self.failed.emit(message)
        self._finish()

    def _finish(self) -> None:
        then, self._then, self.is_running = self._then, None, False
        self.changed.emit()
        if then:
            then()


def attach(history: History, results: Results | None, view: dict[str, Any]) -> None:
    """Have results, and how they are plotted, saved along with a history."""
    history.notes, history.attached = {}, {}
    if results is not None:
        header, arrays = pack_simulation(results.simulation)
        with TemporaryDirectory() as scratch:
            results.save(file := Path(scratch) / RUNS_FILE)
            history.attached = arrays | {"runs": np.fromfile(file, np.uint8)}
        history.notes = {"results": header, "plot": view}


def detach(history: History) -> tuple[Results | None, dict[str, Any]]:
    """Take back what `attach` gave to a history."""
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
    """How many replications of each cell and condition are plotted."""
    per_replication = simulation.run_count // simulation.replications
    return min(simulation.replications, max(1, MOST_PLOTTED // per_replication))


def _replicate(simulation: Simulation, cores: int, runs: list[RunRows], job: Job) -> Results:
    most = plotted_replications(simulation)

    def keep(outcome: Outcome) -> None:
        if outcome.replication <= most:
            runs.append(outcome.rows)

    return simulate(simulation, cores, on_progress=job.progress, on_run=keep, stop=job.stop)


def _read(results: Results | None, runs: list[RunRows], job: Job) -> None:
    if results is not None:
        most = plotted_replications(results.simulation)
        runs.extend(rows for rows in results.rows_by_run() if rows[0]["replication"] <= most)
