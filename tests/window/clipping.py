"""Finds text that has too little room, and no tooltip in which it can be read.

Widgets that paint their own text do so through `drawing.write`, which puts whatever it shortens
into their tooltip, and raises an error where it cannot.
"""

import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QTextDocumentFragment
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QAbstractSpinBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QStyle,
    QStyleOptionComboBox,
    QTabBar,
    QWidget,
)

from simulator.plots.axes import NamedAxis
from simulator.plots.canvas import Canvas
from simulator.widgets import drawing
from simulator.widgets.parts import ChoiceBox
from simulator.widgets.table import TableView

SLACK = 2  # pixels
LEAST_ROWS = 4


def plain(html):
    return " ".join(QTextDocumentFragment.fromHtml(html).toPlainText().split())


def text_and_fit(widget):
    """A widget's text, and whether it has the room that this needs."""
    width = widget.fontMetrics().horizontalAdvance
    if isinstance(widget, QLabel):
        is_rich = widget.textFormat() == Qt.TextFormat.RichText
        text, room = plain(widget.text()) if is_rich else widget.text(), widget.contentsRect()
        if is_rich:
            return text, widget.heightForWidth(widget.width()) <= widget.height() + SLACK
        flags = Qt.TextFlag.TextWordWrap if widget.wordWrap() else 0
        needed = widget.fontMetrics().boundingRect(room, flags, text)
        return text, max(needed.width() - room.width(), needed.height() - room.height()) <= SLACK
    if isinstance(widget, QAbstractButton):
        is_tall_enough = widget.height() >= widget.fontMetrics().height()
        return widget.text(), is_tall_enough and widget.sizeHint().width() <= widget.width() + SLACK
    if isinstance(widget, QComboBox):
        widget.initStyleOption(option := QStyleOptionComboBox())
        part = QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField
        room = widget.style().subControlRect(*part, widget)
        return widget.currentText(), width(widget.currentText()) <= room.width()
    if isinstance(widget, QLineEdit):
        is_number = isinstance(widget.parent(), QAbstractSpinBox)
        text = widget.text() if is_number or widget.text() else widget.placeholderText()
        if widget.text() and not is_number:  # which the user can scroll through
            return text, True
        return text, width(text) <= widget.width() - (0 if is_number else 6)
    if isinstance(widget, QTabBar):
        text = " ".join(widget.tabText(at) for at in range(widget.count()))
        has_its_font = abs(widget.font().pointSizeF() - widget.window().font().pointSizeF()) < 0.2
        return text, has_its_font and widget.sizeHint().width() <= widget.width() + SLACK
    return "", True


def is_cut_by_a_parent(widget):
    area, parent = QRect(QPoint(), widget.size()), widget.parentWidget()
    while parent:
        inside = QRect(widget.mapTo(parent, QPoint()), area.size())
        room = parent.rect().adjusted(-SLACK, -SLACK, SLACK, SLACK)
        scroller = parent.parentWidget()
        if isinstance(scroller, QAbstractScrollArea) and scroller.viewport() is parent:
            return inside.right() > room.right() and not scroller.horizontalScrollBar().isVisible()
        if not room.contains(inside):
            return True
        parent = None if parent.isWindow() else scroller
    return False


def shows_that_it_is_cut(widget):
    """Text that just stops can pass for whole: "Learning rate 0" for "Learning rate 0.02"."""
    if isinstance(widget, ChoiceBox):
        return "…" in widget.shown_text()
    return not isinstance(widget, QComboBox | QAbstractButton)


def table_faults(table):
    """A table may scroll only where its text is wider than it, or its rows are many."""
    header = table.horizontalHeader()
    needed = sum(
        max(table.sizeHintForColumn(at), header.sectionSizeHint(at)) for at in range(header.count())
    )
    name = f"table of {table.model().headerData(0, Qt.Orientation.Horizontal)}"
    if table.horizontalScrollBar().isVisible() and needed <= table.viewport().width():
        yield f"{name}: it scrolls sideways needlessly"
    rows = min(len(table.rows), LEAST_ROWS)
    if table.viewport().height() < rows * table.verticalHeader().defaultSectionSize():
        yield f"{name}: it shows fewer than {rows} rows"


def labels_beyond_the_edge(canvas):
    for axis in canvas.scene().items():
        if isinstance(axis, NamedAxis) and axis.label.isVisible() and axis.labelText:
            margin = axis.label.document().documentMargin() + SLACK
            ink = axis.label.sceneBoundingRect().adjusted(margin, margin, -margin, -margin)
            if axis.orientation == "left":
                is_inside = ink.top() >= 0 and ink.bottom() <= canvas.height()
            else:
                is_inside = ink.left() >= 0 and ink.right() <= canvas.width()
            if not is_inside:
                yield f"axis: {axis.labelText}"


def touching(diagram, monkeypatch):
    """List the diagram's texts that have an arrow or a unit under them or right beside them."""
    texts = []

    def note(painter, room, text, colour, align=drawing.LEFT):
        metrics = QFontMetricsF(drawing.fitted(painter.font(), text, room.width() / 0.95, 0.8))
        area = metrics.boundingRect(room, align, text)
        texts.append((text, area.adjusted(-3, 0.25 * area.height(), 3, -0.2 * area.height())))

    with monkeypatch.context() as patch:
        for module in "card", "diagram":
            patch.setattr(f"simulator.explore.network.{module}.write", note)
        image = diagram.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    pixels = np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1)
    found = []
    for text, area in texts:
        left, top, right, bottom = area.toRect().intersected(image.rect()).getCoords()
        if text and len(np.unique(pixels[top:bottom, left:right])) > 1:
            found.append(f"{text} touches something")
    assert texts
    return found


def clipped(window):
    """Paint a window, and list its texts that cannot be read in full, and its cramped tables."""
    window.grab()
    tables = (table for table in window.findChildren(TableView) if table.isVisible())
    found = [fault for table in tables for fault in table_faults(table)]
    for canvas in filter(Canvas.isVisible, window.findChildren(Canvas)):
        found += labels_beyond_the_edge(canvas)
    for widget in window.findChildren(QWidget):
        if (
            widget.isVisible()
            and widget.window() is window
            and not isinstance(widget, QAbstractItemView)
        ):
            text, fits = text_and_fit(widget)
            if text and (not fits or is_cut_by_a_parent(widget)):
                is_in_tooltip = " ".join(text.split()) in plain(widget.toolTip())
                if not (is_in_tooltip and (fits or shows_that_it_is_cut(widget))):
                    found.append(f"{type(widget).__name__}: {text[:60]}")
    return found
