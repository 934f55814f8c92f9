"""IDs, allocation, merging, withdrawing and status."""

import io
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import InputError
from human_exp import Protocol, load_design
from human_exp.study import Study, corrections
from human_exp.study.allocation import next_cell
from human_exp.study.merge import merge
from human_exp.study.status import overview
from tests.human_exp.people import (
    SHORT,
    Person,
    ages,
    changed,
    contents,
    crashing_at,
    edit,
    refused,
    sit,
)

FOUR_GROUPS = changed(SHORT, {"square": ((1, 2), (2, 1), (1, 1), (2, 2))})
TWO_ROOMS = changed(SHORT, {"factors": {"room": {"quiet": {}, "noisy": {}}}})


def slow():
    return Person(think_seconds=900)


def spread(sessions, groups=(1, 2, 3, 4)):
    counts = Counter(session.group for session in sessions if session.status == "complete")
    return max(counts[group] for group in groups) - min(counts[group] for group in groups)


def test_ids_are_text(rsrn, short):
    for participant in "007", "7", "p1", "CON", "Zoé":
        sit(short, participant)
    assert [s.participant for s in short.sessions()] == ["007", "7", "p1", "CON", "Zoé"]
    before = contents(short.folder)
    for taken in "P1", " p1 ", "ZOE\u0301":
        refused(rsrn("session", "s", "--participant", taken), "already has a session")
    for bad in "../x", "a/b", "=1+1", "-1", "", "x" * 41, "a\nb":
        refused(rsrn("session", "s", f"--participant={bad}"), "cannot be an ID")
    refused(rsrn("session", "s", "--participant", "9", "--speed", 5), "--pilot")
    refused(rsrn("session", "s", "--participant", "9", "--pilot", "--speed", "nan"), "between")
    assert contents(short.folder) == before


@settings(max_examples=12)
@given(st.lists(st.sampled_from(["fine", "fine", "slow", "left", "cut"]), min_size=4, max_size=12))
def test_groups_stay_balanced_whoever_drops_out(tmp_path_factory, fates):
    study = Study.create(tmp_path_factory.mktemp("s"), FOUR_GROUPS)
    for number, fate in enumerate(fates):
        person = {"slow": slow(), "left": crashing_at(2), "cut": crashing_at(10)}.get(fate)
        sit(study, str(number), person)
        if fate == "left":
            corrections.abandon(study, str(number))
        assert spread(study.sessions()) <= 1


def test_a_rehearsal_in_a_copy_does_not_foretell_the_groups_and_pilots_use_no_slot(tmp_path):
    study = Study(Study.create(tmp_path / "s", FOUR_GROUPS).folder, "lab")
    copy = Study(shutil.copytree(study.folder, tmp_path / "copy"), "lab")
    assert len({sit(study, str(number), pilot=True).group for number in range(3)}) == 3
    rehearsed, real = ([sit(own, str(n)).group for n in range(8)] for own in (copy, study))
    assert rehearsed != real
    assert sorted(real[:4]) == sorted(real[4:]) == [1, 2, 3, 4]


def test_the_protocols_seed_orders_a_dry_run():
    firsts = {next_cell(changed(FOUR_GROUPS, {"seed": n}), Counter(), "robots") for n in range(9)}
    assert len(firsts) > 1


def test_neither_the_last_condition_nor_a_freed_slot_gives_away_the_next():
    protocol = changed(TWO_ROOMS, {"square": "all"})
    quiet, noisy = protocol.cells
    for filled, share in ({}, 1 / 2), ({quiet: 1}, 1 / 3), ({quiet: 2, noisy: 3}, 2 / 3):
        drawn = Counter(next_cell(protocol, Counter(filled), key) for key in range(600))
        assert drawn[quiet] / 600 == pytest.approx(share, abs=0.06)
    assert {next_cell(protocol, Counter({quiet: 2, noisy: 1}), key) for key in range(20)} == {noisy}


def test_rotations_stay_even_within_each_condition():
    protocol = Protocol(
        items=[
            {"cue": cue, "one": cue + "ish", "two": cue + "ful"}
            for cue in ("arm", "boy", "cup", "dog")
        ],
        rotation={"factors": {"pairing": ["same", "other"]}},
        materials={
            "old": {"columns": ["cue", "one"]},
            "new": {"columns": ["two", "one"], "where": {"pairing": "other"}},
        },
        factors=TWO_ROOMS.factors,
    )
    assert len(protocol.cells) == 16
    filled, turns = Counter(), Counter()
    for key in range(32):
        filled[cell := next_cell(protocol, filled, key)] += 1
        turns[cell.condition] += 1 if cell.group % 2 else -1
        assert abs(turns[cell.condition]) <= 1
    assert set(filled.values()) == {2}


