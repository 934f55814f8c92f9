"""The header of a table of scores, however it is spelled."""

import re
from difflib import get_close_matches
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from analysis.scores.dataset import MEASURES
from engine.errors import InputError
from engine.files.tables import Row

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "."}
_SPELLINGS = {
    "participant": "participant participantid subject subjectid subj id",
    "group": "group order testorder",
    "moment": "moment presentations presentation",
    "old_recall": "oldrecall old recallold",
    "new_recall": "newrecall new recallnew",
    "condition": "condition",
    "synthetic": "synthetic",
    "status": "status",
    "pilot": "pilot",
}
_NAMES = {spelling: name for name, each in _SPELLINGS.items() for spelling in each.split()}
_POSITION = {"position", "serialposition", "pos"}
_UNITS = {"percent", "percentage", "pct", "proportion"}
# What may stand beside the moment in the heading of a wide table, as in "old recall after 5".
_WIDE_WORDS = {"old", "new", "recall", "moment", "after", "at", "presentations", "m", "t", "x"}
_EXPECTED = (
    "It needs the columns participant, group, moment and old_recall, "
    "or participant, group, old_1, old_5 and so on."
)


class Column(NamedTuple):
    name: str
    moment: int | None = None  # of a score in a wide table


class Header(NamedTuple):
    row: Row
    places: dict[Column, int]
    ignored: list[str]
    position: int | None  # the place of that column, which matters only in a table of answers

    def says_percent(self, measure: str) -> bool:
        cells = (self.row.cells[at] for column, at in self.places.items() if column.name == measure)
        return any(re.search("%|percent|pct", cell, re.IGNORECASE) for cell in cells)


def find_header(rows: list[Row], path: Path) -> Header:
    """The first row that names two of our columns. Whatever stands above it is a title."""
    for row in rows[:100]:
        columns = [_column(cell) for cell in row.cells]
        if sum(column is not None and column.moment is None for column in columns) >= 2:
            return _header(row, columns, f"{path}, row {row.line}")
    raise InputError(f"{path} {'has no header of scores' if rows else 'is empty'}. {_EXPECTED}")


def descriptions(header: Header, rows: list[Row]) -> list[Row]:
    """The rows in which a survey program describes its columns, just under their headings."""

    def describes(row: Row) -> bool:
        cells = [row.cell(at).casefold() for at in header.places.values()]
        has_data = any(cell in MISSING or re.fullmatch(r"[\d\s.,%-]+", cell) for cell in cells)
        return not has_data and len(set(cells)) == len(cells)

    return list(takewhile(describes, rows[:3]))


def _words(heading: str) -> list[str]:
    return [word for word in re.findall(r"[^\W\d_]+|\d+", heading.casefold()) if word not in _UNITS]


def _column(heading: str) -> Column | None:
    words = _words(heading)
    if name := _NAMES.get("".join(words)):
        return Column(name)
    others = [word for word in words if word not in _WIDE_WORDS]
    if len(others) == 1 and others[0].isdecimal() and len(others[0]) < 6:
        return Column("new_recall" if "new" in words else "old_recall", int(others[0]))
    return None


def _header(row: Row, columns: list[Column | None], place: str) -> Header:
    is_long = Column("moment") in columns
    spelled = ["".join(_words(heading)) for heading in row.cells]
    places: dict[Column, int] = {}
    ignored = []
    for at, (heading, column) in enumerate(zip(row.cells, columns, strict=True)):
        # Beside a column "participant", one called "id" is something else.
        proper = column.name.replace("_", "") if column and column.moment is None else None
        is_namesake = proper in spelled and proper != spelled[at]
        if column is None or is_namesake or (is_long and column.moment is not None):
            ignored += [heading] if heading else []
        elif places.setdefault(column, at) != at:
            raise InputError(
                f"{place}: {row.cells[places[column]]!r} and {heading!r} are both the "
                f"{column.name} column. Rename or remove one."
            )
    present = {column.name for column in places}
    for heading in ignored:
        _refuse_near_miss(heading, present, place)
    required = ["participant", "old_recall"] + ["group"] * (not is_long)
    if any(Column(measure) in places for measure in MEASURES):
        required.append("moment")
    for name in required:
        if name not in present:
            raise InputError(f"{place}: there is no {name} column. {_EXPECTED}")
    position = next((at for at, each in enumerate(spelled) if each in _POSITION), None)
    return Header(row, places, ignored, position)


def _refuse_near_miss(heading: str, present: set[str], place: str) -> None:
    """A mistyped optional column would otherwise be left out of the analysis unnoticed."""
    absent = {name.replace("_", ""): name for name in _SPELLINGS if name not in {*present, "pilot"}}
    if close := get_close_matches("".join(_words(heading))[:50], absent, n=1, cutoff=0.85):
        raise InputError(
            f"{place}: {heading!r} is not a known column. Did you mean {absent[close[0]]!r}?"
        )
