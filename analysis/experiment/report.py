"""Everything that `rsrn analyze` says and writes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from analysis.documents import Document, Illustration, Reported, Section, Table
from analysis.experiment import answers, figures, prose, score_tables, session_tables
from analysis.experiment.inference import Statistics
from analysis.scores.dataset import Dataset, Sample, Sessions, measure_label
from analysis.scores.trials import COLUMNS
from analysis.statistics import paper
from analysis.statistics.anova import NoTestError
from engine.files.tables import write_csv
from engine.words import counted
from human_exp.session.eligibility import rules
from human_exp.study.outputs import Origin

_BARS = "Bars are 95% intervals over participants."


def analyze(dataset: Dataset) -> "Analysis":
    """The statistics and the report of a dataset from `open_scores`. Its `write` saves them."""
    return Analysis(dataset, Statistics.of(dataset))


@dataclass(frozen=True)
class Analysis(Reported):
    """What `analyze` returns. `statistics.as_json()` is the content of statistics.json."""

    dataset: Dataset
    statistics: Statistics

    @property
    def origin(self) -> Origin | None:
        return self.dataset.origin

    @cached_property
    def document(self) -> Document:
        dataset, sections = self.dataset, [self._participants()]
        if dataset.samples:
            sections += [self._recall(), self._contrasts(), self._mixed_model(), self._anovas()]
            sections += self._from_logs(dataset.sessions) if dataset.sessions else []
            sections += [
                Section("Draft: Methods", [*prose.methods(self.statistics)]),
                Section("Draft: Results", [*prose.results(self.statistics)]),
            ]
        return Document(f"Analysis of {dataset.name}", sections, dataset.notices)

    def write_tables(self, folder: Path) -> None:
        """All but the report and its figures."""
        content = json.dumps(self.statistics.as_json(), indent=1, allow_nan=False)
        (folder / "statistics.json").write_text(content + "\n", encoding="utf-8")
        if self.dataset.account:
            self.dataset.account.save(folder)
        if self.dataset.samples:
            write_csv(folder / "scores.csv", self.dataset.rows())
            script = files("analysis.experiment").joinpath("analysis.R").read_bytes()
            (folder / "analysis.R").write_bytes(script)
            if self.statistics.outcomes:
                write_csv(folder / "contrasts.csv", self._weight_rows())
            if (self.dataset.trials.task == "recall").any():
                write_csv(folder / "positions.csv", self._position_rows())

    def _participants(self) -> Section:
        dataset, sessions = self.dataset, self.dataset.sessions
        parts: list[str | Table]
        if sessions:
            parts = [
                rules(sessions.protocol, sessions.include_interrupted),
                session_tables.flow_table(sessions),
            ]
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
        marking = "".join(f"{notice.partition('.')[0]}. " for notice in self.dataset.notices)
        caption = marking + (
            "Recall while the new sequence is learned: the counterpart of the paper's Figure 9. "
            "Bars are 95% intervals. Each faint line or dot "
            "is one participant, shifted by up to two points to be seen."
        )
        plot = Illustration("recall", partial(figures.recall_figure, self.statistics), caption)
        return Section("Recall", [plot, score_tables.means_table(self.statistics)], headline=True)

    def _contrasts(self) -> Section:
        outcomes = self.statistics.outcomes
        parts: list[str | Table] = []
        if not any(each.hypothesis.expect for each in outcomes):
            parts.append("No protocol states a prediction, so every contrast is exploratory.")
            outcomes = [each for each in outcomes if len(each.hypothesis.weights) > 2]
        parts += [score_tables.hypotheses_table(outcomes)] if outcomes else []
        for sample in self.dataset.samples:
            old = self.statistics.by_condition[sample.condition]["old_recall"]
            parts += [f"Condition: {sample.condition}."] * bool(sample.condition)
            parts.append(score_tables.contrasts_table(old, self._is_like_papers(sample)))
        if len(self.dataset.design.moments) == 1 and not outcomes:
            parts = ["There is a single moment, so no change can be tested."]
        return Section("Drop and rise", parts, headline=True)

    def _is_like_papers(self, sample: Sample) -> bool:
        """Whether the paper's figures mean anything beside this sample's."""
        protocol, repeated = self.dataset.protocol, not np.isnan(sample.old).any()
        return (
            sample is self.dataset.samples[0] and repeated and not (protocol and protocol.has_words)
        )

    def _mixed_model(self) -> Section:
        model, outcomes = self.statistics.mixed_model, self.statistics.outcomes
        if isinstance(model, NoTestError):
            return Section("Mixed model", [f"There is no mixed model: {model}."])
        return Section("Mixed model", [score_tables.mixed_model_table(model, outcomes)])

    def _anovas(self) -> Section:
        parts: list[str | Table] = []
        for sample in self.dataset.samples:
            for measure, each in self.statistics.by_condition[sample.condition].items():
                printed = (
                    paper.PRINTED_EFFECTS.get(measure, {}) if self._is_like_papers(sample) else {}
                )
                title = measure_label(measure) + sample.label(", {}")
                parts.append(score_tables.anova_table(title, each.anova, printed))
        if (between := self.statistics.between_conditions) is not None:
            parts.append(score_tables.anova_table("Old recall, all conditions", between, {}))
        return Section("ANOVA", [*parts, score_tables.groups_table(self.dataset)])

    def _from_logs(self, sessions: Sessions) -> list[Section]:
        dataset, analysed = self.dataset, sessions.analysed
        learning: list[str | Table | Illustration] = [
            session_tables.learning_table(analysed, dataset.trials)
        ]
        if curves := answers.learning_curves(dataset.trials):
            caption = f"Recall in each block of learning, among those who had it. {_BARS}"
            learning.insert(
                0,
                Illustration(
                    "learning", partial(figures.learning_figure, curves, dataset), caption
                ),
            )
        facts = (
            session_tables.ages(analysed),
            session_tables.apparatus_table(analysed),
            session_tables.timing_table(analysed),
            session_tables.replies_table(sessions),
        )
        sections = [Section("Learning and sums", learning)]
        for number, sample in enumerate(dataset.samples, 1):
            sections += self._answers(sample, sessions, f"-{number}" * (number > 1))
        return [*sections, Section("Ages, apparatus and timing", [*filter(None, facts)])]

    def _answers(self, sample: Sample, sessions: Sessions, suffix: str) -> list[Section]:
        dataset, protocol = self.dataset, sessions.protocol
        own = dataset.trials[dataset.trials.participant.isin(sample.participants)]
        arm = protocol.arm(sample.condition or protocol.conditions[0])
        materials = {measure: measure.removesuffix("_recall") for measure in sample.recall}
        sequences: list[Table | Illustration] = [session_tables.sequences_table(own, arm)]
        errors: list[str | Table] = [session_tables.intrusions_table(own, arm)]
        if own.position.nunique() > 1:
            curves = {name: answers.serial_positions(own, each) for name, each in materials.items()}
            draw = partial(figures.serial_position_figure, curves, dataset)
            caption = f"Answers correct at each position of a sequence. {_BARS}"
            sequences.append(Illustration(f"serial-positions{suffix}", draw, caption))
            errors.append(session_tables.recovery_table(own, materials.values()))
            if any(part.test_feedback == "correction" for part in arm.testing):
                errors.append(
                    "Errors were corrected at once, so recovery says nothing about chaining."
                )
        whose = sample.label(" ({})")
        return [
            Section(f"Response times{whose}", [session_tables.latency_table(own)]),
            Section(f"Sequences and positions{whose}", sequences),
            Section(f"Intrusions and recovery{whose}", errors),
        ]

    def _weight_rows(self) -> Iterator[dict[str, Any]]:
        for name, _, weights, expect in (each.hypothesis for each in self.statistics.outcomes):
            for (condition, moment), weight in weights.items():
                place = {"condition": condition, "moment": moment}
                yield {"contrast": name, **place, "weight": weight, "predicted": expect}

    def _position_rows(self) -> Iterator[dict[str, Any]]:
        recalls = self.dataset.trials.query("task == 'recall'").astype({"correct": bool})
        table = recalls[[name for name in COLUMNS if name != "task"]].astype(object)
        for row in table.where(table.notna(), None).to_dict("records"):
            yield row | self.dataset.marks
