"""Lessons: the next few thousand updates of a run, planned ahead so that a kernel can make them.

A lesson's size depends on the settings alone, never on how the run is stepped or watched.
"""

from dataclasses import dataclass, replace

import numpy as np

from engine.network.arrays import CARRIED, NEUTRAL, Anchor
from engine.network.patterns import Patterns

_UPDATES = 4096  # in a lesson, about


@dataclass(frozen=True)
class Lesson:
    """Some epochs of learning, planned ahead: the patterns, and the order in which they come.

    Attributes
    ----------
    patterns : Patterns
        The new material, then the old patterns that are interleaved with it.
    rows : ndarray
        The row of the patterns that each update learns.
    epoch_ends : ndarray
        The updates made by the end of each epoch.
    new_rows : int
        How many of the patterns are the new material.
    goal : (int, int)
        The first row, and the row after the last, that must be learned for the phase to end.
    kind : str
        What an old pattern is, such as "pseudopattern" or "rehearsal".
    learner : int
        The network that learns: 1, or in a transfer 2.
    anchor : Anchor, optional
        Holds the weights near given values.
    stored_values : int
        How many numbers the method must store to have the old patterns. It counts as a cost.
    is_fresh : bool
        Whether each old pattern is made for one update. The cost of making it then counts only if
        the phase gets as far as that update.
    """

    patterns: Patterns
    rows: np.ndarray
    epoch_ends: np.ndarray
    new_rows: int
    goal: tuple[int, int]
    kind: str
    learner: int = 1
    anchor: Anchor | None = None
    stored_values: int = 0
    is_fresh: bool = False
    # The trainer adds these two.
    noisy: Patterns | None = None  # whose inputs are shown in place of the patterns' own
    passes: np.ndarray | None = None  # at n: forward passes to make the first n updates' patterns

    @classmethod
    def of(
        cls,
        new: Patterns,
        generator: np.random.Generator,
        old: Patterns | None = None,
        kind: str = "",
        epochs: int | None = None,
    ) -> "Lesson":
        """Plan epochs that present every new sequence and then every old one, each in random order.

        Parameters
        ----------
        new : Patterns
            The material of this phase.
        generator : numpy.random.Generator
            For the order. In a method, give `self.generator`.
        old : Patterns, optional
            What protects the earlier material.
        kind : str
            What an old pattern is, such as "rehearsal". The window shows it.
        epochs : int, optional
            By default as many as make some 4,000 updates.

        Returns
        -------
        Lesson
        """
        old = new[:0] if old is None else old
        epochs = epochs or epochs_in_a_lesson(len(new) + len(old))
        new_order = random_order(new, epochs, generator)
        return cls.in_order(new, new_order, old, random_order(old, epochs, generator), kind)

    @classmethod
    def in_order(
        cls, new: Patterns, new_order: np.ndarray, old: Patterns, old_order: np.ndarray, kind: str
    ) -> "Lesson":
        """Plan epochs that present new patterns and then old ones, in orders that you give.

        Parameters
        ----------
        new, old : Patterns
        new_order, old_order : ndarray, shape (epochs, steps)
            The rows of `new` and of `old` that each epoch presents.
        kind : str
            As for `of`.

        Returns
        -------
        Lesson
        """
        order = np.hstack([new_order, len(new) + old_order])
        ends = order.shape[1] * np.arange(1, len(order) + 1)
        return cls(new.followed_by(old), order.ravel(), ends, len(new), (0, len(new)), kind)

    @classmethod
    def for_net_2(
        cls, patterns: Patterns, rows: np.ndarray, kind: str, stored_values: int = 0
    ) -> "Lesson":
        """Plan a part of a transfer, in which NET 2 learns.

        Parameters
        ----------
        patterns : Patterns
        rows : ndarray
            The rows of the patterns to learn, in order.
        kind : str
            What a pattern is, such as "pseudopattern".
        stored_values : int
            How many numbers had to be stored to make them.

        Returns
        -------
        Lesson
        """
        ends = np.array([len(rows)])
        return cls(patterns, rows, ends, 0, (0, 0), kind, learner=2, stored_values=stored_values)

    @property
    def is_transfer(self) -> bool:
        """Whether NET 2 is the one that learns."""
        return self.learner == 2

    @property
    def old(self) -> Patterns:
        """The patterns that are not new material: those interleaved with it, or transferred."""
        return self.patterns[self.new_rows :]

    def cut_after_epoch(self, position: int) -> "Lesson":
        """Return a copy of the lesson that ends with the epoch in progress after so many updates.

        If an epoch has just ended there, it is the last. At 0, the first epoch is kept.
        """
        begun = int(np.searchsorted(self.epoch_ends, position)) + 1
        ends = self.epoch_ends[:begun]
        return replace(self, rows=self.rows[: ends[-1]], epoch_ends=ends)

    def shuffled(self, generator: np.random.Generator) -> "Lesson":
        """Return the lesson with the sequences of each epoch, new and old, in a random order."""
        sequence = np.cumsum(self.patterns.context[self.rows] != CARRIED) - 1
        epoch = np.searchsorted(self.epoch_ends, np.arange(len(self.rows)), side="right")
        order = np.lexsort([generator.random(len(self.rows))[sequence], epoch])
        return replace(self, rows=self.rows[order])

    def old_rows_in_shares(self, shares: int) -> list[np.ndarray]:
        """Split the old patterns that the lesson presents into so many even parts, in order.

        Each part is an array of rows of `patterns`. No sequence is cut in two.
        """
        rows = self.rows[self.rows >= self.new_rows]
        starts = np.append(np.flatnonzero(self.patterns.context[rows] != CARRIED), len(rows))
        edges = starts[np.arange(shares + 1) * (len(starts) - 1) // shares].tolist()
        return [rows[edges[share] : edges[share + 1]] for share in range(shares)]


def random_order(patterns: Patterns, epochs: int, generator: np.random.Generator) -> np.ndarray:
    """Return the rows to show, (epochs, rows): whole sequences, shuffled anew for each epoch."""
    starts_sequence = patterns.context == NEUTRAL
    sequences = np.count_nonzero(starts_sequence)
    if sequences <= 1:
        return np.arange(len(patterns))[None].repeat(epochs, axis=0)
    sequence_of_row = np.cumsum(starts_sequence) - 1
    return np.argsort(generator.random((epochs, sequences))[:, sequence_of_row], kind="stable")


def epochs_in_a_lesson(updates_per_epoch: int) -> int:
    """Return how many epochs of this length make a lesson of about 4,096 updates, at least 1."""
    return max(1, _UPDATES // max(updates_per_epoch, 1))
