"""Whether a simulation would do what it says.

A simulation can be valid and still ask for something that no run of it would honour, such as a
setting that its methods ignore. What a user writes is refused for that. What was stored is opened.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from engine.errors import InputError
from engine.materials.codes import counterparts
from engine.materials.sequences import Sequence
from engine.methods.pseudopatterns import transferring
from engine.setting import Setting
from engine.simulation.base_simulation import BaseSimulation

About = tuple[str | int, ...]  # a key of the simulation, then the place within it


class Doubt(NamedTuple):
    about: About
    message: str


def refuse(simulation: BaseSimulation, concerns: Callable[[About], bool] = lambda _: True) -> None:
    for about, message in doubts(simulation):
        if concerns(about):
            raise InputError(message)


def require_used(simulation: BaseSimulation, names: Iterable[str]) -> None:
    """Refuse any of these settings that no condition uses, even at its default."""
    conditions = [_Possibilities(simulation, name) for name in simulation.conditions]
    for name in names:
        for doubt in _unused(("settings", name), name, [simulation.settings[name]], conditions):
            raise InputError(doubt.message)


def doubts(simulation: BaseSimulation) -> Iterator[Doubt]:
    conditions = [_Possibilities(simulation, name) for name in simulation.conditions]
    defaults = simulation.plugins.settings()
    is_spelled_out = simulation.settings.keys() >= type(defaults).model_fields.keys()
    for name, value in simulation.settings.items():
        if not (is_spelled_out and value == getattr(defaults, name)):
            yield from _unused(("settings", name), name, [value], conditions)
    for name, values in simulation.sweep.items():
        yield from _unused(("sweep", name), name, values, conditions)
    for each in conditions:
        for name, value in each.own.items():
            yield from _unused(("conditions", each.name), name, [value], [each])
    yield from _doubtful_changes(simulation, conditions)

    schedules = [each.schedule for each in conditions]
    groups = (simulation.materials, *(each.materials for each in schedules))
    sequences = (sequence for group in groups for each in group.values() for sequence in each)
    symbols = {symbol for sequence in sequences for symbol in sequence} if simulation.codes else ()
    alphabets = {symbol for each in simulation.grammars.values() for symbol in each.alphabet}
    for symbol in simulation.codes:
        if symbol not in symbols and symbol not in alphabets:
            message = f"There is a code for {symbol!r}, but no material has that symbol."
            yield Doubt(("codes", symbol), f"{message} Check how the sequences are spelled.")
    for each in conditions:
        yield from _doubtful_start(simulation, each)


class _Possibilities:
    """The values that each setting takes in some run of one condition."""

    def __init__(self, simulation: BaseSimulation, condition: str) -> None:
        self.name, self.schedule = condition, simulation.schedule(condition)
        self.own, self._codes = simulation.own_settings(condition), simulation.codes
        self.first = simulation.settings_for(condition, simulation.first_cell)
        self._values = {name: [value] for name, value in self.first}
        for name, values in simulation.sweep.items():
            self._values[name] = list(values)
        for change in simulation.changes_for(condition):
            for name, value in change.settings.items():
                self._values[name].append(value)
        self.methods = [self.first.methods[name] for name in dict.fromkeys(self._values["refresh"])]
        on_request = any(phase.is_transfer_alone for phase in self.schedule.phases)
        self._acting = {*self.methods, *(transferring(each, on_request) for each in self.methods)}

    def declarations(self, name: str) -> list[Setting[Any]]:
        return [each.declared()[name] for each in self._acting if name in each.declared()]

    def uses(self, name: str, *values: Any) -> bool:
        """Whether the setting would act, with these values or else with any that it takes."""
        if name == "overlap":
            return any(symbol not in self._codes for symbol, _ in counterparts(self.schedule))
        if not any(name in each.declared() for each in self.first.methods.values()):
            return True
        taken = self._values | ({name: list(values)} if values else {})
        return any(
            all(any(v in allowed for v in taken[key]) for key, allowed in setting.needs.items())
            for setting in self.declarations(name)
        )


def _unused(
    about: About, name: str, values: Iterable[Any], conditions: list[_Possibilities]
) -> Iterator[Doubt]:
    """A doubt unless each value would act in one of the conditions."""
    if about[0] == "settings":
        conditions = [each for each in conditions if name not in each.own]
    if not conditions:
        return
    first = conditions[0].first
    default = type(first).model_fields[name].default
    if any(each.uses(name) for each in conditions) and all(
        value == default or any(each.uses(name, value) for each in conditions) for value in values
    ):
        return

    who = "No condition uses" if len(conditions) > 1 else f"Condition {conditions[0].name} ignores"
    if name == "overlap":
        why = "it needs a later material with symbols of its own, and random codes for them"
    elif declared := [setting for each in conditions for setting in each.declarations(name)]:
        needs = (f"{k} is {' or '.join(map(str, v))}" for k, v in declared[0].needs.items())
        why = f"here it acts only if {' and '.join(needs)}"
    else:
        owners = (key for key, method in first.methods.items() if name in method.declared())
        why = f"it acts only if refresh is {' or '.join(owners)}"
    yield Doubt(about, f"{who} {name}: {why}. Change that, or leave {name} out.")


def _doubtful_changes(
    simulation: BaseSimulation, conditions: list[_Possibilities]
) -> Iterator[Doubt]:
    for number, change in enumerate(simulation.changes):
        reached = [each for each in conditions if change.condition in (None, each.name)]
        for name, value in change.settings.items():
            yield from _unused(("changes", number, "settings"), name, [value], reached)
        for each in reached:
            # One past the last phase is the end of the run, where only a lesion can still act.
            if change.phase > (count := len(each.schedule.phases)) + bool(change.lesion):
                yield Doubt(
                    ("changes", number, "phase"),
                    f"Change {number + 1} is at phase {change.phase}, but condition {each.name} "
                    f"ends with phase {count}. Give it a phase from 1 to {count}.",
                )


def _doubtful_start(simulation: BaseSimulation, condition: _Possibilities) -> Iterator[Doubt]:
    if not simulation.start_from and condition.schedule.phases[0].is_sleep:
        message = "The first phase is sleep, but nothing is known yet. Give it something to learn."
        yield Doubt(("phases",), message)
    for method in condition.methods:
        if simulation.start_from and method.needs_true_items:
            yield Doubt(
                ("start_from", condition.name),
                f"Condition {condition.name} cannot start from saved networks: {method.name} "
                "needs the true items that they learned. Learn those in a first phase instead.",
            )


def equal_cues(simulation: BaseSimulation) -> Iterator[tuple[str, dict[str, int]]]:
    """Why some material cannot be learned, with advice and any settings that would follow it."""
    settings = [simulation.settings_for(condition) for condition in simulation.conditions]
    is_tagged = any(each.tag_units for each in settings)
    tag_units = round(0.3 * min(each.item_units for each in settings))
    for schedule in map(simulation.schedule, simulation.conditions):
        first_seen: dict[tuple[str, str], tuple[str, Sequence]] = {}
        for name in (each for each in schedule.taught if each not in schedule.grammars):
            for sequence in schedule.materials[name]:
                cue = (sequence[0], name if is_tagged else "")
                other, earlier = first_seen.setdefault(cue, (name, sequence))
                is_predicted = other == name and "next_symbol" in simulation.more_measures
                if is_predicted or all(a == b for a, b in zip(sequence, earlier, strict=False)):
                    continue
                who = f"Two sequences of {name}" if other == name else f"{other} and {name}"
                fix, remedy = "Give them different first symbols", {}
                if sequence[0] in simulation.codes:
                    fix = "Add an input column (a unit) that is 1 in one and 0 in the other"
                elif other != name and tag_units:
                    fix += f", or set tag_units={tag_units} to mark each cue"
                    remedy = {"tag_units": tag_units}
                yield (
                    f"{who} both start with {sequence[0]!r}, so they cannot be told apart from "
                    f"their cue. {fix}.",
                    remedy,
                )
