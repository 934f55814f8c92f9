"""Designs beyond the paper's, and what a study can add to a session."""

import time
from collections import Counter
from itertools import groupby, pairwise
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis import open_scores
from human_exp import Protocol, Study, load_design
from human_exp.preview import preview
from human_exp.protocol import declarations
from human_exp.protocol.reading import DESIGNS
from human_exp.protocol.script import new_script
from human_exp.protocol.squares import balanced_square, is_confounded
from human_exp.session.interface import ENTER
from human_exp.study.status import overview
from tests.human_exp.people import (
    SHORT,
    Person,
    changed,
    contents,
    crashing_at,
    events,
    mentions,
    refused,
    sit,
)
from tests.manual import write_files


def after_gate(session):
    """Each presentation and recall."""
    log = events(session)
    log = log[[event["event"] for event in log].index("gate") :]
    kinds = {"sequence": "show", "cue": "recall"}
    return [
        (kinds[e["kind"]], e["sequence"])
        for e in log
        if e["event"] == "shown" and e["kind"] in kinds
    ]


@given(st.integers(1, 12), st.integers(1, 12))
def test_generated_orders_are_balanced(sequences, moments):
    assert not is_confounded(balanced_square(sequences, moments))
    follows = Counter(
        pair for row in balanced_square(sequences, sequences) for pair in pairwise(row)
    )
    assert len(follows) == sequences * (sequences - 1) and len(set(follows.values())) <= 1


def test_each_person_is_tested_once_and_every_moment_is_filled(tmp_path):
    study = Study.create(tmp_path / "s", load_design("test-once"))
    sessions = [sit(study, str(number)) for number in range(10)]
    assert sorted(session.tested_at for session in sessions) == sorted([0, 1, 5, 10, 20] * 2)
    for session in sessions:
        trials, moment = after_gate(session), session.tested_at
        assert trials[:moment] == [("show", "STDB8LJFV")] * moment
        assert set(trials[moment : moment + 4]) == {
            ("recall", s) for s in Protocol().materials["old"]
        }
        assert trials[moment + 4 :] == [("recall", "STDB8LJFV")] * bool(moment)
        assert [(s.moment, s.new_recall) for s in session.scores] == [
            (moment, 1 if moment else None)
        ]


def test_words_stay_words_and_conditions_have_their_own(tmp_path):
    factors = {"kind": {"near": {}, "far": {"materials": {"new": "SUN HAT"}}}}
    materials = {"old": ["CAT PEN SKY"], "new": ["DOG  INK SEA"]}
    protocol = changed(SHORT, {"materials": materials, "factors": factors, "square": "balanced"})
    study, shown = Study.create(tmp_path / "s", protocol), {}
    for name in "abcd":
        session = sit(study, name, person := Person())
        shown[session.condition] = [f.text for f in person.frames if f.role in ("first", "next")]
        assert [recall.answer for recall in session.recalls[:2]] == ["PEN", "SKY"]
        assert "sequences of words" in " ".join(frame.message for frame in person.frames)
    assert shown["near"] == ["CAT", "PEN", "SKY", *["DOG", "INK", "SEA"] * 2]
    assert shown["far"] == ["CAT", "PEN", "SKY", *["SUN", "HAT"] * 2]


def test_two_interfering_sequences_need_only_a_file(rsrn):
    write_files("designs.md")
    rsrn("study", "new", "s", "--design", "two-sequences.toml")
    session = sit(Study("s"), "1")
    shows = [sequence for kind, sequence in after_gate(session) if kind == "show"]
    assert shows == ["STDB8LJFV"] * 10 + ["M3YK7C2HN"] * 10
    assert [score.moment for score in session.scores] == [1, 5, 11, 15]
    refused(rsrn("study", "new", "t", "--design", "once"), "test-once")
    Path("empty.toml").touch()
    refused(rsrn("study", "new", "t", "--design", "empty.toml"), "empty")


