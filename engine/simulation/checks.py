"""Finding what a simulation asks for in vain, and sequences that cannot both be learned.

A simulation can be valid and still ask for something that has no effect, such as a setting that its
methods ignore. A simulation that a user writes is refused for that, but a stored one still opens.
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
    """Tells which settings have an effect in one condition of a simulation.

    It looks at one `cell` of the sweep or, without one, at all of them. It is used to refuse
    settings that have no effect, and to find runs that can share their work.
    """

    def __init__(
        self, simulation: "Simulation", condition: str, cell: Mapping[str, Any] | None = None
    ) -> None:
        """Collect the methods that a condition uses, and every value that its settings take."""
        self.condition, self.schedule = condition, simulation.schedule(condition)
        self.own_settings, self._codes = simulation.own_settings(condition), simulation.codes
        self.initial_settings = simulation.settings_for(condition, cell or simulation.first_cell)
        # Every value that each setting takes: at the start, in the sweep, and by a change.
        self._values_taken = {
            name: [value] for name, value in self.initial_settings.as_dict().items()
        }
        if cell is None:
            self._values_taken |= {name: list(values) for name, values in simulation.sweep.items()}
        for change in simulation.changes_for(condition):
            for name, value in change.settings.items():
                self._values_taken[name].append(value)
        method_names = dict.fromkeys(self._values_taken["refresh"])
        self.methods = [self.initial_settings.methods[name] for name in method_names]
        asks_for_transfer = any(phase.is_transfer_alone for phase in self.schedule.phases)
        transferring = [transfer_method(method, asks_for_transfer) for method in self.methods]
        self._methods_at_work = dict.fromkeys([*self.methods, *transferring])

    @classmethod
    def at_present(cls, run: "Run", changes: Mapping[str, Any] | None = None) -> "SettingsInUse":
        """Return the `SettingsInUse` for a run's present settings, with any `changes` made."""
        values = run.settings.as_dict() | dict(changes or {})
        return cls(run.simulation.model_copy(update={"changes": ()}), run.condition, values)

    def acts(self, name: str, *values: Any) -> bool:
        """Whether the named setting has an effect in this condition.

        A method's setting has one if the condition uses that method, and the setting's `needs` are
        met. With `values`, it is judged as if it took those. Other settings always have one, except
        `overlap`, which needs random codes in a later material.
        """
        if name == "overlap":  # it acts only on codes that are drawn at random
            pairs = counterparts(self.schedule.materials)
            return any(symbol not in self._codes for symbol, _ in pairs)
        if not self.initial_settings.methods_with(name):  # it holds for every method
            return True
        taken = dict(self._values_taken)
        if values:
            taken[name] = list(values)
        return any(
            all(set(taken[other]) & set(needed) for other, needed in setting.needs.items())
            for setting in self.declarations(name)
        )

    def declarations(self, name: str) -> list[Setting[Any]]:
        """Return the `Setting` of this name from each method of the condition that has one."""
        return [
            method.declared()[name] for method in self._methods_at_work if name in method.declared()
        ]


class Unused(NamedTuple):
    """Something in a simulation that has no effect: where it is, and what to tell the user."""

    place: Place
    message: str


def refuse_unused(
    simulation: "Simulation", is_refused: Callable[[Place], bool] = lambda place: True
) -> None:
    """Raise `InputError` for the first thing in a simulation that has no effect.

    `is_refused` gets the place of each, such as ("settings", "burst"), and can let it pass.
    """
    for place, message in find_unused(simulation):
        if is_refused(place):
            raise InputError(message)


def require_used(simulation: "Simulation", names: Iterable[str]) -> None:
    """Raise `InputError` if any of these settings of a simulation has an effect in no condition."""
    places = {("settings", name) for name in names}
    if places:
        refuse_unused(simulation, places.__contains__)


def find_unused(simulation: "Simulation") -> Iterator[Unused]:
    """Yield an `Unused` for each thing in a simulation that cannot do what it asks.

    These are settings, sweeps, changes and codes that have no effect, a grammar's mistyped states,
    and a start that a condition cannot make.
    """
    for name, grammar in simulation.grammars.items():
        for error in grammar.state_errors():
            yield Unused(("grammars", name), f"In the grammar {name}, {error}")
    conditions = [SettingsInUse(simulation, name) for name in simulation.conditions]
    for name, value in simulation.settings.items():
        inheriting = [condition for condition in conditions if name not in condition.own_settings]
        yield from _unused_setting(("settings", name), name, [value], inheriting)
    for name, values in simulation.sweep.items():
        yield from _unused_setting(("sweep", name), name, values, conditions)
    for condition in conditions:
        place = "conditions", condition.condition
        for name, value in condition.own_settings.items():
            yield from _unused_setting(place, name, [value], [condition])
    yield from _unused_changes(simulation, conditions)
    yield from _unused_codes(simulation, conditions)
    for condition in conditions:
        yield from _impossible_start(simulation, condition)


