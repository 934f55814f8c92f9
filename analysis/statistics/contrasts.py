"""A contrast between mean scores, tested against its own error term."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.statistics.ceilings import AT_A_LIMIT, Limits, rests_on_a_limit
from analysis.statistics.layout import Layout, NoTestError, WeightedSum
from analysis.statistics.means import ALPHA, Means

Terms = Sequence[tuple[int, Mapping[str, str]]]  # each mean's sign, and its levels of some factors

_NORMAL_FROM_T = 30  # SciPy fails to invert the noncentral t far beyond it


class ContrastTest(NamedTuple):
    """One test of a weighted sum of means. The fields are named as in statistics.json."""

    estimate: float
    SE: float
    df1: int
    df2: float
    t: float
    F: float
    MSe: float  # on the orthonormal scale, as an ANOVA has it
    p: float
    ci: tuple[float, float]
    dz: float
    dz_ci: tuple[float, float]
    paired: bool = True  # if not, it compares different people, and dz is Cohen's d

    def negated(self) -> "ContrastTest":
        """Return the same test for the contrast with the opposite sign."""
        ci, dz_ci = ((-high, -low) for low, high in (self.ci, self.dz_ci))
        return self._replace(estimate=-self.estimate, t=-self.t, ci=ci, dz=-self.dz, dz_ci=dz_ci)


def contrast_on_scores(
    scores: np.ndarray, layout: Layout, terms: Terms, limits: Limits | None = None
) -> ContrastTest:
    """Test a contrast by a t test, which is paired within participants and Welch's between them.

    Raises `NoTestError` if there are too few participants, if they do not vary, or if the result
    is significant only because a group is at one of the `limits`.
    """
    shares = np.array([layout.shares(at) for _, at in terms])
    weights = np.tensordot([sign for sign, _ in terms], shares, 1)
    found = layout.weighted_sum(scores, weights)
    means_each = shares.any(axis=2).sum(axis=0)  # how many of the means each stratum enters
    check_variance(found, is_change=means_each.max() > 1)
    if found.mean.p < ALPHA and rests_on_a_limit(scores, layout, weights, limits):
        raise NoTestError(AT_A_LIMIT)
    # Undo each pool's weight, to have the variance of a plain score or change.
    members = found.pools.argmax(axis=1)
    variance = np.mean(found.variances / shares.sum(axis=2).max(axis=0)[members] ** 2)
    orthonormal = np.mean(found.variances / np.square(weights[members]).sum(axis=1))
    result = t_test(found.mean, float(variance))
    return result._replace(MSe=float(orthonormal), paired=bool(means_each.max() == len(terms)))


def check_variance(found: WeightedSum, is_change: bool) -> None:
    """Raise `NoTestError` if a weighted sum's standard error is zero or cannot be estimated.

    `is_change` only chooses the message's words.
    """
    if not found.dfs.all():
        raise NoTestError("too few participants, since a group needs two to show how they vary")
    if found.mean.se == 0:
        alike = "changed in the same way" if is_change else "has the same score"
        raise NoTestError(f"no variance, since everyone in a group {alike}")


def t_test(change: Means, variance: float) -> ContrastTest:
    """Return the t test of a mean change against zero, with its interval and effect size.

    `variance` is that of one person's change.
    """
    estimate, se, margin = float(change.value), float(change.se), float(change.margin)
    t, per_sd, df = estimate / se, se / variance**0.5, plain_df(change.df)
    low, high = _noncentrality_interval(t, df)
    return ContrastTest(
        estimate=estimate,
        SE=se,
        df1=1,
        df2=df,
        t=t,
        F=t**2,
        MSe=variance / 2,
        p=float(change.p),
        ci=(estimate - margin, estimate + margin),
        dz=t * per_sd,
        dz_ci=(low * per_sd, high * per_sd),
    )


def plain_df(df: float) -> float:
    """Return degrees of freedom as an integer if they are whole but for rounding."""
    whole = round(float(df))
    return whole if abs(df - whole) < 1e-9 else float(df)


def _noncentrality_interval(t: float, df: float) -> tuple[float, float]:
    """Return the 95% interval of the noncentrality of t, which gives that of the effect size."""
    if abs(t) > _NORMAL_FROM_T:
        margin = special.ndtri(0.975) * (1 + t**2 / (2 * df)) ** 0.5
        return float(t - margin), float(t + margin)
    low, high = special.nctdtrinc(df, [0.975, 0.025], t)
    return float(low), float(high)
