"""What a kind of trial is. Each file in `kinds` defines one, and nothing else lists them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from engine.errors import InputError
from engine.files.validation import CheckedTable
from human_exp.protocol.fields import Seconds
from human_exp.protocol.items import Stimulus
from human_exp.protocol.sequences import is_picture
from human_exp.session.interface import Question

if TYPE_CHECKING:
    from human_exp.participants.participant import Participant
    from human_exp.protocol.protocol import Protocol
    from human_exp.trials.trial import Trial


class RatingScale(NamedTuple):
    """A column of numbers that a kind of trial adds, and that is analysed if a test has it."""

    column: str
    lowest: float
    highest: float


class TrialKind(CheckedTable):
    """A kind of trial. The fields of a subclass are its options in a protocol.

    A subclass needs a name, as in ``kind: str = "cued"``, and the methods `run` and `phrase`. The
    rest is optional. One that waits for an answer subclasses `AnsweredKind`, or `TypedKind` if
    items are typed. `kinds/cued.py` is a short example.

    Attributes
    ----------
    kind : str
        Its name in a protocol, and its `task` in the table of trials.
    texts : dict
        What participants read, by language and then by name. A text called "how_" and the kind's
        name is shown before the first part that has the kind. It is needed in "en" and "fr",
        unless `is_in_welcome`, and may be empty.
    presents : bool
        Whether it shows the whole sequence, and so teaches it.
    asks : bool
        Whether it asks for items. Its answers get the part's feedback, and are scored.
    follows : bool
        Whether it runs within the trial before it, after each answer or presentation.
    takes_all_of_a_cue : bool
        Whether one trial has all the sequences that share a cue, and not just one.
    suits_practice : bool
        Whether the practice sequence can be recalled with it.
    is_in_welcome : bool
        Whether the paper's opening instructions explain it.
    """

    kind: str
    texts: ClassVar[Mapping[str, Mapping[str, str]]] = {}
    presents: ClassVar[bool] = False
    asks: ClassVar[bool] = False
    follows: ClassVar[bool] = False
    takes_all_of_a_cue: ClassVar[bool] = False
    suits_practice: ClassVar[bool] = False
    is_in_welcome: ClassVar[bool] = False

    def run(self, trial: "Trial") -> None:
        """Show one trial and log it. Every kind must override this.

        When a session is resumed, leave out what the log already has. Give each `Frame` that shows
        an item its `role`, and each that asks its `question`. Robots and networks see nothing else.
        """
        raise NotImplementedError

    @staticmethod
    def simulate(question: Question, participant: "Participant") -> str:
        """Return what a robot or a network types at a question: by default, what it recalls."""
        return participant.recall(question)

    def phrase(self) -> str:
        """Return the kind's name in Methods, such as "cued recall". Every kind overrides this."""
        raise NotImplementedError

    def methods(self, protocol: "Protocol") -> str:
        """Return the sentence of Methods that explains this kind of trial. By default it is ""."""
        return ""

    def columns(self) -> dict[str, str]:
        """Return the columns that it adds to the table of trials, each with its meaning.

        By default there are none. In every trial, `run` must log a value or None for each of these
        and for no others, as in ``trial.score(..., columns={"hint": hint})``.
        """
        return {}

    def scale(self) -> RatingScale | None:
        """Return the column and the range of the rating that it collects. By default None."""
        return None

    def chance(self) -> float | None:
        """Return the share of right answers that guessing gives. By default None, for unknown."""
        return None

    def instructions(self, texts: Mapping[str, str], is_welcome_enough: bool) -> str:
        """Return what to tell the participant before their first trial of this kind.

        That is its text among the `texts`. It is "" if there is none, or if `is_welcome_enough`,
        which says that the opening instructions have explained the kind.
        """
        return "" if is_welcome_enough else texts.get(self.instructions_name(), "")

    def instructions_name(self) -> str:
        """Return the name of the text with its instructions: "how_" and the kind's name."""
        return f"how_{self.kind}"

    def check(self, stimuli: Sequence[Stimulus]) -> None:
        """Do nothing. A subclass raises `InputError` for sequences that it cannot be run with."""

    def items_given(self) -> int:
        """Return how many items of a sequence are seen before one is asked for. By default 1."""
        return 1

    def tests_learning(self) -> bool:
        """Return whether it asks for something that must have been shown. By default, `asks`."""
        return self.asks

    def characters(self, stimuli: Sequence[Stimulus]) -> Iterable[str]:
        """Return the characters, beside digits, that its answers may need. By default none."""
        return ()

    def own_items(self) -> Iterable[str]:
        """Return the items that it shows of its own, such as fixed options. By default none."""
        return ()

    def own_wording(self) -> Iterable[str]:
        """Return the texts for the screen that are set in its options. By default none."""
        return ()

    def as_written(self) -> Any:
        """Return the kind as a protocol's file has it: its name, or a dict if options are changed.

        The dict has `kind`, and each option that is not at its default.
        """
        options = self.model_dump(mode="json", exclude_defaults=True, exclude={"kind"})
        return {"kind": self.kind, **options} if options else self.kind


class AnsweredKind(TrialKind):
    """A kind of trial that waits for an answer, at most for `deadline` seconds."""

    deadline: Seconds | None = None

    def instructions(self, texts: Mapping[str, str], is_welcome_enough: bool) -> str:
        """Return the kind's instructions, with a sentence on its deadline if it has one."""
        paragraphs = [super().instructions(texts, is_welcome_enough)]
        if self.deadline:
            paragraphs.append(fill_placeholders(texts["deadline"], seconds=f"{self.deadline:g}"))
        return "\n\n".join(filter(None, paragraphs))

    def columns(self) -> dict[str, str]:
        """Return the column `timed_out` with its meaning, if it asks for items with a deadline."""
        meaning = "Whether the deadline passed. What had been typed by then is the answer."
        return {"timed_out": meaning} if self.deadline and self.asks else {}

    def within_deadline(self) -> str:
        """Return " (within N s)" to end its `phrase` with, or "" if it has no deadline."""
        return f" (within {self.deadline:g} s)" if self.deadline else ""


class TypedKind(AnsweredKind):
    """A kind of trial in which items are typed from memory."""

    asks = True

    def check(self, stimuli: Sequence[Stimulus]) -> None:
        """Refuse a sequence that has nothing after its cue, or a picture that would be typed."""
        for stimulus in stimuli:
            answers = stimulus.items[1:]
            if not answers:
                raise InputError(f"{self.kind} needs a cue and an answer, not {stimulus.items[0]}.")
            if picture := next(filter(is_picture, answers), None):
                raise InputError(f"nobody can type the picture {picture}. Ask for it by choice.")

    def characters(self, stimuli: Sequence[Stimulus]) -> Iterable[str]:
        """Return the characters of every item after the cue, since those are typed."""
        return "".join(item for stimulus in stimuli for item in stimulus.items[1:])


def fill_placeholders(text: str, **values: object) -> str:
    """Return a text with each {name} replaced by its value. Other braces stay as they are."""
    return re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), text)


def require_pairs(kind: str, stimuli: Sequence[Stimulus]) -> None:
    """Refuse any sequence that does not have exactly two items."""
    for stimulus in stimuli:
        if len(stimulus.items) != 2:
            raise InputError(f"{kind} needs pairs, and {stimulus.sequence!r:.60} is not one.")
