"""`rsrn` alone or with a file, which opens the window."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from engine.errors import InputError

_WAYS_TO_A_SCREEN = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"


def open_file(
    file: Annotated[Path, typer.Argument(help="A saved run, simulation, material or study.")],
) -> None:
    """Open the window on a file. `rsrn FILE` is the same.

    A file that does not exist is refused.
    """
    if not file.exists():
        raise InputError(f"{file}: No such file.")
    open_window(file.absolute())


def open_window(file: Path | None = None) -> None:
    """Run the window, and exit with its status. Refuses if Linux has no display."""
    if sys.platform == "linux" and not any(map(os.environ.get, _WAYS_TO_A_SCREEN)):
        raise InputError(
            "There is no display to open the window on. The commands need none: see `rsrn --help`."
        )
    from simulator.window.application import run

    raise typer.Exit(run(file))
