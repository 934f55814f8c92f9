"""The ANOVA with type III sums of squares, as R's afex and SPSS compute it, for any factors."""

from collections.abc import Iterator, Mapping
from functools import cache, reduce
from itertools import combinations
from math import prod
from typing import Any

import numpy as np
from scipy import linalg, special

from analysis.statistics.ceilings import Limits, cautious_variance
from analysis.statistics.layout import Layout, NoTestError, Strata
from analysis.statistics.means import ALPHA, NO_VARIANCE
from engine.words import listed

Effect = dict[str, Any]  # keyed as in statistics.json


def anova(scores: np.ndarray, layout: Layout, limits: Limits | None = None) -> dict[str, Effect]:
    """Test every main effect and interaction on scores (participants, cells).

    An effect's name has its factors between participants first, as in "condition:time". A factor
    with one level is left out, and so are the effects whose error term is zero. `limits` are the
    lowest and highest score possible.
    """
    between, within = (
        {name: len(levels) for name, levels in factors.items() if len(levels) > 1}
        for factors in (layout.between, layout.within)
    )
    strata = _crossed_strata(layout, between, within)
    means = layout.stratum_means(scores.T).T
    residuals, df = scores - means[strata.of], len(scores) - len(means)
    effects = {}
    for within_term, within_contrasts in _terms(within):
        own_means, own_residuals = means @ within_contrasts.T, residuals @ within_contrasts.T
        error = own_residuals.T @ own_residuals
        if error.trace() < NO_VARIANCE:
            continue
        covariances = _covariance_of_each_pool(own_residuals, strata)
        cautious = None if within_term else _cautious(scores, covariances, strata, limits)
        for between_term, contrasts in _terms(between):
            if not (between_term or within_term):
                continue
            estimates = contrasts @ own_means
            weighted = np.linalg.solve(contrasts / strata.sizes @ contrasts.T, estimates)
            df1, df2 = estimates.size, df * len(error)
            effect = _effect((estimates * weighted).sum(), df1, error.trace(), df2)
            effect |= _sphericity(effect, error, df)
            if covariances is not None:
                effect |= _with_unequal_variances(estimates, contrasts, covariances, strata)
            if cautious is not None:
                checked = _with_unequal_variances(estimates, contrasts, cautious, strata)
                effect["p_ceiling"] = checked["p_welch"]
            effects[":".join(between_term + within_term)] = effect
    if not effects:
        alike = "changed in the same way" if within else "has the same score"
        raise NoTestError(f"no variance, since everyone in a group {alike}")
    return effects


def corrected_p(effect: Effect) -> float:
    """The p value after Greenhouse and Geisser's correction, where that applies."""
    return effect["p_gg" if "p_gg" in effect else "p"]


def is_significant(effect: Effect) -> bool:
    """Whether an effect is significant, and stays so when groups may differ in variance."""
    return max(corrected_p(effect), effect.get("p_welch", 0), effect.get("p_ceiling", 0)) < ALPHA


def is_withheld(effect: Effect) -> bool:
    """Whether an effect would be significant, but for a group at the ceiling or the floor."""
    return max(corrected_p(effect), effect.get("p_welch", 0)) < ALPHA <= effect.get("p_ceiling", 0)


def _crossed_strata(
    layout: Layout, between: Mapping[str, int], within: Mapping[str, int]
) -> Strata:
    """The strata, which are then every combination of the levels, the last changing fastest."""
    if not (between or within):
        raise NoTestError("there is only one mean")
    if not layout.tested.all():
        raise NoTestError(f"not every combination of {listed([*between, *within])} was tested")
    strata = layout.strata
    if len(strata.sizes) < prod(between.values()):
        raise NoTestError(f"nobody is in one combination of {listed(between)}")
    if len(strata.sizes) == len(layout):
        raise NoTestError("too few participants, since no group has a second one")
    return strata


def _terms(counts: Mapping[str, int]) -> Iterator[tuple[tuple[str, ...], np.ndarray]]:
    """The grand mean, each factor and each interaction, with its orthonormal contrasts as rows."""
    for order in range(len(counts) + 1):
        for term in combinations(counts, order):
            yield term, _contrasts(tuple((count, name in term) for name, count in counts.items()))


@cache
def _contrasts(factors: tuple[tuple[int, bool], ...]) -> np.ndarray:
    # The first row of a Helmert matrix is the mean, and the others are contrasts.
    rows = (
        linalg.helmert(count, full=True)[slice(1, None) if is_in_term else slice(1)]
        for count, is_in_term in factors
    )
    return reduce(np.kron, rows, np.ones((1, 1)))


