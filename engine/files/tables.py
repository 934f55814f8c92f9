"""Users' text files and tables, in and out."""

import csv
import io
import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np

from engine.errors import InputError
from engine.files.atomic import replacing
from engine.files.text import MAX_FILE_BYTES, decode, read_bytes

MAX_TABLE_BYTES = 2**30  # of numbers, which are read a row at a time
MAX_ROWS = 500_000
_FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r"


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, and without the empty ones at the end

    def cell(self, at: int) -> str:
        return self.cells[at] if at < len(self.cells) else ""


def read_rows(path: Path) -> list[Row]:
    return list(each_row(path, MAX_FILE_BYTES))


def each_row(path: Path, most_bytes: int) -> Iterator[Row]:
    """The rows that are not empty, of an Excel workbook's first sheet or of delimited text."""
    numbered = _sheet(path) if path.suffix.lower() == ".xlsx" else _delimited(path, most_bytes)
    for line, values in numbered:
        if line > MAX_ROWS:
            raise InputError(f"{path} has over {MAX_ROWS:,} rows, the limit.")
        cells = list(map(str.strip, values))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(line, cells)


def number(text: str) -> float | None:
    """A finite number, with a decimal point or a decimal comma."""
    try:
        value = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def write_csv(
    path: Path,
    rows: Iterable[Mapping[str, Any]],
    headings: Iterable[str] = (),
    encoding: str = "utf-8-sig",
) -> None:
    """Write rows that share their keys. `headings` are needed only if there may be no row.

    A row with arrays among its values stands for a row per element. The byte order mark tells Excel
    that the file is UTF-8.
    """
    with replacing(path, "w", newline="", encoding=encoding) as file:
        writer = csv.writer(file)
        rows = iter(rows)
        first = list(islice(rows, 1))
        writer.writerow(map(_cell, first[0] if first else headings))
        for row in chain(first, rows):
            if any(isinstance(value, np.ndarray) for value in row.values()):
                writer.writerows(zip(*map(_column, row.values()), strict=False))
            else:
                writer.writerow(map(_cell, row.values()))


def _column(values: Any) -> Iterable[Any]:
    if not isinstance(values, np.ndarray):
        return repeat(_cell(values))
    return values.tolist() if values.dtype.kind in "iuf" else map(cache(_cell), values)


def _cell(value: Any) -> Any:
    """Text never becomes a formula, and truth is spelled as R and Excel read it."""
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    return str(value).upper() if isinstance(value, bool | np.bool_) else value


def _delimited(path: Path, most_bytes: int) -> Iterable[tuple[int, list[str]]]:
    lines = map(
        partial(unicodedata.normalize, "NFC"),
        io.StringIO(decode(read_bytes(path, most_bytes), path)[0], None),
    )
    top = list(islice(lines, 200))
    # Ties go to the earlier separator, because commas are also decimal marks.
    separator = max("\t;|,", key=lambda mark: (sum(mark in line for line in top), mark != "|"))
    reader = csv.reader(chain(top, lines), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if not (reader.line_num == 1 and cells and cells[0].lower().startswith("sep=")):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from None


def _sheet(path: Path) -> Iterable[tuple[int, list[str]]]:
    import openpyxl

    file = io.BytesIO(read_bytes(path))
    try:
        if sum(member.file_size for member in ZipFile(file).infolist()) > 10 * MAX_FILE_BYTES:
            raise BadZipFile("it unpacks to over 200 MB, the limit")
        sheet = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets[0]
        sheet.reset_dimensions()
        for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield line, ["" if value is None else str(value) for value in values]
    except (BadZipFile, LookupError, OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{path} cannot be read as an Excel workbook: {error}.") from None
