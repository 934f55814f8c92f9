"""Wide tables, in which the levels of a factor within participants are columns."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from engine.errors import InputError
from engine.files.account import some_of
from engine.words import counted, listed

_BETWEEN_WORDS = re.compile(r"[\s_.:/]+")


def numbered_headings(headings: Sequence[str]) -> list[str]:
    """Return headings such as 1, 2, 3 or T1, T2, T3, if there is one such series."""
    series: dict[str, list[str]] = {}
    for heading in headings:
        if found := re.fullmatch(r"(\D*)\d+", heading):
            series.setdefault(found[1].casefold(), []).append(heading)
    several = [members for members in series.values() if len(members) > 1]
    return several[0] if len(several) == 1 else []


def wide_to_long(
    rows: pd.DataFrame, outcomes: Mapping[str, pd.DataFrame], factors: Sequence[str]
) -> pd.DataFrame:
    """Make a wide table long: repeat each row for each column of the outcomes.

    The headings of those columns give the levels of the factors.

    With no factor, the columns are repetitions, and their headings go into a column "column".
    """
    names = list(factors) or ["column"]
    long = {}
    for name, wide in outcomes.items():
        levels = pd.MultiIndex.from_tuples(_levels_in_headings(list(wide), len(names)), names=names)
        long[name] = wide.set_axis(levels, axis=1).stack(names)
    joined = pd.concat(long, axis=1, sort=False).reset_index(names)
    return rows.join(joined)


def _levels_in_headings(headings: list[str], factors: int) -> list[tuple[str, ...]]:
    """Split headings such as rt_low_pre into a level of each factor, less the words all share.

    Refuses headings that do not split so.
    """
    words = [_BETWEEN_WORDS.split(heading) for heading in headings]
    for end in 0, -1:
        while (
            min(map(len, words)) > factors
            and len({heading_words[end].casefold() for heading_words in words}) == 1
        ):
            if factors == 1 and all(re.fullmatch(r"-?\d*\.\d+", heading) for heading in headings):
                break  # 0.25 and 0.5 are numbers
            words = [
                heading_words[1:] if end == 0 else heading_words[:-1] for heading_words in words
            ]
    if factors == 1:
        is_shortened = len(words[0]) < len(_BETWEEN_WORDS.split(headings[0]))
        words = (
            [[" ".join(heading_words)] for heading_words in words]
            if is_shortened
            else [[heading] for heading in headings]
        )
    if any(len(heading_words) != factors for heading_words in words) or len(
        {*map(tuple, words)}
    ) < len(words):
        example = listed(["low_pre", "low_post", "high_pre"])
        raise InputError(
            f"The headings {some_of(headings)} do not each give a level of "
            f"{counted(factors, 'factor')}. For two, write them as {example}."
        )
    return [*map(tuple, words)]
