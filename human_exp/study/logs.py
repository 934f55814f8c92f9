"""The logs in a study. Whose a log is stands in its first line, whatever the file is called."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Generic, Self, TypeVar

from engine.errors import InputError
from human_exp import json_lines
from human_exp.session.results import Session, read_session
from human_exp.study import identifiers

FOLDER, PILOTS = "sessions", "pilots"
T = TypeVar("T")


@dataclass(frozen=True)
class Log:
    """A log's file, with its session's identity and its ID.

    The first line gives both, so a damaged log can still be renamed or withdrawn.
    """

    path: Path
    id: str
    participants: tuple[str, ...]  # the ID at the start, and any that the log itself renames it to

    @classmethod
    def read(cls, path: Path) -> Self:
        """Return a log with its session's identity and its IDs, without deriving the session.

        Refuses a damaged first line, and a pilot's log among the sessions or the reverse.
        """
        data = json_lines.read_bytes(path)
        try:
            start = json.loads(data.partition(b"\n")[0])
            renamed = json_lines.read(path) if b'"renamed"' in data else []
            namings = [start, *(event for event in renamed if event["event"] == "renamed")]
            names = tuple(identifiers.checked(event["participant"]) for event in namings)
            if not start["session"].isalnum():
                raise ValueError
            pilot = start["pilot"]
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            read_session(path)  # says what is wrong, in most cases
            raise InputError(
                f"{path} is damaged near line 1. Restore it, or move it away."
            ) from None
        proper = PILOTS if pilot else FOLDER
        if path.parent.name != proper:
            raise InputError(
                f"{path} belongs in {proper}/. Move it there, or away if it is a copy."
            )
        return cls(path, start["session"], names)

    @cached_property
    def session(self) -> Session:
        """The session that the log records, read from its file on first use."""
        return read_session(self.path)


def fullest(copies: Sequence[Log]) -> Log:
    """Return the copy of a log that has the most events. Refuses copies that disagree."""
    best = copies[0]
    for other in copies[1:]:
        if best.path.read_bytes() == other.path.read_bytes():
            continue
        ours, theirs = json_lines.read(best.path), json_lines.read(other.path)
        if not json_lines.agree(ours, theirs):
            raise InputError(
                f"The session of {best.participants[-1]} went on differently in {best.path} and "
                f"{other.path}. Move away the one that should not count."
            )
        if len(theirs) > len(ours):
            best = other
    return best


class FileCache(Generic[T]):
    """Calls a function on a file, and keeps the result until that file changes.

    So following a running session does not read all the others again.
    """

    def __init__(self, read: Callable[[Path], T]) -> None:
        self._read = read
        self._known: dict[Path, tuple[tuple[int, ...], T]] = {}

    def __call__(self, path: Path) -> T:
        """Return the function's result for a file, calling it only if that is new or changed."""
        status = path.stat()
        state = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if path not in self._known or self._known[path][0] != state:
            self._known[path] = state, self._read(path)
        return self._known[path][1]
