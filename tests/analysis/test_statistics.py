import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis import analyze, open_scores
from analysis.experiment.inference import attempt
from analysis.paper import published as paper
from analysis.statistics.anova import anova
from analysis.statistics.contrasts import contrast_on_scores
from analysis.statistics.layout import Layout, NoTestError
from analysis.statistics.log_odds import contrast_on_answers
from tests.analysis.made_up import section, text_of, trials
from tests.manual import ROOT

ANOVA, SAMPLES = Path(__file__).with_name("anova"), Path(__file__).parents[1] / "samples"
CASES = Path(__file__).with_name("scores")
CHANGE = [(1, {"time": "0"}), (-1, {"time": "1"})]
DIFFERENCE = [(1, {"group": "0"}), (-1, {"group": "1"})]


def layout_of(groups, times=1, counterbalancing=False):
    between = {"group": tuple(map(str, np.unique(groups)))}
    within, tested = {"time": tuple(map(str, range(times)))}, np.ones((len(groups), times), bool)
    return Layout(
        between, within, np.c_[groups], tested, frozenset(between if counterbalancing else ())
    )


def change(scores, groups):
    return contrast_on_scores(scores, layout_of(groups, 2, counterbalancing=True), CHANGE)


def two_groups(first, second):
    return np.r_[first, second][:, None], layout_of(np.repeat([0, 1], [len(first), len(second)]))


def leaves(tree, path=()):
    if isinstance(tree, dict | list | tuple):
        for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(value, (*path, key))
    else:
        yield path, tree


@pytest.mark.parametrize("name", ["balanced", "unbalanced"])
def test_every_number_is_that_of_r(rsrn, name, blank_figures):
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


@given(st.integers(0, 1000), st.integers(3, 40), st.floats(-1, 1))
def test_with_one_group_a_contrast_is_a_paired_t_test(seed, count, shift):
    scores = np.random.default_rng(seed).normal([shift, 0], 0.3, (count, 2))
    ours, theirs = change(scores, np.zeros(count, int)), stats.ttest_rel(*scores.T)
    assert (ours.t, ours.p, *ours.ci) == pytest.approx((*theirs, *theirs.confidence_interval()))
    tails = stats.nct.cdf(ours.t, count - 1, np.array(ours.dz_ci) * count**0.5)
    assert tails == pytest.approx([0.975, 0.025], abs=1e-4)


@given(st.integers(0, 1000), st.integers(2, 30), st.integers(2, 30))
def test_analyze_compare_and_the_anova_all_use_welchs_test_between_groups(seed, few, many):
    generator = np.random.default_rng(seed)
    first, second = generator.normal(0, 0.35, few), generator.normal(0, 0.1, many)
    theirs, (scores, layout) = (
        stats.ttest_ind(first, second, equal_var=False),
        two_groups(first, second),
    )
    ours, effect = contrast_on_scores(scores, layout, DIFFERENCE), anova(scores, layout)["group"]
    assert (ours.t, ours.p, ours.df2) == pytest.approx((*theirs, theirs.df))
    assert (effect["p_welch"], effect["df2_welch"]) == pytest.approx((theirs.pvalue, theirs.df))
    assert ours.dz == pytest.approx(
        ours.estimate / np.mean([first.var(ddof=1), second.var(ddof=1)]) ** 0.5
    )


def test_a_contrast_between_conditions_does_not_pool_their_variance(tmp_path):
    """The small group varies most, which pooling would hide."""
    generator = np.random.default_rng(1)
    changes = np.r_[generator.normal(0, 0.15, 16), generator.normal(0, 0.04, 32)]
    table = pd.DataFrame(
        {"participant": range(48), "group": 1, "old_1": 0.5, "old_5": 0.5 + changes}
    )
    table.assign(condition=np.repeat(["new", "control"], [16, 32])).to_csv(
        tmp_path / "t.csv", index=False
    )
    found = analyze(open_scores(tmp_path / "t.csv")).statistics.as_json()["hypotheses"]
    welch = stats.ttest_ind(changes[:16], changes[16:], equal_var=False)
    assert found["1_to_5:control"]["scores"]["p"] == pytest.approx(welch.pvalue)


@given(st.integers(0, 1000), st.lists(st.integers(2, 6), min_size=1, max_size=5))
def test_with_two_moments_the_anova_is_the_contrast_in_any_order(seed, sizes):
    generator = np.random.default_rng(seed)
    groups = generator.permutation(np.repeat(range(len(sizes)), sizes))
    scores = generator.random((len(groups), 2))
    effect, found = anova(scores, layout_of(groups, 2))["time"], change(scores, groups)
    assert (effect["F"], effect["MSe"]) == pytest.approx((found.F, found.MSe))


def test_groups_that_vary_alike_give_the_greenhouse_geisser_test_with_unequal_variances_allowed():
    one = np.random.default_rng(1).normal(size=(9, 4)) * [1, 1, 2, 4]
    effects = anova(np.r_[one, one + np.array([0, 1, 2, 0])], layout_of(np.repeat([0, 1], 9), 4))
    for effect in effects["time"], effects["group:time"]:
        assert [effect[key] for key in ("F_welch", "df1_welch", "p_welch")] == pytest.approx(
            [effect[key] for key in ("F", "df1_gg", "p_gg")]
        )


def test_a_huge_effect_still_has_an_interval():
    changes = 0.75 + np.random.default_rng(1).normal(0, 0.01, 1200)
    result = change(np.c_[changes, np.zeros(1200)], np.arange(1200) % 4)
    assert 0.9 * result.dz < result.dz_ci[0] < result.dz < result.dz_ci[1] < 1.1 * result.dz


