"""The window among the computer's screens and its other windows."""

import ctypes
import math
import sys
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from engine.errors import InputError

_SETTLING_SECONDS = 3.0  # that a window manager is given to move the window


class Position(NamedTuple):
    """A screen's top left corner on the desktop. Toolkits agree on that, but not on numbers."""

    x: int
    y: int


def screen_number(screens: Sequence[Any], wanted: int | Position) -> int:
    """Return the number, from 1, of the screen that has this number or is nearest this position.

    Refuses a number that no screen has.
    """
    if isinstance(wanted, Position):
        distances = [math.dist(wanted, (screen.x, screen.y)) for screen in screens]
        return 1 + distances.index(min(distances))
    if not 1 <= wanted <= len(screens):
        raise InputError(f"There is no screen {wanted}. This computer has {len(screens)}.")
    return wanted


def move_to(handle: Any, screen: Any) -> None:
    """Move a window to a screen, unless it is there or this is a Mac. X may open it on any.

    Raises `InputError` if the window has not arrived within a few seconds.
    """
    if sys.platform == "darwin" or _is_on(handle, screen):  # a Mac reports places within a screen
        return
    if fullscreen := handle.fullscreen:
        handle._set_wm_state()
    deadline = time.perf_counter() + _SETTLING_SECONDS
    while not _is_on(handle, screen):
        if time.perf_counter() > deadline:
            raise InputError(
                "The desktop will not open the window on that screen. Make it the main screen."
            )
        handle.set_location(screen.x, screen.y)
        time.sleep(0.05)
        handle.dispatch_events()
    if fullscreen:
        handle._set_wm_state("_NET_WM_STATE_FULLSCREEN")


def is_covered(handle: Any) -> bool:
    """Return whether another window is in front of this one's centre, where the items appear.

    On a Mac it is always False. There, only a window that takes the focus is noticed.
    """
    x, y = _centre(handle)
    if sys.platform == "win32":
        from ctypes import wintypes

        user32 = ctypes.WinDLL("user32")
        user32.WindowFromPoint.restype = wintypes.HWND
        return user32.WindowFromPoint(wintypes.POINT(x, y)) not in (handle._hwnd, handle._view_hwnd)
    if sys.platform == "linux":
        from pyglet.libs.x11 import xlib

        root = window = handle._get_root()
        child, unused = xlib.Window(), ctypes.c_int()
        while window and window != handle._window:
            xlib.XTranslateCoordinates(handle._x_display, root, window, x, y, unused, unused, child)
            window = child.value
        return not window
    return False


def _centre(handle: Any) -> tuple[int, int]:
    """Return the position of a window's centre on the desktop."""
    left, top = handle.get_location()
    return left + handle.width // 2, top + handle.height // 2


def _is_on(handle: Any, screen: Any) -> bool:
    """Return whether a window's centre is on this screen."""
    x, y = _centre(handle)
    return 0 <= x - screen.x < screen.width and 0 <= y - screen.y < screen.height
