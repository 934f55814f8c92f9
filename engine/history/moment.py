"""A clock that conditions can share, although each needs its own number of updates."""

import sys
from typing import NamedTuple

from engine.training.run import Run


class Stage(NamedTuple):
    """The transfer or the learning of one phase."""

    phase: int  # counted from 1
    learning: bool  # or else the transfer that opens the phase


class Moment(NamedTuple):
    """A point in a run, by phase and epoch. A later one compares as greater.

    `engine.history.START` and `END` stand for the two ends of any run.

    Attributes
    ----------
    stage : Stage
        The `phase`, and whether it is `learning` or still in its transfer.
    done : int
        The epochs made or, in a transfer, the pseudopatterns that NET 2 has learned.
    """

    stage: Stage
    done: int = 0

    @classmethod
    def of(cls, run: Run) -> "Moment":
        """Return where a run stands now."""
        progress, learning = run.progress[-1], run.stage == "learning"
        return cls(
            Stage(run.phase, learning), progress.epochs if learning else progress.transferred
        )

    @classmethod
    def epoch(cls, phase: int, epoch: int = 0) -> "Moment":
        """Return the moment after some epochs of a phase.

        Parameters
        ----------
        phase : int
            Counted from 1.
        epoch : int
            At 0 the transfer is over, and learning is about to begin.

        Returns
        -------
        Moment
        """
        return cls(Stage(phase, True), epoch)

    def next_stage(self) -> "Moment":
        """Return the start of the next stage: this phase's learning, or the next one's transfer."""
        phase, learning = self.stage
        return Moment(Stage(phase + 1, False) if learning else Stage(phase, True))


START = Moment(Stage(1, False))
END = Moment(Stage(sys.maxsize, False))
