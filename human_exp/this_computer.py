"""What this computer keeps outside any study, in the user's state folder."""

import platform
import re
from contextlib import suppress
from pathlib import Path

import platformdirs

from engine.files.atomic import write_text


def name() -> str:
    """Return this computer's name in studies: its host name when that was first asked for.

    The first call saves the name in the user's state folder, because a Mac's host name changes with
    the network.
    """
    path = _state_folder() / "computer-name.txt"
    with suppress(OSError):
        if kept := path.read_text(encoding="utf-8", errors="replace").strip():
            return safe_name(kept)
    host = safe_name(platform.node().partition(".")[0])
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, host)
    return host


def safe_name(computer: str) -> str:
    """Return a computer's name in lower case, with - for signs, cut to 60 characters."""
    return re.sub(r"[^\w-]", "-", computer).casefold()[:60]


def rescue_path(session: str) -> Path:
    """Return the path for an emergency copy of a session's log, in the user's state folder.

    The copy is made while the study's own folder cannot be written.
    """
    return _state_folder() / f"rescued-{session}.jsonl"


def outputs_folder() -> Path:
    """Return the folder of notes on where this computer wrote each export and analysis."""
    return _state_folder() / "outputs"


def unfinished_fits_folder() -> Path:
    """Return the folder in which an interrupted fit of a model keeps its progress."""
    return _state_folder() / "unfinished-fits"


def _state_folder() -> Path:
    """Return the user's state folder for RSRN Lab."""
    return platformdirs.user_state_path("rsrn-lab", appauthor=False)
