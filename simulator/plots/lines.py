"""All the lines of a plot as one item, which repaints only the part that has changed.

A learning curve grows at its right end. Smooth, wide lines are slow to draw, so drawing the new end
alone is what lets dozens of long curves play at full speed.
"""

import math
from collections.abc import Sequence
from itertools import starmap, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem


class Stroke(NamedTuple):
    """One line's points, and the pen that joins them. The pen's width is in pixels."""

    x: np.ndarray
    y: np.ndarray
    pen: QPen

    @property
    def reach(self) -> float:
        """How many pixels the drawn line can extend beyond its points: half its width, plus one."""
        return self.pen.widthF() / 2 + 1


class LinesItem(pg.GraphicsObject):
    """Draws any number of lines in a view box."""

    def __init__(self) -> None:
        super().__init__()
        self._strokes: Sequence[Stroke] = ()
        self._bounds = QRectF()
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemUsesExtendedStyleOption)  # for exposedRect

    def set_strokes(self, strokes: Sequence[Stroke], bounds: QRectF) -> None:
        """Show these lines, which lie within `bounds`. Repaint from the leftmost change onward."""
        if bounds != self._bounds:
            self.prepareGeometryChange()
            self._bounds = bounds
        before, self._strokes = self._strokes, strokes
        left = min(starmap(_leftmost_change, zip_longest(before, strokes)), default=math.inf)
        if left < math.inf:
            reach = max(stroke.reach for stroke in (*before, *strokes))
            changed = QRectF(bounds)
            changed.setLeft(left - reach * self.getViewBox().viewPixelSize()[0])
            self.update(changed)

    def boundingRect(self) -> QRectF:
        """Return the bounds that `set_strokes` was last given."""
        return self._bounds

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: Any) -> None:
        """Draw the part of each line that reaches into the exposed area."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        x_scale, y_scale = painter.transform().m11(), painter.transform().m22()
        if not x_scale:  # the axes have left the plot no width
            return
        left = option.exposedRect.left()
        for stroke in self._strokes:
            x, y, pen = stroke
            is_exposed = x >= left - stroke.reach / x_scale
            if not is_exposed.any():
                continue
            first = max(0, int(is_exposed.argmax()) - 1)
            if first and pen.style() != Qt.PenStyle.SolidLine:
                # The dashes go on from where those of the skipped part leave off.
                steps = np.diff(x[: first + 1]) * x_scale, np.diff(y[: first + 1]) * y_scale
                pen = QPen(pen)
                pen.setDashOffset(np.hypot(*steps).sum() / pen.widthF())
            painter.strokePath(pg.arrayToQPath(*_corners(x[first:], y[first:]), "finite"), pen)


def _leftmost_change(old: Stroke | None, new: Stroke | None) -> float:
    """Return the least x at which two versions of a line look different, or infinity if none."""
    versions = [stroke for stroke in (old, new) if stroke is not None]
    same = 0  # the number of points at the start that both have
    if old is not None and new is not None and old.pen == new.pen:
        shared = min(len(old.x), len(new.x))
        differs = (old.x[:shared] != new.x[:shared]) | (old.y[:shared] != new.y[:shared])
        same = int(differs.argmax()) if differs.any() else shared
        if same == len(old.x) == len(new.x):
            return math.inf
    tails = [stroke.x[max(0, same - 1) :] for stroke in versions]
    return min((float(tail.min()) for tail in tails if len(tail)), default=math.inf)


def _corners(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a line's points, without those in the middle of a level stretch."""
    is_kept = np.ones(len(y), bool)
    is_kept[1:-1] = (y[1:-1] != y[:-2]) | (y[1:-1] != y[2:])
    return x[is_kept], y[is_kept]
