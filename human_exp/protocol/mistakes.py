"""A mistake in a protocol, and the line on which it stands."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.errors import InputError, Place

_TABLE = re.compile(r"\s*(\[\[?)\s*([^\W\d][\w.\"' -]*?)\s*\]")
_KEY = re.compile(r"\s*([\w.\"' -]+?)\s*=")


class Mistake(InputError):
    """An error in a protocol that knows its `file`, and its `line` there unless that is 0."""

    file, line = "", 0


@contextmanager
def locating_errors(file: Path, text: str) -> Iterator[None]:
    """Turn an `InputError` about a file's text into a `Mistake` that names the file and line."""
    try:
        yield
    except Mistake:
        raise
    except InputError as error:
        syntax = re.search(r"not valid TOML.*at line (\d+)", str(error))
        line = int(syntax[1]) if syntax else _line_of(error.place, text)
        place = f"{file}, line {line}" if line else file
        mistake = Mistake(f"{place}: {error}", *error.place)
        mistake.file, mistake.line = str(file), line
        raise mistake from None


def _line_of(place: Place, text: str) -> int:
    """Return the number of the first line of TOML that matches most keys of a place, or else 0."""
    table: Place = ()
    entries: Counter[Place] = Counter()
    best = depth = 0
    for number, line in enumerate(text.splitlines(), 1):
        if heading := _TABLE.match(line):
            table = _split_key(heading[2])
            if heading[1] == "[[":
                entries[table] += 1
                table = (*table, entries[table] - 1)
            here = table
        elif key := _KEY.match(line):
            here = table + _split_key(key[1])
        else:
            continue
        shared = min(len(here), len(place))
        if here[:shared] == place[:shared] and shared > depth:
            best, depth = number, shared
    return best


def _split_key(dotted: str) -> Place:
    """Split a dotted key of TOML into its names."""
    return tuple(name.strip("\"' ") for name in dotted.split("."))
