"""What goes wrong, said in one line."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause and, if it can, the fix."""


class DivergenceError(InputError):
    """The settings drove a network's weights out of all proportion."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    names = list(known)
    close = get_close_matches(name.lower(), names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names)}."
    return InputError(f"There is no {kind} {name!r}. {hint}")
