"""An answer as it is being typed."""

from collections.abc import Callable
from typing import Any

from human_exp.session.interface import BACKSPACE, DONT_KNOW, ENTER

_MAX_LOGGED_KEYS = 200  # a book left on the keyboard must not fill the log


class TypedLine:
    """An input line that takes up to `length` characters, then Enter. It cannot be left empty.

    A space alone means "don't know", and is replaced by any character that follows it.

    Parameters
    ----------
    length : int
        With 0, the line only waits for Enter.
    accepts : callable
        Says whether a character can be part of the answer. Others are ignored.
    echo : callable
        Turns the typed text into what the screen shows.
    """

    def __init__(
        self,
        length: int = 0,
        accepts: Callable[[str], bool] = str.isprintable,
        echo: Callable[[str], str] = str,
    ) -> None:
        self.text = ""
        self.enter: float | None = None
        self._length = length
        self._accepts = accepts
        self._echo = echo
        self._first_key: float | None = None
        self._edits = 0
        self._keys: list[list[str | float]] = []

    @property
    def shown(self) -> str:
        """The text as the screen shows it, with a dash for "don't know"."""
        return "–" if self.text == DONT_KNOW else self._echo(self.text)

    def press(self, key: str, latency: float) -> None:
        """Note a key with its latency, and apply it to the line.

        Enter ends the answer unless a line that takes text is empty. Backspace removes a character,
        and a character is added if the line takes it.
        """
        if len(self._keys) < _MAX_LOGGED_KEYS:
            self._keys.append([key, latency])
        if key == ENTER:
            if self.text or not self._length:
                self.enter = latency
        elif key == BACKSPACE:
            if self.text:
                self._edits += 1
                self.text = self.text[:-1]
        elif len(key) == 1 and self._type(key) and self._first_key is None:
            self._first_key = latency

    def fields(self) -> dict[str, Any]:
        """Return a dict of `answer`, the latencies `first_key` and `enter`, `edits` and `keys`."""
        return {
            "answer": self.text.strip(),
            "first_key": self._first_key,
            "enter": self.enter,
            "edits": self._edits,
            "keys": self._keys,
        }

    def _type(self, character: str) -> bool:
        """Add a character if there is room and it is accepted, and return whether it was added.

        A first space, for "don't know", is always accepted, and the next character replaces it.
        """
        before = self.text.lstrip()
        is_dont_know = character == DONT_KNOW and not before
        if len(before) >= self._length or not (is_dont_know or self._accepts(character)):
            return False
        self.text = before + character
        return True


class SingleKey(TypedLine):
    """Takes one of some keys, in either case. That is the whole answer, without Enter."""

    def __init__(self, keys: str) -> None:
        super().__init__(1, lambda key: key.upper() in list(keys))

    def press(self, key: str, latency: float) -> None:
        """Note a key, and end the answer if it is one of those allowed. A space is ignored."""
        if key != DONT_KNOW:
            super().press(key, latency)
        if self.text:
            self.enter = latency
