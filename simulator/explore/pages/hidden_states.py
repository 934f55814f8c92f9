"""How alike the hidden states are that recall passes through."""

from collections.abc import Callable

from PySide6.QtGui import QResizeEvent

from simulator.explore.charts.states import hidden_similarity
from simulator.explore.model.frames import HistoryFrame
from simulator.explore.pages.page import BackgroundPage, in_equal_columns, show_first
from simulator.explore.playback import Playback
from simulator.plots.plot import Plot
from simulator.plots.view import PlotView
from simulator.widgets.parts import column, label

_ADVICE = (
    "The correlation between the hidden layer's states at every two steps of recall. States that "
    "are alike share weights, so learning one disturbs the other. An item that occurs twice needs "
    "two different states."
)


class HiddenStatesPage(BackgroundPage):
    """The tab with each network's matrix of correlations between hidden states."""

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self.matrices = [PlotView(playback.export) for _ in range(3)]
        layout = column(label(_ADVICE, "hint", wrap=True))
        layout.addLayout(in_equal_columns(*self.matrices), 100)
        layout.addStretch(1)
        self.setLayout(layout)

    def work_for(self, frame: HistoryFrame) -> Callable[[], list[Plot]]:
        """Return a function that makes each network's heat map of hidden-state correlations."""
        return lambda: [hidden_similarity(side, number) for side, number in frame.networks]

    def show_result(self, result: list[Plot]) -> None:
        """Show the matrices side by side."""
        for view, plot in zip(show_first(self.matrices, len(result)), result, strict=True):
            view.setMaximumHeight(self.width() // len(result) + 20)  # a matrix is about square
            view.show_plot(plot)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Have the matrices fitted to the new size."""
        self.invalidate()
