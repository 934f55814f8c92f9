"""The reader of users' tables: material, scores, means, trials and lists of items.

Every file, sheet, column and row is either used in a stated role or named as left out. Where two
readings are plausible and would differ, it stops and names the option that chooses each.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Unpack

import numpy as np
import pandas as pd

from engine.errors import InputError, unknown
from engine.files.account import Account, require_unchanged, some_of, start_account
from engine.files.numbers import is_number
from engine.files.options import (
    ALL_SHEETS,
    IGNORE,
    AmbiguityError,
    ReadOptions,
    as_list,
    refuse_options,
)
from engine.files.roles import Header, Role, assign_roles, plain, with_role_names
from engine.files.sheets import Sheet, TextSheet, check_size, clean
from engine.files.table import MISSING, ROWS_PER_SHEET, InputTable, map_distinct
from engine.files.text import MAX_FILE_BYTES, read_bytes
from engine.words import counted

MAX_TABLE_BYTES = 2**30
MAX_FILES = 20_000
WORKBOOKS = {".xlsx", ".xlsm"}
TABLES = {".csv", ".tsv", ".txt", ".dat", *WORKBOOKS}

_ROW_KINDS = "summaries", "hidden", "incomplete"
_SUMMARY = re.compile(
    r"((grand|group|overall|sub)[ _-]?)?"
    r"((means?|average|median|totals?|overall|moyenne|mittelwert|summe|gesamt)([\W\d_].*)?"
    r"|(avg|sum|sd|sem|std|st\.? ?dev|standard deviation|standard error)([ :.(].*)?)",
    re.IGNORECASE,
)
_ALSO_SUMMARY = re.compile(r"m|n|se|count|min(imum)?|max(imum)?|var(iance)?", re.IGNORECASE)


def read_table(
    path: str | Path,
    roles: Sequence[Role],
    max_bytes: int = MAX_TABLE_BYTES,
    **options: Unpack[ReadOptions],
) -> InputTable:
    """Read a CSV file, a workbook, or a folder of such files as one table.

    Parameters
    ----------
    path : str or Path
        Also a stored `reading.json`, whose source is then read as it was before.
    roles : sequence of Role
        What the caller needs columns for. A heading goes to the first role that lists it.
    max_bytes : int
        The limit of size, for all the files together.
    **options
        See `ReadOptions`. Of several files or sheets, `columns` can also name the column "file" or
        "sheet", which holds their names.

    Returns
    -------
    InputTable
        With at least one row.
    """
    account, sha256 = start_account(Path(path), options)
    sheets = open_sheets(account, max_bytes)
    require_unchanged(account, sha256)
    return table_from(sheets, roles, account)


def open_sheets(account: Account, max_bytes: int = MAX_TABLE_BYTES) -> list[Sheet]:
    """Open the account's source. Returns the sheets that the user chose, or else the visible."""
    source = account.source
    paths = _tables_in(source, account) if source.is_dir() else [source]
    if source.is_dir() and sum(path.stat().st_size for path in paths) > max_bytes:
        raise InputError(f"{source} has over {max_bytes // 2**20:,} MB of tables, the limit.")
    sheets: list[Sheet] = []
    for path in paths:
        is_workbook = path.suffix.lower() in WORKBOOKS
        data = read_bytes(path, min(max_bytes, 2 * MAX_FILE_BYTES) if is_workbook else max_bytes)
        account.add_contents(data)
        if is_workbook:
            from engine.files.workbooks import read_workbook  # slow to import

            sheets += _chosen_sheets(read_workbook(path, data), account)
        else:
            sheets.append(TextSheet(path, data, account.options.get("encoding")))
    are_text = [isinstance(sheet, TextSheet) for sheet in sheets]
    if all(are_text):
        refuse_options(account.options, ["sheet"], f"{source} is not a workbook")
    elif not any(are_text):
        refuse_options(account.options, ["encoding"], f"{source} is not a text file")
    if not any(row for sheet in sheets for row in sheet.top):
        raise InputError(f"{source} is empty.")
    return sheets


