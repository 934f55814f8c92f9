"""Give a cue to both sides' networks, and watch it settle in each."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit, QSizePolicy

from engine import attractors
from engine.words import counted
from simulator.explore.charts.states import cue_map, settling_distances
from simulator.explore.model.frames import HistoryFrame, Snapshot
from simulator.explore.model.probe import LEAST_CYCLES, MOST_LISTED, Probe, Settling, cycles_for
from simulator.explore.network.patterns import CueStrip, PaintableCue
from simulator.explore.pages.page import BackgroundPage, show_first
from simulator.explore.playback import Playback
from simulator.plots.view import PlotView
from simulator.widgets.parts import (
    ChoiceBox,
    button,
    column,
    framed,
    label,
    row,
    set_choices,
    slider,
)

_HOW = "Each network copies the cue, then copies its own copy, until it settles."
_NO_COPY = "This network has no copy of its input, so nothing reverberates. Try an RSRN or an RFN."
_UNTRAINED = "Nothing has been learned yet, so every cue fades to the same blur. Press Play first."
_OWN_CUE = "your cue"


class Settled(NamedTuple):
    """A cue's course in one network (1 or 2) of one branch."""

    snapshot: Snapshot
    network: int
    settling: Settling


class _Result(NamedTuple):
    """What the background work found for one frame and one cue."""

    frame: HistoryFrame
    probe: Probe
    items: list[str]  # that can be picked
    settled: list[Settled]  # from left to right


