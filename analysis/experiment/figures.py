"""The figure of the means, in which what is compared shares a panel, and the learning curves."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from math import ceil, prod
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from analysis import drawing
from analysis.experiment import wording
from analysis.experiment.inference import CellMean, OutcomeResults
from analysis.experiment.session_tables import Curve
from analysis.scores.dataset import Dataset
from analysis.statistics.layout import combinations_of
from analysis.style import COLUMN_WIDTH, PAGE_WIDTH, line_style, styled
from engine.errors import InputError, unknown
from engine.files.tables import number
from human_exp.protocol.description import Factor

MAX_PANELS = 36
_MOST_COLUMNS, _MOST_TICKS = 3, 16
_MOST_JOINED = 60  # participants in a panel, up to which each one's scores are joined by a line
_MOST_VECTOR_DOTS = 2_000  # in a series. More are stored as a picture
_MM_PER_INCH = 25.4


@dataclass(frozen=True)
class FigureOptions:
    """How to draw the means. What is not given is chosen from the design.

    Parameters
    ----------
    x, lines : str
        The factor along the x axis, and the one that has a colour for each level. Any other factor
        gets a panel for each level.
    x_label, y_label, title : str
        The words under the x axis, beside the y axis and above the figure.
    width, height : float
        In millimetres.
    """

    x: str = ""
    lines: str = ""
    x_label: str = ""
    y_label: str = ""
    title: str = ""
    width: float | None = None
    height: float | None = None

    def __post_init__(self) -> None:
        """Refuse a size outside 40 to 1,000 mm, and one factor as both `x` and `lines`."""
        for name, size in ("width", self.width), ("height", self.height):
            if size is not None and not 40 <= size <= 1000:
                raise InputError(f"A figure's {name} is from 40 to 1,000 mm, not {size:g}.")
        if self.x and self.x == self.lines:
            raise InputError(f"{self.x} cannot be both a figure's x and its lines. Keep one.")

    @classmethod
    def from_text(cls, given: Mapping[str, str]) -> "FigureOptions":
        """Make the options from their names and values as they are typed after --figure.

        Refuses an unknown option, and a size that is not a number.
        """
        known, options = [field.name for field in fields(cls)], dict[str, Any]()
        for name, text in given.items():
            if (key := name.replace("-", "_")) not in known:
                raise unknown("option of a figure", name, known)
            options[key] = number(text) if key in ("width", "height") else text
            if options[key] is None:
                raise InputError(f"A figure's {key} is a number of millimetres, not {text!r}.")
        return cls(**options)

    def check_factors(self, outcomes: Sequence[OutcomeResults]) -> None:
        """Refuse an `x` or `lines` that is not a factor with several levels in these outcomes."""
        known = dict.fromkeys(
            factor.name for results in outcomes for factor in results.scores.compared
        )
        for name in filter(None, (self.x, self.lines)):
            if outcomes and name not in known:
                raise unknown("factor with several levels called", name, known)


class Arrangement(NamedTuple):
    """Which of an outcome's factors goes along x, which into colours, and which into panels."""

    x: Factor | None
    lines: Factor | None
    panels: list[Factor]

    @classmethod
    def of(cls, results: OutcomeResults, options: FigureOptions) -> "Arrangement":
        """Arrange an outcome's factors, following the options where they name any.

        Those of the planned contrasts share a panel, and one within participants goes along x.
        """
        factors, within = results.scores.compared, results.scores.layout.within
        planned = {
            name
            for contrast in results.dataset.description.contrasts
            for name, levels in contrast.levels.items()
            if contrast.expect and len(levels) == 2
        }
        chosen = {
            factor.name: factor for factor in factors if factor.name in (options.x, options.lines)
        }
        free = [factor for factor in factors if factor.name not in chosen]
        free.sort(key=lambda f: (f.name not in planned, f.name not in within, -len(f.levels)))
        shared, panels = free[: 2 - len(chosen)], free[2 - len(chosen) :]
        shared.sort(key=lambda f: (not f.unit, f.name not in within, -len(f.levels)))
        x = chosen.get(options.x) or (shared.pop(0) if shared else None)
        return cls(x, chosen.get(options.lines) or (shared[0] if shared else None), panels)

    @property
    def panel_count(self) -> int:
        """The number of panels: one for each combination of the levels of `panels`."""
        return prod(len(factor.levels) for factor in self.panels)


