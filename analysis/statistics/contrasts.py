"""A contrast between mean scores, tested against its own error term."""

from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.statistics.layout import ContrastWeights, Layout
from analysis.statistics.means import Means

_NORMAL_FROM_T = 30  # SciPy fails to invert the noncentral t far beyond it


class ContrastTest(NamedTuple):
    """One test of a weighted sum of means. The fields are named as in statistics.json."""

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
    paired: bool = True  # if not, it compares different people, and dz is Cohen's d

    def negated(self) -> "ContrastTest":
        ci, dz_ci = ((-high, -low) for low, high in (self.ci, self.dz_ci))
        return self._replace(estimate=-self.estimate, t=-self.t, ci=ci, dz=-self.dz, dz_ci=dz_ci)


def weighted(scores: np.ndarray, layout: Layout, weights: ContrastWeights) -> ContrastTest:
    """Raises `NoTestError` if there are too few participants, or all are alike."""
    mean, variance = layout.combine(scores, weights)
    result = summarised(mean._replace(df=int(mean.df)), float(variance))
    columns = sorted({layout.moments.index(moment) for _, moment in weights})
    is_change = layout.tested[:, columns].sum(axis=1).max() > 1
    signs = {(moment, weight > 0) for (_, moment), weight in weights.items()}
    paired = bool(is_change) and len(signs) == len(columns)
    return result._replace(paired=paired, MSe=result.MSe if is_change else float(variance))


def contrast(earlier: np.ndarray, later: np.ndarray, groups: np.ndarray) -> ContrastTest:
    """Earlier minus later, so that a drop is positive."""
    scores = np.c_[earlier, later]
    layout = Layout([""], (0, 1), np.zeros(len(scores), int), groups, ~np.isnan(scores))
    return weighted(scores, layout, {("", 0): 1, ("", 1): -1})


def summarised(change: Means, variance: float) -> ContrastTest:
    """A contrast from the mean change, and the variance of one participant's change in a group."""
    estimate, se, margin = float(change.value), float(change.se), float(change.margin)
    t, per_sd = estimate / se, se / variance**0.5
    low, high = _noncentrality_interval(t, change.df)
    return ContrastTest(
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


def _noncentrality_interval(t: float, df: int) -> tuple[float, float]:
    if abs(t) > _NORMAL_FROM_T:
        margin = special.ndtri(0.975) * (1 + t**2 / (2 * df)) ** 0.5
        return float(t - margin), float(t + margin)
    low, high = special.nctdtrinc(df, [0.975, 0.025], t)
    return float(low), float(high)
