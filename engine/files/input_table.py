"""A user's table once it is read: its cells, its columns by their roles, and what they hold."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from engine.errors import InputError
from engine.files.account import Account, some_of
from engine.files.numbers import decimal_marks, may_be_thousands, parse_number, without_percent
from engine.files.options import IGNORE, AmbiguityError, ReadOptions, as_list
from engine.files.sheets import MAX_ROWS, Sheet
from engine.words import counted

ROWS_PER_SHEET = 2 * MAX_ROWS
# These must match in letter case, since "na" can be a syllable and "none" a condition.
MISSING = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "?", "-", "."}
_MISSING_NUMBER = {text.casefold() for text in MISSING} | {"none", "undefined", "–", "—"}
_TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "1", "vrai", "wahr", "oui", "ja"], 1.0)
_TRUTHS |= dict.fromkeys(["false", "f", "no", "n", "0", "faux", "falsch", "non", "nein"], 0.0)
_SPREADSHEET_ERROR = re.compile(r"#(?!N/A$)[A-ZÀ-Ý/0]{3,}[!?]|#{3,}|Err:\d+")
_ROUNDED_ID = re.compile(r"\d[.,]\d{1,5}E\+\d\d")
_LARGEST_COUNT = 50  # scores that all stay below this could be counts as well as percentages


class InputTable:
    """A user's table as `read_table` returns it, with its columns found by their roles.

    Attributes
    ----------
    cells : DataFrame
        The columns that have a role, under their headings. The index is the row's number as a
        spreadsheet shows it, plus `ROWS_PER_SHEET` for each earlier sheet or file.
    roles : dict of str to list of str
        The headings of each role that has any.
    headings : list of str
        Of all columns, used or not.
    account : Account
    """

    def __init__(
        self,
        cells: pd.DataFrame,
        roles: dict[str, list[str]],
        headings: list[str],
        sheets: dict[str, Sheet],
        account: Account,
    ) -> None:
        self.cells, self.roles, self.headings = cells, roles, headings
        self.sheets, self.account, self.options = sheets, account, account.options
        self._sheet_names = list(sheets)
        self.required: set[str] = set()  # the headings of columns that cannot be done without

    def __len__(self) -> int:
        """Return the number of rows that are in use."""
        return len(self.cells)

    def __contains__(self, role: str) -> bool:
        """Whether some column has this role."""
        return role in self.roles

    def __getitem__(self, role: str) -> "Column":
        """Return the first column that has this role. Raises `KeyError` if none has."""
        return Column(self, self.roles[role][0])

    def columns(self, role: str) -> list["Column"]:
        """Return the columns of a role, of which there may be none."""
        return [Column(self, heading) for heading in self.roles.get(role, [])]

    def place(self, row: int) -> str:
        """Return the file, sheet and number of a row of `cells`, for the start of a message."""
        sheet, number = divmod(row, ROWS_PER_SHEET)
        return f"{list(self.sheets.values())[sheet].place}, row {number}"

    def row_names(self, rows: Iterable[int]) -> list[str]:
        """Name rows as --skip-rows takes them: "4", "14-17", or with several sheets "B:4"."""
        numbers, sheets = np.sort(np.fromiter(rows, np.int64)), list(self.sheets)
        if not len(numbers):
            return []
        ends = np.flatnonzero(np.diff(numbers) > 1)
        names = []
        for first, last in zip(numbers[np.r_[0, ends + 1]], numbers[np.r_[ends, -1]], strict=True):
            sheet, start = divmod(int(first), ROWS_PER_SHEET)
            name = str(start) if first == last else f"{start}-{last % ROWS_PER_SHEET}"
            names.append(name if len(sheets) == 1 else f"{sheets[sheet]}:{name}")
        return names

    def row_name(self, row: int) -> str:
        """Name a row of `cells` as the user knows it: "4", or with several sheets "B:4"."""
        sheet, number = divmod(int(row), ROWS_PER_SHEET)
        return str(number) if len(self.sheets) == 1 else f"{self._sheet_names[sheet]}:{number}"

    def error(self, row: int, problem: str, heading: str | None = None) -> InputError:
        """Return an `AmbiguityError` about a bad row, which reads "FILE, row 4: `problem`".

        It offers to leave out the row, and the column with that `heading` if it is not required.
        """
        choices: dict[str, ReadOptions] = {
            "to leave the row out": {"skip_rows": self.row_name(row)}
        }
        if heading and heading not in self.required:
            choices["to leave the column out"] = {"columns": {IGNORE: heading}}
        return AmbiguityError(f"{self.place(row)}: {problem}", choices)

    def require(self, is_sound: pd.Series, problem: Callable[[int], str]) -> None:
        """Raise an `InputError` for the first row at which `is_sound` is false.

        `problem(row)` gives the message, which also offers to leave the row out.
        """
        if not is_sound.all():
            row = int(is_sound.index[is_sound.to_numpy(bool).argmin()])
            raise self.error(row, problem(row))

    def leave_out(self, rows: pd.Series | np.ndarray, why: str) -> None:
        """Drop the rows that are marked true from `cells`, and name them in the account.

        The note reads "2 rows left out `why`: …". The user's file is not changed.
        """
        if (marked := np.asarray(rows, bool)).any():
            what = f"{counted(int(marked.sum()), 'row')} left out {why}"
            self.account.leave_out(what, self.row_names(self.cells.index[marked]))
            self.cells = self.cells[~marked]

    def ask_about(
        self, rows: np.ndarray, kind: str, doubt: str, surest: np.ndarray | None = None
    ) -> None:
        """Leave out, keep or refuse the doubtful `rows` of one `kind`, such as "summaries".

        They are left out if --skip-rows names the kind, and kept if --keep-rows does. Otherwise an
        `AmbiguityError` states the `doubt`. It also offers to leave out only the `surest` of them.
        """
        if kind in as_list(self.options.get("skip_rows")):
            self.leave_out(rows, f"by --skip-rows {kind}")
        elif rows.any() and kind not in as_list(self.options.get("keep_rows")):
            first, *others = self.cells.index[rows]
            also = f" The same goes for {some_of(self.row_names(others))}." if others else ""
            choices: dict[str, ReadOptions] = {"to leave out such rows": {"skip_rows": kind}}
            if surest is not None and 0 < surest.sum() < rows.sum():
                choices["for only some"] = {"skip_rows": self.row_names(self.cells.index[surest])}
            choices["to use them"] = {"keep_rows": kind}
            raise AmbiguityError(f"{self.place(first)}: {doubt}{also}", choices)

    def set_aside(self, headings: Iterable[str], why: str) -> None:
        """Take some columns out of their roles, so that they are not used.

        The account names them: "Columns not used, `why`: …".
        """
        unused = dict.fromkeys(headings)
        self.account.leave_out(f"Columns not used, {why}", unused)
        kept = {
            role: [heading for heading in own if heading not in unused]
            for role, own in self.roles.items()
        }
        self.roles = {role: own for role, own in kept.items() if own}
        self.account.roles = self.roles

    def matrix(self, columns: Sequence["Column"]) -> np.ndarray:
        """Return columns of numbers as float32, shaped (rows, columns). Missing ones are NaN.

        Refuses a cell that is not a number.
        """
        values = np.empty((len(self), len(columns)), np.float32, order="F")
        with np.errstate(over="ignore"):  # what is too large becomes infinite
            for index, column in enumerate(columns):
                cells = self.cells[column.heading]
                values[:, index] = cells if cells.dtype.kind in "iu" else column.numbers()
        return values

    def proportions(self, columns: Sequence["Column"], name: str) -> tuple[pd.DataFrame, float]:
        """Read the columns of one measure as proportions. Returns their table, and the scale.

        Missing values are NaN. A number with a % sign is a percentage. The others are in the units
        of --units, or else in those that their headings or their sizes show. The scale is what
        those others were divided by, or NaN if neither they nor --units give one.

        Refuses a value that is too large for its units, a likely proportion among percentages, and
        units that are in doubt. Any rescaling is noted in the account, under the measure's `name`.
        """
        values = pd.DataFrame({column.heading: column.numbers() for column in columns})
        is_marked = pd.DataFrame({column.heading: column.has_percent() for column in columns})
        sizes = np.abs(values.mask(is_marked).to_numpy(float)).ravel()
        says_percent = any(column.is_headed_percent for column in columns)
        scale = self._scale(sizes[~np.isnan(sizes)], says_percent, name)
        shares = (values / scale).mask(is_marked, values / 100)
        units = {1: "proportions, from 0 to 1", 100: "percentages, from 0 to 100"}
        kind = units[100] if np.isnan(scale) else units.get(int(scale), f"counts out of {scale:g}")
        is_guessed = scale == 100 and "units" not in self.options and not says_percent
        for column in columns:
            heading = column.heading
            column.require(~(shares[heading].abs() > 1), f"in a column of {kind}. Correct it.")
            is_small = ~is_marked[heading] & values[heading].abs().between(0, 1, "right")
            if is_guessed and is_small.any():
                row = int(is_small.idxmax())
                raise AmbiguityError(
                    f"{self.place(row)}: {heading} is {column.text()[row]!r}, like a proportion, "
                    "in a column of percentages. Correct it.",
                    {"if it is a percentage too": {"units": "percent"}},
                )
        if scale != 1 and values.notna().any(axis=None):
            self.account.say(f"{name} was read as {kind.partition(',')[0]}.")
        return shares, scale

    def _scale(self, sizes: np.ndarray, says_percent: bool, name: str) -> float:
        """Return what to divide a measure by to get proportions: 1, 100, or the N of a count.

        It follows --units, or else the heading and the `sizes` of the values. It is NaN if there
        are none. Raises `AmbiguityError` if they leave the units in doubt.
        """
        if units := self.options.get("units"):
            if units.startswith("count:"):
                return int(units.removeprefix("count:"))
            return 100 if units == "percent" else 1
        if not len(sizes):
            return np.nan
        # By most of the values, so that one slip cannot change the units.
        are_large = 2 * (sizes > 1).sum() > (sizes > 0).sum()
        choices: dict[str, ReadOptions] = {"for percentages": {"units": "percent"}}
        if says_percent and 0 < sizes.max() <= 1:
            question = f"{name} is headed as percentages, but is never over 1."
            choices["for proportions"] = {"units": "proportion"}
        elif says_percent or (are_large and sizes.max() > _LARGEST_COUNT):
            return 100
        elif are_large:
            question = f"{name} goes up to {sizes.max():g}, and could be counts or percentages."
            choices["for counts out of N"] = {"units": "count:N"}
        else:
            return 1
        raise AmbiguityError(f"{self.account.source}: {question}", choices)


class Column:
    """One column of an `InputTable`. Each method returns a Series with the table's index."""

    def __init__(self, table: InputTable, heading: str) -> None:
        self.table, self.heading = table, heading

    @property
    def _cells(self) -> pd.Series:
        """The column's cells, before they are read as text or numbers."""
        return self.table.cells[self.heading]

    @property
    def is_headed_percent(self) -> bool:
        """Whether the heading says that its numbers are percentages."""
        return bool(re.search(r"%|percent|pct", self.heading, re.IGNORECASE))

    def text(self) -> pd.Series:
        """Return the cells as text, with "" for an empty one. A spreadsheet's error is refused."""
        cells = self._cells
        if holds_numbers(cells):
            return map_distinct(cells, lambda value: "" if pd.isna(value) else f"{value:.15g}")
        errors = [text for text in cells.unique() if _SPREADSHEET_ERROR.fullmatch(text)]
        if errors:
            row = int(cells.isin(errors).idxmax())
            problem = f"is {cells[row]}, a spreadsheet's error. Correct it."
            if cells[row] == "#FORMULA!":
                problem = "is a formula with no stored value. Open the workbook and save it."
            raise self.table.error(row, f"{self.heading} {problem}", self.heading)
        return cells

    def labels(self, missing: Iterable[str] = MISSING) -> pd.Series:
        """Return names, such as IDs or levels, each as it was first spelled. Missing is None.

        `p1` is `P1` and `1.0` is `1`, but `007` is not `7`. Refuses a long number that a
        spreadsheet has rounded.
        """
        first: dict[str, str] = {}
        absent = set(missing)

        def label(text: str) -> str | None:
            """Return the first spelling that was met of this name, or None if it is missing."""
            if text in absent:
                return None
            text = re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text)
            key = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
            key = re.sub(r"(?<=[^\W\d])\.$", "", key)  # a full stop after a word
            return first.setdefault(key, text)

        texts = self.text()
        if rounded := [text for text in texts.unique() if _ROUNDED_ID.fullmatch(text)]:
            self.require(~texts.isin(rounded), "a long number that a spreadsheet has rounded.")
        return map_distinct(texts, label)

    def numbers(self, strict: bool = True) -> pd.Series:
        """Return the cells as floats, without any % sign. Missing ones are NaN.

        Other text is refused, or is NaN too if `strict` is false.
        """
        if holds_numbers(self._cells):
            values = self._cells.astype(float)
            is_sound = ~np.isinf(values)
        else:
            codes, texts = pd.factorize(self.text().to_numpy())
            is_missing = np.array([text.casefold() in _MISSING_NUMBER for text in texts], bool)
            parsed = np.full(len(texts), np.nan)
            parsed[~is_missing] = self._parse([*map(without_percent, texts[~is_missing])])
            values = pd.Series(parsed[codes], self._cells.index)
            is_sound = np.isfinite(values) | is_missing[codes]
        if strict:
            self.require(is_sound, "not a number. Correct it.")
        return values if strict else values.where(is_sound)

    def truths(self) -> pd.Series:
        """Return the cells as 1.0 for true, yes or 1, and 0.0 for false, no or 0.

        Their initials, and those words in French and German, count too. Missing cells are NaN, and
        any other is refused.
        """
        labels = self.labels()
        values = map_distinct(labels, lambda text: _TRUTHS.get(str(text).casefold(), np.nan))
        self.require(
            values.notna() | labels.isna(), "neither true nor false. Write 1 or 0, or yes or no."
        )
        return values.astype(float)

    def has_percent(self) -> pd.Series:
        """Return whether each cell ends with a % sign."""
        if holds_numbers(self._cells):
            return pd.Series(False, self._cells.index)
        return map_distinct(self._cells, lambda text: text.endswith("%")).astype(bool)

    def require(self, is_sound: pd.Series, problem: str) -> None:
        """Raise an `InputError` for the first cell at which `is_sound` is false.

        Its message is "FILE, row 4: HEADING is 'x', `problem`".
        """
        if not is_sound.all():
            row = int(is_sound.astype(bool).idxmin())
            cell = self.text()[row][:40]
            raise self.table.error(row, f"{self.heading} is {cell!r}, {problem}", self.heading)

    def _parse(self, texts: list[str]) -> list[float | None]:
        """Read texts as numbers, with None for one that is no number.

        The decimal mark is the one that they show, or else the user's or the file's. Raises
        `AmbiguityError` if a number can be read in two ways.
        """
        given = self.table.options.get("decimal")
        marks = decimal_marks(texts)
        if not (marks or given or any("," in text for text in texts) or may_be_thousands(texts)):
            marks = {sheet.decimal or "" for sheet in self.table.sheets.values()}
        mark = marks.pop() if len(marks) == 1 else given
        values = []
        for text in texts:
            value = parse_number(text, mark or "point")
            if value is None or not mark:
                other = parse_number(text, "point" if mark == "comma" else "comma")
                if value is not None and other is not None and value != other:
                    raise self._either_mark(text, value, other)
                value = other if value is None else value
            values.append(value)
        return values

    def _either_mark(self, text: str, with_point: float, with_comma: float) -> AmbiguityError:
        """Return the error that asks whether a number has a decimal point or a decimal comma."""
        row = int((map_distinct(self._cells, without_percent) == text).idxmax())
        return AmbiguityError(
            f"{self.table.place(row)}: {self.heading} is {text!r}, which can be read in two ways.",
            {
                f"to read it as {with_point:.15g}": {"decimal": "point"},
                f"to read it as {with_comma:.15g}": {"decimal": "comma"},
            },
        )


def holds_numbers(cells: pd.Series) -> bool:
    """Whether a column of `cells` was parsed as numbers. The others hold text."""
    return cells.dtype.kind in "iuf"


def map_distinct(cells: pd.Series, function: Callable[[Any], Any]) -> pd.Series:
    """Apply a function to each cell, calling it once for each distinct value, in their order."""
    codes, values = pd.factorize(cells.to_numpy(), use_na_sentinel=False)
    results = np.fromiter(map(function, values), object, len(values))
    return pd.Series(results[codes], cells.index, dtype=object)
