"""The weights into and out of one unit."""

import math
from collections.abc import Iterator

import numpy as np

from engine import Run
from simulator.explore.model.latest_pattern import Unit
from simulator.plots.plot import Axis, DataRow, Heat, Plot


def unit_weights(run: Run, unit: Unit) -> list[Plot]:
    """Return heat maps of a unit's incoming and outgoing weights, or [] if there is no such unit.

    A hidden unit has both, an input unit only the outgoing, and an output unit only the incoming.
    """
    state, number = run.networks[unit.network - 1].state(), unit.number
    lower, upper = state["hidden_weights"], state["output_weights"]
    units = {"input": len(lower) - 1, "hidden": lower.shape[1]}
    if number >= units.get(unit.layer, len(upper.T)):
        return []
    if unit.layer == "input":
        return [_plot("To", "hidden", lower[number])]
    if unit.layer == "hidden":
        incoming = _plot("From", "input", lower[:-1, number], bias=lower[-1, number])
        return [incoming, _plot("To", "output", upper[number])]
    return [_plot("From", "hidden", upper[:-1, number], bias=upper[-1, number])]


def _plot(direction: str, layer: str, weights: np.ndarray, bias: float | None = None) -> Plot:
    """Plot weights "From" or "To" a layer as a heat map, in rows of a round length."""
    columns = 10 * math.ceil(math.sqrt(len(weights)) / 8)
    rows = math.ceil(len(weights) / columns)
    grid = np.full(rows * columns, np.nan)
    grid[: len(weights)] = weights

    def table() -> Iterator[DataRow]:
        """Yield a row for each weight, and one for any bias."""
        yield from ({layer: index, "weight": value} for index, value in enumerate(weights, 1))
        if bias is not None:
            yield {layer: "bias", "weight": bias}

    def describe(x: float, y: float) -> str:
        """Name the unit at a point, with its weight."""
        index = int(y) * columns + min(int(x), columns - 1)
        return f"{layer} unit {index + 1}: {weights[index]:+.3f}" if index < len(weights) else ""

    limit = math.ceil(np.abs(weights).max()) or 1
    return Plot(
        f"{direction} {layer} units",
        Axis(0, columns, label="" if bias is None else f"Bias: {bias:+.3f}"),
        Axis(rows, 0, [(row + 0.5, str(row * columns + 1)) for row in range(rows)]),
        table,
        heat=Heat(grid.reshape(rows, columns), -limit, limit, "Weight"),
        describe=describe,
    )
