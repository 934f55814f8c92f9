"""A simulation as data: materials, phases, conditions and settings."""

import math
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from engine.errors import InputError, unknown
from engine.settings import FIXED, Settings

MAX_MATERIALS = 500
MAX_ITEMS = 10_000
MAX_CELLS = 100_000
MAX_RUNS = 1_000_000

Share = Annotated[float, Field(ge=0, le=1)]
Sequence = tuple[str, ...]
Figure = Literal["curves", "error-map", "positions", "items-correct", "materials", "retention"]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Phase(_Part):
    """A transfer to NET 2 where refreshing calls for one, then NET 1 learns some materials.

    With nothing to learn it is a transfer alone.
    """

    learn: tuple[str, ...] = ()
    until: Literal["mastery", "criterion"] = "criterion"
    epochs: int | None = Field(default=None, ge=1, le=10_000_000)  # exactly so many, learned or not

    @field_validator("learn", mode="before")
    @classmethod
    def _accept_one_name(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names


class Lesion(_Part):
    network: Literal[1, 2] = 1
    units: Share = 0  # of the hidden units, at random
    weights: Share = 0
    hidden: tuple[Annotated[int, Field(ge=1)], ...] = ()  # particular hidden units, counted from 1


class Change(_Part):
    """New settings or a lesion, after so many updates and epochs of a phase, or else at its end."""

    phase: int = Field(ge=1)
    update: int = Field(default=0, ge=0)
    epoch: int = Field(default=0, ge=0)
    condition: str | None = None  # None: in every condition
    settings: dict[str, Any] = {}
    lesion: Lesion | None = None


class Simulation(_Part):
    """See docs/simulations.md. `Simulation.create` turns every mistake into an `InputError`."""

    name: str = "simulation"
    title: str = ""
    source: str = ""
    description: str = ""
    seed: int = Field(1, ge=0, lt=2**63)
    replications: int = Field(10, ge=1, le=MAX_RUNS)
    figures: tuple[Figure, ...] = ("curves",)
    measure: Literal["incorrect_units", "rms", "items_correct"] = "incorrect_units"  # plotted
    show_recall: bool = False  # print what comes back, as symbols
    start_from: str | None = None  # a file of saved networks
    settings: dict[str, Any] = {}
    materials: dict[str, tuple[Sequence, ...]] = Field(min_length=1, max_length=MAX_MATERIALS)
    codes: dict[str, tuple[Share, ...]] = {}
    phases: tuple[Phase, ...] = Field(min_length=1, max_length=2 * MAX_MATERIALS)
    conditions: dict[str, dict[str, Any]] = Field(
        {"refresh": {}, "none": {"refresh": "none"}}, min_length=1, max_length=100
    )
    sweep: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]] = {}
    changes: tuple[Change, ...] = ()

    @classmethod
    def create(cls, **fields: Any) -> Self:
        try:
            return cls(**fields)
        except ValidationError as error:
            raise _explained(error) from None

    def replace(self, **fields: Any) -> Self:
        return self.create(**{**self.__dict__, **fields})

    def with_settings(self, **settings: Any) -> Self:
        """Other settings, in place of a sweep over them. A condition keeps those that define it."""
        for name in settings:
            if all(name in own for own in self.conditions.values()):
                raise InputError(f"Every condition sets {name} itself, so it cannot be set here.")
        sweep = {name: values for name, values in self.sweep.items() if name not in settings}
        changed = self.replace(settings={**self.settings, **settings}, sweep=sweep)
        return changed._with_typed_values()

    def with_sweep(self, **values: Iterable[Any]) -> Self:
        sweep = {**self.sweep, **{name: tuple(each) for name, each in values.items()}}
        return self.replace(sweep=sweep)._with_typed_values()

    def with_bounds(self) -> Self:
        """With the conditions `none` and `rehearsal`: the lower and the upper bound."""
        bounds = {name: {"refresh": name} for name in ("none", "rehearsal")}
        added = {name: own for name, own in bounds.items() if name not in self.conditions}
        return self.replace(conditions=self.conditions | added)

    def only(self, *conditions: str) -> Self:
        known = self.with_bounds().conditions
        for name in conditions:
            if name not in known:
                raise unknown("condition", name, known)
        changes = [change for change in self.changes if change.condition in (None, *conditions)]
        return self.replace(conditions={name: known[name] for name in conditions}, changes=changes)

    def settings_for(self, condition: str, cell: Mapping[str, Any] | None = None) -> Settings:
        if condition not in self.conditions:
            raise unknown("condition", condition, self.conditions)
        return Settings().updated({**self.settings, **self.conditions[condition], **(cell or {})})

    def cells(self) -> list[dict[str, Any]]:
        """Every combination of the swept settings: without a sweep, a single empty one."""
        return [dict(zip(self.sweep, cell, strict=True)) for cell in product(*self.sweep.values())]

    @property
    def run_count(self) -> int:
        return math.prod(map(len, self.sweep.values())) * len(self.conditions) * self.replications

    def warnings(self) -> list[str]:
        """Why some material cannot be learned as it stands."""
        tagged = any(self.settings_for(condition).tag_units for condition in self.conditions)
        first_seen: dict[tuple[str, str], tuple[str, Sequence]] = {}
        warnings = []
        for name in dict.fromkeys(name for phase in self.phases for name in phase.learn):
            for sequence in self.materials[name]:
                cue = (sequence[0], name if tagged else "")
                other, earlier = first_seen.setdefault(cue, (name, sequence))
                if any(a != b for a, b in zip(sequence, earlier, strict=False)):
                    fix = "" if other == name else ", or set tag_units=30 to mark each cue"
                    who = f"Two sequences of {name}" if other == name else f"{other} and {name}"
                    warnings.append(
                        f"{who} both start with {sequence[0]!r}, so they cannot be told apart "
                        f"from their cue. Give them different first symbols{fix}."
                    )
        return warnings

    def _with_typed_values(self) -> Self:
        condition, cell = next(iter(self.conditions)), {k: v[0] for k, v in self.sweep.items()}
        own = self.conditions[condition]

        def typed(name: str, value: Any) -> Any:
            return getattr(Settings().updated({**self.settings, **own, **cell, name: value}), name)

        settings = {
            name: value if name in own or name in cell else typed(name, value)
            for name, value in self.settings.items()
        }
        sweep = {
            name: tuple(dict.fromkeys(typed(name, value) for value in values))
            for name, values in self.sweep.items()
        }
        return self.model_copy(update={"settings": settings, "sweep": sweep})

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, fields: Any) -> Any:
        """Sequences may be text, and without phases each material is learned in its turn."""
        if not isinstance(fields.get("materials"), dict):
            return fields
        materials = {name: _sequences(given) for name, given in fields["materials"].items()}
        names = list(materials)
        in_turn = [
            Phase(learn=(name,), until="criterion" if name == names[-1] else "mastery")
            for name in names
        ]
        return {"phases": in_turn, **fields, "materials": materials}

    @model_validator(mode="after")
    def _check_materials(self) -> Self:
        for name, sequences in self.materials.items():
            if not sequences or min(map(len, sequences)) < 2:
                raise InputError(f"Material {name}: a sequence needs a cue and at least one item.")
        items = sum(len(sequence) for each in self.materials.values() for sequence in each)
        if items > MAX_ITEMS:
            raise InputError(f"There are {items:,} items, and the limit is {MAX_ITEMS:,}.")
        for phase in self.phases:
            for name in phase.learn:
                if name not in self.materials:
                    raise unknown("material", name, self.materials)
        return self

    @model_validator(mode="after")
    def _check_settings(self) -> Self:
        cells = math.prod(map(len, self.sweep.values()))
        if cells > MAX_CELLS or self.run_count > MAX_RUNS:
            raise InputError(
                f"That is {self.run_count:,} runs in {cells:,} cells, and the limits are "
                f"{MAX_RUNS:,} runs and {MAX_CELLS:,} cells."
            )
        first_cell = {name: values[0] for name, values in self.sweep.items()}
        for condition, own in self.conditions.items():
            settings = self.settings_for(condition, first_cell)
            for name, values in self.sweep.items():
                if name in own:
                    raise InputError(
                        f"Condition {condition} sets {name} itself, so it cannot be swept. "
                        "Choose other conditions with --only."
                    )
                for value in values:
                    settings.updated({name: value})
            for change in self.changes:
                if change.condition in (None, condition):
                    settings = changed_settings(settings, change)
        for change in self.changes:
            if change.condition not in (None, *self.conditions):
                raise unknown("condition", str(change.condition), self.conditions)
        return self


