"""Everything that `rsrn analyze` says and writes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from analysis.documents import SYNTHETIC, Document, Plot, Section, Table, counted
from analysis.experiment import answers, figures, prose, score_tables, session_tables
from analysis.experiment.inference import Statistics
from analysis.scores.dataset import MEASURES, Dataset
from analysis.scores.studies import Sessions
from analysis.statistics import paper
from engine.files.tables import write_csv


def analyze(dataset: Dataset) -> "Analysis":
    """The statistics and the report of a dataset from `open_scores`. Its `write` saves them."""
    return Analysis(dataset, Statistics.of(dataset))


@dataclass(frozen=True)
class Analysis:
    dataset: Dataset
    statistics: Statistics

    @cached_property
    def document(self) -> Document:
        dataset, sections = self.dataset, [self._participants()]
        if dataset.samples:
            sections += [self._recall(), self._contrasts(), self._anovas()]
            sections += self._from_logs(dataset.sessions) if dataset.sessions else []
            sections += [
                Section("Draft: Methods", [*prose.methods(dataset)]),
                Section("Draft: Results", [*prose.results(self.statistics)]),
            ]
        return Document(f"Analysis of {dataset.name}", sections, dataset.notices)

    def write(self, folder: Path) -> None:
        content = json.dumps(self.statistics.as_json(), indent=1, allow_nan=False)
        (folder / "statistics.json").write_text(content + "\n", encoding="utf-8")
        if self.dataset.samples:
            write_csv(folder / "scores.csv", self.dataset.rows())
            script = files("analysis.experiment").joinpath("analysis.R").read_bytes()
            (folder / "analysis.R").write_bytes(script)
            if self.dataset.sessions:
                write_csv(folder / "positions.csv", _position_rows(self.dataset.sessions))
        self.document.write(folder)

    def _participants(self) -> Section:
        dataset, sessions = self.dataset, self.dataset.sessions
        parts: list[str | Table]
        if sessions:
            parts = [sessions.rule, session_tables.flow_table(sessions)]
            parts.append(session_tables.irregular_table(sessions))
        else:
            count = sum(map(len, dataset.samples))
            parts = [f"The table gives {counted(count, 'participant')} for analysis."]
        if not dataset.samples:
            parts.append("No session can be analysed yet, so there are no means and no tests.")
        return Section(
            "Participants",
            [*parts, *dataset.notes],
            headline=bool(dataset.notes) or not dataset.samples,
        )

    def _recall(self) -> Section:
        marking = f"{SYNTHETIC}. " if self.dataset.synthetic else ""
        caption = marking + (
            "Recall while the new sequence is learned: the counterpart of the paper's Figure 9. "
            "Capped bars are standard errors and thin bars 95% intervals. Each faint line is one "
            "participant, shifted by up to two points to be seen."
        )
        plot = Plot("recall", partial(figures.recall_figure, self.statistics), caption)
        return Section("Recall", [plot, score_tables.means_table(self.statistics)], headline=True)

    def _contrasts(self) -> Section:
        parts: list[str | Table] = []
        for index, sample in enumerate(self.dataset.samples):
            old = self.statistics.by_condition[sample.condition]["old_recall"]
            parts += [f"Condition: {sample.condition}."] * bool(sample.condition)
            parts.append(score_tables.contrasts_table(old, beside_paper=index == 0))
        if len(self.dataset.design.moments) == 1:
            parts = ["There is a single moment, so no change can be tested."]
        return Section("Drop and rise", parts, headline=True)

    def _anovas(self) -> Section:
        parts: list[str | Table] = []
        for index, sample in enumerate(self.dataset.samples):
            for measure, each in self.statistics.by_condition[sample.condition].items():
                printed = {} if index else paper.PRINTED_EFFECTS[measure]
                title = MEASURES[measure] + sample.label(", {}")
                parts.append(score_tables.anova_table(title, each.anova, printed))
        if (between := self.statistics.between_conditions) is not None:
            parts.append(score_tables.anova_table("Old recall, all conditions", between, {}))
        return Section("ANOVA", [*parts, score_tables.groups_table(self.dataset)])

    def _from_logs(self, sessions: Sessions) -> list[Section]:
        dataset, primary = self.dataset, self.dataset.sample()
        names = set(primary.participants)
        own = [session for session in sessions.analysed if session.participant in names]
        materials = {measure: measure.removesuffix("_recall") for measure in primary.recall}
        curves = {name: answers.serial_positions(own, each) for name, each in materials.items()}
        positions = Plot(
            "serial-positions",
            partial(figures.serial_position_figure, curves, dataset.synthetic),
            "Answers correct at each position of a sequence.",
        )
        errors: list[str | Table] = [
            session_tables.intrusions_table(own, dataset.design),
            session_tables.recovery_table(own, materials.values()),
        ]
        if sessions.protocol.final_feedback == "correction":
            errors.append("Errors were corrected at once, so recovery says nothing about chaining.")
        timing = session_tables.learning_table(own), session_tables.latency_table(own)
        by_sequence = session_tables.sequences_table(own, dataset.design)
        whose = primary.label(" ({})")
        return [
            Section(f"Learning, sums and latencies{whose}", timing),
            Section(f"Sequences and positions{whose}", [by_sequence, positions]),
            Section(f"Intrusions and recovery{whose}", errors),
        ]


def _position_rows(sessions: Sessions) -> Iterator[dict[str, Any]]:
    for session in sessions.analysed:
        who = {name: getattr(session, name) for name in ("participant", "group", "condition")}
        for recall in session.recalls:
            yield {**who, **recall._asdict(), "synthetic": session.synthetic}
