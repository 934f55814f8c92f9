"""Patterns to learn or to recall. They look like plain arrays, and are stored as kernels need."""

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import InputError
from engine.network.arrays import NEUTRAL, Sizes, checked_matrix
from engine.network.kernels.layout import PaddedPatterns


class Patterns:
    """Inputs with their targets, one pattern a row. Index it to take some rows.

    The arrays can be filled in place. Make it with `Patterns.of` or `Patterns.blank`.

    Attributes
    ----------
    inputs : ndarray, shape (count, input units)
        Each is one of `items`, then its context.
    targets : ndarray, shape (count, output units)
        Each is the copy of the input, then one of `next_items`.
    context : ndarray, shape (count,)
        Where each pattern's context comes from: 0 its own input, 1 the neutral context that starts
        a sequence, or 2 the hidden activity of the pattern before it.
    """

    def __init__(self, sizes: Sizes, padded: PaddedPatterns) -> None:
        self.sizes, self.padded = sizes, padded

    @classmethod
    def blank(cls, count: int, sizes: Sizes) -> "Patterns":
        """Make patterns whose inputs and targets are all zero, to be filled in place.

        Parameters
        ----------
        count : int
        sizes : Sizes
            Those of the network, as `self.settings.sizes` in a method.

        Returns
        -------
        Patterns
            Each takes its context from its own input.
        """
        inputs, targets = _padded_zeros(count, sizes.input_units, sizes.output_units)
        return cls(sizes, PaddedPatterns(inputs, targets, np.zeros(count, np.int8)))

    @classmethod
    def of(cls, inputs: ArrayLike, targets: ArrayLike, sizes: Sizes) -> "Patterns":
        """Make patterns from an array of inputs and one of targets.

        Parameters
        ----------
        inputs : array, shape (count, input units)
        targets : array, shape (count, output units)
            From 0 to 1.
        sizes : Sizes
            Those of the network, against which the shapes are checked.

        Returns
        -------
        Patterns
            A copy of the arrays. Each takes its context from its own input.
        """
        given = checked_matrix("inputs", inputs, (None, sizes.input_units))
        wanted = checked_matrix("targets", targets, (len(given), sizes.output_units))
        if wanted.size and not 0 <= wanted.min() <= wanted.max() <= 1:
            raise InputError("targets must lie from 0 to 1, as the units' activities do.")
        patterns = cls.blank(len(given), sizes)
        patterns.inputs[:], patterns.targets[:] = given, wanted
        return patterns

    @property
    def inputs(self) -> np.ndarray:
        """A view of the inputs, without the kernels' padding."""
        return self.padded.inputs[:, : self.sizes.input_units]

    @property
    def items(self) -> np.ndarray:
        """A view of the inputs without their context."""
        return self.padded.inputs[:, : self.sizes.item_units]

    @property
    def targets(self) -> np.ndarray:
        """A view of the targets, without the kernels' padding."""
        return self.padded.outputs[:, : self.sizes.output_units]

    @property
    def next_items(self) -> np.ndarray:
        """A view of the targets without the copy of the input."""
        return self.padded.outputs[:, self.sizes.copy_units : self.sizes.output_units]

    @property
    def context(self) -> np.ndarray:
        """Where each pattern's context comes from: `OWN`, `NEUTRAL` or `CARRIED`."""
        return self.padded.context

    @property
    def values_to_store(self) -> int:
        """How many numbers it takes to store the patterns as sequences: each cue and later item."""
        cues = int(np.count_nonzero(self.context == NEUTRAL))
        return cues * self.sizes.item_units + len(self) * self.sizes.target_units

    def __len__(self) -> int:
        return len(self.padded.context)

    def __getitem__(self, rows: slice | np.ndarray) -> "Patterns":
        """Return some rows. A slice gives a view of the same arrays, and an array gives a copy."""
        inputs, outputs, context = self.padded
        return Patterns(self.sizes, PaddedPatterns(inputs[rows], outputs[rows], context[rows]))

    def __setitem__(self, rows: slice | np.ndarray, other: "Patterns") -> None:
        """Overwrite some rows with the other patterns."""
        for mine, theirs in zip(self.padded, other.padded, strict=True):
            mine[rows] = theirs

    def __repr__(self) -> str:
        return f"<Patterns: {len(self):,} of {self.sizes.input_units} input units>"

    def copy(self) -> "Patterns":
        """Return patterns that can be changed without changing these."""
        return Patterns(self.sizes, PaddedPatterns(*map(np.copy, self.padded)))

    def extended(self, count: int) -> "Patterns":
        """Return a copy of these patterns, followed by so many blank ones.

        With a count of 0 it returns the patterns themselves.
        """
        if not count:
            return self
        patterns = Patterns.blank(len(self) + count, self.sizes)
        patterns[: len(self)] = self
        return patterns

    def followed_by(self, other: "Patterns") -> "Patterns":
        """Return a copy of these patterns followed by the others or, with no others, themselves."""
        patterns = self.extended(len(other))
        patterns[len(self) :] = other
        return patterns


class RecallTest:
    """Patterns to recall, and the codes (symbols, target units) that an output can be taken for."""

    def __init__(self, patterns: Patterns, codes: np.ndarray) -> None:
        """Keep the patterns, and a copy of the codes that is padded for the kernels."""
        self.patterns = patterns
        (self.padded_codes,) = _padded_zeros(*codes.shape)
        self.codes = self.padded_codes[:, : codes.shape[1]]
        self.codes[:] = codes


def _padded_zeros(rows: int, *widths: int) -> list[np.ndarray]:
    """Return an array of zeros for each width, with its rows padded as the kernels need."""
    from engine.network.kernels import lanes  # loads Numba, which reading a simulation must not

    return [lanes.zeros(rows, width) for width in widths]
