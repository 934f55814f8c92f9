"""Every change to a study, cut short at each of its steps, and then repeated."""

import errno
import json
import os
import shutil
import stat
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from engine.errors import InputError
from engine.files.folders import new_folder
from human_exp.dry_run import dry_run
from human_exp.study import Study, corrections, erasure, locks
from human_exp.study.consent import add_note
from human_exp.study.export import export
from human_exp.study.merge import merge
from human_exp.study.status import overview
from simulator.tasks import explain
from tests.human_exp.mishaps import mishap
from tests.human_exp.people import SHORT, contents, crashing_at, edit, refused, sit

CHANGES = {
    "rename": lambda: corrections.rename(Study("a"), "1", "9"),
    "swap": lambda: corrections.swap(Study("a"), "1", "2"),
    "abandon": lambda: corrections.abandon(Study("a"), "2"),
    "note": lambda: add_note(Study("a"), "Noise", "1"),
    "withdraw": lambda: erasure.withdraw(Study("a"), "1"),
    "merge": lambda: merge("a", [Study("b")]),
}
NEW_FOLDERS = {
    "new": lambda: Study.create("out", SHORT),
    "dry run": lambda: dry_run(Study("b"), 1, "out"),
    "merge": lambda: merge("out", [Study("a"), Study("b")]),
    "export": lambda: export(Study("b"), "out"),
    "amend": lambda: corrections.amend(Study("edited"), "out"),
}


@pytest.fixture
def afresh(computers, tmp_path, monkeypatch):
    """Moves into a new folder that has copies a, b and edited."""
    a, b = computers
    sit(a, "1"), sit(a, "2", crashing_at(3)), sit(b, "3")
    shutil.copy(a.log_path("1"), a.folder / "spare.jsonl")
    edit(shutil.copytree(a.folder, tmp_path / "edited") / "protocol.toml", "seed = 1", "seed = 2")
    numbers = count()

    def move():
        place = tmp_path / f"try-{next(numbers)}"
        for name in "a", "b", "edited":
            shutil.copytree(tmp_path / name, place / name)
        monkeypatch.chdir(place)

    return move


def seen(folder):
    state = overview(Study(folder))
    notes = [note[1:] for note in state.notes]
    return state.sessions, notes, state.problems, state.withdrawals, sorted(contents(Path(folder)))


def cut_short(change, kind, afresh):
    """Cut a change short at each step that can fail in this way, and yield that step."""
    step = 0
    while True:
        afresh()
        with mishap(kind, step) as struck:
            change()
        if not struck:
            return
        yield struck[0]
        step = struck[0] + 1


@pytest.mark.parametrize("kind", ["kill", "full"])
@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_all_or_nothing(afresh, name, kind):
    afresh()
    before = contents(Path("a"))
    CHANGES[name]()
    after, undone = seen("a"), 0
    for step in cut_short(CHANGES[name], kind, afresh):
        with mishap("kill", step % 5):  # and again, while the first is being undone
            overview(Study("a"))
        if seen("a") != after:
            assert contents(Path("a")) == before
            CHANGES[name]()
            undone += 1
        assert seen("a") == after
    assert undone > 3


@pytest.mark.parametrize("kind", ["kill", "full"])
@pytest.mark.parametrize("name", NEW_FOLDERS)
def test_making_a_folder_can_be_repeated(afresh, name, kind):
    afresh()
    NEW_FOLDERS[name]()
    whole = sorted(contents(Path("out"))), contents(Path("edited"))
    steps = []
    for step in cut_short(NEW_FOLDERS[name], kind, afresh):
        steps.append(step)
        try:
            NEW_FOLDERS[name]()
        except InputError as refusal:  # because it had got to its end
            assert "already exists" in str(refusal)
        assert (sorted(contents(Path("out"))), contents(Path("edited"))) == whole
    assert steps[-1] > 3


def test_an_export_to_a_full_disk_gets_one_line_and_leaves_nothing(rsrn, short):
    sit(short, "1")
    with mishap("full", 6):
        refused(rsrn("study", "export", "s"), "No space left")
    assert not Path("s-export").exists()


@pytest.mark.parametrize(
    ("code", "file", "line"),
    [
        (errno.ENOSPC, None, "Cause. Free some space"),
        (errno.ENOSPC, "the source of a copy", "Cause. Free some space"),
        (errno.EROFS, "s", "s: Cause. Use a disk that can be written."),
    ],
)
def test_a_full_or_read_only_disk_is_told_with_its_fix(rsrn, monkeypatch, code, file, line):
    def write(*arguments, **options):
        raise OSError(code, "Cause", file)

    monkeypatch.setattr(Path, "write_text", write)
    refused(rsrn("study", "new", "s"), f"rsrn: {line}")
    assert explain(OSError(code, "Cause", file)).startswith(line)


def test_two_programs_cannot_fill_one_folder(rsrn):
    with new_folder(Path("out")):
        refused(rsrn("study", "new", "out"), "Another program")


def test_a_file_managers_litter_is_no_content(rsrn, short):
    for command in ["new", "new"], ["merge", "merged", "s"]:
        Path(command[1]).mkdir()
        Path(command[1], ".DS_Store").touch()
        assert rsrn("study", *command).status == 0


def test_a_study_on_a_read_only_disk_can_be_read(rsrn, short, monkeypatch, blank_figures):
    sit(short, "1"), sit(short, "2", crashing_at(1))
    acquire = locks.FileLock.acquire

    def read_only(lock, *arguments, **options):
        if short.folder in Path(lock.lock_file).resolve().parents:
            raise OSError(errno.EROFS, "Read-only file system")
        return acquire(lock, *arguments, **options)

    monkeypatch.setattr(locks.FileLock, "acquire", read_only)
    assert "can resume" in rsrn("study", "status", "s").out
    for command in ["analyze", "s"], ["study", "merge", "all", "s"], ["study", "export", "s"]:
        assert rsrn(*command).status == 0
    refused(rsrn("study", "note", "s", "Noise"), "Read-only")


def test_an_unfinished_change_in_a_folder_that_was_sent_stays_in_that_folder(rsrn, short):
    (work := short.folder / "unfinished-change").mkdir()
    (work / "x").touch()
    (work / "plan.json").write_text(json.dumps({"old": [["x", "../outside"]], "new": []}))
    refused(rsrn("study", "status", "s"), "plan.json is damaged")
    assert not Path("outside").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="cannot open a folder")
def test_a_mac_is_asked_to_empty_its_drives_cache(short, monkeypatch):
    sit(short, "1")
    asked = []
    fcntl = SimpleNamespace(
        F_FULLFSYNC=51, fcntl=lambda file, how: asked.append((os.fstat(file).st_size, how))
    )
    monkeypatch.setitem(sys.modules, "fcntl", fcntl)
    monkeypatch.setattr("engine.files.atomic.sys", SimpleNamespace(platform="darwin"))
    assert (sit(short, "2").path.stat().st_size, 51) in asked


@pytest.mark.skipif(sys.platform == "win32", reason="cannot open a folder")
@pytest.mark.parametrize(
    ("code", "status"), [(errno.EINVAL, 0), (errno.ENOTSUP, 0), (errno.EIO, 2)]
)
def test_a_disk_that_cannot_sync_a_folder_works_but_a_failing_one_is_told(
    rsrn, monkeypatch, code, status
):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fsync)
    assert rsrn("study", "new", "s").status == status
    assert rsrn("study", "consent", "s", "1").status == status
