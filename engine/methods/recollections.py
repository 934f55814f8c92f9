"""Recollections: pseudo-sequences that start from attractors. This is our addition to the model.

With many sequences learned, plain reverberation ends in blends of items, and every transfer
blurs them further. The 2004 paper notes that pseudo-sequences would work if their first item and
their length were known. A reverberating network can find both from noise:

1. With the context held neutral, noise falls toward the first items of learned sequences.
2. Cues already found are suppressed early in later searches, so that weaker ones get their turn.
3. From each cue the network recalls for as long as it recognises its own input.

Past a dozen sequences the search misses cues. Where each sequence has a tag there is no need for
one: the network also learns that the tag alone is followed by the cue, and is told the length.

Items are made binary at each step, which is what stops errors from adding up.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.errors import InputError
from engine.methods import dual, lessons
from engine.methods.lessons import Lesson
from engine.network.kernels.layout import CARRIED, NEUTRAL, Patterns
from engine.pseudopatterns import noise

if TYPE_CHECKING:
    from engine.network.network import Network
    from engine.simulation.base_settings import BaseSettings

_MOST_STEPS = 10_000
_SEARCHES = 8
_PROBES = 128  # in each search
_SUPPRESSED_CYCLES = 6
_FREE_CYCLES = 6
_DOUBT = 0.2  # the most by which a unit of a recognised item's copy, or of its successor, may miss


class RecalledStep(NamedTuple):
    item: np.ndarray
    successor: np.ndarray
    context: int


class Recollections(dual.DualNetwork):
    name = "recollections"
    acts_from_the_start = True
    usual_probes = 10_000
    doing = ", mixed with NET 2's recollections of {old} (our addition to the paper's method)"
    in_transfer = (
        "NET 1 recites each sequence that it can bring back, from its tag or from noise. "
        "NET 2 learns those recollections until it knows them too."
    )

    pseudopatterns = dual.PER_EPOCH.only_with(pseudopatterns=(0,))
    pseudo_sequence_length = dual.LENGTH

    @classmethod
    def check(cls, settings: BaseSettings) -> None:
        if not settings.sizes.copy_units:
            raise InputError("Recollections need reverberation: set network=rsrn or network=rfn.")

    def transfer_lesson(self, most: int) -> tuple[Lesson, int]:
        """It ends as soon as NET 2 knows them."""
        patterns = self._kept() or self._as_patterns(self._recollect(self.net_1, self._met))
        if not (count := len(patterns.context)):
            return lessons.for_net_2(patterns, np.arange(0), "recollection"), most
        order = lessons.presentations(patterns.context, lessons.epochs_of(count), self.generator)
        rows, held = order.ravel()[:most], lessons.values_of_sequences(patterns, self.net_1)
        ends = np.append(np.arange(count, len(rows), count), len(rows))
        lesson = lessons.for_net_2(patterns, rows, "recollection", held)
        return replace(lesson, epoch_ends=ends, goal=(0, count)), len(rows)

    def lesson(self) -> Lesson:
        """The phase goes on until NET 1 knows them too."""
        new = self._new
        if not self.pseudopatterns:
            return lessons.alone(new, self.net_1, self.generator)
        old = self._kept() or self._beside(new)
        lesson = lessons.beside(new, old, "recollection", self.net_1, self.generator)
        held = lessons.values_of_sequences(old, self.net_1)
        return replace(lesson, held=held, goal=(0, len(lesson.patterns.context)))

    def _kept(self) -> Patterns | None:
        """They are sought once for a transfer, and once for the learning that follows it."""
        if (previous := self._previous) and previous.kind == "recollection":
            return previous.old
        return None

    def _beside(self, new: Patterns) -> Patterns:
        """NET 2's, but for those that start as new material does, which they would contradict."""
        if not self._has_past:
            self.memory["lengths"] = np.arange(0)
        cues = new.inputs[new.context == NEUTRAL, : self.settings.item_units]
        taken, earlier = {cue.tobytes() for cue in cues}, self._schedule.earlier(self._phase)
        recollected = self._recollect(self.net_2, earlier) if self._has_past else []
        sequences = [each for each in recollected if each[0].item.tobytes() not in taken]
        if self._goes_by_tags:
            sequences += [[RecalledStep(self._tag_alone(cue), cue, NEUTRAL)] for cue in cues]
        return self._as_patterns(sequences)

    def _recollect(self, source: Network, materials: list[str]) -> list[list[RecalledStep]]:
        if not self._goes_by_tags:
            cues, most = _find_cues(source, self.generator), self.pseudo_sequence_length
            followed = (_follow(source, cue, most, is_wary=True) for cue in cues)
            return [each for each in followed if each][: max(1, _MOST_STEPS // most)]
        lengths = [len(self._schedule.materials[name][0]) - 1 for name in materials]
        self.memory["lengths"], sequences = np.array(lengths), []
        for name, length in zip(materials, lengths, strict=True):
            to_cue = _follow(source, self._tag_alone(self._state.materials.tag(name)), 1)
            sequences += [to_cue, _follow(source, to_cue[0].successor, length)]
        return sequences

    def _tag_alone(self, ending_in_tag: np.ndarray) -> np.ndarray:
        item = np.zeros(self.settings.item_units, np.float32)
        item[-self.settings.tag_units :] = ending_in_tag[-self.settings.tag_units :]
        return item

    @property
    def _goes_by_tags(self) -> bool:
        """They must each stand for one sequence, and have been learned from the first."""
        schedule, settings = self._schedule, self.settings
        is_one_each = not schedule.grammars and all(
            len(schedule.materials[name]) == 1 for name in schedule.taught
        )
        fits = settings.tag_units > 0 and settings.sizes.target_units == settings.item_units
        return is_one_each and fits and "lengths" in self.memory

    def _as_patterns(self, sequences: list[list[RecalledStep]]) -> Patterns:
        steps, sizes = list(chain(*sequences)), self.settings.sizes
        patterns = self.net_1.blank_patterns(len(steps))
        for row, (item, successor, context) in enumerate(steps):
            patterns.inputs[row, : len(item)] = patterns.outputs[row, : len(item)] = item
            patterns.outputs[row, sizes.copy_units : sizes.output_units] = successor
            patterns.context[row] = context
        return patterns


def _find_cues(source: Network, generator: np.random.Generator) -> np.ndarray:
    units = source.sizes.item_units
    cues = np.zeros((0, units), np.float32)
    for _ in range(_SEARCHES):
        known = np.linalg.qr(cues.T - 0.5).Q
        items = noise(_PROBES, units, generator).astype(np.float32)
        for cycle in range(_SUPPRESSED_CYCLES + _FREE_CYCLES):
            if cycle < _SUPPRESSED_CYCLES:
                items = items - (items - 0.5) @ known @ known.T
            items = source.respond(_in_neutral_context(source, items)).outputs[:, :units]
        items = items.round()
        outputs = source.respond(_in_neutral_context(source, items)).outputs
        cues = np.unique(np.vstack([cues, items[_recognised(source, items, outputs)]]), axis=0)
    return cues


def _follow(
    source: Network, cue: np.ndarray, steps: int, is_wary: bool = False
) -> list[RecalledStep]:
    """Recall from a cue. If it is wary, it stops when it no longer recognises its input."""
    sizes, made = source.sizes, []
    item, inputs = cue[None], _in_neutral_context(source, cue[None])
    for step in range(steps):
        _, hidden, outputs = source.respond(inputs)
        if is_wary and not _recognised(source, item, outputs)[0]:
            break
        successor = outputs[:, sizes.copy_units :].round()
        made.append(RecalledStep(item[0], successor[0], CARRIED if step else NEUTRAL))
        if sizes.target_units != sizes.item_units or (is_wary and not sizes.context_units):
            break
        item, inputs = successor, np.hstack([successor, hidden[:, : sizes.context_units]])
    return made


def _recognised(source: Network, items: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Whether the network copies each item faithfully, and is sure of what comes next."""
    copies, successors = outputs[:, : items.shape[1]], outputs[:, source.sizes.copy_units :]
    misses = np.hstack([copies - items, successors - successors.round()])
    return np.abs(misses).max(axis=1) < _DOUBT


def _in_neutral_context(source: Network, items: np.ndarray) -> np.ndarray:
    neutral = np.full((len(items), source.sizes.context_units), 0.5, np.float32)
    return np.hstack([items, neutral])
