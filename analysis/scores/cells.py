"""From trials to scores: each participant's mean in each cell of the design."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
import pandas as pd

from analysis.statistics.ceilings import Limits
from analysis.statistics.layout import Layout
from engine.errors import InputError
from engine.files.tables import number
from engine.words import listed
from human_exp.protocol.description import Description, Factor, OutcomeVariable, Selection

MAX_CELLS, MAX_GROUPS = 1_000, 1_000  # combinations of levels within and between participants


class TrialLevels:
    """The columns of a table of trials as levels, which are text. Each is converted once."""

    def __init__(self, trials: pd.DataFrame) -> None:
        self.trials = trials
        self._columns: dict[str, pd.Categorical] = {}

    def __getitem__(self, column: str) -> pd.Categorical:
        """Return a column as levels, in order of first appearance. An empty cell has no level."""
        if column not in self._columns:
            codes, values = pd.factorize(self.trials[column])
            texts = pd.Index([as_level(value) or None for value in values], dtype=object)
            merged, levels = pd.factorize(texts)
            self._columns[column] = pd.Categorical.from_codes(np.r_[merged, -1][codes], levels)
        return self._columns[column]

    def select(self, where: Selection) -> np.ndarray:
        """Return a mask of the rows that have one of these values in each of these columns."""
        chosen = np.ones(len(self.trials), bool)
        for column, values in where.items():
            chosen &= self[column].isin(values)
        return chosen


def as_level(value: object) -> str:
    """Return a cell's value as the text of a level, such as "5" for 5.0 and "TRUE" for True."""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def natural_order(levels: Sequence[str]) -> list[str]:
    """Return the levels sorted: by size if all are numbers, or else as text with T2 before T10."""
    values = [number(level) for level in levels]
    if None not in values:
        return [level for _, level in sorted(zip(values, levels, strict=True))]

    def key(level: str) -> list[tuple[str, int]]:
        """Split a level into runs of text and of digits, so that the digits sort as numbers."""
        runs = re.findall(r"(\D*)(\d{0,18})", level.casefold())
        return [(text, int(digits or -1)) for text, digits in runs]

    return sorted(levels, key=key)


@dataclass(frozen=True)
class CellScores:
    """One outcome's scores, of the participants who have every cell that they should.

    Attributes
    ----------
    outcome : OutcomeVariable
    factors : dict of Factor
        Those that these rows have, with the levels that occur.
    participants : ndarray of str
    values, answers : ndarray, shape (participants, cells)
        The mean of the rows in each cell, NaN where there is none by design, and their number.
    layout : Layout
    rows : ndarray of bool
        Marks the trials that were used.
    missing : int
        Rows in those cells whose outcome is empty.
    unplaced : dict of int
        Rows that were left out since they have no level of a factor, by that factor.
    incomplete : dict
        The participants who were left out, each with a cell in which they have no answer.
    unmeasured : list of str
        Those who have rows but no answer, like everyone in their condition.
    """

    outcome: OutcomeVariable
    factors: dict[str, Factor]
    participants: np.ndarray
    values: np.ndarray
    answers: np.ndarray
    layout: Layout
    rows: np.ndarray
    missing: int
    unplaced: dict[str, int]
    incomplete: dict[str, dict[str, str]]
    unmeasured: list[str]

    @property
    def limits(self) -> Limits | None:
        """The lowest and the highest score possible, if they are known."""
        return (0, 1) if self.outcome.is_share else self.outcome.limits

    @cached_property
    def compared(self) -> list[Factor]:
        """The factors that have several levels, apart from counterbalancing."""
        varied = (factor for factor in self.factors.values() if len(factor.levels) > 1)
        return [factor for factor in varied if not factor.counterbalancing]

    def levels_of(self, participant: int) -> dict[str, str]:
        """Return the level of each factor between participants, for the person in this row."""
        pairs = zip(self.layout.between.items(), self.layout.codes[participant], strict=True)
        return {name: levels[code] for (name, levels), code in pairs}

    def table(self) -> pd.DataFrame:
        """Return a row for each participant and cell: participant, factor_*, score and answers."""
        people, cells = np.nonzero(self.layout.tested)
        shape = [len(levels) for levels in self.layout.within.values()]
        codes = [*self.layout.codes[people].T, *(np.unravel_index(cells, shape) if shape else ())]
        levels = {
            f"factor_{name}": np.array(levels, object)[indices]
            for (name, levels), indices in zip(self.layout.levels.items(), codes, strict=True)
        }
        scores = {"score": self.values[people, cells], "answers": self.answers[people, cells]}
        return pd.DataFrame({"participant": self.participants[people], **levels, **scores})


