"""The run's stages as a bar. A click or a drag goes to any moment that has been reached."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from engine.history import Moment
from simulator.explore.model.narration import moment_text
from simulator.explore.playback import Playback
from simulator.widgets import theme
from simulator.widgets.drawing import (
    CENTRE,
    blank_picture,
    noting_shortened,
    pen,
    small,
    translucent,
    write,
)

_MARGIN, _TRACK, _BELOW_TRACK = 9, 7, 8  # pixels


class Timeline(QWidget):
    """A bar with a slot for each stage, filled up to the present moment."""

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self._playback = playback
        self._wanted: Moment | None = None
        self._backdrop, self._backdrop_key = QPixmap(), object()
        playback.frame_arrived.connect(self.update)
        playback.ticked.connect(self._go_where_wanted)
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Timeline")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 38)

    def x_of(self, place: float) -> float:
        """Return the x in pixels of a place on the time axis, which runs from 0 to 1."""
        return _MARGIN + place * (self.width() - 2 * _MARGIN)

    @property
    def _track_top(self) -> int:
        """The y in pixels of the top of the slots."""
        return self.height() - _TRACK - _BELOW_TRACK

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the stages, filled up to the present and faintly as far as the run has been."""
        frame, look = self._playback.frame, theme.current()
        stages = [(segment.label, segment.right) for segment in frame.axis.segments]
        if (key := (stages, self.size(), self.font(), look)) != self._backdrop_key:
            self._backdrop, self._backdrop_key = self._painted_stages(), key
        now, horizon = (self.x_of(frame.axis.place(at)) for at in (frame.moment, frame.horizon))
        middle = self._track_top + _TRACK / 2
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(look.rule))
            for end, alpha in (horizon, 0.35), (now, 1):
                painter.fillRect(QRectF(0, 0, end, self.height()), translucent(look.accent, alpha))
            painter.drawPixmap(0, 0, self._backdrop)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen(look.accent, 2.5))
            painter.setBrush(QColor(look.card))
            painter.drawEllipse(QPointF(now, middle), 6, 6)

    def _painted_stages(self) -> QPixmap:
        """Return a picture of the stages' names, each above a transparent slot."""
        look, picture = theme.current(), blank_picture(self, "transparent")
        with QPainter(picture) as painter, noting_shortened(self):
            painter.fillRect(self.rect(), QColor(look.card))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(small(self.font()))
            for segment in self._playback.frame.axis.segments:
                left = self.x_of(segment.left)
                width = self.x_of(segment.right) - self.x_of(segment.left)
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
                if label := _label_that_fits(painter, segment.label, width):
                    write(
                        painter,
                        QRectF(left, 0, width, self._track_top - 3),
                        label,
                        look.muted,
                        CENTRE,
                    )
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(Qt.GlobalColor.black)
                gap = min(3, width / 4)
                painter.drawRoundedRect(QRectF(left, self._track_top, width - gap, _TRACK), 3, 3)
        return picture

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Go to the moment under the pointer."""
        self._wanted = self._moment_at(event)
        self._go_where_wanted()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """During a drag, go to the moment under the pointer. Otherwise name it in a tooltip."""
        if event.buttons():
            self._wanted = self._moment_at(event)
            return
        text = moment_text(self._moment_at(event), self._playback.frame.axis.phases)
        QToolTip.showText(event.globalPosition().toPoint(), f"Go to {text}", self)

    def _moment_at(self, event: QMouseEvent) -> Moment:
        """Return the moment under the pointer, but none later than the run has reached."""
        frame = self._playback.frame
        place = (event.position().x() - _MARGIN) / (self.x_of(1) - _MARGIN)
        return min(frame.axis.moment_at(place), frame.horizon)

    def _go_where_wanted(self) -> None:
        """Go to the moment last pointed at, once the player has answered earlier requests."""
        if (moment := self._wanted) and self._playback.is_answered:
            self._wanted = None
            self._playback.do(lambda player: player.go_to(moment))


def _label_that_fits(painter: QPainter, label: str, width: float) -> str:
    """Return a stage's label if it fits the width, or else without "Learn", or else ""."""
    for text in label, label.removeprefix("Learn "):
        if painter.fontMetrics().horizontalAdvance(text) < width - 4:
            return text
    return ""
