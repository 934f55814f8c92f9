"""Scores and the design behind them, wherever they came from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.documents import SYNTHETIC
from engine.errors import InputError, unknown

if TYPE_CHECKING:
    from analysis.scores.studies import Sessions

MEASURES = {"old_recall": "Old sequences", "new_recall": "New sequence"}


@dataclass(frozen=True)
class Design:
    old: tuple[str, ...]
    new: str
    moments: tuple[int, ...]  # presentations of the new sequence before each test
    orders: tuple[tuple[int, ...], ...]  # of each group: the old sequence at each moment, from 0


@dataclass(frozen=True)
class Sample:
    """The participants of one condition. Every one of them has every score."""

    condition: str  # empty where there is only one
    participants: tuple[str, ...]
    groups: np.ndarray  # (participants,) of labels
    recall: Mapping[str, np.ndarray]  # of each measure taken: (participants, moments) proportions

    @property
    def old(self) -> np.ndarray:
        return self.recall["old_recall"]

    @property
    def scores(self) -> np.ndarray:
        """(participants, measures, moments), old recall first."""
        return np.stack(list(self.recall.values()), axis=1)

    def label(self, template: str) -> str:
        """The condition in a phrase, or nothing where there is only one."""
        return template.format(self.condition) if self.condition else ""

    def __len__(self) -> int:
        return len(self.participants)


@dataclass(frozen=True)
class Dataset:
    """The first sample is the primary one. There is none while no session is complete."""

    name: str
    design: Design
    samples: tuple[Sample, ...]
    synthetic: bool
    notes: tuple[str, ...] = ()  # how the source was read
    sessions: "Sessions | None" = None  # what a study knows beyond the scores

    @property
    def measures(self) -> list[str]:
        return [name for name in MEASURES if any(name in each.recall for each in self.samples)]

    @property
    def notices(self) -> list[str]:
        warning = f"{SYNTHETIC}. These scores come from robots or from a model, not from people."
        return [warning] * self.synthetic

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
            for row, participant in enumerate(sample.participants):
                for column, moment in enumerate(self.design.moments):
                    scores = {name: each[row, column] for name, each in sample.recall.items()}
                    yield {
                        "participant": participant,
                        "group": str(sample.groups[row]),
                        "moment": moment,
                        **{name: scores.get(name) for name in measures},
                        **condition,
                        "synthetic": self.synthetic,
                    }
