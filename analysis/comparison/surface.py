"""A smooth surface through the results of twins, on which an optimiser can work.

Running twins is slow, but the response rule and the spread of paces can be applied afterwards. So
twins are run at a few paces, for a few candidates of the contender's own values, and what they
give is interpolated to any others.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special
from scipy.interpolate import PchipInterpolator, RBFInterpolator
from scipy.stats import qmc

from analysis.comparison.contender import Range, Values
from analysis.comparison.model import Entry
from analysis.comparison.response import RULE, normal_quantiles

# What some twins gave, under any response rule. It is shaped (candidates, paces, quantities).
Results = Callable[[Values], np.ndarray]
# The terms of a loss, from the quantities at some paces and the share of people who have each pace.
Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]

_TEMPERATURE_STEP = 1.5  # the greatest ratio between temperatures at which twins are summarised
_WIDEST_PACE = 10  # no pace is further than this ratio from a mapping that is held still
_FINE_PACES = 49  # over which the loss integrates the distribution of paces
_SMOOTHING, _STARTS = 0.003, 64


class Solution(NamedTuple):
    """The best values of a contender for some of the data."""

    place: np.ndarray  # a share of each free value's range
    values: Values
    paces: np.ndarray  # of the twins that stand for all participants
    promised: np.ndarray  # the surface's quantities for them, shaped (twins, quantities)


class SearchGrid(NamedTuple):
    """Where the twins of one round of a search are run.

    A *place* is a share, from 0 to 1, of the range of each free value.
    """

    region: np.ndarray  # the least and the greatest place to search, shaped (2, free values)
    paces: np.ndarray  # at which twins are run
    temperatures: np.ndarray  # at which their distances are summarised

    @classmethod
    def of(cls, entry: Entry, pace_step: float, region: np.ndarray | None = None) -> "SearchGrid":
        """Return the grid that spans all the paces and temperatures that a contender may have.

        `pace_step` is the greatest ratio between neighbouring paces. By default the region is the
        whole range of every free value.
        """
        if region is None:
            region = np.tile([[0.0], [1.0]], len(entry.free))
        held = entry.held.get("temperature", 0)
        temperatures = entry.free.get("temperature", Range(held, held))
        return cls(
            region,
            _even_in_logarithm(_pace_range(entry), pace_step),
            _even_in_logarithm(temperatures, _TEMPERATURE_STEP),
        )


class Surface:
    """Interpolates the results of one contender's twins to any of its free values.

    Parameters
    ----------
    entry : Entry
    grid : SearchGrid
        Where the twins were run.
    candidates : ndarray, shape (candidates, searched values)
        The shares of the searched values' ranges at which they were run.
    results : callable
        Gives what they made under a response rule, shaped (candidates, paces, quantities).
    """

    def __init__(
        self, entry: Entry, grid: SearchGrid, candidates: np.ndarray, results: Results
    ) -> None:
        self.entry, self.region, self.paces = entry, grid.region, grid.paces
        self._results = results
        self._candidate_weights = _candidate_weights(candidates)
        self._searched = entry.searched_indices
        self._fine_paces = np.geomspace(self.paces[0], self.paces[-1], _FINE_PACES)
        self._borders = np.log(self._fine_paces[1:] * self._fine_paces[:-1]) / 2
        # Most steps of a numerical gradient keep the rule, and some keep the searched values too.
        self._under_rule = lru_cache(8)(self._results_under_rule)
        self._spline = lru_cache(16)(self._spline_over_paces)

    def at(self, place: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Interpolate the twins' results to a place, which is a share of each free value's range.

        Returns the results at many paces, shaped (paces, quantities), and the share of people who
        have each of those paces. The shares change smoothly with the place. A few twins whose paces
        moved with it would give an optimiser many false optima.
        """
        if len(self.paces) == 1:
            return self._at_paces(place, self.paces), np.ones(1)
        values, quantities = self._values_at(place), self._at_paces(place, self._fine_paces)
        half_step = (self._borders[1] - self._borders[0]) / 2
        spread = math.hypot(values["pace_sd"], half_step)  # never narrower than the fine paces
        below = special.ndtr((self._borders - math.log(values["mapping"])) / spread)
        return quantities, np.diff(below, prepend=0, append=1)

    def minimise(self, loss: Loss, weights: np.ndarray, twins: int, runs: int) -> list[Solution]:
        """Return the solution with the least weighted loss, for each row of weights of its terms.

        For each row the optimiser is run `runs` times within the region, from the starts that suit
        that row best. A solution has the paces of `twins` twins.
        """
        if not (sides := len(self.entry.free)):
            return [self._solution(np.zeros(0), twins)] * len(weights)
        low, high = self.region
        starts = low + (high - low) * spread_evenly(sides, _STARTS * runs, 0)
        at_starts = np.array([loss(*self.at(start)) for start in starts])
        solutions = []
        for row in weights:
            found = [
                optimize.minimize(
                    lambda place, row=row: row @ loss(*self.at(place)),
                    start,
                    method="SLSQP",
                    bounds=self.region.T,
                    options={"eps": 2e-5, "ftol": 1e-7, "maxiter": 60},
                )
                for start in starts[(at_starts @ row).argsort()[:runs]]
            ]
            solutions.append(
                self._solution(min(found, key=lambda run: run.fun).x.clip(0, 1).round(5), twins)
            )
        return solutions

    def _solution(self, place: np.ndarray, twins: int) -> Solution:
        """Return the solution at a place: its values, its twins' paces and their expected results.

        The paces are evenly spaced quantiles of people's, kept within those at which twins were
        run.
        """
        values, paces = self._values_at(place), np.ones(twins)
        if self.entry.contender.has_pace:
            paces = values["mapping"] * np.exp(values["pace_sd"] * normal_quantiles(twins))
            paces = paces.clip(self.paces[0], self.paces[-1])
        return Solution(place, self.entry.values_at(place), paces, self._at_paces(place, paces))

    def _at_paces(self, place: np.ndarray, paces: np.ndarray) -> np.ndarray:
        """Interpolate the twins' results to a place and some paces, shaped (paces, quantities)."""
        values = self._values_at(place)
        rule = tuple(values[name] for name in RULE)
        return self._spline(rule, tuple(place[self._searched]))(np.log(paces))

    def _spline_over_paces(
        self, rule: tuple[float, ...], searched: tuple[float, ...]
    ) -> Callable[[np.ndarray], np.ndarray]:
        """Return a function from the logarithms of paces to the interpolated results of twins.

        `rule` has the values of the response rule, and `searched` a share of each searched value's
        range.
        """
        known = np.tensordot(self._candidate_weights(np.array(searched)), self._under_rule(rule), 1)
        if len(known) == 1:
            return lambda paces: known.repeat(len(paces), axis=0)
        # This spline never overshoots. The optimiser would seek out any place where one did.
        return PchipInterpolator(np.log(self.paces), known)

    def _results_under_rule(self, rule: tuple[float, ...]) -> np.ndarray:
        """Return what all the twins gave under a rule, shaped (candidates, paces, quantities)."""
        return self._results(dict(zip(RULE, rule, strict=True)))

    def _values_at(self, place: np.ndarray) -> dict[str, Any]:
        """Return the held and the free values by name, unrounded, at shares of the free ranges."""
        shares = zip(self.entry.free.items(), place.tolist(), strict=True)
        return {**self.entry.held, **{name: own.unrounded(at) for (name, own), at in shares}}


