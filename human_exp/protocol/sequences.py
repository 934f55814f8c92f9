"""A sequence is text: characters run together, as in W5NGP, or words with spaces between."""

import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

MAX_ITEMS, MAX_WORD = 50, 40


def items_of(sequence: str) -> list[str]:
    return sequence.split() if is_words(sequence) else list(sequence)


def is_words(sequence: str) -> bool:
    return " " in sequence


def tidied(text: str) -> str:
    """Return the sequence as it is stored. Words keep their case, and characters are capitals.

    Spaces separate words, unless every one of them is a single character.
    """
    tokens = unicodedata.normalize("NFC", text).split()
    if tokens[1:] and any(len(token) > 1 for token in tokens):
        sequence = " ".join(tokens)
        is_valid = sequence.isprintable()
    else:
        sequence = "".join(map(_capital, "".join(tokens)))
        is_valid = sequence.isalnum()
    items = items_of(sequence)
    if not (is_valid and 2 <= len(items) <= MAX_ITEMS):
        raise ValueError(
            f"should be 2 to {MAX_ITEMS} letters and digits, or as many words with spaces between"
        )
    if any(len(item) > MAX_WORD for item in items):
        raise ValueError(f"should have words of at most {MAX_WORD} letters")
    return sequence


def _capital(character: str) -> str:
    """Letters such as ß and ı are kept, since their capitals would read as other letters."""
    return character.upper() if character.upper().lower() == character else character


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _not_too_many(sequences: tuple[str, ...]) -> tuple[str, ...]:
    if not 1 <= len(sequences) <= 30:
        raise ValueError("should have 1 to 30 sequences")
    return sequences


Material = Annotated[
    tuple[Annotated[str, AfterValidator(tidied)], ...],
    BeforeValidator(_as_list),
    AfterValidator(_not_too_many),
]
