"""One participant's rows of a table of trials, in the form in which a twin meets them."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

import engine
from engine.errors import InputError

START = "(start)"  # the cue of a step that has none
MAX_ITEMS, MAX_CELLS = 20_000, 200_000_000  # for one participant. Cells are answers × items


class TrialEvent(NamedTuple):
    """A question about what follows some items, or the presentation of a sequence."""

    material: str
    items: tuple[str, ...]
    is_taught: bool
    answer: str | None = None
    is_correct: bool = False


class ParticipantTrials:
    """What a participant was shown and asked, in order, and what they answered.

    Parameters
    ----------
    rows : iterable of mapping
        With the columns of a table of trials. An empty cell is None or "".

    Attributes
    ----------
    items : tuple of str
        The cues, the expected items and the options.
    taught : dict
        The sequences that were taught, by material.
    events : list of TrialEvent
        A trial's questions come before all that it teaches.
    asked : list of int
        The row of each question. A choice that was never made is no question.
    expected, answers : ndarray of int, shape (questions,)
        Places in `items`. One past the last is "don't know", or anything else that is no item.
    allowed : ndarray of bool, shape (questions, items + 1)
    """

    def __init__(self, rows: Iterable[Mapping[str, Any]]) -> None:
        steps = [_Step.of(number, row) for number, row in enumerate(rows)]
        named = (item for step in steps for item in (step.cue, step.expected, *step.options))
        self._places = {item: place for place, item in enumerate(dict.fromkeys(named))}
        self.items = tuple(self._places)
        self.events: list[TrialEvent] = []
        self.asked: list[int] = []
        for _, trial in groupby(steps, lambda step: step.trial):
            self._add_trial(list(trial))
        taught: dict[str, dict[tuple[str, ...], None]] = {step.material: {} for step in steps}
        for event in self.events:
            if event.is_taught:
                taught[event.material][event.items] = None
        self.taught = {material: tuple(own) for material, own in taught.items()}

        questions, silence = [steps[number] for number in self.asked], len(self.items)
        if silence > MAX_ITEMS or silence * len(questions) > MAX_CELLS:
            raise InputError(
                f"A participant has {silence:,} items and {len(questions):,} answers. The limits "
                f"are {MAX_ITEMS:,} items and {MAX_CELLS:,} for the product. Use fewer trials."
            )
        self.expected = np.array([self._places[step.expected] for step in questions], int)
        self.answers = np.array([self._places.get(step.answer, silence) for step in questions], int)
        self.allowed = np.ones((len(questions), silence + 1), bool)
        for allowed, step in zip(self.allowed, questions, strict=True):
            if step.options:
                allowed[:] = False
                allowed[[self._places[option] for option in step.options]] = True

    @property
    def has_recall(self) -> bool:
        """Whether any question is a recall, and not a choice."""
        return bool(self.allowed[:, -1].any())

    @cached_property
    def has_only_pairs(self) -> bool:
        """Whether every sequence that is taught is a cue and one response."""
        return all(len(items) == 2 for own in self.taught.values() for items in own)

    @cached_property
    def twin_steps(self) -> np.ndarray:
        """The events, encoded as the array of steps that `engine.Twin.follow` takes."""
        steps = engine.TwinSteps(self.items, self.taught)
        return as_steps(self.events, steps)

    def _add_trial(self, steps: list["_Step"]) -> None:
        """Add one trial to `events`: its questions, and then the sequences that it teaches.

        The questions' row numbers are added to `asked`. After a recall without feedback, the
        participant's own answer is the next cue. Taught steps that follow on form one sequence.
        """
        lessons: list[tuple[str, list[str]]] = []
        shown: tuple[str, ...] = ()
        previous = None
        for step in steps:
            goes_on = previous is not None and step.follows(previous)
            if previous and goes_on:
                # Without feedback, someone who recalls goes on from their own answer.
                is_own = previous.is_asked and not (previous.is_taught or previous.options)
                is_own &= previous.answer in self._places and not step.options
                shown = *shown, previous.answer if is_own else step.cue
            else:
                shown = (step.cue,)
            if step.is_asked:
                answer = step.answer if step.answer in self._places else None
                is_correct = answer == step.expected
                self.events.append(TrialEvent(step.material, shown, False, answer, is_correct))
                self.asked.append(step.number)
            if step.is_taught:
                is_linked = previous and previous.is_taught and previous.expected == step.cue
                if not (goes_on and is_linked):
                    lessons.append((step.material, [step.cue]))
                lessons[-1][1].append(step.expected)
            previous = step
        self.events += (TrialEvent(material, tuple(items), True) for material, items in lessons)


def as_steps(events: Iterable[TrialEvent], steps: "engine.TwinSteps") -> np.ndarray:
    """Write some events into a `TwinSteps`, and take from it the steps that are ready to run.

    A wrong answer is also noted as an error. Returns the array for `engine.Twin.follow`.
    """
    for material, items, is_taught, _, is_correct in events:
        if is_taught:
            steps.teach(material, items)
            continue
        steps.ask(material, items)
        if not is_correct:
            steps.note_error(material)
    return steps.take()


class _Step(NamedTuple):
    """One row of a table of trials."""

    number: int
    trial: Any
    material: str
    position: float
    cue: str
    expected: str
    options: tuple[str, ...]
    answer: str
    is_asked: bool
    is_taught: bool

    @classmethod
    def of(cls, number: int, row: Mapping[str, Any]) -> "_Step":
        """Read a row of a table of trials. A choice that was not answered counts as not asked.

        The answer is the expected item if, and only if, it is scored as right.
        """
        options = tuple(row["options"].split("|")) if row["options"] else ()
        answer, expected = row["answer"] or "", row["expected"]
        if row["correct"]:
            answer = expected
        elif answer == expected:
            answer = ""
        is_asked = bool(row["asked"]) and (not options or answer in options)
        place = row["trial"], row["material"], row["position"], row["cue"] or START
        return cls(number, *place, expected, options, answer, is_asked, bool(row["taught"]))

    def follows(self, other: "_Step") -> bool:
        """Return whether this step has the same material as another, and a later position."""
        return self.material == other.material and self.position > other.position
