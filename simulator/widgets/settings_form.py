"""A form made from the settings' declarations."""

from collections.abc import Collection, Mapping
from typing import Any

from PySide6.QtCore import QLocale, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QGridLayout, QWidget

from engine import Settings
from engine.setting import Declaration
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

    def __init__(self, declaration: Declaration, form: "SettingsForm") -> None:
        self.default = default = declaration.default
        self.editor: _Choice | _Number
        if isinstance(default, str | bool):
            self.editor = _Choice()
            for choice in declaration.choices or (False, True):
                self.editor.addItem(_shown(choice), choice)
            self.editor.currentIndexChanged.connect(form.changed)
        else:
            self.editor = _Number(decimals=0 if isinstance(default, int) else 10)
            self.editor.setLocale(QLocale.c())
            self.editor.setRange(declaration.minimum or 0, declaration.maximum or 0)
            if isinstance(default, float):
                self.editor.setSingleStep(0.01 if 0 < default < 0.1 else 0.05)
            self.editor.valueChanged.connect(form.changed)
        self.editor.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.editor.setFixedWidth(132)
        self.editor.setAccessibleName(declaration.name)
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

    `kind` is the class of settings, which a simulation's plugins may have extended.
    """

    changed = Signal()

    def __init__(
        self, names: Collection[str] | None = None, kind: type[Settings] = Settings
    ) -> None:
        super().__init__()
        self.kind = kind
        self.fields: dict[str, _Field] = {}
        grid, group = QGridLayout(self), ""
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(1)
        grid.setColumnStretch(0, 1)
        for each in kind.declarations():
            if names is not None and each.name not in names:
                continue
            if names is None and each.group != group:
                group = each.group
                heading = label(group, "strong")
                heading.setContentsMargins(0, 8, 0, 4)
                grid.addWidget(heading, grid.rowCount(), 0, 1, 3)
            field = self.fields[each.name] = _Field(each, self)
            name, line = label(each.name.replace("_", " "), wrap=True), grid.rowCount()
            paper = "Paper" if each.source.startswith("2004") else "Default"
            source = label(f"{paper}: {_shown(each.default)} ({each.source})", "hint", wrap=True)
            source.setContentsMargins(0, 0, 0, 6)
            for place, widget in enumerate((name, field.editor, field.reset)):
                grid.addWidget(widget, line, place)
            grid.addWidget(source, line + 1, 0, 1, 3)
            users = f"\nUsed by: {', '.join(each.methods)}." if each.methods else ""
            for widget in name, field.editor, source:
                widget.setToolTip(tooltip(each.description + users))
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
