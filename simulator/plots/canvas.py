"""A plot in pyqtgraph. The wheel zooms, a drag pans, and a double click shows it whole again."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QCursor, QFont
from PySide6.QtWidgets import QSizePolicy, QToolTip

from simulator.plots.axes import NamedAxis
from simulator.plots.marks import Marks
from simulator.plots.plot import Axis, Plot
from simulator.widgets.parts import tooltip
from simulator.widgets.theme import Theme

_MOST_ZOOM = 500
_MOST_IN_A_TOOLTIP = 20


class Canvas(pg.GraphicsLayoutWidget):
    """The axes and marks of one plot, with a tooltip for what lies under the pointer."""

    clicked = Signal(float, float)

    def __init__(self, font: QFont) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._plot: Plot | None = None
        self._limits: object = None
        self._look: object = None
        self.ci.setContentsMargins(0, 2, 12, 3)
        self.ci.setSpacing(0)
        self.box = self.addViewBox(1, 1, enableMenu=False)
        self.box.disableAutoRange()
        self.marks = Marks(self.box, font)
        self._axes = {}
        for side, place in ("top", (0, 1)), ("left", (1, 0)), ("bottom", (2, 1)):
            axis = self._axes[side] = NamedAxis(side, font)
            axis.linkToView(self.box)
            axis.setZValue(-1000)  # its grid lies behind the marks
            self.addItem(axis, *place)
        self.box.sigResized.connect(self.show_whole)
        self.box.sigResized.connect(self._fit_labels)
        self.scene().sigMouseMoved.connect(self._describe)
        self.scene().sigMouseClicked.connect(self._clicked)

    def show_plot(self, plot: Plot, theme: Theme) -> None:
        """Draw a plot in place of the last.

        The user's zoom stays unless the limits have changed.
        """
        self._plot = plot
        if (look := (theme, plot.heat is None)) != self._look:
            self._look = look
            self.setBackground(theme.card)
            self._axes["left"].setGrid(False if plot.heat else 255)
        names = [((low + high) / 2, name) for low, high, name, _ in plot.bands if high > low]
        for side, axis in ("left", plot.y), ("bottom", plot.x), ("top", Axis(0, 1, names)):
            self._axes[side].show_axis(axis, theme)
        self._fit_labels()
        if (limits := (plot.x[:2], plot.y[:2], plot.square)) != self._limits:
            self._limits = limits
            self.show_whole()
        self.marks.show(plot, theme)

    def _fit_labels(self) -> None:
        """Shorten the axes' labels to their room. The tooltip has whatever was shortened."""
        x, y = self.box.sceneBoundingRect().center().toTuple()  # on which the labels are centred
        across, up = 2 * int(min(x, self.width() - x)), 2 * int(min(y, self.height() - y))
        room = {"left": up, "bottom": across, "top": across}
        cut = [text for side, axis in self._axes.items() for text in axis.fit_label(room[side])]
        self.setToolTip(tooltip("\n".join(cut[:_MOST_IN_A_TOOLTIP])))

    def show_whole(self) -> None:
        """Undo any zoom, and set how far the plot can be zoomed and panned."""
        if (plot := self._plot) is None:
            return
        (left, right), (bottom, top) = plot.x[:2], sorted(plot.y[:2])
        if plot.lines or plot.points:  # which may lie along an edge
            spare = 0.03 * (top - bottom)
            bottom, top = bottom - spare, top + spare
        self.box.setLimits(
            minXRange=(right - left) / _MOST_ZOOM, minYRange=(top - bottom) / _MOST_ZOOM
        )
        if plot.markers:
            self.box.setAspectLocked()
            self.box.setLimits(maxXRange=20 * (right - left), maxYRange=20 * (top - bottom))
        else:
            self.box.setLimits(xMin=left, xMax=right, yMin=bottom, yMax=top)
        self.box.invertY(plot.y.low > plot.y.high)
        self.box.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)

    def _describe(self, point: QPointF) -> None:
        """Show as a tooltip what the plot says of the point under the pointer."""
        text = ""
        if self._plot and self.box.sceneBoundingRect().adjusted(1, 1, -1, -1).contains(point):
            place = self.box.mapSceneToView(point)
            text = self._plot.describe(place.x(), place.y())
        QToolTip.showText(QCursor.pos(), tooltip(text) or self.toolTip(), self)

    def _clicked(self, click: Any) -> None:
        """Undo the zoom on a double click, and emit `clicked` with the place of a single one."""
        if click.double():
            self.show_whole()
        elif click.button() == Qt.MouseButton.LeftButton:
            place = self.box.mapSceneToView(click.scenePos())
            self.clicked.emit(place.x(), place.y())
