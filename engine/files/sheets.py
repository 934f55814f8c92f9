"""Grids of cells, before any header is known: a text file, or one sheet of a workbook."""

import csv
import io
import json
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from engine.errors import InputError
from engine.files.numbers import decimal_marks, may_be_thousands
from engine.files.text import decode

MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000
TOP_ROWS = 120  # in which the header is looked for

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_TOP_CHARACTERS = 2**21
_ESCAPED = "'=", "'+", "'-", "'@"  # as `write_csv` keeps text from becoming a formula


def clean(cell: str) -> str:
    """Return a cell without the spaces around it, and with accents in their composed form.

    An apostrophe that keeps a spreadsheet from taking the cell for a formula is removed too.
    """
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).strip("\ufeff\u200b")
    cell = cell.strip()
    return cell[1:] if cell.startswith(_ESCAPED) else cell


class Sheet:
    """A grid of text cells, such as a sheet of a workbook. Rows count from 1, and columns from 0.

    `top` has the first rows, cleaned, and without the empty cells at their ends.
    """

    form = ""  # how it is saved, in words
    decimal: str | None = "point"  # of a number such as 3.200, if the kind of file settles it
    is_hidden = False
    hidden_rows: Collection[int] = ()
    hidden_columns: Collection[int] = ()

    def __init__(self, path: Path, name: str, rows: Mapping[int, list[str]]) -> None:
        """Keep the rows, given by their numbers, and put the first ones in `top`, cleaned."""
        self.path, self.name, self._rows = path, name, rows
        last = min(max(rows, default=0), min(rows, default=0) + TOP_ROWS)
        self.top = [_trimmed(rows.get(number, [])) for number in range(1, last + 1)]

    @property
    def place(self) -> str:
        """The file, and the sheet if it has a name, for the start of a message."""
        return f"{self.path}, sheet {self.name}" if self.name else str(self.path)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the number and the cells of each row that is not empty, cleaned as in `top`."""
        for number, cells in self._all_rows():
            if cells := _trimmed(cells):
                yield number, cells

    def _all_rows(self) -> Iterable[tuple[int, list[str]]]:
        """Return the number and the raw cells of every row."""
        return self._rows.items()

    def body(self, after: int, used: Collection[int], numeric: Collection[int]) -> pd.DataFrame:
        """Return the rows after a given one, by their numbers. An empty cell is NaN or None.

        The `used` columns are text that is not yet cleaned. Those in `numeric` may come as numbers
        instead, where that cannot change what they hold. The others may be of any type.
        """
        rows = {number: cells for number, cells in self._rows.items() if number > after}
        grid = np.full((len(rows), max(map(len, rows.values()), default=0)), None)
        for index, cells in enumerate(rows.values()):
            grid[index, : len(cells)] = [cell if cell.strip() else None for cell in cells]
        return pd.DataFrame(grid, index=np.array(list(rows), int), dtype=object)


class TextSheet(Sheet):
    """A text file, cut into cells at a separator."""

    def __init__(self, path: Path, data: bytes, encoding: str | None = None) -> None:
        """Decode a text file's bytes, and cut its first rows at the most regular separator.

        A first line such as "sep=;" names the separator. Refuses a file that is not text, or is too
        long.
        """
        text, self.encoding = decode(data, path, encoding)
        self.path, self.name = path, ""
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._lines = text.count("\n")
        check_size(self.place, self._lines, 1)
        self._start = text[:_TOP_CHARACTERS]
        self.data = text.encode()
        self._widths: dict[str, int] = {}
        declared = re.match(r'"?sep=([\t;,|])', self._start, re.IGNORECASE)  # as Excel allows
        marks = declared[1] if declared else [mark for mark in "\t;,|" if mark in self._start]
        self._tops = {mark: self._top_rows(mark) for mark in marks or ","}
        if declared:
            self._tops[declared[1]][0] = []
        self.split_at(max(self._tops, key=self.regularity))

    @property
    def separators(self) -> list[str]:
        """The characters that could be the file's separator."""
        return list(self._tops)

    def split_at(self, separator: str) -> None:
        """Use this separator from now on, and cut the `top` rows by it."""
        self.separator = separator
        self.top = self._tops.get(separator) or self._top_rows(separator)
        self.decimal = "point" if separator in ", " else None
        self.form = f"{self.encoding.upper()} text with {SEPARATORS[separator]} between cells"

    def regularity(self, separator: str) -> tuple[int, bool]:
        """Rate a separator by how many of the first rows it cuts, and cuts into equally many cells.

        Returns a pair to compare, and higher is better. Its second value breaks a tie in favour of
        the comma, where no row is cut.
        """
        widths = Counter(len(row) for row in self._tops[separator] if len(row) > 1)
        return widths.total() + max(widths.values(), default=0), not widths and separator == ","

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the number of each line that is not empty, and the whole line as one cell."""
        for number, line in enumerate(io.StringIO(self.data.decode()), 1):
            if line := unicodedata.normalize("NFC", line).strip():
                yield number, [line]

    def _all_rows(self) -> Iterable[tuple[int, list[str]]]:
        """Yield the number and the raw cells of every row, as the csv module reads them.

        Refuses a row that the module cannot parse, and names it.
        """
        lines = io.StringIO(self.data.decode())
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        try:
            for number, cells in enumerate(reader, 1):
                yield number, cells if number > 1 or any(self.top[:1]) else []  # without "sep=;"
        except csv.Error as error:
            raise InputError(f"{self.place}, row {reader.line_num}: {error}.") from None

    def body(self, after: int, used: Collection[int], numeric: Collection[int]) -> pd.DataFrame:
        """Parse the rows after a given one with pandas, as `Sheet.body` describes.

        A numeric column whose decimal mark is in doubt is returned as text. Refuses a table that is
        too large, or that cannot be parsed.
        """
        check_size(self.place, self._lines, self.width)
        top = list(zip_longest(*self.top[after:], fillvalue=""))
        marks = {  # that the first rows show, where the kind of file does not settle it
            column: decimal_marks(top[column])
            for column in numeric
            if column < len(top) and (not self.decimal or may_be_thousands(top[column]))
        }
        mark = "comma" if {"comma"} in marks.values() else "point"
        cells = self._parse(after, set(used) - set(numeric), set(numeric), mark)
        kinds = [dtype.kind for dtype in cells.dtypes]

        def is_as_written(column: int) -> bool:
            """Whether pandas read a column as numbers, and with the decimal mark that it shows."""
            has_that_mark = marks.get(column, {mark}) == {mark}
            return kinds[column] in "iu" or (kinds[column] == "f" and has_that_mark)

        if doubtful := sorted(column for column in numeric if not is_as_written(column)):
            cells[doubtful] = self._parse(after, set(doubtful), set(), mark, only=doubtful)
        return cells

    @property
    def width(self) -> int:
        """One more than the cells in the longest of the first rows, so that a longer row shows."""
        return 1 + self._widths[self.separator]

    def _parse(
        self,
        after: int,
        text: set[int],
        numeric: set[int],
        mark: str,
        only: list[int] | None = None,
    ) -> pd.DataFrame:
        """Parse the rows after a given one into a DataFrame, indexed by the rows' numbers.

        The `text` columns stay text. The `numeric` ones are read with the decimal `mark`. With
        `only`, just those columns are returned. Raises `InputError` if pandas cannot parse them.
        """
        # A row of full width goes first, so that pandas knows the width, and counts rows from 1.
        first = self.separator.join(["0"] * self.width) + "\n"
        source = io.BytesIO(first.encode() + memoryview(self.data)[self._end_of_row(after) :])
        missing = {
            column: ["", "NA"] if column in numeric else [""] for column in range(self.width)
        }
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                cells = pd.read_csv(
                    source,
                    sep=self.separator,
                    header=None,
                    usecols=only,
                    dtype=dict.fromkeys(text, object),
                    keep_default_na=False,
                    na_values=missing,
                    decimal="," if mark == "comma" else ".",
                    skip_blank_lines=False,
                    skipinitialspace=True,
                )
        except pd.errors.ParserError as error:
            raise self._unreadable(str(error), after) from None
        return cells.set_axis(cells.index + after).iloc[1:]

    def _end_of_row(self, row: int) -> int:
        """Return the number of bytes up to the end of a row, in which a cell may span lines."""
        lines = io.StringIO(self._start)
        list(islice(csv.reader(lines, delimiter=self.separator, skipinitialspace=True), row))
        return len(self._start[: lines.tell()].encode())

    def _unreadable(self, reason: str, after: int) -> InputError:
        """Turn pandas' complaint about the file into an `InputError` that names the row."""
        if found := re.search(r"in line (\d+), saw (\d+)", reason):
            row = after + int(found[1]) - 1
            return InputError(
                f"{self.place}, row {row}: there are {found[2]} cells, more than the header has. "
                "Put quotation marks around a cell that holds the separator."
            )
        if found := re.search(r"inside string starting at row (\d+)", reason):
            return InputError(
                f"{self.place}, row {after + int(found[1])}: a quotation mark is never closed."
            )
        return InputError(f"{self.place} cannot be read as a table: {reason.strip()}.")

    def _top_rows(self, separator: str) -> list[list[str]]:
        """Return the first rows as this separator cuts them, and note their greatest width.

        A header from R, which lacks a heading for the rows' names, gets an empty one.
        """
        lines = io.StringIO(self._start)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            rows = list(islice(reader, TOP_ROWS))
        except csv.Error:  # a line too long to be a cell, so this is not its separator
            rows = []
        # R's write.table quotes its text, and gives the names of the rows no heading.
        is_from_r = separator in "\t " and re.match(r'".*"\n"', self._start)
        if is_from_r and rows and {len(row) - 1 for row in rows[1:] if row} == {len(rows[0])}:
            rows[0].insert(0, "")
        self._widths[separator] = max(map(len, rows), default=0)
        return [_trimmed(cells) for cells in rows]


