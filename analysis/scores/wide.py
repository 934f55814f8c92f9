"""Wide tables, in which the levels of a factor within participants are columns."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from engine.errors import InputError
from engine.files.account import some_of
from engine.words import counted, listed

_BETWEEN_WORDS = re.compile(r"[\s_.:/]+")


def numbered_headings(headings: Sequence[str]) -> list[str]:
    """Return the headings of a numbered series, such as 1, 2, 3 or T1, T2, T3.

    The list is empty unless there is exactly one such series.
    """
    series: dict[str, list[str]] = {}
    for heading in headings:
        if found := re.fullmatch(r"(\D*)\d+", heading):
            series.setdefault(found[1].casefold(), []).append(heading)
    several = [members for members in series.values() if len(members) > 1]
    return several[0] if len(several) == 1 else []


def wide_to_long(
    rows: pd.DataFrame, outcomes: Mapping[str, pd.DataFrame], factors: Sequence[str]
) -> pd.DataFrame:
    """Return a wide table made long, with a row for each row and column of the outcomes.

    `rows` has the other columns, which are repeated, and `outcomes` each outcome's columns. Their
    headings give the levels of the `factors`, and are refused if they do not. With no factor, the
    columns are repetitions, and their headings go into a column "column".
    """
    names = list(factors) or ["column"]
    long = {}
    for name, wide in outcomes.items():
        levels = pd.MultiIndex.from_tuples(_levels_in_headings(list(wide), len(names)), names=names)
        long[name] = wide.set_axis(levels, axis=1).stack(names)
    joined = pd.concat(long, axis=1, sort=False).reset_index(names)
    return rows.join(joined)


def _levels_in_headings(headings: list[str], factors: int) -> list[tuple[str, ...]]:
    """Split headings such as rt_low_pre into a level of each of so many factors.

    Words with which all of them begin or end are dropped. Refuses headings that do not then give
    distinct combinations of levels.
    """
    split = [_BETWEEN_WORDS.split(heading) for heading in headings]
    are_decimals = factors == 1 and all(re.fullmatch(r"-?\d*\.\d+", text) for text in headings)
    levels = split if are_decimals else _without_shared_ends(split, factors)
    if factors == 1:
        is_shortened = len(levels[0]) < len(split[0])
        names = map(" ".join, levels) if is_shortened else headings
        levels = [[name] for name in names]
    are_distinct = len({*map(tuple, levels)}) == len(levels)
    if not are_distinct or any(len(words) != factors for words in levels):
        example = listed(["low_pre", "low_post", "high_pre"])
        raise InputError(
            f"The headings {some_of(headings)} do not each give a level of "
            f"{counted(factors, 'factor')}. For two, write them as {example}."
        )
    return [*map(tuple, levels)]


def _without_shared_ends(headings: list[list[str]], fewest: int) -> list[list[str]]:
    """Return each heading's words, less those with which all the headings begin or end.

    Case is ignored, and no heading is cut to under `fewest` words.
    """
    for end, rest in (0, slice(1, None)), (-1, slice(-1)):
        while min(map(len, headings)) > fewest:
            if len({words[end].casefold() for words in headings}) > 1:
                break
            headings = [words[rest] for words in headings]
    return headings
