"""Groups at the ceiling or the floor, between which a test would find differences in noise.

Such a group seems to vary less than it does, just when its mean is too extreme. So a significant
difference between groups is tested again, with the variance that such a group would have had with
two more people at the other limit. If it then fails, no verdict is given.
"""

import numpy as np

from analysis.statistics.layout import Layout
from analysis.statistics.means import ALPHA, Means, welch_df

Limits = tuple[float, float]  # the lowest and highest score possible

AT_A_LIMIT = (
    "most of one group are at the ceiling or the floor, which hides how they vary, and the "
    "difference is too small to be sure of without knowing that"
)
_UNSEEN = 2


def cautious_variance(scores: np.ndarray, variance: np.ndarray, limits: Limits) -> np.ndarray:
    """Return a group's variance, raised if at least half its scores are at one of the limits.

    It is then what it would be with two more people at the other limit, if that is more. `scores`
    has the shape (..., participants).
    """
    count = scores.shape[-1]
    for limit, other in limits, limits[::-1]:
        is_crowded = np.isclose(scores, limit).mean(axis=-1) >= 0.5
        unseen = _UNSEEN * np.square(scores.mean(axis=-1) - other)
        raised = np.maximum(variance, (count * variance + unseen) / (count + _UNSEEN))
        variance = np.where(is_crowded, raised, variance)
    return variance


def rests_on_a_limit(
    scores: np.ndarray, layout: Layout, weights: np.ndarray, limits: Limits | None
) -> np.ndarray:
    """Return whether a contrast is not significant once groups at a limit get more variance.

    `weights` has the shape (strata, cells). The result is False if no group is at a limit, if the
    limits are unknown, and for a change within participants, which is not skewed in that way.
    """
    strata = layout.strata
    if limits is None or ((weights > 0).any(axis=1) & (weights < 0).any(axis=1)).any():
        return np.zeros(scores.shape[:-2], bool)
    found, scale = layout.weighted_sum(scores, weights), np.abs(weights).sum(axis=1)
    weighted = (np.where(layout.tested, scores, 0) * np.abs(weights)[strata.of]).sum(axis=-1)
    parts = np.empty(found.variances.shape)
    for index, pool in enumerate(found.pools):
        weight = scale[pool][0]
        values, variance = weighted[..., pool[strata.of]] / weight, found.variances[..., index]
        cautious = cautious_variance(values, variance / weight**2, limits) * weight**2
        parts[..., index] = cautious * (1 / strata.sizes[pool]).sum()
    mean = Means(found.mean.value, np.sqrt(parts.sum(axis=-1)), welch_df(parts, found.dfs))
    return (mean.se > 1.000001 * found.mean.se) & (mean.p >= ALPHA)
