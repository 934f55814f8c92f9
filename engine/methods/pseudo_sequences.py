"""Refreshing with whole sequences recalled from a random item (Ans et al. 2004, section 4.5)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from engine.errors import InputError
from engine.methods import dual
from engine.methods.lessons import Lesson
from engine.network.kernels.layout import CARRIED, NEUTRAL, Patterns
from engine.pseudopatterns import noise
from engine.setting import OURS, Setting

if TYPE_CHECKING:
    from engine.network.network import Network
    from engine.simulation.base_settings import BaseSettings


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
    def check(cls, settings: BaseSettings) -> None:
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
        rows = np.flatnonzero(position == 0)
        now, items = source.blank_patterns(len(rows)), np.s_[:, : sizes.item_units]
        now.inputs[items] = noise(len(position), sizes.item_units, self.generator)[rows]
        contexts, goes_on = np.s_[:, sizes.item_units : sizes.input_units], np.append(position, 0)
        now.inputs[contexts] = 0.5
        while len(rows):
            hidden = source.complete(now, 0)
            if self.pseudo_sequence_items == "rounded":
                now.outputs.round(out=now.outputs)
            into.inputs[rows], into.outputs[rows] = now.inputs, now.outputs
            now.inputs[items] = now.outputs[:, sizes.copy_units : sizes.output_units]
            now.inputs[contexts] = hidden[:, : sizes.context_units]
            rows = rows + 1
            if not goes_on[rows].all():
                now, rows = now.take(goes_on[rows] > 0), rows[goes_on[rows] > 0]
