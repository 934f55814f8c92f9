"""What goes into a paper: the numbers in each figure and sentence, read back against the data."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection
from scipy import stats

from analysis import FigureOptions, analyze, open_scores
from analysis.documents import Table
from analysis.experiment.preregistration import preregister
from human_exp import Study, load_design
from human_exp.dry_run import dry_run
from tests.analysis.made_up import section, text_of, trials
from tests.analysis.r_fixtures import stored_dataset
from tests.figures import line, plot_named, points, spread, ticks

DESIGNS, CASES = Path(__file__).with_name("designs"), Path(__file__).with_name("scores")
TIMES, AGES = ["pre", "mid", "post"], ["old", "young"]
NUMBER = r"([+−]?\d*\.?\d+)"


def effect(levels):
    """The young gain from pre to post, and the old lose."""
    return TIMES.index(levels["time"]) * (0.9 if levels["age"] == "young" else -0.5)


@pytest.fixture(scope="module")
def rows():
    return trials({"age": AGES}, {"time": TIMES}, [9, 12], effect, repeats=6)


@pytest.fixture
def report(rows, tmp_path):
    def run(figure=None, table=rows, **choices):
        table.to_csv(tmp_path / "t.csv", index=False)
        choices = {"outcome": "hit", "between": "age", "within": "time"} | choices
        return analyze(open_scores(tmp_path / "t.csv", **choices), figure).document

    return run


def scores_of(rows, outcome="hit"):
    scale = 100 if outcome == "hit" else 1
    return scale * rows.pivot_table(outcome, ["age", "participant"], "time")[TIMES]


def interval(scores, mean=None, scale=1):
    margin = scale * stats.sem(scores) * stats.t.ppf(0.975, len(scores) - 1)
    mean = np.mean(scores, axis=0) if mean is None else mean
    return np.array([mean - margin, mean + margin])


def within_interval(scores):
    values = scores.to_numpy()
    centred, cells = values - values.mean(axis=1, keepdims=True), values.shape[1]
    return interval(centred, values.mean(axis=0), (cells / (cells - 1)) ** 0.5)


def dots(axes):
    return [
        each.get_offsets().data for each in axes.collections if isinstance(each, PathCollection)
    ]


def numbers(pattern, text):
    """The numbers that stand in a text where the pattern has #."""
    found = re.search(re.escape(pattern).replace(r"\#", NUMBER), text)
    assert found, text
    return [float(each.replace("−", "-")) for each in found.groups()]


@pytest.mark.parametrize(("outcome", "label"), [("hit", "hit (%)"), ("y", "y")])
def test_the_figure_has_each_mean_bar_and_person_where_the_data_put_them(
    report, rows, outcome, label
):
    document = report(outcome=outcome)
    figure, saved = plot_named(document, outcome), pd.DataFrame(document.plots[0].numbers)
    (axes,) = figure.axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("time", label)
    assert ticks(axes.xaxis) == dict(enumerate(TIMES))
    assert [text.get_text() for text in figure.subfigs[0].legends[0].texts] == AGES
    for age, people in zip(AGES, dots(axes), strict=True):
        scores, (x, y) = scores_of(rows, outcome).loc[age], points(axes, age)
        bars = within_interval(scores).clip(*(0, 100) if outcome == "hit" else (None, np.inf))
        assert (x.round().tolist(), y) == ([0, 1, 2], pytest.approx(scores.mean().to_numpy()))
        assert spread(axes, age) == pytest.approx(bars)
        for place, time in enumerate(TIMES):
            own = people[people[:, 0].round() == place, 1]
            assert sorted(own) == pytest.approx(sorted(scores[time]))
        own = saved[saved.factor_age == age]
        assert pytest.approx(np.vstack([y, bars])) == own[["mean", "low", "high"]].to_numpy().T
    assert (points(axes, "young")[0] - points(axes, "old")[0]).min() > 0.2
    assert "within participants" in document.plots[0].caption


