"""An ID is a label: correcting, swapping and joining it never moves a record to someone else."""

import platform
import shutil
import subprocess
import sys
import unicodedata

import pytest

from human_exp.study import Study
from human_exp.study.status import overview
from tests.human_exp.people import Person, ages, contents, crashing_at, edit, refused, sit


def ids(study):
    return {session.id: session.participant for session in study.sessions()}


def test_ids_that_were_off_by_one_are_corrected_through_a_merge(rsrn, computers):
    office, lab = computers
    first, second = sit(lab, "P1"), sit(lab, "P2")
    rsrn("study", "merge", "a", "b")
    rsrn("study", "consent", "a", "P1", "--age", 21)
    rsrn("study", "consent", "a", "P2", "--age", 62)
    rsrn("study", "note", "a", "about the second person", "--participant", "P2")
    rsrn("study", "rename", "b", "P2", "P3")
    rsrn("study", "rename", "b", "P1", "P2")
    for _ in range(2):
        assert rsrn("study", "merge", "a", "b").status == 0
        assert ids(office) == {first.id: "P2", second.id: "P3"}
        assert ages(office) == {"P2": 21, "P3": 62}
        assert [note.participant for note in overview(office).notes] == ["P3"]
        assert office.log_path("P3").read_bytes() == lab.log_path("P3").read_bytes()


def test_two_renames_at_once_lose_no_log(short):
    sit(short, "1"), sit(short, "2")
    for new in "XYZ":
        before = ids(short)
        command = [sys.executable, "-m", "simulator", "study", "rename", short.folder]
        racers = [subprocess.Popen([*command, name, new]) for name in before.values()]
        assert sorted(racer.wait() for racer in racers) == [0, 2]
        assert ids(short).keys() == before.keys()


def test_a_swap_is_not_undone_by_repeating_it(rsrn, short):
    first, second = sit(short, "1"), sit(short, "2")
    rsrn("study", "consent", "s", "1", "--age", 21)
    refused(rsrn("study", "rename", "s", "1", "2"), "--swap")
    assert rsrn("study", "rename", "s", "1", "2", "--swap").status == 0
    refused(rsrn("study", "rename", "s", "1", "2", "--swap"), "swapped already")
    assert (ids(short), ages(short)) == ({first.id: "2", second.id: "1"}, {"1": None, "2": 21})
    assert rsrn("study", "rename", "s", "2", "1", "--swap").status == 0
    assert ids(short) == {first.id: "1", second.id: "2"}


def test_a_mistyped_session_is_joined_to_its_consent(rsrn, short):
    rsrn("study", "consent", "s", "007", "--age", 21)
    session = sit(short, "07")
    assert "no session here" in rsrn("study", "status", "s", "--sessions").out
    assert "joined" in rsrn("study", "rename", "s", "07", "007").out
    assert (ids(short), ages(short)) == ({session.id: "007"}, {"007": 21})


def test_a_session_under_someone_elses_id_leaves_their_consent_behind(rsrn, short):
    rsrn("study", "consent", "s", "Ann", "--age", 21)
    rsrn("study", "consent", "s", "Bob", "--age", 62)
    bobs = sit(short, "Ann")
    refused(rsrn("study", "rename", "s", "Ann", "Bob"), "different demographics", "--session-only")
    assert rsrn("study", "rename", "s", "Ann", "Bob", "--session-only").status == 0
    anns = sit(short, "Ann")
    assert ids(short) == {bobs.id: "Bob", anns.id: "Ann"}
    assert ages(short) == {"Ann": 21, "Bob": 62}


def test_two_people_who_consented_under_one_id_are_not_made_one(rsrn, computers):
    rsrn("study", "consent", "a", "P1", "--age", 21)
    rsrn("study", "consent", "b", "P1", "--age", 62)
    refused(rsrn("study", "merge", "a", "b"), "other demographics")
    rsrn("study", "rename", "b", "P1", "P2")
    rsrn("study", "merge", "a", "b")
    assert ages(computers[0]) == {"P1": 21, "P2": 62}


def test_consent_that_two_computers_used_stays_with_its_id(rsrn, computers):
    a, b = computers
    rsrn("study", "consent", "a", "P1", "--age", 21)
    rsrn("study", "merge", "b", "a")
    sit(a, "P1"), sit(b, "P1")
    rsrn("study", "rename", "b", "P1", "P2")
    rsrn("study", "merge", "a", "b")
    assert ages(a) == {"P1": 21}
    assert [session.consented for session in a.sessions()] == [True, False]


