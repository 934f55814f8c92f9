"""The writer of one session's log."""

from contextlib import suppress
from pathlib import Path

from engine.errors import InputError
from human_exp import json_lines
from human_exp.json_lines import Entry
from human_exp.this_computer import rescue_path


class EventLog:
    """Appends a session's events to its file, and keeps them all in memory too.

    So a write that failed can be made good later. With `synced` off, as for robots, nothing is
    written until `save`.
    """

    def __init__(self, path: Path, *, synced: bool = True) -> None:
        """Read the events that the file has already, if it exists."""
        self.path = path
        self.events = json_lines.read(path) if path.is_file() else []
        self._synced = synced
        self._saved = len(self.events)
        self._size = path.stat().st_size if self.events else None
        self._rescue: Path | None = None

    @classmethod
    def in_memory(cls) -> "EventLog":
        """Return an empty log that has no file, and so is never saved."""
        return cls(Path(), synced=False)

    @property
    def unsaved(self) -> bool:
        """Whether an event that should be on disk by now is not."""
        return self._synced and self._saved < len(self.events)

    def add(self, event: Entry) -> None:
        """Number an event and add it in memory, and write it to disk if the log is `synced`.

        If writing raises `OSError`, the event is kept for the next `save`.
        """
        self.events.append(json_lines.numbered(event, len(self.events)))
        if self._synced:
            self.save()

    def save(self) -> None:
        """Append the events that the file lacks, and delete any rescue copy that this log made.

        Raises `OSError` if the file cannot be written, or another program changed its events.
        """
        size = self.path.stat().st_size if self.path.exists() else None
        if size != self._size:  # after a partial write, or in a folder restored from a copy
            found = json_lines.read(self.path) if size is not None else []
            if found != self.events[: len(found)]:
                raise OSError(f"{self.path} was changed by another program")
            self._saved = len(found)
        self._size = -1  # unknown, should the write fail halfway
        json_lines.append(self.path, self.events[self._saved :])
        self._saved, self._size = len(self.events), self.path.stat().st_size
        if self._rescue:
            self._rescue.unlink(missing_ok=True)
            self._rescue = None

    def rescue(self) -> Path | None:
        """Copy the log to the user's state folder. Return the copy's path, or None on failure."""
        path = rescue_path(self.events[0]["session"])
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            saved = len(json_lines.read(path)) if path.exists() else 0
            json_lines.append(path, self.events[saved:])
            self._rescue = path
            return path
        return None

    def recover(self) -> None:
        """Save the events that only this computer's rescue copy has, and delete that copy.

        Without a rescue copy it does nothing. Refuses one that disagrees with the log.
        """
        path = rescue_path(self.events[0]["session"])
        if path.exists():
            rescued = json_lines.read(path)
            if not json_lines.agree(self.events, rescued):
                raise InputError(f"{path} and {self.path} disagree. Move away the wrong one.")
            self.events += rescued[len(self.events) :]
            self._rescue = path
            self.save()
