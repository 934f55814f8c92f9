"""JSON Lines files: session logs, ledgers and participants' records.

Entries are numbered by `n`, and the first carries the format. A line torn by a power cut is left
in place and skipped. The numbers tell it from damage, which leaves a gap in them.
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
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
    return path.read_bytes()


def read(path: Path, newest: int = FORMAT) -> list[Entry]:
    """`newest` is the last format of this kind of file."""
    entries: list[Entry] = []
    garbled = 0
    lines = read_bytes(path).decode("utf-8-sig", "replace").rstrip().replace("\r", "").split("\n")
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
    """Whether the shorter is a beginning of the longer."""
    return one[: len(other)] == other[: len(one)]


def numbered(entry: Entry, n: int, format: int = FORMAT) -> Entry:
    return {"n": n} | ({} if n else {"format": format}) | entry


def unnumbered(entry: Entry) -> Entry:
    return {key: value for key, value in entry.items() if key not in ("n", "format")}


def encode(entries: Iterable[Entry]) -> bytes:
    return "".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries).encode()


def append(path: Path, entries: list[Entry]) -> None:
    """The entries are on disk when this returns. A new file appears whole or not at all."""
    if not path.exists():
        with atomic.replacing(path) as new:
            new.write(encode(entries))
        return
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        torn = file.read(1) != b"\n"
    _write(path, b"\n" * torn + encode(entries))


def stamped(event: str, **fields: Any) -> Entry:
    """An entry with an identity, by which a merge knows it in any copy of the study."""
    at = datetime.now(UTC).isoformat(timespec="seconds")
    return {"event": event, "id": new_identity(), "at": at, **fields}


def files(folder: Path) -> list[Path]:
    """The folder's files, without the hidden companions that macOS leaves on memory sticks."""
    return sorted(folder.glob("[!.]*.jsonl"))


def _damaged(path: Path, line: int) -> InputError:
    return InputError(
        f"{path} is damaged near line {line}. Restore it from a copy or move it away."
    )


def _write(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
        file.write(data)
        atomic.sync(file)
