"""The figures that a simulation asks for. Bands are 95% intervals over replications."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.replication.claims import published_values
from analysis.simulations import axes as shared
from analysis.simulations.classes import classes_figure, confusion_figure
from analysis.simulations.cost_figure import cost_figure
from analysis.simulations.counted_runs import SeriesKey
from analysis.simulations.curves import (
    Course,
    first_phase_shown,
    mean_by_series,
    mean_courses,
)
from analysis.simulations.samples import familiarity_figure, pseudopatterns_figure
from analysis.simulations.summaries import MeanInterval, limits
from analysis.simulations.sweep_figures import sweep_figure
from analysis.style import styled
from engine import Curves, Outcome, Results, Schedule
from engine.materials import UNGRAMMATICAL

_MOST_PANELS = 6
_MOST_SERIES = 12


@styled
def draw(results: Results) -> dict[str, Figure]:
    """Draw the figures that a simulation asks for, apart from any for which it has no data.

    A sweep adds a figure of its own. If it has over twelve combinations of condition and swept
    values, only that and the figure of costs are drawn.

    Parameters
    ----------
    results : Results

    Returns
    -------
    dict of matplotlib.figure.Figure
        By name, such as "curves" or "sweep".
    """
    simulation = results.simulation
    if not len(results):
        return {}
    figures = {"sweep": sweep_figure(results)} if simulation.sweep else {}
    series = len(simulation.cells()) * len(simulation.conditions)
    has_room = not simulation.sweep or series <= _MOST_SERIES
    for name in simulation.figures:
        if (has_room or name == "cost") and (figure := _FIGURES[name](results)):
            figures[name] = figure
    return figures


def curves(results: Results, measure: str | None = None) -> Figure | None:
    """Draw a measure over the epochs, with a panel for each of up to six materials.

    By default it is the simulation's own measure. Any published values are marked, as of the
    paper's Figure 10. Returns None if only the ends of phases were recorded.
    """
    measure, materials = measure or results.simulation.measure, _shown_materials(results)
    courses = mean_courses(results, lambda recorded: _by_material(recorded, materials, measure))
    if not courses:
        return None
    figure, panels = shared.panel_each(results, len(materials), sharey=True)
    labels, possible = shared.series_names(results), limits(measure, results.simulation)
    for column, (name, axes) in enumerate(zip(materials, panels, strict=True)):
        for index, (key, (epochs, estimate, _)) in enumerate(courses.items()):
            own = _indexed(estimate, np.s_[:, column]).within(*possible)
            shared.draw_band(axes, epochs, own, index, labels[key])
        is_recalled = not (results.simulation.labels or results.simulation.grammars)
        axes.set_title(f"Recall of {name}" if is_recalled else name)
        _mark_phases(results, axes, courses)
        _add_published(results, axes, name, measure, courses)
    for axes in panels[::3]:
        shared.label_measure(results, axes, measure, figure.axes)
    shared.add_legend(figure)
    return figure


def error_map(results: Results) -> Figure | None:
    """Draw incorrect units by serial position and epoch, as heat maps (Figures 4, 6, 7 and 8).

    There is a map for each series and each of up to six materials. Returns None if only the ends of
    phases were recorded.
    """
    materials = _shown_materials(results)
    courses = mean_courses(results, lambda recorded: recorded.scores.incorrect_units)
    if not courses:
        return None
    figure, grid = shared.panels(results, len(courses), len(materials))
    labels = shared.series_names(results)
    most = max(course.estimate.mean.max() for course in courses.values())
    for row, (key, course) in zip(grid, courses.items(), strict=True):
        spans = _schedule(results, key).rows
        for axes, name in zip(row, materials, strict=True):
            if name not in spans:
                axes.set_axis_off()
                continue
            errors = course.estimate.mean[:, spans[name]].T
            places = course.epochs, np.arange(1, len(errors) + 1)
            cells = axes.pcolormesh(
                *places, errors, cmap="magma_r", vmin=0, vmax=most, rasterized=True
            )
            axes.set(title=f"{name}, {labels[key]}", ylabel="Serial position")
            _mark_phases(results, axes, {key: course})
            axes.yaxis.get_major_locator().set_params(integer=True)
    figure.colorbar(cells, ax=grid, label=shared.label_of(results, "incorrect_units"), aspect=30)
    return figure


def positions(results: Results) -> Figure:
    """Draw the first material's final score at each serial position (Figure 5)."""
    name, measure = _materials(results)[0], results.simulation.measure

    def final(outcome: Outcome) -> np.ndarray:
        """Return a run's final score for each item of that material."""
        return outcome.curves.scores[measure][-1, outcome.curves.rows.get(name, np.s_[:0])]

    figure, axes = _series_figure(results, mean_by_series(results, final))
    several = len(_schedules(results)[0].materials[name]) > 1
    shared.count_along_x(axes, f"{'Association' if several else 'Serial position'} in {name}")
    return figure


