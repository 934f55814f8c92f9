"""A simulation as data: materials, phases, conditions and settings."""

import math
from collections.abc import Iterable, Mapping
from itertools import product
from os import PathLike, fspath
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, PositiveInt, field_validator, model_validator

from engine.errors import InputError, Place, unknown
from engine.files.validation import SimulationTable
from engine.materials import grammars, spelling
from engine.materials.grammars import UNGRAMMATICAL, Grammar
from engine.materials.sequences import MAX_MATERIALS, Sequence
from engine.materials.vectors import Vectors
from engine.measures import definitions
from engine.measures.definitions import Measure
from engine.measures.optional import OF_PREDICTIONS, OPTIONAL
from engine.simulation import checks
from engine.simulation.plugins import Plugins
from engine.simulation.schedule import MAX_PHASES, Change, Phase, Schedule, Share, in_turn
from engine.simulation.settings import Settings

MAX_RUNS, MAX_CELLS = 1_000_000, 100_000
_MOST_NAMES_SHOWN = 6

Figure = Literal[
    "curves",
    "error-map",
    "positions",
    "items-correct",
    "materials",
    "retention",
    "cost",
    "classes",
    "confusion",
    "pseudopatterns",
    "familiarity",
]
_Materials = Annotated[dict[str, tuple[Sequence, ...]], Field(max_length=MAX_MATERIALS)]
_Phases = Annotated[tuple[Phase, ...], Field(max_length=MAX_PHASES)]


class OwnSchedule(SimulationTable):
    """The keys of a condition that are not settings."""

    materials: _Materials = {}
    phases: _Phases = ()


