"""Material with no known header: lines of text, or a spreadsheet with a sequence in each row."""

import re
from collections.abc import Sequence

import numpy as np

from engine.errors import InputError
from engine.files.account import Account
from engine.files.numbers import is_number
from engine.files.options import IGNORE, AmbiguityError, ReadOptions, refuse_options
from engine.files.reader import WORKBOOKS
from engine.files.roles import Header, Role
from engine.files.rows import listed_rows
from engine.files.sheets import Sheet, TextSheet
from engine.files.text import MAX_FILE_BYTES
from engine.materials import text
from engine.materials.text import Material, TextUnit
from engine.words import counted

_SPREADSHEETS = {".csv", ".tsv", *WORKBOOKS}
_PROSE_WORDS = 3  # cells with so many words on average are lines of prose, and not symbols
_CODE = re.compile(r"[A-Z\d]*\d[A-Z][A-Z\d]*")  # such as W5NGP, which is no heading
# Common headings. They give no role, and only raise the question of whether a row is a header.
_LIKE_A_HEADING = Role(
    "heading",
    r"sequences? list material name id line (word|item|symbol|cue|target|input|output)s?\d* text "
    "sentence string stimulus response prime associate label translation meaning term definition "
    "question answer front back english french german spanish italian l1 l2 pair category",
)


def read_sequences(
    sheets: Sequence[Sheet], header: Header, unit: TextUnit | None, account: Account
) -> Material:
    """Read a file that has no known header, with a sequence in each line or row.

    In a spreadsheet each cell is a symbol. Otherwise the lines are read as text, by `unit`. Refuses
    several files or sheets, and a file over `MAX_FILE_BYTES`. The account gets a summary, and notes
    on what was left out. Raises `AmbiguityError` if the first row could be a header, or the rows
    look like measurements.
    """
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
    if "header_row" not in options:
        if _is_spreadsheet(sheet) or not unit:
            _ask_about_header(header)
        if not unit:
            _ask_about_measurements(sheet)
    rows = text.collect_rows(sheet.rows())
    has_cells = not unit and _has_a_symbol_in_each_cell(sheet, rows)
    if isinstance(sheet, TextSheet) and not _is_spreadsheet(sheet) and not has_cells:
        rows = text.collect_rows(sheet.lines())  # in which a quotation mark is part of a word
    rows = _chosen_rows(rows, header, account)
    try:
        if has_cells:
            read = text.read_cells(rows.items())
        else:
            read = text.read_lines(((line, " ".join(cells)) for line, cells in rows.items()), unit)
    except InputError as error:
        raise InputError(f"{sheet.place}: {error}") from None
    form = f"the sheet {sheet.name}"
    if isinstance(sheet, TextSheet):
        form = f"{sheet.encoding.upper()} text"
    how = ", with a symbol in each cell" if has_cells else ""
    account.summary = f"{sheet.path.name}: {counted(len(rows), 'line')} of {form}{how}."
    comments = [str(line) for line, cells in rows.items() if text.is_comment(cells[0])]
    account.leave_out("Lines left out as comments", comments)
    account.notes += read.notes
    return read.as_material()


def _is_spreadsheet(sheet: Sheet) -> bool:
    """Whether the file's ending is that of a table, such as .csv or .xlsx, and not of a text."""
    return sheet.path.suffix.lower() in _SPREADSHEETS


def _has_a_symbol_in_each_cell(sheet: Sheet, rows: dict[int, list[str]]) -> bool:
    """Whether each cell is to be read as one symbol: rows have several cells, of a word or two.

    In a plain text file, every line must be cut by tabs.
    """
    content = [cells for cells in rows.values() if not text.is_comment(cells[0])]
    are_cut = [len(cells) > 1 for cells in content]
    if not any(are_cut) or _is_prose([cell for cells in content for cell in cells if cell]):
        return False
    if isinstance(sheet, TextSheet) and not _is_spreadsheet(sheet):
        return sheet.separator == "\t" and all(are_cut)
    return True


def _is_prose(cells: list[str]) -> bool:
    """Whether these cells have three words or more, on average."""
    return sum(len(cell.split()) for cell in cells) >= _PROSE_WORDS * len(cells)


def _chosen_rows(
    rows: dict[int, list[str]], header: Header, account: Account
) -> dict[int, list[str]]:
    """Return the cells of the rows that are to be learned, by the rows' numbers.

    Left out are the rows up to --header-row, rows and columns that are hidden or that the options
    skip, and empty cells. The account names the rows and columns.
    """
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
        "Columns not used", (heading for at, heading in enumerate(header.headings) if at in ignored)
    )
    kept = {
        int(number): [cell for at, cell in enumerate(rows[number]) if cell and at not in ignored]
        for number in numbers[~is_skipped]
    }
    return {number: cells for number, cells in kept.items() if cells}


def _first_rows(sheet: Sheet) -> dict[int, list[str]]:
    """Return the top rows of a sheet by their numbers, without empty rows and comments."""
    rows = enumerate(sheet.top, 1)
    return {number: row for number, row in rows if row and not text.is_comment(row[0])}


