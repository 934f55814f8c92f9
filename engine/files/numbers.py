"""Numbers as people and spreadsheets write them: 1,200.5, 1.200,5, 1 200,5 or −0.3."""

import re
from collections.abc import Collection, Iterable

_MARKS = str.maketrans("−–’\u00a0\u202f\u2009０１２３４５６７８９．，－", "--'   0123456789.,-")
_NUMBER = {
    name: re.compile(
        rf"[-+]?(([1-9]\d{{0,2}}([{groups} ']\d{{2,3}})*[{groups} ']\d{{3}}|\d+)([{mark}]\d*)?"
        rf"|[{mark}]\d+)([eE][-+]?\d+)?"
    )
    for name, mark, groups in (("point", ".", ","), ("comma", ",", "."))
}
_TO_PYTHON = {"point": str.maketrans("", "", ", '"), "comma": str.maketrans(",", ".", ". '")}


def parse_number(text: str, decimal: str) -> float | None:
    """Read a number whose decimal mark is a "point" or a "comma". Returns None if it is not one."""
    if not text.isascii():
        text = text.translate(_MARKS)
    if not _NUMBER[decimal].fullmatch(text):
        return None
    return float(text.translate(_TO_PYTHON[decimal]))


def is_number(text: str) -> bool:
    """Whether this is a number with either decimal mark, perhaps with a % sign."""
    text = without_percent(text)
    return any(parse_number(text, decimal) is not None for decimal in _NUMBER)


def without_percent(text: str) -> str:
    """Remove a % sign from the end of a text, with any space before it."""
    return text.removesuffix("%").rstrip()


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """Return the decimal marks, "point" or "comma", that some of these numbers prove.

    "0,5" proves a comma. "3,200" proves nothing.
    """
    marks = set()
    for text in texts:
        if "." in text or "," in text:
            possible = [mark for mark in _NUMBER if parse_number(text, mark) is not None]
            if len(possible) == 1:
                marks.add(possible[0])
    return marks


def may_be_thousands(texts: Collection[str]) -> bool:
    """Whether points may group thousands even in a file of decimal points, as 3.200 beside 950."""
    dotted = [text for text in texts if "." in text]
    if not dotted or not all(re.fullmatch(r"[1-9]\d?\.\d{3}", text) for text in dotted):
        return False
    return any(re.fullmatch(r"[1-9]\d\d", text) for text in texts)
