"""Patterns outside the diagram: one to paint on, a filmstrip of cycles, and the answers."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.explore.model.probe import Settling
from simulator.explore.network.units import Grid, shape_of
from simulator.widgets import theme
from simulator.widgets.drawing import CENTRE, bold, painting_a_card, pen, small, write


class _Card(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.settling: Settling | None = None
        self.cycle = 0
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 90)

    def show_cycle(self, settling: Settling, cycle: int) -> None:
        self.settling, self.cycle = settling, cycle
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        look, line = theme.current(), self.fontMetrics().height()
        with painting_a_card(self) as painter:
            if self.settling:
                painter.setFont(small(self.font()))
                title = self._paint(painter, self.settling)
                painter.setFont(bold(self.font()))
                write(painter, QRectF(12, 4, self.width() - 24, 1.3 * line), title, look.ink)

    def _paint(self, painter: QPainter, settling: Settling) -> str:
        """Returns the title."""
        raise NotImplementedError

    def _slots(self, *widths: float) -> list[QRectF]:
        line, edges = self.fontMetrics().height(), np.cumsum([0, *widths]) / sum(widths)
        lefts, height = (10 + edges * (self.width() - 20)).tolist(), self.height() - 3.1 * line
        return [QRectF(a + 3, 1.7 * line, b - a - 6, height) for a, b in pairwise(lefts)]

    def _draw(
        self,
        painter: QPainter,
        slot: QRectF,
        values: np.ndarray,
        caption: str,
        units: int = 0,
        first: int = 0,
    ) -> Grid:
        """An item has the same shape on every card, so that it can be recognised."""
        assert self.settling
        units = units or len(values)
        is_item = units == self.settling.sizes.item_units and not first
        grid = Grid.within(
            slot, units, (self.settling.picture or shape_of(units)) if is_item else None, first
        )
        grid.paint(painter, values)
        room = QRectF(
            slot.left() - 3, grid.rect.bottom() + 2, slot.width() + 6, self.fontMetrics().height()
        )
        write(painter, room, caption, theme.current().muted, CENTRE)
        return grid


class PaintablePattern(_Card):
    """The input at the cycle on show. A stroke turns units to the opposite of its first."""

    touched = Signal()
    painted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.grids: list[Grid] = []
        self._stroke: np.ndarray | None = None
        self._paint_with: float | None = None
        self._last_point = QPointF()
        self.setCursor(Qt.CursorShape.CrossCursor)

    def _paint(self, painter: QPainter, settling: Settling) -> str:
        sizes, pattern = settling.sizes, settling.inputs[self.cycle]
        if self._stroke is not None and len(self._stroke) == len(pattern):
            pattern = self._stroke
        item, *context = self._slots(*(2, 1)[: 1 + bool(sizes.context_units)])
        self.grids = [self._draw(painter, item, pattern, "item", sizes.item_units)]
        self.grids += [
            self._draw(painter, slot, pattern, "context", sizes.context_units, sizes.item_units)
            for slot in context
        ]
        return f"Input at cycle {self.cycle}: {settling.resembles(pattern)}"

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.settling:
            self.touched.emit()
            self._stroke, self._paint_with = self.settling.inputs[self.cycle].copy(), None
            self._last_point = event.position()
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """The pointer can pass several units between two events."""
        path, self._last_point = QLineF(self._last_point, event.position()), event.position()
        for share in np.linspace(0, 1, 2 + int(path.length() / 2)).tolist():
            self._touch(path.pointAt(share))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._stroke is not None and self._paint_with is not None:
            self.painted.emit(self._stroke)
        self._stroke = None

    def _touch(self, point: QPointF) -> None:
        for unit in (grid.unit_at(point) for grid in self.grids):
            if self._stroke is not None and unit is not None and unit < len(self._stroke):
                if self._paint_with is None:
                    self._paint_with = float(self._stroke[unit] < 0.5)
                self._stroke[unit] = self._paint_with
                self.update()


class Filmstrip(_Card):
    """The item units over the first cycles, and at the last."""

    def _paint(self, painter: QPainter, settling: Settling) -> str:
        last, units = len(settling.inputs) - 1, settling.sizes.item_units
        cycles = [*range(min(7, max(2, self.width() // 90 - 1))), last]
        for cycle, slot in zip(cycles, self._slots(*[1] * len(cycles)), strict=True):
            painter.setOpacity(1 if cycle <= self.cycle else 0.15)
            grid = self._draw(
                painter, slot, settling.inputs[cycle], str(cycle) if cycle else "injected", units
            )
            painter.setOpacity(1)
            if cycle == self.cycle:
                painter.setPen(pen(theme.current().accent, 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(grid.rect.adjusted(-2, -2, 2, 2), 3, 3)
        return "Cycle by cycle"


class Sequel(_Card):
    """The input at the cycle on show, and what the network answers, item after item."""

    def _paint(self, painter: QPainter, settling: Settling) -> str:
        answers = settling.sequels[self.cycle]
        first, *later = self._slots(*[1] * (1 + len(answers)))
        self._draw(painter, first, settling.inputs[self.cycle], "input", settling.sizes.item_units)
        for slot, answer in zip(later, answers, strict=True):
            self._draw(painter, slot, answer, f"→ {settling.name_of(answer)}")
        is_taken = self.cycle == settling.reverberations > 0
        return "What it answers" + ". Input and first answer are the pseudopattern" * is_taken