def table_from(sheets: Sequence[Sheet], roles: Sequence[Role], account: Account) -> InputTable:
    """Read the sheets of `open_sheets` as one table."""
    account.options = with_role_names(account.options, roles)
    headers = _fitting([Header(sheet, roles, account.options) for sheet in sheets], account)
    headings = _shared_headings(headers)
    named = {_name(header.sheet, account): header.sheet for header in headers}
    origins = _origins(headers, headings, account)
    assigned = assign_roles(
        [*headings, *origins], roles, account.options, headers[0].place, only_if_asked=origins
    )
    _ask_about_hidden_columns(headers, assigned, account.options)
    textual = {h for role in roles if not role.numeric for h in assigned.get(role.name, [])}
    used = dict.fromkeys(heading for own in assigned.values() for heading in own)
    numeric = [heading for heading in used if heading not in textual]

    cells = _join(headers, headings, numeric)
    for origin in used.keys() & origins.keys():
        cells[origin] = np.array(origins[origin], object)[cells.index // ROWS_PER_SHEET]
    table = InputTable(cells, assigned, [*headings, *origins], named, account)
    account.roles = assigned
    titles = [
        index * ROWS_PER_SHEET + number
        for index, header in enumerate(headers)
        for number, row in enumerate(header.sheet.top[: max(header.row - 1, 0)], 1)
        if row
    ]
    account.leave_out("Rows above the header, not used", table.row_names(titles))
    _leave_out_other_rows(table, headers, numeric)
    is_filled = _filled(table.cells[[h for h in table.cells if h not in used]]).any()
    written = {heading for header in headers for heading in header.written}
    unused = [h for h in is_filled.index if is_filled[h] or h in written]
    account.leave_out("Columns not used", unused)
    table.cells = table.cells[list(used)]
    if not len(table):
        raise InputError(f"{account.source} has a header and no rows under it.")
    account.summary = _summary(table, headers)
    return table


def _tables_in(folder: Path, account: Account) -> list[Path]:
    """Return a folder's tables or, if it has none itself, those of the folders within it."""

    def listed(pattern: str) -> list[Path]:
        paths = sorted(folder.glob(pattern))
        parts = {path: path.relative_to(folder).parts for path in paths}
        return [p for p in paths if not any(part.startswith((".", "~$")) for part in parts[p])]

    def is_table(path: Path) -> bool:
        return path.suffix.lower() in TABLES and path.is_file()

    entries = listed("*")
    if not any(map(is_table, entries)):
        entries = [path for path in listed("**/*") if not path.is_dir()]
    tables = list(filter(is_table, entries))
    if not tables:
        raise InputError(f"{folder} has no tables in it, such as .csv or .xlsx files.")
    if len(tables) > MAX_FILES:
        raise InputError(f"{folder} has over {MAX_FILES:,} tables, the limit.")
    others = (path.relative_to(folder).as_posix() for path in entries if not is_table(path))
    account.leave_out("Other files and folders, not used", others)
    return tables


def _chosen_sheets(sheets: list[Sheet], account: Account) -> list[Sheet]:
    by_name = {sheet.name.strip().casefold(): sheet for sheet in sheets}
    visible = [sheet for sheet in sheets if not sheet.is_hidden]
    names = as_list(account.options.get("sheet"))
    chosen = [] if names else visible
    for name in names:
        if name.strip().casefold() in by_name:
            chosen.append(by_name[name.strip().casefold()])
        elif name == ALL_SHEETS:
            chosen += visible
        else:
            raise unknown(f"sheet in {sheets[0].path} called", name, (s.name for s in sheets))
    others = [sheet for sheet in sheets if sheet not in chosen]
    account.leave_out(
        "Sheets not used",
        (_name(sheet, account) + (" (hidden)" if sheet.is_hidden else "") for sheet in others),
    )
    return list(dict.fromkeys(chosen))


def _name(sheet: Sheet, account: Account) -> str:
    """Name a sheet or file among the others of its source."""
    file = sheet.path.relative_to(account.source).as_posix() if sheet.path != account.source else ""
    return "/".join(filter(None, [file, sheet.name]))


def _fitting(headers: list[Header], account: Account) -> list[Header]:
    """Return the headers that have the columns needed. Between sheets, the user must choose."""
    chosen = as_list(account.options.get("sheet"))
    if chosen and ALL_SHEETS not in chosen:
        for header in headers:
            if not header.fits:
                return [header]  # whose refusal will name what it lacks
    fitting = [header for header in headers if header.fits]
    if not fitting:
        return [max(headers, key=lambda header: header.roles_found)]
    if len({header.sheet.path for header in fitting}) < len(fitting) and not chosen:
        raise which_sheet([header.sheet for header in fitting])
    others = (_name(header.sheet, account) for header in headers if header not in fitting)
    account.leave_out("Not used, since they lack the columns needed", others)
    return fitting


def which_sheet(sheets: Sequence[Sheet]) -> AmbiguityError:
    """Return the question of which sheets to read."""
    names = list(dict.fromkeys(sheet.name for sheet in sheets if sheet.name))
    choices: dict[str, ReadOptions] = {f"for {name!r} alone": {"sheet": name} for name in names}
    return AmbiguityError(
        f"{sheets[0].path} has {len(names)} sheets that could be meant.",
        choices | {"to read them as one table": {"sheet": ALL_SHEETS}},
    )


def _shared_headings(headers: Sequence[Header]) -> list[str]:
    """Return all the headings. Those of later sheets are respelled as in the first that has one."""
    known: dict[str, None] = {}
    spellings: dict[str, str] = {}
    for header in headers:
        for index, heading in enumerate(header.headings):
            earlier = spellings.get(plain(heading), heading)
            if heading not in known and earlier not in header.headings:
                header.headings[index] = earlier
        known |= dict.fromkeys(header.headings)
        spellings |= {plain(heading): heading for heading in header.headings if plain(heading)}
    return list(known)


def _origins(
    headers: Sequence[Header], headings: list[str], account: Account
) -> dict[str, list[str]]:
    """Return the further columns "file" and "sheet", as a value for each sheet."""
    origins = {}
    if account.source.is_dir():
        files = (header.sheet.path.relative_to(account.source) for header in headers)
        origins["file"] = [file.with_suffix("").as_posix() for file in files]
    if any(header.sheet.name for header in headers):
        origins["sheet"] = [header.sheet.name for header in headers]
    return {name: values for name, values in origins.items() if name not in map(plain, headings)}


def _ask_about_hidden_columns(
    headers: Sequence[Header], assigned: dict[str, list[str]], options: ReadOptions
) -> None:
    hidden = {
        heading: header
        for header in headers
        for index, heading in enumerate(header.headings)
        if index in header.sheet.hidden_columns
    }
    for role, own in assigned.items():
        doubtful = [heading for heading in own if heading in hidden]
        if doubtful and role not in options.get("columns", {}):
            raise AmbiguityError(
                f"{hidden[doubtful[0]].sheet.place}: the column {doubtful[0]!r} is hidden.",
                {
                    "to leave it out": {"columns": {IGNORE: doubtful}},
                    "to use it": {"columns": {role: own}},
                },
            )


def _join(headers: Sequence[Header], headings: list[str], numeric: list[str]) -> pd.DataFrame:
    """Return the rows under all the headers, cleaned, and without the empty ones."""
    bodies, rows = [], 0
    # Only a lone file is parsed as numbers, since each file could have another decimal mark.
    as_numbers = set(numeric) if len(headers) == 1 else set()
    for index, header in enumerate(headers):
        columns = [column for column, name in enumerate(header.headings) if name in as_numbers]
        body = header.sheet.body(header.row, columns)
        check_size(str(header.sheet.path.parent), rows := rows + len(body), len(headings))
        names = [
            *header.headings,
            *(f"column {n + 1}" for n in body.columns[len(header.headings) :]),
        ]
        body = body.set_axis(names[: body.shape[1]], axis=1)
        bodies.append(body.set_axis(body.index + index * ROWS_PER_SHEET))
    joined = bodies[0] if len(bodies) == 1 else pd.concat(bodies)
    columns_by_heading = {
        heading: _cleaned(joined[heading]) if heading in joined else ""
        for heading in dict.fromkeys([*headings, *joined])
    }
    cells = pd.DataFrame(columns_by_heading, joined.index, copy=False)
    is_filled = _filled(cells).any(axis=1)
    return cells if is_filled.all() else cells[is_filled]


def _cleaned(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind in "iuf":
        return cells
    return map_distinct(cells, lambda cell: clean(cell) if isinstance(cell, str) else "")


def _filled(cells: pd.DataFrame) -> pd.DataFrame:
    filled = np.empty(cells.shape, bool, order="F")
    for index, (_, column) in enumerate(cells.items()):
        values = column.to_numpy()
        filled[:, index] = values == values if values.dtype.kind in "iuf" else values != ""
    return pd.DataFrame(filled, cells.index, cells.columns)


def _leave_out_other_rows(table: InputTable, headers: Sequence[Header], numeric: list[str]) -> None:
    """Leave out the rows that are not data, and stop at those that may not be."""
    rows, sheets = table.cells.index.to_numpy(), list(table.sheets)
    is_kept = pd.Series(listed_rows(rows, sheets, table.options, "keep_rows"), rows)
    table.leave_out(listed_rows(rows, sheets, table.options, "skip_rows"), "by --skip-rows")

    def not_kept(rows: np.ndarray) -> np.ndarray:
        return rows & ~is_kept[table.cells.index].to_numpy()

    table.leave_out(not_kept(_repeated_headers(table, headers)), "as a repeated header")
    table.leave_out(not_kept(_descriptions(table, numeric)), "as describing the columns")
    table.leave_out(not_kept(_notes(table)), "as notes")
    hidden = [
        index * ROWS_PER_SHEET + row
        for index, header in enumerate(headers)
        for row in header.sheet.hidden_rows
    ]
    table.ask_about(not_kept(table.cells.index.isin(hidden)), "hidden", "it is hidden or filtered.")
    if numeric:
        is_summary = not_kept(_summaries(table, numeric))
        table.ask_about(is_summary, "summaries", "this looks like a summary of other rows.")
    _refuse_overflow(table, headers)


def listed_rows(
    rows: np.ndarray,
    sheets: list[str],
    options: ReadOptions,
    option: Literal["skip_rows", "keep_rows"],
    kind: str = "",
) -> np.ndarray:
    """Mark the rows that an option gives by number, or all if it names this `kind` of row."""
    is_listed, flag = np.zeros(len(rows), bool), f"--{option.replace('_', '-')}"
    for text in as_list(options.get(option)):
        if text in _ROW_KINDS:
            is_listed |= text == kind
            continue
        sheet, _, numbers = text.rpartition(":")
        if not re.fullmatch(r"\d{1,7}(-\d{1,7})?(, ?\d{1,7}(-\d{1,7})?)*", numbers):
            raise InputError(
                f"{flag} takes rows such as 4,14-17, or {', '.join(_ROW_KINDS)}, not {text!r}."
            )
        if sheet and sheet not in sheets:
            raise unknown("sheet or file", sheet, sheets)
        is_there = rows // ROWS_PER_SHEET == sheets.index(sheet) if sheet else True
        for span in numbers.split(","):
            first, _, last = span.partition("-")
            number = rows % ROWS_PER_SHEET
            is_listed |= is_there & (number >= int(first)) & (number <= int(last or first))
    return is_listed


def _repeated_headers(table: InputTable, headers: Sequence[Header]) -> np.ndarray:
    is_header = np.full(len(table), bool(headers[0].written))
    for heading in headers[0].written:
        if not is_header.any() or table.cells[heading].dtype.kind in "iuf":
            return np.zeros(len(table), bool)
        cells = table.cells[heading][is_header]
        is_header[is_header] = map_distinct(cells, plain).to_numpy() == plain(heading)
    return is_header


def _descriptions(table: InputTable, numeric: list[str]) -> np.ndarray:
    """Mark up to three rows in which a survey program describes its columns, under the header."""
    is_description = np.zeros(len(table), bool)
    used = [heading for own in table.roles.values() for heading in own]
    if not numeric or any(table.cells[heading].dtype.kind in "iuf" for heading in used):
        return is_description
    starts = np.flatnonzero(np.diff(table.cells.index // ROWS_PER_SHEET, prepend=-1))
    columns = {heading: table.cells[heading].to_numpy() for heading in used}
    for start in starts:
        for row in range(start, min(start + 4, len(table))):
            cells = {column[row] for column in columns.values()}
            if any(is_number(columns[heading][row]) for heading in numeric):
                is_description[start:row] = True
                break
            if len(cells) < len(columns) or cells & MISSING or any(map(is_number, cells)):
                break
    return is_description


def _notes(table: InputTable) -> np.ndarray:
    """Mark rows with a comment or a sentence in their first cell, and nothing in the others."""
    is_note = np.zeros(len(table), bool)
    is_filled = _filled(table.cells).to_numpy()
    if is_filled.any(axis=0).sum() < 2:
        return is_note
    first = is_filled.any(axis=0).argmax()
    if table.cells.dtypes.iloc[first].kind not in "iuf":
        texts = table.cells.iloc[:, first]
        is_alone = is_filled[:, first] & (is_filled.sum(axis=1) == 1)
        is_note[is_alone] = [text[0] == "#" or len(text.split()) > 2 for text in texts[is_alone]]
        is_note |= map_distinct(texts, lambda text: text.startswith("# ")).to_numpy(bool)
    return is_note


def _summaries(table: InputTable, numeric: list[str]) -> np.ndarray:
    """Mark rows such as "Mean" or "Total".

    Such a word can also be an item or a level. So it must stand where a participant's ID does, or
    in a row that lacks what all the others have, or once only and after all the others.
    """
    used = {heading for own in table.roles.values() for heading in own}
    named = [heading for heading in table.cells if heading in used and heading not in numeric]
    sheet = table.cells.index // ROWS_PER_SHEET
    is_summary = np.zeros(len(table), bool)
    for heading in dict.fromkeys([*table.cells.columns[:1], *named]):
        cells = table.cells[heading]
        if cells.dtype.kind in "iuf" or not any(map(_SUMMARY.fullmatch, cells.unique())):
            continue
        words = map_distinct(cells, lambda c: _SUMMARY.fullmatch(c) or _ALSO_SUMMARY.fullmatch(c))
        has_word = words.notna()
        if heading in table.roles.get("participant", []):
            is_summary |= has_word.to_numpy()
            continue
        is_filled = _filled(table.cells[named])
        has_gap = ~is_filled.loc[:, is_filled[~has_word].all()].all(axis=1)
        is_last = has_word[::-1].groupby(sheet[::-1]).cummin()[::-1]
        is_once = ~pd.DataFrame({"sheet": sheet, "cell": cells}).duplicated(keep=False)
        is_summary |= (has_word & (has_gap | (is_last & is_once))).to_numpy()
    return is_summary


def _refuse_overflow(table: InputTable, headers: Sequence[Header]) -> None:
    """Refuse a row of text that is longer than its header, since its cells may have shifted."""
    for index, header in enumerate(headers):
        if not header.row or not isinstance(header.sheet, TextSheet):
            continue
        columns = range(header.width, header.sheet.width)
        beyond = table.cells[[f"column {column + 1}" for column in columns]]
        first, end = beyond.index.searchsorted([n * ROWS_PER_SHEET for n in (index, index + 1)])
        table.require(
            ~_filled(beyond.iloc[first:end]).any(axis=1),
            lambda _: (
                "there are more cells than headings. Name every column, and use semicolons between "
                "cells if numbers have commas."
            ),
        )


def _summary(table: InputTable, headers: Sequence[Header]) -> str:
    source, first = table.account.source, headers[0].sheet
    rows = counted(len(table.cells), "row")
    forms = some_of(list(dict.fromkeys(header.sheet.form for header in headers)))
    if source.is_dir():
        files = len({header.sheet.path for header in headers})
        return f"{source.resolve().name}: {rows} from {counted(files, 'file')} ({forms})."
    if first.name:
        kind = "sheet" if len(headers) == 1 else "sheets"
        return f"{source.name}: {rows} from the {kind} {some_of(list(table.sheets))}."
    return f"{source.name}: {rows} of {forms}."
