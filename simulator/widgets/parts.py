"""Small makers of labels, buttons and layouts. Users' text stays plain text in all of them."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QSlider,
    QWidget,
)

LayoutItem = QWidget | QLayout | None  # None is a stretch
Answer = QMessageBox.StandardButton


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Roles: heading, strong, narration, hint, error."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


def button(text: str, action: Callable[[], object], role: str = "", tip: str = "") -> QPushButton:
    """Roles: primary, quiet."""
    made = QPushButton(text)
    made.setProperty("role", role)
    made.setToolTip(tooltip(tip))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setAutoDefault(True)  # Enter presses it, since Space plays and pauses
    made.clicked.connect(lambda: action())
    return made


def slider(name: str, maximum: int, value: int = 0) -> QSlider:
    made = QSlider(Qt.Orientation.Horizontal)
    made.setAccessibleName(name)
    made.setMaximum(maximum)
    made.setPageStep(max(1, maximum // 10))
    made.setValue(value)
    return made


def set_choices(box: QComboBox, choices: list[str]) -> None:
    """Give the box these choices.

    If it has them already, its choice and open list are left alone.
    """
    if choices != [box.itemText(index) for index in range(box.count())]:
        box.clear()
        box.addItems(choices)


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is rich text, so make sure that it is, and escape it."""
    return text and f"<qt>{escape(text).replace(chr(10), '<br>')}</qt>"


def row(*parts: LayoutItem, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, margin, spacing)


def column(*parts: LayoutItem, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, margin, spacing)


def framed(layout: QLayout, role: str = "card") -> QFrame:
    """Roles: card, notice, bar, or none for no frame."""
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(layout)
    return frame


def scrolling(widget: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setWidget(widget)
    return area


def ask(parent: QWidget, question: str, answers: Answer, default: Answer) -> Answer:
    box = QMessageBox(QMessageBox.Icon.Question, "RSRN Lab", question, answers, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(default)
    answer = Answer(box.exec())
    box.deleteLater()
    return answer


def _box(
    way: QBoxLayout.Direction, parts: tuple[LayoutItem, ...], margin: int, gap: int
) -> QBoxLayout:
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
