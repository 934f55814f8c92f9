"""Figure 9's counterpart, learning curves and serial-position curves."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis import drawing
from analysis.experiment.answers import Curve
from analysis.experiment.inference import Statistics
from analysis.scores.dataset import Dataset, measure_label
from analysis.style import COLUMN_WIDTH, PAGE_WIDTH, line_style, styled
from human_exp.study.status import part_label

_JITTER = 2.0  # points either way, since many participants have the very same scores


@styled
def recall_figure(statistics: Statistics) -> Figure:
    dataset = statistics.dataset
    moments, samples, measures = dataset.design.moments, dataset.samples, dataset.measures
    figure = drawing.new_figure(
        COLUMN_WIDTH, 0.7 + 2 * len(measures), dataset.synthetic, dataset.pilot
    )
    column = figure.subplots(len(measures), sharex=True, squeeze=False)[:, 0]
    for axes, measure in zip(column, measures, strict=True):
        for index, sample in enumerate(samples):
            if measure not in sample.recall:
                continue
            x, style = drawing.dodged(moments, index, len(samples)), line_style(index)
            _draw_participants(axes, x, sample.recall[measure], style)
            mean = statistics.by_condition[sample.condition][measure].means
            label = f"Mean{sample.label(', {:.25}')} (n = {len(sample)})"
            drawing.draw_means(axes, x, mean, label, style | {"linewidth": 1.8, "markersize": 4.5})
        drawing.percent_scale(axes, f"{measure_label(measure)}: correct (%)")
    column[-1].set_xlabel(drawing.PRESENTATIONS)
    drawing.mark_moments(column[-1], moments)
    figure.legend(*column[0].get_legend_handles_labels(), loc="outside lower center")
    return figure


def _draw_participants(axes: Axes, x: np.ndarray, scores: np.ndarray, style: dict) -> None:
    shifts = np.random.default_rng(0).uniform(-_JITTER, _JITTER, (len(scores), 1))
    faint = {"linewidth": 0.4, "alpha": min(0.5, 1.6 / len(scores) ** 0.5), "zorder": 1}
    if np.isnan(scores).any():  # a lone score makes no line
        axes.plot(x, (100 * scores + shifts).T, ".", color=style["color"], markersize=2, alpha=0.4)
    lines = np.stack(np.broadcast_arrays(x, 100 * scores + shifts), axis=2)
    axes.add_collection(
        LineCollection(list(lines), color=style["color"], linestyle=style["linestyle"], **faint)
    )


@styled
def serial_position_figure(curves: Mapping[str, Mapping[int, Curve]], dataset: Dataset) -> Figure:
    """`curves` is by measure and moment."""
    width = PAGE_WIDTH if len(curves) > 1 else COLUMN_WIDTH
    figure = drawing.new_figure(width, 2.9, dataset.synthetic, dataset.pilot)
    row = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
    moments = dataset.design.moments
    for axes, (measure, by_moment) in zip(row, curves.items(), strict=True):
        for moment, (x, points) in by_moment.items():
            index = moments.index(moment)
            shift = 0.4 * (index - (len(moments) - 1) / 2) / len(moments)
            drawing.draw_means(axes, np.add(x, shift), points, str(moment), line_style(index))
        axes.set(title=measure_label(measure), xlabel="Position (the cue is 1)")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    drawing.percent_scale(row[0], "Correct (%)")
    legend = row[0].get_legend_handles_labels()
    figure.legend(*legend, title=drawing.PRESENTATIONS, loc="outside lower center", ncols=5)
    return figure


@styled
def learning_figure(curves: Mapping[str, Curve], dataset: Dataset) -> Figure:
    """`curves` is by part."""
    figure = drawing.new_figure(PAGE_WIDTH, 2.5, dataset.synthetic, dataset.pilot)
    widths = [min(len(curve.x), 8) + 2 for curve in curves.values()]
    row = figure.subplots(1, len(curves), sharey=True, squeeze=False, width_ratios=widths)[0]
    for axes, (part, (x, points)) in zip(row, curves.items(), strict=True):
        drawing.draw_means(axes, x, points, part, line_style(0))
        axes.set(title=part_label(part), xlabel="Block", xlim=(0.5, x[-1] + 0.5))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    drawing.percent_scale(row[0], "Correct (%)")
    return figure
