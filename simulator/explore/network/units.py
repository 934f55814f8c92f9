"""Units drawn as a grid of small squares."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap

from simulator.widgets import theme
from simulator.widgets.drawing import image, pen

_LARGEST_CELL = 18  # pixels


class Grid(NamedTuple):
    """Units in reading order. `first` is the number in its layer of the first of them."""

    left: int
    top: int
    rows: int
    cell: int  # pixels
    units: int
    first: int = 0

    @property
    def columns(self) -> int:
        return math.ceil(self.units / self.rows)

    @property
    def rect(self) -> QRect:
        return QRect(self.left, self.top, self.columns * self.cell, self.rows * self.cell)

    def unit_at(self, point: QPointF) -> int | None:
        column, row = (point.x() - self.left) // self.cell, (point.y() - self.top) // self.cell
        index = int(row * self.columns + column)
        inside = 0 <= column < self.columns and 0 <= index < self.units
        return self.first + index if inside else None

    def centres(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the units for which `chosen`, an array over the whole layer, is true."""
        row, column = np.divmod(np.flatnonzero(chosen[self.first :][: self.units]), self.columns)
        return self.left + (column + 0.5) * self.cell, self.top + (row + 0.5) * self.cell

    def paint(self, painter: QPainter, layer: np.ndarray) -> None:
        """On a card. Activity 0 is pale and 1 is full."""
        look, values = theme.current(), np.full(self.rows * self.columns, np.nan)
        values[: self.units] = layer[self.first :][: self.units]
        painter.drawImage(self.rect, image(values.reshape(self.rows, -1), (look.rule, look.unit)))
        if self.cell >= 4:
            ratio = painter.device().devicePixelRatio()
            painter.drawTiledPixmap(self.rect, _surround(self.cell, look.card, ratio))

    def mark(self, painter: QPainter, chosen: np.ndarray) -> None:
        """A dot in each chosen unit, which tells them apart by shape as well as by colour."""
        x, y = self.centres(chosen)
        if len(x):
            painter.setPen(pen(theme.current().wrong, max(2, 0.6 * self.cell)))
            painter.drawPointsNp(x, y)  # type: ignore[arg-type]

    def cross_out(self, painter: QPainter, chosen: np.ndarray) -> None:
        arm = 0.3 * self.cell
        painter.setPen(pen(theme.current().wrong, 1.5))
        for x, y in zip(*self.centres(chosen), strict=True):
            painter.drawLine(QLineF(x - arm, y - arm, x + arm, y + arm))
            painter.drawLine(QLineF(x - arm, y + arm, x + arm, y - arm))


@lru_cache(32)
def _surround(cell: int, colour: str, ratio: float) -> QPixmap:
    """A square of the card's colour, with a hole through which one unit shows."""
    tile = QPixmap(round(cell * ratio), round(cell * ratio))
    tile.setDevicePixelRatio(tile.width() / cell)
    tile.fill(Qt.GlobalColor.transparent)
    with QPainter(tile) as painter:
        painter.fillRect(QRect(0, 0, cell, cell), QColor(colour))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(Qt.GlobalColor.black)
        gap = max(0.6, cell / 12)
        painter.drawRoundedRect(QRectF(gap, gap, cell - 2 * gap, cell - 2 * gap), gap * 2, gap * 2)
    return tile


def best_fit(parts: list[int], width: float, height: float) -> tuple[int, int]:
    """The rows and the cell size at which parts of so many units, side by side, look best."""

    def cell(rows: int) -> float:
        return min(
            width / sum(math.ceil(units / rows) for units in parts), height / rows, _LARGEST_CELL
        )

    def merit(rows: int) -> float:
        return cell(rows) * (1.25 if all(units % rows == 0 for units in parts) else 1)

    rows = max(range(1, 65), key=merit)
    return rows, max(1, int(cell(rows)))


def side_by_side(parts: list[int], centre: float, top: int, rows: int, cell: int) -> list[Grid]:
    """A layer's parts, such as the item and the context, with a cell's gap between them."""
    grids, first = [], 0
    width = cell * (sum(math.ceil(units / rows) + 1 for units in parts) - 1)
    left = round(centre - width / 2)
    for units in parts:
        grids.append(Grid(left, top, rows, cell, units, first))
        left, first = left + grids[-1].rect.width() + cell, first + units
    return grids
