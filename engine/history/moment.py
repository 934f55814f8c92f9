"""A clock that conditions can share, although each needs its own number of updates."""

import sys
from typing import NamedTuple

from engine.training.run import Run


class Stage(NamedTuple):
    phase: int  # counted from 1
    learning: bool  # or else the transfer that opens the phase


class Moment(NamedTuple):
    """A point in a run, by phase and epoch. A later one compares as greater."""

    stage: Stage
    done: int = 0  # epochs, or in a transfer the pseudopatterns that NET 2 has learned

    @classmethod
    def of(cls, run: Run) -> "Moment":
        progress, learning = run.progress[-1], run.stage == "learning"
        return cls(
            Stage(run.phase, learning), progress.epochs if learning else progress.transferred
        )

    @classmethod
    def epoch(cls, phase: int, epoch: int = 0) -> "Moment":
        """The moment after so many epochs of a phase. Phases are counted from 1."""
        return cls(Stage(phase, True), epoch)

    def next_stage(self) -> "Moment":
        phase, learning = self.stage
        return Moment(Stage(phase + 1, False) if learning else Stage(phase, True))


START = Moment(Stage(1, False))
END = Moment(Stage(sys.maxsize, False))
