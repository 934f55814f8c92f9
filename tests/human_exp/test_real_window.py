"""The PsychoPy window under Xvfb, played with real key presses."""

import os
import subprocess
import sys
import time
from random import Random

import pytest

from human_exp.study import Study
from human_exp.study.status import overview
from tests.human_exp.people import QUICK, events
from tests.human_exp.rules import check_log
from tests.human_exp.typist import BACKSPACE, CAPS_LOCK, NUM_LOCK, RETURN, Typist, wait_for


@pytest.fixture
def seat(display, tmp_path):
    """Starts a session of a new study, and returns the study and its typist."""
    typists = []

    def start(protocol, *options, **keyboard):
        study = Study.create(tmp_path / "s", protocol)
        typist = Typist(display, study.log_path("007", pilot="--pilot" in options), **keyboard)
        typists.append(typist)
        typist.start(study.folder, "--participant", "007", "--consent", *options)
        return study, typist

    yield start
    for typist in typists:
        if typist.process.returncode is None:
            typist.kill()


def ended(typist):
    said = typist.process.communicate(timeout=60)[0]
    assert typist.process.returncode == 0
    return said


def test_the_papers_session_from_first_screen_to_last(seat):
    study, typist = seat(None, "--pilot", "--speed", 200, "--windowed")
    old_errors, new_errors = {1: 1, 5: 3, 10: 0, 20: 2}, {1: 6, 5: 4, 10: 1, 20: 0}
    failed_once = False
    for kind, right, shown in typist.questions():
        errors = {"old": old_errors, "new": new_errors}.get(shown.get("material"))
        if kind == "recall" and errors and errors[shown["moment"]]:
            errors[shown["moment"]] -= 1
            typist.answer(" " if errors[shown["moment"]] % 2 else "A")
        elif kind == "recall" and shown["phase"] == "subphase_5" and not failed_once:
            failed_once = True
            typist.answer("A")
        else:
            typist.answer(right)
    assert ended(typist) == "The pilot of 007 is complete.\n"
    (session,) = study.sessions(pilots=True)
    check_log(events(session), study.protocol)
    assert session.rounds == 2
    assert [score.old_recall for score in session.scores] == [3 / 4, 1 / 4, 1, 2 / 4]
    assert [score.new_recall for score in session.scores] == [2 / 8, 4 / 8, 7 / 8, 1]
    assert session.apparatus["font"] in ("Courier New", "Liberation Mono")
    assert not study.sessions()
    assert not overview(study).frozen


@pytest.mark.parametrize(
    ("layout", "keypad", "locks"),
    [
        ("us", False, [CAPS_LOCK]),
        ("fr", False, []),
        ("fr", True, [NUM_LOCK, CAPS_LOCK]),
        ("de", False, []),
    ],
)
def test_layouts_keypad_and_caps_lock(seat, layout, keypad, locks):
    study, typist = seat(QUICK, layout=layout, keypad=keypad)
    for number, (kind, right, _) in enumerate(typist.questions()):
        if number == 0 and locks:
            typist.press(*locks)
        if kind == "recall":  # a slip and its correction, with no delay between the keys
            typist.press(*typist.keys("K"), BACKSPACE)
        typist.answer(right)
    assert "is complete" in ended(typist)
    (session,) = study.sessions()
    assert session.apparatus["fullscreen"]
    assert [event["correct"] for event in events(session, "typed")] == [True, True]
    assert all(answer.correct for answer in session.recalls + session.sums)
    assert {recall.answer for recall in session.recalls} == set("5ZY8Q0M")
    assert {recall.edits for recall in session.recalls} == {1}


def test_the_keyboard_check_catches_unshifted_digits_and_num_lock(seat):
    _, typist = seat(QUICK, "--windowed", layout="fr")
    questions = typist.questions()
    next(questions)
    typist.press(87, 88, 14, RETURN)  # the keypad's 1 and 2 without NumLock, and 5 without Shift
    assert next(questions)[:2] == ("keyboard", "0123456789")
    assert typist.events("typed")[0]["answer"] == "("


