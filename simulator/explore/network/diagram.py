"""NET 1 and NET 2, with what is flowing into them and between them."""

import time
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from simulator.explore.model.frames import HistoryFrame
from simulator.explore.model.latest_pattern import LatestPattern, Unit
from simulator.explore.model.pacing import Throttle
from simulator.explore.model.pathways import REFRESHING, TRANSFER
from simulator.explore.network.card import NetworkCard
from simulator.explore.network.units import Easing
from simulator.plots.plot import DOTTED, SOLID
from simulator.widgets import theme
from simulator.widgets.drawing import (
    CENTRE,
    blank_picture,
    bold,
    draw_arrow,
    noting_shortened,
    pen,
    small,
    write,
)
from simulator.widgets.parts import tooltip

_SECONDS_A_PATTERN = 0.45  # they pass by the thousand, and the eye needs a while for each


class _Arrow(NamedTuple):
    """A labelled arrow along which patterns reach a network."""

    line: QLineF
    name: str
    carries: str  # the pattern on show, if it came this way
    colour: str
    is_open: bool
    is_in_use: bool  # in this stage


class _Backdrop(NamedTuple):
    """All that the diagram shows but the units. It changes seldom."""

    cards: list[tuple[NetworkCard, str, bool]]  # each with its role, and whether it reverberates
    output_name: str
    arrows: list[_Arrow]
    look: theme.Theme


