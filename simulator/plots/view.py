"""A plot on a card, with its title, its legend and a menu that exports it."""

from collections.abc import Callable
from functools import cached_property
from html import escape

import numpy as np
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QLabel, QMenu, QSizePolicy, QWidget

from simulator.plots.canvas import Canvas
from simulator.plots.marks import heat_colours
from simulator.plots.plot import Plot
from simulator.widgets import drawing, theme
from simulator.widgets.parts import button, column, label, row

Exporter = Callable[[Plot, bool], None]  # given the plot, and whether its data is wanted

_MOST_IN_LEGEND = 7
_SWATCHES = {"solid": "■", "hollow": "□", "hatched": "▨"}


class PlotView(QFrame):
    def __init__(self, export: Exporter, beside: QWidget | None = None) -> None:
        """A widget that goes `beside` the plot shares its card and its title."""
        super().__init__()
        self.plot: Plot | None = None
        self._export = export
        self._heading = "", ""
        self._title, self._legend = label(role="strong"), QLabel(textFormat=Qt.TextFormat.RichText)
        self._legend.setProperty("role", "small")
        self._legend.setMinimumWidth(1)
        self._title.setMinimumWidth(1)
        self._more = button("⋯", self._offer_menu, "quiet", "Export this plot or its data")
        self._layout = column(row(self._title, None, self._legend, self._more), spacing=0)
        self._body = column(spacing=2)
        self._layout.addLayout(self._body, 1)
        if beside:
            self._body.addWidget(beside, 4)
        self._layout.setContentsMargins(10, 3, 4, 3)
        self.setLayout(self._layout)
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(200, 120)

    @cached_property
    def canvas(self) -> Canvas:
        """The canvas is made when first needed, so that unvisited tabs do not delay the start."""
        canvas = Canvas(drawing.small(self.font()))
        self._body.addWidget(canvas, 6)
        return canvas

    def arrange(self, direction: QBoxLayout.Direction) -> None:
        if direction != self._body.direction():
            self._body.setDirection(direction)
            self._body.setStretch(0, 8 if direction == QBoxLayout.Direction.LeftToRight else 4)

    @cached_property
    def menu(self) -> QMenu:
        menu = QMenu(self)
        menu.addAction("Export picture…", lambda: self._export_shown(as_data=False))
        menu.addAction("Export data…", lambda: self._export_shown(as_data=True))
        menu.addAction("Undo zoom", lambda: self.canvas.show_whole())
        return menu

    def show_plot(self, plot: Plot) -> None:
        self.plot, look = plot, theme.current()
        if (heading := (plot.title, _legend(plot, look))) != self._heading:
            self._heading = heading
            self._title.setText(plot.title)
            self._legend.setText(heading[1])
            self._fit_legend()
        self.canvas.show_plot(plot, look)

    def animate(self) -> None:
        if self.plot and self.isVisible():
            self.canvas.marks.animate()

    def _export_shown(self, as_data: bool) -> None:
        if self.plot:
            self._export(self.plot, as_data)

    def _fit_legend(self) -> None:
        needed = self._title.sizeHint().width() + self._legend.sizeHint().width() + 60
        self._legend.setVisible(needed < self.width())

    def _offer_menu(self) -> None:
        self.menu.popup(self._more.mapToGlobal(QPoint(0, self._more.height())))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange and "canvas" in vars(self):
            self._body.removeWidget(self.canvas)
            vars(self).pop("canvas").deleteLater()  # its axes were measured in the old font
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.FontChange) and self.plot:
            self.show_plot(self.plot)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_legend()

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
        inked("╍ " if line.dashes else "━ ", look.colour(line.colour).name())
        + inked(line.label[:24])
        for line in plot.lines
        if line.label
    ]
    entries += [inked(f"{_SWATCHES[bars.fill]} {bars.label}") for bars in plot.bars]
    return " &nbsp; ".join(entries) if len(entries) <= _MOST_IN_LEGEND else ""
