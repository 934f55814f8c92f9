"""One target against the twins of every contender, with the paper's own simulation beside them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparison import figures, verdicts
from analysis.comparison.agreement import Agreement, JointMeans, agreement
from analysis.comparison.cohorts import CONDITIONS
from analysis.comparison.curves import ModelCurves, Reading
from analysis.comparison.model import Model, Runner, epochs_for, mapping_label
from analysis.comparison.targets import Point, Target, scores_at
from analysis.comparison.twins import (
    CONTENDERS,
    DEFAULT_ONSET,
    Room,
    Seat,
    Sitting,
    values_for,
)
from analysis.documents import Illustration, Section
from analysis.paper.dataset import Design, RecallDataset
from analysis.paper.trials import as_trials
from analysis.statistics.means import Means
from engine.errors import InputError
from engine.words import counted, listed
from human_exp.participants.network import DECIDED_BY_A_STUDY


def for_twins(model: Model) -> Model:
    """The model without the settings that only the paper's simulation has, such as `mastery`."""
    usable = {k: v for k, v in model.settings.items() if k not in DECIDED_BY_A_STUDY}
    return replace(model, settings=usable)


def run_twins(
    room: Room, seats: Sequence[Seat], model: Model, runner: Runner
) -> dict[str, RecallDataset]:
    """Seat the twins. Returns, for each contender, those that passed the gate."""
    kinds = room.kinds({name: values_for(name, model.values) for name in CONTENDERS})
    sittings = runner.map(partial(room.sit, kinds), seats)
    if not any(sittings):
        raise InputError(
            f"No network learned the old material within the gate when "
            f"{mapping_label(model.mapping)}. Raise the mapping or the learning rate."
        )
    design = Design.of(room.protocol)
    return {
        name: RecallDataset.of(
            name, design, _trials(seats, [each.get(name) for each in sittings]), True
        )
        for name in kinds
    }


def _trials(seats: Sequence[Seat], sittings: Sequence[Sitting | None]) -> pd.DataFrame:
    return as_trials(
        {"participant": seat.name, "group": seat.cell.group, "condition": "", "task": "recall"}
        | recall._asdict()
        for seat, sitting in zip(seats, sittings, strict=True)
        for recall in (sitting.recalls if sitting else ())
    )


def estimate_of(twins: RecallDataset, points: Sequence[Point]) -> JointMeans:
    sample = twins.sample()
    return JointMeans.of(scores_at(points, sample, twins.design.moments), sample.groups)


def counts_at(
    points: Sequence[Point], dataset: RecallDataset, condition: str | None = None
) -> list[int]:
    """How many participants were tested at each point."""
    scores = scores_at(points, dataset.sample(condition), dataset.design.moments)
    return (~np.isnan(scores)).sum(axis=0).tolist()