def _ask_about_header(header: Header) -> None:
    """Raise `AmbiguityError` if the first row, or the first after a title, could be a header.

    The error offers to leave the row out, to learn it, or to use it as headings.
    """
    sheet, rows = header.sheet, _first_rows(header.sheet)
    if len(rows) < 2:
        return
    candidates = [min(rows)]
    if len(rows.get(header.row, [])) > 1 and min(rows) < header.row < max(rows):
        candidates.append(header.row)
    has_tabs = isinstance(sheet, TextSheet) and sheet.separator == "\t"
    for number in candidates:
        first, below = rows[number], [row for line, row in rows.items() if line > number]
        if _is_title(number, rows) and not _LIKE_A_HEADING.matches(first[0]):
            continue  # reading it as text deals with that
        if _could_be_header(first, below, is_table=_is_spreadsheet(sheet) or has_tabs):
            headings = [heading for heading in first if heading]
            choices: dict[str, ReadOptions] = {}
            if len(first) > 1 and _are_numbers([cell for row in below for cell in row]):
                choices["for examples with that label"] = {"columns": {"label": headings[-1]}}
            elif len(set(headings)) == 2:
                choices["for pairs"] = {"columns": {"cue": headings[0], "target": headings[1]}}
            choices["to leave it out"] = {"header_row": number}
            choices["to learn it"] = {"header_row": 0}
            raise AmbiguityError(f"{sheet.place}: line {number} looks like a header.", choices)


def _is_title(number: int, rows: dict[int, list[str]]) -> bool:
    """Whether a row looks like a title: a single cell with an empty line after it.

    It does not if the next row has an empty line after it too.
    """
    second, *later = [line for line in rows if line > number]
    is_set_apart = second > number + 1 and (not later or later[0] == second + 1)
    return len(rows[number]) == 1 and is_set_apart


def _ask_about_measurements(sheet: Sheet) -> None:
    """Raise `AmbiguityError` if the cells are mostly fractions, or long rows of numbers."""
    rows = _first_rows(sheet)
    if len(rows) < 2:
        return
    cells = [cell for row in rows.values() for cell in row]
    fractions = [cell for cell in cells if is_number(cell) and re.search(r"[.,]\d*[1-9]", cell)]
    width = len(rows[min(rows)])
    if (width > 2 and 2 * len(fractions) >= len(cells)) or (width > 50 and _are_numbers(cells)):
        raise AmbiguityError(
            f"{sheet.place}: this looks like measurements without a header.",
            {
                "if the label is last": {"header_row": 0, "columns": {"label": f"column {width}"}},
                "if it is first": {"header_row": 0, "columns": {"label": "column 1"}},
                "to learn the numbers as symbols": {"header_row": 0},
            },
        )


def _could_be_header(first: list[str], below: list[list[str]], is_table: bool) -> bool:
    """Whether a row could be the header of the rows below it.

    It could if it has common headings, or is words above numbers. It could not if it has a number,
    is prose or single characters, or most of its words come again below.

    Beyond that, nothing tells a row of words from a row of unknown headings. So in a table of three
    rows or more it could, unless it holds codes or another row is longer. In plain text it must be
    a pair, or look unlike the other rows.
    """
    cells = [cell for row in below for cell in row]
    if 2 * sum(map(_LIKE_A_HEADING.matches, first)) >= len(first):
        return True
    if any(map(is_number, first)):
        return False
    if len(first) > 1 and _are_numbers(cells):
        return True
    if _is_prose(first) and (_is_prose(cells) or not is_table):
        return False
    words = set(filter(None, first))
    if 2 * len(words.intersection(cells)) > len(words):  # one heading may well be an item too
        return False
    if max(map(len, first + cells)) == 1:  # rows of single characters
        return False
    are_words = not any(map(_CODE.fullmatch, first))
    if is_table and are_words and len(below) > 1 and max(map(len, below)) <= len(first):
        return True
    if any(len(row) != len(first) for row in below):
        return False
    if len(first) == 2:
        return len(below) > 1
    return (are_words or len(first) > 1) and _is_unlike(first, below)


def _is_unlike(first: list[str], below: list[list[str]]) -> bool:
    """Whether a row differs in kind from the equally long rows below it.

    It does with a capital or a colon over a column that has none, with a word over a column of
    numbers, and with numbered names such as w1, w2 over cells that are not numbered.
    """
    for heading, *column in zip(first, *below, strict=True):
        if _are_numbers(column) or heading.endswith(":"):
            return True
        if heading[:1].isupper() and all(cell.islower() for cell in column):
            return True
    is_numbered = len({re.sub(r"\d+$", "", cell) for cell in first[1:]}) == 1
    return is_numbered and not any(cell[-1:].isdigit() for row in below for cell in row)


def _are_numbers(cells: list[str]) -> bool:
    """Whether at least half of these cells are numbers."""
    return 2 * sum(map(is_number, cells)) >= len(cells)
