"""The model against published results, for those who have no data of their own."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

import engine
from analysis import barnes_underwood
from analysis.comparison import figures, verdicts
from analysis.comparison.curves import ModelCurves, point_rows
from analysis.comparison.model import RULES, Model, Runner, human_task, mapping_label
from analysis.documents import Document, Plot, Section, Table, percent
from analysis.scores.dataset import MEASURES, Design
from analysis.scores.tables import paper_design
from analysis.statistics import paper
from analysis.statistics.means import Means, means
from engine.files.tables import write_csv

_LISTS = dict(zip(MEASURES, ("A-B list", "A-C list"), strict=True))
_PAPER = "People (derived)"
_PAPER_CHANGES = Means(
    np.array([paper.DROP.size, paper.RISE.size]),
    np.array([paper.DROP.se, paper.RISE.se]),
    paper.KEPT - paper.GROUPS,
)
_ASSOCIATES = {
    measure: Means(np.array(recalled), np.full(len(recalled), np.nan), 0)
    for measure, recalled in zip(MEASURES, barnes_underwood.RECALLED.values(), strict=True)
}


def compare_published(model: Model | None = None, runner: Runner | None = None) -> "Published":
    model, runner, design = model or Model(), runner or Runner(), paper_design(paper.MOMENTS)
    task, trials = engine.load("ab-ac"), barnes_underwood.TRIALS
    pairs = tuple(map(" ".join, task.materials["AB"]))
    every_pair = tuple((pair,) * len(trials) for pair in range(len(pairs)))
    return Published(
        ModelCurves.run(human_task(design), design, model, runner),
        ModelCurves.run(task, Design(pairs, "A-C", trials, every_pair), model, runner),
    )


@dataclass(frozen=True)
class Published:
    sequences: ModelCurves
    associates: ModelCurves

    @cached_property
    def document(self) -> Document:
        curves = self.sequences
        conclusions = {each: verdicts.change_conclusions(curves, each) for each in curves.readings}
        changes = verdicts.changes_table(_PAPER, _PAPER_CHANGES, curves)
        (by_rms, pairs_by_rms), (by_nearest, pairs_by_nearest) = map(self._plots, RULES)
        associates = f"The people's values are from {barnes_underwood.ORIGIN}."
        method = f"Each condition: {curves.model.description()}. Intervals are over networks."
        return Document(
            "The published results against the model",
            [
                Section("Sequences", [*self._summary(), by_rms, changes], headline=True),
                Section(
                    "Paired associates",
                    [associates, pairs_by_rms, self._distances()],
                    headline=True,
                ),
                Section(
                    "Where the scoring rule matters",
                    [verdicts.disagreements(conclusions), by_nearest],
                ),
                Section("Paired associates by nearest response", [pairs_by_nearest]),
                Section("How the model was run", [method]),
            ],
        )

    def write(self, folder: Path) -> None:
        write_csv(folder / "comparison.csv", self.rows())
        write_csv(folder / "model-curves.csv", self.sequences.whole_rows())
        self.document.write(folder)

    def rows(self) -> Iterator[dict[str, Any]]:
        published = {"source": "published", "synthetic": False}
        ranges = np.array(paper.OLD_RECALL_CHANGES)
        middles = Means(ranges.mean(axis=1), np.full(len(ranges), np.nan), 0)
        for row, (low, high) in zip(
            point_rows(middles, self.sequences.design), ranges, strict=True
        ):
            origin = paper.ORIGIN + f"; the middle of {low:g} to {high:g}" * bool(low < high)
            yield row | published | {"measure": "old_recall_change", "origin": origin}
        *_, last = point_rows(middles, self.sequences.design)
        printed = {"mean": paper.NEW_RECALL_AT_END, "origin": f"printed in {paper.SOURCE}"}
        yield last | published | printed | {"measure": "new_recall"}
        yield from self.sequences.rows("human-task", [*MEASURES, "old_recall_change"])

        names = "ab_recall", "ac_recall"
        for name, points in zip(names, _ASSOCIATES.values(), strict=True):
            for row in point_rows(points, self.associates.design):
                yield row | published | {"measure": name, "origin": barnes_underwood.ORIGIN}
        yield from self.associates.rows("ab-ac", names)

    def _summary(self) -> Iterator[str]:
        yield (
            f"The people's changes are {paper.ORIGIN}, since the values of its Figure 9 are not "
            f"available. They show {verdicts.pattern(_PAPER_CHANGES)}, and "
            f"{paper.NEW_RECALL_AT_END:.0%} of the new sequence is recalled at the end."
        )
        for reading in self.sequences.readings:
            if reading[1:] == ("rms", "refresh"):
                changes = verdicts.model_changes(self.sequences, reading)
                learned = self.sequences.tested(reading)[:, 1, -1].mean()
                yield (
                    f"When {mapping_label(reading.mapping)}, the model with refreshing shows "
                    f"{verdicts.pattern(changes)}, and ends with {percent(learned)}% of the new "
                    "sequence."
                )
        yield verdicts.dip(self.sequences)

    def _distances(self) -> Table:
        people = np.array([points.value for points in _ASSOCIATES.values()])
        rows = []
        for reading in self.associates.readings:
            errors = np.square(means(self.associates.tested(reading)).value - people).mean(axis=1)
            rmses = np.sqrt([errors.mean(), *errors])
            rows.append([*verdicts.reading_cells(reading), *map(percent, rmses)])
        note = "In points. The source gives no spread, so there is no noise ceiling."
        return Table([*verdicts.READING_HEADINGS, "RMSE", *_LISTS.values()], rows, note)

    def _plots(self, rule: str) -> tuple[Plot, Plot]:
        suffix = "" if rule == "rms" else f"-{rule}"
        label = "People: Barnes & Underwood (1959), approximate"
        sequences = Plot(
            f"comparison{suffix}",
            partial(figures.published_figure, self.sequences, rule),
            f"The people's changes are {paper.ORIGIN}; at the last test they allow a range, drawn "
            "as a thick bar. Of their new recall only the last value is printed. The model is "
            f"scored by {RULES[rule]}.",
        )
        arguments = _ASSOCIATES, label, self.associates, rule
        associates = Plot(
            f"paired-associates{suffix}",
            partial(figures.recall_figure, *arguments, names=_LISTS, time="Presentations of A-C"),
            f"The ab-ac simulation, scored by {RULES[rule]}, and {barnes_underwood.ORIGIN}.",
        )
        return sequences, associates