def test_between_participants_the_bars_are_ordinary_and_no_line_joins_the_groups(report, rows):
    document = report(within=(), chance=0.5)
    (axes,) = plot_named(document, "hit").axes
    groups = [scores_of(rows).loc[age].mean(axis=1).to_numpy() for age in AGES]
    assert points(axes, "mean")[1] == pytest.approx([own.mean() for own in groups])
    assert spread(axes, "mean") == pytest.approx(np.transpose([*map(interval, groups)]))
    assert line(axes, "mean").get_linestyle() == "None"
    assert list(line(axes, "chance").get_ydata()) == [50, 50]
    assert "within" not in document.plots[0].caption


def test_the_axes_labels_and_size_can_be_set(report, rows):
    options = FigureOptions("age", "time", "Age group", "Hits", "Study 2", width=127, height=76.2)
    document = report(options, labels={"time": "session", "time:pre": "before", "age:old": "70"})
    figure = plot_named(document, "hit")
    (axes,) = figure.axes
    assert figure.get_size_inches() == pytest.approx([5, 3])
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Age group", "Hits")
    assert figure.subfigs[0].get_suptitle() == "Study 2"
    assert figure.subfigs[0].legends[0].get_title().get_text() == "Session"
    assert ticks(axes.xaxis) == {0: "70", 1: "young"}
    assert points(axes, "before")[1] == pytest.approx(scores_of(rows).pre.groupby("age").mean())
    assert "age × session interaction" in text_of(section(document, "Draft: Results"))


def test_a_third_factor_gets_panels_and_what_is_predicted_shares_one(report):
    table = trials({"age": AGES}, {"time": TIMES, "list": "ab"}, [4, 4])
    document = report(
        table=table, outcome="y", within=["time", "list"], contrasts="age=old,young:list=b,a>0"
    )
    panels = plot_named(document, "y").axes
    assert [axes.get_title() for axes in panels] == [f"time {time}" for time in TIMES]
    expected = table.query("time == 'post' and age == 'old'").groupby("list").y.mean()
    assert points(panels[2], "old")[1] == pytest.approx(expected)


def test_the_table_of_means(report, rows):
    table = section(report(), "Means of hit").parts[1]
    for age, time, count, *cells in table.rows:
        scores, at = scores_of(rows).loc[age], TIMES.index(time)
        ends = np.r_[interval(scores.to_numpy())[:, at], within_interval(scores)[:, at]].clip(
            0, 100
        )
        expected = [len(scores), scores[time].mean(), stats.sem(scores[time]), *ends]
        assert [count, *numbers("# # [#, #] [#, #]", " ".join(cells))] == pytest.approx(
            expected, abs=0.051
        )


@pytest.mark.parametrize(
    ("age", "prediction", "said"),
    [
        ("young", ">0", "positive. .* which is as predicted"),
        ("young", "<0", "negative. .* which is the opposite of the prediction"),
        ("old", "<0", "negative. .* which is as predicted"),
    ],
)
def test_a_planned_contrast_is_drafted_with_its_direction_and_values(
    report, rows, age, prediction, said
):
    draft = text_of(
        section(report(contrasts=f"time=post,pre:age={age}{prediction}"), "Draft: Results")
    )
    scores = scores_of(rows).loc[age]
    test, change = stats.ttest_rel(scores.post, scores.pre), scores.post - scores.pre
    assert re.search(f"time post less time pre, for age {age}. was predicted to be {said}", draft)
    means = numbers("hit averaged #% for time post against #% for time pre", draft)
    assert means == pytest.approx([scores.post.mean(), scores.pre.mean()], abs=0.051)
    size = numbers("The contrast was # points, 95% CI [#, #]", draft)
    assert size == pytest.approx([change.mean(), *test.confidence_interval()], abs=0.051)
    df, t = numbers("], t(#) = #", draft)
    assert [df, t, *numbers("dz = #", draft)] == pytest.approx(
        [test.df, test.statistic, change.mean() / change.std()], abs=0.0051
    )
    odds = np.log(scores.mean() / (100 - scores.mean()))
    assert numbers("it was # log odds", draft) == pytest.approx([odds.post - odds.pre], abs=0.0051)


