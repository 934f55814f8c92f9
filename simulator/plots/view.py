"""A plot on a card, with its title, its legend and a menu that exports it."""

from collections.abc import Callable
from functools import cached_property
from html import escape

import numpy as np
from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QResizeEvent, QTextDocumentFragment
from PySide6.QtWidgets import QBoxLayout, QFrame, QLabel, QMenu, QSizePolicy, QWidget

from simulator.plots.canvas import Canvas
from simulator.plots.marks import heat_colours
from simulator.plots.plot import CROSS, Plot
from simulator.widgets import drawing, theme
from simulator.widgets.parts import button, column, label, row

Exporter = Callable[[Plot, bool], None]  # given the plot, and whether its data is wanted

_MOST_IN_LEGEND = 14
_LONGEST_LABEL = 48
_SWATCHES = {"solid": "■", "hollow": "□", "hatched": "▨"}


class PlotView(QFrame):
    """A card with a plot, its title and legend, and a menu. `plot` is the plot on show."""

    clicked = Signal(float, float)  # at these values of its axes

    def __init__(self, export: Exporter, beside: QWidget | None = None) -> None:
        """Make an empty plot card. A widget that goes `beside` the plot shares card and title."""
        super().__init__()
        self.plot: Plot | None = None
        self._export = export
        self._heading = "", ""
        self._title, self._legend = label(role="strong"), QLabel(textFormat=Qt.TextFormat.RichText)
        self._legend.setProperty("role", "small")
        self._legend.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._legend.setWordWrap(True)
        self._legend.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._title.setMinimumWidth(1)
        self._more = button("⋯", self._offer_menu, "quiet", "Export this plot or its data")
        self._top = row(self._title, None, self._more)
        self._layout = column(self._top, self._legend, spacing=0)
        self._body = column(spacing=2)
        self._layout.addLayout(self._body, 1)
        if beside:
            self._body.addWidget(beside, 4)
        self._layout.setContentsMargins(10, 3, 4, 3)
        self.setLayout(self._layout)
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(150, 100)

    @cached_property
    def canvas(self) -> Canvas:
        """The widget that draws the plot.

        It is made when first needed, so that the start is quick.
        """
        canvas = Canvas(drawing.small(self.font()))
        canvas.clicked.connect(self.clicked)
        self._body.addWidget(canvas, 6)
        return canvas

    def arrange(self, direction: QBoxLayout.Direction) -> None:
        """Put the card's other widget left of the plot (LeftToRight) or above (TopToBottom)."""
        if direction != self._body.direction():
            self._body.setDirection(direction)
            self._body.setStretch(0, 7 if direction == QBoxLayout.Direction.LeftToRight else 4)

    @cached_property
    def menu(self) -> QMenu:
        """The menu that exports the plot and undoes its zoom."""
        menu = QMenu(self)
        menu.addAction("Export picture…", lambda: self._export_shown(as_data=False))
        menu.addAction("Export data…", lambda: self._export_shown(as_data=True))
        menu.addAction("Undo zoom", lambda: self.canvas.show_whole())
        return menu

    def show_plot(self, plot: Plot) -> None:
        """Draw a plot, with its title and legend."""
        self.plot, look = plot, theme.current()
        if (heading := (plot.title, _legend(plot, look))) != self._heading:
            self._heading = heading
            self._title.setText(plot.title)
            self._legend.setText(heading[1])
            self._fit_legend()
        self.canvas.show_plot(plot, look)

    def animate(self) -> None:
        """Move the dashes along the plot's paths, if it is visible."""
        if self.plot and self.isVisible():
            self.canvas.marks.animate()

    def _export_shown(self, as_data: bool) -> None:
        """Have the plot on show exported, as its data or as a picture."""
        if self.plot:
            self._export(self.plot, as_data)

    def _fit_legend(self) -> None:
        """Put the legend beside the title if there is room, and otherwise below it.

        An empty legend is hidden.
        """
        plain = QTextDocumentFragment.fromHtml(self._heading[1]).toPlainText()
        needed = self._title.sizeHint().width() + self.fontMetrics().horizontalAdvance(plain) + 50
        is_beside = needed < self.width()
        if is_beside != (self._top.indexOf(self._legend) >= 0):
            self._top.setStretch(1, 0 if is_beside else 1)
            if is_beside:
                self._layout.removeWidget(self._legend)
                self._top.insertWidget(2, self._legend, 1)
            else:
                self._top.removeWidget(self._legend)
                self._layout.insertWidget(1, self._legend)
        self._legend.setVisible(bool(plain))

    def _offer_menu(self) -> None:
        """Open the menu under its button."""
        self.menu.popup(self._more.mapToGlobal(QPoint(0, self._more.height())))

    def changeEvent(self, event: QEvent) -> None:
        """Draw the plot again after a change of font or theme."""
        if event.type() == QEvent.Type.FontChange and "canvas" in vars(self):
            self._body.removeWidget(self.canvas)
            vars(self).pop("canvas").deleteLater()  # its axes were measured in the old font
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.FontChange) and self.plot:
            self._heading = "", ""
            self.show_plot(self.plot)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Place the legend for the new width."""
        self._fit_legend()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Open the menu that exports the plot and undoes its zoom, at the pointer."""
        self.menu.popup(event.globalPos())


def _legend(plot: Plot, look: theme.Theme) -> str:
    """Return a plot's legend as HTML: its colour scale, or its named marks unless they are many."""

    def inked(text: str, colour: str = look.muted) -> str:
        """Return text as HTML in a colour, with spaces that do not break."""
        return f'<span style="color: {colour}">{escape(text).replace(" ", "&nbsp;")}</span>'

    if heat := plot.heat:
        steps = drawing.coloured(np.linspace(0, 1, 7), heat_colours(heat, look))
        scale = "".join(inked("█", f"rgb({r}, {g}, {b})") for r, g, b, _ in steps)
        return f"{inked(f'{heat.low:g}')} {scale} {inked(f'{heat.high:g}')}"
    entries = [
        inked(("━ ", "╍ ", "┈ ")[line.dashes], look.colour(line.colour))
        + inked(line.label[:_LONGEST_LABEL])
        for line in plot.lines
        if line.label
    ]
    for points in plot.points:
        if points.label:
            colour = look.wrong if points.symbol == CROSS else look.colour(points.colour)
            entries.append(
                inked(f"{points.symbol} ", colour) + inked(points.label[:_LONGEST_LABEL])
            )
    entries += [inked(f"{_SWATCHES[bars.fill]} {bars.label}") for bars in plot.bars]
    return " &nbsp; ".join(entries) if len(entries) <= _MOST_IN_LEGEND else ""