def final_materials(results: Results) -> Figure:
    """Draw every material's final score (Figure 1 of the 2001 paper)."""
    materials, measure = _materials(results), results.simulation.measure
    series = mean_by_series(
        results, lambda outcome: _by_material(outcome.curves, materials, measure)[-1]
    )
    figure, axes = _series_figure(results, series)
    shared.count_along_x(axes, "Material, in the order listed, at the end of learning")
    if len(materials) <= _MOST_PANELS:
        axes.set_xticks(range(1, len(materials) + 1), materials)
    return figure


def retention(results: Results) -> Figure | None:
    """Draw how well the earlier materials are recalled at the end of each later phase.

    Returns None if no phase has earlier materials.
    """
    schedules = dict(zip(results.simulation.conditions, _schedules(results), strict=True))
    earlier = {name: _earlier_rows(schedule) for name, schedule in schedules.items()}
    if not any(len(rows) for by_phase in earlier.values() for rows in by_phase):
        return None

    def kept(outcome: Outcome) -> np.ndarray:
        """Return a run's score on the earlier materials, after each phase from the second."""
        scores, measure = outcome.curves.scores, results.simulation.measure
        pairs = zip(outcome.curves.phase_ends[1:], earlier[outcome.condition], strict=True)
        return np.array(
            [scores.at(end).over(old, measure) if len(old) else np.nan for end, old in pairs]
        )

    figure, axes = _series_figure(results, mean_by_series(results, kept), first=2)
    is_one_by_one = all(
        list(schedule.taught.values()) == [[number + 1] for number in range(len(schedule.phases))]
        for schedule in schedules.values()
    )
    shared.count_along_x(axes, "Number learned in a row" if is_one_by_one else "End of phase")
    axes.set_title(
        "Recall of all but the newest" if is_one_by_one else "Recall of earlier material"
    )
    return figure


_FIGURES: dict[str, Callable[[Results], Figure | None]] = {
    "curves": curves,
    "error-map": error_map,
    "items-correct": lambda results: curves(results, "items_correct"),
    "positions": positions,
    "materials": final_materials,
    "retention": retention,
    "cost": cost_figure,
    "classes": classes_figure,
    "confusion": confusion_figure,
    "pseudopatterns": pseudopatterns_figure,
    "familiarity": familiarity_figure,
}


def _schedules(results: Results) -> list[Schedule]:
    """Return the schedule of each condition."""
    return list(map(results.simulation.schedule, results.simulation.conditions))


def _schedule(results: Results, key: SeriesKey) -> Schedule:
    """Return the schedule of a series' condition."""
    return results.simulation.schedule(str(key[0]))


def _materials(results: Results) -> list[str]:
    """Return the names of the materials that figures show, over all conditions.

    A held-out part stands in for its material, and ungrammatical strings are left out.
    """
    names = (
        schedule.tested_as(name) for schedule in _schedules(results) for name in schedule.materials
    )
    return [name for name in dict.fromkeys(names) if not name.endswith(UNGRAMMATICAL)]