def test_held_enter_typing_during_a_presentation_and_escape(seat):
    study, typist = seat(QUICK.model_copy(update={"cue_seconds": 2}), "--windowed")
    questions = typist.questions()
    typist.answer(next(questions)[1])
    typist.press(*typist.keys(next(questions)[1]))
    typist.xdotool("keydown", RETURN)
    assert next(questions)[0] == "proceed"
    time.sleep(1.5)  # the length of the key press; X repeats a key after 0.66 s
    typist.xdotool("keyup", RETURN)
    assert not typist.events("instructed")
    typist.press(RETURN)
    for expected in "proceed", "sum", "proceed":
        kind, right, _ = next(questions)
        assert kind == expected
        typist.answer(right)

    wait_for(lambda: [e for e in typist.events("showing") if e["kind"] == "cue"])
    typist.answer("K")
    _, right, _ = next(questions)
    typist.press("Escape")
    wait_for(lambda: typist.events("escaped"))
    typist.press_until(*typist.keys("C"), "paused")
    typist.answer(right)
    next(questions)
    typist.press("Escape")
    wait_for(lambda: typist.events("escaped")[1:])
    typist.press_until(*typist.keys("Q"), "quit")
    assert "resume" in ended(typist)
    (recalled,) = events(study.session("007"), "recalled")
    assert (recalled["answer"], recalled["stray_keys"], recalled["paused"]) == (right, 2, True)


def test_killing_the_real_window_loses_nothing(seat):
    study, typist = seat(QUICK, "--windowed")
    random, acknowledged = Random(1), []
    for kill_after in 9, 5, 10, None:
        for number, (kind, right, _) in enumerate(typist.questions(), 1):
            acknowledged = typist.events("recalled")
            typist.answer(right if kind != "recall" or typist.events("gate") == [] else "K")
            if number == kill_after:
                time.sleep(random.uniform(0, 0.03))
                typist.kill()
                typist.start(study.folder, "--participant", "007", "--windowed")
                typist.confirm_resume()
                break
        assert typist.events("recalled")[: len(acknowledged)] == acknowledged
    assert "interrupted after the gate" in ended(typist)
    (session,) = study.sessions()
    check_log(events(session), QUICK)
    assert len(session.breaks) == 3
    assert [(score.old_recall, score.new_recall) for score in session.scores] == [(0, 0), (0, 0)]


def test_check_reports_on_the_computer_without_touching_the_network(study, display):
    program = (
        "import sys; from simulator.cli import main\n"
        "network = 'socket.connect', 'socket.getaddrinfo', 'socket.sendto'\n"
        "sys.addaudithook(lambda event, what: event in network and print('NETWORK', what))\n"
        "main()"
    )
    command = [sys.executable, "-c", program, "study", "check", study.folder, "--windowed"]
    command.append("--no-keyboard")
    done = subprocess.run(
        command, env=os.environ | {"DISPLAY": display}, capture_output=True, text=True
    )
    lines = dict(line.split(": ", 1) for line in done.stdout.splitlines())
    assert list(lines) == ["protocol", "folder", "screen", "font", "timing"]
    assert lines["screen"] == "ok, screen 1, 800 × 600"
    assert lines["font"].startswith("ok")
    assert done.returncode == ("FAILED" in done.stdout)


@pytest.mark.parametrize(
    ("prelude", "screen", "cause"),
    [
        ("sys.modules['psychopy'] = None", 1, "rsrn-lab[lab]"),
        ("del os.environ['DISPLAY']", 1, "no display"),
        ("pass", 3, "no screen 3"),
    ],
)
def test_without_a_screen_no_slot_is_used(study, display, prelude, screen, cause):
    program = f"import os, sys; {prelude}; from simulator.cli import main; main()"
    arguments = ["session", study.folder, "--participant=1", "--consent", f"--screen={screen}"]
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments],
        env=os.environ | {"DISPLAY": display},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert cause in done.stderr
    assert not list(study.folder.rglob("*.jsonl"))
