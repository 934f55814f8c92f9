"""Lines of text as sequences of words or of letters."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, get_args

from engine.errors import InputError, unknown
from engine.materials.sequences import MAX_MATERIALS

TextUnit = Literal["words", "letters", "typed"]
SPACE = "_"  # among letters

_SEPARATORS = re.compile(r"[\s,;]+")
_COMMENT = re.compile(r"#+(\s|$)")
_DASHES = re.compile(r"[—–]|--+|\.\.\.|…")
_PUNCTUATION = ".,;:!?¡¿\"'“”„‘’«»‹›()-。、，！？"


class Material(NamedTuple):
    """A user's sequences, by the name of the list in which they are learned."""

    sequences: Mapping[str, list[list[str]]]
    codes: Mapping[str, Any] = {}  # the vectors of the symbols that have their own
    settings: Mapping[str, Any] = {}  # the kind and size of network that they call for


class ReadText(NamedTuple):
    """The sequences of a text, and notes on how it was read."""

    sequences: list[list[str]]
    notes: list[str]

    def as_material(self) -> Material:
        """Make each sequence a material of its own, called "line 1", "line 2" and so on."""
        return Material({f"line {n}": [symbols] for n, symbols in enumerate(self.sequences, 1)})


def is_comment(start: str) -> bool:
    """Whether a line that starts like this is a comment: # signs, then a space or nothing."""
    return bool(_COMMENT.match(start))


def collect_rows(rows: Iterable[tuple[int, list[str]]]) -> dict[int, list[str]]:
    """Return (number, cells) rows as a dict. Raises `InputError` early if there are too many."""
    kept, sequences = {}, 0
    for line, cells in rows:
        kept[line] = cells
        sequences += not is_comment(cells[0])
        if sequences > 20 * MAX_MATERIALS:  # with room for rows that the user leaves out
            raise InputError(f"There are over {MAX_MATERIALS} sequences, the limit.")
    return kept


def read_lines(lines: Iterable[tuple[int, str]], unit: TextUnit | None = None) -> ReadText:
    """Turn numbered lines of text into sequences of words, letters or symbols as typed.

    Without a `unit`, prose is read as words, and anything else as typed. Comments are left out. As
    words or letters, a title and punctuation are left out too, and a line of one symbol is joined
    to its neighbour; the notes say so. As typed, a title or such a line is refused.
    """
    if unit not in (None, *get_args(TextUnit)):
        raise unknown("way to read text", str(unit), get_args(TextUnit))
    worded, comments = _without_comments(
        (line, _SEPARATORS.sub(" ", text).split()) for line, text in lines
    )
    if unit is None:
        unit = "words" if _is_prose(worded) else "typed"
    if unit == "typed":
        has_words = any(len(words) > 1 for words in worded.values())
        typed = {line: words if has_words else list(words[0]) for line, words in worded.items()}
        return _as_typed(typed, comments, has_words)

    notes = []
    if title := _find_title(worded, comments):
        notes.append(f"Line {title} is taken for a title, and left out.")
        del worded[title]
    bare = {line: _without_punctuation(words) for line, words in worded.items()}
    if unit == "letters":
        spelled = {line: _letters(SPACE.join(words).lower()) for line, words in bare.items()}
        notes.append(f"It is read as small letters, without punctuation, with {SPACE} for a space.")
    else:
        spelled = _in_one_case(bare)
        if spelled != worded:
            notes.append("Punctuation is left out, and capitals make no new word.")
    sequences: list[list[str]] = []
    for line, symbols in spelled.items():
        if symbols and sequences and 1 in (len(symbols), len(sequences[-1])):
            sequences[-1] += symbols
            notes.append(f"Line {line} is joined to the one before, since one word is no sequence.")
        elif symbols:
            sequences.append(symbols)
    return ReadText(sequences, notes)


