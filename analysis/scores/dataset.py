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
    """The sessions of a study, divided into those that are analysed and those left out."""

    protocol: Protocol
    analysed: list[Performance]
    left_out: list[tuple[Performance, str]]  # each with its reason
    withdrawals: int
    include_interrupted: bool

    @property
    def started(self) -> int:
        """The number of people who began a session, including those who withdrew."""
        return len(self.analysed) + len(self.left_out) + self.withdrawals


@dataclass(frozen=True)
class Dataset:
    """A table of trials with its description, as `open_scores` returns it.

    Attributes
    ----------
    name : str
        That of the file or the folder.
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
        """The columns of the trials, as levels."""
        return TrialLevels(self.trials)

    @cached_property
    def scores(self) -> dict[str, CellScores]:
        """The scores of each outcome that anyone has an answer for, by the outcome's name."""
        found = map(self.scores_of, self.description.outcomes)
        return {
            scores.outcome.name: scores
            for scores in found
            if len(scores.layout) or scores.incomplete
        }

    def scores_of(self, outcome: OutcomeVariable, only: Selection | None = None) -> CellScores:
        """Return an outcome's score for each participant and cell, from the rows `only` selects."""
        return cell_scores(self.columns, self.description, outcome, only or {})

    @property
    def participants(self) -> list[str]:
        """The IDs of those who have scores for some outcome."""
        names = (name for scores in self.scores.values() for name in scores.participants)
        return list(dict.fromkeys(names))

    @property
    def notices(self) -> list[str]:
        """The warnings for the top of a report, that the data is synthetic or from pilots."""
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
        """The columns that end each table that is written: synthetic, and pilot if it is true."""
        return {"synthetic": self.synthetic} | ({"pilot": True} if self.pilot else {})

    def score_table(self) -> pd.DataFrame:
        """Return scores.csv's content: a row per participant and cell, a column per outcome."""
        columns = {
            f"factor_{name}": factor.column for name, factor in self.description.factors.items()
        }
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
        """Return further tables for an analysis to write, by name. Only a subclass has any."""
        return {}

    def joint_columns(self, levels: dict[str, str]) -> dict[str, str]:
        """Return further columns for a row of contrasts.csv. Only a subclass has any."""
        return {}
