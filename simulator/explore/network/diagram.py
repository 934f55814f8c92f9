"""NET 1 and NET 2, with what is flowing into them and between them."""

import time
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from simulator.explore.model.frames import Frame
from simulator.explore.model.passing import Passing, Unit
from simulator.explore.model.pathways import REFRESHING, TRANSFER
from simulator.explore.network.card import NetworkCard
from simulator.widgets import theme
from simulator.widgets.drawing import CENTRE, bold, canvas, pen, small, write
from simulator.widgets.parts import tooltip

_WORLD, _BETWEEN = 92, 116  # pixels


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
        self.passing: Passing | None = None
        self.cards: list[NetworkCard] = []
        self.chosen: Unit | None = None
        self._frame: Frame | None = None
        self._arrows: list[_Arrow] = []
        self._backdrop, self._backdrop_key = QPixmap(), object()
        self._picture: QPixmap | None = None
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(640, 200)

    def show_frame(self, frame: Frame) -> None:
        self._frame = frame
        self.passing, self._picture = Passing.of(frame.selected.run), None
        self.update()

    def animate(self) -> None:
        """Move the dots along the pathways that are in use."""
        for arrow in self._arrows:
            if arrow.is_in_use:
                ends = QRectF(arrow.line.p1(), arrow.line.p2()).normalized()
                self.update(ends.adjusted(-5, -5, 5, 5).toRect())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.passing is None or self._frame is None:
                painter.fillRect(self.rect(), theme.current().page)
                return
            self._renew_backdrop(self.passing)
            if self._picture is None:
                self._picture = self._painted(self.passing, self._frame)
            painter.drawPixmap(0, 0, self._picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for arrow in self._arrows:
                if arrow.is_in_use and self._frame.moving:
                    painter.setPen(pen(arrow.colour, 7))
                    for dot in range(3):
                        painter.drawPoint(
                            arrow.line.pointAt((time.perf_counter() + dot) / 3 * 2 % 1 * 0.9)
                        )

    def _renew_backdrop(self, passing: Passing) -> None:
        sizes, look = passing.run.settings.sizes, theme.current()
        if (key := (sizes, self.size(), look, self.devicePixelRatio())) == self._backdrop_key:
            return
        width = (self.width() - _WORLD - _BETWEEN) // 2
        self.cards = [
            NetworkCard(number, sizes, QRectF(left, 0, width, self.height()))
            for number, left in ((1, _WORLD), (2, self.width() - width))
        ]
        self._backdrop, self._backdrop_key, self._picture = canvas(self, look.page), key, None
        with QPainter(self._backdrop) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for card in self.cards:
                card.paint_frame(painter, self.font())

    def _painted(self, passing: Passing, frame: Frame) -> QPixmap:
        picture, self._arrows = self._backdrop.copy(), self._flows(passing, frame)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for card in self.cards:
                card.paint_activity(painter, self.font(), passing)
                card.paint_branch(painter, self.font(), frame.selected.title)
            for arrow in self._arrows:
                self._paint_arrow(painter, arrow)
            if self.chosen:
                self.cards[self.chosen.network - 1].paint_ring(painter, self.chosen)
        return picture

    def _flows(self, passing: Passing, frame: Frame) -> list[_Arrow]:
        run, look = passing.run, theme.current()
        left, right = self.cards[0].area.right() + 8, self.cards[1].area.left() - 8
        upper, lower = 0.3 * self.height(), 0.7 * self.height()
        stage = "" if frame.waiting else run.stage
        generated = passing.kind if not passing.is_resting(3 - passing.learner) else ""
        learned = run.schedule.phases[run.phase - 1].learn if stage == "learning" else ()
        material = passing.material or next(iter(learned), "")
        colour = look.colour(frame.selected.colour_of(material) if material else None).name()
        refreshes = REFRESHING.is_open(run)
        return [
            _Arrow(
                QLineF(4, lower, _WORLD - 8, lower),
                "Real items",
                passing.item or ("rehearsed" if passing.kind == "rehearsal" else ""),
                colour,
                True,
                bool(learned),
            ),
            _Arrow(
                QLineF(left, upper, right, upper),
                "Transfer",
                generated if passing.learner == 2 else "",
                look.ink,
                TRANSFER.is_open(run),
                stage == "transfer",
            ),
            _Arrow(
                QLineF(right, lower, left, lower),
                "Refreshing",
                generated if passing.learner == 1 else "",
                look.ink,
                refreshes,
                refreshes and run.progress[-1].interleaved > 0 and stage == "learning",
            ),
        ]

    def _paint_arrow(self, painter: QPainter, arrow: _Arrow) -> None:
        look, line = theme.current(), arrow.line
        is_lit = arrow.is_in_use or bool(arrow.carries)
        colour = QColor(arrow.colour if is_lit else look.muted)
        alpha, back = 1 if is_lit else 0.5, -9 if line.dx() > 0 else 9
        painter.setPen(pen(colour, 3 if arrow.carries else 1.5, alpha, 0 if arrow.is_open else 2))
        painter.drawLine(line)
        head = [line.p2() + QPointF(back, -6), line.p2(), line.p2() + QPointF(back, 6)]
        painter.setPen(pen(colour, 3 if arrow.carries else 1.5, alpha))
        painter.drawPolyline(QPolygonF(head))
        room = QRectF(min(line.x1(), line.x2()) - 6, line.y1() - 28, line.length() + 12, 20)
        painter.setFont(bold(self.font()) if is_lit else self.font())
        write(painter, room, arrow.name, look.ink if is_lit else look.muted, CENTRE)
        painter.setFont(small(self.font()))
        text = arrow.carries or ("" if arrow.is_open else "cut")
        write(painter, room.translated(0, 36), text, colour, CENTRE)

    def unit_at(self, point: QPointF) -> Unit | None:
        return next(filter(None, (card.unit_at(point) for card in self.cards)), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        # A new picture may have other sizes, and its layout is not known until it is painted.
        unit = self.unit_at(event.position()) if self._picture else None
        text = self.passing.describe(unit) if unit and self.passing else ""
        self.setCursor(Qt.CursorShape.PointingHandCursor if unit else Qt.CursorShape.ArrowCursor)
        QToolTip.showText(event.globalPosition().toPoint(), tooltip(text), self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if unit := self.unit_at(event.position()):
            self.chosen, self._picture = unit, None
            self.update()
            self.unit_clicked.emit(unit)
