"""Small makers of labels, buttons and layouts. Users' text stays plain text in all of them."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QSlider,
    QStackedWidget,
    QStyle,
    QStyleOptionComboBox,
    QTabBar,
    QWidget,
)

LayoutItem = QWidget | QLayout | None  # None is a stretch
Answer = QMessageBox.StandardButton


class Label(QLabel):
    """Plain text. Where it has too little room it is shortened, and its tooltip has all of it."""

    def __init__(self, text: str, wrap: bool) -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
        self._tip = ""

    def setToolTip(self, tip: str) -> None:
        """Set the label's own tooltip, which follows its whole text where that is cut."""
        self._tip = tip
        self._update_tooltip()

    def setText(self, text: str) -> None:
        """Set the text, and put it in the tooltip if it does not fit."""
        if text != self.text():
            super().setText(text)
            self._update_tooltip()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Update the tooltip for the new size."""
        super().resizeEvent(event)
        self._update_tooltip()

    def changeEvent(self, event: QEvent) -> None:
        """Update the tooltip for a new font."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and hasattr(self, "_tip"):
            self._update_tooltip()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the text. A single line that is too long ends in an ellipsis."""
        if self.wordWrap() or "\n" in self.text() or not self._is_cut:
            super().paintEvent(event)
            return
        room = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, room.width())
        with QPainter(self) as painter:
            painter.drawText(room, self.alignment(), text)

    @property
    def _is_cut(self) -> bool:
        """Whether the text needs more room than the label has."""
        room = self.contentsRect()
        flags = Qt.TextFlag.TextWordWrap if self.wordWrap() else 0
        needed = self.fontMetrics().boundingRect(room, flags, self.text())
        return needed.width() > room.width() + 1 or needed.height() > room.height() + 1

    def _update_tooltip(self) -> None:
        """Put the whole text before the label's own tooltip, if the text is cut."""
        super().setToolTip(tooltip(self.text()) + self._tip if self._is_cut else self._tip)


class Tabs(QStackedWidget):
    """Pages whose `bar` of tabs can be placed anywhere."""

    def __init__(self) -> None:
        super().__init__()
        self.bar = QTabBar(expanding=False, usesScrollButtons=False)
        self.bar.currentChanged.connect(self.setCurrentIndex)
        self.currentChanged.connect(self._follow_page)

    def _follow_page(self, index: int) -> None:
        """Select the tab of the page on show, and take the keyboard focus out of the pages."""
        self.bar.setCurrentIndex(index)
        if (focused := self.window().focusWidget()) and self.isAncestorOf(focused):
            self.setFocus()  # or the page's first box would swallow the window's keys

    def addTab(self, page: QWidget, name: str) -> None:
        """Add a page, and a tab with its name."""
        self.addWidget(page)
        self.bar.addTab(name)

    def tabText(self, index: int) -> str:
        """Return the name of the tab at this index."""
        return self.bar.tabText(index)

    def minimumSizeHint(self) -> QSize:
        """Return the least size of the page on show. The hidden ones ask for no room."""
        page = self.currentWidget()
        return page.minimumSizeHint() if page else super().minimumSizeHint()


def after_a_pause(parent: QObject, milliseconds: int, action: Callable[[], object]) -> QTimer:
    """Return a single-shot timer that calls `action` so many milliseconds after its last start."""
    timer = QTimer(parent, singleShot=True, interval=milliseconds)
    timer.timeout.connect(action)
    return timer


