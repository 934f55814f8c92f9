"""Cued recall, with the cue left on the screen."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from human_exp.protocol.items import Stimulus
from human_exp.session.interface import EventMarker, Frame, Question
from human_exp.trials.kind import TypedKind, require_pairs
from human_exp.trials.trial import Trial

if TYPE_CHECKING:
    from human_exp.protocol import Protocol


class CuedRecall(TypedKind):
    """The partner of a pair is typed under its cue. It logs `recalled`."""

    kind: str = "cued"

    suits_practice = True
    texts = {
        "en": {
            "how_cued": "To test you, we show the first {item} of a pair. Type its partner and "
            "press Enter.\n\nIf you do not know, press the space bar, then Enter."
        },
        "fr": {
            "how_cued": "Pour vous tester, nous montrons le premier {item} d'une paire. Tapez son "
            "partenaire et appuyez sur Entrée.\n\n"
            "Si vous ne savez pas, appuyez sur la barre d'espace, puis sur Entrée."
        },
    }

    def run(self, trial: Trial) -> None:
        """Show the cue until its partner is typed, and score and log the answer.

        Any rating and feedback follow. What the log already has is not repeated.
        """
        cue = trial.stimulus.items[0]
        if not (answer := trial.answer_at(2)):
            trial.presenter.gap(trial.prompt("recall"))
            question = Question.about(self.kind, trial.stimulus, 2)
            frame = Frame(
                "?",
                "typed",
                trial.label,
                question=question,
                role="cue",
                cue=cue,
                marker=EventMarker.QUESTION,
            )
            response = trial.presenter.respond(frame, trial.typed_line(), self.deadline)
            answer = trial.score(trial.stimulus, 2, response)
        trial.conclude(answer, cue)

    def check(self, stimuli: Sequence[Stimulus]) -> None:
        """Refuse anything but pairs whose partner can be typed."""
        require_pairs(self.kind, stimuli)
        super().check(stimuli)

    def phrase(self) -> str:
        """Return its name in Methods, with any deadline."""
        return f"cued recall{self.within_deadline()}"

    def methods(self, protocol: "Protocol") -> str:
        """Return the sentence of Methods that explains cued recall."""
        return "In cued recall they typed the partner of a cue, which stayed on the screen."
