"""The states of a network: where reverberation leads, and how alike its hidden states are."""

from collections.abc import Iterator

import numpy as np

from engine import attractors
from engine.attractors import NOWHERE
from simulator.explore.model.frames import Snapshot
from simulator.explore.model.probe import Settling
from simulator.explore.model.questions import NoiseAndRecall
from simulator.plots.plot import (
    Axis,
    Band,
    Bars,
    DataRow,
    Fill,
    Heat,
    Line,
    Marker,
    Paths,
    Plot,
    Points,
    ticks_of_groups,
)

MOST_STATES_DRAWN = 200
MOST_HIDDEN_STATES = 400
_MOST_NAMED_STEPS = 60
_MAP = Axis(-1.45, 1.45)


class NetworkBasins:
    """Where noise lands after so many cycles, in one network (1 or 2) of one branch."""

    def __init__(self, snapshot: Snapshot, network: int, cycles: int) -> None:
        run = snapshot.run
        self.title = f"NET {network} ({snapshot.phrase})"
        self.reverberates = run.settings.sizes.copy_units > 0
        self.states = attractors.States(run.materials, run.settings.item_units)
        self.colours = [snapshot.colour_of(material) for material in self.states.materials]
        self.basins = attractors.basins(
            run.networks[network - 1],
            self.states,
            cycles=cycles,
            noise_share=run.settings.noise_share,
        )
        self.picture = run.simulation.picture


