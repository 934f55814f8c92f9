"""A rest in place of a presentation, for a control condition."""

from human_exp.session.interface import Frame
from human_exp.trials.kind import TrialKind
from human_exp.trials.trial import Trial


class Wait(TrialKind):
    """A cross stays on the screen for as long as showing the sequence would take."""

    kind: str = "wait"

    is_in_welcome = True

    def run(self, trial: Trial) -> None:
        """Show a cross for as long as presenting the sequence would take, and log a rest."""
        protocol = trial.protocol
        per_item = protocol.character_seconds + protocol.interval_seconds
        seconds = protocol.gap_seconds + len(trial.stimulus.items) * per_item
        trial.presenter.wait([(Frame("+"), 0)], seconds, **trial.place)

    def phrase(self) -> str:
        """Return its name in Methods."""
        return "a rest as long as a presentation"
