"""Plays `rsrn session` on a virtual X screen with real key presses, following the log.

Keys are pressed by their physical codes, so the layout decides what they mean.
"""

import os
import subprocess
import sys
import time

from human_exp import json_lines
from human_exp.protocol import items_of

_ROWS = {
    "us": ("QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM"),
    "fr": ("AZERTYUIOP", "QSDFGHJKLM", "WXCVBN"),
    "ru": ("ЙЦУКЕНГШЩЗ", "ФЫВАПРОЛД", "ЯЧСМИТЬ"),
    "de": ("QWERTZUIOP", "ASDFGHJKL", "YXCVBNM"),
}
_KEYPAD = dict(zip("7894561230", (79, 80, 81, 83, 84, 85, 87, 88, 89, 90), strict=True))
RETURN, KEYPAD_ENTER, BACKSPACE, SPACE, SHIFT, CAPS_LOCK, NUM_LOCK = 36, 104, 22, 65, 50, 66, 77
DEAD_ACUTE = 21  # on the German layout


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.004)
    return result


class Typist:
    def __init__(self, display, log, layout="us", keypad=False):
        self.environment = os.environ | {"DISPLAY": display}
        self.log, self.layout, self.keypad = log, layout, keypad
        self.process, self.letters = None, "AZQWYM"
        self._answered = -1
        self._size, self._events = 0, []
        subprocess.run(["setxkbmap", layout], env=self.environment, check=True)

    def start(self, *arguments):
        command = [sys.executable, "-m", "simulator", "session", *map(str, arguments)]
        self.process = subprocess.Popen(
            command, env=self.environment, stdout=subprocess.PIPE, text=True
        )

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.communicate()

    def events(self, name=None):
        if self.log.exists() and (size := self.log.stat().st_size) != self._size:
            self._size, self._events = size, json_lines.read(self.log)
        return [event for event in self._events if name in (None, event["event"])]

    def xdotool(self, *words):
        return subprocess.check_output(
            ["xdotool", *map(str, words)], env=self.environment, text=True
        )

    def press(self, *keys):
        self.xdotool("key", "--delay", 0, *keys)

    def keys(self, text):
        text = text.upper().replace("É", "´E")
        return [DEAD_ACUTE if character == "´" else self._key(character) for character in text]

    def answer(self, text):
        self.press(*self.keys(text), KEYPAD_ENTER if self.keypad else RETURN)

    def press_until(self, key, name):
        """For the screens that write nothing until they are answered."""
        before = len(self.events(name))
        wait_for(lambda: len(self.events(name)) > before or self.press(key) or time.sleep(0.1))

    def confirm_resume(self):
        self._answered = self.events()[-1]["n"]
        self.press_until(RETURN, "resumed")

    def questions(self):
        """Yields (kind, the right answer, the last thing shown) until the debrief is answered."""
        while question := wait_for(self._next_question):
            if question == "over":
                return
            self._answered = question["n"]
            shown = (self.events("shown") or [{}])[-1]
            yield question["kind"], self._right_answer(question, shown), shown

    def _next_question(self):
        if self.events() and self.events()[-1]["event"] == "disturbed":  # as on a busy machine
            self.press_until(RETURN, "paused")
        ended = self.process and self.process.poll() is not None
        asked = self.events("asked")
        if asked and asked[-1]["n"] > self._answered:
            return asked[-1]
        debriefed = any(event["text"] == "debrief" for event in self.events("instructed"))
        return "over" if ended or debriefed else None

    def _right_answer(self, question, shown):
        if question["kind"] == "keyboard":
            passed = sum(event["correct"] for event in self.events("typed"))
            return self.letters if passed else "0123456789"
        if question["kind"] == "sum":
            return str(sum(shown["terms"]))
        if question["kind"] == "rating":
            return "3"
        if "sequence" in question:
            item = items_of(question["sequence"])[question["position"] - 1]
            options = question.get("options")
            return question["option_keys"][options.index(item)] if options else item
        if question["kind"] == "both":
            return " "
        return ""

    def _key(self, character):
        if character == " ":
            return SPACE
        if character.isdigit() and self.keypad:
            return _KEYPAD[character]
        if character.isdigit():
            code = 10 + "1234567890".index(character)
            return f"{SHIFT}+{code}" if self.layout == "fr" else code
        rows = zip(_ROWS[self.layout], (24, 38, 52), strict=True)
        return next(first + row.index(character) for row, first in rows if character in row)
