"""A dataset of old and new recall at moments, with each condition's scores as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from analysis.paper.trials import COLUMNS, tests_in
from analysis.scores.cells import as_level
from analysis.scores.dataset import Dataset
from engine.errors import InputError, unknown
from human_exp.protocol.description import Contrast, Description, Factor, Selection, describe_recall

MEASURES = "old_recall", "new_recall"


@dataclass(frozen=True)
class Sample:
    """The participants of one condition. A score is NaN where there was no such test."""

    condition: str  # empty where there is only one
    participants: tuple[str, ...]
    groups: np.ndarray  # (participants,) of labels
    recall: Mapping[str, np.ndarray]  # of each measure taken: (participants, moments) proportions

    @property
    def old(self) -> np.ndarray:
        """The scores of old recall (participants, moments)."""
        return self.recall["old_recall"]

    @property
    def scores(self) -> np.ndarray:
        """All scores (participants, measures, moments), with old recall first."""
        return np.stack(list(self.recall.values()), axis=1)

    def label(self, template: str) -> str:
        """Return the template formatted with the condition's name, or "" if that is empty."""
        return template.format(self.condition) if self.condition else ""

    def __len__(self) -> int:
        """Return the number of participants."""
        return len(self.participants)


@dataclass(frozen=True)
class RecallDataset(Dataset):
    """A dataset of the paper's kind, which also has each condition's scores as arrays."""

    moments: tuple[int, ...] = field(kw_only=True)  # or labels such as "T1", in a user's table

    @classmethod
    def of(
        cls, name: str, moments: tuple[int, ...], trials: pd.DataFrame, synthetic: bool, **more: Any
    ) -> Self:
        """Make a dataset from trials that have no protocol, describing them from their columns.

        Its contrasts are the changes in old recall between neighbouring moments.
        """
        description = with_neighbouring_moments(_describe(trials, moments), trials)
        return cls(name, description, trials, synthetic, moments=moments, **more)

    @cached_property
    def samples(self) -> tuple[Sample, ...]:
        """The scores of each condition, the primary one first. Empty if no session is complete."""
        if not (old := self.scores.get("old_recall")):
            return ()
        samples, tests = [], tests_in(self.trials)
        tests = tests[tests.participant.isin(old.participants)]
        for condition, rows in tests.groupby("condition", sort=False):
            people = rows.drop_duplicates("participant")
            materials = sorted(
                rows.material.unique(), key=lambda name: (name != "old", name != "new")
            )
            shares = rows.groupby(["material", "participant", "moment"]).correct.mean().unstack()
            recall = {
                f"{name}_recall": shares.loc[name]
                .reindex(index=people.participant, columns=self.moments)
                .to_numpy(float)
                for name in materials
            }
            names, groups = tuple(people.participant), people.group.to_numpy(str)
            samples.append(Sample(self.shown(condition), names, groups, recall))
        return tuple(samples)

    @property
    def measures(self) -> list[str]:
        """The names of the recalls that any condition has, such as old_recall."""
        return list(dict.fromkeys(name for sample in self.samples for name in sample.recall))

    @property
    def conditions(self) -> list[Factor]:
        """The factors between participants that make up a condition: all but group and moment."""
        between = self.description.between
        return [factor for factor in between if factor.column not in ("group", "moment")]

    def shown(self, condition: str) -> str:
        """Return a condition's name, or "" if it is the only condition of a protocol."""
        return "" if self.protocol and not self.protocol.factors else condition

    def sample(self, condition: str | None = None) -> Sample:
        """Return the scores of a condition, by default the primary one.

        Refuses an unknown name, and a dataset with no complete session.
        """
        if not self.samples:
            raise InputError(
                f"{self.name} has no complete session yet. `rsrn analyze` lists what it has."
            )
        named = {sample.condition: sample for sample in self.samples}
        if condition is not None and condition not in named:
            if len(named) == 1:
                raise InputError(f"{self.name} has a single condition, so none can be chosen.")
            raise unknown("condition", condition, named)
        return self.samples[0] if condition is None else named[condition]

    def score_table(self) -> pd.DataFrame:
        """Return scores.csv's content: a row per participant and moment, a column per recall.

        It also has the group and any condition, and reads back as the same samples.
        """
        people = self.trials.drop_duplicates("participant").set_index("participant")
        factors = [factor.column for factor in self.conditions] if len(self.conditions) > 1 else []
        tables = []
        for sample in self.samples:
            count, moments = len(sample), np.array(self.moments, object)
            rows = {
                "participant": np.repeat(sample.participants, len(moments)),
                "group": np.repeat(sample.groups, len(moments)),
                "moment": np.tile(moments, count),
            }
            for name in self.measures:
                rows[name] = sample.recall.get(name, np.nan * sample.old).ravel()
            table = pd.DataFrame(rows).dropna(subset=self.measures, how="all")
            if sample.condition:
                table["condition"] = sample.condition
            tables.append(table.join(people[factors], on="participant"))
        return pd.concat(tables).assign(**self.marks) if tables else pd.DataFrame()

    def further_tables(self) -> dict[str, pd.DataFrame]:
        """Return the table "positions", with a row for each scored answer in a recall, if any."""
        recalls = self.trials[(self.trials.task == "recall") & self.trials.correct.notna()]
        columns = [name for name in COLUMNS if name != "task" and name in recalls]
        table = recalls[columns].astype({"correct": bool}).assign(**self.marks)
        return {"positions": table} if len(table) else {}

    def joint_columns(self, levels: dict[str, str]) -> dict[str, str]:
        """Return the columns `condition` and `moment` for a row of contrasts.csv at some levels.

        The condition is the levels of its factors, joined by "+".
        """
        condition = "+".join(levels.get(factor.name, "") for factor in self.conditions)
        return {"condition": condition, "moment": levels.get("moment", "")}


