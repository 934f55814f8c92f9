"""What is learned when: the materials and phases of one condition, and changes along the way."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from engine.errors import InputError, unknown

MAX_MATERIALS = 500
MAX_PHASES = 1000
MAX_ITEMS = 10_000

Share = Annotated[float, Field(ge=0, le=1)]
Sequence = tuple[str, ...]


class Part(BaseModel):
    """A part of a simulation. It never changes, and a mistake in it is an `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, /, **fields: Any) -> None:
        for name in fields:
            if name not in type(self).model_fields:
                raise unknown("key", name, type(self).model_fields)
        try:
            super().__init__(**fields)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem.get("ctx", {}).get("error") or f"{problem['msg']}."
            place = " ".join(str(k + 1 if isinstance(k, int) else k) for k in problem["loc"])
            raise InputError(f"{place}: {cause}" if place else str(cause)) from None

    def __repr_args__(self) -> Any:
        fields = type(self).model_fields
        return [(name, value) for name, value in self if value != fields[name].default]


class Phase(Part):
    """A transfer to NET 2 if the method makes one, then NET 1 learns some materials.

    With nothing to learn it is sleep if it has `epochs`, and otherwise a transfer alone.

    Parameters
    ----------
    learn : str or sequence of str
        The names of the materials.
    until : "criterion" or "mastery"
        The setting whose tolerance ends the phase.
    epochs : int, optional
        Exactly so many, learned or not.
    transfer : bool
        False leaves NET 2 as it is.
    refreshing : bool
        False leaves earlier material unprotected during this phase.
    """

    learn: tuple[str, ...] = ()
    until: Literal["mastery", "criterion"] = "criterion"
    epochs: int | None = Field(default=None, ge=1, le=10_000_000)
    transfer: bool = True
    refreshing: bool = True

    @field_validator("learn", mode="before")
    @classmethod
    def _accept_one_name(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    @property
    def is_sleep(self) -> bool:
        return not self.learn and self.epochs is not None

    @property
    def is_transfer_alone(self) -> bool:
        return not self.learn and self.epochs is None


class Lesion(Part):
    """Damage to one network.

    Parameters
    ----------
    network : 1 or 2
    units : float
        The share of the hidden units that are silenced for good, at random.
    weights : float
        The share of the weights that are set to zero. They can regrow.
    hidden : sequence of int
        Particular hidden units to silence, counted from 1.
    """

    network: Literal[1, 2] = 1
    units: Share = 0
    weights: Share = 0
    hidden: tuple[Annotated[int, Field(ge=1)], ...] = ()


class Change(Part):
    """New settings or a lesion during a run.

    Parameters
    ----------
    phase : int
        Counted from 1. One past the last is the end of the run.
    update, epoch : int
        It comes once the phase has made so many of both, or else at the phase's end.
    condition : str, optional
        By default, every condition.
    settings : dict
    lesion : Lesion, optional
    """

    phase: int = Field(ge=1)
    update: int = Field(default=0, ge=0)
    epoch: int = Field(default=0, ge=0)
    condition: str | None = None
    settings: dict[str, Any] = {}
    lesion: Lesion | None = None


@dataclass(frozen=True)
class Association:
    """One step of a sequence. Position 1 is the first item after the cue."""

    material: str
    sequence: int
    position: int
    item: str
    next_item: str


@dataclass(frozen=True)
class Schedule:
    """The materials and the phases of one condition. Phases are counted from 1."""

    materials: dict[str, tuple[Sequence, ...]]
    phases: tuple[Phase, ...]

    @cached_property
    def associations(self) -> list[Association]:
        """In the order in which scores and patterns list them."""
        return [
            Association(name, number, position, sequence[position - 1], sequence[position])
            for name, sequences in self.materials.items()
            for number, sequence in enumerate(sequences, 1)
            for position in range(1, len(sequence))
        ]

    @cached_property
    def rows(self) -> dict[str, slice]:
        """Where each material stands among the associations."""
        rows, start = {}, 0
        for name, sequences in self.materials.items():
            stop = start + sum(len(sequence) - 1 for sequence in sequences)
            rows[name], start = slice(start, stop), stop
        return rows

    @cached_property
    def steps(self) -> int:
        """How many associations there are."""
        return max(span.stop for span in self.rows.values())

    @cached_property
    def taught(self) -> dict[str, list[int]]:
        """The phases that teach each material, for those that are taught, in order of learning."""
        taught: dict[str, list[int]] = {}
        for number, phase in enumerate(self.phases, 1):
            for name in dict.fromkeys(phase.learn):
                taught.setdefault(name, []).append(number)
        return taught

    def earlier(self, phase: int) -> list[str]:
        """The materials that were taught before this phase and are not taught in it."""
        return [name for name, at in self.taught.items() if at[0] < phase and phase not in at]

    def check(self) -> None:
        if not self.materials:
            raise InputError("There is nothing to learn: give it some materials.")
        for name, sequences in self.materials.items():
            if not sequences or min(map(len, sequences)) < 2:
                raise InputError(f"Material {name}: a sequence needs a cue and at least one item.")
        items = sum(len(sequence) for each in self.materials.values() for sequence in each)
        if items > MAX_ITEMS:
            raise InputError(f"There are {items:,} items, and the limit is {MAX_ITEMS:,}.")
        for name in self.taught:
            if name not in self.materials:
                raise unknown("material", name, self.materials)


def in_turn(materials: Iterable[str]) -> list[Phase]:
    """A phase for each material: to mastery, and the last to the criterion."""
    names = list(materials)
    return [Phase(learn=(n,), until="criterion" if n == names[-1] else "mastery") for n in names]
