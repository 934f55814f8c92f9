"""Numbers that stand for "missing", such as 99, among groups and scores."""

import re
from collections import Counter
from collections.abc import Collection

from engine.files.tables import number

_MOST_POSITIONS = 49  # of the longest sequence that a protocol allows
_FEW_POSITIONS = 12
_ROUNDING = 0.00501  # of a score given to a whole percentage point


def is_group_code(group: str, groups: Collection[str]) -> bool:
    """Return whether a group's label looks like a code for "missing": negative, or all nines.

    It does not if it is the only group, or if another is its neighbour or its negative.
    """
    value = number(group)
    if value is None or len(groups) == 1 or not re.fullmatch(r"-\d+|9+", f"{value:.0f}"):
        return False
    return not {value - 1, value + 1, -value} & set(map(number, groups))


def impossible_score(proportions: Collection[float]) -> tuple[float, int] | None:
    """Find a score that cannot be out of as many positions as the others are, or return None.

    Returns that score and that number of positions. Only scores that show their steps clearly are
    judged: three quarters of them, in at least three values, are so many out of a few positions.
    """
    counts = Counter(proportions)

    def misfits(positions: int) -> list[float]:
        """Return the scores that no whole number out of so many positions gives."""
        return [x for x in counts if abs(x - round(x * positions) / positions) > _ROUNDING]

    if not all(map(misfits, range(1, _MOST_POSITIONS + 1))):
        return None
    odd, positions = min(
        ((misfits(n), n) for n in range(2, _FEW_POSITIONS + 1)), key=lambda pair: len(pair[0])
    )
    are_few = len(odd) <= 2 and 4 * sum(counts[x] for x in odd) <= len(proportions)
    return (odd[0], positions) if are_few and len(counts) - len(odd) >= 3 else None
