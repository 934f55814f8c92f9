"""The test on single answers: a contrast in log odds, with errors clustered by participant.

It is a logistic regression by generalised estimating equations (Liang & Zeger, 1986), with a
parameter for each mean that is compared and independence as the working correlation. For that
model the estimates have a closed form. The standard error comes only from how participants differ,
so nothing is assumed of how one person's answers go together. It has Bell and McCaffrey's (2002)
correction for small samples.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.statistics.ceilings import rests_on_a_limit
from analysis.statistics.contrasts import Terms, check_variance, plain_df
from analysis.statistics.layout import Layout, NoTestError, WeightedSum
from analysis.statistics.means import ALPHA, without_rounding

_EXTREME = 0.9  # beyond this share of right or wrong answers, a few people decide a log odds


class LogOdds(NamedTuple):
    """A contrast on the answers. The fields are named as in statistics.json."""

    estimate: float
    SE: float
    df: float
    t: float
    p: float
    ci: tuple[float, float]


def contrast_on_answers(
    scores: np.ndarray, answers: np.ndarray, layout: Layout, terms: Terms
) -> LogOdds:
    """Test a contrast in log odds, from each cell's share of right answers and their number.

    Raises `NoTestError` if there are too few participants, if they do not vary, if a log odds is
    infinite, or if the result is significant but not to be trusted (see `rests_on_few_answers`).
    """
    found = log_odds_contrast(scores, answers, layout, terms)
    mean = found.mean
    if np.isnan(mean.value):
        raise NoTestError("the answers of one mean are all right or all wrong, so it has no odds")
    check_variance(found, is_change=len(found.pools) < len(terms))
    if mean.p < ALPHA and rests_on_few_answers(scores, layout, terms):
        raise NoTestError(
            "nearly all the answers of one mean are right, or wrong, so that its log odds rest on "
            "a few people, and the scores do not bear the difference out"
        )
    estimate, se, (low, high) = float(mean.value), float(mean.se), mean.interval().tolist()
    return LogOdds(estimate, se, plain_df(mean.df), estimate / se, float(mean.p), (low, high))


def rests_on_few_answers(scores: np.ndarray, layout: Layout, terms: Terms) -> np.ndarray:
    """Return whether a contrast's log odds are not to be trusted.

    That is so if one of its means is below 0.1 or above 0.9 and the contrast on the scores is not
    significant, or if it is not significant once a group at the ceiling or floor gets more
    variance.
    """
    shares = [layout.shares(at) for _, at in terms]
    means = np.array([layout.weighted_sum(scores, share).mean.value for share in shares])
    is_extreme = (np.maximum(means, 1 - means) > _EXTREME).any(axis=0)
    weights = np.tensordot([sign for sign, _ in terms], shares, 1)
    is_borne_out = layout.weighted_sum(scores, weights).mean.p < ALPHA
    return (is_extreme & ~is_borne_out) | rests_on_a_limit(scores, layout, weights, (0, 1))


def log_odds_contrast(
    scores: np.ndarray, answers: np.ndarray, layout: Layout, terms: Terms
) -> WeightedSum:
    """Return a contrast in log odds, with its standard error clustered by participant.

    `scores` has the shares right and `answers` their numbers of answers, by participant and cell.
    The value is NaN if one of the means is 0 or 1.
    """
    strata = layout.strata

    def stratum_means(values: np.ndarray) -> np.ndarray:
        """Average values (..., participants, cells) within each stratum."""
        return layout.stratum_means(values.swapaxes(-1, -2)).swapaxes(-1, -2)

    scores, mean_answers = np.where(layout.tested, scores, 0), stratum_means(answers).clip(min=1e-9)
    rates = stratum_means(scores * answers) / mean_answers  # in which every answer counts once
    shares = np.array([layout.shares(at) for _, at in terms])
    means = np.einsum("tsc,...sc->...t", shares, rates)
    means = np.where((means > 1e-12) & (means < 1 - 1e-12), means, np.nan)
    signs = np.array([sign for sign, _ in terms])
    slopes = np.einsum("...t,tsc->...sc", signs / (means * (1 - means)), shares)

    # Each participant's pull on their stratum's rate, corrected for their leverage on it.
    size = strata.sizes[strata.of, None]
    leverage = answers / (size * mean_answers[strata.of])
    pull = size * leverage * without_rounding(scores - rates[..., strata.of, :], scores)
    correction = np.sqrt((1 - 1 / size) / (1 - leverage).clip(min=1e-9))
    found = layout.weighted_sum(
        pull * correction, np.nan_to_num(slopes, nan=1) * shares.any(axis=0)
    )
    return found._replace(mean=found.mean._replace(value=special.logit(means) @ signs))
