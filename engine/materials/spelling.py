"""The ways in which a simulation may spell a material's sequences."""

import re
from string import ascii_lowercase
from typing import Any

from engine.errors import InputError

_FILE_NAME = re.compile(r"\w\.(csv|tsv|txt|xlsx?|toml|json|np[yz])\s*$", re.IGNORECASE)
_SEPARATOR = re.compile(r"[\s,;]")
_MOST_SHOWN = 3


def sequences(material: str, given: Any) -> Any:
    """`"a b c"`, `"a,b,c"`, `"abc"`, or a list of those or of lists of symbols.

    Anything else is returned as it is, for the simulation to refuse.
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
    if len(lines) > 1 and all(isinstance(s, str) and not _SEPARATOR.search(s) for s in lines):
        if all(len(line) == 1 for line in lines):
            return [lines]
        if not _are_strings_of_characters(lines):
            raise _ambiguous(material, lines)
    return [symbols(line) if isinstance(line, str) else line for line in lines]


def symbols(text: str) -> list[str]:
    """Commas and semicolons part the symbols only where they part them all."""
    words = text.split()
    if len(words) == 1:
        parts = [part for part in _SEPARATOR.split(words[0]) if part]
        return parts if len(parts) > 1 else list(words[0])
    if all(len(word) > 1 and word[-1] in ",;" for word in words[:-1]):
        return [word[:-1] for word in words[:-1]] + words[-1:]
    return words


def branches(sequences: Any) -> bool:
    """Whether some longer than a pair start alike and then part."""
    if not isinstance(sequences, list | tuple):
        return False
    distinct = {tuple(map(str, s)) for s in sequences if isinstance(s, list | tuple) and len(s) > 2}
    return len({each[0] for each in distinct}) < len(distinct)


def as_text(sequence: tuple[str, ...]) -> str | list[str]:
    """The shortest spelling that is read back as the same symbols."""
    text = " ".join(sequence)
    is_faithful = tuple(symbols(text)) == sequence and not _FILE_NAME.search(text)
    return text if is_faithful else list(sequence)


def _are_strings_of_characters(lines: Any) -> bool:
    """Whether they are, as W5NGP and abc are. The symbols do, C4 and dog are not."""
    in_capitals = all(line.isascii() and line == line.upper() for line in lines)
    has_alphabet = any(line in ascii_lowercase for line in lines)
    return min(map(len, lines)) >= 3 and (in_capitals or has_alphabet)


def _ambiguous(material: str, lines: Any) -> InputError:
    shown, more = lines[:_MOST_SHOWN], " …" * (len(lines) > _MOST_SHOWN)
    several = ", ".join(f'"{" ".join(line)}"' for line in shown)
    return InputError(
        f'Material {material} can be read in two ways. Write "{" ".join(shown)}{more}" for one '
        f"sequence of these symbols, or [{several}{more}] for several sequences of characters."
    )
