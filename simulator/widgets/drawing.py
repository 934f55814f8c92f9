"""Helpers for widgets that paint themselves."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QWidget

from simulator.widgets import theme
from simulator.widgets.parts import tooltip

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter


def coloured(shares: np.ndarray, stops: tuple[str, ...]) -> np.ndarray:
    """Return RGBA for each share from 0 to 1, on a gradient through `stops`. NaN is transparent."""
    is_blank = np.isnan(shares)
    pixels = packed_colours(np.where(is_blank, 0, shares), stops)
    pixels[is_blank] = 0
    return np.ascontiguousarray(pixels)[..., None].view(np.uint8)


def packed_colours(shares: np.ndarray, stops: tuple[str, ...]) -> np.ndarray:
    """Return for each share from 0 to 1 its colour on a gradient, as RGBA packed in a uint32."""
    return _gradient(stops).take((255 * shares).astype(int), mode="clip")


@cache
def _gradient(stops: tuple[str, ...]) -> np.ndarray:
    """Return 256 packed RGBA colours that pass evenly through the stops."""
    channels = np.array([QColor(stop).getRgb() for stop in stops]).T
    places = np.linspace(0, 255, len(stops))
    levels = [np.interp(range(256), places, channel) for channel in channels]
    return np.column_stack(levels).astype(np.uint8).view(np.uint32).ravel()


def translucent(colour: str, alpha: float) -> QColor:
    """Return a colour with an opacity from 0 to 1."""
    made = QColor(colour)
    made.setAlphaF(alpha)
    return made


@lru_cache(1024)
def pen(colour: str, width: float = 1, alpha: float = 1, dashes: int = 0) -> QPen:
    """Return a round pen: solid, or dashed (1) or dotted (2). It is shared, so do not change it."""
    style = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine)[dashes]
    return QPen(translucent(colour, alpha), width, style, Qt.PenCapStyle.RoundCap)


_shortened: list[list[str]] = []  # for each widget that is being painted


@contextmanager
def noting_shortened(widget: QWidget) -> Iterator[list[str]]:
    """Yield a list that collects the texts which `write` shortens within the block.

    They then become the widget's tooltip.
    """
    texts: list[str] = []
    _shortened.append(texts)
    try:
        yield texts
    finally:
        _shortened.pop()
    widget.setToolTip(tooltip("\n".join(dict.fromkeys(texts))))


def write(
    painter: QPainter, room: QRectF, text: str, colour: str, align: Qt.AlignmentFlag = LEFT
) -> None:
    """Write a line of text in a rectangle. If it is too long it is made smaller, then shortened.

    Call it only within `noting_shortened`.
    """
    painter.setPen(pen(colour))
    if painter.fontMetrics().horizontalAdvance(text) <= room.width():
        painter.drawText(room, align, text)
        return
    font = painter.font()
    painter.setFont(fitted(font, text, room.width(), least=0.8))
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(room.width()))
    if shown != text:
        _shortened[-1].append(text)
    painter.drawText(room, align, shown)
    painter.setFont(font)


def small(font: QFont) -> QFont:
    """Return a font at nine tenths of its size."""
    smaller = QFont(font)
    smaller.setPointSizeF(0.9 * font.pointSizeF())
    return smaller


def fitted(font: QFont, text: str, width: float, least: float = 0.65) -> QFont:
    """Return a copy of a font, made smaller if need be for a text to fit a width.

    It is never less than `least` times its size.
    """
    needed, made = QFontMetricsF(font).horizontalAdvance(text), QFont(font)
    made.setPointSizeF(font.pointSizeF() * min(max(0.95 * width / max(needed, 1), least), 1))
    return made


def bold(font: QFont) -> QFont:
    """Return a semibold copy of a font."""
    heavier = QFont(font)
    heavier.setWeight(QFont.Weight.DemiBold)
    return heavier


def blank_picture(widget: QWidget, colour: str) -> QPixmap:
    """Return a picture of a widget's size and resolution, filled with a colour."""
    pixmap = QPixmap(widget.size() * widget.devicePixelRatio())
    pixmap.setDevicePixelRatio(widget.devicePixelRatio())
    pixmap.fill(QColor(colour))
    return pixmap


def draw_arrow(painter: QPainter, corners: list[QPointF], head: float = 5) -> None:
    """Draw a line through the corners with the painter's pen, and an arrowhead at the last."""
    painter.drawPolyline(QPolygonF(corners))
    back = QLineF(corners[-1], corners[-2]).unitVector()
    along = QPointF(back.dx(), back.dy()) * head
    across = QPointF(-back.dy(), back.dx()) * 0.65 * head
    line, solid = painter.pen(), painter.pen()
    solid.setStyle(Qt.PenStyle.SolidLine)
    painter.setPen(solid)
    painter.drawPolyline(
        QPolygonF([corners[-1] + along + across, corners[-1], corners[-1] + along - across])
    )
    painter.setPen(line)


@contextmanager
def painting_a_card(widget: QWidget) -> Iterator[QPainter]:
    """Paint a widget as an empty card, and yield an antialiasing painter for its contents."""
    with QPainter(widget) as painter, noting_shortened(widget):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_card(painter, QRectF(widget.rect()), theme.current().card, theme.current().rule)
        yield painter


def draw_card(painter: QPainter, area: QRectF, fill: str, edge: str) -> None:
    """Draw a rounded rectangle with these colours for its inside and its edge."""
    painter.setPen(pen(edge))
    painter.setBrush(QColor(fill))
    painter.drawRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
