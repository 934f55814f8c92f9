"""What the figures of people's scores have in common."""

import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.documents import PILOT, SYNTHETIC
from analysis.statistics.means import Means

_MOST_TICKS = 8


def new_figure(width: float, height: float, synthetic: bool, pilot: bool = False) -> Figure:
    """Make an empty figure of this size in inches, headed by a warning if synthetic or pilot.

    The warning is inside, since figures travel without their report.
    """
    figure = Figure(figsize=(width, height))
    marks = []
    if synthetic:
        marks.append(f"{SYNTHETIC}: not from people")
    if pilot:
        marks.append(f"{PILOT}: not results")
    if marks:
        figure.suptitle("\n".join(marks), color="#B00020", weight="bold")
    return figure


def draw_means(axes: Axes, x: Any, points: Means, label: str, style: dict[str, Any]) -> None:
    """Draw mean proportions in per cent as a labelled line, with bars for their 95% intervals."""
    y, (low, high) = 100 * points.value, 100 * points.interval(0, 1)
    axes.vlines(x, low, high, style["color"], linewidth=1)
    axes.plot(x, y, label=label, **style)


def tick_each(axes: Axes, places: Sequence[int]) -> None:
    """Put a tick of the x axis at each of these places, unless they are too many."""
    if len(places) <= _MOST_TICKS:
        axes.set_xticks(places)


def wrapped(label: str, width: int) -> str:
    """Break a label into lines of up to `width` characters, and cut it after the third with "…"."""
    return textwrap.fill(label, width, max_lines=3, placeholder="…", break_on_hyphens=False)


def percent_scale(axes: Axes, label: str) -> None:
    """Label the y axis, and make it run from 0 to 100 with a small margin and a tick every 25."""
    axes.set(ylabel=label, ylim=(-4, 104), yticks=range(0, 101, 25))
