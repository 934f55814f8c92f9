"""How near the model's means are to people's, and whether they drop and rise."""

from typing import NamedTuple

import numpy as np

from analysis.statistics.means import Means, means, residuals, weights

_DRAWS = 20_000


class Agreement(NamedTuple):
    rmse: float
    ceiling: float  # the RMSE that people's true means would have: their own sampling noise
    limit: float  # what a true model stays under 95 times in 100, its own sampling included

    @property
    def within_noise(self) -> bool | None:
        return None if np.isnan(self.limit) else self.rmse <= self.limit


def agreement(people: np.ndarray, groups: np.ndarray, networks: np.ndarray) -> Agreement:
    """Of scores (participants, ...) and (networks, ...), over all their points together."""
    people, networks = (each.reshape(len(each), -1) for each in (people, networks))
    human = means(people, groups)
    rmse = float(np.sqrt(np.mean((human.value - networks.mean(axis=0)) ** 2)))
    if len(np.unique(groups)) == len(people):
        return Agreement(rmse, np.nan, np.nan)
    noise = _covariance_of_mean(people, groups)
    noise += _covariance_of_mean(networks, np.zeros(len(networks)))
    variances, generator = np.linalg.eigvalsh(noise).clip(0), np.random.default_rng(0)
    errors = generator.chisquare(1, (_DRAWS, len(variances))) @ variances / len(variances)
    # The covariance is itself an estimate, which widens the limit as t is wider than z.
    shape = variances.sum() ** 2 / (variances @ variances) if variances.any() else 1
    errors *= (df := shape * human.df) / generator.chisquare(df, _DRAWS)
    ceiling = np.sqrt(np.mean(human.se**2))
    return Agreement(rmse, float(ceiling), float(np.sqrt(np.quantile(errors, 0.95))))


def _covariance_of_mean(scores: np.ndarray, groups: np.ndarray) -> np.ndarray:
    (left, df), share = residuals(scores, groups), weights(groups)
    return left.T @ left / df * (share @ share)


def drop_and_rise(old: np.ndarray, groups: np.ndarray | None = None) -> Means:
    """Of old recall (participants, moments): as many of the two as there are moments for."""
    changes = np.diff(old[:, :3])
    return means(changes * [-1, 1][: changes.shape[1]], groups)


def shown(changes: Means) -> list[bool]:
    """A change is shown if its 95% interval lies wholly above zero."""
    return (changes.value - changes.margin > 1e-9).tolist()
