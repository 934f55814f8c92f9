"""The values that a fit may choose, as a cube whose sides run from 0 to 1."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from engine import Settings
from engine.errors import InputError, unknown
from engine.files.tables import number

Sweep = Mapping[str, Iterable[Any]]  # a fit searches from the least to the greatest of each
MOST_SEARCHED = 5
_WIDE = 4  # a range of such a ratio is searched evenly in its logarithm


class Range(NamedTuple):
    low: float
    high: float
    is_whole: bool = False

    def unrounded(self, share: Any) -> Any:
        if self.low > 0 and self.high >= _WIDE * self.low:
            return self.low * (self.high / self.low) ** share
        return self.low + (self.high - self.low) * share

    def at(self, share: float) -> float:
        value = self.unrounded(share)
        return round(value) if self.is_whole else float(f"{value:.3g}")


Space = dict[str, Range]


def values_at(space: Space, shares: Iterable[float]) -> dict[str, float]:
    return {
        name: each.at(share) for (name, each), share in zip(space.items(), shares, strict=False)
    }


def spread_evenly(dimensions: int, least: int, seed: int = 0) -> np.ndarray:
    """Points (count, dimensions) from Sobol's sequence.

    With nothing to search, there is one idle side.
    """
    from scipy.stats import qmc  # slow to import, and only a fit needs it

    return qmc.Sobol(max(dimensions, 1), seed=seed).random_base2((least - 1).bit_length())


def space_of(sweep: Sweep, defaults: Settings | None = None) -> Space:
    declared, space = (defaults or Settings()).declarations, {}
    if len(sweep) > MOST_SEARCHED:
        raise InputError(f"A fit searches at most {MOST_SEARCHED} settings. Hold some with --set.")
    for name, given in sweep.items():
        if name not in (*declared, "mapping", "onset"):
            raise unknown("setting", name, [*declared, "mapping", "onset"])
        if name in declared and declared[name].group == "Testing":
            raise InputError(f"A fit never chooses how the model is scored, so not {name}.")
        values = [number(str(each)) for each in given]
        numbers = {each for each in values if each is not None}
        if None in values or len(numbers) < 2:
            raise InputError(
                f"A fit searches between two numbers, as in {name}=LOW,HIGH. For other values of "
                f"{name}, fit once for each with --set."
            )
        is_whole = name in declared and type(declared[name].default) is int
        space[name] = Range(min(numbers), max(numbers), is_whole)
    return space
