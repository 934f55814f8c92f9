"""A short guided tour. Every step drives the real views, which stay free to be handled."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.widgets import theme
from simulator.widgets.parts import button, column, framed, label, row
from simulator.window.loaders import ViewLoader

if TYPE_CHECKING:
    from simulator.explore.view import ExploreView

_RING = 3  # pixels


class Ring(QWidget):
    """A frame around the part of the window that the tour speaks of. It follows that part."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.target: QWidget | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._follow)
        self.hide()

    def point_at(self, target: QWidget | None) -> None:
        """Frame a widget from now on, or with None frame nothing."""
        self.target = target
        if target:
            self._timer.start()
        else:
            self._timer.stop()
        self._follow()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Fill the ring with the accent colour."""
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.current().accent))

    def _follow(self) -> None:
        """Move the frame around its target, and hide it while that is hidden."""
        target = self.target
        self.setVisible(target is not None and target.isVisible())
        if target is None:
            return
        inside = QRect(target.mapTo(self.window(), QPoint()), target.size())
        if (around := inside.adjusted(-_RING, -_RING, _RING, _RING)) != self.geometry():
            self.setGeometry(around)
            self.setMask(QRegion(self.rect()) - QRegion(QRect(QPoint(_RING, _RING), inside.size())))
            self.raise_()


class Tour(QWidget):
    """The bar with the tour's text and its buttons."""

    def __init__(
        self, loaders: dict[str, ViewLoader], visit: Callable[[str], None], views: QWidget
    ) -> None:
        """Build the tour's bar, hidden at first.

        `views` is the bar that switches between the views, at which the last step points.
        """
        super().__init__()
        self._loaders, self._visit, self._views = loaders, visit, views
        self.index = 0
        self.ring: Ring | None = None
        self.heading, self.text = label(role="strong"), label(wrap=True)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.back_button = button("Back", lambda: self.go_to(self.index - 1))
        self.next_button = button("Next", lambda: self.go_to(self.index + 1), "primary")
        content = row(self.heading, margin=6)
        content.addWidget(self.text, 1)
        leave = button("✕", self.end, "quiet", "Leave the tour")
        content.addLayout(row(self.back_button, self.next_button, leave))
        self.setLayout(column(framed(content, "notice")))
        self.setContentsMargins(12, 6, 12, 0)
        self._fit_font()
        self.hide()

    def begin(self) -> None:
        """Start the tour, once Explore is loaded."""
        self._visit("Explore")
        self._loaders["Explore"].when_loaded(lambda _: self.go_to(0))

    def end(self) -> None:
        """Hide the tour's bar, and the ring around the part that it spoke of."""
        self.hide()
        if self.ring:
            self.ring.point_at(None)

    def go_to(self, index: int) -> None:
        """Show the step with this index, or end the tour if that is one past the last.

        If the step replaces the run, it first offers to save that, and the user may cancel.
        """
        from simulator.explore.tour_steps import STEPS

        explore: ExploreView = self._loaders["Explore"].view
        if index == len(STEPS):
            self.end()
        elif STEPS[index].scene:
            explore.document.after_offering_to_save(lambda: self._show(index))
        else:
            self._show(index)

    def changeEvent(self, event: QEvent) -> None:
        """Fit the bar to a new font."""
        if event.type() == QEvent.Type.FontChange:
            self._fit_font()

    def _fit_font(self) -> None:
        """Fix the bar's sizes, so that nothing shifts from step to step."""
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 24)
        self.heading.setFixedWidth(8 * self.fontMetrics().lineSpacing())

    def _show(self, index: int) -> None:
        """Switch to Explore, set up a step's scene, ring its subject, and show its text."""
        from simulator.explore.tour_steps import STEPS

        explore: ExploreView = self._loaders["Explore"].view
        self.index, step = index, STEPS[index]
        self._visit("Explore")
        if step.scene:
            step.scene.set_up(explore)
        self.ring = self.ring or Ring(self.window())
        self.ring.point_at(step.subject(explore) if step.subject else self._views)
        self.heading.setText(f"{index + 1} of {len(STEPS)}\n{step.heading}")
        self.text.setText(step.text)
        self.back_button.setEnabled(index > 0)
        self.next_button.setText("Finish" if index == len(STEPS) - 1 else "Next")
        self.show()
