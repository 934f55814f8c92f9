"""The options with which a user says how to read a file, the same for every command and Python."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypedDict, cast

from engine.errors import InputError, unknown

IGNORE = "ignore"  # the role of a column that is left out
ALL_SHEETS = "all"


class ReadOptions(TypedDict, total=False):
    """How to read a user's file. A plain file needs none of these.

    Parameters
    ----------
    columns : mapping of str to str or list of str
        The heading or headings of each role, as in ``{"participant": "Ssn", "ignore": ["age"]}``.
        ``"T1..T4"`` stands for those two columns and all between them.
    fill : mapping of str to str
        The value in every row of a role that has no column, as in ``{"options": "L|R"}``.
    sheet : str or list of str
        The sheets of a workbook to read as one table, or ``"all"`` for the visible ones.
    encoding : str
        Of a text file, such as ``"windows-1251"``.
    units : "proportion", "percent" or "count:N"
        Of scores and means that have no % sign. A count is out of N.
    decimal : "point" or "comma"
        The decimal mark, where a number such as 3,200 could have either.
    header_row : int
        The row that holds the headings, or 0 if none does.
    skip_rows, keep_rows : str or list of str
        Rows to leave out, and doubtful rows to use: numbers such as ``"14"`` or ``"14-17"``, or
        the kind of row that a refusal names, such as ``"summaries"``.
    """

    columns: Mapping[str, str | Sequence[str]]
    fill: Mapping[str, str]
    sheet: str | Sequence[str]
    encoding: str
    units: str
    decimal: str
    header_row: int
    skip_rows: str | Sequence[str]
    keep_rows: str | Sequence[str]


class AmbiguityError(InputError):
    """A file can be read in several ways, and the user must choose.

    Parameters
    ----------
    question : str
        What is in doubt.
    choices : mapping of str to ReadOptions
        For each answer, the options to read the file with. Both are kept as attributes.
    """

    def __init__(self, question: str, choices: Mapping[str, ReadOptions]) -> None:
        """Make a message of the question, followed by each choice as flags for a command."""
        self.question, self.choices = question, dict(choices)
        offers = [f"{as_flags(options)} {meaning}" for meaning, options in choices.items()]
        start = "Or add" if len(offers) == 1 else "Add"
        super().__init__(f"{question} {start} {', or '.join(offers)}.")

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it by its own arguments, so that it can come back from a worker."""
        return type(self), (self.question, self.choices)


def as_list(value: str | int | Sequence[str] | None) -> list[str]:
    """Return the value or values of a repeatable option as a list of text. None gives []."""
    if value is None:
        return []
    return [str(value)] if isinstance(value, str | int) else [str(item) for item in value]


def check_options(options: ReadOptions) -> None:
    """Refuse an option that does not exist, or a value that it cannot have."""
    for name in options:
        if name not in ReadOptions.__annotations__:
            raise unknown("option for reading", name, ReadOptions.__annotations__)
    if not isinstance(options.get("columns", {}), Mapping):
        raise InputError('columns gives each role a heading, as in {"participant": "Ssn"}.')
    if not isinstance(options.get("fill", {}), Mapping):
        raise InputError('fill gives each role a value, as in {"taught": "yes"}.')
    units = options.get("units", "percent")
    if not re.fullmatch(r"proportion|percent|count:[1-9]\d{0,8}", units):
        raise InputError(
            f"--units is proportion, percent or count:N, such as count:16, not {units!r}."
        )
    if options.get("decimal", "point") not in ("point", "comma"):
        raise InputError(f"--decimal is point or comma, not {options['decimal']!r}.")
    if not str(options.get("header_row", 0)).isdecimal():
        raise InputError("--header-row is the number of a row, or 0 if there is no header.")


def refuse_options(options: ReadOptions, names: Collection[str], why: str) -> None:
    """Raise `InputError` if any of the named options was given, since it would do nothing.

    `why` starts the message, as in "data.csv is not a workbook".
    """
    unused = {name: value for name, value in options.items() if name in names}
    if unused:
        raise InputError(
            f"{why}, so {as_flags(cast(ReadOptions, unused))} does nothing. Remove it."
        )


def combined(first: ReadOptions, second: ReadOptions) -> ReadOptions:
    """Return the options that result when `second` is added to a command that has `first`.

    Sheets, rows, filled roles and each role's columns are joined. Otherwise `second` wins.
    """
    options: dict[str, Any] = {**first, **second}
    for name in "sheet", "skip_rows", "keep_rows":
        if name in first and name in second:
            options[name] = _union(cast(Any, first)[name], options[name])
    if "fill" in first and "fill" in second:
        options["fill"] = {**first["fill"], **second["fill"]}
    if "columns" in first and "columns" in second:
        old, new = first["columns"], second["columns"]
        options["columns"] = {role: _union(old.get(role), new.get(role)) for role in {**old, **new}}
    return cast(ReadOptions, options)


def as_flags(options: ReadOptions) -> str:
    """Return the options as they are typed after a command."""
    flags = []
    for name, value in cast(dict[str, Any], options).items():
        if name == "columns":
            pairs = (f"{role}={heading}" for role in value for heading in as_list(value[role]))
            flags += [f"--column {quoted(pair)}" for pair in pairs]
        elif name == "fill":
            flags += [f"--fill {quoted(f'{role}={text}')}" for role, text in value.items()]
        else:
            flags += [f"--{name.replace('_', '-')} {quoted(item)}" for item in as_list(value)]
    return " ".join(flags)


def quoted(argument: str) -> str:
    """Quote a command's argument if it needs that.

    Double quotes, which every shell knows, are used where they are safe.
    """
    if re.fullmatch(r"[\w.:=/+-]+", argument):
        return argument
    if re.search(r'["$`\\!]', argument):
        return "'" + argument.replace("'", "'\"'\"'") + "'"
    return f'"{argument}"'


def _union(first: Any, second: Any) -> list[str]:
    """Return the values of two repeatable options as one list, each once."""
    return list(dict.fromkeys(as_list(first) + as_list(second)))
