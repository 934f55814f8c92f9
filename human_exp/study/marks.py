"""Finding signs of whose data a file holds, even if it is damaged or packed in a zip file."""

import csv
import io
import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from human_exp import json_lines
from human_exp.study import identifiers

_MARK = re.compile(rb"(?<![0-9a-z])(?:[0-9a-f]{32}|s[0-9a-f]{10})(?![0-9a-z])")
_OWNER = re.compile(rb'"(?:person": ?"|started",[^\n]*?"session": ?")([0-9a-f]{32})"')
_LEDGER = re.compile(rb'"event": ?"(?:frozen|allocated|withdrawn|rescored)"')
_JSON_LINES = re.compile(rb'^(?:\xef\xbb\xbf)?\{"n": ?\d', re.MULTILINE)
_NAMING = re.compile(rb'"participant": ?"([^"]*)"')


class OwnerMarks(NamedTuple):
    """The identities and IDs that were found in a file."""

    identities: frozenset[str] = frozenset()  # all that it mentions, and export codes
    owners: frozenset[str] = frozenset()  # the identities that it is a log or a record of
    ids: frozenset[str] = frozenset()  # in its name or a column of participants, folded
    is_json_lines: bool = False


def read_marks(path: Path) -> OwnerMarks:
    """Search any file for signs of whose data it holds: identities, export codes and IDs.

    It looks at the file's name and at its content, also within a zip file or a workbook. A ledger
    counts as having none.
    """
    named = identifiers.in_file_name(path)
    data = b""
    with suppress(OSError), path.open("rb") as file:
        data = file.read(json_lines.MAX_BYTES)
    is_zip = data.startswith(b"PK")
    if _LEDGER.search(data) and not is_zip:
        return OwnerMarks()
    is_json_lines = bool(_JSON_LINES.search(data) or (named and path.suffix in (".jsonl", ".part")))
    names = [named] if named else []
    if is_zip:
        data, is_json_lines = _unpacked(path), False
    elif is_json_lines:
        names += [name.decode("unicode_escape", "replace") for name in _NAMING.findall(data)]
    elif path.suffix.lower() in (".csv", ".tsv"):
        names += _participant_column(data)
    is_tar = b"\0" in data[:512]
    return OwnerMarks(
        frozenset(mark.decode() for mark in _MARK.findall(data)),
        frozenset(owner.decode() for owner in _OWNER.findall(data)),
        frozenset(map(identifiers.folded, set(names))),
        is_json_lines and not is_tar,
    )


def _participant_column(data: bytes) -> list[str]:
    """Return the cells of a CSV file's column "participant", or none if it has no such column."""
    text = data.decode("utf-8-sig", errors="replace")
    separator = max(",;\t", key=text.partition("\n")[0].count)
    with suppress(csv.Error, ValueError, StopIteration):
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        column = [heading.strip().lower() for heading in next(rows)].index("participant")
        return [row[column] for row in rows if column < len(row) and row[column]]
    return []


def _unpacked(path: Path) -> bytes:
    """Return the start of each file in a workbook or a zip file, joined, without any ledgers."""
    parts, room = [], 10 * json_lines.MAX_BYTES
    with suppress(BadZipFile, OSError, RuntimeError, zlib.error), ZipFile(path) as archive:
        for member in archive.infolist():
            with archive.open(member) as file:
                data = file.read(min(room, json_lines.MAX_BYTES))
            room -= len(data)
            if not _LEDGER.search(data):
                parts.append(data)
    return b"\n".join(parts)
