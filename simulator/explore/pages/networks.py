"""The first tab: what each branch remembers, and below it the watched one's networks at work."""

from simulator.explore.model.frames import HistoryFrame
from simulator.explore.network.diagram import NetworkDiagram
from simulator.explore.network.wall import Wall
from simulator.explore.pages.page import Page
from simulator.explore.pages.sides import Sides
from simulator.explore.playback import Playback
from simulator.widgets.parts import column, framed, label, row


class NetworksPage(Page):
    """The tab with both sides' recall and curves, the networks' diagram and the wall."""

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self.sides, self.diagram, self.wall = Sides(self), NetworkDiagram(), Wall()
        self.inside = label(role="strong")
        self.inside.setMinimumWidth(1)
        at_work = row()
        at_work.addWidget(self.diagram, 19)
        at_work.addWidget(self.wall, 5)
        mechanism = column(self.inside, at_work, spacing=3)
        mechanism.setContentsMargins(10, 4, 6, 6)
        layout = column(spacing=4)
        layout.addWidget(self.sides, 5)
        layout.addWidget(framed(mechanism, "notice"), 4)
        self.setLayout(layout)

    def show_frame(self, frame: HistoryFrame) -> None:
        """Draw both sides' recall and curves, and the watched branch's networks.

        Beside those are the patterns that stand in for its old material.
        """
        side = "left" if frame.sides[0] is frame.selected else "right"
        where = f" the one on the {side}" if len(frame.sides) > 1 else ""
        self.inside.setText(f"Inside{where}: {frame.selected.phrase}")
        self.sides.show_frame(frame, frame.simulation.measure)
        self.diagram.show_frame(frame)
        self.wall.show_frame(frame)

    def animate(self) -> None:
        """Repaint the diagram, the wall and the recalled pictures while the run moves."""
        if self.playback.frame.moving:
            self.diagram.update()
            self.wall.update()
            self.sides.animate()
