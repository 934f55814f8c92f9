"""Telling a table's rows of data from its notes, summaries and repeated headers."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from engine.errors import InputError, unknown
from engine.files.input_table import (
    MISSING,
    ROWS_PER_SHEET,
    InputTable,
    holds_numbers,
    map_distinct,
)
from engine.files.numbers import is_number
from engine.files.options import ReadOptions, as_list
from engine.files.roles import Header, plain
from engine.files.sheets import TextSheet

_KINDS = "summaries", "hidden", "incomplete"
_SUMMARY = re.compile(
    r"((grand|group|overall|sub)[ _-]?)?"
    r"((means?|average|median|totals?|overall|moyenne|mittelwert|summe|gesamt)([\W\d_].*)?"
    r"|(avg|sum|sd|sem|std|st\.? ?dev|standard deviation|standard error)([ :.(].*)?)",
    re.IGNORECASE,
)
# These count only beside one of the others, since Max can be a participant.
_ALSO_SUMMARY = re.compile(r"m|n|se|count|min(imum)?|max(imum)?|var(iance)?", re.IGNORECASE)


def leave_out_other_rows(
    table: InputTable, headers: Sequence[Header], is_filled: pd.DataFrame, numeric: list[str]
) -> None:
    """Drop the rows that are not data from a table, and name them in its account.

    They are those of --skip-rows, repeated headers, descriptions of the columns, and notes. Raises
    `AmbiguityError` for rows that are hidden, look like summaries, or have too many cells, unless
    the options settle them. `is_filled` covers every column, used or not. `numeric` has the
    headings of the columns of numbers.
    """
    rows, sheets = table.cells.index.to_numpy(), list(table.sheets)
    is_kept = pd.Series(listed_rows(rows, sheets, table.options, "keep_rows"), rows)
    table.leave_out(listed_rows(rows, sheets, table.options, "skip_rows"), "by --skip-rows")

    def not_kept(marked: np.ndarray) -> np.ndarray:
        """Return the marks without those on rows that --keep-rows lists."""
        return marked & ~is_kept[table.cells.index].to_numpy() if marked.any() else marked

    table.leave_out(not_kept(_repeated_headers(table, headers[0])), "as a repeated header")
    table.leave_out(not_kept(_descriptions(table, numeric)), "as describing the columns")
    table.leave_out(not_kept(_notes(table, is_filled)), "as notes")
    hidden = [
        index * ROWS_PER_SHEET + row
        for index, header in enumerate(headers)
        for row in header.sheet.hidden_rows
    ]
    table.ask_about(not_kept(table.cells.index.isin(hidden)), "hidden", "it is hidden or filtered.")
    if numeric:
        is_summary, is_sure = map(not_kept, _summaries(table, numeric))
        doubt = "this looks like a summary of other rows."
        table.ask_about(is_summary, "summaries", doubt, is_sure)
    _refuse_overflow(table, headers, is_filled)


def listed_rows(
    rows: np.ndarray,
    sheets: list[str],
    options: ReadOptions,
    option: Literal["skip_rows", "keep_rows"],
    kind: str = "",
) -> np.ndarray:
    """Return a mask of the `rows` that --skip-rows or --keep-rows lists by number.

    If it names this `kind` of row, such as "hidden", all are marked. Refuses text that it cannot
    read as rows, and an unknown sheet or file.
    """
    is_listed, flag = np.zeros(len(rows), bool), f"--{option.replace('_', '-')}"
    for text in as_list(options.get(option)):
        if text in _KINDS:
            is_listed |= text == kind
            continue
        sheet, _, numbers = text.rpartition(":")
        if not re.fullmatch(r"\d{1,7}(-\d{1,7})?(, ?\d{1,7}(-\d{1,7})?)*", numbers):
            raise InputError(
                f"{flag} takes rows such as 4,14-17, or {', '.join(_KINDS)}, not {text!r}."
            )
        if sheet and sheet not in sheets:
            raise unknown("sheet or file", sheet, sheets)
        is_there = rows // ROWS_PER_SHEET == sheets.index(sheet) if sheet else True
        number = rows % ROWS_PER_SHEET
        for span in numbers.split(","):
            first, _, last = span.partition("-")
            is_listed |= is_there & (number >= int(first)) & (number <= int(last or first))
    return is_listed


def _repeated_headers(table: InputTable, header: Header) -> np.ndarray:
    """Return a mask of the table's rows that repeat the header.

    Raises `InputError` for one that has the headings in another order, since it starts another
    table.
    """
    headings = [heading for heading in header.written if heading in table.cells]
    if not headings or any(holds_numbers(table.cells[heading]) for heading in headings):
        return np.zeros(len(table), bool)
    known = {plain(heading) for heading in header.written}
    rows = table.cells[headings]
    for heading in headings:
        rows = rows[map_distinct(rows[heading], lambda cell: plain(cell) in known).astype(bool)]
        if rows.empty:
            break
    expected, repeats = [*map(plain, headings)], []
    for row, *cells in rows.itertuples(name=None):
        if (found := [*map(plain, cells)]) == expected:
            repeats.append(row)
        elif len(set(found)) == len(found) > 1 and all(found) and not any(map(is_number, cells)):
            raise InputError(
                f"{table.place(row)}: another table starts here, with its columns in another "
                "order. Give it a sheet or a file of its own."
            )
    return table.cells.index.isin(repeats)


def _descriptions(table: InputTable, numeric: list[str]) -> np.ndarray:
    """Return a mask of the rows in which a survey program describes its columns.

    They are up to three rows right under a sheet's header. They have only words, all different, and
    are followed by a row with numbers. One word in the place of a number is more likely a slip, and
    is not marked.
    """
    is_description = np.zeros(len(table), bool)
    used = [heading for own in table.roles.values() for heading in own]
    if not numeric or any(holds_numbers(table.cells[heading]) for heading in used):
        return is_description
    columns = [table.cells[heading].to_numpy() for heading in dict.fromkeys(used)]
    for start in np.flatnonzero(np.diff(table.cells.index // ROWS_PER_SHEET, prepend=-1)):
        rows = list(zip(*(column[start : start + 4] for column in columns), strict=True))
        for count, cells in enumerate(rows):
            if numbers := sum(map(is_number, cells)):
                described = {cell for row in rows[:count] for cell in row}
                if count * numbers > 1 and len(described - {*cells}) == count * len(columns):
                    is_description[start : start + count] = True
                break
            if MISSING.intersection(cells) or any(cell.startswith("#") for cell in cells):
                break
    return is_description


def _notes(table: InputTable, is_filled: pd.DataFrame) -> np.ndarray:
    """Return a mask of the rows that are comments, or a sentence alone in the first cell.

    A table of only one column has none.
    """
    first = table.cells.iloc[:, 0]
    if holds_numbers(first) or is_filled.any().sum() < 2:
        return np.zeros(len(table), bool)
    is_alone = np.count_nonzero(is_filled.to_numpy(), axis=1) == 1
    is_alone = first.index.isin(is_filled.index[is_alone])
    is_note = first.isin([text for text in first.unique() if text.startswith("# ")]).to_numpy()
    sentences = [
        text for text in first[is_alone] if text.startswith(("#", "```")) or len(text.split()) > 2
    ]
    return is_note | (is_alone & first.isin(sentences).to_numpy())


def _summaries(table: InputTable, numeric: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Mark the rows that look like summaries, such as "Mean" or "Max". Returns two masks.

    The first has them all. The second has the sure ones, without words such as "Max" that could be
    names.

    Such a word can also be an item or a level. So it must stand where a participant's ID does, or
    in a row that lacks what all the others have, or once only and after all the others.
    """
    used = {heading for own in table.roles.values() for heading in own} - set(numeric)
    named = [heading for heading in table.cells if heading in used]
    sheet = table.cells.index // ROWS_PER_SHEET
    is_summary, is_sure = np.zeros((2, len(table)), bool)
    for heading in dict.fromkeys([table.cells.columns[0], *named]):
        cells = table.cells[heading]
        if holds_numbers(cells) or not any(map(_SUMMARY.fullmatch, cells.unique())):
            continue
        is_plain = map_distinct(cells, _SUMMARY.fullmatch).notna()
        has_word = is_plain | map_distinct(cells, _ALSO_SUMMARY.fullmatch).notna()
        has_word &= is_plain.groupby((~has_word).cumsum()).transform("any")  # in the same block
        if heading not in table.roles.get("participant", []):
            is_filled = table.cells[named] != ""
            has_gap = ~is_filled.loc[:, is_filled[~has_word].all()].all(axis=1)
            is_last = has_word[::-1].groupby(sheet[::-1]).cummin()[::-1]
            is_once = ~pd.DataFrame({"sheet": sheet, "cell": cells}).duplicated(keep=False)
            has_word &= has_gap | (is_last & is_once)
        is_summary |= has_word.to_numpy()
        is_sure |= (has_word & is_plain).to_numpy()
    return is_summary, is_sure


def _refuse_overflow(table: InputTable, headers: Sequence[Header], is_filled: pd.DataFrame) -> None:
    """Raise an error for a row of a text file that has more cells than its header.

    Its cells may have shifted, as when a decimal comma was taken for a separator.
    """
    for index, header in enumerate(headers):
        if not header.row or not isinstance(header.sheet, TextSheet):
            continue
        first, end = is_filled.index.searchsorted(
            [sheet * ROWS_PER_SHEET for sheet in (index, index + 1)]
        )
        beyond = [f"column {column + 1}" for column in range(header.width, header.sheet.width)]
        overflows = is_filled.iloc[first:end][beyond].any(axis=1)
        if len(rows := overflows.index[overflows].intersection(table.cells.index)):
            raise table.error(
                rows[0],
                "there are more cells than headings. Name every column, and use semicolons between "
                "cells if numbers have commas.",
            )
