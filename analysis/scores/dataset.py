"""Trials, the scores that follow from them and the design behind them, wherever they came from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.documents import PILOT, SYNTHETIC
from analysis.scores.trials import tests_in
from engine.errors import InputError, unknown
from engine.files.account import Account
from human_exp.protocol import Protocol
from human_exp.session.results import Performance
from human_exp.study.outputs import Origin

MEASURES = {"old_recall": "Old sequences", "new_recall": "New sequence"}


def measure_label(measure: str) -> str:
    """A measure is the recall of a material, and a protocol may have materials of its own."""
    return MEASURES.get(measure, f"Material {measure.removesuffix('_recall')}")


@dataclass(frozen=True)
class Design:
    """The moments of any study, and what the model needs of one that is like the paper's."""

    old: tuple[str, ...]
    new: str
    moments: tuple[int, ...]  # presentations of the new sequence before each test
    orders: tuple[tuple[int, ...], ...]  # of each group: the old sequence at each moment, from 0

    @classmethod
    def of(cls, protocol: Protocol) -> "Design":
        arms, first = [*map(protocol.arm, protocol.conditions)], protocol.conditions[0]
        moments = tuple(sorted({moment for arm in arms for moment in arm.moments}))
        orders = tuple(tuple(number - 1 for number in row) for row in protocol.orders(first))
        return cls(
            arms[0].materials.get("old", ()),
            arms[0].materials.get("new", ("",))[0],
            moments,
            orders,
        )


@dataclass(frozen=True)
class Sample:
    """The participants of one condition. A score is NaN where there was no such test."""

    condition: str  # empty where there is only one
    participants: tuple[str, ...]
    groups: np.ndarray  # (participants,) of labels
    recall: Mapping[str, np.ndarray]  # of each measure taken: (participants, moments) proportions

    @property
    def old(self) -> np.ndarray:
        return self.recall["old_recall"]

    @property
    def scores(self) -> np.ndarray:
        """All scores (participants, measures, moments), with old recall first."""
        return np.stack(list(self.recall.values()), axis=1)

    def label(self, template: str) -> str:
        """The condition in a phrase, or nothing where there is only one."""
        return template.format(self.condition) if self.condition else ""

    def __len__(self) -> int:
        return len(self.participants)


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
    """What `open_scores` returns: the `trials` as a DataFrame, and whether they are `synthetic`.

    It has a sample for each condition, and the first is the primary one. There is none while no
    session is complete.
    """

    name: str
    design: Design
    trials: pd.DataFrame  # of those who are analysed, a condition at a time
    synthetic: bool
    notes: tuple[str, ...] = ()  # how the source was read
    sessions: Sessions | None = None  # what a study knows beyond the trials
    protocol: Protocol | None = None
    pilot: bool = False
    origin: Origin | None = None  # whose data it is, if it comes from a study
    account: Account | None = None  # of how a user's table was read

    @cached_property
    def samples(self) -> tuple[Sample, ...]:
        samples = []
        for condition, own in tests_in(self.trials).groupby("condition", sort=False):
            people = own.drop_duplicates("participant")
            materials = sorted(
                own.material.unique(), key=lambda name: (name != "old", name != "new")
            )
            shares = own.groupby(["material", "participant", "moment"]).correct.mean().unstack()
            recall = {
                f"{name}_recall": shares.loc[name]
                .reindex(index=people.participant, columns=self.design.moments)
                .to_numpy(float)
                for name in materials
            }
            names, groups = tuple(people.participant), people.group.to_numpy(str)
            samples.append(Sample(self.shown(condition), names, groups, recall))
        return tuple(samples)

    @property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.samples for name in each.recall))

    @property
    def notices(self) -> list[str]:
        robots = f"{SYNTHETIC}. These scores come from robots or from a model, not from people."
        pilots = (
            f"{PILOT}. These are trial sessions, which may have been sped up. They are no results."
        )
        return [robots] * self.synthetic + [pilots] * self.pilot

    def shown(self, condition: str) -> str:
        """A protocol's only condition goes without a name."""
        return "" if self.protocol and not self.protocol.factors else condition

    def levels(self, condition: str) -> dict[str, str]:
        """The condition's level of each factor. A lone factor is always called condition."""
        if self.protocol and len(self.protocol.factors) > 1:
            return dict(zip(self.protocol.factors, condition.split("+"), strict=True))
        return {"condition": condition}

    def moments_of(self, sample: Sample) -> list[int]:
        untested = np.isnan(sample.old).all(axis=0)
        return [
            at for at, skipped in zip(self.design.moments, untested, strict=True) if not skipped
        ]

    def sample(self, condition: str | None = None) -> Sample:
        if not self.samples:
            raise InputError(
                f"{self.name} has no complete session yet. `rsrn analyze` lists what it has."
            )
        named = {each.condition: each for each in self.samples}
        if condition is not None and condition not in named:
            if len(named) == 1:
                raise InputError(f"{self.name} has a single condition, so none can be chosen.")
            raise unknown("condition", condition, named)
        return self.samples[0] if condition is None else named[condition]

    def rows(self) -> Iterator[dict[str, Any]]:
        """A table of scores, which reads back as the same samples."""
        measures = self.measures
        for sample in self.samples:
            condition = {"condition": sample.condition} if sample.condition else {}
            if len(levels := self.levels(sample.condition)) > 1:
                condition |= {f"factor_{name}": level for name, level in levels.items()}
            for row, participant in enumerate(sample.participants):
                for column, moment in enumerate(self.design.moments):
                    scores = {name: each[row, column] for name, each in sample.recall.items()}
                    scores = {name: score for name, score in scores.items() if not np.isnan(score)}
                    if scores:
                        yield {
                            "participant": participant,
                            "group": str(sample.groups[row]),
                            "moment": moment,
                            **{name: scores.get(name) for name in measures},
                            **condition,
                            **self.marks,
                        }

    @property
    def marks(self) -> dict[str, bool]:
        """The last columns of each table that is written."""
        return {"synthetic": self.synthetic} | ({"pilot": True} if self.pilot else {})
