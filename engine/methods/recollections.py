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

from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.errors import InputError
from engine.materials.sequences import HELD_OUT
from engine.methods import dual
from engine.methods.lessons import Lesson, epochs_in_a_lesson, random_order
from engine.network.arrays import CARRIED, NEUTRAL
from engine.network.patterns import Patterns
from engine.pseudopatterns import noise

if TYPE_CHECKING:
    from engine.network.network import Network
    from engine.simulation.settings import Settings

_MOST_STEPS = 10_000
_SEARCHES = 8
_PROBES = 128  # in each search
_SUPPRESSED_CYCLES = 6
_FREE_CYCLES = 6
# An item is recognised if every unit of its copy is this near to it, and every unit of the next
# item is this near to 0 or 1.
_RECOGNITION_TOLERANCE = 0.2


class RecalledStep(NamedTuple):
    """One step of a recollection: an item, the next one, and where its context comes from."""

    item: np.ndarray
    successor: np.ndarray
    context: int


class Recollections(dual.DualNetwork):
    """Each network teaches the other the whole sequences that it can bring back."""

    name = "recollections"
    acts_from_the_start = True
    usual_probes = 10_000
    doing = ", mixed with NET 2's recollections of {old} (our addition to the paper's method)"
    in_transfer = (
        "NET 1 recites each sequence that it can bring back, from its tag or from noise. "
        "NET 2 learns those recollections until it knows them too."
    )

    pseudopatterns = dual.PER_EPOCH.replace(needs={"pseudopatterns": (0,)})
    pseudo_sequence_length = dual.LENGTH

    @classmethod
    def check(cls, settings: "Settings") -> None:
        """Refuse a network that has no copy of its input, and so cannot reverberate."""
        if not settings.sizes.copy_units:
            raise InputError("Recollections need reverberation: set network=rsrn or network=rfn.")

    def transfer_lesson(self, most: int) -> tuple[Lesson, int]:
        """Plan up to `most` updates in which NET 2 learns NET 1's recollections.

        Returns the lesson and its number of updates. The transfer ends as soon as NET 2 knows them.
        If NET 1 recollects nothing, the lesson is empty and the number is `most`, which also ends
        it.
        """
        if (patterns := self._already_recollected()) is None:
            patterns = self._as_patterns(self._recollect(self.net_1, self.past_materials))
        count = len(patterns)
        if not count:
            return Lesson.for_net_2(patterns, np.arange(0), "recollection"), most
        rows = random_order(patterns, epochs_in_a_lesson(count), self.generator).ravel()[:most]
        ends = np.append(np.arange(count, len(rows), count), len(rows))
        lesson = Lesson.for_net_2(patterns, rows, "recollection", patterns.values_to_store)
        return replace(lesson, epoch_ends=ends, goal=(0, count)), len(rows)

    def lesson(self) -> Lesson:
        """Plan epochs of the new material, each followed by all of NET 2's recollections.

        The phase goes on until NET 1 knows both. With no pseudopatterns, only the new material is
        planned.
        """
        new = self.patterns(self.new_materials)
        if not self.pseudopatterns:
            return Lesson.of(new, self.generator)
        if (old := self._already_recollected()) is None:
            old = self._from_net_2(new)
        lesson = Lesson.of(new, self.generator, old, "recollection")
        return replace(lesson, stored_values=old.values_to_store, goal=(0, len(lesson.patterns)))

    def _already_recollected(self) -> Patterns | None:
        """Return the last lesson's recollections, or None. One search serves a whole stage."""
        if (previous := self.previous_lesson) and previous.kind == "recollection":
            return previous.old
        return None

    def _from_net_2(self, new: Patterns) -> Patterns:
        """Return NET 2's recollections, and with tags the step from each new tag to its cue.

        Those that share a cue with the new material are left out, since they would contradict it.
        In the first phase there are no recollections, and `memory` notes that tags are learned from
        the start.
        """
        recollected = []
        if self.has_past:
            recollected = self._recollect(self.net_2, self.earlier_materials)
        else:
            self.memory["lengths"] = np.arange(0)  # marks that tags are learned from the start
        cues = new.items[new.context == NEUTRAL]
        taken = {cue.tobytes() for cue in cues}
        sequences = [steps for steps in recollected if steps[0].item.tobytes() not in taken]
        if self._can_use_tags:
            sequences += [[RecalledStep(self._tag_alone(cue), cue, NEUTRAL)] for cue in cues]
        return self._as_patterns(sequences)

    def _recollect(self, source: "Network", names: list[str]) -> list[list[RecalledStep]]:
        """Have a network recall the sequences that it knows, and return the steps of each.

        With tags, those of the named materials are cued by their tags, and the step from each tag
        to its cue is returned as a sequence too. Their lengths are kept in `memory`. Without tags,
        the cues are found in noise.
        """
        if not self._can_use_tags:
            cues, most = _find_cues(source, self.generator), self.pseudo_sequence_length
            followed = (_recall_from(source, cue, most, while_recognised=True) for cue in cues)
            return [steps for steps in followed if steps][: max(1, _MOST_STEPS // most)]
        lengths = [len(self.materials.sequences[name][0]) - 1 for name in names]
        self.memory["lengths"], sequences = np.array(lengths), []
        for name, length in zip(names, lengths, strict=True):
            to_cue = _recall_from(source, self._tag_alone(self.materials.tag(name)), 1)
            sequences += [to_cue, _recall_from(source, to_cue[0].successor, length)]
        return sequences

    def _tag_alone(self, ending_in_tag: np.ndarray) -> np.ndarray:
        """Return an item that is all zeros, except for the tag that the given vector ends in."""
        item = np.zeros(self.settings.item_units, np.float32)
        item[-self.settings.tag_units :] = ending_in_tag[-self.settings.tag_units :]
        return item

    @property
    def _can_use_tags(self) -> bool:
        """Whether each tag stands for one sequence, and tags were learned from the first phase."""
        materials, settings = self.materials, self.settings
        is_one_each = not materials.grammars and all(
            len(sequences) == 1 or name.endswith(HELD_OUT)
            for name, sequences in materials.sequences.items()
        )
        fits = settings.tag_units > 0 and settings.sizes.target_units == settings.item_units
        return is_one_each and fits and "lengths" in self.memory

    def _as_patterns(self, sequences: list[list[RecalledStep]]) -> Patterns:
        """Turn recalled sequences into patterns to learn, one for each step."""
        steps = list(chain(*sequences))
        patterns = Patterns.blank(len(steps), self.settings.sizes)
        for row, (item, successor, context) in enumerate(steps):
            patterns.items[row] = patterns.targets[row, : len(item)] = item
            patterns.next_items[row], patterns.context[row] = successor, context
        return patterns


def _find_cues(source: "Network", generator: np.random.Generator) -> np.ndarray:
    """Find the first items of the sequences that a network knows, by reverberating noise.

    The context is held neutral, and cues that were already found are suppressed at first. Returns
    binary items, shaped (cues, item units).
    """
    units = source.sizes.item_units
    cues = np.zeros((0, units), np.float32)
    for _ in range(_SEARCHES):
        known = np.linalg.qr(cues.T - 0.5).Q  # an orthonormal basis of the cues found so far
        items = noise(_PROBES, units, generator).astype(np.float32)
        for cycle in range(_SUPPRESSED_CYCLES + _FREE_CYCLES):
            if cycle < _SUPPRESSED_CYCLES:
                items = items - (items - 0.5) @ known @ known.T
            items = source.respond(source.sizes.in_neutral_context(items)).outputs[:, :units]
        items = items.round()
        outputs = source.respond(source.sizes.in_neutral_context(items)).outputs
        cues = np.unique(np.vstack([cues, items[_recognised(source, items, outputs)]]), axis=0)
    return cues


def _recall_from(
    source: "Network", cue: np.ndarray, steps: int, while_recognised: bool = False
) -> list[RecalledStep]:
    """Have a network recall up to so many steps from a cue, and return them with binary items.

    With `while_recognised`, it stops at the first input that the network does not recognise.
    """
    sizes, recalled = source.sizes, []
    item, inputs = cue[None], source.sizes.in_neutral_context(cue[None])
    for step in range(steps):
        _, hidden, outputs = source.respond(inputs)
        if while_recognised and not _recognised(source, item, outputs)[0]:
            break
        successor = outputs[:, sizes.copy_units :].round()
        recalled.append(RecalledStep(item[0], successor[0], CARRIED if step else NEUTRAL))
        if sizes.target_units != sizes.item_units or (while_recognised and not sizes.context_units):
            break  # it knows only pairs
        item, inputs = successor, np.hstack([successor, hidden[:, : sizes.context_units]])
    return recalled


def _recognised(source: "Network", items: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Whether the network copies each item faithfully, and is sure of what comes next."""
    copies, successors = outputs[:, : items.shape[1]], outputs[:, source.sizes.copy_units :]
    misses = np.hstack([copies - items, successors - successors.round()])
    return np.abs(misses).max(axis=1) < _RECOGNITION_TOLERANCE
