"""What each condition keeps, against what it costs."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.simulations import axes as shared
from analysis.simulations.counted_runs import unlearned_series
from analysis.simulations.summaries import WHOLE_RUN, MeanInterval, summary
from analysis.style import line_style
from engine import Results

_COSTS = {"updates": "Weight updates", "stored_values": "Values stored beside NET 1"}
_MOST_ROWS = 6


class _Point(NamedTuple):
    """One series' means for the whole run, and whether they include runs that gave up."""

    means: dict[str, MeanInterval]
    is_unlearned: bool


_Points = list[_Point]


def cost_figure(results: Results) -> Figure | None:
    """Draw the final accuracy against the updates made and against the values stored.

    There is a row for each number of materials, a colour for each method, and a point for each
    series. Returns None if nothing was taught.
    """
    simulation, unlearned = results.simulation, unlearned_series(results)
    rows: dict[int, dict[Hashable, _Points]] = {}
    for (cell, condition, material), means in summary(results).items():
        if material == WHOLE_RUN and "average_accuracy" in means:
            settings = simulation.settings_for(
                condition, dict(zip(simulation.sweep, cell, strict=True))
            )
            row = rows.setdefault(len(simulation.schedule(condition).taught), {})
            point = _Point(means, (condition, *cell) in unlearned)
            row.setdefault(settings.refresh, []).append(point)
    if not rows:
        return None
    methods = list(dict.fromkeys(method for row in rows.values() for method in row))
    figure, grid = shared.panels(results, min(len(rows), _MOST_ROWS), len(_COSTS), sharey=True)
    for (count, row), pair in zip(sorted(rows.items()), grid, strict=False):
        for axes, (cost, label) in zip(pair, _COSTS.items(), strict=True):
            for method, points in row.items():
                _draw_method(axes, points, cost, methods.index(method), str(method))
            axes.set(title=f"After {count} in a row", xlabel=label, ylim=(-0.03, 1.05))
            most = max(point.means[cost].mean for points in row.values() for point in points)
            if cost == "updates":
                axes.set_xlim(0, 1.08 * most)
                axes.locator_params("x", nbins=4)
            else:  # from no value at all to several for each weight
                axes.set_xscale("symlog", linthresh=100, linscale=0.4)
                axes.set_xlim(-30, 2 * max(most, 100))
            axes.xaxis.set_major_formatter("{x:,.0f}")
        pair[0].set_ylabel("Final average accuracy")
    shared.note_left_out(figure, len(grid), len(rows), "numbers of materials")
    shared.add_legend(figure)
    return figure


def _draw_method(axes: Axes, points: _Points, cost: str, index: int, label: str) -> None:
    """Plot one method's final accuracies against a cost, with a bar for each interval.

    A cross marks each point whose mean includes runs that gave up.
    """
    x = np.array([point.means[cost].mean for point in points])
    y = shared.stacked(point.means["average_accuracy"] for point in points)
    style = line_style(index)
    style.update(linestyle="none", markersize=5, alpha=0.85)
    axes.vlines(x, y.low, y.high, style["color"], linewidth=0.7)
    axes.plot(x, y.mean, label=label, **style)
    unlearned = [point.is_unlearned for point in points]
    shared.mark_unlearned(axes, x[unlearned], y.mean[unlearned])
