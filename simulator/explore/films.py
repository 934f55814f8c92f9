"""A view as a figure, and a run or a reverberation as an animation."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PySide6.QtCore import (
    QBuffer,
    QIODevice,
    QMarginsF,
    QObject,
    QPoint,
    QRect,
    QRectF,
    QSize,
    QSizeF,
)
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from engine.errors import InputError
from engine.files.atomic import replacing
from engine.history import END
from simulator.explore.pages.page import Page
from simulator.explore.pages.reverberation import ReverberationPage
from simulator.explore.playback import Playback
from simulator.tasks import Task
from simulator.widgets import theme
from simulator.widgets.drawing import CENTRE, small, write

Shots = Iterator[None]  # each step sets up one picture

_CAPTION = "Synthetic data from the model"
_SHOTS_OF_A_RUN = 60
_WIDEST_FILM = 1280  # pixels


def save_figure(view: QWidget, path: Path) -> None:
    """Save a view as it is on screen. Text and lines stay sharp in a PDF or an SVG."""
    buffer, size = QBuffer(), _size(view)
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    match path.suffix.lower():
        case ".png":
            _picture(view, scale=2).save(buffer, "PNG")  # type: ignore[call-overload]
        case ".pdf":
            pdf = QPdfWriter(buffer)
            pdf.setResolution(view.logicalDpiX())
            pdf.setPageSize(QPageSize(QSizeF(size) / view.logicalDpiX(), QPageSize.Unit.Inch))
            pdf.setPageMargins(QMarginsF())
            _paint(view, pdf)
        case ".svg":
            svg = QSvgGenerator()
            svg.setOutputDevice(buffer)
            svg.setResolution(view.logicalDpiX())
            svg.setSize(size)
            svg.setViewBox(QRect(QPoint(), size))
            _paint(view, svg)
        case _:
            raise InputError(f"{path}: end a picture's name with .png, .svg or .pdf.")
    with replacing(path) as file:
        file.write(buffer.data().data())


def of_the_run(playback: Playback) -> Shots:
    """Shots of the run up to the furthest that it has been, or to its end if it has not begun."""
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


def of_a_reverberation(page: ReverberationPage) -> Shots:
    page.playback.do(lambda player: player.pause())
    for cycle in range(page.cycle.maximum() + 1):
        page.hold_at(cycle)
        yield


class Camera(QObject):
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
        return self._step is not None or self._encoding.busy

    def film(
        self, view: QWidget, page: Page, shots: Shots, path: Path, seconds_each: float
    ) -> None:
        if self.busy or path.suffix.lower() != ".gif":
            cause = (
                "One animation is still being made."
                if self.busy
                else f"{path}: end its name with .gif."
            )
            self._playback.failed.emit(cause)
            return
        playback, pictures = self._playback, list[QImage]()
        simulation = playback.frame.simulation

        def step() -> None:
            if not page.isVisible() or playback.frame.simulation is not simulation:
                self._step = None
                playback.failed.emit(
                    "The animation was given up, because the tab or the run was changed."
                )
            elif playback.is_answered and not playback.frame.moving and page.is_current:
                pictures.append(_picture(view, min(1, _WIDEST_FILM / view.width())))
                if next(shots, "no more"):
                    self._step = None
                    self._encoding.start(lambda job: _write_gif(pictures, path, seconds_each))

        next(shots)
        self._step = step

    def shut_down(self) -> None:
        self._step = None
        self._encoding.shut_down()

    def _tick(self) -> None:
        if self._step:
            self._step()


def _size(view: QWidget) -> QSize:
    return view.size() + QSize(0, view.fontMetrics().height())


def _paint(view: QWidget, device: QPaintDevice) -> None:
    look, size = theme.current(), _size(view)
    with QPainter(device) as painter:
        painter.fillRect(QRect(QPoint(), size), QColor(look.page))
        view.render(painter, QPoint())
        painter.setFont(small(small(view.font())))
        room = QRectF(0, view.height(), size.width(), size.height() - view.height())
        write(painter, room, _CAPTION, look.muted, CENTRE)


def _picture(view: QWidget, scale: float) -> QImage:
    picture = QImage(_size(view) * scale, QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(scale)
    _paint(view, picture)
    return picture


def _write_gif(pictures: list[QImage], path: Path, seconds_each: float) -> str:
    from PIL import Image

    size = pictures[0].width(), pictures[0].height()
    frames = [
        # A banner that comes or goes changes a tab's height.
        Image.frombytes(
            "RGB", each.size().toTuple(), bytes(each.constBits()), "raw", "BGRX"
        ).resize(size)
        for each in pictures
    ]
    # One palette for all, from the middle and the end, lets the file store only what changes.
    sample = Image.fromarray(
        np.vstack([np.asarray(frames[at]) for at in (len(frames) // 2, -1)])
    ).quantize(128)
    first, *rest = (each.quantize(palette=sample, dither=Image.Dither.NONE) for each in frames)
    durations = [1000 * seconds_each] * len(rest) + [2500]
    with replacing(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return f"Exported {path.name}."
