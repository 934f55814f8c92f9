"""Robots take the experiment, to try out a protocol and its analysis.

They are no model of memory: they improve with exposure and slowly forget, nothing more.
"""

import math
import string
from collections.abc import Iterator, Sequence
from random import Random

from human_exp.participants.participant import Participant
from human_exp.protocol.sequences import is_picture, items_of
from human_exp.session.interface import BACKSPACE, DONT_KNOW, Frame, Question

_PRIVATE_CHARACTERS = 0xE000


class Robot(Participant):
    """A simulated participant who learns and forgets at rates that are drawn from `seed`."""

    def __init__(self, seed: int) -> None:
        """Draw the robot's rates of learning and forgetting, and its typical time to think."""
        super().__init__()
        self._random = Random(seed)
        self.learning_rate = self._random.lognormvariate(math.log(0.17), 0.45)
        self.forgetting_rate = self._random.uniform(0.0005, 0.004)
        self.think_seconds = self._random.lognormvariate(math.log(4), 0.35)
        self._seen = ""  # one character for each item seen, even for a word
        self._words: dict[str, str] = {}
        self._is_sure = False

    def watch(self, frame: Frame) -> None:
        """Add the frame's new items to the record of all that it has seen."""
        for role, item in frame.new_items:
            self._seen += item if role == "term" else self._as_character(item)

    def recall(self, question: Question) -> str:
        """Draw whether it remembers the sequence, and return the right item if it does.

        Otherwise it answers "don't know" three times in ten, and else guesses a letter or a word
        that it has seen.
        """
        if self._remembers(question):
            return question.expected
        guesses: Sequence[str] = string.ascii_uppercase
        if len(question.expected) > 1:
            is_number = question.expected.isdigit()  # it has also seen the answer to a sum
            words = (word for word in self._words if is_number or not word.isdigit())
            guesses = [word for word in words if not is_picture(word)]
        if self._random.random() < 0.3:
            return DONT_KNOW
        return self._random.choice(guesses or DONT_KNOW)

    def choose(self, question: Question) -> str:
        """Return the right option if it remembers the sequence, or else a random one."""
        if self._remembers(question):
            return super().choose(question)
        return self._random.choice(question.options)

    def confidence(self) -> float:
        """Draw a confidence from 0 to 1, which tends to be high if it remembered."""
        return self._random.triangular(0, 1, 1 if self._is_sure else 0)

    def calculate(self, question: Question) -> str:
        """Return the right answer to an addition problem, or one time in ten a larger number."""
        if self._random.random() < 0.1:
            return str(int(question.expected) + self._random.choice((1, 2, 10)))
        return question.expected

    def reply(self, question: Question) -> list[str]:
        """Return the keys to press, now and then with a wrong first key and a Backspace."""
        keys = super().reply(question)
        if len(keys) > 1 and self._random.random() < 0.03:
            return ["7", BACKSPACE, *keys]
        return keys

    def delays(self) -> Iterator[float]:
        """Yield a random time to think, and then a short random time for each further key."""
        yield self.think_seconds * self._random.lognormvariate(0, 0.4)
        while True:
            yield self._random.uniform(0.15, 0.5)

    def _as_character(self, item: str) -> str:
        """Return the one character that stands for an item in the robot's record of what it saw.

        A word or a picture that is new is given an unused character, which it then keeps.
        """
        unused = chr(_PRIVATE_CHARACTERS + len(self._words))
        return item if len(item) == 1 else self._words.setdefault(item, unused)

    def _remembers(self, question: Question) -> bool:
        """Draw whether the robot recalls the question's sequence, and note it for `confidence`."""
        self._is_sure = self._random.random() <= self._chance_to_recall(question.sequence)
        return self._is_sure

    def _chance_to_recall(self, sequence: str) -> float:
        """Return the probability of recalling a sequence, which is 0 if it was never seen.

        It rises with the number of presentations, and falls with the items seen since the last one.
        """
        items = items_of(sequence)
        if any(len(item) > 1 and item not in self._words for item in items):
            return 0
        trace = "".join(map(self._as_character, items))
        learned = 1 - math.exp(-self.learning_rate * self._seen.count(trace))
        items_since = len(self._seen) - self._seen.rfind(trace)
        span = max(60, 2 * len(self._words))  # items within which nothing is forgotten
        return learned * math.exp(-self.forgetting_rate * max(items_since - span, 0))
