"""The tables of a protocol: parts, levels of a factor, planned contrasts and questions."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from human_exp.protocol.mistakes import Mistake
from human_exp.protocol.sequences import Material

MAX_TEXT = 800  # characters; more would not fit on the screen
_MAX_QUESTION = 400  # it shares the screen with its answer


def _in_any_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_in_any_case)
Feedback = Annotated[Literal["correction", "errors", "none"], AnyCase]
Trial = Annotated[Literal["show", "wait", "sum", "recall"], AnyCase]
Name = Annotated[str, Field(pattern=r"^\w[\w-]{0,39}$")]
Wording = Annotated[str, Field(min_length=1, max_length=MAX_TEXT)]
Presentations = Annotated[int, Field(ge=0, le=1000)]
Hours = Annotated[float, Field(ge=0, le=10_000)]

_FIELDS_OF_KIND = {
    "blocks": {
        *("material", "trials", "blocks", "feedback", "until_perfect", "show_again"),
        *("test", "test_feedback"),
    },
    "rest": {"minutes"},
    "leave": {"hours"},
}


class TomlTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_names(cls, fields: Any) -> Any:
        for name in fields if isinstance(fields, dict) else ():
            if name not in cls.model_fields:
                close = get_close_matches(str(name).lower(), cls.model_fields, n=1)
                hint = f"Did you mean {close[0]!r}?" if close else "Remove it, or move it up."
                raise Mistake(f"there is no setting {name!r:.60} here. {hint}", name)
        return fields


class Part(TomlTable):
    """A stretch of a session. A block takes every sequence of `material` through `trials`."""

    name: Name
    kind: Annotated[Literal["blocks", "rest", "leave"], AnyCase] = "blocks"
    text: Name | None = None  # of its instructions
    only: tuple[Name, ...] = ()  # the levels that a participant must have to get it
    material: Name = "old"
    trials: tuple[Trial, ...] = Field((), max_length=6)
    blocks: int | None = Field(None, ge=0, le=1000)
    feedback: Feedback = "none"
    until_perfect: bool = False
    show_again: bool = True  # after a round with an error
    test: tuple[Name, ...] = Field((), max_length=20)  # "sum", and materials to recall
    test_feedback: Feedback = "none"
    minutes: float | None = Field(None, ge=0, le=600)
    hours: tuple[Hours, Hours] | None = None  # the earliest and latest return

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        given = self.model_dump(exclude_defaults=True).keys() - {"name", "kind", "text", "only"}
        for name in sorted(given - _FIELDS_OF_KIND[self.kind]):
            raise Mistake(f"a part of kind {self.kind} takes no {name}. Remove it.", name)
        if self.kind == "leave" and not (self.hours and self.hours[0] < self.hours[1]):
            raise Mistake("give the earliest and latest return, as hours = [12, 36].", "hours")
        if self.kind == "blocks":
            self._check_blocks()
        return self

    def _check_blocks(self) -> None:
        recalls = self.trials.count("recall")
        if not self.trials or recalls > 1:
            raise Mistake('give trials, with one recall at most, as ["show", "recall"].', "trials")
        if self.until_perfect and (self.blocks is not None or self.test or not recalls):
            raise Mistake("until_perfect needs a recall, and no blocks or test.", "until_perfect")
        if self.blocks is None and not (self.until_perfect or self.test):
            raise Mistake("say how long the part goes on: give blocks or until_perfect.", "name")
        materials = [name for name in self.test if name != "sum"]
        if self.test and ("old" not in materials or len(set(materials)) < len(materials)):
            raise Mistake('test should name "old", and no material twice.', "test")
        unused = {
            "feedback": self.feedback != "none" and not recalls,
            "test_feedback": self.test_feedback != "none" and not self.test,
            "show_again": not (self.show_again or self.until_perfect),
        }
        for name in filter(unused.get, unused):
            raise Mistake(f"{name} would have no effect in this part. Remove it.", name)

    @property
    def teaches(self) -> bool:
        """Whether its material appears on the screen."""
        return self.blocks != 0 and ("show" in self.trials or self.feedback == "correction")


class Level(TomlTable):
    """What participants at this level of a factor get in place of the protocol's own."""

    materials: dict[Name, Material] = Field(default_factory=dict)
    test_moments: tuple[Presentations, ...] | None = Field(None, min_length=1, max_length=30)
    tested_once: bool | None = None


class PlannedContrast(TomlTable):
    """A prediction on old recall: the later moment less the earlier, the first level less the
    second, or both at once, which is an interaction. `size` and `sd` serve only to plan power.
    """

    name: Name
    moments: tuple[Presentations, ...] = Field(min_length=1, max_length=2)
    levels: tuple[Name, ...] = Field((), max_length=2)
    expect: Annotated[Literal["lower", "higher"], AnyCase]
    size: float | None = Field(None, ge=0, le=1)
    sd: float | None = Field(None, ge=0.001, le=1)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if list(self.moments) != sorted(set(self.moments)):
            raise Mistake("moments should increase.", "moments")
        if len(set(self.levels)) < len(self.levels) or 2 not in map(
            len, (self.moments, self.levels)
        ):
            raise Mistake("a contrast needs two moments, or two different levels.", "moments")
        return self


class SurveyQuestion(TomlTable):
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
        if len(self.wording) > _MAX_QUESTION:
            raise Mistake(f"a question with its choices is limited to {_MAX_QUESTION} characters.")
        return self

    @property
    def wording(self) -> str:
        choices = "      ".join(f"{n}: {choice}" for n, choice in enumerate(self.choices, 1))
        return f"{self.text}\n\n{choices}".strip()