def test_status_shows_conditions_only_on_request(rsrn):
    study = Study.create("s", load_design("control"))
    for number in range(3):
        sit(study, str(number), crashing_at(1))
    blind, shown = (
        rsrn("study", "status", "s", "--sessions", *more).out for more in ([], ["--conditions"])
    )
    assert re.search(r"all +hidden +0 +0 +0 +3", blind)
    assert "control" not in blind
    assert "interference" not in blind
    assert "control" in shown


def test_robots_over_three_folders_merge_into_balanced_groups(rsrn, study, tmp_path):
    for name in "abc":
        assert rsrn("study", "dry-run", "s", "--participants", 16, "--out", name).status == 0
        assert spread(Study(name).sessions()) <= 1
    assert "48 sessions added" in rsrn("study", "merge", "all", "a", "b", "c").out
    sessions = Study("all").sessions()
    assert len(sessions) == 48
    assert sum(session.status == "excluded" for session in sessions) >= 3
    assert spread(sessions) <= 3
    before = contents(tmp_path / "all")
    assert "0 sessions added" in rsrn("study", "merge", "all", "c", "all").out
    assert contents(tmp_path / "all") == before
    assert "SYNTHETIC" in rsrn("study", "status", "all").out
    refused(rsrn("study", "merge", "s", "a"), "a is a dry run")
    refused(rsrn("session", "all", "--participant", "1"), "dry run")
    refused(rsrn("study", "dry-run", "s", "--participants", 1, "--out", "a"), "already exists")
    refused(rsrn("study", "dry-run", "s", "--participants", 10**9, "--out", "z"), "5000")


@pytest.mark.parametrize("seed", range(4))
def test_pilots_take_the_conditions_in_turn(tmp_path, seed):
    study = Study.create(tmp_path / "s", load_design("control", seed=seed))
    pilots = [sit(study, str(number), crashing_at(1), pilot=True) for number in range(4)]
    first, second, third, fourth = (pilot.condition for pilot in pilots)
    assert first != second and third != fourth


def test_a_merge_of_no_copies_is_refused(tmp_path):
    with pytest.raises(InputError, match="at least one copy"):
        merge(tmp_path / "all", [])


def test_a_merge_carries_on_a_session_and_brings_its_records(rsrn, computers):
    a, b = computers
    sit(b, "1", crashing_at(3))
    rsrn("study", "consent", "b", "1", "--age", 20)
    rsrn("study", "merge", "a", "b")
    sit(b, "1")
    rsrn("study", "note", "a", "Noise outside")
    rsrn("study", "note", "b", "Crashed", "--participant", "1")
    assert "1 extended" in rsrn("study", "merge", "a", "b").out
    assert a.session("1").recalls == b.session("1").recalls
    assert ages(a) == {"1": 20}
    assert {note.text for note in overview(a).notes} == {"Noise outside", "Crashed"}


def test_a_session_resumed_on_two_computers_is_refused(rsrn, computers):
    sit(computers[1], "1", crashing_at(3))
    rsrn("study", "merge", "a", "b")
    sit(computers[0], "1")
    sit(computers[1], "1", slow())
    refused(rsrn("study", "merge", "a", "b"), "session of 1 went on differently")


def test_clashing_ids_are_refused_by_name_until_renamed(rsrn, computers):
    a, b = computers
    sit(a, "p1"), sit(b, "P1"), sit(b, "2")
    rsrn("study", "consent", "b", "P1", "--age", 30)
    rsrn("study", "merge", "backup", "b")
    before = contents(a.folder)
    refused(rsrn("study", "merge", "a", "b"), "P1 (in a and b)", "rename")
    assert contents(a.folder) == before
    refused(rsrn("study", "rename", "b", "P1", "2"), "taken")
    rsrn("study", "rename", "b", "p1", "P1b")
    for target, source in ("a", "b"), ("a", "backup"), ("backup", "a"):
        assert rsrn("study", "merge", target, source).status == 0
        assert {s.participant for s in Study(target).sessions()} == {"p1", "P1b", "2"}
        assert ages(Study(target)) == {"p1": None, "P1b": 30, "2": None}


def test_clashing_protocols_are_refused_by_name(rsrn, computers):
    edit(computers[1].folder / "protocol.toml", "gate_minutes = 50.0", "gate_minutes = 45")
    sit(computers[1], "1")
    refused(rsrn("study", "merge", "a", "b"), "a and b", "gate_minutes: 50.0 -> 45.0")


