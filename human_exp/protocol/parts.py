"""The tables of a protocol: parts, levels of a factor, planned contrasts and questions."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, Tag, model_validator

from engine.errors import InputError
from engine.files.validation import CheckedTable
from human_exp.protocol.fields import (
    AnyCase,
    ByShape,
    Feedback,
    Name,
    OneOrMore,
    Text,
    Texts,
    Wording,
)
from human_exp.protocol.items import Material, Where
from human_exp.trials.kind import TrialKind
from human_exp.trials.kinds import kind_from

_MAX_QUESTION = 400  # characters; it shares the screen with its answer

Presentations = Annotated[int, Field(ge=0, le=1000)]
Hours = Annotated[float, Field(ge=0, le=10_000)]
TrialKinds = Annotated[
    tuple[
        Annotated[TrialKind, BeforeValidator(kind_from), PlainSerializer(TrialKind.as_written)], ...
    ],
    Field(max_length=6),
]

_FILLER_ADVICE = ' A filler task has trials = ["sum"] and seconds, and a rest has minutes.'
_OF_ANY_BLOCK = {"material", "where", "order", "trials", "blocks", "feedback"}
_FIELDS_OF_KIND = {
    "blocks": _OF_ANY_BLOCK
    | {"criterion", "until_perfect", "show_again", "test", "test_trials", "test_feedback"}
    | {"seconds"},
    "test": _OF_ANY_BLOCK,
    "rest": {"minutes"},
    "leave": {"hours"},
}


class Part(CheckedTable):
    """A stretch of a session: blocks of trials, a test, a rest or the end of a visit.

    A block takes every sequence of `material` through `trials`. A part of kind "test" has such
    blocks too, and its answers are the study's outcome. A part with `seconds` is a filler task: it
    has no material, and repeats sums for that long.
    """

    name: Name
    kind: Annotated[Literal["blocks", "test", "rest", "leave"], AnyCase] = "blocks"
    text: Name | None = None  # of its instructions
    only: Annotated[tuple[Name, ...], OneOrMore] = ()  # the levels of those who get it
    material: Annotated[
        Annotated[Name, Tag("[single]")]
        | Annotated[tuple[Name, ...], Field(min_length=1), Tag("[list]")],
        ByShape,
    ] = "old"
    where: Where = Field(default_factory=dict)
    order: Annotated[Literal["mixed", "blocked", "interleaved"], AnyCase] = "mixed"
    trials: TrialKinds = ()
    blocks: int | None = Field(None, ge=0, le=1000)  # with a criterion, the most rounds
    feedback: Feedback = "none"
    criterion: float | None = Field(None, gt=0, le=1)  # the share of a round that must be right
    until_perfect: bool = False
    show_again: bool = True  # after a round that missed the criterion
    test: tuple[Name, ...] = Field((), max_length=20)  # at each moment: "sum", and materials
    test_trials: TrialKinds = (kind_from("recall"),)
    test_feedback: Feedback = "none"
    seconds: float | None = Field(None, ge=1, le=1800)  # of a filler task
    minutes: float | None = Field(None, ge=0, le=600)
    hours: tuple[Hours, Hours] | None = None  # the earliest and latest return

    @property
    def materials(self) -> tuple[str, ...]:
        """The names of the materials that its blocks go through. Rests and fillers have none."""
        if not self.trials or self.seconds:
            return ()
        return (self.material,) if isinstance(self.material, str) else self.material

    @property
    def tested(self) -> tuple[str, ...]:
        """The names of the materials in its test at each moment, without "sum"."""
        return tuple(name for name in self.test if name != "sum")

    @property
    def all_trials(self) -> tuple[TrialKind, ...]:
        """The kinds of trial in its blocks and in its test at each moment, with any addition."""
        sums = (kind_from("sum"),) if "sum" in self.test else ()
        return self.trials + sums + (self.test_trials if self.test else ())

    @property
    def has_only_sums(self) -> bool:
        """Whether its trials are just one addition problem, which is about no sequence."""
        return [kind.kind for kind in self.trials] == ["sum"]

    @property
    def share_needed(self) -> float | None:
        """The share of right answers in a round that ends the part, or None without a criterion."""
        return 1.0 if self.until_perfect else self.criterion

    @property
    def teaches(self) -> bool:
        """Whether it shows its material, in a presentation or as correction, in any block."""
        presents = any(kind.presents for kind in self.trials)
        return self.blocks != 0 and (presents or self.feedback == "correction")

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        """Refuse keys that this kind of part does not take, that conflict, or that are missing."""
        given = Part.model_fields.keys() - _keys_at_default(self) - {"name", "kind", "text", "only"}
        if foreign := sorted(given - _FIELDS_OF_KIND[self.kind]):
            advice = _FILLER_ADVICE if foreign[0] in ("minutes", "seconds") else ""
            problem = f"a part of kind {self.kind} takes no {foreign[0]}. Remove it.{advice}"
            raise InputError(problem, foreign[0])
        if self.kind == "leave" and not (self.hours and self.hours[0] < self.hours[1]):
            raise InputError("give the earliest and latest return, as hours = [12, 36].", "hours")
        if self.seconds:
            self._check_filler(given)
        elif self.kind in ("blocks", "test"):
            _check_trials(self.trials, "trials", must_ask=self.kind == "test")
            self._check_length()
            self._check_materials()
            self._check_all_has_effect()
        return self

    def _check_filler(self, given: set[str]) -> None:
        """Refuse a part with `seconds` unless it has only sums. `given` are the keys it sets."""
        if not self.has_only_sums:
            raise InputError(
                'only a filler task, with trials = ["sum"], takes seconds. To time a presentation, '
                'write trials = [{ kind = "pair", seconds = 4 }].',
                "seconds",
            )
        if foreign := sorted(given - {"trials", "seconds"}):
            raise InputError(f"a part with seconds takes no {foreign[0]}. Remove it.", foreign[0])

    def _check_length(self) -> None:
        """Refuse a part that does not say when it ends, or says so in ways that conflict."""
        asks = any(kind.asks for kind in self.trials)
        if self.until_perfect and (self.blocks is not None or self.test or not asks):
            problem = "until_perfect needs a recall, and no blocks or test."
            raise InputError(problem, "until_perfect")
        if self.criterion and (self.until_perfect or self.test or not asks):
            problem = "criterion needs a recall or a choice, and no until_perfect or test."
            raise InputError(problem, "criterion")
        if self.kind == "blocks" and self.blocks is None and not (self.share_needed or self.test):
            keys = (
                "seconds or blocks" if self.has_only_sums else "blocks, criterion or until_perfect"
            )
            raise InputError(f"say how long the part goes on: give {keys}.", "name")

    def _check_materials(self) -> None:
        """Refuse a material that is named twice, and a test at moments that cannot be given."""
        if len(set(self.materials)) < len(self.materials):
            raise InputError("material should name each material once.", "material")
        if self.test and ("old" not in self.tested or len(set(self.tested)) < len(self.tested)):
            raise InputError('test should name "old", and no material twice.', "test")
        if self.test and self.order == "blocked":
            raise InputError("a part with a test cannot be blocked. Make it two parts.", "order")
        if self.test:
            _check_trials(self.test_trials, "test_trials", must_ask=True)
            if not self.test_trials[0].asks:
                raise InputError("test_trials should begin with a question.", "test_trials")

    def _check_all_has_effect(self) -> None:
        """Refuse a key that is set but would change nothing in this part."""
        has_no_effect = {
            "feedback": self.feedback != "none" and not any(kind.asks for kind in self.trials),
            "test_feedback": self.test_feedback != "none" and not self.test,
            "test_trials": "test_trials" not in _keys_at_default(self) and not self.test,
            "show_again": not (self.show_again or self.share_needed),
            "order": self.order != "mixed" and len(self.materials) < 2,
        }
        for name in has_no_effect:
            if has_no_effect[name]:
                raise InputError(f"{name} would have no effect in this part. Remove it.", name)


def _keys_at_default(part: Part) -> set[str]:
    """Return the keys of a part that have their default values."""
    return {
        key
        for key, value in part
        if value == Part.model_fields[key].get_default(call_default_factory=True)
    }


def _check_trials(trials: tuple[TrialKind, ...], key: str, must_ask: bool) -> None:
    """Refuse a list of kinds of trial that is empty or has two that ask for items.

    It also refuses no question where it `must_ask`, a rating that follows no answer or
    presentation, and two ratings of one name. `key` is the list's name, for the message.
    """
    questions = sum(kind.asks for kind in trials)
    if not trials or questions > 1:
        raise InputError(
            f'give {key}, with one recall or choice at most, as ["show", "recall"].', key
        )
    if must_ask and not questions:
        raise InputError(f'a test needs a question, such as {key} = ["cued"].', key)
    has_items = False
    for kind in trials:
        if kind.follows and not has_items:
            raise InputError(f"a {kind.kind} should follow an answer or a presentation.", key)
        has_items = kind.asks or kind.presents or kind.follows
    columns = [name for kind in trials if kind.follows for name in kind.columns()]
    if len(set(columns)) < len(columns):
        raise InputError(f"two of {key} have one name. Give each its own.", key)


class Level(CheckedTable):
    """What participants at this level of a factor get in place of the protocol's own."""

    materials: dict[Name, Material] = Field(default_factory=dict)
    test_moments: tuple[Presentations, ...] | None = Field(None, min_length=1, max_length=30)
    tested_once: bool | None = None


