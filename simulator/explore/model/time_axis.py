"""A run's stages laid side by side from 0 to 1, for the timeline and the curves."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine import Phase
from engine.history import END, History, Moment, Stage
from simulator.explore.model.pathways import TRANSFER
from simulator.explore.model.speeds import usual_transfer_length

_EPOCHS_EXPECTED = 1000  # in a phase whose end has not been seen yet
_TRANSFER_WIDTH = 0.45  # beside 1 for learning


class StageSpan(NamedTuple):
    """One stage's stretch of the time axis."""

    stage: Stage
    label: str
    extent: int  # epochs or pseudopatterns
    left: float
    right: float


class TimeAxis:
    """Maps the moments of a history to places from 0 to 1, and back.

    Epochs are on a log scale, because most forgetting happens in the first few.
    """

    def __init__(self, history: History) -> None:
        self.phases = max(len(branch.run.schedule.phases) for branch in history.branches)
        stages = _stages(history, self.phases)
        widths = [1 if stage.learning else _TRANSFER_WIDTH for stage, _, _ in stages]
        edges = (np.cumsum([0, *widths]) / sum(widths)).tolist()
        self.segments = [StageSpan(*stage, *edges[at : at + 2]) for at, stage in enumerate(stages)]

    def place(self, moment: Moment) -> float:
        """Return where a moment lies on the axis, from 0 to 1."""
        return float(self.places(moment.stage, np.array(moment.done)))

    def places(self, stage: Stage, done: np.ndarray) -> np.ndarray:
        """Return the place from 0 to 1 of each count `done` of a stage's epochs or pseudopatterns.

        A stage that has no segment lies at the point between its neighbours.
        """
        index = bisect_left(self.segments, stage, key=lambda segment: segment.stage)
        if index == len(self.segments):
            return np.ones(done.shape)
        found, _, extent, left, right = self.segments[index]
        if found != stage:
            return np.full(done.shape, left)
        share = np.log1p(done) / np.log1p(extent) if stage.learning else done / extent
        return left + (right - left) * np.minimum(share, 1)

    def places_of_epochs(self, phases: np.ndarray, epochs: np.ndarray) -> np.ndarray:
        """Return the place from 0 to 1 of each (phase, epoch). The phases must be sorted."""
        places = np.empty(len(phases))
        starts = phases.searchsorted(np.arange(1, self.phases + 2)).tolist()
        for phase, (start, stop) in enumerate(pairwise(starts), 1):
            if start < stop:
                places[start:stop] = self.places(Stage(phase, True), epochs[start:stop])
        return places

    def moment_at(self, place: float) -> Moment:
        """Return the moment at a place from 0 to 1. At 1 or beyond, that is `END`."""
        if place >= 1:
            return END
        index = bisect_right(self.segments, place, key=lambda segment: segment.right)
        stage, _, extent, left, right = self.segments[index]
        share = max(0, (place - left) / (right - left))
        return Moment(stage, round((1 + extent) ** share - 1 if stage.learning else share * extent))


def _stages(history: History, count: int) -> list[tuple[Stage, str, int]]:
    """List the transfers and learning stages of `count` phases, as (stage, label, extent).

    The extent is the most epochs or pseudopatterns that any branch did in the stage. For a stage
    that has not ended, it is at least what is expected.
    """
    simulation, branches = history.simulation, history.branches
    latest = max(stage for branch in branches for stage in (*branch.reached, branch.moment.stage))
    starts = (branch.checkpoints[0] for branch in branches)
    transferring = (
        run for run in starts if TRANSFER.is_open(run) and run.settings.transfer != "copy"
    )
    planned = max(map(usual_transfer_length, transferring), default=0)

    def extent(stage: Stage, expected: int) -> int:
        """Return how far a stage has gone, or if it has not ended, at least what is `expected`."""
        reached = max(branch.reached.get(stage, 0) for branch in branches)
        return max(1, reached if stage < latest else max(reached, expected))

    stages = []
    schedules = [branch.run.schedule for branch in (history.selected, *branches)]
    for number in range(1, count + 1):
        phases = [
            schedule.phases[number - 1] for schedule in schedules if number <= len(schedule.phases)
        ]
        transfer, learning = Stage(number, False), Stage(number, True)
        is_due = (number > 1 or simulation.start_from) and any(phase.transfer for phase in phases)
        is_alone = any(phase.is_transfer_alone for phase in phases)
        if (is_due and planned) or extent(transfer, 0) > 1 or is_alone:
            stages.append((transfer, "Transfer", extent(transfer, planned)))
        if phases := [phase for phase in phases if not phase.is_transfer_alone]:
            epochs = extent(learning, max(phase.epochs or _EPOCHS_EXPECTED for phase in phases))
            stages.append((learning, _label(phases, number), epochs))
    return stages


def _label(phases: list[Phase], number: int) -> str:
    """Return the label of phase `number`, given that phase as each branch has it.

    It is "Learn A", or "Sleep" if nothing is learned, or "Phase 2" if the branches learn different
    materials.
    """
    if len({phase.learn for phase in phases}) > 1:
        return f"Phase {number}"
    return f"Learn {', '.join(phases[0].learn)}" if phases[0].learn else "Sleep"
