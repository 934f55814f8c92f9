"""What the self-refreshing methods share (Ans et al. 2004, section 3.2).

NET 1 passes what it knows to NET 2 in a transfer, and NET 2 passes it back while NET 1 learns.
"""

from typing import TYPE_CHECKING

import numpy as np

from engine.methods import interleaving
from engine.methods.lessons import Lesson, epochs_in_a_lesson, random_order
from engine.methods.method import Method
from engine.network.patterns import Patterns
from engine.pseudopatterns import distances
from engine.setting import Setting

if TYPE_CHECKING:
    from engine.simulation.settings import Settings

BY_LEARNING = {"transfer": ("pseudopatterns",)}
_PSEUDOPATTERN_VALUES = 153_600  # per lesson, about: they then stay in the cache beside the weights
# For each `pseudopattern_set`: whether they are made anew, and whether they must be learned too.
_SETS = {"fresh": (True, False), "fixed": (False, False), "fixed-to-criterion": (False, True)}
# For each `transfer`: whether NET 2 learns from probes of NET 1, and whether it copies its weights.
_TRANSFERS = {"pseudopatterns": (True, False), "copy": (False, True), "none": (False, False)}

# fmt: off
PER_EPOCH = Setting(
    10, "Pseudopatterns that NET 1 learns per epoch. Of recollections it learns all, unless this "
    "is 0.", maximum=10_000, acts="learning", group="Refreshing", source="2004, section 4.2")
SET = Setting(
    "fresh", "New pseudopatterns every epoch, or one set per phase, or one set that must be "
    "learned too.", choices=_SETS,
    acts="learning", group="Refreshing", source="2001, section 3",
    label="Renewal of pseudopatterns")
LENGTH = Setting(
    10, "Associations in a pseudo-sequence, and the most in a recollection. Each counts as one "
    "pseudopattern.", minimum=1, maximum=10_000, group="Refreshing", source="2004, section 4.5",
    label="Length of a pseudo-sequence")


class DualNetwork(Method):
    """A method that keeps old knowledge in NET 2, and brings it there in a transfer."""

    uses_net_2 = makes_transfer = True
    doing = ", mixed with {name} from NET 2 that stand in for {old}"
    in_transfer = (
        "NET 1 is fed noise, and its answers ({name}) echo what it has learned. "
        "NET 2 learns those answers, without ever meeting a real item."
    )

    transfer = Setting(
        "pseudopatterns", "How NET 2 gets what NET 1 knows before each later phase: by learning "
        "its pseudopatterns, as a copy of its weights, or not at all.",
        choices=_TRANSFERS, group="Transfer", source="2004, section 3.2", label="Kind of transfer")
    transfer_pseudopatterns = Setting(
        10_000, "Pseudopatterns that NET 1 generates for NET 2.", maximum=100_000_000,
        needs=BY_LEARNING, group="Transfer", source="2004, section 4.2",
        label="Pseudopatterns in a transfer")
    # fmt: on

    @classmethod
    def transfer_length(cls, settings: "Settings") -> int:
        is_learned, _ = _TRANSFERS[settings.transfer]
        return settings.transfer_pseudopatterns if is_learned else 0

    def end_transfer(self) -> None:
        _, is_copied = _TRANSFERS[self.transfer]
        if is_copied:
            self.net_2.become(self.net_1)


class FromNoise(DualNetwork):
    """A dual-network method that makes its patterns by probing the networks with noise."""

    # fmt: off
    reject_within = Setting(
        0.0, "Leave out of the transfer every pseudo-input nearer than this (RMS) to a learned "
        "input.", maximum=1, needs=BY_LEARNING, group="Transfer", source="2001, section 5",
        label="Least distance from real items")
    # fmt: on

    def lesson(self) -> Lesson:
        new, sizes = self.patterns(self.new_materials), self.settings.sizes
        is_fresh, must_be_learned = _SETS[self.settings.pseudopattern_set]
        per_epoch = self.pseudopatterns_per_epoch(len(new))
        epochs = 1 if self.materials.grammars else epochs_in_a_lesson(len(new))
        if per_epoch:
            epochs = min(epochs, max(1, self.most_in_a_lesson // per_epoch))

        order = self.interleave(random_order(new, epochs, self.generator), per_epoch)
        slots = order == interleaving.PSEUDOPATTERN
        slot_count = int(np.count_nonzero(slots))
        count = slot_count if is_fresh else per_epoch
        order[slots] = len(new) + np.arange(slot_count) % max(count, 1)

        previous = None if is_fresh else self.previous_lesson
        if previous and previous.kind == "pseudopattern" and len(previous.old) == count:
            patterns = new.followed_by(previous.old)
        else:
            patterns = new.extended(count)
            if count:
                self.fill_from_net_2(patterns[len(new) :], new)
        is_made = order != interleaving.SKIPPED
        return Lesson(
            patterns,
            order[is_made],
            np.cumsum(is_made.sum(axis=1)),
            len(new),
            goal=(0, len(patterns) if must_be_learned else len(new)),
            kind="pseudopattern",
            stored_values=0 if is_fresh else count * (sizes.input_units + sizes.output_units),
            is_fresh=is_fresh,
        )

    def pseudopatterns_per_epoch(self, new_items: int) -> int:
        return self.settings.pseudopatterns

    def interleave(self, real: np.ndarray, count: int) -> np.ndarray:
        """Return the order of the real rows, with so many slots an epoch for pseudopatterns."""
        return interleaving.between(real, count)

    def fill_from_net_2(self, blank: Patterns, new: Patterns) -> None:
        """Fill blank patterns with NET 2's pseudopatterns, to go beside the new material."""
        raise NotImplementedError

    def lesson_for_net_2(self, patterns: Patterns) -> Lesson:
        """Plan the transfer of NET 1's pseudopatterns, without those that are rejected."""
        rows = np.arange(len(patterns))
        if not (self.reject_within and self.earlier_materials):
            return Lesson.for_net_2(patterns, rows, "pseudopattern")
        learned = self.materials.as_taught(self.earlier_materials, self.generator).items
        is_far = distances(patterns.items, learned).min(axis=1) >= self.reject_within
        return Lesson.for_net_2(patterns, rows[is_far], "pseudopattern", learned.size)

    @property
    def most_in_a_lesson(self) -> int:
        """The number of pseudopatterns that are made at once."""
        sizes = self.settings.sizes
        return min(max(_PSEUDOPATTERN_VALUES // (sizes.input_units + sizes.output_units), 96), 1536)
