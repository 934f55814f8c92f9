"""Tables of any design, analysed with --outcome, --between, --within and --where."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import analyze, open_scores
from engine.errors import InputError
from human_exp import Study, load_design
from human_exp.dry_run import dry_run
from human_exp.study.export import export
from tests.analysis.made_up import section, text_of, trials
from tests.analysis.r_fixtures import assert_agrees, needs_r, run_r
from tests.manual import ROOT

CASES = Path(__file__).with_name("scores")
MIXED = {"outcome": "y", "between": "age", "within": "time"}


@pytest.fixture
def rows():
    between, within = {"age": ["young", "old"]}, {"time": ["pre", "post"]}
    return trials(between, within, [5, 7], lambda levels: levels["time"] == "post")


@pytest.fixture
def analysed(tmp_path):
    def run(table, **choices):
        table.to_csv(tmp_path / "t.csv", index=False)
        return analyze(open_scores(tmp_path / "t.csv", **choices))

    return run


def outcomes(analysis):
    return analysis.statistics.as_json()["outcomes"]


def f_values(analysis, outcome="y"):
    return {name: effect["F"] for name, effect in outcomes(analysis)[outcome]["anova"].items()}


AFEX = """
suppressMessages(library(afex))
found <- NULL
for (file in list.files(pattern = "^design")) {
  data <- read.csv(file, stringsAsFactors = TRUE)
  factors <- function(start) if (length(own <- grep(start, names(data), value = TRUE))) own
  fit <- suppressMessages(suppressWarnings(aov_ez("participant", "y", na.omit(data), type = 3,
    between = factors("^b"), within = factors("^w"), fun_aggregate = mean, include_aov = FALSE)))
  plain <- suppressWarnings(anova(fit, correction = "none", es = "pes"))
  found <- rbind(found, data.frame(file, effect = rownames(plain), F = plain$F, df1 = plain$num,
    df2 = plain$den, MSe = plain$MSE, p = plain$Pr, partial_eta_sq = plain$pes,
    p_gg = suppressWarnings(anova(fit, correction = "GG"))$Pr))
}
write.csv(found, "afex.csv", row.names = FALSE)
"""


@needs_r
def test_twenty_random_unbalanced_designs_agree_with_afex(tmp_path):
    """Some answers are missing, and in every other design a participant lacks a cell."""
    generator, ours = np.random.default_rng(1), {}
    counts = [(b, w) for b in range(3) for w in range(3) if b or w]
    for number in range(20):
        between, within = (
            {f"{side}{n}": list("klmn"[: generator.integers(2, 5)]) for n in range(count)}
            for side, count in zip("bw", counts[number % 8], strict=True)
        )
        groups = int(np.prod([*map(len, between.values())]))
        sizes = generator.integers(4, 9, groups) + 20 // groups
        table = trials(
            between, within, sizes, lambda at: 0.3 * [*at.values()].count("k"), seed=number
        )
        table.loc[generator.random(len(table)) < 0.05, "y"] = np.nan
        if number % 2:
            table.loc[:2, "y"] = np.nan
        table.sample(frac=1, random_state=1).to_csv(
            path := tmp_path / f"design{number}.csv", index=False
        )
        dataset = open_scores(path, outcome="y", between=[*between], within=[*within])
        ours[path.name] = outcomes(analyze(dataset))["y"]["anova"]
    subprocess.run(["Rscript", "-e", AFEX], cwd=tmp_path, check=True, capture_output=True)
    theirs = pd.read_csv(tmp_path / "afex.csv", index_col=["file", "effect"])
    assert set(theirs.index) == {(file, effect) for file in ours for effect in ours[file]}
    for (file, effect), expected in theirs.to_dict("index").items():
        found = {"p_gg": ours[file][effect]["p"]} | ours[file][effect]
        assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-7)


@needs_r
def test_the_r_script_repeats_any_design_whatever_its_names(analysed, tmp_path):
    between, within = {'âge "x"': ["-1", "+1", "李"]}, {"sup/no sup": ["a b", "c"], "t": [1, 2, 3]}
    table = trials(between, within, [5, 7, 6]).sample(frac=0.9, random_state=1)
    contrast = 't=3,1:âge "x"=-1,李:sup/no sup=c'
    choices = {"between": [*between], "within": [*within], "contrasts": [contrast, "t=2,1"]}
    analysis = analysed(table, outcome=["y", "hit"], **choices)
    (tmp_path / "out").mkdir()
    assert_agrees(analysis.statistics, run_r(analysis, tmp_path / "out", locale="C.UTF-8"))


@needs_r
def test_the_r_script_explains_an_empty_cell(analysed, tmp_path):
    table = trials({"a": "xy", "b": "xy"}, {}, [3, 3, 3, 0])
    analysed(table, outcome="y", between=["a", "b"]).write_tables(tmp_path)
    done = subprocess.run(["Rscript", "analysis.R"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "nobody is in one of the groups" in done.stdout
    assert "a=y,x: no test, since a mean has no scores" in done.stdout


def test_one_command_and_what_it_writes_reads_back_with_its_factors(rsrn, rows):
    rows.assign(age=rows.age.replace("old", "-1")).to_csv("t.csv", index=False)
    options = "--outcome y --outcome hit --between age --within time --where time=pre,post"
    answer = rsrn(
        "analyze", "t.csv", *options.split(), "--contrast", "time=post,pre>0", "--out", "o"
    )
    assert answer.status == 0 and "as predicted" in answer.out
    first = json.loads(Path("o/statistics.json").read_text())["outcomes"]
    assert list(first["y"]["anova"]) == ["age", "time", "age:time"]
    for name in "trials.csv", "reading.json":
        assert outcomes(analyze(open_scores(Path("o", name)))) == json.loads(json.dumps(first))
    from_scores = analyze(open_scores("o/scores.csv"))
    assert from_scores.dataset.synthetic
    for name, own in first.items():
        assert f_values(from_scores, name) == pytest.approx(
            {k: v["F"] for k, v in own["anova"].items()}
        )
    report = Path("o/report.html").read_text("utf-8")
    assert not re.search("2004|Figure 9|[Oo]ld (recall|material|seq)|moment|presentation", report)


def test_scores_of_two_factors_read_back_with_both():
    found = outcomes(analyze(open_scores(CASES / "scores-two-factors.csv")))
    assert list(found["old_recall"]["anova"]) == ["overlap", "practice", "overlap:practice"]


def test_a_folder_of_files_is_one_table(analysed, rows, tmp_path):
    (folder := tmp_path / "people").mkdir()
    for name, own in rows.groupby("participant"):
        own.drop(columns="participant").to_csv(folder / f"{name}.csv", index=False)
    dataset = open_scores(folder, columns={"participant": "file"}, **MIXED)
    assert f_values(analyze(dataset)) == pytest.approx(f_values(analysed(rows, **MIXED)))


def test_the_roles_can_be_given_as_columns(analysed, rows):
    assert outcomes(analysed(rows, columns=MIXED)) == outcomes(analysed(rows, **MIXED))


def test_where_chooses_rows_before_they_are_read_and_orders_the_levels(analysed, rows):
    noise = rows.assign(time="debrief", y="no idea", participant="")
    analysis = analysed(pd.concat([rows, noise]), where={"Time": "POST,pre"}, **MIXED)
    assert f_values(analysis) == pytest.approx(f_values(analysed(rows, **MIXED)))
    assert outcomes(analysis)["y"]["within"] == {"time": ["post", "pre"]}
    assert "Only trials whose Time was POST or pre" in text_of(*analysis.document.sections)
    trimmed = outcomes(analysed(rows, where={"y": "-1..2.5"}, outcome="y"))["y"]
    assert trimmed["answers"] == rows.y.between(-1, 2.5).sum() < len(rows)


def test_where_can_leave_some_out(rsrn, rows):
    rows.to_csv("t.csv", index=False)
    rsrn("analyze", "t.csv", "--outcome", "y", "--where", "participant!=p1,p2", "--out", "o")
    assert set(pd.read_csv("o/trials.csv").participant) == set(rows.participant) - {"p1", "p2"}
    assert "participant was p1 or p2 were left out" in Path("o/report.html").read_text("utf-8")


def test_where_works_on_the_papers_layout_and_on_a_study(study):
    dataset = open_scores(CASES / "clean-reference.csv", where={"group": [1, 2]})
    assert sorted(set(dataset.sample().groups)) == ["1", "2"]
    found = outcomes(analyze(open_scores(study, where={"moment": "1,5"})))
    assert found["old_recall"]["within"] == {"moment": ["1", "5"]}


def test_any_column_of_a_study_can_be_analysed(study):
    dataset = open_scores(
        study, outcome="enter", within="position", where={"phase": "final", "material": "old"}
    )
    expected = (
        dataset.trials.groupby(["position", "participant"]).enter.mean().groupby("position").mean()
    )
    means = [cell["mean"] for cell in outcomes(analyze(dataset))["enter"]["means"]]
    assert means == pytest.approx(expected.tolist()) and len(means) == 4
    assert "2004" not in text_of(*analyze(dataset).document.sections)


def test_levels_keep_the_order_that_everyone_meets_them_in(analysed, rows):
    assert outcomes(analysed(rows, **MIXED))["y"]["within"] == {"time": ["pre", "post"]}
    shuffled = rows.replace({"pre": "T10", "post": "T9"}).sample(frac=1, random_state=1)
    assert outcomes(analysed(shuffled, **MIXED))["y"]["within"] == {"time": ["T9", "T10"]}


def test_missing_answers_are_counted_and_someone_with_an_empty_cell_is_named(analysed, rows):
    rows.loc[[0, 13], "y"] = np.nan
    rows.loc[(rows.participant == "p7") & (rows.time == "post"), "y"] = np.nan
    rows.loc[20, "time"] = ""
    analysis = analysed(rows, **MIXED)
    found, said = outcomes(analysis)["y"], text_of(*analysis.document.sections)
    assert (found["participants"], found["missing_answers"]) == (11, 5)
    assert found["left_out"] == {"p7": {"time": "post"}}
    assert "missing in 5 rows" in said and "p7 (time post)" in said and "1 row with no time" in said
    assert "left out 1 participant with an empty cell" in said
    kept = rows[(rows.participant != "p7") & (rows.time != "")].dropna()
    assert f_values(analysis) == pytest.approx(f_values(analysed(kept, **MIXED)))


def test_a_group_with_no_answer_is_named_and_one_without_a_cell_is_analysed_alone(analysed, rows):
    is_old = rows.age == "old"
    said = text_of(*analysed(rows.assign(y=rows.y.mask(is_old)), **MIXED).document.sections)
    assert "y is empty for everyone in the condition of p5, p6" in said
    analysis = analysed(rows[~is_old | (rows.time == "pre")], **MIXED)
    _, young = outcomes(analysis)["y"]["by_condition"]
    alone = f_values(analysed(rows[~is_old], **MIXED))
    assert (young["levels"], young["anova"]["time"]["F"]) == ({"age": "young"}, alone["time"])
    said = text_of(*analysis.document.sections)
    assert "for each condition alone" in said and "interaction" not in said


def test_a_users_own_analysis_of_the_papers_columns_reads_back_as_it_was(analysed, rows, tmp_path):
    table = rows.rename(columns={"age": "group", "time": "moment", "y": "old_recall"})
    analysis = analysed(table, outcome="old_recall", between="group", within="moment")
    analysis.write_tables(tmp_path)
    assert outcomes(analyze(open_scores(tmp_path / "trials.csv"))) == outcomes(analysis)


def test_a_code_for_missing_is_asked_about(analysed, rows):
    coded = rows.assign(hit=rows.hit.mask(rows.index == 4, 99))
    with pytest.raises(InputError, match=r"row 6: hit is 99, far from all .* --missing=99"):
        analysed(coded, outcome="hit")
    found = outcomes(analysed(coded, outcome="hit", missing=99))["hit"]
    assert (found["kind"], found["missing_answers"]) == ("binary", 1)
    assert outcomes(analysed(coded, outcome="hit", missing="none"))["hit"]["kind"] == "number"


@pytest.mark.parametrize(
    ("spell", "options", "kind", "mean"),
    [
        (lambda hit: hit.map({0: "FALSE", 1: "True"}), {}, "binary", 1),
        (lambda hit: hit.map({0: "0%", 1: "50%"}), {}, "proportion", 0.5),
        (lambda hit: 3 * hit, {"units": "count:12"}, "proportion", 0.25),
        (lambda hit: 3 * hit, {}, "number", 3),
    ],
)
def test_the_kind_of_an_outcome(analysed, rows, spell, options, kind, mean):
    found = outcomes(analysed(rows.assign(y=spell(rows.hit)), outcome="y", **options))["y"]
    assert (found["kind"], found["means"][0]["mean"]) == (
        kind,
        pytest.approx(mean * rows.hit.mean()),
    )


@pytest.mark.parametrize(
    ("headings", "choices"),
    [
        ("1 2 3 4", {"within": "cell"}),
        ("T1 T2 T3 T4", {"within": "cell"}),
        ("w x y z", {"within": "cell=w..z"}),
        ("w x y z", {"columns": {"levels": "w..z"}}),
        ("w x y z", {"within": "cell", "outcome": "score=w,x,y,z"}),
        (
            "rt_low_pre rt_low_post rt_high_pre rt_high_post",
            {"within": ["a", "b"], "outcome": "rt_low_pre..rt_high_post"},
        ),
    ],
)
def test_a_wide_table_gives_what_the_long_one_does(analysed, headings, choices):
    long = trials({"age": "xy"}, {"a": ["low", "high"], "b": ["pre", "post"]}, [4, 5], repeats=1)
    long = long.assign(cell=long.index % 4).rename(columns={"y": "score"})
    wide = long.pivot(index=["participant", "age"], columns="cell", values="score")
    wide = wide.set_axis(headings.split(), axis=1).reset_index()
    within = ["a", "b"] if "rt" in headings else "cell"
    expected = f_values(analysed(long, outcome="score", between="age", within=within), "score")
    found = f_values(analysed(wide, between="age", **choices), "score")
    assert list(found.values()) == pytest.approx(list(expected.values()))


def test_wide_columns_can_be_repetitions_or_two_outcomes_with_rows_for_another_factor(analysed):
    long = trials({}, {"list": "ab", "n": [1, 2]}, 6, repeats=1)
    wide = long.pivot(index=["participant", "list"], columns="n", values=["y", "hit"])
    wide = wide.set_axis([f"{name}_{n}" for name, n in wide], axis=1).reset_index()
    both = analysed(wide, outcome=["y=y_1,y_2", "hit=hit_1..hit_2"], within=["list", "n"])
    assert outcomes(both) == outcomes(analysed(long, outcome=["y", "hit"], within=["list", "n"]))
    averaged = analysed(wide, outcome="y=y_1,y_2", within="list")
    assert f_values(averaged) == pytest.approx(f_values(analysed(long, outcome="y", within="list")))


def test_moments_with_names_keep_them_and_are_no_presentations(rsrn):
    analysis = analyze(open_scores(CASES / "scores-wide-T1.csv"))
    said = text_of(*analysis.document.sections[1:])
    assert "moment T2 less moment T1" in said
    assert not re.search("presentation|old|2004", said)
    compared = rsrn("compare", CASES / "scores-wide-T1.csv", "--design", "paper")
    assert "'T1' is not a number of presentations" in compared.err


def test_a_table_of_trials_needs_no_option(analysed, rows):
    asked = rows.rename(columns={"hit": "correct", "age": "condition"}).assign(
        asked=True, options="a|b|c|d"
    )
    shown = asked.assign(asked=False, correct=None, options="")
    analysis = analysed(pd.concat([asked, shown]))
    found = outcomes(analysis)["correct"]
    assert (list(found["anova"]), found["missing_answers"]) == (["condition"], 0)
    assert analysis.dataset.description.outcomes[0].chance == 0.25


def test_the_trials_of_a_design_with_items_read_back_with_or_without_their_protocol(tmp_path):
    study = dry_run(Study.create(tmp_path / "s", load_design("mixed-lists")), 4, tmp_path / "d")
    export(study, tmp_path / "e")
    own = analyze(open_scores(study.folder))
    exported = analyze(open_scores(tmp_path / "e/trials.csv"))
    anova = outcomes(own)["correct"]["anova"]
    assert outcomes(exported)["correct"]["anova"] == {
        name: pytest.approx(effect, rel=1e-9) for name, effect in anova.items()
    }
    alone = analyze(open_scores((tmp_path / "e/trials.csv").rename(tmp_path / "alone.csv")))
    assert "material:pair_type" in f_values(alone, "correct")
    means = [
        {
            frozenset(cell["levels"].items()): cell["mean"]
            for cell in outcomes(each)["correct"]["means"]
        }
        for each in (own, alone)
    ]
    assert means[1] == pytest.approx(means[0])


@pytest.mark.parametrize(("column", "out"), [("status", "Excluded"), ("analysed", False)])
def test_those_whom_a_table_excludes_are_left_out(analysed, rows, column, out):
    marked = rows.assign(
        **{column: np.where(rows.participant == "p3", out, column == "analysed" or "")}
    )
    assert "p3" not in (people := analysed(marked, **MIXED).dataset.participants)
    assert len(people) == 11


def test_a_bad_cell_of_a_chosen_outcome_does_not_offer_to_ignore_the_column(analysed, rows):
    with pytest.raises(InputError, match=r"not a number.*--skip-rows 2 to leave the row out\.$"):
        analysed(rows.assign(y=rows.y.astype(object).mask(rows.index == 0, "slow")), **MIXED)


def test_a_contrast_that_neither_score_can_test_is_explained_once(analysed, rows):
    alone = rows[rows.participant == rows.participant.iloc[0]].assign(correct=1, correct_strict=0)
    analysis = analysed(alone, within="time", contrasts="time=post,pre>0")
    assert "strict" in outcomes(analysis)["correct"]
    assert text_of(section(analysis.document, "Contrasts")).count("No test of") == 1


def test_main_effects_simple_effects_and_interactions(analysed, rows):
    names = "time=post,pre", "time=post,pre:age=old", "time=post,pre:age=old,young"
    found = outcomes(analysed(rows, contrasts=names, **MIXED))["y"]["contrasts"]
    scores = rows.pivot_table("y", ["age", "participant"], "time")
    old, young = ((scores.post - scores.pre)[age] for age in ("old", "young"))
    expected = (
        stats.ttest_ind(old, -young, equal_var=False),
        stats.ttest_1samp(old, 0),
        stats.ttest_ind(old, young, equal_var=False),
    )
    for name, test in zip(names, expected, strict=True):
        assert (found[name]["scores"]["t"], found[name]["scores"]["p"]) == pytest.approx(
            tuple(test)
        )
    assert found[names[0]]["scores"]["estimate"] == pytest.approx((old.mean() + young.mean()) / 2)


def test_the_strict_score_stands_beside_a_lenient_one(analysed, rows):
    table = rows.assign(correct=rows.hit, correct_strict=1 * (rows.y > 0.3))
    choices = {"within": "time", "contrasts": "time=post,pre>0"}
    analysis, strict = (
        analysed(table, **choices),
        outcomes(analysed(table, outcome="correct_strict", **choices)),
    )
    assert outcomes(analysis)["correct"]["strict"] == strict["correct_strict"]
    means = section(analysis.document, "Means of correct").parts[1]
    expected = [100 * cell["mean"] for cell in strict["correct_strict"]["means"]]
    assert [float(row[means.headings.index("Strict")]) for row in means.rows] == pytest.approx(
        expected, abs=0.051
    )
    size = 100 * strict["correct_strict"]["contrasts"]["time=post,pre"]["scores"]["estimate"]
    assert f"With strict scoring it was {size:+.1f} points" in text_of(*analysis.document.sections)
    assert (
        "strict"
        not in outcomes(analysed(table.assign(correct_strict=table.correct), **choices))["correct"]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "say which column to analyse"),
        ("--outcome yy", "no column 'yy'. Did you mean 'y'"),
        ("--outcome age", "row 2: age is 'young', neither true nor false"),
        ("--outcome y --between time", "Participant p0 has time pre and post, .* --within"),
        ("--outcome y --within age", "No participant has two levels of age, .* --between"),
        ("--outcome y --within time --within y", "y is given two roles"),
        ("--outcome hit --within y", "12 of 12 participants have an empty cell"),
        ("--outcome y --where time=later", "No row has time 'later'. It has post and pre"),
        ("--outcome y --between participant", "can only hold the IDs"),
        ("--outcome y --where time", "--where takes COLUMN=A,B"),
        ("--outcome y --where age=old --where participant=p0", "No row .* by every --where"),
        ("--outcome y --within time --contrast time=pre", "--contrast takes FACTOR=A,B"),
        ("--outcome y --within time --contrast age=old,young", "no factor 'age'"),
        ("--outcome y --label z=size", "no outcome or factor 'z'"),
        ("--outcome hit --chance 50", "Write 50% as 0.5"),
        ("--outcome y --within time --figure x=age", "no factor with several levels called 'age'"),
        ("--outcome y --figure widht=80", "Did you mean 'width'"),
        ("--outcome y --figure width=8", "from 40 to 1,000 mm"),
        ("--outcome z=y,hit --within a --within b", "do not each give a level of 2 factors"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(rsrn, rows, options, message):
    rows.to_csv("t.csv", index=False)
    answer = rsrn("analyze", "t.csv", *options.split(), "--out", "out")
    assert answer.status == 2
    assert re.search(message, answer.err.splitlines()[-1])
    assert not Path("out").exists()


def test_an_outcomes_name_cannot_take_the_place_of_another_file(analysed, rows, tmp_path):
    table = rows.rename(columns={"y": "../Scores", "hit": "trials"})
    plots = analysed(table, outcome=["../Scores", "trials"]).document.plots
    assert [plot.name for plot in plots] == ["means-Scores", "means-trials"]


def test_no_general_code_names_the_papers_design():
    """Its own description is in analysis/paper, and the model's comparison with it is apart."""
    folders = "scores", "statistics", "experiment"
    paths = [path for name in folders for path in (ROOT / "analysis" / name).glob("*.*")]
    named = re.compile(r"\b((?<!years )old|new|moments?)\b|\b(old|new)_recall")
    lines = (line for path in paths for line in path.read_text("utf-8").splitlines())
    assert len(paths) > 20 and not [line for line in lines if named.search(line)]