def _effect(explained: float, df1: int, error: float, df2: int) -> Effect:
    explained, error = max(float(explained), 0.0), float(error)
    f = explained / df1 / (error / df2)
    return {
        "SS": explained,
        "df1": df1,
        "SS_error": error,
        "df2": df2,
        "MSe": error / df2,
        "F": f,
        "p": float(special.fdtrc(df1, df2, f)),
        "partial_eta_sq": explained / (explained + error),
    }


def _covariance_of_each_pool(residuals: np.ndarray, strata: Strata) -> np.ndarray | None:
    """An array (pools, contrasts, contrasts), or None if there is one pool or one is too small."""
    dfs = np.bincount(strata.pool, strata.sizes - 1)
    if len(dfs) < 2 or not dfs.all():
        return None
    members = (residuals[strata.pool[strata.of] == pool] for pool in range(len(dfs)))
    return np.array([own.T @ own / df for own, df in zip(members, dfs, strict=True)])


def _cautious(
    scores: np.ndarray, covariances: np.ndarray | None, strata: Strata, limits: Limits | None
) -> np.ndarray | None:
    """The pools' variances of a participant's mean, if any has to be raised for a ceiling."""
    if covariances is None or limits is None:
        return None
    means, pool, cells = scores.mean(axis=1), strata.pool[strata.of], scores.shape[1]
    variances = covariances.ravel() / cells  # from the orthonormal scale
    raised = np.array(
        [cautious_variance(means[pool == n], own, limits) for n, own in enumerate(variances)]
    )
    return cells * raised.reshape(-1, 1, 1) if (raised > variances).any() else None


def _with_unequal_variances(
    estimates: np.ndarray, contrasts: np.ndarray, covariances: np.ndarray, strata: Strata
) -> Effect:
    """The effect tested with a covariance for each pool, by Box's approximation.

    This is the ANOVA-type statistic of Brunner, Dette and Munk (1997). For two groups it is Welch's
    t test, and with a single pool it would be Greenhouse and Geisser's correction.
    """
    projection = contrasts.T @ contrasts / np.sqrt(np.outer(strata.sizes, strata.sizes))
    flat = covariances.reshape(len(covariances), -1)
    products = flat @ flat.T  # the trace of the product of each two covariances
    weights = np.bincount(strata.pool, projection.diagonal())
    expected = weights @ np.trace(covariances, axis1=1, axis2=2)
    df1 = expected**2 / (projection**2 * products[np.ix_(strata.pool, strata.pool)]).sum()
    dfs = np.bincount(strata.pool, strata.sizes - 1)
    df2 = expected**2 / (weights**2 * products.diagonal() / dfs).sum()
    f = np.square(estimates).sum() / expected
    found = {
        "F_welch": f,
        "df1_welch": df1,
        "df2_welch": df2,
        "p_welch": special.fdtrc(df1, df2, f),
    }
    return {name: float(value) for name, value in found.items()}


def _sphericity(effect: Effect, error: np.ndarray, df: int) -> Effect:
    """Greenhouse and Geisser's and Huynh and Feldt's corrections, and Mauchly's test."""
    size = len(error)
    if size < 2:
        return {}

    def corrected(epsilon: float) -> float:
        return float(special.fdtrc(epsilon * effect["df1"], epsilon * effect["df2"], effect["F"]))

    gg = float(np.trace(error) ** 2 / (size * np.square(error).sum()))
    room = df - size * gg
    hf = ((df + 1) * size * gg - 2) / (size * room) if room > 1e-9 else None
    w, p = _mauchly(error, df)
    return {
        "gg_epsilon": gg,
        "df1_gg": gg * effect["df1"],
        "df2_gg": gg * effect["df2"],
        "p_gg": corrected(gg),
        "hf_epsilon": hf,
        "p_hf": hf and corrected(min(hf, 1)),
        "mauchly_W": w,
        "mauchly_p": p,
    }


def _mauchly(error: np.ndarray, df: int) -> tuple[float | None, float | None]:
    """Mauchly's test, with the second-order term as R has it.

    A singular error matrix has no test.
    """
    size = len(error)
    if np.linalg.matrix_rank(error, hermitian=True, rtol=1e-10) < size:
        return None, None
    w = float(np.linalg.det(error / (np.trace(error) / size)))
    rho = 1 - (2 * size**2 + size + 2) / (6 * size * df)
    second_order = (size + 2) * (size - 1) * (size - 2) / (288 * (df * size * rho) ** 2)
    second_order *= 2 * size**3 + 6 * size**2 + 3 * (size + 1) + 2
    chi_square, freedom = max(-df * rho * np.log(w), 0), size * (size + 1) / 2 - 1
    first, second = special.chdtrc([freedom, freedom + 4], chi_square)
    return w, min(1.0, float(first + second_order * (second - first)))
