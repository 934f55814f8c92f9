"""The PsychoPy window under Xvfb, played with real key presses."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from random import Random

import matplotlib
import pytest
from PIL import ImageGrab, ImageStat

from human_exp import load_design
from human_exp.study import Study
from human_exp.study.status import overview
from tests.human_exp.people import QUICK, changed, edit, events
from tests.human_exp.rules import check_log
from tests.human_exp.typist import BACKSPACE, CAPS_LOCK, NUM_LOCK, RETURN, SPACE, Typist, wait_for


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
        errors = "moment" in shown and errors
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
    study, typist = seat(changed(QUICK, {"cue_seconds": 2}), "--windowed")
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
    assert (recalled["read_as"], recalled["stray_keys"], recalled["paused"]) == (right, 2, True)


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
    assert sum(pause.cause != "freeze" for pause in session.breaks) == 3  # a busy machine freezes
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


@contextmanager
def running(display, *command):
    with subprocess.Popen(command, env=os.environ | {"DISPLAY": display}) as process:
        try:
            yield process
        finally:
            process.kill()


def play_until(typist, questions, condition):
    """Returns the right answer to the question that is then on the screen."""
    for kind, right, shown in questions:
        if condition(kind, shown):
            return right
        typist.answer(right)
    return None


def test_a_freeze_a_cover_and_a_lost_focus_are_breaks(seat, display):
    study, typist = seat(changed(QUICK, {"tolerated_pause_seconds": 3}))
    questions = typist.questions()
    right = play_until(
        typist, questions, lambda kind, shown: shown.get("phase") == "final" and kind == "recall"
    )
    before = len(typist.events("disturbed"))

    def noticed(count):
        wait_for(lambda: len(typist.events("disturbed")) == before + count)

    typist.process.send_signal(signal.SIGSTOP)
    time.sleep(3)
    typist.process.send_signal(signal.SIGCONT)
    noticed(1)
    typist.press_until(RETURN, "paused")
    with running(display, "xlogo", "-geometry", "300x300+533+234"):
        noticed(2)
        for _ in range(3):
            time.sleep(0.2)
            typist.press(RETURN)
        assert typist.events()[-1]["event"] == "disturbed"
    typist.press_until(RETURN, "paused")
    with running(display, "xlogo", "-geometry", "50x50+0+0"):
        typist.xdotool("search", "--sync", "--onlyvisible", "--name", "xlogo", "windowfocus")
        noticed(3)
        typist.xdotool("search", "--name", "RSRN Lab session", "windowfocus")
    typist.press_until(RETURN, "paused")
    typist.answer(right)
    play_until(typist, questions, lambda *_: False)

    assert "interrupted after the gate" in ended(typist)
    session = study.session("007")
    check_log(events(session), QUICK)
    late = [pause for pause in session.breaks[before:] if pause.after_gate][:3]
    assert [pause.cause for pause in late] == ["freeze", "covered", "focus"]
    assert late[0].seconds > 3
    assert all(recall.correct for recall in session.recalls)


def test_moving_the_time_of_day_excludes_nobody(display, tmp_path, monkeypatch):
    study, leap = Study.create(tmp_path / "s", QUICK), tmp_path / "leap"
    (tmp_path / "sitecustomize.py").write_text(
        "import os, time\nreal = time.time\n"
        f"time.time = lambda: real() + 3600 * os.path.exists({str(leap)!r})"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    typist = Typist(display, study.log_path("1"))
    typist.start(study.folder, "--participant=1", "--consent", "--windowed")
    questions = typist.questions()
    right = play_until(typist, questions, lambda kind, shown: kind == "recall")
    leap.touch()
    wait_for(lambda: "sleep" in [event["cause"] for event in typist.events("disturbed")])
    typist.press_until(RETURN, "paused")
    typist.answer(right)
    play_until(typist, questions, lambda *_: False)
    assert "is complete" in ended(typist)
    assert study.session("1").learning_seconds < 600


@pytest.mark.parametrize(
    ("layout", "sequences", "letters", "go_on", "stop"),
    [
        ("de", ("WÉZ", "AY8", "SQ0M"), "AZQWYMÉ", "Right", "Left"),
        ("ru", ("ДА5", "КОТ", "МИР"), "АИОРТ", 54, 24),  # where C and Q are on other keyboards
    ],
)
def test_accents_and_other_scripts(seat, layout, sequences, letters, go_on, stop):
    changes = {"materials": {"old": sequences[:2], "new": sequences[2]}}
    study, typist = seat(changed(QUICK, changes), layout=layout)
    typist.letters = letters
    play_until(typist, typist.questions(), lambda kind, shown: shown.get("phase") == "final")
    for pauses, (key, outcome) in enumerate([(go_on, "paused"), (stop, "quit")]):
        typist.press("Escape")
        wait_for(lambda pauses=pauses: typist.events("escaped")[pauses:])
        typist.press_until(key, outcome)
    assert "resume" in ended(typist)
    session = study.session("007")
    assert [(e["answer"], e["correct"]) for e in events(session, "typed")][1:] == [
        (letters.lower(), True)
    ]
    assert {recall.answer for recall in session.recalls} == {*sequences[0][1:], *sequences[1][1:]}


def checked(display, study, *options, keys=()):
    """The lines of `rsrn study check`, while these keys are pressed over and over."""
    environment = os.environ | {"DISPLAY": display}
    command = [sys.executable, "-m", "simulator", "study", "check", study.folder, *options]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, encoding="utf-8"
    ) as check:
        while keys and check.poll() is None:
            subprocess.run(["xdotool", "key", *map(str, keys)], env=environment, check=True)
        return dict(line.split(": ", 1) for line in check.communicate()[0].splitlines())


@pytest.mark.parametrize(
    ("layout", "verdict"), [("us", "ok, all 21 keys"), ("ru", "FAILED, not typed: A M Q W Y Z")]
)
def test_check_tries_the_keys_that_the_protocol_needs(short, display, layout, verdict):
    subprocess.run(["setxkbmap", "-display", display, layout], check=True)
    keys = *range(10, 20), 38, 25, 54, 58, 24, 29, 52, SPACE, BACKSPACE, RETURN, "Escape"
    assert checked(display, short, "--windowed", keys=keys)["keyboard"].startswith(verdict)


@pytest.mark.parametrize(
    ("word", "verdict"), [("שלום مرحبا", "ok"), ("\U00013000", "FAILED, The font")]
)
def test_check_tries_the_glyphs_that_the_texts_need(short, display, word, verdict):
    edit(short.folder / "texts/en.toml", "Please rest.", word)
    assert checked(display, short, "--windowed", "--no-keyboard")["font"].startswith(verdict)


@pytest.mark.parametrize("screen", ["2", "683,0"])
def test_the_session_opens_on_the_screen_that_was_chosen(seat, display, screen):
    for name, left in ("left", 0), ("right", 683):
        monitor = "--setmonitor", name, f"683/180x768/200+{left}+0", "none"
        subprocess.run(["xrandr", "--display", display, *monitor], check=True)
    with running(display, "openbox", "--sm-disable"):
        _, typist = seat(QUICK, "--screen", screen)
        questions = typist.questions()
        typist.answer(next(questions)[1])
        assert next(questions)[1] == "AZQWYM"
        place = typist.xdotool("search", "--name", "RSRN Lab session", "getwindowgeometry")
    assert "Position: 683,0" in place and "683x768" in place
    assert typist.events("started")[0]["apparatus"]["screen"] == 2


@pytest.mark.parametrize("design", ["test-once", "paired-associates"])
def test_other_designs_with_real_keys(seat, design):
    first, *_, last = load_design(design).learning
    protocol = load_design(design, learning=[first, last], test_moments=[1], contrasts=[])
    study, typist = seat(protocol, "--pilot", "--speed", 200, "--windowed")
    for kind, right, shown in typist.questions():
        is_old_test = kind == "recall" and "moment" in shown and shown["material"] == "old"
        typist.answer("K" if is_old_test and shown["sequence"][0] in "WDF" else right)
    assert ended(typist) == "The pilot of 007 is complete.\n"
    (session,) = study.sessions(pilots=True)
    assert [(s.moment, s.old_recall, s.new_recall) for s in session.scores] == [(1, 0.75, 1)]


@pytest.fixture
def serial_port():
    """A pseudo-terminal: its name, and a function that returns all that was written to it."""
    reader, port = os.openpty()
    os.set_blocking(reader, False)
    yield os.ttyname(port), lambda: list(os.read(reader, 10_000))
    os.close(reader)
    os.close(port)


def grey_at(display, x, y):
    return ImageGrab.grab((x, y, x + 1, y + 1), xdisplay=display).convert("L").getpixel((0, 0))


def test_pictures_choices_ratings_markers_and_the_patch(seat, display, serial_port):
    name, received = serial_port
    first, *_, final = load_design("recognition").parts
    cued = {"name": "typed", "kind": "test", "material": "second", "trials": ["cued"]}
    learning = [first.model_copy(update={"blocks": 1, "material": ("first", "second")})]
    rows = [row for number, row in load_design("recognition").item_rows.items() if number < 6]
    changes = {"items": rows, "learning": learning, "testing": [final, cued]}
    protocol = load_design("recognition", marker_port="COM9", photodiode="top-left", **changes)
    study, typist = seat(protocol, "--pilot", "--speed", 50, "--marker-port", name)
    for kind, right, _ in typist.questions():
        if kind in ("proceed", "choice"):
            assert grey_at(display, 20, 20) == (255 if kind == "choice" else 0)
        if kind == "choice":
            picture = ImageGrab.grab((568, 138, 798, 368), xdisplay=display).convert("L")
            assert 120 < ImageStat.Stat(picture).mean[0] < 230
        typist.press(*typist.keys(right), *([] if kind in ("choice", "rating") else [RETURN]))
    assert "is complete" in ended(typist)
    (session,) = study.sessions(pilots=True)
    assert [recall.correct for recall in session.recalls] == [True] * 6
    logged = [marker for event in events(session) for marker in event.get("markers", ())]
    assert [code for code in received() if code] == [code for code, _ in logged]
    assert [code for code, _ in logged][-10:] == [6, 7] * 4 + [6] * 2
    onsets = {event["onsets"][0] for event in events(session, "shown")}
    assert len(onsets) == 6 and onsets <= {onset for code, onset in logged if code == 3}


def test_check_tries_the_markers_and_the_patch(tmp_path, display, serial_port):
    name, received = serial_port
    study = Study.create(
        tmp_path / "s", changed(QUICK, {"marker_port": name, "photodiode": "top-right"})
    )
    lines = checked(display, study, "--windowed", "--no-keyboard")
    assert (lines["markers"][:15], lines["photodiode"][:2]) == ("ok, sent 1 to 9", "ok")
    assert received() == [byte for code in range(1, 10) for byte in (code, 0)]


def test_a_font_is_read_from_a_folder_with_an_accent(display, tmp_path):
    (fonts := tmp_path / "é").mkdir()
    shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), fonts)
    (settings := tmp_path / "fonts.conf").write_text(
        f"<fontconfig><dir>{fonts}</dir></fontconfig>", encoding="utf-8"
    )
    code = "from human_exp.screen import fonts; print(fonts.for_messages('a'))"
    environment = os.environ | {"DISPLAY": display, "FONTCONFIG_FILE": str(settings)}
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=environment) == b"DejaVu Sans\n"
    )
