"""The means and tests that a dataset's description asks for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from analysis.scores.cells import CellScores
from analysis.scores.dataset import Dataset
from analysis.statistics.anova import Effect, anova
from analysis.statistics.ceilings import Limits
from analysis.statistics.contrasts import ContrastTest, contrast_on_scores
from analysis.statistics.layout import NoTestError
from analysis.statistics.log_odds import LogOdds, contrast_on_answers
from analysis.statistics.means import Means, means_where_tested
from human_exp.protocol.description import Contrast, Factor, Selection

Anova = dict[str, Effect] | NoTestError  # a test that cannot be made is replaced by its reason
T = TypeVar("T")

_STRICT = {"correct": "correct_strict"}  # the column of exact matches, beside a lenient score's
_MOST_PAIRED, _MOST_NEIGHBOURED = 4, 6  # levels


class CellMean(NamedTuple):
    """The mean at one combination of levels. An error or interval is NaN where there is none."""

    levels: dict[str, str]  # of the factors that are compared
    scores: np.ndarray  # (participants,)
    participants: np.ndarray  # their rows in the outcome's scores
    mean: float
    se: float
    ci: tuple[float, float]
    ci_within: tuple[float, float]  # Cousineau and Morey's, for comparisons within participants


class ContrastResult(NamedTuple):
    contrast: Contrast
    scores: ContrastTest | NoTestError
    answers: LogOdds | NoTestError


@dataclass(frozen=True)
class OutcomeResults:
    """The means and tests of one outcome, each worked out when it is first asked for."""

    dataset: Dataset
    scores: CellScores
    contrasts: tuple[Contrast, ...] = ()

    @property
    def factors(self) -> dict[str, Factor]:
        """All that are described. Those of this outcome have the levels that it has."""
        return self.dataset.description.factors | self.scores.factors

    @cached_property
    def means(self) -> list[CellMean]:
        """Counterbalancing groups count equally in each."""
        scores, layout, found = self.scores, self.scores.layout, []
        limits, names = scores.limits or (-np.inf, np.inf), [f.name for f in scores.compared]
        is_balancing = [name in layout.counterbalancing for name in layout.between]
        groups = np.unique(layout.codes[:, is_balancing], axis=0, return_inverse=True)[1].ravel()
        for people in self._conditions:
            values, between = scores.values[people], scores.levels_of(people[0])
            plain = means_where_tested(values, groups[people])
            # Cousineau's scores: each participant's own mean is replaced by that of everyone.
            centred = values - np.nanmean(values, axis=1, keepdims=True) + np.nanmean(values)
            cells = int(layout.tested[people].sum(axis=1).min())
            scale = np.sqrt(cells / (cells - 1)) if cells > 1 else np.nan
            within = plain._replace(se=scale * means_where_tested(centred, groups[people]).se)
            ci, ci_within = (_intervals(each, limits) for each in (plain, within))
            for cell in np.flatnonzero(~np.isnan(plain.value)):
                levels, own = between | layout.cells[cell], people[layout.tested[people, cell]]
                found.append(
                    CellMean(
                        {name: levels[name] for name in names},
                        scores.values[own, cell],
                        own,
                        float(plain.value[cell]),
                        float(plain.se[cell]),
                        (ci[cell][0], ci[cell][1]),
                        (ci_within[cell][0], ci_within[cell][1]),
                    )
                )
        return found

    @property
    def is_repeated(self) -> bool:
        """Whether every participant has several cells."""
        return bool((self.scores.layout.tested.sum(axis=1) > 1).all())

    @cached_property
    def anova(self) -> Anova:
        return attempt(anova, self.scores.values, self.scores.layout, self.scores.limits)

    @cached_property
    def by_condition(self) -> list[tuple[dict[str, str], "OutcomeResults"]]:
        """Each condition alone, if they were tested on different schedules and share no ANOVA."""
        scores, found = self.scores, []
        if len(np.unique(scores.layout.strata.tested, axis=0)) < 2:
            return []
        for people in self._conditions:
            own = scores.levels_of(people[0])
            levels = {f.name: own[f.name] for f in scores.compared if f.name in own}
            only: Selection = {
                scores.factors[name].column: (level,) for name, level in levels.items()
            }
            alone = self.dataset.scores_of(scores.outcome, only)
            found.append((levels, OutcomeResults(self.dataset, alone)))
        return found

    @cached_property
    def tested(self) -> list[ContrastResult]:
        return [self.test(contrast) for contrast in self.contrasts]

    @cached_property
    def strict(self) -> "OutcomeResults | None":
        """The same with only exact answers as right, where that changes any."""
        outcome, trials = self.scores.outcome, self.dataset.trials
        if (column := _STRICT.get(outcome.column)) not in trials:
            return None
        lenient, exact = (
            trials[name].to_numpy(float, na_value=np.nan)[self.scores.rows]
            for name in (outcome.column, column)
        )
        if np.isnan(exact).any() or np.array_equal(lenient, exact):
            return None
        scores = self.dataset.scores_of(outcome.model_copy(update={"column": column}))
        return OutcomeResults(self.dataset, scores, self.contrasts)

    def test(self, contrast: Contrast) -> ContrastResult:
        scores, terms = self.scores, contrast.terms
        on_scores = attempt(contrast_on_scores, scores.values, scores.layout, terms, scores.limits)
        if scores.outcome.kind != "binary":
            reason = NoTestError("it needs single answers, and there are only scores")
            return ContrastResult(contrast, on_scores, reason)
        answers = attempt(contrast_on_answers, scores.values, scores.answers, scores.layout, terms)
        return ContrastResult(contrast, on_scores, answers)

    def mean_at(self, levels: dict[str, str]) -> float:
        """The unweighted mean at these levels of some factors."""
        layout = self.scores.layout
        return float(layout.weighted_sum(self.scores.values, layout.shares(levels)).mean.value)

    @property
    def _conditions(self) -> list[np.ndarray]:
        """The rows of the participants in each condition."""
        strata = self.scores.layout.strata
        conditions = strata.condition[strata.of]
        return [np.flatnonzero(conditions == condition) for condition in np.unique(conditions)]


def infer(dataset: Dataset) -> dict[str, OutcomeResults]:
    """The results of each outcome that has scores. With no contrast stated, some are explored."""
    stated, results = dataset.description.contrasts, {}
    for name, scores in dataset.scores.items():
        if len(scores.layout):
            own = (each for each in stated if each.outcome == name) if stated else _explore(scores)
            results[name] = OutcomeResults(dataset, scores, tuple(own))
    return results


def attempt(test: Callable[..., T], *arguments: Any) -> T | NoTestError:
    try:
        return test(*arguments)
    except NoTestError as reason:
        return reason


def _intervals(means: Means, limits: Limits) -> list[list[float]]:
    """People who are all alike give no interval, since one of no width would claim certainty."""
    return np.where(means.se > 0, means.interval(*limits), np.nan).T.tolist()


def _explore(scores: CellScores) -> Iterator[Contrast]:
    """Differences between the levels of each factor, and the interactions of those with two."""
    outcome = scores.outcome.name
    for factor in scores.compared:
        for earlier, later in _pairs(factor):
            name = f"{factor.name}={later},{earlier}"
            yield Contrast(name=name, outcome=outcome, levels={factor.name: (later, earlier)})
    for pair in combinations((each for each in scores.compared if len(each.levels) == 2), 2):
        levels = {factor.name: factor.levels[::-1] for factor in pair}
        name = ":".join(f"{factor}={','.join(own)}" for factor, own in levels.items())
        yield Contrast(name=name, outcome=outcome, levels=levels)


def _pairs(factor: Factor) -> list[tuple[str, str]]:
    if len(factor.levels) <= _MOST_PAIRED:
        return list(combinations(factor.levels, 2))
    if len(factor.levels) <= _MOST_NEIGHBOURED:
        return list(pairwise(factor.levels))
    return [(factor.levels[0], factor.levels[-1])]
