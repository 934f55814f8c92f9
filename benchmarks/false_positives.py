"""How often each test of the report is significant when there is nothing to find, and its power.

    python benchmarks/false_positives.py [--studies 2000] [--all]

The studies are made up. Each recall has four answers, people differ, and so do the sequences that
the test orders rotate. It prints the worst rate of each test in each design, or with --all every
rate, and exits with status 1 if a test that decides a sentence passes 6.5%.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize
from scipy.special import expit

from analysis.statistics.anova import corrected_p, f_tests, is_significant, is_withheld
from analysis.statistics.ceilings import rests_on_a_limit
from analysis.statistics.layout import Layout
from analysis.statistics.log_odds import log_odds_contrast, rests_on_few_answers
from analysis.statistics.means import ALPHA
from human_exp.protocol.description import Contrast
from human_exp.protocol.squares import balanced_square

LIMIT = 0.065
POSITIONS = 4
MEANS = 0.3, 0.55, 0.8, 0.95
DROPS = (0.5, 0.3), (0.65, 0.45), (0.85, 0.65), (0.95, 0.8)
EASE = np.array([-0.4, -0.1, 0.1, 0.4])  # of the sequences, in log odds
PERSON_SD = 0.8

# Each takes the log odds of recalls, and returns the share of right answers in each.
Dependence = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def independent(log_odds, generator):
    return generator.binomial(POSITIONS, expit(log_odds)) / POSITIONS


def chained(log_odds, generator):
    """After an error, the log odds of the next answer are lower by 5."""
    last, right = np.ones(log_odds.shape, bool), 0
    for _ in range(POSITIONS):
        last = generator.random(log_odds.shape) < expit(log_odds - 5 * ~last)
        right = right + last
    return right / POSITIONS


def all_or_none(log_odds, generator):
    return 1.0 * (generator.random(log_odds.shape) < expit(log_odds))


def expected_share(dependence, log_odds):
    if dependence is not chained:
        return expit(log_odds)
    right, total = 1, 0
    for _ in range(POSITIONS):
        right = right * expit(log_odds) + (1 - right) * expit(log_odds - 5)
        total = total + right
    return total / POSITIONS


@cache
def intercept(dependence, mean, has_orders):
    """The log odds at which the true mean over people and sequences is `mean`."""
    people, weights = np.polynomial.hermite_e.hermegauss(40)
    shifts = PERSON_SD * people + EASE[:, None] * has_orders

    def gap(log_odds):
        shares = expected_share(dependence, log_odds + shifts)
        return np.average(shares.mean(axis=0), weights=weights) - mean

    return optimize.brentq(gap, -10, 10)


class Design(NamedTuple):
    """`sizes` has a row for each condition, with the size of each of its test orders."""

    name: str
    sizes: list[list[int]]
    times: int

    @property
    def layout(self) -> Layout:
        conditions, orders = np.shape(self.sizes)
        codes = np.repeat([*np.ndindex(conditions, orders)], np.ravel(self.sizes), axis=0)
        between = {"condition": tuple("abc"[:conditions]), "order": tuple("1234"[:orders])}
        tested = np.ones((len(codes), self.times), bool)
        within = {"time": tuple("1234"[: self.times])}
        return Layout(between, within, codes, tested, frozenset(["order"]))

    @property
    def contrasts(self) -> dict[str, dict[str, tuple[str, ...]]]:
        change, groups = {"time": ("2", "1")}, {"condition": ("a", "b")}
        if len(self.sizes) == 1:
            return {"within": change}
        if self.times == 1:
            return {"between": groups}
        return {
            "within": change,
            "between": groups,
            "simple effect": groups | {"time": ("2",)},
            "interaction": groups | change,
        }


PAPER = Design("4 orders, 32 people", [[8, 8, 8, 8]], 4)
DESIGNS = [
    Design("4 orders, 12 people", [[3, 3, 3, 3]], 4),
    PAPER,
    Design("4 orders of 5 to 11", [[5, 7, 9, 11]], 4),
    Design("4 orders, 64 people", [[16, 16, 16, 16]], 4),
    Design("4 and 8 people", [[4], [8]], 4),
    Design("6 and 6 people", [[6], [6]], 4),
    Design("16 and 32, in 4 orders", [[4, 4, 4, 4], [8, 8, 8, 8]], 4),
    Design("32 and 32 people", [[32], [32]], 4),
    Design("8 and 24, tested once", [[8], [24]], 1),
    Design("16 and 48, tested once", [[16], [48]], 1),
    Design("8, 16 and 24 people", [[8], [16], [24]], 2),
]


def simulate(design, dependences, means, studies, generator):
    """Scores (studies, participants, times). The first condition has the first dependence."""
    layout, has_orders = design.layout, len(design.sizes[0]) > 1
    ease = EASE[np.array(balanced_square(4, 4))[layout.codes[:, 1], : design.times] - 1]
    log_odds = generator.normal(0, PERSON_SD, (studies, len(layout), 1)) + ease * has_orders
    scores = np.empty(log_odds.shape)
    is_first = layout.codes[:, 0] == 0
    for own, dependence in zip((is_first, ~is_first), dependences, strict=True):
        levels = [intercept(dependence, mean, has_orders) for mean in means]
        scores[:, own] = dependence(log_odds[:, own] + levels, generator)
    return scores


def contrast_rates(design, scores) -> Iterator[tuple[str, float, float]]:
    """Each test's name, how often it is significant, and how often it is withheld.

    These are the steps of `contrast_on_scores` and `contrast_on_answers`, for all studies at once.
    """
    layout, answers = design.layout, np.full(scores.shape[1:], POSITIONS)
    for name, levels in design.contrasts.items():
        terms = Contrast(name=name, outcome="", levels=levels).terms
        weights = sum(sign * layout.shares(at) for sign, at in terms)
        on_scores = layout.weighted_sum(scores, weights)
        on_answers = log_odds_contrast(scores, answers, layout, terms)
        for kind, p, is_unsure in [
            ("scores", on_scores.mean.p, rests_on_a_limit(scores, layout, weights, (0, 1))),
            ("answers", on_answers.mean.p, rests_on_few_answers(scores, layout, terms)),
        ]:
            withheld = np.isnan(p) | ((p < ALPHA) & is_unsure)
            yield f"{kind}: {name}", np.mean((p < ALPHA) & ~withheld), withheld.mean()


def anova_rates(design, scores) -> Iterator[tuple[str, float, float]]:
    """The effects of test order are left out, since the sequences do differ."""
    for name, effect, _ in f_tests(scores, design.layout, (0, 1)):
        if "order" not in name:
            has_none = np.isnan(effect["F"])
            yield f"ANOVA's F: {name}", np.mean(corrected_p(effect) < ALPHA), has_none.mean()
            withheld = has_none | is_withheld(effect)
            yield f"ANOVA as drafted: {name}", is_significant(effect).mean(), withheld.mean()


def false_positives(studies, generator):
    rows = []
    for design, mean in product(DESIGNS, MEANS):
        pairs = [(each, each) for each in (independent, chained, all_or_none)]
        if len(design.sizes) > 1:  # unequal variances, either way round
            pairs += [(all_or_none, independent), (independent, all_or_none)]
        for pair in pairs:
            scores = simulate(design, pair, [mean] * design.times, studies, generator)
            case = f"{' and '.join(dict.fromkeys(each.__name__ for each in pair))}, {mean:.0%}"
            rates = *contrast_rates(design, scores), *anova_rates(design, scores)
            rows += [(test, design.name, case, *rest) for test, *rest in rates]
    return pd.DataFrame(rows, columns=["test", "design", "case", "significant", "withheld"])


def power(studies, generator):
    rows = []
    for dependence, (first, later) in product((independent, chained, all_or_none), DROPS):
        scores = simulate(PAPER, [dependence] * 2, [first, *[later] * 3], studies, generator)
        (_, on_scores, _), (_, on_answers, withheld) = contrast_rates(PAPER, scores)
        case = f"{dependence.__name__}, {first:.0%} to {later:.0%}"
        rows.append((case, on_scores, on_answers, withheld))
    return pd.DataFrame(rows, columns=["a true drop, 32 people", "scores", "answers", "withheld"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    parser.add_argument("--all", action="store_true", help="print every case")
    options, generator = parser.parse_args(), np.random.default_rng(1)
    found = false_positives(options.studies, generator)
    worst = found.loc[found.groupby(["test", "design"], sort=False).significant.idxmax()]
    summary = found.groupby("test").agg(
        cases=("case", "size"),
        mean=("significant", "mean"),
        worst=("significant", "max"),
        withheld=("withheld", "mean"),
    )
    shown = (found if options.all else worst).sort_values("test", kind="stable")
    for table in shown, summary.reset_index(), power(options.studies, generator):
        print(table.to_string(index=False, float_format="{:.1%}".format), end="\n\n")
    sys.exit(int(summary.worst[~summary.index.str.startswith("ANOVA's F")].max() > LIMIT))


if __name__ == "__main__":
    main()
