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
from simulator.widgets import theme
from simulator.widgets.drawing import (
    CENTRE,
    bold,
    canvas,
    draw_arrow,
    noting_shortened,
    pen,
    small,
    write,
)
from simulator.widgets.parts import tooltip

_SECONDS_A_PATTERN = 0.45  # they pass by the thousand, and the eye needs a while for each


class _Arrow(NamedTuple):
    line: QLineF
    name: str
    carries: str  # the pattern on show, if it came this way
    colour: str
    is_open: bool
    is_in_use: bool  # in this stage


class NetworkDiagram(QWidget):
    unit_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.latest: LatestPattern | None = None
        self.cards: list[NetworkCard] = []
        self.chosen: Unit | None = None
        self._frame: HistoryFrame | None = None
        self._throttle, self._easing = Throttle(_SECONDS_A_PATTERN), Easing()
        self._backdrop, self._backdrop_key = QPixmap(), object()
        self._shortened: list[str] = []  # texts of the backdrop
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(480, 150)

    def show_frame(self, frame: HistoryFrame) -> None:
        """A pattern stays on show for a while, and the answer to it follows the weights."""
        run, held = frame.selected.run, self.latest
        is_new = held is None or held.run.materials is not run.materials
        renews = self._throttle.is_due_for(frame) or is_new
        self._frame = frame
        self.latest = held.again(run) if held and not renews else LatestPattern.of(run)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter, noting_shortened(self) as shortened:
            if (latest := self.latest) is None or (frame := self._frame) is None:
                painter.fillRect(self.rect(), QColor(theme.current().tint))
                return
            self._renew_backdrop(frame)
            painter.drawPixmap(0, 0, self._backdrop)
            shortened += self._shortened
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for card in self.cards:
                layers = latest.layers[card.number].items()
                eased = {
                    k: self._easing.toward((card.number, k), v, frame.moving) for k, v in layers
                }
                card.paint_activity(painter, latest, eased)
            for arrow in self._flows(latest, frame):
                self._paint_arrow(painter, arrow, frame.moving)
            if self.chosen and self.chosen.network <= len(self.cards):
                self.cards[self.chosen.network - 1].paint_ring(painter, self.chosen)

    def _renew_backdrop(self, frame: HistoryFrame) -> None:
        sizes = frame.selected.run.settings.sizes
        look = theme.current()
        simulation = frame.simulation
        answer, count = "label" if simulation.labels else "next item", 1 + frame.selected.has_net_2
        key = (
            sizes,
            simulation.picture,
            answer,
            count,
            self.size(),
            look,
            self.font(),
            self.devicePixelRatio(),
        )
        if key == self._backdrop_key:
            return
        metrics = self.fontMetrics()
        world, between = (
            metrics.horizontalAdvance(each) + 22 for each in ("Real items", "Refreshing")
        )
        width = (self.width() - world - between) // 2
        lefts = [world, self.width() - width][:count]
        self.cards = [
            NetworkCard(
                at, sizes, simulation.picture, QRectF(left, 0, width, self.height()), self.font()
            )
            for at, left in enumerate(lefts, 1)
        ]
        self._backdrop, self._backdrop_key = canvas(self, look.tint), key
        with QPainter(self._backdrop) as painter, noting_shortened(self) as self._shortened:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for card in self.cards:
                card.paint_frame(painter, answer)
            if count == 1:
                painter.setFont(self.font())
                room = QRectF(world + width, 0, width + between, self.height())
                write(painter, room, "This branch has no second network.", look.muted, CENTRE)

    def _flows(self, latest: LatestPattern, frame: HistoryFrame) -> list[_Arrow]:
        run, look, first = latest.run, theme.current(), self.cards[0].area
        upper, lower = 0.33 * self.height(), 0.72 * self.height()
        stage = "" if frame.waiting else run.stage
        learned = run.schedule.phases[run.phase - 1].learn if stage == "learning" else ()
        material = latest.material or next(iter(learned), "")
        colour = look.colour(frame.selected.colour_of(material) if material else None).name()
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

    def _paint_arrow(self, painter: QPainter, arrow: _Arrow, is_moving: bool) -> None:
        look, line, text_height = theme.current(), arrow.line, self.fontMetrics().height()
        is_lit = arrow.is_in_use or bool(arrow.carries)
        colour = arrow.colour if is_lit else look.muted
        painter.setPen(
            pen(colour, 2.5 if is_lit else 1.5, 1 if is_lit else 0.5, 0 if arrow.is_open else 2)
        )
        draw_arrow(painter, [line.p1(), line.p2()], head=9)
        if arrow.is_in_use and is_moving:
            painter.setPen(pen(colour, 7))
            for dot in range(3):
                painter.drawPoint(line.pointAt((time.perf_counter() + dot) / 3 * 2 % 1 * 0.9))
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
        if self._frame:
            self._renew_backdrop(self._frame)
        return next(filter(None, (card.unit_at(point) for card in self.cards)), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        unit = self.unit_at(event.position())
        text = self.latest.describe(unit) if unit and self.latest else ""
        self.setCursor(Qt.CursorShape.PointingHandCursor if unit else Qt.CursorShape.ArrowCursor)
        QToolTip.showText(event.globalPosition().toPoint(), tooltip(text) or self.toolTip(), self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if unit := self.unit_at(event.position()):
            self.chosen = unit
            self.update()
            self.unit_clicked.emit(unit)
