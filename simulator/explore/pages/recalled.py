"""A recital on a sheet, as large as there is room for."""

from itertools import product

import numpy as np
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QWidget

from simulator.explore.model.frames import HistoryFrame, Snapshot
from simulator.explore.model.recital import Recital, Tile
from simulator.explore.network.units import Easing, Grid, Shape
from simulator.widgets import theme
from simulator.widgets.drawing import CENTRE, bold, noting_shortened, pen, small, write

_SCALES = np.geomspace(2.4, 0.5, 22).tolist()  # of the usual size
_LARGEST_TYPE = 1.4
_MOST_ON_A_LINE = 24  # tiles. A longer one may be broken
_PICTURE, _GAP, _SPACE, _WIDEST = 2.6, 0.16, 1.5, 9  # in lines of text


class Recalled(QScrollArea):
    """Shows a recital as large as fits. It scrolls only where the smallest type is too large."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.sheet = _Sheet(self)
        self.setWidget(self.sheet)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(100, 40)
        self._of: object = None

    def show_snapshot(self, snapshot: Snapshot, frame: HistoryFrame) -> None:
        """Show what a branch recalls. Its tiles are made anew only if the recall is a new one."""
        recital = self.sheet.recital if snapshot.recall is self._of else Recital.of(snapshot)
        self._of = snapshot.recall
        self.show_recital(recital, frame)

    def show_recital(self, recital: Recital, frame: HistoryFrame) -> None:
        """Show a recital, with the shape of picture that the frame's simulation has."""
        self.sheet.show_recital(recital, frame.simulation.picture, frame.moving)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Have the tiles placed anew for the new size."""
        super().resizeEvent(event)
        self.sheet.update()


class _Sheet(QWidget):
    """The tiles of a recital, in rows."""

    def __init__(self, area: QScrollArea) -> None:
        super().__init__()
        self.recital = Recital([], "")
        self.tiles: list[Tile] = []
        self.picture: Shape | None = None
        self._is_moving = False
        self._area, self._easing = area, Easing()
        self._slots: list[list[tuple[str, bool, bool]]] = []  # all that decides each tile's size
        self._places: list[QRectF] = []
        self._shortened: list[list[str]] = []  # each tile's texts that did not fit
        self._fonts: dict[str, QFont] = {}
        self._laid_out_for: object = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_recital(self, recital: Recital, picture: Shape | None, is_moving: bool) -> None:
        """Show a recital, whose pictures have the shape `picture`. Repaint only what changed."""
        self._is_moving, before = is_moving, self.tiles
        has_pictures, self.picture = picture or self.picture, picture
        if recital is not self.recital:
            self.recital, self.tiles = recital, [tile for line in recital.lines for tile in line]
            self._slots = [
                [(tile.slot, tile.picture is None, bool(tile.above)) for tile in line]
                for line in recital.lines
            ]
        if has_pictures or self._layout_key != self._laid_out_for:
            self.update()
        elif before is not self.tiles:
            for old, new, place in zip(before, self.tiles, self._places, strict=False):
                if old != new:
                    self.update(place.toAlignedRect())

    @property
    def _layout_key(self) -> object:
        """All that the tiles' places depend on: their slots, the area's size and the font."""
        return self._slots, self._area.size(), self.font()

    def _lay_out(self) -> None:
        """Place the tiles at the largest scale at which they fit, or else grow so as to scroll.

        A short line is broken only if it fits at no scale. A tile's width is that of the right
        answer, so nothing shifts as the answers change.
        """
        room, lines = QSizeF(self._area.width() - 16, self._area.height() - 2), self.recital.lines
        has_pictures = any(tile.picture is not None for tile in self.tiles)
        largest = _SCALES[0]
        if not has_pictures:
            lines_of_room = room.height() / QFontMetricsF(self.font()).height()
            largest = min(_LARGEST_TYPE, lines_of_room / max(len(lines), 1))
        scales = [scale for scale in _SCALES[:-1] if scale <= largest] + _SCALES[-1:]
        sharing = (False, True) if has_pictures else (False,)
        is_long = any(len(line) > _MOST_ON_A_LINE for line in lines)
        for may_break, scale, shares_rows in product((is_long, True), scales, sharing):
            self._scale_fonts(min(max(scale, 0.7), _LARGEST_TYPE))
            self._places = self._flow(scale, room.width(), shares_rows)
            height = self._places[-1].bottom() if self._places else 0
            is_unbroken = len({place.top() for place in self._places}) <= len(lines)
            if height <= room.height() and (is_unbroken or may_break):
                spare = (room.height() - height) / 2
                self._places = [place.translated(0, spare) for place in self._places]
                self.setMinimumHeight(0)
                return
        self.setMinimumHeight(int(height) + 2)

    def _scale_fonts(self, scale: float) -> None:
        """Set `_fonts` to the font of each kind of tile, at `scale` times the small type."""
        plain = small(self.font())
        plain.setPointSizeF(scale * plain.pointSizeF())
        struck = QFont(plain)
        struck.setStrikeOut(True)
        self._fonts = dict.fromkeys(("cue", "correct"), bold(plain))
        self._fonts |= {"ahead": plain, "blurred": plain, "wrong": struck}

    def _flow(self, scale: float, width: float, shares_rows: bool) -> list[QRectF]:
        """Return each tile's rectangle at this scale, in rows of this width.

        Each line starts a row, unless it `shares_rows` and fits after the line before it.
        """
        unit = scale * QFontMetricsF(self.font()).height()
        gap, metrics = _GAP * unit, QFontMetricsF(self._fonts["cue"])
        places: list[QRectF] = []
        x, y = 3 * gap, 0.0
        for line in self.recital.lines:
            sizes = [_size_of(tile, metrics, _PICTURE * unit) for tile in line]
            if places:
                x += _SPACE * unit
                if not shares_rows or x + sum(size.width() + gap for size in sizes) > width:
                    x = width
            for size in sizes:
                if places and x + size.width() > width:
                    x, y = 3 * gap, places[-1].bottom() + gap / 2
                places.append(QRectF(x, y, size.width(), size.height()))
                x += size.width() + gap
        return places

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the tiles that are exposed, after placing them anew if need be."""
        if self._layout_key != self._laid_out_for:
            self._laid_out_for = self._layout_key
            self._lay_out()
            self._shortened = [[] for _ in self.tiles]
        region = event.region()
        with QPainter(self) as painter, noting_shortened(self) as shortened:
            painter.fillRect(event.rect(), QColor(theme.current().card))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for number, place in enumerate(self._places):
                if region.intersects(place.toRect()):
                    shortened.clear()
                    self._paint_tile(painter, number)
                    self._shortened[number] = list(shortened)
            shortened[:] = [text for texts in self._shortened for text in texts]

    def _paint_tile(self, painter: QPainter, number: int) -> None:
        """Paint a tile: any picture or symbol above, and its text in the style of its kind."""
        tile, place, look = self.tiles[number], self._places[number], theme.current()
        kind, colour = tile.kind, look.colour(tile.colour)
        if tile.picture is not None:
            square = QRectF(place.topLeft(), QSizeF(place.width(), place.width()))
            values = self._easing.toward(number, tile.picture, self._is_moving)
            ink = look.muted if kind == "cue" else colour
            Grid.within(square, len(values), self.picture).paint(painter, values, ink)
            place = place.adjusted(2, square.height(), -2, 0)
        elif tile.above:
            half = place.height() / 2
            painter.setFont(self._fonts["cue"])
            write(painter, place.adjusted(0, 0, 0, -half), tile.above, look.ink, CENTRE)
            place = place.adjusted(0, half, 0, 0)
        if not tile.slot:
            return
        if kind not in ("cue", "ahead"):
            painter.setPen(pen(look.rule if kind == "wrong" else colour))
            painter.setBrush(QColor(colour) if kind == "correct" else Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(place.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
        painter.setFont(self._fonts[kind])
        inks = {"correct": look.on_accent, "wrong": look.muted, "ahead": look.muted}
        write(painter, place, tile.text, inks.get(kind, colour), CENTRE)


def _size_of(tile: Tile, metrics: QFontMetricsF, picture_side: float) -> QSizeF:
    """Return the room that a tile needs for its picture or symbol, and for its text."""
    line = metrics.height() + 1
    if tile.picture is not None:
        return QSizeF(picture_side, picture_side + line if tile.slot else picture_side)
    width = min(metrics.horizontalAdvance(tile.slot) + 0.5 * line, _WIDEST * line)
    return QSizeF(width, 2 * line if tile.above else line)
