"""Replications as one plot: a measure across one factor, with a line for each level of another.

A factor is the condition, the material or a swept setting. The other factors are each held at one
level, so that no mean pools runs that differ in more than their items and weights.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from engine import Simulation
from engine.measures import IDENTITY_COLUMNS
from simulator.explore.model.frames import material_colours, title_of
from simulator.plots.plot import CROSS, SOLID, SYMBOLS, Axis, DataRow, Line, Plot, Points

RunRows = list[dict[str, Any]]  # the rows that one run has in results.csv

KEY = "Small points are runs, large ones their means with 95% intervals."

_MOST_DOTS = 1500
_REACH = 0.04  # how near to a run the pointer must be, as a share of the axes
_LINES_WIDTH = 0.25  # of the room between two levels, over which their points are spread


class SweepView(NamedTuple):
    """What the plot shows: its measure, the factor along x, and the factor that makes the lines."""

    measure: str
    axis: str
    lines: str
    held: dict[str, Any]  # the level of each other factor

    @classmethod
    def of(cls, simulation: Simulation, runs: list[RunRows], wished: dict[str, Any]) -> "SweepView":
        """Return the view with the `wished` measure, axis, lines and held levels.

        A choice that is missing, or that the simulation and its runs do not offer, gets a default.
        """
        levels = factors(simulation)

        def chosen(key: str, offered: list[str]) -> str:
            """Return what was wished for under `key` if it is offered, and else the first offer."""
            return wished[key] if wished.get(key) in offered else offered[0]

        axis = chosen("axis", list(levels))
        others = [name for name in levels if name != axis]
        lines = chosen("lines", sorted(others, key=lambda name: name == "material"))
        held = wished.get("held", {})
        return cls(
            chosen("measure", list(measures(simulation, runs))),
            axis,
            lines,
            {
                name: held[name] if held.get(name) in levels[name] else levels[name][0]
                for name in others
                if name != lines
            },
        )


def factors(simulation: Simulation) -> dict[str, list[Any]]:
    """Return the levels of each factor by its name: any swept settings, condition and material.

    A material that is part of another is left out.
    """
    schedules = [simulation.schedule(name) for name in simulation.conditions]
    materials = {
        name: None
        for schedule in schedules
        for name in schedule.materials
        if not schedule.is_part_of_another(name)
    }
    swept = {
        name: list(values) if isinstance(values[0], str) else sorted(values)
        for name, values in simulation.sweep.items()
    }
    return swept | {"condition": list(simulation.conditions), "material": list(materials)}


def measures(simulation: Simulation, runs: list[RunRows]) -> dict[str, str]:
    """Return the label of each measure that can be plotted, by its name.

    The simulation's main measure comes first, then its others, then further columns of the runs.
    """
    found = [name for rows in runs[:200] for row in rows for name in row if row[name] is not None]
    return {
        name: label_of(simulation, name)
        for name in (simulation.measure, *simulation.measures, *found)
        if name not in IDENTITY_COLUMNS and name not in simulation.sweep
    }


def label_of(simulation: Simulation, name: str) -> str:
    """Return the label of a measure or a setting, or any other name as capitalised words."""
    known = simulation.measures.get(name) or simulation.plugins.defaults.declarations.get(name)
    return known.label if known else name.replace("_", " ").capitalize()


def level_text(factor: str, level: Any) -> str:
    """Return a factor's level as text: "yes" or "no" for a bool, and a condition by its title."""
    if isinstance(level, bool):
        return "yes" if level else "no"
    return title_of(level) if factor == "condition" else str(level)


class _Dot(NamedTuple):
    """One run's value."""

    x: float
    y: float
    row: dict[str, Any]
    gave_up: bool
    counts: bool  # whether it counts in the mean


