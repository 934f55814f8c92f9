"""The PsychoPy window. PsychoPy is slow to import and needs a display, so it is imported late."""

import gc
import math
import os
import string
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import lru_cache
from importlib.metadata import version
from typing import Any

from engine.errors import InputError
from human_exp.protocol.item_files import load_picture
from human_exp.protocol.script import Script
from human_exp.screen import desktop, fonts
from human_exp.screen.clock import Clock
from human_exp.screen.keyboard import Keyboard
from human_exp.screen.markers import MarkerPort
from human_exp.session.interface import (
    BLANK,
    ESCAPE,
    FRAME_SECONDS,
    Disturbance,
    Frame,
    Key,
)
from human_exp.session.layout import LARGEST_PICTURE, MESSAGE_WIDTH, Drawing, lay_out, patch_place

_FLIP_LEAD = 0.004  # seconds. Asking just early keeps a frame from missing the refresh it is due on
_POLL_SECONDS = 0.001
_LOOK_SECONDS = 0.1  # between looks at what is in front
_WINDOW_SIZE = 800, 600


@contextmanager
def open_screen(
    script: Script,
    *,
    windowed: bool = False,
    screen: int | desktop.Position = 1,
    marker_port: str = "",
) -> Iterator["PsychopyScreen"]:
    """Open the window and any port for markers, yield the screen, and close both afterwards.

    `screen` is a number from 1, or a place on the desktop. `marker_port` takes the place of the
    protocol's port on this computer. Refuses a port for a protocol that sends no markers, and a
    computer that lacks PsychoPy, a display, a font or the port.
    """
    protocol = script.protocol
    if marker_port and not protocol.marker_port:
        raise InputError("This protocol sends no markers. Set its marker_port, or drop the option.")
    name = marker_port or protocol.marker_port
    with (
        closing(MarkerPort(name, protocol.marker_baud)) if name else nullcontext() as port,
        _open_window(windowed, screen) as (window, place),
    ):
        opened = PsychopyScreen(window, script, place, port)
        gc.freeze()  # a collection that went through all of PsychoPy's objects would delay a frame
        yield opened


