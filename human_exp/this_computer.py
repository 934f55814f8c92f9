"""What this computer keeps outside any study, in the user's state folder."""

import platform
import re
from contextlib import suppress
from pathlib import Path

import platformdirs

from engine.files.atomic import write_text


def name() -> str:
    """The host's name when it was first asked for, since a Mac's changes with the network."""
    path = _folder() / "computer-name.txt"
    with suppress(OSError):
        if kept := path.read_text(encoding="utf-8", errors="replace").strip():
            return tidy(kept)
    host = tidy(platform.node().partition(".")[0])
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, host)
    return host


def tidy(computer: str) -> str:
    """A computer's name as part of a file's."""
    return re.sub(r"[^\w-]", "-", computer).casefold()[:60]


def rescue_path(session: str) -> Path:
    """Where a log is copied while its study cannot be written."""
    return _folder() / f"rescued-{session}.jsonl"


def outputs_folder() -> Path:
    """Where the places of the exports and analyses that were written here are noted."""
    return _folder() / "outputs"


def _folder() -> Path:
    return platformdirs.user_state_path("rsrn-lab", appauthor=False)
