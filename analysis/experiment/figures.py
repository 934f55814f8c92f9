"""Figure 9's counterpart, and serial-position curves."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis import drawing
from analysis.experiment.inference import Statistics
from analysis.scores.dataset import MEASURES
from analysis.style import COLUMN_WIDTH, PAGE_WIDTH, line_style, styled

_JITTER = 2.0  # points either way, since many participants have the very same scores


@styled
def recall_figure(statistics: Statistics) -> Figure:
    dataset = statistics.dataset
    moments, samples, measures = dataset.design.moments, dataset.samples, dataset.measures
    figure = drawing.new_figure(COLUMN_WIDTH, 0.7 + 2 * len(measures), dataset.synthetic)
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
        drawing.percent_scale(axes, f"{MEASURES[measure]}: correct (%)")
    column[-1].set_xlabel(drawing.PRESENTATIONS)
    drawing.mark_moments(column[-1], moments)
    figure.legend(*column[0].get_legend_handles_labels(), loc="outside lower center")
    return figure


def _draw_participants(axes: Axes, x: np.ndarray, scores: np.ndarray, style: dict) -> None:
    shifts = np.random.default_rng(0).uniform(-_JITTER, _JITTER, (len(scores), 1))
    faint = {"linewidth": 0.4, "alpha": min(0.5, 1.6 / len(scores) ** 0.5), "zorder": 1}
    lines = np.stack(np.broadcast_arrays(x, 100 * scores + shifts), axis=2)
    axes.add_collection(
        LineCollection(list(lines), color=style["color"], linestyle=style["linestyle"], **faint)
    )


@styled
def serial_position_figure(
    curves: Mapping[str, Mapping[int, Mapping[int, float]]], synthetic: bool
) -> Figure:
    """`curves` has the share correct by measure, moment and position."""
    figure = drawing.new_figure(PAGE_WIDTH if len(curves) > 1 else COLUMN_WIDTH, 2.9, synthetic)
    row = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
    for axes, (measure, by_moment) in zip(row, curves.items(), strict=True):
        for index, (moment, curve) in enumerate(by_moment.items()):
            shares = [100 * share for share in curve.values()]
            axes.plot(list(curve), shares, label=str(moment), **line_style(index))
        axes.set(title=MEASURES[measure], xlabel="Position (the cue is 1)")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    drawing.percent_scale(row[0], "Correct (%)")
    lines = row[0].get_lines()
    figure.legend(handles=lines, title=drawing.PRESENTATIONS, loc="outside lower center", ncols=4)
    return figure
