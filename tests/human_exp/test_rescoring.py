import shutil
from pathlib import Path

import pandas as pd
import pytest

from analysis.experiment.report import analyze
from analysis.scores.sources import open_scores
from human_exp import Protocol, Study
from human_exp.study.rescoring import near_misses, rescore
from tests.human_exp.near_misses import WORDS, scores, typing
from tests.human_exp.people import changed, contents, edit, mentions, refused, sit


@pytest.fixture
def words(rsrn):
    study = Study.create("s", changed(WORDS, {"typos": 1}))
    sit(study, "Ann", typing(sofa="couch", horse="hrose"))
    sit(study, "Bob", typing(sofa="Couch", horse="river"))
    sit(study, "Cyd", typing(sofa=" ", horse="-pony"))
    return study


def key_of(study, answer):
    return next(miss.key for miss in near_misses(study) if miss.answer == answer)


def test_the_table_has_each_near_miss_once_and_nothing_of_who_gave_it(rsrn, words):
    assert rsrn("study", "rescore", "s", "--out", "misses.csv").status == 0
    table = pd.read_csv("misses.csv")
    assert table[["expected", "answer", "times", "counts_now_as"]].values.tolist() == [
        ["horse", "hrose", 1, "right"],
        ["sofa", "couch", 2, "wrong"],
        ["horse", "'-pony", 1, "wrong"],
    ]
    shown = Path("misses.csv").read_text("utf-8") + rsrn("study", "rescore", "s").out
    assert [word for word in ("Ann", "Bob", "quiet", "noisy") if word in shown] == []
    refused(rsrn("study", "rescore", "s", "--out", "misses.csv"), "already exists")
    refused(rsrn("study", "rescore", "s", "misses.csv"), "no verdicts")


@pytest.mark.parametrize("saved_as", ["semicolons", "workbook"])
def test_verdicts_change_the_scores_and_not_the_logs(rsrn, words, saved_as):
    logs = contents(words.folder / "sessions")
    rsrn("study", "rescore", "s", "--out", "misses.csv")
    table = pd.read_csv("misses.csv")
    table["correct"] = table.answer.map({"couch": "Ja", "hrose": "no"})
    if saved_as == "workbook":
        table[::-1].to_excel(path := "filled.xlsx", index=False)
    else:
        table.to_csv(path := "filled.csv", sep=";", index=False)
    assert "2 new verdicts. That changes the score of 3" in rsrn("study", "rescore", "s", path).out
    assert "0 new verdicts" in rsrn("study", "rescore", "s", path).out
    assert contents(words.folder / "sessions") == logs
    assert scores(words, "Ann") == {"couch": True, "hrose": False}
    sit(words, "Dee", typing(sofa="COUCH", horse="couch"))
    assert [r.expected for r in words.session("Dee").recalls if r.correct] == ["sofa"]

    rsrn("study", "export", "s", "--out", "e")
    exported = pd.read_csv("e/trials.csv").query("asked")
    assert (exported.correct.sum(), exported.correct_strict.sum()) == (3, 0)
    for source in "s", "e":
        dataset = open_scores(source)
        assert dataset.trials.correct.sum() == 3
        assert "made 3 answers right and 1 wrong" in " ".join(dataset.notes)
    assert "Strict" in "".join(section.html() for section in analyze(dataset).document.sections)


def test_verdicts_merge_and_a_disagreement_is_told(rsrn, words):
    other = Study(shutil.copytree("s", "other"), "other")
    couch, pony = key_of(words, "couch"), key_of(words, "-pony")
    rescore(words, {couch: True, pony: True})
    rescore(other, {pony: False})
    said = rsrn("study", "merge", "s", "other").out
    assert "'-pony' for 'horse' was scored as right in one copy" in said
    assert "The later, wrong, holds" in said
    assert "couch" not in said
    rescore(words, {pony: True})
    assert "scored as" not in rsrn("study", "merge", "other", "s").out
    assert near_misses(other) == near_misses(words)
    assert scores(other, "Cyd")["-pony"]


def test_nothing_typed_outlasts_a_withdrawal(rsrn, words):
    rescore(words, {key_of(words, "-pony"): True})
    rsrn("study", "withdraw", "s", "Cyd", "--yes")
    assert mentions(words.folder, "pony") == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("couch,,", "couch,maybe,", "neither true nor false"), ("1,1,k", "1,1,k0", "no near miss")],
)
def test_a_table_with_a_mistake_records_nothing(rsrn, words, old, new, message):
    rsrn("study", "rescore", "s", "--out", "misses.csv")
    edit(Path("misses.csv"), "hrose,,", "hrose,no,")
    edit(Path("misses.csv"), old, new)
    before = contents(words.folder)
    refused(rsrn("study", "rescore", "s", "misses.csv"), message)
    assert contents(words.folder) == before


def test_typed_text_is_no_formula_in_an_export_and_is_read_back(rsrn, words):
    rsrn("study", "export", "s", "--out", "e")
    assert "'-pony" in pd.read_csv("e/trials.csv").answer.tolist()
    assert "-pony" in open_scores("e").trials.answer.tolist()


def test_in_a_recall_of_both_lists_a_near_miss_stands_beside_the_word_it_resembles(rsrn):
    lists = ["old", "new"]
    protocol = Protocol(
        materials={"old": ["lamp sofa"], "new": ["lamp river"]},
        learning=[{"name": "study", "material": lists, "trials": ["pair"], "blocks": 1}],
        testing=[{"name": "final", "kind": "test", "material": lists, "trials": ["both"]}],
        practice_sequence="",
    )
    sit(study := Study.create("s", protocol), "1", typing(sofa="rivre", river="sofe"))
    found = [(miss.expected, miss.answer) for miss in near_misses(study)]
    assert found == [("river", "rivre"), ("sofa", "sofe")]


def test_pilots_are_rescored_until_there_is_a_real_session(rsrn):
    study = Study.create("s", WORDS)
    sit(study, "me", typing(sofa="soffa", horse="pony"), pilot=True)
    assert "from pilots" in rescore(study, {key_of(study, "soffa"): True})
    assert open_scores("s", pilots=True).trials.correct.sum() == 1
    edit(study.folder / "protocol.toml", "target = 0", "target = 9")  # nothing was frozen
    sit(study, "Ann", typing(sofa="soffa", horse="mare"))
    assert scores(study, "Ann") == {"soffa": True, "mare": False}
    assert [(miss.answer, miss.times) for miss in near_misses(study)] == [("soffa", 1), ("mare", 1)]
