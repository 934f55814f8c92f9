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

# The `needs` of a setting that acts only if NET 2 learns in the transfer, and is not a copy.
BY_LEARNING = {"transfer": ("pseudopatterns",)}
_PSEUDOPATTERN_VALUES = 153_600  # per lesson, about: they then stay in the cache beside the weights

# fmt: off
PER_EPOCH = Setting(
    10, "Pseudopatterns that NET 1 learns per epoch. Of recollections it learns all, unless this "
    "is 0.", maximum=10_000, acts="learning", group="Refreshing", source="2004, section 4.2")
SET = Setting(
    "fresh", "New pseudopatterns every epoch, or one set per phase, or one set that must be "
    "learned too.", choices=("fresh", "fixed", "fixed-to-criterion"),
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
        choices=("pseudopatterns", "copy", "none"), group="Transfer", source="2004, section 3.2",
        label="Kind of transfer")
    transfer_pseudopatterns = Setting(
        10_000, "Pseudopatterns that NET 1 generates for NET 2.", maximum=100_000_000,
        needs=BY_LEARNING, group="Transfer", source="2004, section 4.2",
        label="Pseudopatterns in a transfer")
    # fmt: on

    @classmethod
    def transfer_length(cls, settings: "Settings") -> int:
        """Return `transfer_pseudopatterns`, or 0 if NET 2 does not learn in the transfer."""
        return settings.transfer_pseudopatterns if settings.transfer == "pseudopatterns" else 0

    def end_transfer(self) -> None:
        """Copy NET 1's weights into NET 2, if the setting `transfer` asks for a copy."""
        if self.transfer == "copy":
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
        """Plan epochs of the new material, with NET 2's pseudopatterns interleaved.

        They are new for every epoch or one set for the phase, as `pseudopattern_set` says. With
        "fixed-to-criterion", the phase ends only once that set is learned too.
        """
        new, sizes = self.patterns(self.new_materials), self.settings.sizes
        is_fresh = self.settings.pseudopattern_set == "fresh"
        must_be_learned = self.settings.pseudopattern_set == "fixed-to-criterion"
        per_epoch = self.pseudopatterns_per_epoch(len(new))
        epochs = 1 if self.materials.grammars else epochs_in_a_lesson(len(new))
        if per_epoch:
            epochs = min(epochs, max(1, self.most_in_a_lesson // per_epoch))

        # Pseudopatterns follow the new rows. Each slot gets its own, or a fixed set takes turns.
        order = self.interleave(random_order(new, epochs, self.generator), per_epoch)
        is_slot = order == interleaving.PSEUDOPATTERN
        slots = int(np.count_nonzero(is_slot))
        count = slots if is_fresh else per_epoch
        order[is_slot] = len(new) + np.arange(slots) % max(count, 1)

        is_update = order != interleaving.SKIPPED
        patterns = self._with_pseudopatterns(new, count, may_reuse=not is_fresh)
        return Lesson(
            patterns,
            order[is_update],
            np.cumsum(is_update.sum(axis=1)),
            len(new),
            goal=(0, len(patterns) if must_be_learned else len(new)),
            kind="pseudopattern",
            stored_values=0 if is_fresh else count * (sizes.input_units + sizes.output_units),
            is_fresh=is_fresh,
        )

    def _with_pseudopatterns(self, new: Patterns, count: int, may_reuse: bool) -> Patterns:
        """Return the new patterns followed by so many of NET 2's pseudopatterns.

        With `may_reuse` they are those of the previous lesson, if it had as many.
        """
        previous = self.previous_lesson if may_reuse else None
        if previous and previous.kind == "pseudopattern" and len(previous.old) == count:
            return new.followed_by(previous.old)
        patterns = new.extended(count)
        if count:
            self.fill_from_net_2(patterns[len(new) :], new)
        return patterns

    def pseudopatterns_per_epoch(self, new_items: int) -> int:
        """Return how many pseudopatterns go with an epoch of so many new items."""
        return self.settings.pseudopatterns

    def interleave(self, real: np.ndarray, count: int) -> np.ndarray:
        """Return an order of learning with `count` slots for pseudopatterns after each epoch.

        `real` is the order of the new material, shaped (epochs, rows). A slot holds the mark
        `interleaving.PSEUDOPATTERN`.
        """
        return interleaving.between(real, count)

    def fill_from_net_2(self, blank: Patterns, new: Patterns) -> None:
        """Fill blank patterns with NET 2's pseudopatterns, to go beside the new material.

        Each subclass must supply this.
        """
        raise NotImplementedError

    def lesson_for_net_2(self, patterns: Patterns) -> Lesson:
        """Plan a lesson in which NET 2 learns these pseudopatterns of NET 1's.

        Those whose input is within `reject_within` of a learned item are left out.
        """
        rows = np.arange(len(patterns))
        if not (self.reject_within and self.earlier_materials):
            return Lesson.for_net_2(patterns, rows, "pseudopattern")
        learned = self.materials.as_taught(self.earlier_materials, self.generator).items
        is_far = distances(patterns.items, learned).min(axis=1) >= self.reject_within
        return Lesson.for_net_2(patterns, rows[is_far], "pseudopattern", learned.size)

    @property
    def most_in_a_lesson(self) -> int:
        """How many pseudopatterns to make at once: what fits the CPU's cache, from 96 to 1,536."""
        sizes = self.settings.sizes
        return min(max(_PSEUDOPATTERN_VALUES // (sizes.input_units + sizes.output_units), 96), 1536)
