"""A twin that gives answers of its own, and the same in front of a session's screen."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from analysis.comparison import response
from analysis.comparison.contender import Contender, Values
from analysis.comparison.trials import ParticipantTrials, TrialEvent
from human_exp.participants.participant import Participant
from human_exp.protocol import items_of
from human_exp.session.interface import DONT_KNOW, Frame, Question


def own_values(values: Values) -> dict[str, Any]:
    """Return the values without those of the response rule, `mapping` and `pace_sd`.

    What is left is what a contender's `start` gets.
    """
    applied = *response.RULE, "mapping", "pace_sd"
    return {name: value for name, value in values.items() if name not in applied}


class AnsweringTwin:
    """A contender's twin, whose answers are drawn by the response rule.

    Parameters
    ----------
    contender : Contender
    plan : ParticipantTrials
        Those of someone in the same cell, which say what there is to learn.
    values : mapping
        The contender's own, `pace`, and those of the response rule.
    seed : int

    Attributes
    ----------
    record : list
        For each question, its distances, what could be answered, and the right item's place.
    confidence : float
        The probability that its last answer had.
    """

    def __init__(
        self, contender: Contender, plan: ParticipantTrials, values: Values, seed: int
    ) -> None:
        self.plan, self.values = plan, {"contender": contender.name, **values}
        self._twin = contender.twin(plan, own_values(values), seed)
        self.learn, self.uses_answers = self._twin.learn, contender.uses_answers
        self._places = {item: place for place, item in enumerate(plan.items)}
        self._answers = *plan.items, None
        self._generator = np.random.default_rng([seed, 1])
        self.record: list[tuple[np.ndarray, np.ndarray, int]] = []
        self.confidence = 1.0

    def answer(
        self, material: str, shown: tuple[str, ...], expected: str, options: Sequence[str]
    ) -> str | None:
        """Draw the twin's answer to one question, or None for "don't know", and add it to `record`.

        Empty `options` make it a recall. The twin is then told its answer and whether that was the
        `expected` item.
        """
        predicted = self._twin.predict(material, shown)
        distances = self._twin.as_distances([predicted], len(self.plan.items))
        (answer,) = self._draw(distances, [expected], [options])
        self._twin.answered(material, answer, answer == expected)
        return answer

    def answer_all(
        self, events: list[TrialEvent], expected: list[str], options: list[Sequence[str]]
    ) -> list[str | None]:
        """Take the twin through some events, and draw its answers to all their questions at once.

        So no answer may affect a later one. `expected` and `options` have an item for each
        question. The questions are added to `record`, and None stands for "don't know".
        """
        return self._draw(self._twin.meet(events, len(self.plan.items)), expected, options)

    def _draw(
        self, distances: np.ndarray, expected: list[str], options: list[Sequence[str]]
    ) -> list[str | None]:
        """Draw an answer to each question by the response rule, with None for "don't know".

        A question with options allows only those. The questions are added to `record`, and
        `confidence` becomes the probability of the last answer.
        """
        allowed = np.ones((len(distances), len(self._answers)), bool)
        for row, own in zip(allowed, options, strict=True):
            if own:
                row[:] = False
                row[[self._places[option] for option in own]] = True
        shares = response.distribution(distances, allowed, self.values)
        places = response.draw(shares, self._generator)
        self.record += zip(distances, allowed, map(self._places.__getitem__, expected), strict=True)
        if len(places):
            self.confidence = float(shares[-1, places[-1]])
        return [self._answers[place] for place in places]


class TwinParticipant(Participant):
    """A twin in front of a session's screen, which learns what it shows and answers it.

    It gets every sum right, takes 3 s an answer, and does not change while it rests.
    """

    def __init__(self, twin: AnsweringTwin) -> None:
        super().__init__()
        self._twin = twin
        taught = reversed(twin.plan.taught.items())
        self._material_of = {sequence: name for name, own in taught for sequence in own}
        self._seen: list[str] = []  # the items of this trial that were shown
        self._said: dict[int, str] = {}  # by position, its answers that were not corrected

    def describe(self) -> dict[str, Any]:
        """Return the participant's description, with the twin's values under "model"."""
        return super().describe() | {"model": dict(self._twin.values)}

    def watch(self, frame: Frame) -> None:
        """Note the items that a frame shows, to be learned when the next trial begins.

        A frame that begins a trial has the twin learn the last trial's sequence. A correction makes
        it forget its own answers in this trial.
        """
        if frame.role == "correction":
            self._said.clear()
            if frame.cue and self._seen[-1:] != [frame.cue]:  # another partner of the same cue
                self._begin_trial()
                self._seen.append(frame.cue)
        for role, item in frame.new_items:
            if role in ("first", "cue", "term"):
                self._begin_trial()
            if role in ("first", "cue", "next") or (role == "correction" and self._seen):
                self._seen.append(item)

    def recall(self, question: Question) -> str:
        """Return the item that the twin recalls, or `DONT_KNOW`."""
        return self._respond(question, ())

    def choose(self, question: Question) -> str:
        """Return the option that the twin chooses."""
        return self._respond(question, question.options)

    def confidence(self) -> float:
        """Return the probability that the twin's last answer had under the response rule."""
        return self._twin.confidence

    def _begin_trial(self) -> None:
        """Have the twin learn the items that the last trial showed, and clear the trial's state.

        They are learned only if they are a sequence of some material, which the practice is not.
        """
        sequence, self._seen, self._said = tuple(self._seen), [], {}
        if sequence in self._material_of:
            self._twin.learn(self._material_of[sequence], sequence)

    def _respond(self, question: Question, options: Sequence[str]) -> str:
        """Return the twin's answer to a recall or, if there are options, to a choice.

        It may be `DONT_KNOW`, and in the practice it is always right. A recalled item is
        remembered, and replaces the true one as context for later positions.
        """
        *before, expected = items_of(question.sequence)[: question.position]
        if question.material not in self._twin.plan.taught:  # the practice
            return expected
        shown = tuple(self._said.get(at, item) for at, item in enumerate(before, 1))
        answer = self._twin.answer(question.material, shown, expected, options)
        if answer and not options:
            self._said[question.position] = answer
        return answer or DONT_KNOW
