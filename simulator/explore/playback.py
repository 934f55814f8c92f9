"""The main thread's side of the player: frames and answers arrive as signals and calls."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from engine.history import History
from simulator.explore.model.player import Player
from simulator.plots.plot import Plot
from simulator.tasks import USERS_MISTAKES, Task, explain
from simulator.widgets import files

Action = Callable[[Player], Any]

_TICK_MILLISECONDS = 16


class Playback(QObject):
    """Sends actions to the player, and polls it 60 times a second. `frame` is its latest."""

    frame_arrived = Signal()
    ticked = Signal()
    edited = Signal()  # something was done by hand that would be lost unless saved
    failed = Signal(str)
    informed = Signal(str)

    def __init__(self, history: History, window: QWidget) -> None:
        super().__init__(window)
        self.window = window
        self.player = Player(history)
        self.frame = self.player.frame
        self._awaited: deque[tuple[Future, Callable[[Any], object] | None]] = deque()
        self._exporting = Task(self)
        self._exporting.failed.connect(self.failed)
        self._exporting.succeeded.connect(lambda text: self.informed.emit(text))
        self._timer = QTimer(self, interval=_TICK_MILLISECONDS)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    @property
    def is_answered(self) -> bool:
        """Whether the player has handled every request, and no plot is being exported.

        The effects then show in `frame`, though a play or a `go_to` may still be under way.
        """
        return not self._awaited and not self._exporting.busy

    def do(self, action: Action, then: Callable[[Any], object] | None = None) -> None:
        """Queue `action` for the player's thread, and return at once.

        If it succeeds, `then` is called with its result in the main thread. If it fails, `failed`
        is emitted.
        """
        self._awaited.append((self.player.request(action), then))

    def edit(self, action: Action) -> None:
        """Queue an action that changes the run by hand, and emit `edited` once it has succeeded."""
        self.do(action, then=lambda _: self.edited.emit())

    def export(self, plot: Plot, as_data: bool) -> None:
        """Ask for a file, and write a plot's data or its picture there in the background."""
        kinds = {"CSV table": "csv"} if as_data else files.FIGURES
        if path := files.to_save(self.window, "Export plot", plot.title, kinds):
            self._exporting.start(lambda job: _export(plot, path))

    def shut_down(self) -> None:
        """Stop the timer, the export task and the player's thread."""
        self._timer.stop()
        self._exporting.shut_down()
        self.player.shut_down()

    def _tick(self) -> None:
        """Take the player's latest frame, and emit `frame_arrived` if it is new, and then `ticked`.

        Then call the callbacks of the finished requests, and report any errors.
        """
        answers = []
        while self._awaited and self._awaited[0][0].done():
            answers.append(self._awaited.popleft())
        if self.player.frame is not self.frame:
            self.frame = self.player.frame
            self.frame_arrived.emit()
        self.ticked.emit()
        for future, then in answers:
            if error := future.exception():
                self._report(error)
            elif then:
                then(future.result())
        if not self.player.faults.empty():
            self._report(self.player.faults.get())

    def _report(self, error: BaseException) -> None:
        """Emit `failed` with an error's message. Unless it is the user's mistake, raise it."""
        self.failed.emit(explain(error))
        if not isinstance(error, USERS_MISTAKES):
            raise error


def _export(plot: Plot, path: Path) -> str:
    """Write a plot to a file, and return a notice for the user."""
    from simulator.plots.export import export

    export(plot, path)
    return f"Exported {path.name}."
