import csv
import json
import re
import time
from pathlib import Path

import openpyxl
import pytest

from analysis.scores.sources import open_scores
from human_exp import Study, load_design
from human_exp.session.interface import ENTER
from human_exp.study.codebook import data_file
from tests.human_exp.people import SHORT, Person, changed, crashing_at, refused, sit


def rows(path):
    with Path(path).open(
        encoding="utf-8" if "data" in Path(path).parts else "utf-8-sig", newline=""
    ) as file:
        return list(csv.DictReader(file))


@pytest.fixture
def filled(rsrn, short):
    sit(short, "007", Person(lambda _, question: question.expected == "Q" and ["K", ENTER]))
    sit(short, "Dupont", crashing_at(12))
    sit(short, "tryout", pilot=True)
    rsrn("study", "consent", "s", "007", "--age", 21, "--gender", "=cmd()")
    rsrn("study", "note", "s", "=1+1 Dupont\x07 left", "--participant", "dupont")
    return short


def test_the_export_follows_the_rules_of_psych_ds(rsrn, filled):
    assert rsrn("study", "export", "s").status == 0
    description = json.loads(Path("s-export/dataset_description.json").read_text("utf-8"))
    assert (description["@type"], description["@context"]) == ("Dataset", "https://schema.org/")
    assert description["name"] and description["description"]
    columns = set()
    for path in Path("s-export/data").iterdir():
        assert re.fullmatch(r"([a-z]+-[a-zA-Z0-9]+_)+data\.csv", path.name)
        columns |= rows(path)[0].keys()
    assert columns == {variable["name"] for variable in description["variableMeasured"]}
    assert columns == {row["variable"] for row in rows("s-export/codebook.csv")}
    refused(rsrn("study", "export", "s"), "already exists")


def test_the_export_has_the_data_and_nothing_that_identifies(rsrn, filled):
    rsrn("study", "export", "s", "--out", "e")
    session = filled.session("007")
    scores = rows("e/data/description-scores_data.csv")
    assert {row["participant"] for row in scores} == {session.code}
    assert [float(row["new_recall"]) for row in scores] == [2 / 3, 2 / 3]
    statuses = {row["status"] for row in rows("e/data/description-sessions_data.csv")}
    assert statuses == {"complete", "interrupted"}
    recalls = rows(f"e/data/subject-{session.code}_task-recall_data.csv")
    assert [row["answer"] for row in recalls] == [recall.answer for recall in session.recalls]

    workbook = openpyxl.load_workbook("e/study.xlsx")
    assert workbook.sheetnames == ["scores", "sessions", "recall", "sum", "codebook"]
    assert workbook["recall"].max_row == 1 + sum(len(s.recalls) for s in filled.sessions())
    cells = {str(value) for sheet in workbook for row in sheet.values for value in row}
    for path in Path("e").rglob("*.csv"):
        cells |= {value for row in rows(path) for value in row.values()}
    assert not cells & {"007", "Dupont", "tryout", "=cmd()", filled.computer, session.id}
    assert not list(Path("e").glob("identities*"))


def test_ids_and_notes_stay_text_in_excel(rsrn, filled):
    rsrn("study", "export", "s", "--out", "e", "--identified")
    workbook = openpyxl.load_workbook("e/identities-do-not-share.xlsx")
    row = filled.session("007").code, "007", True, 21, "=cmd()", None, True, None
    assert row in workbook["identities"].values
    assert workbook["notes"]["C2"].value == "=1+1 Dupont  left"
    assert "f" not in {cell.data_type for sheet in workbook for row in sheet for cell in row}


def test_a_dry_runs_export_is_marked_synthetic(rsrn, short):
    refused(rsrn("study", "export", "s"), "no sessions")
    rsrn("study", "dry-run", "s", "--participants", 2, "--out", "d")
    rsrn("study", "export", "d")
    assert "SYNTHETIC" in Path("d-export/dataset_description.json").read_text("utf-8")
    marks = {row["synthetic"] for path in Path("d-export/data").iterdir() for row in rows(path)}
    assert marks == {"TRUE"}


def test_every_table_says_who_is_analysed_and_why_not(rsrn):
    question = {"name": "mood", "text": "How are you?", "when": "before", "shared": True}
    study = Study.create("s", changed(SHORT, {"most_rounds": 1, "questions": [question]}))
    slips = Person(
        lambda person, asked: asked.kind == "recall" and person.recalls == 5 and ["K", ENTER]
    )
    sessions = sit(study, "1"), sit(study, "2"), sit(study, "3", slips)
    rsrn("study", "exclude", "s", "2", "Private reason")
    rsrn("study", "export", "s", "--out", "e")
    assert {session.status for session in sessions} == {"complete"}
    expected = {
        (sessions[0].code, "TRUE", ""),
        (sessions[1].code, "FALSE", "had a session that the experimenter excluded"),
        (sessions[2].code, "FALSE", "needed over 1 rounds"),
    }
    for table in "sessions", "questions", "recall", "sum", "trials", "scores":
        found = [row for path in Path("e/data").glob(f"*-{table}_data.csv") for row in rows(path)]
        said = {(row["participant"], row["analysed"], row["why_not_analysed"]) for row in found}
        assert said == {row for row in expected if table != "scores" or row[1] == "TRUE"}
    for sheet in openpyxl.load_workbook("e/study.xlsx"):
        assert sheet.title == "codebook" or "analysed" in next(sheet.values)


def test_the_real_delay_between_visits_is_exported_and_read_back(rsrn, monkeypatch):
    study, now = Study.create("s", load_design("next-day")), time.time
    sit(study, "back"), sit(study, "away")
    monkeypatch.setattr(time, "time", lambda: now() + 26.5 * 3600)
    back = sit(study, "back")
    rsrn("study", "export", "s", "--out", "e")
    delays = {row["participant"]: row["delay_hours"] for row in rows("e/" + data_file("sessions"))}
    assert float(delays.pop(back.code)) == pytest.approx(26.5, abs=0.05)
    assert list(delays.values()) == [""]
    assert open_scores("e").sessions.analysed[0].delay_hours == back.delay_hours


def test_a_table_that_outgrows_a_sheet_goes_on_in_the_next(rsrn, filled, monkeypatch):
    rsrn("study", "export", "s", "--out", "whole")
    monkeypatch.setattr("human_exp.study.export._MOST_ROWS", 10)
    rsrn("study", "export", "s", "--out", "split")
    headings, *whole = openpyxl.load_workbook("whole/study.xlsx")["recall"].values
    book = openpyxl.load_workbook("split/study.xlsx")
    sheets = [list(sheet.values) for sheet in book if sheet.title.startswith("recall")]
    assert len(sheets) > 2 and all(rows[0] == headings and len(rows) <= 11 for rows in sheets)
    assert [row for rows in sheets for row in rows[1:]] == whole