class PlannedContrast(CheckedTable):
    """A prediction: that a difference between means is lower or higher than zero.

    Attributes
    ----------
    moments : tuple of int
        Two give the later less the earlier, and one gives the mean at that moment.
    levels : tuple of str, or dict
        Two levels of a factor give the first less the second, and one the mean at that level. A
        dict gives them for several factors. Two differences at once are an interaction.
    outcome : str, optional
        By default the right answers: old recall if there are `moments`, or else those of the test.
    size, sd : float, optional
        They serve only to plan power.
    """

    name: Name
    moments: tuple[Presentations, ...] = Field((), max_length=2)
    levels: Annotated[
        Annotated[tuple[Text, ...], Field(max_length=2), Tag("[list]")]
        | Annotated[dict[Text, Annotated[Texts, Field(max_length=2)]], Tag("[table]")],
        ByShape,
    ] = ()
    outcome: Name | None = None
    expect: Annotated[Literal["lower", "higher"], AnyCase]
    size: float | None = Field(None, ge=0, le=1000)
    sd: float | None = Field(None, ge=0.001, le=1000)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        """Refuse a contrast that compares nothing, or whose moments do not increase."""
        if list(self.moments) != sorted(set(self.moments)):
            raise InputError("moments should increase.", "moments")
        lists: list[Any] = (
            [*self.levels.values()] if isinstance(self.levels, dict) else [self.levels]
        )
        has_difference = any(len(levels) == 2 for levels in [self.moments, *lists])
        if not has_difference or any(len(set(levels)) < len(levels) for levels in lists):
            raise InputError("a contrast needs two moments, or two different levels.", "name")
        return self


class SurveyQuestion(CheckedTable):
    """A study's own question.

    Without `choices` the answer is typed. It is exported only if it is `shared`.
    """

    name: Name
    when: Annotated[Literal["before", "after"], AnyCase]
    text: Wording
    choices: tuple[Wording, ...] = Field((), max_length=9)
    shared: bool = False

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        """Refuse a question that would not fit on the screen."""
        if len(self.wording) > _MAX_QUESTION:
            raise InputError(
                f"a question with its choices is limited to {_MAX_QUESTION} characters."
            )
        return self

    @property
    def wording(self) -> str:
        """The question as it is shown, with its numbered choices."""
        choices = "      ".join(
            f"{number}: {choice}" for number, choice in enumerate(self.choices, 1)
        )
        return f"{self.text}\n\n{choices}".strip()
