"""Lessons: the next few hundred updates of a run, planned ahead so that a kernel can make them.

A lesson's size depends on the settings alone, never on how the run is stepped or watched.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from engine.network.kernels.layout import CARRIED, NEUTRAL, Anchor, Patterns

if TYPE_CHECKING:
    from engine.network.network import Network

UPDATES = 4096  # in a lesson, about


@dataclass(frozen=True)
class Lesson:
    patterns: Patterns  # the new material, then whatever is interleaved with it
    rows: np.ndarray  # of the patterns, one per update
    epoch_ends: np.ndarray  # updates made by the end of each epoch
    new_rows: int  # how many patterns are the new material
    goal: tuple[int, int]  # from which pattern up to which must be learned
    kind: str  # of what is interleaved, such as "pseudopattern" or "rehearsal"
    learner: int = 1  # NET 2 in a transfer
    anchor: Anchor | None = None
    noisy: np.ndarray | None = None  # inputs that are presented in place of the patterns' own
    held: int = 0  # values that must be stored for the sake of what is interleaved
    # Whether each interleaved pattern serves once, and so could have been made only when needed.
    is_fresh: bool = False
    passes: np.ndarray | None = None  # then the forward passes to make those of the first n updates

    @property
    def is_transfer(self) -> bool:
        return self.learner == 2

    @property
    def old(self) -> Patterns:
        """The patterns that are interleaved, or transferred."""
        return self.patterns.take(np.s_[self.new_rows :])

    def cut_after_epoch(self, position: int) -> Lesson:
        """The lesson without the epochs that have not begun by this position."""
        begun = int(np.searchsorted(self.epoch_ends, position)) + 1
        ends = self.epoch_ends[:begun]
        return replace(self, rows=self.rows[: ends[-1]], epoch_ends=ends)

    def shuffled(self, generator: np.random.Generator) -> Lesson:
        """The lesson with the sequences of each epoch, new and old alike, in a random order."""
        sequence = np.cumsum(self.patterns.context[self.rows] != CARRIED) - 1
        epoch = np.searchsorted(self.epoch_ends, np.arange(len(self.rows)), side="right")
        order = np.lexsort([generator.random(len(self.rows))[sequence], epoch])
        return replace(self, rows=self.rows[order])

    def owing(self, passes: int) -> Lesson:
        """The lesson with so many forward passes to be paid as its fresh patterns are used."""
        used = np.append(0, np.cumsum(self.rows >= self.new_rows))
        return replace(self, passes=passes * used // max(used[-1], 1))


def presentations(context: np.ndarray, epochs: int, generator: np.random.Generator) -> np.ndarray:
    """Rows in the order shown, (epochs, rows): whole sequences, shuffled anew for each epoch."""
    sequence_of_row = np.cumsum(context == NEUTRAL) - 1
    sequences = np.count_nonzero(context == NEUTRAL)
    if sequences <= 1:
        return np.tile(np.arange(len(context)), (epochs, 1))
    return np.argsort(generator.random((epochs, sequences))[:, sequence_of_row], kind="stable")


def epochs_of(updates_per_epoch: int) -> int:
    """How many fill a lesson."""
    return max(1, UPDATES // max(updates_per_epoch, 1))


def alone(new: Patterns, network: Network, generator: np.random.Generator) -> Lesson:
    """Each epoch presents the new sequences and nothing else."""
    return beside(new, new.take(np.s_[:0]), "", network, generator)


def beside(
    new: Patterns,
    old: Patterns,
    kind: str,
    network: Network,
    generator: np.random.Generator,
    epochs: int | None = None,
) -> Lesson:
    """Each epoch presents all the new sequences, then all the old ones."""
    epochs = epochs or epochs_of(len(new.context) + len(old.context))
    shown = [presentations(each.context, epochs, generator) for each in (new, old)]
    return in_order(new, old, (shown[0], shown[1]), kind, network)


def in_order(
    new: Patterns, old: Patterns, orders: tuple[np.ndarray, np.ndarray], kind: str, network: Network
) -> Lesson:
    """Each epoch presents new patterns by a row of the first order, then old ones by the second."""
    new_rows = len(new.context)
    order = np.hstack([orders[0], new_rows + orders[1]])
    ends = order.shape[1] * np.arange(1, len(order) + 1)
    return Lesson(joined(new, old, network), order.ravel(), ends, new_rows, (0, new_rows), kind)


def for_net_2(patterns: Patterns, rows: np.ndarray, kind: str, held: int = 0) -> Lesson:
    """A part of a transfer."""
    return Lesson(patterns, rows, np.array([len(rows)]), 0, (0, 0), kind, learner=2, held=held)


def joined(new: Patterns, old: Patterns, network: Network) -> Patterns:
    patterns = with_room(new, len(old.context), network)
    for part, values in zip(patterns, old, strict=True):
        part[len(new.context) :] = values
    return patterns


def with_room(new: Patterns, room: int, network: Network) -> Patterns:
    """The new patterns, followed by so many blank ones."""
    if not room:
        return new
    patterns = network.blank_patterns(len(new.context) + room)
    for part, values in zip(patterns, new, strict=True):
        part[: len(values)] = values
    return patterns


def values_of_sequences(patterns: Patterns, network: Network) -> int:
    """What it takes to store them: each cue and each later item, and no context."""
    cues, sizes = int(np.count_nonzero(patterns.context == NEUTRAL)), network.sizes
    return cues * sizes.item_units + len(patterns.context) * sizes.target_units