@contextmanager
def _open_window(
    windowed: bool, screen: int | desktop.Position
) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Open a PsychoPy window for the block. Yield it, with its screen's number and position.

    Raises `InputError` if PsychoPy is not installed, or there is no display.
    """
    os.environ["PSYCHOPYNOPACKAGES"] = "1"  # or it loads the add-ons of the lab's own PsychoPy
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
            f"There is no display to open a window on ({error}). Run this at a computer's desktop, "
            "with its graphics driver installed."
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
        yield window, {"screen": number, "position": [whole.x, whole.y]}
    finally:
        window.close()


class PsychopyScreen:
    """The `Screen` of a real session.

    Each frame is timed from when the last was due, so that errors do not add up.
    """

    def __init__(
        self, window: Any, script: Script, place: dict[str, Any], port: MarkerPort | None
    ) -> None:
        """Load the pictures, choose the fonts, and start to take the window's events.

        Raises `FontError` if no font can draw all that the session shows.
        """
        protocol = self._protocol = script.protocol
        words = (item for item in protocol.all_items if item not in protocol.pictures)
        characters = "".join(
            sorted({*"".join(words), *protocol.answer_characters, *string.digits, *"?=+!"})
        )
        self.window = window
        self._place = place
        self._port = port
        self._patch = self._make_patch() if protocol.photodiode != "none" else None
        pixels = int(LARGEST_PICTURE * window.size[1])  # read now, lest a file delay a frame
        self._pictures = {
            name: load_picture(path, pixels) for name, path in protocol.pictures.items()
        }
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
        """Return the versions, the screen, the fonts and any marker port, for the log."""
        return {
            "psychopy": version("psychopy"),
            "pyglet": version("pyglet"),
            **self._place,
            "pixels": [int(length) for length in self.window.size],
            "fullscreen": bool(self.window.fullscr),
            "font": self._font,
            "message_font": self._message_font,
            **({"marker_port": self._port.name} if self._port else {}),
        }

    def now(self) -> float:
        """Return monotonic seconds, less any freeze, which is queued as a disturbance."""
        return self._clock.now()

    def show(self, frame: Frame, seconds: float = 0) -> float:
        """Wait until the last frame has had its time, flip to this one, and return its onset.

        The frame's marker goes to the port at the flip, and the next frame waits for this one's
        `seconds`. If a `Disturbance` comes first, it is raised and the frame is not shown.
        """
        self.draw(frame)
        while not self._disturbances() and self.now() < self._due - _FLIP_LEAD:
            self._poll()
        for disturbance in self._disturbances():
            self._events.remove(disturbance)
            self.window.clearBuffer()
            self._due = -math.inf
            raise disturbance
        if frame.marker and self._port:
            self.window.callOnFlip(self._send_marker, frame.marker)
        self.window.flip()
        onset = self.now()
        # A frame that came late still gets its whole time.
        start = self._due if onset - self._due < FRAME_SECONDS / 2 else onset
        self._due = start + seconds if seconds else -math.inf
        self._now_showing(frame)
        return onset

    def next_key(self, timeout: float) -> Key | None:
        """Return the next key, or None after `timeout` seconds. Raises a queued disturbance."""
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
        """Draw a frame into the back buffer. Any photodiode's patch is white if it has a marker."""
        protocol, aspect = self._protocol, self.window.aspect
        for drawing in lay_out(frame, protocol.character_height, aspect, self._pictures):
            self._stimulus(drawing).draw()
        if self._patch:
            self._patch.fillColor = "white" if frame.marker else "black"
            self._patch.draw()

    def _make_stimulus(self, drawing: Drawing) -> Any:
        """Make PsychoPy's stimulus for a picture or a text."""
        from psychopy import visual

        if drawing.kind == "picture":
            picture = self._pictures[drawing.content]
            # Scaled here and drawn pixel for pixel, since OpenGL would blend grey into its edges.
            scale = drawing.size * self.window.size[1] / max(picture.size)
            pixels = [max(2 * round(scale * length / 2), 2) for length in picture.size]
            place = [round(share * self.window.size[1]) for share in (drawing.x, drawing.y)]
            return visual.ImageStim(
                self.window,
                picture.resize((pixels[0], pixels[1])),
                units="pix",
                pos=place,
                size=pixels,
                autoLog=False,
            )
        return visual.TextStim(
            self.window,
            fonts.as_drawn(drawing.content),
            font=self._font if drawing.kind == "item" else self._message_font,
            height=drawing.size,
            pos=(drawing.x, drawing.y),
            color=drawing.colour,
            anchorVert="bottom" if drawing.rises else "center",
            wrapWidth=self.window.aspect if drawing.kind == "item" else MESSAGE_WIDTH,
            autoLog=False,
        )

    def _make_patch(self) -> Any:
        """Make the square for the photodiode, in the protocol's corner."""
        from psychopy import visual

        x, y, side = patch_place(self._protocol.photodiode, self.window.aspect)
        return visual.Rect(self.window, side, side, pos=(x, y), lineColor=None, autoLog=False)

    def _send_marker(self, marker: int) -> None:
        """Send a marker to the port, and queue a disturbance if that fails."""
        if self._port and not self._port.send(marker):
            self._events.append(Disturbance("markers"))

    def _now_showing(self, frame: Frame) -> None:
        """Note the frame that has just appeared, and tell the keyboard if it is the pause screen.

        It starts the watch for freezes. If a blank follows a question while the window is still
        covered, it queues a disturbance.
        """
        if frame == BLANK and self._question and self._covered:
            self._events.append(Disturbance("covered"))  # the pause that has just ended hid it
        self._frame, self._needs_painting = frame, False
        self._keyboard.pausing = self._question == "paused"
        self._clock.start_watching()

    @property
    def _question(self) -> str:
        """The kind of question on the screen, or "" if there is none."""
        return self._frame.question.kind if self._frame and self._frame.question else ""

    def _expose(self) -> None:
        """Note that the window was uncovered, and must be drawn again."""
        self._needs_painting = True

    def _repaint(self) -> None:
        """Draw the current frame again if another window has left a hole in it."""
        if self._needs_painting and self._frame:
            self._needs_painting = False
            self.draw(self._frame)
            self.window.flip()

    def _disturbances(self) -> list[Disturbance]:
        """Return the disturbances that are queued, after checking the clock for a freeze."""
        self.now()
        return [event for event in self._events if isinstance(event, Disturbance)]

    def _poll(self) -> None:
        """Sleep for a millisecond, then take in events. Keys get their time only when taken in."""
        time.sleep(_POLL_SECONDS)
        self._dispatch()

    def _dispatch(self) -> None:
        """Take in the window's events, and end a marker's pulse if that is due.

        Ten times a second it also looks whether another window has come in front, and if so queues
        a disturbance.
        """
        if self._port:
            self._port.end_pulse()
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
        """Queue a key with its time.

        While the window is covered and shows the notice of a disturbance, only Escape is queued.
        """
        key = Key(name, self.now())
        if not (self._covered and self._question == "disturbed") or name == ESCAPE:
            self._events.append(key)

    def _lose_focus(self) -> None:
        """Queue a disturbance for the loss of the keyboard, once a frame has been shown."""
        if self._frame:
            self._events.append(Disturbance("focus"))