def _states_drawn(states: attractors.States) -> range:
    """Return the numbers of the states that a map shows: all, or an even sample of many."""
    return range(0, len(states.labels), 1 + len(states.labels) // (attractors.MOST_STATES + 1))


def _markers(
    states: attractors.States,
    colours: list[int],
    radii: np.ndarray,
    picture: tuple[int, int] | None,
) -> list[Marker]:
    """Return a marker for each state on a map, with its picture if items have a `picture` shape."""
    return [
        Marker(
            states.places[at, 0],
            states.places[at, 1],
            states.labels[at][:12],
            colours[at],
            radii[at],
            states.codes[at].reshape(picture) if picture else None,
        )
        for at in _states_drawn(states)
    ]


def cue_map(snapshot: Snapshot, network: int, settling: Settling, cycle: int) -> Plot:
    """Return a map of the learned states, with the path of one cue up to this cycle.

    The path has the colour of the state that it has reached, or is grey.
    """
    states, path = settling.states, settling.path[: cycle + 1]
    colours = [snapshot.colour_of(material) for material in states.materials]
    reached = settling.state_at(cycle)
    colour = None if reached is None else colours[reached]

    def table() -> Iterator[DataRow]:
        """Yield a row for each cycle, with the cue's place and what it resembles."""
        for step, (x, y) in enumerate(settling.path):
            yield {"cycle": step, "x": x, "y": y, "input": settling.resembles(step)}

    x, y = path.T
    return Plot(
        f"NET {network} ({snapshot.phrase})",
        _MAP,
        _MAP,
        table,
        [Line("", x, y, colour)],
        [Points("", x, y, colour, faint=True), Points("", x[-1:], y[-1:], colour)],
        markers=_markers(states, colours, np.full(len(colours), 3), settling.picture),
        square=True,
    )


def noise_against_recall(comparison: NoiseAndRecall) -> Plot:
    """Return a plot with two bars for each learned state: its share of noise, and its recall."""
    x, colours = np.arange(len(comparison.labels)), comparison.colours
    bars = [
        Bars("noise", x - 0.2, comparison.shares, 0.34, colours, "solid"),
        Bars("answered rightly", x + 0.2, comparison.recalled, 0.34, colours, "hollow"),
    ]

    def table() -> Iterator[DataRow]:
        """Yield a row for each state."""
        for at, label in enumerate(comparison.labels):
            yield {"state": label, "share": bars[0].heights[at], "right": bars[1].heights[at]}

    axes = (
        Axis(-0.5, len(x) - 0.5, [*enumerate(comparison.labels)]),
        Axis.from_zero(1, "", "{:.0%}"),
    )
    return Plot(comparison.title, *axes, table, bars=bars)


def attractor_map(network: NetworkBasins) -> Plot:
    """Plot the paths of noise toward the learned states, whose rings grow with their shares."""
    states, basins, colours = network.states, network.basins, network.colours
    anchors, drawn = states.places, _states_drawn(states)
    markers = _markers(states, colours, 3 + 14 * np.sqrt(basins.shares), network.picture)

    def table() -> Iterator[DataRow]:
        """Yield a row for each path and cycle."""
        for number, landing in enumerate(basins.landings):
            state = "" if landing == NOWHERE else states.labels[landing]
            for cycle, (x, y) in enumerate(basins.paths[:, number]):
                yield {"trajectory": number + 1, "cycle": cycle, "x": x, "y": y, "lands_on": state}

    def describe(x: float, y: float) -> str:
        """Name the state nearest to a point, with its share of the noise."""
        at = min(drawn, key=lambda state: np.hypot(*anchors[state] - (x, y)))
        return f"{states.labels[at]} ({states.materials[at]}): {basins.shares[at]:.0%} land here"

    landed = [None if landing == NOWHERE else colours[landing] for landing in basins.landings]
    return Plot(
        network.title + ("" if network.reverberates else ": cannot reverberate"),
        _MAP,
        _MAP,
        table,
        markers=markers,
        paths=Paths(basins.paths, landed),
        square=True,
        describe=describe,
    )


def basin_shares(networks: list[NetworkBasins]) -> Plot:
    """Plot each network's share of noise on each state, and on none, as bars side by side.

    A network whose states differ from the first one's is left out.
    """
    first = networks[0]
    labels, colours = [*first.states.labels, "none"], [*first.colours, None]
    alike = [network for network in networks if network.states.labels == first.states.labels]
    x, width = np.arange(len(labels)), 0.8 / len(alike)
    fills: tuple[Fill, ...] = "solid", "hollow", "hatched"
    bars = [
        Bars(
            network.title,
            x - 0.4 + (index + 0.5) * width,
            np.append(network.basins.shares, network.basins.share_nowhere),
            0.8 * width,
            colours,
            fills[index],
        )
        for index, network in enumerate(alike)
    ]

    def table() -> Iterator[DataRow]:
        """Yield a row for each network and state."""
        for group in bars:
            for label, share in zip(labels, group.heights, strict=True):
                yield {"network": group.label, "state": label, "share": share}

    def describe(place: float, _: float) -> str:
        """Name the state at a place, with each network's share."""
        at = min(round(place), len(labels) - 1)
        return "\n".join(
            [labels[at], *(f"{group.label}: {group.heights[at]:.0%}" for group in bars)]
        )

    top = 0.5 if max(group.heights.max() for group in bars) <= 0.5 else 1
    ticks = [(x[-1], "none"), *enumerate(labels[:-1])]
    axes = Axis(-0.5, len(labels) - 0.5, ticks), Axis.from_zero(top, "", "{:.0%}")
    return Plot("Where the noise lands", *axes, table, bars=bars, describe=describe)


def settling_distances(snapshot: Snapshot, settling: Settling, cycle: int) -> Plot:
    """Plot a cue's RMS distance to each learned state, cycle by cycle up to this one.

    The nearest state's line is named and the others are faint. A mark shows the cycle at which a
    pseudopattern would be taken.
    """
    states, apart = settling.states, settling.distances[: cycle + 1]
    x, ranked = np.arange(len(apart)), np.argsort(apart[-1])[:MOST_STATES_DRAWN]
    lines = [
        Line("", x, apart[:, at], snapshot.colour_of(states.materials[at]), faint=True)
        for at in ranked
    ]
    lines[0] = lines[0]._replace(label=states.labels[ranked[0]], faint=False)

    def table() -> Iterator[DataRow]:
        """Yield a row for each cycle and state."""
        for step, row in enumerate(settling.distances):
            for label, material, value in zip(states.labels, states.materials, row, strict=True):
                yield {"cycle": step, "state": label, "material": material, "distance": value}

    def describe(place: float, value: float) -> str:
        """Name the state whose line is nearest to a point, with its distance."""
        row = apart[min(round(place), len(apart) - 1)]
        at = np.abs(row - value).argmin()
        return f"{states.labels[at]} ({states.materials[at]}): {row[at]:.3f}"

    last, taken = len(settling.distances) - 1, settling.reverberations
    return Plot(
        "Distance to each item",
        Axis.from_zero(last, "Cycles, in the left network"),
        Axis.from_zero(1, "RMS"),
        table,
        lines[::-1],
        bands=[Band(taken, taken, "taken")] if taken <= last else [],
        describe=describe,
    )


def hidden_similarity(snapshot: Snapshot, network: int) -> Plot:
    """Return a heat map of the correlations between a network's hidden states, step by step.

    It has 400 steps at most. Sequences are taken as the network recalls them. Examples and a
    grammar's steps are given to it as they were taught, and are sorted by label or by symbol.
    """
    run = snapshot.run
    steps = run.materials.associations
    is_sorted = bool(run.materials.labels or run.schedule.grammars)
    rows = list(range(min(len(steps), MOST_HIDDEN_STATES)))
    groups, across = [step.material for step in steps], "Steps, by material"
    if is_sorted:
        by_label = bool(run.materials.labels)
        groups = [step.next_item if by_label else step.item for step in steps]
        across = "Examples, by label" if by_label else "Steps, by the symbol shown"
        order = {
            name: at for at, name in enumerate(dict.fromkeys([*run.materials.labels, *groups]))
        }
        taught = run.materials.rows_of(run.schedule.taught).tolist()
        rows = sorted(
            taught[:: 1 + len(taught) // MOST_HIDDEN_STATES], key=lambda row: order[groups[row]]
        )
    states = (
        run.networks[network - 1].unroll(run.materials.patterns)
        if is_sorted
        else run.recall(network).states
    )
    values, count = attractors.similarity(states.hidden[rows]), len(rows)
    names = [
        f"{steps[row].item} ({steps[row].material}, position {steps[row].position})" for row in rows
    ]

    def table() -> Iterator[DataRow]:
        """Yield a row for each pair of steps."""
        for (row, column), value in np.ndenumerate(values):
            yield {"first": names[row], "second": names[column], "correlation": value}

    def describe(x: float, y: float) -> str:
        """Name the two steps at a point, with their correlation."""
        row, column = min(int(y), count - 1), min(int(x), count - 1)
        return f"{names[row]}\n{names[column]}\nr = {values[row, column]:.2f}"

    ticks = ticks_of_groups([groups[row] for row in rows])
    if not is_sorted and count <= _MOST_NAMED_STEPS:
        ticks, across = [(row + 0.5, steps[row].item) for row in rows], "Item that is due as input"
    return Plot(
        f"NET {network} ({snapshot.phrase})",
        Axis(0, count, ticks, across),
        Axis(count, 0, ticks),
        table,
        heat=Heat(values, -1, 1, "Correlation"),
        square=True,
        describe=describe,
    )
