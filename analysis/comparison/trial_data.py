"""The trials that twins are given: those of a study, of an export, or of any lab's table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.comparison.trials import ParticipantTrials
from analysis.scores.dataset import Dataset
from engine.errors import InputError, unknown
from engine.files.account import Account
from engine.words import counted
from human_exp.study.outputs import Origin

MOST_CONDITIONS = 12
_STEP = [
    "trial",
    "material",
    "position",
    "cue",
    "expected",
    "asked",
    "options",
    "answer",
    "correct",
    "taught",
]
NO_PILOTS = "Pilots may have been sped up, so they are not compared with the model."


class NoTrialsError(InputError):
    """The data says what was scored, but not what was shown."""


@dataclass(frozen=True)
class TrialData:
    """A table of trials, with the `condition` by which it is drawn and divided into folds."""

    name: str
    table: pd.DataFrame
    synthetic: bool = False
    notes: tuple[str, ...] = ()
    account: Account | None = None
    origin: Origin | None = None

    @cached_property
    def _by_participant(self) -> dict[str, tuple[ParticipantTrials, pd.Index]]:
        """By the ID of each participant who answered: their trials, and their questions' index."""
        found = {}
        for name, rows in self.table.groupby("participant", sort=False):
            columns = (rows[column].to_numpy(object, na_value=None) for column in _STEP)
            steps = (dict(zip(_STEP, row, strict=True)) for row in zip(*columns, strict=True))
            if (trials := ParticipantTrials(steps)).asked:
                found[str(name)] = trials, rows.index[trials.asked]
        return found

    @property
    def people(self) -> list[ParticipantTrials]:
        """The trials of each participant who answered anything."""
        return [trials for trials, _ in self._by_participant.values()]

    @property
    def question_rows(self) -> np.ndarray:
        """The table's index of each predicted answer, participant by participant."""
        return np.concatenate([rows for _, rows in self._by_participant.values()])

    @cached_property
    def questions(self) -> pd.DataFrame:
        """The rows whose answers are predicted, participant by participant, indexed from 0.

        `correct` says whether the answer was the expected item.
        """
        rows = self.table.loc[self.question_rows]
        is_right = np.concatenate([person.answers == person.expected for person in self.people])
        return rows.assign(correct=is_right).reset_index(drop=True)

    @property
    def conditions(self) -> list[str]:
        """The condition of each participant's first answer."""
        return self.questions.drop_duplicates("participant").condition.tolist()

    def only(self, condition: str | None) -> "TrialData":
        """Return the data of those who have a row in one condition, or with None of everyone.

        Refuses an unknown condition.
        """
        if condition is None:
            return self
        table = self.table
        if condition not in (known := table.condition.unique().tolist()):
            if len(known) == 1:
                raise InputError(f"{self.name} has a single condition, so none can be chosen.")
            raise unknown("condition", condition, known)
        chosen = table.participant.isin(table.participant[table.condition == condition])
        return replace(self, table=table[chosen])

    def checked(self, fewest: int) -> "TrialData":
        """Return the same data, once it is found fit for a comparison.

        Refuses it if fewer than `fewest` people answered, or if it has more than `MOST_CONDITIONS`
        conditions. Raises `NoTrialsError` if one of them is never taught anything.
        """
        if len(self.people) < fewest:
            raise InputError(
                f"Contenders are judged on held-out participants, which takes {fewest} with "
                f"answers. {self.name} has {len(self.people)}."
            )
        if self.table.condition.nunique() > MOST_CONDITIONS:
            raise InputError(
                f"{self.name} has over {MOST_CONDITIONS} conditions, the limit. Name another "
                "column with --between."
            )
        for name, (trials, _) in self._by_participant.items():
            if not any(trials.taught.values()):
                raise NoTrialsError(
                    f"{self.name}: participant {name} is never taught anything, so a twin cannot "
                    "learn. Add the rows of the presentations, with taught TRUE."
                )
        return self

    @property
    def unanswered(self) -> list[str]:
        """A list with a note on how many choices had no answer, or an empty one if none."""
        count = int(self.table.asked.sum()) - len(self.questions)
        return [f"Not predicted: {counted(count, 'choice')} with no answer."] if count else []


def trials_of_study(dataset: Dataset, between: Sequence[str]) -> TrialData:
    """Return the trials of the analysed sessions of a study or an export, without the arithmetic.

    The columns in `between`, if any, are joined to make `condition`. Refuses pilots, an unknown
    column, and data with no complete session or without its presentations.
    """
    if dataset.pilot:
        raise InputError(NO_PILOTS)
    if not (dataset.sessions and dataset.sessions.analysed):
        raise InputError(
            f"{dataset.name} has no complete session yet. `rsrn analyze` lists what it has."
        )
    if not all(session.steps for session in dataset.sessions.analysed):
        raise NoTrialsError(f"{dataset.name} has the answers, but not the presentations.")
    table = dataset.trials[dataset.trials.task != "sum"]
    columns = []
    for name in between or ["condition"]:
        if not (found := [column for column in (name, f"factor_{name}") if column in table]):
            raise unknown("column", name, table.columns)
        columns.append(table[found[0]])
    table = table.assign(condition=joined_levels(columns, table.index), correct=table.correct == 1)
    return TrialData(dataset.name, table, dataset.synthetic, dataset.notes, None, dataset.origin)


def trials_begun(steps: pd.DataFrame) -> pd.Series:
    """Return for each row how many trials its participant had begun, though their numbers recur."""
    begins = steps.trial != steps.groupby("participant", sort=False).trial.shift()
    return begins.fillna(True).astype(int).groupby(steps.participant, sort=False).cumsum()


def joined_levels(columns: Sequence[pd.Series], index: pd.Index) -> pd.Series:
    """Join the columns' texts in each row, with commas between them."""
    joined = pd.Series("", index)
    for number, column in enumerate(columns):
        joined += (", " if number else "") + column.astype("string").fillna("").astype(str)
    return joined
