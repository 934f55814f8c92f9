"""What a measure is, the built-in measures, and the other columns of results.csv.

A measure gives each recalled item a score, and pools the scores of a material into one number.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, overload

import numpy as np

from engine.errors import InputError, unknown
from engine.network.arrays import INCORRECT_UNITS, NEAREST_CODE, RMS, WRONG_SIDE_UNITS

Pooling = Literal["mean", "sum", "rms", "max", "min", "geometric"]
POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda values: values.mean(axis=-1),
    "sum": lambda values: values.sum(axis=-1),
    "rms": lambda values: np.sqrt(np.square(values, dtype=float).mean(axis=-1)),
    "geometric": lambda values: np.exp(np.log(values, dtype=float).mean(axis=-1)),
    "max": lambda values: values.max(axis=-1),
    "min": lambda values: values.min(axis=-1),
}


class Responses(NamedTuple):
    """What a network did in one test of closed-loop recall, with a row per association.

    Attributes
    ----------
    recalled : ndarray, shape (associations, target units)
        The next item as the network gave it.
    wanted : ndarray, shape (associations, target units)
        The next item as it should be.
    inputs : ndarray, shape (associations, input units)
        The item that it was fed, then its context.
    hidden : ndarray, shape (associations, hidden units)
    """

    recalled: np.ndarray
    wanted: np.ndarray
    inputs: np.ndarray
    hidden: np.ndarray


class Counts(NamedTuple):
    """The results of the compiled test of recall, from which the built-in measures are taken."""

    raw: np.ndarray  # (..., associations, columns), as `Network.recall` gives it
    right_answers: np.ndarray  # the index of each association's right symbol
    correct_rms: float  # the RMS error below which an item is correct


@dataclass(frozen=True)
class Measure:
    """A named score for each recalled item. The decorator `engine.measure` makes one.

    Attributes
    ----------
    name : str
        The heading of its column in the tables.
    label : str
        For the axes of figures.
    pooled : str
        How the scores of a material's items become one number, such as "mean".
    is_share : bool
        Whether it runs from 0 to 1, the more the better.
    """

    name: str
    label: str
    pooled: Pooling
    function: Callable[[Any], np.ndarray]
    is_share: bool = False
    # Tells whether its file has been edited since it was imported.
    defined_at: float = field(default_factory=time.time, compare=False)

    def __call__(self, responses: Responses) -> np.ndarray:
        """Return the measure's score for each association of a test.

        Raises `InputError` unless its function gives one number for each.
        """
        values, count = np.asarray(self.function(responses)), len(responses.recalled)
        if values.shape != (count,) or values.dtype.kind not in "biuf":
            raise InputError(
                f"Measure {self.name} must return a number for each association, shape "
                f"({count},), not {values.dtype} of shape {values.shape}."
            )
        return values

    def __repr__(self) -> str:
        return f"<Measure {self.name}, pooled by {self.pooled}>"


Function = Callable[[Responses], np.ndarray]


@overload
def measure(function: Function, /) -> Measure: ...
@overload
def measure(
    *, pooled: Pooling = "mean", label: str = "", is_share: bool = False
) -> Callable[[Function], Measure]: ...
def measure(
    function: Function | None = None,
    /,
    *,
    pooled: Pooling = "mean",
    label: str = "",
    is_share: bool = False,
) -> Any:
    """Decorate a function to make it a measure, with a column of its name in every table.

    Raises `InputError` for an unknown pooling, or a name that another column has.

    Parameters
    ----------
    function : callable
        It takes `Responses`, and returns an array of shape (associations,).
    pooled : "mean", "sum", "rms", "geometric", "max" or "min"
        How the associations of a material become one number.
    label : str
        For the axes of figures; by default from the function's name.
    is_share : bool
        Whether it runs from 0 to 1, the more the better. It can then serve as `accuracy`.

    Returns
    -------
    Measure
        To give to a simulation among its `plugins`.

    Examples
    --------
    >>> @engine.measure(pooled="max")
    ... def worst_unit(responses):
    ...     return np.abs(responses.recalled - responses.wanted).max(axis=1)
    >>> simulation = engine.Simulation.create(materials={"A": "abc"}, plugins=[worst_unit])
    >>> bool(engine.Run(simulation).finish().recall().scores.summary()["worst_unit"] <= 0.1)
    True
    """
    if pooled not in POOLINGS:
        raise unknown("pooling", pooled, POOLINGS)

    def decorate(function: Function) -> Measure:
        """Make a `Measure` of the function, under its name.

        Raises `InputError` if another column of the results has that name.
        """
        name = function.__name__
        if name in _OTHER_COLUMNS:
            raise InputError(f"The name {name} is a column's. Give the measure another.")
        return Measure(
            name, label or name.replace("_", " ").capitalize(), pooled, function, is_share
        )

    return decorate(function) if function else decorate


def _incorrect_units(counts: Counts) -> np.ndarray:
    """Count each item's units that are further from their target than the criterion."""
    return counts.raw[..., INCORRECT_UNITS].astype(np.int16)


def _wrong_side_units(counts: Counts) -> np.ndarray:
    """Count each item's units that are on the wrong side of 0.5."""
    return counts.raw[..., WRONG_SIDE_UNITS].astype(np.int16)


def _rms(counts: Counts) -> np.ndarray:
    """Return each item's root mean square error."""
    return counts.raw[..., RMS].copy()


def _items_correct(counts: Counts) -> np.ndarray:
    """Whether each item's RMS error is below the setting `correct_rms`."""
    return counts.raw[..., RMS] < counts.correct_rms


def _nearest_correct(counts: Counts) -> np.ndarray:
    """Whether each item is nearer to the right symbol's code than to any other."""
    return counts.raw[..., NEAREST_CODE] == counts.right_answers


BUILT_IN = (
    Measure("incorrect_units", "Incorrect units", "sum", _incorrect_units),
    Measure("wrong_side_units", "Units on the wrong side of 0.5", "sum", _wrong_side_units),
    Measure("rms", "RMS error", "rms", _rms),
    Measure("items_correct", "Items correct", "mean", _items_correct, is_share=True),
    Measure("nearest_correct", "Items recognisable", "mean", _nearest_correct, is_share=True),
)

# The columns of results.csv that are not measures of one test.
IDENTITY_COLUMNS = "condition", "replication", "material", "synthetic"
LEARNING_COLUMNS = (
    "epochs",
    "learned",
    "interleaved_per_epoch",
    "relearning_epochs",
    "savings_share",
)
COURSE_COLUMNS = "test_accuracy", "forgetting", "forward_transfer", "lowest_accuracy"
RUN_COLUMNS = "average_accuracy", "updates", "forward_passes", "stored_values", "transfer_kept"
_OTHER_COLUMNS = {
    *IDENTITY_COLUMNS,
    *LEARNING_COLUMNS,
    *COURSE_COLUMNS,
    *RUN_COLUMNS,
    "phase",
    "epoch",
    "total_epoch",
}
