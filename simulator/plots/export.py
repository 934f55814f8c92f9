"""A plot as a matplotlib figure, or as a file."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from analysis.style import PAGE_WIDTH, save, styled
from engine.files.atomic import replacing
from engine.files.tables import write_csv
from simulator.plots.plot import (
    CROSS,
    NAMES_RADIUS,
    PICTURE_SIDE,
    PICTURES_RADIUS,
    SYMBOLS,
    Axis,
    Plot,
)
from simulator.widgets.files import figure_kind
from simulator.widgets.theme import LIGHT

_MOST_TICKS = 45
_MARKERS = dict(zip(SYMBOLS + CROSS, "os^Dv*x", strict=True))
_DIVERGING = LinearSegmentedColormap.from_list("", [LIGHT.negative, "white", LIGHT.unit])


def export(plot: Plot, path: Path) -> None:
    """Write a plot's picture (PNG, SVG or PDF) or its data (CSV), as the file's name ends.

    Each row of a CSV file is marked as synthetic.
    """
    if path.suffix.lower() == ".csv":
        write_csv(path, ({**row, "synthetic": True} for row in plot.rows()))
    else:
        save_figure(as_figure(plot), path)


def save_figure(figure: Figure, path: Path) -> None:
    """Write a matplotlib figure as PNG, SVG or PDF, as the file's name ends.

    Any other ending is refused.
    """
    kind = figure_kind(path)
    with replacing(path) as file:
        save(figure, file, kind)


@styled
def as_figure(plot: Plot) -> Figure:
    """Return a plot as a new matplotlib figure, marked as synthetic."""
    figure = Figure((4.8, 4.4) if plot.square else (PAGE_WIDTH, 3.2))
    figure.supxlabel(f"Synthetic data from the model. {plot.key}".strip(), fontsize=6, color="0.4")
    axes = figure.subplots()
    if heat := plot.heat:
        extent = plot.x.low, plot.x.high, plot.y.low, plot.y.high
        scale = _DIVERGING if heat.low < 0 else "Greys"
        image = axes.imshow(heat.values, scale, vmin=heat.low, vmax=heat.high, extent=extent)
        image.set_interpolation("nearest")
        figure.colorbar(image, label=heat.label)
    _draw_bands(plot, axes)
    _draw_marks(plot, axes)
    axes.set(xlim=plot.x[:2], ylim=plot.y[:2], xlabel=plot.x.label, ylabel=plot.y.label)
    axes.set_title(plot.title, pad=14 if plot.bands else 6)
    axes.set_aspect("equal" if plot.square else "auto")
    axes.set_xticks(*_ticks(plot.x), rotation=90 if len(plot.x.ticks) > 14 else 0)
    axes.set_yticks(*_ticks(plot.y))
    if not plot.x.ticks and not plot.y.ticks and not plot.heat:
        axes.set_axis_off()
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside right upper")
    return figure


def _draw_bands(plot: Plot, axes: Axes) -> None:
    """Draw each band's left edge, its shading, and its name if there is room."""
    for low, high, label, shaded in plot.bands:
        axes.axvline(low, color="0.7", linewidth=0.5, linestyle=":" if low == high else "-")
        if shaded and not plot.heat:
            axes.axvspan(low, high, color="0.94", zorder=0)
        above = axes.get_xaxis_transform()
        if low == high:
            axes.text(low, 0.98, f" {label}", transform=above, va="top", fontsize=7)
        elif high - low > (plot.x.high - plot.x.low) / 12:
            axes.text((low + high) / 2, 1.01, label, transform=above, ha="center", va="bottom")


def _draw_marks(plot: Plot, axes: Axes) -> None:
    """Draw a plot's lines, points, bars, paths and markers."""
    for line in plot.lines:
        style = ("-", "--", ":")[line.dashes]
        (drawn,) = axes.plot(
            line.x, line.y, style, color=LIGHT.colour(line.colour), label=line.label
        )
        drawn.set(alpha=0.35 if line.faint else 1, linewidth=1.2 * line.width)
        # A line along an edge is drawn at its full width, unless it goes beyond the axes.
        drawn.set_clip_on(bool(((line.x < plot.x.low) | (line.x > plot.x.high)).any()))
    for points in plot.points:
        ink = LIGHT.wrong if points.symbol == CROSS else LIGHT.colour(points.colour)
        marker = _MARKERS[points.symbol]
        (drawn,) = axes.plot(points.x, points.y, marker, color=ink, label=points.label)
        drawn.set(alpha=0.35 if points.faint else 1, ms=2 if points.faint else 4.5, clip_on=False)
        if points.low is not None and points.high is not None:
            axes.vlines(points.x, points.low, points.high, ink)
    for bars in plot.bars:
        colours = [LIGHT.colour(colour) for colour in bars.colours]
        face = colours if bars.fill == "solid" else "none"
        hatch = "////" if bars.fill == "hatched" else None
        group = axes.bar(bars.x, bars.heights, bars.width, color=face, ec=colours, hatch=hatch)
        group.set_label(bars.label)
    if paths := plot.paths:
        colours = [LIGHT.colour(colour) for colour in paths.colours]
        trails = list(paths.points.swapaxes(0, 1))
        axes.add_collection(LineCollection(trails, colors=colours, linewidths=0.4, alpha=0.3))
        axes.scatter(paths.points[-1, :, 0], paths.points[-1, :, 1], s=4, c=colours)
    for x, y, label, colour, radius, picture in plot.markers:
        axes.plot(x, y, "o", markersize=2 * radius, color=LIGHT.colour(colour), fillstyle="none")
        if picture is not None:
            edges = [
                PICTURES_RADIUS * at + side * PICTURE_SIDE / 2 for at in (x, y) for side in (-1, 1)
            ]
            shades = LinearSegmentedColormap.from_list("", ["white", LIGHT.colour(colour)])
            axes.imshow(
                picture, shades, vmin=0, vmax=1, extent=(edges[0], edges[1], edges[2], edges[3])
            )
            continue
        place = NAMES_RADIUS * x, NAMES_RADIUS * y
        axes.text(
            *place, label, color=LIGHT.colour(colour), ha="right" if x < 0 else "left", va="center"
        )


def _ticks(axis: Axis) -> tuple[list[float], list[str]]:
    """Return the places and the names of an axis's ticks, thinned out if they are many."""
    ticks = axis.ticks[:: 1 + len(axis.ticks) // _MOST_TICKS]
    return [place for place, _ in ticks], [text for _, text in ticks]
