"""Patterns outside the diagram: one to paint on, a filmstrip of cycles, and a pseudopattern."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.explore.model.probe import Settling
from simulator.explore.network.units import Grid, side_by_side
from simulator.widgets import theme
from simulator.widgets.drawing import CENTRE, bold, draw_card, pen, small, write

_TITLE, _CAPTION, _LARGEST_CELL = 32, 24, 40  # pixels


class _Card(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.settling: Settling | None = None
        self.cycle = 0
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 110)

    def show_cycle(self, settling: Settling, cycle: int) -> None:
        self.settling, self.cycle = settling, cycle
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        look = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_card(painter, QRectF(self.rect()), look.card, look.rule)
            if self.settling:
                painter.setFont(small(self.font()))
                title = self._paint(painter, self.settling)
                painter.setFont(bold(self.font()))
                write(painter, QRectF(12, 4, self.width() - 24, 22), title, look.ink)

    def _paint(self, painter: QPainter, settling: Settling) -> str:
        """Returns the title."""
        raise NotImplementedError

    def _grids(self, item_units: int, parts: list[int], left: float, width: float) -> list[Grid]:
        """An item has the same near-square shape on every card, so that it can be recognised."""
        side, height = math.isqrt(item_units), self.height() - _TITLE - _CAPTION
        rows = next((n for n in range(side, side // 2, -1) if item_units % n == 0), side)
        columns = sum(math.ceil(units / rows) + 1 for units in parts)
        cell = max(1, int(min(width / columns, height / rows, _LARGEST_CELL)))
        return side_by_side(
            parts, left + width / 2, _TITLE + (height - rows * cell) // 2, rows, cell
        )

    def _caption(self, painter: QPainter, grid: Grid, text: str) -> None:
        rect = grid.rect
        room = QRectF(rect.left() - 8, rect.bottom() + 3, rect.width() + 16, 18)
        write(painter, room, text, theme.current().muted, CENTRE)


class PaintablePattern(_Card):
    """The input at the cycle on show. A stroke turns units to the opposite of its first."""

    painted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.grids: list[Grid] = []
        self._stroke: np.ndarray | None = None
        self._paint_with: float | None = None
        self.setCursor(Qt.CursorShape.CrossCursor)

    def _paint(self, painter: QPainter, settling: Settling) -> str:
        sizes, pattern = settling.sizes, settling.inputs[self.cycle]
        parts = [units for units in (sizes.item_units, sizes.context_units) if units]
        self.grids = self._grids(sizes.item_units, parts, 12, self.width() - 24)
        if self._stroke is not None and len(self._stroke) == len(pattern):
            pattern = self._stroke
        for grid, name in zip(self.grids, ("item", "context"), strict=False):
            grid.paint(painter, pattern)
            self._caption(painter, grid, name)
        return f"Input at cycle {self.cycle}: {settling.resembles(pattern)}"

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.settling:
            self._stroke, self._paint_with = self.settling.inputs[self.cycle].copy(), None
            self._touch(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._touch(event.position())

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
        cycles = [*range(min(8, max(2, self.width() // 90 - 1))), last]
        slot = (self.width() - 24) / len(cycles)
        for index, cycle in enumerate(cycles):
            (grid,) = self._grids(units, [units], 15 + index * slot, slot - 6)
            painter.setOpacity(1 if cycle <= self.cycle else 0.15)
            grid.paint(painter, settling.inputs[cycle])
            painter.setOpacity(1)
            self._caption(painter, grid, str(cycle) if cycle else "injected")
            if cycle == self.cycle:
                painter.setPen(pen(theme.current().accent, 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(grid.rect.adjusted(-2, -2, 2, 2), 3, 3)
        return "Cycle by cycle"


class PseudopatternCard(_Card):
    def _paint(self, painter: QPainter, settling: Settling) -> str:
        sizes, height = settling.sizes, self.height() - _TITLE - _CAPTION
        half = self.width() / 2
        sides = (
            (sizes.item_units, settling.pseudo_input, settling.resembles(settling.pseudo_input)),
            (sizes.target_units, settling.pseudo_target, settling.target_resembles),
        )
        look = theme.current()
        for side, (units, values, likeness) in enumerate(sides):
            (grid,) = self._grids(units, [units], side * half + 20, half - 40)
            grid.paint(painter, values)
            room = QRectF(side * half + 4, grid.rect.bottom() + 3, half - 8, 18)
            write(painter, room, f"{('input', 'next item')[side]}, {likeness}", look.muted, CENTRE)
        painter.setFont(bold(self.font()))
        write(painter, QRectF(half - 15, _TITLE, 30, height), "→", look.ink, CENTRE)
        return f"The pseudopattern, taken after {settling.reverberations} cycles"
