"""Noting which data files users' code reads, so that an edit to one is noticed.

An interrupted simulation carries on from its finished runs. If a file that a user's method read has
changed meanwhile, those runs would be pooled with runs of other data.
"""

import os
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

_LOADERS = "importlib", "numba"  # packages that open code, and not data
_watches: dict[str, list["FileWatch"]] = {}  # by the path of each file of code that they watch


class FileStamp(NamedTuple):
    """A file's path, size and time of change. Both numbers are -1 if there is no such file."""

    path: str
    size: int
    changed_at: int

    @classmethod
    def of(cls, path: str) -> "FileStamp":
        """Return the stamp that a file has now."""
        try:
            status = Path(path).stat()
        except (OSError, ValueError):
            return cls(path, -1, -1)
        return cls(path, status.st_size, status.st_mtime_ns)

    @property
    def is_current(self) -> bool:
        """Whether the file is still as it was stamped."""
        return self == FileStamp.of(self.path)


class FileWatch:
    """Collects the `stamps` of the files that some code opens for reading, in this process.

    `own_files` are that code and the data that was copied with it, which need no stamps.
    """

    def __init__(self, own_files: Iterable[Path]) -> None:
        """Start watching the code in these files, by an audit hook that is never removed."""
        self._own_files = set(map(str, own_files))
        self.stamps: set[FileStamp] = set()
        if not _watches:
            sys.addaudithook(_on_audit_event)
        for path in self._own_files:
            _watches.setdefault(path, []).append(self)

    def note(self, path: Path) -> None:
        """Add a file's size and time of change to `stamps`, unless it is one of the code's own."""
        if str(path) not in self._own_files:
            self.stamps.add(FileStamp.of(str(path)))


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    """Note a file that watched code opens for reading, in that code's `FileWatch`es.

    Python calls this for every audit event. Files that are opened by an import are passed over.
    """
    is_reading = event == "sqlite3.connect" or (event == "open" and not arguments[2] & os.O_WRONLY)
    if not is_reading or not isinstance(arguments[0], str | bytes | os.PathLike):
        return
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if str(frame.f_globals.get("__name__")).partition(".")[0] in _LOADERS:
            return
        if watches := _watches.get(frame.f_code.co_filename):
            for watch in watches:
                watch.note(Path(os.fsdecode(arguments[0])).absolute())
            return
