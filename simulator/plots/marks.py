"""A plot's marks as pyqtgraph items, which are kept from one frame to the next."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QPen
from PySide6.QtWidgets import QGraphicsItem

from simulator.plots.lines import LinesItem, Stroke
from simulator.plots.plot import (
    CROSS,
    NAMES_RADIUS,
    PICTURE_SIDE,
    PICTURES_RADIUS,
    SYMBOLS,
    Band,
    Bars,
    Heat,
    Line,
    Marker,
    Paths,
    Plot,
    Points,
)
from simulator.widgets import drawing
from simulator.widgets.theme import Theme

_FILLS = {
    "solid": Qt.BrushStyle.SolidPattern,
    "hollow": Qt.BrushStyle.NoBrush,
    "hatched": Qt.BrushStyle.Dense5Pattern,
}
_SYMBOLS = dict(zip(SYMBOLS + CROSS, ("o", "s", "t1", "d", "t", "star", "x"), strict=True))
_SECONDS_PER_PATH = 5.0
_DASH_LENGTH = 0.003  # as a share of the time that a dash takes along its path


def heat_colours(heat: Heat, theme: Theme) -> tuple[str, ...]:
    """Return the stops of a heat map's gradient, which diverges if it has negative values."""
    diverging = theme.negative, theme.card, theme.unit
    return diverging if heat.low < 0 else (theme.tint, theme.wrong)


