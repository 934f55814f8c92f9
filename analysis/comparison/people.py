"""A study or a table of scores against the model."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from analysis.comparison import answers
from analysis.comparison.agreement import Agreement
from analysis.comparison.cohorts import human_task
from analysis.comparison.contest import Contest, counts_at, for_twins, point_rows, run_twins
from analysis.comparison.curves import ModelCurves, Reading
from analysis.comparison.fitting.fitter import check_enough
from analysis.comparison.fitting.report import Fit, fit_subject
from analysis.comparison.fitting.space import Sweep
from analysis.comparison.fitting.subjects import DesignSubject
from analysis.comparison.model import Model, Runner
from analysis.comparison.targets import Target, points_due
from analysis.comparison.twins import CONTENDERS, Room, Seat, seats_in_turn
from analysis.documents import Document, Reported, Section
from analysis.paper.dataset import Design, RecallDataset, Sample, as_recall
from analysis.scores.dataset import Dataset
from engine.errors import InputError
from engine.files.tables import write_csv, write_frame
from human_exp.protocol.reading import load_design
from human_exp.session.results import Session
from human_exp.study.outputs import Origin


def compare(
    dataset: Dataset,
    model: Model | None = None,
    runner: Runner | None = None,
    condition: str | None = None,
    fit: Sweep | None = None,
) -> "Comparison":
    """Give each participant twin networks under every contender, and set them side by side.

    Parameters
    ----------
    dataset : Dataset
        From `open_scores`.
    model : Model, optional
    runner : Runner, optional
    condition : str, optional
        By default the first.
    fit : mapping, optional
        Asks for a fit. It gives settings to search with their bounds, or is `{}` for the usual.
    """
    model, runner = model or Model(), runner or Runner()
    dataset = as_recall(dataset)
    sample, design = dataset.sample(condition), dataset.design
    if dataset.pilot:
        raise InputError("Pilots may have been sped up, so they are not compared with the model.")
    room = room_for(dataset, sample)
    target = Target.of_sample(dataset, sample, points_due(room.protocol, room.condition))
    has_simulation = _is_like_the_papers(room, design)
    own = for_twins(model) if has_simulation else model
    subject = None
    if fit is not None:
        check_enough(len(sample))
        subject = DesignSubject(room.protocol, target.points, own, fit, room.condition)
    curves = ModelCurves.run(human_task(design), design, model, runner) if has_simulation else None
    seats = _seats(dataset, sample, room, model)
    contest = Contest(target, model, len(seats), run_twins(room, seats, own, runner), curves)
    fitted = fit_subject(subject, target, runner) if subject else None
    return Comparison(dataset, sample, room, contest, fitted)


def room_for(dataset: RecallDataset, sample: Sample) -> Room:
    """A table of scores gets the paper's design, with its own moments."""
    if protocol := dataset.protocol:
        room = Room(protocol, sample.condition or protocol.conditions[0])
        learns = any(part.teaches for part in room.arm.testing)
    else:
        once = {"tested_once": True, "square": "all"} if np.isnan(sample.old).any() else {}
        protocol = load_design(
            "paper", test_moments=dataset.moments_of(sample), contrasts=(), **once
        )
        room = Room(protocol, protocol.conditions[0])
        learns = "new_recall" in sample.recall or "new_recall" not in dataset.measures
    if not learns:
        raise InputError(
            f"Condition {sample.condition} learned no new sequence, so the model has nothing to "
            "forget. Compare participants who did."
        )
    return room


def _seats(dataset: RecallDataset, sample: Sample, room: Room, model: Model) -> list[Seat]:
    """Everyone has as many twins. Only a study's own folder has the seeds of their orders."""
    first, cells = model.first_network("twins"), len(room.protocol.cells)
    if not dataset.sessions:
        count = max(len(sample), model.networks, cells)
        return seats_in_turn(room.protocol, room.condition, count, first)
    people = [each for each in dataset.sessions.analysed if each.condition == room.condition]
    twins = people * -(-model.networks // len(people))
    return [
        Seat(
            f"network-{at + 1}",
            each.cell,
            each.seed if isinstance(each, Session) else first + at,
            first + at,
        )
        for at, each in enumerate(twins)
    ]


def _is_like_the_papers(room: Room, design: Design) -> bool:
    """Its simulation learns characters, then watches one new sequence, and takes every test."""
    protocol, arm = room.protocol, room.arm
    later = [
        (part.material, [kind.spelled() for kind in part.trials])
        for part in arm.testing
        if part.trials
    ]
    return (
        not (protocol.has_words or arm.tested_once or protocol.square == "all")
        and (arm.materials.get("old"), arm.materials.get("new"), arm.moments)
        == (design.old, (design.new,), design.moments)
        and all(part.material == "old" for part in arm.learning)
        and later == [("new", ["show"])]
    )


@dataclass(frozen=True)
class Comparison(Reported):
    """What `compare` returns."""

    dataset: RecallDataset
    sample: Sample
    room: Room
    contest: Contest
    fit: Fit | None

    @property
    def agreements(self) -> dict[Reading, list[Agreement]]:
        """The agreement on all measures together, and then on each."""
        return self.contest.agreements

    @property
    def origin(self) -> Origin | None:
        return self.dataset.origin

    @cached_property
    def document(self) -> Document:
        contest, dataset = self.contest, self.dataset
        own = dataset.trials[dataset.trials.participant.isin(self.sample.participants)]
        sources = {contest.target.label: own} | {
            CONTENDERS[name].label: twins.trials for name, twins in contest.twins.items()
        }
        method = contest.method()
        if not dataset.sessions:
            method.append("A table names no sequences, so the networks got the paper's.")
        sections = [
            contest.opening("Summary", "comparison"),
            *(self.fit.sections() if self.fit else []),
            contest.tables("Distances and changes"),
            *answers.sections(sources, self.room.arm, dataset.synthetic),
            *contest.simulation("The paper's own simulation", "simulation"),
            Section("How the model was run", method),
        ]
        return Document(f"{dataset.name} against the model", sections, dataset.notices)

    def write_tables(self, folder: Path) -> None:
        write_csv(folder / "comparison.csv", self.rows())
        if self.dataset.account:
            self.dataset.account.save(folder)
        if curves := self.contest.curves:
            write_csv(folder / "model-curves.csv", curves.whole_rows())
            simulated = curves.recall["refresh"].as_participants(
                curves.design, curves.model.mapping
            )
            write_frame(folder / "model-scores.csv", simulated.score_table())
        if self.fit:
            write_csv(folder / "fit.csv", self.fit.rows())

    def rows(self) -> Iterator[dict[str, Any]]:
        whose = {
            "source": "participants",
            "synthetic": self.dataset.synthetic,
            "origin": self.dataset.name,
        }
        target = self.contest.target
        counts = counts_at(target.points, self.dataset, self.sample.condition or None)
        for row, count in zip(point_rows(target.points, target.levels, {}), counts, strict=True):
            yield row | whose | {"n": count}
        yield from self.contest.rows({})