def changed_settings(settings: Settings, change: Change) -> Settings:
    """The settings after a change, or an `InputError` if a run cannot make it."""
    if fixed := sorted(FIXED & change.settings.keys()):
        raise InputError(f"{fixed[0]} cannot change during a run.")
    if change.lesion and max(change.lesion.hidden, default=0) > settings.hidden_units:
        raise InputError(f"There is no hidden unit {max(change.lesion.hidden)} to lesion.")
    return settings.updated(change.settings)


def _sequences(given: Any) -> Any:
    """`"a b c"`, `"abc"`, or a list of those or of lists of symbols."""
    lines = [given] if isinstance(given, str) else given
    if not isinstance(lines, list | tuple):
        return lines
    return [
        (line.split() if " " in line.strip() else list(line.strip()))
        if isinstance(line, str)
        else line
        for line in lines
    ]


def _explained(error: ValidationError) -> InputError:
    problems = error.errors()
    problem = next((each for each in problems if each["type"] == "extra_forbidden"), problems[0])
    if isinstance(cause := problem.get("ctx", {}).get("error"), InputError):
        return cause
    if problem["type"] == "extra_forbidden":
        parts: dict[Any, type[_Part]] = {"phases": Phase, "changes": Change, "lesion": Lesion}
        *inside, name = problem["loc"]
        part = next((parts[key] for key in reversed(inside) if key in parts), Simulation)
        if part is Simulation and name in Settings.model_fields:
            return InputError(f"{name} is a setting: put it under [settings].")
        return unknown("key", str(name), part.model_fields)
    place = " ".join(str(key + 1 if isinstance(key, int) else key) for key in problem["loc"])
    return InputError(f"{place}: {problem['msg']}.")
