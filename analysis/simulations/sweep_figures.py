"""A sweep as lines for one setting, and as heat maps for two or more."""

import math
from collections.abc import Hashable
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from analysis.replication.claims import published_values
from analysis.simulations import axes as shared
from analysis.simulations.counted_runs import unlearned_series
from analysis.simulations.summaries import Group, MeanInterval, interval_text, summary
from engine import Results

_MOST_ROWS = 6
_MOST_ANNOTATED_CELLS = 49
_MOST_TICKS = 8
_NOTHING = MeanInterval(np.nan, np.nan, np.nan, 0)


def sweep_figure(results: Results) -> Figure:
    """Draw the first material's final score, and the epochs that the last took, over a sweep.

    The epochs are left out unless the last phase learns to a tolerance. One swept setting gives
    lines, and more give heat maps.
    """
    simulation = results.simulation
    schedule = simulation.schedule(next(iter(simulation.conditions)))
    names, last = list(schedule.taught or schedule.materials), schedule.phases[-1]
    is_held_out = schedule.tested_as(names[0]) != names[0]
    shown = [(names[0], "test_accuracy" if is_held_out else simulation.measure)]
    if last.learn and last.epochs is None:
        shown.append((last.learn[-1], "epochs"))
    groups = summary(results)
    if len(simulation.sweep) == 1:
        return _lines(results, groups, shown)
    return _heat_maps(results, groups, shown)


def _lines(
    results: Results, groups: dict[Group, dict[str, MeanInterval]], shown: list[tuple[str, str]]
) -> Figure:
    """Draw a panel for each (material, measure) in `shown`, with a line for each condition.

    The x axis is the one swept setting. Published values, and means that include runs which gave
    up, are marked.
    """
    ((setting, values),) = results.simulation.sweep.items()
    is_numeric = not isinstance(values[0], str | bool)
    ordered = sorted(values) if is_numeric else list(values)
    x = np.array(ordered if is_numeric else range(len(ordered)))
    unlearned = unlearned_series(results)
    figure, (row,) = shared.panels(results, 1, len(shown))
    for axes, (material, measure) in zip(row, shown, strict=True):
        published = published_values(results.simulation, measure)
        for index, condition in enumerate(results.simulation.conditions):
            cells = [groups.get(Group((value,), condition, material), {}) for value in ordered]
            estimate = shared.stacked(cell.get(measure, _NOTHING) for cell in cells)
            shared.draw_band(axes, x, estimate, index, condition)
            gave_up = [(condition, value) in unlearned for value in ordered]
            shared.mark_unlearned(axes, x[gave_up], estimate.mean[gave_up])
            for claim in published:
                value = claim.of.cell.get(setting)
                if claim.of.is_of(condition, material) and value in ordered:
                    shared.draw_published(axes, x[ordered.index(value)], claim.value, index)
        axes.set(title=material, xlabel=setting)
        _set_y_axis(results, axes, measure)
        if is_numeric and x[0] > 0 and x[-1] >= 20 * x[0]:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        step = math.ceil(len(x) / _MOST_TICKS)
        axes.set_xticks(x[::step], map(str, ordered[::step]))
    shared.add_legend(figure)
    return figure


def _set_y_axis(results: Results, axes: Axes, measure: str) -> None:
    """Label and scale the y axis. It is logarithmic if the values span over a factor of 50."""
    values = np.concatenate([np.ravel(line.get_ydata()) for line in axes.lines]).astype(float)
    if np.nanmax(values) <= 50 * max(np.nanmin(values), 1):
        shared.label_measure(results, axes, measure)
        return
    axes.set_yscale("symlog", linthresh=1)
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.set(
        ylabel=shared.label_of(results, measure),
        ylim=(np.nanmin(values) / 2, np.nanmax(values) * 2),
    )


def _heat_maps(
    results: Results, groups: dict[Group, dict[str, MeanInterval]], shown: list[tuple[str, str]]
) -> Figure:
    """Draw heat maps over the first two swept settings, with a column for each condition.

    There is a row for each (material, measure) in `shown` and each combination of any further swept
    settings, up to six.
    """
    simulation = results.simulation
    (across, xs), (up, ys), *further = simulation.sweep.items()
    rest: list[tuple[Hashable, ...]] = list(product(*(values for _, values in further)))
    unlearned = unlearned_series(results)
    rows = list(product(shown, rest))[:_MOST_ROWS]
    figure, grid = shared.panels(results, len(rows), len(simulation.conditions))
    for row, ((material, measure), others) in zip(grid, rows, strict=True):
        maps = {
            condition: [
                groups.get(Group((x, y, *others), condition, material), {}).get(measure, _NOTHING)
                for y, x in product(ys, xs)
            ]
            for condition in simulation.conditions
        }
        most = (
            max((cell.mean for cells in maps.values() for cell in cells if cell.n), default=0) or 1
        )
        fixed = "".join(
            f", {name} {value}" for (name, _), value in zip(further, others, strict=True)
        )
        for axes, (condition, cells) in zip(row, maps.items(), strict=True):
            means = np.reshape([cell.mean for cell in cells], (len(ys), len(xs)))
            image = axes.imshow(means, "cividis", origin="lower", aspect="auto", vmin=0, vmax=most)
            axes.set(title=f"{material}, {condition}{fixed}", xlabel=across, ylabel=up)
            for axis, values in (axes.xaxis, xs), (axes.yaxis, ys):
                step = math.ceil(len(values) / _MOST_TICKS)
                axis.set_ticks(range(0, len(values), step), map(str, values[::step]))
            if means.size <= _MOST_ANNOTATED_CELLS:
                _annotate(axes, cells, len(xs), most)
            for (line, y), (column, x) in product(enumerate(ys), enumerate(xs)):
                if (condition, x, y, *others) in unlearned:
                    corner = column + 0.35, line + 0.3
                    axes.text(*corner, shared.UNLEARNED, ha="center", va="center", color="red")
        figure.colorbar(image, ax=row, label=shared.label_of(results, measure))
    shared.note_left_out(figure, len(rows), len(shown) * len(rest), "rows of maps")
    return figure


def _annotate(axes: Axes, cells: list[MeanInterval], columns: int, most: float) -> None:
    """Write each cell's mean and interval on a heat map whose highest value is `most`.

    A cell without any run says "failed".
    """
    show = ("{:.0f}" if most >= 20 else "{:.2f}").format
    for index, cell in enumerate(cells):
        text = f"{show(cell.mean)}\n{interval_text(cell, show)}".strip() if cell.n else "failed"
        colour = "white" if cell.mean < most / 2 else "black"
        row, column = divmod(index, columns)
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=6)
