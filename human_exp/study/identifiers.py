"""Participants' IDs. They are text: 007 is not 7, but p1 is P1."""

import hashlib
import re
import unicodedata
from pathlib import Path

from engine.errors import InputError

_ID = r"[^\W_][\w-]{0,39}"


def checked(participant: str) -> str:
    """The ID as it is recorded. What is allowed can be neither a path nor a formula."""
    text = unicodedata.normalize("NFKC", participant).strip()
    if not re.fullmatch(_ID, text):
        raise InputError(
            f"{participant!r:.60} cannot be an ID. Use up to 40 letters, digits, - and _, "
            "starting with a letter or digit."
        )
    return text


def folded(text: str) -> str:
    """The same for every spelling of an ID or a file's name. Some disks take accents apart."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def token(participant: str) -> str:
    """Lets a ledger recognise a withdrawn ID without spelling it out."""
    return hashlib.sha256(folded(participant).encode(errors="replace")).hexdigest()


def file_name(participant: str) -> str:
    return f"sub-{folded(checked(participant))}.jsonl"  # the prefix avoids Windows's CON and NUL


def in_file_name(path: Path) -> str | None:
    """The ID that a file is named after, whatever a copying program has added to the name."""
    found = re.search(f"sub-({_ID})", unicodedata.normalize("NFKC", path.name))
    return found[1] if found else None
