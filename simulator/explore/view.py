"""Explore as a whole: a choice of simulation, the story, the tabs and the transport."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QSettings, Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from engine.batch.jobs import warm_up
from engine.history import History
from engine.simulation import files as simulations
from simulator.explore.controls.chooser import Chooser
from simulator.explore.controls.side_panel import SidePanel
from simulator.explore.controls.transport import Transport
from simulator.explore.document import RunDocument
from simulator.explore.films import Camera
from simulator.explore.model import advice
from simulator.explore.model.advice import Advice
from simulator.explore.model.latest_pattern import Unit
from simulator.explore.model.narration import narrate
from simulator.explore.model.player import Player
from simulator.explore.pages.attractors import AttractorsPage
from simulator.explore.pages.hidden_states import HiddenStatesPage
from simulator.explore.pages.learning import LearningPage
from simulator.explore.pages.networks import NetworksPage
from simulator.explore.pages.page import Page
from simulator.explore.pages.replications import ReplicationsPage
from simulator.explore.pages.reverberation import ReverberationPage
from simulator.explore.playback import Playback
from simulator.widgets.parts import button, column, framed, label, row

FIRST_SIMULATION = "letters"
_NOTICE_MILLISECONDS = 8000


def prepare() -> Callable[[], "ExploreView"]:
    """The slow part of starting, for a background thread. Returns the quick part."""
    warm_up()
    history, titles = History(simulations.load(FIRST_SIMULATION)), simulations.built_in_titles()
    return lambda: ExploreView(history, titles)


class ExploreView(QWidget):
    def __init__(self, history: History, titles: dict[str, str]) -> None:
        super().__init__()
        self.titles = titles
        self.playback = playback = Playback(history, self)
        self.document = RunDocument(playback)
        self.camera = Camera(playback)
        self.chooser = Chooser(playback, self.document, titles)
        self.transport = Transport(playback)
        self.side_panel = SidePanel(playback, self.document)
        self.side_button = button("Change…", self._show_side_panel, tip="Settings, cuts, lesions")
        self.side_button.setCheckable(True)

        self.networks, self.reverberation = NetworksPage(playback), ReverberationPage(playback)
        self.attractors, self.learning = AttractorsPage(playback), LearningPage(playback)
        self.hidden_states = HiddenStatesPage(playback)
        self.replications = ReplicationsPage(playback)
        self.tabs = QTabWidget()
        for page, name in (
            (self.networks, "Networks"),
            (self.reverberation, "Reverberation"),
            (self.attractors, "Attractors"),
            (self.learning, "Learning"),
            (self.hidden_states, "Hidden states"),
            (self.replications, "Replications"),
        ):
            page.setContentsMargins(0, 8, 0, 0)
            self.tabs.addTab(page, name)

        self.narration, self.notice = label(role="narration", wrap=True), label(wrap=True)
        self.follow_button = button("", self._follow_advice, "primary")
        self._advice = Advice("")
        self._trouble: Advice | None = None
        self._notice_timer = QTimer(self, singleShot=True, interval=_NOTICE_MILLISECONDS)
        self._lay_out()
        self._restore_layout()

        self._notice_timer.timeout.connect(self._notice_bar.hide)
        self.networks.diagram.unit_clicked.connect(self._show_unit)
        playback.frame_arrived.connect(self._narrate)
        playback.failed.connect(self._show_notice)
        playback.informed.connect(self._inform)
        playback.edited.connect(self._notice_bar.hide)
        self.document.opened.connect(self._greet)
        self._narrate()

    def _lay_out(self) -> None:
        self._fit_narration()
        self.narration.setMinimumWidth(1)
        notice = row(margin=4)
        notice.addSpacing(6)
        notice.addWidget(self.notice, 1)
        notice.addWidget(self.follow_button)
        self._notice_bar = framed(notice, "notice")
        notice.addWidget(button("✕", self._notice_bar.hide, "quiet", "Dismiss"))
        self._splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        self._splitter.addWidget(self.tabs)
        self._splitter.addWidget(self.side_panel)
        self._splitter.setStretchFactor(0, 1)
        self._splitter.setSizes([10_000, 330])
        layout = column(
            row(self.chooser, self.side_button), self._notice_bar, self.narration, spacing=6
        )
        layout.addWidget(self._splitter, 1)
        layout.addWidget(self.transport)
        layout.setContentsMargins(12, 8, 12, 8)
        self.setLayout(layout)
        self._notice_bar.hide()

    def _restore_layout(self) -> None:
        stored = QSettings()
        if state := stored.value("explore/splitter"):
            self._splitter.restoreState(state)
        self.tabs.setCurrentIndex(int(str(stored.value("explore/tab", 0, int))))
        self.side_button.setChecked(bool(stored.value("explore/side_panel", False, bool)))
        self._show_side_panel()

    def shut_down(self) -> None:
        stored = QSettings()
        stored.setValue("explore/splitter", self._splitter.saveState())
        stored.setValue("explore/tab", self.tabs.currentIndex())
        stored.setValue("explore/side_panel", self.side_button.isChecked())
        self.camera.shut_down()
        self.playback.shut_down()
        for page in self.findChildren(Page):
            page.shut_down()

    def present(self, is_on: bool) -> None:
        for each in self.chooser.extras:
            each.setHidden(is_on)
        if is_on:
            self._inform("Press Escape to leave the presentation.")

    def can_close(self) -> bool:
        """The run itself is the document's to guard, since saving it takes a while."""
        return self.replications.may_discard()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # the lab needs the processor more than a run that none can see
            self.playback.do(Player.pause)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            QTimer.singleShot(0, self, self._fit_narration)

    def _fit_narration(self) -> None:
        self.narration.ensurePolished()
        self.narration.setFixedHeight(2 * self.narration.fontMetrics().lineSpacing() + 2)

    def _show_side_panel(self) -> None:
        self.side_panel.setVisible(self.side_button.isChecked())

    def _show_unit(self, unit: Unit) -> None:
        self.side_panel.unit.choose(unit)
        self.side_panel.setCurrentWidget(self.side_panel.unit)
        self.side_button.setChecked(True)
        self._show_side_panel()

    def _narrate(self) -> None:
        self.narration.setText(narrate(frame := self.playback.frame))
        if (trouble := advice.on_trouble(frame)) != self._trouble:
            self._trouble = trouble
            if trouble:
                self._advise(trouble)

    def _greet(self) -> None:
        """What was said of the last run, or of a file that would not open, no longer holds."""
        self._notice_bar.hide()
        if found := self._trouble or advice.on_opening(self.playback.frame.simulation):
            self._advise(found)

    def _advise(self, given: Advice) -> None:
        self._advice = given
        self._notice_timer.stop()
        self.notice.setText(given.text)
        self.follow_button.setText(given.action)
        self.follow_button.setVisible(bool(given.settings))
        self._notice_bar.show()

    def _follow_advice(self) -> None:
        self.document.restart(
            self.playback.frame.simulation.seed, dict(self._advice.settings or {})
        )

    def _show_notice(self, text: str) -> None:
        self._advise(Advice(text))

    def _inform(self, text: str) -> None:
        self._show_notice(text)
        self._notice_timer.start()
