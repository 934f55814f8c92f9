"""A contender's best values, those that fit as well, and what its flexibility costs it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from analysis.comparison.agreement import JointMeans
from analysis.comparison.fitting.search import Bank
from analysis.comparison.targets import Target
from engine.errors import InputError

FEWEST_PARTICIPANTS, FOLDS = 8, 10
UNKNOWN_SE = 0.05  # taken for a mean that comes without an error
LEAST_SE = 0.02  # added to every error: a surface is no more exact, and a ceiling has none
CLEAR_CHANGE = 0.05
_RARE = 0.01  # a pattern in less of the space than this is not counted


class Distance:
    """How far curves are from some means, in units of their errors. Missing means do not count."""

    def __init__(self, means: JointMeans, weights: np.ndarray) -> None:
        known = ~np.isnan(means.value)
        covariance = np.nan_to_num(means.covariance[known][:, known], nan=UNKNOWN_SE**2)
        covariance += LEAST_SE**2 * np.eye(known.sum())
        whitening = np.linalg.inv(np.linalg.cholesky(covariance))
        self._means, self._weights = whitening @ means.value[known], whitening @ weights[known]

    def gaps(self, curves: np.ndarray) -> np.ndarray:
        return curves @ self._weights.T - self._means

    def squares(self, curves: np.ndarray) -> np.ndarray:
        gaps = self.gaps(curves)
        return np.einsum("ij,ij->i", gaps, gaps)

    def best(self, bank: Bank) -> np.ndarray:
        """The nearest candidate, refined by least squares. It is a place in the cube."""
        start = bank.candidates[self.squares(bank.curves).argmin()]
        found = optimize.least_squares(
            lambda at: self.gaps(bank.predict(at[None]))[0], start, bounds=(0, 1), max_nfev=30
        ).x
        return found if bank.learns(found[None])[0] else start

    def plausible(self, bank: Bank, best: np.ndarray) -> np.ndarray:
        """The range that holds the best place and the central 95% of the likelihood: (2, sides).

        Where even the best misses by more than the errors explain, they are scaled up to match.
        """
        squares = self.squares(bank.curves)
        scale = max(1, squares.min() / max(len(self._means) - len(bank.space), 1))
        likelihood = special.softmax(-squares / (2 * scale))
        ends = []
        for side, own in zip(bank.candidates.T, best, strict=True):
            order = side.argsort()
            low, high = side[order[np.searchsorted(likelihood[order].cumsum(), [0.025, 0.975])]]
            ends.append([min(low, own), max(high, own)])
        return np.array(ends).T

    def evidence(self, banks: Sequence[Bank]) -> np.ndarray:
        """Each contender's share, by its likelihood averaged over its whole space.

        One that can fit anything gains nothing by it, since most of its space then fits badly.
        """
        return special.softmax(self.log_evidence(banks))

    def log_evidence(self, banks: Sequence[Bank]) -> np.ndarray:
        return np.array(
            [np.logaddexp.reduce(-self.squares(b.curves) / 2) - np.log(b.spread) for b in banks]
        )


class Flexibility(NamedTuple):
    share: float  # of the space that gives the target's pattern. NaN if it has no clear change
    patterns: int  # of falls, rises and level stretches that it can give


def flexibility(bank: Bank, target: Target) -> Flexibility:
    """The pattern is every clear change of the target, in its direction and half its size."""
    theirs, changes = target.changes.means, bank.curves @ target.stepping.T
    clear = np.abs(theirs.value) >= np.fmax(theirs.margin, CLEAR_CHANGE)
    gives = (changes[:, clear] / theirs.value[clear] >= 0.5).all(axis=1)
    signs = np.sign(changes) * (np.abs(changes) >= CLEAR_CHANGE)
    counts = np.unique(np.c_[signs, np.zeros(len(signs))] + 0.0, axis=0, return_counts=True)[1]
    share = gives.sum() / bank.spread if clear.any() else np.nan
    return Flexibility(share, int((counts >= _RARE * bank.spread).sum()))


def check_enough(participants: int) -> None:
    if participants < FEWEST_PARTICIPANTS:
        raise InputError(
            f"A fit is judged on held-out participants and needs at least {FEWEST_PARTICIPANTS}, "
            f"not {participants}. Compare without a fit."
        )


def folds(
    scores: np.ndarray, groups: np.ndarray, seed: int
) -> Iterator[tuple[np.ndarray, JointMeans]]:
    """Who is held out, and the means of the others. They are dealt in turn within each cell."""
    fold, chance = np.empty(len(scores), int), np.random.default_rng(seed).random(len(scores))
    fold[np.lexsort([chance, groups, np.isnan(scores).argmin(axis=1)])] = (
        np.arange(len(scores)) % FOLDS
    )
    for each in np.unique(fold):
        yield fold == each, JointMeans.of(scores[fold != each], groups[fold != each])
