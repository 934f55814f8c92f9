"""The trials of the paper's kind of experiment. Only the rows of a test have a `moment`.

`task` is the kind of trial, such as "recall" or "sum". Where a user's table gives only scores it is
"score", a row is then a whole test, and `correct` is a share.
"""

import pandas as pd

from human_exp.session.results import RecalledItem

COLUMNS = ["participant", "group", "condition", "task", *RecalledItem._fields]
TYPES = dict.fromkeys(("block", "moment", "position"), "Int64") | {
    "correct": "float64",
    "group": "str",
}


def tests_in(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the tests at moments that have a score, without addition problems."""
    return trials[trials.moment.notna() & (trials.task != "sum") & trials.correct.notna()]
