"""Curves by any measure, errors position by position, and the recalled symbols."""

from PySide6.QtWidgets import QComboBox

from simulator.explore.charts.learning import MEASURES, curves, error_map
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
        for name, text in MEASURES.items():
            self.measure.addItem(text, name)
        self.measure.currentIndexChanged.connect(self.invalidate)
        self._suggested = ""
        self.curves = [PlotView(session.export) for _ in range(2)]
        self.maps = [PlotView(session.export) for _ in range(2)]
        self.recalled = RecalledSymbols()
        layout = column(row(label("Measure"), self.measure, None))
        layout.addLayout(in_equal_columns(*self.curves), 4)
        layout.addLayout(in_equal_columns(*self.maps), 5)
        layout.addWidget(self.recalled)
        self.setLayout(layout)

    def show_frame(self, frame: Frame) -> None:
        if frame.simulation.measure != self._suggested:
            self._suggested = frame.simulation.measure
            self.measure.setCurrentIndex(self.measure.findData(self._suggested))
        views = (in_use(each, len(frame.shown)) for each in (self.curves, self.maps))
        for snapshot, lines, errors in zip(frame.shown, *views, strict=True):
            lines.show_plot(curves(frame, snapshot, self.measure.currentData()))
            errors.show_plot(error_map(frame, snapshot))
        self.recalled.show_frame(frame)