def bars_are_within(outcomes: Sequence[OutcomeResults]) -> bool:
    """Return whether a figure's bars are to be intervals within participants.

    They are if every participant has several cells, in each of the outcomes.
    """
    return all(results.is_repeated for results in outcomes)


def means_numbers(outcomes: Sequence[OutcomeResults]) -> Iterator[dict[str, Any]]:
    """Yield the points and bars of `means_figure`, as a row for each outcome and cell.

    A row has the levels, n, the mean, the ends and kind of its interval, and whether the data is
    synthetic. Proportions are in per cent.
    """
    is_within = bars_are_within(outcomes)
    names = dict.fromkeys(factor.name for results in outcomes for factor in results.scores.compared)
    for results in outcomes:
        scale = wording.Scale.of(results.scores).factor
        for cell in results.means:
            ends = cell.ci_within if is_within else cell.ci
            low, high = (None if np.isnan(end) else scale * end for end in ends)
            yield {
                "outcome": results.scores.outcome.name,
                **{f"factor_{name}": cell.levels.get(name) for name in names},
                **{"n": len(cell.scores), "mean": scale * cell.mean, "low": low, "high": high},
                "interval": "95% within participants" if is_within else "95%",
                **results.dataset.marks,
            }


@styled
def means_figure(outcomes: Sequence[OutcomeResults], options: FigureOptions) -> Figure:
    """Draw each outcome's means and bars over its participants' scores, one under another."""
    dataset = outcomes[0].dataset
    arrangements = [Arrangement.of(results, options) for results in outcomes]
    arrangements = [
        _with_colours_of(arrangements[0], arrangement, results)
        for arrangement, results in zip(arrangements, outcomes, strict=True)
    ]
    columns = [_column_count(arrangement.panel_count) for arrangement in arrangements]
    rows = [
        ceil(arrangement.panel_count / count)
        for arrangement, count in zip(arrangements, columns, strict=True)
    ]
    levels = max(len(arrangement.x.levels) if arrangement.x else 1 for arrangement in arrangements)
    width = PAGE_WIDTH if max(columns) > 1 or levels > 8 else COLUMN_WIDTH
    height = 0.5 + (2.1 if sum(rows) > 1 else 2.5) * sum(rows) + 0.4 * len(outcomes)
    figure = drawing.new_figure(
        options.width / _MM_PER_INCH if options.width else width,
        options.height / _MM_PER_INCH if options.height else height,
        dataset.synthetic,
        dataset.pilot,
    )
    parts = figure.subfigures(len(outcomes), squeeze=False, height_ratios=rows)[:, 0]
    if options.title:
        parts[0].suptitle(options.title)
    for part, results, arrangement in zip(parts, outcomes, arrangements, strict=True):
        _draw_outcome(part, results, arrangement, options, bars_are_within(outcomes))
    return figure


def _with_colours_of(
    first: Arrangement, arrangement: Arrangement, results: OutcomeResults
) -> Arrangement:
    """Return an outcome's arrangement, changed to give each level its colour in the `first`.

    It is changed only if it has the same factor as its lines, or has no lines and a single level of
    that factor.
    """
    if not first.lines or first.lines.name not in results.scores.factors:
        return arrangement
    factor = results.scores.factors[first.lines.name]
    is_free = arrangement.lines is None and len(factor.levels) == 1
    if not (is_free or arrangement.lines == factor):
        return arrangement
    levels = tuple(dict.fromkeys(first.lines.levels + factor.levels))
    return arrangement._replace(lines=factor.model_copy(update={"levels": levels}))


def _column_count(panels: int) -> int:
    """Return how many columns a grid of so many panels has: two for four, and else up to three."""
    return 2 if panels == 4 else min(panels, _MOST_COLUMNS)


