"""Everything that `rsrn analyze` says and writes."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import pandas as pd

from analysis.documents import Document, Illustration, Part, Reported, Section
from analysis.experiment import figures, prose, r_script, score_tables, session_tables, wording
from analysis.experiment.figures import Arrangement, FigureOptions
from analysis.experiment.inference import OutcomeResults, infer
from analysis.experiment.statistics_file import Statistics
from analysis.paper import sections as paper_sections
from analysis.paper.dataset import RecallDataset
from analysis.scores import stored
from analysis.scores.dataset import Dataset, Sessions
from engine.files.tables import write_frame
from engine.words import counted, listed
from human_exp.session.eligibility import rules
from human_exp.study.outputs import Origin

# A figure's numbers go into a table of its name, which must not be one of these.
_TABLES = {"trials", "scores", "cells", "contrasts", "positions", "learning", "r-results"}


def analyze(dataset: Dataset, figure: FigureOptions | None = None) -> "Analysis":
    """Analyse a dataset: its means, ANOVAs and contrasts, with figures and draft text.

    Parameters
    ----------
    dataset : Dataset
        From `open_scores`.
    figure : FigureOptions, optional
        How to draw the means.

    Returns
    -------
    Analysis
        Its `write` saves all that `rsrn analyze` does.
    """
    outcomes, figure = infer(dataset), figure or FigureOptions()
    figure.check_factors(list(outcomes.values()))
    return Analysis(dataset, Statistics(dataset, outcomes), figure)


@dataclass(frozen=True)
class Analysis(Reported):
    """What `analyze` returns. `statistics.as_json()` is the content of statistics.json."""

    dataset: Dataset
    statistics: Statistics
    figure: FigureOptions = field(default_factory=FigureOptions)

    @property
    def origin(self) -> Origin | None:
        return self.dataset.origin

    @cached_property
    def document(self) -> Document:
        dataset, outcomes = self.dataset, self.statistics.outcomes
        sections = [self._participants()]
        if outcomes:
            recall = dataset if isinstance(dataset, RecallDataset) else None
            sections += [*self._means(), self._contrasts(), self._answers(), self._anovas()]
            sections += paper_sections.changes_sections(recall) if recall else []
            sections += self._from_logs(dataset.sessions) if dataset.sessions else []
            sections += paper_sections.answers_sections(recall) if recall else []
            sections += [
                Section("Draft: Methods", [*prose.methods(dataset, outcomes)]),
                Section("Draft: Results", [*prose.results(dataset, outcomes)]),
            ]
        shown = [section for section in sections if section.parts]
        return Document(f"Analysis of {dataset.name}", shown, dataset.notices)

    def write_tables(self, folder: Path) -> None:
        """All but the report and its figures."""
        dataset, outcomes = self.dataset, list(self.statistics.outcomes.values())
        content = json.dumps(self.statistics.as_json(), indent=1, allow_nan=False)
        (folder / "statistics.json").write_text(content + "\n", encoding="utf-8")
        if dataset.account:
            dataset.account.save(folder)
        if outcomes:
            stored.save(dataset.description, folder)
            r_script.write(dataset, outcomes, folder)
            tables = {"trials": _trials(dataset), "scores": dataset.score_table()}
            for name, table in (tables | dataset.further_tables()).items():
                write_frame(folder / f"{name}.csv", table)

    def _participants(self) -> Section:
        dataset, sessions = self.dataset, self.dataset.sessions
        parts: list[Part]
        if sessions:
            parts = [
                rules(sessions.protocol, sessions.include_interrupted),
                session_tables.flow_table(sessions),
                session_tables.irregular_table(sessions),
            ]
        else:
            count = counted(len(dataset.participants), "participant")
            parts = [f"The table gives {count} for analysis."]
        if not self.statistics.outcomes:
            parts.append("No session can be analysed yet, so there are no means and no tests.")
        # The command has shown how it read a table before it began.
        is_headline = not self.statistics.outcomes or bool(dataset.notes and not dataset.account)
        return Section("Participants", [*parts, *dataset.notes], is_headline)

    def _means(self) -> Iterator[Section]:
        by_figure: dict[str, list[OutcomeResults]] = {}
        for name, results in self.statistics.outcomes.items():
            by_figure.setdefault(results.scores.outcome.figure or name, []).append(results)
        taken = set(_TABLES)
        for name, outcomes in by_figure.items():
            parts: list[Part] = [self._illustration(_file_name(name, taken), outcomes)]
            for results in outcomes:
                parts.append(score_tables.means_table(results))
                parts += score_tables.completeness(results.scores)
            outcome = outcomes[0].scores.outcome
            title = name.capitalize() if outcome.figure else f"Means of {outcome.title}"
            yield Section(title, parts, headline=True)
        lost = (own for name, own in self.dataset.scores.items() if not len(own.layout))
        sentences = [sentence for own in lost for sentence in score_tables.completeness(own)]
        yield Section("Outcomes that nobody has in full", sentences, headline=True)

    def _illustration(self, name: str, outcomes: list[OutcomeResults]) -> Part:
        panels = max(Arrangement.of(own, self.figure).panel_count for own in outcomes)
        if panels > figures.MAX_PANELS:
            return f"A figure would need {panels} panels. Choose some levels with --where."
        marking = "".join(f"{notice.partition('.')[0]}. " for notice in self.dataset.notices)
        bars = "Bars are 95% confidence intervals."
        if figures.bars_are_within(outcomes):
            bars = "Bars are 95% confidence intervals within participants (Cousineau-Morey)"
            has_groups = any(own.scores.layout.strata.condition.any() for own in outcomes)
            bars += ", which do not suit comparisons between groups." if has_groups else "."
        caption = (
            f"{marking}Means of {listed(own.scores.outcome.title for own in outcomes)}. {bars} "
            "Each faint dot is one participant's score, shifted sideways to be seen."
        )
        draw = partial(figures.means_figure, outcomes, self.figure)
        return Illustration(name, draw, caption, [*figures.means_numbers(outcomes)])

    def _contrasts(self) -> Section:
        parts: list[Part] = []
        for results in self.statistics.outcomes.values():
            title = wording.heading(results.scores.outcome)
            parts += score_tables.contrasts_tables(results, title)
            if results.strict:
                parts += score_tables.contrasts_tables(results.strict, f"{title}, scored strictly")
        if parts and not any(contrast.expect for contrast in self.dataset.description.contrasts):
            parts.insert(0, "No prediction was stated, so every contrast is exploratory.")
        return Section("Contrasts", parts, headline=True)

    def _answers(self) -> Section:
        binary = (
            own for own in self.statistics.outcomes.values() if own.scores.outcome.kind == "binary"
        )
        parts = [part for results in binary for part in score_tables.answers_tables(results)]
        return Section("The test on single answers", parts)

    def _anovas(self) -> Section:
        parts: list[Part] = []
        for results in self.statistics.outcomes.values():
            title = wording.heading(results.scores.outcome)
            if results.by_condition:
                parts.append(
                    f"{title} was tested on different schedules, so each condition is alone."
                )
            for levels, own in results.by_condition or [({}, results)]:
                whose = f", {wording.mention(levels, results.factors)}" if levels else ""
                if any(len(factor.levels) > 1 for factor in own.scores.factors.values()):
                    parts.append(score_tables.anova_table(own, title + whose))
                    if own.strict:
                        strict = f"{title}{whose}, scored strictly"
                        parts.append(score_tables.anova_table(own.strict, strict))
        groups = map(score_tables.counterbalancing_table, self.statistics.outcomes.values())
        is_planned = any(contrast.expect for contrast in self.dataset.description.contrasts)
        return Section("ANOVA", [*parts, *filter(None, groups)], headline=not is_planned)

    def _from_logs(self, sessions: Sessions) -> list[Section]:
        dataset, analysed = self.dataset, sessions.analysed
        learning: list[Part] = [session_tables.learning_table(sessions, dataset.trials)]
        if curves := session_tables.learning_curves(dataset.trials):
            caption = (
                "Answers correct in each block, among those who had it. Bars are 95% intervals."
            )
            rows = session_tables.curve_numbers(curves, "part", "block")
            draw = partial(figures.learning_figure, curves, dataset)
            numbers = [row | dataset.marks for row in rows]
            learning.insert(0, Illustration("learning", draw, caption, numbers))
        facts = (
            session_tables.ages(analysed),
            session_tables.apparatus_table(analysed),
            session_tables.timing_table(analysed),
            session_tables.replies_table(sessions),
        )
        return [
            Section("Learning", learning),
            Section("Response times", [*filter(None, [session_tables.latency_table(dataset)])]),
            Section("Ages, apparatus and timing", [*filter(None, facts)]),
        ]


def _trials(dataset: Dataset) -> pd.DataFrame:
    """The content of trials.csv, with right and wrong as TRUE and FALSE."""
    trials = dataset.trials
    trials = trials[trials.task != "sum"] if dataset.sessions else trials
    binary = {each.column for each in dataset.description.outcomes if each.kind == "binary"}
    if dataset.sessions or "correct" in binary:
        binary |= {"correct", "correct_strict"}
    return trials.astype(dict.fromkeys(binary & {*trials}, "boolean")).assign(**dataset.marks)


def _file_name(name: str, taken: set[str]) -> str:
    """A name that is safe on any system, and is not among those `taken`, which it then joins."""
    stem = re.sub(r"[^\w-]+", "-", name).strip("-")[:60]
    while (
        not stem
        or stem.casefold() in taken
        or re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", stem)
    ):
        stem = f"means-{stem}".rstrip("-")
    taken.add(stem.casefold())
    return stem
