"""The protocol: every setting and table of a study, and what follows from them."""

from functools import cached_property
from itertools import pairwise, product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, Tag, ValidationError, ValidationInfo, field_validator, model_validator

from engine.errors import InputError, Place
from engine.files.validation import CheckedTable, explain
from engine.setting import OURS, Setting
from human_exp.protocol import consistency, formats, item_files
from human_exp.protocol.arms import Arm, Cell
from human_exp.protocol.fields import AnyCase, ByShape, Name, Text, Texts, Wording
from human_exp.protocol.items import (
    ItemColumns,
    Material,
    Rotation,
    Rows,
    Stimulus,
    normalised_rows,
    stimuli_from,
)
from human_exp.protocol.parts import Level, Part, PlannedContrast, Presentations, SurveyQuestion
from human_exp.protocol.scoring import Scorer
from human_exp.protocol.sequences import (
    is_character,
    is_picture,
    is_words,
    items_of,
    normalised_sequence,
)
from human_exp.protocol.squares import Square, balanced_square
from human_exp.trials.kind import TrialKind

PAPER = "the paper's"
SOLE_CONDITION = "interference"  # of a protocol without factors
AS_RELEASED = "as released"  # the context of validation for a file that may be a frozen one
OF_MOMENTS = "test_moments", "tested_once", "square", "announce_test"
OF_SUMS = "least_sum_accuracy", "term_seconds", "warning_seconds", "smallest_term", "largest_term"

SquareRow = tuple[Annotated[int, Field(ge=1, le=1000)], ...]
DueRecalls = dict[str, tuple[str, ...]]  # the sequences to recall, by material
Corner = Literal["none", "top-left", "top-right", "bottom-left", "bottom-right"]
ItemTable = Annotated[
    Annotated[str, Field(min_length=1), Tag("[single]")]
    | Annotated[tuple[dict[str, Text], ...], Tag("[list]")],
    ByShape,
]


def _setting(default: Any, source: str, description: str, **bounds: Any) -> Any:
    """Return a pydantic field with a default and bounds, and a `Setting` of them as metadata."""
    setting = Setting(default, description, source=source, **bounds)
    if type(default) in (int, float):
        field = Field(default, ge=setting.minimum, le=setting.maximum)
    else:
        field = Field(default)
    field.metadata.append(setting)
    return field


def _seconds(default: float, source: str, description: str) -> Any:
    """Return the field of a setting that is a duration of up to a minute."""
    return _setting(default, source, description, minimum=0.01, maximum=60)


def _table(default: Any, description: str, **bounds: Any) -> Any:
    """Return the field of one of a protocol's tables, such as its parts or its materials."""
    return Field(default, description=description, **bounds)


def _papers_table(name: str) -> Any:
    """Return one table of the paper's design, as the default of the field of that name."""
    table = formats.shipped("designs/paper.toml")[name]
    if isinstance(table, dict):
        return {material: tuple(sequences) for material, sequences in table.items()}
    return tuple((PlannedContrast if name == "contrasts" else Part)(**entry) for entry in table)


def paper_predictions(moments: Any) -> list[dict[str, Any]]:
    """Return the paper's contrasts as dicts: a drop between the first two moments, then a rise.

    The rise is from the second moment to the third. A contrast that lacks its moments is left out.
    """
    spans = pairwise(moments if isinstance(moments, list | tuple) else ())
    predictions = formats.shipped("designs/paper.toml")["contrasts"]
    return [known | {"moments": span} for known, span in zip(predictions, spans, strict=False)]


def _values_in(parts: Any, key: str) -> list[Any]:
    """Return each part's value for a key, or None where it has none. Parts may still be dicts."""
    return [
        part.get(key) if isinstance(part, dict) else getattr(part, key, None)
        for part in (parts if isinstance(parts, list | tuple) else ())
    ]


