"""A wall of the patterns that stand in for the old material."""

import math
from functools import lru_cache

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.explore.model.frames import HistoryFrame
from simulator.explore.model.pacing import Throttle
from simulator.explore.model.rehearsed import RehearsedPatterns, names_of
from simulator.explore.network.units import Easing, Grid, Shape, shape_of
from simulator.widgets import theme
from simulator.widgets.drawing import CENTRE, bold, fitted, painting_a_card, small, write

COUNT = 20
_SECONDS_A_TILE = 0.08


class Wall(QWidget):
    """A card with twenty of the patterns that stand in for the old material."""

    def __init__(self) -> None:
        super().__init__()
        self.patterns: RehearsedPatterns | None = None
        self.names: list[str] = []
        self._frame: HistoryFrame | None = None
        self._throttle, self._easing, self._next = Throttle(_SECONDS_A_TILE), Easing(), 0
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(120, 120)

    def show_frame(self, frame: HistoryFrame) -> None:
        """Show the patterns that stand in for the watched run's old material, if a redraw is due.

        While they stream by, one tile is renewed at a time.
        """
        if not self._throttle.is_due_for(frame):
            return
        run, before = frame.selected.run, self.patterns
        patterns = RehearsedPatterns.of(run, COUNT)
        if (
            frame.moving
            and patterns.is_streaming
            and before
            and before.items.shape == patterns.items.shape
        ):
            items, self._next = before.items.copy(), (self._next + 7) % len(patterns.items)
            items[self._next] = patterns.items[self._next]
            patterns = patterns._replace(items=items)
        self._frame, self.patterns = frame, patterns
        self.names = [""] * COUNT if frame.simulation.picture else names_of(run, patterns.items)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the title and each pattern. One that is near a symbol has its name over it."""
        look, line = theme.current(), self.fontMetrics().height()
        with painting_a_card(self) as painter:
            if not (self.patterns and self._frame):
                return
            painter.setFont(font := bold(small(self.font())))
            write(
                painter, QRectF(10, 3, self.width() - 14, 1.3 * line), self.patterns.title, look.ink
            )
            items = self._easing.toward("items", self.patterns.items, self._frame.moving)
            room = QRectF(6, 1.5 * line, self.width() - 12, self.height() - 1.5 * line - 6)
            shape = self._frame.simulation.picture or shape_of(items.shape[1])
            tiles = _tiles(room.getRect(), items.shape[1], shape)
            for item, name, (place, grid) in zip(items, self.names, tiles, strict=False):
                painter.setOpacity(0.2 if name else 1)
                grid.paint(painter, item)
                if name:
                    painter.setOpacity(1)
                    painter.setFont(fitted(font, name, place.width() - 2))
                    write(painter, place, name, look.ink, CENTRE)


@lru_cache(4)
def _tiles(room: tuple[float, ...], units: int, shape: Shape) -> list[tuple[QRectF, Grid]]:
    """Divide a rectangle (left, top, width, height) into 20 tiles that are as large as can be.

    Returns each tile's rectangle, with the grid of units within it.
    """
    left, top, width, height = room
    across = max(range(1, COUNT + 1), key=lambda n: min(width / n, height / math.ceil(COUNT / n)))
    width, height = width / across, height / math.ceil(COUNT / across)
    tiles = []
    for number in range(COUNT):
        row, column = divmod(number, across)
        place = QRectF(left + column * width, top + row * height, width, height)
        tiles.append((place, Grid.within(place.adjusted(2, 2, -2, -2), units, shape)))
    return tiles
