"""Append-only JSON Lines files: session logs, ledgers and participants' records.

Entries are numbered by `n`, and the first carries the format. A line torn by a power cut is left
in place and skipped. The numbers tell it from damage, which leaves a gap in them.
"""

import json
import os
import sys
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from human_exp.errors import StudyError

FORMAT = 1
MAX_BYTES = 20_000_000
_MAX_GARBLED = 3  # lines in a row; a power cut can leave stale bytes as well as a torn line
Entry = dict[str, Any]


def read(path: Path) -> list[Entry]:
    if path.stat().st_size > MAX_BYTES:
        raise StudyError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
    entries: list[Entry] = []
    garbled = 0
    lines = path.read_text(encoding="utf-8-sig", errors="replace").rstrip().split("\n")
    for number, line in enumerate(lines, 1):
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            opening = f'{{"n":{len(entries)},'
            garbled += not opening.startswith(line[: len(opening)])
            if garbled > _MAX_GARBLED:
                break
            continue
        if not isinstance(entry, dict):
            raise _damaged(path, number)
        if not entries and entry.get("format", FORMAT) != FORMAT:
            raise StudyError(
                f"{path} has format {entry['format']!r:.20}, not {FORMAT}. Upgrade RSRN Lab."
            )
        if entry.get("n") != len(entries) or "event" not in entry:
            raise _damaged(path, number)
        entries.append(entry)
        garbled = 0
    if not entries:
        raise StudyError(f"{path} is empty or not a study's file. Restore it, or move it away.")
    if garbled > _MAX_GARBLED:
        raise _damaged(path, number)
    return entries


def agree(one: list[Entry], other: list[Entry]) -> bool:
    """Whether the shorter is a beginning of the longer."""
    return one[: len(other)] == other[: len(one)]


def numbered(entry: Entry, n: int) -> Entry:
    return {"n": n} | ({} if n else {"format": FORMAT}) | entry


def encode(entries: Iterable[Entry]) -> bytes:
    return "".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries).encode()


def append(path: Path, entries: list[Entry]) -> None:
    """The entries are on disk when this returns. A new file appears whole or not at all."""
    if not path.exists():
        draft = path.with_suffix(".part")
        _write(draft, "wb", encode(entries))
        draft.replace(path)
        _sync_folder(path.parent)
        return
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        torn = file.read(1) != b"\n"
    _write(path, "ab", b"\n" * torn + encode(entries))


def stamped(event: str, **fields: Any) -> Entry:
    """An entry with an identity, by which a merge knows it in any copy of the study."""
    at = datetime.now(UTC).isoformat(timespec="seconds")
    return {"event": event, "id": uuid.uuid4().hex, "at": at, **fields}


def include(path: Path, entries: list[Entry]) -> int:
    """Appends those stamped entries that the file lacks, and counts them."""
    present = read(path) if path.exists() else []
    known = {entry.get("id") for entry in present}
    new = [
        {key: value for key, value in entry.items() if key not in ("n", "format")}
        for entry in entries
        if entry.get("id") not in known
    ]
    if new:
        path.parent.mkdir(exist_ok=True)
        append(path, [numbered(entry, n) for n, entry in enumerate(new, len(present))])
    return len(new)


def files(folder: Path) -> list[Path]:
    """Without the hidden companions that macOS leaves on memory sticks."""
    return sorted(folder.glob("[!.]*.jsonl"))


def _damaged(path: Path, line: int) -> StudyError:
    return StudyError(
        f"{path} is damaged near line {line}. Restore it from a copy or move it away."
    )


def _write(path: Path, mode: str, data: bytes) -> None:
    with path.open(mode) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    if sys.platform != "win32":  # which cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
