"""Every setting of the experiment, declared once, as the paper's or as our choice."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

PAPER = "the paper's"
OURS = "our choice"

_PHASES = *(f"subphase_{number}" for number in range(1, 6)), "final"

Feedback = Literal["correction", "errors", "none"]
Condition = Literal["interference", "control"]


def _characters(text: str) -> str:
    sequence = "".join(text.split()).upper()
    if not (sequence.isalnum() and 2 <= len(sequence) <= 50):
        raise ValueError("should be 2 to 50 letters and digits")
    return sequence


Characters = Annotated[str, AfterValidator(_characters)]
Count = Annotated[int, Field(ge=1, le=1000)]


def _setting(default: Any, source: str, description: str, **bounds: Any) -> Any:
    return Field(default, description=description, json_schema_extra={"source": source}, **bounds)


def _seconds(default: float, source: str, description: str) -> Any:
    return _setting(default, source, description, ge=0.01, le=60)


def _blocks(default: int, source: str, description: str, least: int = 0) -> Any:
    return _setting(default, source, description, ge=least, le=100)


class Cell(NamedTuple):
    """What a participant is allocated to. `group` is a row of the square, counted from 1."""

    group: int
    condition: Condition


# fmt: off
class Protocol(BaseModel):
    """What a study's sessions present and how, as in its protocol.toml. It never changes."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    old_sequences: tuple[Characters, ...] = _setting(
        ("W5NGP", "ZH5RB", "XG8CJ", "QLRK8"), PAPER,
        "Learned first. Each is cued by its first character.", min_length=1, max_length=30)
    new_sequence: Characters = _setting("STDB8LJFV", PAPER, "Learned in the final phase.")
    test_moments: tuple[Count, ...] = _setting(
        (1, 5, 10, 20), PAPER,
        "Presentations of the new sequence after which recall is tested.",
        min_length=1, max_length=30)
    square: tuple[tuple[Count, ...], ...] = _setting(
        ((1, 2, 4, 3), (2, 3, 1, 4), (3, 4, 2, 1), (4, 1, 3, 2)), OURS,
        "A row per group: the old sequence tested at each moment. This is Williams's square.",
        min_length=1, max_length=120)
    control_group: bool = _setting(
        False, OURS, "Whether half of each group rests instead of learning the new sequence.")

    subphase_1_blocks: int = _blocks(2, PAPER, "Blocks of presentation and recall.", least=1)
    subphase_2_blocks: int = _blocks(1, OURS, "Blocks of recall alone.")
    subphase_3_blocks: int = _blocks(2, PAPER, "Blocks of presentation and recall.")
    subphase_4_blocks: int = _blocks(4, PAPER, "Blocks of presentation, sum and recall.")

    subphase_1_feedback: Feedback = _setting(
        "correction", PAPER,
        'Feedback is "correction" (right or wrong, and the character), "errors" (a red !) or '
        '"none".')
    subphase_2_feedback: Feedback = _setting("correction", OURS, "Feedback in sub-phase 2.")
    subphase_3_feedback: Feedback = _setting("correction", PAPER, "Feedback in sub-phase 3.")
    subphase_4_feedback: Feedback = _setting("errors", PAPER, "Feedback in sub-phase 4.")
    subphase_5_feedback: Feedback = _setting("errors", OURS, "Feedback in sub-phase 5.")
    final_feedback: Feedback = _setting("none", OURS, "Feedback in the final phase.")

    character_seconds: float = _seconds(1.0, PAPER, "Each character of a presentation.")
    term_seconds: float = _seconds(1.0, PAPER, "Each term of a sum.")
    interval_seconds: float = _seconds(0.25, PAPER, "The blank after a character or a term.")
    cue_seconds: float = _seconds(1.0, OURS, "The first character, as the cue of a recall.")
    feedback_seconds: float = _seconds(1.0, OURS, "Feedback on one answer.")
    warning_seconds: float = _seconds(1.0, OURS, "The warning that a sum is coming.")
    gap_seconds: float = _seconds(1.0, OURS, "The blank before a presentation, sum or recall.")
    gate_minutes: float = _setting(
        50.0, PAPER, "Sub-phases 1 to 5 must take less, or the participant is excluded.",
        gt=0, le=600)
    rest_minutes: float = _setting(5.0, PAPER, "The rest before the final phase.", ge=0, le=600)
    tolerated_pause_seconds: float = _setting(
        30.0, OURS, "Pauses after the gate that total more make a session interrupted.",
        ge=0, le=3600)

    smallest_term: int = _setting(3, PAPER, "The smallest term of a sum.", ge=0, le=999)
    largest_term: int = _setting(49, PAPER, "The largest term of a sum.", ge=0, le=999)

    font: str = _setting(
        "Courier New", PAPER, "The font of the characters.", min_length=1, max_length=100)
    character_height: float = _setting(
        0.107, PAPER, "Font size as a share of the screen's height: 48 points on 600 lines.",
        ge=0.02, le=0.4)
    language: str = _setting(
        "en", OURS, "The file in texts/ that participants read: en, fr, or one that you add.",
        pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,19}$")
    seed: int = _setting(
        1, OURS, "With the computer's name, decides the order in which groups are filled.",
        ge=0, lt=2**63)
    # fmt: on

    @field_validator(*(f"{phase}_feedback" for phase in _PHASES), mode="before")
    @classmethod
    def _in_any_case(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        cues = [sequence[0] for sequence in (*self.old_sequences, self.new_sequence)]
        if shared := [cue for cue in cues if cues.count(cue) > 1]:
            raise ValueError(f"two sequences start with {shared[0]}. Give each its own cue")
        if list(self.test_moments) != sorted(set(self.test_moments)):
            raise ValueError("test_moments should increase")
        for group, row in enumerate(self.square, 1):
            if len(row) != len(self.test_moments):
                raise ValueError(
                    f"row {group} of square has {len(row)} entries for {len(self.test_moments)} "
                    "test_moments. Give it one for each"
                )
            if max(row) > len(self.old_sequences):
                raise ValueError(
                    f"row {group} of square names sequence {max(row)}, but there are only "
                    f"{len(self.old_sequences)} old_sequences"
                )
        if self.smallest_term > self.largest_term:
            raise ValueError("smallest_term should not exceed largest_term")
        return self

    def __repr_args__(self) -> list[tuple[str, Any]]:
        """Only what was changed, so that the repr is short and still makes the same protocol."""
        return [(name, getattr(self, name)) for name in self.model_dump(exclude_defaults=True)]

    def __str__(self) -> str:
        return repr(self)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return ("interference", "control") if self.control_group else ("interference",)

    @property
    def cells(self) -> list[Cell]:
        groups = range(1, len(self.square) + 1)
        return [Cell(group, condition) for condition in self.conditions for group in groups]

    @property
    def answer_characters(self) -> str:
        """Those that a participant may have to type in a recall. A cue is never typed."""
        sequences = *self.old_sequences, self.new_sequence
        return "".join(sorted({character for each in sequences for character in each[1:]}))

    def tested(self, group: int) -> dict[int, str]:
        """The old sequence that a group recalls at each moment."""
        sequences = (self.old_sequences[number - 1] for number in self.square[group - 1])
        return dict(zip(self.test_moments, sequences, strict=True))

    def blocks(self, subphase: int) -> int:
        return getattr(self, f"subphase_{subphase}_blocks")

    def feedback(self, phase: str) -> Feedback:
        """`phase` is "subphase_1" to "subphase_5", or "final"."""
        return getattr(self, f"{phase}_feedback")


class Declaration(NamedTuple):
    name: str
    value: Any
    source: str
    description: str


def declarations(protocol: Protocol) -> list[Declaration]:
    """Each setting's value, and whose it is: the paper's, our choice, or "changed" from those."""
    values = protocol.model_dump(mode="json")
    return [
        Declaration(
            name,
            values[name],
            schema["source"] if values[name] == schema["default"] else "changed",
            schema["description"],
        )
        for name, schema in Protocol.model_json_schema()["properties"].items()
    ]
