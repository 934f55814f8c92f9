import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.experiment.report import analyze
from analysis.scores.sources import open_scores
from analysis.statistics import paper
from analysis.statistics.anova import NoTestError, mixed_anova
from analysis.statistics.contrasts import contrast

ANOVA, SAMPLES = Path(__file__).with_name("anova"), Path(__file__).parents[1] / "samples"


def leaves(tree, path=()):
    if isinstance(tree, dict | list | tuple):
        for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(value, (*path, key))
    else:
        yield path, tree


@pytest.mark.parametrize("name", ["balanced", "unbalanced"])
def test_every_number_is_that_of_r(rsrn, name):
    assert rsrn("analyze", ANOVA / f"{name}.csv", "--out", "out").status == 0
    ours = dict(leaves(json.loads(Path("out/statistics.json").read_text())["old_recall"]))
    theirs = dict(leaves(json.loads((ANOVA / f"{name}.json").read_text())["old_recall"]))
    assert len(theirs) == 60
    assert {key: ours[key] for key in theirs} == pytest.approx(theirs, rel=1e-9)


def test_two_conditions_give_what_the_r_script_printed():
    """The figures are from afex 1.2.1, run on the sample by the script that `analyze` writes."""
    ours = analyze(open_scores(SAMPLES / "scores.csv")).statistics.as_json()
    between = ours["between_conditions"]["anova"]
    assert between["condition"]["F"] == pytest.approx(10.75785, abs=1e-5)
    assert between["condition:moment"]["p_gg"] == pytest.approx(0.0070077, abs=1e-7)
    assert between["condition:group:moment"]["F"] == pytest.approx(1.00292, abs=1e-5)
    assert between["moment"]["mauchly_p"] == pytest.approx(0.400401, abs=1e-6)
    assert ours["new_recall"]["anova"]["moment"]["F"] == pytest.approx(102.82326, abs=1e-5)
    control = ours["conditions"]["control"]["old_recall"]
    assert control["anova"]["moment"]["hf_epsilon"] == pytest.approx(1.1504815, abs=1e-7)
    assert control["anova"]["moment"]["p_hf"] == pytest.approx(0.4177408, abs=1e-7)
    assert control["contrasts"]["1_vs_5"]["F"] == pytest.approx(0.54872329, abs=1e-8)


def test_the_stored_formats_keep_their_keys_and_values():
    ours = dict(leaves(analyze(open_scores(SAMPLES / "scores.csv")).statistics.as_json()))
    stored = dict(leaves(json.loads((SAMPLES / "scores-statistics.json").read_text())))
    assert {key: ours[key] for key in stored} == pytest.approx(stored)


def test_under_a_true_null_the_drop_test_rejects_one_time_in_twenty():
    """Skewed scores in quarters, unequal groups, and sequences that differ in difficulty."""
    generator, studies = np.random.default_rng(1), 4000
    groups = np.repeat(range(4), [8, 6, 7, 8])
    difficulty = np.array([0, 0.05, 0.1, 0.2])[np.c_[groups, (groups + 1) % 4]]
    rejected = 0
    for _ in range(studies):
        chance = generator.uniform(0.7, 1, (len(groups), 1)) - difficulty
        scores = generator.binomial(4, chance) / 4
        rejected += contrast(*scores.T, groups).p < 0.05
    assert rejected / studies == pytest.approx(0.05, abs=3 * (0.05 * 0.95 / studies) ** 0.5)


@given(st.integers(0, 1000), st.integers(3, 40), st.floats(-1, 1))
def test_with_one_group_a_contrast_is_a_paired_t_test(seed, count, shift):
    earlier, later = np.random.default_rng(seed).normal([[shift], [0]], 0.3, (2, count))
    ours, theirs = contrast(earlier, later, np.zeros(count)), stats.ttest_rel(earlier, later)
    assert (ours.t, ours.p, *ours.ci) == pytest.approx((*theirs, *theirs.confidence_interval()))
    tails = stats.nct.cdf(ours.t, count - 1, np.array(ours.dz_ci) * count**0.5)
    assert tails == pytest.approx([0.975, 0.025], abs=1e-4)


@given(st.integers(0, 1000), st.lists(st.integers(2, 6), min_size=1, max_size=5))
def test_with_two_moments_the_anova_is_the_contrast_in_any_order(seed, sizes):
    generator = np.random.default_rng(seed)
    groups = generator.permutation(np.repeat(range(len(sizes)), sizes))
    scores = generator.random((len(groups), 2))
    moment, change = mixed_anova(scores, {"group": groups})["moment"], contrast(*scores.T, groups)
    assert (moment["F"], moment["MSe"]) == pytest.approx((change.F, change.MSe))


def test_a_huge_effect_still_has_an_interval():
    changes = 0.75 + np.random.default_rng(1).normal(0, 0.01, 1200)
    result = contrast(changes, np.zeros(1200), np.arange(1200) % 4)
    assert 0.9 * result.dz < result.dz_ci[0] < result.dz < result.dz_ci[1] < 1.1 * result.dz


def test_an_empty_combination_of_factors_has_no_test():
    factors = {"condition": np.repeat([0, 0, 1], 3), "group": np.repeat([0, 1, 0], 3)}
    with pytest.raises(NoTestError, match="combination of condition and group"):
        mixed_anova(np.random.default_rng(1).random((9, 4)), factors)


def test_the_derived_changes_give_back_the_printed_error_terms():
    for change in paper.DROP, paper.RISE:
        assert round(change.sd**2 / 2, 2) == change.MSe
