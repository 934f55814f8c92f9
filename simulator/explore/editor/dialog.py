"""The dialog around the form. What the form does not show, such as a sweep, is kept as it is."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QTabWidget, QWidget

from engine import InputError, Phase, Simulation, built_in_names
from engine.materials import letters
from engine.simulation import save_simulation
from engine.words import counted
from simulator.explore.editor.conditions import ConditionsForm
from simulator.explore.editor.rows import Learnable, MaterialRow, PhaseRow, RowList
from simulator.tasks import USERS_MISTAKES, explain
from simulator.widgets import files
from simulator.widgets.parts import (
    after_a_pause,
    button,
    column,
    framed,
    label,
    offer_to_save,
    row,
    scrolling,
    tick_box,
)

_MATERIALS = "A material is one or more sequences, one a line, with spaces between the symbols."
_PHASES = "Phases run in this order. Each can begin with a transfer from NET 1 to NET 2."


class SimulationEditor(QDialog):
    """A dialog that edits a simulation. `simulation` is None while the form is invalid."""

    used = Signal(object)  # the simulation

    def __init__(self, parent: QWidget, simulation: Simulation) -> None:
        super().__init__(parent)
        self.setWindowTitle("A simulation")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._base, self._name = simulation, simulation.name
        self.simulation: Simulation | None = simulation
        self.is_saved = True  # also while nothing has been edited
        self.title, self.description = (
            QLineEdit(simulation.title),
            QLineEdit(simulation.description),
        )
        self.description.setCursorPosition(0)
        self._had_shapes = simulation.picture == letters.SHAPE and not simulation.labels
        self.shapes = tick_box("Code letters by their shapes", self._had_shapes)
        self.materials = RowList(
            [MaterialRow(*material) for material in simulation.materials.items()],
            "material",
            lambda: MaterialRow(f"list {len(self.materials.rows) + 1}", ()),
        )
        self.phases = RowList(
            [PhaseRow(phase, self._learnable) for phase in simulation.phases],
            "phase",
            self._new_phase,
        )
        self.conditions, self.verdict = ConditionsForm(simulation), label(wrap=True)
        self.save_button = button("Save as a file…", lambda: self._save(lambda: None))
        self.use_button = button("Use", self._use, "primary")
        self._lay_out()
        self.shapes.setVisible(self._had_shapes or not (simulation.codes or simulation.grammars))

        self._pause_timer = after_a_pause(self, 200, self._read)
        for part in self.materials, self.phases, self.conditions:
            part.changed.connect(self._note_edit)
        for signal in self.title.textEdited, self.description.textEdited, self.shapes.toggled:
            signal.connect(self._note_edit)
        self._show_verdict()

    def _lay_out(self) -> None:
        """Arrange the form in two tabs above the buttons, and size the dialog to fit the screen."""
        about = QFormLayout()
        about.addRow("Title", self.title)
        about.addRow("Description", self.description)
        schedule = column(
            row(label("Materials", "strong"), None, self.shapes),
            label(_MATERIALS, "hint", wrap=True),
            self.materials,
            label("Phases", "strong"),
            label(_PHASES, "hint", wrap=True),
            self.phases,
            None,
            margin=8,
        )
        self.tabs = QTabWidget()
        self.tabs.addTab(scrolling(framed(schedule, "")), "Materials and phases")
        self.tabs.addTab(self.conditions, "Conditions and settings")
        foot = row(button("Cancel", self.reject), self.save_button, self.use_button)
        foot.insertWidget(0, self.verdict, 1)
        self.setLayout(column(about, self.tabs, foot, margin=12))
        line = self.fontMetrics().height()
        self.resize(62 * line, 40 * line)
        self.resize(self.size().boundedTo(self.screen().availableSize() * 0.92))

    def reject(self) -> None:
        """Close the dialog, after offering to save any edits."""
        offer_to_save(self, "" if self.is_saved else "the simulation", self._save, super().reject)

    def _learnable(self) -> list[Learnable]:
        """Return all that a phase can learn: the materials' rows, and the grammars' names."""
        return [*self.materials.rows, *self._base.grammars]

    def _new_phase(self) -> PhaseRow:
        """Return the row of a new phase, which learns the first material that no phase has yet."""
        taught = [material for phase in self.phases.rows for material in phase.learned]
        left = [str(material) for material in self._learnable() if material not in taught]
        return PhaseRow(Phase(learn=tuple(left[:1])), self._learnable)

    def _note_edit(self) -> None:
        """Mark the simulation as unsaved, update the phases' rows, and read the form again soon.

        A built-in simulation's name gets the ending "-edited".
        """
        self.is_saved = False
        if self._name == self._base.name and self._name in built_in_names():
            self._name += "-edited"  # so that the papers' values are not set beside it
        for phase in self.phases.rows:
            phase.refresh()
        self._pause_timer.start()

    def _read(self) -> None:
        """Set `simulation` from the form, or to None if that is invalid, and show the verdict."""
        self._pause_timer.stop()
        try:
            self.simulation = self._base.replace(**self._fields())
        except InputError as error:
            self.simulation = None
            self._say(str(error), "error")
        else:
            self.conditions.follow(self.simulation)
            self._show_verdict()

    def _show_verdict(self) -> None:
        """Say that the simulation is ready, with its numbers of phases and conditions.

        Its first warning is added, and the phases' rows are brought up to date.
        """
        assert self.simulation
        for phase in self.phases.rows:
            phase.refresh()
        made = self.simulation
        counts = counted(len(made.phases), "phase"), counted(len(made.conditions), "condition")
        self._say(" ".join([f"Ready: {' and '.join(counts)}.", *made.warnings()[:1]]), "hint")

    def _say(self, text: str, role: str) -> None:
        """Show a message at the foot of the form, as a "hint" or an "error"."""
        self.verdict.setText(text)
        self.verdict.setProperty("role", role)
        self.verdict.style().polish(self.verdict)

    def _fields(self) -> dict[str, Any]:
        """Return what the form says, as keywords for `Simulation.replace`.

        What refers to a renamed material or condition follows it. Raises `InputError` for an empty
        or repeated name, or a symbol that should have a letter's shape and has none.
        """
        base, rows, conditions = self._base, self.materials.rows, self.conditions.conditions
        _require_names("material", map(str, rows))
        _require_names("condition", (condition.name for condition in conditions))
        material_now = {made.original_name: str(made) for made in rows}
        condition_now: dict[str | None, str | None] = {
            condition.original_name: condition.name for condition in conditions
        } | {None: None}
        fields: dict[str, Any] = {
            "name": self._name,
            "title": self.title.text().strip(),
            "description": self.description.text().strip(),
            "source": base.source if self._name == base.name else "",
            "materials": {str(made): made.sequences() for made in rows},
            "phases": [phase.phase() for phase in self.phases.rows],
            "settings": self.conditions.shared,
            "conditions": {condition.name: condition.own for condition in conditions},
            "given_learned": material_now.get(base.given_learned or ""),
            "likeness": {material_now[k]: v for k, v in base.likeness.items() if k in material_now},
            "changes": [
                change.model_copy(update={"condition": condition_now[change.condition]})
                for change in base.changes
                if change.condition in condition_now
            ],
        }
        if self.shapes.isChecked():
            return fields | _with_shapes(fields["materials"])
        return fields | {"codes": {}, "picture": None} if self._had_shapes else fields

    def _use(self) -> None:
        """Emit `used` with the simulation, if the form is valid."""
        self._read()
        if self.simulation:
            self.used.emit(self.simulation)

    def _save(self, then: Callable[[], object]) -> None:
        """If the form is valid, ask for a file, save the simulation there and call `then`.

        The simulation takes the file's name. A failure is shown in the form, and `then` is not
        called.
        """
        self._read()
        if self.simulation and (path := self._ask_for_path()):
            try:
                save_simulation(self.simulation.replace(name=path.stem), path)
            except USERS_MISTAKES as error:
                self._say(explain(error), "error")
                return
            self._name, self.is_saved = path.stem, True
            self._say(f"Saved. “rsrn simulate {path.name}” runs it too.", "hint")
            then()

    def _ask_for_path(self) -> Path | None:
        """Ask where to save the simulation. Returns None if the user cancels."""
        return files.to_save(self, "Save the simulation", self._name, {"Simulation": "toml"})


def _require_names(kind: str, names: Iterable[str]) -> None:
    """Raise an InputError if any of these names is empty or occurs twice."""
    for name, count in Counter(names).items():
        if not name:
            raise InputError(f"A {kind} has no name. Give it one.")
        if count > 1:
            raise InputError(f"Two {kind}s are called {name}. Rename one.")


def _with_shapes(materials: dict[str, list[list[str]]]) -> dict[str, Any]:
    """Return a simulation's `materials`, `codes` and `picture` for letters coded by their shapes.

    The symbols are put in capitals. Refuses one that is not a single letter from A to Z.
    """
    spelled = {
        name: [list(map(letters.in_capitals, sequence)) for sequence in sequences]
        for name, sequences in materials.items()
    }
    symbols = [symbol for group in spelled.values() for sequence in group for symbol in sequence]
    for symbol in symbols:
        if symbol not in letters.capitals():
            raise InputError(
                f"{symbol!r} has no shape. Use single letters from A to Z, or untick the box."
            )
    codes = {symbol: letters.capitals()[symbol] for symbol in symbols}
    return {"materials": spelled, "codes": codes, "picture": letters.SHAPE}
