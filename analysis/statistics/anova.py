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
from analysis.statistics.means import ALPHA, without_rounding
from engine.words import listed

Effect = dict[str, Any]  # keyed as in statistics.json


def anova(scores: np.ndarray, layout: Layout, limits: Limits | None = None) -> dict[str, Effect]:
    """Test every main effect and interaction on scores (participants, cells).

    Returns each effect's statistics, keyed as in statistics.json, by its name. That has its factors
    between participants first, as in "condition:time". A factor with one level is left out, and so
    are the effects whose error term is zero. `limits` are the lowest and highest score possible.
    Raises `NoTestError` if the design is incomplete, or has too few participants or no variance.
    """
    effects = {}
    for name, tests, error in f_tests(scores, layout, limits):
        if tests["SS_error"] > 0:
            effect = {key: np.asarray(value).item() for key, value in tests.items()}
            effects[name] = effect | _huynh_feldt_and_mauchly(effect, error)
    if not effects:
        alike = "changed in the same way" if scores.shape[1] > 1 else "has the same score"
        raise NoTestError(f"no variance, since everyone in a group {alike}")
    return effects


def f_tests(
    scores: np.ndarray, layout: Layout, limits: Limits | None
) -> Iterator[tuple[str, Effect, np.ndarray]]:
    """Yield each effect's name, tests and error matrix, for scores (..., participants, cells).

    The tests are the F test and, where they apply, those corrected for sphericity, unequal
    variances and a ceiling. Raises `NoTestError` if the layout allows no ANOVA.
    """
    between, within = (
        {name: len(levels) for name, levels in factors.items() if len(levels) > 1}
        for factors in (layout.between, layout.within)
    )
    strata = _crossed_strata(layout, between, within)
    means = layout.stratum_means(scores.swapaxes(-1, -2)).swapaxes(-1, -2)
    residuals, pool = scores - means[..., strata.of, :], strata.pool[strata.of]
    dfs = np.bincount(strata.pool, strata.sizes - 1)  # of each pool
    for within_term, within_contrasts in _terms(within):
        contrast_means = means @ within_contrasts.T
        deviations = without_rounding(residuals @ within_contrasts.T, scores)
        members = (deviations[..., pool == number, :] for number in range(len(dfs)))
        errors = np.stack([group.swapaxes(-1, -2) @ group for group in members], axis=-3)
        error, covariances = errors.sum(axis=-3), {}
        if len(dfs) > 1 and dfs.all():
            covariances["welch"] = errors / dfs[:, None, None]
            if limits and not within_term:
                covariances["ceiling"] = _cautious_covariances(
                    scores, covariances["welch"], pool, limits
                )
        for between_term, contrasts in _terms(between):
            if between_term or within_term:
                estimates = contrasts @ contrast_means
                with np.errstate(divide="ignore", invalid="ignore"):  # where nobody varies
                    effect = _f_test(estimates, contrasts, error, strata)
                    effect |= _robust_tests(estimates, contrasts, covariances, strata)
                yield ":".join(between_term + within_term), effect, error


def corrected_p(effect: Effect) -> Any:
    """Return an effect's p value, with Greenhouse and Geisser's correction where that applies."""
    return effect["p_gg" if "p_gg" in effect else "p"]


def is_significant(effect: Effect) -> Any:
    """Return whether an effect is significant by all the tests that it has.

    Those are the corrected F test, that with unequal variances, and that which allows for a group
    at the ceiling or floor.
    """
    return _holds_with_unequal_variances(effect) & (effect.get("p_ceiling", 0) < ALPHA)


def is_withheld(effect: Effect) -> Any:
    """Return whether an effect would be significant, but for a group at the ceiling or floor."""
    return _holds_with_unequal_variances(effect) & (effect.get("p_ceiling", 0) >= ALPHA)


def _holds_with_unequal_variances(effect: Effect) -> Any:
    """Return whether the corrected F test is significant, and any with unequal variances too."""
    return (corrected_p(effect) < ALPHA) & (effect.get("p_welch", 0) < ALPHA)


def _crossed_strata(
    layout: Layout, between: Mapping[str, int], within: Mapping[str, int]
) -> Strata:
    """Return the layout's strata, or raise `NoTestError` if they allow no ANOVA.

    An ANOVA needs a factor with several levels, every cell from every participant, someone in every
    group, and two in some group. The strata are then every combination of the levels between
    participants, with the last factor changing fastest.
    """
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
    """Yield the grand mean, each factor and each interaction, with its orthonormal contrasts.

    A term is a tuple of factors' names, which is empty for the grand mean. `counts` has each
    factor's number of levels.
    """
    for order in range(len(counts) + 1):
        for term in combinations(counts, order):
            yield (
                term,
                _term_contrasts(tuple((count, name in term) for name, count in counts.items())),
            )


@cache
def _term_contrasts(factors: tuple[tuple[int, bool], ...]) -> np.ndarray:
    """Return one term's orthonormal contrasts as rows, over all combinations of the levels.

    `factors` has each factor's number of levels, and whether it is in the term.
    """
    # The first row of a Helmert matrix is the mean, and the others are contrasts.
    rows = (
        linalg.helmert(count, full=True)[slice(1, None) if is_in_term else slice(1)]
        for count, is_in_term in factors
    )
    return reduce(np.kron, rows, np.ones((1, 1)))


