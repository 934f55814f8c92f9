"""People beside the contenders: along the trials, and at the points of tables of means."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis import drawing
from analysis.comparison.search import Fitted
from analysis.comparison.targets import Target
from analysis.style import PAGE_WIDTH, line_style, styled

PEOPLE = {"color": "black", "marker": "D", "linewidth": 1.6, "zorder": 3}
_GREYS = {"chance": ":", "constant": "--", "personal": "-.", "counting": "-"}
_MOST_COLUMNS = 3
Styles = Mapping[str, dict[str, Any]]  # of each source's lines, with their label


def styles_of(fitted: Sequence[Fitted[Any]], people: str) -> Styles:
    """Return each source's line style: people in black, models in colour, baselines in grey.

    The keys are "participants" and the contenders' names. `people` is the participants' label.
    """
    styles: dict[str, dict[str, Any]] = {"participants": PEOPLE | {"label": people}}
    for number, own in enumerate(fitted):
        style = line_style(number) | {"markerfacecolor": "white"}
        if own.is_baseline:
            style = {"color": "0.55", "linewidth": 0.9, "linestyle": _GREYS.get(own.name, "-")}
        styles[own.name] = style | {"label": own.title}
    return styles


@styled
def course_figure(course: pd.DataFrame, x_label: str, styles: Styles, synthetic: bool) -> Figure:
    """Draw people's and contenders' accuracy along some axis, in a panel for each condition.

    The table has the columns panel, source, x, mean, ci_low and ci_high.
    """
    panels = course.groupby("panel", sort=False)
    figure, row = _panels(panels.ngroups, styles, synthetic)
    for axes, (title, panel) in zip(row, panels, strict=True):
        for source, line in panel.groupby("source", sort=False):
            if source == "participants":
                axes.vlines(line.x, 100 * line.ci_low, 100 * line.ci_high, "black", linewidth=1)
            axes.plot(line.x, 100 * line["mean"], **styles[str(source)])
        axes.set(title=drawing.wrapped(str(title), 34), xlabel=x_label)
        if (panel.x % 1 == 0).all():
            drawing.tick_each(axes, sorted(set(panel.x)))
        else:  # the middles of stretches of trials
            axes.locator_params("x", integer=True, nbins=6)
    return figure


@styled
def means_figure(
    results: Sequence[tuple[Target, Mapping[str, np.ndarray]]], styles: Styles
) -> Figure:
    """Draw people's means and the contenders' in a panel for each curve of each target.

    Each target comes with every contender's share right at its points. People's means have 95%
    intervals.
    """
    count = sum(len(target.curves) for target, _ in results)
    figure, row = _panels(count, styles, any(target.synthetic for target, _ in results))
    for target, sources in results:
        errors = np.full(len(target.points), np.nan)
        errors[target.weights.argmax(axis=1)] = target.errors
        for curve, places in target.curves.items():
            axes = row.pop(0)
            x = _lay_out_points(axes, target, places)
            levels, margins = 100 * target.levels[places], 196 * errors[places]
            axes.vlines(x, levels - margins, levels + margins, "black", linewidth=1)
            axes.plot(x, levels, **styles["participants"])
            for source, shares in sources.items():
                axes.plot(x, 100 * shares[places], **styles[source])
            names = [target.name if len(results) > 1 else "", curve]
            axes.set_title("\n".join(drawing.wrapped(name, 36) for name in names if name))
    return figure


def _lay_out_points(axes: Axes, target: Target, places: list[int]) -> list[int]:
    """Label the x axis for the target's points with these indices, and return their x values.

    Those are their moments if all have a moment and no phase, and otherwise 0, 1, 2 and so on.
    """
    points = [target.points[at] for at in places]
    moments = [point.moment for point in points if point.moment is not None and not point.phase]
    if len(moments) == len(points):
        axes.set_xlabel("Presentations of the new material")
        drawing.tick_each(axes, moments)
        return moments
    labels = [drawing.wrapped(point.place, 14) for point in points]
    is_crowded = len(labels) * max(map(len, labels)) > 30
    turned: dict[str, Any] = {"rotation": 30, "ha": "right"} if is_crowded else {}
    axes.set_xticks(range(len(points)), labels, **turned)
    if points[0].levels:
        axes.set_xlabel(points[0].levels[0][0].removeprefix("factor_"))
    return list(range(len(points)))


def _panels(count: int, styles: Styles, synthetic: bool) -> tuple[Figure, list[Axes]]:
    """Return a new figure with a legend of the styles, and its `count` axes of per cent correct."""
    columns = 2 if count == 4 else min(count, _MOST_COLUMNS)
    rows = -(-count // columns)
    figure = drawing.new_figure(PAGE_WIDTH, 2.3 * rows + 0.7 + 0.06 * len(styles), synthetic)
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    for axes in grid.flat[count:]:
        axes.remove()
    for axes in grid[:, 0]:
        drawing.percent_scale(axes, "Correct (%)")
    lines = [Line2D([], [], **style) for style in styles.values()]
    figure.legend(handles=lines, title="Bars: 95% intervals.", loc="outside lower center", ncols=3)
    return figure, list(grid.flat[:count])
