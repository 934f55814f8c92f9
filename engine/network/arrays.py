"""The sizes of a network, and the plain arrays that go into and come out of one."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import InputError, unknown

# Whether each kind of network has context units, and an output copy of its input.
KINDS = {
    "rsrn": (True, True),
    "srn": (True, False),
    "rfn": (False, True),
    "feedforward": (False, False),
}
NEUTRAL_ACTIVITY = 0.5  # of every context unit at the start of a sequence

# Where a pattern's context comes from.
OWN = 0  # it is part of the pattern's input, as in a pseudopattern
NEUTRAL = 1  # the neutral context, for the first item of a sequence
CARRIED = 2  # the hidden activity of the previous pattern, for a later item

# A test of recall gives a row of four "counts" for each item. These are its columns.
COUNTS = 4
INCORRECT_UNITS, WRONG_SIDE_UNITS, RMS, NEAREST_CODE = range(COUNTS)

# A twin's session is an array with a row for each step. A step either feeds the network an item, or
# presents a sequence to be learned. These are its columns.
ITEM = 0  # the index of the item, or -1 in a presentation
STARTS_MATERIAL = 1  # the index of the material if the item starts a sequence, and otherwise -1
IS_ASKED = 2  # whether the item that follows is asked for
SEQUENCE = 3  # the index of the sequence that is presented
BEGINS_PHASE = 4  # whether the last presentation was of another material
ENDS_PASS = 5  # whether the presentations up to this one are now learned together
PRESENTED = 6  # the sequence's earlier presentations in this phase, or -1 in the first phase
HAS_LOST = 7  # whether an earlier material has been answered wrongly in this phase
UNPROTECTED_EPOCHS = 8  # before the method acts. A `Twin` adds this column, from the last two


class Sizes(NamedTuple):
    """The number of units in each part of a network.

    An input is an item followed by its context. An output is the copy of the input followed by the
    target, which in a sequence is the next item.

    Attributes
    ----------
    item_units, context_units, hidden_units, copy_units, target_units : int
        A part that the network lacks has 0.
    input_units, output_units : int
        The whole input and the whole output.
    weights : int
        The number of weights, with the biases.
    """

    item_units: int
    context_units: int
    hidden_units: int
    copy_units: int
    target_units: int

    @classmethod
    def of(cls, kind: str, item_units: int, hidden_units: int, target_units: int = 0) -> "Sizes":
        """Return the sizes of an "rsrn", "srn", "rfn" or "feedforward" network.

        By default a target is as large as an item.
        """
        if kind not in KINDS:
            raise unknown("kind of network", kind, KINDS)
        has_context, has_copy = KINDS[kind]
        context_units = hidden_units if has_context else 0
        copy_units = item_units + context_units if has_copy else 0
        return cls(item_units, context_units, hidden_units, copy_units, target_units or item_units)

    @property
    def input_units(self) -> int:
        """The units of the whole input: an item and its context."""
        return self.item_units + self.context_units

    @property
    def output_units(self) -> int:
        """The units of the whole output: the copy of the input, and the target."""
        return self.copy_units + self.target_units

    @property
    def weights(self) -> int:
        """The number of weights, with the biases."""
        into_hidden = (self.input_units + 1) * self.hidden_units
        return into_hidden + (self.hidden_units + 1) * self.output_units

    def as_settings(self) -> dict[str, Any]:
        """Return the settings that give a network these sizes."""
        parts = self.context_units > 0, self.copy_units > 0
        return {
            "network": next(kind for kind in KINDS if KINDS[kind] == parts),
            "item_units": self.item_units,
            "hidden_units": self.hidden_units,
            "target_units": 0 if self.target_units == self.item_units else self.target_units,
        }

    def in_neutral_context(self, items: np.ndarray) -> np.ndarray:
        """Turn items (..., item units) into the inputs that start a sequence (..., input units)."""
        inputs = np.full((*items.shape[:-1], self.input_units), NEUTRAL_ACTIVITY, np.float32)
        inputs[..., : self.item_units] = items
        return inputs


class Response(NamedTuple):
    """A network's activities, with a row per input. The last axis is the layer's units."""

    inputs: np.ndarray
    hidden: np.ndarray
    outputs: np.ndarray


class Examples(NamedTuple):
    """Inputs and their targets, as `Network.train` takes them."""

    inputs: np.ndarray  # (count, input units): the item, then its context
    targets: np.ndarray  # (count, output units): the copy of the input, then the next item


class Weights(NamedTuple):
    """A value for each weight, by sender and receiver. The bias is the last sender."""

    hidden: np.ndarray  # (input units + 1, hidden units)
    output: np.ndarray  # (hidden units + 1, output units)


class Anchor(NamedTuple):
    """A penalty of ½ stiffness · (weight − centre)² that holds each weight near its centre."""

    centres: Weights
    stiffness: Weights


def with_bias(activities: np.ndarray) -> np.ndarray:
    """Append the bias unit, whose activity is 1, to each row."""
    return np.hstack([activities, np.ones((len(activities), 1))])


def checked_matrix(name: str, values: ArrayLike, shape: tuple[int | None, int]) -> np.ndarray:
    """Return a user's values as a matrix. Raise `InputError` unless they are finite numbers.

    They must also have the given `shape`, in which None allows any number of rows.
    """
    matrix, (rows, columns) = np.asarray(values), shape
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} must be real numbers, not {matrix.dtype}.")
    if matrix.ndim != 2 or matrix.shape[1] != columns or rows not in (None, len(matrix)):
        wanted = f"({'count' if rows is None else rows}, {columns})"
        raise InputError(f"{name} must have the shape {wanted}, not {matrix.shape}.")
    if not np.isfinite(matrix).all():
        raise InputError(f"{name} must be finite, and some are not.")
    return matrix
