"""A stand-in for the screen and for the person in front of it, on a virtual clock."""

from collections import deque
from collections.abc import Iterator
from typing import Any, Self

from human_exp.session.interface import CONTINUE, ENTER, Frame, Key, Question
from human_exp.trials.kinds import all_kinds


class Participant:
    """A simulated participant who is always right, and who also serves as the session's screen.

    A subclass learns in `watch`, and overrides `recall`, `choose`, `confidence` and `calculate`.
    Each kind of trial says in its `simulate` how it turns those into keys.
    """

    def __init__(self) -> None:
        self._clock = 0.0
        self._due = 0.0
        self._keys: deque[Key] = deque()

    def watch(self, frame: Frame) -> None:
        """Do nothing. A subclass learns here from the `new_items` of each frame that is shown."""

    def recall(self, question: Question) -> str:
        """Return the expected item. A subclass may return another, or `DONT_KNOW`."""
        return question.expected

    def choose(self, question: Question) -> str:
        """Return the right one of the question's options. A subclass may return another."""
        return question.options[question.keys.index(question.expected)]

    def confidence(self) -> float:
        """Return 1. A subclass returns how sure it is of its last answer, from 0 to 1."""
        return 1.0

    def calculate(self, question: Question) -> str:
        """Return the expected answer to an addition problem. A subclass may make mistakes."""
        return question.expected

    def answer(self, question: Question) -> str:
        """Return what to type, without Enter, as the question's kind of trial simulates it.

        A question that belongs to no kind of trial gets its expected answer.
        """
        kind = all_kinds().get(question.kind)
        return kind.simulate(question, self) if kind else question.expected

    def pass_time(self, seconds: float) -> None:
        """Do nothing. A subclass can model here the seconds that pass between two visits."""

    def reply(self, question: Question) -> list[str]:
        """Return the keys to press at a question: its answer, then Enter unless one key suffices.

        At the pause screen, that is the key to continue.
        """
        if question.kind == "paused":
            return [CONTINUE]
        return [*self.answer(question)] if question.keys else [*self.answer(question), ENTER]

    def delays(self) -> Iterator[float]:
        """Yield the seconds before each key of one reply: 3, and then 0.3 without end."""
        yield 3
        while True:
            yield 0.3

    def __enter__(self) -> Self:
        """Return itself, so that it can be used like a screen that has been opened."""
        return self

    def __exit__(self, *exception: object) -> None:
        """Drop the keys that are still queued."""
        self._keys.clear()

    def describe(self) -> dict[str, Any]:
        """Return `{"robot": True}`, which marks the session in its log as synthetic."""
        return {"robot": True}

    def now(self) -> float:
        """Return the seconds on the virtual clock."""
        return self._clock

    def show(self, frame: Frame, seconds: float = 0) -> float:
        """Move the virtual clock to the frame's onset, watch it, and queue any reply's keys.

        Returns the time of the onset.
        """
        self._clock = max(self._clock, self._due)
        self._due = self._clock + seconds
        self.watch(frame)
        if frame.question:
            names, time = self.reply(frame.question), self._clock
            self._keys.clear()
            for delay, name in zip(self.delays(), names, strict=False):
                time += delay
                self._keys.append(Key(name, time))
        return self._clock

    def next_key(self, timeout: float) -> Key | None:
        """Return the next queued key, and move the virtual clock to its time.

        If no key is due within `timeout` seconds, move the clock on by that much and return None.
        """
        if self._keys and self._keys[0].time <= self._clock + timeout:
            self._clock = max(self._clock, self._keys[0].time)
            return self._keys.popleft()
        self._clock += timeout
        return None
