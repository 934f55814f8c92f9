"""The protocol. Every setting is declared once, as the paper's or as our choice."""

from functools import cached_property
from itertools import product
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator

from human_exp.protocol import formats
from human_exp.protocol.parts import (
    Level,
    Name,
    Part,
    PlannedContrast,
    Presentations,
    SurveyQuestion,
    TomlTable,
    Wording,
)
from human_exp.protocol.scoring import Scorer
from human_exp.protocol.sequences import Material, is_words, items_of, tidied
from human_exp.protocol.squares import Square, balanced_square

PAPER = "the paper's"
OURS = "our choice"
SOLE_CONDITION = "interference"  # of a protocol without factors

SquareRow = tuple[Annotated[int, Field(ge=1, le=1000)], ...]
DueRecalls = dict[str, tuple[str, ...]]  # the sequences to recall, by material


def _setting(default: Any, source: str, description: str, **bounds: Any) -> Any:
    return Field(default, description=description, json_schema_extra={"source": source}, **bounds)


def _seconds(default: float, source: str, description: str) -> Any:
    return _setting(default, source, description, ge=0.01, le=60)


def _table(default: Any, description: str, **bounds: Any) -> Any:
    return Field(default, description=description, **bounds)


def _papers(name: str) -> Any:
    table = formats.shipped("designs/paper.toml")[name]
    if isinstance(table, dict):
        return {material: tuple(sequences) for material, sequences in table.items()}
    return tuple((PlannedContrast if name == "contrasts" else Part)(**each) for each in table)


class Cell(NamedTuple):
    """What a participant is allocated to."""

    group: int  # a row of the square, counted from 1
    condition: str  # a level of each factor, joined by +
    tested_at: int | None = None  # the moment of someone who is tested once

    @classmethod
    def read(cls, entry: dict[str, Any]) -> Self:
        return cls(entry["group"], entry["condition"], entry.get("tested_at"))

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    @property
    def group_label(self) -> str:
        return f"{self.group}" + ("" if self.tested_at is None else f", after {self.tested_at}")


class Arm(NamedTuple):
    """The protocol as it is for one condition."""

    materials: dict[str, tuple[str, ...]]
    moments: tuple[int, ...]
    tested_once: bool
    learning: tuple[Part, ...]
    testing: tuple[Part, ...]

    def presentations(self, tested_at: int | None = None) -> dict[str, range]:
        """The moments that each part with a test brings about: one for each of its blocks."""
        last, done, spans = self.moments[-1] if tested_at is None else tested_at, 0, {}
        for part in self.testing:
            if part.test:
                end = max(last, done) if part.blocks is None else done + part.blocks
                spans[part.name], done = range(done + 1, end + 1), end
        return spans


