"""An answer as it is being typed."""

from collections.abc import Container
from typing import Any

from human_exp.session.interface import BACKSPACE, DONT_KNOW, ENTER

_MAX_LOGGED_KEYS = 200  # a book left on the keyboard must not fill the log


class TypedLine:
    """Takes up to `length` of the `allowed` characters, then Enter.

    An empty answer refuses Enter.
    """

    def __init__(self, length: int, allowed: Container[str] | None, spaces: bool = False) -> None:
        self.text = ""
        self.enter: float | None = None
        self._length = length
        self._allowed = allowed
        self._spaces = spaces
        self._first_key: float | None = None
        self._edits = 0
        self._keys: list[list[str | float]] = []

    def press(self, key: str, latency: float) -> None:
        if len(self._keys) < _MAX_LOGGED_KEYS:
            self._keys.append([key, latency])
        if key == ENTER:
            if self.text or not self._length:
                self.enter = latency
        elif key == BACKSPACE:
            self._edits += bool(self.text)
            self.text = self.text[:-1]
        elif self._accepts(key):
            self.text += key
            if self._first_key is None:
                self._first_key = latency

    def fields(self) -> dict[str, Any]:
        return {
            "answer": "" if self.text == DONT_KNOW else self.text,
            "first_key": self._first_key,
            "enter": self.enter,
            "edits": self._edits,
            "keys": self._keys,
        }

    def _accepts(self, character: str) -> bool:
        if len(self.text) >= self._length or self.text == DONT_KNOW:
            return False
        if character == DONT_KNOW:
            return self._spaces or not self.text
        return self._allowed is None or character in self._allowed
