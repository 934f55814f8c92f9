"""The table of trials, from which every analysis starts: a row for each answer.

`task` is "recall" or "sum". Where a user's table gives only scores it is "score", a row is then a
whole test, and `correct` is a share. Only the rows of a test have a `moment`.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from human_exp.session.results import Performance, RecalledItem

WHO = ["participant", "group", "condition"]
COLUMNS = [*WHO, "task", *RecalledItem._fields]
TYPES = dict.fromkeys(("block", "moment", "position"), "Int64") | {
    "correct": "float64",
    "group": "str",
}


def as_trials(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """What the rows leave out is missing."""
    return pd.DataFrame(list(rows), columns=COLUMNS).astype(TYPES)


def trials_of(sessions: Iterable[Performance]) -> pd.DataFrame:
    return as_trials(
        who | {"task": task} | answer._asdict()
        for session in sessions
        for who in [{name: getattr(session, name) for name in WHO}]
        for task, answers in (("recall", session.recalls), ("sum", session.sums))
        for answer in answers
    )


def tests_in(trials: pd.DataFrame) -> pd.DataFrame:
    return trials[trials.moment.notna() & (trials.task != "sum")]


def recalls_in(trials: pd.DataFrame, material: str = "old") -> pd.DataFrame:
    """A row for each recall in a test, with its `right` answers out of all its `answers`."""
    own = tests_in(trials).query("task == 'recall' and material == @material")
    recalls = own.groupby([*WHO, "moment", "sequence"], sort=False, dropna=False).correct
    return recalls.agg(right="sum", answers="size").reset_index()