class Simulation(SimulationTable):
    """What to learn, when, and under which conditions. It never changes.

    Make one with `Simulation.create`, `engine.load` or `engine.from_lines`. Its fields are the keys
    of a simulation file.
    """

    name: str = "simulation"
    title: str = ""
    source: str = ""
    description: str = ""
    seed: int = Field(1, ge=0, lt=2**63)
    replications: int = Field(10, ge=1, le=MAX_RUNS)
    figures: tuple[Figure, ...] = ("curves",)
    measure: str = "incorrect_units"  # plotted
    accuracy: str = "items_correct"  # the measure behind forgetting and the other summaries
    more_measures: tuple[str, ...] = ()  # of those that are made only on request
    given_learned: str | None = None  # means leave out the runs that never learn this material
    show_recall: bool = False  # print what comes back, as symbols
    start_from: str | None = None  # a file of saved networks
    plugins: Annotated[Plugins, PlainValidator(Plugins.of)] = Field(Plugins(), exclude=True)
    settings: dict[str, Any] = {}
    materials: _Materials = {}
    grammars: Annotated[dict[str, Grammar], Field(max_length=100)] = {}
    codes: Annotated[Vectors, PlainValidator(Vectors.of)] = Field(
        default_factory=lambda: Vectors.of({}), exclude=True
    )
    likeness: dict[str, Share] = {}  # of the cues of a material to their prototype
    labels: tuple[str, ...] = ()  # if given, the only symbols that an output can be taken for
    picture: tuple[PositiveInt, PositiveInt] | None = None  # an item's rows and columns
    phases: _Phases = ()
    conditions: dict[str, dict[str, Any]] = Field(
        {"refresh": {}, "none": {"refresh": "none"}}, min_length=1, max_length=100
    )
    sweep: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]] = {}
    changes: tuple[Change, ...] = ()

    def __repr__(self) -> str:
        parts = []
        for key in "materials", "grammars", "conditions", "sweep":
            if names := list(getattr(self, key)):
                more = len(names) - _MOST_NAMES_SHOWN
                shown = ", ".join(names[:_MOST_NAMES_SHOWN])
                parts.append(f"{key} {shown} and {more} more" if more > 0 else f"{key} {shown}")
        return f"<Simulation {self.name}: {'; '.join(parts)}; {self.run_count:,} runs>"

    __str__ = __repr__

    # Making one

    @classmethod
    def create(cls, **fields: Any) -> Self:
        """Make a simulation from the keys of a simulation file, except those that read files.

        Parameters
        ----------
        materials : dict
            Sequences by name, as in `{"A": "a b c", "B": ["d e f", "g h i"]}`.
        settings : dict or Settings, optional
        plugins : list, optional
            Your own subclasses of `engine.Method`, and functions under `engine.measure`.
        **fields
            `phases`, `conditions`, `sweep`, `changes`, `replications`, `seed` and the rest.

        Raises
        ------
        InputError
            For a mistake, and for anything that no run would honour, such as an unused setting.
        """
        made = cls.create_unchecked(**fields)
        checks.refuse_unused(made)
        return made

    @classmethod
    def create_unchecked(cls, **fields: Any) -> Self:
        """Build a simulation without checking for settings that have no effect."""
        if misplaced := fields.keys() & Settings().declarations.keys():
            raise InputError(f"{min(misplaced)} is a setting: put it under [settings].")
        return cls(**fields)._with_typed_values()

    def replace_unchecked(self, **fields: Any) -> Self:
        """Return another simulation, without checking for settings that have no effect."""
        return self.create_unchecked(**{**self.__dict__, **fields})

    def replace(self, **fields: Any) -> Self:
        """Return another simulation, with these keys of `create` changed.

        Settings and codes that it inherits may fall out of use. Those given here may not.
        """
        made = self.replace_unchecked(**fields)
        unused_before = {unused.place for unused in checks.find_unused(self)}

        def is_given_here(place: Place) -> bool:
            if place[0] == "codes":
                return "codes" in fields and place[1] not in self.codes
            if (key := str(place[0])) in ("settings", "conditions"):
                return getattr(self, key).get(place[1]) != getattr(made, key)[place[1]]
            return place not in unused_before

        checks.refuse_unused(made, is_given_here)
        return made

    def with_settings(self, **settings: Any) -> Self:
        """Return it with other settings, in place of their sweep. Conditions keep their own."""
        return self.with_settings_and_sweep(settings, {})

    def with_sweep(self, **values: Iterable[Any]) -> Self:
        """Return it crossed with these values, as in `with_sweep(momentum=[0, 0.5])`."""
        return self.with_settings_and_sweep({}, values)

    def with_settings_and_sweep(
        self, settings: Mapping[str, Any], sweep: Mapping[str, Iterable[Any]]
    ) -> Self:
        """Set some settings and sweep others at once: either may put the other to use."""
        for name in settings:
            if all(name in own for own in self.conditions.values()):
                raise InputError(f"Every condition sets {name} itself, so it cannot be set here.")
        for name, values in sweep.items():
            if isinstance(values, str) or not isinstance(values, Iterable):
                raise InputError(f"A sweep takes a list of values, as in {name}=[{values!r}].")
        kept = {name: values for name, values in self.sweep.items() if name not in settings}
        made = self.replace(
            settings={**self.settings, **settings},
            sweep=kept | {name: tuple(values) for name, values in sweep.items()},
        )
        checks.require_used(made, settings)
        return made

    def with_bounds(self) -> Self:
        """Return it with the conditions `none` and `rehearsal`, its lower and upper bound."""
        return self.replace(conditions=self._conditions_and_bounds)

    def only(self, *conditions: str) -> Self:
        """Return it with these conditions alone. A sweep that none of them uses is dropped."""
        known = self._conditions_and_bounds
        for name in conditions:
            if name not in known:
                raise unknown("condition", name, known)
        changes = [change for change in self.changes if change.condition in (None, *conditions)]
        made = self.replace_unchecked(
            conditions={name: known[name] for name in conditions}, changes=changes
        )
        checks.refuse_unused(
            made, lambda place: place[0] == "start_from" and place[1] not in self.conditions
        )
        idle = {place[1] for place, _ in checks.find_unused(made) if place[0] == "sweep"}
        sweep = {name: values for name, values in made.sweep.items() if name not in idle}
        return made.replace_unchecked(sweep=sweep)

    def warnings(self) -> list[str]:
        """Say why some material cannot be learned, and what a stored simulation asks in vain."""
        messages = [clash.message for clash in checks.find_equal_cues(self)]
        for place, message in checks.find_unused(self):
            if place[0] not in ("settings", "codes"):
                messages.append(message)
        return list(dict.fromkeys(messages))

    @property
    def _conditions_and_bounds(self) -> dict[str, dict[str, Any]]:
        missing = (name for name in ("none", "rehearsal") if name not in self.conditions)
        return self.conditions | {name: {"refresh": name} for name in missing}

    # What follows from its keys

    def schedule(self, condition: str) -> Schedule:
        """Return a condition's materials and phases: its own, or else the shared ones."""
        own = self._condition(condition)
        materials = self.materials | own.get("materials", {})
        phases = own.get("phases") or self.phases
        return Schedule(
            materials | self.test_strings, phases, self.start_from is not None, self.grammars
        )

    @property
    def test_strings(self) -> dict[str, tuple[Sequence, ...]]:
        """Each grammar's strings for tests.

        They depend on the seed, and are the same in every replication.
        """
        strings = {}
        for name, grammar in self.grammars.items():
            strings[name], strings[name + UNGRAMMATICAL] = grammars.test_strings(grammar, self.seed)
        return {name: group for name, group in strings.items() if group}

    def own_settings(self, condition: str) -> dict[str, Any]:
        """Return the settings that a condition sets itself."""
        own = self._condition(condition).items()
        return {name: value for name, value in own if name not in OwnSchedule.model_fields}

    def settings_for(self, condition: str, cell: Mapping[str, Any] | None = None) -> Settings:
        """Return the settings with which a run of the condition starts, in a cell of the sweep."""
        values = {**self.settings, **self.own_settings(condition), **(cell or {})}
        return self.plugins.defaults.updated(values)

    def changes_for(self, condition: str) -> list[Change]:
        return [change for change in self.changes if change.condition in (None, condition)]

    def cells(self) -> list[dict[str, Any]]:
        """Return every combination of the swept settings. Without a sweep there is an empty one."""
        return [dict(zip(self.sweep, cell, strict=True)) for cell in product(*self.sweep.values())]

    @property
    def first_cell(self) -> dict[str, Any]:
        return {name: values[0] for name, values in self.sweep.items()}

    @property
    def run_count(self) -> int:
        return math.prod(map(len, self.sweep.values())) * len(self.conditions) * self.replications

    @property
    def measures(self) -> dict[str, Measure]:
        """The built-in ones, then those of the plugins."""
        return {
            measure.name: measure for measure in (*definitions.BUILT_IN, *self.further_measures)
        }

    @property
    def further_measures(self) -> tuple[Measure, ...]:
        """The measures that the compiled test does not give."""
        return *[OPTIONAL[name] for name in self.more_measures], *self.plugins.measures

    @property
    def asks_for_savings(self) -> bool:
        """Whether any run does. All runs then have the columns for savings."""
        places = self.sweep, *self.conditions.values(), *(c.settings for c in self.changes)
        return bool(self.settings.get("savings")) or any("savings" in place for place in places)

    def as_fields(self) -> dict[str, Any]:
        """Return its keys as plain data, with the plugins as paths, and without the codes."""
        fields = self.model_dump(mode="json", exclude_none=True)
        files = [str(file.path) for file in self.plugins.files] + self.plugins.missing_files
        return fields | {"plugins": files} if files else fields

    def _condition(self, name: str) -> dict[str, Any]:
        if name not in self.conditions:
            raise unknown("condition", name, self.conditions)
        return self.conditions[name]

    # Checking one

    def _with_typed_values(self) -> Self:
        """Give every setting's value its own type. It may be text, or one of NumPy's numbers."""
        typed = self.plugins.defaults.typed

        def all_typed(values: dict[str, Any]) -> dict[str, Any]:
            return {
                name: value if name in OwnSchedule.model_fields else typed(name, value)
                for name, value in values.items()
            }

        fields = {
            "settings": all_typed(self.settings),
            "conditions": {name: all_typed(own) for name, own in self.conditions.items()},
            "sweep": {
                name: tuple(dict.fromkeys(typed(name, value) for value in values))
                for name, values in self.sweep.items()
            },
            "changes": tuple(
                change.model_copy(update={"settings": all_typed(change.settings)})
                for change in self.changes
            ),
        }
        return self.model_copy(update=fields)

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, fields: Any) -> Any:
        """Split sequences that are text, and without phases learn each material in turn."""
        shared, conditions = _with_measures(_spelled_out(fields)), fields.get("conditions")
        named = shared["grammars"] if isinstance(shared.get("grammars"), dict) else ()
        if "phases" in fields or not isinstance(materials := shared.get("materials", {}), dict):
            return shared
        if isinstance(conditions, dict):
            shared["conditions"] = {
                name: {"phases": in_turn(materials | own["materials"], named), **own}
                if isinstance(own, dict) and isinstance(own.get("materials"), dict)
                else own
                for name, own in conditions.items()
            }
        return shared | {"phases": in_turn(materials, named)}

    @field_validator("settings", mode="before")
    @classmethod
    def _accept_settings(cls, given: Any) -> Any:
        return given.changed() if isinstance(given, Settings) else given

    @field_validator("start_from", mode="before")
    @classmethod
    def _accept_a_path(cls, given: Any) -> Any:
        return fspath(given) if isinstance(given, PathLike) else given

    @field_validator("conditions")
    @classmethod
    def _read_own_schedules(cls, conditions: dict[str, dict[str, Any]]) -> Any:
        read = {}
        for name, own in conditions.items():
            given = {key: own[key] for key in OwnSchedule.model_fields if key in own}
            try:
                schedule = OwnSchedule(**_spelled_out(given))
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
            read[name] = own | {key: getattr(schedule, key) for key in given}
        return read

    @model_validator(mode="after")
    def _check_schedules(self) -> Self:
        for name in self.more_measures:
            if name not in OPTIONAL:
                raise unknown("further measure", name, OPTIONAL)
        if both := self.grammars.keys() & self.materials.keys():
            raise InputError(f"{min(both)} is both a material and a grammar. Rename one.")
        if strange := self.likeness.keys() - self.materials.keys():
            raise unknown("material", min(strange), self.materials)
        for condition in self.conditions:
            schedule = self.schedule(condition)
            schedule.check()
            if not schedule.phases:
                raise InputError(f"Condition {condition} has no phases.")
            if self.given_learned not in (None, *schedule.taught):
                raise unknown("learned material", str(self.given_learned), schedule.taught)
        shares = [name for name, measure in self.measures.items() if measure.is_share]
        if self.measure not in self.measures:
            raise unknown("measure", self.measure, self.measures)
        if self.accuracy not in shares:
            raise unknown("measure of accuracy", self.accuracy, shares)
        return self

    @model_validator(mode="after")
    def _check_settings(self) -> Self:
        cells = math.prod(map(len, self.sweep.values()))
        if cells > MAX_CELLS or self.run_count > MAX_RUNS:
            raise InputError(
                f"That is {self.run_count:,} runs in {cells:,} cells, and the limits are "
                f"{MAX_RUNS:,} runs and {MAX_CELLS:,} cells."
            )
        for condition, own in self.conditions.items():
            settings = self.settings_for(condition, self.first_cell)
            self._check_picture(settings)
            for name, values in self.sweep.items():
                if name in own:
                    raise InputError(
                        f"Condition {condition} sets {name} itself, so it cannot be swept. "
                        "Choose other conditions with --only."
                    )
                for value in values:
                    self._check_picture(settings.updated({name: value}))
            for change in self.changes_for(condition):
                settings = change.applied_to(settings)
        for change in self.changes:
            if change.condition not in (None, *self.conditions):
                raise unknown("condition", str(change.condition), self.conditions)
        return self

    def _check_picture(self, settings: Settings) -> None:
        if self.picture and math.prod(self.picture) != settings.item_units:
            shape = "{} × {}".format(*self.picture)
            raise InputError(
                f"An item is a picture of {shape}, so item_units must be their product."
            )


def _spelled_out(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields with each material as lists of symbols, however it was written."""
    if not isinstance(materials := fields.get("materials"), dict):
        return dict(fields)
    spelled = {name: spelling.sequences(name, given) for name, given in materials.items()}
    return fields | {"materials": spelled}


def _with_measures(fields: dict[str, Any]) -> dict[str, Any]:
    """Add the measures that the keys call for. Material that branches is scored by prediction."""
    if fields.get("grammars"):
        fields = {"measure": "next_symbol", "accuracy": "next_symbol"} | fields
    if not isinstance(asked := fields.get("more_measures", ()), list | tuple):
        return fields
    wanted = [
        *asked,
        *(name for key in ("measure", "accuracy") for name in OPTIONAL if name == fields.get(key)),
    ]
    materials = fields.get("materials")
    branches = (
        "more_measures" not in fields
        and isinstance(materials, dict)
        and any(map(spelling.branches, materials.values()))
    )
    if branches or fields.get("grammars"):
        wanted += [measure.name for measure in OF_PREDICTIONS]
    return fields | {"more_measures": list(dict.fromkeys(map(str, wanted)))}
