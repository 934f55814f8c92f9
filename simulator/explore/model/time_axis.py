"""A run's stages laid side by side from 0 to 1, for the timeline and the curves."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np

from engine.history import END, History, Moment, Stage
from simulator.explore.model.pathways import TRANSFER

_EPOCHS_EXPECTED = 1000  # in a phase whose end has not been seen yet
_TRANSFER_WIDTH = 0.45  # beside 1 for learning


class Segment(NamedTuple):
    stage: Stage
    label: str
    extent: int  # epochs or pseudopatterns
    left: float
    right: float


class TimeAxis:
    """Epochs are on a log scale, because most forgetting happens in the first few."""

    def __init__(self, history: History) -> None:
        stages = _stages(history)
        widths = [1 if stage.learning else _TRANSFER_WIDTH for stage, _, _ in stages]
        edges = (np.cumsum([0, *widths]) / sum(widths)).tolist()
        self.segments = [Segment(*each, *edges[at : at + 2]) for at, each in enumerate(stages)]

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

    def moment_at(self, place: float) -> Moment:
        if place >= 1:
            return END
        index = bisect_right(self.segments, place, key=lambda segment: segment.right)
        stage, _, extent, left, right = self.segments[index]
        share = max(0, (place - left) / (right - left))
        return Moment(stage, round((1 + extent) ** share - 1 if stage.learning else share * extent))


def _stages(history: History) -> list[tuple[Stage, str, int]]:
    simulation, branches = history.simulation, history.branches
    latest = max(stage for branch in branches for stage in (*branch.reached, branch.moment.stage))
    planned = max(
        start.settings.transfer_pseudopatterns
        * (TRANSFER.is_open(start) and start.settings.transfer != "copy")
        for start in (branch.checkpoints[0] for branch in branches)
    )

    def extent(stage: Stage, expected: int) -> int:
        reached = max(branch.reached.get(stage, 0) for branch in branches)
        return max(1, reached if stage < latest else max(reached, expected))

    stages = []
    for number, phase in enumerate(simulation.phases, 1):
        transfer, learning = Stage(number, False), Stage(number, True)
        has_past = number > 1 or simulation.start_from
        if (has_past and planned) or extent(transfer, 0) > 1 or not phase.learn:
            stages.append((transfer, "Transfer", extent(transfer, planned)))
        if phase.learn:
            epochs = extent(learning, phase.epochs or _EPOCHS_EXPECTED)
            stages.append((learning, f"Learn {', '.join(phase.learn)}", epochs))
    return stages
