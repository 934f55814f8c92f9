"""Learning and forgetting over time."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from engine import Measure
from engine.history import Moment
from engine.materials import whole_of
from engine.measures import Record
from simulator.explore.model.frames import HistoryFrame, Snapshot
from simulator.explore.model.recorded import RecordedScores
from simulator.explore.model.time_axis import TimeAxis
from simulator.plots.plot import (
    DASHED,
    DOTTED,
    SOLID,
    Axis,
    Band,
    DataRow,
    Heat,
    Line,
    Plot,
    Points,
    ticks_of_groups,
)

_MAP_COLUMNS, _MOST_MAP_ROWS = 300, 400
_MOST_NAMED_ROWS = 40
_MOST_BANDS, _MOST_FULL_NAMES = 12, 3
_LINE_COLOURS = 7
_REACH = 0.04  # how near to a diamond the pointer must be, as a share of the axes


class People(NamedTuple):
    """People's mean scores, as proportions, and the moment of a run that stands for each."""

    label: str
    moments: list[Moment]
    means: list[float]


def curves(
    frame: HistoryFrame, snapshot: Snapshot, measure: str, recorded: RecordedScores | None = None
) -> Plot:
    """Return a plot of each material's score by a measure, from its phase up to the present.

    Dashed lines show NET 2 during transfers, and `nearest_correct` gets a line for chance.
    `recorded` is updated: giving the same one for each frame spares scoring the whole past again.
    """
    run, schedule = snapshot.run, snapshot.run.schedule
    recorded = recorded or RecordedScores()
    recorded.update(run, measure)
    phases, epochs = recorded.phase, recorded.epoch
    x = np.append(frame.axis.places_of_epochs(phases, epochs), frame.axis.place(snapshot.moment))
    materials = [
        name
        for name in schedule.materials
        if name == whole_of(name) or whole_of(name) not in schedule.materials
    ]
    first_phase = _first_phases(snapshot)
    lines, values = [], {}
    for name in materials:
        is_ahead = first_phase[name] > run.phase
        if is_ahead and len(materials) > _LINE_COLOURS:
            continue  # with only a few materials, one that is yet to come stays in the legend
        tested, colour = schedule.tested_as(name), snapshot.colour_of(name)
        now = snapshot.recall.scores.over(schedule.rows[tested], measure)
        values[name] = y = np.append(recorded.of_material[tested], now)
        start = len(x) if is_ahead else phases.searchsorted(first_phase[name])
        dashes = DOTTED if colour // _LINE_COLOURS % 2 else SOLID  # once the colours repeat
        # The first material is drawn wider, so that it shows where a later one lies on it.
        width = 2 if name == materials[0] and len(materials) > 1 else 0.85
        lines.append(Line(name, x[start:], y[start:], colour, dashes, width=width))
    lines += _transfer_curves(frame, snapshot, measure)
    if measure == "nearest_correct":
        chance = np.full(2, 1 / len(run.materials.answers))
        lines.append(Line("chance", np.array([0, 1]), chance, None, DOTTED, width=0.6))

    def table() -> Iterator[DataRow]:
        """Yield a row for each material and recorded test."""
        for name, curve in values.items():
            for phase, epoch, value in zip(phases, epochs, curve, strict=False):
                yield {"material": name, "phase": phase, "epoch": epoch, measure: value}

    def describe(place: float, value: float) -> str:
        """Name the curve that is nearest to a point, with its value and epoch there."""
        if not len(phases):
            return ""
        test = int(np.abs(x[:-1] - place).argmin())
        name = min(values, key=lambda material: abs(values[material][test] - value))
        return f"{name}: {values[name][test]:.4g}\n{_phase_and_epoch(run.records[test])}"

    axes = _epoch_axis(frame.axis), _measure_axis(frame, measure)
    bands = _bands(frame.axis, snapshot)
    return Plot(_title(frame, snapshot), *axes, table, lines, bands=bands, describe=describe)