@pytest.mark.parametrize("unit", [1e-13, 1e9])
def test_the_unit_of_an_outcome_changes_no_test(analysed, rows, unit):
    plain, scaled = analysed(rows, **MIXED), analysed(rows.assign(y=rows.y * unit), **MIXED)
    assert f_values(scaled) == pytest.approx(f_values(plain))
    for name, contrast in outcomes(plain)["y"]["contrasts"].items():
        t = outcomes(scaled)["y"]["contrasts"][name]["scores"]["t"]
        assert t == pytest.approx(contrast["scores"]["t"])
    shown = scaled.document.sections[1].parts[1].rows[0][3].replace("−", "-")
    assert float(shown) == pytest.approx(outcomes(scaled)["y"]["means"][0]["mean"], 0.05, 0)


@pytest.mark.parametrize("unit", [1e-13, 1, 1e9])
def test_rounding_errors_are_no_variance_in_any_unit(analysed, rows, unit):
    level = rows.groupby("participant").y.transform("first")
    found = outcomes(analysed(rows.assign(y=unit * (level + (rows.time == "post") / 3)), **MIXED))
    assert list(found["y"]["anova"]) == ["age"]
    assert "no variance" in found["y"]["contrasts"]["time=post,pre"]["scores"]["not_tested"]
    assert found["y"]["means"][0]["ci_within"] == [None, None]


def test_pilots_among_the_participants_of_a_table_are_named_and_left_out(analysed, rows):
    is_pilot = rows.participant == "p1"
    without = analysed(rows[~is_pilot], **MIXED)
    marked = analysed(rows.assign(pilot=is_pilot), **MIXED)
    assert f_values(marked) == f_values(without) and not marked.dataset.pilot
    assert any("marked as pilots" in note and "p1" in note for note in marked.dataset.notes)
    pooled = analysed(rows.assign(pilot=is_pilot), columns={"ignore": "pilot"}, **MIXED)
    assert f_values(pooled) == f_values(analysed(rows, **MIXED)) != f_values(without)
    assert analysed(rows.assign(pilot=True), **MIXED).dataset.pilot
