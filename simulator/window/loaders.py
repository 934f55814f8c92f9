"""The window's views, each loaded in the background when it is first visited."""

import gc
import threading
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from simulator.tasks import Task
from simulator.widgets.parts import column, label

Loader = Callable[[], Callable[[], QWidget]]  # does the slow part, and returns the widget's maker

# Lab and Analysis import the same packages in another order, which fails in two threads at once.
_IMPORTING = threading.Lock()


class ViewLoader(QWidget):
    """Shows a waiting text, loads a view when first shown, and then holds it as `view`."""

    loaded = Signal()

    def __init__(self, load: Loader, waiting_text: str) -> None:
        super().__init__()
        self.view: Any = None
        self._load, self._task = load, Task(self)
        self._then: Callable[[Any], object] | None = None
        self._waiting = label(waiting_text, "hint", wrap=True)
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._layout = column(self._waiting)
        self.setLayout(self._layout)
        self._task.succeeded.connect(self._build)
        self._task.failed.connect(self._waiting.setText)

    def when_loaded(self, then: Callable[[Any], object]) -> None:
        """Call `then` with the view: now if it is loaded, or else as soon as it is.

        Only the latest function waits: it replaces any that was given before.
        """
        self._then = None if self.view else then
        if self.view:
            then(self.view)

    def can_close(self) -> bool:
        """Return whether the view, if it is loaded, agrees to the window's closing."""
        return self.view is None or self.view.can_close()

    def shut_down(self) -> None:
        """Stop the loading, and shut the view down if it was loaded."""
        self._task.shut_down()
        if self.view:
            self.view.shut_down()

    def showEvent(self, event: QShowEvent) -> None:
        """Start loading the view in the background, unless it is loaded or being loaded."""
        if self.view is None and not self._task.busy:
            self._task.start(lambda job: self._load())

    def _build(self, make: Callable[[], QWidget]) -> None:
        """Make the view, show it in place of the waiting text, and emit `loaded`.

        Then call any function that `when_loaded` has kept waiting.
        """
        gc.freeze()  # or each full collection pauses the window to look through the libraries
        self.view = make()
        self._waiting.hide()
        self._layout.addWidget(self.view)
        self.loaded.emit()
        if self._then:
            self.when_loaded(self._then)


def load_explore() -> Callable[[], QWidget]:
    """Import Explore and compile the engine, and return a function that makes the view."""
    from simulator.explore.view import prepare

    return prepare()


def load_lab() -> Callable[[], QWidget]:
    """Import the Lab view, and return its class."""
    with _IMPORTING:
        from simulator.lab.view import LabView

    return LabView


def load_analysis() -> Callable[[], QWidget]:
    """Import the Analysis view, and return its class."""
    with _IMPORTING:
        from simulator.analysis_view.view import AnalysisView

    return AnalysisView
