"""The trials of the paper's kind of experiment. Only the rows of a test have a `moment`.

`task` is the kind of trial, such as "recall" or "sum". Where a user's table gives only scores it is
"score", a row is then a whole test, and `correct` is a share.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from human_exp.session.results import RecalledItem

WHO = ["participant", "group", "condition"]
COLUMNS = [*WHO, "task", *RecalledItem._fields]
TYPES = dict.fromkeys(("block", "moment", "position"), "Int64") | {
    "correct": "float64",
    "group": "str",
}


def as_trials(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """What the rows leave out is missing."""
    return pd.DataFrame(list(rows), columns=COLUMNS).astype(TYPES)


def tests_in(trials: pd.DataFrame) -> pd.DataFrame:
    """The answers, or the scores, of the tests at moments."""
    return trials[trials.moment.notna() & (trials.task != "sum") & trials.correct.notna()]
