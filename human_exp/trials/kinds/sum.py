"""A sum, which keeps the participant from rehearsing."""

import string
from typing import TYPE_CHECKING

from human_exp.session.interface import BLANK, EventMarker, Frame, Question
from human_exp.session.typed_line import TypedLine
from human_exp.trials.kind import AnsweredKind
from human_exp.trials.trial import Trial

if TYPE_CHECKING:
    from human_exp.participants.participant import Participant
    from human_exp.protocol import Protocol


class Addition(AnsweredKind):
    """A warning, two numbers one after the other, and their typed sum. It logs `summed`."""

    kind: str = "sum"

    is_in_welcome = True
    texts = {
        "en": {
            "practice": "At times you will be asked to add two numbers, shown one after the "
            "other. Type their sum and press Enter.\n\nHere is one for practice.",
            "sum_warning": "Addition",
        },
        "fr": {
            "practice": "Vous devrez parfois additionner deux nombres, présentés l'un après "
            "l'autre. Tapez leur somme et appuyez sur Entrée.\n\nVoici un essai d'entraînement.",
            "sum_warning": "Addition",
        },
    }

    def run(self, trial: Trial) -> None:
        """Show two random numbers, ask for their sum, log the scored answer and give feedback.

        If the log has the answer already, the numbers are drawn but nothing is shown.
        """
        protocol, presenter = trial.protocol, trial.presenter
        choices = protocol.largest_term - protocol.smallest_term + 1
        terms = [protocol.smallest_term + int(trial.random() * choices) for _ in range(2)]
        if presenter.logged("summed"):
            return
        frames = [(Frame(message=trial.texts["sum_warning"]), protocol.warning_seconds)]
        for term in terms:
            frames.append(
                (Frame(str(term), role="term", marker=EventMarker.TERM), protocol.term_seconds)
            )
        presenter.present(frames, BLANK, kind="sum", terms=terms, **trial.place)
        expected = str(sum(terms))
        frame = Frame(
            "= ?", "typed", question=Question("sum", expected), marker=EventMarker.QUESTION
        )
        response = presenter.respond(frame, TypedLine(4, string.digits.__contains__), self.deadline)
        is_right = response["answer"].isdigit() and int(response["answer"]) == sum(terms)
        presenter.record("summed", terms=terms, correct=is_right, **trial.place, **response)
        trial.give_feedback(expected, is_right)

    @staticmethod
    def simulate(question: Question, participant: "Participant") -> str:
        """Return the simulated participant's answer to the addition problem."""
        return participant.calculate(question)

    def phrase(self) -> str:
        """Return its name in Methods, with any deadline."""
        return f"a sum{self.within_deadline()}"

    def methods(self, protocol: "Protocol") -> str:
        """Return the sentence of Methods that gives the range of the numbers added."""
        terms = f"{protocol.smallest_term} to {protocol.largest_term}"
        return f"A sum was the addition of two numbers from {terms}."