def spread_evenly(sides: int, count: int, seed: int) -> np.ndarray:
    """Return so many points that fill the unit cube evenly, shaped (count, sides)."""
    return qmc.Sobol(sides, seed=seed).random_base2((count - 1).bit_length())[:count]


def _candidate_weights(candidates: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function from shares of the searched values to each candidate's weight there.

    If no value is searched there is a single candidate, whose weight is 1.
    """
    if not candidates.size:
        return lambda shares: np.ones(1)
    smooth = RBFInterpolator(candidates, np.eye(len(candidates)), smoothing=_SMOOTHING)
    return lambda shares: smooth(shares[None])[0]


def _pace_range(entry: Entry) -> Range:
    """Return the slowest and the fastest pace that any twin of a contender may have.

    That is the mapping's range if it is fitted, and otherwise a band around it that `pace_sd` sets.
    It is 1 for a contender that has no pace.
    """
    if not entry.contender.has_pace:
        return Range(1, 1)
    if "mapping" in entry.free:
        return entry.free["mapping"]
    spread = entry.free["pace_sd"].high if "pace_sd" in entry.free else entry.held["pace_sd"]
    ratio = min(math.exp(1.9 * spread), _WIDEST_PACE)  # this spans 94% of people
    return Range(entry.held["mapping"] / ratio, entry.held["mapping"] * ratio)


def _even_in_logarithm(bounds: Range, step: float) -> np.ndarray:
    """Return the fewest geometrically spaced points that span a range in ratios of up to `step`."""
    count = math.ceil(math.log(bounds.high / bounds.low, step)) + 1
    return np.geomspace(bounds.low, bounds.high, count)
