"""A stand-in for the screen and for the person in front of it, on a virtual clock."""

from collections import deque
from collections.abc import Iterator
from typing import Any, Self

from human_exp.session.interface import CONTINUE, ENTER, Frame, Key, Question


class Participant:
    """Is always right. A subclass learns in `watch` and replies in `answer`."""

    def __init__(self) -> None:
        self._clock = 0.0
        self._due = 0.0
        self._keys: deque[Key] = deque()

    def watch(self, frame: Frame) -> None:
        """Every frame comes here first. Its `role` says whether it is an item, and of what kind."""

    def answer(self, question: Question) -> str:
        """What to type before Enter."""
        return question.expected

    def spend(self, seconds: float) -> None:
        """Time passes between two visits."""

    def reply(self, question: Question) -> list[str]:
        """The keys to press."""
        return [CONTINUE] if question.kind == "paused" else [*self.answer(question), ENTER]

    def delays(self) -> Iterator[float]:
        """The seconds before each key of one reply."""
        yield 3
        while True:
            yield 0.3

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._keys.clear()

    def describe(self) -> dict[str, Any]:
        return {"robot": True}

    def now(self) -> float:
        return self._clock

    def show(self, frame: Frame, seconds: float = 0) -> float:
        self._clock = max(self._clock, self._due)
        self._due = self._clock + seconds
        self.watch(frame)
        if frame.question:
            names, time = self.reply(frame.question), self._clock
            self._keys.clear()
            for delay, name in zip(self.delays(), names, strict=False):
                self._keys.append(Key(name, time := time + delay))
        return self._clock

    def next_key(self, timeout: float) -> Key | None:
        if self._keys and self._keys[0].time <= self._clock + timeout:
            self._clock = max(self._clock, self._keys[0].time)
            return self._keys.popleft()
        self._clock += timeout
        return None
