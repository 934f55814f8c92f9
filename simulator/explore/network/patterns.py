"""Patterns outside the diagram: a cue to paint on, and its course through a network."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.explore.model.probe import Settling
from simulator.explore.network.units import Grid, shape_of
from simulator.widgets import theme
from simulator.widgets.drawing import (
    CENTRE,
    bold,
    noting_shortened,
    painting_a_card,
    pen,
    small,
    write,
)

_CYCLES_SHOWN = 0, 1, 2, 3, 5  # and the last


class PaintableCue(QWidget):
    """The cue's item units, on which the user can draw.

    A stroke that starts on an inactive unit turns units on, and any other turns them off.
    """

    painted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.settling: Settling | None = None
        self.grid: Grid | None = None
        self._stroke: np.ndarray | None = None
        self._paint_with: float | None = None
        self._last_point = QPointF()
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(120, 90)

    def show_cue(self, settling: Settling | None) -> None:
        """Show the cue that this settling starts from, or no cue."""
        self.settling = settling
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the card with the cue's units, as they are being drawn if a stroke is under way."""
        line, self.grid = self.fontMetrics().height(), None
        with painting_a_card(self) as painter:
            painter.setFont(bold(self.font()))
            title = "The cue: draw on it" if self.settling else "No cue"
            write(painter, QRectF(10, 4, self.width() - 20, 1.4 * line), title, theme.current().ink)
            if settling := self.settling:
                item = settling.inputs[0, : settling.sizes.item_units]
                if self._stroke is not None and len(self._stroke) == len(item):
                    item = self._stroke
                room = QRectF(self.rect()).adjusted(8, 1.8 * line, -8, -8)
                self.grid = _draw(painter, room, item, settling)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Start a stroke on a copy of the cue."""
        if settling := self.settling:
            self._stroke = settling.inputs[0, : settling.sizes.item_units].copy()
            self._paint_with, self._last_point = None, event.position()
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """During a stroke, set every unit between the pointer's last place and this one."""
        path, self._last_point = QLineF(self._last_point, event.position()), event.position()
        for share in np.linspace(0, 1, 2 + int(path.length() / 2)).tolist():
            self._touch(path.pointAt(share))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """End the stroke, and emit `painted` with the drawn pattern if it touched a unit."""
        if self._stroke is not None and self._paint_with is not None:
            self.painted.emit(self._stroke)
        self._stroke = None

    def _touch(self, point: QPointF) -> None:
        """During a stroke, set the unit at a point to the stroke's value, and repaint.

        That value is 1 if the first unit that the stroke touched was inactive, and otherwise 0.
        """
        unit = self.grid.unit_at(point) if self.grid else None
        if self._stroke is not None and unit is not None and unit < len(self._stroke):
            if self._paint_with is None:
                self._paint_with = float(self._stroke[unit] < 0.5)
            self._stroke[unit] = self._paint_with
            self.update()


class CueStrip(QWidget):
    """Above, the cue cycle by cycle. Below, what the network then answers, item after item."""

    def __init__(self) -> None:
        super().__init__()
        self.settling: Settling | None = None
        self.cycle = 0
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(120, 90)

    def show_cycle(self, settling: Settling, cycle: int) -> None:
        """Show a cue's course up to this cycle."""
        self.settling, self.cycle = settling, cycle
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the cue's cycles and the answers, if there is a cue."""
        if settling := self.settling:
            with QPainter(self) as painter, noting_shortened(self):
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setFont(small(self.font()))
                self._paint_cycles(painter, settling)
                self._paint_answers(painter, settling)

    def _paint_cycles(self, painter: QPainter, settling: Settling) -> None:
        """Paint the upper row: the input at several cycles, faint where still to come."""
        cycles = [*_CYCLES_SHOWN, len(settling.inputs) - 1]
        heading = f"At cycle {self.cycle} it is {settling.resembles(self.cycle)}"
        for cycle, slot in zip(cycles, self._row(painter, 0, heading), strict=True):
            painter.setOpacity(1 if cycle <= self.cycle else 0.12)
            item = settling.inputs[cycle, : settling.sizes.item_units]
            grid = _draw(painter, slot, item, settling, str(cycle) if cycle else "cue")
            painter.setOpacity(1)
            if cycle == self.cycle:
                painter.setPen(pen(theme.current().accent, 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(grid.rect.adjusted(-1, -1, 1, 1), 3, 3)

    def _paint_answers(self, painter: QPainter, settling: Settling) -> None:
        """Paint the lower row: the input at the present cycle, and the answers that follow."""
        is_taken = self.cycle == settling.reverberations > 0
        heading = (
            "A pseudopattern is the first two of these" if is_taken else "From there it answers"
        )
        first, *later = self._row(painter, 1, heading)
        item = settling.inputs[self.cycle, : settling.sizes.item_units]
        _draw(painter, first, item, settling, "input")
        for slot, answer in zip(later, settling.answers[self.cycle], strict=False):
            _draw(painter, slot, answer, settling, settling.name_of(answer))

    def _row(self, painter: QPainter, number: int, heading: str) -> list[QRectF]:
        """Write the heading of row 0 (upper) or 1, and return a rectangle for each pattern."""
        line, height = painter.fontMetrics().height(), self.height() / 2
        top = number * height
        write(painter, QRectF(0, top, self.width(), line), heading, theme.current().ink)
        lefts = np.linspace(0, self.width() - 4, len(_CYCLES_SHOWN) + 2).tolist()
        tall = height - 2 * line - 4
        return [QRectF(a + 2, top + line + 2, b - a - 4, tall) for a, b in pairwise(lefts)]


def _draw(
    painter: QPainter, room: QRectF, values: np.ndarray, settling: Settling, caption: str = ""
) -> Grid:
    """Draw a pattern within a rectangle with a caption below, and return its grid.

    An item has the same shape everywhere, so that it can be recognised.
    """
    is_item = len(values) == settling.sizes.item_units
    grid = Grid.within(
        room, len(values), (settling.picture or shape_of(len(values))) if is_item else None
    )
    grid.paint(painter, values)
    below = QRectF(
        room.left() - 2, grid.rect.bottom() + 1, room.width() + 4, painter.fontMetrics().height()
    )
    write(painter, below, caption, theme.current().muted, CENTRE)
    return grid
