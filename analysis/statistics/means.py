"""Means in which every counterbalancing group counts equally, with their intervals."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

ALPHA = 0.05
_ROUNDING = 1e-11  # a difference between scores below this share of their size is no difference


def without_rounding(deviations: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the deviations with 0 for those that are mere rounding errors of such scores.

    Scores that do not vary then have a variance of exactly 0, whatever their unit.
    """
    largest = np.nanmax(np.abs(scores), initial=0)
    return np.where(np.abs(deviations) <= _ROUNDING * largest, 0, deviations)


def t_margin(se: Any, df: Any) -> Any:
    """Return half the width of Student's 95% interval, for numbers or arrays."""
    return special.stdtrit(df, 0.975) * se


def welch_df(parts: np.ndarray, dfs: np.ndarray) -> np.ndarray:
    """Return Satterthwaite's degrees of freedom for a sum of independent variances (..., parts).

    `dfs` has each part's own. Where the variances or any of `dfs` are zero, the least of `dfs` is
    returned.
    """
    total, spread = parts.sum(axis=-1), (parts**2 / np.maximum(dfs, 1)).sum(axis=-1)
    is_known = (spread > 0) & np.all(dfs)
    return np.where(is_known, total**2 / np.where(is_known, spread, 1), np.min(dfs))


class Means(NamedTuple):
    """Means with their standard errors and degrees of freedom.

    `value` and `se` have the shape of one participant's scores.
    """

    value: np.ndarray
    se: np.ndarray  # NaN for a single participant
    df: Any  # a number, or one for each value

    @property
    def margin(self) -> np.ndarray:
        """Half the width of the 95% interval."""
        return t_margin(self.se, self.df)

    def interval(self, lowest: float = -np.inf, highest: float = np.inf) -> np.ndarray:
        """Return the low and high ends of the 95% interval, clipped to `lowest` and `highest`."""
        return np.clip([self.value - self.margin, self.value + self.margin], lowest, highest)

    @property
    def p(self) -> np.ndarray:
        """The two-sided p of a t test against zero, or NaN without a positive standard error."""
        se = np.where(self.se > 0, self.se, np.nan)
        return 2 * special.stdtr(self.df, -np.abs(self.value) / se)


def _participant_weights(groups: np.ndarray) -> np.ndarray:
    """Return each participant's weight in the mean of the group means."""
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return 1 / (len(sizes) * sizes[member])


def _residuals(scores: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, int]:
    """Return scores (participants, ...) less their group's mean, and the degrees of freedom."""
    centres, member = _group_means(scores, groups)
    return without_rounding(scores - centres[member], scores), len(scores) - len(centres)


def _group_means(scores: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of each group, and the index of each participant's group."""
    names, member = np.unique(groups, return_inverse=True)
    return np.array([scores[member == index].mean(axis=0) for index in range(len(names))]), member


def means(scores: np.ndarray, groups: np.ndarray | None = None) -> Means:
    """Return the means of scores (participants, ...), with standard errors and degrees of freedom.

    `groups` has each participant's group, and each group counts equally. The variance is pooled
    within groups, as in R's emmeans. Where no group has a second member there is no such variance,
    and the groups are ignored.
    """
    if groups is None or len(np.unique(groups)) == len(scores):
        groups = np.zeros(len(scores))
    share = _participant_weights(groups)
    left, df = _residuals(scores, groups)
    variance = np.square(left).sum(axis=0) / (df or np.nan)
    centre = _group_means(scores, groups)[0].mean(axis=0)
    return Means(centre, np.sqrt(variance * (share @ share)), df)


def means_where_tested(scores: np.ndarray, groups: np.ndarray | None = None) -> Means:
    """Return `means` for each column of scores (participants, columns), skipping NaN scores.

    A column in which nobody has a score gets NaN.
    """
    columns: list[tuple[Any, ...]] = []
    for column in scores.T:
        has_score = ~np.isnan(column)
        if has_score.any():
            columns.append(means(column[has_score], None if groups is None else groups[has_score]))
        else:
            columns.append((np.nan, np.nan, 0))
    return Means(*map(np.array, zip(*columns, strict=True)))
