"""Sharing work between runs of one replication that begin alike.

A run is cut into segments. Several runs are made as one for as long as they agree on everything
that affects the next segment. Where they differ, each goes on from a copy. Each `Setting` says in
which stage it first has an effect.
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

_WEIGHT_CHANGES_PER_STRIDE = 2_000_000_000  # between checks for a stop: a fraction of a second


class Segment(NamedTuple):
    """A stretch of a run: the transfer, some of the learning, or the end of one phase."""

    phase: int
    stage: Acts
    epoch: int = NO_LIMIT  # it stops short of the changes of this epoch


_START = Segment(0, "start")


class Variant:
    """A condition in a cell of the sweep. `index` is its place among all of them."""

    def __init__(
        self, simulation: Simulation, index: int, condition: str, cell: dict[str, Any]
    ) -> None:
        """Look up the condition's settings, phases and changes in this cell of the sweep."""
        self.simulation, self.index, self.condition, self.cell = simulation, index, condition, cell
        self._in_use = SettingsInUse(simulation, condition, cell)
        self.settings, self.schedule = self._in_use.initial_settings, self._in_use.schedule
        self.phases, self.changes = self.schedule.phases, simulation.changes_for(condition)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the arguments, from which a worker builds it again."""
        return Variant, (self.simulation, self.index, self.condition, self.cell)

    def influences(self, segment: Segment) -> Hashable:
        """Return a key of all the settings, phases and changes that affect a segment.

        Two variants that reach the segment in the same state, and have equal keys, leave it in the
        same state.
        """
        if segment.stage == "start":
            own = self.simulation.conditions[self.condition].get("materials", {})
            # How densely tests are recorded depends on the whole schedule.
            points = [change.settings.get("record_points", 0) for change in self.simulation.changes]
            dense = min(max([self.settings.record_points, *points]), self.schedule.most_dense_tests)
            return tuple(own.items()), dense, self._settings_by_stage["start"]
        phase, is_last = self.phases[segment.phase - 1], segment.phase == len(self.phases)
        changes = tuple(change.effect for change in self.changes if self._affects(change, segment))
        if segment.stage == "end":
            return changes, self._settings_by_stage["end"] if is_last else None
        is_method_at_work = self.schedule.has_past(segment.phase) or any(
            method.acts_from_the_start for method in self._in_use.methods
        )
        values = self._settings_by_stage[segment.stage] if is_method_at_work else None
        if segment.stage == "transfer":
            return changes, (phase.learn, phase.transfer, phase.is_sleep), values
        return changes, phase, values

    def _affects(self, change: Change, segment: Segment) -> bool:
        """Whether a scheduled change can matter to a segment.

        It can if it comes in the segment's phase, before the segment stops. The end of a phase also
        depends on the changes that open the next one, and the end of the last phase on all later
        changes.
        """
        if segment.stage == "end" and change.phase > segment.phase:
            is_next = (change.phase, change.epoch) == (segment.phase + 1, 0)
            return is_next or segment.phase == len(self.phases)
        return change.phase == segment.phase and change.epoch < segment.epoch

    @cached_property
    def _settings_by_stage(self) -> dict[Acts, tuple[tuple[str, Any], ...]]:
        """The (name, value) pairs of the settings that matter, by the stage where they first act.

        A setting matters if it is not at its default and has an effect. With a user's own method,
        every changed setting counts, from the transfer at the latest.
        """
        # A user's method need not declare what it reads, so any setting may matter to it.
        may_read_any = not set(self._in_use.methods) <= set(BUILT_IN)
        values: dict[Acts, Any] = dict.fromkeys(("start", "transfer", "learning", "end"), ())
        for name, value in self.settings.changed().items():
            stage = self.settings.declarations[name].acts
            if may_read_any:
                values["start" if stage == "start" else "transfer"] += ((name, value),)
            elif self._in_use.acts(name):
                values[stage] += ((name, value),)
        return values


def families(variants: Iterable[Variant]) -> Iterator[list[Variant]]:
    """Group the variants whose first phase is the same, so that they can share it.

    Within a family, those whose first transfer is also the same stand next to each other.
    """
    first_phase = _START, Segment(1, "transfer", 1), Segment(1, "learning", 1)

    def first_phase_influences(variant: Variant) -> Hashable:
        """Return a key of all that affects a variant's start and first phase."""
        return tuple(map(variant.influences, first_phase))

    def transfer_influences(variant: Variant) -> Hashable:
        """Return a key of all that affects a variant's second phase's transfer, if any."""
        return variant.influences(Segment(2, "transfer", 1)) if variant.phases[1:] else None

    for family in _grouped(variants, first_phase_influences):
        yield [variant for alike in _grouped(family, transfer_influences) for variant in alike]