def test_a_session_goes_on_while_another_copy_renames_or_abandons_it(rsrn, computers):
    office, lab = computers
    sit(lab, "1", crashing_at(3))
    rsrn("study", "merge", "a", "b")
    rsrn("study", "rename", "a", "1", "01")
    rsrn("study", "abandon", "a", "01")
    sit(lab, "1")
    assert "1 extended" in rsrn("study", "merge", "a", "b").out
    assert (office.session("01").status, office.session("01").abandoned) == ("complete", False)


def test_the_new_id_is_the_one_to_confirm_on_resuming(rsrn, short):
    sit(short, "07", crashing_at(3))
    rsrn("study", "rename", "s", "07", "007")
    person = Person()
    assert sit(short, "007", person).participant == person.frames[0].text == "007"


def test_a_running_session_cannot_be_changed_but_takes_notes(rsrn, short):
    answers = []

    def meddle(person, question):
        if question.kind == "recall" and not answers:
            for words in ["rename", "1", "2"], ["withdraw", "1", "--yes"], ["abandon", "1"]:
                answers.append(rsrn("study", words[0], "s", *words[1:]))
            assert rsrn("study", "note", "s", "Sneezed", "--participant", "1").status == 0

    assert sit(short, "1", Person(meddle)).status == "complete"
    assert [(answer.status, "running" in answer.err) for answer in answers] == [(2, True)] * 3


def test_a_disk_that_takes_accents_apart_changes_nothing(rsrn, computers):
    office, lab = computers
    rsrn("study", "consent", "b", "Zoé", "--age", 21)
    sit(lab, "Zoé", crashing_at(3))
    for path in lab.folder.glob("*/sub-*"):
        path.rename(path.with_name(unicodedata.normalize("NFD", path.name)))
    assert sit(lab, "zoé").status == "complete"
    assert rsrn("study", "merge", "a", "b").status == 0
    assert (office.session("ZOÉ").status, ages(office)) == ("complete", {"Zoé": 21})


def test_a_computer_keeps_its_name_on_another_network(short, monkeypatch):
    monkeypatch.setattr(platform, "node", lambda: "Lab-Mac.local")
    sit(Study(short.folder), "1")
    monkeypatch.setattr(platform, "node", lambda: "dhcp-17.example.org")
    sit(Study(short.folder), "2")
    assert [(s.computer, s.group) for s in short.sessions()] in (
        [("lab-mac", 1), ("lab-mac", 2)],
        [("lab-mac", 2), ("lab-mac", 1)],
    )


@pytest.mark.parametrize("keep_ledger", [True, False])
@pytest.mark.parametrize(
    ("old", "new"),
    [('"group":{}', '"group":{other}'), ('"group":{}', '"group":9'), ("interference", "control")],
)
def test_a_log_edited_to_another_group_or_condition_is_damaged(rsrn, short, old, new, keep_ledger):
    sit(short, "0")
    shutil.copytree(short.folder / "ledgers", "earlier")
    session = sit(short, "1")
    if not keep_ledger:
        shutil.copytree("earlier", short.folder / "ledgers", dirs_exist_ok=True)
    edit(session.path, old.format(session.group), new.format(other=3 - session.group))
    refused(rsrn("analyze", "s"), "sub-1.jsonl is damaged")
    assert "sub-1.jsonl is damaged" in rsrn("study", "status", "s").out


def test_a_damaged_record_is_never_written_over(rsrn, short):
    sit(short, "1")
    (short.folder / "participants/sub-1.jsonl").write_text("garbage")
    before = contents(short.folder)
    refused(rsrn("study", "consent", "s", "1"), "sub-1.jsonl")
    assert contents(short.folder) == before
    assert sit(short, "2").finished


@pytest.mark.parametrize(
    ("command", "what", "values"),
    [
        (["consent", "P1", "--age"], "age", [21, 22]),
        (["rename", "P1"], "ID", ["P8", "P9"]),
        (["exclude", "P1"], "exclusion", ["Asleep", "Late"]),
    ],
)
def test_a_merge_says_which_of_two_corrections_holds(rsrn, computers, command, what, values):
    sit(computers[0], "P1")
    rsrn("study", "consent", "a", "P1", "--age", 20)
    rsrn("study", "merge", "b", "a")
    first, second = values
    rsrn("study", command[0], "a", *command[1:], first)
    assert "was set" not in rsrn("study", "merge", "only-one", "a", "b").out
    rsrn("study", command[0], "b", *command[1:], second)
    said = rsrn("study", "merge", "a", "b").out
    assert f"The {what} of" in said
    assert f"to {first!r} in a" in said
    assert f"The later, {second!r}, holds" in said
    assert "was set" not in rsrn("study", "merge", "b", "a").out
