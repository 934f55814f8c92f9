"""The files in participants/: IDs, consent, demographics and notes, kept out of the logs.

Every entry names the identity of the `person` that it is about, so it means the same in any file
and any copy. Where entries compete, the one with the highest `order` holds.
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
    age: int | None = None
    gender: str = ""
    handedness: str = ""

    def checked(self) -> dict[str, Any]:
        """Return those that were given, as a record stores them."""
        if self.age is not None and not 1 <= self.age <= 120:
            raise InputError(f"The age should be between 1 and 120, not {self.age}.")
        if len(self.gender) > 100 or len(self.handedness) > 100:
            raise InputError("Gender and handedness are limited to 100 characters.")
        return {name: value for name, value in self._asdict().items() if value}


class Note(NamedTuple):
    at: str
    participant: str  # empty for a note on the study as a whole
    text: str


def read(path: Path) -> list[Entry]:
    stored = json_lines.read(path, newest=FORMAT)
    entries = [json_lines.unnumbered(entry) for entry in stored]
    try:
        if stored[0].get("format", 1) == 1:
            entries = _from_format_1(entries, path)
        _check(entries)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"{path} is not a participant's record. Restore it, or move it away."
        ) from None
    return entries


def encode(entries: list[Entry]) -> bytes:
    return json_lines.encode(
        json_lines.numbered(entry, n, FORMAT) for n, entry in enumerate(entries)
    )


def derived(event: str, person: str, order: int, **fields: Any) -> Entry:
    """An entry that every copy of the study would work out alike, so that a merge sees one."""
    described = identifiers.folded(repr((event, person, order, *fields.values())))
    name = hashlib.sha256(described.encode(errors="replace")).hexdigest()[:32]
    return {"event": event, "id": name, "person": person, "order": order, **fields}


def session_naming(session: str, participant: str, order: int = 0) -> Entry:
    """The ID that a log gives. It also tells a session's identity from a record's."""
    return derived("named", session, order, participant=participant, by_log=True)


def united(one: Entry, other: Entry) -> Entry:
    """One entry from two copies of it. What was blanked out in either stays so."""
    entry = max(one, other, key=in_order)
    field = FREE_TEXT.get(entry["event"])
    if not field or one[field] == other[field] or len(one[field]) != len(other[field]):
        return entry
    pairs = zip(one[field], other[field], strict=True)
    return entry | {field: "".join(BLANK if BLANK in pair else pair[0] for pair in pairs)}


def in_order(entry: Entry) -> tuple[int, str, str]:
    return entry["order"], entry["id"], entry["person"]


def _from_format_1(entries: list[Entry], path: Path) -> list[Entry]:
    """There, only the file's name said whose they were. The first entry lends them an identity."""
    participant = identifiers.in_file_name(path)
    if not (participant or "notes" in path.name):
        raise ValueError
    person = entries[0]["id"] if participant else NOBODY
    naming = [derived("named", person, 0, participant=participant)] if participant else []
    return naming + [entry | {"person": person, "order": n} for n, entry in enumerate(entries, 1)]


def _check(entries: list[Entry]) -> None:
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
