"""The errors that a user can cause. Each says in one line what is wrong."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

Place = tuple[str | int, ...]  # the keys that lead to a value in a file, such as ("phases", 2)


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause and, if it can, the fix.

    Parameters
    ----------
    message : str
    *place : str or int
        The keys that lead to the mistake in a TOML file, where that is known. They are kept as the
        attribute `place`.
    """

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place: Place = place


class DivergenceError(InputError):
    """A network's weights grew without bound, usually because the learning rate is too high."""


class UntrustedError(InputError):
    """A file names Python code to run, and the user has not passed --trust."""

    def __init__(self, files: list[Path]) -> None:
        self.files = files
        super().__init__(
            f"This needs the Python code in {', '.join(map(str, files))}, which can do anything "
            "that you can. Read it first, then add --trust (in Python, trust=True)."
        )


def closest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the known name that this is most likely a misspelling of, if there is one."""
    return next(iter(get_close_matches(name.lower()[:60], list(known), 1, cutoff)), None)


def unknown(kind: str, name: str, known: Iterable[str], place: Place = ()) -> InputError:
    """Make the error for a name that does not exist. It suggests the closest, or lists them all."""
    names = list(known)
    close = closest(name, names)
    hint = f"Did you mean {close!r}?" if close else f"Choose from: {', '.join(names)}."
    return InputError(f"There is no {kind} {name!r:.60}. {hint}", *place)
