"""Keys, on any layout. Characters come from pyglet's `on_text`, and commands from its symbols."""

import sys
from collections.abc import Callable
from typing import Any

from human_exp.session.interface import BACKSPACE, CONTINUE, ENTER, ESCAPE, QUIT

_X_CODES = {54: CONTINUE, 24: QUIT}  # of the keys that are C and Q on an American keyboard


class Keyboard:
    """Turns pyglet's events into the session's keys, and passes each to `press`.

    Returning True from a handler keeps the event out of PsychoPy's own buffer.
    """

    def __init__(self, handle: Any, press: Callable[[str], None]) -> None:
        from pyglet.window import key

        self.pausing = False  # whether the pause screen is up
        self._press = press
        self._last_symbol: int | None = None
        self._just_released: int | None = None
        self._commands = {
            key.RETURN: ENTER,
            key.NUM_ENTER: ENTER,
            key.BACKSPACE: BACKSPACE,
            key.ESCAPE: ESCAPE,
        }
        self._arrows = {key.RIGHT: CONTINUE, key.LEFT: QUIT}
        self._places = {key.C: CONTINUE, key.Q: QUIT}
        handle.push_handlers(self)
        if sys.platform == "linux":
            self._places |= {key.user_key(code): name for code, name in _X_CODES.items()}
            _send_keys_to_outer_window(handle)

    def before_dispatch(self) -> None:
        """Forget the last release, so that only a press in the same batch counts as a held key."""
        self._just_released = None

    def on_text(self, text: str) -> bool:
        """Pass on each character that was typed."""
        if self.pausing and not text.isascii() and self._last_symbol in self._places:
            text = self._places[self._last_symbol]  # a layout of another script has no C or Q
        for character in filter(str.isprintable, text):
            self._press(character)
        return True

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        """Pass on Enter, Backspace, Escape and a pause's arrows. Only Backspace repeats if held."""
        # X repeats a held key as a release and a press that arrive together. Others send no press.
        repeated, self._just_released = symbol == self._just_released, None
        self._last_symbol = symbol
        command = self._commands.get(symbol) or (self._arrows.get(symbol) if self.pausing else None)
        if command and (command == BACKSPACE or not repeated):
            self._press(command)
        return True

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        """Note the key, so that a press that comes with its release is known as a repeat."""
        self._just_released = symbol

    def on_close(self) -> bool:
        """Take a click on the window's close button as Escape."""
        self._press(ESCAPE)
        return True


def _send_keys_to_outer_window(handle: Any) -> None:
    """Make X send all keys to pyglet's outer window, where dead keys join their letters.

    Otherwise they go to the inner window whenever the pointer is over it.
    """
    from pyglet.libs.x11 import xlib

    mask = handle._default_event_mask & ~(xlib.KeyPressMask | xlib.KeyReleaseMask)
    xlib.XSelectInput(handle._x_display, handle._view, mask)
