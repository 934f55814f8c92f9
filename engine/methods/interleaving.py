"""How many old patterns an epoch has, and where they stand (Ans et al. 2004, section 4.8)."""

from collections.abc import Callable

import numpy as np

from engine.errors import InputError
from engine.methods.method import Method
from engine.setting import OURS, Setting

# An *order* is an array (epochs, steps). Each entry is a row of the new material, or a mark:
SKIPPED = -1  # nothing is learned at this step
PSEUDOPATTERN = -2  # a slot for a pseudopattern

_MAX_VALUES = 1_000_000_000  # in the old patterns of one epoch

# fmt: off
COUNTED_PER = Setting(
    "epoch", "Whether pseudopatterns or replayed items are counted for each epoch, or for each new "
    "item in it and each earlier material.", choices=("epoch", "item"),
    acts="learning", group="Refreshing", source=OURS, label="Counted for each")
# fmt: on


def old_patterns_per_epoch(method: Method, number: int, new_items: int) -> int:
    """Return how many old patterns an epoch has, and refuse more than memory allows.

    That is `number` or, with `counted_per=item`, so many for each new item and earlier material.
    """
    count, sizes = number, method.settings.sizes
    if method.settings.counted_per == "item" and new_items:  # sleep has no new item to count
        count *= new_items * max(1, len(method.earlier_materials))
    most = _MAX_VALUES // (sizes.input_units + sizes.output_units)
    if count > most:
        raise InputError(
            f"An epoch would have {count:,} old patterns, and the limit at this size is "
            f"{most:,}. Ask for fewer, or set counted_per=epoch."
        )
    return count


def between(real: np.ndarray, count: int) -> np.ndarray:
    """Return the order `real` with `count` slots for pseudopatterns after each epoch."""
    return np.hstack([real, np.full((len(real), count), PSEUDOPATTERN)])


def insert(real: np.ndarray, gates: np.ndarray, burst: int) -> np.ndarray:
    """Return the order `real` with `burst` slots for pseudopatterns after some associations.

    `gates` has the shape of the order, and is true for those associations.
    """
    bursts = np.where(gates, PSEUDOPATTERN, SKIPPED)[..., None].repeat(burst, axis=-1)
    return np.concatenate([real[..., None], bursts], axis=-1).reshape(len(real), -1)


def replace(real: np.ndarray, gates: np.ndarray, burst: int) -> np.ndarray:
    """Return the order `real` with slots for pseudopatterns in place of some associations.

    Where `gates` is true, a burst replaces the next `burst` associations, or the rest of the epoch.

    The paper draws the gate after an association. We draw it before, because the paper also says
    that with a probability of 1 the sequence is almost never presented.
    """
    is_replaced = gates.copy()
    if burst > 1:
        remaining = np.zeros(len(real), int)  # of the present burst, in each epoch
        for position in range(real.shape[1]):
            remaining[(remaining <= 0) & gates[:, position]] = burst
            is_replaced[:, position] = remaining > 0
            remaining -= 1
    return np.where(is_replaced, PSEUDOPATTERN, real)


IN_BURSTS: dict[str, Callable[[np.ndarray, np.ndarray, int], np.ndarray]] = {
    "insert": insert,
    "replace": replace,
}