def with_people(plot: Plot, axis: TimeAxis, people: People) -> Plot:
    """Return a copy of a plot of curves, with people's means as joined diamonds.

    The copy shows only the phase in which the people were tested.
    """
    x = np.array([axis.place(moment) for moment in people.moments])
    y = np.array(people.means)
    stage = people.moments[0].stage
    spans = {span.stage: (span.left, span.right) for span in axis.segments}
    left, right = spans.get(stage, (0.0, 1.0))
    ticks = [(place, name) for place, name in plot.x.ticks if left < place <= right]
    lines = [line for line in plot.lines if line.colour is not None or (line.x > left).any()]

    def describe(place: float, value: float) -> str:
        """Give people's mean near a diamond, and elsewhere what the plot says of the networks."""
        apart = np.hypot((x - place) / (right - left), y - value)
        if apart.min() > _REACH:
            return plot.describe(place, value)
        at = apart.argmin()
        return f"{people.label}: {y[at]:.2f}\nat epoch {people.moments[at].done:,}"

    return replace(
        plot,
        x=Axis(left, right, ticks, plot.x.label),
        lines=[*lines, Line("", x, y, None)],
        points=[Points(people.label, x, y, None, "◆")],
        bands=[band for band in plot.bands if left <= band.low and band.high <= right],
        describe=describe,
    )


def _transfer_curves(frame: HistoryFrame, snapshot: Snapshot, measure: str) -> Iterator[Line]:
    """Yield a line for each transfer: NET 2's mean score on all that NET 1 had learned by then."""
    if not snapshot.transfers:
        return
    schedule, column = snapshot.run.schedule, list(snapshot.recall.scores).index(measure)
    moments, tests = zip(*snapshot.transfers, strict=True)
    scores = np.array(tests)[:, :, column]  # (tests, materials)
    row_of = {name: row for row, name in enumerate(schedule.materials)}
    taught = [(row_of[schedule.tested_as(name)], at[0]) for name, at in schedule.taught.items()]
    label = "NET 2 in NET 1's contexts" if snapshot.borrows_contexts else "NET 2"
    start = 0
    for stage, of_stage in groupby(moments, lambda moment: moment.stage):
        done = np.array([moment.done for moment in of_stage])
        learned = [row for row, phase in taught if phase < stage.phase] or list(row_of.values())
        y = scores[start : start + len(done), learned].mean(axis=1)
        yield Line(label, frame.axis.places(stage, done), y, None, DASHED)
        label, start = "", start + len(done)


