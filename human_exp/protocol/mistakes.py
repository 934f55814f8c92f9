"""A mistake in a protocol, and the line on which it stands."""

import re
from collections import Counter

from engine.errors import InputError

TomlPath = tuple[str | int, ...]  # such as ("learning", 2, "blocks")

_TABLE = re.compile(r"\s*(\[\[?)\s*([^\W\d][\w.\"' -]*?)\s*\]")
_KEY = re.compile(r"\s*([\w.\"' -]+?)\s*=")


class Mistake(InputError):
    """`file` and `line` are known once the mistake has been traced to a file's text."""

    def __init__(self, problem: str, *place: str | int) -> None:
        super().__init__(problem)
        self.place: TomlPath = place
        self.file, self.line = "", 0

    def within(self, file: object, text: str) -> "Mistake":
        line = self.line or _line_of(self.place, text)
        traced = Mistake(f"{file}{f', line {line}' * bool(line)}: {self}", *self.place)
        traced.file, traced.line = str(file), line
        return traced


def _line_of(place: TomlPath, text: str) -> int:
    """The line that spells out most of the place, or 0."""
    table: TomlPath = ()
    entries: Counter[TomlPath] = Counter()
    best = depth = 0
    for number, line in enumerate(text.splitlines(), 1):
        if heading := _TABLE.match(line):
            table = _names(heading[2])
            if heading[1] == "[[":
                entries[table] += 1
                table = (*table, entries[table] - 1)
            here = table
        elif key := _KEY.match(line):
            here = table + _names(key[1])
        else:
            continue
        shared = min(len(here), len(place))
        if here[:shared] == place[:shared] and shared > depth:
            best, depth = number, shared
    return best


def _names(dotted: str) -> TomlPath:
    return tuple(name.strip("\"' ") for name in dotted.split("."))
