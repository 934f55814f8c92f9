"""Lists and counts as they are written in a sentence."""

from collections.abc import Iterable


def listed(items: Iterable[object]) -> str:
    """Join items as in "a, b and c". There must be at least one."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 block" or "1,200 blocks"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