@pytest.mark.parametrize("design", ["test-once", "paired-associates", "control"])
def test_a_crash_anywhere_changes_nothing_that_is_asked(tmp_path, design, monkeypatch):
    monkeypatch.setattr("human_exp.randomness.new_seed", lambda: 7)
    protocol = load_design(design)
    whole = sit(Study.create(tmp_path / "whole", protocol), "1")
    for crash in 1, 12, len(whole.recalls) - 5, len(whole.recalls):
        study = Study.create(tmp_path / str(crash), protocol)
        assert sit(study, "1", crashing_at(crash)).resumable
        assert [r[:8] for r in sit(study, "1").recalls] == [r[:8] for r in whole.recalls]


@pytest.mark.parametrize(("hours", "status"), [(20, "complete"), (40, "interrupted")])
def test_a_second_visit_under_the_same_id(rsrn, monkeypatch, hours, status):
    study = Study.create("s", load_design("next-day"))
    first = sit(study, "1")
    assert (first.status, after_gate(first)) == ("waiting", [])
    assert sit(study, "2").cell != first.cell
    assert "waiting, due from" in overview(study).sessions[0].state
    refused(rsrn("session", "s", "--participant", "1"), "due back from")
    later = time.time() + 3600 * hours
    monkeypatch.setattr(time, "time", lambda: later)
    second = sit(study, "1")
    assert (second.status, len(second.scores), second.id) == (status, 4, first.id)


@pytest.mark.parametrize("guidance", [True, False])
def test_guidance_prompts_announces_and_counts_down(tmp_path, guidance):
    study = Study.create(tmp_path / "s", changed(SHORT, {"guidance": guidance}))
    person = Person(lambda p, question: question.sequence and p.recalls == 5 and ["K", ENTER])
    assert sit(study, "1", person).rounds == 2
    before = {(a.message, b.role) for a, b in pairwise(person.frames) if b.role in ("first", "cue")}
    assert before == {("Watch" * guidance, "first"), ("Recall" * guidance, "cue")}
    assert sum("is repeated" in frame.message for frame in person.frames) == guidance
    countdown = [frame.text for frame in person.frames if "Minutes left" in frame.message]
    assert countdown == list("54321" * guidance)


def test_the_practice_sequence_is_neither_scored_nor_timed(study):
    session = sit(study, "1")
    practice, first = [e for e in events(session, "shown") if e["kind"] == "sequence"][:2]
    (gate,) = events(session, "gate")
    assert practice["sequence"] == "AEU" not in {recall.sequence for recall in session.recalls}
    assert session.learning_seconds == pytest.approx(gate["t"] - first["onsets"][0], abs=0.01)


def test_a_preview_has_the_screens_and_the_length_of_a_session(rsrn):
    script = new_script(load_design("paired-associates"))
    frames, (minutes,), _ = preview(script, script.protocol.cells[0])
    labels = [frame.message for frame in frames if frame.role == "cue"]
    runs = [(label, len(list(run))) for label, run in groupby(labels)]
    assert runs == [
        ("", 1),
        ("First list", 8),
        ("Second list", 8),
        ("First list", 8),
        ("Second list", 8),
    ]
    assert 4 < minutes < 8
    Study.create("s", Protocol(gate_minutes=5))
    assert "longer than the gate" in rsrn("study", "protocol", "s").out


def test_consent_and_questions_on_screen(rsrn):
    questions = [
        {
            "name": "sleep",
            "when": "before",
            "text": "Slept?",
            "choices": ["no", "yes"],
            "shared": True,
        },
        {"name": "how", "when": "after", "text": "How?"},
    ]
    study = Study.create("s", changed(SHORT, {"consent": ["Our terms."], "questions": questions}))

    def typing(*answers):
        left = iter(answers)
        return Person(lambda _, question: question.kind == "question" and [*next(left), ENTER])

    before = contents(study.folder)
    with pytest.raises(ValueError, match="did not agree"):
        sit(study, "1", typing(" ", "2"))
    assert contents(study.folder) == before
    person = typing("1", "32", "BY RHYMES")
    sit(study, "1", person, confirm_consent=lambda: False)
    assert person.frames[0].message == "Our terms."
    assert study.session("1").consented
    assert study.session("1").replies == [("sleep", "yes"), ("how", "BY RHYMES")]
    rsrn("study", "export", "s", "--out", "s/e", "--identified")
    assert open_scores("s/e").sessions.analysed[0].replies == [("sleep", "yes")]
    assert openpyxl.load_workbook("s/e/identities-do-not-share.xlsx")["questions"].max_row == 3
    rsrn("study", "withdraw", "s", "1", "--yes")
    assert not mentions(study.folder, "RHYMES") + list(Path("s/e").rglob("*questions*"))


