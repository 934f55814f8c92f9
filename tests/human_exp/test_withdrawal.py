"""Nothing of a person who withdrew stays in a study's folder, and nobody else's data goes."""

import io
import re
import shutil
from pathlib import Path

import pytest

from human_exp.study.status import overview
from tests.human_exp.people import ages, contents, mentions, refused, sit


@pytest.fixture
def leaver(rsrn, short):
    rsrn("study", "consent", "s", "Leaver", "--gender", "secret")
    sit(short, "Stayer")
    return sit(short, "Leaver")


def assert_gone(study):
    assert mentions(study.folder, "leaver") + mentions(study.folder, "secret") == []
    state = overview(study)
    assert ([row.participant for row in state.sessions], state.problems) == (["Stayer"], [])
    assert state.withdrawals == 1


def follow(rsrn, answer, choice):
    """Runs the command that a refusal offers."""
    return rsrn(*re.search(rf"rsrn (study {choice} [^.]+)", answer.err)[1].split())


@pytest.mark.parametrize("kind", ["sessions", "participants"])
@pytest.mark.parametrize(
    "place",
    [
        "{}/sub-leaver (conflicted copy).jsonl",
        "{}/sub-leaver.part",
        "{}/.sub-leaver.jsonl.part",
        "{}/sub-leaver.jsonl.bak",
        "backup/{}/sub-leaver.jsonl",
        "to check.txt",
    ],
)
def test_every_copy_in_the_folder_goes(rsrn, short, leaver, kind, place):
    copy = short.folder / place.format(kind)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes((short.folder / kind / "sub-leaver.jsonl").read_bytes()[:-9])
    answer = rsrn("study", "withdraw", "s", "leaver", "--yes")
    assert "rsrn analyze" in answer.out
    assert_gone(short)


@pytest.mark.parametrize("kind", ["sessions", "participants"])
@pytest.mark.parametrize(
    "spoil",
    [lambda data: data[60:], lambda data: data.replace(b'"n":1,', b"oops"), lambda data: b"leaver"],
)
def test_a_damaged_file_can_be_withdrawn(rsrn, short, leaver, kind, spoil):
    path = short.folder / kind / "sub-leaver.jsonl"
    path.write_bytes(spoil(path.read_bytes()))
    assert rsrn("study", "withdraw", "s", "leaver", "--yes").status == 0
    assert_gone(short)


def test_a_damaged_log_with_no_record_is_withdrawn_from_other_copies_too(rsrn, short):
    rsrn("study", "dry-run", "s", "--participants", 2, "--out", "d")
    shutil.copytree("d", "other")
    rsrn("study", "rename", "other", "robot-d-001", "renamed")
    path = Path("d/sessions/sub-robot-d-001.jsonl")
    path.write_bytes(path.read_bytes()[20:])
    rsrn("study", "withdraw", "d", "robot-d-001", "--yes")
    assert "1 erased" in rsrn("study", "merge", "other", "d").out
    assert "Problem" not in rsrn("study", "status", "d").out


def test_exports_and_analyses_in_the_folder_go_and_other_files_are_named(rsrn, short, leaver):
    rsrn("study", "export", "s", "--out", "s/shared", "--identified")
    rsrn("analyze", "s", "--out", "s/results/first")
    shutil.make_archive("logs", "zip", "s/sessions")
    archive = Path(shutil.move("logs.zip", "s"))
    (table := Path("s/payments.csv")).write_text("participant,paid\nleaver,10\nStayer,10\n")
    (own := Path("s/results/first/draft.txt")).write_text("mine")
    answer = rsrn("study", "withdraw", "s", "leaver", "--yes")
    for text in answer.out, rsrn("study", "status", "s").out:
        assert f"is in {archive}, {table}." in text
    archive.unlink(), table.unlink()
    assert_gone(short)
    assert not mentions(short.folder, leaver.code) + list(short.folder.rglob("*.xlsx"))
    assert own.exists()


