"""Explore as a whole: a choice of simulation, the story, the tabs and the transport."""

from collections.abc import Callable

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from engine.batch.jobs import warm_up
from engine.files import simulations
from engine.history import History
from simulator.explore.controls.chooser import Chooser, built_ins
from simulator.explore.controls.side_panel import SidePanel
from simulator.explore.controls.transport import Transport
from simulator.explore.document import Document
from simulator.explore.model.passing import Unit
from simulator.explore.model.player import Player
from simulator.explore.model.story import narrate
from simulator.explore.pages.attractors import AttractorsPage
from simulator.explore.pages.hidden_states import HiddenStatesPage
from simulator.explore.pages.learning import LearningPage
from simulator.explore.pages.networks import NetworksPage
from simulator.explore.pages.page import Page
from simulator.explore.pages.replications import ReplicationsPage
from simulator.explore.pages.reverberation import ReverberationPage
from simulator.explore.session import Session
from simulator.widgets.parts import button, column, framed, label, row

FIRST_SIMULATION = "self-refreshing"
_NOTICE_MILLISECONDS = 8000


def prepare() -> Callable[[], "ExploreView"]:
    """The slow part of starting, for a background thread. Returns the quick part."""
    warm_up()
    history, titles = History(simulations.load(FIRST_SIMULATION)), built_ins()
    return lambda: ExploreView(history, titles)


class ExploreView(QWidget):
    def __init__(self, history: History, titles: dict[str, str]) -> None:
        super().__init__()
        self.titles = titles
        self.session = session = Session(history, self)
        self.document = Document(session)
        self.chooser = Chooser(session, self.document, titles)
        self.transport = Transport(session)
        self.side_panel = SidePanel(session, self.document)
        self.side_button = button("Change…", self._show_side_panel, tip="Settings, cuts, lesions")
        self.side_button.setCheckable(True)

        self.networks, self.reverberation = NetworksPage(session), ReverberationPage(session)
        self.attractors, self.learning = AttractorsPage(session), LearningPage(session)
        self.hidden_states, self.replications = HiddenStatesPage(session), ReplicationsPage(session)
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

        self.story, self.notice = label(role="story", wrap=True), label(wrap=True)
        self._notice_timer = QTimer(self, singleShot=True, interval=_NOTICE_MILLISECONDS)
        self._lay_out()
        self._restore_layout()

        self._notice_timer.timeout.connect(self._notice_bar.hide)
        self.networks.diagram.unit_clicked.connect(self._show_unit)
        session.frame_arrived.connect(self._tell_story)
        session.failed.connect(self._show_notice)
        session.informed.connect(self._inform)
        session.edited.connect(self._notice_bar.hide)
        self._tell_story()

    def _lay_out(self) -> None:
        self.story.ensurePolished()
        self.story.setFixedHeight(2 * self.story.fontMetrics().lineSpacing() + 2)
        self.story.setMinimumWidth(1)
        notice = row(margin=4)
        notice.addSpacing(6)
        notice.addWidget(self.notice, 1)
        self._notice_bar = framed(notice, "notice")
        notice.addWidget(button("✕", self._notice_bar.hide, "quiet", "Dismiss"))
        self._splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        self._splitter.addWidget(self.tabs)
        self._splitter.addWidget(self.side_panel)
        self._splitter.setStretchFactor(0, 1)
        self._splitter.setSizes([10_000, 330])
        layout = column(
            row(self.chooser, self.side_button), self._notice_bar, self.story, spacing=6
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
        self.session.shut_down()
        for page in self.findChildren(Page):
            page.shut_down()

    def can_close(self) -> bool:
        """The run itself is the document's to guard, since saving it takes a while."""
        return self.replications.may_discard()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # the lab needs the processor more than a run that none can see
            self.session.do(Player.pause)

    def _show_side_panel(self) -> None:
        self.side_panel.setVisible(self.side_button.isChecked())

    def _show_unit(self, unit: Unit) -> None:
        self.side_panel.unit.choose(unit)
        self.side_panel.setCurrentWidget(self.side_panel.unit)
        self.side_button.setChecked(True)
        self._show_side_panel()

    def _tell_story(self) -> None:
        self.story.setText(narrate(self.session.frame))

    def _show_notice(self, text: str) -> None:
        self._notice_timer.stop()
        self.notice.setText(text)
        self._notice_bar.show()

    def _inform(self, text: str) -> None:
        self._show_notice(text)
        self._notice_timer.start()