def as_recall(dataset: Dataset) -> RecallDataset:
    """Return the dataset if it has old recall at numbered moments, and otherwise refuse it."""
    if not isinstance(dataset, RecallDataset):
        raise InputError(
            f"{dataset.name} has no recall of old material at moments during new learning, which "
            "is what the model is compared on."
        )
    if labels := [moment for moment in dataset.moments if isinstance(moment, str)]:
        raise InputError(
            f"{dataset.name}: the moment {labels[0]!r} is not a number of presentations, which the "
            "model needs. Write the numbers, as in old_1 and old_5."
        )
    return dataset


def with_neighbouring_moments(description: Description, trials: pd.DataFrame) -> Description:
    """Return the description, its contrasts replaced by old recall's changes between moments.

    There is one for each two neighbouring moments. In a condition after the first, it is the
    difference from the first one's change. A condition that differs from the first in several
    factors gets none.
    """
    tests = tests_in(trials).query("material == 'old'")
    factors = [factor for factor in description.between if factor.column not in ("group", "moment")]
    order, first, contrasts = description.factors["moment"].levels, None, []
    for condition, rows in tests.groupby("condition", sort=False):
        levels: Selection = {
            factor.name: (as_level(rows[factor.column].iloc[0]),) for factor in factors
        }
        first = first or levels
        differing = {
            name: first[name] + levels[name] for name in levels if levels[name] != first[name]
        }
        if len(differing) > 1:  # that would be an interaction of the factors, not a difference
            continue
        tested = set(map(as_level, rows.moment.unique()))
        for earlier, later in pairwise(moment for moment in order if moment in tested):
            name = f"{earlier}_to_{later}:{condition}" if differing else f"{earlier}_to_{later}"
            compared: Selection = {"moment": (later, earlier)} | levels | differing
            contrasts.append(Contrast(name=name, outcome="old_recall", levels=compared))
    return description.model_copy(update={"contrasts": tuple(contrasts)})


def _describe(trials: pd.DataFrame, moments: tuple[int, ...]) -> Description:
    """Describe trials of the paper's kind from their own columns, with no contrasts.

    Each material's recall is an outcome. The factors are moment, group, and the `factor_` columns
    or else condition. Where moments are labels such as T1, the paper's wording is not used.
    """
    tests = tests_in(trials)
    columns = [column for column in trials if column.startswith("factor_")]
    if not columns and tests.condition.any():
        columns = ["condition"]
    between = [
        Factor(
            name=column.removeprefix("factor_"),
            column=column,
            levels=tuple(map(as_level, tests[column].unique())),
        )
        for column in columns
    ]
    materials = dict.fromkeys(["old", *tests.material.unique()])
    description = describe_recall(materials, between, map(str, moments), tested_once=False)
    changes: dict[str, Any] = {"kind": "proportion"} if (tests.task == "score").any() else {}
    if any(isinstance(moment, str) for moment in moments):
        # With moments such as T1, nothing says that this is the paper's task.
        factors = [
            Factor(**factor.model_dump(include={"name", "column", "levels", "counterbalancing"}))
            for factor in description.factors.values()
        ]
        plain = {"between": tuple(factors[:-1]), "within": tuple(factors[-1:])}
        description = description.model_copy(update=plain)
        if len(materials) == 1:
            changes["label"] = "the score"
    outcomes = tuple(outcome.model_copy(update=changes) for outcome in description.outcomes)
    return description.model_copy(update={"outcomes": outcomes})
