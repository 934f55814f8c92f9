"""The figures that a simulation asks for. Bands are 95% intervals over replications."""

import textwrap
from collections.abc import Callable, Hashable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis import barnes_underwood
from analysis.replication.claims import published_values
from analysis.simulations import axes as shared
from analysis.simulations.curves import mean_by_series, mean_curves
from analysis.simulations.summaries import Estimate
from analysis.simulations.sweep_figures import sweep_figure
from analysis.style import styled
from engine.materials import material_rows
from engine.measures import Scores
from engine.outcomes import Outcome
from engine.results import Results

_MOST_PANELS = 6
_MOST_SERIES = 12

Series = dict[tuple[Hashable, ...], tuple[np.ndarray, Estimate]]


@styled
def draw(results: Results) -> dict[str, Figure]:
    """Each figure by its name. A sweep adds its own, and crowds out the others if it is large."""
    simulation = results.simulation
    if not len(results):
        return {}
    figures = {"sweep": sweep_figure(results)} if simulation.sweep else {}
    if not simulation.sweep or len(simulation.cells()) * len(simulation.conditions) <= _MOST_SERIES:
        drawn = {name: _FIGURES[name](results) for name in simulation.figures}
        figures |= {name: figure for name, figure in drawn.items() if figure}
    return figures


def curves(results: Results, measure: str | None = None) -> Figure | None:
    """Each material during the last phase of learning (for items correct, Figure 10)."""
    measure = measure or results.simulation.measure
    materials = _shown_materials(results)
    series = _last_phase(results, lambda scores: _by_material(scores, materials, measure))
    if not series:
        return None
    columns = min(len(materials), 3)
    figure, grid = shared.panels(results, -(-len(materials) // columns), columns, sharey=True)
    for column, (name, axes) in enumerate(zip(materials, grid.flat, strict=False)):
        for index, (key, (epochs, estimate)) in enumerate(series.items()):
            label = shared.series_name(results, key)
            shared.draw_band(axes, epochs, _column(estimate, column), index, label)
        axes.set(title=f"Recall of {name}", xlabel=_epochs_label(results))
        _add_published(results, axes, name, measure, max(each[0][-1] for each in series.values()))
    for axes in grid.flat[len(materials) :]:
        axes.remove()
    for axes in grid[:, 0]:
        shared.label_measure(axes, measure, figure.axes)
    shared.add_legend(figure)
    return figure


def error_map(results: Results) -> Figure | None:
    """Incorrect units by serial position and epoch (Figures 4, 6, 7 and 8)."""
    materials = _shown_materials(results)
    series = _last_phase(results, lambda scores: scores.incorrect_units)
    if not series:
        return None
    figure, grid = shared.panels(results, len(series), len(materials))
    most = max(estimate.mean.max() for _, estimate in series.values())
    for row, (key, (epochs, estimate)) in zip(grid, series.items(), strict=True):
        for axes, (name, span) in zip(row, materials.items(), strict=True):
            errors = estimate.mean[:, span].T
            positions = np.arange(1, len(errors) + 1)
            cells = axes.pcolormesh(
                epochs, positions, errors, cmap="magma_r", vmin=0, vmax=most, rasterized=True
            )
            axes.set_title(f"{name}, {shared.series_name(results, key)}")
            axes.set(xlabel=_epochs_label(results), ylabel="Serial position")
            axes.yaxis.get_major_locator().set_params(integer=True)
    figure.colorbar(cells, ax=grid, label=shared.LABELS["incorrect_units"], aspect=30)
    return figure


def positions(results: Results) -> Figure:
    """The first material at the end, item by item (Figure 5)."""
    simulation = results.simulation
    name, span = next(iter(material_rows(simulation).items()))
    series = _at_end(results, lambda scores: getattr(scores, simulation.measure)[span])
    figure, ((axes,),) = shared.panels(results, 1, 1)
    _draw_series(results, axes, series)
    several = len(simulation.materials[name]) > 1
    shared.count_along_x(axes, f"{'Association' if several else 'Serial position'} in {name}")
    return figure


def final_materials(results: Results) -> Figure:
    """Every material at the end (Figure 1 of the 2001 paper)."""
    materials, measure = material_rows(results.simulation), results.simulation.measure
    series = _at_end(results, lambda scores: _by_material(scores, materials, measure))
    figure, ((axes,),) = shared.panels(results, 1, 1)
    _draw_series(results, axes, series)
    shared.count_along_x(axes, "Material, in the order listed, at the end of learning")
    if len(materials) <= _MOST_PANELS:
        axes.set_xticks(range(1, len(materials) + 1), materials)
    return figure


def retention(results: Results) -> Figure | None:
    """What is left of the earlier phases' material after each phase."""
    simulation = results.simulation
    rows, known = material_rows(simulation), np.zeros(0, int)
    earlier = []
    for phase in simulation.phases[:-1]:
        known = np.union1d(known, np.r_[(known, *(rows[name] for name in phase.learn))])
        earlier.append(known)
    if not earlier or not len(earlier[0]):
        return None

    def kept(outcome: Outcome) -> np.ndarray:
        ends = np.flatnonzero(np.diff(outcome.curves.phase, append=0))[1:]
        pairs = zip(ends, earlier, strict=True)
        scores = outcome.curves.scores
        return np.array([scores.at(end).over(old, simulation.measure) for end, old in pairs])

    figure, ((axes,),) = shared.panels(results, 1, 1)
    _draw_series(results, axes, mean_by_series(results, kept), first=2)
    shared.count_along_x(axes, "Number learned in a row")
    axes.set_title("Recall of all but the newest")
    return figure


_FIGURES: dict[str, Callable[[Results], Figure | None]] = {
    "curves": curves,
    "error-map": error_map,
    "items-correct": lambda results: curves(results, "items_correct"),
    "positions": positions,
    "materials": final_materials,
    "retention": retention,
}


def _shown_materials(results: Results) -> dict[str, slice]:
    rows = list(material_rows(results.simulation).items())
    spaced = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_PANELS)).round().astype(int)
    return dict(rows[index] for index in spaced)


