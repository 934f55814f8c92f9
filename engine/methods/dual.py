"""What the self-refreshing methods share (Ans et al. 2004, section 3.2).

NET 1 passes what it knows to NET 2 in a transfer, and NET 2 passes it back while NET 1 learns.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from engine import pseudopatterns
from engine.methods import interleaving, lessons
from engine.methods.lessons import Lesson
from engine.methods.method import Method
from engine.network.kernels.layout import Patterns
from engine.setting import Setting

if TYPE_CHECKING:
    from engine.simulation.base_settings import BaseSettings

BY_LEARNING = {"transfer": ("pseudopatterns",)}
_PSEUDOPATTERN_VALUES = 153_600  # per lesson, about: they then stay in the cache beside the weights

# fmt: off
PER_EPOCH = Setting(
    10, "Pseudopatterns that NET 1 learns per epoch. Of recollections it learns all, unless this "
    "is 0.", maximum=10_000, acts="learning", group="Refreshing", source="2004, section 4.2")
SET = Setting(
    "fresh", "New pseudopatterns every epoch, or one set per phase, or one set that must be "
    "learned too.", choices=("fresh", "fixed", "fixed-to-criterion"),
    acts="learning", group="Refreshing", source="2001, section 3")
LENGTH = Setting(
    10, "Associations in a pseudo-sequence, and the most in a recollection. Each counts as one "
    "pseudopattern.", minimum=1, maximum=10_000, group="Refreshing", source="2004, section 4.5")


class DualNetwork(Method):
    uses_net_2 = True
    doing = ", mixed with {name} from NET 2 that stand in for {old}"
    in_transfer = (
        "NET 1 is fed noise, and its answers ({name}) echo what it has learned. "
        "NET 2 learns those answers, without ever meeting a real item."
    )

    transfer = Setting(
        "pseudopatterns", "How NET 2 gets what NET 1 knows before each later phase: by learning "
        "its pseudopatterns, as a copy of its weights, or not at all.",
        choices=("pseudopatterns", "copy", "none"), group="Transfer", source="2004, section 3.2")
    transfer_pseudopatterns = Setting(
        10_000, "Pseudopatterns that NET 1 generates for NET 2.", maximum=100_000_000,
        needs=BY_LEARNING, group="Transfer", source="2004, section 4.2")
    # fmt: on

    @classmethod
    def probes(cls, settings: BaseSettings) -> int:
        return settings.transfer_pseudopatterns if settings.transfer == "pseudopatterns" else 0

    def end_transfer(self) -> None:
        if self.transfer == "copy":
            self.net_2.become(self.net_1)


class FromNoise(DualNetwork):
    """Both networks are probed with noise, in as many patterns as the settings ask for."""

    # fmt: off
    reject_within = Setting(
        0.0, "Leave out of the transfer every pseudo-input nearer than this (RMS) to a learned "
        "input.", maximum=1, needs=BY_LEARNING, group="Transfer", source="2001, section 5")
    # fmt: on

    def lesson(self) -> Lesson:
        new, kept = self._new, self.settings.pseudopattern_set
        new_rows, previous = len(new.context), self._previous
        per_epoch = self._per_epoch(new_rows)
        epochs = 1 if self._schedule.grammars else lessons.epochs_of(new_rows)
        epochs = min(epochs, max(1, self._room // per_epoch)) if per_epoch else epochs
        order = self._order(lessons.presentations(new.context, epochs, self.generator), per_epoch)
        slots = order == interleaving.PSEUDOPATTERN
        is_fresh = kept == "fresh"
        count = int(slots.sum()) if is_fresh else per_epoch
        order[slots] = new_rows + np.arange(slots.sum()) % max(count, 1)

        had_set = not is_fresh and previous and previous.kind == "pseudopattern"
        if previous and had_set and len(previous.old.context) == count:
            patterns = lessons.joined(new, previous.old, self.net_1)
        else:
            patterns = lessons.with_room(new, count, self.net_1)
            if count:
                self._refresh(patterns.take(np.s_[new_rows:]), new)
        made, sizes = order != interleaving.SKIPPED, self.settings.sizes
        return Lesson(
            patterns,
            order[made],
            np.cumsum(made.sum(axis=1)),
            new_rows,
            goal=(0, new_rows + count * (kept == "fixed-to-criterion")),
            kind="pseudopattern",
            held=0 if is_fresh else count * (sizes.input_units + sizes.output_units),
            is_fresh=is_fresh,
        )

    def _per_epoch(self, new_rows: int) -> int:
        return self.settings.pseudopatterns

    def _order(self, real: np.ndarray, count: int) -> np.ndarray:
        """The epochs of real rows, with slots for pseudopatterns among them."""
        return interleaving.between(real, count)

    def _refresh(self, into: Patterns, new: Patterns) -> None:
        """Fill `into` from NET 2."""
        raise NotImplementedError

    def _filtered_for_net_2(self, patterns: Patterns) -> Lesson:
        rows, held = np.arange(len(patterns.context)), 0
        if self.reject_within and len((learned := self._earlier).inputs):
            item = np.s_[:, : self.settings.item_units]
            apart = pseudopatterns.distances(patterns.inputs[item], learned.inputs[item])
            rows, held = rows[apart.min(axis=1) >= self.reject_within], learned.inputs[item].size
        return lessons.for_net_2(patterns, rows, "pseudopattern", held)

    @property
    def _room(self) -> int:
        """Pseudopatterns in a lesson."""
        sizes = self.settings.sizes
        return min(max(_PSEUDOPATTERN_VALUES // (sizes.input_units + sizes.output_units), 96), 1536)
