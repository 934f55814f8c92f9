import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

from human_exp.screen import window
from tests.human_exp.people import Person, contents, crashing_at, refused, sit

pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.fixture(autouse=True)
def someone_at_the_screen(monkeypatch):
    monkeypatch.setattr(window, "open_screen", lambda script, **options: Person())


@pytest.mark.parametrize("typed", ["n\n", "\n", ""])
def test_no_session_starts_without_it(rsrn, short, monkeypatch, typed):
    before = contents(short.folder)
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    answer = rsrn("session", "s", "--participant", "1")
    refused(answer, "no consent", "--consent")
    assert "on paper?" in answer.out
    assert contents(short.folder) == before


def test_it_is_confirmed_flagged_or_on_record(rsrn, short, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    rsrn("study", "consent", "s", "3")
    for name, *flags in ["1"], ["2", "--consent"], ["3"], ["4", "--pilot"]:
        answer = rsrn("session", "s", "--participant", name, *flags)
        assert (answer.status, "on paper?" in answer.out) == (0, name == "1")
    assert [session.consented for session in short.sessions()] == [True] * 3
    assert "consent" not in rsrn("analyze", "s").out + rsrn("study", "export", "s").out


def test_whoever_has_none_is_named_and_not_resumed(rsrn, short, monkeypatch):
    lacking = sit(short, "Ann")
    sit(short, "Bob", crashing_at(1))
    shutil.rmtree(short.folder / "participants")
    sit(short, "Cy")
    assert "without consent on record: 2" in rsrn("study", "status", "s").out
    for command in ["analyze", "s", "--out", "a"], ["study", "export", "s"]:
        assert "No consent is on record for Ann, Bob." in rsrn(*command).out
    assert "Ann, Bob" in Path("a/report.html").read_text(encoding="utf-8")
    table = pd.read_csv("s-export/data/description-sessions_data.csv", index_col="participant")
    assert (table.consent.sum(), table.consent[lacking.code]) == (1, False)
    assert lacking.code in rsrn("analyze", "s-export").out
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    refused(rsrn("session", "s", "--participant", "Bob"), "no consent")
