"""People beside the contenders, and beside the paper's own simulation. Always as levels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from analysis import drawing
from analysis.comparison.cohorts import CONDITIONS
from analysis.comparison.curves import ModelCurves
from analysis.comparison.model import mapping_label
from analysis.comparison.targets import Target
from analysis.statistics.means import Means, means
from analysis.style import PAGE_WIDTH, line_style, styled

PEOPLE = {"color": "black", "marker": "D", "linewidth": 1.6, "zorder": 3}
_TEST_MARKS = "v", "^"  # of the two mappings, along the whole curve
_MOST_COLUMNS = 3
_BARS = "Bars and bands: 95% intervals."


def material_label(material: str) -> str:
    return f"{material.title()} material" if material in ("old", "new") else material


def model_style(index: int, markers: bool = True) -> dict[str, Any]:
    return line_style(index, markers) | {"markerfacecolor": "white"}


def panels(count: int, series: int, synthetic: bool) -> tuple[Figure, list[Axes]]:
    """A figure and its axes, with room below for the legend of so many series."""
    columns = min(count, _MOST_COLUMNS)
    rows = -(-count // columns)
    figure = drawing.new_figure(PAGE_WIDTH, 2.5 * rows + 0.5 + 0.09 * series, synthetic)
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    for axes in grid.flat[count:]:
        axes.remove()
    for axes in grid[:, 0]:
        drawing.percent_scale(axes, "Correct (%)")
    return figure, list(grid.flat[:count])


def add_legend(figure: Figure, axes: Sequence[Axes], title: str = _BARS) -> None:
    lines = [line for each in axes for line in each.get_legend_handles_labels()[0]]
    figure.legend(handles=lines, title=title, loc="outside lower center", ncols=2)


@styled
def contenders_figure(target: Target, contenders: Mapping[str, Means]) -> Figure:
    """A panel for each curve of the target."""
    figure, row = panels(len(target.curves), len(contenders), target.synthetic)
    for axes, ((condition, material, by_phase), places) in zip(
        row, target.curves.items(), strict=True
    ):
        times = [target.points[at].time for at in places]
        _draw_people(axes, target, places)
        for number, (label, points) in enumerate(contenders.items()):
            style, own = model_style(number), _at(points, places)
            low, high = 100 * own.interval(0, 1)
            axes.fill_between(times, low, high, color=style["color"], alpha=0.12, linewidth=0)
            axes.plot(times, 100 * own.value, label=label, **style)
        title = ": ".join(filter(None, [condition, material_label(material)]))
        axes.set(title=title, xlabel="Phases" if by_phase else "Presentations of the new material")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        drawing.tick_each(axes, times)
    add_legend(
        figure, row[:1], _BARS + " Grey bars: the range that is known." * bool(target.ranges)
    )
    return figure


@styled
def simulation_figure(target: Target, curves: ModelCurves) -> Figure:
    """A row for old and for new recall; a column for each mapping, and one for the whole curve."""
    figure = drawing.new_figure(PAGE_WIDTH, 4.5, target.synthetic)
    grid = figure.subplots(2, 3, sharey=True, sharex="col")
    for index, (material, row) in enumerate(zip(("old", "new"), grid, strict=True)):
        for axes, mapping in zip(row, curves.model.mappings, strict=False):
            _draw_people(axes, target, target.curves.get(("", material, False), []))
            for number, (condition, label) in enumerate(CONDITIONS.items()):
                x = drawing.dodged(curves.design.moments, 2 * number, 3)  # either side of people
                points = means(curves.tested(condition, mapping)[:, index])
                drawing.draw_means(axes, x, points, label, model_style(number))
        _draw_whole_curve(row[2], curves, index)
        drawing.percent_scale(row[0], f"{material_label(material)}\ncorrect (%)")
    for column, mapping in enumerate(curves.model.mappings):
        grid[0, column].set_title(mapping_label(mapping))
        grid[-1, column].set_xlabel("Presentations")
        drawing.tick_each(grid[-1, column], curves.design.moments)
    grid[0, 2].set_title("The model's whole curve")
    grid[-1, 2].set_xlabel("Epochs (logarithmic)")
    add_legend(figure, grid[0, ::2], f"Model scored by RMS. {_BARS}")
    return figure


def _at(points: Means, places: list[int]) -> Means:
    return Means(*(each[places] for each in np.broadcast_arrays(*points)))


def _draw_people(axes: Axes, target: Target, places: list[int]) -> None:
    own = [target.points[at] for at in places]
    for point in filter(target.ranges.__contains__, own):
        low, high = 100 * np.array(target.ranges[point])
        axes.vlines(point.time, low, high, "0.75", linewidth=6)
    times = np.array([point.time for point in own])
    drawing.draw_means(axes, times, _at(target.levels, places), target.label, PEOPLE)


def _draw_whole_curve(axes: Axes, curves: ModelCurves, index: int) -> None:
    last = max(curves.epochs(mapping)[-1] for mapping in curves.model.mappings)
    for number, condition in enumerate(CONDITIONS):
        recall, style = curves.recall[condition], model_style(number, markers=False)
        shown = recall.epochs <= last
        curve, epochs = means(recall.whole[:, index, shown]), recall.epochs[shown]
        low, high = 100 * curve.interval(0, 1)
        axes.fill_between(epochs, low, high, color=style["color"], alpha=0.2, linewidth=0)
        axes.plot(epochs, 100 * curve.value, **style)
    recall = curves.recall["refresh"]
    for mapping, mark in zip(curves.model.mappings, _TEST_MARKS, strict=True):
        tests = recall.tests_at(curves.design.moments, mapping)
        heights = 100 * recall.whole[:, index, tests].mean(axis=0)
        label = f"Tests when {mapping_label(mapping)}"
        face = "0.35" if mapping == curves.model.mapping else "white"
        axes.plot(recall.epochs[tests], heights, mark, color="0.2", mfc=face, ms=4.5, label=label)
    axes.set_xscale("symlog", linthresh=1, linscale=0.35)
    axes.set_xlim(-0.2, 1.3 * max(last, 1))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