def test_a_report_that_only_lists_them_as_left_out_goes(rsrn, short):
    sit(short, "Stayer")
    path = sit(short, "Leaver").path
    path.write_bytes(b"".join(path.read_bytes().splitlines(True)[:20]))
    rsrn("analyze", "s", "--out", "s/first")
    assert Path("first/report.html") in mentions(short.folder, "leaver")
    rsrn("study", "withdraw", "s", "leaver", "--yes")
    assert_gone(short)


@pytest.mark.parametrize("again", [["tidy", "s"], ["withdraw", "s", "leaver", "--yes"]])
def test_status_names_what_reappears(rsrn, short, leaver, again):
    shutil.copytree("s", "backup")
    rsrn("study", "withdraw", "s", "leaver", "--yes")
    for kind in "sessions", "participants":
        shutil.copytree(f"backup/{kind}", f"s/{kind}", dirs_exist_ok=True)
        assert str(Path("s", kind, "sub-leaver.jsonl")) in rsrn("study", "status", "s").out
    assert [session.participant for session in short.sessions()] == ["Stayer"]
    assert rsrn("study", *again).status == 0
    assert_gone(short)


@pytest.mark.parametrize("order", ["ab ba", "ba ab"])
def test_it_follows_a_person_whose_session_is_only_in_another_copy(rsrn, computers, order):
    office, lab = computers
    rsrn("study", "consent", "a", "Leaver", "--gender", "secret")
    sit(lab, "Stayer"), sit(lab, "Leaver")
    rsrn("study", "withdraw", "a", "Leaver", "--yes")
    for target, source in order.split():
        assert rsrn("study", "merge", target, source).status == 0
    assert_gone(office), assert_gone(lab)


@pytest.mark.parametrize("merged_first", [True, False])
@pytest.mark.parametrize("choice", ["withdraw", "keep"])
def test_after_a_rename_the_lab_is_asked(rsrn, computers, monkeypatch, merged_first, choice):
    office, lab = computers
    rsrn("study", "consent", "a", "Leaver")
    sit(lab, "Stayer"), sit(lab, "Leaver")
    rsrn("study", "withdraw", "a", "Leaver", "--yes")
    if merged_first:
        rsrn("study", "merge", "a", "b")
    rsrn("study", "rename", "b", "Leaver", "New")
    before = contents(office.folder)
    refused(answer := rsrn("study", "merge", "a", "b"), "New (in b) has had an ID")
    assert contents(office.folder) == before
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert follow(rsrn, answer, choice).status == 0
    assert rsrn("study", "merge", "a", "b").status == 0
    if choice == "withdraw":
        assert_gone(office)
    else:
        assert (office.session("New").finished, overview(office).problems) == (True, [])


def test_whoever_holds_an_earlier_id_of_theirs_is_safe(rsrn, computers):
    a, _ = computers
    rsrn("study", "consent", "a", "P1", "--gender", "secret")
    rsrn("study", "merge", "b", "a")
    rsrn("study", "rename", "a", "P1", "Leaver")
    rsrn("study", "withdraw", "a", "Leaver", "--yes")
    rsrn("study", "consent", "a", "P1", "--age", 30)
    assert rsrn("study", "merge", "a", "b").status == 0
    sit(a, "P1")
    assert rsrn("study", "merge", "b", "a").status == 0
    for study in computers:
        assert (ages(study), mentions(study.folder, "secret")) == ({"P1": 30}, [])


def test_a_pilots_copies_go_with_it(rsrn, short):
    path = sit(short, "tryout", pilot=True).path
    shutil.copy(path, short.folder / "copy.jsonl")
    refused(rsrn("study", "withdraw", "s", "other", "--pilot", "--yes"), "no pilot")
    rsrn("study", "withdraw", "s", "tryout", "--pilot", "--yes")
    assert mentions(short.folder, "tryout") == []
