"""Runs of one replication that begin alike, made so that the common part is computed once.

A run is cut into segments. Runs go on as one for as long as they agree on all that affects the next
segment, and where they part each goes on from a copy. Each `Setting` says when it first acts.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from operator import methodcaller
from typing import Any, NamedTuple

from engine.methods import BUILT_IN
from engine.setting import Acts
from engine.simulation.checks import SettingsInUse
from engine.simulation.schedule import Change
from engine.simulation.simulation import Simulation
from engine.training.run import Run
from engine.training.trainer import NO_LIMIT

_WEIGHT_CHANGES_PER_STRIDE = 2_000_000_000  # a fraction of a second


class Segment(NamedTuple):
    """A stretch of a run: the transfer, some of the learning, or the end of one phase."""

    phase: int
    part: Acts
    epoch: int = NO_LIMIT  # it stops short of the changes of this epoch


_START = Segment(0, "start")


class Variant:
    """A condition in a cell of the sweep. `index` is its place among all of them."""

    def __init__(
        self, simulation: Simulation, index: int, condition: str, cell: dict[str, Any]
    ) -> None:
        self.simulation, self.index, self.condition, self.cell = simulation, index, condition, cell
        self._in_use = SettingsInUse(simulation, condition, cell)
        self.settings, self.schedule = self._in_use.first, self._in_use.schedule
        self.phases, self.changes = self.schedule.phases, simulation.changes_for(condition)

    def __reduce__(self) -> tuple[Any, ...]:
        return Variant, (self.simulation, self.index, self.condition, self.cell)

    def influences(self, segment: Segment) -> Hashable:
        """Return all that a segment depends on, beside the state in which it finds the run."""
        if segment.part == "start":
            own = self.simulation.conditions[self.condition].get("materials", {})
            points = [change.settings.get("record_points", 0) for change in self.simulation.changes]
            dense = min(max([self.settings.record_points, *points]), self.schedule.most_dense_tests)
            return tuple(own.items()), dense, self._values["start"]
        phase, is_last = self.phases[segment.phase - 1], segment.phase == len(self.phases)
        changes = tuple(change.effect for change in self.changes if self._meets(change, segment))
        if segment.part == "end":
            return changes, self._values["end"] if is_last else None
        is_method_at_work = self.schedule.has_past(segment.phase) or any(
            method.acts_from_the_start for method in self._in_use.methods
        )
        values = self._values[segment.part] if is_method_at_work else None
        if segment.part == "transfer":
            return changes, (phase.learn, phase.transfer, phase.is_sleep), values
        return changes, phase, values

    def _meets(self, change: Change, segment: Segment) -> bool:
        """Whether the change may be made during the segment, or was earlier in its phase."""
        if segment.part == "end" and change.phase > segment.phase:
            is_next = (change.phase, change.epoch) == (segment.phase + 1, 0)
            return is_next or segment.phase == len(self.phases)
        return change.phase == segment.phase and change.epoch < segment.epoch

    @cached_property
    def _values(self) -> dict[Acts, tuple[tuple[str, Any], ...]]:
        """The settings that act and are not at their defaults, by when they first act."""
        # A user's method need not declare what it reads, so any setting may matter to it.
        may_read_any = not set(self._in_use.methods) <= set(BUILT_IN)
        values: dict[Acts, Any] = dict.fromkeys(("start", "transfer", "learning", "end"), ())
        for name, value in self.settings.changed().items():
            part = self.settings.declarations[name].acts
            if may_read_any:
                values["start" if part == "start" else "transfer"] += ((name, value),)
            elif self._in_use.acts(name):
                values[part] += ((name, value),)
        return values


def families(variants: Iterable[Variant]) -> Iterator[list[Variant]]:
    """Group the variants that share their first phase.

    Those that also share a transfer are neighbours.
    """
    first_phase = _START, Segment(1, "transfer", 1), Segment(1, "learning", 1)

    def of_first_phase(variant: Variant) -> Hashable:
        return tuple(map(variant.influences, first_phase))

    def of_transfer(variant: Variant) -> Hashable:
        return variant.influences(Segment(2, "transfer", 1)) if variant.phases[1:] else None

    for family in _grouped(variants, of_first_phase):
        yield [variant for alike in _grouped(family, of_transfer) for variant in alike]


def finish_together(
    family: list[Variant], replication: int, on_stride: Callable[[Run], bool], gives_up: bool
) -> Iterator[tuple[Variant, Run | Exception]]:
    """Yield each finished run of one of the `families`, or its error, until `on_stride` is false.

    If it `gives_up`, a run that has missed the simulation's `given_learned` learns no more.
    """
    simulation = family[0].simulation
    segments = _segments(simulation, max(len(variant.phases) for variant in family))
    # Those that part wait their turn, with the run and the segment from which they will go on.
    waiting: list[tuple[list[Variant], Run | None, int]] = [(family, None, 0)]
    while waiting:
        group, fork, first = waiting.pop()
        try:
            condition, cell = group[0].condition, group[0].cell
            if fork:
                run = fork.copy_as(condition, cell)
            else:
                run = Run(simulation, condition, replication, cell)
            for place, segment in enumerate(segments[first:], first):
                while gives_up and not run.finished and _is_left_out(run):
                    run.end_phase()
                if run.finished:
                    break
                if len(group) > 1:
                    group, *others = _grouped(group, methodcaller("influences", segment))
                    if others:
                        fork = run.copy()
                        waiting += [(other, fork, place) for other in reversed(others)]
                if not _go_through(run, segment, on_stride):
                    return
        except Exception as error:
            yield from ((variant, error) for variant in group)
        else:
            yield group[0], run
            yield from ((other, run.copy_as(other.condition, other.cell)) for other in group[1:])


def _is_left_out(run: Run) -> bool:
    """Whether the run has failed to learn the material that its simulation's means require."""
    *_, last = run.schedule.taught.get(run.simulation.given_learned or "", [run.phase])
    return last < run.phase and not run.progress[last - 1].learned


def _segments(simulation: Simulation, phases: int) -> list[Segment]:
    segments = []
    for phase in range(1, phases + 1):
        epochs = {change.epoch for change in simulation.changes if change.phase == phase}
        segments.append(Segment(phase, "transfer", 1))
        segments += [Segment(phase, "learning", end) for end in sorted(epochs - {0} | {NO_LIMIT})]
        segments.append(Segment(phase, "end"))
    return segments


def _go_through(run: Run, segment: Segment, on_stride: Callable[[Run], bool]) -> bool:
    """Take a run to the end of a segment. Returns false if `on_stride` stopped it."""
    if segment.part == "end":
        run.end_phase()
        return True
    stride = _WEIGHT_CHANGES_PER_STRIDE // run.settings.sizes.weights
    while on_stride(run):
        if run.approach(segment.epoch, stride, only_transfer=segment.part == "transfer"):
            return True
    return False


def _grouped(
    variants: Iterable[Variant], key: Callable[[Variant], Hashable]
) -> list[list[Variant]]:
    groups: dict[Hashable, list[Variant]] = {}
    for variant in variants:
        groups.setdefault(key(variant), []).append(variant)
    return list(groups.values())
