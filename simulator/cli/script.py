"""`rsrn python`, which runs a user's script with the Python that the program has."""

import runpy
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

from engine.errors import InputError


def python(
    script: Annotated[Path, typer.Argument(metavar="FILE.py", help="Your script.")],
    arguments: Annotated[list[str] | None, typer.Argument(help="For the script.")] = None,
) -> None:
    """Run a script of yours with this program's Python.

    It can import engine, analysis and human_exp, the libraries that they use, such as NumPy and
    pandas, and the modules beside it.
    """
    if not script.is_file():
        raise InputError(f"There is no Python file {script}.")
    file = script.resolve()
    sys.argv = [str(file), *(arguments or [])]
    sys.path.insert(0, str(file.parent))  # an installer's Python is isolated, and would not
    try:
        runpy.run_path(str(file), run_name="__main__")
    except Exception as error:
        stack = error.__traceback__
        while stack and stack.tb_frame.f_code.co_filename != str(file):
            stack = stack.tb_next
        traceback.print_exception(type(error), error, stack)
        raise typer.Exit(1) from None
