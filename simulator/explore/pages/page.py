"""What the tabs have in common. Only the one on show does any work."""

import time
from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QHBoxLayout, QWidget

from simulator.explore.model.frames import HistoryFrame
from simulator.explore.model.narration import caption_of
from simulator.explore.model.pacing import Throttle, TimeBudget
from simulator.explore.model.speeds import FLAT_OUT
from simulator.explore.playback import Playback
from simulator.tasks import Task

_MOST_TIME_ON_UPDATES = 0.4  # as a share, so that large material leaves the window responsive
_THROTTLE_SECONDS = 0.12


class Page(QWidget):
    """A tab that draws the latest frame while it is visible.

    `figure_area` is the part that goes into an exported figure. `on_show` is the frame that it
    shows.
    """

    follows_the_run = True
    # Whether the tab draws the snapshots' recall, which can be older than the snapshots.
    shows_recall = True

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self.playback = playback
        self.figure_area: QWidget = self
        self.on_show: HistoryFrame | None = None
        self._seen: HistoryFrame | None = None
        self._throttle = Throttle(_THROTTLE_SECONDS)
        self._updating = TimeBudget(_MOST_TIME_ON_UPDATES)
        self._busy_until = 0.0
        playback.ticked.connect(self._tick)

    @property
    def is_current(self) -> bool:
        """Whether the tab has drawn the player's latest frame."""
        return self._seen is self.playback.frame

    @property
    def caption(self) -> str:
        """The text under the tab in an exported figure: the moment, and what is recalled."""
        return caption_of(self.on_show or self.playback.frame)

    def invalidate(self) -> None:
        """Have the latest frame drawn again at the next tick."""
        self._seen = None

    def show_frame(self, frame: HistoryFrame) -> None:
        """Draw a frame. Each tab overrides this."""
        raise NotImplementedError

    def animate(self) -> None:
        """Do nothing. A tab overrides this to act at every tick while it is visible."""

    def finish_animation(self) -> None:
        """Do nothing. A tab that animates overrides this to show where that would end."""

    def shut_down(self) -> None:
        """Do nothing. A tab that works in the background overrides this to stop that work."""

    def _is_ready(self) -> bool:
        """Return whether to draw another frame now.

        That is always so, except at the speed "Flat out", where drawing is throttled to favour
        training.
        """
        is_paced = self.playback.player.speed is not FLAT_OUT
        return is_paced or self._throttle.is_due_for(self.playback.frame)

    def _tick(self) -> None:
        """If the tab is visible, draw the latest frame when that is due, and animate."""
        if not self.isVisible():
            return
        frame, now = self.playback.frame, time.perf_counter()
        has_rested = now > self._busy_until or not frame.moving
        if self._seen is not frame and has_rested and self._is_ready():
            self._seen = frame
            with self._updating.timed():
                self._begin_showing(frame)
            self._busy_until = now + self._updating.period
        self.animate()

    def _begin_showing(self, frame: HistoryFrame) -> None:
        """Draw a frame, and note it as the one on show."""
        self.on_show = frame
        self.show_frame(frame)


class BackgroundPage(Page):
    """A tab that has to run the networks, and does so in a background thread."""

    shows_recall = False

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self._task = Task(self)
        self._task.succeeded.connect(self._finish_showing)
        self._task.failed.connect(playback.failed)

    @property
    def is_current(self) -> bool:
        """Whether the tab has drawn the player's latest frame, and no work is under way."""
        return super().is_current and not self._task.busy

    def work_for(self, frame: HistoryFrame) -> Callable[[], Any]:
        """Return a function to be run in the background, whose result goes to `show_result`.

        Each tab overrides this.
        """
        raise NotImplementedError

    def show_result(self, result: Any) -> None:
        """Draw what the work returned. Each tab overrides this."""
        raise NotImplementedError

    def _begin_showing(self, frame: HistoryFrame) -> None:
        """Start the work for a frame in the background."""
        work = self.work_for(frame)
        self._task.start(lambda job: (frame, work()))

    def _finish_showing(self, done: tuple[HistoryFrame, Any]) -> None:
        """Show the work's result, and note its frame as the one on show."""
        self.on_show, result = done
        self.show_result(result)

    def shut_down(self) -> None:
        """Shut down the page's background task."""
        self._task.shut_down()

    def _is_ready(self) -> bool:
        """Return whether the last background work has ended, and another frame is due."""
        return not self._task.busy and self._throttle.is_due_for(self.playback.frame)


def in_equal_columns(*widgets: QWidget) -> QHBoxLayout:
    """Return a layout with these widgets side by side, all of one width."""
    layout = QHBoxLayout()
    layout.setSpacing(8)
    for widget in widgets:
        layout.addWidget(widget, 1)
    return layout


def show_first(widgets: list[Any], count: int) -> list[Any]:
    """Show the first so many widgets and hide the rest. Returns those that are shown."""
    for index, widget in enumerate(widgets):
        widget.setVisible(index < count)
    return widgets[:count]
