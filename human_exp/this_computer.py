"""What this computer keeps outside any study, in the user's state folder."""

import platform
import re
from contextlib import suppress
from pathlib import Path

import platformdirs

from engine.files.atomic import write_text


def name() -> str:
    """Return this computer's name in studies: its host name when that was first asked for.

    The name is stored, because a Mac's host name changes with the network.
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
    """Return a computer's name in a form that can be part of a file's name."""
    return re.sub(r"[^\w-]", "-", computer).casefold()[:60]


def rescue_path(session: str) -> Path:
    """Return the file to which a session's log is copied while its study cannot be written."""
    return _state_folder() / f"rescued-{session}.jsonl"


def outputs_folder() -> Path:
    """Return the folder of notes on where this computer wrote each export and analysis."""
    return _state_folder() / "outputs"


def unfinished_fits_folder() -> Path:
    """Return where interrupted fits keep the work that they will go on from."""
    return _state_folder() / "unfinished-fits"


def _state_folder() -> Path:
    """Return the user's state folder for RSRN Lab."""
    return platformdirs.user_state_path("rsrn-lab", appauthor=False)