class ChoiceBox(QComboBox):
    """A drop-down list that is at least so many letters wide, whatever its choices.

    A choice that is too long gets an ellipsis: in the middle if it ends in a number, which so stays
    whole. The tooltip has all of it, and then `tip`.
    """

    def __init__(self, name: str, letters: int = 12, tip: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.setMaxVisibleItems(30)
        self.currentTextChanged.connect(lambda text: self.setToolTip(tooltip(text) + tooltip(tip)))

    def shown_text(self) -> str:
        """Return the choice, shortened to the room that the closed list has for it."""
        self.initStyleOption(option := QStyleOptionComboBox())
        field = QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(*field, self).width() - 2
        text, modes = self.currentText(), Qt.TextElideMode
        mode = modes.ElideMiddle if text[-1:].isdigit() else modes.ElideRight
        return self.fontMetrics().elidedText(text, mode, room)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the closed list, with its choice shortened to fit."""
        self.initStyleOption(option := QStyleOptionComboBox())
        option.currentText = self.shown_text()
        with QPainter(self) as painter:
            self.style().drawComplexControl(
                QStyle.ComplexControl.CC_ComboBox, option, painter, self
            )
            self.style().drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Make a plain-text label.

    Its style's `role` is heading, strong, narration, hint, small or error.
    """
    made = Label(text, wrap)
    made.setProperty("role", role)
    return made


def button(text: str, action: Callable[[], object], role: str = "", tip: str = "") -> QPushButton:
    """Make a button that calls `action`. Its style's `role` is primary, quiet or none."""
    made = QPushButton(text)
    made.setProperty("role", role)
    made.setToolTip(tooltip(tip))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setAutoDefault(True)  # Enter presses it, since Space plays and pauses
    made.clicked.connect(lambda: action())
    return made


def tick_box(text: str, is_ticked: bool) -> QCheckBox:
    """Make a check box with this text, ticked or not."""
    box = QCheckBox(text)
    box.setChecked(is_ticked)
    return box


def slider(name: str, maximum: int, value: int = 0) -> QSlider:
    """Make a horizontal slider from 0 to `maximum`. Screen readers call it `name`."""
    made = QSlider(Qt.Orientation.Horizontal)
    made.setAccessibleName(name)
    made.setMaximum(maximum)
    made.setPageStep(max(1, maximum // 10))
    made.setValue(value)
    return made


def set_choices(box: QComboBox, texts: list[str]) -> None:
    """Give a drop-down list these choices. If it has them already, it is left as it is."""
    if texts != [box.itemText(index) for index in range(box.count())]:
        box.clear()
        box.addItems(texts)
        box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 24, 600))


def tooltip(text: str) -> str:
    """Return plain text as a tooltip. It is escaped, since Qt would guess whether it is HTML."""
    if not text:
        return ""
    return "<qt>" + escape(text).replace("\n", "<br>") + "</qt>"


def without_shortcut(text: str) -> str:
    """Return text for a button or a menu, in which an "&" is shown and marks no shortcut."""
    return text.replace("&", "&&")


def row(*parts: LayoutItem, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    """Lay out widgets and layouts from left to right. None is a stretch."""
    return _box(QBoxLayout.Direction.LeftToRight, parts, margin, spacing)


def column(*parts: LayoutItem, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    """Lay out widgets and layouts from top to bottom. None is a stretch."""
    return _box(QBoxLayout.Direction.TopToBottom, parts, margin, spacing)


def framed(layout: QLayout, role: str = "card") -> QFrame:
    """Put a layout in a frame. Its style's `role` is card, notice, bar, side or none."""
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(layout)
    return frame


def welcome(heading: str, text: str, *buttons: QPushButton) -> QFrame:
    """Make a card with a heading, a text and buttons, for the middle of an empty view."""
    parts = label(heading, "heading"), label(text, wrap=True), row(*buttons, None)
    card = framed(column(*parts, margin=24, spacing=14))
    across = row(None, None)
    across.insertWidget(1, card, 3)
    return framed(column(None, across, None, None), "")


def scrolling(widget: QWidget) -> QScrollArea:
    """Put a widget in a scroll area."""
    area = QScrollArea(widgetResizable=True)
    area.setWidget(widget)
    return area


def ask(parent: QWidget, question: str, answers: Answer, default: Answer) -> Answer:
    """Show a question in a message box, and return the button that was pressed."""
    box = QMessageBox(QMessageBox.Icon.Question, "RSRN Lab", question, answers, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(default)
    answer = Answer(box.exec())
    box.deleteLater()
    return answer


def confirm(parent: QWidget, question: str) -> bool:
    """Ask a question with the answers Yes and Cancel, and return whether the user said yes."""
    return ask(parent, question, Answer.Yes | Answer.Cancel, Answer.Cancel) == Answer.Yes


def offer_to_save(
    parent: QWidget,
    unsaved_work: str,
    save: Callable[[Callable[[], object]], object],
    proceed: Callable[[], object],
) -> None:
    """Offer to save the work that `unsaved_work` names, then call `proceed` unless cancelled.

    With "" nothing is asked. `save` is given `proceed`, and calls it once the work is safe.
    """
    answer = Answer.Discard
    if unsaved_work:
        answers = Answer.Save | Answer.Discard | Answer.Cancel
        answer = ask(parent, f"Save {unsaved_work} first?", answers, Answer.Save)
    if answer == Answer.Save:
        save(proceed)
    elif answer == Answer.Discard:
        proceed()


def _box(
    way: QBoxLayout.Direction, parts: tuple[LayoutItem, ...], margin: int, gap: int
) -> QBoxLayout:
    """Lay out widgets and layouts in one direction. None is a stretch."""
    box = QBoxLayout(way)
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(gap)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box
