"""An axis whose ticks have names, as many of which are shown as there is room for."""

from bisect import bisect
from html import escape

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics

from simulator.plots.plot import Axis
from simulator.widgets.theme import Theme

_LONGEST_NAMES = {"left": 7, "bottom": 9, "top": 12}  # times the height of a line
_MOST_CONSIDERED = 300


class NamedAxis(pg.AxisItem):
    """An axis that shows the ticks that it is given, and leaves out those that would collide."""

    def __init__(self, orientation: str, font: QFont) -> None:
        super().__init__(orientation, maxTickLength=0)
        self._names: dict[float, str] = {}
        self._shown: tuple[Axis, Theme] | None = None
        self._label_shown: str | None = None
        self._long_names: list[str] = []
        self._metrics = QFontMetrics(font)
        self._longest = _LONGEST_NAMES[orientation] * self._metrics.height()
        self.setStyle(tickFont=font, hideOverlappingLabels=False, textFillLimits=[(0, 2)])
        self.enableAutoSIPrefix(False)
        self.label.setFont(font)

    def show_axis(self, axis: Axis, theme: Theme) -> None:
        """Take an axis's ticks and a theme's colours, and make room for the ticks and the label."""
        if (axis, theme) == self._shown:
            return
        self._shown, self._names = (axis, theme), dict(axis.ticks)
        self.setPen(theme.rule if axis.ticks and self.orientation == "bottom" else theme.card)
        self.setTickPen(theme.rule)
        self.setTextPen(theme.muted)
        self._label_shown = None
        self._long_names = [
            name
            for name in list(self._names.values())[:_MOST_CONSIDERED]
            if self._metrics.horizontalAdvance(name) > self._longest
        ]
        line = self._metrics.height()
        if self.orientation == "left":
            widest = max(map(self._room, list(self._names.values())[:_MOST_CONSIDERED]), default=0)
            self.setWidth(widest + 2 + (line + 4 if axis.label else 0))
        else:
            lines_of_text = sum(1 for part in (axis.ticks, axis.label) if part)
            self.setHeight(7 + (line + 1) * lines_of_text)

    def fit_label(self, room: int) -> list[str]:
        """Show the axis's label, shortened to `room` pixels if need be.

        Returns the full texts of whatever is shortened: the label, and ticks' names.
        """
        if self._shown is None:
            return []
        axis, theme = self._shown
        shown = self._metrics.elidedText(axis.label, Qt.TextElideMode.ElideRight, room - 2)
        if shown != self._label_shown:
            self._label_shown = shown
            self.setLabel(escape(shown), color=theme.muted)
            self.showLabel(bool(shown))
            self.resizeEvent()  # which centres the label
        return self._long_names if shown == axis.label else [axis.label, *self._long_names]

    def boundingRect(self) -> QRectF:
        """Return the axis's area, with a margin so that a name at either end is drawn."""
        return super().boundingRect().adjusted(0, -8, 0, 8)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        """Return the ticks to draw on `size` pixels, as pyqtgraph's [(spacing, values)].

        They are those between `low` and `high` whose names overlap no earlier tick's.
        """
        low, high = sorted((low, high))
        visible = [value for value in self._names if low <= value <= high]
        taken: list[tuple[float, float]] = []
        kept = []
        for value in visible[:: 1 + len(visible) // _MOST_CONSIDERED]:
            is_upright = self.orientation == "left"
            room = self._metrics.height() - 2 if is_upright else self._room(self._names[value])
            start = (value - low) / (high - low) * size - room / 2
            at = bisect(taken, (start, start))
            if all(b <= start or a >= start + room for a, b in taken[max(at - 1, 0) : at + 1]):
                taken.insert(at, (start, start + room))
                kept.append(value)
        return [(1, kept)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        """Return the name of each tick, shortened if it is too long."""
        shortened = Qt.TextElideMode.ElideRight, self._longest
        return [self._metrics.elidedText(self._names[value], *shortened) for value in values]

    def _room(self, name: str) -> int:
        """Return the pixels that a tick's name takes, with a gap after it."""
        return min(self._metrics.horizontalAdvance(name), self._longest) + 5
