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

    Nothing is written until the result's `write` is called. Raises `InputError` if `figure` names
    something that is no factor with several levels.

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

    Examples
    --------
    >>> from analysis import open_scores
    >>> rows = ["id,pre,post", "a,10,14", "b,12,15", "c,11,16"]
    >>> _ = Path("times.csv").write_text("\\n".join(rows))
    >>> analysis = analyze(open_scores("times.csv", outcome="time", within="test=pre,post"))
    >>> round(analysis.statistics.as_json()["outcomes"]["time"]["anova"]["test"]["F"], 1)
    48.0
    """
    outcomes, figure = infer(dataset), figure or FigureOptions()
    figure.check_factors(list(outcomes.values()))
    return Analysis(dataset, Statistics(dataset, outcomes), figure)


@dataclass(frozen=True)
class Analysis(Reported):
    """The results of an analysis, as `analyze` returns them.

    Attributes
    ----------
    dataset : Dataset
        What was analysed.
    statistics : Statistics
        Its `as_json()` returns every mean and test, as in statistics.json.
    document : Document
        The report.
    """

    dataset: Dataset
    statistics: Statistics
    figure: FigureOptions = field(default_factory=FigureOptions)

    @property
    def origin(self) -> Origin | None:
        """The study and the people whose data it holds, if it comes from a study."""
        return self.dataset.origin

    @cached_property
    def document(self) -> Document:
        """The report, with the sections that apply to this data."""
        dataset, outcomes = self.dataset, self.statistics.outcomes
        sections = [self._participants_section()]
        if outcomes:
            recall = dataset if isinstance(dataset, RecallDataset) else None
            sections += [
                *self._means_sections(),
                self._contrasts_section(),
                self._answers_section(),
                self._anova_section(),
            ]
            if recall:
                sections += paper_sections.changes_sections(recall)
            if dataset.sessions:
                sections += self._session_sections(dataset.sessions)
            if recall:
                sections += paper_sections.answers_sections(recall)
            sections += [
                Section("Draft: Methods", [*prose.methods(dataset, outcomes)]),
                Section("Draft: Results", [*prose.results(dataset, outcomes)]),
            ]
        shown = [section for section in sections if section.parts]
        return Document(f"Analysis of {dataset.name}", shown, dataset.notices)

    def write_tables(self, folder: Path) -> None:
        """Write statistics.json, the tables and analysis.R, but not the report or its figures.

        The account of how a table was read, and description.json, are saved too. If no outcome has
        scores, only statistics.json and that account are written.
        """
        dataset, outcomes = self.dataset, list(self.statistics.outcomes.values())
        content = json.dumps(self.statistics.as_json(), indent=1, allow_nan=False)
        (folder / "statistics.json").write_text(content + "\n", encoding="utf-8")
        if dataset.account:
            dataset.account.save(folder)
        if outcomes:
            stored.save(dataset.description, folder)
            r_script.write(dataset, outcomes, folder)
            tables = {"trials": _trials_table(dataset), "scores": dataset.score_table()}
            for name, table in (tables | dataset.further_tables()).items():
                write_frame(folder / f"{name}.csv", table)

    def _participants_section(self) -> Section:
        """Return the section on who was analysed, who was left out, and how the data was read."""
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

    def _means_sections(self) -> Iterator[Section]:
        """Yield a section for each figure of means, with the tables of its outcomes.

        A last section, which is usually empty, names the outcomes that nobody has in full.
        """
        by_figure: dict[str, list[OutcomeResults]] = {}
        for name, results in self.statistics.outcomes.items():
            by_figure.setdefault(results.scores.outcome.figure or name, []).append(results)
        taken = set(_TABLES)
        for name, outcomes in by_figure.items():
            parts: list[Part] = [self._illustration(_unused_file_name(name, taken), outcomes)]
            for results in outcomes:
                parts.append(score_tables.means_table(results))
                parts += score_tables.completeness(results.scores)
            outcome = outcomes[0].scores.outcome
            title = name.capitalize() if outcome.figure else f"Means of {outcome.title}"
            yield Section(title, parts, headline=True)
        lost = (scores for name, scores in self.dataset.scores.items() if not len(scores.layout))
        sentences = [sentence for scores in lost for sentence in score_tables.completeness(scores)]
        yield Section("Outcomes that nobody has in full", sentences, headline=True)

    def _illustration(self, name: str, outcomes: list[OutcomeResults]) -> Part:
        """Return the figure of some outcomes' means, or a sentence if it needs too many panels."""
        panels = max(Arrangement.of(results, self.figure).panel_count for results in outcomes)
        if panels > figures.MAX_PANELS:
            return f"A figure would need {panels} panels. Choose some levels with --where."
        marking = "".join(f"{notice.partition('.')[0]}. " for notice in self.dataset.notices)
        bars = "Bars are 95% confidence intervals."
        if figures.bars_are_within(outcomes):
            bars = "Bars are 95% confidence intervals within participants (Cousineau-Morey)"
            has_groups = any(results.scores.layout.strata.condition.any() for results in outcomes)
            bars += ", which do not suit comparisons between groups." if has_groups else "."
        titles = listed(results.scores.outcome.title for results in outcomes)
        caption = (
            f"{marking}Means of {titles}. {bars} Each faint dot is one participant's score, "
            "shifted sideways to be seen."
        )
        draw = partial(figures.means_figure, outcomes, self.figure)
        return Illustration(name, draw, caption, [*figures.means_numbers(outcomes)])

    def _contrasts_section(self) -> Section:
        """Return the section with each outcome's contrasts on the scores.

        Those under strict scoring follow, where that differs.
        """
        parts: list[Part] = []
        for results in self.statistics.outcomes.values():
            title = wording.heading(results.scores.outcome)
            parts += score_tables.contrasts_tables(results, title)
            if results.strict:
                strict = score_tables.contrasts_tables(results.strict, f"{title}, scored strictly")
                parts += [part for part in strict if part not in parts]
        if parts and not any(contrast.expect for contrast in self.dataset.description.contrasts):
            parts.insert(0, "No prediction was stated, so every contrast is exploratory.")
        return Section("Contrasts", parts, headline=True)

    def _answers_section(self) -> Section:
        """Return the section of the contrasts in log odds, for outcomes that are right or wrong."""
        binary = (
            results
            for results in self.statistics.outcomes.values()
            if results.scores.outcome.kind == "binary"
        )
        parts = [part for results in binary for part in score_tables.answers_tables(results)]
        return Section("The test on single answers", parts)

    def _anova_section(self) -> Section:
        """Return the section with each outcome's ANOVA, and the counterbalancing groups' means.

        Conditions with different cells each get their own, and so does a strict score.
        """
        parts: list[Part] = []
        for results in self.statistics.outcomes.values():
            title = wording.heading(results.scores.outcome)
            if results.by_condition:
                parts.append(
                    f"{title} was tested on different schedules, so each condition is alone."
                )
            for levels, condition in results.by_condition or [({}, results)]:
                whose = f", {wording.mention(levels, results.factors)}" if levels else ""
                if any(len(factor.levels) > 1 for factor in condition.scores.factors.values()):
                    parts.append(score_tables.anova_table(condition, title + whose))
                    if condition.strict:
                        strict = f"{title}{whose}, scored strictly"
                        parts.append(score_tables.anova_table(condition.strict, strict))
        groups = map(score_tables.counterbalancing_table, self.statistics.outcomes.values())
        is_planned = any(contrast.expect for contrast in self.dataset.description.contrasts)
        return Section("ANOVA", [*parts, *filter(None, groups)], headline=not is_planned)

    def _session_sections(self, sessions: Sessions) -> list[Section]:
        """Return the sections that need a study: learning, response times, ages and apparatus."""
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


def _trials_table(dataset: Dataset) -> pd.DataFrame:
    """Return the content of trials.csv, with right and wrong as truth values.

    A study's addition problems are left out, and the column `synthetic` (and any `pilot`) is added.
    """
    trials = dataset.trials
    trials = trials[trials.task != "sum"] if dataset.sessions else trials
    binary = {
        outcome.column for outcome in dataset.description.outcomes if outcome.kind == "binary"
    }
    if dataset.sessions or "correct" in binary:
        binary |= {"correct", "correct_strict"}
    return trials.astype(dict.fromkeys(binary & {*trials}, "boolean")).assign(**dataset.marks)


def _unused_file_name(name: str, taken: set[str]) -> str:
    """Return a name for a file that is safe on any system and not yet `taken`, and add it there."""
    stem = re.sub(r"[^\w-]+", "-", name).strip("-")[:60]
    while (
        not stem
        or stem.casefold() in taken
        or re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", stem)
    ):
        stem = f"means-{stem}".rstrip("-")
    taken.add(stem.casefold())
    return stem
