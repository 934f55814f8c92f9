"""A rating after an answer or a presentation, such as confidence."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from human_exp.protocol.fields import Name
from human_exp.session.interface import BLANK, EventMarker, Option, Question
from human_exp.session.typed_line import SingleKey
from human_exp.trials.kind import AnsweredKind, RatingScale, fill_placeholders
from human_exp.trials.trial import Trial

if TYPE_CHECKING:
    from human_exp.participants.participant import Participant
    from human_exp.protocol import Protocol

_End = Annotated[str, Field(min_length=1, max_length=30)]


class Rating(AnsweredKind):
    """A digit is pressed after each answer, before its feedback. It logs `added`.

    Attributes
    ----------
    name : str
        Its column in the table of trials.
    levels : int
        The scale runs from 1 to this.
    question : str, optional
        By default it asks how sure they are.
    ends : (str, str), optional
        The words under the lowest and the highest number.
    """

    kind: str = "rating"
    name: Name = "confidence"
    levels: int = Field(5, ge=2, le=9)
    question: Annotated[str, Field(min_length=1, max_length=120)] | None = None
    ends: tuple[_End, _End] | None = None

    follows = True
    texts = {
        "en": {
            "how_rating": "Each time, you will then be asked: {question}\n\nPress a number from 1 "
            "({lowest}) to {levels} ({highest}).",
            "rating_question": "How sure are you?",
            "rating_lowest": "not at all",
            "rating_highest": "completely",
        },
        "fr": {
            "how_rating": "À chaque fois, nous vous demanderons ensuite : {question}\n\nAppuyez "
            "sur un chiffre de 1 ({lowest}) à {levels} ({highest}), avec Maj si nécessaire.",
            "rating_question": "Quelle est votre certitude ?",
            "rating_lowest": "aucune",
            "rating_highest": "totale",
        },
    }

    def run(self, trial: Trial) -> None:
        """Ask for and log a rating of the last answer or presentation, unless it is logged."""
        number, reminder = trial.about
        added = trial.presenter.logged("added")
        if any(event["number"] == number and self.name in event["columns"] for event in added):
            return
        keys = "123456789"[: self.levels]
        wording = self._wording(trial.texts)
        captions = [wording["lowest"], *[""] * (self.levels - 2), wording["highest"]]
        frame = reminder._replace(
            message=wording["question"],
            question=Question(self.kind, keys[-1], keys=keys),
            options=tuple(map(Option, keys, captions)),
            marker=EventMarker.RATING,
        )
        response = trial.presenter.respond(frame, SingleKey(keys), self.deadline)
        value = int(response["answer"]) if response["answer"] else None
        columns = {self.name: value, f"{self.name}_seconds": response["enter"]}
        trial.presenter.record("added", number=number, columns=columns, **response)
        trial.presenter.hold(BLANK, trial.protocol.interval_seconds)

    @staticmethod
    def simulate(question: Question, participant: "Participant") -> str:
        """Return the key of the point on the scale that is nearest the participant's confidence."""
        return question.keys[round(participant.confidence() * (len(question.keys) - 1))]

    def instructions(self, texts: Mapping[str, str], is_welcome_enough: bool) -> str:
        """Return the instructions, with this rating's question and the ends of its scale."""
        text = super().instructions(texts, is_welcome_enough)
        return fill_placeholders(text, levels=self.levels, **self._wording(texts))

    def _wording(self, texts: Mapping[str, str]) -> dict[str, str]:
        """Return the texts "question", "lowest" and "highest": its own, or else the defaults."""
        lowest, highest = self.ends or (texts["rating_lowest"], texts["rating_highest"])
        question = self.question or texts["rating_question"]
        return {"question": question, "lowest": lowest, "highest": highest}

    def columns(self) -> dict[str, str]:
        """Return the meanings of its columns: the rating, and the seconds that it took."""
        return {
            self.name: f"The rating of {self.name}, from 1 to {self.levels}.",
            f"{self.name}_seconds": f"Seconds that the rating of {self.name} took.",
        }

    def scale(self) -> RatingScale:
        """Return its column, with a scale from 1 to `levels`."""
        return RatingScale(self.name, 1, self.levels)

    def own_wording(self) -> Iterable[str]:
        """Return the question and the words for the scale's ends, if its options set them."""
        return [self.question or "", *(self.ends or ())]

    def phrase(self) -> str:
        """Return its name in Methods, with what is rated and any deadline."""
        return f"a rating of {self.name}{self.within_deadline()}"

    def methods(self, protocol: "Protocol") -> str:
        """Return the sentence of Methods that gives the question and the scale."""
        asked = f' ("{self.question}")' if self.question else ""
        return (
            f"They rated {self.name}{asked} by key, from 1 to {self.levels}, before any feedback."
        )