def test_an_interaction_is_drafted_with_its_four_means_and_a_null_result_as_such(report, rows):
    contrasts = "time=post,pre:age=young,old>0", "age=young,old:time=pre>0"
    draft, scores = text_of(section(report(contrasts=contrasts), "Draft: Results")), scores_of(rows)
    means = numbers(
        "#% for time post against #% for time pre with age young, and "
        "#% for time post against #% for time pre with age old",
        draft,
    )
    expected = (
        scores.groupby("age").mean().loc[["young", "old"], ["post", "pre"]].to_numpy().ravel()
    )
    assert means == pytest.approx(expected, abs=0.051)
    test = stats.ttest_ind(scores.pre["young"], scores.pre["old"], equal_var=False)
    second = draft[draft.index("age=young,old:time=pre") :]
    assert numbers("t(#) = #, p = #, d =", second) == pytest.approx([test.df, *test], abs=0.0051)
    assert test.pvalue > 0.05 and "which is not significant" in second


@pytest.mark.parametrize("sign", [1, -1])
def test_the_anova_is_drafted_with_its_values_and_directions_and_no_more(report, rows, sign):
    table = rows.assign(y=sign * rows.y)
    draft, scores = (
        text_of(section(report(table=table, outcome="y"), "Draft: Results")),
        scores_of(table, "y"),
    )
    groups = {age: scores.loc[age].mean(axis=1) for age in AGES}
    high, low = AGES[::-sign]
    assert numbers(f"higher for age {high} (#) than for age {low} (#)", draft) == pytest.approx(
        [groups[high].mean(), groups[low].mean()], abs=0.0051
    )
    f = stats.f_oneway(*groups.values()).statistic
    assert numbers(
        "effect of age was significant, F(#, #) = #, p < .001, partial η² = #", draft
    ) == (pytest.approx([1, 19, f, f / (f + 19)], abs=0.0051))
    means = numbers("The means were # (pre), # (mid) and # (post)", draft)
    assert means == pytest.approx(scores.groupby("age").mean().mean(), abs=0.0051)
    df1, df2, _, _, epsilon = numbers(
        "age × time interaction was significant, F(#, #) = #, p < .001, partial η² = #, ε = #",
        draft,
    )
    assert [df1 / 2, df2 / 38] == pytest.approx([epsilon] * 2, abs=0.008)
    assert draft.count("F(") == 3 and "t(" not in draft


def test_an_effect_that_needs_equal_variances_is_not_called_significant(report):
    wide, narrow = [-3.0, 0, 3, 6], np.tile([-0.1, 0.1], 15)
    table = pd.DataFrame({"participant": range(34), "age": ["old"] * 4 + ["young"] * 30})
    document = report(table=table.assign(y=[*wide, *narrow]), outcome="y", within=())
    draft, welch = (
        text_of(section(document, "Draft: Results")),
        stats.ttest_ind(wide, narrow, equal_var=False),
    )
    said = "not significant once unequal variances were allowed for, F(1, #) = #, p = # (with equal"
    assert numbers(said, draft) == pytest.approx(
        [welch.df, welch.statistic**2, welch.pvalue], abs=0.0051
    )
    assert stats.f_oneway(wide, narrow).pvalue < 0.05 and "higher" not in draft


def test_an_effect_that_rests_on_a_group_at_the_ceiling_gets_no_verdict(report):
    table = pd.DataFrame({"participant": range(32), "age": ["old"] * 8 + ["young"] * 24})
    document = report(table=table.assign(y=[1] * 8 + [1, 0.75, 0.75] * 8), outcome="y", within=())
    assert "effect of age could not be judged" in text_of(section(document, "Draft: Results"))
    assert "Do not rely on the p of age" in text_of(section(document, "ANOVA"))
    assert "No test of “age young less age old”: most" in text_of(section(document, "Contrasts"))


