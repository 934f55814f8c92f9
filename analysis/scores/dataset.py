"""A table of trials with its description, wherever they came from."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.documents import PILOT, SYNTHETIC
from analysis.scores.cells import CellScores, TrialLevels, cell_scores
from analysis.scores.choices import Choices
from engine.files.account import Account
from human_exp.protocol import Protocol
from human_exp.protocol.description import Description, OutcomeVariable, Selection
from human_exp.session.results import Performance
from human_exp.study.outputs import Origin


@dataclass(frozen=True)
class Sessions:
    """Who is analysed, and who is not."""

    protocol: Protocol
    analysed: list[Performance]
    left_out: list[tuple[Performance, str]]  # each with its reason
    withdrawals: int
    include_interrupted: bool

    @property
    def started(self) -> int:
        return len(self.analysed) + len(self.left_out) + self.withdrawals


@dataclass(frozen=True)
class Dataset:
    """What `open_scores` returns.

    Attributes
    ----------
    name : str
    description : Description
        The outcomes, factors and contrasts.
    trials : pandas.DataFrame
        The rows of those who are analysed, with a `participant` column.
    synthetic : bool
        Whether they come from robots or a model.
    notes : tuple of str
        How the source was read.
    """

    name: str
    description: Description
    trials: pd.DataFrame = field(repr=False)
    synthetic: bool
    notes: tuple[str, ...] = ()
    sessions: Sessions | None = None  # what a study knows beyond the trials
    protocol: Protocol | None = None
    pilot: bool = False
    account: Account | None = None  # of how a user's table was read
    origin: Origin | None = None  # whose data it is, if it comes from a study
    choices: Choices = field(default_factory=Choices)  # of the user, which have been applied

    @cached_property
    def columns(self) -> TrialLevels:
        return TrialLevels(self.trials)

    @cached_property
    def scores(self) -> dict[str, CellScores]:
        """The scores of each outcome that anyone has an answer for."""
        found = map(self.scores_of, self.description.outcomes)
        return {own.outcome.name: own for own in found if len(own.layout) or own.incomplete}

    def scores_of(self, outcome: OutcomeVariable, only: Selection | None = None) -> CellScores:
        return cell_scores(self.columns, self.description, outcome, only or {})

    @property
    def participants(self) -> list[str]:
        """Those who have scores for some outcome."""
        names = (name for scores in self.scores.values() for name in scores.participants)
        return list(dict.fromkeys(names))

    @property
    def notices(self) -> list[str]:
        notices = []
        if self.synthetic:
            notices.append(
                f"{SYNTHETIC}. These scores come from robots or from a model, not from people."
            )
        if self.pilot:
            notices.append(
                f"{PILOT}. These are trial sessions, which may have been sped up. They are no "
                "results."
            )
        return notices

    @property
    def marks(self) -> dict[str, bool]:
        """The last columns of each table that is written."""
        return {"synthetic": self.synthetic} | ({"pilot": True} if self.pilot else {})

    def score_table(self) -> pd.DataFrame:
        """The content of scores.csv: a row per participant and cell, a column per outcome."""
        columns = {f"factor_{name}": own.column for name, own in self.description.factors.items()}
        tables = [
            scores.table().drop(columns="answers").rename(columns=columns | {"score": name})
            for name, scores in self.scores.items()
        ]
        joined = pd.concat(tables)
        keys = [column for column in joined if column not in self.scores]
        table = joined.groupby(keys, sort=False, dropna=False).first().reset_index()
        return table.assign(**self.marks)

    def common_fields(self) -> dict[str, Any]:
        """Return the fields that every dataset has, to make one of another class from them."""
        return {field.name: getattr(self, field.name) for field in fields(Dataset)}

    def further_tables(self) -> dict[str, pd.DataFrame]:
        """Tables that this kind of experiment adds to an analysis, by their file's name."""
        return {}

    def joint_columns(self, levels: dict[str, str]) -> dict[str, str]:
        """Columns that this kind of experiment derives from the factors' levels."""
        return {}