@dataclass(frozen=True)
class Contest:
    target: Target
    model: Model
    seats: int
    twins: Mapping[str, RecallDataset]  # by contender
    curves: ModelCurves | None  # where the design is one that the paper's simulation can take

    @cached_property
    def estimates(self) -> dict[Reading, JointMeans]:
        """The networks' means at the target's points."""
        points = self.target.points
        own = {
            Reading(self.model.mapping, "answers", name): estimate_of(twins, points)
            for name, twins in self.twins.items()
        }
        return own | (self.curves.estimates(points) if self.curves else {})

    @cached_property
    def agreements(self) -> dict[Reading, list[Agreement]]:
        """The agreement on all the means together, and then on those of each material."""
        target, ones = self.target, np.eye(len(self.target.weights))
        parts = [ones, *(ones[target.weights[:, at].any(axis=1)] for at in target.curves.values())]
        return {
            reading: [
                agreement(target.estimate.combined(part), each.combined(part @ target.weights))
                for part in parts
            ]
            for reading, each in self.estimates.items()
        }

    def opening(self, title: str, figure: str) -> Section:
        estimates, agreements = self._labelled("answers")
        series = {label: each.means for label, each in estimates.items()}
        caption = (
            f"Recall by {verdicts.who(self.target)}, and by networks that sat the same experiment, "
            f"when {mapping_label(self.model.mapping)}. The delay is {self._onset} "
            "presentations."
        )
        plot = Illustration(
            figure, partial(figures.contenders_figure, self.target, series), caption
        )
        sentences = " ".join(verdicts.summary(self.target, estimates, agreements))
        return Section(title, [plot, sentences], headline=True)

    def tables(self, title: str) -> Section:
        estimates, agreements = self._labelled("answers")
        parts = verdicts.distances_table(agreements), verdicts.changes_table(self.target, estimates)
        return Section(title, parts, headline=True)

    def simulation(self, title: str, figure: str) -> list[Section]:
        if not (curves := self.curves):
            return []
        estimates, agreements = self._labelled("rms")
        text = (
            "Here a network masters the old material first, and an item counts only if the "
            f"output's RMS error is under the paper's limit ({self.model.networks} networks). "
            + curves.dip()
        )
        caption = "The paper's simulation under two time mappings, and after every epoch."
        plot = Illustration(
            figure, partial(figures.simulation_figure, self.target, curves), caption
        )
        tables = (
            verdicts.distances_table(agreements),
            verdicts.changes_table(self.target, estimates),
        )
        return [Section(title, [text, plot, *tables])]

    def method(self) -> list[str]:
        passed = len(next(iter(self.twins.values())).sample())
        paragraphs = [
            f"For each contender, {counted(self.seats, 'network')} went through the procedure, and "
            f"the {passed} that passed the gate were scored as people are "
            f"({self.model.description()}). Means count every group equally.",
            "The two contenders marked as ours were thought of after seeing the 2004 results, and "
            "so was the default delay. Those results cannot confirm them.",
        ]
        if self._are_alike("loss", "never"):
            paragraphs.append(
                "Refreshing after a loss gave the same means as no refreshing. It must where no "
                "earlier test can reveal a loss."
            )
        if others := sorted(self.model.settings.keys() - for_twins(self.model).settings.keys()):
            paragraphs.append(f"Only the paper's own simulation uses {listed(others)}.")
        return [*paragraphs, *self.target.notes]

    def rows(self, names: Mapping[str, str]) -> Iterator[dict[str, Any]]:
        """The networks' rows of comparison.csv. `names` are for measures other than X_recall."""
        points = self.target.points
        for reading, estimate in self.estimates.items():
            counts = (
                [self.model.networks] * len(points)
                if reading.rule == "rms"
                else counts_at(points, self.twins[reading.condition])
            )
            for row, count in zip(point_rows(points, estimate.means, names), counts, strict=True):
                yield row | {
                    "source": reading.condition,
                    "n": count,
                    "scoring": reading.rule,
                    "epochs_per_presentation": reading.mapping,
                    "epoch": epochs_for([row["moment"]], reading.mapping)[0],
                    "synthetic": True,
                    "origin": self.model.description(),
                }

    @property
    def _onset(self) -> Any:
        return self.model.settings.get("onset", DEFAULT_ONSET)

    def _are_alike(self, *contenders: str) -> bool:
        one, other = (self.estimates[Reading(self.model.mapping, "answers", c)] for c in contenders)
        return np.array_equal(one.value, other.value, equal_nan=True)

    def _labelled(self, rule: str) -> tuple[dict[str, JointMeans], dict[str, Agreement]]:
        labels = {
            f"{CONDITIONS[each.condition]}, {mapping_label(each.mapping)}"
            if rule == "rms"
            else CONTENDERS[each.condition].label: each
            for each in self.estimates
            if each.rule == rule
        }
        return (
            {label: self.estimates[each] for label, each in labels.items()},
            {label: self.agreements[each][0] for label, each in labels.items()},
        )


def point_rows(
    points: Sequence[Point], means: Means, names: Mapping[str, str]
) -> Iterator[dict[str, Any]]:
    """Rows of comparison.csv, for the caller to say whose they are."""
    columns = "source measure moment mean se ci_low ci_high n scoring epochs_per_presentation epoch"
    blank = dict.fromkeys([*columns.split(), "synthetic", "origin"])
    ends = means.interval(0, 1)
    for point, mean, se, low, high in zip(points, means.value, means.se, *ends, strict=True):
        measure = names.get(point.material, f"{point.material}_recall")
        spread = {} if np.isnan(se) else {"se": se, "ci_low": low, "ci_high": high}
        yield blank | {"measure": measure, "moment": point.moment, "mean": mean} | spread