def finish_together(
    family: list[Variant], replication: int, on_stride: Callable[[Run], bool], cuts_short: bool
) -> Iterator[tuple[Variant, Run | Exception]]:
    """Make one replication of each variant of a family, sharing the work that they have in common.

    Yields each variant with its finished run, or with the error that stopped it. `on_stride` is
    called every so often, and stops everything by returning false. With `cuts_short`, a run that
    has failed to learn the simulation's `given_learned` skips the rest of its learning.
    """
    simulation = family[0].simulation
    segments = _segments(simulation, max(len(variant.phases) for variant in family))
    # Groups that have branched off: each with the run to copy, and the segment to go on from.
    waiting: list[tuple[list[Variant], Run | None, int]] = [(family, None, 0)]
    while waiting:
        group, fork, first = waiting.pop()
        try:
            condition, cell = group[0].condition, group[0].cell
            if fork:
                run = fork.copy_as(condition, cell)
            else:
                run = Run(simulation, condition, replication, cell)
            for index, segment in enumerate(segments[first:], first):
                while cuts_short and not run.finished and _has_missed_given_material(run):
                    run.end_phase()
                if run.finished:
                    break
                if len(group) > 1:
                    group, *others = _grouped(group, methodcaller("influences", segment))
                    if others:
                        fork = run.copy()
                        waiting += [(other, fork, index) for other in reversed(others)]
                if not _run_segment(run, segment, on_stride):
                    return
        except Exception as error:
            yield from ((variant, error) for variant in group)
        else:
            yield group[0], run
            yield from ((other, run.copy_as(other.condition, other.cell)) for other in group[1:])


def _has_missed_given_material(run: Run) -> bool:
    """Whether the run is past the last phase that teaches `given_learned`, and did not learn it."""
    phases = run.schedule.taught.get(run.simulation.given_learned or "")
    if not phases or phases[-1] >= run.phase:
        return False
    return not run.progress[phases[-1] - 1].learned


def _segments(simulation: Simulation, phases: int) -> list[Segment]:
    """List the segments of so many phases: each one's transfer, learning and end.

    Learning is cut into several segments, at every epoch that has a scheduled change.
    """
    segments = []
    for phase in range(1, phases + 1):
        epochs = {change.epoch for change in simulation.changes if change.phase == phase}
        segments.append(Segment(phase, "transfer", 1))
        segments += [Segment(phase, "learning", end) for end in sorted(epochs - {0} | {NO_LIMIT})]
        segments.append(Segment(phase, "end"))
    return segments


def _run_segment(run: Run, segment: Segment, on_stride: Callable[[Run], bool]) -> bool:
    """Train a run to the end of a segment, calling `on_stride` every so often.

    Returns true once it is there, and false if `on_stride` stopped it by returning false.
    """
    if segment.stage == "end":
        run.end_phase()
        return True
    stride = _WEIGHT_CHANGES_PER_STRIDE // run.settings.sizes.weights
    while on_stride(run):
        if run.approach(segment.epoch, stride, only_transfer=segment.stage == "transfer"):
            return True
    return False


def _grouped(
    variants: Iterable[Variant], key: Callable[[Variant], Hashable]
) -> list[list[Variant]]:
    """Split the variants into lists of those with an equal key, in order of first appearance."""
    groups: dict[Hashable, list[Variant]] = {}
    for variant in variants:
        groups.setdefault(key(variant), []).append(variant)
    return list(groups.values())
