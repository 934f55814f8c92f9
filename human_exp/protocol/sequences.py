"""A sequence of items, as one text.

Characters run together (W5NGP), and words have spaces between them (cat pen). Where an item has a
space of its own, bars separate the items (ice cream | cone). A picture is the name of its file.
"""

import unicodedata
from collections.abc import Sequence

from engine.errors import InputError

MAX_ITEMS, MAX_WORD = 50, 40
_MAX_PATH = 200
_PICTURES = ".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".tif", ".tiff"


def items_of(sequence: str) -> list[str]:
    """Split a sequence into items: at bars if it has any, else at spaces, else into characters."""
    if "|" in sequence:
        return [item.strip() for item in sequence.split("|") if item.strip()]
    return sequence.split() if " " in sequence else list(sequence)


def is_words(sequence: str) -> bool:
    """Return whether a sequence has a space, and so is of words or pictures, not characters."""
    return " " in sequence


def is_character(item: str) -> bool:
    """Return whether an item is a digit, a capital, or a letter of a script without capitals."""
    return len(item) == 1 and item.isalnum() and not item.islower()


def is_picture(item: str) -> bool:
    """Return whether an item is the name of a picture's file."""
    return item.lower().endswith(_PICTURES)


def join_items(items: Sequence[str], as_words: bool) -> str:
    """Join items into one sequence: characters directly, and words with spaces between.

    If a word has a space of its own, bars separate them. A lone word is followed by a bar.
    """
    if not as_words:
        return "".join(items)
    if len(items) == 1:
        return f"{items[0]} |"
    return (" | " if any(" " in item for item in items) else " ").join(items)


def checked_item(text: str) -> str:
    """Return a word or a picture's path with its spaces and slashes tidied.

    Refuses one that is too long, or has a

    or a control character.
    """
    item = " ".join(unicodedata.normalize("NFC", text).split())
    if "|" in item or any(unicodedata.category(character) == "Cc" for character in item):
        raise InputError(f"the item {item!r:.60} has a | or a control character. Remove it.")
    if is_picture(item):
        item = item.replace("\\", "/").removeprefix("./")
    if len(item) > (limit := _MAX_PATH if is_picture(item) else MAX_WORD):
        raise InputError(f"the item {item!r:.60} is longer than the limit of {limit} characters.")
    return item


def normalised_sequence(text: str) -> str:
    """Return a sequence that was typed into a protocol, in its standard form.

    Words keep their case. Single characters, with or without spaces, become capitals. Refuses
    anything but 2 to 50 words, or as many letters and digits.
    """
    tokens = [checked_item(token) for token in (items_of(text) if "|" in text else text.split())]
    as_words = len(tokens) > 1 and any(len(token) > 1 for token in tokens)
    items = tokens if as_words else [_capital(character) for character in "".join(tokens)]
    if not (2 <= len(items) <= MAX_ITEMS and (as_words or "".join(items).isalnum())):
        raise InputError(
            f"{text!r:.60} should be 2 to {MAX_ITEMS} letters and digits, or as many words with "
            "spaces between."
        )
    return join_items(items, as_words)


def _capital(character: str) -> str:
    """Return a character's capital, but keep ß, ı and others whose capital is another letter's."""
    return character.upper() if character.upper().lower() == character else character
