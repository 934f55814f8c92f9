"""The mixed ANOVA with type III sums of squares, as R's afex and SPSS compute it."""

from collections.abc import Mapping
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np
from scipy import linalg, special

from analysis.statistics.means import NO_VARIANCE

Effect = dict[str, Any]  # keyed as in statistics.json


class NoTestError(Exception):
    """The data allow no test. The message says why, and can follow a colon."""


def check_error_term(sum_of_squares: float, df: int, alike: str) -> None:
    if df < 1:
        raise NoTestError("too few participants, since no group has a second one")
    if sum_of_squares < NO_VARIANCE:
        raise NoTestError(f"no variance, since everyone in a group {alike}")


def mixed_anova(scores: np.ndarray, factors: Mapping[str, np.ndarray]) -> dict[str, Effect]:
    """Test scores (participants, moments), given each participant's level of each between factor.

    A factor with a single level is left out, and so are the effects between participants when
    those of a group all have the same mean.
    """
    count, moments = scores.shape
    terms = _terms(count, factors)
    design = np.hstack(list(terms.values()))
    if np.linalg.matrix_rank(design) < design.shape[1]:
        raise NoTestError(f"nobody is in one combination of {' and '.join(factors)}")
    # The first column is a participant's mean, and the others are contrasts between moments.
    orthonormal = scores @ linalg.helmert(moments, full=True).T
    inverse = np.linalg.inv(design.T @ design)
    coefficients = inverse @ design.T @ orthonormal
    left, df = orthonormal - design @ coefficients, count - design.shape[1]
    error = left.T @ left
    between_error, within_error = error[0, 0], np.trace(error[1:, 1:])
    if moments > 1:
        check_error_term(within_error, df, "changed in the same way")
    elif len(terms) == 1:
        raise NoTestError("there is one moment and one group")
    else:
        check_error_term(between_error, df, "has the same score")

    between, within, start = {}, {}, 0
    for term, columns in terms.items():
        own = slice(start, start := start + columns.shape[1])
        explained = coefficients[own] * np.linalg.solve(inverse[own, own], coefficients[own])
        if term and between_error > NO_VARIANCE:
            effect = _effect(explained[:, 0].sum(), columns.shape[1], between_error, df)
            between[":".join(term)] = effect
        if changes := moments - 1:
            df1 = columns.shape[1] * changes
            effect = _effect(explained[:, 1:].sum(), df1, within_error, df * changes)
            within[":".join((*term, "moment"))] = effect | _sphericity(effect, error[1:, 1:], df)
    return between | within


def _terms(count: int, factors: Mapping[str, np.ndarray]) -> dict[tuple[str, ...], np.ndarray]:
    """The sum-coded columns of the intercept, each factor and each interaction."""
    coded = {}
    for name, given in factors.items():
        levels, level = np.unique(given, return_inverse=True)
        if free := len(levels) - 1:
            coded[name] = np.vstack([np.eye(free), -np.ones(free)])[level]

    def cross(left: np.ndarray, name: str) -> np.ndarray:
        return (left[:, :, None] * coded[name][:, None, :]).reshape(count, -1)

    every = (term for order in range(len(coded) + 1) for term in combinations(coded, order))
    return {term: reduce(cross, term, np.ones((count, 1))) for term in every}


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
