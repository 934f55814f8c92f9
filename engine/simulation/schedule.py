"""What is learned when: the materials and phases of one condition, and changes along the way."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from engine.errors import InputError, unknown
from engine.files.validation import SimulationTable
from engine.materials.grammars import UNGRAMMATICAL, Grammar
from engine.materials.sequences import (
    HELD_OUT,
    Association,
    Sequence,
    associations_of,
    material_rows,
    sequence_rows,
)
from engine.simulation.settings import Settings

MAX_PHASES = 1000
MAX_ITEMS = 500_000
_EPOCHS_OF_A_GRAMMAR = 100
# Caps (tests recorded densely) × (associations) × (phases), so that records grow with the job.
_DENSE_SCORES = 50_000

Share = Annotated[float, Field(ge=0, le=1)]


class Phase(SimulationTable):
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


class Lesion(SimulationTable):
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
    anew : bool
        The network first loses all that it has learned, and gets new random weights.
    """

    network: Literal[1, 2] = 1
    units: Share = 0
    weights: Share = 0
    hidden: tuple[Annotated[int, Field(ge=1)], ...] = ()
    anew: bool = False


class Change(SimulationTable):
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

    @property
    def effect(self) -> str:
        """Text that is equal for changes that do the same at the same time, in any condition."""
        return self.model_dump_json(exclude={"condition"})

    def applied_to(self, settings: Settings) -> Settings:
        """Return the settings after this change, or raise `InputError` if a run cannot make it."""
        for name in self.settings:
            if name in settings.declarations and settings.declarations[name].fixed:
                raise InputError(f"{name} cannot change during a run.")
        if self.lesion and max(self.lesion.hidden, default=0) > settings.hidden_units:
            raise InputError(f"There is no hidden unit {max(self.lesion.hidden)} to lesion.")
        return settings.updated(self.settings)


@dataclass(frozen=True)
class Schedule:
    """The materials and the phases of one condition. Phases are counted from 1."""

    materials: dict[str, tuple[Sequence, ...]]
    phases: tuple[Phase, ...]
    starts_trained: bool = False  # from saved networks
    # These materials list strings for tests alone, and are taught as fresh ones.
    grammars: dict[str, Grammar] = field(default_factory=dict)

    def has_past(self, phase: int) -> bool:
        return phase > 1 or self.starts_trained

    @cached_property
    def associations(self) -> list[Association]:
        """Every association, in the order in which scores and patterns list them."""
        return associations_of(self.materials)

    @cached_property
    def rows(self) -> dict[str, slice]:
        """Where each material stands among the associations."""
        return material_rows(self.materials)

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

    def sequence_rows(self, material: str) -> list[slice]:
        """Return the rows that each sequence of a material has among the associations."""
        return sequence_rows(self.materials[material], self.rows[material].start)

    def tested_as(self, material: str) -> str:
        """Return a material's held-out part if it has one, and else the material itself."""
        return material + HELD_OUT if material + HELD_OUT in self.materials else material

    def is_part_of_another(self, material: str) -> bool:
        return material.endswith(HELD_OUT) and material.removesuffix(HELD_OUT) in self.materials

    def earlier(self, phase: int) -> list[str]:
        """Return the materials that were taught before this phase and are not taught in it."""
        return [name for name, at in self.taught.items() if at[0] < phase and phase not in at]

    @property
    def most_dense_tests(self) -> int:
        """The most tests that a phase records before their spacing grows."""
        return max(1, _DENSE_SCORES // (self.steps * len(self.phases)))

    def tests_between(self, first: int, last: int, settings: Settings) -> list[int]:
        """Return the epochs of a phase, after the first and up to the last, that record a test."""
        every, tests = settings.record_every, []
        dense = min(settings.record_points, self.most_dense_tests) * every
        while every:
            spacing = every << (first // dense).bit_length()  # doubles as the epochs do
            if (first := (first // spacing + 1) * spacing) > last:
                break
            tests.append(first)
        return tests

    def check(self) -> None:
        """Raise `InputError` if the materials or the phases cannot be run."""
        if not self.materials:
            raise InputError("There is nothing to learn: give it some materials.")
        for name, sequences in self.materials.items():
            if not sequences or min(map(len, sequences)) < 2:
                raise InputError(f"Material {name}: a sequence needs a cue and at least one item.")
        items = sum(len(sequence) for group in self.materials.values() for sequence in group)
        if items > MAX_ITEMS:
            raise InputError(f"There are {items:,} items, and the limit is {MAX_ITEMS:,}.")
        for name in self.taught:
            if name not in self.materials:
                raise unknown("material", name, self.materials)
            is_ungrammatical = any(name == grammar + UNGRAMMATICAL for grammar in self.grammars)
            if self.is_part_of_another(name) or is_ungrammatical:
                raise InputError(f"{name} is for tests, and cannot be learned.")
        for phase in self.phases:
            if phase.epochs is None and (endless := [n for n in phase.learn if n in self.grammars]):
                raise InputError(
                    f"A grammar has no criterion: give the phase of {endless[0]} epochs."
                )


def in_turn(materials: Iterable[str], grammars: Iterable[str] = ()) -> list[Phase]:
    """Return a phase for each material: to mastery, and the last to the criterion."""
    names = [name for name in materials if not str(name).endswith(HELD_OUT)]
    listed = [Phase(learn=(n,), until="criterion" if n == names[-1] else "mastery") for n in names]
    return listed + [Phase(learn=(name,), epochs=_EPOCHS_OF_A_GRAMMAR) for name in grammars]
