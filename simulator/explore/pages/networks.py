"""The first tab: the two networks at work, and what is learned and forgotten meanwhile."""

from simulator.explore.charts.learning import curves
from simulator.explore.model.frames import Frame
from simulator.explore.model.pacing import Hold
from simulator.explore.network.diagram import NetworkDiagram
from simulator.explore.pages.page import Page, in_equal_columns, in_use
from simulator.explore.pages.recalled import RecalledSymbols
from simulator.explore.session import Session
from simulator.plots.view import PlotView
from simulator.widgets.parts import column


class NetworksPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.diagram = NetworkDiagram()
        self.curves = [PlotView(session.export) for _ in range(2)]
        self.recalled = RecalledSymbols()
        self._diagram_hold = Hold()
        layout = column(spacing=6)
        layout.addWidget(self.diagram, 11)
        layout.addLayout(in_equal_columns(*self.curves), 9)
        layout.addWidget(self.recalled)
        self.setLayout(layout)

    def show_frame(self, frame: Frame) -> None:
        if self._diagram_hold.gives_way_to(frame):
            self.diagram.show_frame(frame)
        self.recalled.show_frame(frame)
        for snapshot, view in zip(frame.shown, in_use(self.curves, len(frame.shown)), strict=True):
            view.show_plot(curves(frame, snapshot, frame.simulation.measure))

    def animate(self) -> None:
        if self.session.frame.moving:
            self.diagram.animate()
