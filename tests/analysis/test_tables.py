import csv
import re
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.experiment.report import analyze
from analysis.scores.sources import open_scores
from engine.errors import InputError
from engine.files.tables import write_frame

MOMENTS = 1, 5, 10
OLD = {"007": (1, 0.25, 0.75), "7": (0.75, 0.5, 1), "Zoé": (1, 0, 0.5), "p4": (0.5, 0.25, 0.75)}
GROUPS = dict(zip(OLD, "1212", strict=True))
HEADER = ["participant", "group", "moment", "old_recall"]


def long_rows(show=str):
    return [
        [name, GROUPS[name], moment, show(score)]
        for name, scores in OLD.items()
        for moment, score in zip(MOMENTS, scores, strict=True)
    ]


def wide_rows(show=str):
    return [[name, GROUPS[name], *map(show, scores)] for name, scores in OLD.items()]


def save(path, rows, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def assert_reads_right(path):
    dataset = open_scores(path)
    (sample,) = dataset.samples
    assert dataset.moments == MOMENTS
    assert dict(zip(sample.participants, map(tuple, sample.old), strict=True)) == OLD
    assert dict(zip(sample.participants, sample.groups, strict=True)) == GROUPS


SPELLINGS = [str, lambda x: str(x).replace(".", ","), lambda x: 100 * x, lambda x: f"{100 * x:g} %"]
FORMS = [
    (HEADER, long_rows),
    (["Subject ID", " GROUP", "Presentations", "Old recall"], long_rows),
    (["ID", "Group", "old_1", "Old 5", "OLD_RECALL.10"], wide_rows),
    (["participant", "order", "1", "5", "10"], wide_rows),
]


@given(
    form=st.sampled_from(FORMS),
    show=st.sampled_from(SPELLINGS),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    above=st.sampled_from([[], [["Scores of group A"], []]]),
    order=st.randoms(),
)
def test_however_it_is_saved(tmp_path_factory, form, show, separator, encoding, above, order):
    rows = [*form[1](show), [], ["", "", ""]]
    order.shuffle(rows)
    path = tmp_path_factory.mktemp("table") / "scores.csv"
    assert_reads_right(save(path, [*above, form[0], *rows], encoding, delimiter=separator))


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Experiment 1"], [], [None, *HEADER], *([None, *r] for r in long_rows(float))]:
        book.active.append(row)
    book.save(tmp_path / "scores.xlsx")
    assert_reads_right(tmp_path / "scores.xlsx")


def test_other_columns_are_named_in_a_note(tmp_path):
    rows = [[number, *row, 20] for number, row in enumerate(long_rows())]
    path = save(tmp_path / "scores.csv", [["id", *HEADER, "age"], *rows])
    assert_reads_right(path)
    assert open_scores(path).notes[-1] == "Columns not used: id and age."


def test_a_status_column_is_followed_as_in_a_study(tmp_path):
    rows = [[*row, "complete"] for row in long_rows()]
    rows += [["late", 1, moment, 1, "interrupted"] for moment in MOMENTS]
    path = save(tmp_path / "scores.csv", [[*HEADER, "status"], *rows])
    assert_reads_right(path)
    assert open_scores(path).notes[-1] == "Left out because of their status: late (interrupted)."
    assert "late" in open_scores(path, include_interrupted=True).sample().participants


def test_written_scores_read_back(tmp_path):
    dataset = open_scores(Path(__file__).parents[1] / "samples" / "scores.csv")
    write_frame(tmp_path / "again.csv", dataset.score_table()[::-1])
    again = open_scores(tmp_path / "again.csv")
    assert again.synthetic
    assert [each.condition for each in again.samples] == ["interference", "control"]
    for first, second in zip(dataset.samples, again.samples, strict=True):
        np.testing.assert_array_equal(first.scores, second.scores[::-1])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["7", 2, 1, 0.5], "row 6: participant 7 already has moment 1 in row 5"),
        (["P4", 2, 5, 0.5], "row 12: participant P4 already has moment 5 in row 6"),
        (["7", 2, 5, 1.25], "row 6: old_recall is '1.25', in a column of proportions"),
        (["7", 2, 5, 50], "row 6: old_recall is '50', in a column of proportions"),
        (["7", 2, 5, -0.25], "row 6: old_recall is '-0.25'"),
        (["7", 2, 5, "inf"], "row 6: old_recall is 'inf', not a number"),
        (["7", 2, 50, 0.5], "row 6: only 1 of 4 participants has moment 50"),
        (["7", 2, "five", 0.5], "row 6: moment is 'five'"),
        (["7", 1, 5, 0.5], "row 6: participant 7 is in group 1 here and in group 2 in row 5"),
        (["", 2, 5, 0.5], "row 6: the participant is missing"),
        (["7", 2, 5, 0, 5], "row 6: there are more cells than headings"),
    ],
)
def test_a_doubtful_score_is_named_by_row(tmp_path, row, message):
    rows = long_rows()
    rows[4] = row
    with pytest.raises(InputError, match=message):
        open_scores(save(tmp_path / "scores.csv", [HEADER, *rows]))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "is empty"),
        ([HEADER], "a header and no rows"),
        ([["W5NGP"], ["ZH5RB"]], "say which column to analyse"),
        ([HEADER[:3], *(row[:3] for row in long_rows())], "say which column to analyse"),
        ([[*HEADER, "new_recal"], *long_rows()], "Did you mean 'new_recall'"),
        ([[*HEADER, "Old Recall"], *long_rows()], "have the same heading"),
        ([HEADER, *long_rows(lambda x: 4 * x)], "could be counts.*--units count:N"),
        ([HEADER, *long_rows(lambda x: x if x == 0.5 else 100 * x)], "row 6: .* of percentages"),
        (
            [[*HEADER, "synthetic"], *([*row, row[0] == "7"] for row in long_rows())],
            "row 5 is synthetic and row 2 is real",
        ),
        ([HEADER, *([number, number, 1, 1] for number in range(51))], "51 groups"),
    ],
)
def test_a_wrong_table_gets_one_line_and_leaves_nothing(rsrn, rows, message):
    answer = rsrn("analyze", save(Path("scores.csv"), rows), "--out", "out")
    assert (answer.status, answer.err.count("\n")) == (2, 1)
    assert re.search(message, answer.err)
    assert not Path("out").exists()


