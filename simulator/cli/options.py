"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from engine.errors import InputError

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


def set_and_swept(
    settings: list[str] | None, sweep: list[str] | None
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each `KEY=VALUE` given to --set, and each `KEY=A,B,C` given to --sweep."""
    fixed, swept = _assignments("--set", settings), _assignments("--sweep", sweep)
    if twice := sorted(fixed.keys() & swept.keys()):
        raise InputError(f"{twice[0]} is given to both --set and --sweep. Keep one.")
    return fixed, {key: [each.strip() for each in text.split(",")] for key, text in swept.items()}


def _assignments(option: str, texts: list[str] | None) -> dict[str, str]:
    pairs = {}
    for text in texts or []:
        key, equals, value = map(str.strip, text.partition("="))
        if not (key and equals and value):
            raise InputError(f"{option} takes KEY=VALUE, not {text!r}.")
        pairs[key.replace("-", "_")] = value
    return pairs