def test_a_withdrawal_erases_everything_and_survives_merges(rsrn, computers, monkeypatch):
    a, b = computers
    sit(b, "Leaver"), sit(b, "2")
    rsrn("study", "consent", "b", "leaver", "--gender", "secret")
    rsrn("study", "note", "b", "secret", "--participant", "leaver")
    rsrn("study", "merge", "a", "b")
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    assert rsrn("study", "withdraw", "a", "LEAVER").status == 1
    assert len(a.sessions()) == 2
    assert rsrn("study", "withdraw", "a", "LEAVER").status == 0
    assert "b still holds" in rsrn("study", "merge", "a", "b").out
    assert "1 erased" in rsrn("study", "merge", "b", "a").out
    for study in a, b:
        assert ([s.participant for s in study.sessions()], overview(study).withdrawals) == (
            ["2"],
            1,
        )
        everything = repr(contents(study.folder).values()) + str(list(study.folder.glob("*/*")))
        assert "leaver" not in everything.lower()
        assert "secret" not in everything
    refused(rsrn("session", "b", "--participant", "leaver"), "withdrawn")
    refused(rsrn("study", "withdraw", "b", "leaver", "--yes"), "already been withdrawn")
    refused(rsrn("study", "withdraw", "b", "nobody", "--yes"), "no participant")


def test_a_withdrawal_never_erases_a_namesake_elsewhere(rsrn, computers):
    sit(computers[0], "1"), sit(computers[1], "1")
    rsrn("study", "withdraw", "a", "1", "--yes")
    refused(rsrn("study", "merge", "b", "a"), "withdrawn elsewhere")
    assert computers[1].session("1").finished


def test_a_pilot_and_a_participant_with_one_id_are_withdrawn_apart(rsrn, short):
    sit(short, "1"), sit(short, "1", pilot=True), sit(short, "2", pilot=True)
    refused(rsrn("study", "withdraw", "s", "2", "--yes"), "--pilot")
    rsrn("study", "withdraw", "s", "1", "--pilot", "--yes")
    assert [session.participant for session in short.sessions(pilots=True)] == ["2"]
    assert (len(short.sessions()), overview(short).withdrawals) == (1, 0)


def test_status_counts_each_kind_and_shows_no_score(rsrn, short):
    sit(short, "1"), sit(short, "2", slow()), sit(short, "3", crashing_at(10))
    sit(short, "4", crashing_at(1)), sit(short, "5", pilot=True)
    out = rsrn("study", "status", "s").out
    rows = [line.split()[2:] for line in out.splitlines() if " interference " in line]
    assert [sum(int(row[column]) for row in rows) for column in range(5)] == [1, 1, 1, 1, 0]
    assert out.count("can resume") == 2
    assert "Pilots: 1" in out
    assert "recall" not in rsrn("study", "status", "s", "--sessions").out


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda log: b"", "empty"),
        (lambda log: log[:50], "empty"),
        (lambda log: b"participant,group\n1,2\n" * 9, "not a study's file"),
        (lambda log: b'{"name": "x"}', "damaged near line 1"),
        (lambda log: b"[" * 100_000, "not a study's file"),
        (lambda log: log.replace(b'"format":1', b'"format":2'), "Upgrade"),
        (lambda log: log.replace(b'{"n":9,', b"oops"), "damaged near line 11"),
        (lambda log: log.replace(b'"position"', b'"place"'), "not a whole session log"),
        (lambda log: log + b" " * 21_000_000, "limit"),
    ],
)
def test_a_bad_log_stops_the_analysis_but_not_the_lab(rsrn, short, spoil, words):
    path = sit(short, "1").path
    path.write_bytes(spoiled := spoil(path.read_bytes()))
    with pytest.raises(InputError, match=f"sub-1.jsonl.*{words}"):
        short.sessions()
    refused(rsrn("session", "s", "--participant", "1"), words)
    assert words in rsrn("study", "status", "s").out
    assert sit(short, "2").finished
    assert path.read_bytes() == spoiled


def test_a_log_copied_by_hand_is_not_counted_twice(short):
    path = sit(short, "1").path
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert len(short.sessions()) == 1
    copy = path.with_name("sub-1 - Copy.jsonl")
    copy.write_bytes(b"".join(path.read_bytes().splitlines(True)[:20]))
    assert [session.finished for session in short.sessions()] == [True]
    edit(copy, '"kind":"keyboard"', '"kind":"sum"')
    with pytest.raises(InputError, match=r"went on differently in .*Copy"):
        short.sessions()


def test_a_session_never_imports_the_models_compiler(short, pytestconfig):
    code = (
        "import sys, simulator.cli, human_exp.screen.window\n"
        "from human_exp import Study\n"
        "from tests.human_exp.people import sit\n"
        "assert sit(Study(sys.argv[1]), '1').finished and 'numba' not in sys.modules"
    )
    command = [sys.executable, "-c", code, short.folder]
    subprocess.run(command, cwd=pytestconfig.rootpath, check=True)
