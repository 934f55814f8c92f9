"""Finds text that has too little room, and no tooltip in which it can be read.

Widgets that paint their own text do so through `drawing.write`, which puts whatever it shortens
into their tooltip, and raises an error where it cannot.
"""

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QTextDocumentFragment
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

SLACK = 2  # pixels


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


def clipped(window):
    """Paint a window, and list its texts that cannot be read in full."""
    window.grab()
    found = []
    for widget in window.findChildren(QWidget):
        if (
            widget.isVisible()
            and widget.window() is window
            and not isinstance(widget, QAbstractItemView)
        ):
            text, fits = text_and_fit(widget)
            if text and (not fits or is_cut_by_a_parent(widget)):
                is_in_tooltip = " ".join(text.split()) in plain(widget.toolTip())
                if not is_in_tooltip:
                    found.append(f"{type(widget).__name__}: {text[:60]}")
    return found