# fmt: off
class BaseProtocol(TomlTable):
    """The settings of a protocol, and what follows from them."""

    test_moments: tuple[Presentations, ...] = _setting(
        (1, 5, 10, 20), PAPER,
        "Presentations of the new material after which recall is tested. 0 is before the first.",
        min_length=1, max_length=30)
    tested_once: bool = _setting(
        False, PAPER, "Whether each participant is tested at only one of the moments.")
    square: Annotated[tuple[SquareRow, ...], Field(min_length=1, max_length=120)] | Literal[
        "balanced", "all"] = _setting(
        "balanced", OURS,
        'The old sequence to recall at each moment: "balanced" (Williams\'s square), "all" of them '
        "in random order, or a row of numbers per group.")
    practice_sequence: str = _setting(
        "AEU", OURS, "Shown and recalled once before learning begins. Empty for none.")
    guidance: bool = _setting(
        True, OURS,
        "Whether the screen says Watch or Recall, announces a repeated round, and counts down a "
        "rest.")
    consent: tuple[Wording, ...] = _setting(
        (), OURS, "Pages of a consent text, to be agreed to on screen.", max_length=20)
    target: int = _setting(
        0, OURS, "The number of participants to analyse. 0 for none.", ge=0, le=100_000)
    least_sum_accuracy: float = _setting(
        0.0, OURS, "A session with a smaller share of right sums is excluded.", ge=0, le=1)
    most_rounds: int = _setting(
        0, OURS, "A session that needs more rounds to be perfect is excluded. 0 for no limit.",
        ge=0, le=1000)

    character_seconds: float = _seconds(1.0, PAPER, "Each item of a presentation.")
    term_seconds: float = _seconds(1.0, PAPER, "Each term of a sum.")
    interval_seconds: float = _seconds(0.25, PAPER, "The blank after an item or a term.")
    cue_seconds: float = _seconds(1.0, OURS, "The first item, as the cue of a recall.")
    feedback_seconds: float = _seconds(1.0, OURS, "Feedback on one answer.")
    warning_seconds: float = _seconds(1.0, OURS, "The warning that a sum is coming.")
    gap_seconds: float = _seconds(1.0, OURS, "The blank before a presentation, sum or recall.")
    gate_minutes: float = _setting(
        50.0, PAPER, "The learning parts must take less, or the participant is excluded.",
        gt=0, le=600)
    rest_minutes: float = _setting(5.0, PAPER, "A rest that gives no minutes.", ge=0, le=600)
    tolerated_pause_seconds: float = _setting(
        30.0, OURS, "Pauses after the gate that total more make a session interrupted.",
        ge=0, le=3600)

    smallest_term: int = _setting(3, PAPER, "The smallest term of a sum.", ge=0, le=999)
    largest_term: int = _setting(49, PAPER, "The largest term of a sum.", ge=0, le=999)

    font: str = _setting(
        "Courier New", PAPER, "The font of the items.", min_length=1, max_length=100)
    character_height: float = _setting(
        0.107, PAPER, "Font size as a share of the screen's height: 48 points on 600 lines.",
        ge=0.02, le=0.4)
    language: str = _setting(
        "en", OURS, "The file in texts/ that participants read: en, fr, or one that you add.",
        pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,19}$")
    seed: int = _setting(
        1, OURS, "Decides the order in which dry runs and pilots fill the groups.",
        ge=0, lt=2**63)

    factors: dict[Name, dict[Name, Level]] = _table(
        {}, "What differs between participants. A condition is a level of each factor.",
        max_length=3)
    contrasts: tuple[PlannedContrast, ...] = _table(
        _papers("contrasts"),
        "The predictions on old recall. size and sd, as proportions, serve only `rsrn power`.",
        max_length=20)
    questions: tuple[SurveyQuestion, ...] = _table(
        (), "Asked before or after the experiment.", max_length=40)
    texts: dict[Name, Wording] = _table({}, "Texts of your own, for parts and labels to name.")
    labels: dict[Name, Name] = _table({}, "The text that tells which material is to be recalled.")
    learning: tuple[Part, ...] = _table(
        _papers("learning"), "The parts before the gate, in order.", min_length=1, max_length=30)
    testing: tuple[Part, ...] = _table(
        _papers("testing"), "The parts after the gate, in order.", min_length=1, max_length=30)
    materials: dict[Name, Material] = _table(
        _papers("materials"), "Sequences of characters or of words. The first item is the cue.",
        max_length=10)
    # fmt: on

    @field_validator("square", mode="before")
    @classmethod
    def _named_square(cls, value: Any) -> Any:
        if isinstance(value, str) and (value := value.strip().lower()) not in ("balanced", "all"):
            raise ValueError('should be "balanced", "all" or a list of rows')
        return value

    @field_validator("practice_sequence")
    @classmethod
    def _sequence_or_none(cls, text: str) -> str:
        return tidied(text) if text.strip() else ""

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple("+".join(each) or SOLE_CONDITION for each in product(*self.factors.values()))

    @property
    def cells(self) -> list[Cell]:
        return [
            Cell(group, condition, moment)
            for condition in self.conditions
            for arm in [self.arm(condition)]
            for moment in (arm.moments if arm.tested_once else [None])
            for group in range(1, max(len(self.orders(condition)), 1) + 1)
        ]

    @property
    def sequences(self) -> list[str]:
        """All that anyone is shown."""
        arms = map(self.arm, self.conditions)
        used = [each for arm in arms for own in arm.materials.values() for each in own]
        return list(dict.fromkeys(filter(None, [*used, self.practice_sequence])))

    @property
    def has_words(self) -> bool:
        return is_words(self.materials["old"][0])

    @property
    def has_sums(self) -> bool:
        return any("sum" in part.trials + part.test for part in self.learning + self.testing)

    @property
    def answer_characters(self) -> str:
        """The characters that a participant may have to type in a recall. A cue is never typed."""
        answers = (item for sequence in self.sequences for item in items_of(sequence)[1:])
        return "".join(sorted(set("".join(answers))))

    @cached_property
    def scorer(self) -> Scorer:
        items = (item for sequence in self.sequences for item in items_of(sequence))
        return Scorer(items, self.language)

    def cells_of(self, condition: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.condition == condition]

    def arm(self, condition: str) -> Arm:
        names = condition.split("+")
        materials, moments, once = dict(self.materials), self.test_moments, self.tested_once
        for levels, name in zip(self.factors.values(), names, strict=False):
            level = levels[name]
            materials |= level.materials
            moments = level.test_moments or moments
            once = once if level.tested_once is None else level.tested_once
        learning, testing = (
            tuple(part for part in parts if set(part.only) <= set(names) and part.blocks != 0)
            for parts in (self.learning, self.testing)
        )
        return Arm(materials, moments, once, learning, testing)

    def minutes_of(self, rest: Part) -> float:
        return self.rest_minutes if rest.minutes is None else rest.minutes

    def orders(self, condition: str) -> Square:
        """A row for each group, or none if every test takes all the old sequences."""
        if self.square == "balanced":
            return balanced_square(len(self.materials["old"]), len(self.arm(condition).moments))
        return () if isinstance(self.square, str) else self.square

    def schedule(self, cell: Cell) -> dict[int, DueRecalls]:
        """What this cell recalls at each of its moments. At 0, only what has been taught."""
        arm, orders = self.arm(cell.condition), self.orders(cell.condition)
        spans, tests = arm.presentations(cell.tested_at), {}
        for index, moment in enumerate(arm.moments):
            if cell.tested_at not in (None, moment):
                continue
            part = next(p for p in arm.testing if p.test and moment < spans[p.name].stop)
            earlier = arm.learning + arm.testing[: arm.testing.index(part) + bool(moment)]
            taught = {each.material for each in earlier if each.teaches}
            tests[moment] = {name: arm.materials[name] for name in part.test if name in taught}
            if orders:
                tests[moment]["old"] = (arm.materials["old"][orders[cell.group - 1][index] - 1],)
        return tests

    def weights(self, contrast: PlannedContrast) -> dict[tuple[str, int], float]:
        """A contrast's weight for each condition and moment.

        A level stands for the mean of the conditions that have it.
        """
        signs = dict(zip(reversed(contrast.moments), (1, -1), strict=False))
        weights: dict[tuple[str, int], float] = {}
        for level, sign in zip(contrast.levels or [""], (1, -1), strict=False):
            own = [each for each in self.conditions if not level or level in each.split("+")]
            weights |= {(c, at): sign * signs[at] / len(own) for c in own for at in signs}
        return weights