def test_a_small_difference_from_a_group_at_the_ceiling_is_withheld_and_a_large_one_is_not():
    near, far = np.tile([1, 1, 0.75], 8), np.tile([0.25, 0.5, 0.5], 8)
    assert contrast_on_scores(*two_groups(np.ones(8), near), DIFFERENCE).p < 0.01
    with pytest.raises(NoTestError, match="at the ceiling or the floor"):
        contrast_on_scores(*two_groups(np.ones(8), near), DIFFERENCE, (0, 1))
    with pytest.raises(NoTestError, match="at the ceiling or the floor"):
        contrast_on_scores(*two_groups(np.zeros(8), 1 - near), DIFFERENCE, (0, 1))
    assert contrast_on_scores(*two_groups(np.ones(8), far), DIFFERENCE, (0, 1)).p < 0.001


def test_the_test_on_answers_is_statsmodels_estimating_equations():
    """With as many answers from each person, the correction for small samples is n / (n - 1)."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_estimating_equations import GEE

    rows = trials({}, {"time": [0, 1]}, 14, lambda levels: levels["time"], repeats=5)
    theirs = GEE(
        rows.hit, np.c_[np.ones(len(rows)), 1 - rows.time], rows.participant, family=Binomial()
    ).fit()
    scores = rows.pivot_table("hit", "participant", "time").to_numpy()
    ours = contrast_on_answers(scores, np.full((14, 2), 5), layout_of(np.zeros(14, int), 2), CHANGE)
    expected = theirs.params.iloc[1], theirs.bse.iloc[1] * (14 / 13) ** 0.5, 13
    assert (ours.estimate, ours.SE, ours.df) == pytest.approx(expected)


def test_answers_that_are_all_right_have_no_log_odds():
    scores, layout = two_groups(np.ones(4), [0.5, 0.75, 0.25])
    with pytest.raises(NoTestError, match="all right or all wrong"):
        contrast_on_answers(scores, np.full((7, 1), 4), layout, DIFFERENCE)


def test_recalls_that_are_wholly_right_or_wrong_invent_no_effect():
    found = analyze(open_scores(CASES / "scores-null-all-or-none.csv")).statistics.as_json()
    for contrast in found["hypotheses"].values():
        assert contrast["answers"]["p"] == pytest.approx(contrast["scores"]["p"], abs=0.03)
        assert contrast["answers"]["p"] > 0.05


def test_people_who_differ_but_change_alike_are_not_called_alike():
    document = analyze(open_scores(CASES / "scores-sep-person.csv")).document
    said = text_of(section(document, "Contrasts"))
    assert "everyone in a group changed in the same way" in said
    assert "alike" not in text_of(*document.sections)


@pytest.fixture(scope="module")
def benchmark():
    return runpy.run_path(ROOT / "benchmarks/false_positives.py")


@pytest.mark.parametrize(
    "name", ["4 orders, 32 people", "8 and 24, tested once", "32 and 32 people"]
)
def test_the_tests_hold_their_level_however_answers_go_together(benchmark, name):
    """A few of the benchmark's cases. The limit is three standard errors above 5%."""
    (design,) = (each for each in benchmark["DESIGNS"] if each.name == name)
    generator, kinds = np.random.default_rng(1), ("all_or_none", "independent")
    for mean, pair in (0.55, ["all_or_none"] * 2), (0.8, ["chained"] * 2), (0.95, kinds):
        dependences = [benchmark[each] for each in pair]
        scores = benchmark["simulate"](design, dependences, [mean] * design.times, 2000, generator)
        for test, significant, _ in benchmark["contrast_rates"](design, scores):
            assert significant <= 0.065, (test, mean)


def test_the_benchmark_counts_what_the_report_would_print(benchmark):
    design, studies = benchmark["Design"]("", [[8], [16]], 2), 40
    dependences = benchmark["all_or_none"], benchmark["independent"]
    scores = benchmark["simulate"](
        design, dependences, [0.9, 0.8], studies, np.random.default_rng(1)
    )
    layout, answers, found = design.layout, np.full((24, 2), 4), {}
    tests = {
        "scores": lambda study, terms: contrast_on_scores(study, layout, terms, (0, 1)),
        "answers": lambda study, terms: contrast_on_answers(study, answers, layout, terms),
    }
    for name, levels in design.contrasts.items():
        terms = benchmark["Contrast"](name=name, outcome="", levels=levels).terms
        for kind, test in tests.items():
            results = [attempt(test, study, terms) for study in scores]
            made = [each for each in results if not isinstance(each, NoTestError)]
            found[f"{kind}: {name}"] = sum(each.p < 0.05 for each in made), studies - len(made)
    rates = benchmark["contrast_rates"](design, scores)
    assert {name: (round(a * studies), round(b * studies)) for name, a, b in rates} == found
    assert found["scores: between"][1] > 0 < found["answers: within"][0]


def test_an_empty_combination_of_factors_has_no_test():
    codes = np.repeat([[0, 0], [0, 1], [1, 0]], 3, axis=0)
    layout = Layout({"a": ("0", "1"), "b": ("0", "1")}, {}, codes, np.ones((9, 1), bool))
    scores = np.random.default_rng(1).random((9, 1))
    with pytest.raises(NoTestError, match="combination of a and b"):
        anova(scores, layout)
    with pytest.raises(NoTestError, match="nobody has a score at a 1 in some combination of b"):
        contrast_on_scores(scores, layout, [(1, {"a": "0"}), (-1, {"a": "1"})])


def test_the_derived_changes_give_back_the_printed_error_terms():
    for reported in paper.DROP, paper.RISE:
        assert round(reported.sd**2 / 2, 2) == reported.MSe
