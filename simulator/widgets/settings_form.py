"""A form made from the settings' declarations."""

from collections.abc import Collection, Mapping
from typing import Any

from PySide6.QtCore import QLocale, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QSizePolicy, QWidget

from engine import Setting, Settings
from simulator.widgets.parts import ChoiceBox, button, label, tooltip


class _Choice(ChoiceBox):
    """A drop-down list that ignores the mouse wheel."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the wheel, so that scrolling past a field does not change it."""
        event.ignore()


class _Number(QDoubleSpinBox):
    """A box for a number, which takes a decimal comma too and ignores the mouse wheel."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the wheel, so that scrolling past a field does not change it."""
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle a key. Enter confirms the number and leaves the box."""
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            event.accept()  # or it would also press a dialog's button
            self.clearFocus()  # so that Space plays and pauses again

    def textFromValue(self, value: float) -> str:
        """Return a number as text, without trailing zeros."""
        return f"{value:.10f}".rstrip("0").rstrip(".")

    def validate(self, text: str, position: int) -> Any:
        """Check what is typed, and read a comma as a decimal point."""
        return super().validate(text.replace(",", "."), position)


class _Field:
    """One setting's name, editor and source, and the button that puts its default back."""

    def __init__(self, setting: Setting[Any], form: "SettingsForm") -> None:
        self.setting = setting
        self.default = default = setting.default
        tip = f"{setting.description}\nIn a file or a command: {setting.name}"
        self.editor: _Choice | _Number
        if isinstance(default, str | bool):
            self.editor = _Choice(setting.name, tip=tip)
            for choice in setting.choices or (False, True):
                self.editor.addItem(_as_text(choice), choice)
            self.editor.currentIndexChanged.connect(lambda: form.announce_edit(setting.name))
        else:
            # A number counts once it is entered, and not digit by digit.
            self.editor = _Number(decimals=0 if isinstance(default, int) else 10)
            self.editor.setKeyboardTracking(False)
            self.editor.setToolTip(tooltip(tip))
            self.editor.setLocale(QLocale.c())
            self.editor.setRange(setting.minimum, setting.maximum)
            if isinstance(default, float):
                self.editor.setSingleStep(0.01 if 0 < default < 0.1 else 0.05)
            self.editor.valueChanged.connect(lambda: form.announce_edit(setting.name))
        self.editor.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.editor.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.editor.setAccessibleName(setting.name)
        self.reset = button(
            "↺", lambda: self.set(default), "quiet", f"Reset to {_as_text(default)}"
        )
        paper = "Paper" if setting.source.startswith("2004") else "Default"
        self.name = label(setting.label, wrap=True)
        self.source = label(f"{paper}: {_as_text(default)} ({setting.source})", "hint", wrap=True)
        self.source.setContentsMargins(0, 0, 0, 6)
        for widget in self.name, self.source:
            widget.setToolTip(tooltip(tip))

    def set_visible(self, is_visible: bool) -> None:
        """Show or hide the setting's name, editor, reset button and source."""
        for widget in self.name, self.editor, self.reset, self.source:
            widget.setVisible(is_visible)

    def matches(self, search: str) -> bool:
        """Return whether the setting's names, description or choices have every searched word."""
        setting = self.setting
        text = f"{setting.label} {setting.name} {setting.description} {' '.join(setting.choices)}"
        return all(word in text.casefold() for word in search.casefold().split())

    def value(self) -> Any:
        """Return the value in the editor, in the setting's own type."""
        if isinstance(self.editor, _Choice):
            return self.editor.currentData()
        return type(self.default)(self.editor.value())

    def set(self, value: Any) -> None:
        """Put a value in the editor.

        The form announces a change as an edit, unless its signals are blocked.
        """
        if isinstance(self.editor, _Choice):
            self.editor.setCurrentIndex(self.editor.findData(value))
        else:
            self.editor.setValue(value)


class SettingsForm(QWidget):
    """Every setting, or those in `names`, each with its default and where that comes from.

    `defaults` has the settings to offer, to which a simulation's plugins may have added.
    """

    changed = Signal()
    edited = Signal(str, object)  # a setting's name, and its new value

    def __init__(
        self, names: Collection[str] | None = None, defaults: Settings | None = None
    ) -> None:
        super().__init__()
        self.defaults = defaults or Settings()
        self.fields: dict[str, _Field] = {}
        self._headings: dict[str, QWidget] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(1)
        grid.setColumnStretch(0, 1)
        grid.setColumnStretch(1, 1)
        for setting in self.defaults.declarations.values():
            if names is not None and setting.name not in names:
                continue
            if names is None and setting.group not in self._headings:
                heading = self._headings[setting.group] = label(setting.group, "strong")
                heading.setContentsMargins(0, 8, 0, 4)
                grid.addWidget(heading, grid.rowCount(), 0, 1, 3)
            field = self.fields[setting.name] = _Field(setting, self)
            line = grid.rowCount()
            for place, widget in enumerate((field.name, field.editor, field.reset)):
                grid.addWidget(widget, line, place)
            grid.addWidget(field.source, line + 1, 0, 1, 3)
        grid.setRowStretch(grid.rowCount(), 1)
        self.set_values({name: field.default for name, field in self.fields.items()})

    def announce_edit(self, name: str) -> None:
        """Update the reset buttons, and emit `edited` and `changed`, unless signals are blocked."""
        if name in self.fields and not self.signalsBlocked():
            self._enable_resets()
            self.edited.emit(name, self.fields[name].value())
            self.changed.emit()

    def show_only(self, names: Collection[str], search: str = "") -> int:
        """Show the named settings that have every searched word, and return how many they are.

        All others are hidden, with the heading of any group that is left empty.
        """
        shown = [f for name, f in self.fields.items() if name in names and f.matches(search)]
        for field in self.fields.values():
            field.set_visible(field in shown)
        for group, heading in self._headings.items():
            heading.setVisible(any(field.setting.group == group for field in shown))
        return len(shown)

    def values(self) -> dict[str, Any]:
        """Return the value of each setting in the form.

        Each is within its own bounds. `Settings.updated` checks them together.
        """
        return {name: field.value() for name, field in self.fields.items()}

    def set_values(self, values: Mapping[str, Any]) -> None:
        """Put these values in the form without emitting a signal. Unknown names are ignored."""
        with QSignalBlocker(self):
            for name in self.fields.keys() & values.keys():
                if self.fields[name].value() != values[name]:  # or what is being typed is lost
                    self.fields[name].set(values[name])
        self._enable_resets()

    def _enable_resets(self) -> None:
        """Enable the reset button of each setting that differs from its default."""
        for field in self.fields.values():
            field.reset.setEnabled(field.value() != field.default)


def _as_text(value: Any) -> str:
    """Return a setting's value as text, with "yes" and "no" for True and False."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)
