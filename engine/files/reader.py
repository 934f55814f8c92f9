"""The reader of users' tables: material, scores, means, trials and lists of items.

Every file, sheet, column and row is either used in a stated role or named as left out. Where two
readings are plausible and would differ, it stops and names the option that chooses each.
"""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from engine.errors import InputError, unknown
from engine.files.account import ACCOUNT_FILE, Account, require_unchanged, some_of, start_account
from engine.files.input_table import ROWS_PER_SHEET, InputTable, holds_numbers, map_distinct
from engine.files.options import (
    ALL_SHEETS,
    IGNORE,
    AmbiguityError,
    ReadOptions,
    as_list,
    refuse_options,
)
from engine.files.roles import Header, Role, assign_roles, plain, with_role_names
from engine.files.rows import leave_out_other_rows
from engine.files.sheets import Sheet, TextSheet, check_size, clean, json_sheet
from engine.files.text import MAX_FILE_BYTES, read_bytes
from engine.words import counted

MAX_TABLE_BYTES = 2**30
MAX_FILES = 20_000
WORKBOOKS = {".xlsx", ".xlsm"}
TABLES = [".csv", ".tsv", ".xlsx", ".xlsm", ".txt", ".dat", ".json"]
_PERHAPS_TABLES = {".txt", ".dat", ".json"}  # in a folder, where they can be anything else
_ABOUT = re.compile(r"read_?me|notes|licen[cs]e|dataset_description", re.IGNORECASE)


def read_table(
    path: str | Path,
    roles: Sequence[Role],
    max_bytes: int = MAX_TABLE_BYTES,
    **options: Unpack[ReadOptions],
) -> InputTable:
    """Read a CSV file, a workbook, or a folder of such files as one table.

    Raises `InputError` if it cannot be read or lacks a required column, and `AmbiguityError` if the
    user must choose between readings.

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


def open_sheets(
    account: Account, max_bytes: int = MAX_TABLE_BYTES, most_files: int = MAX_FILES
) -> list[Sheet]:
    """Open the account's file or folder, and return its sheets. A text file is one sheet.

    Of a workbook they are those that the user chose, or else the visible ones. The account names
    the files and sheets that are left out. Refuses a source that is empty, has no tables, or is
    over `max_bytes`. In a folder, a file that is a copy of another, such as "p1 (2).csv", is left
    out, and only the first `most_files` are read.
    """
    source = account.source
    paths = _tables_in(source, account)[:most_files] if source.is_dir() else [source]
    if source.is_dir() and sum(path.stat().st_size for path in paths) > max_bytes:
        raise InputError(f"{source} has over {max_bytes // 2**20:,} MB of tables, the limit.")
    sheets: list[Sheet] = []
    stems: dict[str, list[str]] = {}  # the names of the files read so far, by their checksum
    copies, unreadable = [], []
    for path in paths:
        is_workbook = path.suffix.lower() in WORKBOOKS
        data = read_bytes(path, min(max_bytes, 2 * MAX_FILE_BYTES) if is_workbook else max_bytes)
        alike = stems.setdefault(account.add_contents(data), [])
        if any(re.match(rf"{re.escape(stem)}\W", path.stem) for stem in alike):  # "p1 (2)"
            copies.append(path)
            continue
        alike.append(path.stem)
        try:
            sheets += _sheets_of(path, data, account)
        except InputError:
            if path == source or path.suffix.lower() not in _PERHAPS_TABLES:
                raise
            unreadable.append(path)
    for why, files in ("as they are copies", copies), ("as they are no tables", unreadable):
        account.leave_out(
            f"Files not used, {why}", (_relative_name(source, file) for file in files)
        )
    are_text = [not sheet.name for sheet in sheets]
    if all(are_text):
        refuse_options(account.options, ["sheet"], f"{source} is not a workbook")
    elif not any(are_text):
        refuse_options(account.options, ["encoding"], f"{source} is not a text file")
    if not any(row for sheet in sheets for row in sheet.top):
        raise InputError(f"{source} has no tables in it." if unreadable else f"{source} is empty.")
    return sheets


def table_from(sheets: Sequence[Sheet], roles: Sequence[Role], account: Account) -> InputTable:
    """Read the sheets of `open_sheets` as one table, and give its columns these roles.

    Rows that are not data are left out, and the account is completed. Refuses a header with no rows
    under it. Raises `InputError` if a required column is missing, and `AmbiguityError` where a
    sheet, column or row is in doubt.
    """
    account.options = with_role_names(account.options, roles)
    headers = _headers_that_fit(
        [Header(sheet, roles, account.options) for sheet in sheets], account
    )
    headings = _shared_headings(headers)
    named = {_sheet_name(header.sheet, account): header.sheet for header in headers}
    origins = _origin_columns(headers, headings, account)
    assigned = assign_roles(
        [*headings, *origins], roles, account.options, headers[0].place, only_if_asked=origins
    )
    _ask_about_hidden_columns(headers, assigned, account.options)
    textual = {
        heading for role in roles if not role.numeric for heading in assigned.get(role.name, [])
    }
    used = dict.fromkeys(heading for own in assigned.values() for heading in own)
    numeric = [heading for heading in used if heading not in textual]

    cells, is_filled = _joined_rows(headers, used, numeric)
    for origin in used.keys() & origins.keys():
        cells[origin] = np.array(origins[origin], object)[cells.index // ROWS_PER_SHEET]
    table = InputTable(cells, assigned, [*headings, *origins], named, account)
    needed = (assigned[role.name] for role in roles if role.required)
    table.required = {own[0] for own in needed if len(own) == 1}
    account.roles = assigned
    titles = [
        index * ROWS_PER_SHEET + number
        for index, header in enumerate(headers)
        for number, row in enumerate(header.sheet.top[: max(header.row - 1, 0)], 1)
        if row
    ]
    account.leave_out("Rows above the header, not used", table.row_names(titles))
    leave_out_other_rows(table, headers, is_filled, numeric)
    present = {
        *is_filled.columns[is_filled.any()],
        *(heading for header in headers for heading in header.written),
    }
    account.leave_out(
        "Columns not used",
        (heading for heading in headings if heading in present and heading not in used),
    )
    table.cells = table.cells[list(used)]
    if not len(table):
        raise InputError(f"{account.source} has a header and no rows under it.")
    _fill_columns(table, roles)
    account.summary = _summary(table, headers)
    return table


def _fill_columns(table: InputTable, roles: Sequence[Role]) -> None:
    """Add a column to the table for each role that --fill gives a value, and tell the account.

    Refuses a role that is unknown, takes several columns, or has a column already.
    """
    fillable = [role.name for role in roles if not (role.many or role.required)]
    for role, value in table.options.get("fill", {}).items():
        if role in table:
            raise InputError(
                f"{table.account.source} has a column for {role}, {table.roles[role][0]!r}. Remove "
                f"--fill {role}, or give that column the role {IGNORE}."
            )
        if role not in fillable:
            raise unknown("role for --fill called", role, fillable)
        heading = f"--fill {role}"
        table.cells = table.cells.assign(**{heading: clean(str(value))})
        table.roles = {**table.roles, role: [heading]}
        table.required.add(heading)
        table.account.say(f"In every row, {role} is {str(value)!r}.")


def _sheets_of(path: Path, data: bytes, account: Account) -> list[Sheet]:
    """Parse a file's bytes by its ending, and return its sheets.

    Of a workbook they are those that `_chosen_sheets` gives. JSON or text is one sheet.
    """
    if path.suffix.lower() in WORKBOOKS:
        from engine.files.workbooks import read_workbook  # slow to import

        return _chosen_sheets(read_workbook(path, data), account)
    if path.suffix.lower() == ".json":
        return [json_sheet(path, data, account.options.get("encoding"))]
    return [TextSheet(path, data, account.options.get("encoding"))]


def _relative_name(folder: Path, path: Path) -> str:
    """Return a file's path within a folder, with forward slashes."""
    return path.relative_to(folder).as_posix()