def read_cells(rows: Iterable[tuple[int, list[str]]]) -> ReadText:
    """Turn the numbered rows of a spreadsheet into sequences, with a symbol in each cell.

    Comments are left out. Refuses a row of one cell, and a first row that looks like a title.
    """
    symbols = ((line, [" ".join(cell.split()) for cell in cells]) for line, cells in rows)
    return _as_typed(*_without_comments(symbols), has_words=True)


def _without_comments(
    lines: Iterable[tuple[int, list[str]]],
) -> tuple[dict[int, list[str]], set[int]]:
    """Return the lines that have words, by their numbers, and the numbers of the comments.

    Raises `InputError` if there are more sequences than the limit.
    """
    kept, comments = {}, set()
    for line, words in lines:
        if words and is_comment(words[0]):
            comments.add(line)
        elif words:
            kept[line] = words
        if len(kept) > MAX_MATERIALS:
            raise InputError(f"There are over {MAX_MATERIALS} sequences, the limit.")
    return kept, comments


def _as_typed(lines: dict[int, list[str]], comments: set[int], has_words: bool) -> ReadText:
    """Take each line's symbols unchanged as a sequence.

    Raises `InputError` for a line of one symbol, and for a first line that looks like a title.
    `has_words` says that the lines were cut at separators, which the message then explains.
    """
    for line, symbols in lines.items():
        if len(symbols) < 2:
            why = " (other lines have separators, so this is read as one word)" if has_words else ""
            raise InputError(
                f"Line {line} has only the symbol {symbols[0][:40]!r}{why}. A sequence needs a cue "
                "and at least one item."
            )
    if title := _find_title(lines, comments):
        raise InputError(
            f"Line {title} stands apart, like a title. Put '# ' first to leave it out, or remove "
            "the empty line after it to learn it."
        )
    return ReadText(list(lines.values()), [])


def _is_prose(lines: dict[int, list[str]]) -> bool:
    """Whether lines have three words or more on average, and most words are made of letters."""
    words = [word.strip(_PUNCTUATION) for line in lines.values() for word in line]
    plain = sum(len(word) > 1 and word.isalpha() for word in words)
    return len(words) >= 3 * len(lines) and plain > 0.6 * len(words)


def _without_punctuation(words: list[str]) -> list[str]:
    """Strip punctuation from around the words, split them at dashes, and drop empty ones."""
    parted = _DASHES.sub(" ", " ".join(words)).replace("’", "'").split()
    return [bare for word in parted if (bare := word.strip(_PUNCTUATION))]


def _letters(text: str) -> list[str]:
    """Split a text into letters, each with the accents and other marks that stand on it.

    Apostrophes are left out.
    """
    letters: list[str] = []
    for character in text:
        if letters and unicodedata.category(character).startswith("M"):
            letters[-1] += character
        elif character != "'":
            letters.append(character)
    return letters


def _in_one_case(lines: dict[int, list[str]]) -> dict[int, list[str]]:
    """Return the lines with one spelling for words that differ only in letter case.

    Of the spellings that occur, a small letter is preferred to a capital.
    """
    words = sorted({word for words_of_line in lines.values() for word in words_of_line})
    spelling = {word.casefold(): word for word in words}
    return {
        line: [spelling[word.casefold()] for word in words_of_line]
        for line, words_of_line in lines.items()
    }


def _find_title(lines: dict[int, list[str]], comments: set[int]) -> int | None:
    """Return the number of the first line if an empty line sets it apart, and otherwise None.

    Two lines with no gap between them must follow it. Raises `InputError` if some lines start with
    a # that has no space after it.
    """
    hashed = [line for line, symbols in lines.items() if symbols[0].startswith("#")]
    if 0 < len(hashed) < len(lines):  # where all do, it is the symbol that starts a sequence
        raise InputError(
            f"Line {hashed[0]} starts with '#', like a comment. Put a space after the '#' to leave "
            "the line out, or remove the '#' to learn it."
        )
    if len(lines) < 3:
        return None
    first, second, third = list(lines)[:3]
    has_gap_after = second > first + 1 and first + 1 not in comments
    return first if has_gap_after and third == second + 1 else None
