"""The part of the simulation's form that has its conditions, and the settings of each."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from engine import Simulation
from engine.simulation import SettingsInUse
from simulator.widgets.parts import button, column, label, row, scrolling
from simulator.widgets.settings_form import SettingsForm

_SHARED = "All conditions"


@dataclass
class ConditionDraft:
    """A condition while it is edited. `original_name` is its name when the form opened."""

    name: str
    own: dict[str, Any]  # its settings, and any materials and phases of its own
    original_name: str | None = None


class ConditionsForm(QWidget):
    """A list of the conditions, beside the settings of the chosen one or of all."""

    changed = Signal()

    def __init__(self, simulation: Simulation) -> None:
        super().__init__()
        self._valid, self._defaults = simulation, simulation.plugins.defaults
        self.shared = dict(simulation.settings)
        self.conditions = [
            ConditionDraft(name, dict(own), name) for name, own in simulation.conditions.items()
        ]
        self.list, self.name = QListWidget(), QLineEdit(maxLength=200)
        self.list.setAccessibleName("Conditions")
        self.list.setFixedWidth(13 * self.fontMetrics().height())
        self.list.addItems([_SHARED, *simulation.conditions])
        self.name.setAccessibleName("Name of the condition")
        self.search = QLineEdit(placeholderText="Search the settings", clearButtonEnabled=True)
        self.form, self.summary = SettingsForm(defaults=self._defaults), label("", "hint", True)
        self.add_button, self.remove_button = (
            button("Add", self._add),
            button("Remove", self._remove),
        )
        left = column(self.list, row(self.add_button, self.remove_button))
        right = column(
            row(label("Name"), self.name), self.summary, self.search, scrolling(self.form)
        )
        self.setLayout(row(left, right, margin=8))
        self.list.currentRowChanged.connect(self._show_chosen)
        self.search.textChanged.connect(self._show_settings)
        self.name.textEdited.connect(self._rename)
        self.form.edited.connect(self._set)
        self.list.setCurrentRow(0)

    @property
    def chosen(self) -> ConditionDraft | None:
        """The condition that is chosen in the list, or None for "All conditions"."""
        place = self.list.currentRow()
        return self.conditions[place - 1] if place > 0 else None

    def follow(self, simulation: Simulation) -> None:
        """Keep the form's latest valid simulation, and show the settings that act in it."""
        self._valid = simulation
        self._show_settings()

    def _add(self) -> None:
        """Add a condition without settings of its own, choose it, and emit `changed`."""
        self.conditions.append(ConditionDraft(f"condition {len(self.conditions) + 1}", {}))
        self.list.addItem(self.conditions[-1].name)
        self.list.setCurrentRow(len(self.conditions))
        self.changed.emit()

    def _remove(self) -> None:
        """Remove the chosen condition, choose "All conditions", and emit `changed`."""
        place = self.list.currentRow()
        self.list.setCurrentRow(0)
        del self.conditions[place - 1]
        with QSignalBlocker(self.list):
            self.list.takeItem(place)
        self.changed.emit()

    def _rename(self, name: str) -> None:
        """Rename the chosen condition, if one is chosen, and emit `changed`."""
        if chosen := self.chosen:
            chosen.name = name.strip()
            self.list.currentItem().setText(name)
            self.changed.emit()

    def _set(self, name: str, value: Any) -> None:
        """Give a setting a value in the chosen condition, or else in all, and emit `changed`.

        A value that equals the shared or default one is removed, and so is inherited again.
        """
        values, inherited = self.shared, self._defaults.as_dict()
        if chosen := self.chosen:
            values, inherited = chosen.own, inherited | self.shared
        values[name] = value
        if value == inherited[name]:
            del values[name]
        self._show_settings()
        self.changed.emit()

    def _show_chosen(self) -> None:
        """Show the chosen condition's name and settings.

        Remove is enabled only if a condition is chosen, and it is not the only one.
        """
        chosen = self.chosen
        self.name.setText(chosen.name if chosen else _SHARED)
        self.name.setEnabled(chosen is not None)
        self.remove_button.setEnabled(chosen is not None and len(self.conditions) > 1)
        self._show_settings()

    def _show_settings(self) -> None:
        """Show the settings of the chosen condition, or the shared ones, that match the search.

        Those are shown that have an effect or are set here. A line above them lists what is set
        here.
        """
        chosen, declared = self.chosen, self._defaults.declarations
        own = chosen.own if chosen else self.shared
        self.form.set_values(self._defaults.as_dict() | self.shared | own)
        names = list(self._valid.conditions)
        if chosen and chosen.name in names:
            names = [chosen.name]
        uses = [SettingsInUse(self._valid, name) for name in names]
        inherited = self._defaults.as_dict() | (self.shared if chosen else {})
        set_here = [name for name in own if name in declared and own[name] != inherited[name]]
        # What is set here stays on show even without effect, so that it can be put back.
        offered = [name for name in declared if name in set_here or any(u.acts(name) for u in uses)]
        self.form.show_only(offered, self.search.text())
        parts = [f"{declared[name].label}: {own[name]}" for name in set_here]
        parts += [f"its own {key}, which are kept" for key in own if key not in declared]
        self.summary.setText(f"Set here: {'; '.join(parts) or 'nothing'}.")
