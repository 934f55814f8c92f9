"""The sections that a report of the paper's kind of experiment has beyond any other's."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis import drawing
from analysis.documents import Illustration, Part, Section, Table, interval, percent
from analysis.experiment.score_tables import CONTRAST_HEADINGS, contrast_cells
from analysis.experiment.session_tables import Curve, curve, curve_numbers
from analysis.experiment.wording import Scale, heading
from analysis.paper import errors, published
from analysis.paper.dataset import RecallDataset, Sample
from analysis.paper.statistics import changes, condition_results
from analysis.paper.studies import is_the_papers
from analysis.paper.trials import tests_in
from analysis.statistics.contrasts import ContrastTest
from analysis.style import COLUMN_WIDTH, PAGE_WIDTH, line_style, styled
from human_exp.protocol import Arm

_RECOVERY = {
    "next after correct": "The next is right, after a right answer",
    "next after error": "The next is right, after an error",
    "any after error": "Some later one is right, after the first error",
}


def changes_sections(dataset: RecallDataset) -> Iterator[Section]:
    """Yield the sections on changes between neighbouring moments, and on the 2004 paper.

    The first is yielded only if the dataset has predicted contrasts, since otherwise those changes
    are the report's own contrasts. The second is yielded only for the paper's design.
    """
    rows: list[list[str]] = []
    if any(contrast.expect for contrast in dataset.description.contrasts):
        for sample in dataset.samples:
            results = condition_results(dataset, sample, "old_recall")
            rows += [
                [
                    f"{later} less {earlier}{sample.label(', {}')}",
                    *contrast_cells(test.negated(), Scale.of(results.scores)),
                ]
                for (earlier, later), test in changes(results).items()
                if isinstance(test, ContrastTest)
            ]
    if rows:
        note = "Recall of the old material, in points. Exploratory, two-sided and uncorrected."
        table = Table(["Presentations", *CONTRAST_HEADINGS], rows, note)
        yield Section("Neighbouring moments", [table])
    if is_the_papers(dataset.protocol) and dataset.samples:
        yield Section(
            "The 2004 paper", [*_papers_statistics(Scale.of(dataset.scores["old_recall"]))]
        )


def answers_sections(dataset: RecallDataset) -> Iterator[Section]:
    """Yield the sections on serial positions and errors, for a dataset that has a protocol."""
    if not (protocol := dataset.protocol):
        return
    intrusions: list[Part] = []
    for number, sample in enumerate(dataset.samples, 1):
        trials = dataset.trials[dataset.trials.participant.isin(sample.participants)]
        arm = protocol.arm(sample.condition or protocol.conditions[0])
        tests, whose = tests_in(trials), sample.label(" ({})")
        intrusions.append(_intrusions_table(trials, arm, whose))
        if tests.position.nunique() > 1:
            name = "serial-positions" if number == 1 else f"serial-positions-{number}"
            parts: list[Part] = [
                _positions_illustration(name, tests, sample, dataset),
                *_recovery_table(tests, arm),
            ]
            yield Section(f"Serial positions{whose}", parts)
    if dataset.samples:
        yield Section("Sequences and errors", [_sequences_table(dataset), *intrusions])


def _papers_statistics(scale: Scale) -> Iterator[Part]:
    """Yield a sentence and two tables with the contrasts and the ANOVA that the paper reports."""
    yield (
        f"This is the design of {published.SOURCE}, and the figure of recall is the counterpart of "
        "its Figure 9."
    )
    rows = [
        [
            f"The {name}, {change.later} less {change.earlier}",
            *contrast_cells(change.contrast.negated(), scale),
        ]
        for name, change in (("drop", published.DROP), ("rise", published.RISE))
    ]
    note = f"F and MSe are as printed, and the rest is {published.ORIGIN}."
    yield Table(["The paper's contrasts", *CONTRAST_HEADINGS], rows, note)
    effects = [
        [measure.replace("_", " "), name, text]
        for measure, printed in published.PRINTED_EFFECTS.items()
        for name, text in printed.items()
    ]
    yield Table(["The paper's ANOVA", "Effect", "As printed"], effects)


def _positions_illustration(
    name: str, tests: pd.DataFrame, sample: Sample, dataset: RecallDataset
) -> Illustration:
    """Return the figure of one condition's serial-position curves, with its numbers."""
    curves = {
        heading(dataset.description.outcome(measure)): {
            str(moment): curve(rows, "position")
            for moment, rows in tests[tests.material + "_recall" == measure].groupby("moment")
        }
        for measure in sample.recall
    }
    numbers = [
        {"outcome": title} | row | dataset.marks
        for title, by_moment in curves.items()
        for row in curve_numbers(by_moment, "moment", "position")
    ]
    caption = "Answers correct at each position of a sequence. Bars are 95% intervals."
    return Illustration(name, partial(_positions_figure, curves, dataset), caption, numbers)


