"""Recollections: pseudo-sequences that start from attractors. This is our addition to the model.

With many sequences learned, plain reverberation ends in blends of items, and every transfer
blurs them further. The 2004 paper notes that pseudo-sequences would work if their first item and
their length were known. A reverberating network can find both from noise:

1. With the context held neutral, noise falls toward the first items of learned sequences.
2. Cues already found are suppressed early in later searches, so that weaker ones get their turn.
3. From each cue the network recalls for as long as it recognises its own input.

Items are made binary at each step, which is what stops errors from adding up.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from engine import lessons
from engine.errors import InputError
from engine.kernels.layout import CARRIED, NEUTRAL, Patterns
from engine.lessons import Lesson
from engine.methods import dual
from engine.pseudopatterns import noise
from engine.schedule import MAX_ITEMS

if TYPE_CHECKING:
    from engine.network import Network
    from engine.settings import Settings

_SEARCHES = 8
_PROBES = 128  # in each search
_SUPPRESSED_CYCLES = 6
_FREE_CYCLES = 6
_DOUBT = 0.2  # the most by which a unit of a recognised item's copy, or of its successor, may miss


class Recollections(dual.DualNetwork):
    name = "recollections"

    pseudopatterns = dual.PER_EPOCH.only_with(pseudopatterns=(0,))
    pseudo_sequence_length = dual.LENGTH

    @classmethod
    def check(cls, settings: Settings) -> None:
        if not settings.sizes.copy_units:
            raise InputError("Recollections need reverberation: set network=rsrn or network=rfn.")

    def transfer_lesson(self, most: int) -> tuple[Lesson, int]:
        updates, patterns = min(most, MAX_ITEMS), self._recollected(self.net_1)
        rows = np.arange(0)
        if count := len(patterns.context):
            rows = lessons.presentations(patterns.context, -(-updates // count), self.generator)
        held = lessons.values_of_sequences(patterns, self.net_1)
        return lessons.for_net_2(patterns, rows.ravel()[:updates], "recollection", held), updates

    def lesson(self) -> Lesson:
        new = self._new
        if not self.pseudopatterns:
            return lessons.alone(new, self.net_1, self.generator)
        new_cues = new.inputs[new.context == NEUTRAL, : self.settings.item_units]
        old = self._recollected(self.net_2, avoiding=new_cues)
        lesson = lessons.beside(new, old, "recollection", self.net_1, self.generator)
        return replace(lesson, held=lessons.values_of_sequences(old, self.net_1))

    def _recollected(self, source: Network, avoiding: Iterable[np.ndarray] = ()) -> Patterns:
        """Sought once for a transfer, and once for the learning that follows it."""
        if (previous := self._previous) and previous.kind == "recollection":
            return previous.patterns.take(np.s_[previous.new_rows :])
        return recollect(source, self.settings, self.generator, avoiding)


def recollect(
    source: Network,
    settings: Settings,
    generator: np.random.Generator,
    avoiding: Iterable[np.ndarray] = (),
) -> Patterns:
    """Every sequence that the network can bring back from noise.

    Those that start from a cue in `avoiding` are left out: they would contradict new material.
    """
    sizes = source.sizes
    avoided = {cue.tobytes() for cue in avoiding}
    steps: list[tuple[np.ndarray, np.ndarray, int]] = []
    for cue in _find_cues(source, generator):
        if cue.tobytes() not in avoided and len(steps) < MAX_ITEMS:
            steps += _follow(source, cue, settings.pseudo_sequence_length)
    patterns = source.blank_patterns(len(steps))
    for row, (item, successor, context) in enumerate(steps):
        patterns.inputs[row, : sizes.item_units] = patterns.outputs[row, : sizes.item_units] = item
        patterns.outputs[row, sizes.copy_units : sizes.output_units] = successor
        patterns.context[row] = context
    return patterns


def _find_cues(source: Network, generator: np.random.Generator) -> np.ndarray:
    units = source.sizes.item_units
    cues = np.zeros((0, units), np.float32)
    for _ in range(_SEARCHES):
        known = np.linalg.qr(cues.T.astype(float) - 0.5).Q
        items = noise(_PROBES, units, generator).astype(float)
        for cycle in range(_SUPPRESSED_CYCLES + _FREE_CYCLES):
            if cycle < _SUPPRESSED_CYCLES:
                items = items - (items - 0.5) @ known @ known.T
            items = source.respond(_in_neutral_context(source, items)).outputs[:, :units]
        items = items.round()
        outputs = source.respond(_in_neutral_context(source, items)).outputs
        cues = np.unique(np.vstack([cues, items[_recognised(source, items, outputs)]]), axis=0)
    return cues


def _follow(
    source: Network, cue: np.ndarray, most_steps: int
) -> list[tuple[np.ndarray, np.ndarray, int]]:
    sizes, steps = source.sizes, []
    item, inputs = cue[None], _in_neutral_context(source, cue[None])
    for step in range(most_steps if sizes.context_units else 1):
        _, hidden, outputs = source.respond(inputs)
        if not _recognised(source, item, outputs)[0]:
            break
        successor = outputs[:, sizes.copy_units :].round()
        steps.append((item[0], successor[0], CARRIED if step else NEUTRAL))
        if sizes.target_units != sizes.item_units:
            break
        item, inputs = successor, np.hstack([successor, hidden])
    return steps


def _recognised(source: Network, items: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Whether the network copies each item faithfully, and is sure of what comes next."""
    copies, successors = outputs[:, : items.shape[1]], outputs[:, source.sizes.copy_units :]
    misses = np.hstack([copies - items, successors - successors.round()])
    return np.abs(misses).max(axis=1) < _DOUBT


def _in_neutral_context(source: Network, items: np.ndarray) -> np.ndarray:
    return np.hstack([items, np.full((len(items), source.sizes.context_units), 0.5)])
