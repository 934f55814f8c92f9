"""The window in a process of its own, where a crash or a bad exit status can be seen."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.window.driver import wait_until

ROOT = Path(__file__).parents[2]
ACTIONS = os.environ.get("RSRN_ACTIONS", "500")  # a multiple of 500


def test_random_actions_and_closing_in_mid_run(tmp_path):
    command = [sys.executable, "-X", "faulthandler", "-m", "tests.window.monkey", "1", ACTIONS]
    ended = subprocess.run([*command, tmp_path], cwd=ROOT, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert "Traceback" not in ended.stderr
    assert ended.stdout.split()[-1] == ACTIONS  # times that the controls showed the run


@pytest.mark.usefixtures("qapp")
def test_the_command_opens_a_file_in_a_real_window_that_real_keys_play_and_quit(display, tmp_path):
    changes = {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "XDG_CONFIG_HOME": str(tmp_path)}
    environment = os.environ | changes

    def xdotool(*arguments):
        ended = subprocess.run(["xdotool", *arguments], env=environment, capture_output=True)
        return ended.stdout.decode().strip()

    (file := tmp_path / "mine.txt").write_text("abc\ndef")
    command = [sys.executable, "-m", "simulator", file]
    with subprocess.Popen(command, cwd=ROOT, env=environment, stderr=subprocess.PIPE) as process:
        try:
            window = xdotool("search", "--sync", "--name", "mine - RSRN Lab")
            xdotool("windowfocus", "--sync", window, "key", "space", "3")
            wait_until(lambda: xdotool("key", "ctrl+q") or process.poll() is not None)
        finally:
            process.kill()
        assert (process.returncode, b"Traceback" in process.stderr.read()) == (0, False)
    assert "tab=2" in (tmp_path / "rsrn-lab" / "rsrn-lab.conf").read_text()
