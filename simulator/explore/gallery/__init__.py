"""The built-in simulations in groups, each with its question and a picture of its answer.

`gallery.toml` has the groups and the questions. `curves.json` has one run's curves for each, and
is written by `scripts/pictures gallery`.
"""

import json
import tomllib
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QDialog, QGridLayout, QPushButton, QWidget

from engine.simulation import built_in_titles
from simulator.widgets import theme
from simulator.widgets.drawing import pen
from simulator.widgets.parts import button, column, framed, label, row, scrolling

CURVES_FILE = Path(__file__).with_name("curves.json")
_COLUMNS = 4
_KEY = (
    "Each picture is one run of the first two conditions, left and right: a line shows how well a "
    "material is recalled as learning goes on."
)

Panel = list[tuple[int, list[tuple[float, float]]]]  # each line's colour and points, from 0 to 1


def questions() -> dict[str, dict[str, str]]:
    """Return the question that each built-in simulation answers, by group and then by its name."""
    return tomllib.loads(Path(__file__).with_name("gallery.toml").read_text(encoding="utf-8"))


class _Sketch(QWidget):
    """Small curves without axes, in a panel for each condition."""

    def __init__(self, panels: list[Panel]) -> None:
        super().__init__()
        self._panels = panels
        self.setFixedHeight(4 * self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the sketch's panels side by side, each with its lines."""
        look, width = theme.current(), self.width() / len(self._panels)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for at, lines in enumerate(self._panels):
                area = QRectF(at * width + 2, 0, width - 4, self.height())
                painter.fillRect(area, QColor(look.page))
                area.adjust(4, 5, -4, -5)
                for number, (colour, points) in enumerate(lines):
                    painter.setPen(pen(look.colour(colour), 1.3 if number else 2.8))
                    corners = [
                        area.bottomLeft() + QPointF(x * area.width(), -y * area.height())
                        for x, y in points
                    ]
                    painter.drawPolyline(QPolygonF(corners))


class Gallery(QDialog):
    """A dialog with a card for each built-in simulation. `chosen` carries the name of one."""

    chosen = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Gallery")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.cards: dict[str, QPushButton] = {}
        titles, curves = built_in_titles(), json.loads(CURVES_FILE.read_text(encoding="utf-8"))
        grid = QGridLayout()
        for group, asked in questions().items():
            grid.addWidget(label(group, "heading"), top := grid.rowCount(), 0, 1, _COLUMNS)
            for at, (name, question) in enumerate(asked.items()):
                card = self.cards[name] = button("", partial(self._choose, name))
                card.setAccessibleName(titles[name])
                texts = label(question, "strong", wrap=True), label(titles[name], "hint", wrap=True)
                card.setLayout(column(_Sketch(curves[name]), *texts, None, margin=8, spacing=3))
                card.setFixedHeight(int(10.5 * self.fontMetrics().height()))
                grid.addWidget(card, top + 1 + at // _COLUMNS, at % _COLUMNS)
                grid.setColumnStretch(at % _COLUMNS, 1)
        foot = row(button("Cancel", self.reject))
        foot.insertWidget(0, label(_KEY, "hint", wrap=True), 1)
        self.setLayout(column(scrolling(framed(grid, "")), foot, margin=8))
        self.resize(parent.window().size() - QSize(80, 60))

    def _choose(self, name: str) -> None:
        """Close the gallery, and emit `chosen` with the simulation's name."""
        self.accept()
        self.chosen.emit(name)
