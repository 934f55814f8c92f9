"""Whether a simulation would do what it says.

A simulation can be valid and still ask for something that no run of it would honour, such as a
setting that its methods ignore. What a user writes is refused for that. What was stored is opened.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.errors import InputError, Place
from engine.materials.codes import counterparts
from engine.materials.sequences import Sequence
from engine.methods.pseudopatterns import transfer_method
from engine.setting import Setting

if TYPE_CHECKING:
    from engine.simulation.simulation import Simulation
    from engine.training.run import Run

_TAG_SHARE = 0.3  # of an item's units, where tags are advised


class SettingsInUse:
    """Tells which settings act in a condition: in one `cell` of the sweep, or else in any.

    Unused settings are refused by it, and runs that differ only in unused ones are made once.
    """

    def __init__(
        self, simulation: "Simulation", condition: str, cell: Mapping[str, Any] | None = None
    ) -> None:
        self.condition, self.schedule = condition, simulation.schedule(condition)
        self.own, self._codes = simulation.own_settings(condition), simulation.codes
        self.first = simulation.settings_for(condition, cell or simulation.first_cell)
        # Every value that each setting takes.
        self._values = {name: [value] for name, value in self.first.as_dict().items()}
        if cell is None:
            self._values |= {name: list(values) for name, values in simulation.sweep.items()}
        for change in simulation.changes_for(condition):
            for name, value in change.settings.items():
                self._values[name].append(value)
        self.methods = [self.first.methods[name] for name in dict.fromkeys(self._values["refresh"])]
        asks_for_transfer = any(phase.is_transfer_alone for phase in self.schedule.phases)
        transferring = [transfer_method(method, asks_for_transfer) for method in self.methods]
        self._at_work = dict.fromkeys([*self.methods, *transferring])

    @classmethod
    def at_present(cls, run: "Run", changes: Mapping[str, Any] | None = None) -> "SettingsInUse":
        """Tell which settings act in a run as it stands, or once it has these changes."""
        values = run.settings.as_dict() | dict(changes or {})
        return cls(run.simulation.model_copy(update={"changes": ()}), run.condition, values)

    def acts(self, name: str, *values: Any) -> bool:
        """Whether a setting makes a difference, with these values or with any that it takes."""
        if name == "overlap":
            pairs = counterparts(self.schedule.materials)
            return any(symbol not in self._codes for symbol, _ in pairs)
        if not self.first.methods_with(name):
            return True
        taken = self._values | {name: list(values)} if values else self._values
        return any(
            all(set(taken[other]) & set(needed) for other, needed in setting.needs.items())
            for setting in self.declarations(name)
        )

    def declarations(self, name: str) -> list[Setting[Any]]:
        """Return the setting as each method of the condition declares it, if any does."""
        return [method.declared()[name] for method in self._at_work if name in method.declared()]


class Unused(NamedTuple):
    """Something that a simulation asks for, and that no run would honour."""

    place: Place
    message: str


def refuse_unused(
    simulation: "Simulation", is_refused: Callable[[Place], bool] = lambda place: True
) -> None:
    """Raise `InputError` for the first unused thing, of those at the places that are refused."""
    for place, message in find_unused(simulation):
        if is_refused(place):
            raise InputError(message)


def require_used(simulation: "Simulation", names: Iterable[str]) -> None:
    """Refuse any of these settings that no condition uses, even if it had that value before."""
    places = {("settings", name) for name in names}
    if places:
        refuse_unused(simulation, places.__contains__)


def find_unused(simulation: "Simulation") -> Iterator[Unused]:
    """Yield every setting, sweep, change, code, start and state that would have no effect."""
    for name, grammar in simulation.grammars.items():
        for slip in grammar.slips():
            yield Unused(("grammars", name), f"In the grammar {name}, {slip}")
    conditions = [SettingsInUse(simulation, name) for name in simulation.conditions]
    for name, value in simulation.settings.items():
        inheriting = [condition for condition in conditions if name not in condition.own]
        yield from _unused_setting(("settings", name), name, [value], inheriting)
    for name, values in simulation.sweep.items():
        yield from _unused_setting(("sweep", name), name, values, conditions)
    for condition in conditions:
        place = "conditions", condition.condition
        for name, value in condition.own.items():
            yield from _unused_setting(place, name, [value], [condition])
    yield from _unused_changes(simulation, conditions)
    yield from _unused_codes(simulation, conditions)
    for condition in conditions:
        yield from _impossible_start(simulation, condition)


def _unused_setting(
    place: Place, name: str, values: Iterable[Any], conditions: list[SettingsInUse]
) -> Iterator[Unused]:
    """Yield the setting, unless each of its values would act in one of the conditions."""
    if not conditions:
        return
    settings = conditions[0].first
    changed = (value for value in values if value != settings.declarations[name].default)
    if any(condition.acts(name) for condition in conditions) and all(
        any(condition.acts(name, value) for condition in conditions) for value in changed
    ):
        return

    who = "No condition uses"
    if len(conditions) == 1:
        who = f"Condition {conditions[0].condition} ignores"
    if name == "overlap":
        why = "it needs a later material with symbols of its own, and random codes for them"
    elif declared := [s for condition in conditions for s in condition.declarations(name)]:
        needs = (f"{k} is {' or '.join(map(str, v))}" for k, v in declared[0].needs.items())
        why = f"here it acts only if {' and '.join(needs)}"
    else:
        why = f"it acts only if refresh is {' or '.join(settings.methods_with(name))}"
    yield Unused(place, f"{who} {name}: {why}. Change that, or leave {name} out.")


def _unused_changes(simulation: "Simulation", conditions: list[SettingsInUse]) -> Iterator[Unused]:
    for number, change in enumerate(simulation.changes):
        reached = [c for c in conditions if change.condition in (None, c.condition)]
        for name, value in change.settings.items():
            yield from _unused_setting(("changes", number, "settings"), name, [value], reached)
        for condition in reached:
            count = len(condition.schedule.phases)
            # One past the last phase is the end of the run, where only a lesion can still act.
            if change.phase > (count + 1 if change.lesion else count):
                yield Unused(
                    ("changes", number, "phase"),
                    f"Change {number + 1} is at phase {change.phase}, but condition "
                    f"{condition.condition} ends with phase {count}. Give it a phase from 1 to "
                    f"{count}.",
                )


def _unused_codes(simulation: "Simulation", conditions: list[SettingsInUse]) -> Iterator[Unused]:
    if not simulation.codes:
        return
    symbols = {symbol for grammar in simulation.grammars.values() for symbol in grammar.alphabet}
    for materials in simulation.materials, *(c.schedule.materials for c in conditions):
        for sequences in materials.values():
            symbols.update(*sequences)
    for symbol in simulation.codes:
        if symbol not in symbols:
            message = f"There is a code for {symbol!r}, but no material has that symbol."
            yield Unused(("codes", symbol), f"{message} Check how the sequences are spelled.")


def _impossible_start(simulation: "Simulation", condition: SettingsInUse) -> Iterator[Unused]:
    if not simulation.start_from and condition.schedule.phases[0].is_sleep:
        message = "The first phase is sleep, but nothing is known yet. Give it something to learn."
        yield Unused(("phases",), message)
    for method in condition.methods:
        if simulation.start_from and method.needs_true_items:
            yield Unused(
                ("start_from", condition.condition),
                f"Condition {condition.condition} cannot start from saved networks: {method.name} "
                "needs the true items that they learned. Learn those in a first phase instead.",
            )


class EqualCues(NamedTuple):
    """Two sequences that start alike and go on differently, so that they cannot both be learned."""

    message: str
    remedy: dict[str, int]  # settings that would tell them apart, if any would


def find_equal_cues(simulation: "Simulation") -> Iterator[EqualCues]:
    """Yield each pair of taught sequences that a network could not tell apart."""
    all_settings = [simulation.settings_for(condition) for condition in simulation.conditions]
    is_tagged = any(settings.tag_units for settings in all_settings)
    tag_units = round(_TAG_SHARE * min(settings.item_units for settings in all_settings))
    for schedule in map(simulation.schedule, simulation.conditions):
        first_seen: dict[tuple[str, str], tuple[str, Sequence]] = {}
        for name in (name for name in schedule.taught if name not in schedule.grammars):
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
                problem = f"{who} both start with {sequence[0]!r}, so they cannot be told apart"
                yield EqualCues(f"{problem} from their cue. {fix}.", remedy)