def json_sheet(path: Path, data: bytes, encoding: str | None = None) -> Sheet:
    """Read a JSON list of records, as jsPsych saves trials, into a sheet. Row 1 has their keys.

    Refuses JSON of any other shape.
    """
    try:
        records = json.loads(decode(data, path, encoding)[0], parse_float=str, parse_int=str)
    except (json.JSONDecodeError, RecursionError):
        records = None
    if not (isinstance(records, list) and all(isinstance(record, dict) for record in records)):
        raise InputError(
            f"{path} is not a table: it needs a JSON list with an object for each row."
        )
    keys = list(dict.fromkeys(key for record in records for key in record))
    check_size(str(path), len(records), len(keys))

    def cell(value: object) -> str:
        """Return a JSON value as the text of a cell."""
        if value is None:
            return ""
        return value if isinstance(value, str) else json.dumps(value)

    rows = [keys, *([cell(record.get(key)) for key in keys] for record in records)]
    sheet = Sheet(path, "", dict(enumerate(rows, 1)))
    sheet.form = "JSON"
    return sheet


def check_size(place: str, rows: int, columns: int) -> None:
    """Raise `InputError` if a table has more rows, columns or cells than the limits."""
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{place} has over {limit:,} {what}, the limit.")


def _trimmed(cells: list[str]) -> list[str]:
    """Return a row's cells cleaned, and without the empty ones at its end."""
    whole = "".join(cells)
    cells = list(map(str.strip if whole.isascii() and "'" not in whole else clean, cells))
    while cells and not cells[-1]:
        cells.pop()
    return cells