class SweepChart:
    """The plot of replications in one view, as `plot`. `run_at` finds the run at a point of it."""

    def __init__(self, simulation: Simulation, runs: list[RunRows], view: SweepView) -> None:
        self.simulation, self.view, self.count = simulation, view, len(runs)
        levels = factors(simulation)
        self._levels, self._lines = levels[view.axis], levels[view.lines]
        self._cells = self._gather(runs)
        self.dots = [dot for dots in self._cells.values() for dot in dots]
        self._means: list[DataRow] = []
        self.plot = self._plot()

    @property
    def is_flat(self) -> bool:
        """Whether there are several runs and all have one value, as at a measure's ceiling."""
        return len(self.dots) > 1 and len({dot.y for dot in self.dots}) == 1

    def run_at(self, x: float, y: float) -> dict[str, Any] | None:
        """Return the row of results of the run that is drawn near a point, or None if none is."""
        dot = self._dot_at(x, y)
        return dot.row if dot else None

    def _dot_at(self, x: float, y: float) -> _Dot | None:
        """Return the run that is drawn near a point, or None.

        Near a mean, it is the run that lies closest to that mean.
        """
        width, height = (axis.high - axis.low for axis in (self.plot.x, self.plot.y))

        def apart(dot: _Dot) -> float:
            """Return a dot's distance from the point, in shares of the axes."""
            return float(np.hypot((dot.x - x) / width, (dot.y - y) / height))

        near = [dot for dot in self.dots if abs(dot.x - x) < _REACH * width]
        nearest = min(near, key=apart, default=None)
        if nearest is None or apart(nearest) < _REACH:
            return nearest
        # A mean may lie far from all its runs, and then stands for the one that is most like it.
        for (line, level), dots in self._cells.items():
            mean = np.mean([dot.y for dot in dots if dot.counts] or np.inf)
            if np.hypot((self._x(line, level) - x) / width, (mean - y) / height) < _REACH:
                return min(dots, key=apart)
        return None

    def _x(self, line: int, level: int) -> float:
        """Return a mean's x in axis units: its level's index, offset to keep the lines apart."""
        return level + _LINES_WIDTH * ((line + 0.5) / len(self._lines) - 0.5)

    def _gather(self, runs: list[RunRows]) -> dict[tuple[int, int], list[_Dot]]:
        """Return the runs' values as dots, by the numbers of their line and their level.

        Only rows at the held levels that have the measure are used.
        """
        from analysis.simulations import counted_runs  # slow to import

        simulation, view, cells = self.simulation, self.view, defaultdict(list)
        schedules = {name: simulation.schedule(name) for name in simulation.conditions}
        takes_all = not any(counted_runs.has_learned_given(rows, simulation) for rows in runs)
        for rows in runs:
            gave_up = any(counted_runs.gave_up(row, schedules[row["condition"]]) for row in rows)
            counts = takes_all or counted_runs.has_learned_given(rows, simulation)
            for row in rows:
                is_held = all(row[name] == level for name, level in view.held.items())
                if is_held and row.get(view.measure) is not None:
                    cell = self._lines.index(row[view.lines]), self._levels.index(row[view.axis])
                    # Runs fan out sideways by their number, so that equal ones can be told apart.
                    fan = (row["replication"] - 0.5) / simulation.replications - 0.5
                    x = self._x(*cell) + 0.8 * fan * _LINES_WIDTH / len(self._lines)
                    cells[cell].append(_Dot(x, float(row[view.measure]), row, gave_up, counts))
        return dict(sorted(cells.items()))

    def _series(self, line: int) -> tuple[Line, list[Points]]:
        """Return the `Line` through one line's means, and two `Points`: its runs, and its means.

        The means have 95% intervals, and are joined only along a swept setting. Each is also added
        to `_means`, the plot's table.
        """
        from analysis.simulations import summaries  # slow to import

        view, level = self.view, self._lines[line]
        possible = summaries.limits(view.measure, self.simulation)
        means, runs = [], []
        for (own, at), dots in self._cells.items():
            values = [dot.y for dot in dots if dot.counts]
            if own == line:
                runs += [dot[:2] for dot in dots if not dot.gave_up]
            if own == line and values:
                mean, low, high, count = summaries.mean_interval(values).within(*possible)
                low, high = (low, high) if count > 1 else (mean, mean)
                means.append((self._x(line, at), mean, low, high))
                self._means.append(
                    {view.axis: self._levels[at], view.lines: level, **view.held}
                    | {"measure": view.measure, "mean": mean, "low": low, "high": high, "n": count}
                    | {"never_learned": sum(dot.gave_up for dot in dots)}
                )
        material = level if view.lines == "material" else view.held.get("material")
        colour = material_colours(factors(self.simulation)["material"]).get(str(material))
        name = level_text(view.lines, level)
        if view.lines in self.simulation.sweep:
            name = f"{label_of(self.simulation, view.lines)} {name}"
        symbol = SYMBOLS[line % len(SYMBOLS)]
        x, y, lows, highs = np.reshape(means, (-1, 4)).T
        dots_x, dots_y = np.reshape(runs[:: 1 + len(self.dots) // _MOST_DOTS], (-1, 2)).T
        joined = len(x) if view.axis in self.simulation.sweep else 0  # only settings have an order
        dashes = SOLID if view.lines == "material" else (line + line // len(SYMBOLS)) % 3
        return Line("", x[:joined], y[:joined], colour, dashes), [
            Points("", dots_x, dots_y, colour, symbol, faint=True),
            Points(name, x, y, colour, symbol, low=lows, high=highs),
        ]

    def _plot(self) -> Plot:
        """Return the plot of all lines, means and runs. Runs that never learned are crosses."""
        simulation, view = self.simulation, self.view
        series = [self._series(line) for line in range(len(self._lines))]
        points = [part for _, parts in series for part in parts]
        if failed := [dot[:2] for dot in self.dots if dot.gave_up]:
            x, y = np.transpose(failed[:: 1 + len(failed) // _MOST_DOTS])
            points.append(Points(f"never learned ({len(failed):,})", x, y, None, CROSS))

        def describe(x: float, y: float) -> str:
            """Describe the run at a point, or return "" if there is none."""
            if (dot := self._dot_at(x, y)) is None:
                return ""
            names = ("condition", *simulation.sweep, "replication")
            lines = [f"{label_of(simulation, n)}: {level_text(n, dot.row[n])}" for n in names]
            lines.append(f"{label_of(simulation, view.measure)}: {dot.y:.4g}")
            if dot.gave_up:
                lines.append("It gave up before it had learned.")
            return "\n".join([*lines, "Click to watch this run."])

        def table() -> Iterator[DataRow]:
            """Return a row for each mean."""
            return iter(self._means)

        held = ", ".join(
            level_text(name, level)
            if name not in simulation.sweep
            else f"{label_of(simulation, name).lower()} {level_text(name, level)}"
            for name, level in view.held.items()
        )
        measure = label_of(simulation, view.measure)
        ticks = [(at, level_text(view.axis, level)) for at, level in enumerate(self._levels)]
        return Plot(
            f"{measure}: {held}" if held else measure,
            Axis(-0.5, len(ticks) - 0.5, ticks, label_of(simulation, view.axis)),
            self._measure_axis(measure),
            table,
            [line for line, _ in series],
            points,
            key=self._key(),
            describe=describe,
        )

    def _key(self) -> str:
        """Return what the points and bars mean, and how many runs each mean has."""
        if not (counts := sorted({mean["n"] for mean in self._means})):
            return KEY
        count = f"{counts[0]:,}" if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,}"
        return f"{KEY} Runs in each mean: {count}."

    def _measure_axis(self, label: str) -> Axis:
        """Return a y axis up to 100% for a share, and else one that holds all the values."""
        known = self.simulation.measures.get(self.view.measure)
        if known and known.is_share:
            return Axis.from_zero(1, label, "{:.0%}")
        ends = [mean[end] for mean in self._means for end in ("low", "high")]
        return Axis.spanning(np.array([*ends, *(dot.y for dot in self.dots)], float), label)