def cell_scores(
    columns: TrialLevels, description: Description, outcome: OutcomeVariable, only: Selection
) -> CellScores:
    """Average an outcome's rows, among those that `only` selects, for each participant and cell.

    The `where` of the description and of the outcome narrow the rows too. A participant who lacks a
    cell that others in their condition have is left out, and listed. A factor of which nobody has
    two levels becomes one between participants. Refuses too many cells or groups, and someone with
    two levels of a factor between participants.
    """
    values = columns.trials[outcome.column].to_numpy(float, na_value=np.nan)
    rows = columns.select(description.where) & columns.select(outcome.where) & columns.select(only)
    factors, unplaced = _factors_in(columns, description, rows, ~np.isnan(values))
    people = columns["participant"]
    with_rows = set(people[rows].unique())
    with_values = set(people[rows & ~np.isnan(values)].unique())
    codes = {name: _codes(columns, factor) for name, factor in factors.items()}
    for level_codes in codes.values():
        rows &= level_codes >= 0
    person, present = pd.factorize(people.codes[rows])
    codes = {name: level_codes[rows] for name, level_codes in codes.items()}
    values, has_value = values[rows], ~np.isnan(values[rows])

    within = [factor.name for factor in description.within if factor.name in factors]
    within = [
        name
        for name in within
        if not _is_one_level_each(person[has_value], codes[name][has_value], len(present))
    ]
    between = [name for name in factors if name not in within]
    shape = [len(factors[name].levels) for name in within]
    _check_size(within, prod(shape), MAX_CELLS)
    _check_size(between, prod(len(factors[name].levels) for name in between), MAX_GROUPS)
    cell = np.ravel_multi_index([codes[name] for name in within], shape) if within else 0

    def totals(weights: np.ndarray) -> np.ndarray:
        """Sum a number for each row by participant and cell: (participants, cells)."""
        sums = np.bincount(person * prod(shape) + cell, weights, len(present) * prod(shape))
        return sums.reshape(len(present), prod(shape))

    answers, blanks = totals(has_value).astype(int), totals(~has_value)
    means = totals(np.where(has_value, values, 0)) / np.where(answers, answers, np.nan)
    names = people.categories.to_numpy(object)[present]
    between_codes = np.zeros((len(present), len(between)), int)
    for column, name in enumerate(between):
        between_codes[:, column] = _level_of_each_person(
            name, codes[name], person, has_value, names
        )
    layout = Layout(
        {name: factors[name].levels for name in between},
        {name: factors[name].levels for name in within},
        between_codes,
        answers > 0,
        frozenset(name for name in between if factors[name].counterbalancing),
    )
    expected = _expected_cells(layout)
    gaps = expected & ~layout.tested
    is_kept = layout.tested.any(axis=1) & ~gaps.any(axis=1)
    rows[rows] = is_kept[person] & has_value
    incomplete = {
        names[row]: layout.cells[gaps[row].argmax()] for row in np.flatnonzero(gaps.any(axis=1))
    }
    return CellScores(
        outcome,
        {name: factors[name] for name in between + within},
        names[is_kept],
        means[is_kept],
        answers[is_kept],
        layout.of_participants(is_kept),
        rows,
        int(blanks[expected].sum()),
        unplaced,
        incomplete,
        natural_order([*(with_rows - with_values - incomplete.keys())]),
    )


def _level_of_each_person(
    factor: str, codes: np.ndarray, person: np.ndarray, has_value: np.ndarray, names: np.ndarray
) -> np.ndarray:
    """Return the index of each participant's level of a factor between participants.

    `codes` and `person` have each row's level and participant. Rows with a value decide it, and
    someone who has two levels in those is refused.
    """
    levels = np.zeros(len(names), int)
    levels[person] = codes
    levels[person[has_value]] = codes[has_value]
    differs = has_value & (levels[person] != codes)
    if differs.any():
        who = names[person[differs.argmax()]]
        raise InputError(f"Participant {who} has two levels of {factor}. Give each person one.")
    return levels


def _factors_in(
    columns: TrialLevels, description: Description, rows: np.ndarray, has_value: np.ndarray
) -> tuple[dict[str, Factor], dict[str, int]]:
    """Return the factors that these rows have, and how many of the rows lack a level of each.

    Both are by the factor's name, and only rows with a value count. A factor has only the levels
    that occur, and a count of zero is left out.
    """
    factors, unplaced, rows = {}, {}, rows & has_value
    for name, factor in description.factors.items():
        if factor.column not in columns.trials:
            continue
        column = columns[factor.column]
        lacking, *counts = np.bincount(column.codes[rows] + 1, minlength=len(column.categories) + 1)
        found = set(column.categories[np.array(counts) > 0])
        if found:
            levels = [level for level in factor.levels if level in found]
            levels += natural_order(list(found - set(levels)))
            factors[name] = factor.model_copy(update={"levels": tuple(levels)})
            if lacking:
                unplaced[name] = int(lacking)
    return factors, unplaced


def _codes(columns: TrialLevels, factor: Factor) -> np.ndarray:
    """Return each row's index among a factor's levels, or -1 if it has none of them."""
    return columns[factor.column].set_categories(factor.levels).codes.astype(int)


def _is_one_level_each(person: np.ndarray, codes: np.ndarray, people: int) -> bool:
    """Return whether a factor is between participants: nobody has two levels, yet they differ."""
    level_of = np.zeros(people, int)
    level_of[person] = codes
    return bool((level_of[person] == codes).all() and codes.any())


def _expected_cells(layout: Layout) -> np.ndarray:
    """Mark the cells that each participant should have: those that anyone in their condition has.

    In a condition where nobody has two levels of a factor, as when each person is tested once, a
    participant is expected to have only their own.
    """
    shape = [len(levels) for levels in layout.within.values()]
    expected = np.zeros((len(layout), *shape), bool)
    conditions = layout.strata.condition[layout.strata.of]
    for condition in np.unique(conditions):
        tested = layout.tested[conditions == condition].reshape(-1, *shape)
        due = np.broadcast_to(tested.any(axis=0), tested.shape)
        for axis in range(1, tested.ndim):
            others = tuple(other for other in range(1, tested.ndim) if other != axis)
            levels = tested.any(axis=others, keepdims=True)
            count = levels.sum(axis=axis, keepdims=True)
            if count.max() == 1:
                due = due & (levels | (count == 0))
        expected[conditions == condition] = due
    return expected.reshape(layout.tested.shape)


def _check_size(names: list[str], count: int, limit: int) -> None:
    """Refuse factors whose levels have more combinations than the limit."""
    if count > limit:
        raise InputError(
            f"There are {count:,} combinations of the levels of {listed(names)}, and the limit is "
            f"{limit:,}. Use fewer factors, or choose some levels with --where."
        )
