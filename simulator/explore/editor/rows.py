"""The rows of the simulation's form: one for each material, and one for each phase."""

from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from engine import Phase
from engine.materials import Sequence, spelling
from simulator.widgets.parts import button, column, label, row, tick_box, tooltip, without_shortcut

_MOST_EDITED = 2000  # symbols of a material
_LONGEST_LIST = 30  # letters
_ENDS = {"until mastered": "mastery", "to the criterion": "criterion", "for": None}


class FormRow(QWidget):
    """A part of the form that says when it has been edited."""

    changed = Signal()


class MaterialRow(FormRow):
    """A material's name and its sequences. `original_name` is its name when the form opened."""

    def __init__(self, name: str, sequences: tuple[Sequence, ...]) -> None:
        super().__init__()
        self.original_name, self._original = name, sequences
        self.name = QLineEdit(name, maxLength=200)
        self.name.setAccessibleName("Name of the material")
        self.name.setFixedWidth(8 * self.fontMetrics().height())
        self.text = QPlainTextEdit(tabChangesFocus=True, placeholderText="a b c d")
        self.text.setAccessibleName("Its sequences")
        self.text.setFixedHeight(12 + min(max(2, len(sequences)), 5) * self.fontMetrics().height())
        if sum(map(len, sequences)) > _MOST_EDITED:
            self.text.setPlainText(f"{len(sequences):,} sequences: too many to edit here.")
            self.text.setEnabled(False)
        else:
            self.text.setPlainText("\n".join(" ".join(sequence) for sequence in sequences))
        self._original_text = self.text.toPlainText()
        self.name.textChanged.connect(self.changed)
        self.text.textChanged.connect(self.changed)
        self.setLayout(row(self.name, self.text))

    def __str__(self) -> str:
        """Return the material's present name."""
        return self.name.text().strip()

    def sequences(self) -> list[list[str]]:
        """Return the material's sequences as lists of symbols, one for each line that is not blank.

        If the text was not edited, they are the original ones, so a symbol with a space in it stays
        whole.
        """
        if (text := self.text.toPlainText()) == self._original_text:
            return [list(sequence) for sequence in self._original]
        return [spelling.symbols(line) for line in text.splitlines() if line.strip()]


# A phase refers to a material's row, and so follows a change of its name. A grammar has no row.
Learnable = MaterialRow | str


class PhaseRow(FormRow):
    """A phase: what it learns, when it ends, and whether it has a transfer and refreshing."""

    def __init__(self, phase: Phase, offered: Callable[[], list[Learnable]]) -> None:
        super().__init__()
        self._offered, self._until = offered, phase.until
        named = {str(material): material for material in offered()}
        self.learned = [named.get(name, name) for name in phase.learn]
        self.learn, self.menu = QPushButton(autoDefault=False), QMenu(self)
        self.learn.setMenu(self.menu)
        self.menu.aboutToShow.connect(self._list_materials)
        self.end, self.epochs = QComboBox(), QSpinBox(minimum=1, maximum=10**7, suffix=" epochs")
        for text, until in _ENDS.items():
            self.end.addItem(text, until)
        self.end.setCurrentText("for")
        if not phase.epochs:
            self.end.setCurrentIndex(self.end.findData(phase.until))
        self.epochs.setValue(phase.epochs or 100)
        self.transfer = tick_box("transfer first", phase.transfer)
        self.refreshing = tick_box("refreshing", phase.refreshing)
        for box in self.transfer, self.refreshing:
            box.toggled.connect(self.changed)
        self.end.currentIndexChanged.connect(self.changed)
        self.epochs.valueChanged.connect(self.changed)
        layout = row(label("Learn"), self.end, self.epochs, self.transfer, self.refreshing)
        layout.insertWidget(1, self.learn, 1)
        self.setLayout(layout)

    def phase(self) -> Phase:
        """Return the phase that the row describes."""
        until = self.end.currentData()
        return Phase(
            learn=tuple(map(str, self.learned)),
            until=until or self._until,
            epochs=None if until else self.epochs.value(),
            transfer=self.transfer.isChecked(),
            refreshing=self.refreshing.isChecked(),
        )

    def refresh(self) -> None:
        """Drop removed materials from the phase, and write the others' present names on its button.

        The box of epochs is enabled only if the phase lasts a fixed number of them.
        """
        self.learned = [material for material in self.learned if material in self._offered()]
        is_timed = self.end.currentData() is None
        text = ", ".join(map(str, self.learned))
        text = text or ("nothing (sleep)" if is_timed else "nothing (a transfer alone)")
        shown = text if len(text) <= _LONGEST_LIST else f"{text[:_LONGEST_LIST]}…"
        self.learn.setText(without_shortcut(shown))
        self.learn.setToolTip(tooltip(text))
        self.epochs.setEnabled(is_timed)

    def _list_materials(self) -> None:
        """Fill the menu with the materials, ticked where this phase learns them."""
        self.menu.clear()
        for material in self._offered():
            action = self.menu.addAction(without_shortcut(str(material)))
            action.setCheckable(True)
            action.setChecked(material in self.learned)
            action.triggered.connect(partial(self._toggle, material))

    def _toggle(self, material: Learnable, *_: object) -> None:
        """Add a material to those that this phase learns, or take it away, and emit `changed`."""
        if material in self.learned:
            self.learned.remove(material)
        else:
            self.learned.append(material)
        self.changed.emit()


Kind = TypeVar("Kind", bound=FormRow)


class RowList(FormRow, Generic[Kind]):
    """Rows that can be added, removed and moved up."""

    def __init__(self, rows: list[Kind], noun: str, new: Callable[[], Kind]) -> None:
        super().__init__()
        self.rows: list[Kind] = []
        self._list = column(spacing=4)
        self.add_button = button(f"Add a {noun}", lambda: self.add(new()))
        self.setLayout(column(self._list, row(self.add_button, None)))
        for made in rows:
            self.add(made)

    def add(self, made: Kind) -> None:
        """Append a row, with buttons that move it up and remove it, and emit `changed`."""
        layout = made.layout()
        assert layout
        layout.addWidget(button("↑", partial(self.move_up, made), "quiet", "Move up"))
        layout.addWidget(button("✕", partial(self.remove, made), "quiet", "Remove"))
        made.changed.connect(self.changed)
        self.rows.append(made)
        self._list.addWidget(made)
        self.changed.emit()

    def remove(self, gone: Kind) -> None:
        """Remove a row, and emit `changed`."""
        self.rows.remove(gone)
        gone.hide()
        self.changed.emit()

    def move_up(self, moved: Kind) -> None:
        """Swap a row with the one above it, if there is one, and emit `changed`."""
        if place := self.rows.index(moved):
            self._list.removeWidget(moved)
            self._list.insertWidget(self._list.indexOf(self.rows[place - 1]), moved)
            self.rows.insert(place - 1, self.rows.pop(place))
            self.changed.emit()
