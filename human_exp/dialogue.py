"""Frames, keys, the session's clock and its log: what every kind of trial is made of."""

import time
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from human_exp.errors import StudyError
from human_exp.event_log import EventLog
from human_exp.stage import BLANK, DONT_KNOW, ENTER, ESCAPE, Frame, Key, Question, Screen
from human_exp.typed_line import TypedLine

HEARTBEAT_SECONDS = 5.0  # of waiting, at most, go uncounted after a crash
_READY_SECONDS = 0.5  # of blank screen after a pause


class Quit(Exception):
    """The experimenter ended the session before its end."""


class Dialogue:
    """The session's clock starts at 0, stands still in a pause, and goes on after a resume."""

    def __init__(self, screen: Screen, log: EventLog, texts: dict[str, str]) -> None:
        self.log = log
        self.texts = texts
        self._screen = screen
        self._origin = screen.now() - log.events[-1]["t"]
        self._stray_keys = 0
        self._pauses = 0

    def now(self) -> float:
        return self._on_clock(self._screen.now())

    def show(self, frame: Frame, seconds: float = 0) -> float:
        return self._on_clock(self._screen.show(frame, seconds))

    def record(self, event: str, **fields: Any) -> None:
        """Returns only once the event is on disk."""
        try:
            self.log.add({"event": event, "t": self.now(), "at": round(time.time(), 1), **fields})
        except (OSError, StudyError) as error:
            self._wait_for_disk(error)

    def resume(self, participant: str, **fields: Any) -> None:
        """Asks whether this is the right person. If not, the log is left as it was."""
        last = self.log.events[-1]
        message, footer = self.texts["resumed"], self.texts["proceed"]
        frame = Frame(participant, "typed", message, footer, Question("proceed"))
        if self._choice(frame, (ENTER, ESCAPE)) == ESCAPE:
            raise Quit
        self._restart_clock(last["t"])
        self.record("resumed", seconds=round(time.time() - last["at"], 1), **fields)

    def answer(
        self, frame: Frame, step: int | None, length: int = 0, allowed: Container[str] | None = None
    ) -> dict[str, Any]:
        """Up to `length` of the `allowed` characters, then Enter. Returns the fields to log."""
        assert frame.question
        line = TypedLine(length, allowed)
        pauses_before = pauses_drawn = self._pauses
        onset = self.show(frame)
        self.record("asked", step=step, kind=frame.question.kind, onset=onset)
        drawn = frame.text
        while line.enter is None:
            echo = frame._replace(text=line.text.replace(DONT_KNOW, "–") or frame.text)
            if self._pauses > pauses_drawn:  # a pause hid the question, so it is put again
                self.show(echo)
            elif echo.text != drawn:
                self.show(echo._replace(question=None))
            drawn, pauses_drawn = echo.text, self._pauses
            key = self._key(HEARTBEAT_SECONDS)
            if key and key.time < onset:
                self._stray_keys += 1
            elif key:
                line.press(key.name, round(key.time - onset, 4))
        stray_keys, self._stray_keys = self._stray_keys, 0
        paused = self._pauses > pauses_before
        return line.fields() | {"onset": onset, "stray_keys": stray_keys, "paused": paused}

    def wait(self, frame: Frame, until: float) -> None:
        drawn = None
        while (left := until - self.now()) > 0.001:  # the clock is rounded
            if drawn != self._pauses:
                self.show(frame)
                drawn = self._pauses
            self._stray_keys += self._key(min(left, HEARTBEAT_SECONDS)) is not None

    def attend(self) -> None:
        """Between trials: honours an Escape pressed during the last, and drops the other keys."""
        while key := self._screen.next_key(0):
            if key.name == ESCAPE:
                self._ask_experimenter()
            else:
                self._stray_keys += 1

    def _key(self, timeout: float) -> Key | None:
        key = self._screen.next_key(timeout)
        if key and key.name == ESCAPE:
            self._ask_experimenter()
            return None
        if self.now() - self.log.events[-1]["t"] >= HEARTBEAT_SECONDS:
            self.record("waiting")
        return key and Key(key.name, self._on_clock(key.time))

    def _ask_experimenter(self) -> None:
        self.record("escaped")
        with self._pause("escape"):
            frame = Frame(message=self.texts["paused"], question=Question("paused"))
            if self._choice(frame, ("C", "Q")) == "Q":
                self.record("quit")
                raise Quit

    def _wait_for_disk(self, error: Exception) -> None:
        with self._pause("disk"):
            self.log.rescue()
            cause = getattr(error, "strerror", None) or str(error)
            while self.log.unsaved:
                self._screen.show(Frame(message=self.texts["not_saved"], footer=cause))
                key = self._screen.next_key(1)
                try:
                    self.log.save()
                except (OSError, StudyError):
                    if key and key.name == ESCAPE:
                        self._offer_to_quit(cause, self.log.rescue())
            saved = Frame(message=self.texts["saved"], footer=self.texts["proceed"])
            self._choice(saved._replace(question=Question("proceed")), (ENTER,))

    def _offer_to_quit(self, cause: str, rescued: Path | None) -> None:
        frame = Frame(message=self.texts["paused"], question=Question("paused"))
        if not rescued:
            frame = frame._replace(footer=self.texts["would_lose"])
        if self._choice(frame, ("C", "Q")) == "Q":
            outcome = (
                f"The whole log is in {rescued}, and resuming on this computer takes it in."
                if rescued
                else "The last event was not saved. Resume the session to take it again."
            )
            raise StudyError(f"{self.log.path} could not be written: {cause}. {outcome}")

    def _choice(self, frame: Frame, names: Container[str]) -> str:
        onset = self._screen.show(frame)
        while True:
            key = self._screen.next_key(HEARTBEAT_SECONDS)
            if key and key.time >= onset and key.name in names:
                return key.name

    @contextmanager
    def _pause(self, cause: str) -> Iterator[None]:
        began, reading = self._screen.now(), self.now()
        yield
        self._restart_clock(reading)
        self._pauses += 1
        self.record("paused", cause=cause, seconds=round(self._screen.now() - began, 3))

    def _restart_clock(self, reading: float) -> None:
        self._origin = self._screen.show(BLANK, _READY_SECONDS) - reading

    def _on_clock(self, screen_time: float) -> float:
        return round(screen_time - self._origin, 4)
