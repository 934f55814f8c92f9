"""Means with their covariance, and how near a model's are to people's."""

from typing import Any, NamedTuple

import numpy as np

from analysis.statistics.means import Means, means_where_tested, residuals, welch_df

_DRAWS = 20_000


class JointMeans(NamedTuple):
    value: np.ndarray  # (means,)
    covariance: np.ndarray  # NaN on the diagonal where no error is known
    df: Any  # a number, or one for each value
    sample: Any = 0  # the same, which numbers the sets of participants that the values come from

    @classmethod
    def of(cls, scores: np.ndarray, groups: np.ndarray | None = None) -> "JointMeans":
        """The means of scores (participants, points). A score is NaN where there was no test."""
        groups = np.zeros(len(scores)) if groups is None else groups
        points, left = means_where_tested(scores, groups), np.zeros(scores.shape)
        for at, own in enumerate(~np.isnan(scores.T)):
            if own.any():
                has_pairs = len(np.unique(groups[own])) < own.sum()
                left[own, at] = residuals(
                    scores[own, at], groups[own] if has_pairs else np.zeros(own.sum())
                )[0]
        scaled = left / np.linalg.norm(left, axis=0).clip(1e-12) * np.nan_to_num(points.se)
        covariance = scaled.T @ scaled
        np.fill_diagonal(covariance, points.se**2)
        _, sample = np.unique(np.isnan(scores.T), axis=0, return_inverse=True)
        return cls(points.value, covariance, points.df, sample)

    @property
    def means(self) -> Means:
        return Means(self.value, np.sqrt(self.covariance.diagonal().clip(0)), self.df)

    def combined(self, weights: np.ndarray) -> "JointMeans":
        """Weighted sums, a row for each. What is unknown spoils only those that use it."""
        used = np.abs(weights) > 1e-9
        value = weights @ np.nan_to_num(self.value)
        value[used @ np.isnan(self.value)] = np.nan
        covariance = weights @ np.nan_to_num(self.covariance) @ weights.T
        (unknown,) = np.nonzero(used @ np.isnan(self.covariance.diagonal()))
        covariance[unknown, unknown] = np.nan
        return JointMeans(value, covariance, np.array([self._df_of(row) for row in weights * used]))

    def _df_of(self, weights: np.ndarray) -> float:
        """Satterthwaite's, where a sum takes its means from different participants."""
        df, sample = (np.broadcast_to(each, weights.shape) for each in (self.df, self.sample))
        members = [(sample == each) & (weights != 0) for each in np.unique(sample[weights != 0])]
        freedoms = np.array([df[own].min() for own in members])
        known = np.nan_to_num(self.covariance)
        parts = np.array([(weights * own) @ known @ (weights * own) for own in members])
        if len(members) < 2:
            return float(min(freedoms, default=0))
        return float(welch_df(parts, freedoms))


class Agreement(NamedTuple):
    rmse: float
    ceiling: float  # the RMSE that people's true means would have: their own sampling noise
    limit: float  # what a true model stays under 95 times in 100, its own sampling included

    @property
    def within_noise(self) -> bool | None:
        return None if np.isnan(self.limit) else self.rmse <= self.limit


def agreement(people: JointMeans, networks: JointMeans) -> Agreement:
    rmse = float(np.sqrt(np.nanmean((people.value - networks.value) ** 2)))
    ceiling = float(np.sqrt(people.covariance.diagonal().mean()))
    if np.isnan(noise := people.covariance + networks.covariance).any():
        return Agreement(rmse, ceiling, np.nan)
    variances, generator = np.linalg.eigvalsh(noise).clip(0), np.random.default_rng(0)
    errors = generator.chisquare(1, (_DRAWS, len(variances))) @ variances / len(variances)
    if np.isfinite(typical_df := np.mean(people.df)):
        # The covariance is itself an estimate, which widens the limit as t is wider than z.
        shape = variances.sum() ** 2 / (variances @ variances) if variances.any() else 1
        errors *= (df := shape * typical_df) / generator.chisquare(df, _DRAWS)
    return Agreement(rmse, ceiling, float(np.sqrt(np.quantile(errors, 0.95))))
