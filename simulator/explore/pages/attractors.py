"""Noise falling toward the learned states, in both networks and in the branch beside them."""

from collections.abc import Callable

from PySide6.QtWidgets import QSpinBox

from engine.attractors import LANDED_WITHIN
from simulator.explore.charts.states import NetworkBasins, attractor_map, basin_shares
from simulator.explore.model.frames import HistoryFrame
from simulator.explore.pages.page import BackgroundPage, in_equal_columns, show_first
from simulator.explore.playback import Playback
from simulator.plots.plot import Plot
from simulator.plots.view import PlotView
from simulator.widgets.parts import column, framed, label, row

_ADVICE = (
    "300 patterns of noise reverberate, each drawn toward the items that it resembles. A path "
    f"that ends within {LANDED_WITHIN} (RMS) of one takes its colour. The shares are no measure of "
    "memory: the tab “Why?” shows why not."
)


class AttractorsPage(BackgroundPage):
    """The tab with each network's attractor map, and bars of where the noise lands."""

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
        self.figure_area = framed(plots, "")
        layout = column(controls)
        layout.addWidget(self.figure_area, 1)
        self.setLayout(layout)

    @property
    def caption(self) -> str:
        """The caption of an exported figure: the moment, the recall, and how to read the maps."""
        return f"{super().caption} {_ADVICE}"

    def work_for(self, frame: HistoryFrame) -> Callable[[], list[Plot]]:
        """Return a function that lets noise settle in each of a frame's networks.

        That function returns the plot of the shares, followed by each network's map.
        """
        cycles = self.cycles.value()

        def work() -> list[Plot]:
            """Return the plot of the shares, and then each network's map."""
            networks = [NetworkBasins(side, number, cycles) for side, number in frame.networks]
            return [basin_shares(networks), *map(attractor_map, networks)]

        return work

    def show_result(self, result: list[Plot]) -> None:
        """Show the plot of the shares, and each network's map."""
        views = self.shares, *show_first(self.maps, len(result) - 1)
        for view, plot in zip(views, result, strict=True):
            view.show_plot(plot)

    def animate(self) -> None:
        """Move the dashes along the paths of each attractor map."""
        for view in self.maps:
            view.animate()
