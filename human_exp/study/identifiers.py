"""Participants' IDs. They are text: 007 is not 7, but p1 is P1."""

import hashlib
import re
import unicodedata
from functools import lru_cache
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
    """Return a few bits of an ID's hash: enough to raise a question, too few to tell the ID."""
    return shortened(_whole_hash(participant))


@lru_cache(maxsize=20_000)
def tokens(participant: str) -> frozenset[str]:
    """What a ledger may have for this ID: its token or, in format 1, the whole hash."""
    return frozenset([token(participant), _whole_hash(participant)])


def shortened(hexadecimal: str) -> str:
    """Keep the first ten bits, so that one ID in 1,024 has the same token."""
    return f"{int(hexadecimal[:3], 16) & 0xFFC:03x}"


def file_name(participant: str) -> str:
    return f"sub-{folded(checked(participant))}.jsonl"  # the prefix avoids Windows's CON and NUL


def in_file_name(path: Path) -> str | None:
    """The ID that a file is named after, whatever a copying program has added to the name."""
    found = re.search(f"sub-({_ID})", unicodedata.normalize("NFKC", path.name))
    return found[1] if found else None


def _whole_hash(participant: str) -> str:
    return hashlib.sha256(folded(participant).encode(errors="replace")).hexdigest()
