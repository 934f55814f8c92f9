"""What goes wrong, said in one line."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause and, if it can, the fix."""


class DivergenceError(InputError):
    """The settings drove a network's weights out of all proportion."""


class UntrustedError(InputError):
    """A file asks for code to be run, and nobody has said that it may be."""

    def __init__(self, files: list[Path]) -> None:
        self.files = files
        super().__init__(
            f"This needs the Python code in {', '.join(map(str, files))}, which can do anything "
            "that you can. Read it first, then add --trust (in Python, trust=True)."
        )


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    names = list(known)
    close = get_close_matches(name.lower(), names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names)}."
    return InputError(f"There is no {kind} {name!r}. {hint}")
