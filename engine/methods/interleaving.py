"""How many old patterns an epoch has, and where they stand (Ans et al. 2004, section 4.8)."""

from collections.abc import Callable

import numpy as np

from engine.errors import InputError
from engine.methods.method import Method
from engine.setting import OURS, Setting

# An order has a row for each epoch, and holds rows of the new material or one of these.
SKIPPED = -1
PSEUDOPATTERN = -2

_MAX_VALUES = 1_000_000_000  # in the old patterns of one epoch

# fmt: off
COUNTED_PER = Setting(
    "epoch", "Whether pseudopatterns or replayed items are counted for each epoch, or for each new "
    "item in it and each earlier material.", choices=("epoch", "item"),
    acts="learning", group="Refreshing", source=OURS, label="Counted for each")
# fmt: on


def old_patterns_per_epoch(method: Method, number: int, new_items: int) -> int:
    """Scale a number of old patterns as `counted_per` asks. In sleep there is no item to count."""
    factor = {"epoch": 1, "item": new_items * max(1, len(method.earlier_materials)) or 1}
    count, sizes = number * factor[method.settings.counted_per], method.settings.sizes
    if count > (most := _MAX_VALUES // (sizes.input_units + sizes.output_units)):
        raise InputError(
            f"An epoch would have {count:,} old patterns, and the limit at this size is "
            f"{most:,}. Ask for fewer, or set counted_per=epoch."
        )
    return count


def between(real: np.ndarray, count: int) -> np.ndarray:
    """Put so many pseudopatterns after each epoch."""
    return np.hstack([real, np.full((len(real), count), PSEUDOPATTERN)])


def insert(real: np.ndarray, gates: np.ndarray, burst: int) -> np.ndarray:
    """Put a burst after each association whose gate is open."""
    bursts = np.where(gates, PSEUDOPATTERN, SKIPPED)[..., None].repeat(burst, axis=-1)
    return np.concatenate([real[..., None], bursts], axis=-1).reshape(len(real), -1)


def replace(real: np.ndarray, gates: np.ndarray, burst: int) -> np.ndarray:
    """Put a burst in place of up to as many associations. It ends with the epoch.

    The paper draws the gate after an association. We draw it before, because the paper also says
    that with a probability of 1 the sequence is almost never presented.
    """
    is_replaced = gates.copy()
    remaining = np.zeros(len(real), int)
    for position in range(real.shape[1] if burst > 1 else 0):
        remaining[(remaining <= 0) & gates[:, position]] = burst
        is_replaced[:, position] = remaining > 0
        remaining -= 1
    return np.where(is_replaced, PSEUDOPATTERN, real)


IN_BURSTS: dict[str, Callable[[np.ndarray, np.ndarray, int], np.ndarray]] = {
    "insert": insert,
    "replace": replace,
}
