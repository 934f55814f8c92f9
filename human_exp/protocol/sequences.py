"""A sequence is text: characters run together, as in W5NGP, or words with spaces between."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

MAX_ITEMS, MAX_WORD = 50, 20


def items_of(sequence: str) -> list[str]:
    return sequence.split() if is_words(sequence) else list(sequence)


def is_words(sequence: str) -> bool:
    return " " in sequence


def tidied(text: str) -> str:
    """The sequence in capitals.

    Spaces separate words, unless every one of them is a single character.
    """
    tokens = text.upper().split()
    sequence = (" " if any(len(token) > 1 for token in tokens) else "").join(tokens)
    items = items_of(sequence)
    if not (2 <= len(items) <= MAX_ITEMS and all(item.isalnum() for item in items)):
        raise ValueError(
            f"should be 2 to {MAX_ITEMS} letters and digits, or as many words with spaces between"
        )
    if any(len(item) > MAX_WORD for item in items):
        raise ValueError(f"should have words of at most {MAX_WORD} letters")
    return sequence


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
