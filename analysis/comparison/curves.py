"""The paper's own simulation beside people: under two time mappings, and after every epoch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from analysis.comparison.agreement import JointMeans
from analysis.comparison.cohorts import Cohort, both_conditions
from analysis.comparison.model import Model, Runner, mapping_label
from analysis.comparison.targets import Point
from analysis.documents import percent
from analysis.paper.dataset import MEASURES, Design
from analysis.statistics.means import means
from engine import Simulation
from engine.words import listed


class Reading(NamedTuple):
    """One way to read the model. The rule is "rms", or "answers" for twins."""

    mapping: float
    rule: str
    condition: str


@dataclass(frozen=True)
class ModelCurves:
    model: Model
    design: Design
    recall: dict[str, Cohort]  # by condition

    @classmethod
    def run(cls, task: Simulation, design: Design, model: Model, runner: Runner) -> "ModelCurves":
        return cls(model, design, both_conditions(runner, task, model, design.moments[-1]))

    def tested(self, condition: str, mapping: float) -> np.ndarray:
        """Recall at the design's moments, shaped (networks, old and new, moments)."""
        return self.recall[condition].tested(self.design, mapping)

    def estimates(self, points: Sequence[Point]) -> dict[Reading, JointMeans]:
        measures = [int(point.material != "old") for point in points]
        tests = [self.design.moments.index(point.time) for point in points]
        return {
            Reading(mapping, "rms", name): JointMeans.of(
                self.tested(name, mapping)[:, measures, tests]
            )
            for mapping, name in product(self.model.mappings, self.recall)
        }

    def epochs(self, mapping: float) -> np.ndarray:
        recall = self.recall["refresh"]
        return recall.epochs[recall.tests_at(self.design.moments, mapping)]

    def dip(self) -> str:
        recall, mapping = self.recall["refresh"], self.model.mapping
        last = self.epochs(max(self.model.mappings))[-1]
        old = recall.whole[:, 0, recall.epochs <= last].mean(axis=0)
        return (
            f"With refreshing, its old recall is lowest at epoch {recall.epochs[old.argmin()]} "
            f"({percent(old.min())}%). When {mapping_label(mapping)}, the tests come at epochs "
            f"{listed(self.epochs(mapping))}."
        )

    def whole_rows(self) -> Iterator[dict[str, Any]]:
        for condition, recall in self.recall.items():
            curve = means(recall.whole)
            for (index, measure), (test, epoch) in product(
                enumerate(MEASURES), enumerate(recall.epochs)
            ):
                yield {
                    "source": condition,
                    "measure": measure,
                    "scoring": "rms",
                    "epoch": epoch,
                    "mean": curve.value[index, test],
                    "se": curve.se[index, test],
                    "synthetic": True,
                }
