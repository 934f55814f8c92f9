"""The description of a table of trials that comes with none, from its usual columns."""

from collections.abc import Sequence

import pandas as pd

from analysis.scores.cells import TrialLevels
from analysis.scores.describing import factor_in, is_between
from engine.files.roles import plain
from human_exp.protocol.description import Description, Factor, OutcomeVariable, Selection


def usual_columns(headings: Sequence[str]) -> list[str]:
    """Return the headings that may be factors where the user names none.

    They are test and material or, without test, phase. Then come those that begin with "factor_"
    or, if none does, condition.
    """
    parts = ["test", "material"] if "test" in headings else ["phase"]
    factors = [heading for heading in headings if heading.startswith("factor_")]
    conditions = [heading for heading in headings if plain(heading) == "condition"]
    return [*(part for part in parts if part in headings), *(factors or conditions)]


def usual_description(
    trials: pd.DataFrame, outcomes: Sequence[OutcomeVariable], candidates: Sequence[str]
) -> Description:
    """Describe the trials, with each candidate column that varies as a factor.

    One within participants is taken only if it leaves nobody an empty cell. Where a column names
    the tests, only their rows count.
    """
    where: Selection = {}
    if "test" in candidates and trials.test.notna().any():
        where["test"] = tuple(trials.test.dropna().unique())
        trials = trials[trials.test.notna()]
    trials = trials.dropna(subset=[outcome.column for outcome in outcomes], how="all")
    columns, between, within = TrialLevels(trials), list[Factor](), list[Factor]()
    for column in candidates:
        if len(columns[column].categories) < 2:
            continue
        if is_between(columns, column):
            between.append(factor_in(columns, column))
        elif _everyone_has_every_cell(trials, [*(factor.column for factor in within), column]):
            within.append(factor_in(columns, column))
    return Description(
        outcomes=tuple(outcomes), between=tuple(between), within=tuple(within), where=where
    )


def _everyone_has_every_cell(trials: pd.DataFrame, factors: list[str]) -> bool:
    """Return whether each participant has a row at every combination of these columns' levels."""
    columns = ["participant", *factors]
    return len(trials[columns].dropna().drop_duplicates()) == trials[columns].nunique().prod()
