"""Noise falling toward the learned states, in both networks and in the branch beside them."""

from collections.abc import Callable

from PySide6.QtWidgets import QSpinBox

from engine.attractors import LANDED_WITHIN
from simulator.explore.charts.states import Landscape, attractor_map, basin_shares
from simulator.explore.model.frames import HistoryFrame
from simulator.explore.pages.page import StudyPage, in_equal_columns, in_use
from simulator.explore.playback import Playback
from simulator.plots.plot import Plot
from simulator.plots.view import PlotView
from simulator.widgets.parts import column, framed, label, row

_ADVICE = (
    "300 patterns of noise reverberate, each drawn toward the items that it resembles. A path "
    f"that ends within {LANDED_WITHIN} (RMS) of one takes its colour. The shares are no measure of "
    "memory: the tab “Why?” shows why not."
)


class AttractorsPage(StudyPage):
    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self.cycles = QSpinBox(minimum=1, maximum=50, value=20)
        self.cycles.valueChanged.connect(self.invalidate)
        self.maps = [PlotView(playback.export) for _ in range(3)]
        self.shares = PlotView(playback.export)
        controls = row(label("Cycles"), self.cycles)
        controls.addWidget(label(_ADVICE, "hint", wrap=True), 1)
        plots = column()
        plots.addLayout(in_equal_columns(*self.maps), 7)
        plots.addWidget(self.shares, 3)
        self.stage = framed(plots, "")
        layout = column(controls)
        layout.addWidget(self.stage, 1)
        self.setLayout(layout)

    @property
    def caption(self) -> str:
        return f"{super().caption} {_ADVICE}"

    def study(self, frame: HistoryFrame) -> Callable[[], list[Plot]]:
        cycles = self.cycles.value()

        def work() -> list[Plot]:
            landscapes = [Landscape(*each, cycles) for each in frame.networks]
            return [basin_shares(landscapes), *map(attractor_map, landscapes)]

        return work

    def present(self, result: list[Plot]) -> None:
        views = self.shares, *in_use(self.maps, len(result) - 1)
        for view, plot in zip(views, result, strict=True):
            view.show_plot(plot)

    def animate(self) -> None:
        for view in self.maps:
            view.animate()
