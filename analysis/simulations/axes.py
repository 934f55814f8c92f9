"""What the figures of simulations share: panels, labelled measures and intervals."""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from analysis.simulations import counted_runs
from analysis.simulations.counted_runs import SeriesKey
from analysis.simulations.summaries import MeanInterval
from analysis.style import COLUMN_WIDTH, PAGE_WIDTH, line_style
from engine import Results

UNLEARNED = "×"  # marks a mean that includes runs which gave up
_PANEL_HEIGHT = 2.1  # inches


def panels(
    results: Results,
    rows: int,
    columns: int,
    basis: str = "",
    height: float = _PANEL_HEIGHT,
    **sharing: Any,
) -> tuple[Figure, Any]:
    """Make a figure with a grid of panels, under a title that says what the data are.

    Returns the figure and its axes, shaped (rows, columns). `basis` replaces "mean of N
    replications" in the title, and `sharing` goes to matplotlib's `subplots`. The title also tells
    of missing runs, of runs that gave up, and of runs that the means leave out.
    """
    width = 1.5 * COLUMN_WIDTH if columns == 1 else max(PAGE_WIDTH, 1.9 * columns)
    figure = Figure(figsize=(width, 0.9 + height * rows))
    simulation = results.simulation
    count = simulation.replications
    basis = basis or (f"mean of {count} replications" if count > 1 else "one replication")
    if len(results) < simulation.run_count:
        basis += f"; {simulation.run_count - len(results)} runs missing"
    lines = [simulation.title or simulation.name, f"Synthetic data from the model: {basis}"]
    if counted_runs.unlearned_series(results):
        lines.append(f"{UNLEARNED} Includes runs that gave up before they had learned.")
    figure.suptitle("\n".join(filter(None, [*lines, counted_runs.exclusion_notice(results)])))
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def panel_each(
    results: Results, count: int, most_columns: int = 3, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """Make a titled figure with so many panels, in rows. Returns it with the list of its axes."""
    columns = min(count, most_columns)
    figure, grid = panels(results, math.ceil(count / columns), columns, **sharing)
    for axes in grid.flat[count:]:
        axes.remove()
    return figure, list(grid.flat[:count])


def note_left_out(figure: Figure, shown: int, total: int, what: str) -> None:
    """Say under a figure's title that it has room for only some of the `what`, if that is so."""
    if shown < total:
        note = f"The first {shown} of {total} {what} are shown."
        figure.suptitle(f"{figure.get_suptitle()}\n{note}")


def draw_band(axes: Axes, x: Any, estimate: MeanInterval, index: int, label: str) -> None:
    """Draw a mean as a line, inside a band for its 95% interval. `index` picks the style."""
    style = line_style(index, markers=len(x) <= 25)
    axes.plot(x, estimate.mean, label=label, **style)
    if estimate.n > 1:
        low, high = estimate.low, estimate.high
        axes.fill_between(x, low, high, color=style["color"], alpha=0.18, linewidth=0)


def draw_published(axes: Axes, x: Any, values: Any, index: int) -> None:
    """Draw a paper's values as stars, in the colour of the line with this `index`."""
    colour = line_style(index)["color"]
    axes.plot(
        x,
        values,
        "*",
        markersize=7,
        color=colour,
        markeredgecolor="black",
        mew=0.4,
        label="published",
    )


def stacked(estimates: Iterable[MeanInterval]) -> MeanInterval:
    """Combine estimates into one whose mean, low and high are arrays, with the largest n."""
    mean, low, high, counts = map(np.array, zip(*estimates, strict=True))
    return MeanInterval(mean, low, high, int(counts.max()))


def label_of(results: Results, measure: str) -> str:
    """Return a measure's axis label, which says "(proportion)" for a share."""
    known = results.simulation.measures.get(measure)
    if known is None:
        return measure.replace("_", " ").capitalize()
    return f"{known.label} (proportion)" if known.is_share else known.label


def label_measure(results: Results, axes: Axes, measure: str, sharing: Sequence[Axes] = ()) -> None:
    """Label the y axis with a measure, and set its range to fit these axes and those `sharing` it.

    The range follows the means. The interval of two or three replications can be many times its
    mean, and would flatten the lines.
    """
    axes.set_ylabel(label_of(results, measure))
    lines = (line for panel in (axes, *sharing) for line in panel.lines)
    values = np.nan_to_num(np.hstack([0, *(line.get_ydata() for line in lines)]))
    known = results.simulation.measures.get(measure)
    top = 1.0
    if not (known and known.is_share):
        top = min(axes.get_ylim()[1], 1.5 * values.max()) or 1
    axes.set_ylim(1.1 * values.min() - 0.03 * top, 1.03 * top)


def count_along_x(axes: Axes, label: str) -> None:
    """Label the x axis, and put its ticks at whole numbers only."""
    axes.set_xlabel(label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def add_legend(figure: Figure | SubFigure) -> None:
    """Add one legend under all the panels, with each label once."""
    entries = {str(line.get_label()): line for axes in figure.axes for line in axes.lines}
    shown = dict(sorted(entries.items(), key=lambda entry: entry[0] == "published"))
    columns = 4 if max(map(len, shown), default=0) < 25 else 2
    figure.legend(shown.values(), shown, loc="outside lower center", ncols=columns)


def series_names(results: Results) -> dict[SeriesKey, str]:
    """Return the legend's label for each series: a condition in one cell of the sweep.

    A series that includes runs which gave up is marked with a cross.
    """
    simulation, unlearned = results.simulation, counted_runs.unlearned_series(results)
    names = {}
    for condition, cell in product(simulation.conditions, simulation.cells()):
        key = (condition, *cell.values())
        name = ", ".join([condition, *(f"{setting} {value}" for setting, value in cell.items())])
        names[key] = f"{name} {UNLEARNED}" if key in unlearned else name
    return names


def mark_unlearned(axes: Axes, x: Any, y: Any) -> None:
    """Draw a cross on these points, to show that their means include runs that gave up."""
    if len(x):
        axes.plot(x, y, "kx", markersize=7, label="not always learned")
