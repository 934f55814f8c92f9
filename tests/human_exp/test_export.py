import csv
import json
import re
from pathlib import Path

import openpyxl
import pytest

from human_exp.session.interface import ENTER
from tests.human_exp.people import Person, crashing_at, refused, sit


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def filled(rsrn, short):
    sit(short, "007", Person(lambda _, question: question.expected == "Q" and ["K", ENTER]))
    sit(short, "Dupont", crashing_at(12))
    sit(short, "trial", pilot=True)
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
    assert not cells & {"007", "Dupont", "trial", "=cmd()", filled.computer, session.id}
    assert not list(Path("e").glob("identities*"))


def test_ids_and_notes_stay_text_in_excel(rsrn, filled):
    rsrn("study", "export", "s", "--out", "e", "--identified")
    workbook = openpyxl.load_workbook("e/identities-do-not-share.xlsx")
    assert (filled.session("007").code, "007", True, 21, "=cmd()", None) in workbook[
        "identities"
    ].values
    assert workbook["notes"]["C2"].value == "=1+1 Dupont  left"
    assert "f" not in {cell.data_type for sheet in workbook for row in sheet for cell in row}


def test_a_dry_runs_export_is_marked_synthetic(rsrn, short):
    refused(rsrn("study", "export", "s"), "no sessions")
    rsrn("study", "dry-run", "s", "--participants", 2, "--out", "d")
    rsrn("study", "export", "d")
    assert "SYNTHETIC" in Path("d-export/dataset_description.json").read_text("utf-8")
    marks = {row["synthetic"] for path in Path("d-export/data").iterdir() for row in rows(path)}
    assert marks == {"TRUE"}
