"""Writing tables as CSV, and reading a single number. `reader` reads users' tables."""

import csv
import math
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain, islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.files.atomic import replacing

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r"


def number(text: str) -> float | None:
    """Read a finite number with a decimal point or comma. Returns None if it is not one."""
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
    """Write rows that share their keys to a CSV file, whole or not at all.

    `headings` are needed only if there may be no row. A row with arrays among its values stands for
    a row per element. Text that looks like a formula gets an apostrophe. The default encoding's
    byte order mark tells Excel that the file is UTF-8.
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


def as_written(cell: str) -> str:
    """Return a cell that `write_csv` wrote, without the apostrophe that keeps it from a formula."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def write_frame(path: Path, table: "pd.DataFrame") -> None:
    """Write a DataFrame to a CSV file as `write_csv` would. A missing value is an empty cell."""
    columns = []
    for _, column in table.items():
        codes, values = column.factorize()
        columns.append(np.array([*map(_cell, values.tolist()), None], object)[codes])
    with replacing(path, "w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, table.columns))
        writer.writerows(zip(*columns, strict=True))


def _column(values: Any) -> Iterable[Any]:
    """Return the CSV cells of an array, or a single value's cell repeated without end."""
    if not isinstance(values, np.ndarray):
        return repeat(_cell(values))
    return values.tolist() if values.dtype.kind in "iuf" else map(cache(_cell), values)


def _cell(value: Any) -> Any:
    """Return a value as it is written in a CSV file.

    Text that a spreadsheet would take for a formula gets an apostrophe, and truth is TRUE or FALSE.
    """
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    return str(value).upper() if isinstance(value, bool | np.bool_) else value