def error_map(frame: HistoryFrame, snapshot: Snapshot) -> Plot:
    """Return a heat map of incorrect units by serial position and epoch.

    It is like figures 4 and 6 of the 2004 paper. A material is blank until its phase, and of very
    long material only an even sample of positions is drawn.
    """
    run, records = snapshot.run, snapshot.run.records
    sample = np.s_[:: 1 + len(run.materials.associations) // _MOST_MAP_ROWS]
    associations = run.materials.associations[sample]
    phases = np.array([record.phase for record in records], int)
    x = frame.axis.places_of_epochs(phases, np.array([record.epoch for record in records], int))
    columns = (np.arange(_MAP_COLUMNS) + 0.5) / _MAP_COLUMNS
    tests = np.searchsorted(x, columns, side="right") - 1  # the one that each column shows
    known = (tests >= 0) & (columns <= frame.axis.place(snapshot.moment))
    values = np.full((len(associations), _MAP_COLUMNS), np.nan, np.float32)
    if known.any():
        raw = np.array([records[test].raw for test in tests[known].tolist()])
        errors = run.scores(raw).incorrect_units[:, sample].T
        first_phase = _first_phases(snapshot)
        taught_from = np.array([first_phase[step.material] for step in associations])
        values[:, known] = np.where(phases[tests[known]] >= taught_from[:, None], errors, np.nan)

    def table() -> Iterator[DataRow]:
        """Yield a row for each recorded test and association."""
        for phase, epoch, raw in records:
            errors = run.scores(raw).incorrect_units
            for step, count in zip(run.materials.associations, errors, strict=True):
                yield {**step._asdict(), "phase": phase, "epoch": epoch, "incorrect_units": count}

    def describe(place: float, row: float) -> str:
        """Name the association under a point, with its incorrect units and the epoch."""
        column, index = int(place * (_MAP_COLUMNS - 1)), min(int(row), len(associations) - 1)
        if np.isnan(values[index, column]):
            return ""
        step = associations[index]
        return (
            f"{step.material}, position {step.position}: {step.item} → {step.next_item}\n"
            f"{values[index, column]:g} incorrect units\n{_phase_and_epoch(records[tests[column]])}"
        )

    if len(associations) > _MOST_NAMED_ROWS:
        ticks = ticks_of_groups([step.material for step in associations])
    else:  # where names collide, those of first positions are kept
        ranked = sorted(enumerate(associations), key=lambda pair: pair[1].position > 1)
        ticks = [(row + 0.5, f"{step.material}: {step.position}") for row, step in ranked]
    return Plot(
        "Incorrect units, position by position",
        _epoch_axis(frame.axis),
        Axis(len(associations), 0, ticks, "Serial position"),
        table,
        bands=_bands(frame.axis, snapshot),
        heat=Heat(values, 0, run.settings.sizes.target_units, "Incorrect units"),
        describe=describe,
    )


def _first_phases(snapshot: Snapshot) -> dict[str, int]:
    """Return the phase that first teaches each material, or 1 if it is only ever tested."""
    schedule = snapshot.run.schedule
    return {name: schedule.taught.get(whole_of(name), [1])[0] for name in schedule.materials}


def _title(frame: HistoryFrame, snapshot: Snapshot) -> str:
    """Return a branch's title, with a note if it diverged, lags behind, or is tested on NET 2."""
    if snapshot.failure:
        return f"{snapshot.title}: diverged, and stopped"
    title = snapshot.title
    if snapshot.run.settings.tested_network == 2:
        title += ": NET 2"
    return f"{title} (behind)" if frame.is_behind(snapshot) else title


def _phase_and_epoch(test: Record) -> str:
    """Return the phase and the epoch of a test as text, such as "phase 2, epoch 5"."""
    return f"phase {test.phase}, epoch {test.epoch:,}"


def _epoch_axis(axis: TimeAxis) -> Axis:
    """Return the x axis, with ticks at the powers of ten of each phase unless phases are many."""
    learning = [segment for segment in axis.segments if segment.stage.learning]
    ticks = [
        (axis.place(Moment(segment.stage, 10**power)), f"{10**power:,}")
        for segment in (learning if len(learning) <= 4 else ())
        for power in range(len(str(segment.extent)))
    ]
    return Axis(0, 1, ticks, "Epochs (log scale)")


def _measure_axis(frame: HistoryFrame, measure: str) -> Axis:
    """Return the y axis for a measure, which is the same for both branches on show.

    A proportion runs to 100% and RMS to 1, a user's measure spans its values so far, and a count of
    units runs to the most that a material has.
    """
    known = frame.simulation.measures[measure]
    if known.is_share:
        return Axis.from_zero(1, known.label, "{:.0%}")
    if known in frame.simulation.plugins.measures:
        return _plugin_measure_axis(frame, known)
    if measure == "rms":
        return Axis.from_zero(1, known.label)
    spans = (span for side in frame.shown for span in side.run.materials.rows.values())
    units = max(side.run.settings.sizes.target_units for side in frame.shown)
    return Axis.from_zero(max(span.stop - span.start for span in spans) * units, known.label)


def _plugin_measure_axis(frame: HistoryFrame, measure: Measure) -> Axis:
    """Return an axis that holds every value which a user's measure has taken so far."""
    seen = [
        scores.over(span, measure.name)
        for side in frame.shown
        for scores in (side.run.curves().scores, side.recall.scores)
        for span in side.run.materials.rows.values()
    ]
    return Axis.spanning(np.hstack(seen), measure.label)


def _bands(axis: TimeAxis, snapshot: Snapshot) -> list[Band]:
    """Return a named band for each stage, and a mark where the branch left its parent.

    Transfers are shaded, and are left out where there are many stages.
    """
    count, bands = len(axis.segments), []
    # Where names collide the earlier band's is shown, so the phases come before the transfers.
    for stage, label, _, left, right in sorted(axis.segments, key=lambda s: not s.stage.learning):
        name = label if count <= _MOST_FULL_NAMES else label.removeprefix("Learn ")
        if stage.learning or count <= _MOST_BANDS:
            bands.append(Band(left, right, name, shaded=not stage.learning))
    if snapshot.fork and axis.place(snapshot.fork) > 0:
        place = axis.place(snapshot.fork)
        bands.append(Band(place, place, "branched"))
    return bands
