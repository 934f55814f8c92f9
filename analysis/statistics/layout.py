"""Who has which levels of the factors, and weighted sums of mean scores that respect it.

Scores are arrays of shape (..., participants, cells). A *cell* is a combination of the levels of
the factors within participants. Leading axes hold simulated studies that share the layout.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from analysis.statistics.means import Means, welch_df, without_rounding
from engine.words import listed

Levels = Mapping[str, tuple[str, ...]]  # of each factor


class NoTestError(Exception):
    """The data allow no test. The message says why, and can follow a colon."""


class Strata(NamedTuple):
    """A stratum is the participants who share every level between participants, and their cells.

    A *pool* is the strata that differ only in counterbalancing. Each pool has its own variance.
    """

    of: np.ndarray  # (participants,) the stratum of each
    sizes: np.ndarray  # (strata,)
    codes: np.ndarray  # (strata, factors between participants)
    tested: np.ndarray  # (strata, cells)
    condition: np.ndarray  # (strata,) numbers the combinations of levels, counterbalancing aside
    pool: np.ndarray  # (strata,)


@dataclass(frozen=True)
class Layout:
    """The design of some scores.

    Attributes
    ----------
    between, within : mapping
        The levels of each factor.
    codes : ndarray, shape (participants, factors between participants)
        The index of each participant's level.
    tested : ndarray of bool, shape (participants, cells)
        Where there is a score. The last factor changes fastest along the cells.
    counterbalancing : frozenset of str
        The factors between participants that only balance the materials.
    """

    between: Levels
    within: Levels
    codes: np.ndarray
    tested: np.ndarray
    counterbalancing: frozenset[str] = frozenset()

    def __len__(self) -> int:
        """Return the number of participants."""
        return len(self.codes)

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The levels of all the factors, with those between participants first."""
        return {**self.between, **self.within}

    @cached_property
    def cells(self) -> list[dict[str, str]]:
        """Each combination of the levels within participants, in the order of the scores."""
        return combinations_of(self.within)

    @cached_property
    def strata(self) -> Strata:
        """The participants, grouped by their levels between participants and their tested cells."""
        first, of = _distinct(np.hstack([self.codes, np.packbits(self.tested, axis=1)]))
        codes, tested = self.codes[first], self.tested[first]
        compared = codes[:, [name not in self.counterbalancing for name in self.between]]
        condition, pool = _distinct(compared)[1], _distinct(np.hstack([compared, tested]))[1]
        return Strata(of, np.bincount(of), codes, tested, condition, pool)

    def of_participants(self, chosen: np.ndarray) -> "Layout":
        """Return the layout of the participants that a mask or an array of indices chooses."""
        return replace(self, codes=self.codes[chosen], tested=self.tested[chosen])

    def shares(self, at: Mapping[str, str]) -> np.ndarray:
        """Return the weights (strata, cells) that give the mean at these levels of some factors.

        It is an unweighted mean: every combination of the other factors' levels counts equally, and
        within it every stratum. Raises `NoTestError` if nobody has one of those combinations.
        """
        strata, levels = self.strata, self.levels
        chosen = strata.tested.copy()
        for name, level in at.items():
            if level not in levels.get(name, ()):
                raise NoTestError(f"nobody has a score at {name} {level}")
            if name in self.between:
                column = list(self.between).index(name)
                chosen &= strata.codes[:, [column]] == levels[name].index(level)
            else:
                chosen &= [cell[name] == level for cell in self.cells]
        counts = np.zeros((strata.condition.max(initial=0) + 1, len(self.cells)))
        np.add.at(counts, strata.condition, chosen)
        others = [name for name in levels if name not in at and name not in self.counterbalancing]
        needed = np.prod([len(levels[name]) for name in others])
        if np.count_nonzero(counts) < needed:
            place = listed(f"{name} {level}" for name, level in at.items())
            varied = [name for name in others if len(levels[name]) > 1]
            where = f" in some combination of {listed(varied)}" if varied else ""
            raise NoTestError(f"nobody has a score at {place}{where}")
        return chosen / (needed * counts[strata.condition].clip(min=1))

    def stratum_means(self, values: np.ndarray) -> np.ndarray:
        """Average values (..., participants) within each stratum, to give (..., strata)."""
        order, starts = self._stratum_order
        return np.add.reduceat(values[..., order], starts, axis=-1) / self.strata.sizes

    def weighted_sum(self, scores: np.ndarray, weights: np.ndarray) -> "WeightedSum":
        """Return the weighted sum of the strata's mean scores, with its standard error.

        `weights` has the shape (..., strata, cells). Each participant gives one value, such as a
        change. Its variance is estimated in each pool apart, as in Welch's t test, and the degrees
        of freedom are Satterthwaite's. The result also has each pool's variance and degrees of
        freedom.
        """
        strata = self.strata
        weighted = np.where(self.tested, scores, 0) * weights[..., strata.of, :]
        values = weighted.sum(axis=-1)
        centres = self.stratum_means(values)
        deviations = without_rounding(values - centres[..., strata.of], weighted)
        squares = self.stratum_means(np.square(deviations)) * strata.sizes
        used = weights.any(axis=-1).reshape(-1, len(strata.sizes)).any(axis=0)
        pools = used & (strata.pool == np.unique(strata.pool[used])[:, None])
        dfs = pools @ (strata.sizes - 1)
        variances = squares @ pools.T / np.where(dfs, dfs, np.nan)
        parts = variances * (pools @ (1 / strata.sizes))
        mean = Means(centres.sum(axis=-1), np.sqrt(parts.sum(axis=-1)), welch_df(parts, dfs))
        return WeightedSum(mean, pools, variances, dfs)

    @cached_property
    def _stratum_order(self) -> tuple[np.ndarray, np.ndarray]:
        """The participants in order of their stratum, and where each stratum starts."""
        sizes = self.strata.sizes
        return np.argsort(self.strata.of, kind="stable"), sizes.cumsum() - sizes


class WeightedSum(NamedTuple):
    """A weighted sum of mean scores, with the variances behind its standard error."""

    mean: Means  # its standard error is NaN if a pool has no stratum with two participants
    pools: np.ndarray  # (pools, strata) of truth, for those that have a weight
    variances: np.ndarray  # (..., pools) of one participant's weighted value
    dfs: np.ndarray  # (pools,)


def combinations_of(levels: Mapping[str, Sequence[str]]) -> list[dict[str, str]]:
    """Return every combination of a level of each factor. The last factor changes fastest."""
    return [
        dict(zip(levels, combination, strict=True)) for combination in product(*levels.values())
    ]


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each distinct row first occurs, in sorted order, and each row's rank in that."""
    order = np.lexsort([np.zeros(len(rows)), *rows.T[::-1]])  # there may be no column
    ordered, is_first = rows[order], np.ones(len(rows), bool)
    is_first[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    number = np.empty(len(rows), int)
    number[order] = is_first.cumsum() - 1
    return order[is_first], number