def _unused_setting(
    place: Place, name: str, values: Iterable[Any], conditions: list[SettingsInUse]
) -> Iterator[Unused]:
    """Yield an `Unused` for a setting, unless each of its values acts in some of the conditions."""
    if not conditions:
        return
    settings = conditions[0].initial_settings
    changed = [value for value in values if value != settings.declarations[name].default]
    acts_at_all = any(condition.acts(name) for condition in conditions)
    if acts_at_all and all(
        any(condition.acts(name, value) for condition in conditions) for value in changed
    ):
        return

    who = "No condition uses"
    if len(conditions) == 1:
        who = f"Condition {conditions[0].condition} ignores"
    declared = [setting for condition in conditions for setting in condition.declarations(name)]
    if name == "overlap":
        why = "it needs a later material with symbols of its own, and random codes for them"
    elif declared:
        needs = (
            f"{other} is {' or '.join(map(str, needed))}"
            for other, needed in declared[0].needs.items()
        )
        why = f"here it acts only if {' and '.join(needs)}"
    else:
        why = f"it acts only if refresh is {' or '.join(settings.methods_with(name))}"
    yield Unused(place, f"{who} {name}: {why}. Change that, or leave {name} out.")


def _unused_changes(simulation: "Simulation", conditions: list[SettingsInUse]) -> Iterator[Unused]:
    """Yield an `Unused` for each scheduled change that has no effect, or comes after the end."""
    for number, change in enumerate(simulation.changes):
        reached = [other for other in conditions if change.condition in (None, other.condition)]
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
    """Yield an `Unused` for each code that is given for a symbol of no material or grammar."""
    if not simulation.codes:
        return
    symbols = {symbol for grammar in simulation.grammars.values() for symbol in grammar.alphabet}
    for materials in (
        simulation.materials,
        *(condition.schedule.materials for condition in conditions),
    ):
        for sequences in materials.values():
            symbols.update(*sequences)
    for symbol in simulation.codes:
        if symbol not in symbols:
            message = f"There is a code for {symbol!r}, but no material has that symbol."
            yield Unused(("codes", symbol), f"{message} Check how the sequences are spelled.")


def _impossible_start(simulation: "Simulation", condition: SettingsInUse) -> Iterator[Unused]:
    """Yield an `Unused` for each reason why a condition cannot start as it is asked to.

    It may start with sleep before anything is known, or from saved networks under a method that
    needs the true items.
    """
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
    """Yield an `EqualCues` for each taught sequence that contradicts the first with its cue.

    Tags tell the cues of different materials apart. Sequences of one material may branch if they
    are scored by prediction. A clash is yielded again for each condition that has it.
    """
    all_settings = [simulation.settings_for(condition) for condition in simulation.conditions]
    is_tagged = any(settings.tag_units for settings in all_settings)
    tag_units = round(_TAG_SHARE * min(settings.item_units for settings in all_settings))
    for schedule in map(simulation.schedule, simulation.conditions):
        first_seen: dict[tuple[str, str], tuple[str, Sequence]] = {}
        for name in (name for name in schedule.taught if name not in schedule.grammars):
            for sequence in schedule.materials[name]:
                cue = (sequence[0], name if is_tagged else "")
                other, earlier = first_seen.setdefault(cue, (name, sequence))
                # Sequences of one material may branch, if it is scored by prediction.
                may_branch = other == name and "next_symbol" in simulation.more_measures
                is_prefix = sequence[: len(earlier)] == earlier[: len(sequence)]
                if not (may_branch or is_prefix):
                    yield _equal_cues(simulation, sequence[0], other, name, tag_units)


def _equal_cues(
    simulation: "Simulation", cue: str, first: str, second: str, tag_units: int
) -> EqualCues:
    """Return the message about two sequences with the same cue, and any setting that would help.

    `first` and `second` are their materials, which may be the same.
    """
    who = f"Two sequences of {first}" if first == second else f"{first} and {second}"
    fix, remedy = "Give them different first symbols", {}
    if cue in simulation.codes:
        fix = "Add an input column (a unit) that is 1 in one and 0 in the other"
    elif first != second and tag_units:
        fix += f", or set tag_units={tag_units} to mark each cue"
        remedy = {"tag_units": tag_units}
    problem = f"{who} both start with {cue!r}, so they cannot be told apart"
    return EqualCues(f"{problem} from their cue. {fix}.", remedy)
