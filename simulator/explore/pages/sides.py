"""A card for each of the two branches on show: what it recalls, and its curves."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from simulator.explore.charts.learning import People, curves, with_people
from simulator.explore.model.frames import HistoryFrame
from simulator.explore.model.pacing import Throttle
from simulator.explore.model.recorded import RecordedScores
from simulator.explore.pages.page import Page, in_equal_columns, show_first
from simulator.explore.pages.recalled import Recalled
from simulator.plots.view import PlotView
from simulator.widgets.parts import column, label

_SECONDS_A_CURVE = 0.1
_MOST_LINES_ABOVE = 3  # more go beside the curves
_LEAST_LINES_TO_STACK = 26  # of text. In a lower card the curves need the whole height


class Sides(QWidget):
    """Two cards side by side, each with a branch's recall and its curves."""

    def __init__(self, page: Page) -> None:
        super().__init__()
        self.recalled = [Recalled(), Recalled()]
        self.curves = [
            PlotView(page.playback.export, beside=recalled) for recalled in self.recalled
        ]
        self._page, self._throttle = page, Throttle(_SECONDS_A_CURVE)
        self._recorded = [RecordedScores(), RecordedScores()]
        self._key = label(role="hint")
        self._key.setMinimumWidth(1)
        layout = column(spacing=1)
        layout.addLayout(in_equal_columns(*self.curves), 1)
        layout.addWidget(self._key)
        self.setLayout(layout)

    def show_frame(self, frame: HistoryFrame, measure: str, people: People | None = None) -> None:
        """Show each side's recall, and its curves by this measure beside those of any `people`.

        The curves are redrawn only when that is due. Recall goes above them, or beside them if it
        is long or the card is low.
        """
        views, is_due = show_first(self.curves, len(frame.sides)), self._throttle.is_due_for(frame)
        is_low = self.height() < _LEAST_LINES_TO_STACK * self.fontMetrics().height()
        for side, (snapshot, view) in enumerate(zip(frame.sides, views, strict=True)):
            recalled = self.recalled[side]
            if is_due or frame.simulation.picture:  # pictures glide, and words go with the curves
                recalled.show_snapshot(snapshot, frame)
            is_long = len(recalled.sheet.recital.lines) > _MOST_LINES_ABOVE
            if (is_low or is_long) and not people:
                view.arrange(QBoxLayout.Direction.LeftToRight)
            else:
                view.arrange(QBoxLayout.Direction.TopToBottom)
            if is_due:
                plot = curves(frame, snapshot, measure, self._recorded[side])
                view.show_plot(with_people(plot, frame.axis, people) if people else plot)
        self._key.setText(self.recalled[0].sheet.recital.key)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Have the cards arranged again for the new size."""
        self._page.invalidate()

    def animate(self) -> None:
        """Repaint the recalled pictures, so that they glide to their latest values."""
        for recalled in self.recalled:
            if recalled.sheet.picture:
                recalled.sheet.update()
