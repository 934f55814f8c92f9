"""Opening a user's material: telling which kind it is, and handing it to that kind's reader.

A table's kind follows from its headings, or from the roles that the user gives. A file with no such
header is text, or a row for each sequence.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.files.account import Account, require_unchanged, start_account
from engine.files.numbers import is_number
from engine.files.options import IGNORE, AmbiguityError, ReadOptions, refuse_options
from engine.files.reader import WORKBOOKS, open_sheets, table_from, which_sheet
from engine.files.roles import Header, Role, with_role_names
from engine.files.rows import listed_rows
from engine.files.sheets import Sheet, TextSheet
from engine.files.text import MAX_FILE_BYTES
from engine.materials import example_tables, images, patterns, text
from engine.materials.headings import FEATURE, INPUT, ITEM, LABEL, LIST, NAME, SPLIT, TARGET, UNIT
from engine.materials.text import Material, TextUnit
from engine.words import counted

MATERIAL_ROLES = [LABEL, INPUT, TARGET, FEATURE, UNIT, ITEM, LIST, NAME, SPLIT]
Fields = dict[str, Any]  # of a simulation

_SPREADSHEETS = {".csv", ".tsv", *WORKBOOKS}
# These only ever raise the question of whether a first row is a header.
_LIKE_A_HEADING = Role(
    "heading",
    r"sequences? list material name id line (word|item|symbol|cue|target|input|output)s?\d* text "
    "sentence string stimulus response prime associate label translation meaning term definition "
    "question answer front back english french german spanish italian l1 l2 pair category",
)


def read_material(
    path: Path, unit: TextUnit | None, options: ReadOptions, default_units: int
) -> tuple[Material | Fields, Account]:
    """Read a text, a table or a folder of images.

    Returns sequences to learn or, for labelled examples, the fields of their simulation.
    `default_units` is the length of a symbol's code.
    """
    account, sha256 = start_account(path, options)
    unit = account.unit = unit or account.unit  # type: ignore[assignment]
    refuse_options(account.options, ["units"], "Material is scaled by its own range")
    account.options = with_role_names(account.options, MATERIAL_ROLES)
    if account.source.is_dir() and (found := images.find_images(account)):
        _refuse_unit(unit, account)
        fields = images.from_images(found, account)
        require_unchanged(account, sha256)
        return fields, account
    sheets = open_sheets(account)
    require_unchanged(account, sha256)
    if len({sheet.path for sheet in sheets}) < len(sheets) and "sheet" not in account.options:
        raise which_sheet(sheets)  # any of them could be a text
    headers = [Header(sheet, MATERIAL_ROLES, account.options) for sheet in sheets]
    header = max(headers, key=lambda header: header.roles_found)
    kind = _kind(header)
    if kind in (None, "items") and unit:
        kind = None
    if kind is None:
        return _without_header(sheets, header, unit, account), account
    _refuse_unit(unit, account)
    if kind == "examples":
        table = table_from(sheets, example_tables.roles_for(header), account)
        return example_tables.from_table(table), account
    if kind == "items":
        return patterns.from_items(table_from(sheets, _item_roles(header), account)), account
    if kind == "vectors":
        return patterns.from_vectors(table_from(sheets, patterns.VECTOR_ROLES, account)), account
    table = table_from(sheets, patterns.static_roles(header), account)
    return patterns.from_static(table, default_units), account


def _refuse_unit(unit: TextUnit | None, account: Account) -> None:
    if unit:
        raise InputError(f"{account.source} is no text, so it cannot be read as {unit}.")


def _kind(header: Header) -> str | None:
    """Return the kind of table that this header is of, or None if it is of none."""
    for role, kind in ("label", "examples"), ("feature", "examples"), ("item", "items"):
        if role in header.given:
            return kind
    ignored = header.positions(header.given.get(IGNORE, []))
    headings = [h for at, h in enumerate(header.headings) if at not in ignored]

    def of(role: Role) -> list[str]:
        return header.given.get(role.name) or [*filter(role.matches, headings)]

    inputs, targets, labels = of(INPUT), of(TARGET), of(LABEL)
    if inputs and targets:
        if labels and len(inputs) > 1 and len(targets) == 1 and "target" not in header.given:
            raise AmbiguityError(
                f"{header.place}: the answer could be in {labels[0]!r} or in {targets[0]!r}.",
                {
                    "for labelled examples": {"columns": {"label": labels[0]}},
                    "for patterns": {"columns": {"target": targets[0]}},
                },
            )
        return "static"
    if of(LIST) and of(UNIT) and not labels:
        return "vectors"
    if len(of(ITEM)) > 1:
        return "items"
    below = header.sheet.top[header.row :]
    has_numbers = any(is_number(cell) for row in below for cell in row) or not any(below)
    if (labels or len(targets) == 1) and len(headings) > 1 and has_numbers:
        return "examples"
    if roles := [role for role in header.given if role != IGNORE]:
        raise InputError(
            f"{header.place}: the role {roles[0]} is not enough. Material needs a label, an input "
            "and a target, a list and units, or items."
        )
    return None


def _item_roles(header: Header) -> list[Role]:
    """A first column with no heading names the rows, as R and pandas save them."""
    sequence, item = patterns.ITEM_ROLES
    if header.headings[0] == "column 1" and not any(map(sequence.matches, header.headings)):
        return [replace(sequence, headings="column1"), item] if header.row else [sequence, item]
    return [sequence, item]


def _without_header(
    sheets: Sequence[Sheet], header: Header, unit: TextUnit | None, account: Account
) -> Material:
    """Read lines of text, or rows in which each cell is a symbol."""
    sheet, options = header.sheet, account.options
    if len(sheets) > 1:
        raise InputError(
            f"{account.source} has no images, and no tables with headings such as label, or cue "
            "and target. Sequences are read from one file or sheet at a time."
        )
    if sheet.form == "JSON":
        raise InputError(f"{sheet.path} needs keys such as label, or cue and target.")
    if isinstance(sheet, TextSheet) and len(sheet.data) > MAX_FILE_BYTES:
        raise InputError(f"{sheet.path} is over {MAX_FILE_BYTES // 2**20} MB, the limit of a text.")
    refuse_options(options, ["decimal"], f"{sheet.path} holds symbols")
    if not unit and "header_row" not in options:
        _ask_about_header(header)
    rows = text.at_most_the_limit(sheet.rows())
    content = [cells for cells in rows.values() if not text.is_comment(cells[0])]
    words_per_cell = np.mean(
        [len(cell.split()) for cells in content for cell in cells if cell] or [0]
    )
    has_cells = any(len(cells) > 1 for cells in content) and words_per_cell < 3 and not unit
    if isinstance(sheet, TextSheet) and sheet.path.suffix.lower() not in _SPREADSHEETS:
        # In plain text a quotation mark is part of a word, and only tabs part cells.
        has_cells = has_cells and sheet.separator == "\t" and all(len(c) > 1 for c in content)
        if not has_cells:
            rows = text.at_most_the_limit(sheet.lines())
    rows = _chosen_rows(rows, header, account)
    try:
        if has_cells:
            read = text.read_cells(rows.items())
        else:
            read = text.read_lines(((line, " ".join(cells)) for line, cells in rows.items()), unit)
    except InputError as error:
        raise InputError(f"{sheet.place}: {error}") from None
    form = (
        f"{sheet.encoding.upper()} text"
        if isinstance(sheet, TextSheet)
        else f"the sheet {sheet.name}"
    )
    how = ", with a symbol in each cell" if has_cells else ""
    account.summary = f"{sheet.path.name}: {counted(len(rows), 'line')} of {form}{how}."
    comments = [str(line) for line, cells in rows.items() if text.is_comment(cells[0])]
    account.leave_out("Lines left out as comments", comments)
    account.notes += read.notes
    return read.as_material()


def _chosen_rows(
    rows: dict[int, list[str]], header: Header, account: Account
) -> dict[int, list[str]]:
    """Leave out what the user asked to: a header, rows and columns. Also what is hidden."""
    options, sheet = account.options, header.sheet
    numbers = np.array(list(rows), int)
    is_skipped = listed_rows(numbers, [sheet.name], options, "skip_rows")
    is_skipped |= numbers <= int(options.get("header_row", 0))
    is_skipped |= np.isin(numbers, list(sheet.hidden_rows)) & ~listed_rows(
        numbers, [sheet.name], options, "keep_rows", kind="hidden"
    )
    account.leave_out(
        "Lines left out as the header, as hidden or as asked", map(str, numbers[is_skipped])
    )
    ignored = {*sheet.hidden_columns, *header.positions(header.given.get(IGNORE, []))}
    account.leave_out(
        "Columns not used", (h for at, h in enumerate(header.headings) if at in ignored)
    )
    kept = {
        int(number): [cell for at, cell in enumerate(rows[number]) if cell and at not in ignored]
        for number in numbers[~is_skipped]
    }
    return {number: cells for number, cells in kept.items() if cells}


def _ask_about_header(header: Header) -> None:
    """Stop at a first row that could be a header, so that none is ever learned."""
    rows = {
        n: row for n, row in enumerate(header.sheet.top, 1) if row and not text.is_comment(row[0])
    }
    if len(rows) < 2:
        return
    is_table = header.row in rows and len(rows[header.row]) > 1 and header.row < max(rows)
    for number in dict.fromkeys([min(rows), *([header.row] if is_table else [])]):
        first, below = rows[number], [row for line, row in rows.items() if line > number]
        if _could_be_header(first, below):
            headings = [heading for heading in first if heading]
            choices: dict[str, ReadOptions] = {}
            if len(first) > 1 and _are_numbers([cell for row in below for cell in row]):
                choices["for examples with that label"] = {"columns": {"label": headings[-1]}}
            elif len(set(headings)) == 2:
                choices["for pairs"] = {"columns": {"cue": headings[0], "target": headings[1]}}
            choices["to leave it out"] = {"header_row": number}
            choices["to learn it"] = {"header_row": 0}
            raise AmbiguityError(
                f"{header.sheet.place}: line {number} looks like a header.", choices
            )
    cells = [cell for row in rows.values() for cell in row]
    fractions = [cell for cell in cells if is_number(cell) and re.search(r"[.,]\d*[1-9]", cell)]
    width = len(rows[min(rows)])
    if (width > 2 and 2 * len(fractions) >= len(cells)) or (width > 50 and _are_numbers(cells)):
        last = f"column {width}"
        raise AmbiguityError(
            f"{header.sheet.place}: this looks like measurements without a header.",
            {
                "if the label is last": {"header_row": 0, "columns": {"label": last}},
                "if it is first": {"header_row": 0, "columns": {"label": "column 1"}},
                "to learn the numbers as symbols": {"header_row": 0},
            },
        )


def _could_be_header(first: list[str], below: list[list[str]]) -> bool:
    """Whether a row has the words of a header, or is unlike the rows under it."""
    cells = [cell for row in below for cell in row]
    if 2 * sum(map(_LIKE_A_HEADING.matches, first)) >= len(first):
        return True
    if len(first) < 2 or any(map(is_number, first)):
        return False
    if _are_numbers(cells):
        return True
    is_rectangle = all(len(row) == len(first) for row in below)
    is_prose = sum(len(cell.split()) for cell in first) >= 3 * len(first)
    if not is_rectangle or is_prose or set(first) & set(cells) or max(map(len, cells)) == 1:
        return False
    if len(first) == 2:  # nothing tells two words from two headings
        return len(below) > 1
    is_numbered = len({re.sub(r"\d+$", "", cell) for cell in first[1:]}) == 1
    differs = any(
        _are_numbers(column) or (heading[:1].isupper() and all(cell.islower() for cell in column))
        for heading, *column in zip(first, *below, strict=True)
    )
    return differs or (is_numbered and not any(cell[-1:].isdigit() for cell in cells))


def _are_numbers(cells: list[str]) -> bool:
    return 2 * sum(map(is_number, cells)) >= len(cells)
