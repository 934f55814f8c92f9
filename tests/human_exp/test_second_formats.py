"""A study with a protocol of format 2 and ledgers of format 1, as their release stored it.

A script played the sessions. `scores.json` has what that release made of them, also after resuming.
"leaver" withdrew, and a merge erased the session of "namesake" on the strength of its ID.
"""

import json
import re
import shutil
import time
from pathlib import Path

import pytest

from analysis.scores.sources import open_scores
from human_exp.study import Study, identifiers
from human_exp.study.status import overview
from tests.human_exp.people import ages, contents, refused, sit

SAMPLE = Path(__file__).parents[1] / "samples/synthetic-lab-format-2"
STORED = json.loads((SAMPLE / "scores.json").read_text(encoding="utf-8"))


@pytest.fixture
def old(tmp_path):
    return Study(shutil.copytree(SAMPLE / "study", tmp_path / "old"), "lab")


def scores(study):
    sessions = study.sessions()
    return {s.participant: [s.status, [recall.correct for recall in s.recalls]] for s in sessions}


def test_it_opens_unchanged_and_resumes_with_the_same_scores(old, monkeypatch):
    before, state = contents(old.folder), overview(old)
    assert (state.problems, state.withdrawals, ages(old)["script-1"]) == ([], 2, 21)
    assert (scores(old), contents(old.folder)) == (STORED["opened"], before)
    an_hour_later = old.session("waiting").started + 3600
    monkeypatch.setattr(time, "time", lambda: an_hour_later)
    sit(old, "waiting"), sit(old, "cut")
    assert scores(old) == STORED["resumed"]


def test_its_export_has_the_same_answers():
    analysed = open_scores(SAMPLE / "export").sessions.analysed
    exported = [[recall.correct for recall in session.recalls] for session in analysed]
    assert len(exported) == 6
    assert all(STORED["opened"][f"script-{number}"][1] in exported for number in range(1, 5))


def test_the_first_change_shortens_the_hashes_and_puts_nobody_in_doubt(rsrn, old):
    assert identifiers.token("t745") == identifiers.token("leaver")
    assert rsrn("study", "note", "old", "Upgraded").status == 0
    for path in old.folder.glob("ledgers/*.jsonl"):
        assert not re.search(r'"tokens?":\[?"\w{4}', path.read_text(encoding="utf-8"))
    assert (overview(old).problems, overview(old).withdrawals) == ([], 2)
    refused(rsrn("study", "consent", "old", "leaver"), "withdrawn")
    assert rsrn("study", "merge", "old", shutil.copytree(SAMPLE / "study", "other")).status == 0
    assert scores(old) == STORED["opened"]


def test_a_session_that_it_erased_on_an_id_can_be_restored(rsrn, old):
    shutil.copy(SAMPLE / "sub-namesake.jsonl", old.folder / "sessions")
    rsrn("study", "tidy", "old")
    assert "namesake (in old) has an ID" in rsrn("study", "status", "old").out
    assert rsrn("study", "keep", "old", "namesake").status == 0
    assert (old.session("namesake").status, overview(old).problems) == ("complete", [])


def test_its_export_in_the_folder_loses_the_files_that_show_people(rsrn, old):
    export = shutil.copytree(SAMPLE / "export", old.folder / "shared")
    assert rsrn("study", "withdraw", "old", "script-1", "--yes").status == 0
    assert [*export.glob("data/*"), *export.glob("*.xlsx")] == []
