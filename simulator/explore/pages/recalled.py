"""What a network recalls from each cue, as symbols."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from simulator.explore.model.frames import Frame, Snapshot
from simulator.explore.model.pacing import Hold
from simulator.explore.pages.page import in_equal_columns, in_use
from simulator.widgets import theme
from simulator.widgets.drawing import CENTRE, bold, pen, small, write
from simulator.widgets.parts import column, label

_KEY = (
    "Recall from the first item alone. Filled: accurate. Outlined: nearest to the right symbol, "
    "but blurred. Struck out: nearer to another symbol."
)
_MOST_CHIPS = 600
_LINE = 25


class Chip(NamedTuple):
    text: str
    kind: Literal["material", "cue", "correct", "blurred", "wrong"]
    colour: int


def chips(snapshot: Snapshot) -> Iterator[Chip]:
    recall, named = snapshot.recall, None
    for row, each in enumerate(recall.materials.associations):
        colour = snapshot.colour_of(each.material)
        if each.material != named:
            named = each.material
            yield Chip(named, "material", colour)
        if each.position == 1:
            yield Chip(f"{each.item} →", "cue", colour)
        if recall.scores.items_correct[row]:
            yield Chip(each.next_item, "correct", colour)
        else:
            is_near = recall.scores.nearest_correct[row]
            yield Chip(recall.symbols[row], "blurred" if is_near else "wrong", colour)


class RecalledSymbols(QWidget):
    """A column for each branch on show."""

    def __init__(self) -> None:
        super().__init__()
        self.columns, self._hold = [_Column(), _Column()], Hold()
        key = label(_KEY, "hint", wrap=True)
        self.setLayout(column(in_equal_columns(*self.columns), key, spacing=2))

    def show_frame(self, frame: Frame) -> None:
        if self._hold.gives_way_to(frame):
            for each, snapshot in zip(
                in_use(self.columns, len(frame.shown)), frame.shown, strict=True
            ):
                each.show_snapshot(snapshot)


class _Column(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.sheet = _Sheet()
        self.setWidget(self.sheet)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(2 * _LINE + 4)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if (shown := list(islice(chips(snapshot), _MOST_CHIPS))) != self.sheet.chips:
            self.sheet.chips = shown
            self.sheet.lay_out()
            lines = min(
                max(self.sheet.minimumHeight() // _LINE, 2), 3 + self.window().height() // 900
            )
            self.setFixedHeight(lines * _LINE + 4)


class _Sheet(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.chips: list[Chip] = []
        self._places: list[QRectF] = []

    def lay_out(self) -> None:
        """A few materials get a line each, and many flow on."""
        metrics = QFontMetricsF(bold(small(self.font())))
        a_line_each = sum(chip.kind == "material" for chip in self.chips) <= 4
        x, y, self._places = 4.0, 3.0, []
        for chip in self.chips:
            width = min(max(metrics.horizontalAdvance(chip.text) + 12, 24), 140)
            ahead = {"material": 130, "cue": 70}.get(chip.kind, 0)  # neither may end a line
            starts = chip.kind == "material"
            if self._places and ((starts and a_line_each) or x + width + ahead > self.width()):
                x, y = 4, y + _LINE
            self._places.append(QRectF(x, y, width, _LINE - 4))
            x += width + 4
        self.setMinimumHeight(int(y) + _LINE - 2)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        look = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for (text, kind, index), place in zip(self.chips, self._places, strict=True):
                if not place.intersects(event.rect()):
                    continue
                colour, font = look.colour(index), small(self.font())
                if kind in ("correct", "blurred", "wrong"):
                    painter.setPen(pen(look.rule if kind == "wrong" else colour))
                    painter.setBrush(colour if kind == "correct" else QColor(look.card))
                    painter.drawRoundedRect(place.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
                font.setStrikeOut(kind == "wrong")
                painter.setFont(bold(font) if kind in ("material", "correct") else font)
                inks = {"correct": look.on_accent, "wrong": look.muted, "cue": look.muted}
                write(painter, place, text, inks.get(kind, colour), CENTRE)
