"""JSON Lines files: session logs, ledgers and participants' records.

Entries are numbered by `n`, and the first carries the format. A line that a power cut tore is left
in place and skipped. Real damage differs from that in leaving a gap in the numbers.
"""

import json
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.files import atomic
from human_exp.randomness import new_identity

FORMAT = 1
MAX_BYTES = 20_000_000
_MAX_GARBLED = 3  # lines in a row; a power cut can leave stale bytes as well as a torn line
Entry = dict[str, Any]


def read_bytes(path: Path) -> bytes:
    """Return a file's bytes, and refuse a file that is over the limit of size."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
    return path.read_bytes()


def read(path: Path, newest: int = FORMAT) -> list[Entry]:
    """Return the JSON object on each line of a file, skipping lines that a crash left incomplete.

    Refuses a file that is damaged, empty, too large, or of a later format than `newest`.
    """
    entries: list[Entry] = []
    garbled = 0
    lines = read_bytes(path).decode("utf-8-sig", "replace").rstrip().replace("\r", "").split("\n")
    for number, line in enumerate(lines, 1):
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            opening = f'{{"n":{len(entries)},'
            if not opening.startswith(line[: len(opening)]):  # as a line that is only torn would
                garbled += 1
            if garbled > _MAX_GARBLED:
                break
            continue
        if not isinstance(entry, dict):
            raise _damaged(path, number)
        if not entries and entry.get("format", 1) not in range(1, newest + 1):
            raise InputError(
                f"{path} has format {entry['format']!r:.20}, not {newest}. Upgrade RSRN Lab."
            )
        if entry.get("n") != len(entries) or "event" not in entry:
            raise _damaged(path, number)
        entries.append(entry)
        garbled = 0
    if not entries:
        raise InputError(f"{path} is empty or not a study's file. Restore it, or move it away.")
    if garbled > _MAX_GARBLED:
        raise _damaged(path, number)
    return entries


def agree(one: list[Entry], other: list[Entry]) -> bool:
    """Return whether two lists of entries are equal as far as the shorter one goes."""
    return one[: len(other)] == other[: len(one)]


def numbered(entry: Entry, n: int, format: int = FORMAT) -> Entry:
    """Return a copy of an entry with its number `n` in the file. Number 0 also gets `format`."""
    if n == 0:
        return {"n": n, "format": format} | entry
    return {"n": n} | entry


def unnumbered(entry: Entry) -> Entry:
    """Return a copy of an entry without its keys `n` and `format`."""
    return {key: value for key, value in entry.items() if key not in ("n", "format")}


def encode(entries: Iterable[Entry]) -> bytes:
    """Return the entries as bytes, with one line of JSON for each."""
    return "".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries).encode()


def encode_file(entries: Iterable[Entry], format: int = FORMAT) -> bytes:
    """Number the entries from 0, and return them as the bytes of a whole file."""
    return encode(numbered(entry, n, format) for n, entry in enumerate(entries))


def append(path: Path, entries: list[Entry]) -> None:
    """Add entries to the end of a file, and return once they are on disk.

    A file that does not exist is created, whole or not at all. If the last line is incomplete, the
    entries start on a line of their own.
    """
    if not path.exists():
        with atomic.replacing(path) as new:
            new.write(encode(entries))
        return
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        line_break = b"" if file.read(1) == b"\n" else b"\n"
    _write(path, line_break + encode(entries))


def stamped(event: str, **fields: Any) -> Entry:
    """Return a new entry: a dict of `event`, a random `id`, the time `at`, and the `fields`.

    The `id` lets a merge recognise the entry in any copy of the study.
    """
    at = datetime.now(UTC).isoformat(timespec="seconds")
    return {"event": event, "id": new_identity(), "at": at, **fields}


def files(folder: Path) -> list[Path]:
    """Return a folder's .jsonl files in order, without the hidden ones that macOS adds."""
    return sorted(folder.glob("[!.]*.jsonl"))


def _damaged(path: Path, line: int) -> InputError:
    """Return the error for a file that is damaged near a line."""
    return InputError(
        f"{path} is damaged near line {line}. Restore it from a copy or move it away."
    )


def _write(path: Path, data: bytes) -> None:
    """Append bytes to a file, and wait until they are on disk."""
    with path.open("ab") as file:
        file.write(data)
        atomic.sync(file)
