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
        if scores.outcome.is_share:
            return cls(100, 1, "%", " points")
        spread = np.nanstd(scores.values) or np.nanmax(np.abs(scores.values)) or 1
        unit = f" {scores.outcome.unit}".rstrip()
        return cls(1, int(np.clip(2 - np.floor(np.log10(spread)), 0, 24)), unit, unit)

    def number(self, value: float, sign: str = "") -> str:
        return decimal(self.factor * value, self.digits, sign)

    def interval(self, ends: tuple[float, float]) -> str:
        return "–" if np.isnan(ends[0]) else interval(*ends, self.number)

    def difference(self, test: ContrastTest) -> str:
        return f"{self.number(test.estimate, '+')} {self.interval(test.ci)}"


def heading(named: Factor | OutcomeVariable) -> str:
    """A title for the start of a line. The user's own name for a column keeps its case."""
    return named.label[0].upper() + named.label[1:] if named.label else named.name


def axis_label(named: Factor | OutcomeVariable) -> str:
    unit = "%" if isinstance(named, OutcomeVariable) and named.is_share else named.unit
    return f"{heading(named)} ({unit})" if unit else heading(named)


def freedom(df: float) -> str:
    """Degrees of freedom, with decimals only if they were corrected."""
    return str(round(df)) if abs(df - round(df)) < 1e-9 else decimal(df)


def effect_size(test: ContrastTest) -> str:
    symbol = "dz" if test.paired else "d"
    return f"{symbol} = {decimal(test.dz)} {interval(*test.dz_ci, decimal)}"


def effect_factors(effect: str, factors: Factors) -> list[Factor]:
    """The factors of an effect such as "a:b". A factor's own name has no colon."""
    return [factors[name] for name in effect.split(":")]


def effect_title(effect: str, factors: Factors) -> str:
    return " × ".join(factor.title for factor in effect_factors(effect, factors))


def mention(levels: Mapping[str, str], factors: Factors) -> str:
    return listed(factors[name].mention(level) for name, level in levels.items())


def contrast_wording(contrast: Contrast, factors: Factors) -> str:
    """Such as "list 2 less list 1, for age 20 less that for age 70". A constant is not named."""
    phrases: list[str] = []
    for name, levels in sorted(contrast.levels.items(), key=lambda item: -len(item[1])):
        if len(levels) > 1 or len(factors[name].levels) != 1:
            less = " less that for " if phrases else " less "
            phrases.append(less.join(map(factors[name].mention, levels)))
    return ", for ".join(phrases)
