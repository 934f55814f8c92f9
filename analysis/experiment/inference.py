"""The tests on a dataset, and statistics.json."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from analysis.experiment.hypotheses import Hypothesis, hypotheses
from analysis.scores.dataset import Dataset, Sample
from analysis.scores.trials import recalls_in
from analysis.statistics.anova import Effect, NoTestError, mixed_anova
from analysis.statistics.contrasts import ContrastTest, weighted
from analysis.statistics.layout import Layout
from analysis.statistics.means import Means, means_where_tested
from analysis.statistics.mixed_model import LogOdds, MixedModel, fit_mixed_model

FORMAT = 1
Anova = dict[str, Effect] | NoTestError
T = TypeVar("T")


@dataclass(frozen=True)
class Inference:
    """The tests on one measure of one condition.

    A test that cannot be made is replaced by its reason.
    """

    means: Means
    anova: Anova
    contrasts: dict[tuple[int, int], ContrastTest | NoTestError]

    def as_json(self) -> dict[str, Any]:
        contrasts = {
            f"{first}_vs_{second}": each for (first, second), each in self.contrasts.items()
        }
        tests = {"anova": self.anova, **contrasts}
        return {
            "marginal_means": _with_nulls(self.means.value),
            "standard_errors": _with_nulls(self.means.se),
            "anova": self.anova if isinstance(self.anova, dict) else {},
            "contrasts": {
                k: v._asdict() for k, v in contrasts.items() if isinstance(v, ContrastTest)
            },
            "not_tested": {k: str(v) for k, v in tests.items() if isinstance(v, NoTestError)},
        }


class HypothesisResult(NamedTuple):
    hypothesis: Hypothesis
    scores: ContrastTest | NoTestError
    answers: LogOdds | NoTestError

    def as_json(self) -> dict[str, Any]:
        tests = {"scores": self.scores, "answers": self.answers}
        return {"is": self.hypothesis.wording, "predicted": self.hypothesis.expect or None} | {
            name: {"not_tested": str(test)} if isinstance(test, NoTestError) else test._asdict()
            for name, test in tests.items()
        }


@dataclass(frozen=True)
class Statistics:
    dataset: Dataset
    by_condition: dict[str, dict[str, Inference]]  # and then by measure
    between_conditions: Anova | None  # on old recall, where there are several
    mixed_model: MixedModel | NoTestError
    outcomes: list[HypothesisResult]

    @classmethod
    def of(cls, dataset: Dataset) -> "Statistics":
        if not (samples := dataset.samples):
            return cls(dataset, {}, None, NoTestError("there are no participants"), [])
        moments = dataset.design.moments
        scores, layout = _stacked(samples, "old_recall", moments)
        recalls = recalls_in(dataset.trials)
        recalls["condition"] = recalls.condition.map(dataset.shown)
        model = _attempt(fit_mixed_model, recalls, layout.df)
        outcomes = [
            HypothesisResult(
                each,
                _attempt(weighted, scores, layout, each.weights),
                model if isinstance(model, NoTestError) else _attempt(model.contrast, each.weights),
            )
            for each in hypotheses(dataset)
        ]
        between = None
        if samples[1:]:
            levels = [dataset.levels(each.condition) for each in samples]
            factors = {
                name: np.array([own[name] for own in levels])[layout.condition]
                for name in levels[0]
            }
            between = _attempt(_anova, scores, layout, factors)
        by_condition = {
            each.condition: {measure: _infer(each, measure, moments) for measure in each.recall}
            for each in samples
        }
        return cls(dataset, by_condition, between, model, outcomes)

    def as_json(self) -> dict[str, Any]:
        """The primary condition stands at the top level."""
        dataset, model = self.dataset, self.mixed_model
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
            "pilot": dataset.pilot,
            "moments": dataset.design.moments,
            **next(iter(conditions.values()), {"participants": 0}),
            "hypotheses": {each.hypothesis.name: each.as_json() for each in self.outcomes},
            "mixed_model": {"not_tested": str(model)}
            if isinstance(model, NoTestError)
            else {"formula": model.formula, "sd": model.sd, "log_likelihood": model.log_likelihood},
        }
        if (between := self.between_conditions) is not None:
            content["conditions"] = conditions
            content["between_conditions"] = (
                {"anova": between} if isinstance(between, dict) else {"not_tested": str(between)}
            )
        return content


def _stacked(
    samples: Sequence[Sample], measure: str, moments: Sequence[int]
) -> tuple[np.ndarray, Layout]:
    scores = np.vstack([each.recall[measure] for each in samples])
    condition = np.repeat(np.arange(len(samples)), [*map(len, samples)])
    groups = np.concatenate([each.groups for each in samples])
    names = [each.condition for each in samples]
    return scores, Layout(names, moments, condition, groups, ~np.isnan(scores))


def _infer(sample: Sample, measure: str, moments: tuple[int, ...]) -> Inference:
    scores, layout = _stacked([sample], measure, moments)
    own = [moment for moment, tested in zip(moments, layout.tested.T, strict=True) if tested.any()]
    contrasts = {
        (earlier, later): _attempt(
            weighted,
            scores,
            layout,
            {(sample.condition, earlier): 1, (sample.condition, later): -1},
        )
        for earlier, later in pairwise(own)
    }
    anova = _attempt(_anova, scores, layout, {})
    return Inference(means_where_tested(scores, sample.groups), anova, contrasts)


def _anova(
    scores: np.ndarray, layout: Layout, factors: Mapping[str, np.ndarray]
) -> dict[str, Effect]:
    """Moment is within participants if all had every test, and between them if each had one."""
    rows, columns = layout.tested.any(axis=1), layout.tested.any(axis=0)
    scores, tested = scores[rows][:, columns], layout.tested[rows][:, columns]
    factors = {name: levels[rows] for name, levels in {**factors, "group": layout.group}.items()}
    if tested.all():
        return mixed_anova(scores, factors)
    if (tested.sum(axis=1) == 1).all():
        return mixed_anova(scores[tested][:, None], factors | {"moment": tested.argmax(axis=1)})
    raise NoTestError("the conditions were tested on different schedules")


def _attempt(test: Callable[..., T], *arguments: Any) -> T | NoTestError:
    try:
        return test(*arguments)
    except NoTestError as reason:
        return reason


def _with_nulls(values: np.ndarray) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]
