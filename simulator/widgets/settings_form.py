"""A form made from the settings' declarations."""

from collections.abc import Collection, Mapping
from typing import Any

from PySide6.QtCore import QLocale, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QGridLayout, QWidget

from engine import Setting, Settings
from simulator.widgets.parts import button, label, tooltip


class _Choice(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past a field must not change it


class _Number(QDoubleSpinBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def textFromValue(self, value: float) -> str:
        return f"{value:.10f}".rstrip("0").rstrip(".")

    def validate(self, text: str, position: int) -> Any:
        return super().validate(text.replace(",", "."), position)


class _Field:
    """One setting's editor, and the button that puts its default back."""

    def __init__(self, setting: Setting[Any], form: "SettingsForm") -> None:
        self.default = default = setting.default
        self.editor: _Choice | _Number
        if isinstance(default, str | bool):
            self.editor = _Choice()
            for choice in setting.choices or (False, True):
                self.editor.addItem(_shown(choice), choice)
            self.editor.currentIndexChanged.connect(form.changed)
        else:
            self.editor = _Number(decimals=0 if isinstance(default, int) else 10)
            self.editor.setLocale(QLocale.c())
            self.editor.setRange(setting.minimum, setting.maximum)
            if isinstance(default, float):
                self.editor.setSingleStep(0.01 if 0 < default < 0.1 else 0.05)
            self.editor.valueChanged.connect(form.changed)
        self.editor.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.editor.setFixedWidth(132)
        self.editor.setAccessibleName(setting.name)
        tip = f"Reset to {_shown(default)}"
        self.reset = button("↺", lambda: self.set(default), "quiet", tip)

    def value(self) -> Any:
        if isinstance(self.editor, _Choice):
            return self.editor.currentData()
        return type(self.default)(self.editor.value())

    def set(self, value: Any) -> None:
        if isinstance(self.editor, _Choice):
            self.editor.setCurrentIndex(self.editor.findData(value))
        else:
            self.editor.setValue(value)


class SettingsForm(QWidget):
    """Every setting, or those in `names`, each with its default and where that comes from.

    `defaults` has the settings to offer, to which a simulation's plugins may have added.
    """

    changed = Signal()

    def __init__(
        self, names: Collection[str] | None = None, defaults: Settings | None = None
    ) -> None:
        super().__init__()
        self.defaults = defaults or Settings()
        self.fields: dict[str, _Field] = {}
        grid, group = QGridLayout(self), ""
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(1)
        grid.setColumnStretch(0, 1)
        for setting in self.defaults.declarations.values():
            if names is not None and setting.name not in names:
                continue
            if names is None and setting.group != group:
                group = setting.group
                heading = label(group, "strong")
                heading.setContentsMargins(0, 8, 0, 4)
                grid.addWidget(heading, grid.rowCount(), 0, 1, 3)
            field = self.fields[setting.name] = _Field(setting, self)
            name, line = label(setting.name.replace("_", " "), wrap=True), grid.rowCount()
            paper = "Paper" if setting.source.startswith("2004") else "Default"
            source = label(
                f"{paper}: {_shown(setting.default)} ({setting.source})", "hint", wrap=True
            )
            source.setContentsMargins(0, 0, 0, 6)
            for place, widget in enumerate((name, field.editor, field.reset)):
                grid.addWidget(widget, line, place)
            grid.addWidget(source, line + 1, 0, 1, 3)
            methods = self.defaults.methods_with(setting.name)
            users = f"\nUsed by: {', '.join(methods)}." if methods else ""
            for widget in name, field.editor, source:
                widget.setToolTip(tooltip(setting.description + users))
        grid.setRowStretch(grid.rowCount(), 1)
        self.changed.connect(self._offer_resets)
        self.set_values({name: field.default for name, field in self.fields.items()})

    def values(self) -> dict[str, Any]:
        """Each within its own bounds. `Settings.updated` checks them together."""
        return {name: field.value() for name, field in self.fields.items()}

    def set_values(self, values: Mapping[str, Any]) -> None:
        """Settings that the form does not show are ignored. `changed` is not emitted."""
        with QSignalBlocker(self):
            for name in self.fields.keys() & values.keys():
                self.fields[name].set(values[name])
        self._offer_resets()

    def _offer_resets(self) -> None:
        for field in self.fields.values():
            field.reset.setEnabled(field.value() != field.default)


def _shown(value: Any) -> str:
    return ("no", "yes")[value] if isinstance(value, bool) else str(value)
