"""Learning and forgetting over time."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from engine import Measure
from engine.history import Moment, Stage
from engine.materials import whole_of
from simulator.explore.model.frames import HistoryFrame, Snapshot
from simulator.explore.model.time_axis import TimeAxis
from simulator.plots.plot import Axis, Band, DataRow, Heat, Line, Plot, ticks_of_groups

_MAP_COLUMNS, _MOST_MAP_ROWS = 300, 400
_MOST_NAMED_ROWS = 40
_MOST_BANDS = 12
_LINE_COLOURS = 7


def curves(frame: HistoryFrame, snapshot: Snapshot, measure: str) -> Plot:
    """A line for each material, from the phase that teaches it up to the present."""
    recorded, schedule = snapshot.curves, snapshot.run.schedule
    wholes = [
        name
        for name in schedule.materials
        if name == whole_of(name) or whole_of(name) not in schedule.materials
    ]
    first_phase = _first_phases(snapshot)
    x = np.append(_places(frame.axis, snapshot), frame.axis.place(snapshot.moment))
    phases = np.append(recorded.phase, snapshot.run.phase)
    lines, values = [], {}
    for name in wholes:
        if first_phase[name] > snapshot.run.phase and len(wholes) > _LINE_COLOURS:
            continue  # among a few, it keeps its place in the legend
        span, colour = schedule.rows[schedule.tested_as(name)], snapshot.colour_of(name)
        values[name] = np.append(
            *(each.over(span, measure) for each in (recorded.scores, snapshot.recall.scores))
        )
        drawn, dashes = phases >= first_phase[name], 2 * (colour // _LINE_COLOURS % 2)
        # The first material is drawn wider, so that it shows where a later one lies on it.
        width = 2 if name == wholes[0] and len(wholes) > 1 else 0.85
        lines.append(Line(name, x[drawn], values[name][drawn], colour, dashes, width=width))
    lines += _of_net_2(frame, snapshot, measure)
    if measure == "nearest_correct":
        chance = np.full(2, 1 / len(snapshot.run.materials.answers))
        lines.append(Line("chance", np.array([0, 1]), chance, None, dashes=2, width=0.6))

    def table() -> Iterator[DataRow]:
        for name, curve in values.items():
            for phase, epoch, value in zip(recorded.phase, recorded.epoch, curve, strict=False):
                yield {"material": name, "phase": phase, "epoch": epoch, measure: value}

    def describe(place: float, value: float) -> str:
        if not len(recorded.phase):
            return ""
        test = np.abs(x[:-1] - place).argmin()
        name = min(values, key=lambda each: abs(values[each][test] - value))
        return f"{name}: {values[name][test]:.4g}\n{_when(snapshot, test)}"

    axes = _epoch_axis(frame.axis), _measure_axis(frame, measure)
    bands = _bands(frame.axis, snapshot)
    return Plot(_title(frame, snapshot), *axes, table, lines, bands=bands, describe=describe)


def _of_net_2(frame: HistoryFrame, snapshot: Snapshot, measure: str) -> Iterator[Line]:
    """NET 2's mean score during each transfer, on all that NET 1 has learned so far."""
    schedule, column = snapshot.run.schedule, list(snapshot.recall.scores).index(measure)
    places = {name: at for at, name in enumerate(schedule.materials)}
    label = "NET 2 in NET 1's contexts" if snapshot.borrows_contexts else "NET 2"
    for stage, tests in groupby(snapshot.transfers, lambda each: each[0].stage):
        known = [
            places[schedule.tested_as(n)]
            for n, at in schedule.taught.items()
            if at[0] < stage.phase
        ]
        points = [
            (frame.axis.place(at), scores[known or ..., column].mean()) for at, scores in tests
        ]
        x, y = np.transpose(points)
        yield Line(label, x, y, None, dashes=1)
        label = ""


