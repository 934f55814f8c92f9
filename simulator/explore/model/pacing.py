"""How often pictures are renewed, so that drawing never crowds out training or the user."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from simulator.explore.model.frames import HistoryFrame


class Throttle:
    """Lets something be redrawn at most once in so many seconds."""

    def __init__(self, seconds: float = 0.2) -> None:
        self._seconds, self._since = seconds, 0.0
        self._branches: list[str] = []

    def is_due_for(self, frame: HistoryFrame) -> bool:
        """Return whether to draw this frame.

        It is due at once if the run rests, or if other branches are on show than last time.
        Otherwise it is due when the interval has passed, which starts the next interval.
        """
        before, self._branches = self._branches, [snapshot.name for snapshot in frame.shown]
        return self.is_due() or not frame.moving or self._branches != before

    def is_due(self) -> bool:
        """Return whether the interval has passed, and if so start the next."""
        now = time.perf_counter()
        if now - self._since < self._seconds:
            return False
        self._since = now
        return True


class TimeBudget:
    """Times repeated work, and says how often it can be done within a share of the time."""

    def __init__(self, share: float) -> None:
        self._share = share
        self._durations = deque([0.0], maxlen=3)

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Time the enclosed work, and keep its duration among the last three for `period`."""
        began = time.perf_counter()
        yield
        self._durations.append(time.perf_counter() - began)

    @property
    def period(self) -> float:
        """The seconds from one start to the next that keep the work within its share of the time.

        It goes by the quickest of the last three turns, since a slow one may have been interrupted.
        """
        return min(self._durations) / self._share
