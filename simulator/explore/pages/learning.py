"""Curves by any measure, errors position by position, and the recalled symbols."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox

from simulator.explore.charts.learning import curves, error_map
from simulator.explore.model.frames import Frame
from simulator.explore.pages.page import Page, in_equal_columns, in_use
from simulator.explore.pages.recalled import RecalledSymbols
from simulator.explore.session import Session
from simulator.plots.view import PlotView
from simulator.widgets.parts import column, label, row


class LearningPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.measure = QComboBox()
        self.measure.currentIndexChanged.connect(self.invalidate)
        self._offered: object = None
        self.curves = [PlotView(session.export) for _ in range(2)]
        self.maps = [PlotView(session.export) for _ in range(2)]
        self.recalled = RecalledSymbols()
        layout = column(row(label("Measure"), self.measure, None))
        layout.addLayout(in_equal_columns(*self.curves), 4)
        layout.addLayout(in_equal_columns(*self.maps), 5)
        layout.addWidget(self.recalled)
        self.setLayout(layout)

    def show_frame(self, frame: Frame) -> None:
        suggested, measures = frame.simulation.measure, frame.simulation.measures
        if (suggested, measures) != self._offered:
            self._offered = suggested, measures
            with QSignalBlocker(self.measure):
                self.measure.clear()
                for name, each in measures.items():
                    self.measure.addItem(each.label, name)
                self.measure.setCurrentIndex(self.measure.findData(suggested))
        views = (in_use(each, len(frame.shown)) for each in (self.curves, self.maps))
        for snapshot, lines, errors in zip(frame.shown, *views, strict=True):
            lines.show_plot(curves(frame, snapshot, self.measure.currentData()))
            errors.show_plot(error_map(frame, snapshot))
        self.recalled.show_frame(frame)