def test_an_exclusion_is_reported_merged_undone_and_withdrawn(rsrn, blank_figures):
    study = Study.create("s", changed(SHORT, {"target": 2}))
    first, _ = sit(study, "1"), sit(study, "2")
    assert "The target is reached" in overview(study).summary
    refused(rsrn("study", "exclude", "s", "1", " "), "reason")
    refused(rsrn("study", "reinstate", "s", "1"), "not excluded")
    rsrn("study", "exclude", "s", "1", "Phoned Ada")
    assert "Complete: 1 of a target of 2" in overview(study).summary
    assert sit(study, "3").cell == first.cell
    rsrn("study", "merge", "copy", "s")
    rsrn("study", "export", "copy", "--out", "e")
    assert [len(open_scores(data).sample()) for data in ("copy", "e", "e/study.xlsx")] == [2] * 3
    assert not mentions(Path("e"), "Phoned Ada")
    rsrn("study", "reinstate", "copy", "1")
    assert len(open_scores("copy").sample()) == 3
    rsrn("analyze", "s", "--out", "s/out")
    assert Path("out/report.html") in mentions(study.folder, "Phoned Ada")
    rsrn("study", "withdraw", "s", "1", "--yes")
    assert not mentions(study.folder, "Phoned Ada")


@pytest.mark.parametrize(
    ("rule", "reason"),
    [({"least_sum_accuracy": 0.7}, "70% of the sums"), ({"most_rounds": 1}, "rounds")],
)
def test_a_frozen_rule_excludes_and_frees_the_slot(tmp_path, rule, reason):
    def careless(person, question):
        return (question.kind == "sum" or (question.sequence and person.recalls == 5)) and [
            "0",
            ENTER,
        ]

    study = Study.create(tmp_path / "s", changed(SHORT, rule))
    sit(study, "1", Person(careless))
    assert {sit(study, name).cell for name in "23"} == set(study.protocol.cells)
    ((session, why),) = open_scores(study.folder).sessions.left_out
    assert (session.participant, reason in why) == ("1", True)


@pytest.mark.parametrize("given", [True, False])
def test_showing_again_and_feedback_in_a_test_are_choices(tmp_path, given):
    first, *_, last = (part.model_dump(exclude_unset=True) for part in SHORT.learning)
    rest, final = (part.model_dump(exclude_unset=True) for part in SHORT.testing)
    settings = {
        "learning": [first, last | {"show_again": given}],
        "testing": [rest, final | {"test_feedback": "correction" if given else "none"}],
    }
    study = Study.create(tmp_path / "s", changed(SHORT, settings))
    person = Person(lambda p, question: question.sequence and p.recalls == 5 and ["K", ENTER])
    session = sit(study, "1", person)
    shown = {e["phase"] for e in events(session, "shown") if e["kind"] == "sequence"}
    (gate,) = events(session, "gate")
    assert ("subphase_5" in shown) == (events(session, "feedback")[-1]["n"] > gate["n"]) == given


@pytest.mark.parametrize("design", DESIGNS)
def test_a_shipped_design_in_french_has_no_english_words_or_instructions(design):
    english, french = load_design(design), load_design(design, language="fr")
    assert french.texts.keys() == english.texts.keys()
    assert not set(french.texts.values()) & set(english.texts.values())
    assert (french.parts, french.cells) == (english.parts, english.cells)
    assert len(french.all_items) == len(english.all_items)
    if english.has_words:
        words = set(english.all_items) - set(english.pictures)
        assert len(words.intersection(french.all_items)) < len(words) / 2  # as "tram" is both
    changes = [entry.name for entry in declarations(french) if entry.source == "changed"]
    assert changes == ["language"]
