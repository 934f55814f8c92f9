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


def assignments(option: str, texts: list[str] | None) -> dict[str, str]:
    """Each `KEY=VALUE` given to an option."""
    pairs = {}
    for text in texts or []:
        key, equals, value = map(str.strip, text.partition("="))
        if not (key and equals and value):
            raise InputError(f"{option} takes KEY=VALUE, not {text!r}.")
        pairs[key.replace("-", "_")] = value
    return pairs


def swept_values(option: str, texts: list[str] | None) -> dict[str, list[str]]:
    """Each `KEY=A,B,C` given to an option."""
    pairs = assignments(option, texts).items()
    return {key: [value.strip() for value in values.split(",")] for key, values in pairs}
