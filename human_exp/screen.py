"""The PsychoPy window. PsychoPy is slow to import and needs a display, so it is imported late."""

import gc
import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib.metadata import version
from typing import Any

from human_exp.errors import StudyError
from human_exp.protocol import Protocol
from human_exp.stage import BACKSPACE, ENTER, ESCAPE, FRAME_SECONDS, Frame, Key

# PsychoPy would silently replace a missing font. These have the same metrics as those asked for.
_SUBSTITUTES = {"Courier New": "Liberation Mono", "Arial": "Liberation Sans"}
_COLOURS = {"stimulus": "black", "typed": "navy", "right": "darkgreen", "wrong": "red"}
_FLIP_LEAD = 0.004  # seconds. Asking just early keeps a frame from missing the refresh it is due on
_POLL_SECONDS = 0.001
_WINDOW_SIZE = 800, 600


@contextmanager
def open_screen(
    protocol: Protocol, *, windowed: bool = False, number: int = 1
) -> Iterator["PsychopyScreen"]:
    """`number` counts the computer's screens from 1."""
    try:
        import pyglet
        from psychopy import logging
    except ImportError:
        raise StudyError(
            "Sessions need PsychoPy. Install the lab extra: pip install 'rsrn-lab[lab]'"
        ) from None
    logging.console.setLevel(logging.ERROR)
    try:
        screens = pyglet.canvas.get_display().get_screens()
        from psychopy import visual
    except Exception as error:  # each system has exceptions of its own for this
        raise StudyError(
            f"There is no display to open a window on ({error}). Run this at a computer's desktop."
        ) from None
    if not 1 <= number <= len(screens):
        raise StudyError(f"There is no screen {number}. This computer has {len(screens)}.")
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
    gc.freeze()  # a collection that went through all of PsychoPy's objects would delay a frame
    try:
        yield PsychopyScreen(window, protocol, number)
    finally:
        window.close()


class PsychopyScreen:
    """Frames are timed by the clock, each from when the last was due, so errors do not add up."""

    def __init__(self, window: Any, protocol: Protocol, number: int) -> None:
        from psychopy import core
        from pyglet.window import key

        self.window = window
        self._core = core
        self._number = number
        self._height = protocol.character_height
        self._font = _available(protocol.font)
        self._message_font = _available("Arial")
        self._stimulus = lru_cache(maxsize=200)(self._make_stimulus)
        self._due = -math.inf
        self._keys: deque[Key] = deque()
        self._just_released: int | None = None
        self._commands = {
            key.RETURN: ENTER,
            key.NUM_ENTER: ENTER,
            key.BACKSPACE: BACKSPACE,
            key.ESCAPE: ESCAPE,
        }
        window.winHandle.push_handlers(
            on_text=self._on_text,
            on_key_press=self._on_key_press,
            on_key_release=self._on_key_release,
            on_close=self._on_close,
        )
        window.winHandle.activate()

    def describe(self) -> dict[str, Any]:
        return {
            "psychopy": version("psychopy"),
            "pyglet": version("pyglet"),
            "screen": self._number,
            "pixels": [int(length) for length in self.window.size],
            "fullscreen": bool(self.window.fullscr),
            "font": self._font,
        }

    def now(self) -> float:
        return self._core.getTime()

    def show(self, frame: Frame, seconds: float = 0) -> float:
        self.draw(frame)
        while self.now() < self._due - _FLIP_LEAD:
            self._poll()
        self.window.flip()
        onset = self.now()
        # A frame that came late still gets its whole time.
        start = self._due if onset - self._due < FRAME_SECONDS / 2 else onset
        self._due = start + seconds if seconds else -math.inf
        return onset

    def next_key(self, timeout: float) -> Key | None:
        deadline = self.now() + timeout
        self._dispatch()
        while not self._keys and self.now() < deadline:
            self._poll()
        return self._keys.popleft() if self._keys else None

    def draw(self, frame: Frame) -> None:
        """Into the back buffer. A message makes room for the text under it, which stays central."""
        if frame.text:
            width = self.window.aspect * 0.9
            height = min(self._height, width / (0.6 * len(frame.text)))
            self._stimulus(frame.text, self._font, height, 0, _COLOURS[frame.style]).draw()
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
            text,
            font=font,
            height=height,
            pos=(0, y),
            color=colour,
            anchorVert=anchor,
            wrapWidth=self.window.aspect if font == self._font else 1.15,
            autoLog=False,
        )

    def _poll(self) -> None:
        """Keys are stamped when they are dispatched, so never wait long without dispatching."""
        self._core.wait(_POLL_SECONDS, hogCPUperiod=0)
        self._dispatch()

    def _dispatch(self) -> None:
        self._just_released = None
        self.window.winHandle.dispatch_events()

    # Characters come from on_text, which follows the keyboard's layout, and commands from
    # on_key_press. Returning True keeps both out of PsychoPy's own buffer.
    def _on_text(self, text: str) -> bool:
        self._keys.extend(Key(c.upper()[0], self.now()) for c in text if c.isprintable())
        return True

    def _on_key_press(self, symbol: int, modifiers: int) -> bool:
        # X repeats a held key as a release and a press that arrive together. Others send no press.
        repeated, self._just_released = symbol == self._just_released, None
        command = self._commands.get(symbol)
        if command and (command == BACKSPACE or not repeated):
            self._keys.append(Key(command, self.now()))
        return True

    def _on_key_release(self, symbol: int, modifiers: int) -> None:
        self._just_released = symbol

    def _on_close(self) -> bool:
        self._keys.append(Key(ESCAPE, self.now()))
        return True


def _available(font: str) -> str:
    import pyglet

    for name in font, _SUBSTITUTES.get(font):
        if name and pyglet.font.have_font(name):
            return name
    wanted = " or ".join(filter(None, (font, _SUBSTITUTES.get(font))))
    raise StudyError(f"The font {font} is missing from this computer. Install {wanted}.")
