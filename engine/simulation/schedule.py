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
    """One stretch of a simulation, in which NET 1 learns some materials.

    Each phase after the first starts with a transfer to NET 2, if the method makes one. A phase
    with nothing to learn is *sleep* if it has `epochs`, and otherwise a transfer alone.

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
        """Turn a single name into a list of one."""
        return [names] if isinstance(names, str) else names

    @property
    def is_sleep(self) -> bool:
        """Whether it has epochs but nothing new, so NET 1 learns only what the method gives."""
        return not self.learn and self.epochs is not None

    @property
    def is_transfer_alone(self) -> bool:
        """Whether it has neither materials nor epochs, so that only NET 2 learns."""
        return not self.learn and self.epochs is None


class Lesion(SimulationTable):
    """Damage to one network.

    Parameters
    ----------
    network : 1 or 2
        NET 1 or NET 2.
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
        The change comes once the phase has made so many weight updates and so many epochs. If the
        phase ends sooner, it comes then.
    condition : str, optional
        By default, every condition.
    settings : dict
        The new values, by name.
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
        """The change as JSON text, without its condition, by which changes can be compared."""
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
    """The materials and the phases of one condition. `Simulation.schedule` gives it.

    Phases are counted from 1.

    Attributes
    ----------
    materials : dict
        The sequences of each material, by its name.
    phases : tuple of Phase
    starts_trained : bool
        Whether the run starts from saved networks.
    grammars : dict of Grammar
        The materials that are taught as fresh strings. Their listed sequences are for tests alone.
    rows : dict of slice
        Where each material stands among the associations, as in the arrays of `Scores`.
    taught : dict of list
        The phases that teach each material.
    """

    materials: dict[str, tuple[Sequence, ...]]
    phases: tuple[Phase, ...]
    starts_trained: bool = False
    grammars: dict[str, Grammar] = field(default_factory=dict)

    def has_past(self, phase: int) -> bool:
        """Whether NET 1 has learned anything before this phase, in this run or a saved one."""
        return phase > 1 or self.starts_trained

    @cached_property
    def associations(self) -> list[Association]:
        """Every association, in the order in which scores and patterns list them."""
        return associations_of(self.materials)

    @cached_property
    def rows(self) -> dict[str, slice]:
        """Each material's slice of the associations, by its name."""
        return material_rows(self.materials)

    @cached_property
    def association_count(self) -> int:
        """How many associations there are."""
        return max(span.stop for span in self.rows.values())

    @cached_property
    def taught(self) -> dict[str, list[int]]:
        """The numbers of the phases that teach each taught material, in order of first learning."""
        taught: dict[str, list[int]] = {}
        for number, phase in enumerate(self.phases, 1):
            for name in dict.fromkeys(phase.learn):
                taught.setdefault(name, []).append(number)
        return taught

    def sequence_rows(self, material: str) -> list[slice]:
        """Return a slice of the associations for each sequence of a material."""
        return sequence_rows(self.materials[material], self.rows[material].start)

    def tested_as(self, material: str) -> str:
        """Return the name of a material's held-out part if it has one, and else its own name."""
        return material + HELD_OUT if material + HELD_OUT in self.materials else material

    def is_part_of_another(self, material: str) -> bool:
        """Whether a material is the held-out part of another, as "A (test)" is of "A"."""
        return material.endswith(HELD_OUT) and material.removesuffix(HELD_OUT) in self.materials

    def taught_in(self, phases: range) -> list[str]:
        """Return the materials that these phases teach, in order of first appearance."""
        names = (name for phase in phases for name in self.phases[phase - 1].learn)
        return list(dict.fromkeys(names))

    def earlier(self, phase: int) -> list[str]:
        """Return the materials that were taught before this phase and are not taught in it."""
        present = self.phases[phase - 1].learn
        return [name for name in self.taught_in(range(1, phase)) if name not in present]

    @property
    def most_dense_tests(self) -> int:
        """The most tests that a phase may record before their spacing starts to grow.

        It is lower with more associations and phases, which bounds the size of the records.
        """
        return max(1, _DENSE_SCORES // (self.association_count * len(self.phases)))

    def tests_between(self, first: int, last: int, settings: Settings) -> list[int]:
        """Return the epochs of a phase at which a test is recorded, after `first` and up to `last`.

        Tests come every `record_every` epochs at first. Their spacing then doubles each time the
        number of epochs does. With `record_every` at 0 there are none.
        """
        every = settings.record_every
        if not every:
            return []
        dense_epochs = min(settings.record_points, self.most_dense_tests) * every
        tests: list[int] = []
        epoch = first
        while True:
            doublings = (epoch // dense_epochs).bit_length()
            spacing = every * 2**doublings
            epoch = (epoch // spacing + 1) * spacing
            if epoch > last:
                return tests
            tests.append(epoch)

    def check(self) -> None:
        """Raise `InputError` if the materials or the phases cannot be run.

        That is with no material, too short a sequence or too many items, or with a phase that
        teaches an unknown or held-out material, or a grammar without `epochs`.
        """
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
            endless = [name for name in phase.learn if name in self.grammars]
            if endless and phase.epochs is None:
                raise InputError(
                    f"A grammar has no criterion: give the phase of {endless[0]} epochs."
                )


def in_turn(materials: Iterable[str], grammars: Iterable[str] = ()) -> list[Phase]:
    """Return the default phases, which teach the materials one after another.

    Each is learned to mastery, and the last to the criterion. Grammars follow, for 100 epochs each.
    Held-out parts get no phase.
    """
    names = [name for name in materials if not str(name).endswith(HELD_OUT)]
    phases = [Phase(learn=(name,), until="mastery") for name in names[:-1]]
    if names:
        phases.append(Phase(learn=(names[-1],), until="criterion"))
    return phases + [Phase(learn=(name,), epochs=_EPOCHS_OF_A_GRAMMAR) for name in grammars]
