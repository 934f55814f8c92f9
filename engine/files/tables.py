"""Users' text files and tables, in and out."""

import csv
import io
import math
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np

from engine.errors import InputError
from engine.files.atomic import replacing

MAX_FILE_BYTES = 20 * 2**20
MAX_ROWS = 500_000
_FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r"


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, and without the empty ones at the end

    def cell(self, at: int) -> str:
        return self.cells[at] if at < len(self.cells) else ""


def read_text(path: Path) -> str:
    """A file in UTF-8, UTF-16 or Windows' Western encoding."""
    import charset_normalizer

    encodings = ["utf_8", "utf_16", "cp1252"]
    # With no threshold, because a table of numbers looks like noise to a judge of prose.
    data = _bytes(path)
    match = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=math.inf).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not a text file. Save it as UTF-8 text.")
    return unicodedata.normalize("NFC", str(match))


def read_rows(path: Path) -> list[Row]:
    """The rows that are not empty, of an Excel workbook's first sheet or of delimited text."""
    numbered = _sheet(path) if path.suffix.lower() == ".xlsx" else _delimited(path)
    rows = []
    for line, values in numbered:
        if line > MAX_ROWS:
            raise InputError(f"{path} has over {MAX_ROWS:,} rows, the limit.")
        cells = ["" if value is None else str(value).strip() for value in values]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(line, cells))
    return rows


def number(text: str) -> float | None:
    """A finite number, with a decimal point or a decimal comma."""
    try:
        value = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]], headings: Iterable[str] = ()) -> None:
    """Write rows that share their keys. `headings` are needed only if there may be no row.

    A row with arrays among its values stands for a row per element. The byte order mark tells Excel
    that the file is UTF-8.
    """
    with replacing(path, "w", newline="", encoding="utf-8-sig") as file:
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


def _bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES // 2**20} MB, the limit.")
    return data


def _delimited(path: Path) -> Iterable[tuple[int, Iterable[Any]]]:
    text = read_text(path)
    lines = [line for line in islice(io.StringIO(text, newline=None), 200) if line.strip()]
    # Ties go to the earlier separator, because commas are also decimal marks.
    separator = max("\t;|,", key=lambda mark: (sum(mark in line for line in lines), mark != "|"))
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if not (reader.line_num == 1 and cells and cells[0].lower().startswith("sep=")):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from None


def _sheet(path: Path) -> Iterable[tuple[int, Iterable[Any]]]:
    import openpyxl

    file = io.BytesIO(_bytes(path))
    try:
        if sum(member.file_size for member in ZipFile(file).infolist()) > 10 * MAX_FILE_BYTES:
            raise BadZipFile("it unpacks to over 200 MB, the limit")
        sheet = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets[0]
        sheet.reset_dimensions()
        yield from enumerate(sheet.iter_rows(values_only=True), 1)
    except (BadZipFile, LookupError, OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{path} cannot be read as an Excel workbook: {error}.") from None
