"""The plain arrays in which networks and methods talk to each other."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import InputError


class Sizes(NamedTuple):
    """Units in each part. An input is item then context, and an output is copy then target."""

    item_units: int
    context_units: int
    hidden_units: int
    copy_units: int
    target_units: int

    @property
    def input_units(self) -> int:
        return self.item_units + self.context_units

    @property
    def output_units(self) -> int:
        return self.copy_units + self.target_units

    @property
    def weights(self) -> int:
        into_hidden = (self.input_units + 1) * self.hidden_units
        return into_hidden + (self.hidden_units + 1) * self.output_units

    def as_settings(self) -> dict[str, Any]:
        kinds = ("feedforward", "rfn"), ("srn", "rsrn")
        return {
            "network": kinds[self.context_units > 0][self.copy_units > 0],
            "item_units": self.item_units,
            "hidden_units": self.hidden_units,
            "target_units": 0 if self.target_units == self.item_units else self.target_units,
        }


class Response(NamedTuple):
    """Activities, with a row per input. The last axis is the layer's units."""

    inputs: np.ndarray
    hidden: np.ndarray
    outputs: np.ndarray


class Examples(NamedTuple):
    """What `Network.train` takes."""

    inputs: np.ndarray  # (count, input units): the item, then its context
    targets: np.ndarray  # (count, output units): the copy of the input, then the next item


class Weights(NamedTuple):
    """A value for each weight, by sender and receiver. The bias is the last sender."""

    hidden: np.ndarray  # (input units + 1, hidden units)
    output: np.ndarray  # (hidden units + 1, output units)


def with_bias(activities: np.ndarray) -> np.ndarray:
    return np.hstack([activities, np.ones((len(activities), 1))])


def mosaic(items: np.ndarray, shape: tuple[int, int], across: int) -> np.ndarray:
    """Items as pictures of that shape, so many to a row, with NaN in the gaps between."""
    down = -(-len(items) // across)
    tiles = np.full((down * across, shape[0] + 1, shape[1] + 1), np.nan, np.float32)
    tiles[: len(items), :-1, :-1] = items.reshape(-1, *shape)
    rows = tiles.reshape(down, across, shape[0] + 1, -1).swapaxes(1, 2)
    return rows.reshape(down * (shape[0] + 1), -1)[:-1, :-1]


def checked(name: str, values: ArrayLike, shape: tuple[int | None, int]) -> np.ndarray:
    """A matrix of finite real numbers. None in `shape` allows any number of rows."""
    matrix, (rows, columns) = np.asarray(values), shape
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} must be real numbers, not {matrix.dtype}.")
    if matrix.ndim != 2 or matrix.shape[1] != columns or rows not in (None, len(matrix)):
        wanted = f"({'count' if rows is None else rows}, {columns})"
        raise InputError(f"{name} must have the shape {wanted}, not {matrix.shape}.")
    if not np.isfinite(matrix).all():
        raise InputError(f"{name} must be finite, and some are not.")
    return matrix
