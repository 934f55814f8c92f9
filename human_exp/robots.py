"""Robots take the experiment on a virtual clock, to try out a protocol and its analysis.

They are no model of memory: they improve with exposure and slowly forget, nothing more.
"""

import math
import string
from collections import deque
from random import Random
from typing import Any, Self

from human_exp.session.stage import BACKSPACE, CONTINUE, DONT_KNOW, ENTER, Frame, Key, Question


class Robot:
    """Stands in for the screen and for the person in front of it. Its traits come from `seed`."""

    def __init__(self, seed: int) -> None:
        self._random = Random(seed)
        self.learning_rate = self._random.lognormvariate(math.log(0.17), 0.45)
        self.forgetting_rate = self._random.uniform(0.0005, 0.004)
        self.think_seconds = self._random.lognormvariate(math.log(4), 0.35)
        self._seen = ""
        self._clock = 0.0
        self._due = 0.0
        self._keys: deque[Key] = deque()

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
        if frame.question:
            self._type(self.reply(frame.question))
        elif frame.style != "typed" and frame.text.isalnum():
            self._seen += frame.text
        return self._clock

    def next_key(self, timeout: float) -> Key | None:
        if self._keys and self._keys[0].time <= self._clock + timeout:
            self._clock = max(self._clock, self._keys[0].time)
            return self._keys.popleft()
        self._clock += timeout
        return None

    def reply(self, question: Question) -> list[str]:
        """The keys to press."""
        chance = self._random.random
        if question.kind == "paused":
            return [CONTINUE]
        answer = question.expected
        if question.kind == "sum" and chance() < 0.1:
            answer = str(int(answer) + self._random.choice((1, 2, 10)))
        if question.kind == "recall" and chance() > self._chance_to_recall(question.sequence):
            answer = DONT_KNOW if chance() < 0.3 else self._random.choice(string.ascii_uppercase)
        slip = ["7", BACKSPACE] if answer and chance() < 0.03 else []
        return [*slip, *answer, ENTER]

    def _chance_to_recall(self, sequence: str) -> float:
        learned = 1 - math.exp(-self.learning_rate * self._seen.count(sequence))
        characters_since = len(self._seen) - self._seen.rfind(sequence)
        return learned * math.exp(-self.forgetting_rate * max(characters_since - 60, 0))

    def _type(self, names: list[str]) -> None:
        self._keys.clear()
        time = self._clock + self.think_seconds * self._random.lognormvariate(0, 0.4)
        for name in names:
            self._keys.append(Key(name, time))
            time += self._random.uniform(0.15, 0.5)
