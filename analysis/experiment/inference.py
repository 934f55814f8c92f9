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
    """A contrast's tests on the scores and on single answers, or why there are none."""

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
        """All the described factors. Those of this outcome have only the levels that it has."""
        return self.dataset.description.factors | self.scores.factors

    @cached_property
    def means(self) -> list[CellMean]:
        """The mean, standard error and intervals of each cell, in each condition that has it.

        Counterbalancing groups count equally.
        """
        scores, layout, found = self.scores, self.scores.layout, []
        limits = scores.limits or (-np.inf, np.inf)
        names = [factor.name for factor in scores.compared]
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
            ci, ci_within = (_intervals(means, limits) for means in (plain, within))
            for cell in np.flatnonzero(~np.isnan(plain.value)):
                levels, rows = between | layout.cells[cell], people[layout.tested[people, cell]]
                found.append(
                    CellMean(
                        {name: levels[name] for name in names},
                        scores.values[rows, cell],
                        rows,
                        float(plain.value[cell]),
                        float(plain.se[cell]),
                        (ci[cell][0], ci[cell][1]),
                        (ci_within[cell][0], ci_within[cell][1]),
                    )
                )
        return found

    @property
    def is_repeated(self) -> bool:
        """Whether every participant has a score in more than one cell."""
        return bool((self.scores.layout.tested.sum(axis=1) > 1).all())

    @cached_property
    def anova(self) -> Anova:
        """The effects of the ANOVA, or the reason why there is none."""
        return attempt(anova, self.scores.values, self.scores.layout, self.scores.limits)

    @cached_property
    def by_condition(self) -> list[tuple[dict[str, str], "OutcomeResults"]]:
        """Each condition's levels, paired with the results of its participants alone.

        The list is empty if all participants were tested in the same cells.
        """
        scores, found = self.scores, []
        if len(np.unique(scores.layout.strata.tested, axis=0)) < 2:
            return []
        for people in self._conditions:
            between = scores.levels_of(people[0])
            levels = {
                factor.name: between[factor.name]
                for factor in scores.compared
                if factor.name in between
            }
            only: Selection = {
                scores.factors[name].column: (level,) for name, level in levels.items()
            }
            alone = self.dataset.scores_of(scores.outcome, only)
            found.append((levels, OutcomeResults(self.dataset, alone)))
        return found

    @cached_property
    def tested(self) -> list[ContrastResult]:
        """The tests of each of its contrasts, on the scores and on single answers."""
        return [self.test(contrast) for contrast in self.contrasts]

    @cached_property
    def strict(self) -> "OutcomeResults | None":
        """The results with only exact answers counted as right.

        It is None if the trials have no complete strict score for this outcome, or if that changes
        no answer.
        """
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
        """Test a contrast on the scores and, if they are right or wrong, on the single answers.

        In the result, a test that cannot be made is replaced by a `NoTestError` with the reason.
        """
        scores, terms = self.scores, contrast.terms
        on_scores = attempt(contrast_on_scores, scores.values, scores.layout, terms, scores.limits)
        if scores.outcome.kind != "binary":
            reason = NoTestError("it needs single answers, and there are only scores")
            return ContrastResult(contrast, on_scores, reason)
        answers = attempt(contrast_on_answers, scores.values, scores.answers, scores.layout, terms)
        return ContrastResult(contrast, on_scores, answers)

    def mean_at(self, levels: dict[str, str]) -> float:
        """Return the unweighted mean at these levels of some factors.

        Raises `NoTestError` if nobody has a score in one of the cells that it spans.
        """
        layout = self.scores.layout
        return float(layout.weighted_sum(self.scores.values, layout.shares(levels)).mean.value)

    @property
    def _conditions(self) -> list[np.ndarray]:
        """For each condition, the indices of its participants among the rows of the scores."""
        strata = self.scores.layout.strata
        conditions = strata.condition[strata.of]
        return [np.flatnonzero(conditions == condition) for condition in np.unique(conditions)]


def infer(dataset: Dataset) -> dict[str, OutcomeResults]:
    """Return the results of each outcome that has scores, by its name.

    If the description states no contrast, exploratory ones are chosen.
    """
    stated, results = dataset.description.contrasts, {}
    for name, scores in dataset.scores.items():
        if len(scores.layout):
            contrasts = [contrast for contrast in stated if contrast.outcome == name]
            if not stated:
                contrasts = list(_exploratory_contrasts(scores))
            results[name] = OutcomeResults(dataset, scores, tuple(contrasts))
    return results


def attempt(test: Callable[..., T], *arguments: Any) -> T | NoTestError:
    """Call a test, and return its result or the `NoTestError` that it raises."""
    try:
        return test(*arguments)
    except NoTestError as reason:
        return reason


def _intervals(means: Means, limits: Limits) -> list[list[float]]:
    """Return each mean's 95% interval within the limits, or NaNs if its error is not above 0."""
    return np.where(means.se > 0, means.interval(*limits), np.nan).T.tolist()


def _exploratory_contrasts(scores: CellScores) -> Iterator[Contrast]:
    """Yield contrasts between pairs of each factor's levels, and then the 2 × 2 interactions.

    The interactions are those of every two factors with two levels. Counterbalancing is left out.
    """
    outcome = scores.outcome.name
    for factor in scores.compared:
        for earlier, later in _pairs_to_compare(factor):
            name = f"{factor.name}={later},{earlier}"
            yield Contrast(name=name, outcome=outcome, levels={factor.name: (later, earlier)})
    for pair in combinations((factor for factor in scores.compared if len(factor.levels) == 2), 2):
        levels = {factor.name: factor.levels[::-1] for factor in pair}
        name = ":".join(f"{factor}={','.join(pair)}" for factor, pair in levels.items())
        yield Contrast(name=name, outcome=outcome, levels=levels)


def _pairs_to_compare(factor: Factor) -> list[tuple[str, str]]:
    """Return the pairs of a factor's levels to contrast.

    Up to four levels give every pair, up to six give neighbours, and more give the first and last.
    """
    if len(factor.levels) <= _MOST_PAIRED:
        return list(combinations(factor.levels, 2))
    if len(factor.levels) <= _MOST_NEIGHBOURED:
        return list(pairwise(factor.levels))
    return [(factor.levels[0], factor.levels[-1])]
