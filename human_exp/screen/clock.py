"""The clock of a real session."""

import time
from collections.abc import Callable

from human_exp.session.interface import Disturbance

FREEZE_SECONDS = 2.0  # the screen looks at the clock every millisecond, unless it draws or saves


class Clock:
    """Monotonic seconds, less any stretch in which the program did not run.

    The counter stops while some computers sleep, so a leap in the time of day counts as a sleep.
    The time of day never enters a reading.
    """

    def __init__(self, report: Callable[[Disturbance], None]) -> None:
        self._report = report
        self._last: tuple[float, float] | None = None
        self._skipped = 0.0

    def start_watching(self) -> None:
        """Begin to report freezes and sleeps, unless that has begun."""
        self._last = self._last or (time.perf_counter(), time.time())

    def now(self) -> float:
        """Return monotonic seconds, without the time in which the program froze or slept.

        Once watching has started, a freeze or sleep since the last reading is passed to `report`.
        """
        counter, of_day = time.perf_counter(), time.time()
        if self._last:
            counted, passed = counter - self._last[0], of_day - self._last[1]
            self._last = counter, of_day
            asleep = passed - counted > FREEZE_SECONDS
            if asleep or counted > FREEZE_SECONDS:
                self._skipped += counted
                self._report(
                    Disturbance("sleep", passed) if asleep else Disturbance("freeze", counted)
                )
        return counter - self._skipped
