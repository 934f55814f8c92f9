"""Runs of one replication that begin alike, made so that the common part is computed once.

A run is cut into legs. Runs travel together for as long as they agree on all that bears on the next
leg, and where they part each goes on from a copy. A setting's declaration says when it first acts.
"""

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from operator import methodcaller
from typing import Any, NamedTuple

from engine.measures.scores import room_for_tests
from engine.methods import BUILT_IN
from engine.methods.method import Method
from engine.methods.pseudopatterns import transferring
from engine.setting import Acts
from engine.simulation.schedule import Change
from engine.simulation.simulation import Simulation, changed_settings
from engine.training.run import Run

_WEIGHT_CHANGES_PER_STRIDE = 2_000_000_000  # a fraction of a second
_ALL = sys.maxsize


class Leg(NamedTuple):
    phase: int
    part: Acts
    epoch: int = _ALL  # it stops short of the changes of this epoch


_START = Leg(0, "start")


class Variant:
    """A condition in a cell of the sweep. `index` is its place among all of them."""

    def __init__(
        self, simulation: Simulation, index: int, condition: str, cell: dict[str, Any]
    ) -> None:
        self.simulation, self.index, self.condition, self.cell = simulation, index, condition, cell
        self.settings = simulation.settings_for(condition, cell)
        self.schedule = simulation.schedule(condition)
        self.phases = self.schedule.phases
        self.changes = [
            change.model_copy(update={"condition": None})
            for change in simulation.changes_for(condition)
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return Variant, (self.simulation, self.index, self.condition, self.cell)

    def bearing_on(self, leg: Leg) -> Hashable:
        """What the leg depends on, beside the state in which the earlier ones left the run."""
        if leg.part == "start":
            own = self.simulation.conditions[self.condition].get("materials", {})
            points = (each.settings.get("record_points", 0) for each in self.simulation.changes)
            dense = min(max(self.settings.record_points, *points, 0), room_for_tests(self.schedule))
            return tuple(own.items()), dense, self._values("start")
        phase, is_last = self.phases[leg.phase - 1], leg.phase == len(self.phases)
        changes = tuple(each.model_dump_json() for each in self.changes if self._meets(each, leg))
        if leg.part == "end":
            return changes, is_last and self._values("end")
        is_at_work = self.schedule.has_past(leg.phase) or any(
            each.acts_from_the_start for each in self._methods
        )
        shape = (phase.learn, phase.transfer, phase.is_sleep) if leg.part == "transfer" else phase
        return changes, shape, is_at_work and self._values(leg.part)

    def start(self, replication: int) -> Run:
        return Run(self.simulation, self.condition, replication, self.cell)

    def taking_over(self, run: Run) -> Run:
        """This variant's run, from a copy of one that has been the same so far."""
        state = run.state.copy()
        theirs = run.simulation.changes_for(run.condition)
        made = list[int]()
        state.settings = self.settings
        for number in state.changes_made:
            change = theirs[number].model_copy(update={"condition": None})
            alike = (at for at, mine in enumerate(self.changes) if mine == change)
            made.append(next(at for at in alike if at not in made))
            state.settings = changed_settings(state.settings, change)
        state.changes_made = tuple(made)
        return Run(self.simulation, self.condition, run.replication, self.cell, state=state)

    def _meets(self, change: Change, leg: Leg) -> bool:
        """Whether the change may be made during the leg, or was earlier in its phase."""
        if leg.part == "end" and change.phase > leg.phase:
            is_next = (change.phase, change.epoch) == (leg.phase + 1, 0)
            return is_next or leg.phase == len(self.phases)
        return change.phase == leg.phase and change.epoch < leg.epoch

    def _values(self, part: Acts) -> tuple[tuple[str, Any], ...]:
        return tuple((name, getattr(self.settings, name)) for name in self._acting.get(part, ()))

    @cached_property
    def _methods(self) -> list[type[Method]]:
        names = {self.settings.refresh, *(each.settings.get("refresh") for each in self.changes)}
        return [self.settings.methods[name] for name in names if name]

    @cached_property
    def _acting(self) -> dict[Acts, list[str]]:
        """The settings that this variant uses, by when they first act."""
        methods = set(self._methods)
        # A user's method need not declare what it reads.
        may_read_any = not methods <= set(BUILT_IN)
        on_request = any(phase.is_transfer_alone for phase in self.phases)
        methods |= {transferring(each, on_request) for each in methods}
        used = {name for method in methods for name in method.declared()}
        acting: dict[Acts, list[str]] = {}
        for each in self.settings.declarations():
            if may_read_any and each.acts != "start":
                acting.setdefault("transfer", []).append(each.name)
            elif not each.methods or each.name in used:
                acting.setdefault(each.acts, []).append(each.name)
        return acting


def families(variants: Iterable[Variant]) -> Iterator[list[Variant]]:
    """Group the variants that share their first phase.

    Those that also share a transfer are neighbours.
    """

    def first_phase(each: Variant) -> Hashable:
        return tuple(map(each.bearing_on, [_START, Leg(1, "transfer", 1), Leg(1, "learning", 1)]))

    def transfer(each: Variant) -> Hashable:
        return len(each.phases) > 1 and each.bearing_on(Leg(2, "transfer", 1))

    for family in _parted(variants, first_phase):
        yield [each for alike in _parted(family, transfer) for each in alike]


def finished(
    family: list[Variant], replication: int, on_stride: Callable[[Run], bool], gives_up: bool
) -> Iterator[tuple[Variant, Run | Exception]]:
    """Each finished run of one of the `families`, or its error, until `on_stride` is false.

    If it `gives_up`, a run that has missed the simulation's `given_learned` learns no more.
    """
    legs = _legs(family[0].simulation, max(len(each.phases) for each in family))
    # Those that part wait their turn, with the run and the leg from which they will go on.
    waiting: list[tuple[list[Variant], Run | None, int]] = [(family, None, 0)]
    while waiting:
        party, fork, first_leg = waiting.pop()
        try:
            run = party[0].taking_over(fork) if fork else party[0].start(replication)
            for at, leg in enumerate(legs[first_leg:], first_leg):
                while gives_up and not run.finished and _is_left_out(run):
                    run.end_phase()
                if run.finished:
                    break
                if len(party) > 1:
                    party, *others = _parted(party, methodcaller("bearing_on", leg))
                    fork = run.copy() if others else None
                    waiting += [(each, fork, at) for each in reversed(others)]
                if not _travel(run, leg, on_stride):
                    return
        except Exception as error:
            yield from ((each, error) for each in party)
        else:
            yield party[0], run
            yield from ((each, each.taking_over(run)) for each in party[1:])


def _is_left_out(run: Run) -> bool:
    *_, last = run.schedule.taught.get(run.simulation.given_learned or "", [run.phase])
    return last < run.phase and not run.progress[last - 1].learned


def _legs(simulation: Simulation, phases: int) -> list[Leg]:
    legs = []
    for phase in range(1, phases + 1):
        epochs = {change.epoch for change in simulation.changes if change.phase == phase}
        legs.append(Leg(phase, "transfer", 1))
        legs += [Leg(phase, "learning", epoch) for epoch in sorted(epochs - {0} | {_ALL})]
        legs.append(Leg(phase, "end"))
    return legs


def _travel(run: Run, leg: Leg, on_stride: Callable[[Run], bool]) -> bool:
    if leg.part == "end":
        run.end_phase()
        return True
    stride = _WEIGHT_CHANGES_PER_STRIDE // run.settings.sizes.weights
    while on_stride(run):
        if run.approach(leg.epoch, stride, only_transfer=leg.part == "transfer"):
            return True
    return False


def _parted(variants: Iterable[Variant], key: Callable[[Variant], Hashable]) -> list[list[Variant]]:
    parts: dict[Hashable, list[Variant]] = {}
    for each in variants:
        parts.setdefault(key(each), []).append(each)
    return list(parts.values())
