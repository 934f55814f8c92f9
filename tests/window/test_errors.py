"""With no terminal, an unexpected error is still seen, and its log has nobody's data."""

import os
import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from engine import Workers
from simulator import error_log
from simulator.child import Child
from simulator.cli import main
from simulator.window.error_dialog import ErrorDialog, reporting_errors
from tests.manual import ROOT
from tests.window.driver import wait_until

SECRET = "Jane-Doe-1987"


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    """A new log, for this process and for those that it starts."""
    for variable in "XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA", "HOME":
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setattr(error_log, "_recorded", set())
    return error_log.path()


@pytest.fixture
def window(qtbot):
    qtbot.addWidget(widget := QWidget())
    return widget


def shown_error(window):
    dialog = window.findChild(ErrorDialog)
    wait_until(dialog.isVisible)
    dialog.close()
    return dialog.text()


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, env=os.environ | environment, capture_output=True)


def score_a_participant(*_):
    try:
        open(f"{SECRET}.jsonl")  # noqa: SIM115, PTH123
    except OSError:
        raise KeyError(SECRET) from None


@pytest.mark.parametrize(
    "start",
    [lambda work: QTimer.singleShot(0, work), lambda work: threading.Thread(target=work).start()],
    ids=["in a slot", "in a thread"],
)
def test_an_error_gets_a_dialog_and_is_logged_once_without_its_data(window, log, start):
    with reporting_errors(window):
        for _ in range(2):
            start(score_a_participant)
            said = shown_error(window)
    assert said.startswith(f"KeyError: '{SECRET}'") and said.endswith(str(log))
    text = log.read_text("utf-8")
    assert text.count("KeyError") == 1 and "in score_a_participant" in text
    assert "FileNotFoundError: ENOENT" in text and SECRET not in text


def test_a_crash_is_reported_at_the_next_start_and_only_then(window, log):
    python(
        "-c",
        "import faulthandler, json, simulator.error_log as log\n"
        "with log.watching_for_crashes():\n"
        "    json.loads('{}', object_hook=lambda _: faulthandler._sigsegv())",
    )
    with reporting_errors(window):
        assert "closed unexpectedly" in shown_error(window)
    assert "in raw_decode" in log.read_text("utf-8")
    log.unlink()
    assert (
        python("-c", "from simulator.error_log import *\nwith watching_for_crashes(): 0").returncode
        == 0
    )
    assert not log.exists()


def test_a_command_logs_its_error_and_says_where(log, monkeypatch):
    monkeypatch.setattr("simulator.manual.site_folder", score_a_participant)
    with pytest.raises(KeyError) as raised:
        main(["manual"])
    assert raised.value.__notes__[0].endswith(str(log))
    assert "in score_a_participant" in log.read_text("utf-8")


def test_a_session_that_dies_gets_a_dialog(window, log):
    with reporting_errors(window):
        child = Child(window)
        child.run(["--help", SECRET])
        child.waitForStarted()
        child.kill()
        assert "session's window ended" in shown_error(window)
    assert SECRET not in log.read_text("utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the system shows a message itself")
def test_the_log_is_opened_if_the_window_cannot_be(log, tmp_path):
    browser = f"cp {log} {tmp_path / 'seen'} --suffix=%s"
    python("-m", "simulator.window", QT_QPA_PLATFORM="absent", BROWSER=browser)
    assert 'platform plugin "absent"' in (tmp_path / "seen").read_text("utf-8")


def test_workers_run_in_a_process_that_has_no_streams(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.stdout = sys.stderr = None")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with Workers(2) as workers:
        assert dict(workers.apply(abs, [-1, -2], threading.Event())) == {0: 1, 1: 2}
