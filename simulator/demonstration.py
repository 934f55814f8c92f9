"""A study of robots, with which Lab and Analysis can be tried before there is any data."""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from human_exp.dry_run import dry_run
from human_exp.protocol.reading import load_design
from human_exp.study import Study

ROBOTS = 12
_PREFIX = "rsrn-demonstration-"


def make_demonstration(progress: Callable[[int, int], None]) -> Study:
    """Return a new study in which 12 robots have sat the paper's experiment.

    Its folder is temporary, and is deleted when the program ends.
    """
    scratch = Path(tempfile.mkdtemp(prefix=_PREFIX))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    design = Study.create(scratch / "design", load_design("paper"))
    return dry_run(design, ROBOTS, scratch / "demonstration", progress=progress)


def is_demonstration(folder: Path) -> bool:
    """Return whether a study's folder was made by `make_demonstration`."""
    return folder.parent.name.startswith(_PREFIX)