def error_map(frame: HistoryFrame, snapshot: Snapshot) -> Plot:
    """Incorrect units by serial position and epoch, as in the paper's figures 4 and 6."""
    recorded, every = snapshot.curves, snapshot.run.materials.associations
    sample = np.s_[:: 1 + len(every) // _MOST_MAP_ROWS]  # no screen has room for more
    associations, errors = every[sample], recorded.scores.incorrect_units[:, sample]
    x = _places(frame.axis, snapshot)
    columns = (np.arange(_MAP_COLUMNS) + 0.5) / _MAP_COLUMNS
    tests = np.searchsorted(x, columns, side="right") - 1
    known = (tests >= 0) & (columns <= frame.axis.place(snapshot.moment))
    values = np.full((len(associations), _MAP_COLUMNS), np.nan, np.float32)
    first_phase = _first_phases(snapshot)
    taught_from = np.array([first_phase[each.material] for each in associations])
    is_taught = recorded.phase[tests[known]] >= taught_from[:, None]
    values[:, known] = np.where(is_taught, errors[tests[known]].T, np.nan)

    def table() -> Iterator[DataRow]:
        for test, (phase, epoch) in enumerate(zip(recorded.phase, recorded.epoch, strict=True)):
            for each, count in zip(every, recorded.scores.incorrect_units[test], strict=True):
                yield {**each._asdict(), "phase": phase, "epoch": epoch, "incorrect_units": count}

    def describe(place: float, row: float) -> str:
        column, index = int(place * (_MAP_COLUMNS - 1)), min(int(row), len(associations) - 1)
        if np.isnan(values[index, column]):
            return ""
        each = associations[index]
        return (
            f"{each.material}, position {each.position}: {each.item} → {each.next_item}\n"
            f"{values[index, column]:g} incorrect units\n{_when(snapshot, tests[column])}"
        )

    ranked = sorted(enumerate(associations), key=lambda pair: pair[1].position > 1)
    ticks = [(row + 0.5, f"{each.material}: {each.position}") for row, each in ranked]
    if len(associations) > _MOST_NAMED_ROWS:
        ticks = ticks_of_groups([each.material for each in associations])
    return Plot(
        "Incorrect units, position by position",
        _epoch_axis(frame.axis),
        Axis(len(associations), 0, ticks, "Serial position"),
        table,
        bands=_bands(frame.axis, snapshot),
        heat=Heat(values, 0, snapshot.run.settings.sizes.target_units, "Incorrect units"),
        describe=describe,
    )


def _first_phases(snapshot: Snapshot) -> dict[str, int]:
    """When each material is first taught. One that is only ever tested counts from the start."""
    schedule = snapshot.run.schedule
    return {name: schedule.taught.get(whole_of(name), [1])[0] for name in schedule.materials}


def _title(frame: HistoryFrame, snapshot: Snapshot) -> str:
    if snapshot.failure:
        return f"{snapshot.title}: diverged, and stopped"
    title = snapshot.title
    if snapshot.run.settings.tested_network == 2:
        title += ": NET 2"
    return f"{title} (behind)" if frame.is_behind(snapshot) else title


def _places(axis: TimeAxis, snapshot: Snapshot) -> np.ndarray:
    phases, epochs = snapshot.curves.phase, snapshot.curves.epoch
    places = np.empty(len(phases))
    for phase in set(phases.tolist()):
        places[phases == phase] = axis.places(Stage(phase, True), epochs[phases == phase])
    return places


def _when(snapshot: Snapshot, test: int | np.intp) -> str:
    return f"phase {snapshot.curves.phase[test]}, epoch {snapshot.curves.epoch[test]:,}"


def _epoch_axis(axis: TimeAxis) -> Axis:
    learning = [segment for segment in axis.segments if segment.stage.learning]
    ticks = [
        (axis.place(Moment(segment.stage, 10**power)), f"{10**power:,}")
        for segment in (learning if len(learning) <= 4 else ())
        for power in range(len(str(segment.extent)))
    ]
    return Axis(0, 1, ticks, "Epochs (log scale)")


def _measure_axis(frame: HistoryFrame, measure: str) -> Axis:
    """The same for every branch on show, so that they can be compared by eye."""
    known = frame.simulation.measures[measure]
    if known.is_share:
        return Axis.from_zero(1, known.label, "{:.0%}")
    if known in frame.simulation.plugins.measures:
        return _own_axis(frame, known)
    if measure == "rms":
        return Axis.from_zero(1, known.label)
    spans = (span for each in frame.shown for span in each.run.materials.rows.values())
    units = max(each.run.settings.sizes.target_units for each in frame.shown)
    return Axis.from_zero(max(span.stop - span.start for span in spans) * units, known.label)


def _own_axis(frame: HistoryFrame, measure: Measure) -> Axis:
    """Nothing is known of a user's measure but the values that it has taken."""
    seen = [
        scores.over(span, measure.name)
        for each in frame.shown
        for scores in (each.curves.scores, each.recall.scores)
        for span in each.run.materials.rows.values()
    ]
    values = np.hstack([0, *seen])
    low, high = (float(end(values[np.isfinite(values)])) for end in (np.min, np.max))
    high = high if high > low else 1
    ticks = [(tick, f"{tick:.3g}") for tick in np.linspace(low, high, 5).tolist()]
    return Axis(low, high, ticks, measure.label)


def _bands(axis: TimeAxis, snapshot: Snapshot) -> list[Band]:
    is_crowded = len(axis.segments) > _MOST_BANDS
    bands = [
        Band(
            each.left,
            each.right,
            each.label.removeprefix("Learn " * is_crowded),
            shaded=not each.stage.learning,
        )
        for each in axis.segments
        if each.stage.learning or not is_crowded
    ]
    if snapshot.fork and axis.place(snapshot.fork) > 0:
        place = axis.place(snapshot.fork)
        bands.append(Band(place, place, "branched"))
    return bands
