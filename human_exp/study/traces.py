"""Finding what is left of a withdrawn person anywhere under a study's folder.

Copies of their log or record can be deleted, and so can our exports and analyses, which can be made
again. Any other file may hold more that matters, so it is only named.
"""

import csv
import io
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from human_exp import json_lines
from human_exp.session.results import export_code
from human_exp.study import identifiers, ledger, locks, logs, records
from human_exp.study.contents import Contents

# The file by which each kind of output is known, and those of its files that show single people.
_OUTPUTS = {
    "dataset_description.json": ("data/*_data.csv", "study.xlsx", "identities-do-not-share.xlsx"),
    "report.html": (
        "report.html",
        "scores.csv",
        "positions.csv",
        "recall.png",
        "recall.svg",
        "recall.pdf",
    ),
}
_MARK = re.compile(rb"(?<![0-9a-z])(?:[0-9a-f]{32}|s[0-9a-f]{10})(?![0-9a-z])")
_LEDGER = re.compile(rb'"event": ?"(?:frozen|allocated|withdrawn)"')
_JSON_LINES = re.compile(rb'^(?:\xef\xbb\xbf)?\{"n": ?\d', re.MULTILINE)
_NAMING = re.compile(rb'"participant": ?"([^"]*)"')
_REPORT_ROW = re.compile(
    r">([^<]+)</td>\s*<td[^>]*>\d+</td>\s*<td[^>]*>[\w+-]+</td>\s*"
    r"<td[^>]*>(?:complete|excluded|interrupted|incomplete|waiting)<"
)
_PILOT = re.compile(rb'"pilot": ?true|,pilot\r?\n|class="notice">PILOT DATA')


class OwnerMarks(NamedTuple):
    """What a file shows of whose it is."""

    identities: frozenset[str] = frozenset()  # and export codes
    tokens: frozenset[str] = frozenset()  # of IDs
    is_json_lines: bool = False
    is_pilot: bool = False


class Traces(NamedTuple):
    ours: list[Path]  # which can be deleted
    others: list[Path]


def read_marks(path: Path) -> OwnerMarks:
    named = identifiers.in_file_name(path)
    data = b""
    with suppress(OSError), path.open("rb") as file:
        data = file.read(json_lines.MAX_BYTES)
    if _LEDGER.search(data):
        return OwnerMarks()
    is_json_lines = bool(_JSON_LINES.search(data) or (named and path.suffix in (".jsonl", ".part")))
    names = [named] if named else []
    if data.startswith(b"PK"):
        data, is_json_lines = _unpacked(path), False
    elif is_json_lines:
        names += [name.decode("unicode_escape", "replace") for name in _NAMING.findall(data)]
    elif path.suffix == ".csv":
        names += _participant_column(data)
    elif path.name == "report.html":
        names += _REPORT_ROW.findall(data.decode(errors="replace"))
    return OwnerMarks(
        frozenset(mark.decode() for mark in _MARK.findall(data)),
        frozenset(map(identifiers.token, set(names))),
        is_json_lines,
        bool(_PILOT.search(data)),
    )


def of_withdrawn(contents: Contents, marks_of: Callable[[Path], OwnerMarks] = read_marks) -> Traces:
    gone = contents.ledger.withdrawals
    if not gone:
        return Traces([], [])
    present = {identity for person in contents.people for identity in person.identities}
    identities = {i for each in gone for i in each.identities | each.presumed} - present
    identities |= {identity for person in contents.withdrawn for identity in person.identities}
    codes = set(map(export_code, identities))
    barred = {token for each in gone for token in each.barred}
    in_use = {identifiers.token(person.participant) for person in contents.people}
    tokens = {token for each in gone for token in each.tokens} - in_use
    allocated = set(contents.ledger.allocations)
    filed = {contents.folder / logs.FOLDER, contents.folder / records.FOLDER}

    traces = Traces([], [])
    for path in _unfiled(contents):
        marks = marks_of(path)
        certain = bool(marks.identities & identities or marks.identities & codes)
        if not marks.is_json_lines:
            if certain or marks.tokens & tokens:
                outputs = _output_with(path, contents.folder)
                (traces.ours if outputs else traces.others).extend(outputs or [path])
        elif certain:
            traces.ours.append(path)
        elif marks.tokens & tokens and not (marks.is_pilot or marks.identities & present):
            # Only an ID speaks for it. It may be a namesake's or, further away, another study's.
            is_named = identifiers.token(identifiers.in_file_name(path) or "") in barred
            is_theirs = is_named and path.parent in filed and not marks.identities & allocated
            (traces.ours if is_theirs else traces.others).append(path)
    return Traces(sorted(set(traces.ours)), traces.others)


def of_pilot(contents: Contents, participant: str) -> list[Path]:
    """The pilot's log, even if it is damaged, every copy of it, and analyses that include it."""
    own, token = contents.pilot(participant), identifiers.token(participant)
    found = set()
    for path in _unfiled(contents):
        marks = read_marks(path)
        is_named = token in marks.tokens and (marks.is_pilot or path.parent.name == logs.PILOTS)
        if marks.is_json_lines and (is_named or (own and own.id in marks.identities)):
            found.add(path)
        elif is_named:
            found.update(_output_with(path, contents.folder))
    return sorted(found)


def _unfiled(contents: Contents) -> Iterator[Path]:
    """Every file but the logs and records whose owners are known, which `filing` deals with."""
    known = {log.path for copies in contents.logs.values() for log in copies}
    known |= contents.record_files.keys()
    known |= {contents.folder / ledger.FOLDER / name for name in contents.ledger.files}
    for folder, subfolders, names in os.walk(contents.folder):
        subfolders[:] = sorted(set(subfolders) - {locks.FOLDER})
        for path in (Path(folder, name) for name in sorted(names)):
            if path not in known and path.is_file() and not path.is_symlink():
                yield path


def _output_with(path: Path, study: Path) -> list[Path]:
    """The files that show single people in the export or analysis that this one is part of."""
    if path.name == "provenance.json" or path.parent == study / "outputs":
        return [path]
    for folder in {path.parent, path.parent.parent} - {study, study.parent}:
        for sign, patterns in _OUTPUTS.items():
            files = [each for pattern in patterns for each in folder.glob(pattern)]
            if path in files and (folder / sign).exists():
                return files
    return []


def _participant_column(data: bytes) -> list[str]:
    rows = csv.DictReader(io.StringIO(data.decode("utf-8-sig", errors="replace"), newline=""))
    with suppress(csv.Error):
        return [name for row in rows if (name := row.get("participant"))]
    return []


def _unpacked(path: Path) -> bytes:
    """The beginning of each member of a workbook or a zip file, short of its ledgers."""
    parts, room = [], 10 * json_lines.MAX_BYTES
    with suppress(BadZipFile, OSError, RuntimeError, zlib.error), ZipFile(path) as archive:
        for member in archive.infolist():
            with archive.open(member) as file:
                data = file.read(min(room, json_lines.MAX_BYTES))
            room -= len(data)
            parts += [] if _LEDGER.search(data) else [data]
    return b"\n".join(parts)
