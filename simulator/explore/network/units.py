"""Units drawn as a grid of small squares."""

import math
import time
from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPixmap

from simulator.widgets import theme
from simulator.widgets.drawing import packed_colours, pen

Shape = tuple[int, int]  # rows, columns

_LEAST_CELL_WITH_GAPS = 7  # pixels. Below it, gaps would break up a picture
_EASING_SECONDS = 0.07
_RGBA = QImage.Format.Format_RGBA8888


class Grid(NamedTuple):
    """Units in reading order. `first` is the number in its layer of the first of them."""

    left: int
    top: int
    rows: int
    cell: float  # pixels
    units: int
    first: int = 0

    @classmethod
    def within(cls, room: QRectF, units: int, shape: Shape | None = None, first: int = 0) -> "Grid":
        """Return the largest grid of so many units that fits in the middle of a rectangle.

        Without a `shape`, it takes about the rectangle's proportions.
        """
        rows, columns = shape or shape_of(units, room.width() / max(room.height(), 1))
        cell = max(min(room.width() / columns, room.height() / rows), 0.1)
        cell = int(cell) if cell >= 3 else cell
        corner = room.center() - QPointF(columns, rows) * cell / 2
        return cls(round(corner.x()), round(corner.y()), rows, cell, units, first)

    @property
    def columns(self) -> int:
        """The number of units in a full row."""
        return math.ceil(self.units / self.rows)

    @property
    def rect(self) -> QRectF:
        """The area that the grid covers."""
        return QRectF(self.left, self.top, self.columns * self.cell, self.rows * self.cell)

    def unit_at(self, point: QPointF) -> int | None:
        """Return the number in its layer of the unit at a point, or None."""
        column, row = (point.x() - self.left) // self.cell, (point.y() - self.top) // self.cell
        index = int(row * self.columns + column)
        inside = 0 <= column < self.columns and 0 <= index < self.units
        return self.first + index if inside else None

    def centres(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the x and the y in pixels of the centres of this grid's chosen units.

        `chosen` has a bool for each unit of the whole layer.
        """
        row, column = np.divmod(np.flatnonzero(chosen[self.first :][: self.units]), self.columns)
        return self.left + (column + 0.5) * self.cell, self.top + (row + 0.5) * self.cell

    def paint(self, painter: QPainter, layer: np.ndarray, ink: str = "") -> None:
        """Paint this grid's units of a layer. Activity 0 is pale, and 1 has the colour `ink`."""
        look, columns = theme.current(), self.columns
        values = layer[self.first : self.first + self.units]
        pixels = packed_colours(values, (look.page, ink or look.unit)).tobytes()
        pixels = pixels.ljust(4 * self.rows * columns, b"\0")  # any gap in the last row is clear
        painter.drawImage(self.rect, QImage(pixels, columns, self.rows, _RGBA))
        if self.cell >= _LEAST_CELL_WITH_GAPS:
            ratio = painter.device().devicePixelRatio()
            painter.drawTiledPixmap(self.rect, _surround(int(self.cell), look.card, ratio))

    def mark(self, painter: QPainter, chosen: np.ndarray) -> None:
        """Put a dot in each chosen unit, in the colour for errors."""
        x, y = self.centres(chosen)
        if len(x):
            painter.setPen(pen(theme.current().wrong, max(1.5, 0.4 * self.cell)))
            painter.drawPointsNp(x, y)  # type: ignore[arg-type]

    def cross_out(self, painter: QPainter, chosen: np.ndarray) -> None:
        """Draw a cross over each chosen unit."""
        arm = 0.3 * self.cell
        painter.setPen(pen(theme.current().wrong, 1.5))
        for x, y in zip(*self.centres(chosen), strict=True):
            painter.drawLine(QLineF(x - arm, y - arm, x + arm, y + arm))
            painter.drawLine(QLineF(x - arm, y + arm, x + arm, y - arm))


class Easing:
    """Pictures that glide toward their latest values while a run moves, and so never flicker."""

    def __init__(self) -> None:
        self._shown: dict[Hashable, tuple[np.ndarray, float]] = {}

    def toward(self, key: Hashable, values: np.ndarray, is_moving: bool) -> np.ndarray:
        """Return the values to draw for the picture `key`, and remember them for the next call.

        While the run moves, they lie part of the way from those last drawn to `values`. While it
        rests, they are `values`.
        """
        now, (before, then) = time.perf_counter(), self._shown.get(key, (values, 0.0))
        if is_moving and before.shape == values.shape:
            values = values + (before - values) * math.exp((then - now) / _EASING_SECONDS)
        self._shown[key] = values, now
        return values


@lru_cache(256)
def shape_of(units: int, aspect: float = 1) -> Shape:
    """Return (rows, columns) for so many units, near that ratio of width to height.

    The last row is full if possible.
    """
    ideal = math.sqrt(units / max(aspect, 0.01))
    whole = [n for n in range(max(1, int(0.7 * ideal)), int(1.4 * ideal) + 2) if units % n == 0]
    rows = min(whole or [max(1, round(ideal))], key=lambda n: abs(n - ideal))
    return rows, math.ceil(units / rows)


@lru_cache(32)
def _surround(cell: int, colour: str, ratio: float) -> QPixmap:
    """Return a square tile of a colour with a rounded hole, through which one unit shows."""
    tile = QPixmap(round(cell * ratio), round(cell * ratio))
    tile.setDevicePixelRatio(tile.width() / cell)
    tile.fill(Qt.GlobalColor.transparent)
    with QPainter(tile) as painter:
        painter.fillRect(QRect(0, 0, cell, cell), QColor(colour))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(Qt.GlobalColor.black)
        gap = max(0.3, cell / 24)
        painter.drawRoundedRect(QRectF(gap, gap, cell - 2 * gap, cell - 2 * gap), gap * 3, gap * 3)
    return tile