class NetworkDiagram(QWidget):
    """The watched branch's networks, with the pattern that last passed through them."""

    unit_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.latest: LatestPattern | None = None
        self.cards: list[NetworkCard] = []
        self.chosen: Unit | None = None
        self._frame: HistoryFrame | None = None
        self._throttle, self._easing = Throttle(_SECONDS_A_PATTERN), Easing()
        self._laid_out_for: object = None
        self._picture, self._pictured = QPixmap(), object()  # of the backdrop
        self._shortened: list[str] = []  # texts that did not fit in that picture
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(480, 150)

    def show_frame(self, frame: HistoryFrame) -> None:
        """Show the watched run's networks with its latest pattern.

        While the run plays, an input stays on show for about half a second, and only the learning
        network's response to it is renewed.
        """
        run, held = frame.selected.run, self.latest
        is_new = held is None or held.run.materials is not run.materials
        renews = self._throttle.is_due_for(frame) or is_new
        self._frame = frame
        self.latest = held.answered_by(run) if held and not renews else LatestPattern.of(run)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the cards and arrows, the units' activity, and a ring around the chosen unit.

        While the run moves, dots travel along the arrows that are in use.
        """
        with QPainter(self) as painter, noting_shortened(self) as shortened:
            if (latest := self.latest) is None or (frame := self._frame) is None:
                painter.fillRect(self.rect(), QColor(theme.current().tint))
                return
            self._lay_out(frame)
            backdrop = self._backdrop_for(latest, frame)
            if frame.moving:
                painter.drawPixmap(0, 0, self._picture_of(backdrop))
                shortened += self._shortened
            else:  # without the picture, an exported figure has sharp text and lines
                self._paint_backdrop(painter, backdrop)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for card in self.cards:
                eased = {
                    name: self._easing.toward((card.number, name), values, frame.moving)
                    for name, values in latest.layers[card.number].items()
                }
                card.paint_activity(painter, latest, eased)
            for arrow in backdrop.arrows:
                if arrow.is_in_use and frame.moving:
                    _paint_moving_dots(painter, arrow)
            if self.chosen and self.chosen.network <= len(self.cards):
                self.cards[self.chosen.network - 1].paint_ring(painter, self.chosen)

    def _lay_out(self, frame: HistoryFrame) -> None:
        """Make a card for each network, unless the present cards still fit."""
        sizes, picture = frame.selected.run.settings.sizes, frame.simulation.picture
        count = 2 if frame.selected.has_net_2 else 1
        if (key := (sizes, picture, count, self.size(), self.font())) == self._laid_out_for:
            return
        self._laid_out_for = key
        margin = self.fontMetrics().horizontalAdvance("Real items") + 22
        gap = self.fontMetrics().horizontalAdvance("Refreshing") + 22
        width = (self.width() - margin - gap) // 2
        areas = [QRectF(left, 0, width, self.height()) for left in (margin, self.width() - width)]
        self.cards = [
            NetworkCard(number, sizes, picture, area, self.font())
            for number, area in enumerate(areas[:count], 1)
        ]

    def _backdrop_for(self, latest: LatestPattern, frame: HistoryFrame) -> _Backdrop:
        """Return what the diagram should now show apart from the units: cards, roles and arrows."""
        return _Backdrop(
            [
                (card, latest.role(card.number), latest.reverberates(card.number))
                for card in self.cards
            ],
            "label" if frame.simulation.labels else "next item",
            self._arrows(latest, frame),
            theme.current(),
        )

    def _picture_of(self, backdrop: _Backdrop) -> QPixmap:
        """Return the backdrop as a picture, which is painted anew only when it has changed."""
        if (key := (backdrop, self.devicePixelRatio())) != self._pictured:
            self._picture, self._pictured = blank_picture(self, backdrop.look.tint), key
            with QPainter(self._picture) as painter, noting_shortened(self) as self._shortened:
                self._paint_backdrop(painter, backdrop)
        return self._picture

    def _paint_backdrop(self, painter: QPainter, backdrop: _Backdrop) -> None:
        """Paint the cards, their captions and the arrows.

        With only one card, a note says that the branch has no second network.
        """
        painter.fillRect(self.rect(), QColor(backdrop.look.tint))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for card, role, is_reverberating in backdrop.cards:
            card.paint_frame(painter, backdrop.output_name, role, is_reverberating)
        for arrow in backdrop.arrows:
            self._paint_arrow(painter, arrow)
        if len(self.cards) == 1:
            room = QRectF(self.rect())
            room.setLeft(self.cards[0].area.right())
            painter.setFont(self.font())
            write(painter, room, "This branch has no second network.", backdrop.look.muted, CENTRE)

    def _arrows(self, latest: LatestPattern, frame: HistoryFrame) -> list[_Arrow]:
        """Return the arrow of real items and, with a NET 2, those of transfer and refreshing."""
        run, look, first = latest.run, theme.current(), self.cards[0].area
        upper, lower = 0.33 * self.height(), 0.72 * self.height()
        stage = "" if frame.waiting else run.stage
        learned = run.schedule.phases[run.phase - 1].learn if stage == "learning" else ()
        material = latest.material or next(iter(learned), "")
        colour = look.colour(frame.selected.colour_of(material) if material else None)
        world = QLineF(4, upper, first.left() - 6, upper)
        arrows = [_Arrow(world, "Real items", latest.item, colour, True, bool(learned))]
        if len(self.cards) == 1:
            return arrows
        left, right = first.right() + 6, self.cards[1].area.left() - 6
        refreshes = REFRESHING.is_open(run)
        is_refreshing = (
            refreshes and stage == "learning" and run.phase > 1 and run.progress[-1].interleaved > 0
        )
        return [
            *arrows,
            _Arrow(
                QLineF(left, upper, right, upper),
                "Transfer",
                "",
                look.ink,
                TRANSFER.is_open(run),
                stage == "transfer",
            ),
            _Arrow(
                QLineF(right, lower, left, lower),
                "Refreshing",
                "",
                look.ink,
                refreshes,
                is_refreshing,
            ),
        ]

    def _paint_arrow(self, painter: QPainter, arrow: _Arrow) -> None:
        """Paint an arrow with its name above, and below it what it carries or "cut"."""
        look, line, text_height = theme.current(), arrow.line, self.fontMetrics().height()
        is_lit = arrow.is_in_use or bool(arrow.carries)
        colour = arrow.colour if is_lit else look.muted
        width, alpha = (2.5, 1) if is_lit else (1.5, 0.5)
        painter.setPen(pen(colour, width, alpha, SOLID if arrow.is_open else DOTTED))
        draw_arrow(painter, [line.p1(), line.p2()], head=9)
        room = QRectF(
            min(line.x1(), line.x2()) - 5,
            line.y1() - 1.5 * text_height,
            line.length() + 10,
            text_height,
        )
        painter.setFont(bold(small(self.font())) if is_lit else small(self.font()))
        write(painter, room, arrow.name, look.ink if is_lit else look.muted, CENTRE)
        painter.setFont(small(self.font()))
        text = arrow.carries or ("" if arrow.is_open else "cut")
        write(painter, room.translated(0, 2 * text_height), text, colour, CENTRE)

    def unit_at(self, point: QPointF) -> Unit | None:
        """Return the unit at a point, or None."""
        if self._frame:
            self._lay_out(self._frame)
        return next(filter(None, (card.unit_at(point) for card in self.cards)), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Show the activity of the unit under the pointer as a tooltip.

        Over a unit, the pointer becomes a hand.
        """
        unit = self.unit_at(event.position())
        text = self.latest.describe(unit) if unit and self.latest else ""
        self.setCursor(Qt.CursorShape.PointingHandCursor if unit else Qt.CursorShape.ArrowCursor)
        QToolTip.showText(event.globalPosition().toPoint(), tooltip(text) or self.toolTip(), self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Ring the unit under the pointer, and emit `unit_clicked`."""
        if unit := self.unit_at(event.position()):
            self.chosen = unit
            self.update()
            self.unit_clicked.emit(unit)


def _paint_moving_dots(painter: QPainter, arrow: _Arrow) -> None:
    """Paint three dots on an arrow, at places that advance with the clock."""
    painter.setPen(pen(arrow.colour, 7))
    for dot in range(3):
        travelled = (time.perf_counter() + dot) * 2 / 3 % 1
        painter.drawPoint(arrow.line.pointAt(0.9 * travelled))
