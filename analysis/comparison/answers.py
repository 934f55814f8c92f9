"""People and twins answer by answer: serial positions, intrusions, and recovery after an error."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from analysis import drawing
from analysis.comparison import figures
from analysis.documents import Illustration, Section, Table, interval, percent
from analysis.paper import errors
from analysis.paper.trials import tests_in
from analysis.statistics.means import means_where_tested
from analysis.style import styled
from human_exp.protocol import Arm

Sources = Mapping[str, pd.DataFrame]  # the trials of each, people's first


def sections(sources: Sources, arm: Arm, synthetic: bool) -> list[Section]:
    """The sections that people's data allow.

    A table of scores has no answers, and a pair no positions.
    """
    people = tests_in(next(iter(sources.values()))).query("task == 'recall'")
    made = []
    if people.position.nunique() > 1:
        caption = "The share of right answers at each position, over all tests. The cue is 1."
        plot = Illustration("positions", partial(_positions_figure, sources, synthetic), caption)
        made.append(Section("Serial positions", [plot]))
    if people.answer.notna().any():
        made.append(Section("Intrusions", [_intrusions(sources, arm)]))
        if people.position.nunique() > 1:
            made.append(Section("Recovery after an error", [_recovery(sources)]))
    return made


@styled
def _positions_figure(sources: Sources, synthetic: bool) -> Figure:
    materials = sorted(tests_in(next(iter(sources.values()))).material.unique(), key="old".__ne__)
    figure, row = figures.panels(len(materials), len(sources), synthetic)
    for axes, material in zip(row, materials, strict=True):
        for number, (label, trials) in enumerate(sources.items()):
            own = tests_in(trials).query("material == @material")
            shares = own.pivot_table("correct", "participant", "position")
            positions, points = list(shares.columns), means_where_tested(shares.to_numpy(float))
            if number:
                axes.plot(
                    positions, 100 * points.value, label=label, **figures.model_style(number - 1)
                )
            else:
                drawing.draw_means(axes, positions, points, label, figures.PEOPLE)
                drawing.tick_each(axes, positions)
        axes.set(title=figures.material_label(material), xlabel="Position")
    figures.add_legend(figure, row[:1])
    return figure


def _intrusions(sources: Sources, arm: Arm) -> Table:
    rows = []
    for label, trials in sources.items():
        counts: Counter[str] = sum(
            errors.errors_by_source(tests_in(trials), arm).values(), Counter()
        )
        total = counts.total()
        rows.append(
            [
                label,
                total,
                *(percent(counts[kind] / total) if total else "–" for kind in errors.ERRORS),
            ]
        )
    note = (
        "Where the wrong answers in tests of old material come from, in per cent. A network "
        "always answers, and only with an item of the study."
    )
    return Table(["Source", "Errors", *errors.ERRORS], rows, note)


def _recovery(sources: Sources) -> Table:
    rates = {label: errors.recovery(trials, "old") for label, trials in sources.items()}

    def cell(rate: errors.Rate) -> str:
        if rate.mean is None:
            return "–"
        return f"{percent(rate.mean.value)} {interval(*rate.mean.interval(0, 1))}"

    note = (
        "Right answers in old recall, in per cent with 95% intervals. If each item were only the "
        "cue for the next, as in chaining, nothing would be right after an error."
    )
    headings = ["Source", *(name.capitalize() for name in next(iter(rates.values())))]
    return Table(
        headings, [[label, *map(cell, each.values())] for label, each in rates.items()], note
    )
