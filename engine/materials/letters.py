"""Words whose letters are coded by their own shapes, so that one can see what is remembered."""

import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import numpy as np

from engine.errors import InputError

SHAPE = 10, 10
MAX_WORDS, MAX_LETTERS = 6, 16


@cache
def capitals() -> dict[str, np.ndarray]:
    """Return the code of each letter from A to Z: its 10 × 10 shape, as a flat array."""
    _, *bands = Path(__file__).with_name("capitals.txt").read_text(encoding="utf-8").split("\n\n")
    shapes = (
        rows for band in bands for rows in zip(*map(str.split, band.splitlines()), strict=True)
    )
    codes = (np.array([mark == "#" for mark in "".join(rows)], np.float32) for rows in shapes)
    return dict(zip(ascii_uppercase, codes, strict=True))


def in_capitals(text: str) -> str:
    """Return the text in capitals, without accents, since only A to Z have shapes."""
    return "".join(
        letter
        for letter in unicodedata.normalize("NFD", text.upper())
        if not unicodedata.combining(letter)
    )


def fields(words: Iterable[str]) -> dict[str, Any]:
    """Return the fields of a simulation in which each word is a material, coded by its letters.

    Raises `InputError` unless there are 1 to 6 words of 2 to 16 letters from A to Z, and each
    starts with a different letter.
    """
    spelled = [in_capitals(str(word)) for word in words]
    if not 1 <= len(spelled) <= MAX_WORDS:
        raise InputError(f"Give from 1 to {MAX_WORDS} words.")
    for at, word in enumerate(spelled):
        if not (2 <= len(word) <= MAX_LETTERS and set(word) <= capitals().keys()):
            raise InputError(
                f"{word[:30]!r} is not a word of 2 to {MAX_LETTERS} letters from A to Z."
            )
        for earlier in spelled[:at]:
            if earlier[0] == word[0]:
                raise InputError(
                    f"{earlier} and {word} start alike, and a word is recalled from its first "
                    "letter. Change one of them."
                )
    return {
        "picture": SHAPE,
        "materials": {word: [list(word)] for word in spelled},
        "codes": {letter: capitals()[letter] for word in spelled for letter in word},
    }
