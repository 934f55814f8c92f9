"""A plot on a card. The wheel zooms, a drag pans, and a double click shows it whole again."""

from collections.abc import Callable
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QCursor, QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QMenu, QSizePolicy, QToolTip

from simulator.plots.axes import NamedAxis
from simulator.plots.marks import Marks, heat_colours
from simulator.plots.plot import Axis, Plot
from simulator.widgets import drawing, theme
from simulator.widgets.parts import button, column, label, row, tooltip

Exporter = Callable[[Plot, bool], None]  # given the plot, and whether its data is wanted

_MOST_IN_LEGEND = 7
_SWATCHES = {"solid": "■", "hollow": "□", "hatched": "▨"}


class PlotView(QFrame):
    def __init__(self, export: Exporter) -> None:
        super().__init__()
        self.plot: Plot | None = None
        self._limits: object = None
        self._heading: object = None
        font = drawing.small(self.font())
        self._axes = {side: NamedAxis(side, font) for side in ("left", "bottom", "top")}
        self.canvas = pg.PlotWidget(background=None, axisItems=self._axes, enableMenu=False)
        self.canvas.getPlotItem().hideButtons()
        self.canvas.getPlotItem().setContentsMargins(0, 2, 8, 0)
        self.canvas.getPlotItem().showAxis("top")
        self.canvas.scene().sigMouseMoved.connect(self._describe)
        self.canvas.scene().sigMouseClicked.connect(self._clicked)
        self._box = self.canvas.getViewBox()
        self._box.disableAutoRange()
        self._marks = Marks(self._box, font)

        self.menu = QMenu(self)
        self.menu.addAction("Export picture…", lambda: self.plot and export(self.plot, False))
        self.menu.addAction("Export data…", lambda: self.plot and export(self.plot, True))
        self.menu.addAction("Undo zoom", self._show_whole)
        self._title, self._legend = label(role="strong"), QLabel(textFormat=Qt.TextFormat.RichText)
        self._legend.setFont(font)
        self._legend.setMinimumWidth(1)
        self._title.setMinimumWidth(1)
        self._more = button("⋯", self._offer_menu, "quiet", "Export this plot or its data")
        layout = column(row(self._title, None, self._legend, self._more), self.canvas, spacing=0)
        layout.setContentsMargins(10, 3, 4, 3)
        self.setLayout(layout)
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(200, 120)

    def show_plot(self, plot: Plot) -> None:
        self.plot, look = plot, theme.current()
        if (heading := (plot.title, _legend(plot, look), look)) != self._heading:
            self._heading = heading
            self._title.setText(plot.title)
            self._legend.setText(heading[1])
            self.canvas.setBackground(look.card)
            self._axes["left"].setGrid(False if plot.heat else 255)
            self._axes["left"].setZValue(-1000)
            self._fit_legend()
        names = [((a + b) / 2, name) for a, b, name, _ in plot.bands if b > a]
        for side, axis in ("left", plot.y), ("bottom", plot.x), ("top", Axis(0, 1, names)):
            self._axes[side].show_axis(axis, look)
        if (limits := (plot.x[:2], plot.y[:2], plot.square)) != self._limits:
            self._limits = limits
            self._show_whole()
        self._marks.show(plot, look)

    def animate(self) -> None:
        self._marks.animate()

    def _show_whole(self) -> None:
        if plot := self.plot:
            (left, right), (bottom, top) = plot.x[:2], sorted(plot.y[:2])
            spare = 0.03 * (top - bottom) * bool(plot.lines)  # for a line along an edge
            bottom, top = bottom - spare, top + spare
            is_map = plot.square and not plot.heat
            edges = [None] * 4 if is_map else [left, right, bottom, top]
            self._box.setLimits(**dict(zip(("xMin", "xMax", "yMin", "yMax"), edges, strict=True)))
            self._box.setLimits(minXRange=(right - left) / 500, minYRange=(top - bottom) / 500)
            self._box.setAspectLocked(is_map)
            self._box.invertY(plot.y.low > plot.y.high)
            self._box.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)

    def _fit_legend(self) -> None:
        needed = self._title.sizeHint().width() + self._legend.sizeHint().width() + 60
        self._legend.setVisible(needed < self.width())

    def _offer_menu(self) -> None:
        self.menu.popup(self._more.mapToGlobal(QPoint(0, self._more.height())))

    def _describe(self, point: QPointF) -> None:
        text = ""
        if self.plot and self._box.sceneBoundingRect().adjusted(1, 1, -1, -1).contains(point):
            place = self._box.mapSceneToView(point)
            text = self.plot.describe(place.x(), place.y())
        QToolTip.showText(QCursor.pos(), tooltip(text), self)

    def _clicked(self, click: Any) -> None:
        if click.double():
            self._show_whole()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self.plot:
            self.show_plot(self.plot)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_legend()
        self._show_whole()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu.popup(event.globalPos())


def _legend(plot: Plot, look: theme.Theme) -> str:
    def inked(text: str, colour: str = look.muted) -> str:
        return f'<span style="color: {colour}">{escape(text)}</span>'

    if heat := plot.heat:
        steps = drawing.coloured(np.linspace(0, 1, 7), heat_colours(heat, look))
        scale = "".join(inked("█", f"rgb({r}, {g}, {b})") for r, g, b, _ in steps)
        return f"{inked(f'{heat.low:g}')} {scale} {inked(f'{heat.high:g}')}"
    entries = [
        f"{inked('━', look.colour(line.colour).name())} {inked(line.label[:24])}"
        for line in plot.lines
        if line.label
    ]
    entries += [inked(f"{_SWATCHES[bars.fill]} {bars.label}") for bars in plot.bars]
    return " &nbsp; ".join(entries) if len(entries) <= _MOST_IN_LEGEND else ""
