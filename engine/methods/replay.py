"""Replay from a bounded buffer of true items."""

import numpy as np

from engine.methods import lessons
from engine.methods.lessons import Lesson
from engine.methods.method import COUNTED_PER, Method
from engine.setting import OURS, Setting


class Replay(Method):
    """An item is stored with its successor and with the context that it had when its phase ended,
    so that it can be replayed without the rest of its sequence.

    Once the buffer is full it is a reservoir: every item met so far is equally likely to be in it.
    """

    name = "replay"
    needs_true_items = True
    doing = ", and replays some stored items of {old}"

    # fmt: off
    buffer = Setting(
        10, "The most items that replay stores, each with its context and its successor.",
        maximum=100_000, group="Rivals", source=OURS)
    replayed = Setting(
        10, "Stored items that NET 1 learns per epoch.",
        maximum=10_000, group="Rivals", source="as many as the paper's pseudopatterns")
    counted_per = COUNTED_PER
    # fmt: on

    def begin_phase(self) -> None:
        taught = self._schedule.taught.items()
        unseen = (name for name, at in taught if self._last_begun <= at[0] < self._phase)
        inputs, targets = self._examples(self._patterns(unseen))
        offered = np.hstack([inputs, targets[:, self.settings.sizes.copy_units :]])
        stored = list(self.memory.get("items", ()))[: self.buffer]
        met = int(self.memory.get("met", 0))
        for item in offered:
            met += 1
            if len(stored) < self.buffer:
                stored.append(item)
            elif (place := self.generator.integers(met)) < self.buffer:
                stored[place] = item
        self.memory["items"] = np.array(stored, np.float32).reshape(-1, offered.shape[1])
        self.memory["met"] = np.array(met)

    def lesson(self) -> Lesson:
        new, items = self._new, self.memory["items"][: self.buffer]
        if not (len(items) and self.replayed):
            return lessons.alone(new, self.net_1, self.generator)
        inputs, next_items = np.hsplit(items, [self.settings.sizes.input_units])
        old = self.net_1.patterns(*self._completed(inputs, next_items))
        replayed = self._counted(self.replayed, len(new.context))
        epochs = lessons.epochs_of(len(new.context) + replayed)
        shown = lessons.presentations(new.context, epochs, self.generator)
        # Round after round of the whole buffer, so that no item is neglected by chance.
        rounds = -(-epochs * replayed // len(items))
        drawn = self.generator.random((rounds, len(items))).argsort().ravel()
        replays = drawn[: epochs * replayed].reshape(epochs, -1)
        return lessons.in_order(new, old, (shown, replays), "rehearsal", self.net_1)
