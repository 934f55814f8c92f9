"""Refreshing with whole sequences recalled from a random item (Ans et al. 2004, section 4.5)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from engine.declarations import OURS, Setting
from engine.errors import InputError
from engine.kernels.layout import CARRIED, NEUTRAL, Patterns
from engine.lessons import Lesson
from engine.methods import dual
from engine.pseudopatterns import noise

if TYPE_CHECKING:
    from engine.network import Network
    from engine.settings import Settings


class PseudoSequences(dual.FromNoise):
    name = "pseudo-sequences"

    # fmt: off
    pseudopatterns = dual.PER_EPOCH
    pseudopattern_set = dual.SET
    pseudo_sequence_length = dual.LENGTH
    pseudo_sequence_items = Setting(
        "real-valued", "Whether a pseudo-sequence's items are made binary.",
        choices=("real-valued", "rounded"), group="Refreshing", source=OURS)
    # fmt: on

    @classmethod
    def check(cls, settings: Settings) -> None:
        if settings.sizes.target_units != settings.item_units:
            raise InputError("Pseudo-sequences need targets as large as items.")
        if settings.interleaving != "between":
            raise InputError("Pseudo-sequences come between epochs: set interleaving=between.")

    def transfer_lesson(self, most: int) -> tuple[Lesson, int]:
        length = self.pseudo_sequence_length
        probes = min(most, max(1, self._room // length) * length)
        patterns = self.net_1.blank_patterns(probes)
        self._generate(self.net_1, patterns, probes)
        return self._filtered_for_net_2(patterns), probes

    def _refresh(self, into: Patterns, new: Patterns) -> None:
        self._generate(self.net_2, into, self.pseudopatterns)

    def _generate(self, source: Network, into: Patterns, per_epoch: int) -> None:
        """Fill `into` with pseudo-sequences, none of which spans two epochs.

        Each starts from a random item and the neutral context, and is fed its own outputs.
        """
        sizes = source.sizes
        position = np.arange(len(into.inputs)) % per_epoch % self.pseudo_sequence_length
        into.context[:] = np.where(position == 0, NEUTRAL, CARRIED)
        into.inputs[:, : sizes.item_units] = noise(len(position), sizes.item_units, self.generator)
        into.inputs[:, sizes.item_units : sizes.input_units] = 0.5
        for step in range(position.max() + 1):
            rows = np.flatnonzero(position == step)
            _, hidden, outputs = source.respond(into.inputs[rows, : sizes.input_units])
            if self.pseudo_sequence_items == "rounded":
                outputs = outputs.round()
            into.outputs[rows, : sizes.output_units] = outputs
            following = np.hstack(
                [outputs[:, sizes.copy_units :], hidden[:, : sizes.context_units]]
            )
            continues = np.append(position, 0)[rows + 1] > 0
            into.inputs[rows[continues] + 1, : sizes.input_units] = following[continues]