def _draw_outcome(
    part: SubFigure,
    results: OutcomeResults,
    arrangement: Arrangement,
    options: FigureOptions,
    is_within: bool,
) -> None:
    """Draw one outcome's panels into its part of the figure, with their labels and legend."""
    outcome, scale = results.scores.outcome, wording.Scale.of(results.scores).factor
    x, lines, _ = arrangement
    panels = combinations_of({factor.name: factor.levels for factor in arrangement.panels})
    columns = _column_count(len(panels))
    grid = part.subplots(ceil(len(panels) / columns), columns, sharey=True, squeeze=False)
    for axes in grid.flat[len(panels) :]:
        axes.remove()
    for axes, levels in zip(grid.flat, panels, strict=False):
        cells = [cell for cell in results.means if levels.items() <= cell.levels.items()]
        _draw_panel(axes, results, cells, arrangement, is_within)
        axes.set_title(
            ", ".join(results.factors[name].mention(level) for name, level in levels.items())
        )
        axes.set_xlabel(options.x_label or (_wrapped_label(wording.axis_label(x), 42) if x else ""))
        if outcome.chance is not None:
            _draw_chance(axes, scale * outcome.chance)
    for axes in grid[:, 0]:
        label = options.y_label or _wrapped_label(wording.axis_label(outcome), 34)
        axes.set_ylabel(label)
        if outcome.is_share:
            drawing.percent_scale(axes, label)
        elif outcome.limits:
            low, high = outcome.limits
            axes.set_ylim(low - 0.04 * (high - low), high + 0.04 * (high - low))
    entries = {line.get_label(): line for axes in part.axes for line in axes.lines}
    labels = [lines.show(level) for level in lines.levels] if lines else []
    if labels := [label for label in labels if label in entries]:
        part.legend(
            [entries[label] for label in labels],
            labels,
            title=wording.axis_label(lines) if lines else None,
            loc="outside lower center",
            ncols=max(1, round(12 * part.figure.get_figwidth() / (max(map(len, labels)) + 7))),
        )


def _draw_chance(axes: Axes, height: float) -> None:
    """Draw a dotted line across a panel at the score that guessing gives, and label it."""
    axes.axhline(height, label="chance", zorder=0, color="0.45", linestyle=":", linewidth=0.8)
    at_left_edge = axes.get_yaxis_transform()
    axes.text(0.005, height, "chance", transform=at_left_edge, color="0.35", size=6, va="bottom")


