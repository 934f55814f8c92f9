"""Frames, keys, the session's clock and its log: what every kind of trial is made of."""

import math
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from engine.errors import InputError
from human_exp.json_lines import Entry
from human_exp.session.event_log import EventLog
from human_exp.session.interface import (
    BLANK,
    CONTINUE,
    ENTER,
    ESCAPE,
    QUIT,
    Disturbance,
    EventMarker,
    Frame,
    Key,
    Question,
    Screen,
)
from human_exp.session.typed_line import TypedLine

HEARTBEAT_SECONDS = 5.0  # a wait is logged this often, so a crash loses no more of its time
_READY_SECONDS = 0.5  # of blank screen after a pause
_ROUNDING = 0.001  # seconds; the clock's readings are rounded
T = TypeVar("T")


class Quit(Exception):
    """The sitting ends before the session does: the experimenter quit, or a visit is over."""


class Dialogue:
    """Shows frames, takes keys and logs events, and pauses for Escape, disturbances or the disk.

    It keeps the session's clock, which starts at 0, stands still in a pause, and goes on after a
    resume.
    """

    def __init__(self, screen: Screen, log: EventLog, texts: dict[str, str]) -> None:
        """Set the session's clock to go on from the time of the log's last event."""
        self.log = log
        self.texts = texts
        self._screen = screen
        self._origin = screen.now() - log.events[-1]["t"]
        self._stopped_at: float | None = None
        self._unseen_seconds = 0.0
        self._stray_keys = 0
        self._pauses = 0
        self._deferred: Disturbance | None = None
        self.logs_markers = False
        self._markers: list[list[float]] = []  # each code and onset since the last event

    def now(self) -> float:
        """Return the seconds on the session's clock, which stands still during a pause."""
        return (
            self._session_time(self._screen.now()) if self._stopped_at is None else self._stopped_at
        )

    def show(self, frame: Frame, seconds: float = 0) -> float:
        """Show a frame once the last has had its time, and return its onset on the session's clock.

        The next frame waits for this one's `seconds`. A disturbance pauses the session, and the
        frame is shown after the pause.
        """
        while (onset := self.try_to_show(frame, seconds)) is None:
            pass
        return onset

    def try_to_show(self, frame: Frame, seconds: float) -> float | None:
        """Show a frame and return its onset. If disturbed, pause the session and return None.

        The frame's marker is noted for the next logged event, if markers are logged.
        """
        onset = self._pausing_if_disturbed(lambda: self._screen.show(frame, seconds))
        if onset is None:
            return None
        if frame.marker and self.logs_markers:
            self._markers.append([int(frame.marker), self._session_time(onset)])
        return self._session_time(onset)

    def record(self, name: str, **fields: Any) -> Entry:
        """Log an event with its time and the markers sent since the last, and return the event.

        If the log cannot be written, the session pauses until it can.
        """
        if self._markers:
            fields["markers"], self._markers = self._markers, []
        number = len(self.log.events)
        try:
            self.log.add({"event": name, "t": self.now(), "at": round(time.time(), 1), **fields})
        except (OSError, InputError) as error:
            self._wait_for_disk(error)
        return self.log.events[number]

    def resume(self, participant: str, left: Entry | None, absence: float, **fields: Any) -> None:
        """Show the participant's ID until Enter confirms it, and log that the session goes on.

        Escape raises `Quit` and leaves the log as it was. If `left` is the event that ended a
        visit, the event logged is "returned", and otherwise "resumed". It has the seconds that have
        passed, plus `absence`, which is time that passed only on a virtual clock.
        """
        last = self.log.events[-1]
        message, footer = self.texts["welcome_back" if left else "resumed"], self.texts["proceed"]
        frame = Frame(participant, "typed", message, footer, Question("proceed"))
        with self._clock_stopped(last["t"]):
            if self._wait_for_one_of(frame, (ENTER, ESCAPE)) == ESCAPE:
                raise Quit
        # Only the time of day spans two runs of the program, and someone may have set it back.
        seconds = round(time.time() - (left or last)["at"] + absence, 1)
        event = "returned" if left else "resumed"
        self.record(event, seconds=max(seconds, 0), clock_set_back=seconds < -1, **fields)
        self.show(BLANK, _READY_SECONDS)

    def answer(
        self, frame: Frame, step: int | None, line: TypedLine, deadline: float | None = None
    ) -> dict[str, Any]:
        """Show a question and echo the keys until the answer is entered or the deadline passes.

        It logs that the question was asked, but not the answer. It returns the line's `fields` with
        `onset`, `stray_keys` and `paused`, and with `timed_out` if there is a `deadline` in
        seconds.
        """
        assert frame.question
        pauses_before = self._pauses
        onset = self.show(frame)
        end = onset + (deadline or math.inf)
        drawn, pauses_drawn = frame.text, self._pauses
        self.record("asked", step=step, onset=onset, **frame.question.logged())
        while line.enter is None:
            echo = frame._replace(text=line.shown or frame.text, role="", marker=EventMarker.NONE)
            if self._pauses > pauses_drawn:  # a pause hid the question, so it is put again
                self.show(echo)
            elif echo.text != drawn and self.try_to_show(echo._replace(question=None), 0) is None:
                continue
            drawn, pauses_drawn = echo.text, self._pauses
            key = self._next_answer_key(min(max(end - self.now(), 0), HEARTBEAT_SECONDS))
            if (key.time if key else self.now() + _ROUNDING) > end:
                break
            if key and key.time < onset:
                self._stray_keys += 1
            elif key:
                line.press(key.name, round(key.time - onset, 4))
        stray_keys, self._stray_keys = self._stray_keys, 0
        paused = self._pauses > pauses_before
        fields = line.fields() | {"onset": onset, "stray_keys": stray_keys, "paused": paused}
        if deadline:
            fields["timed_out"] = line.enter is None
        return fields

    def interject(self, frame: Frame, seconds: float) -> None:
        """Show a notice for some seconds. A disturbance pauses only at the next use of the screen.

        That lets the caller log an answer first.
        """
        try:
            self._screen.show(frame, seconds)
        except Disturbance as disturbance:
            self._deferred = disturbance

    def wait(self, frame: Frame, until: float) -> None:
        """Keep a frame on the screen `until` that time on the session's clock.

        Escape pauses the session, and other keys are counted as stray.
        """
        drawn = None
        while (left := until - self.now()) > _ROUNDING:
            if drawn != self._pauses:
                self.show(frame)
                drawn = self._pauses
            if self._next_answer_key(min(left, HEARTBEAT_SECONDS)):
                self._stray_keys += 1

    def clear_keys(self) -> None:
        """Take all the keys that are waiting and count them as stray. Escape pauses the session."""
        while key := self._next_key(0):
            if key.name == ESCAPE:
                self._pause_for_escape()
            else:
                self._stray_keys += 1

    def _next_answer_key(self, timeout: float) -> Key | None:
        """Wait for a key, and return it with its time on the session's clock, or else None.

        Escape pauses the session and gives None. If nothing has been logged for some seconds, it
        logs "waiting", so that a crash loses little of the session's time.
        """
        key = self._next_key(timeout)
        if key and key.name == ESCAPE:
            self._pause_for_escape()
            return None
        if self.now() - self.log.events[-1]["t"] >= HEARTBEAT_SECONDS:
            self.record("waiting")
        return Key(key.name, self._session_time(key.time)) if key else None

    def _next_key(self, timeout: float) -> Key | None:
        """Return the screen's next key, or None after a timeout or a pause for a disturbance."""
        return self._pausing_if_disturbed(lambda: self._screen.next_key(timeout))

    def _pausing_if_disturbed(self, use_screen: Callable[[], T]) -> T | None:
        """Return the result of a call to the screen, or None if it was disturbed.

        A disturbance pauses the session, or lengthens the pause that it falls in.
        """
        try:
            if deferred := self._deferred:
                self._deferred = None
                raise deferred
            return use_screen()
        except Disturbance as disturbance:
            self._unseen_seconds += disturbance.seconds
            if self._stopped_at is None:
                self._pause_for_disturbance(disturbance)
            return None

    def _pause_for_disturbance(self, disturbance: Disturbance) -> None:
        """Log a disturbance, and pause until someone continues or quits."""
        message = self.texts["markers_lost" if disturbance.cause == "markers" else "disturbed"]
        footer = self.texts["proceed"]
        frame = Frame(message=message, footer=footer, question=Question("disturbed"))
        with self._pause(disturbance.cause):
            self.record("disturbed", cause=disturbance.cause, seconds=round(disturbance.seconds, 3))
            if self._wait_for_one_of(frame, (ENTER, CONTINUE, ESCAPE)) == ESCAPE:
                self._continue_or_quit()

    def _pause_for_escape(self) -> None:
        """Log that Escape was pressed, and pause until someone continues or quits."""
        self.record("escaped")
        with self._pause("escape"):
            self._continue_or_quit()

    def _continue_or_quit(self) -> None:
        """Ask whether to continue. If the answer is to quit, log that and raise `Quit`."""
        if self._wants_to_quit(self.texts["pause_keys"]):
            self.record("quit")
            raise Quit

    def _wants_to_quit(self, footer: str) -> bool:
        """Show the pause screen, and return whether Q was pressed and not C."""
        frame = Frame(message=self.texts["paused"], footer=footer, question=Question("paused"))
        return self._wait_for_one_of(frame, (CONTINUE, QUIT)) == QUIT

    def _wait_for_disk(self, error: Exception) -> None:
        """Pause after a failed write, copy the log to this computer, and retry until it is saved.

        The screen shows the cause, and Escape offers to quit. Once the log is saved, Enter goes on.
        """
        with self._pause("disk"):
            self.log.rescue()
            cause = getattr(error, "strerror", None) or str(error)
            while self.log.unsaved:
                self.show(Frame(message=self.texts["not_saved"], footer=cause))
                key = self._next_key(1)
                try:
                    self.log.save()
                except (OSError, InputError):
                    if key and key.name == ESCAPE:
                        self._offer_to_quit(cause, self.log.rescue())
            saved = Frame(message=self.texts["saved"], footer=self.texts["proceed"])
            self._wait_for_one_of(saved._replace(question=Question("proceed")), (ENTER,))

    def _offer_to_quit(self, cause: str, rescued: Path | None) -> None:
        """Ask whether to quit with the log unsaved. If so, raise `InputError` with what is kept.

        `rescued` is the emergency copy of the log, if one could be made.
        """
        if self._wants_to_quit(self.texts["pause_keys" if rescued else "would_lose"]):
            outcome = (
                f"The whole log is in {rescued}, and resuming on this computer takes it in."
                if rescued
                else "The last event was not saved. Resume the session to take it again."
            )
            raise InputError(f"{self.log.path} could not be written: {cause}. {outcome}")

    def _wait_for_one_of(self, frame: Frame, names: Container[str]) -> str:
        """Show a frame until one of these keys is pressed, and return its name."""
        onset = self.show(frame)
        while True:
            key = self._next_key(HEARTBEAT_SECONDS)
            if key and self._session_time(key.time) >= onset:
                name = key.name.upper() if len(key.name) == 1 else key.name
                if name in names:
                    return name

    @contextmanager
    def _pause(self, cause: str) -> Iterator[None]:
        """Stop the session's clock for the block, and then log the pause with its length.

        A short blank follows. Within another pause, it does nothing.
        """
        if self._stopped_at is not None:  # as when the disk fails during another pause
            yield
            return
        began = self._screen.now()
        with self._clock_stopped(self.now()):
            yield
            seconds = self._screen.now() - began + self._unseen_seconds
        self._pauses += 1
        self.record("paused", cause=cause, seconds=round(seconds, 3))
        self.show(BLANK, _READY_SECONDS)

    @contextmanager
    def _clock_stopped(self, reading: float) -> Iterator[None]:
        """Hold the session's clock at a reading for the block, and let it go on from there."""
        self._stopped_at = reading
        yield
        self._origin = self._screen.now() - reading
        self._stopped_at, self._unseen_seconds = None, 0

    def _session_time(self, screen_time: float) -> float:
        """Convert a time on the screen's clock to one on the session's."""
        return round(screen_time - self._origin, 4)
