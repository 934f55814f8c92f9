"""The model against published results, for those who have no data of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import engine
from analysis import barnes_underwood
from analysis.comparison import targets
from analysis.comparison.cohorts import human_task
from analysis.comparison.contest import Contest, for_twins, point_rows, run_twins
from analysis.comparison.curves import ModelCurves
from analysis.comparison.fitting.report import Fit, fit_subject
from analysis.comparison.fitting.space import Sweep
from analysis.comparison.fitting.subjects import DesignSubject
from analysis.comparison.model import Model, Runner
from analysis.comparison.targets import Point
from analysis.comparison.twins import Room, seats_in_turn
from analysis.documents import Document, Reported, Section
from analysis.paper import published as paper
from analysis.paper.dataset import Design
from analysis.paper.tables import paper_design
from analysis.statistics.means import Means
from engine.files.tables import write_csv
from human_exp.protocol.reading import load_design

_LISTS = {"old": "ab_recall", "new": "ac_recall"}
_FITS = ("Fit", "fit"), ("Fit to the pairs", "paired-associates-fit")  # titles, and files


def compare_published(
    model: Model | None = None, runner: Runner | None = None, fit: Sweep | None = None
) -> "Published":
    """The 2004 experiment, and Barnes and Underwood's. The arguments are those of `compare`."""
    model, runner, sequences = model or Model(), runner or Runner(), paper_design(paper.MOMENTS)
    task, trials = engine.load("ab-ac"), barnes_underwood.TRIALS
    pairs = tuple(map(" ".join, task.materials["AB"]))
    every_pair = tuple((pair,) * len(trials) for pair in range(len(pairs)))
    experiments = [
        ("paper", targets.ans_2004(), human_task(sequences), sequences),
        (
            "paired-associates",
            targets.barnes_and_underwood(),
            task,
            Design(pairs, "A-C", trials, every_pair),
        ),
    ]
    contests, fits, own = [], [], for_twins(model)
    for name, target, simulation, design in experiments:
        room = Room(protocol := load_design(name), protocol.conditions[0])
        subject = None if fit is None else DesignSubject(protocol, target.points, own, fit)
        curves = ModelCurves.run(simulation, design, model, runner)
        count = max(model.networks, len(protocol.cells))
        seats = seats_in_turn(protocol, room.condition, count, model.first_network("twins"))
        contests.append(Contest(target, model, count, run_twins(room, seats, own, runner), curves))
        fits += [fit_subject(subject, target, runner)] if subject else []
    return Published(contests[0], contests[1], fits)


@dataclass(frozen=True)
class Published(Reported):
    sequences: Contest
    associates: Contest
    fit: Sequence[Fit]  # of both, or empty

    @cached_property
    def document(self) -> Document:
        sequences, associates = self.sequences, self.associates
        fits = [each.sections(*names) for each, names in zip(self.fit, _FITS, strict=False)] or [
            [],
            [],
        ]
        sections = [
            sequences.opening("Sequences", "comparison"),
            *fits[0],
            sequences.tables("Sequences: distances and changes"),
            *sequences.simulation("Sequences: the paper's own simulation", "simulation"),
            associates.opening("Paired associates", "paired-associates"),
            *fits[1],
            associates.tables("Pairs: distances and changes"),
            *associates.simulation("Pairs: the ab-ac simulation", "paired-associates-simulation"),
            Section(
                "How the model was run", [*dict.fromkeys(sequences.method() + associates.method())]
            ),
        ]
        return Document("The published results against the model", sections)

    def write_tables(self, folder: Path) -> None:
        write_csv(folder / "comparison.csv", self.rows())
        if curves := self.sequences.curves:
            write_csv(folder / "model-curves.csv", curves.whole_rows())
        for fit, (_, name) in zip(self.fit, _FITS, strict=False):
            write_csv(folder / f"{name}.csv", fit.rows())

    def rows(self) -> Iterator[dict[str, Any]]:
        published = {"source": "published", "synthetic": False}
        ranges = np.array(paper.OLD_RECALL_CHANGES)
        points = [Point("old", at) for at in paper.MOMENTS]
        middles = Means(ranges.mean(axis=1), np.full(len(ranges), np.nan), 0)
        changes = list(point_rows(points, middles, {"old": "old_recall_change"}))
        for row, (low, high) in zip(changes, ranges, strict=True):
            origin = paper.ORIGIN + f"; the middle of {low:g} to {high:g}" * bool(low < high)
            yield row | published | {"origin": origin}
        printed = {"mean": paper.NEW_RECALL_AT_END, "origin": f"printed in {paper.SOURCE}"}
        yield changes[-1] | published | printed | {"measure": "new_recall"}
        yield from self.sequences.rows({})

        target = self.associates.target
        for row in point_rows(target.points, target.levels, _LISTS):
            yield row | published | {"origin": barnes_underwood.ORIGIN}
        yield from self.associates.rows(_LISTS)
