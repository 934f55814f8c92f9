"""A matplotlib figure, rendered off the main thread to fit the widget."""

from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from simulator.tasks import Job, Task
from simulator.widgets import files
from simulator.widgets.parts import after_a_pause

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_DOTS_PER_INCH = 190  # beyond it, a small figure's text looks like a poster's


class FigureView(QWidget):
    """Shows the figure as it will be exported: on white, in its own proportions."""

    failed = Signal(str)

    def __init__(self, empty_text: str = "") -> None:
        super().__init__()
        self.figure: Figure | None = None
        self.image: QImage | None = None
        self._empty_text = empty_text
        self._rendering, self._saving = Task(self), Task(self)
        self._rendering.succeeded.connect(self._show)
        for task in self._rendering, self._saving:
            task.failed.connect(self.failed)
        self._pause_timer = after_a_pause(self, 150, self._render)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 150)

    @property
    def busy(self) -> bool:
        """Whether the figure is being drawn, or will be once resizing has paused."""
        return self._pause_timer.isActive() or self._rendering.busy

    def show_figure(self, figure: "Figure | None") -> None:
        """Start drawing a figure, or with None show the text for an empty view."""
        self.figure = figure
        self._render()

    def export(self) -> None:
        """Ask for a PNG, SVG or PDF file, and save the figure there."""
        if self.figure and (path := files.to_save(self, "Export figure", "figure", files.FIGURES)):
            self._saving.start(partial(_save, self.figure, path))

    def shut_down(self) -> None:
        """Stop the tasks that render and save the figure."""
        self._rendering.shut_down()
        self._saving.shut_down()

    def _render(self) -> None:
        """Start drawing the figure at the widget's size, in the background."""
        self._rendering.start(partial(_rendered, self.figure, self.size(), self.devicePixelRatio()))

    def _show(self, image: QImage | None) -> None:
        """Display the finished image, or with None the text for an empty view."""
        self.image = image
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Draw the figure again once resizing has paused."""
        if self.figure:
            self._pause_timer.start()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Offer to export the figure."""
        if self.figure:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Export figure…", self.export)
            menu.popup(event.globalPos())

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the figure's image in the middle, or the text for an empty view."""
        with QPainter(self) as painter:
            if self.image is None:
                painter.setPen(self.palette().placeholderText().color())
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect(), flags, self._empty_text)
                return
            size = self.image.deviceIndependentSize()
            size *= min(1, self.width() / size.width(), self.height() / size.height())
            place = QRectF(0, 0, size.width(), size.height())
            place.moveCenter(QRectF(self.rect()).center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(place.toRect(), self.image)


def _rendered(figure: "Figure | None", room: QSize, ratio: float, job: Job) -> QImage | None:
    """Return a figure as an image that fits within `room`, or None if there is no figure.

    `ratio` is the screen's device pixel ratio.
    """
    if figure is None:
        return None
    from analysis.style import save

    width, height = figure.get_size_inches()
    dots = min(room.width() / width, room.height() / height, _MOST_DOTS_PER_INCH)
    save(figure, png := BytesIO(), "png", dpi=max(dots, 30) * ratio)
    image = QImage.fromData(png.getvalue())
    image.setDevicePixelRatio(ratio)
    return image


def _save(figure: "Figure", path: Path, job: Job) -> None:
    """Write a figure to a file. This is work for a `Task`."""
    from simulator.plots.export import save_figure

    save_figure(figure, path)