def _by_material(scores: Scores, materials: dict[str, slice], measure: str) -> np.ndarray:
    return np.stack([scores.over(span, measure) for span in materials.values()], axis=-1)


def _last_phase(results: Results, measure: Callable[[Scores], np.ndarray]) -> Series:
    """Empty if no more than the end of that phase was recorded."""
    series = mean_curves(results, len(results.simulation.phases), measure)
    return {key: curve for key, curve in series.items() if len(curve[0]) > 1}


def _at_end(
    results: Results, measure: Callable[[Scores], np.ndarray]
) -> dict[tuple[Hashable, ...], Estimate]:
    return mean_by_series(results, lambda outcome: measure(outcome.curves.scores.at(-1)))


def _column(estimate: Estimate, column: int) -> Estimate:
    mean, low, high = (values[:, column] for values in estimate[:3])
    return Estimate(mean, low, high, estimate.n)


def _draw_series(
    results: Results, axes: Axes, series: dict[tuple[Hashable, ...], Estimate], first: int = 1
) -> None:
    for index, (key, estimate) in enumerate(series.items()):
        x = first + np.arange(len(estimate.mean))
        shared.draw_band(axes, x, estimate, index, shared.series_name(results, key))
    shared.label_measure(axes, results.simulation.measure)
    shared.add_legend(axes.figure)


def _epochs_label(results: Results) -> str:
    return f"Epochs on {', '.join(results.simulation.phases[-1].learn)}"


def _add_published(results: Results, axes: Axes, material: str, measure: str, end: int) -> None:
    for claim in published_values(results.simulation, measure):
        if claim.of.material == material and not claim.of.cell:
            index = list(results.simulation.conditions).index(claim.of.condition)
            shared.draw_published(axes, [end], [claim.value], index)
    if results.simulation.name == "ab-ac" and measure == "items_correct":
        people = barnes_underwood.RECALLED.get(material)
        epochs = np.array(barnes_underwood.TRIALS) * end / barnes_underwood.TRIALS[-1]
        mapping = f"One trial is drawn as {end / barnes_underwood.TRIALS[-1]:g} epochs."
        label = textwrap.fill(f"People: {barnes_underwood.ORIGIN}. {mapping}", 80)
        if people:
            axes.plot(epochs, people, "kD", markerfacecolor="none", label=label)
