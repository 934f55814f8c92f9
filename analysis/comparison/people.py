"""A study or a table of scores against the model."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from analysis.comparison import figures, fitting, verdicts
from analysis.comparison.agreement import Agreement, agreement, drop_and_rise
from analysis.comparison.curves import ModelCurves, Reading, point_rows
from analysis.comparison.model import RULES, Model, Runner, human_task, mapping_label
from analysis.documents import Document, Plot, Section, Table, listed, percent
from analysis.scores.dataset import MEASURES, Dataset, Sample
from analysis.statistics.means import Means, means
from engine.errors import InputError
from engine.files.tables import write_csv


def compare(
    dataset: Dataset,
    model: Model | None = None,
    runner: Runner | None = None,
    condition: str | None = None,
    fit: Mapping[str, Iterable[Any]] | None = None,
) -> "Comparison":
    """`fit` gives the settings to search and their values, such as `fitting.SWEEP`."""
    model, runner = model or Model(), runner or Runner()
    sample, design = dataset.sample(condition), dataset.design
    if dataset.pilot:
        raise InputError("Pilots may have been sped up, so they are not compared with the model.")
    if obstacle := _beyond_the_model(dataset, sample):
        raise InputError(
            f"The model cannot yet take this design, which has {obstacle}. `rsrn analyze` gives "
            "its statistics."
        )
    if "new_recall" not in sample.recall and (dataset.sessions or "new_recall" in dataset.measures):
        raise InputError(
            f"Condition {sample.condition} learned no new sequence, so the model has nothing to "
            "forget. Compare participants who did."
        )
    fitted = None
    if fit is not None:
        fitting.check_enough(sample)
        fitted = fitting.fit(fitting.search(design, model, runner, fit), sample, model.seed)
    curves = ModelCurves.run(human_task(design), design, model, runner)
    return Comparison(dataset, sample, curves, fitted)


def _beyond_the_model(dataset: Dataset, sample: Sample) -> str:
    """It learns characters, the old sequences and then one new one, and takes every test."""
    obstacles = {"participants who are not tested at every moment": np.isnan(sample.old).any()}
    if protocol := dataset.protocol:
        arm = protocol.arm(sample.condition or protocol.conditions[0])
        later = [part for part in arm.testing if part.kind == "blocks"]
        obstacles |= {
            "words": protocol.has_words,
            "several visits": any(part.hours for part in arm.testing),
            "tests of all the old sequences at once": protocol.square == "all",
            "other new material than one sequence": arm.materials.get("new")
            != (dataset.design.new,)
            or any(part.material != "old" for part in arm.learning)
            or [part.material for part in later] != ["new"],
            "other trials than presentations of the new sequence": any(
                part.trials not in (("show",), ("wait",)) for part in later
            ),
        }
    obstacles["a moment without a test of the new sequence"] = np.isnan(sample.scores).any()
    return next((name for name, applies in obstacles.items() if applies), "")


@dataclass(frozen=True)
class Comparison:
    dataset: Dataset
    sample: Sample
    curves: ModelCurves
    fit: fitting.Fit | None

    @cached_property
    def people(self) -> dict[str, Means]:
        return {name: means(each, self.sample.groups) for name, each in self.sample.recall.items()}

    @cached_property
    def agreements(self) -> dict[Reading, list[Agreement]]:
        """On all measures together, and then on each."""
        scores, groups = self.sample.scores, self.sample.groups
        count = scores.shape[1]
        parts = [slice(count), *range(count)]
        return {
            reading: [
                agreement(scores[:, part], groups, self.curves.tested(reading)[:, part])
                for part in parts
            ]
            for reading in self.curves.readings
        }

    @property
    def label(self) -> str:
        who = "Synthetic participants" if self.dataset.synthetic else "People"
        return f"{who} ({self.sample.label('{}, ')}n = {len(self.sample)})"

    @cached_property
    def document(self) -> Document:
        changes = drop_and_rise(self.sample.old, self.sample.groups)
        conclusions = {reading: self._conclusions(reading) for reading in self.curves.readings}
        sections = [
            Section("Summary", [*self._summary(changes), self._plot("rms")], headline=True),
            *self._fit_sections(),
            Section("Distance from the data", [self._distances()], headline=True),
            Section("Drop and rise", [verdicts.changes_table(self.label, changes, self.curves)]),
            Section(
                "Where the scoring rule matters",
                [verdicts.disagreements(conclusions), self._plot("nearest")],
            ),
            Section("How the model was run", self._method()),
        ]
        return Document(f"{self.dataset.name} against the model", sections, self.dataset.notices)

    def write(self, folder: Path) -> None:
        write_csv(folder / "comparison.csv", self.rows())
        write_csv(folder / "model-curves.csv", self.curves.whole_rows())
        recall, design = self.curves.recall("rms", "refresh"), self.dataset.design
        simulated = recall.as_participants(design, self.curves.model.mapping)
        write_csv(folder / "model-scores.csv", simulated.rows())
        if self.fit:
            write_csv(folder / "fit.csv", self._fit_rows(self.fit))
        self.document.write(folder)

    def rows(self) -> Iterator[dict[str, Any]]:
        whose = {
            "source": "participants",
            "n": len(self.sample),
            "synthetic": self.dataset.synthetic,
            "origin": self.dataset.name,
        }
        for measure, points in self.people.items():
            for row in point_rows(points, self.dataset.design):
                yield row | whose | {"measure": measure}
        yield from self.curves.rows("human-task")

    def _fit_rows(self, fit: fitting.Fit) -> Iterator[dict[str, Any]]:
        blank = dict.fromkeys(name for each in fit.contenders for name in each.best)
        for each in fit.contenders:
            errors = {"rmse": each.rmse, "held_out_rmse": fit.error(each.held_out)}
            synthetic = {"synthetic": self.dataset.synthetic}
            yield {"contender": each.name} | errors | blank | each.best | synthetic

    def _summary(self, changes: Means) -> Iterator[str]:
        if len(changes.value):
            yield f"{self.label} show {verdicts.pattern(changes)} in old recall."
        for mapping in self.curves.model.mappings:
            reading = Reading(mapping, "rms", "refresh")
            together = self.agreements[reading][0]
            judgement = {
                True: f"within the noise (ceiling {percent(together.ceiling)})",
                False: f"more than noise explains (ceiling {percent(together.ceiling)})",
                None: "with too few participants for a noise ceiling",
            }[together.within_noise]
            yield (
                f"When {mapping_label(mapping)}, the model with refreshing shows "
                f"{verdicts.pattern(verdicts.model_changes(self.curves, reading))} at the tested "
                f"moments. Its RMSE is {percent(together.rmse)} points, {judgement}."
            )
        yield verdicts.dip(self.curves)

    def _conclusions(self, reading: Reading) -> verdicts.Conclusions:
        together = self.agreements[reading][0]
        claims = verdicts.change_conclusions(self.curves, reading)
        claims["is within the noise"] = together.within_noise
        if reading.condition == "refresh":
            without = self.agreements[reading._replace(condition="none")][0]
            claims["is nearer to the data than without"] = together.rmse < without.rmse
        return claims

    def _distances(self) -> Table:
        rows = [
            [
                *verdicts.reading_cells(reading),
                *(percent(each.rmse) for each in parts),
                percent(parts[0].limit),
                verdicts.yes_or_no(parts[0].within_noise),
            ]
            for reading, parts in self.agreements.items()
        ]
        ceilings = [percent(each.ceiling) for each in next(iter(self.agreements.values()))]
        measures = [MEASURES[name].split()[0] for name in self.sample.recall]
        return Table(
            [*verdicts.READING_HEADINGS, "RMSE", *measures, "Limit", "Within"],
            [["Noise ceiling", "", "", *ceilings, "", ""], *rows],
            "In points, over the tested moments. The noise ceiling is the RMSE that the "
            "participants' true means would have. A true model stays under the limit 95 times in "
            "100, given the sampling of both participants and networks.",
        )

    def _plot(self, rule: str) -> Plot:
        arguments = self.people, self.label, self.curves, rule, self.dataset.synthetic
        return Plot(
            "comparison" if rule == "rms" else f"comparison-{rule}",
            partial(figures.recall_figure, *arguments),
            f"Recall at the tested moments under two time mappings, and after every epoch. The "
            f"model is scored by {RULES[rule]}.",
        )

    def _fit_sections(self) -> list[Section]:
        if not (fit := self.fit):
            return []
        draw = partial(figures.fit_figure, fit, self.people, self.label, self.dataset.synthetic)
        plot = Plot("fit", draw, "Each contender at its best. Bars: standard errors and 95% CI.")
        tables = verdicts.contenders_table(fit), verdicts.settings_table(fit)
        return [Section("Fit", [verdicts.fit_verdict(fit), plot, *tables], headline=True)]

    def _method(self) -> list[str]:
        design = self.dataset.design
        paragraphs = [
            f"Each network learned {listed(design.old)} and then {design.new}, with and without "
            f"refreshing ({self.curves.model.description()}). It was tested in every order of the "
            "square, since a test does not change it, and scored by the share of positions "
            "correct. Its intervals are over networks. Means count every group equally.",
            "The paper gives no mapping between presentations and epochs. It has 20 of the one and "
            "150 of the other, hence the default of 7.5.",
        ]
        if not self.dataset.sessions:
            paragraphs.append("A table names no sequences, so these are the paper's.")
        if len(self.sample.recall) == 1:
            paragraphs.append("There is no new recall, so only the old curve is judged.")
        return [*paragraphs, *self.dataset.notes]
