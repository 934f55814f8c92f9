"""Who was tested when, and weighted sums of mean scores that respect it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.statistics.anova import NoTestError
from analysis.statistics.means import NO_VARIANCE, Means

ContrastWeights = Mapping[tuple[str, int], float]  # of the mean at each condition and moment


@dataclass(frozen=True)
class Layout:
    """A stratum is the participants of one condition and group who had the same tests."""

    conditions: Sequence[str]
    moments: Sequence[int]
    condition: np.ndarray  # (participants,) of indices
    group: np.ndarray  # (participants,) of labels
    tested: np.ndarray  # (participants, moments) of truth

    @cached_property
    def _strata(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A member of each, each participant's, and their sizes."""
        groups, group = np.unique(self.group, return_inverse=True)
        key = (self.condition * len(groups) + group) * len(self.moments) + self.tested.argmax(
            axis=1
        )
        return np.unique(key, return_index=True, return_inverse=True, return_counts=True)[1:]

    @property
    def df(self) -> int:
        return len(self.group) - len(self._strata[0])

    def combine(self, scores: np.ndarray, weights: ContrastWeights) -> tuple[Means, np.ndarray]:
        """A weighted sum of mean scores (participants, moments, ...), and a person's variance.

        That value is their change, or their score if only one of their moments has a weight. The
        variance is pooled within the strata that are involved. Where some give changes and others
        scores, each kind has its own, and the degrees of freedom are Satterthwaite's, rounded down.
        """
        first, stratum, sizes = self._strata
        shares = self.shares(weights)
        scale, kinds = np.abs(shares).max(axis=1), np.count_nonzero(shares, axis=1)
        known = np.where(
            self.tested.reshape(self.tested.shape + (1,) * (scores.ndim - 2)), scores, 0
        )
        values = np.einsum("pm,pm...->p...", np.sign(shares)[stratum], known)
        averaging = (stratum == np.arange(len(first))[:, None]) / sizes[:, None]
        centres = averaging @ values
        squares = np.square(values - centres[stratum])
        parts, variances, freedoms = [], [], []
        for own in (kinds == kind for kind in np.unique(kinds[kinds > 0])):
            freedoms.append(int((sizes[own] - 1).sum()))
            if not freedoms[-1]:
                raise NoTestError("too few participants, since no group has a second one")
            variances.append(squares[own[stratum]].sum(axis=0) / freedoms[-1])
            parts.append(variances[-1] * (scale[own] ** 2 / sizes[own]).sum())
        if np.max(total := np.sum(parts, axis=0)) < NO_VARIANCE:
            raise NoTestError("no variance, since everyone in a group is alike")
        spread = sum(part**2 / df for part, df in zip(parts, freedoms, strict=True))
        df = np.floor(total**2 / spread + 1e-9) if parts[1:] else freedoms[0]
        return Means(scale @ centres, np.sqrt(total), df), np.mean(variances, axis=0)

    def shares(self, weights: ContrastWeights) -> np.ndarray:
        """The weights (strata, moments). The strata of a condition count equally at each moment."""
        first = self._strata[0]
        shares = np.zeros((len(first), len(self.moments)))
        for (condition, moment), weight in weights.items():
            own = np.zeros(len(first), bool)
            if condition in self.conditions:
                own = self.condition[first] == self.conditions.index(condition)
            if not (own := own & self.tested[first, self.moments.index(moment)]).any():
                whose = f" in condition {condition}" * bool(condition)
                raise NoTestError(f"nobody{whose} was tested at moment {moment}")
            shares[own, self.moments.index(moment)] = weight / own.sum()
        return shares
