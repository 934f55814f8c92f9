"""Replay from a bounded buffer of true items."""

import math

import numpy as np

from engine.methods.interleaving import COUNTED_PER, old_patterns_per_epoch
from engine.methods.lessons import Lesson, epochs_in_a_lesson, random_order
from engine.methods.method import Method
from engine.network.patterns import Patterns
from engine.setting import OURS, Setting


class Replay(Method):
    """A few true items are stored, and replayed after each epoch.

    An item is stored with its successor and with the context that it had when its phase ended,
    so that it can be replayed without the rest of its sequence. Once the buffer is full it is a
    reservoir: every item met so far is equally likely to be in it.
    """

    name = "replay"
    needs_true_items = True
    doing = ", and replays some stored items of {old}"

    # fmt: off
    buffer = Setting(
        10, "The most items that replay stores, each with its context and its successor.",
        maximum=100_000, group="Rivals", source=OURS, label="Items stored for replay")
    replayed = Setting(
        10, "Stored items that NET 1 learns per epoch.",
        maximum=10_000, group="Rivals", source="as many as the paper's pseudopatterns",
        label="Items replayed in an epoch")
    counted_per = COUNTED_PER
    # fmt: on

    def begin_phase(self) -> None:
        """Add the items that were just learned for the first time to the buffer in `memory`.

        Once it is full, each may replace a stored item, by reservoir sampling.
        """
        inputs, targets = self.examples(self.first_learned_materials)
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
        """Plan epochs of the new material, each followed by `replayed` items of the buffer."""
        new, items = self.patterns(self.new_materials), self.memory["items"][: self.buffer]
        if not (len(items) and self.replayed):
            return Lesson.of(new, self.generator)
        sizes = self.settings.sizes
        inputs, next_items = np.hsplit(items, [sizes.input_units])
        old = Patterns.of(inputs, np.hstack([inputs[:, : sizes.copy_units], next_items]), sizes)
        replayed = old_patterns_per_epoch(self, self.replayed, len(new))
        epochs = epochs_in_a_lesson(len(new) + replayed)
        shown = random_order(new, epochs, self.generator)
        # Round after round of the whole buffer, so that no item is neglected by chance.
        rounds = math.ceil(epochs * replayed / len(items))
        drawn = self.generator.random((rounds, len(items))).argsort().ravel()
        replays = drawn[: epochs * replayed].reshape(epochs, -1)
        return Lesson.in_order(new, shown, old, replays, "rehearsal")
