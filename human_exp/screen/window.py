"""The PsychoPy window. PsychoPy is slow to import and needs a display, so it is imported late."""

import gc
import math
import string
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib.metadata import version
from typing import Any

from engine.errors import InputError
from human_exp.protocol.script import Script
from human_exp.screen import desktop, fonts
from human_exp.screen.clock import Clock
from human_exp.screen.keyboard import Keyboard
from human_exp.session.interface import (
    BLANK,
    COLOURS,
    ESCAPE,
    FRAME_SECONDS,
    Disturbance,
    Frame,
    Key,
)

_FLIP_LEAD = 0.004  # seconds. Asking just early keeps a frame from missing the refresh it is due on
_POLL_SECONDS = 0.001
_LOOK_SECONDS = 0.1  # between looks at what is in front
_WINDOW_SIZE = 800, 600


@contextmanager
def open_screen(
    script: Script, *, windowed: bool = False, screen: int | desktop.Position = 1
) -> Iterator["PsychopyScreen"]:
    """`screen` is a number from 1, or a place on the desktop."""
    try:
        import pyglet
        from psychopy import logging
    except ImportError:
        raise InputError(
            "Sessions need PsychoPy, which is the extra rsrn-lab[lab]. The README has the command "
            "that installs it."
        ) from None
    logging.console.setLevel(logging.ERROR)
    try:
        screens = pyglet.canvas.get_display().get_screens()
        from psychopy import visual
    except Exception as error:  # each system has exceptions of its own for this
        raise InputError(
            f"There is no display to open a window on ({error}). Run this at a computer's desktop."
        ) from None
    number = desktop.screen_number(screens, screen)
    whole = screens[number - 1]
    window = visual.Window(
        _WINDOW_SIZE if windowed else (whole.width, whole.height),
        fullscr=not windowed,
        screen=number - 1,
        color="white",
        units="height",
        allowGUI=windowed,
        checkTiming=False,
        autoLog=False,
        title="RSRN Lab session",
    )
    try:
        desktop.move_to(window.winHandle, whole)
        gc.freeze()  # a collection that went through all of PsychoPy's objects would delay a frame
        yield PsychopyScreen(window, script, {"screen": number, "position": [whole.x, whole.y]})
    finally:
        window.close()


class PsychopyScreen:
    """Frames are timed by the clock, each from when the last was due, so errors do not add up."""

    def __init__(self, window: Any, script: Script, place: dict[str, Any]) -> None:
        protocol = script.protocol
        characters = "".join((*protocol.sequences, string.digits, "?=+!"))
        self.window = window
        self._place = place
        self._height = protocol.character_height
        self._font = fonts.for_characters(protocol.font, " ".join(characters))
        self._message_font = fonts.for_messages("\n".join((*script.wording, characters)))
        self._stimulus = lru_cache(maxsize=200)(self._make_stimulus)
        self._due = self._next_look = -math.inf
        self._frame: Frame | None = None
        self._needs_painting = False
        self._covered: bool | None = None  # None until the window has been seen in front
        self._events: deque[Key | Disturbance] = deque()
        self._clock = Clock(self._events.append)
        self._keyboard = Keyboard(window.winHandle, self._press)
        window.winHandle.push_handlers(
            on_deactivate=self._lose_focus, on_hide=self._lose_focus, on_expose=self._expose
        )
        window.winHandle.activate()
        window.flip()  # a new window's buffer may be black
        self._dispatch()

    def describe(self) -> dict[str, Any]:
        return {
            "psychopy": version("psychopy"),
            "pyglet": version("pyglet"),
            **self._place,
            "pixels": [int(length) for length in self.window.size],
            "fullscreen": bool(self.window.fullscr),
            "font": self._font,
            "message_font": self._message_font,
        }

    def now(self) -> float:
        return self._clock.now()

    def show(self, frame: Frame, seconds: float = 0) -> float:
        self.draw(frame)
        while not self._disturbances() and self.now() < self._due - _FLIP_LEAD:
            self._poll()
        for disturbance in self._disturbances():
            self._events.remove(disturbance)
            self.window.clearBuffer()
            self._due = -math.inf
            raise disturbance
        self.window.flip()
        onset = self.now()
        # A frame that came late still gets its whole time.
        start = self._due if onset - self._due < FRAME_SECONDS / 2 else onset
        self._due = start + seconds if seconds else -math.inf
        self._now_showing(frame)
        return onset

    def next_key(self, timeout: float) -> Key | None:
        deadline = self.now() + timeout
        self._dispatch()
        while not self._events and self.now() < deadline:
            self._repaint()
            self._poll()
        event = self._events.popleft() if self._events else None
        if isinstance(event, Disturbance):
            self._due = -math.inf
            raise event
        return event

    def draw(self, frame: Frame) -> None:
        """Draw into the back buffer.

        A message makes room for the text under it, which stays central.
        """
        if frame.text:
            width = self.window.aspect * 0.9
            height = min(self._height, width / (0.6 * len(frame.text)))
            self._stimulus(frame.text, self._font, height, 0, COLOURS[frame.style]).draw()
        if frame.message:
            height = 0.036 if len(frame.message) < 450 else 0.028
            place = (0.6 * self._height + 0.03, "black", "bottom") if frame.text else (0, "black")
            self._stimulus(frame.message, self._message_font, height, *place).draw()
        if frame.footer:
            self._stimulus(frame.footer, self._message_font, 0.03, -0.44, "dimgray").draw()

    def _make_stimulus(
        self, text: str, font: str, height: float, y: float, colour: str, anchor: str = "center"
    ) -> Any:
        from psychopy import visual

        return visual.TextStim(
            self.window,
            fonts.as_drawn(text),
            font=font,
            height=height,
            pos=(0, y),
            color=colour,
            anchorVert=anchor,
            wrapWidth=self.window.aspect if font == self._font else 1.15,
            autoLog=False,
        )

    def _now_showing(self, frame: Frame) -> None:
        if frame == BLANK and self._question and self._covered:
            self._events.append(Disturbance("covered"))  # the pause that has just ended hid it
        self._frame, self._needs_painting = frame, False
        self._keyboard.pausing = self._question == "paused"
        self._clock.start_watching()

    @property
    def _question(self) -> str:
        return self._frame.question.kind if self._frame and self._frame.question else ""

    def _expose(self) -> None:
        self._needs_painting = True

    def _repaint(self) -> None:
        """A frame that waits for a key is drawn once, and a window that left it leaves a hole."""
        if self._needs_painting and self._frame:
            self._needs_painting = False
            self.draw(self._frame)
            self.window.flip()

    def _disturbances(self) -> list[Disturbance]:
        self.now()
        return [event for event in self._events if isinstance(event, Disturbance)]

    def _poll(self) -> None:
        """Keys are stamped when they are dispatched, so never wait long without dispatching."""
        time.sleep(_POLL_SECONDS)
        self._dispatch()

    def _dispatch(self) -> None:
        self._keyboard.before_dispatch()
        self.window.winHandle.dispatch_events()
        if (now := self.now()) >= self._next_look:
            self._next_look = now + _LOOK_SECONDS
            if not desktop.is_covered(self.window.winHandle):
                self._covered = False
            elif self._covered is False:
                self._covered = True
                self._events.append(Disturbance("covered"))

    def _press(self, name: str) -> None:
        key = Key(name, self.now())
        if not (self._covered and self._question == "disturbed") or name == ESCAPE:
            self._events.append(key)

    def _lose_focus(self) -> None:
        if self._frame:
            self._events.append(Disturbance("focus"))