def _tables_in(folder: Path, account: Account) -> list[Path]:
    """Return the paths of a folder's tables or, if it has none, of those in its subfolders.

    Of a table that is saved in several formats, as PsychoPy does, the plainest is taken. Refuses a
    folder with no tables, or with more than `MAX_FILES`. The files not used are noted in the
    account.
    """

    def visible(pattern: str) -> list[Path]:
        """List the folder's entries that match a pattern, without hidden and lock files."""
        paths = sorted(folder.glob(pattern), key=lambda path: (path.parent, path.stem, path))
        parts = {path: path.relative_to(folder).parts for path in paths}
        return [
            path for path in paths if not any(part.startswith((".", "~$")) for part in parts[path])
        ]

    def is_table(path: Path) -> bool:
        """Whether a path is a file with a table's ending, other than our own reading.json."""
        is_ours = path.name == ACCOUNT_FILE
        return path.suffix.lower() in TABLES and path.is_file() and not is_ours

    entries = visible("*")
    if not any(is_table(path) and not _ABOUT.match(path.name) for path in entries):
        entries = [path for path in visible("**/*") if not path.is_dir()]
    formats: dict[Path, list[Path]] = {}
    for path in filter(is_table, entries):
        formats.setdefault(path.with_suffix(""), []).append(path)
    tables = [
        min(own, key=lambda path: TABLES.index(path.suffix.lower())) for own in formats.values()
    ]
    if not tables:
        raise InputError(f"{folder} has no tables in it, such as .csv or .xlsx files.")
    if len(tables) > MAX_FILES:
        raise InputError(f"{folder} has over {MAX_FILES:,} tables, the limit.")
    chosen = set(tables)
    others = (_relative_name(folder, path) for path in entries if path not in chosen)
    account.leave_out("Other files and folders, not used", others)
    return tables


