"""Participants' IDs. They are text: 007 is not 7, but p1 is P1."""

import hashlib
import re
import unicodedata

from human_exp.errors import StudyError


def checked(participant: str) -> str:
    """The ID as it is recorded. What is allowed can be neither a path nor a formula."""
    text = unicodedata.normalize("NFKC", participant).strip()
    if not re.fullmatch(r"[^\W_][\w-]{0,39}", text):
        raise StudyError(
            f"{participant!r:.60} cannot be an ID. Use up to 40 letters, digits, - and _, "
            "starting with a letter or digit."
        )
    return text


def key(participant: str) -> str:
    """The same for every spelling of one ID."""
    return checked(participant).casefold()


def file_name(participant: str) -> str:
    return f"sub-{key(participant)}.jsonl"  # the prefix keeps clear of Windows's CON and NUL


def token(participant: str) -> str:
    """Lets a ledger recognise a withdrawn ID without spelling it out."""
    return hashlib.sha256(key(participant).encode()).hexdigest()
