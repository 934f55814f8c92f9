"""Options that several commands share."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from engine.errors import InputError

if TYPE_CHECKING:
    from engine.files.account import Account

OutOption = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="By default a folder under results/.")
]
WorkersOption = Annotated[
    int | None, typer.Option("--workers", metavar="N", help="Processes; by default one per core.")
]
SchedulerOption = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting of the model.")
]

_READ_OPTIONS = {
    "column": (list[str], "ROLE=HEADING", "Give a column its role, or the role ignore."),
    "fill": (list[str], "ROLE=VALUE", "Give every row this value, for a column that is absent."),
    "sheet": (list[str], "NAME", "Read this sheet of a workbook, or all."),
    "encoding": (str, "NAME", "Of a text file, such as windows-1251."),
    "units": (str, "UNITS", "Of scores or means: proportion, percent or count:N."),
    "decimal": (str, "MARK", "The decimal mark, point or comma, where either is possible."),
    "header_row": (int, "N", "The row of the headings, or 0 if there is none."),
    "skip_rows": (list[str], "ROWS", "Leave out rows: 4,14-17, summaries, hidden or incomplete."),
    "keep_rows": (list[str], "ROWS", "Use rows that would be left out or asked about."),
}


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate a command with --column, --sheet and the other options for reading a user's file.

    The command gets them as its keyword parameter `reading`, a `ReadOptions`.
    """

    @wraps(command)
    def run(**arguments: Any) -> None:
        """Gather the options for reading into `reading`, and call the command.

        Refuses a --column that is not ROLE=HEADING, and a --fill that is not ROLE=VALUE.
        """
        given = {name: arguments.pop(name) for name in _READ_OPTIONS}
        reading = {name: value for name, value in given.items() if value not in (None, [])}
        for text in reading.pop("column", []):
            role, _, heading = map(str.strip, text.partition("="))
            if not (role and heading):
                raise InputError(f"--column takes ROLE=HEADING, not {text!r}.")
            reading.setdefault("columns", {}).setdefault(role.lower(), []).append(heading)
        for text in reading.pop("fill", []):
            role, equals, value = map(str.strip, text.partition("="))
            if not (role and equals):
                raise InputError(f"--fill takes ROLE=VALUE, not {text!r}.")
            reading.setdefault("fill", {})[role.lower()] = value
        command(**arguments, reading=reading)

    parameters = dict(inspect.signature(command).parameters)
    del parameters["reading"]
    for name, (kind, metavar, meaning) in _READ_OPTIONS.items():
        option = typer.Option(metavar=metavar, help=meaning, rich_help_panel="Reading your file")
        annotation: Any = Annotated[kind | None, option]
        parameters[name] = inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
        )
    run.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return run


def show_account(account: "Account | None") -> None:
    """Print on stderr the account of how a user's file was read, if there is one."""
    if account:
        print(account, end="\n\n", file=sys.stderr, flush=True)


TrustOption = Annotated[
    bool, typer.Option("--trust", help="Run the Python files that are named as plugins.")
]
PluginOption = Annotated[
    list[str] | None,
    typer.Option(
        "--plugin", metavar="FILE.py", help="Your own contenders or methods. It needs --trust."
    ),
]


def set_and_swept(
    settings: list[str] | None, sweep: list[str] | None
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Parse --set's `KEY=VALUE` and --sweep's `KEY=A,B,C` texts.

    Returns the value of each set key, and the list of values of each swept key, all as text.
    Refuses a malformed text, and a key that is given to both.
    """
    fixed, swept = _assignments("--set", settings), _assignments("--sweep", sweep)
    if twice := sorted(fixed.keys() & swept.keys()):
        raise InputError(f"{twice[0]} is given to both --set and --sweep. Keep one.")
    return fixed, {key: [value.strip() for value in text.split(",")] for key, text in swept.items()}


def _assignments(option: str, texts: list[str] | None) -> dict[str, str]:
    """Parse an option's `KEY=VALUE` texts into a dictionary. A "-" in a key becomes "_".

    Refuses a text with no key or no value.
    """
    pairs = {}
    for text in texts or []:
        key, equals, value = map(str.strip, text.partition("="))
        if not (key and equals and value):
            raise InputError(f"{option} takes KEY=VALUE, not {text!r}.")
        pairs[key.replace("-", "_")] = value
    return pairs
