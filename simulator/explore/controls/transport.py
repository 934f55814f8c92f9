"""Play, step, the speed and the timeline."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFrame, QSizePolicy

from engine.history import START
from simulator.explore.controls.timeline import Timeline
from simulator.explore.model.narration import moment_text
from simulator.explore.model.player import Player
from simulator.explore.model.speeds import NORMAL, SPEEDS
from simulator.explore.playback import Playback
from simulator.widgets.parts import button, column, label, row, slider

# A button's text, its menu entry, its key, and what it does.
_MOVES: tuple[tuple[str, str, str, Callable[[Player], None]], ...] = (
    ("Reset", "Go back to the start", "R", lambda player: player.go_to(START)),
    ("Back", "Step back one update", "B", Player.step_back),
    ("Update", "Step one weight update", "U", Player.step_update),
    ("Epoch", "Step one epoch", "E", Player.step_epoch),
    ("Phase", "Step to the end of this transfer or phase", "P", Player.step_stage),
)


class Transport(QFrame):
    """The bar that plays and steps the run, with its timeline. `actions()` fill the Run menu."""

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self._playback = playback
        action = self._add("Play or pause", ["Space"], self._play_or_pause)
        self.buttons = {"Play": button("Play", action.trigger, "primary", "Play or pause (Space)")}
        for text, entry, key, move in _MOVES:
            action = self._add(entry, [key], partial(playback.do, move))
            self.buttons[text] = button(text, action.trigger, tip=f"{entry} ({key})")
        play, reset, *steps = self.buttons.values()

        self.speed = slider("Speed", len(SPEEDS) - 1)
        self._speed_name, self._where = label(role="hint"), label(role="hint")
        self._fit_font()
        self.speed.valueChanged.connect(self._set_speed)
        self.speed.setValue(SPEEDS.index(NORMAL))
        self._add("Faster", ["+", "="], lambda: self.speed.setValue(self.speed.value() + 1))
        self._add("Slower", ["-"], lambda: self.speed.setValue(self.speed.value() - 1))

        self.timeline = Timeline(playback)
        stepping = row(label("Step", "hint"), *steps, spacing=4)
        pace = column(self._speed_name, self.speed, spacing=0)
        layout = row(play, reset, stepping, pace, self.timeline, self._where, spacing=12)
        layout.setContentsMargins(8, 6, 4, 6)
        self.setLayout(layout)
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        playback.frame_arrived.connect(self._show_frame)
        self._show_frame()

    def changeEvent(self, event: QEvent) -> None:
        """Fit the sizes to a new font."""
        if event.type() == QEvent.Type.FontChange:
            self._fit_font()

    def _fit_font(self) -> None:
        """Fix the sizes of the parts whose words change, so that nothing shifts."""
        width, line = self.fontMetrics().horizontalAdvance, self.fontMetrics().height()
        self.buttons["Play"].setFixedSize(width("Pause") + 3 * line, 2 * line + 2)
        for widget in self.speed, self._speed_name:
            widget.setFixedWidth(width("Speed: 20 updates/s"))
        self._where.setFixedSize(width("Phase 10, 10,000 transferred"), 2 * line + 4)

    def _add(self, text: str, keys: list[str], act: Callable[[], object]) -> QAction:
        """Add to the bar an action that calls `act` on these shortcut keys, and return it."""
        action = QAction(text, self)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.triggered.connect(lambda: act())
        self.addAction(action)
        return action

    def _play_or_pause(self) -> None:
        """Pause if the latest frame shows the run moving, and otherwise play.

        It goes by the frame, as the button's label does, and not by the player's newer state.
        """
        self._playback.do(Player.pause if self._playback.frame.moving else Player.play)

    def _set_speed(self, index: int) -> None:
        """Set the player's speed to the one with this index in `SPEEDS`, and show its name."""
        self._playback.player.speed = SPEEDS[index]
        self._speed_name.setText(f"Speed: {SPEEDS[index].name}")

    def _show_frame(self) -> None:
        """Show Play or Pause, the moment, and the number of updates so far."""
        frame = self._playback.frame
        self.buttons["Play"].setText("Pause" if frame.moving else "Play")
        moment = moment_text(frame.moment, frame.axis.phases).capitalize()
        self._where.setText(f"{moment}\n{frame.selected.run.updates:,} updates")
