"""A table of means that a model is set against: published ones, or those of a table of scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.paper.dataset import RecallDataset, Sample
from analysis.statistics.means import means_where_tested
from engine.files.account import Account


class Point(NamedTuple):
    """Says which answers one mean is of. A field that is empty or None does not narrow them.

    In a design, a point without a moment is of the parts of kind test. In a simulation it is of
    the end of its phase, and a moment without a phase counts within the last.
    """

    material: str
    moment: int | None
    condition: str = ""
    phase: int | None = None
    levels: tuple[tuple[str, str], ...] = ()  # columns of the table of trials, with their values

    @property
    def is_timed(self) -> bool:
        """Whether it has a moment or a phase."""
        return self.moment is not None or self.phase is not None

    @property
    def curve(self) -> str:
        """The name of its line in a figure: its material, condition and factor levels.

        Without a moment or a phase it is the material alone, and the line runs across the rest.
        """
        parts = self.material, self.condition, *(level for _, level in self.levels)
        return ", ".join(filter(None, parts if self.is_timed else parts[:1]))

    @property
    def place(self) -> str:
        """Its label on the x axis: its phase and moment, or else its condition and levels."""
        if not self.is_timed:
            return ", ".join(filter(None, [self.condition, *(own for _, own in self.levels)]))
        if self.phase is None:
            return str(self.moment)
        return f"phase {self.phase}" + ("" if self.moment is None else f", {self.moment}")


class Mean(NamedTuple):
    """A published mean at a point. With `since`, it is the change from that earlier point."""

    point: Point
    value: float
    se: float = np.nan
    since: Point | None = None


@dataclass(frozen=True)
class Target:
    """A table of means to fit. Each is the share right at a point, or the difference of two."""

    name: str
    label: str  # of the people, in a legend
    means: tuple[Mean, ...]
    points: tuple[Point, ...]
    synthetic: bool = False
    notes: tuple[str, ...] = ()
    account: Account | None = None  # of how a user's table was read

    @classmethod
    def of_means(cls, name: str, label: str, means: Sequence[Mean]) -> "Target":
        """Make a target whose points are those of the means, in order along each curve."""
        named = list(dict.fromkeys(p for mean in means for p in (mean.point, mean.since) if p))
        curves = list(dict.fromkeys(point.curve for point in named))

        def order(point: Point) -> tuple[float, ...]:
            """Return a key that sorts by curve, phase and moment, with missing times last."""
            times = (np.inf if time is None else time for time in (point.phase, point.moment))
            return curves.index(point.curve), *times

        return cls(name, label, tuple(means), tuple(sorted(named, key=order)))

    @classmethod
    def of_scores(cls, dataset: RecallDataset, sample: Sample, condition: str) -> "Target":
        """Return a sample's mean recall of each material at each moment, with standard errors.

        The points are given `condition` as theirs. A moment at which nobody was tested is left out.
        """
        means = []
        for measure, scores in sample.recall.items():
            found = means_where_tested(scores, sample.groups)
            for moment, value, se in zip(dataset.moments, *found[:2], strict=True):
                if not np.isnan(value):
                    point = Point(measure.removesuffix("_recall"), moment, condition)
                    means.append(Mean(point, value, se))
        who = "Synthetic participants" if dataset.synthetic else "People"
        made = cls.of_means(dataset.name, f"{who} ({sample.label('{}, ')}n = {len(sample)})", means)
        return replace(
            made, synthetic=dataset.synthetic, notes=dataset.notes, account=dataset.account
        )

    @cached_property
    def weights(self) -> np.ndarray:
        """The matrix (means, points) that gives the means from the shares at the points."""
        rows = [[(p == mean.point) - (p == mean.since) for p in self.points] for mean in self.means]
        return np.array(rows, float)

    @cached_property
    def values(self) -> np.ndarray:
        """The value of each mean, as a proportion."""
        return np.array([mean.value for mean in self.means])

    @cached_property
    def errors(self) -> np.ndarray:
        """The standard errors, with NaN where one is unknown."""
        return np.array([mean.se for mean in self.means])

    @cached_property
    def curves(self) -> dict[str, list[int]]:
        """For the name of each curve, the indices of its points."""
        curves: dict[str, list[int]] = {}
        for at, point in enumerate(self.points):
            curves.setdefault(point.curve, []).append(at)
        return curves

    @cached_property
    def levels(self) -> np.ndarray:
        """People's share at each point, or NaN where changes alone do not fix it."""
        mixing = np.linalg.pinv(self.weights)
        is_fixed = np.isclose(mixing @ self.weights, np.eye(len(self.points))).all(axis=1)
        return np.where(is_fixed, mixing @ self.values, np.nan)

    def rmse(self, shares: np.ndarray) -> float:
        """Return the root mean square error of the means that some shares at the points give."""
        return float(np.sqrt(np.mean(np.square(self.weights @ shares - self.values))))
