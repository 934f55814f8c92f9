"""A session's screens in miniature, one at a time."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.errors import InputError
from human_exp.protocol import Protocol
from human_exp.protocol.item_files import load_picture
from human_exp.session.interface import BLANK, Frame
from human_exp.session.layout import MESSAGE_WIDTH, Drawing, lay_out, patch_place
from simulator.widgets.parts import button, column, label, row, slider

_WIDTH, _HEIGHT = 480, 360


class FramePreview(QWidget):
    """The screens of a session, with buttons to go through them or to skip to another kind."""

    def __init__(self) -> None:
        super().__init__()
        self.frames: Sequence[Frame] = ()
        self.miniature = _Miniature()
        self.slider, self.place = slider("Screen", 0), label("", "hint")
        self.slider.valueChanged.connect(self._draw)
        back = button("Back", lambda: self.slider.setValue(self.slider.value() - 1))
        forward = button("Next", lambda: self.slider.setValue(self.slider.value() + 1))
        self.skip = button("Next kind", self._skip)
        self.skip.setToolTip("Go to the next screen that is unlike all those before it.")
        self.setLayout(
            column(self.miniature, row(back, forward, self.skip, self.slider, self.place))
        )

    @property
    def frame(self) -> Frame:
        """The screen on show."""
        return self.miniature.frame

    def show_frames(self, frames: Sequence[Frame], protocol: Protocol | None) -> None:
        """Preview these screens of a session, and keep the slider's position among them."""
        self.frames, self.miniature.protocol = frames, protocol
        if frames:  # a passing mistake must not lose the place
            self.slider.setMaximum(len(frames) - 1)
        self._draw()

    def _skip(self) -> None:
        """Go to the next screen that is unlike all those before it.

        Screens are alike if they have the same message, marker and number of options, and both have
        a cue or neither has.
        """
        seen = set()
        for index, frame in enumerate(self.frames):
            kind = frame.message, frame.marker, bool(frame.cue), len(frame.options)
            if kind not in seen and index > self.slider.value():
                self.slider.setValue(index)
                return
            seen.add(kind)

    def _draw(self) -> None:
        """Show the screen at the slider's position, and its number."""
        index = self.slider.value()
        self.miniature.frame = self.frames[index] if index < len(self.frames) else BLANK
        self.miniature.setAccessibleDescription(self.frame.message or self.frame.text)
        self.miniature.update()
        self.place.setText(f"{index + 1} of {len(self.frames)}" if self.frames else "")


class _Miniature(QWidget):
    """One frame, laid out as on a 4:3 screen."""

    def __init__(self) -> None:
        super().__init__()
        self.frame = BLANK
        self.protocol: Protocol | None = None
        self.setFixedSize(_WIDTH, _HEIGHT)
        self.setAccessibleName("Preview of a screen")

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the frame as the participant would see it, with any photodiode patch."""
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(self.rect(), QColor("white"))
            if protocol := self.protocol:
                aspect = _WIDTH / _HEIGHT
                for drawing in lay_out(
                    self.frame, protocol.character_height, aspect, protocol.pictures
                ):
                    _paint(painter, drawing, protocol)
                if protocol.photodiode != "none":
                    x, y, side = patch_place(protocol.photodiode, aspect)
                    colour = QColor("white" if self.frame.marker else "black")
                    painter.fillRect(_box(x, y, side, side), colour)
            painter.setPen(QColor("gray"))
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))


def _paint(painter: QPainter, drawing: Drawing, protocol: Protocol) -> None:
    """Paint one text or picture of a screen, at the miniature's scale."""
    if drawing.kind == "picture":
        image = _image(protocol.pictures[drawing.content], id(protocol))
        scale = drawing.size / max(image.width(), image.height(), 1)
        painter.drawImage(
            _box(drawing.x, drawing.y, scale * image.width(), scale * image.height()), image
        )
        return
    font = QFont(protocol.font if drawing.kind == "item" else "Arial")
    font.setPixelSize(max(round(drawing.size * _HEIGHT), 1))
    painter.setFont(font)
    painter.setPen(QColor(drawing.colour))
    width = _WIDTH / _HEIGHT if drawing.kind == "item" else MESSAGE_WIDTH
    box = _box(drawing.x, drawing.y + (0.5 if drawing.rises else 0), width, 1)
    vertical = Qt.AlignmentFlag.AlignBottom if drawing.rises else Qt.AlignmentFlag.AlignVCenter
    flags = Qt.AlignmentFlag.AlignHCenter | vertical | Qt.TextFlag.TextWordWrap
    painter.drawText(box, flags, drawing.content)


def _box(x: float, y: float, width: float, height: float) -> QRectF:
    """Return a rectangle in the miniature's pixels, given its centre and size in screen heights.

    (0, 0) is the middle of the screen, and y goes up.
    """
    left, top = _WIDTH / 2 + (x - width / 2) * _HEIGHT, (0.5 - y - height / 2) * _HEIGHT
    return QRectF(left, top, width * _HEIGHT, height * _HEIGHT)


@lru_cache(maxsize=32)
def _image(path: Path, reading: int) -> QImage:
    """Load a picture at the miniature's size, or return an empty image if it is unreadable.

    The result is cached. `reading` identifies one reading of the protocol, so that a new one loads
    the file again.
    """
    try:
        picture = load_picture(path, _HEIGHT)
    except InputError:
        return QImage()
    size = picture.width, picture.height, 3 * picture.width
    return QImage(picture.tobytes(), *size, QImage.Format.Format_RGB888).copy()
