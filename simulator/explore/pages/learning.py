"""Curves by any measure, errors position by position, and the recalled symbols."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox

from simulator.explore.charts.learning import People, error_map
from simulator.explore.model.frames import HistoryFrame
from simulator.explore.model.pacing import Throttle
from simulator.explore.pages.page import Page, in_equal_columns, show_first
from simulator.explore.pages.sides import Sides
from simulator.explore.playback import Playback
from simulator.plots.view import PlotView
from simulator.widgets.parts import column, framed, label, row


class LearningPage(Page):
    """The tab with both sides' recall, their curves by a chosen measure, and their errors."""

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self.measure = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.measure.currentIndexChanged.connect(self.invalidate)
        self._offered: object = None
        self._people: People | None = None
        self.sides, self._throttle_maps = Sides(self), Throttle()
        self.maps = [PlotView(playback.export) for _ in range(2)]
        plots = column()
        plots.addWidget(self.sides, 6)
        self._errors = framed(column(in_equal_columns(*self.maps)), "")
        plots.addWidget(self._errors, 5)
        self.figure_area = framed(plots, "")
        layout = column(row(label("Measure"), self.measure, None))
        layout.addWidget(self.figure_area, 1)
        self.setLayout(layout)

    @property
    def caption(self) -> str:
        """The caption of an exported figure: the moment, the recall, and whose any diamonds are."""
        if people := self._people_on_show:
            return f"{super().caption} The diamonds are not the model's: {people.label}."
        return super().caption

    @property
    def _people_on_show(self) -> People | None:
        """People's means, or None if there are none or the chosen measure is not a proportion."""
        measure = self.playback.frame.simulation.measures.get(self.measure.currentData())
        return self._people if measure and measure.is_share else None

    def show_people(self, people: People | None) -> None:
        """Draw people's means with the curves, in place of the error maps. None undoes that."""
        self._people = people
        self.invalidate()

    def choose_measure(self, name: str) -> None:
        """Plot the measure with this name, or the first if the simulation has no such measure."""
        self.show_frame(self.playback.frame)  # which lists the measures
        self.measure.setCurrentIndex(max(0, self.measure.findData(name)))

    def show_frame(self, frame: HistoryFrame) -> None:
        """List the simulation's measures, and draw the recall, the curves and the error maps.

        People's means, if they are on show, are drawn with the curves and hide the maps.
        """
        suggested, measures = frame.simulation.measure, frame.simulation.measures
        if (suggested, measures) != self._offered:
            self._offered = suggested, measures
            with QSignalBlocker(self.measure):
                self.measure.clear()
                for name, measure in measures.items():
                    self.measure.addItem(measure.label, name)
                self.measure.setCurrentIndex(self.measure.findData(suggested))
        people = self._people_on_show
        self.sides.show_frame(frame, self.measure.currentData(), people)
        self._errors.setVisible(people is None)  # the comparison needs the room
        if people is None and self._throttle_maps.is_due_for(frame):
            views = show_first(self.maps, len(frame.sides))
            for snapshot, view in zip(frame.sides, views, strict=True):
                view.show_plot(error_map(frame, snapshot))

    def animate(self) -> None:
        """While the run moves, repaint the recalled pictures so that they change smoothly."""
        if self.playback.frame.moving:
            self.sides.animate()