def _f_test(
    estimates: np.ndarray, contrasts: np.ndarray, error: np.ndarray, strata: Strata
) -> Effect:
    """Return an effect's F test, with Greenhouse and Geisser's correction if it needs one.

    `estimates` has the shape (..., contrasts between, contrasts within).
    """
    weighted = np.linalg.inv(contrasts / strata.sizes @ contrasts.T) @ estimates
    explained = (estimates * weighted).sum(axis=(-2, -1)).clip(min=0)
    size, unexplained = error.shape[-1], np.trace(error, axis1=-2, axis2=-1)
    df1, df2 = len(contrasts) * size, int((strata.sizes - 1).sum()) * size
    f = np.where(unexplained > 0, explained / df1 / (unexplained / df2), np.nan)
    effect = {
        "SS": explained,
        "df1": df1,
        "SS_error": unexplained,
        "df2": df2,
        "MSe": unexplained / df2,
        "F": f,
        "p": special.fdtrc(df1, df2, f),
        "partial_eta_sq": explained / (explained + unexplained),
    }
    if size > 1:
        gg = unexplained**2 / (size * np.square(error).sum(axis=(-2, -1)))
        effect |= {"gg_epsilon": gg, "df1_gg": gg * df1, "df2_gg": gg * df2}
        effect["p_gg"] = special.fdtrc(gg * df1, gg * df2, f)
    return effect


def _cautious_covariances(
    scores: np.ndarray, covariances: np.ndarray, pool: np.ndarray, limits: Limits
) -> np.ndarray:
    """Return each pool's variance (..., pools, 1, 1) of a person's mean, raised at a ceiling."""
    means, cells = scores.mean(axis=-1), scores.shape[-1]
    variances = np.moveaxis(covariances[..., 0, 0], -1, 0) / cells  # from the orthonormal scale
    raised = [
        cautious_variance(means[..., pool == number], variance, limits)
        for number, variance in enumerate(variances)
    ]
    return cells * np.stack(raised, axis=-1)[..., None, None]


def _robust_tests(
    estimates: np.ndarray,
    contrasts: np.ndarray,
    covariances: Mapping[str, np.ndarray],
    strata: Strata,
) -> Effect:
    """Return an effect's tests that allow unequal variances, for the covariances that are given.

    "welch" gives the keys F_welch, df1_welch, df2_welch and p_welch. "ceiling", whose variances are
    raised for groups at a limit, gives p_ceiling.
    """
    tests = {
        kind: _with_unequal_variances(estimates, contrasts, covariance, strata)
        for kind, covariance in covariances.items()
    }
    effect = {f"{key}_welch": value for key, value in tests.get("welch", {}).items()}
    return effect | ({"p_ceiling": tests["ceiling"]["p"]} if "ceiling" in tests else {})


def _with_unequal_variances(
    estimates: np.ndarray, contrasts: np.ndarray, covariances: np.ndarray, strata: Strata
) -> Effect:
    """Return an effect's F, df1, df2 and p by Box's approximation, with a covariance per pool.

    This is the ANOVA-type statistic of Brunner, Dette and Munk (1997). For two groups it is Welch's
    t test, and with a single pool it would be Greenhouse and Geisser's correction.
    """
    projection = contrasts.T @ contrasts / np.sqrt(np.outer(strata.sizes, strata.sizes))
    in_pool = 1.0 * (strata.pool == np.arange(covariances.shape[-3])[:, None])
    flat = covariances.reshape(*covariances.shape[:-2], -1)
    products = flat @ flat.swapaxes(-1, -2)  # the trace of the product of each two covariances
    weights, dfs = in_pool @ projection.diagonal(), in_pool @ (strata.sizes - 1)
    expected = np.trace(covariances, axis1=-2, axis2=-1) @ weights
    df1 = expected**2 / (in_pool @ projection**2 @ in_pool.T * products).sum(axis=(-2, -1))
    df2 = expected**2 / (products.diagonal(axis1=-2, axis2=-1) @ (weights**2 / dfs))
    f = np.square(estimates).sum(axis=(-2, -1)) / expected
    return {"F": f, "df1": df1, "df2": df2, "p": special.fdtrc(df1, df2, f)}


def _huynh_feldt_and_mauchly(effect: Effect, error: np.ndarray) -> Effect:
    """Return Huynh and Feldt's epsilon and p and Mauchly's W and p, keyed as in statistics.json.

    The result is empty unless the effect has several degrees of freedom within participants. What
    cannot be computed is None.
    """
    size = len(error)
    if size < 2:
        return {}
    df, gg = effect["df2"] // size, effect["gg_epsilon"]
    hf = p_hf = None
    if (room := df - size * gg) > 1e-9:
        hf = ((df + 1) * size * gg - 2) / (size * room)
        p_hf = float(
            special.fdtrc(min(hf, 1) * effect["df1"], min(hf, 1) * effect["df2"], effect["F"])
        )
    w, p = _mauchly(error, df)
    return {"hf_epsilon": hf, "p_hf": p_hf, "mauchly_W": w, "mauchly_p": p}


def _mauchly(error: np.ndarray, df: int) -> tuple[float | None, float | None]:
    """Return Mauchly's W and its p value as R computes them, or Nones for a singular matrix."""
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
