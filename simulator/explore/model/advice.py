"""What to tell the user about a run, with the change of settings that would follow the advice."""

from typing import Any, NamedTuple

from engine import Settings, Simulation
from engine.history import MAX_CONDITIONS
from engine.simulation import find_equal_cues
from simulator.explore.model.frames import HistoryFrame

_MOST_HIDDEN_UNITS = 1000


class Advice(NamedTuple):
    """A notice for the user, and perhaps settings that would help."""

    text: str
    settings: dict[str, Any] | None = None  # with which to start again

    @property
    def action(self) -> str:
        """The text of the button that follows the advice, or "" if there is nothing to change."""
        if not self.settings:
            return ""
        declared = Settings().declarations
        changes = (f"{declared[name].label}: {value:g}" for name, value in self.settings.items())
        return f"Start again with {', '.join(changes)}"


def on_opening(simulation: Simulation) -> Advice | None:
    """Return the first advice on a simulation that has just been opened, or None.

    In order, it looks for sequences with equal cues, for the simulation's own warnings, and for
    more conditions than can be played.
    """
    if clash := next(find_equal_cues(simulation), None):
        return Advice(*clash)
    if warnings := simulation.warnings():
        return Advice(warnings[0])
    if len(simulation.conditions) > MAX_CONDITIONS:
        return Advice(
            f"The first {MAX_CONDITIONS} conditions play here. Replications runs them all."
        )
    return None


def on_trouble(frame: HistoryFrame) -> Advice | None:
    """Return advice if the watched branch has diverged or given up on a material, or else None.

    It suggests a lower learning rate and momentum for the first, and twice the hidden units for the
    second where that is possible.
    """
    snapshot = frame.selected
    run, settings = snapshot.run, snapshot.run.settings
    if snapshot.failure:
        gentler = {
            "learning_rate": min(settings.learning_rate / 2, 0.05),
            "momentum": min(settings.momentum, 0.5),
        }
        changed = {
            name: value for name, value in gentler.items() if value != getattr(settings, name)
        }
        return Advice(f"“{snapshot.title}” has stopped. {snapshot.failure}", changed)
    for phase, progress in zip(run.schedule.phases, run.progress[:-1], strict=False):
        if phase.learn and phase.epochs is None and not progress.learned:
            names = ", ".join(phase.learn)
            text = f"“{snapshot.title}” gave up on {names} after {progress.epochs:,} epochs."
            if settings.hidden_units >= _MOST_HIDDEN_UNITS or frame.simulation.start_from:
                return Advice(text)
            larger = {"hidden_units": 2 * settings.hidden_units}
            return Advice(f"{text} A larger network may learn it.", larger)
    return None
