"""The content of statistics.json."""

import math
from dataclasses import dataclass
from typing import Any

from analysis.experiment.inference import Anova, ContrastResult, OutcomeResults
from analysis.experiment.wording import contrast_wording
from analysis.paper.dataset import RecallDataset
from analysis.paper.statistics import recall_statistics
from analysis.scores.dataset import Dataset
from analysis.statistics.layout import NoTestError

FORMAT = 1


@dataclass(frozen=True)
class Statistics:
    """The results of each outcome."""

    dataset: Dataset
    outcomes: dict[str, OutcomeResults]

    def as_json(self) -> dict[str, Any]:
        """Return the content of statistics.json, with None for a number that does not exist."""
        dataset = self.dataset
        outcomes = {name: _outcome_json(results) for name, results in self.outcomes.items()}
        stated = {(contrast.outcome, contrast.name) for contrast in dataset.description.contrasts}
        content = {
            "format": FORMAT,
            "synthetic": dataset.synthetic,
            "pilot": dataset.pilot,
            "participants": len(dataset.participants),
            "outcomes": outcomes,
            "hypotheses": {
                name: contrast
                for outcome, entry in outcomes.items()
                for name, contrast in entry["contrasts"].items()
                if (outcome, name) in stated
            },
        }
        if isinstance(dataset, RecallDataset):
            content |= recall_statistics(dataset, self.outcomes)
        return _with_nulls(content)


def _outcome_json(results: OutcomeResults) -> dict[str, Any]:
    """Return one outcome's part of statistics.json: its design, counts, means and tests.

    It also has each condition's own ANOVA and the same under strict scoring, where those apply.
    """
    scores = results.scores
    content = {
        "kind": scores.outcome.kind,
        "between": scores.layout.between,
        "within": scores.layout.within,
        "participants": len(scores.layout),
        "answers": int(scores.answers.sum()),
        "missing_answers": scores.missing,
        "left_out": scores.incomplete,
        "means": [
            {"levels": cell.levels, "n": len(cell.scores)}
            | {name: getattr(cell, name) for name in ("mean", "se", "ci", "ci_within")}
            for cell in results.means
        ],
        **_anova_json(results.anova),
        "contrasts": {
            result.contrast.name: _contrast_json(result, results) for result in results.tested
        },
    }
    if results.by_condition:
        content["by_condition"] = [
            {"levels": levels, **_anova_json(condition.anova)}
            for levels, condition in results.by_condition
        ]
    if results.strict:
        content["strict"] = _outcome_json(results.strict)
    return content


def _anova_json(anova: Anova) -> dict[str, Any]:
    """Return the keys `anova` and `not_tested`, with the effects or the reason for none."""
    if isinstance(anova, NoTestError):
        return {"anova": {}, "not_tested": {"anova": str(anova)}}
    return {"anova": anova, "not_tested": {}}


def _contrast_json(result: ContrastResult, results: OutcomeResults) -> dict[str, Any]:
    """Return one contrast's part of statistics.json: what it compares, its prediction and tests.

    The tests are on the scores and on single answers. One that could not be made has the reason.
    """
    contrast, tests = result.contrast, {"scores": result.scores, "answers": result.answers}
    return {
        "is": contrast_wording(contrast, results.factors),
        "levels": contrast.levels,
        "predicted": contrast.expect,
    } | {
        name: {"not_tested": str(test)} if isinstance(test, NoTestError) else test._asdict()
        for name, test in tests.items()
    }


def _with_nulls(content: Any) -> Any:
    """Return a copy of nested dicts and lists with None for each NaN, since JSON has no NaN."""
    if isinstance(content, dict):
        return {key: _with_nulls(value) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [*map(_with_nulls, content)]
    return None if isinstance(content, float) and math.isnan(content) else content
