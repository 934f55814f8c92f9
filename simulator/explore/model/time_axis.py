"""A run's stages laid side by side from 0 to 1, for the timeline and the curves."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine import Phase
from engine.history import END, History, Moment, Stage
from simulator.explore.model.pathways import TRANSFER
from simulator.explore.model.speeds import usual_transfer

_EPOCHS_EXPECTED = 1000  # in a phase whose end has not been seen yet
_TRANSFER_WIDTH = 0.45  # beside 1 for learning


class StageSpan(NamedTuple):
    stage: Stage
    label: str
    extent: int  # epochs or pseudopatterns
    left: float
    right: float


class TimeAxis:
    """Epochs are on a log scale, because most forgetting happens in the first few."""

    def __init__(self, history: History) -> None:
        self.phases = max(len(branch.run.schedule.phases) for branch in history.branches)
        stages = _stages(history, self.phases)
        widths = [1 if stage.learning else _TRANSFER_WIDTH for stage, _, _ in stages]
        edges = (np.cumsum([0, *widths]) / sum(widths)).tolist()
        self.segments = [StageSpan(*each, *edges[at : at + 2]) for at, each in enumerate(stages)]

    def place(self, moment: Moment) -> float:
        return float(self.places(moment.stage, np.array(moment.done)))

    def places(self, stage: Stage, done: np.ndarray) -> np.ndarray:
        """A stage that has no segment takes no room, between its neighbours."""
        index = bisect_left(self.segments, stage, key=lambda segment: segment.stage)
        if index == len(self.segments):
            return np.ones(done.shape)
        found, _, extent, left, right = self.segments[index]
        share = np.log1p(done) / np.log1p(extent) if stage.learning else done / extent
        return left + (right - left) * np.minimum(share, 1) * (found == stage)

    def places_of_epochs(self, phases: np.ndarray, epochs: np.ndarray) -> np.ndarray:
        """Return where each epoch of each phase lies. The phases must be in ascending order."""
        places = np.empty(len(phases))
        starts = phases.searchsorted(np.arange(1, self.phases + 2)).tolist()
        for phase, (start, stop) in enumerate(pairwise(starts), 1):
            if start < stop:
                places[start:stop] = self.places(Stage(phase, True), epochs[start:stop])
        return places

    def moment_at(self, place: float) -> Moment:
        if place >= 1:
            return END
        index = bisect_right(self.segments, place, key=lambda segment: segment.right)
        stage, _, extent, left, right = self.segments[index]
        share = max(0, (place - left) / (right - left))
        return Moment(stage, round((1 + extent) ** share - 1 if stage.learning else share * extent))


def _stages(history: History, count: int) -> list[tuple[Stage, str, int]]:
    simulation, branches = history.simulation, history.branches
    latest = max(stage for branch in branches for stage in (*branch.reached, branch.moment.stage))
    planned = max(
        usual_transfer(start) * (TRANSFER.is_open(start) and start.settings.transfer != "copy")
        for start in (branch.checkpoints[0] for branch in branches)
    )

    def extent(stage: Stage, expected: int) -> int:
        reached = max(branch.reached.get(stage, 0) for branch in branches)
        return max(1, reached if stage < latest else max(reached, expected))

    stages = []
    schedules = [branch.run.schedule for branch in (history.selected, *branches)]
    for number in range(1, count + 1):
        phases = [each.phases[number - 1] for each in schedules if number <= len(each.phases)]
        transfer, learning = Stage(number, False), Stage(number, True)
        is_due = (number > 1 or simulation.start_from) and any(each.transfer for each in phases)
        is_alone = any(each.is_transfer_alone for each in phases)
        if (is_due and planned) or extent(transfer, 0) > 1 or is_alone:
            stages.append((transfer, "Transfer", extent(transfer, planned)))
        if phases := [each for each in phases if not each.is_transfer_alone]:
            epochs = extent(learning, max(each.epochs or _EPOCHS_EXPECTED for each in phases))
            stages.append((learning, _label(phases, number), epochs))
    return stages


def _label(phases: list[Phase], number: int) -> str:
    """Branches share the axis, and may do different things in the same phase."""
    if len({each.learn for each in phases}) > 1:
        return f"Phase {number}"
    return f"Learn {', '.join(phases[0].learn)}" if phases[0].learn else "Sleep"