def test_the_figures_and_draft_of_the_papers_design(study):
    dataset = open_scores(study)
    document, answers = analyze(dataset).document, dataset.trials.query("task == 'recall'")
    tests = answers.dropna(subset="moment")
    for axes, material in zip(plot_named(document, "recall").axes, ["old", "new"], strict=True):
        own = tests[tests.material == material]
        means = 100 * own.pivot_table("correct", "group", "moment").mean()
        assert np.array(points(axes, "mean")) == pytest.approx(
            np.array([means.index, means], float)
        )
        assert f"{material} material" in " ".join(axes.get_ylabel().split())
        assert dots(axes)[0][:, 1].max() <= 100
    means = 100 * tests.query("material == 'old'").pivot_table("correct", "group", "moment").mean()
    draft = text_of(section(document, "Draft: Results"))
    for earlier, later in (1, 5), (5, 10):
        said = (
            f"#% for presentation {later} against #% for presentation {earlier}. The contrast was #"
        )
        expected = [means[later], means[earlier], means[later] - means[earlier]]
        assert numbers(said, draft) == pytest.approx(expected, abs=0.051)
    for row, change in zip(
        section(document, "Neighbouring moments").parts[0].rows, np.diff(means), strict=True
    ):
        assert numbers("# [", row[1]) == pytest.approx([change], abs=0.051)
    assert "Figure 9" in text_of(section(document, "The 2004 paper"))

    def assert_curve(axes, label, own, along):
        scores = 100 * own.pivot_table("correct", "participant", along)
        x, y = points(axes, label)
        assert (x.round().tolist(), y) == (list(scores), pytest.approx(scores.mean().to_numpy()))
        assert spread(axes, label) == pytest.approx(interval(scores.to_numpy()).clip(0, 100))

    fourth, at_five = (
        answers.query("phase == 'subphase_4'"),
        tests[(tests.material == "new") & (tests.moment == 5)],
    )
    assert_curve(plot_named(document, "learning").axes[3], "sub-phase 4", fourth, "block")
    assert_curve(plot_named(document, "serial-positions").axes[1], "5", at_five, "position")


@pytest.mark.parametrize("design", sorted(path.stem for path in DESIGNS.glob("*.toml")))
def test_other_designs_get_only_what_applies_to_them(design, tmp_path):
    protocol = load_design(DESIGNS / f"{design}.toml", most_rounds=0)
    study = Study.create(tmp_path / "s", protocol)
    dataset = open_scores(dry_run(study, 12, tmp_path / "d").folder)
    document, plan = analyze(dataset).document, preregister(study, simulations=100)
    said, promised = text_of(*document.sections), text_of(*plan.sections)
    tables = [part for own in document.sections for part in own.parts if isinstance(part, Table)]
    assert all(table.rows and all(any(map(str, row)) for row in table.rows) for table in tables)
    assert not re.search(r"2004|Figure 9|[Dd]rop and rise|No ANOVA|No test|\bnan\b|<NA>", said)
    if len(dataset.moments) == 1:
        assert "moment of test" not in said + promised and "Neighbouring" not in said
    methods = section(document, "Draft: Methods").parts[-1]
    assert methods in promised
    if len(protocol.factors) == 2:
        assert "overlap and practice between participants, with their interaction" in promised
        axes = plot_named(document, "recall").axes[0]
        assert len({*points(axes, "retrieval")[0], *points(axes, "restudy")[0]}) == 4
    if design == "delayed-test":
        hours = [own for each in dataset.sessions.analysed for own in each.delay_hours]
        found = numbers(
            "The # who came for visit 2 did so # to # hours after the one before (mean #", said
        )
        assert found == pytest.approx(
            [len(hours), min(hours), max(hours), np.mean(hours)], abs=0.051
        )


@pytest.mark.filterwarnings("error")
def test_labels_in_another_script_reach_the_figure_without_a_warning(tmp_path):
    analyze(open_scores(CASES / "cjk-labels.csv")).write(tmp_path)
    assert "睡眠" in (tmp_path / "recall.svg").read_text("utf-8")
    assert "睡眠" in (tmp_path / "recall.csv").read_text("utf-8")


def test_outcomes_in_one_figure_give_a_condition_one_colour_also_where_it_is_alone():
    figure = plot_named(analyze(stored_dataset("control")).document, "recall")
    old, new = ({one.get_label(): one.get_color() for one in axes.lines} for axes in figure.axes)
    assert old["interference"] != old["control"]
    assert new == {"interference": old["interference"]}
