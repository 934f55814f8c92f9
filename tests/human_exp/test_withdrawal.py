"""Nothing of a person who withdrew stays in a study's folder, and nobody else's data goes."""

import hashlib
import io
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from analysis.documents import Document
from analysis.experiment.report import analyze
from analysis.scores.sources import open_scores
from engine.errors import InputError
from human_exp import this_computer
from human_exp.study import Study, identifiers
from human_exp.study.status import overview
from simulator.analysis_view import workspace
from tests.human_exp.people import ages, contents, edit, mentions, refused, sit

pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.fixture
def leaver(rsrn, short):
    rsrn("study", "consent", "s", "Leaver", "--gender", "secret")
    sit(short, "Stayer")
    return sit(short, "Leaver")


@pytest.fixture
def no_figures(monkeypatch):
    """They take most of an analysis's time, and the first tests of outputs have them."""
    monkeypatch.setattr(Document, "write", lambda self, folder: (folder / "report.html").touch())


def assert_gone(study):
    assert mentions(study.folder, "leaver") + mentions(study.folder, "secret") == []
    state = overview(study)
    assert ([row.participant for row in state.sessions], state.problems) == (["Stayer"], [])
    assert state.withdrawals == 1


def follow(rsrn, answer, choice):
    """Runs the command that a refusal offers."""
    command = re.search(rf"rsrn (study {choice} [^.]+)", answer.err)[1].split()
    return rsrn(*command, *(["--yes"] if choice == "withdraw" else []))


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
    assert f"remove it:\n  {archive}\n  {table}\n" in answer.out
    assert f"Check them:\n  {own}\n" in answer.out
    assert f"be in {archive}, {table}." in rsrn("study", "status", "s").out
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
def test_it_follows_a_consent_to_the_session_that_was_run_on_it(rsrn, computers, order):
    office, lab = computers
    rsrn("study", "consent", "a", "Leaver", "--gender", "secret")
    rsrn("study", "merge", "b", "a")
    sit(lab, "Stayer"), sit(lab, "Leaver")
    rsrn("study", "withdraw", "a", "Leaver", "--yes")
    for target, source in order.split():
        assert rsrn("study", "merge", target, source).status == 0
    assert_gone(office), assert_gone(lab)


@pytest.mark.parametrize("joined_by_a_merge", [False, True])
@pytest.mark.parametrize("choice", ["withdraw", "keep"])
def test_a_merge_never_erases_on_an_id_alone(rsrn, computers, joined_by_a_merge, choice):
    office, lab = computers
    rsrn("study", "consent", "a", "Leaver", "--gender", "secret")
    sit(lab, "Stayer"), sit(lab, "Leaver")
    if joined_by_a_merge:
        rsrn("study", "merge", "b", "a")
    rsrn("study", "withdraw", "a", "Leaver", "--yes")
    before = contents(lab.folder)
    refused(answer := rsrn("study", "merge", "b", "a"), "Leaver (in b) has an ID")
    assert contents(lab.folder) == before
    assert follow(rsrn, answer, choice).status == 0
    assert rsrn("study", "merge", "b", "a").status == rsrn("study", "merge", "a", "b").status == 0
    if choice == "withdraw":
        assert_gone(office), assert_gone(lab)
        return
    for study in computers:
        assert (study.session("Leaver").finished, mentions(study.folder, "secret")) == (True, [])
    rsrn("study", "withdraw", "a", "Leaver", "--yes")
    assert overview(office).withdrawals == 2


@pytest.mark.parametrize("choice", ["withdraw", "keep"])
def test_after_a_rename_the_lab_is_asked(rsrn, computers, choice):
    office, lab = computers
    rsrn("study", "consent", "a", "Leaver")
    sit(lab, "Stayer"), sit(lab, "Leaver")
    rsrn("study", "withdraw", "a", "Leaver", "--yes")
    rsrn("study", "rename", "b", "Leaver", "New")
    before = contents(office.folder)
    refused(answer := rsrn("study", "merge", "a", "b"), "New (in b) has had an ID")
    assert contents(office.folder) == before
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


def test_the_id_cannot_be_recovered_from_the_folder(rsrn, short):
    sit(short, "48213")
    (short.folder / ".locks/0123456789abcdef.lock").touch()  # as a killed session leaves one
    rsrn("study", "withdraw", "s", "48213", "--yes")
    assert [path.name for path in short.folder.glob(".locks/*")] in ([], ["study.lock"])
    entry = json.loads(next(short.folder.glob("ledgers/*")).read_text().splitlines()[-1])
    assert entry["tokens"] == [entry["token"]]
    candidates = [n for n in range(10_000, 100_000) if identifiers.token(str(n)) == entry["token"]]
    assert 48213 in candidates
    assert len(candidates) > 60
    assert not mentions(short.folder, hashlib.sha256(b"48213").hexdigest()[:8])


