"""The keys of statistics.json that belong to the paper's kind of experiment."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from analysis.experiment.inference import OutcomeResults
from analysis.paper.dataset import RecallDataset, Sample
from analysis.statistics.contrasts import ContrastTest
from analysis.statistics.layout import NoTestError
from analysis.statistics.means import means_where_tested
from human_exp.protocol.description import Contrast, Selection

_NOTE = (
    "Type III. Contrast estimate: earlier minus later, on unweighted group means; its MSe is on "
    "the orthonormal scale."
)


def recall_statistics(
    dataset: RecallDataset, outcomes: Mapping[str, OutcomeResults]
) -> dict[str, Any]:
    """Return the keys that the paper's kind of experiment adds to statistics.json.

    They are a note, the moments, and the primary condition's participants, means, ANOVAs and
    changes. With several conditions, `conditions` has those of each, and `between_conditions` the
    ANOVA of old recall over all.
    """
    conditions = {
        sample.condition: {"participants": len(sample)}
        | {measure: _measure_json(dataset, sample, measure) for measure in sample.recall}
        for sample in dataset.samples
    }
    content: dict[str, Any] = {"note": _NOTE, "moments": dataset.moments}
    content |= next(iter(conditions.values()), {})
    if len(conditions) > 1:
        content |= {"conditions": conditions}
        content |= {"between_conditions": _between_conditions(dataset, outcomes["old_recall"])}
    return content


def condition_results(dataset: RecallDataset, sample: Sample, measure: str) -> OutcomeResults:
    """Return the results of one measure, such as old_recall, in one condition alone."""
    only: Selection = {"condition": (sample.condition,)} if sample.condition else {}
    return OutcomeResults(dataset, dataset.scores_of(dataset.description.outcome(measure), only))


def changes(results: OutcomeResults) -> dict[tuple[str, str], ContrastTest | NoTestError]:
    """Test an outcome at each moment less that at the next, by the pair (earlier, later).

    A test that cannot be made is replaced by a `NoTestError` with the reason.
    """
    name = results.scores.outcome.name
    return {
        pair: results.test(Contrast(name="", outcome=name, levels={"moment": pair})).scores
        for pair in pairwise(results.scores.factors["moment"].levels)
    }


def _measure_json(dataset: RecallDataset, sample: Sample, measure: str) -> dict[str, Any]:
    """Return the means, ANOVA and changes of one measure in one condition, for the JSON file.

    "not_tested" has the reason for each test that could not be made.
    """
    results = condition_results(dataset, sample, measure)
    is_used = np.isin(sample.participants, results.scores.participants)
    means = means_where_tested(sample.recall[measure][is_used], sample.groups[is_used])
    contrasts = {
        f"{earlier}_vs_{later}": test for (earlier, later), test in changes(results).items()
    }
    tests = {"anova": results.anova, **contrasts}
    return {
        "marginal_means": means.value.tolist(),
        "standard_errors": means.se.tolist(),
        "anova": results.anova if isinstance(results.anova, dict) else {},
        "contrasts": {
            name: test._asdict()
            for name, test in contrasts.items()
            if isinstance(test, ContrastTest)
        },
        "not_tested": {
            name: str(test) for name, test in tests.items() if isinstance(test, NoTestError)
        },
    }


def _between_conditions(dataset: RecallDataset, old: OutcomeResults) -> dict[str, Any]:
    """Return old recall's ANOVA over all conditions under "anova", or why not under "not_tested".

    If a single factor makes the conditions, it is renamed "condition".
    """
    if isinstance(old.anova, NoTestError):
        return {"not_tested": str(old.anova)}
    renamed = {dataset.conditions[0].name: "condition"} if len(dataset.conditions) == 1 else {}
    return {
        "anova": {
            ":".join(renamed.get(factor, factor) for factor in name.split(":")): effect
            for name, effect in old.anova.items()
        }
    }