def _chosen_sheets(sheets: list[Sheet], account: Account) -> list[Sheet]:
    """Return the sheets that --sheet names, or else the visible ones.

    The account names the rest. Refuses a name that no sheet has.
    """
    account.sheets += [sheet.name for sheet in sheets if sheet.name not in account.sheets]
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
            raise unknown(
                f"sheet in {sheets[0].path} called", name, (sheet.name for sheet in sheets)
            )
    others = [sheet for sheet in sheets if sheet not in chosen]
    account.leave_out(
        "Sheets not used",
        (
            _sheet_name(sheet, account) + (" (hidden)" if sheet.is_hidden else "")
            for sheet in others
        ),
    )
    return list(dict.fromkeys(chosen))


def _sheet_name(sheet: Sheet, account: Account) -> str:
    """Name a sheet within the account's source: by its file, its own name, or both.

    A lone text file has the name "".
    """
    file = sheet.path.relative_to(account.source).as_posix() if sheet.path != account.source else ""
    return "/".join(filter(None, [file, sheet.name]))


def _headers_that_fit(headers: list[Header], account: Account) -> list[Header]:
    """Return the headers of the sheets that have the columns needed, noting the rest in `account`.

    If a chosen sheet lacks them, or no sheet has them, one such header is returned, so that the
    error can say what it lacks. Raises `AmbiguityError` if several sheets of a workbook fit and the
    user chose none.
    """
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
    others = (_sheet_name(header.sheet, account) for header in headers if header not in fitting)
    account.leave_out("Not used, since they lack the columns needed", others)
    return fitting


def which_sheet(sheets: Sequence[Sheet]) -> AmbiguityError:
    """Make the error that asks which of these sheets to read."""
    names = list(dict.fromkeys(sheet.name for sheet in sheets if sheet.name))
    choices: dict[str, ReadOptions] = {f"for {name!r} alone": {"sheet": name} for name in names}
    return AmbiguityError(
        f"{sheets[0].path} has {len(names)} sheets that could be meant.",
        choices | {"to read them as one table": {"sheet": ALL_SHEETS}},
    )


def _shared_headings(headers: Sequence[Header]) -> list[str]:
    """Return the headings of all the sheets, each once.

    A heading that a later sheet spells differently is changed, in its `Header`, to the first
    spelling.
    """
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


def _origin_columns(
    headers: Sequence[Header], headings: list[str], account: Account
) -> dict[str, list[str]]:
    """Return the extra columns "file" and "sheet", each as a value for every header.

    They exist for a folder and for a workbook, unless the table has such a heading itself.
    """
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
    """Raise `AmbiguityError` if a column that a workbook hides got a role without being named."""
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


def _joined_rows(
    headers: Sequence[Header], used: Collection[str], numeric: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Stack the rows under all the headers, and return them as two tables.

    The first has the cleaned cells of the rows that are not empty. Its columns are the `used` ones,
    after the table's first column, where notes and summaries are written. The second says of every
    cell whether it is filled.
    """
    wanted = dict.fromkeys([headers[0].first, *used])
    # Only a lone file is parsed as numbers, since each file could have another decimal mark.
    as_numbers = set(numeric) if len(headers) == 1 else set()
    bodies, filled, rows = [], [], 0
    for index, header in enumerate(headers):
        places = {name: at for at, name in enumerate(header.headings) if name in wanted}
        numbers = [at for name, at in places.items() if name in as_numbers]
        body = header.sheet.body(header.row, places.values(), numbers)
        rows += len(body)
        check_size(str(header.sheet.path.parent), rows, body.shape[1])
        names = [
            *header.headings,
            *(f"column {at + 1}" for at in body.columns[len(header.headings) :]),
        ]
        body.columns, body.index = names[: body.shape[1]], body.index + index * ROWS_PER_SHEET
        filled.append(pd.DataFrame(body.notna().to_numpy(), body.index, body.columns))
        bodies.append(body[[name for name in places if name in body]])
    joined, is_filled = bodies[0], filled[0]
    if len(headers) > 1:
        joined = pd.concat(bodies)
        is_filled = pd.concat(filled).fillna(False).astype(bool)
    nothing = pd.Series("", joined.index, dtype=object)
    cleaned = {name: _cleaned(joined[name]) if name in joined else nothing for name in wanted}
    cells, has_any = pd.DataFrame(cleaned, copy=False), is_filled.any(axis=1)
    return cells if has_any.all() else cells[has_any], is_filled


def _cleaned(cells: pd.Series) -> pd.Series:
    """Return a column with its text cleaned and its gaps as "". Numbers are left as they are."""
    if holds_numbers(cells):
        return cells
    return map_distinct(cells, lambda cell: clean(cell) if isinstance(cell, str) else "")


def _summary(table: InputTable, headers: Sequence[Header]) -> str:
    """Return the account's first sentence: the source, its number of rows, and its format."""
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