# fmt: off
class Protocol(CheckedTable):
    """What a study's sessions present and how, as in its protocol.toml. It never changes.

    Parameters
    ----------
    **settings
        Any setting or table of that file. What is left out is as in the paper's design.

    Attributes
    ----------
    conditions : tuple of str
        Each combination of the levels of the factors between participants.
    cells : list of Cell
        All that a participant can be allocated to: a group, a condition and perhaps a moment.
    parts : tuple of Part
        The parts of `learning`, and then those of `testing`.

    Examples
    --------
    >>> protocol = Protocol(materials={"old": ["W5NGP", "ZH5RB"], "new": ["STDB8"]})
    >>> len(protocol.cells)
    2
    """

    test_moments: Annotated[
        tuple[Presentations, ...], Field(min_length=1, max_length=30)] = _setting(
        (1, 5, 10, 20), PAPER,
        "Presentations of the new material after which recall is tested. 0 is before the first.")
    tested_once: bool = _setting(
        False, PAPER, "Whether each participant is tested at only one of the moments.")
    square: Annotated[tuple[SquareRow, ...], Field(min_length=1, max_length=120)] | Literal[
        "balanced", "all"] = _setting(
        "balanced", OURS,
        'The old sequence to recall at each moment: "balanced" (Williams\'s square), "all" of them '
        "in random order, or a row of numbers per group.")
    announce_test: bool = _setting(
        True, OURS, "Whether a screen announces the test of someone who has only one moment.")
    avoid_repeats: bool = _setting(
        True, OURS,
        "Whether random orders keep a sequence or a pair's cue from coming twice running.")
    typos: int = _setting(
        0, OURS,
        "1 forgives one wrong, missing, added or swapped letter in a word of four or more.",
        maximum=1)
    practice_sequence: str = _setting(
        "AEU", OURS, "Shown and recalled once before learning begins. Empty for none.")
    guidance: bool = _setting(
        True, OURS,
        "Whether the screen says Watch or Recall, announces a repeated round, and counts down a "
        "rest.")
    consent: Annotated[tuple[Wording, ...], Field(max_length=20)] = _setting(
        (), OURS, "Pages of a consent text, to be agreed to on screen.")
    target: int = _setting(
        0, OURS, "The number of participants to analyse. 0 for none.", maximum=100_000)
    least_sum_accuracy: float = _setting(
        0.0, OURS, "A session with a smaller share of right sums is excluded.", maximum=1)
    most_rounds: int = _setting(
        0, OURS, "A session that needs more rounds in any one part is excluded. 0 for no limit.",
        maximum=1000)

    character_seconds: float = _seconds(1.0, PAPER, "Each item of a presentation.")
    term_seconds: float = _seconds(1.0, PAPER, "Each term of a sum.")
    interval_seconds: float = _seconds(0.25, PAPER, "The blank after an item or a term.")
    cue_seconds: float = _seconds(1.0, OURS, "The first item, as the cue of a recall.")
    feedback_seconds: float = _seconds(1.0, OURS, "Feedback on one answer.")
    warning_seconds: float = _seconds(1.0, OURS, "The warning that a sum is coming.")
    gap_seconds: float = _seconds(1.0, OURS, "The blank before a presentation, sum or recall.")
    gate_minutes: Annotated[float, Field(gt=0)] = _setting(
        50.0, PAPER, "The learning parts must take less, or the participant is excluded.",
        maximum=600)
    rest_minutes: float = _setting(5.0, PAPER, "A rest that gives no minutes.", maximum=600)
    tolerated_pause_seconds: float = _setting(
        30.0, OURS, "Pauses after the gate that total more make a session interrupted.",
        maximum=3600)

    smallest_term: int = _setting(3, PAPER, "The smallest term of a sum.", maximum=999)
    largest_term: int = _setting(49, PAPER, "The largest term of a sum.", maximum=999)

    font: Annotated[str, Field(min_length=1, max_length=100)] = _setting(
        "Courier New", PAPER, "The font of the items.")
    character_height: float = _setting(
        0.107, PAPER, "Font size as a share of the screen's height: 48 points on 600 lines.",
        minimum=0.02, maximum=0.4)
    language: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,19}$")] = _setting(
        "en", OURS, "The file in texts/ that participants read: en, fr, or one that you add.")
    marker_port: Annotated[str, Field(max_length=200)] = _setting(
        "", OURS, "The serial port for event markers, such as COM3. Empty for none.")
    marker_baud: int = _setting(115_200, OURS, "That port's speed.", minimum=50, maximum=4_000_000)
    photodiode: Annotated[Corner, AnyCase] = _setting(
        "none", OURS,
        'The corner, such as "top-left", where a patch turns white with each marked frame.')
    seed: int = _setting(
        1, OURS, "Decides the order in which dry runs and pilots fill the groups.",
        maximum=2**63 - 1)

    factors: dict[Name, dict[Name, Level]] = _table(
        {}, "What differs between participants. A condition is a level of each factor.",
        max_length=3)
    contrasts: tuple[PlannedContrast, ...] = _table(
        _papers_table("contrasts"),
        "The predictions. size and sd, as proportions of right answers, serve only `rsrn power`.",
        max_length=20)
    questions: tuple[SurveyQuestion, ...] = _table(
        (), "Asked before or after the experiment.", max_length=40)
    texts: dict[Name, Wording] = _table({}, "Texts of your own, for parts and labels to name.")
    labels: dict[Name, Name] = _table({}, "The text that tells which material is to be recalled.")
    accept: dict[str, Texts] = _table({}, "For some items, other answers that count as right.")
    reading: dict[str, Any] = _table({}, "How to read the file of items, such as its sheet.")
    rotation: Rotation | None = _table(
        None, "What differs within participants. Each group has the lists at other levels.")
    items: ItemTable = _table((), "The table of items: its file, or its rows.")
    learning: tuple[Part, ...] = _table(
        _papers_table("learning"), "The parts before the gate, in order.",
        min_length=1, max_length=30)
    testing: tuple[Part, ...] = _table(
        _papers_table("testing"), "The parts after the gate, in order.", max_length=30)
    materials: dict[Name, Material] = _table(
        _papers_table("materials"),
        "Lists of sequences, or columns of the items. The first item of each is the cue.",
        min_length=1, max_length=10)
    folder: Path | None = _table(None, "Where the items' files are. By default the current one.")
    # fmt: on

    def __init__(self, /, **settings: Any) -> None:
        """Check the settings, and raise `InputError` for the first mistake."""
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise explain(error) from None

    # Otherwise pydantic would call it from `model_validate` too, and drop that call's context.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, fields: Any) -> Any:
        """Refuse an unknown setting, and return the fields with defaults that fit those given.

        A table of items has no practice, learning with a test has no testing parts, and a design
        without moments has no contrasts. Other `test_moments` get the paper's contrasts at those.
        """
        if not isinstance(fields, dict):
            return fields
        formats.check_names(fields, cls.model_fields)
        defaults: dict[str, Any] = {}
        if fields.get("items"):
            defaults["practice_sequence"] = ""
        if "test" in _values_in(fields.get("learning"), "kind"):
            defaults["testing"] = ()
        testing = (defaults | fields).get("testing")
        if testing is not None and not any(_values_in(testing, "test")):
            defaults["contrasts"] = ()
        elif "test_moments" in fields:
            defaults["contrasts"] = paper_predictions(fields["test_moments"])
        return defaults | fields

    @field_validator("square", mode="before")
    @classmethod
    def _check_square_name(cls, value: Any) -> Any:
        """Accept "balanced" and "all" in any case, and refuse any other text for the square."""
        if isinstance(value, str) and (value := value.strip().lower()) not in ("balanced", "all"):
            raise InputError('square should be "balanced", "all" or a list of rows.')
        return value

    @field_validator("practice_sequence")
    @classmethod
    def _normalise_practice(cls, text: str) -> str:
        """Return the practice sequence in its standard form, or "" if there is none."""
        return normalised_sequence(text) if text.strip() else ""

    @model_validator(mode="after")
    def _check_together(self, info: ValidationInfo) -> Self:
        """Refuse settings that do not fit together.

        Unless the protocol is a stored one of an earlier format, it must pass `check_fit_to_run`
        too.
        """
        consistency.check(self)
        if info.context != AS_RELEASED:
            consistency.check_fit_to_run(self)
        return self

    def __repr_args__(self) -> list[tuple[str, Any]]:
        """Return the names and values of the settings that are not defaults, for `repr`."""
        values = self.model_dump(exclude_defaults=True)
        return list((values | ({"folder": str(self.folder)} if self.folder else {})).items())

    def __str__(self) -> str:
        """Return the same as `repr`: the call that makes this protocol."""
        return repr(self)

    # Who gets what

    @property
    def conditions(self) -> tuple[str, ...]:
        """Each combination of the levels of the factors between participants, joined by +.

        A protocol without factors has the one condition "interference".
        """
        combinations = product(*self.factors.values())
        return tuple("+".join(levels) or SOLE_CONDITION for levels in combinations)

    @property
    def rotated_factors(self) -> dict[str, tuple[str, ...]]:
        """The levels of each factor through which the lists rotate."""
        return self.rotation.factors if self.rotation else {}

    @property
    def rotations(self) -> int:
        """The number of ways in which the lists are assigned to levels within participants."""
        return len(self.rotation.crossed) if self.rotation else 1

    @property
    def cells(self) -> list[Cell]:
        """Every combination of group, condition and any moment of test, to allocate people to."""
        return [cell for condition in self.conditions for cell in self.cells_of(condition)]

    def cells_of(self, condition: str) -> list[Cell]:
        """Return a condition's cells: each group, at each moment if people are tested once."""
        arm, groups = self.arm(condition), len(self.orders(condition)) or self.rotations
        return [
            Cell(group, condition, moment)
            for moment in (arm.moments if arm.tested_once else [None])
            for group in range(1, groups + 1)
        ]

    def arm(self, condition: str, group: int = 1) -> Arm:
        """Return the materials, moments and parts for a participant of this condition and group."""
        return self.arms[condition, self.rotation_of(group)]

    def rotation_of(self, group: int) -> int:
        """Return a group's rotation of the lists, counted from 0."""
        return (group - 1) % self.rotations

    @cached_property
    def arms(self) -> dict[tuple[str, int], Arm]:
        """The materials, moments and parts for each (condition, rotation counted from 0)."""
        keys = product(self.conditions, range(self.rotations))
        return {key: self._make_arm(*key) for key in keys}

    def orders(self, condition: str) -> Square:
        """Return, for each group, the number of the old sequence that it recalls at each moment.

        There are no rows if every test takes all the old sequences, or if there are no moments.
        """
        arm = self.arm(condition)
        if self.square == "all" or not arm.moments:
            return ()
        square = self.square
        if isinstance(square, str):
            square = balanced_square(len(arm.stimuli["old"]), len(arm.moments))
        return tuple(row for row in square for _ in range(self.rotations))

    def schedule(self, cell: Cell) -> dict[int, DueRecalls]:
        """Return the sequences that a cell recalls at each of its moments, by material.

        At moment 0, a material that has not been shown yet is left out.
        """
        arm, orders = self.arm(cell.condition, cell.group), self.orders(cell.condition)
        spans, materials, tests = arm.presentations(cell.tested_at), arm.materials, {}
        with_tests = [part for part in arm.testing if part.test]
        for index, moment in enumerate(arm.moments):
            if cell.tested_at not in (None, moment):
                continue
            part = next(part for part in with_tests if moment < spans[part.name].stop)
            earlier = arm.learning + arm.testing[: arm.testing.index(part)]
            if moment > 0:
                earlier += (part,)
            taught = {name for before in earlier if before.teaches for name in before.materials}
            tests[moment] = {name: materials[name] for name in part.test if name in taught}
            if orders:
                tests[moment]["old"] = (materials["old"][orders[cell.group - 1][index] - 1],)
        return tests

    # The parts

    @property
    def parts(self) -> tuple[Part, ...]:
        """All the parts, in the order of a session."""
        return self.learning + self.testing

    @cached_property
    def trial_kinds(self) -> list[TrialKind]:
        """Each kind of trial in its parts, in order, once for each set of options."""
        return list(dict.fromkeys(kind for part in self.parts for kind in part.all_trials))

    @property
    def has_sums(self) -> bool:
        """Whether any part has addition problems."""
        return any(kind.kind == "sum" for kind in self.trial_kinds)

    @property
    def has_moments(self) -> bool:
        """Whether recall is tested at moments during new learning, as in the paper."""
        return any(part.test for part in self.testing)

    @property
    def practice_trials(self) -> list[TrialKind]:
        """The first kinds of presentation and of typed recall. Empty if there is no practice."""
        shown = [kind for kind in self.trial_kinds if kind.presents]
        asked = [kind for kind in self.trial_kinds if kind.suits_practice]
        return shown[:1] + asked[:1] if self.practice_sequence else []

    def place_of(self, part: Part) -> Place:
        """Return where a part stands in the protocol: "learning" or "testing", and its index."""
        index = next(index for index, candidate in enumerate(self.parts) if candidate is part)
        if index < len(self.learning):
            return "learning", index
        return "testing", index - len(self.learning)

    def minutes_of(self, rest: Part) -> float:
        """Return the length of a rest: its own `minutes`, or else the protocol's `rest_minutes`."""
        return self.rest_minutes if rest.minutes is None else rest.minutes

    # The items

    @property
    def table_materials(self) -> list[tuple[str, ItemColumns]]:
        """The (name, material) pairs that use the table of items, also in the levels of factors."""
        levels = (level for factor in self.factors.values() for level in factor.values())
        tables = [self.materials, *(level.materials for level in levels)]
        named = (entry for materials in tables for entry in materials.items())
        return [(name, material) for name, material in named if isinstance(material, ItemColumns)]

    @cached_property
    def item_rows(self) -> Rows:
        """The checked cells of the table of items, by row number and column."""
        if isinstance(self.items, str):
            rows = item_files.read_rows(self._locate(self.items, "items"), self.reading)
        else:
            rows = dict(enumerate(self.items, 1))
        return normalised_rows(rows, self.item_columns)

    @cached_property
    def item_factors(self) -> list[str]:
        """The rotated factors, and then the columns of the table that hold no items."""
        columns = next(iter(self.item_rows.values()), {})
        others = (column for column in columns if column not in self.item_columns)
        return [*self.rotated_factors, *others]

    @cached_property
    def sequences(self) -> list[str]:
        """Every sequence that anyone is shown, the practice included."""
        used = [stimulus.sequence for stimulus in self._all_stimuli]
        return list(dict.fromkeys(filter(None, [*used, self.practice_sequence])))

    @cached_property
    def all_items(self) -> list[str]:
        """Every character, word and picture that anyone is shown, wrong options included."""
        items = [item for sequence in self.sequences for item in items_of(sequence)]
        items += (lure for stimulus in self._all_stimuli for lure in stimulus.lures)
        items += (item for kind in self.trial_kinds for item in kind.own_items())
        return list(dict.fromkeys(items))

    @cached_property
    def pictures(self) -> dict[str, Path]:
        """The file of each item that is a picture."""
        names = filter(is_picture, self.all_items)
        return {name: self._locate(name, "materials") for name in names}

    @property
    def item_files(self) -> dict[str, Path]:
        """The files of any table of items and of the pictures, by their path from the protocol."""
        table = [self.items] if isinstance(self.items, str) else []
        return {name: self._locate(name, "items") for name in table} | self.pictures

    @property
    def has_words(self) -> bool:
        """Whether its items are words or pictures, and not characters."""
        return is_words(self.sequences[0])

    @property
    def has_pairs(self) -> bool:
        """Whether its items are words or pictures, and no sequence has more than two."""
        return self.has_words and all(len(items_of(sequence)) <= 2 for sequence in self.sequences)

    @cached_property
    def answer_characters(self) -> str:
        """The sorted characters that answers may need, typed or pressed. A cue is never typed."""
        practice = items_of(self.practice_sequence)[1:]
        characters = set("".join(practice))
        for arm in self.arms.values():
            for kind, stimuli, _ in arm.trials_with_stimuli():
                characters.update(kind.characters(stimuli))
        return "".join(sorted(characters))

    @cached_property
    def scorer(self) -> Scorer:
        """The `Scorer` of typed answers, with this protocol's language, `accept` and `typos`."""
        words = (item for item in self.all_items if not is_picture(item))
        return Scorer(words, self.language, self.accept, self.typos)

    @cached_property
    def item_columns(self) -> set[str]:
        """The columns of the table that hold items."""
        return {column for _, material in self.table_materials for column in material.item_columns}

    @property
    def _all_stimuli(self) -> list[Stimulus]:
        """The sequences of every material, in every condition and rotation."""
        materials = (stimuli for arm in self.arms.values() for stimuli in arm.stimuli.values())
        return [stimulus for stimuli in materials for stimulus in stimuli]

    def _locate(self, name: str, *place: str) -> Path:
        """Return the path of an item's file, or refuse it as a mistake at this place."""
        try:
            return item_files.locate(self.folder or Path(), name)
        except InputError as error:
            raise InputError(str(error), *place) from None

    def _make_arm(self, condition: str, rotation: int) -> Arm:
        """Apply one condition's levels and one rotation to the materials, moments and parts."""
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
        stimuli = self._make_stimuli(materials, names, rotation)
        return Arm(stimuli, moments if self.has_moments else (), once, learning, testing)

    def _make_stimuli(
        self, materials: dict[str, Any], levels: list[str], rotation: int
    ) -> dict[str, tuple[Stimulus, ...]]:
        """Return each material's sequences, for some levels between participants and a rotation."""
        rows, factors, rotated = self.item_rows, self.item_factors, self.rotated_factors
        if self.rotation:
            rows = self.rotation.apply(rows, rotation, factors[len(rotated) :])
        cells = (row[column] for row in rows.values() for column in self.item_columns)
        as_words = not all(is_character(cell) for cell in cells if cell)
        return {
            name: stimuli_from(rows, name, material, factors, levels, rotated, as_words)
            if isinstance(material, ItemColumns)
            else tuple(Stimulus(name, sequence, {}) for sequence in material)
            for name, material in materials.items()
        }


SETTINGS: dict[str, Setting[Any]] = {
    name: record
    for name, field in Protocol.model_fields.items()
    for record in field.metadata
    if isinstance(record, Setting)
}
