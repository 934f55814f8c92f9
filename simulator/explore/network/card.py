"""One network's layers, laid out and painted on a card."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPolygonF

from engine.settings import Sizes
from simulator.explore.model.passing import LayerName, Passing, Unit
from simulator.explore.network.units import Grid, best_fit, side_by_side
from simulator.widgets import theme
from simulator.widgets.drawing import CENTRE, bold, draw_card, pen, small, write

_TITLE, _CAPTION, _NAMES = 28, 17, 60  # pixels
_BETWEEN_LAYERS, _UNDER_TARGET = 16, 5


class NetworkCard:
    """From the bottom up: input, hidden, output, and the target that the output should match."""

    def __init__(self, number: int, sizes: Sizes, area: QRectF) -> None:
        self.number, self.area = number, area
        inputs = [units for units in (sizes.item_units, sizes.context_units) if units]
        outputs = [*(inputs if sizes.copy_units else []), sizes.target_units]
        fixed = _TITLE + 2 * _CAPTION + 2 * _BETWEEN_LAYERS + _UNDER_TARGET + 4
        widest = max(outputs, inputs, [sizes.hidden_units], key=sum)
        rows, cell = best_fit(
            widest, 0.96 * area.width() - _NAMES - 16, (area.height() - fixed) / 4
        )
        spare = max(0, area.height() - fixed - 4 * rows * cell)
        between = _BETWEEN_LAYERS + min(spare / 3, 24)
        top = area.top() + _TITLE + _CAPTION + (spare - 2 * (between - _BETWEEN_LAYERS)) / 2
        centre = area.center().x() + (_NAMES - 8) / 2
        stack: list[tuple[LayerName, list[int], float]] = [
            ("target", outputs, _UNDER_TARGET),
            ("output", outputs, between),
            ("hidden", [sizes.hidden_units], between),
            ("input", inputs, 0),
        ]
        self.layers: dict[LayerName, list[Grid]] = {}
        for name, parts, gap in stack:
            self.layers[name] = side_by_side(parts, centre, round(top), rows, cell)
            top += rows * cell + gap

    def unit_at(self, point: QPointF) -> Unit | None:
        for layer, grids in self.layers.items():
            for grid in grids:
                if (number := grid.unit_at(point)) is not None:
                    return Unit(self.number, layer, number)
        return None

    def span(self, layer: LayerName) -> QRectF:
        return _span(self.layers[layer])

    def paint_frame(self, painter: QPainter, font: QFont) -> None:
        """What does not change with the pattern."""
        look, area = theme.current(), self.area
        draw_card(painter, area, look.card, look.rule)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(look.page))
        connected = self.span("input"), self.span("hidden"), self.span("output")
        for below, above in pairwise(span.adjusted(0, -2, 0, 2) for span in connected):
            corners = [below.topLeft(), above.bottomLeft(), above.bottomRight(), below.topRight()]
            painter.drawPolygon(QPolygonF(corners))
        painter.setFont(bold(font))
        write(painter, QRectF(area.left() + 12, area.top() + 4, 60, 22), self.name, look.ink)
        painter.setFont(small(font))
        for layer in self.layers:
            room = QRectF(area.left() + 12, self.span(layer).center().y() - 9, _NAMES, 18)
            write(painter, room, layer.capitalize(), look.muted)
        for grid, name in zip(self.layers["input"], ("item", "context"), strict=False):
            self._caption(painter, [grid], name, self.span("input").bottom())
        *copy, following = self.layers["target"]
        self._caption(painter, [following], "next item", following.top - _CAPTION)
        if copy:
            self._caption(painter, copy, "copy of the input", following.top - _CAPTION)

    def paint_activity(self, painter: QPainter, font: QFont, passing: Passing) -> None:
        look, values = theme.current(), passing.layers[self.number]
        painter.setOpacity(0.4 if passing.is_resting(self.number) else 1)
        for layer in values:
            for grid in self.layers[layer]:
                grid.paint(painter, values[layer])
        painter.setOpacity(1)
        self.layers["hidden"][0].cross_out(painter, passing.silenced(self.number))
        painter.setFont(font)
        room = QRectF(self.area.left() + 66, self.area.top() + 4, self.area.width() - 74, 22)
        write(painter, room, passing.role(self.number), look.muted)
        painter.setFont(small(font))
        if "target" not in values:
            write(painter, self.span("target"), "not learning, so no target", look.muted, CENTRE)
            return
        wrong = passing.wrong(self.number)
        for grid in self.layers["output"]:
            grid.mark(painter, wrong)
        hidden = self.span("hidden")
        room = QRectF(hidden.topRight(), QPointF(self.area.right() - 4, hidden.bottom()))
        write(
            painter,
            room,
            f"● {wrong.sum()} wrong",
            look.wrong if wrong.any() else look.muted,
            CENTRE,
        )

    def paint_branch(self, painter: QPainter, font: QFont, title: str) -> None:
        """Both cards say it, or NET 2 would be taken for the branch that is plotted below it."""
        corner = self.area.bottomLeft() + QPointF(12, -21)
        painter.setFont(bold(small(font)))
        room = QRectF(
            corner, QSizeF(self.layers["input"][0].rect.center().x() - corner.x() - 20, 18)
        )
        write(painter, room, title, theme.current().muted)

    def paint_ring(self, painter: QPainter, unit: Unit) -> None:
        painter.setPen(pen(theme.current().accent, 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for grid in self.layers[unit.layer]:
            for x, y in zip(*grid.centres(np.arange(unit.number + 1) == unit.number), strict=True):
                painter.drawEllipse(QPointF(x, y), grid.cell, grid.cell)

    @property
    def name(self) -> str:
        return f"NET {self.number}"

    def _caption(self, painter: QPainter, grids: list[Grid], text: str, top: float) -> None:
        span = _span(grids)
        room = QRectF(span.left() - 12, top, span.width() + 24, _CAPTION)
        write(painter, room, text, theme.current().muted, CENTRE)


def _span(grids: list[Grid]) -> QRectF:
    return QRectF(grids[0].rect.united(grids[-1].rect))
