"""Telling a file's header or title from its material, so that neither is ever learned."""

import re

from engine.errors import InputError
from engine.files.tables import Row, number
from engine.materials.columns import roles

_NUMBERED = re.compile(
    r"(item|word|symbol|position|pos|step|note|letter|element)[\s_.-]*\d+", re.IGNORECASE
)
_NAMING = {"sequence", "list", "material", "name", "id", "line"}
_HEADINGS = _NAMING | {
    *("word", "words", "item", "items", "symbol", "text", "sentence", "string", "sequences"),
    *("cue", "target", "input", "output", "stimulus", "response", "prime", "associate", "label"),
    *("translation", "meaning", "term", "definition", "question", "answer", "front", "back"),
    *("english", "french", "german", "spanish", "italian", "l1", "l2", "pair", "category"),
}


def is_over_items(header: Row) -> bool:
    """Whether it heads a row per sequence: item1, item2 and so on, perhaps after a name."""
    items = header.cells[names_its_rows(header) :]
    return len(items) > 1 and all(_NUMBERED.fullmatch(cell) for cell in items)


def names_its_rows(header: Row) -> bool:
    return header.cells[0].casefold() in _NAMING or not header.cells[0]


def refuse_unknown(rows: list[Row]) -> None:
    """Headings that mean nothing to us, and a table that lacks its header or its rows."""
    if not rows:
        return
    line, headings = rows[0]
    if len(rows) == 1:
        if len(headings) > 1 and {0, len(headings) - 1} & {*roles(rows[0])["label"]}:
            raise InputError(f"Line {line} looks like a header, and there are no rows under it.")
        return
    cells = [cell for row in rows[1:] for cell in row.cells]
    is_numeric = sum(number(cell) is not None for cell in cells) >= len(cells) / 2
    if is_numeric and len(headings) > 1 and all(number(cell) is None for cell in headings):
        raise InputError(
            f"Line {line} looks like a header over numbers. Name the columns input1, "
            "target1 and so on, or call one of them label. If it is a title, put '# ' first."
        )
    fractions = sum(not (number(cell) or 0.0).is_integer() for cell in cells)
    if len(headings) > 2 and fractions >= len(cells) / 2:
        raise InputError(
            "This looks like measurements without a header. Add one, with a column called label. "
            "To learn the numbers as sequences of symbols, add --as typed."
        )
    known = sum(
        cell.casefold() in _HEADINGS or bool(_NUMBERED.fullmatch(cell)) for cell in headings
    )
    if known >= len(headings) / 2:
        raise InputError(
            f"Line {line} looks like a header. Name the columns cue and target for pairs, or "
            "item1, item2 and so on for sequences. To leave the line out, put '# ' first."
        )


def title_among(lines: dict[int, list[str]], comments: set[int]) -> int | None:
    """A first line that stands apart. `lines` and `comments` go by their places in the file."""
    hashed = [line for line, symbols in lines.items() if symbols[0].startswith("#")]
    if 0 < len(hashed) < len(lines):  # where all do, it is the symbol that starts a sequence
        raise InputError(
            f"Line {hashed[0]} starts with '#', like a comment. Put a space after the '#' to leave "
            "the line out, or remove the '#' to learn it."
        )
    first, *later = list(lines)[:3] or [0]
    is_apart = len(later) == 2 and first + 1 not in {*later, *comments} and later[1] == later[0] + 1
    return first if is_apart else None
