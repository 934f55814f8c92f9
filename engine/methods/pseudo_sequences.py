"""Refreshing with whole sequences recalled from a random item (Ans et al. 2004, section 4.5)."""

from typing import TYPE_CHECKING

import numpy as np

from engine.errors import InputError
from engine.methods import dual
from engine.methods.lessons import Lesson
from engine.network.arrays import CARRIED, NEUTRAL
from engine.network.patterns import Patterns
from engine.pseudopatterns import noise
from engine.setting import OURS, Setting

if TYPE_CHECKING:
    from engine.network.network import Network
    from engine.simulation.settings import Settings


class PseudoSequences(dual.FromNoise):
    """Each network teaches the other the sequences that it recalls from random items."""

    name = "pseudo-sequences"

    # fmt: off
    pseudopatterns = dual.PER_EPOCH
    pseudopattern_set = dual.SET
    pseudo_sequence_length = dual.LENGTH
    pseudo_sequence_items = Setting(
        "real-valued", "Whether a pseudo-sequence's items are made binary.",
        choices=("real-valued", "rounded"), group="Refreshing", source=OURS,
        label="Items of a pseudo-sequence")
    # fmt: on

    @classmethod
    def check(cls, settings: "Settings") -> None:
        """Refuse targets of another size than items, and interleaving in bursts."""
        if settings.sizes.target_units != settings.item_units:
            raise InputError("Pseudo-sequences need targets as large as items.")
        if settings.interleaving != "between":
            raise InputError("Pseudo-sequences come between epochs: set interleaving=between.")

    def transfer_lesson(self, most: int) -> tuple[Lesson, int]:
        """Plan NET 2's learning of NET 1's pseudo-sequences, of up to `most` associations in all.

        Returns the lesson and the number of associations.
        """
        length = self.pseudo_sequence_length
        probes = min(most, max(1, self.most_in_a_lesson // length) * length)
        patterns = Patterns.blank(probes, self.settings.sizes)
        self._generate(self.net_1, patterns, probes)
        return self.lesson_for_net_2(patterns), probes

    def fill_from_net_2(self, blank: Patterns, new: Patterns) -> None:
        """Fill blank patterns with NET 2's pseudo-sequences."""
        self._generate(self.net_2, blank, self.pseudopatterns)

    def _generate(self, source: "Network", blank: Patterns, per_epoch: int) -> None:
        """Fill blank patterns with pseudo-sequences, none of which spans two epochs.

        Each starts from a random item and the neutral context, and is fed its own outputs. They
        all take their steps together.
        """
        sizes = source.sizes
        position = np.arange(len(blank)) % per_epoch % self.pseudo_sequence_length
        blank.context[:] = np.where(position == 0, NEUTRAL, CARRIED)
        is_later_step = np.append(position > 0, False)
        rows = np.flatnonzero(position == 0)
        step = Patterns.blank(len(rows), sizes)
        cues = noise(len(blank), sizes.item_units, self.generator)[rows]
        step.inputs[:] = sizes.in_neutral_context(cues)
        while len(rows):
            hidden = source.complete(step, 0)
            if self.pseudo_sequence_items == "rounded":
                step.targets.round(out=step.targets)
            blank.inputs[rows], blank.targets[rows] = step.inputs, step.targets
            step.items[:] = step.next_items
            step.inputs[:, sizes.item_units :] = hidden[:, : sizes.context_units]
            rows = rows + 1
            goes_on = is_later_step[rows]
            if not goes_on.all():
                step, rows = step[goes_on], rows[goes_on]
