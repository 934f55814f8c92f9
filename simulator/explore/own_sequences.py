"""A dialog in which to type or paste sequences."""

from PySide6.QtWidgets import QComboBox, QDialog, QPlainTextEdit, QWidget

from engine import Simulation, from_lines
from engine.errors import InputError
from simulator.widgets.parts import after_a_pause, button, column, label, row

_UNITS = {
    "as it seems meant": None,
    "as words": "words",
    "as letters": "letters",
    "as typed": "typed",
}
_EXAMPLE = "the cat sat on the mat\na dog ran in the park"


class OwnSequencesDialog(QDialog):
    """A box for typed sequences. `simulation` is what they make, or None if refused."""

    def __init__(self, parent: QWidget, text: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Your own sequences")
        self.resize(560, 400)
        self.simulation: Simulation | None = None
        self.text = QPlainTextEdit(text or _EXAMPLE)
        self.text.selectAll()
        self.verdict, self.unit = label(wrap=True), QComboBox()
        for text, unit in _UNITS.items():
            self.unit.addItem(text, unit)
        self.unit.currentIndexChanged.connect(self._read)
        advice = (
            "One sequence a line, learned in that order: a poem, notes separated by spaces, or "
            "characters such as W5NGP. The first symbol of a line is its cue."
        )
        buttons = row(
            label("Read it"),
            self.unit,
            None,
            button("Cancel", self.reject),
            button("Use", self.accept, "primary"),
        )
        self.setLayout(
            column(label(advice, wrap=True), self.text, self.verdict, buttons, margin=14)
        )
        self.text.textChanged.connect(after_a_pause(self, 250, self._read).start)
        self._read()

    def accept(self) -> None:
        """Close the dialog, but only if the text makes a simulation."""
        self._read()
        if self.simulation:
            super().accept()

    def _read(self) -> None:
        """Set `simulation` from the text and show its size, or set None and show the refusal."""
        try:
            self.simulation = from_lines(
                self.text.toPlainText(), "your sequences", self.unit.currentData()
            )
        except InputError as error:
            self.simulation = None
            self.verdict.setText(str(error))
            return
        lines = [
            sequence for material in self.simulation.materials.values() for sequence in material
        ]
        summary = f"Sequences: {len(lines)}. Items: {sum(map(len, lines))}."
        self.verdict.setText(" ".join([summary, *self.simulation.warnings()[:1]]))
