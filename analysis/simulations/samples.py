"""Figures of single things: pseudopatterns as pictures, and each string's familiarity."""

import math

import numpy as np
from matplotlib.figure import Figure

from analysis.simulations import axes as shared
from analysis.simulations.counted_runs import counted_outcomes, series_of
from engine import Results

_ACROSS = 16
_MOST_SERIES = 4


def pseudopatterns_figure(results: Results) -> Figure | None:
    """Draw some of NET 2's pseudo-inputs as pictures, for up to four series.

    Returns None if the items are not pictures, or no condition uses pseudopatterns.
    """
    with_pictures = [outcome for outcome in results.outcomes() if outcome.pictures]
    shown = with_pictures[:_MOST_SERIES]
    if not (shown and results.simulation.picture):
        return None
    figure, grid = shared.panels(results, len(shown), 1, basis="the first replication", height=1.2)
    names = shared.series_names(results)
    for (axes,), outcome in zip(grid, shown, strict=True):
        wall = _mosaic(np.array(outcome.pictures) / 255, results.simulation.picture, _ACROSS)
        axes.imshow(wall, "Greys", vmin=0, vmax=1, interpolation="nearest")
        name = names[series_of(outcome)]
        axes.set_title(f"What NET 2 makes of noise in the last phase: {name}")
        axes.set_axis_off()
    shared.note_left_out(figure, len(shown), len(with_pictures), "series")
    return figure


def familiarity_figure(results: Results) -> Figure | None:
    """Draw each string's final familiarity, averaged over the replications, by material.

    There is a panel for each of the first four series. Returns None if the simulation does not
    measure familiarity.
    """
    simulation = results.simulation
    if "familiarity" not in simulation.measures:
        return None
    series: dict[str, dict[str, list[list[float]]]] = {}
    names = shared.series_names(results)
    for outcome in counted_outcomes(results):
        name = names[series_of(outcome)]
        final, schedule = outcome.curves.scores.at(-1), simulation.schedule(outcome.condition)
        for material in schedule.materials:
            strings = [
                float(final.over(rows, "familiarity")) for rows in schedule.sequence_rows(material)
            ]
            series.setdefault(name, {}).setdefault(material, []).append(strings)
    figure, panels = shared.panel_each(results, min(len(series), _MOST_SERIES), most_columns=2)
    for axes, (name, materials) in zip(panels, series.items(), strict=False):
        for at, runs in enumerate(materials.values()):
            means = np.mean(runs, axis=0)
            heights = at + np.linspace(-0.25, 0.25, len(means))
            axes.plot(means, heights, ".", color="0.25")
        axes.set_yticks(range(len(materials)), list(materials))
        axes.set(title=name, xlabel="Familiarity of each string", xlim=(0, 1))
        axes.invert_yaxis()
    shared.note_left_out(figure, len(panels), len(series), "series")
    return figure


def _mosaic(items: np.ndarray, shape: tuple[int, int], across: int) -> np.ndarray:
    """Tile items as pictures of that shape, so many to a row, with NaN in the gaps between."""
    down = math.ceil(len(items) / across)
    tiles = np.full((down * across, shape[0] + 1, shape[1] + 1), np.nan, np.float32)
    tiles[: len(items), :-1, :-1] = items.reshape(-1, *shape)
    rows = tiles.reshape(down, across, shape[0] + 1, -1).swapaxes(1, 2)
    return rows.reshape(down * (shape[0] + 1), -1)[:-1, :-1]
