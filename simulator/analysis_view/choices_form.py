"""The form that says which rows and contrasts to analyse, and how to draw the figure."""

from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from analysis.experiment.figures import FigureOptions
from analysis.scores.choices import named_values, rows_chosen
from simulator.widgets.parts import column, framed, label, scrolling

_AUTOMATIC = "automatic"
# Each field's label and example. It takes what the command's option does, with ; between several.
_CHOICES = {
    "where": ("Rows", "phase=A1,A2; rt=0.2..3"),
    "contrasts": ("Contrasts", "phase=A2,A1"),
    "labels": ("Labels", "Cond=cue; Cond:1=repeated"),
    "missing": ("No answer", "999"),
    "chance": ("Chance", "0.5"),
}
_FIGURE = {
    "x_label": ("Label of x", _AUTOMATIC),
    "y_label": ("Label of y", _AUTOMATIC),
    "title": ("Title", "none"),
    "width": ("Width, mm", _AUTOMATIC),
    "height": ("Height, mm", _AUTOMATIC),
}


class ChoicesForm(QWidget):
    """The fields that choose what is analysed and how its figure is drawn."""

    choices_changed = Signal()
    figure_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, QLineEdit] = {}
        self.factors = {"x": QComboBox(), "lines": QComboBox()}
        choices, figure = QFormLayout(), QFormLayout()
        for title, box in zip(("Along x", "In colours"), self.factors.values(), strict=True):
            box.activated.connect(self.figure_changed)
            figure.addRow(title, box)
        for form, fields in (choices, _CHOICES), (figure, _FIGURE):
            for name, (title, example) in fields.items():
                field = self.fields[name] = QLineEdit(placeholderText=example)
                field.editingFinished.connect(lambda name=name: self._edited(name))
                form.addRow(title, field)
        parts = label("What to analyse", "strong"), choices, label("Figure", "strong"), figure
        self.setLayout(column(scrolling(framed(column(*parts, None), ""))))

    def choices(self) -> dict[str, Any]:
        """Return the form's choices of what to analyse, as keywords for `open_scores`.

        They are `where`, `contrasts`, `labels`, `missing` and `chance`. Raises `InputError` for a
        field that cannot be parsed.
        """
        texts = {name: self.fields[name].text().split(";") for name in _CHOICES}
        given = {name: [*filter(None, map(str.strip, own))] for name, own in texts.items()}
        return given | {
            "where": rows_chosen(given["where"]),
            "labels": dict(named_values("Labels", "NAME=WORDS", given["labels"])),
            "chance": given["chance"][0].replace(",", ".") if given["chance"] else None,
        }

    def figure(self) -> FigureOptions:
        """Return the figure's options. Raises `InputError` for what cannot be read."""
        given = {name: self.fields[name].text().strip() for name in _FIGURE}
        given |= {name: box.currentData() for name, box in self.factors.items()}
        return FigureOptions.from_text({name: text for name, text in given.items() if text})

    def offer_factors(self, factors: list[str]) -> None:
        """Fill the lists for the figure's x axis and colours with these factors.

        A list keeps its choice if that is still among them, and otherwise goes back to "automatic".
        """
        for box in self.factors.values():
            chosen = box.currentData()
            box.clear()
            box.addItem(_AUTOMATIC, "")
            for name in factors:
                box.addItem(name, name)
            box.setCurrentIndex(max(box.findData(chosen), 0))

    def clear(self) -> None:
        """Empty every field and both lists of factors, without signalling a change."""
        self.offer_factors([])
        for field in self.fields.values():
            with QSignalBlocker(field):
                field.clear()

    def _edited(self, name: str) -> None:
        """Emit `choices_changed` or `figure_changed`, if the named field's text was edited."""
        if self.fields[name].isModified():
            self.fields[name].setModified(False)
            (self.choices_changed if name in _CHOICES else self.figure_changed).emit()