def _shown_materials(results: Results) -> list[str]:
    """Name up to six of the materials, evenly spaced, to have a panel each."""
    names = _materials(results)
    spaced = np.linspace(0, len(names) - 1, min(len(names), _MOST_PANELS)).round().astype(int)
    return [names[index] for index in spaced]


def _earlier_rows(schedule: Schedule) -> list[np.ndarray]:
    """Return, for each phase from the second, the indices of the earlier materials' test items."""
    by_phase = []
    for phase in range(2, len(schedule.phases) + 1):
        spans = [schedule.rows[schedule.tested_as(name)] for name in schedule.earlier(phase)]
        rows = [np.arange(span.start, span.stop) for span in spans]
        by_phase.append(np.concatenate([np.arange(0), *rows]))
    return by_phase


def _by_material(recorded: Curves, materials: list[str], measure: str) -> np.ndarray:
    """Return a measure shaped (tests, materials), with NaN for a material that the run lacks."""
    values = np.full((len(recorded.phase), len(materials)), np.nan)
    for column, name in enumerate(materials):
        if name in recorded.rows:
            values[:, column] = recorded.scores.over(recorded.rows[name], measure)
    return values


def _indexed(estimate: MeanInterval, part: tuple[slice, int]) -> MeanInterval:
    """Return an estimate with its mean, low and high each indexed by `part`."""
    mean, low, high = (values[part] for values in estimate[:3])
    return MeanInterval(mean, low, high, estimate.n)


def _series_figure(
    results: Results, series: dict[SeriesKey, MeanInterval], first: int = 1
) -> tuple[Figure, Axes]:
    """Draw one panel with a line and a band for each series. Returns the figure and its axes.

    The y axis is the simulation's measure, and x counts up from `first`.
    """
    figure, ((axes,),) = shared.panels(results, 1, 1)
    labels = shared.series_names(results)
    possible = limits(results.simulation.measure, results.simulation)
    for index, (key, estimate) in enumerate(series.items()):
        x = first + np.arange(len(estimate.mean))
        shared.draw_band(axes, x, estimate.within(*possible), index, labels[key])
    shared.label_measure(results, axes, results.simulation.measure)
    shared.add_legend(figure)
    return figure, axes


def _mark_phases(results: Results, axes: Axes, courses: dict[SeriesKey, Course]) -> None:
    """Label the x axis in epochs, and draw lines between phases if all series share them."""
    schedules = [_schedule(results, key) for key in courses]
    firsts = set(map(first_phase_shown, schedules))
    shown = {schedule.phases[first_phase_shown(schedule) - 1 :] for schedule in schedules}
    phases = shown.pop()
    if not shown and len(phases) == 1:  # every series shows the same single phase
        axes.set_xlabel(
            f"Epochs on {', '.join(phases[0].learn)}" if phases[0].learn else "Epochs of sleep"
        )
        return
    axes.set_xlabel(
        f"Epochs from the start of phase {min(firsts)}" if len(firsts) == 1 else "Epochs"
    )
    starts = {tuple(course.starts[1:]) for course in courses.values()}
    if len(starts) == 1:
        across = axes.get_xaxis_transform()
        axes.vlines(starts.pop(), 0, 1, "0.8", linewidth=0.6, transform=across, zorder=1)


def _add_published(
    results: Results, axes: Axes, material: str, measure: str, courses: dict[SeriesKey, Course]
) -> None:
    """Mark the published values, at the paper's epoch or else where our own line ends."""
    simulation = results.simulation
    for claim in published_values(simulation, measure):
        if claim.of.material == material and (key := (claim.of.condition,)) in courses:
            epoch = claim.published_epoch or courses[key].epochs[-1]
            shared.draw_published(axes, [epoch], [claim.value], list(courses).index(key))
