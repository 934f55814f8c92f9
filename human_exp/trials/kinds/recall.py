"""Serial recall: the first item is shown and taken away, and each of the others is typed."""

from typing import TYPE_CHECKING

from human_exp.protocol.sequences import is_picture
from human_exp.session.interface import EventMarker, Frame, Question
from human_exp.trials.kind import TypedKind
from human_exp.trials.trial import Trial, answer_in

if TYPE_CHECKING:
    from human_exp.protocol import Protocol


class SerialRecall(TypedKind):
    """The paper's recall. It logs `recalled` for each position, and never asks for one twice."""

    kind: str = "recall"

    suits_practice = True
    is_in_welcome = True
    texts = {
        "en": {
            "how_recall": "To test you, we show the first {item} of a {sequence}. At each question "
            "mark, type what came next and press Enter.\n\n"
            "If you do not know, press the space bar, then Enter.",
            "reminder": "You were recalling a sequence. Below are its first {item} and your "
            "answers so far.\n\nAt the question mark, go on with the next {item}.",
        },
        "fr": {
            "how_recall": "Pour vous tester, nous montrons le premier {item} d'une {sequence}. À "
            "chaque point d'interrogation, tapez ce qui suivait et appuyez sur Entrée.\n\n"
            "Si vous ne savez pas, appuyez sur la barre d'espace, puis sur Entrée.",
            "reminder": "Vous étiez en train de rappeler une séquence. Voici son premier {item} et "
            "vos réponses.\n\nAu point d'interrogation, poursuivez avec le {item} suivant.",
        },
    }

    def run(self, trial: Trial) -> None:
        """Show the cue, then ask for, score and log each later item of the sequence.

        Any rating and feedback follow each answer. A recall that is resumed goes on at the first
        unanswered position, after a reminder of the answers so far.
        """
        stimulus, label = trial.stimulus, trial.label
        items, answered = stimulus.items, len(trial.presenter.logged("recalled"))
        if not answered:
            cue = Frame(items[0], message=label, role="cue", marker=EventMarker.CUE)
            trial.present([(cue, trial.protocol.cue_seconds)], trial.prompt("recall"), kind="cue")
        for position in range(2, len(items) + 1):
            if answered and position == answered + 2:
                self._remind(trial)
            if not (answer := trial.answer_at(position)):
                question = Question.about(self.kind, stimulus, position)
                frame = Frame("?", "typed", label, question=question, marker=EventMarker.QUESTION)
                response = trial.presenter.respond(frame, trial.typed_line(), self.deadline)
                answer = trial.score(stimulus, position, response)
            trial.conclude(answer)

    def _remind(self, trial: Trial) -> None:
        """Log a reminder of the cue and the answers so far, and show it until Enter is pressed."""
        cue = trial.stimulus.items[0]
        answers = [answer_in(event) or "–" for event in trial.presenter.logged("recalled")]
        picture = cue if is_picture(cue) else ""
        so_far = (" " if trial.protocol.has_words else "").join(
            answers if picture else [cue, *answers]
        )
        trial.presenter.record("reminded", text=so_far)
        trial.presenter.proceed(Frame(so_far, "typed", trial.texts["reminder"], cue=picture))

    def phrase(self) -> str:
        """Return its name in Methods, with any deadline."""
        return f"recall{self.within_deadline()}"

    def methods(self, protocol: "Protocol") -> str:
        """Return the sentence of Methods that explains serial recall."""
        return "In a recall they saw the first {item} and typed each of the others."
