"""What a model is set against: participants' scores, or a few published means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from analysis import barnes_underwood
from analysis.comparison.agreement import JointMeans
from analysis.paper import published as paper
from analysis.paper.dataset import RecallDataset, Sample
from analysis.statistics.means import Means
from engine.files.account import Account
from human_exp.protocol import Protocol


class Point(NamedTuple):
    """The recall of a material after so many presentations or, in a simulation, after a phase."""

    material: str
    moment: int | None
    condition: str = ""
    phase: int | None = None

    @property
    def curve(self) -> tuple[str, str, bool]:
        return self.condition, self.material, self.moment is None

    @property
    def time(self) -> int:
        return (self.phase or 0) if self.moment is None else self.moment


class Mean(NamedTuple):
    """A published one. With `since`, it is the change from that point."""

    point: Point
    value: float
    se: float = np.nan
    since: Point | None = None


@dataclass(frozen=True)
class Target:
    """Each of its means is a weighted sum of the recall at some points."""

    name: str
    label: str  # of the people, in a legend
    points: tuple[Point, ...]
    weights: np.ndarray  # (means, points)
    estimate: JointMeans
    synthetic: bool = False
    notes: tuple[str, ...] = ()
    scores: np.ndarray | None = None  # (participants, points)
    groups: np.ndarray | None = None
    # Where only bounds are known of a point, these are they.
    ranges: Mapping[Point, tuple[float, float]] = field(default_factory=dict)
    account: Account | None = None  # of how a user's table was read

    @classmethod
    def of_means(
        cls,
        name: str,
        label: str,
        means: Sequence[Mean],
        df: float = np.inf,
        unknown: Sequence[Point] = (),
    ) -> "Target":
        """A target of published means. At the `unknown` points only the model is shown."""
        named = dict.fromkeys(
            [*(p for each in means for p in (each.point, each.since) if p), *unknown]
        )
        curves = list(dict.fromkeys(point.curve for point in named))
        points = sorted(named, key=lambda point: (curves.index(point.curve), point.time))
        weights = [[(p == each.point) - (p == each.since) for p in points] for each in means]
        values, errors = np.array([each[1:3] for each in means]).T
        estimate = JointMeans(values, np.diag(errors**2), df)
        return cls(name, label, tuple(points), np.array(weights, float), estimate)

    @classmethod
    def of_sample(cls, dataset: RecallDataset, sample: Sample, due: Sequence[Point]) -> "Target":
        """A target of participants' scores, at those of the points at which anyone was tested."""
        scores = scores_at(due, sample, dataset.design.moments)
        taken = ~np.isnan(scores).all(axis=0)
        who = "Synthetic participants" if dataset.synthetic else "People"
        return cls(
            dataset.name,
            f"{who} ({sample.label('{}, ')}n = {len(sample)})",
            tuple(point for point, is_taken in zip(due, taken, strict=True) if is_taken),
            np.eye(taken.sum()),
            JointMeans.of(scores[:, taken], sample.groups),
            dataset.synthetic,
            dataset.notes,
            scores[:, taken],
            sample.groups,
            account=dataset.account,
        )

    @cached_property
    def curves(self) -> dict[tuple[str, str, bool], list[int]]:
        """The places of each curve's points."""
        curves: dict[tuple[str, str, bool], list[int]] = {}
        for at, point in enumerate(self.points):
            curves.setdefault(point.curve, []).append(at)
        return curves

    @cached_property
    def steps(self) -> list[tuple[int, int]]:
        """Neighbours on a curve."""
        return [pair for places in self.curves.values() for pair in pairwise(places)]

    @cached_property
    def stepping(self) -> np.ndarray:
        """The matrix (steps, points) that gives each later point less the earlier."""
        ones = np.eye(len(self.points))
        return np.array([ones[b] - ones[a] for a, b in self.steps]).reshape(-1, len(ones))

    @property
    def changes(self) -> JointMeans:
        return self._implied(self.stepping)

    @property
    def levels(self) -> Means:
        """The means to draw. A point that was given as a change has the error of that change."""
        implied, given = self._implied(np.eye(len(self.points))).means, self.estimate.means
        errors, df = np.full((2, len(self.points)), np.nan)
        places = self.weights.argmax(axis=1)
        errors[places], df[places] = given.se, given.df
        return Means(implied.value, errors, df)

    def _implied(self, sums: np.ndarray) -> JointMeans:
        """Weighted sums of the points, with NaN where the means do not fix one."""
        mixing = sums @ np.linalg.pinv(self.weights)
        implied = self.estimate.combined(mixing)
        implied.value[~np.isclose(mixing @ self.weights, sums).all(axis=1)] = np.nan
        return implied


def points_due(protocol: Protocol, condition: str) -> list[Point]:
    """All that anyone in the condition is tested on, a material at a time."""
    tests = [protocol.schedule(cell) for cell in protocol.cells_of(condition)]
    due = {(name, moment) for each in tests for moment, test in each.items() for name in test}
    return [Point(*each) for each in sorted(due, key=lambda it: (it[0] != "old", *it))]


def scores_at(points: Sequence[Point], sample: Sample, moments: Sequence[int | None]) -> np.ndarray:
    """The sample's scores (participants, points), with NaN where there was no such test."""
    untested = np.full((len(sample), len(moments)), np.nan)
    return np.column_stack(
        [
            sample.recall.get(f"{point.material}_recall", untested)[:, moments.index(point.moment)]
            if point.moment in moments
            else untested[:, 0]
            for point in points
        ]
    )


def ans_2004() -> Target:
    """The 2004 results. Where the statistics fix only a range, its middle stands for it."""
    old, new = ([Point(name, moment) for moment in paper.MOMENTS] for name in ("old", "new"))
    means = [
        Mean(old[1], float(np.mean(paper.LOWEST_OLD_RECALL))),
        Mean(old[1], -paper.DROP.loss, paper.DROP.se, since=old[0]),
        Mean(old[2], -paper.RISE.loss, paper.RISE.se, since=old[1]),
        Mean(old[3], float(np.mean(paper.OLD_RECALL_CHANGES[3])), since=old[0]),
        Mean(new[0], float(np.mean(paper.NEW_RECALL_AT_FIRST))),
        Mean(new[3], paper.NEW_RECALL_AT_END),
    ]
    first = np.array(paper.LOWEST_OLD_RECALL) + paper.DROP.loss
    ranges = {
        point: tuple((first + change).clip(max=1))
        for point, change in zip(old, paper.OLD_RECALL_CHANGES, strict=True)
    }
    note = (
        f"The people's values are {paper.ORIGIN}, since those of its Figure 9 are not available. "
        "They fix the drop and the rise, but the levels only within the ranges that are drawn as "
        "pale bars. The middle of each range stands for it."
    )
    label = "People: derived from the reported statistics (2004)"
    target = Target.of_means(
        "The 2004 experiment", label, means, paper.KEPT - paper.GROUPS, new[1:3]
    )
    return replace(target, notes=(note,), ranges=ranges | {new[0]: paper.NEW_RECALL_AT_FIRST})


def barnes_and_underwood() -> Target:
    means = [
        Mean(Point(material, moment), value)
        for material, values in zip(("old", "new"), barnes_underwood.RECALLED.values(), strict=True)
        for moment, value in zip(barnes_underwood.TRIALS, values, strict=True)
    ]
    label = "People: Barnes & Underwood (1959), approximate"
    note = f"The people's values are from {barnes_underwood.ORIGIN}. It gives no errors."
    return replace(Target.of_means("Paired associates", label, means), notes=(note,))
