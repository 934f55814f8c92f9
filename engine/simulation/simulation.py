"""A simulation as data: materials, phases, conditions and settings."""

import math
from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from typing import Any, Self

from pydantic import BaseModel, field_validator, model_validator

from engine.errors import InputError, unknown
from engine.materials import spelling
from engine.measures.optional import OF_PREDICTIONS, OPTIONAL
from engine.simulation import usage
from engine.simulation.base_simulation import MAX_RUNS, BaseSimulation, OwnSchedule
from engine.simulation.schedule import Change, in_turn
from engine.simulation.settings import Settings

MAX_CELLS = 100_000


class Simulation(BaseSimulation):
    """What to learn, when, and under which conditions. It never changes.

    Make one with `Simulation.create`, `engine.load` or `engine.from_lines`. Its fields are the keys
    of a simulation file.
    """

    def __repr__(self) -> str:
        parts = {
            key: getattr(self, key) for key in ("materials", "grammars", "conditions", "sweep")
        }
        named = "; ".join(f"{key} {_some(each)}" for key, each in parts.items() if each)
        return f"<Simulation {self.name}: {named}; {self.run_count:,} runs>"

    __str__ = __repr__

    # Making one

    @classmethod
    def create(cls, **fields: Any) -> Self:
        """Make a simulation from the keys of a simulation file, but for those that read material.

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
        made = cls.as_stored(**fields)
        usage.refuse(made)
        return made

    @classmethod
    def as_stored(cls, **fields: Any) -> Self:
        """Make one as `create` does, but let be what no run would honour."""
        for name in fields.keys() & Settings.model_fields.keys():
            raise InputError(f"{name} is a setting: put it under [settings].")
        return cls(**fields)._with_typed_values()

    def rebuilt(self, **fields: Any) -> Self:
        """`as_stored`, with these fields in place of its own."""
        return self.as_stored(**{**self.__dict__, **fields})

    def replace(self, **fields: Any) -> Self:
        """Another simulation, with these keys of `create` changed.

        Settings and codes that it inherits may fall out of use. Those given here may not.
        """
        made, before = self.rebuilt(**fields), {doubt.about for doubt in usage.doubts(self)}

        def is_new(about: usage.About) -> bool:
            if about[0] == "codes":
                return "codes" in fields and about[1] not in self.codes
            if (key := str(about[0])) in ("settings", "conditions"):
                return getattr(self, key).get(about[1]) != getattr(made, key)[about[1]]
            return about not in before

        usage.refuse(made, is_new)
        return made

    def with_settings(self, **settings: Any) -> Self:
        """Other settings, in place of a sweep over them. A condition keeps those that define it."""
        return self.with_settings_and_sweep(settings, {})

    def with_sweep(self, **values: Iterable[Any]) -> Self:
        """Crossed with these values of each setting, as in `with_sweep(momentum=[0, 0.5])`."""
        return self.with_settings_and_sweep({}, values)

    def with_settings_and_sweep(
        self, settings: Mapping[str, Any], sweep: Mapping[str, Iterable[Any]]
    ) -> Self:
        """Both at once, since either may be what puts the other to use."""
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
        usage.require_used(made, settings)
        return made

    def with_bounds(self) -> Self:
        """The simulation with the conditions `none` and `rehearsal`, its lower and upper bound."""
        return self.replace(conditions=self._conditions_and_bounds)

    def only(self, *conditions: str) -> Self:
        """The simulation with these conditions alone. A sweep that none of them uses is dropped."""
        known = self._conditions_and_bounds
        for name in conditions:
            if name not in known:
                raise unknown("condition", name, known)
        changes = [change for change in self.changes if change.condition in (None, *conditions)]
        made = self.rebuilt(conditions={name: known[name] for name in conditions}, changes=changes)
        usage.refuse(made, lambda at: at[0] == "start_from" and at[1] not in self.conditions)
        idle = {about[1] for about, _ in usage.doubts(made) if about[0] == "sweep"}
        return made.rebuilt(sweep={k: v for k, v in made.sweep.items() if k not in idle})

    def warnings(self) -> list[str]:
        """Why some material cannot be learned, and what a stored simulation asks for in vain."""
        idle = (text for about, text in usage.doubts(self) if about[0] not in ("settings", "codes"))
        return list(dict.fromkeys([*(text for text, _ in usage.equal_cues(self)), *idle]))

    @property
    def _conditions_and_bounds(self) -> dict[str, dict[str, Any]]:
        missing = (name for name in ("none", "rehearsal") if name not in self.conditions)
        return self.conditions | {name: {"refresh": name} for name in missing}

    # Checking one

    def _with_typed_values(self) -> Self:
        """Values may have come as text, or as NumPy's numbers."""
        typed = self.plugins.settings.typed

        def each_typed(values: dict[str, Any]) -> dict[str, Any]:
            return {
                name: value if name in OwnSchedule.model_fields else typed(name, value)
                for name, value in values.items()
            }

        fields = {
            "settings": each_typed(self.settings),
            "conditions": {name: each_typed(own) for name, own in self.conditions.items()},
            "sweep": {
                name: tuple(dict.fromkeys(typed(name, value) for value in values))
                for name, values in self.sweep.items()
            },
            "changes": tuple(
                change.model_copy(update={"settings": each_typed(change.settings)})
                for change in self.changes
            ),
        }
        return self.model_copy(update=fields)

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, fields: Any) -> Any:
        """Sequences may be text, and without phases each material is learned in its turn."""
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
        return given.model_dump(exclude_unset=True) if isinstance(given, BaseModel) else given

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
        for name in self.grammars.keys() & self.materials.keys():
            raise InputError(f"{name} is both a material and a grammar. Rename one.")
        for name in self.likeness.keys() - self.materials.keys():
            raise unknown("material", name, self.materials)
        for condition in self.conditions:
            schedule = self.schedule(condition)
            schedule.check()
            if not schedule.phases:
                raise InputError(f"Condition {condition} has no phases.")
            if self.given_learned not in (None, *schedule.taught):
                raise unknown("learned material", str(self.given_learned), schedule.taught)
        shares = [name for name, each in self.measures.items() if each.is_share]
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
                settings = changed_settings(settings, change)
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


def changed_settings(settings: Settings, change: Change) -> Settings:
    """The settings after a change, or an `InputError` if a run cannot make it."""
    if fixed := sorted(settings.fixed() & change.settings.keys()):
        raise InputError(f"{fixed[0]} cannot change during a run.")
    if change.lesion and max(change.lesion.hidden, default=0) > settings.hidden_units:
        raise InputError(f"There is no hidden unit {max(change.lesion.hidden)} to lesion.")
    return settings.updated(change.settings)


def _spelled_out(fields: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(materials := fields.get("materials"), dict):
        return dict(fields)
    spelled = {name: spelling.sequences(name, given) for name, given in materials.items()}
    return fields | {"materials": spelled}


def _with_measures(fields: dict[str, Any]) -> dict[str, Any]:
    """Material that branches cannot be recalled, so it is also scored by what is predicted."""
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
        wanted += [each.name for each in OF_PREDICTIONS]
    return fields | {"more_measures": list(dict.fromkeys(map(str, wanted)))}


def _some(names: Iterable[str], most: int = 6) -> str:
    listed = list(names)
    return ", ".join(listed[:most]) + f" and {len(listed) - most} more" * (len(listed) > most)
