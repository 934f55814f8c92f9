"""One network's layers and its two loops, laid out and painted."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from engine import Sizes
from simulator.explore.model.latest_pattern import LatestPattern, LayerName, Layers, Unit
from simulator.explore.network.units import Grid, Shape
from simulator.widgets import theme
from simulator.widgets.drawing import CENTRE, bold, draw_arrow, draw_card, pen, small, write

# In sides of an item: where the input, the hidden layer, the output and the target begin.
_COLUMNS, _WIDTH = (0.2, 1.55, 2.5, 3.62), 4.72
_HIDDEN_WIDTH, _LOWER_ROW = 0.6, 0.6
_LINES_AT_USUAL_TYPE = 12


class NetworkCard:
    """Shows input, hidden, output and target from left to right, with context and copy below."""

    def __init__(
        self, number: int, sizes: Sizes, picture: Shape | None, area: QRectF, font: QFont
    ) -> None:
        self.number, self.name, self.area = number, f"NET {number}", area
        # Where the card is low, its captions give way to the patterns.
        self._small, usual = small(font), QFontMetricsF(small(font)).height()
        shrinking = min(max(area.height() / (_LINES_AT_USUAL_TYPE * usual), 0.7), 1)
        self._small.setPointSizeF(shrinking * self._small.pointSizeF())
        self._font = QFont(font)
        self._font.setPointSizeF(shrinking * font.pointSizeF())
        self._line = line = QFontMetricsF(self._small).height()
        has_lower = bool(sizes.context_units or sizes.copy_units)
        rows, lines = (1 + _LOWER_ROW, 5.3) if has_lower else (1, 3)  # of units, and of text
        side = max(8, min((area.width() - 8) / _WIDTH, (area.height() - lines * line) / rows))
        # The columns spread out where there is width to spare, which gives their captions room.
        self._pitch = pitch = min((area.width() - 8) / _WIDTH, 1.7 * side)
        left = area.center().x() - _WIDTH * pitch / 2 + (pitch - side) / 2
        top = area.top() + 2.7 * line + (area.height() - lines * line - rows * side) / 2
        lower, tall = top + side + 0.3 * line, _LOWER_ROW * side
        given, hidden, output, target = (left + column * pitch for column in _COLUMNS)

        def grid(
            x: float, y: float, size: QSizeF, units: int, first: int = 0, shape: Shape | None = None
        ) -> Grid:
            """Fit a grid of units into the room of this size at (x, y)."""
            return Grid.within(QRectF(QPointF(x, y), size), units, shape, first)

        square, low, narrow = (
            QSizeF(side, side),
            QSizeF(side, tall),
            QSizeF(_HIDDEN_WIDTH * side, side),
        )
        items, context, copy = sizes.item_units, sizes.context_units, sizes.copy_units
        answer = picture if sizes.target_units == items else None
        self.layers: dict[LayerName, list[Grid]] = {
            "input": [grid(given, top, square, items, shape=picture)],
            "hidden": [grid(hidden, top, narrow, sizes.hidden_units)],
            "output": [grid(output, top, square, sizes.target_units, copy, shape=answer)],
            "target": [grid(target, top, square, sizes.target_units, copy, shape=answer)],
        }
        if context:
            self.layers["input"].append(grid(given, lower, low, context, items))
        if copy:
            self.layers["output"].append(grid(output, lower, low, items, shape=picture))
        if copy and context:
            self.layers["output"].append(grid(target, lower, low, context, items))
        self._side, self._top, self._bottom = side, top, lower + tall

    def unit_at(self, point: QPointF) -> Unit | None:
        """Return the unit at a point, or None."""
        for layer, grids in self.layers.items():
            for grid in grids:
                if (number := grid.unit_at(point)) is not None:
                    return Unit(self.number, layer, number)
        return None

    def paint_frame(
        self, painter: QPainter, answer: str, role: str, is_reverberating: bool
    ) -> None:
        """Paint all but the units: the card, its heading with the `role`, captions and arrows.

        `answer` is the caption of the output layer.
        """
        look, area, line = theme.current(), self.area, self._line
        draw_card(painter, area, look.card, look.rule)
        heading = QRectF(area.left() + 10, area.top() + 3, area.width() - 14, 1.4 * line)
        painter.setFont(bold(self._font))
        write(painter, heading, self.name, look.ink)
        painter.setFont(self._font)
        write(painter, heading.adjusted(3.6 * line, 0, 0, 0), role, look.muted)
        painter.setFont(self._small)
        (item, *context), (hidden,), (output, *copy), (target,) = self.layers.values()
        for grid, name in (item, "item"), (hidden, "hidden"), (output, answer), (target, "target"):
            self._caption(painter, grid.rect.center().x(), self._top - 1.1 * line, name)
        painter.setPen(pen(look.muted, 1.5))
        middle = hidden.rect.center().y()
        for a, b in (item, hidden), (hidden, output):
            draw_arrow(
                painter, [QPointF(a.rect.right() + 3, middle), QPointF(b.rect.left() - 3, middle)]
            )
        if context:
            start, end = hidden.rect.center().x(), context[0].rect
            corner = QPointF(start, end.center().y())
            draw_arrow(
                painter,
                [
                    QPointF(start, hidden.rect.bottom() + 3),
                    corner,
                    QPointF(end.right() + 3, corner.y()),
                ],
            )
            self._caption(painter, end.center().x(), self._bottom, "context")
        if copy:
            left = copy[0].rect.left() - 0.2 * self._side  # where the loop leaves the copy
            room = QRectF(0, self._bottom, area.right() - 4, line)
            room.setLeft(max(copy[0].rect.left(), left + 0.5 * line))
            write(painter, room, "copy of the input", look.muted)
            self._paint_reverberation(painter, left, is_reverberating)

    def paint_activity(self, painter: QPainter, latest: LatestPattern, values: Layers) -> None:
        """Paint each layer's `values`, cross out silenced units, and mark wrong outputs.

        A resting network is painted faintly.
        """
        painter.setOpacity(0.35 if latest.is_resting(self.number) else 1)
        for layer in values:
            for grid in self.layers[layer]:
                grid.paint(painter, values[layer])
        painter.setOpacity(1)
        self.layers["hidden"][0].cross_out(painter, latest.silenced(self.number))
        if "target" in values:
            self.layers["output"][0].mark(painter, latest.wrong(self.number))

    def paint_ring(self, painter: QPainter, unit: Unit) -> None:
        """Draw a ring around a unit."""
        painter.setPen(pen(theme.current().accent, 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for grid in self.layers[unit.layer]:
            if 0 <= (at := unit.number - grid.first) < grid.units:
                row, column = divmod(at, grid.columns)
                centre = grid.rect.topLeft() + QPointF(column + 0.5, row + 0.5) * grid.cell
                painter.drawEllipse(centre, max(grid.cell, 4), max(grid.cell, 4))

    def _paint_reverberation(self, painter: QPainter, right: float, is_lit: bool) -> None:
        """Draw the arrow labelled "reverberation", from the copy of the input back to the item.

        It goes down at the x `right`, and round below the layers. It is bold if `is_lit`, and
        otherwise dotted.
        """
        look = theme.current()
        item = self.layers["input"][0].rect
        copy = self.layers["output"][1].rect
        low = self._bottom + 1.5 * self._line
        left = item.left() - 0.17 * self._side
        colour = look.accent if is_lit else look.muted
        painter.setPen(pen(colour, 2.5 if is_lit else 1, dashes=0 if is_lit else 2))
        start, middle = copy.center().y(), item.center().y()
        corners = (
            (copy.left() - 2, start),
            (right, start),
            (right, low),
            (left, low),
            (left, middle),
        )
        draw_arrow(
            painter,
            [*(QPointF(*corner) for corner in corners), QPointF(item.left() - 2, middle)],
        )
        painter.setFont(self._small)
        width = painter.fontMetrics().horizontalAdvance("reverberation") + 10
        room = QRectF((left + right - width) / 2, low - self._line / 2, width, self._line)
        painter.fillRect(room, QColor(look.card))
        write(painter, room, "reverberation", colour, CENTRE)

    def _caption(self, painter: QPainter, x: float, top: float, text: str) -> None:
        """Write a caption centred on `x`."""
        width = 1.15 * self._pitch
        write(
            painter,
            QRectF(x - width / 2, top, width, self._line),
            text,
            theme.current().muted,
            CENTRE,
        )
