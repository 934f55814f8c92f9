"""The first tab: the two networks at work, and what is learned and forgotten meanwhile."""

from simulator.explore.charts.learning import curves
from simulator.explore.model.frames import Frame
from simulator.explore.network.diagram import NetworkDiagram
from simulator.explore.pages.page import Page, in_equal_columns, in_use
from simulator.explore.pages.recalled import KEY, RecalledSymbols
from simulator.explore.session import Session
from simulator.plots.view import PlotView
from simulator.widgets.parts import column, label


class NetworksPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.diagram = NetworkDiagram()
        self.curves = [PlotView(session.export) for _ in range(2)]
        self.recalled = [RecalledSymbols() for _ in range(2)]
        layout = column(spacing=6)
        layout.addWidget(self.diagram, 11)
        layout.addLayout(in_equal_columns(*self.curves), 9)
        layout.addLayout(in_equal_columns(*self.recalled))
        layout.addWidget(label(KEY, "hint", wrap=True))
        self.setLayout(layout)

    def show_frame(self, frame: Frame) -> None:
        self.diagram.show_frame(frame)
        views = (in_use(each, len(frame.shown)) for each in (self.curves, self.recalled))
        for snapshot, plot, recalled in zip(frame.shown, *views, strict=True):
            plot.show_plot(curves(frame, snapshot, frame.simulation.measure))
            recalled.show_snapshot(snapshot)
