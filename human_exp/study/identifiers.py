"""Participants' IDs. They are text: 007 is not 7, but p1 is P1."""

import hashlib
import re
import unicodedata
from functools import lru_cache
from pathlib import Path

from engine.errors import InputError

_ID = r"[^\W_][\w-]{0,39}"


def checked(participant: str) -> str:
    """Return an ID with its Unicode normalised and outer spaces removed, or refuse it.

    It must be up to 40 letters, digits, - and _, and start with a letter or a digit. So it can be
    neither a path nor a formula.
    """
    text = unicodedata.normalize("NFKC", participant).strip()
    if not re.fullmatch(_ID, text):
        raise InputError(
            f"{participant!r:.60} cannot be an ID. Use up to 40 letters, digits, - and _, "
            "starting with a letter or digit."
        )
    return text


def folded(text: str) -> str:
    """Return an ID or a file's name in a form that ignores case and how accents are encoded."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def token(participant: str) -> str:
    """Return ten bits of an ID's hash, as three hexadecimal digits.

    That is enough to suspect that an ID was withdrawn, and too little to tell which ID it was.
    """
    return shortened(_whole_hash(participant))


@lru_cache(maxsize=20_000)
def tokens(participant: str) -> frozenset[str]:
    """Return both hashes that a ledger may have of an ID: the ten-bit one, and the whole one."""
    return frozenset([token(participant), _whole_hash(participant)])


def shortened(hexadecimal: str) -> str:
    """Return a hash's first ten bits as three hexadecimal digits, which one ID in 1,024 shares."""
    return f"{int(hexadecimal[:3], 16) & 0xFFC:03x}"


def file_name(participant: str) -> str:
    """Return the name of an ID's log and record, such as sub-p1.jsonl. Refuses an invalid ID."""
    return f"sub-{folded(checked(participant))}.jsonl"  # the prefix avoids Windows's CON and NUL


def in_file_name(path: Path) -> str | None:
    """Return the ID that a file is named after, whatever was added to the name, or None."""
    found = re.search(f"sub-({_ID})", unicodedata.normalize("NFKC", path.name))
    return found[1] if found else None


def _whole_hash(participant: str) -> str:
    """Return the SHA-256 hash of an ID, whatever its case."""
    return hashlib.sha256(folded(participant).encode(errors="replace")).hexdigest()
