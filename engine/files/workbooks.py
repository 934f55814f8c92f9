"""Excel workbooks as their owner sees them: merged cells, percentages and what is hidden."""

import io
import re
import warnings
from datetime import datetime, time
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import openpyxl
from openpyxl.utils.cell import range_boundaries
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from engine.errors import InputError
from engine.files.sheets import Sheet, check_size

UNCALCULATED = "#FORMULA!"  # stands for a formula whose value the workbook does not store
_MAX_UNPACKED_BYTES = 400 * 2**20
_DAMAGE = BadZipFile, ZlibError, EOFError, LookupError, OSError, SyntaxError, TypeError, ValueError


class _Parser(WorkSheetParser):
    """openpyxl's streaming parser. Its public interface drops what is merged or hidden."""

    def parse_cell(self, element: Any) -> dict[str, Any]:
        """Parse a cell as openpyxl does, but mark a formula that has no stored value."""
        cell = super().parse_cell(element)
        is_empty = cell["value"] is None and element.get("t") != "str"
        if is_empty and element.find(FORMULA_TAG) is not None:
            cell["value"] = UNCALCULATED
        return cell


def read_workbook(path: Path, data: bytes) -> list[Sheet]:
    """Return the sheets of a workbook that are not empty, hidden ones included.

    Refuses a workbook that cannot be read, or that unpacks to more than the limit.
    """
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise BadZipFile(f"it unpacks to over {_MAX_UNPACKED_BYTES // 2**20} MB, the limit")
        with warnings.catch_warnings(action="ignore"):  # about styles and other things not needed
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = [_read_sheet(path, book, sheet) for sheet in book.worksheets]
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path} cannot be read as an Excel workbook: {error}.") from None
    return [sheet for sheet in sheets if sheet.top]


def _read_sheet(path: Path, book: Any, source: Any) -> Sheet:
    """Read one worksheet as text cells, with merged cells filled in and what is hidden noted."""
    formats = _NumberFormats(source)
    rows: dict[int, list[str]] = {}
    with source._get_source() as xml:
        parser = _Parser(
            xml,
            source._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        size = 0
        for number, cells in parser.parse():
            if filled := [cell for cell in cells if cell["value"] is not None]:
                row = rows[number] = [""] * max(cell["column"] for cell in filled)
                size = max(size, len(row))
                check_size(str(path), len(rows), size)
                for cell in filled:
                    row[cell["column"] - 1] = _shown(cell["value"], formats[cell["style_id"]])
    if parser.merged_cells:
        for merged in parser.merged_cells.mergeCell:
            _fill_down(rows, merged.ref)
    sheet = Sheet(path, source.title, rows)
    sheet.form = "an Excel workbook"
    sheet.is_hidden = source.sheet_state != "visible"
    sheet.hidden_rows = [
        int(row) for row, attributes in parser.row_dimensions.items() if _is_hidden(attributes)
    ]
    sheet.hidden_columns = {
        column - 1
        for span in filter(_is_hidden, parser.column_dimensions.values())
        for column in range(int(span["min"]), min(int(span["max"]), size) + 1)
    }
    return sheet


class _NumberFormats(dict[int, str]):
    """The number format of each style, without its literal text."""

    def __init__(self, sheet: Any) -> None:
        self._sheet = sheet

    def __missing__(self, style: int) -> str:
        """Look up a style's number format on first use, and keep it."""
        cell = openpyxl.cell.read_only.ReadOnlyCell(self._sheet, 1, 1, None, style_id=style)
        self[style] = re.sub(r'"[^"]*"|\\.', "", cell.number_format)
        return self[style]


def _shown(value: Any, number_format: str) -> str:
    """Return a cell's value as text, with the meaning that its number format gives it.

    A percentage gets its sign, a date has no time at midnight, and an ID keeps its leading zeros.
    Numbers are not rounded.
    """
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and "%" in number_format:
        return f"{100 * value:.15g}%"
    if isinstance(value, int) and not number_format.strip("0"):  # as in an ID such as 007
        return str(value).zfill(len(number_format))
    return str(value)


def _fill_down(rows: dict[int, list[str]], merged: str) -> None:
    """Copy the value of a merged range, such as "B2:B5", down its first column, in place.

    Rows that are wholly empty stay so.
    """
    column, first, _, last = range_boundaries(merged)
    if value := "".join(rows.get(first, [])[column - 1 : column]):
        for number in range(first + 1, min(last, next(reversed(rows))) + 1):
            if row := rows.get(number):
                row += [""] * (column - len(row))
                row[column - 1] = value


def _is_hidden(attributes: dict[str, str]) -> bool:
    """Whether the XML attributes of a row or a column say that it is hidden."""
    return attributes.get("hidden") in ("1", "true")
