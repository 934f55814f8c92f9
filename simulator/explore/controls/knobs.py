"""The four sliders, and the means by which any control changes a setting of the run."""

from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine import Run
from engine.simulation import SettingsInUse
from simulator.explore.model.player import Player
from simulator.explore.playback import Playback
from simulator.widgets.parts import column, label, row, slider, tooltip

STOPS: dict[str, tuple[float, ...]] = {
    "pseudopatterns": (0, 1, 2, 3, 5, 10, 20, 40, 100),
    "reverberations": (0, 1, 2, 3, 5, 10, 20),
    "hidden_units": (2, 5, 10, 20, 35, 50, 75, 100, 200),
    "learning_rate": (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5),
}
_NO_LESION = (
    "This branch had to start from the beginning, so it lacks the lesion of the one beside it. To "
    "compare like with like, go back to that moment and lesion it too."
)


class Tuner(QObject):
    """Applies changed settings at once, and tells the controls what the watched run has.

    Of the changes that come while one is being made, only the latest are kept.
    """

    settled = Signal()  # the controls should now show `run.settings` and `in_use`

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self._playback = playback
        self._wanted: dict[str, Any] = {}
        self._shown: tuple[object, ...] | None = None
        self.in_use: set[str] = set()  # the settings that have an effect
        playback.ticked.connect(self._tick)

    @property
    def run(self) -> Run:
        """The watched run, as the latest frame has it."""
        return self._playback.frame.selected.run

    @property
    def is_settled(self) -> bool:
        """Whether every change has been made, and the controls show the run's values."""
        return self._shown is not None

    def set(self, name: str, value: Any) -> None:
        """Ask the player for a branch in which a setting has this value, once it is free."""
        self._wanted[name], self._shown = value, None
        self._tick()

    def refresh(self) -> None:
        """Have the controls show the run's values again, after a change that came to nothing."""
        self._shown = None

    def _tick(self) -> None:
        """Send any waiting changes to the player, once it has answered the earlier ones.

        With none waiting, update `in_use` and emit `settled`, if a change has just been made or the
        watched run has other settings than the controls show.
        """
        if self._shown is None and not self._playback.is_answered:
            return
        if self._wanted:
            wanted, self._wanted = self._wanted, {}
            self._playback.do(partial(Player.try_settings, **wanted), self._announce)
            return
        run = self.run
        shown = run.settings, run.simulation, run.condition
        if self._shown is None or any(a is not b for a, b in zip(shown, self._shown, strict=True)):
            self._shown = shown
            in_use = SettingsInUse.at_present(run)
            self.in_use = set(filter(in_use.acts, run.settings.declarations))
            self.settled.emit()

    def _announce(self, has_lost_a_lesion: bool) -> None:
        """Signal that the run was edited, and tell the user if the new branch lacks a lesion."""
        self._playback.edited.emit()
        if has_lost_a_lesion:
            self._playback.failed.emit(_NO_LESION)


class Knob(QWidget):
    """A slider for one setting. It stops at round values, and at the run's own."""

    def __init__(self, tuner: Tuner, name: str) -> None:
        super().__init__()
        self._tuner, self._name = tuner, name
        self._setting = tuner.run.settings.declarations[name]
        self.stops = STOPS[name]
        self.text, self.slider = label(role="small"), slider(self._setting.label, 1)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.slider.valueChanged.connect(self._move)
        tuner.settled.connect(self._show_run)
        self.setLayout(column(self.text, self.slider, spacing=0))

    @property
    def value(self) -> float:
        """The setting's value at the slider's position."""
        return self.stops[self.slider.value()]

    def _move(self) -> None:
        """Show the slider's new value, and ask for a branch that has it."""
        self._show_value()
        self._tuner.set(self._name, self.value)

    def _show_run(self) -> None:
        """Set the slider to the watched run's value, and disable it if it has no effect there.

        A value between the slider's stops gets a stop of its own.
        """
        value = getattr(self._tuner.run.settings, self._name)
        if not (self.slider.isSliderDown() and value in self.stops):
            self.stops = tuple(sorted({*STOPS[self._name], value}))
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(len(self.stops) - 1)
            self.slider.setValue(self.stops.index(value))
        self.setEnabled(acts := self._name in self._tuner.in_use)
        self._show_value()
        tip = self._setting.description if acts else "It has no effect in the watched branch."
        for widget in self.text, self.slider:
            widget.setToolTip(tooltip(tip))

    def _show_value(self) -> None:
        """Write the setting's name above the slider, with its value or, if disabled, "unused"."""
        value = f"{self.value:g}" if self.isEnabled() else "unused"
        self.text.setText(f"{self._setting.label}: {value}")


class Knobs(QWidget):
    """The four sliders in a row."""

    def __init__(self, tuner: Tuner) -> None:
        super().__init__()
        self.knobs = {name: Knob(tuner, name) for name in STOPS}
        layout = row(spacing=14)
        for knob in self.knobs.values():
            layout.addWidget(knob, 1)
        self.setLayout(layout)
