"""A simulation as data: materials, phases, conditions and settings."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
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
from engine.measures.optional import OPTIONAL, PREDICTION_MEASURES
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
    """The materials and phases that a condition may have of its own, beside its settings."""

    materials: _Materials = {}
    phases: _Phases = ()


class Simulation(SimulationTable):
    """What is learned, when, and under which conditions. A simulation never changes.

    Make one with `Simulation.create`, `engine.load` or `engine.from_lines`. Its attributes are the
    keys of a simulation file, such as `materials`, `phases`, `conditions` and `replications`.

    Examples
    --------
    >>> simulation = engine.Simulation.create(materials={"A": "a b c", "B": "d e f"})
    >>> simulation.replace(replications=3).with_sweep(pseudopatterns=[1, 10]).run_count
    12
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

        Returns
        -------
        Simulation

        Raises
        ------
        InputError
            For a mistake, and for anything that would have no effect, such as an unused setting.
        """
        made = cls.create_unchecked(**fields)
        checks.refuse_unused(made)
        return made

    @classmethod
    def create_unchecked(cls, **fields: Any) -> Self:
        """Build a simulation without checking for settings that have no effect.

        Any other mistake still raises `InputError`.
        """
        if misplaced := fields.keys() & Settings().declarations.keys():
            raise InputError(f"{min(misplaced)} is a setting: put it under [settings].")
        return cls(**fields)._with_typed_values()

    def replace_unchecked(self, **fields: Any) -> Self:
        """Return a copy with some keys changed, without refusing settings that have no effect."""
        return self.create_unchecked(**dict(self) | fields)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Copy it as pydantic does, without any check, and without the cached schedules."""
        other = super().model_copy(update=update, deep=deep)
        vars(other).pop("_schedules", None)
        return other

    def replace(self, **fields: Any) -> Self:
        """Return a copy with some keys changed.

        Parameters
        ----------
        **fields
            As for `create`. A setting or code that is given here is refused if it has no effect.
            One that the copy inherits may fall out of use.

        Returns
        -------
        Simulation
        """
        made = self.replace_unchecked(**fields)
        unused_before = {unused.place for unused in checks.find_unused(self)}

        def is_given_here(place: Place) -> bool:
            """Whether the unused thing at this place comes from `fields`, and is not inherited."""
            if place[0] == "codes":
                return "codes" in fields and place[1] not in self.codes
            key = str(place[0])
            if key in ("settings", "conditions"):
                return getattr(self, key).get(place[1]) != getattr(made, key)[place[1]]
            return place not in unused_before

        checks.refuse_unused(made, is_given_here)
        return made

    def with_settings(self, **settings: Any) -> Self:
        """Return a copy with other settings.

        Refuses a setting that would have no effect, or that every condition sets itself.

        Parameters
        ----------
        **settings
            As in `with_settings(hidden_units=20)`. A setting that was swept no longer is. A
            condition that sets one itself keeps its own value.

        Returns
        -------
        Simulation
        """
        return self.with_settings_and_sweep(settings, {})

    def with_sweep(self, **values: Iterable[Any]) -> Self:
        """Return a copy that is run at every combination of some values.

        Any sweep of other settings is kept. Refuses a setting that would have no effect, or that a
        condition sets itself.

        Parameters
        ----------
        **values
            A list for each setting, as in `with_sweep(momentum=[0, 0.5])`.

        Returns
        -------
        Simulation
        """
        return self.with_settings_and_sweep({}, values)

    def with_settings_and_sweep(
        self, settings: Mapping[str, Any], sweep: Mapping[str, Iterable[Any]]
    ) -> Self:
        """Return a copy with some settings changed and others swept, in one step.

        One step is needed where a setting has an effect only because of the sweep, or the reverse.
        Refuses a setting that every condition sets itself, and a sweep that is not a list. Also
        refuses a setting that would have no effect.
        """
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
        """Return a copy with two more conditions, the lower and upper bound on any method.

        Returns
        -------
        Simulation
            In `none` nothing protects the old material, and in `rehearsal` all its true items do.
        """
        return self.replace(conditions=self._conditions_and_bounds)

    def only(self, *conditions: str) -> Self:
        """Return a copy with only some of the conditions.

        Raises `InputError` for an unknown condition.

        Parameters
        ----------
        *conditions : str
            Their names. `none` and `rehearsal` can be named in any simulation.

        Returns
        -------
        Simulation
            Without any sweep of a setting that these conditions ignore.
        """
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
        unused_sweeps = {place[1] for place, _ in checks.find_unused(made) if place[0] == "sweep"}
        sweep = {name: values for name, values in made.sweep.items() if name not in unused_sweeps}
        return made.replace_unchecked(sweep=sweep)

    def warnings(self) -> list[str]:
        """List what may spoil the results.

        Returns
        -------
        list of str
            A message for each pair of sequences that start alike and so cannot both be learned, and
            for each sweep or change that has no effect.
        """
        messages = [clash.message for clash in checks.find_equal_cues(self)]
        for place, message in checks.find_unused(self):
            if place[0] not in ("settings", "codes"):
                messages.append(message)
        return list(dict.fromkeys(messages))

    @property
    def _conditions_and_bounds(self) -> dict[str, dict[str, Any]]:
        """Its conditions, with `none` and `rehearsal` added if it lacks them."""
        missing = (name for name in ("none", "rehearsal") if name not in self.conditions)
        return self.conditions | {name: {"refresh": name} for name in missing}

    # What follows from its keys

    def schedule(self, condition: str) -> Schedule:
        """Return a condition's materials and phases: its own, or else the shared ones."""
        self._condition(condition)  # refuses an unknown name
        return self._schedules[condition]

    @cached_property
    def _schedules(self) -> dict[str, Schedule]:
        """The schedule of each condition, which all its runs and summaries share."""
        test_strings = self._test_strings()
        return {
            name: Schedule(
                self.materials | own.get("materials", {}) | test_strings,
                own.get("phases") or self.phases,
                starts_trained=self.start_from is not None,
                grammars=self.grammars,
            )
            for name, own in self.conditions.items()
        }

    def _test_strings(self) -> dict[str, tuple[Sequence, ...]]:
        """Return each grammar's grammatical and ungrammatical strings for tests, as materials.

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
        """Return the scheduled changes that apply to a condition."""
        return [change for change in self.changes if change.condition in (None, condition)]

    def cells(self) -> list[dict[str, Any]]:
        """Return each combination of the swept values as a dict. Without a sweep it is [{}]."""
        return [dict(zip(self.sweep, cell, strict=True)) for cell in product(*self.sweep.values())]

    @property
    def first_cell(self) -> dict[str, Any]:
        """The first value of each swept setting."""
        return {name: values[0] for name, values in self.sweep.items()}

    @property
    def run_count(self) -> int:
        """The number of runs: cells of the sweep × conditions × replications."""
        return math.prod(map(len, self.sweep.values())) * len(self.conditions) * self.replications

    @property
    def measures(self) -> dict[str, Measure]:
        """Every measure that its runs record, by name. The built-in ones come first."""
        return {
            measure.name: measure for measure in (*definitions.BUILT_IN, *self.further_measures)
        }

    @property
    def further_measures(self) -> tuple[Measure, ...]:
        """The measures beyond the five built-in ones: `more_measures`, and the plugins'."""
        return *[OPTIONAL[name] for name in self.more_measures], *self.plugins.measures

    @property
    def asks_for_savings(self) -> bool:
        """Whether any run may measure savings. All runs then have the columns for them."""
        changed = (change.settings for change in self.changes)
        tables = self.sweep, *self.conditions.values(), *changed
        return bool(self.settings.get("savings")) or any("savings" in table for table in tables)

    def as_fields(self) -> dict[str, Any]:
        """Return the simulation as plain data, with the plugins as paths and without the codes."""
        fields = self.model_dump(mode="json", exclude_none=True)
        files = [str(file.path) for file in self.plugins.files] + self.plugins.missing_files
        if files:
            fields["plugins"] = files
        return fields

    def _condition(self, name: str) -> dict[str, Any]:
        """Return the keys that a condition sets. Raise `InputError` if there is no such one."""
        if name not in self.conditions:
            raise unknown("condition", name, self.conditions)
        return self.conditions[name]

    # Checking one

    def _with_typed_values(self) -> Self:
        """Return a copy in which each setting's value has the setting's own type.

        A value may have been given as text, or as one of NumPy's numbers. Repeated values of a
        sweep are dropped.
        """
        typed = self.plugins.defaults.typed

        def all_typed(values: dict[str, Any]) -> dict[str, Any]:
            """Convert the settings among these keys, and leave materials and phases as they are."""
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
    def _expand_shorthand(cls, given: Any) -> Any:
        """Split sequences that are text into symbols, and add the default measures and phases.

        Without `phases`, the materials are learned in turn.
        """
        fields = _with_measures(_spelled_out(given))
        materials, conditions = fields.get("materials", {}), fields.get("conditions")
        if "phases" in fields or not isinstance(materials, dict):
            return fields
        grammars = fields["grammars"] if isinstance(fields.get("grammars"), dict) else ()
        fields["phases"] = in_turn(materials, grammars)
        if isinstance(conditions, dict):
            fields["conditions"] = dict(conditions)
            for name, own in conditions.items():
                if isinstance(own, dict) and isinstance(own.get("materials"), dict):
                    phases = in_turn(materials | own["materials"], grammars)
                    fields["conditions"][name] = {"phases": phases, **own}
        return fields

    @field_validator("settings", mode="before")
    @classmethod
    def _accept_settings(cls, given: Any) -> Any:
        """Turn a `Settings` object into a dict of the values that are not defaults."""
        return given.changed() if isinstance(given, Settings) else given

    @field_validator("start_from", mode="before")
    @classmethod
    def _accept_a_path(cls, given: Any) -> Any:
        """Turn a `Path` into text."""
        return fspath(given) if isinstance(given, PathLike) else given

    @field_validator("conditions")
    @classmethod
    def _read_own_schedules(cls, conditions: dict[str, dict[str, Any]]) -> Any:
        """Return the conditions, with their own materials and phases parsed and validated."""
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
        """Raise `InputError` if a condition cannot be run, or a measure or material is unknown."""
        for name in self.more_measures:
            if name not in OPTIONAL:
                raise unknown("further measure", name, OPTIONAL)
        if both := self.grammars.keys() & self.materials.keys():
            raise InputError(f"{min(both)} is both a material and a grammar. Rename one.")
        if missing := self.likeness.keys() - self.materials.keys():
            raise unknown("material", min(missing), self.materials)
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
        """Raise `InputError` if there are too many runs, or any would have invalid settings.

        That covers each condition, each swept value and each scheduled change.
        """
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
        """Raise `InputError` if items are pictures whose size is not `item_units`."""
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
    """Return the fields with `more_measures` extended by the optional measures that they need.

    Grammars, and sequences that start alike and then branch, are scored by prediction. With a
    grammar, `measure` and `accuracy` are "next_symbol" unless they are given.
    """
    has_grammars = bool(fields.get("grammars"))
    if has_grammars:
        fields = {"measure": "next_symbol", "accuracy": "next_symbol"} | fields
    asked, materials = fields.get("more_measures", ()), fields.get("materials", {})
    if not isinstance(asked, list | tuple):
        return fields  # for validation to refuse
    wanted = [str(name) for name in asked]
    for key in "measure", "accuracy":
        if str(fields.get(key)) in OPTIONAL:
            wanted.append(fields[key])
    may_infer = "more_measures" not in fields and isinstance(materials, dict)
    if has_grammars or (may_infer and any(map(spelling.branches, materials.values()))):
        wanted += [measure.name for measure in PREDICTION_MEASURES]
    return fields | {"more_measures": list(dict.fromkeys(wanted))}
