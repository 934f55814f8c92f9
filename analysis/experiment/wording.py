"""Numbers, levels, effects and contrasts as the tables and the draft text give them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from analysis.documents import decimal, interval
from analysis.scores.cells import CellScores
from analysis.statistics.contrasts import ContrastTest
from engine.words import listed
from human_exp.protocol.description import Contrast, Factor, OutcomeVariable

Factors = Mapping[str, Factor]


class Scale(NamedTuple):
    """How an outcome's numbers are shown: shares in per cent, and others in their own units."""

    factor: float
    digits: int
    unit: str  # after a mean
    difference_unit: str

    @classmethod
    def of(cls, scores: CellScores) -> "Scale":
        """Choose an outcome's scale: per cent for a proportion, and otherwise its own unit.

        Its own unit gets enough decimals for how much the scores vary.
        """
        if scores.outcome.is_share:
            return cls(100, 1, "%", " points")
        spread = np.nanstd(scores.values) or np.nanmax(np.abs(scores.values)) or 1
        unit = f" {scores.outcome.unit}".rstrip()
        return cls(1, int(np.clip(2 - np.floor(np.log10(spread)), 0, 24)), unit, unit)

    def number(self, value: float, sign: str = "") -> str:
        """Format a score in this scale, without its unit."""
        return decimal(self.factor * value, self.digits, sign)

    def interval(self, ends: tuple[float, float]) -> str:
        """Format an interval in this scale, or as a dash if there is none."""
        return "–" if np.isnan(ends[0]) else interval(*ends, self.number)

    def difference(self, test: ContrastTest) -> str:
        """Format a contrast's signed estimate, followed by its interval."""
        return f"{self.number(test.estimate, '+')} {self.interval(test.ci)}"


def heading(named: Factor | OutcomeVariable) -> str:
    """Return a label with a capital first letter, or else the column's name in its own case."""
    return named.label[0].upper() + named.label[1:] if named.label else named.name


def axis_label(named: Factor | OutcomeVariable) -> str:
    """Return the heading, with its unit in brackets if it has one. A proportion's is "%"."""
    unit = "%" if isinstance(named, OutcomeVariable) and named.is_share else named.unit
    return f"{heading(named)} ({unit})" if unit else heading(named)


def format_df(df: float) -> str:
    """Format degrees of freedom, with decimals only if they are not whole."""
    return str(round(df)) if abs(df - round(df)) < 1e-9 else decimal(df)


def effect_size(test: ContrastTest) -> str:
    """Format a contrast's effect size with its interval, as dz if it is paired or else as d."""
    symbol = "dz" if test.paired else "d"
    return f"{symbol} = {decimal(test.dz)} {interval(*test.dz_ci, decimal)}"


def effect_factors(effect: str, factors: Factors) -> list[Factor]:
    """Return the factors of an effect such as "a:b". A factor's own name has no colon."""
    return [factors[name] for name in effect.split(":")]


def effect_title(effect: str, factors: Factors) -> str:
    """Return an effect's name for a reader, such as "age × cue"."""
    return " × ".join(factor.title for factor in effect_factors(effect, factors))


def mention(levels: Mapping[str, str], factors: Factors) -> str:
    """Return some factors' levels as they stand in a sentence, such as "list 2 and age 70"."""
    return listed(factors[name].mention(level) for name, level in levels.items())


def contrast_wording(contrast: Contrast, factors: Factors) -> str:
    """Say what a contrast compares, as in "list 2 less list 1, for age 20 less that for age 70".

    A factor that has only one level is not named.
    """
    phrases: list[str] = []
    for name, levels in sorted(contrast.levels.items(), key=lambda item: -len(item[1])):
        if len(levels) > 1 or len(factors[name].levels) != 1:
            less = " less that for " if phrases else " less "
            phrases.append(less.join(map(factors[name].mention, levels)))
    return ", for ".join(phrases)
