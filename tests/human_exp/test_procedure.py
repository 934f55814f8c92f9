from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import InputError
from human_exp.dry_run import dry_run
from human_exp.participants.robot import Robot
from human_exp.protocol import Protocol
from human_exp.session.interface import BACKSPACE, DONT_KNOW, ENTER, ESCAPE
from human_exp.study import Study
from tests.human_exp.people import SHORT, Person, events, sit, with_blocks, with_control
from tests.human_exp.rules import check_log, trials_of


@st.composite
def protocols(draw):
    old = draw(st.lists(st.text("AB589XZ", min_size=1, max_size=5), min_size=1, max_size=5))
    moments = sorted(draw(st.sets(st.integers(1, 12), min_size=1, max_size=4)))
    row = st.tuples(*(st.integers(1, len(old)) for _ in moments))
    rows = draw(st.lists(row, min_size=1, max_size=2))
    turns = range(len(old))
    protocol = Protocol(
        materials={
            "old": [cue + rest for cue, rest in zip("CDEFG", old, strict=False)],
            "new": "N" + draw(st.text("KLM123", min_size=1, max_size=9)),
        },
        test_moments=moments,
        square=[[(n + turn) % len(old) + 1 for n in each] for each in rows for turn in turns],
        gate_minutes=draw(st.sampled_from([0.5, 8, 20, 50])),
        learning=with_blocks(draw(st.integers(1, 2)), *(draw(st.integers(0, 3)) for _ in "234")),
        practice_sequence="",
    )
    return with_control(protocol) if draw(st.booleans()) else protocol


@settings(max_examples=40)
@given(protocols(), st.integers(0, 10**6))
def test_every_robot_obeys_any_protocol(tmp_path_factory, protocol, seed):
    folder = tmp_path_factory.mktemp("robots")
    for session in dry_run(Study.create(folder / "s", protocol), 3, folder / "d", seed).sessions():
        check_log(events(session), protocol)


def test_robots_of_the_papers_protocol_repeat_rounds_and_fail_the_gate(study, tmp_path):
    sessions = dry_run(study, 40, tmp_path / "d").sessions()
    for session in sessions:
        check_log(events(session), study.protocol)
        assert events(session)[-1]["text"] == "debrief"
    assert {session.status for session in sessions} == {"complete", "excluded"}
    assert {1, 2, 3} <= {session.rounds for session in sessions}
    assert all(session.synthetic for session in sessions)
    orders = {tuple(t.get("sequence") for t in trials_of(events(s))[:17]) for s in sessions}
    assert len(orders) > 30


def test_a_dry_run_depends_on_its_seed(study, tmp_path):
    first, same, other = (
        [session.recalls for session in dry_run(study, 2, tmp_path / out, seed).sessions()]
        for out, seed in (("a/d", 1), ("b/d", 1), ("c/d", 2))
    )
    assert first == same != other


def test_a_perfect_participant_gets_the_papers_session(study):
    session = sit(study, "1")
    assert (session.status, session.rounds) == ("complete", 1)
    assert len(session.recalls) == (2 + 1 + 2 + 4 + 1) * 16 + 4 * (4 + 8)
    assert len(session.sums) == 1 + 16 + 4 + 8
    assert [(s.moment, s.old_recall, s.new_recall) for s in session.scores] == [
        (moment, 1, 1) for moment in (1, 5, 10, 20)
    ]
    for shown in events(session, "shown"):
        intervals = [later - earlier for earlier, later in pairwise(shown["onsets"])]
        assert intervals == pytest.approx(([1, 0.25] * 9)[: len(intervals)], abs=0.001)
    (began,), (ended,) = events(session, "resting"), events(session, "rested")
    assert ended["t"] - began["t"] == pytest.approx(300, abs=0.01)


def test_the_screen_shows_what_the_log_says(study):
    person = Person()
    session = sit(study, "1", person)
    logged = []
    for shown in events(session, "shown"):
        characters = list(shown.get("sequence", ""))
        logged += map(str, shown.get("terms", characters[: 1 if shown["kind"] == "cue" else None]))
    assert [f.text for f in person.frames if f.text and f.style == "stimulus"] == logged


def test_feedback_follows_the_phase(study):
    def errs_on_every_seventh(person, question):
        if question.kind == "recall" and person.recalls % 7 == 0 and person.recalls % 400 < 165:
            return ["0", ENTER]
        return ["0", ENTER] if question.sequence == "STDB8LJFV" else None

    log = events(sit(study, "1", Person(errs_on_every_seventh)))
    seen = set()
    for event, following in pairwise(log):
        if event["event"] == "recalled":
            expected = event["sequence"][event["position"] - 1]
            text = following["text"] if following["event"] == "feedback" else None
            kind = "character" if text == expected else text
            seen.add((event["phase"][-1], event["answer"] == expected, kind))
    corrected = {(phase, right, "character") for phase in "123" for right in (True, False)}
    marked = {(phase, right, None if right else "!") for phase in "45" for right in (True, False)}
    practice = {("e", True, "character")}
    assert seen == corrected | marked | {("l", True, None), ("l", False, None)} | practice


def test_editing_rules(short):
    keys = {
        1: [ENTER, "(", "É", "K", BACKSPACE, "7", "9", ENTER],
        2: [DONT_KNOW, "(", ENTER],
    }
    person = Person(lambda person, question: question.sequence and keys.get(person.recalls))
    first, second, *_ = sit(short, "1", person).recalls
    assert (first.answer, first.edits, second.answer, second.correct) == ("7", 1, "", False)
    assert 0 < first.first_key < first.enter


def test_the_keyboard_check_is_repeated_until_it_is_right(short):
    attempts = iter(["À&É", "0123456789", "QWAZY,", "AZQWYM"])
    person = Person(lambda _, question: question.kind == "keyboard" and [*next(attempts), ENTER])
    session = sit(short, "1", person)
    assert [event["correct"] for event in events(session, "typed")] == [False, True, False, True]


def test_a_control_rests_as_long_as_the_others_watch(tmp_path):
    study = Study.create(tmp_path / "s", with_control(SHORT))
    sessions = {s.condition: s for s in (sit(study, str(number)) for number in range(4))}
    rest = events(sessions["control"], "resting")[-1]
    assert rest["seconds"] == 1 + 4 * 1.25
    assert [score.new_recall for score in sessions["control"].scores] == [None, None]
    assert "SQ0M" not in sessions["control"].path.read_text()
    assert len(sessions["interference"].scores) == 2


@pytest.mark.parametrize(
    ("recall", "think_seconds", "status"),
    [(2, 4000, "complete"), (10, 2, "complete"), (10, 4000, "interrupted")],
)
def test_escape_pauses_and_stops_the_clock(short, recall, think_seconds, status):
    def script(person, question):
        person.think_seconds = think_seconds if question.kind == "paused" else 1
        return [ESCAPE] if question.kind == "recall" and person.recalls == recall else None

    session = sit(short, "1", Person(script))
    assert session.status == status
    assert session.seconds < 600
    assert [pause.cause for pause in session.breaks] == ["escape"]
    assert [recall.paused for recall in session.recalls].count(True) == 1
    assert all(recall.correct for recall in session.recalls)


def test_robots_stay_out_of_real_data(study):
    with pytest.raises(InputError, match="only in dry runs"):
        sit(study, "1", Robot(1))
    assert not list(study.folder.rglob("*.jsonl"))