def test_someone_whose_id_has_the_same_token_is_safe_and_can_take_part(rsrn, short):
    token = identifiers.token("Leaver")
    earlier, later, *_ = (
        name for name in map(str, range(9999)) if identifiers.token(name) == token
    )
    sit(short, earlier), sit(short, "Leaver")
    rsrn("study", "withdraw", "s", "Leaver", "--yes")
    refused(answer := rsrn("study", "consent", "s", later), "cannot tell")
    assert follow(rsrn, answer, "keep").status == 0
    sit(short, later)
    assert [session.participant for session in short.sessions()] == [earlier, later]
    refused(rsrn("study", "keep", "s", later), "Nothing in s suggests")


@pytest.mark.parametrize("out", ["s/first-look", "results/first-look"])
def test_an_analysis_is_found_by_whom_it_holds_and_not_by_an_id(rsrn, short, no_figures, out):
    sit(short, "P01")
    rsrn("analyze", "s", "--out", out + "-without")
    sit(short, "P17")
    rsrn("analyze", "s", "--out", out)
    rsrn("study", "rename", "s", "P17", "P07")
    sit(short, "P17")
    without = contents(Path(out + "-without"))
    answer = rsrn("study", "withdraw", "s", "P07", "--yes")
    assert str(Path(out, "scores.csv")) in answer.out
    assert (Path(out).exists(), contents(Path(out + "-without"))) == (False, without)
    assert "without" not in answer.out
    assert ([s.participant for s in short.sessions()], overview(short).problems) == (
        ["P01", "P17"],
        [],
    )


def test_it_lists_before_it_deletes_whatever_was_made_from_their_data(
    rsrn, short, leaver, no_figures, monkeypatch
):
    rsrn("study", "export", "s", "--out", "export", "--identified")
    rsrn("analyze", "export", "--out", "of-export")
    analyze(open_scores("s")).write("from-python")
    workspace.export({"from-window": analyze(open_scores("s"))}, Path())
    rsrn("analyze", "from-python/scores.csv", "--out", "of-scores")
    rsrn("analyze", shutil.copy("from-python/scores.csv", "copy.csv"), "--out", "of-copy")
    folders = [
        Path(name)
        for name in ("export", "of-export", "from-python", "from-window", "of-scores", "of-copy")
    ]
    files = [path.resolve() for folder in folders for path in folder.rglob("*.*")]
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    listed = rsrn("study", "withdraw", "s", "leaver").out
    assert all(f"  {path}\n" in listed and path.exists() for path in files)
    assert rsrn("study", "withdraw", "s", "leaver").status == 0
    assert [folder for folder in folders if folder.exists()] == []
    assert mentions(short.folder.parent, leaver.code) == []


def test_what_was_edited_moved_or_written_elsewhere_is_named(
    rsrn, computers, no_figures, monkeypatch
):
    office, lab = computers
    sit(lab, "Leaver")
    rsrn("analyze", "b", "--out", "lab-disk")
    rsrn("study", "merge", "a", "b")
    Path("lab-disk").rename("unplugged")
    shutil.rmtree(this_computer.outputs_folder())  # the office is another computer
    rsrn("analyze", "a", "--out", "edited"), rsrn("analyze", "a", "--out", "moved")
    Path("moved").rename("a/moved")
    edit(Path("edited/scores.csv"), "Leaver", "Leaver (fine)")
    said = rsrn("study", "withdraw", "a", "Leaver", "--yes").out
    assert f"remove it:\n  {Path('edited/scores.csv').resolve()}\n" in said
    assert f"exist:\n  {Path('lab-disk').resolve()} (written on" in said
    assert not Path("a/moved").exists()
    assert {path.name for path in Path("edited").iterdir()} == {"scores.csv", "provenance.json"}
    assert "scores.csv" in " ".join(overview(office).problems)

    Path("unplugged").rename("lab-disk")
    assert str(Path("lab-disk/scores.csv")) in rsrn("study", "merge", "b", "a").out
    assert "lab-disk" in " ".join(overview(lab).problems)
    rsrn("study", "tidy", "b")  # nobody is there to confirm
    assert Path("lab-disk/scores.csv").exists()
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    rsrn("study", "tidy", "b")
    assert not Path("lab-disk").exists()


def test_an_analysis_that_was_open_during_the_withdrawal_is_not_written(
    rsrn, short, leaver, no_figures
):
    analysis = analyze(open_scores("s"))
    rsrn("study", "withdraw", "s", "leaver", "--yes")
    with pytest.raises(InputError, match="since withdrawn"):
        analysis.write("late")
    assert contents(Path("late")) == {}