CASES = Path(__file__).with_name("scores")


def changed(tmp_path, name, old, new, encoding="utf-8"):
    text = (CASES / name).read_text(encoding=encoding)
    assert old in text
    (tmp_path / name).write_text(text.replace(old, new, 1), encoding=encoding)
    return tmp_path / name


@pytest.mark.parametrize(
    "name",
    [
        *("clean-reference.csv", "french-excel.csv", "three-header-rows.csv"),
        *("trial-rows-utf16.txt", "scores-hidden-first.xlsx", "scores-formatted-last-row.xlsx"),
    ],
)
def test_other_programs_files_give_the_reference_result(name):
    sample = open_scores(CASES / name).sample()
    assert (100 * sample.old.mean(axis=0)).round(1).tolist() == [68.8, 85.4, 70.8, 68.8]
    assert list(sample.groups) == list("1234" * 3)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("scores-group-REF.csv", "#", "#", "row 4: group is #REF!"),
        ("scores-wide-group-means.csv", "Mean", "Mean", "row 18: .* like a summary"),
        ("group-is-NA.csv", "NA", "NA", "row 4: the group is missing"),
        ("group-is-NA.csv", "NA", "999", "row 4: group 999 looks like a code"),
        ("group-is-NA.csv", "NA", "-9", "row 4: group -9 looks like a code"),
        ("unknown-status.csv", "dropped", "dropped", "row 4: status is 'dropped'"),
        ("missing-code-99.csv", "99", "99", "row 4: old_5 is '99', .* out of 4"),
        ("clean-reference.csv", "1,50,100,100,50", "A,ill,ill,ill,ill", "row 2: .* not a number"),
    ],
)
def test_codes_for_missing_values_stop_it(tmp_path, name, old, new, message):
    with pytest.raises(InputError, match=message):
        open_scores(changed(tmp_path, name, old, new))


@given(positions=st.lists(st.integers(2, 7), min_size=2, max_size=2), random=st.randoms())
def test_possible_scores_never_do(tmp_path_factory, positions, random):
    rows = [
        [name, name % 9 + 1, *(round(random.randint(0, n) / n, 2) for n in positions)]
        for name in range(18)
    ]
    path = tmp_path_factory.mktemp("table") / "scores.csv"
    assert len(open_scores(save(path, [["id", "group", "old_1", "old_5"], *rows])).sample()) == 18


def test_the_withdrawn_are_left_out(tmp_path):
    path = changed(tmp_path, "unknown-status.csv", "dropped", "Withdrawn")
    assert "003" not in open_scores(path, include_interrupted=True).sample().participants


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("seq\t1\t1\t1\t2\t1\n", "row 3: participant 1 already has moment 1, position 2 in row 2"),
        ("seq\t1\t1\t1\t3\t99\n", "row 3: Old is '99', neither true nor false"),
    ],
)
def test_a_doubtful_answer_is_named_by_row(tmp_path, new, message):
    path = changed(tmp_path, "trial-rows-utf16.txt", "seq\t1\t1\t1\t3\t1\n", new, "utf-16")
    with pytest.raises(InputError, match=message):
        open_scores(path)


@pytest.mark.parametrize("row", [["7", 2, 5, ""], ["7", 2, 5, "NA"], []])
def test_someone_without_a_score_is_named_and_left_out(tmp_path, row):
    rows = long_rows()
    rows[4] = row
    dataset = open_scores(save(tmp_path / "scores.csv", [HEADER, *rows]))
    found = analyze(dataset).statistics.as_json()
    assert found["outcomes"]["old_recall"]["left_out"] == {"7": {"moment": "5"}}
    assert (found["participants"], dataset.sample().participants) == (3, ("007", "Zoé", "p4"))