def _draw_panel(
    axes: Axes,
    results: OutcomeResults,
    cells: list[CellMean],
    arrangement: Arrangement,
    is_within: bool,
) -> None:
    """Draw some cells' means, bars and participants' dots in one panel, and set its x axis."""
    x, lines, _ = arrangement
    scale, places = wording.Scale.of(results.scores).factor, _x_positions(x)
    gap = min(np.diff(sorted(places.values())), default=1)
    series = lines.levels if lines else ("",)
    step = min(0.3, 0.7 / len(series)) * gap  # between the series, so that no point hides another
    is_joined = x is not None and (x.name in results.scores.layout.within or bool(x.unit))
    people = len({row for cell in cells for row in cell.participants.tolist()})
    for index, level in enumerate(series):
        of_series = [cell for cell in cells if not lines or _level(results, cell, lines) == level]
        if not of_series:
            continue
        shift = step * (index - (len(series) - 1) / 2)
        at = shift + np.array([places[cell.levels[x.name] if x else ""] for cell in of_series])
        style = line_style(index)
        style.update(
            markersize=3.5 if len(cells) > _MOST_TICKS else 5,
            markeredgecolor="white",
            markeredgewidth=0.5,
        )
        _draw_people(axes, at, of_series, scale, 0.3 * step, style["color"], people <= _MOST_JOINED)
        low, high = (
            scale * np.array([cell.ci_within if is_within else cell.ci for cell in of_series]).T
        )
        axes.vlines(at, low, high, style["color"], linewidth=0.25 * style["markersize"], zorder=3)
        if not is_joined:
            style["linestyle"] = "none"
        label = lines.show(level) if lines else "mean"
        axes.plot(at, [scale * cell.mean for cell in of_series], label=label, zorder=4, **style)
    shown = list(places)[:: ceil(len(places) / _MOST_TICKS)]
    texts = [drawing.wrapped(x.show(level), 14) if x else "" for level in shown]
    axes.set_xticks([places[level] for level in shown], texts)
    if sum(map(len, texts)) > 40:
        axes.set_xticks(axes.get_xticks(), texts, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_xlim(min(places.values()) - 0.55 * gap, max(places.values()) + 0.55 * gap)


def _wrapped_label(label: str, width: int) -> str:
    """Wrap a label to lines of `width` characters, breaking first before a unit in brackets."""
    lines = [label] if len(label) <= width else re.split(r" (?=\(.{4,}\)$)", label, maxsplit=1)
    return "\n".join(drawing.wrapped(line, width) for line in lines)


def _level(results: OutcomeResults, cell: CellMean, factor: Factor) -> str:
    """Return a cell's level of a factor, or the factor's only level if it does not vary."""
    return cell.levels.get(factor.name, results.factors[factor.name].levels[0])


def _x_positions(x: Factor | None) -> dict[str, float]:
    """Return where each level stands on the x axis.

    Numbers keep their distances, unless that would crowd some. Other levels are evenly spaced.
    """
    if x is None:
        return {"": 0}
    values = np.array([number(level) for level in x.levels], float)
    if not x.level_labels and 0 < np.ptp(values) <= 25 * np.diff(values).min():
        return dict(zip(x.levels, values.tolist(), strict=True))
    return {level: index for index, level in enumerate(x.levels)}


def _draw_people(
    axes: Axes,
    at: np.ndarray,
    cells: list[CellMean],
    scale: float,
    spread: float,
    colour: str,
    may_join: bool,
) -> None:
    """Draw a dot for each participant's score, shifted sideways by up to `spread`.

    If `may_join`, and the cells are few, a line joins each person's dots. The cells stand at the x
    values `at`, and the scores are multiplied by `scale`.
    """
    people = np.unique(np.concatenate([cell.participants for cell in cells]))
    heights = np.full((len(people), len(cells)), np.nan)
    for column, cell in enumerate(cells):
        heights[np.searchsorted(people, cell.participants), column] = scale * cell.scores
    places = at + np.random.default_rng(0).uniform(-spread, spread, (len(people), 1))
    alpha, is_many = np.clip(3.5 / heights.size**0.5, 0.05, 0.4), heights.size > _MOST_VECTOR_DOTS
    has_score, size = ~np.isnan(heights), 6 if len(cells) <= 6 else 2
    axes.scatter(
        places[has_score],
        heights[has_score],
        size,
        colour,
        alpha=alpha,
        linewidths=0,
        rasterized=is_many,
    )
    if may_join and 1 < len(cells) <= 6:
        paths = list(np.stack([places, heights], axis=2))
        axes.add_collection(LineCollection(paths, color=colour, linewidth=0.3, alpha=alpha / 2))


@styled
def learning_figure(curves: Mapping[str, Curve], dataset: Dataset) -> Figure:
    """Draw a panel for each part's learning curve. `curves` has them by the parts' titles."""
    width = PAGE_WIDTH if len(curves) > 1 else COLUMN_WIDTH
    figure = drawing.new_figure(width, 2.5, dataset.synthetic, dataset.pilot)
    widths = [min(len(curve.x), 8) + 2 for curve in curves.values()]
    row = figure.subplots(1, len(curves), sharey=True, squeeze=False, width_ratios=widths)[0]
    for axes, (part, (x, points)) in zip(row, curves.items(), strict=True):
        drawing.draw_means(axes, x, points, part, line_style(0))
        axes.set(title=part, xlabel="Block", xlim=(0.5, x[-1] + 0.5))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    drawing.percent_scale(row[0], "Correct (%)")
    return figure