class ReverberationPage(BackgroundPage):
    """The tab in which a cue settles in each network, cycle by cycle."""

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self.probe = Probe()
        self.settled: list[Settled] = []
        self._next_cycle_at: float | None = 0  # 0 is about to begin, and None is stopped

        self.start = ChoiceBox("Cue to pick", 10)
        self.cue = QLineEdit(placeholderText="or type one", maxLength=100)
        self.cue.setAccessibleName("Cue to type")
        self.blank_button = button("Draw", self._blank, tip="An empty pattern to draw on")
        self.spoil, self.cycle = slider("Spoil", 100, 100), slider("Cycle", LEAST_CYCLES)
        self.advice = label(_HOW, "hint")
        self._spoil_text, self._cycle_text = label(role="small"), label(role="small")
        for text in self.advice, self._spoil_text, self._cycle_text:
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.noise_button = button(
            "New noise", self.renew_noise, tip="Other noise, to start or spoil"
        )
        self.pattern, self.distances = PaintableCue(), PlotView(playback.export)
        self.courses = [CueStrip() for _ in range(3)]
        self.maps = [PlotView(playback.export, beside=course) for course in self.courses]

        self.start.activated.connect(self._pick)
        self.spoil.valueChanged.connect(lambda percent: self._restart(spoiled=percent / 100))
        self.cycle.valueChanged.connect(self._show_cycle)
        self.cycle.actionTriggered.connect(self._stop)
        self.cue.textEdited.connect(lambda text: self._use(typed=text.strip()))
        self.cue.returnPressed.connect(self.cue.clearFocus)  # so that the keys work again
        self.pattern.painted.connect(self._draw)
        self._lay_out()

    def _lay_out(self) -> None:
        """Arrange the cue's controls above the cue, its distances, and a card for each network."""
        settle = button("Settle", self._restart, "primary", "Let the cue reverberate again")
        controls = row(label("Cue"), self.start)
        controls.addWidget(self.cue, 2)
        controls.addWidget(self.blank_button)
        controls.addLayout(column(self._spoil_text, self.spoil, spacing=0), 3)
        controls.addLayout(row(self.noise_button, settle))
        controls.addLayout(column(self._cycle_text, self.cycle, spacing=0), 3)
        left, cards = column(), row()
        left.addWidget(self.pattern, 1)
        left.addWidget(self.distances, 1)
        cards.addLayout(left, 3)
        for view in self.maps:
            cards.addWidget(view, 4)
        self.figure_area = framed(cards, "")
        layout = column(controls, self.advice, spacing=4)
        layout.addWidget(self.figure_area, 1)
        self.setLayout(layout)

    @property
    def caption(self) -> str:
        """The caption of an exported figure: the moment, the recall, the cue and the cycle."""
        cue = "Noise" if self.probe.is_noise else f"A cue, {self.probe.spoiled:.0%} spoiled,"
        cycles = counted(self.cycle.value(), "cycle")
        return f"{super().caption} {cue} after {cycles} of reverberation. {_HOW}"

    def renew_noise(self) -> None:
        """Let the cue settle again with other noise."""
        self._restart(seed=self.probe.seed + 1)

    def give(self, probe: Probe) -> None:
        """Use this cue, and let it settle from the start."""
        self.probe = probe
        self.cue.setText(probe.typed)
        self._restart()

    def hold_at(self, cycle: int) -> None:
        """Stop the settling, and show this cycle."""
        self._stop()
        self.cycle.setValue(cycle)

    def _pick(self, index: int) -> None:
        """Use the cue with this index in the list: noise, or a learned item.

        The entry for the user's own cue changes nothing.
        """
        if self.start.itemText(index) != _OWN_CUE:
            self._use(state=index - 1 if index else None)

    def _blank(self) -> None:
        """Use an empty pattern as the cue, to be drawn on."""
        self._draw(np.zeros(self.playback.frame.selected.run.settings.item_units, np.float32))

    def _draw(self, item: np.ndarray) -> None:
        """Use a drawn pattern as the cue.

        It was drawn on the spoiled cue, so it is not spoiled again.
        """
        self._use(painted=item, spoiled=0)

    def _use(self, **cue: Any) -> None:
        """Replace the cue with one that is `painted`, `typed` or a `state`, and let it settle."""
        if "typed" not in cue:
            self.cue.clear()
        self._restart(**{"painted": None, "typed": "", "state": None} | cue)

    def work_for(self, frame: HistoryFrame) -> Callable[[], _Result]:
        """Return a function that lets the present cue settle in each of the frame's networks.

        Its result also lists the learned items that can be picked as cues.
        """
        probe = self.probe

        def work() -> _Result:
            """Let the cue settle in each network, and list the items that can be picked."""
            run, cycles = frame.selected.run, cycles_for([side.run for side in frame.shown])
            starts = {side.name: probe.input_for(side.run) for side in frame.shown}
            settled = [
                Settled(side, number, Settling(side.run, number, start, cycles))
                for side, number in frame.networks
                if (start := starts[side.name]) is not None
            ]
            states = attractors.States(run.materials, run.settings.item_units, MOST_LISTED)
            pairs = zip(states.labels, states.materials, strict=True)
            items = [f"{item[:20]} of {material[:20]}" for item, material in pairs]
            return _Result(frame, probe, items[:MOST_LISTED], settled)

        return work

    def show_result(self, result: _Result) -> None:
        """Set the controls to the cue, and draw its course up to the present cycle."""
        frame, probe, items, self.settled = result
        is_own = probe.state is None and not probe.is_noise
        set_choices(self.start, ["noise", *items, _OWN_CUE] if is_own else ["noise", *items])
        picked = 0 if probe.state is None else probe.state + 1
        self.start.setCurrentIndex(len(items) + 1 if is_own else picked)
        self.spoil.setEnabled(not probe.is_noise)
        self._spoil_text.setText(f"Spoiled: {probe.share_of_noise:.0%}")
        self.advice.setText(_advice(frame, probe, self.settled))
        if self.settled:
            with QSignalBlocker(self.cycle):
                self.cycle.setMaximum(len(self.settled[0].settling.inputs) - 1)
        self.distances.setVisible(bool(self.settled))
        self.pattern.show_cue(self.settled[0].settling if self.settled else None)
        self._show_cycle()

    def animate(self) -> None:
        """Go on to the next cycle when it is due. The first, which do the most, go by slowest."""
        now, cycle = time.perf_counter(), self.cycle.value()
        if self._next_cycle_at is None or now < self._next_cycle_at or not self.settled:
            return
        if self._next_cycle_at:
            self.cycle.setValue(cycle + 1)
        self._next_cycle_at = now + 2 / (cycle + 3) if cycle < self.cycle.maximum() else None

    def finish_animation(self) -> None:
        """Show the last cycle, unless the user has stopped at another."""
        if self._next_cycle_at is not None:
            self.hold_at(self.cycle.maximum())

    def _restart(self, **changes: Any) -> None:
        """Change these fields of `probe`, and let the cue settle again from cycle 0."""
        self.probe = replace(self.probe, **changes)
        with QSignalBlocker(self.cycle), QSignalBlocker(self.spoil):
            self.cycle.setValue(0)
            self.spoil.setValue(round(100 * self.probe.share_of_noise))
        self._next_cycle_at = 0
        self.invalidate()

    def _stop(self) -> None:
        """Stop going from cycle to cycle."""
        self._next_cycle_at = None

    def _show_cycle(self) -> None:
        """Draw each network's strip and map, and the distances, at the slider's cycle."""
        cycle = self.cycle.value()
        self._cycle_text.setText(f"Cycle: {cycle}")
        views = show_first(self.maps, len(self.settled))
        for settled, view, course in zip(self.settled, views, self.courses, strict=False):
            course.show_cycle(settled.settling, cycle)
            view.show_plot(cue_map(*settled, cycle))
        if self.settled:
            snapshot, _, settling = self.settled[0]
            self.distances.show_plot(settling_distances(snapshot, settling, cycle))


def _advice(frame: HistoryFrame, probe: Probe, settled: list[Settled]) -> str:
    """Return the line above the cards: how settling works, or why there is nothing to see."""
    run = frame.selected.run
    if not settled and probe.typed:
        return f"This material has no symbol “{probe.typed}”, so there is no cue."
    if not settled:
        return "That cue was made for other networks. Pick, type or draw another."
    if not run.settings.sizes.copy_units:
        return _NO_COPY
    if not (run.updates or run.simulation.start_from):
        return _UNTRAINED
    return f"{_HOW} The line on each map is its way there."
