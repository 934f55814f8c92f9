"""The files in participants/: IDs, consent, demographics and notes, kept out of the logs.

Every entry names the identity of the `person` that it is about, so it means the same in any file
and any copy. Where entries compete, the one with the highest `order` holds.

The events and their fields are:

- named: the ID, as `participant`. `by_log` marks the log's own ID, and `swapped_from` a swap.
- joined: the `session` that the record belongs to, or None once it is detached. `by_id` marks a
  merge's join on the ID alone, across which a withdrawal does not pass.
- consent: `demographics`, and `on_screen` if it was given there. What a later entry leaves out
  keeps its value.
- excluded: the `reason`.
- note: `text`.
- abandoned: the session will not be resumed.
- kept: this is not the person of that `withdrawal`.
"""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

from engine.errors import InputError
from human_exp import json_lines
from human_exp.json_lines import Entry
from human_exp.study import identifiers

FOLDER = "participants"
NOTES = "notes.jsonl"
FORMAT = 2
NOBODY = ""  # the person in a note on the study as a whole
FREE_TEXT = {"note": "text", "excluded": "reason"}  # the field that the lab wrote, by event
BLANK = "█"  # in place of each character that was redacted

_FIELDS: dict[str, dict[str, Any]] = {
    "named": {"participant": str},
    "joined": {"session": str | None},
    "consent": {"demographics": dict},
    "note": {"text": str, "at": str},
    "abandoned": {},
    "excluded": {"reason": str},  # an empty one undoes it
    "kept": {"withdrawal": str},
}


class Demographics(NamedTuple):
    """What a participant says of themselves. Each field may be left out."""

    age: int | None = None
    gender: str = ""
    handedness: str = ""

    def checked(self) -> dict[str, Any]:
        """Return the fields that were given, by name. Refuses an impossible age or a long text."""
        if self.age is not None and not 1 <= self.age <= 120:
            raise InputError(f"The age should be between 1 and 120, not {self.age}.")
        if len(self.gender) > 100 or len(self.handedness) > 100:
            raise InputError("Gender and handedness are limited to 100 characters.")
        return {name: value for name, value in self._asdict().items() if value}


class Note(NamedTuple):
    """A note by the experimenter, with its time."""

    at: str
    participant: str  # empty for a note on the study as a whole
    text: str


def read(path: Path) -> list[Entry]:
    """Return the entries of a participant's record in today's format. Refuses a damaged one."""
    stored = json_lines.read(path, newest=FORMAT)
    entries = [json_lines.unnumbered(entry) for entry in stored]
    try:
        if stored[0].get("format", 1) == 1:
            entries = _from_format_1(entries, path)
        _check_entries(entries)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"{path} is not a participant's record. Restore it, or move it away."
        ) from None
    return entries


def derived(event: str, person: str, order: int, **fields: Any) -> Entry:
    """Return an entry for a person's record, with an `id` that is a hash of its content.

    So every copy of the study makes the same one.
    """
    described = identifiers.folded(repr((event, person, order, *fields.values())))
    name = hashlib.sha256(described.encode(errors="replace")).hexdigest()[:32]
    return {"event": event, "id": name, "person": person, "order": order, **fields}


def session_naming(session: str, participant: str, order: int = 0) -> Entry:
    """Return the "named" entry of a record for the ID that a session's log gives.

    It has `by_log`, which marks its identity as a session's.
    """
    return derived("named", session, order, participant=participant, by_log=True)


def united(one: Entry, other: Entry) -> Entry:
    """Return the later of two copies of a record's entry. What either has redacted is blank."""
    entry = max(one, other, key=sort_key)
    field = FREE_TEXT.get(entry["event"])
    if not field or one[field] == other[field] or len(one[field]) != len(other[field]):
        return entry
    pairs = zip(one[field], other[field], strict=True)
    return entry | {field: "".join(BLANK if BLANK in pair else pair[0] for pair in pairs)}


def sort_key(entry: Entry) -> tuple[int, str, str]:
    """Return the key that sorts entries by their `order`, in the same way in every copy."""
    return entry["order"], entry["id"], entry["person"]


def _from_format_1(entries: list[Entry], path: Path) -> list[Entry]:
    """Convert the entries of a record of format 1, whose ID stood only in its file's name.

    The first entry's `id` becomes the record's identity. Raises `ValueError` if the file's name is
    neither an ID's nor that of the notes.
    """
    participant = identifiers.in_file_name(path)
    if not (participant or "notes" in path.name):
        raise ValueError
    person = entries[0]["id"] if participant else NOBODY
    naming = [derived("named", person, 0, participant=participant)] if participant else []
    return naming + [entry | {"person": person, "order": n} for n, entry in enumerate(entries, 1)]


def _check_entries(entries: list[Entry]) -> None:
    """Raise a lookup, type or value error if a record's entries are malformed.

    Each needs the fields of its event, and a person who is named in the file with a valid ID,
    unless it is a note on the study.
    """
    named = {entry["person"] for entry in entries if entry["event"] == "named"}
    for entry in entries:
        kinds = {"id": str, "person": str, "order": int} | _FIELDS[entry["event"]]
        if not all(isinstance(entry[field], kind) for field, kind in kinds.items()):
            raise TypeError
        if entry["person"] not in named and (entry["person"], entry["event"]) != (NOBODY, "note"):
            raise ValueError
        Demographics(**entry.get("demographics", {}))
        if entry["event"] == "named":
            identifiers.checked(entry["participant"])