def test_a_missing_answer_is_counted(tmp_path):
    path = changed(tmp_path, "trial-rows-utf16.txt", "seq\t1\t1\t1\t3\t1\n", "", "utf-16")
    found = analyze(open_scores(path)).statistics.as_json()["outcomes"]["old_recall"]
    assert (found["participants"], found["answers"], found["missing_answers"]) == (12, 191, 1)


def test_a_cue_is_not_scored_as_an_answer(tmp_path):
    rows = [[name, 1, 1, at, int(at < 3)] for name in "ab" for at in (1, 2, 3)]
    path = save(tmp_path / "answers.csv", [["id", "group", "moment", "position", "old"], *rows])
    with pytest.raises(InputError, match="may be the cue"):
        open_scores(path)


def test_each_participant_may_have_one_test(tmp_path):
    dataset = open_scores(CASES / "one-test-each.csv")
    old = analyze(dataset).statistics.as_json()["old_recall"]
    assert old["marginal_means"] == pytest.approx([175 / 300, 275 / 300, 0.75, 0.5])
    at = [column[~np.isnan(column)] for column in dataset.sample().old.T]
    assert old["anova"]["moment"]["p"] == pytest.approx(stats.f_oneway(*at).pvalue)
    assert old["contrasts"]["1_vs_5"]["p"] == pytest.approx(
        stats.ttest_ind(*at[:2], equal_var=False).pvalue
    )
    assert not old["contrasts"]["1_vs_5"]["paired"]
    gap = open_scores(changed(tmp_path, "one-test-each.csv", "002,1,5,75", "002,1,5,"))
    assert list(gap.scores["old_recall"].incomplete) == ["002"]
    with pytest.raises(InputError, match="only 3 of 11 participants have moment 1"):
        open_scores(changed(tmp_path, "one-test-each.csv", "002,", "001,"))


def test_a_table_of_answers_gets_the_test_on_answers_and_one_of_scores_a_reason():
    answers, scores = (
        analyze(open_scores(CASES / name)).statistics.as_json()
        for name in ("trial-rows-utf16.txt", "clean-reference.csv")
    )
    drop = answers["hypotheses"]["1_to_5"]
    assert (drop["predicted"], drop["answers"]["df"]) == (None, 8)
    assert drop["answers"]["estimate"] > 0 < drop["scores"]["estimate"]
    assert "only scores" in scores["hypotheses"]["1_to_5"]["answers"]["not_tested"]


def test_only_those_tested_once_need_no_group(tmp_path):
    header, once = (
        ["subject", "presentations", "old"],
        [[n, 1 + 4 * (n % 2), n / 8] for n in range(6)],
    )
    statistics = analyze(open_scores(save(tmp_path / "once.csv", [header, *once]))).statistics
    assert statistics.as_json()["old_recall"]["anova"]["moment"]["df2"] == 4
    repeated = [[name, *rest] for name, _, *rest in long_rows()]
    with pytest.raises(InputError, match="no group column"):
        open_scores(save(tmp_path / "repeated.csv", [header, *repeated]))


def test_a_sheet_for_each_group_is_asked_about_and_the_answer_is_stored(blank_figures, rsrn):
    path = CASES / "scores-sheet-per-group.xlsx"
    refusal = rsrn("analyze", path)
    assert (refusal.status, "--sheet all" in refusal.err) == (2, True)
    assert "12 rows from the sheets" in rsrn("analyze", path, "--sheet", "all", "--out", "a").err
    sample = open_scores("a/reading.json").sample()
    assert (100 * sample.old.mean(axis=0)).round(1).tolist() == [68.8, 85.4, 70.8, 68.8]


def test_a_merged_status_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    late = [["late", 1, moment, 1, "excluded"] for moment in MOMENTS]
    for row in [[*HEADER, "status"], *late, *long_rows(float)]:
        book.active.append(row)
    book.active.merge_cells("E2:E4")
    book.save(tmp_path / "scores.xlsx")
    assert_reads_right(tmp_path / "scores.xlsx")


def test_the_user_can_name_the_columns_and_the_units(tmp_path):
    path = save(tmp_path / "a.csv", [["who", "list", "after", "n"], *long_rows(lambda x: 16 * x)])
    columns = {"participant": "who", "group": "list", "moment": "after", "old_recall": "n"}
    sample = open_scores(path, columns=columns, units="count:16").sample()
    assert dict(zip(sample.participants, map(tuple, sample.old), strict=True)) == OLD


def test_factors_are_read_back():
    trials = open_scores(CASES / "scores-two-factors.csv").trials
    first, second = trials.filter(like="factor_").to_numpy().T
    assert list(trials.condition) == list(first + "+" + second)
