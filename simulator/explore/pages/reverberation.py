"""Inject a pattern, and watch it settle."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit

from simulator.explore.charts.states import settling_distances
from simulator.explore.model.frames import HistoryFrame, Snapshot
from simulator.explore.model.probe import (
    LEAST_CYCLES,
    MOST_LISTED,
    Probe,
    Settling,
    cue_of,
)
from simulator.explore.network.patterns import Filmstrip, PaintablePattern, Sequel
from simulator.explore.pages.page import StudyPage
from simulator.explore.playback import Playback
from simulator.plots.view import PlotView
from simulator.widgets.parts import button, column, label, row, set_choices, slider

_ADVICE = (
    "The network's copy of its input is fed back in, again and again, until it settles. Draw on "
    "the large pattern, or type a cue, to see what it makes of that."
)
_NO_COPY = "This network has no copy of its input, so nothing reverberates. Try an RSRN or an RFN."
_UNTRAINED = "This network has learned nothing yet, so every pattern fades to the same blur. "


class ReverberationPage(StudyPage):
    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self.probe = Probe()
        self._shown: tuple[Snapshot, Settling] | None = None
        self._next_cycle_at: float | None = 0  # 0 is about to begin, and None is stopped

        self.network, self.start = QComboBox(), QComboBox()
        self.network.addItems(["NET 1", "NET 2"])
        self.start.setMinimumWidth(120)
        self.corruption = slider("Corruption", 100, 50)
        self.cycle = slider("Cycle", LEAST_CYCLES)
        self._corruption_text, self._advice = label(), label(_ADVICE, "hint", wrap=True)
        self.inject_button = button("Inject", self.inject, "primary", "Draws new noise each time")
        self.blank_button = button("Blank", self._blank, tip="An empty pattern to draw on")
        self.cue = QLineEdit(placeholderText="type a cue", maxLength=100)
        self.cue.setAccessibleName("Cue")
        self.pattern, self.filmstrip = PaintablePattern(), Filmstrip()
        self.sequel, self.distances = Sequel(), PlotView(playback.export)

        self.network.activated.connect(lambda index: self._restart(network=index + 1))
        self.start.activated.connect(self.inject)
        self.corruption.valueChanged.connect(self._corrupt)
        self.cycle.valueChanged.connect(self._show_cycle)
        self.cycle.actionTriggered.connect(self._stop)
        self.cue.textEdited.connect(self._use_cue)
        self.pattern.touched.connect(self._stop)
        self.pattern.painted.connect(lambda pattern: self._restart(settles=False, painted=pattern))

        grid = QGridLayout()
        grid.setSpacing(8)
        for index, card in enumerate((self.pattern, self.distances, self.filmstrip, self.sequel)):
            grid.addWidget(card, *divmod(index, 2))
        grid.setRowStretch(0, 2)
        grid.setRowStretch(1, 1)
        grid.setColumnStretch(0, 1)
        grid.setColumnStretch(1, 1)
        what = self.inject_button, self.start, label("into"), self.network
        controls = row(*what, self._corruption_text, self.corruption, self.blank_button, self.cue)
        settle = button("Settle", self._restart, tip="Let this pattern reverberate from the start")
        controls.addLayout(row(settle, label("Cycle"), self.cycle), 1)
        controls.setStretchFactor(self.corruption, 1)
        layout = column(controls, self._advice)
        layout.addLayout(grid, 1)
        self.setLayout(layout)

    def inject(self) -> None:
        state = self.start.currentIndex() - 1 if self.start.currentIndex() > 0 else None
        self._restart(state=state, seed=self.probe.seed + 1, cue="", painted=None)
        self.cue.clear()

    def inject_noise(self) -> None:
        self.network.setCurrentIndex(0)
        self.start.setCurrentIndex(0)
        self.probe = Probe()
        self.inject()

    def hold_at(self, cycle: int) -> None:
        self._stop()
        self.cycle.setValue(cycle)

    def _blank(self) -> None:
        run = self.playback.frame.selected.run
        self._restart(
            settles=False,
            painted=run.settings.sizes.in_neutral_context(np.zeros(run.settings.item_units)),
        )

    def _use_cue(self, text: str) -> None:
        if cue_of(self.playback.frame.selected.run, text.strip()) is not None:
            self._restart(settles=False, cue=text.strip(), painted=None)
        elif text.strip():
            self._advice.setText(f"This material has no symbol “{text.strip()}”.")

    def study(self, frame: HistoryFrame) -> Callable[[], tuple[Snapshot, Settling]]:
        probe = self.probe
        return lambda: (frame.selected, Settling(frame.selected.run, probe))

    def present(self, result: tuple[Snapshot, Settling]) -> None:
        snapshot, settling = self._shown = result
        states = zip(settling.states.labels, settling.states.materials, strict=True)
        items = [f"{item[:20]} of {material[:20]}" for item, material in states]
        set_choices(self.start, ["noise", *items[:MOST_LISTED]])
        is_item = self.probe.state is not None and self.probe.painted is None and not self.probe.cue
        self.corruption.setEnabled(is_item)
        self._corruption_text.setEnabled(is_item)
        self._corruption_text.setText(f"Corruption {self.probe.corruption:.0%}")
        has_learned = np.any(snapshot.run.networks[self.probe.network - 1].activity.target)
        advice = _ADVICE if has_learned else _UNTRAINED + "Press Play first."
        self._advice.setText(advice if settling.sizes.copy_units else _NO_COPY)
        with QSignalBlocker(self.cycle):
            self.cycle.setMaximum(len(settling.inputs) - 1)
        self._show_cycle()

    def animate(self) -> None:
        """The first cycles, which do most of the settling, go by slowest."""
        now, cycle = time.perf_counter(), self.cycle.value()
        if self._next_cycle_at is None or now < self._next_cycle_at or not self._shown:
            return
        if self._next_cycle_at:
            self.cycle.setValue(cycle + 1)
        self._next_cycle_at = now + 2 / (cycle + 3) if cycle < self.cycle.maximum() else None

    def _corrupt(self, percent: int) -> None:
        self._restart(corruption=percent / 100)

    def _restart(self, settles: bool = True, **changes: Any) -> None:
        """What the user has drawn or typed stays as it is until they let it settle."""
        self.probe = replace(self.probe, **changes)
        with QSignalBlocker(self.cycle):
            self.cycle.setValue(0)
        self._next_cycle_at = 0 if settles else None
        self.invalidate()

    def _stop(self) -> None:
        self._next_cycle_at = None

    def _show_cycle(self) -> None:
        if self._shown:
            snapshot, settling = self._shown
            for card in self.pattern, self.filmstrip, self.sequel:
                card.show_cycle(settling, self.cycle.value())
            self.distances.show_plot(settling_distances(snapshot, settling, self.cycle.value()))