@styled
def _positions_figure(curves: Mapping[str, Mapping[str, Curve]], dataset: RecallDataset) -> Figure:
    """Draw a panel for each outcome, with its serial-position curve at each moment."""
    width = PAGE_WIDTH if len(curves) > 1 else COLUMN_WIDTH
    figure = drawing.new_figure(width, 2.9, dataset.synthetic, dataset.pilot)
    row = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
    moments = [*map(str, dataset.moments)]
    for axes, (title, by_moment) in zip(row, curves.items(), strict=True):
        for moment, (x, points) in by_moment.items():
            index = moments.index(moment)
            shift = 0.4 * (index - (len(moments) - 1) / 2) / len(moments)
            drawing.draw_means(axes, np.add(x, shift), points, moment, line_style(index))
        axes.set(title=title, xlabel="Position (the cue is 1)")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    drawing.percent_scale(row[0], "Correct (%)")
    legend, title = row[0].get_legend_handles_labels(), "Presentations of the new material"
    figure.legend(*legend, title=title, loc="outside lower center", ncols=5)
    return figure


def _sequences_table(dataset: RecallDataset) -> Table:
    """Return the table of each old sequence's recall at each moment."""
    tests, moments = tests_in(dataset.trials).query("material == 'old'"), dataset.moments
    recalls = tests.groupby(["sequence", "moment", "participant"]).correct.mean().reset_index()

    def cell(rows: pd.DataFrame) -> str:
        """Format the mean of some recalls in per cent, with their number."""
        return f"{percent(rows.correct.mean())} ({len(rows)})" if len(rows) else "–"

    shown = moments if len(moments) > 1 else ()
    rows = [
        [
            sequence,
            *(cell(of_sequence[of_sequence.moment == moment]) for moment in shown),
            cell(of_sequence),
        ]
        for sequence, of_sequence in recalls.groupby("sequence")
    ]
    headings = ["Old material", *(f"After {moment}" for moment in shown), "All tests"]
    return Table(headings, rows, "Per cent correct (number of recalls).")


def _intrusions_table(trials: pd.DataFrame, arm: Arm, whose: str) -> Part:
    """Return the table of errors in old recall by their source, or a sentence if there are none."""
    counted = {
        at: counts for at, counts in errors.errors_by_source(trials, arm).items() if counts.total()
    }
    if not counted.keys() - {None}:
        return f"Nobody{whose} made an error in a test of the old material."
    rows = []
    for moment, counts in counted.items():
        when = f"After {moment}" if len(arm.moments) > 1 else "The test"
        shares = (f"{counts[kind]} ({counts[kind] / counts.total():.0%})" for kind in errors.ERRORS)
        rows.append(["Learning" if moment is None else when, counts.total(), *shares])
    note = "By where the answer occurs. Errors from the new sequence only are intrusions."
    if None in counted:
        note += " The first row is their baseline, from the learning phase."
    return Table([f"Old recall{whose}", "Errors", *errors.ERRORS], rows, note)


def _recovery_table(tests: pd.DataFrame, arm: Arm) -> Iterator[Part]:
    """Yield the table of how often answers are right after a right one and after an error.

    A caution follows if the tests corrected errors. Nothing is yielded if there was no occasion.
    """
    rows = [
        [
            material,
            _RECOVERY[name],
            f"{percent(rate.mean.value)} {interval(*rate.mean.interval(0, 1))}",
            rate.occasions,
            rate.participants,
        ]
        for material in tests.material.unique()
        for name, rate in errors.recovery(tests, material).items()
        if rate.mean
    ]
    if rows:
        yield Table(
            ["Material", "In the tests", "% [95% CI]", "Occasions", "Participants"],
            rows,
            "Means of the participants' own rates. If each item only cued the next, nothing "
            "after an error would be right except by guessing.",
        )
        if any(part.test_feedback == "correction" for part in arm.testing):
            yield "Errors were corrected at once, so recovery says nothing about chaining."
