"""Robots take the experiment, to try out a protocol and its analysis.

They are no model of memory: they improve with exposure and slowly forget, nothing more.
"""

import math
import string
from collections.abc import Iterator
from random import Random

from human_exp.participants.participant import Participant
from human_exp.protocol import items_of
from human_exp.session.interface import BACKSPACE, DONT_KNOW, Frame, Question

_PRIVATE_CHARACTERS = 0xE000


class Robot(Participant):
    """Its traits come from `seed`."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._random = Random(seed)
        self.learning_rate = self._random.lognormvariate(math.log(0.17), 0.45)
        self.forgetting_rate = self._random.uniform(0.0005, 0.004)
        self.think_seconds = self._random.lognormvariate(math.log(4), 0.35)
        self._seen = ""  # a character for each item, be it a word
        self._words: dict[str, str] = {}

    def watch(self, frame: Frame) -> None:
        if frame.role:
            self._seen += frame.text if frame.role == "term" else self._code(frame.text)

    def answer(self, question: Question) -> str:
        chance = self._random.random
        if question.kind == "sum" and chance() < 0.1:
            return str(int(question.expected) + self._random.choice((1, 2, 10)))
        if question.kind == "recall" and chance() > self._chance_to_recall(question.sequence):
            guesses = string.ascii_uppercase if len(question.expected) == 1 else [*self._words]
            return DONT_KNOW if chance() < 0.3 else self._random.choice(guesses or DONT_KNOW)
        return question.expected

    def reply(self, question: Question) -> list[str]:
        keys = super().reply(question)
        return ["7", BACKSPACE, *keys] if keys[1:] and self._random.random() < 0.03 else keys

    def delays(self) -> Iterator[float]:
        yield self.think_seconds * self._random.lognormvariate(0, 0.4)
        while True:
            yield self._random.uniform(0.15, 0.5)

    def _code(self, item: str) -> str:
        unused = chr(_PRIVATE_CHARACTERS + len(self._words))
        return item if len(item) == 1 else self._words.setdefault(item, unused)

    def _chance_to_recall(self, sequence: str) -> float:
        items = items_of(sequence)
        if any(len(item) > 1 and item not in self._words for item in items):
            return 0
        trace = "".join(map(self._code, items))
        learned = 1 - math.exp(-self.learning_rate * self._seen.count(trace))
        items_since = len(self._seen) - self._seen.rfind(trace)
        return learned * math.exp(-self.forgetting_rate * max(items_since - 60, 0))
