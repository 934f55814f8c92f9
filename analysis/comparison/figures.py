"""People and the model at the tested moments, beside the model's whole curve."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from analysis import drawing
from analysis.comparison.curves import ModelCurves, Reading
from analysis.comparison.model import CONDITIONS, RULES, mapping_label
from analysis.scores.dataset import MEASURES
from analysis.statistics import paper
from analysis.statistics.means import Means, means
from analysis.style import PAGE_WIDTH, line_style, styled

if TYPE_CHECKING:
    from analysis.comparison.fitting import Fit

PEOPLE = {"color": "black", "marker": "D", "linewidth": 1.6, "zorder": 3}
_TEST_MARKS = "v", "^"  # of the two mappings, along the whole curve


@styled
def recall_figure(
    people: Mapping[str, Means],
    label: str,
    curves: ModelCurves,
    rule: str,
    synthetic: bool = False,
    names: Mapping[str, str] = MEASURES,
    time: str = drawing.PRESENTATIONS,
) -> Figure:
    """A row for old and for new recall; a column for each mapping, and one for the whole curve."""
    figure = drawing.new_figure(PAGE_WIDTH, 4.5, synthetic)
    grid = figure.subplots(2, 3, sharey=True, sharex="col")
    moments = curves.design.moments
    for index, (measure, row) in enumerate(zip(MEASURES, grid, strict=True)):
        for axes, mapping in zip(row, curves.model.mappings, strict=False):
            if measure in people:
                drawing.draw_means(axes, moments, people[measure], label, PEOPLE)
            for condition in curves.conditions:
                scores = curves.tested(Reading(mapping, rule, condition))[:, index]
                _draw_model(axes, curves, condition, means(scores))
        _draw_whole_curve(row[2], curves, rule, index)
        drawing.percent_scale(row[0], f"{names[measure]}\ncorrect (%)")
    _finish(figure, grid, curves, rule, time)
    return figure


@styled
def published_figure(curves: ModelCurves, rule: str) -> Figure:
    """Old recall as changes since the first test: the paper's statistics do not fix its level."""
    figure = Figure(figsize=(PAGE_WIDTH, 4.5))
    grid = figure.subplots(2, 3, sharex="col")
    low, high = 100 * np.array(paper.OLD_RECALL_CHANGES).T
    label = "People: derived from the reported statistics (2004)"
    for (upper, lower), mapping in zip(grid.T, curves.model.mappings, strict=False):
        upper.axhline(0, color="0.8", linewidth=0.6)
        upper.plot(paper.MOMENTS, (low + high) / 2, label=label, markevery=low == high, **PEOPLE)
        upper.vlines(paper.MOMENTS, low, high, "black", linewidth=4)
        end = paper.MOMENTS[-1], 100 * paper.NEW_RECALL_AT_END
        lower.plot(*end, **PEOPLE)
        lower.annotate("People, as printed", end, (-6, -2), textcoords="offset points", ha="right")
        for condition in curves.conditions:
            old, new = curves.tested(Reading(mapping, rule, condition)).swapaxes(0, 1)
            _draw_model(upper, curves, condition, means(old - old[:, :1]))
            _draw_model(lower, curves, condition, means(new))
    grid[0, 1].sharey(grid[0, 0])
    grid[0, 0].autoscale(axis="y")
    grid[0, 0].set_ylabel("Change in old recall since\nthe first test (points)")
    for index, axes in enumerate(grid[:, 2]):
        _draw_whole_curve(axes, curves, rule, index)
    drawing.percent_scale(grid[0, 2], "Old sequences\ncorrect (%)")
    for axes, name in zip(grid[1], ["New sequence\ncorrect (%)", "", ""], strict=True):
        drawing.percent_scale(axes, name)
    _finish(figure, grid, curves, rule, "Presentations")
    return figure


@styled
def fit_figure(fit: "Fit", people: Mapping[str, Means], label: str, synthetic: bool) -> Figure:
    figure = drawing.new_figure(PAGE_WIDTH, 3.4, synthetic)
    row = figure.subplots(1, len(people), sharey=True, squeeze=False)[0]
    for index, (axes, (measure, points)) in enumerate(zip(row, people.items(), strict=True)):
        drawing.draw_means(axes, fit.moments, points, label, PEOPLE)
        for number, each in enumerate(fit.contenders):
            mapping = each.best.get("mapping")
            name = f"{each.name} ({mapping:g})" if mapping else each.name
            axes.plot(fit.moments, 100 * each.curves[index], label=name, **line_style(number))
        axes.set(title=MEASURES[measure], xlabel=drawing.PRESENTATIONS)
        drawing.mark_moments(axes, fit.moments)
    drawing.percent_scale(row[0], "Correct (%); models by RMS")
    lines, title = row[0].get_legend_handles_labels()[0], "In brackets: epochs a presentation"
    figure.legend(handles=lines, title=title, loc="outside lower center", ncols=2)
    return figure


def _style(condition: str, markers: bool = True) -> dict[str, Any]:
    style = line_style(list(CONDITIONS).index(condition), markers)
    return style | {"markerfacecolor": "white"}


def _draw_model(axes: Axes, curves: ModelCurves, condition: str, points: Means) -> None:
    side = 2 * curves.conditions.index(condition)  # either side of the people
    x = drawing.dodged(curves.design.moments, side, 3)
    drawing.draw_means(axes, x, points, CONDITIONS[condition], _style(condition))


def _draw_whole_curve(axes: Axes, curves: ModelCurves, rule: str, index: int) -> None:
    last = max(curves.epochs(mapping)[-1] for mapping in curves.model.mappings)
    for condition in curves.conditions:
        recall, style = curves.recall(rule, condition), _style(condition, markers=False)
        shown = recall.epochs <= last
        curve, epochs = means(recall.whole[:, index, shown]), recall.epochs[shown]
        low, high = 100 * (curve.value - curve.margin), 100 * (curve.value + curve.margin)
        axes.fill_between(epochs, low, high, color=style["color"], alpha=0.2, linewidth=0)
        axes.plot(epochs, 100 * curve.value, **style)
    recall = curves.recall(rule, "refresh")
    for mapping, mark in zip(curves.model.mappings, _TEST_MARKS, strict=True):
        tests = recall.tests_at(curves.design.moments, mapping)
        heights = 100 * recall.whole[:, index, tests].mean(axis=0)
        label = f"Tests when {mapping_label(mapping)}"
        face = "0.35" if mapping == curves.model.mapping else "white"
        axes.plot(recall.epochs[tests], heights, mark, color="0.2", mfc=face, ms=4.5, label=label)
    axes.set_xscale("symlog", linthresh=1, linscale=0.35)
    axes.set_xlim(-0.2, 1.3 * max(last, 1))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))


def _finish(figure: Figure, grid: np.ndarray, curves: ModelCurves, rule: str, time: str) -> None:
    for column, mapping in enumerate(curves.model.mappings):
        grid[0, column].set_title(mapping_label(mapping))
        grid[-1, column].set_xlabel(time)
        drawing.mark_moments(grid[-1, column], curves.design.moments)
    grid[0, 2].set_title("The model's whole curve")
    grid[-1, 2].set_xlabel("Epochs (logarithmic)")
    lines = [line for axes in grid[0, ::2] for line in axes.get_legend_handles_labels()[0]]
    title = (
        f"Model scored by {RULES[rule]}. Capped bars: standard errors. Thin bars, bands: 95% CI."
    )
    figure.legend(handles=lines, title=title, loc="outside lower center", ncols=2)