def test_a_study_within_the_folder_is_left_alone(rsrn, short, no_figures):
    sit(short, "P01"), sit(short, "P01", pilot=True)
    edit(short.folder / "protocol.toml", "seed = 1", "seed = 2")
    rsrn("study", "amend", "s", "--out", "s/v2")
    sit(nested := Study("s/v2"), "P01"), sit(nested, "P01", pilot=True)
    rsrn("analyze", "s/v2", "--out", "s/results/v2")
    before = contents(nested.folder), contents(Path("s/results"))
    said = rsrn("study", "withdraw", "s", "P01", "--yes").out
    assert f"withdraw them there:\n  {nested.folder}\n" in said
    assert "A pilot has their ID" in said
    assert rsrn("study", "withdraw", "s", "P01", "--pilot", "--yes").status == 0
    assert (contents(nested.folder), contents(Path("s/results"))) == before
    assert overview(short).problems == []


def test_the_users_own_files_and_every_note_with_the_id_are_named(rsrn, computers, no_figures):
    office, lab = computers
    sit(office, "P04"), sit(office, "ZEBRA77"), sit(office, "ZEBRA770")
    rsrn("analyze", "a", "--out", "first")
    (mine := Path("a/mine")).mkdir()
    scores = pd.read_csv("first/scores.csv")
    scores.to_excel(mine / "scores.xlsx", index=False)
    scores.to_csv(mine / "semicolons.csv", sep=";", index=False)
    shutil.make_archive(mine / "logs", "gztar", "a/sessions")
    shutil.make_archive(mine / "plain", "tar", "a/sessions")
    rsrn("analyze", mine / "scores.xlsx", "--out", "a/from-table")
    rsrn("analyze", mine / "scores.xlsx", "--out", "from-table")
    rsrn("study", "note", "a", "Zebra77 fainted"), rsrn("study", "note", "a", "ZEBRA770 was late")
    rsrn("study", "exclude", "a", "P04", "talked with ZEBRA77")
    rsrn("study", "merge", "b", "a")
    own = [*mine.iterdir(), Path("a/from-table/scores.csv"), Path("from-table").resolve()]
    said = rsrn("study", "withdraw", "a", "ZEBRA77", "--yes").out
    assert [path for path in own if f"  {path}\n" not in said or not path.exists()] == []
    assert "note on the study: Zebra77 fainted\n  reason for excluding P04: talked with" in said
    assert "was late" not in said

    rsrn("study", "redact", "a", "zebra77"), rsrn("study", "redact", "b", "fainted")
    rsrn("study", "merge", "b", "a")
    assert {note.text for note in overview(lab).notes} == {"███████ ███████", "ZEBRA770 was late"}
    assert lab.session("P04").set_aside == "talked with ███████"
    refused(rsrn("study", "redact", "b", "zebra77"), "No note")


def test_a_provenance_cannot_have_other_files_deleted(rsrn, short, leaver):
    targets = Path("precious.txt"), short.log_path("Stayer")
    targets[0].write_text("mine")
    sums = [hashlib.sha256(path.read_bytes()).hexdigest() for path in targets]
    files = dict(zip(["../precious.txt", "sessions/sub-stayer.jsonl"], sums, strict=True))
    output = {"id": "0" * 32, "people": [leaver.code], "files": files}
    Path("s/provenance.json").write_text(json.dumps({"outputs": [output]}))
    assert rsrn("study", "withdraw", "s", "leaver", "--yes").status == 0
    assert all(path.exists() for path in targets)


def test_the_code_in_a_question_is_the_same_at_each_attempt(rsrn, computers):
    _, lab = computers
    sit(lab, "Leaver")
    rsrn("study", "merge", "a", "b")
    rsrn("study", "withdraw", "a", "Leaver", "--yes")
    rsrn("study", "rename", "b", "Leaver", "New")  # which the merge has to add to the ledger
    sit(lab, "Leaver")
    answers = [rsrn("study", "merge", "a", "b") for _ in range(12)]
    assert len({answer.err for answer in answers}) == 1
    follow(rsrn, answers[0], "keep")
    assert rsrn("study", "merge", "a", "b").status == 0


def test_a_question_names_the_person_as_their_own_copy_does(rsrn, computers):
    office, lab = computers
    rsrn("study", "consent", "a", "Leaver", "--gender", "secret")
    sit(lab, "Stayer"), sit(lab, "Leaver")
    rsrn("study", "merge", "a", "b")
    rsrn("study", "rename", "a", "Leaver", "New")
    rsrn("study", "withdraw", "b", "Leaver", "--yes")
    refused(answer := rsrn("study", "merge", "a", "b"), "New (in a) has had an ID")
    assert follow(rsrn, answer, "withdraw").status == rsrn("study", "merge", "a", "b").status == 0
    assert_gone(office)


def test_status_names_a_stray_record_that_has_their_id_and_nothing_deletes_it(rsrn, computers):
    rsrn("study", "consent", "b", "Leaver", "--age", 21)
    sit(computers[0], "Leaver")
    rsrn("study", "withdraw", "a", "Leaver", "--yes")
    stray = Path(shutil.copy("b/participants/sub-leaver.jsonl", "a"))
    rsrn("study", "tidy", "a")
    assert f"may be in {stray}" in rsrn("study", "status", "a").out
