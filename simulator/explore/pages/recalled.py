"""A recital on a sheet, as large as there is room for."""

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
    """It scrolls only where the smallest type is too large."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.sheet = _Sheet(self)
        self.setWidget(self.sheet)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(100, 40)
        self._of: object = None

    def show_snapshot(self, snapshot: Snapshot, frame: HistoryFrame) -> None:
        recital = self.sheet.recital if snapshot.recall is self._of else Recital.of(snapshot)
        self._of = snapshot.recall
        self.show_recital(recital, frame)

    def show_recital(self, recital: Recital, frame: HistoryFrame) -> None:
        sheet = self.sheet
        has_changed = sheet.picture or frame.simulation.picture or recital != sheet.recital
        sheet.recital, sheet.picture = recital, frame.simulation.picture
        sheet.is_moving = frame.moving
        if has_changed:
            sheet.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.sheet.update()


class _Sheet(QWidget):
    def __init__(self, area: QScrollArea) -> None:
        super().__init__()
        self.recital = Recital([], "")
        self.picture: Shape | None = None
        self.is_moving = False
        self._area, self._easing = area, Easing()
        self._places: list[QRectF] = []
        self._font, self._laid_out_for = QFont(), object()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    @property
    def tiles(self) -> list[Tile]:
        return [tile for line in self.recital.lines for tile in line]

    def _lay_out(self) -> None:
        """A tile's width is that of the right answer, so nothing shifts as the answers change."""
        room = QSizeF(self._area.width() - 16, self._area.height() - 2)
        slots = [
            [(tile.slot, tile.picture is None, bool(tile.above)) for tile in line]
            for line in self.recital.lines
        ]
        if (key := (slots, room, self.font())) == self._laid_out_for:
            return
        self._laid_out_for, has_pictures = key, any(tile.picture is not None for tile in self.tiles)
        line = QFontMetricsF(self.font()).height()
        most = (
            _SCALES[0]
            if has_pictures
            else min(_LARGEST_TYPE, room.height() / line / max(len(slots), 1))
        )
        for scale in [each for each in _SCALES[:-1] if each <= most] + _SCALES[-1:]:
            self._font = small(self.font())
            self._font.setPointSizeF(self._font.pointSizeF() * min(max(scale, 0.7), _LARGEST_TYPE))
            for shares_rows in (False, True)[: 1 + has_pictures]:
                self._places = self._flow(scale, room.width(), shares_rows)
                height = self._places[-1].bottom() if self._places else 0
                rows = len({place.top() for place in self._places})
                is_unbroken = rows <= len(slots) or max(map(len, slots)) > _MOST_ON_A_LINE
                if height <= room.height() and (is_unbroken or scale == _SCALES[-1]):
                    spare = (room.height() - height) / 2
                    self._places = [place.translated(0, spare) for place in self._places]
                    self.setMinimumHeight(0)
                    return
        self.setMinimumHeight(int(height) + 2)

    def _flow(self, scale: float, width: float, shares_rows: bool) -> list[QRectF]:
        metrics, unit = QFontMetricsF(bold(self._font)), scale * QFontMetricsF(self.font()).height()
        text, gap, places = metrics.height() + 1, _GAP * unit, list[QRectF]()
        x = y = 0.0
        for line in self.recital.lines:
            sizes = [
                QSizeF(_PICTURE * unit, _PICTURE * unit + text * bool(tile.slot))
                if tile.picture is not None
                else QSizeF(
                    min(metrics.horizontalAdvance(tile.slot) + 0.5 * text, _WIDEST * text),
                    text * (1 + bool(tile.above)),
                )
                for tile in line
            ]
            fits = (
                shares_rows
                and x + _SPACE * unit + sum(size.width() + gap for size in sizes) <= width
            )
            x = x + _SPACE * unit if fits and places else width if places else 3 * gap
            for size in sizes:
                if places and x + size.width() > width:
                    x, y = 3 * gap, places[-1].bottom() + gap / 2
                places.append(QRectF(x, y, size.width(), size.height()))
                x += size.width() + gap
        return places

    def paintEvent(self, event: QPaintEvent) -> None:
        self._lay_out()
        with QPainter(self) as painter, noting_shortened(self):
            painter.fillRect(event.rect(), QColor(theme.current().card))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for at, (tile, place) in enumerate(zip(self.tiles, self._places, strict=True)):
                if place.intersects(event.rect()):
                    self._paint_tile(painter, tile, place, at)

    def _paint_tile(self, painter: QPainter, tile: Tile, place: QRectF, at: int) -> None:
        look, kind, font = theme.current(), tile.kind, QFont(self._font)
        colour = look.colour(tile.colour)
        if tile.picture is not None:
            square = QRectF(place.topLeft(), QSizeF(place.width(), place.width()))
            values = self._easing.toward(at, tile.picture, self.is_moving)
            ink = look.muted if kind == "cue" else colour.name()
            Grid.within(square, len(values), self.picture).paint(painter, values, ink)
            place = place.adjusted(2, square.height(), -2, 0)
        elif tile.above:
            painter.setFont(bold(font))
            write(
                painter, place.adjusted(0, 0, 0, -place.height() / 2), tile.above, look.ink, CENTRE
            )
            place = place.adjusted(0, place.height() / 2, 0, 0)
        if not tile.slot:
            return
        if kind not in ("cue", "ahead"):
            painter.setPen(pen(look.rule if kind == "wrong" else colour))
            painter.setBrush(colour if kind == "correct" else QColor(look.card))
            painter.drawRoundedRect(place.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
        font.setStrikeOut(kind == "wrong")
        painter.setFont(bold(font) if kind in ("cue", "correct") else font)
        inks = {"correct": look.on_accent, "wrong": look.muted, "ahead": look.muted}
        write(painter, place, tile.text, inks.get(kind, colour), CENTRE)
