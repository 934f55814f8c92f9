"""The change between two moments, tested against its own error term."""

from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.statistics.anova import NoTestError, check_error_term
from analysis.statistics.means import Means, means, residuals

_NORMAL_FROM_T = 30  # SciPy fails to invert the noncentral t far beyond it


class Contrast(NamedTuple):
    """Earlier minus later, so that a drop is positive. Named as in statistics.json."""

    estimate: float
    SE: float
    df1: int
    df2: int
    t: float
    F: float
    MSe: float  # on the orthonormal scale, as the paper prints it
    p: float
    ci: tuple[float, float]
    dz: float
    dz_ci: tuple[float, float]


def contrast(earlier: np.ndarray, later: np.ndarray, groups: np.ndarray) -> Contrast:
    """Raises `NoTestError` if there are too few participants, or all change alike."""
    changes = earlier - later
    left, df = residuals(changes, groups)
    check_error_term(float(left @ left), df, "changed by the same amount")
    return summarised(means(changes, groups), float(left @ left) / df)


def summarised(change: Means, variance: float) -> Contrast:
    """From the mean change, and the variance of one participant's change within a group."""
    estimate, se, margin = float(change.value), float(change.se), float(change.margin)
    t, per_sd = estimate / se, se / variance**0.5
    low, high = _noncentrality_interval(t, change.df)
    return Contrast(
        estimate=estimate,
        SE=se,
        df1=1,
        df2=change.df,
        t=t,
        F=t**2,
        MSe=variance / 2,
        p=float(change.p),
        ci=(estimate - margin, estimate + margin),
        dz=t * per_sd,
        dz_ci=(low * per_sd, high * per_sd),
    )


def neighbouring(scores: np.ndarray, groups: np.ndarray) -> list[Contrast | NoTestError]:
    """For scores (participants, moments): each moment against the next, or why it has no test."""
    results: list[Contrast | NoTestError] = []
    for earlier, later in zip(scores.T, scores.T[1:], strict=False):
        try:
            results.append(contrast(earlier, later, groups))
        except NoTestError as reason:
            results.append(reason)
    return results


def _noncentrality_interval(t: float, df: int) -> tuple[float, float]:
    if abs(t) > _NORMAL_FROM_T:
        margin = special.ndtri(0.975) * (1 + t**2 / (2 * df)) ** 0.5
        return float(t - margin), float(t + margin)
    low, high = special.nctdtrinc(df, [0.975, 0.025], t)
    return float(low), float(high)
