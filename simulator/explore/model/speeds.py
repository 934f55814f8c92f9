"""How fast a history plays."""

import math
from typing import NamedTuple

from engine import Run

# At the normal pace, the updates made in a learning stage grow by a factor of e in this time.
_GROWTH_SECONDS = 2.6
_TRANSFER_SECONDS = 6.0


def usual_transfer_length(run: Run) -> int:
    """Return how many pseudopatterns a transfer of this run can be expected to take."""
    return min(run.settings.transfer_pseudopatterns, run.settings.method.usual_probes)


class Speed(NamedTuple):
    """A speed of play: steady, or a multiple of the normal pace."""

    name: str
    steady: float = 0  # updates a second
    times_normal: float = 0

    def updates_per_second(self, run: Run) -> float:
        """Return how many weight updates a second a run should now make at this speed.

        At the normal pace, learning starts slowly, where the most happens, and then speeds up.
        """
        progress = run.progress[-1]
        if run.stage == "transfer":
            rate = usual_transfer_length(run) / _TRANSFER_SECONDS
        else:
            rate = (progress.updates - progress.transferred + 30) / _GROWTH_SECONDS
        hurry = max(1, len(run.schedule.phases) / 3)
        return self.steady + self.times_normal * rate * hurry


FLAT_OUT = Speed("Flat out", steady=math.inf)
NORMAL = Speed("Normal", times_normal=1)
SPEEDS = (
    Speed("1 update/s", steady=1),
    Speed("4 updates/s", steady=4),
    Speed("20 updates/s", steady=20),
    Speed("Half speed", times_normal=0.5),
    NORMAL,
    Speed("3 × normal", times_normal=3),
    Speed("10 × normal", times_normal=10),
    FLAT_OUT,
)
