"""The paper's tests on a dataset, and statistics.json."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from analysis.scores.dataset import Dataset, Sample
from analysis.statistics.anova import Effect, NoTestError, mixed_anova
from analysis.statistics.contrasts import Contrast, neighbouring
from analysis.statistics.means import Means, means

FORMAT = 1
Anova = dict[str, Effect] | NoTestError


@dataclass(frozen=True)
class Inference:
    """On one measure of one condition. A test that cannot be made is replaced by its reason."""

    means: Means
    anova: Anova
    contrasts: dict[tuple[int, int], Contrast | NoTestError]

    def as_json(self) -> dict[str, Any]:
        contrasts = {
            f"{first}_vs_{second}": each for (first, second), each in self.contrasts.items()
        }
        tests = {"anova": self.anova, **contrasts}
        return {
            "marginal_means": self.means.value.tolist(),
            "standard_errors": [None if np.isnan(se) else se for se in self.means.se.tolist()],
            "anova": self.anova if isinstance(self.anova, dict) else {},
            "contrasts": {k: v._asdict() for k, v in contrasts.items() if isinstance(v, Contrast)},
            "not_tested": {k: str(v) for k, v in tests.items() if isinstance(v, NoTestError)},
        }


@dataclass(frozen=True)
class Statistics:
    dataset: Dataset
    by_condition: dict[str, dict[str, Inference]]  # and then by measure
    between_conditions: Anova | None  # on old recall, where there are several

    @classmethod
    def of(cls, dataset: Dataset) -> "Statistics":
        samples, between = dataset.samples, None
        if len(samples) > 1:
            between = _anova(
                np.vstack([sample.old for sample in samples]),
                condition=np.concatenate([[each.condition] * len(each) for each in samples]),
                group=np.concatenate([sample.groups for sample in samples]),
            )
        moments = dataset.design.moments
        return cls(dataset, {each.condition: _infer(each, moments) for each in samples}, between)

    def as_json(self) -> dict[str, Any]:
        """The primary condition stands at the top level."""
        dataset = self.dataset
        conditions = {
            sample.condition: {"participants": len(sample)}
            | {name: each.as_json() for name, each in self.by_condition[sample.condition].items()}
            for sample in dataset.samples
        }
        content = {
            "format": FORMAT,
            "note": "Type III. Contrast estimate: earlier minus later, on unweighted group means; "
            "its MSe is on the orthonormal scale.",
            "synthetic": dataset.synthetic,
            "moments": dataset.design.moments,
            **next(iter(conditions.values()), {"participants": 0}),
        }
        if (between := self.between_conditions) is not None:
            content["conditions"] = conditions
            content["between_conditions"] = (
                {"anova": between} if isinstance(between, dict) else {"not_tested": str(between)}
            )
        return content


def _infer(sample: Sample, moments: tuple[int, ...]) -> dict[str, Inference]:
    return {
        measure: Inference(
            means(scores, sample.groups),
            _anova(scores, group=sample.groups),
            dict(zip(pairwise(moments), neighbouring(scores, sample.groups), strict=True)),
        )
        for measure, scores in sample.recall.items()
    }


def _anova(scores: np.ndarray, **factors: np.ndarray) -> Anova:
    try:
        return mixed_anova(scores, factors)
    except NoTestError as reason:
        return reason
