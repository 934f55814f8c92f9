"""What the tabs have in common. Only the one on show does any work."""

import time
from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QHBoxLayout, QWidget

from simulator.explore.model.frames import Frame
from simulator.explore.session import Session
from simulator.tasks import Task

_SECONDS_BETWEEN_STUDIES = 0.12  # while the run is moving


class Page(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._seen: Frame | None = None
        session.ticked.connect(self._tick)

    @property
    def is_current(self) -> bool:
        """Whether it shows the latest frame."""
        return self._seen is self.session.frame

    def invalidate(self) -> None:
        self._seen = None

    def show_frame(self, frame: Frame) -> None:
        raise NotImplementedError

    def animate(self) -> None:
        """Called at every tick."""

    def shut_down(self) -> None:
        """Stop any work in the background."""

    def _is_ready(self) -> bool:
        return True

    def _tick(self) -> None:
        if not self.isVisible():
            return
        if self._seen is not self.session.frame and self._is_ready():
            self._seen = self.session.frame
            self.show_frame(self._seen)
        self.animate()


class StudyPage(Page):
    """A page that has to run the networks, and does so off the main thread."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._task, self._began = Task(self), 0.0
        self._task.succeeded.connect(self.present)
        self._task.failed.connect(session.failed)

    @property
    def is_current(self) -> bool:
        return super().is_current and not self._task.busy

    def study(self, frame: Frame) -> Callable[[], Any]:
        """Read the controls, and return the work. Its result goes to `present`."""
        raise NotImplementedError

    def present(self, result: Any) -> None:
        raise NotImplementedError

    def show_frame(self, frame: Frame) -> None:
        work, self._began = self.study(frame), time.monotonic()
        self._task.start(lambda job: work())

    def shut_down(self) -> None:
        self._task.shut_down()

    def _is_ready(self) -> bool:
        has_rested = time.monotonic() - self._began > _SECONDS_BETWEEN_STUDIES
        return not self._task.busy and (has_rested or not self.session.frame.moving)


def in_equal_columns(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    layout.setSpacing(8)
    for widget in widgets:
        layout.addWidget(widget, 1)
    return layout


def in_use(widgets: list[Any], count: int) -> list[Any]:
    """Show the first so many widgets, and hide the rest."""
    for index, widget in enumerate(widgets):
        widget.setVisible(index < count)
    return widgets[:count]
