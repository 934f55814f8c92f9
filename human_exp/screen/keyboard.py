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
        """Start to handle the key events of the window `handle`."""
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
        """Forget which key was last released. Call it before each batch of the window's events.

        A release and a press count as a held key only if they arrive in one batch.
        """
        self._just_released = None

    def on_text(self, text: str) -> bool:
        """Pass each printable character that was typed to `press`, and return True.

        On the pause screen, another script's letters in the places of C and Q count as C and Q.
        """
        if self.pausing and not text.isascii() and self._last_symbol in self._places:
            text = self._places[self._last_symbol]  # a layout of another script has no C or Q
        for character in filter(str.isprintable, text):
            self._press(character)
        return True

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        """Pass Enter, Backspace or Escape to `press`, and return True.

        On the pause screen, the right arrow is passed as C and the left as Q. Of keys that are held
        down, only Backspace repeats.
        """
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
        """Pass on a click on the close button as Escape. Return True to keep the window open."""
        self._press(ESCAPE)
        return True


def _send_keys_to_outer_window(handle: Any) -> None:
    """Make X send all keys to pyglet's outer window, where dead keys join their letters.

    Otherwise they go to the inner window whenever the pointer is over it.
    """
    from pyglet.libs.x11 import xlib

    mask = handle._default_event_mask & ~(xlib.KeyPressMask | xlib.KeyReleaseMask)
    xlib.XSelectInput(handle._x_display, handle._view, mask)
