"""Leaving a picture in place for a while."""

import time

from simulator.explore.model.frames import Frame

# Patterns pass by the thousand, and showing each would only flicker.
_SECONDS = 0.2


class Hold:
    def __init__(self) -> None:
        self._since = 0.0

    def gives_way_to(self, frame: Frame) -> bool:
        """A few times a second while the run moves, and always once it rests."""
        now = time.monotonic()
        if frame.moving and now - self._since < _SECONDS:
            return False
        self._since = now
        return True
