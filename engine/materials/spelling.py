"""The ways in which a simulation may spell a material's sequences."""

import re
from string import ascii_lowercase
from typing import Any

from engine.errors import InputError

_FILE_NAME = re.compile(r"\w\.(csv|tsv|txt|xlsx?|toml|json|np[yz])\s*$", re.IGNORECASE)
_SEPARATOR = re.compile(r"[\s,;]")
_MOST_SHOWN = 3


def sequences(material: str, given: Any) -> Any:
    """Turn a material, as a simulation file writes it, into a list of lists of symbols.

    It may be "a b c", "a,b,c" or "abc", or a list of those or of lists of symbols. Anything else is
    returned as it is, for the simulation to refuse. Raises `InputError` for the name of a file, and
    for a list that could be one sequence or several.
    """
    lines = [given] if isinstance(given, str) else given
    if not isinstance(lines, list | tuple):
        return lines
    for line in lines:
        if isinstance(line, str) and _FILE_NAME.search(line):
            raise InputError(
                f"Material {material}: {line!r} is the name of a file. Write its sequences here, "
                f"or run the file itself with `rsrn simulate {line}`."
            )
    if len(lines) > 1 and all(
        isinstance(line, str) and not _SEPARATOR.search(line) for line in lines
    ):
        if all(len(line) == 1 for line in lines):
            return [lines]
        if not _are_strings_of_characters(lines):
            raise _ambiguous(material, lines)
    return [symbols(line) if isinstance(line, str) else line for line in lines]


def symbols(text: str) -> list[str]:
    """Split one sequence into symbols: at spaces, or else at commas, or else into characters.

    A comma or semicolon beside spaces is dropped only if every symbol but the last has one.
    """
    words = text.split()
    if len(words) == 1:
        parts = [part for part in _SEPARATOR.split(words[0]) if part]
        return parts if len(parts) > 1 else list(words[0])
    if all(len(word) > 1 and word[-1] in ",;" for word in words[:-1]):
        return [word[:-1] for word in words[:-1]] + words[-1:]
    return words


def branches(sequences: Any) -> bool:
    """Whether two different sequences, each longer than a pair, start with the same symbol."""
    if not isinstance(sequences, list | tuple):
        return False
    distinct = {
        tuple(map(str, sequence))
        for sequence in sequences
        if isinstance(sequence, list | tuple) and len(sequence) > 2
    }
    return len({sequence[0] for sequence in distinct}) < len(distinct)


def as_text(sequence: tuple[str, ...]) -> str | list[str]:
    """Return a sequence as "a b c", or as a list if that text would not be read back the same."""
    text = " ".join(sequence)
    is_faithful = tuple(symbols(text)) == sequence and not _FILE_NAME.search(text)
    return text if is_faithful else list(sequence)


def _are_strings_of_characters(lines: Any) -> bool:
    """Whether each text is clearly a sequence of characters, as W5NGP and abc are.

    Texts such as do, C4 and dog could each be one symbol.
    """
    in_capitals = all(line.isascii() and line == line.upper() for line in lines)
    has_alphabet = any(line in ascii_lowercase for line in lines)
    return min(map(len, lines)) >= 3 and (in_capitals or has_alphabet)


def _ambiguous(material: str, lines: Any) -> InputError:
    """Make the error for a list that could be one sequence of words or several of characters."""
    shown = lines[:_MOST_SHOWN]
    more = " …" if len(lines) > _MOST_SHOWN else ""
    several = ", ".join(f'"{" ".join(line)}"' for line in shown)
    return InputError(
        f'Material {material} can be read in two ways. Write "{" ".join(shown)}{more}" for one '
        f"sequence of these symbols, or [{several}{more}] for several sequences of characters."
    )