class Marks:
    """Draws the marks of one plot after another in a view box, and reuses their items."""

    def __init__(self, box: pg.ViewBox, font: QFont) -> None:
        self._box, self._font = box, font
        self._items: dict[str, list[Any]] = defaultdict(list)
        self._used: dict[str, int] = defaultdict(int)
        self._moving_dashes: list[tuple[pg.PlotCurveItem, np.ndarray, np.ndarray]] = []
        self._bands: dict[Any, tuple[Band, Theme]] = {}  # what each band's item shows

    def show(self, plot: Plot, theme: Theme) -> None:
        """Draw a plot's marks, and hide the items that are left over from the last plot."""
        self._theme, self._moving_dashes = theme, []
        self._used.clear()
        for band in plot.bands:
            self._show_band(band)
        if plot.heat:
            self._show_heat(plot.heat, plot)
        for bars in plot.bars:
            self._show_bars(bars)
        if plot.paths:
            self._show_paths(plot.paths)
        if plot.lines:
            self._show_lines(plot)
        for points in plot.points:
            self._show_points(points)
        if plot.markers:
            self._show_markers(list(plot.markers))
        for kind, items in self._items.items():
            for index, item in enumerate(items):
                item.setVisible(index < self._used[kind])

    def animate(self) -> None:
        """Move a short dash along each path, slowly at first, where most of the way is made."""
        now = time.perf_counter() / _SECONDS_PER_PATH
        for item, points, delays in self._moving_dashes:
            elapsed = (now + delays) % 1 * (1 - _DASH_LENGTH)
            travelled = np.column_stack([elapsed, elapsed + _DASH_LENGTH]) ** 2 * (len(points) - 1)
            step, part = travelled.astype(int), travelled[..., None] % 1
            which = np.arange(len(delays))[:, None]
            ends = (1 - part) * points[step, which] + part * points[step + 1, which]
            item.setData(*ends.reshape(-1, 2).T, connect="pairs", skipFiniteCheck=True)

    def _item(self, kind: str, height: int, make: Callable[[], Any]) -> Any:
        """Return the next unused graphics item of a kind, and count it as used in this plot.

        If there is none, `make` one and add it to the view box, with `height` as its z value.
        """
        items, index = self._items[kind], self._used[kind]
        if index == len(items):
            items.append(make())
            items[-1].setZValue(height)
            self._box.addItem(items[-1], ignoreBounds=True)
        self._used[kind] += 1
        return items[index]

    def _show_band(self, band: Band) -> None:
        """Draw a band of no width as a named, dotted line, and a shaded band as a backdrop.

        Any other band draws nothing here.
        """
        is_instant, theme = band.low == band.high, self._theme
        if is_instant:
            item = self._item("instant", 2, lambda: pg.InfiniteLine(label=" "))
        elif band.shaded:
            item = self._item("band", -2, lambda: pg.LinearRegionItem(movable=False, pen=(0,) * 4))
        else:
            return
        if self._bands.get(item) == (band, theme):  # setting it again would repaint all above it
            return
        self._bands[item] = band, theme
        if is_instant:
            item.setPen(_pen(theme.muted, 1, dashes=2))
            item.setPos(band.low)
            item.label.setFont(self._font)
            item.label.setColor(theme.muted)
            item.label.setFormat(band.label)
            item.label.setPosition(0.35)
            item.label.fill = QBrush(drawing.translucent(theme.card, 0.85))  # over any line
        else:
            item.setBrush(theme.page)
            item.setRegion((band.low, band.high))

    def _show_heat(self, heat: Heat, plot: Plot) -> None:
        """Draw a heat map as an image that fills the plot's axes."""
        item = self._item("heat", -1, lambda: pg.ImageItem(axisOrder="row-major"))
        shares = (heat.values - heat.low) / (heat.high - heat.low)
        item.setImage(drawing.coloured(shares, heat_colours(heat, self._theme)), autoLevels=False)
        item.setRect(QRectF(plot.x.low, plot.y.high, plot.x.high, plot.y.low))

    def _show_bars(self, bars: Bars) -> None:
        """Draw those of the bars that have any height."""
        if not len(drawn := np.flatnonzero(bars.heights)):
            return
        item = self._item("bars", 0, lambda: pg.BarGraphItem(x=[], height=[], width=1))
        colours = [self._theme.colour(bars.colours[index]) for index in drawn]
        item.setOpts(
            x=bars.x[drawn],
            height=bars.heights[drawn],
            width=bars.width,
            pens=[_pen(colour, 1) for colour in colours],
            brushes=[QBrush(QColor(colour), _FILLS[bars.fill]) for colour in colours],
        )

    def _show_paths(self, paths: Paths) -> None:
        """Draw each path as a faint trail, with a dash on it for `animate` to move."""
        colours, steps = np.array(paths.colours), len(paths.points)
        for index in set(paths.colours):
            chosen, colour = np.flatnonzero(colours == index), self._theme.colour(index)
            points = paths.points[:, chosen]
            joined = np.tile(np.arange(steps) < steps - 1, len(chosen))
            trails = self._item("trails", 0, lambda: _cached(pg.PlotCurveItem()))
            x, y = points.swapaxes(0, 1).reshape(-1, 2).T
            trails.setData(x, y, connect=joined, pen=_pen(colour, 1, 0.15), antialias=True)
            dash_item = self._item("dashes", 1, pg.PlotCurveItem)
            dash_item.setPen(_pen(colour, 3))
            self._moving_dashes.append((dash_item, points, chosen / len(colours)))
        self.animate()

    def _show_lines(self, plot: Plot) -> None:
        """Draw all of a plot's lines, as one item."""
        strokes = [Stroke(line.x, line.y, self._pen_for(line)) for line in plot.lines]
        axes = QRectF(QPointF(plot.x.low, plot.y.low), QPointF(plot.x.high, plot.y.high))
        across, up = 0.1 * axes.width(), 0.1 * axes.height()  # for lines that run along an edge
        bounds = axes.adjusted(-across, -up, across, up).normalized()
        self._item("lines", 1, LinesItem).set_strokes(strokes, bounds)

    def _pen_for(self, line: Line) -> QPen:
        """Return the pen for a line's colour, width and dashes."""
        width, alpha = (1, 0.4) if line.faint else (max(2, self._font.pointSizeF() / 4.5), 1)
        return _pen(self._theme.colour(line.colour), width * line.width, alpha, line.dashes)

    def _show_points(self, points: Points) -> None:
        """Draw points, with their error bars if they have any."""
        colour, size = self._theme.colour(points.colour), 1.25 * self._font.pointSizeF()
        if points.symbol == CROSS:
            colour = self._theme.wrong
        self._item("points", 4, pg.ScatterPlotItem).setData(
            points.x,
            points.y,
            symbol=_SYMBOLS[points.symbol],
            size=0.6 * size if points.faint else size,
            pen=None,
            brush=drawing.translucent(colour, 0.4 if points.faint else 1),
        )
        if points.low is not None and points.high is not None:
            ends = np.column_stack([points.low, points.high]).ravel()
            self._item("intervals", 3, pg.PlotCurveItem).setData(
                np.repeat(points.x, 2), ends, connect="pairs", pen=_pen(colour, 1.5)
            )

    def _show_markers(self, markers: list[Marker]) -> None:
        """Draw each marker as a ring, with its name or its picture further from the origin."""
        colours = [self._theme.colour(marker.colour) for marker in markers]
        rings = self._item("rings", 2, lambda: _cached(pg.ScatterPlotItem(useCache=False)))
        rings.setData(
            pos=[marker[:2] for marker in markers],
            size=[2 * marker.radius for marker in markers],
            pen=[_pen(colour, 1.4) for colour in colours],
            brush=[drawing.translucent(colour, 0.18) for colour in colours],
            antialias=True,
        )
        for marker, colour in zip(markers, colours, strict=True):
            if marker.picture is not None:
                self._show_picture(marker, marker.picture, colour)
                continue
            name = self._item("name", 3, self._new_name)
            place = QPointF(NAMES_RADIUS * marker.x, NAMES_RADIUS * marker.y)
            if (name.toPlainText(), name.color, name.pos()) != (
                marker.label,
                QColor(colour),
                place,
            ):
                name.setText(marker.label, colour)
                name.setAnchor((0.5 - marker.x / 2, 0.5 + marker.y / 2))
                name.setPos(place)

    def _show_picture(self, marker: Marker, picture: np.ndarray, colour: str) -> None:
        """Draw a marker's picture in its colour, on the side away from the origin."""
        item = self._item("picture", 3, lambda: _cached(pg.ImageItem(axisOrder="row-major")))
        item.setImage(drawing.coloured(picture[::-1], (self._theme.page, colour)), autoLevels=False)
        left, bottom = (PICTURES_RADIUS * at - PICTURE_SIDE / 2 for at in (marker.x, marker.y))
        item.setRect(QRectF(left, bottom, PICTURE_SIDE, PICTURE_SIDE))

    def _new_name(self) -> pg.TextItem:
        """Make a text item for a marker's name."""
        name = pg.TextItem()
        name.textItem.document().setDocumentMargin(0)
        name.setFont(self._font)
        _cached(name.textItem)
        return name


@lru_cache(1024)
def _pen(colour: str, width: float, alpha: float = 1, dashes: int = 0) -> QPen:
    """Return a pen whose width is in pixels, whatever the zoom."""
    pen = QPen(drawing.pen(colour, width, alpha, dashes))
    pen.setCosmetic(True)
    return pen


def _cached(item: Any) -> Any:
    """Turn on a graphics item's cache, and return the item.

    It is then repainted only when it changes, and not whenever a moving dash passes over it.
    """
    item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
    return item
