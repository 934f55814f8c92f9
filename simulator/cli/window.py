"""`rsrn` alone, which opens the window."""

import os
import sys

import typer

from engine.errors import InputError

_WAYS_TO_A_SCREEN = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"


def open_window(context: typer.Context) -> None:
    if context.invoked_subcommand:
        return
    if sys.platform == "linux" and not any(map(os.environ.get, _WAYS_TO_A_SCREEN)):
        raise InputError(
            "There is no display to open the window on. The commands need none: see `rsrn --help`."
        )
    from simulator.window.application import run

    raise typer.Exit(run())
