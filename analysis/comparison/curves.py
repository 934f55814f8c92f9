"""The model's side of a comparison, whoever the people are."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from analysis.comparison.model import RULES, Cohort, Model, Recall, Runner
from analysis.scores.dataset import MEASURES, Design
from analysis.statistics.means import Means, means
from engine.simulation import Simulation


class Reading(NamedTuple):
    """One way to read the model: under a mapping, by a scoring rule, in a condition."""

    mapping: float
    rule: str
    condition: str


@dataclass(frozen=True)
class ModelCurves:
    model: Model
    design: Design
    cohorts: list[Cohort]

    @classmethod
    def run(cls, task: Simulation, design: Design, model: Model, runner: Runner) -> "ModelCurves":
        return cls(model, design, runner.both_conditions(task, model, design.moments[-1]))

    @property
    def conditions(self) -> list[str]:
        return [cohort.condition for cohort in self.cohorts]

    @property
    def readings(self) -> list[Reading]:
        return [Reading(*each) for each in product(self.model.mappings, RULES, self.conditions)]

    def recall(self, rule: str, condition: str) -> Recall:
        return self.cohorts[self.conditions.index(condition)].recall[rule]

    def tested(self, reading: Reading) -> np.ndarray:
        """(networks, old and new, moments)"""
        return self.recall(reading.rule, reading.condition).tested(self.design, reading.mapping)

    def epochs(self, mapping: float) -> np.ndarray:
        recall = self.cohorts[0].recall["rms"]
        return recall.epochs[recall.tests_at(self.design.moments, mapping)]

    def rows(self, task: str, names: Iterable[str] = MEASURES) -> Iterator[dict[str, Any]]:
        """`names` are for old recall, new recall and, if wanted, the change in old recall."""
        origin = f"{task}: {self.model.description()}"
        for reading in self.readings:
            old, new = self.tested(reading).swapaxes(0, 1)
            for measure, scores in zip(names, (old, new, old - old[:, :1]), strict=False):
                points, epochs = means(scores), self.epochs(reading.mapping)
                for row, epoch in zip(point_rows(points, self.design), epochs, strict=True):
                    yield row | {
                        "source": reading.condition,
                        "measure": measure,
                        "n": len(scores),
                        "scoring": reading.rule,
                        "epochs_per_presentation": reading.mapping,
                        "epoch": epoch,
                        "synthetic": True,
                        "origin": origin,
                    }

    def whole_rows(self) -> Iterator[dict[str, Any]]:
        for rule, condition in product(RULES, self.conditions):
            recall = self.recall(rule, condition)
            curve = means(recall.whole)
            for (index, measure), (test, epoch) in product(
                enumerate(MEASURES), enumerate(recall.epochs)
            ):
                yield {
                    "source": condition,
                    "measure": measure,
                    "scoring": rule,
                    "epoch": epoch,
                    "mean": curve.value[index, test],
                    "se": curve.se[index, test],
                    "synthetic": True,
                }


def point_rows(points: Means, design: Design) -> Iterator[dict[str, Any]]:
    """Rows of comparison.csv, for the caller to say whose they are."""
    columns = "source measure moment mean se ci_low ci_high n scoring epochs_per_presentation epoch"
    blank = dict.fromkeys([*columns.split(), "synthetic", "origin"])
    for moment, mean, se, margin in zip(
        design.moments, points.value, points.se, points.margin, strict=True
    ):
        spread = {"se": se, "ci_low": mean - margin, "ci_high": mean + margin}
        yield blank | {"moment": moment, "mean": mean} | ({} if np.isnan(se) else spread)
