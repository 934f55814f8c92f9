"""A tab as a slide, and a run or a reverberation as an animation."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import (
    QBuffer,
    QIODevice,
    QMarginsF,
    QObject,
    QPoint,
    QRect,
    QSize,
    QSizeF,
    Qt,
)
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QPushButton, QWidget

from engine.errors import InputError
from engine.files.atomic import replacing
from engine.history import END
from simulator.explore.pages.page import Page
from simulator.explore.pages.reverberation import ReverberationPage
from simulator.explore.playback import Playback
from simulator.tasks import Task
from simulator.widgets import theme
from simulator.widgets.drawing import LEFT, bold, fitted
from simulator.widgets.files import figure_kind

Shots = Iterator[None]  # each step sets up one picture

_SYNTHETIC = "Synthetic data from the model."
_NO_MORE = object()
_SHOTS_OF_A_RUN = 60
_ASPECT = 16 / 9
_MARGIN = 16  # pixels
_CAPTION_LINES = 3
_FLAT_COLOURS = 24  # the most frequent, which an animation keeps exactly


class Slide(NamedTuple):
    """A part of the window in a slide's proportions, between a title and a caption."""

    view: QWidget
    title: str
    caption: str

    @classmethod
    def of(cls, page: Page) -> "Slide":
        """Return a tab as a slide, under the simulation's title and with the tab's caption.

        The caption starts by saying that the data is synthetic.
        """
        simulation = page.playback.frame.simulation
        caption = " ".join(f"{_SYNTHETIC} {page.caption}".split())
        return cls(page.figure_area, simulation.title or simulation.name, caption)

    @property
    def size(self) -> QSize:
        """The size in pixels, at 16:9. The words do not change it, so an animation has one size."""
        line = QFontMetrics(self._font).lineSpacing()
        height = self.view.height() + (2 + _CAPTION_LINES) * line + 2 * _MARGIN
        width = max(self.view.width() + 2 * _MARGIN, round(height * _ASPECT))
        return QSize(width, round(width / _ASPECT))

    @property
    def _font(self) -> QFont:
        """The caption's font, a little larger than the view's."""
        font = self.view.font()
        font.setPointSizeF(1.2 * font.pointSizeF())
        return font

    def picture(self, scale: float = 1) -> QImage:
        """Draw the slide as an image, at so many times the screen's resolution."""
        # With an alpha channel, text is smoothed in greys and not in the screen's coloured fringes.
        picture = QImage(self.size * scale, QImage.Format.Format_ARGB32_Premultiplied)
        picture.setDevicePixelRatio(scale)
        self._paint(picture)
        return picture

    def as_bytes(self, kind: str, scale: float = 2) -> bytes:
        """Return the slide as a "png" (at `scale`), "pdf" or "svg" file's contents."""
        buffer, size, dots = QBuffer(), self.size, self.view.logicalDpiX()
        buffer.open(QIODevice.OpenModeFlag.WriteOnly)
        if kind == "png":
            self.picture(scale).save(buffer, "PNG")  # type: ignore[call-overload]
        elif kind == "pdf":
            pdf = QPdfWriter(buffer)
            pdf.setResolution(dots)
            pdf.setPageSize(QPageSize(QSizeF(size) / dots, QPageSize.Unit.Inch))
            pdf.setPageMargins(QMarginsF())
            self._paint(pdf)
        else:
            svg = QSvgGenerator()
            svg.setOutputDevice(buffer)
            svg.setResolution(dots)
            svg.setSize(size)
            svg.setViewBox(QRect(QPoint(), size))
            self._paint(svg)
        return bytes(buffer.data().data())

    def save(self, path: Path) -> None:
        """Write the slide as PNG, PDF or SVG, as the file's name ends.

        Any other ending is refused.
        """
        kind = figure_kind(path)
        with replacing(path) as file:
            file.write(self.as_bytes(kind))

    def _paint(self, device: QPaintDevice) -> None:
        """Paint the title, the view without its buttons, and the caption."""
        look, size, view = theme.current(), self.size, self.view
        line = QFontMetrics(self._font).lineSpacing()
        spare = size.height() - view.height() - (2 + _CAPTION_LINES) * line
        corner = QPoint((size.width() - view.width()) // 2, spare // 2 + 2 * line)
        room = QRect(corner.x(), spare // 2, view.width(), 2 * line)
        with QPainter(device) as painter:
            painter.fillRect(QRect(QPoint(), size), QColor(look.page))
            with _without_controls(view):
                view.render(painter, corner)
            painter.setPen(QColor(look.ink))
            heading = bold(self._font)
            heading.setPointSizeF(1.25 * heading.pointSizeF())
            painter.setFont(fitted(heading, self.title, room.width()))
            painter.drawText(room, LEFT, self.title)
            room = QRect(
                corner.x(), corner.y() + view.height() + 6, view.width(), _CAPTION_LINES * line
            )
            painter.setFont(fitted(self._font, self.caption, 0.9 * _CAPTION_LINES * room.width()))
            painter.drawText(room, Qt.TextFlag.TextWordWrap, self.caption)


@contextmanager
def _without_controls(view: QWidget) -> Iterator[None]:
    """Hide a view's buttons during the block, but keep their room so that nothing shifts."""
    buttons = [button for button in view.findChildren(QPushButton) if button.isVisible()]
    for button in buttons:
        policy = button.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        button.setSizePolicy(policy)
        button.hide()
    try:
        yield
    finally:
        for button in buttons:
            button.show()


def shots_of_run(playback: Playback) -> Shots:
    """Send the player to up to 60 evenly spaced moments, yield at each, and then send it back.

    They reach as far as the run has been. A run that has not begun is first run to its end, with
    one more yield.
    """
    began = playback.frame.moment
    if not playback.frame.horizon.done and playback.frame.horizon.stage.phase == 1:
        playback.do(lambda player: player.go_to(END))
        yield
    axis, horizon = playback.frame.axis, playback.frame.horizon
    places = np.linspace(0, axis.place(horizon), _SHOTS_OF_A_RUN)[:-1]
    for moment in [*dict.fromkeys(map(axis.moment_at, places.tolist())), horizon]:
        playback.do(lambda player, moment=moment: player.go_to(moment))  # type: ignore[misc]
        yield
    playback.do(lambda player: player.go_to(began))


def shots_of_reverberation(page: ReverberationPage) -> Shots:
    """Pause the run, and yield with the tab held at each cycle in turn."""
    page.playback.do(lambda player: player.pause())
    for cycle in range(page.cycle.maximum() + 1):
        page.hold_at(cycle)
        yield


class AnimationRecorder(QObject):
    """Takes a picture whenever the page has caught up with a shot, and makes a GIF of them."""

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self._playback, self._encoding = playback, Task(self)
        self._step: Callable[[], None] | None = None
        self._encoding.succeeded.connect(lambda text: playback.informed.emit(text))
        self._encoding.failed.connect(playback.failed)
        playback.ticked.connect(self._tick)

    @property
    def busy(self) -> bool:
        """Whether an animation is being recorded or written."""
        return self._step is not None or self._encoding.busy

    def record(self, page: Page, shots: Shots, path: Path, seconds_each: float) -> None:
        """Start making a GIF of a tab, with a picture for each step of `shots`.

        A notice refuses it if another is being made, or if the name does not end in .gif. It is
        given up if the tab or the simulation is changed meanwhile.
        """
        if self.busy:
            self._playback.failed.emit("One animation is still being made.")
            return
        if path.suffix.lower() != ".gif":
            self._playback.failed.emit(f"{path}: end its name with .gif.")
            return
        playback, pictures = self._playback, list[QImage]()
        simulation = playback.frame.simulation

        def step() -> None:
            """Take a picture if the tab has caught up, and set up the next or write the file."""
            if not page.isVisible() or playback.frame.simulation is not simulation:
                self._step = None
                playback.failed.emit(
                    "The animation was given up, because the tab or the run was changed."
                )
            elif playback.is_answered and not playback.frame.moving and page.is_current:
                pictures.append(Slide.of(page).picture())
                if next(shots, _NO_MORE) is _NO_MORE:
                    self._step = None
                    self._encoding.start(lambda job: _write_gif(pictures, path, seconds_each))

        next(shots)
        self._step = step

    def shut_down(self) -> None:
        """Abandon any recording, and wait for a file that is being written."""
        self._step = None
        self._encoding.shut_down()

    def _tick(self) -> None:
        """Take the recording's next step, if one is under way."""
        if self._step:
            self._step()


def _write_gif(pictures: list[QImage], path: Path, seconds_each: float) -> str:
    """Write pictures as a looping GIF, and return a notice for the user.

    Refuses pictures of different sizes.
    """
    from PIL import Image

    frames = [
        Image.frombytes("RGB", picture.size().toTuple(), bytes(picture.constBits()), "raw", "BGRX")
        for picture in pictures
    ]
    if len({frame.size for frame in frames}) > 1:
        raise InputError("The animation was given up, because the window changed its size.")
    # One palette for all lets the file store only what changes. It is made from the distinct
    # colours, each counted once, or the background would crowd out the shades of the lettering.
    seen = np.vstack([np.asarray(frames[at]) for at in (0, len(frames) // 2, -1)])
    counted = sorted(Image.fromarray(seen).getcolors(seen.size) or [], reverse=True)
    colours = np.array([colour for _, colour in counted], np.uint8)
    shades = Image.fromarray(colours[None]).quantize(256 - _FLAT_COLOURS).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette([*colours[:_FLAT_COLOURS].ravel().tolist(), *shades][: 3 * 256])
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [1000 * seconds_each] * len(rest) + [2500]
    with replacing(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return f"Exported {path.name}."
