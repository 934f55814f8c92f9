"""Explore as a whole: a choice of simulation, the narration, the tabs and the transport."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QSettings, Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSizePolicy, QSplitter, QStackedWidget, QWidget

from engine import load
from engine.batch import warm_up
from engine.history import History, Moment
from engine.simulation import built_in_titles
from simulator.explore.controls.chooser import BranchChooser, SimulationChooser
from simulator.explore.controls.knobs import Knobs, Tuner
from simulator.explore.controls.side_panel import SidePanel
from simulator.explore.controls.transport import Transport
from simulator.explore.document import RunDocument
from simulator.explore.model import advice
from simulator.explore.model.advice import Advice
from simulator.explore.model.latest_pattern import Unit
from simulator.explore.model.narration import moment_text, narrate
from simulator.explore.model.player import Player
from simulator.explore.pages.attractors import AttractorsPage
from simulator.explore.pages.hidden_states import HiddenStatesPage
from simulator.explore.pages.learning import LearningPage
from simulator.explore.pages.networks import NetworksPage
from simulator.explore.pages.page import Page
from simulator.explore.pages.replications import ReplicationsPage
from simulator.explore.pages.reverberation import ReverberationPage
from simulator.explore.pages.why import WhyPage
from simulator.explore.playback import Playback
from simulator.explore.slides import AnimationRecorder
from simulator.widgets.parts import Tabs, after_a_pause, button, column, framed, label, row

FIRST_SIMULATION = "letters"
_NOTICE_MILLISECONDS = 6000
_BLINK_SECONDS = 0.4


def prepare() -> Callable[[], "ExploreView"]:
    """Compile the engine and load the first simulation. Returns a function that makes the view.

    This is slow, and is meant for a background thread.
    """
    warm_up()
    history, titles = History(load(FIRST_SIMULATION)), built_in_titles()
    return lambda: ExploreView(history, titles)


class ExploreView(QWidget):
    """The Explore view, with its controls, narration, tabs and side panel."""

    def __init__(self, history: History, titles: dict[str, str]) -> None:
        super().__init__()
        self.titles = titles
        self.playback = playback = Playback(history, self)
        self.document = document = RunDocument(playback)
        self.recorder, self.tuner = AnimationRecorder(playback), Tuner(playback)
        self.chooser, self.branches = SimulationChooser(document), BranchChooser(playback)
        self.knobs, self.transport = Knobs(self.tuner), Transport(playback)
        self.side_panel = SidePanel(playback, self.tuner, document)
        tip = "All settings, cuts and lesions (C)"
        self.side_button = button("More…", self._show_side_panel, tip=tip)
        self.side_button.setCheckable(True)

        self.networks, self.reverberation = NetworksPage(playback), ReverberationPage(playback)
        self.attractors, self.learning = AttractorsPage(playback), LearningPage(playback)
        self.hidden_states, self.why = HiddenStatesPage(playback), WhyPage(playback)
        self.replications = ReplicationsPage(playback, document)
        self.pages: dict[str, Page] = {
            "Networks": self.networks,
            "Reverberation": self.reverberation,
            "Attractors": self.attractors,
            "Learning": self.learning,
            "Hidden states": self.hidden_states,
            "Replications": self.replications,
            "Why?": self.why,
        }
        self.tabs = Tabs()
        for name, page in self.pages.items():
            self.tabs.addTab(page, name)

        self.narration, self.notice = label(role="narration", wrap=True), label(wrap=True)
        self.lag = label(role="error")
        self.follow_button = button("", self._follow_advice, "primary")
        self._advice = Advice("")
        self._trouble: Advice | None = None
        self._is_opening_advice = False  # such a notice goes once the run plays
        self._notice_timer = after_a_pause(self, _NOTICE_MILLISECONDS, self._hide_notice)
        self._lay_out()
        self._restore_layout()

        self.networks.diagram.unit_clicked.connect(self._show_unit)
        self.replications.run_opened.connect(lambda: self.tabs.setCurrentWidget(self.networks))
        playback.frame_arrived.connect(self._narrate)
        playback.ticked.connect(self._show_lag)
        playback.failed.connect(self._show_notice)
        playback.informed.connect(self._inform)
        playback.edited.connect(self._hide_notice)
        document.opened.connect(self._advise_on_opening)
        document.opened.connect(lambda: self.learning.show_people(None))
        self._narrate()

    @property
    def page(self) -> Page:
        """The tab on show."""
        return list(self.pages.values())[self.tabs.currentIndex()]

    @property
    def is_at_rest(self) -> bool:
        """Whether nothing moves, and the tab on show has caught up with all that was asked."""
        is_done = self.playback.is_answered and self.tuner.is_settled
        return is_done and not self.playback.frame.moving and self.page.is_current

    def _lay_out(self) -> None:
        """Arrange the controls, the narration, the tabs with the side panel, and the transport."""
        notice = row(margin=2)
        notice.addSpacing(6)
        notice.addWidget(self.notice, 1)
        notice.addWidget(self.follow_button)
        notice.addWidget(button("✕", self._hide_notice, "quiet", "Dismiss"))
        # A notice takes the narration's place, so that nothing shifts when it comes and goes.
        self._notice_bar, self._message_area = framed(notice, "notice"), QStackedWidget()
        self._message_area.addWidget(self.narration)
        self._message_area.addWidget(self._notice_bar)
        self._message_area.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._fit_narration()
        top, message, bar = row(spacing=14), row(self.lag), row(self.tabs.bar, spacing=14)
        message.insertWidget(0, self._message_area, 1)
        top.addWidget(self.chooser, 2)
        top.addWidget(self.knobs, 3)
        top.addWidget(self.side_button)
        bar.addStretch(1)
        bar.addWidget(self.branches, 100)
        self._splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        self._splitter.addWidget(self.tabs)
        self._splitter.addWidget(self.side_panel)
        self._splitter.setStretchFactor(0, 1)
        self._splitter.setSizes([10_000, 330])
        layout = column(top, message, bar, spacing=4)
        layout.addWidget(self._splitter, 1)
        layout.addWidget(self.transport)
        layout.setContentsMargins(12, 6, 12, 6)
        self.setLayout(layout)

    def _restore_layout(self) -> None:
        """Restore the tab, the side panel and its width from the last time."""
        stored = QSettings()
        if state := stored.value("explore/splitter"):
            self._splitter.restoreState(state)
        self.tabs.setCurrentIndex(int(str(stored.value("explore/tab", 0, int))))
        self.side_button.setChecked(bool(stored.value("explore/side_panel", False, bool)))
        self._show_side_panel()

    def shut_down(self) -> None:
        """Remember the layout, and stop all work in the background."""
        stored = QSettings()
        stored.setValue("explore/splitter", self._splitter.saveState())
        stored.setValue("explore/tab", self.tabs.currentIndex())
        stored.setValue("explore/side_panel", self.side_button.isChecked())
        self.recorder.shut_down()
        self.document.replications.shut_down()
        self.playback.shut_down()
        for page in self.findChildren(Page):
            page.shut_down()

    def present(self, is_on: bool) -> None:
        """Hide the lesser buttons for presentation mode, or show them again.

        On entering it, a notice says how to leave.
        """
        for extra in self.chooser.extras:
            extra.setHidden(is_on)
        if is_on:
            self._inform("Press Escape to leave the presentation.")

    def can_close(self) -> bool:
        """Return True. The main window has the document offer to save, which takes a while."""
        return True

    def hideEvent(self, event: QHideEvent) -> None:
        """Pause the run when another view is shown, but not when the window is minimised."""
        if not event.spontaneous():  # a hidden run must not take the processor from the lab
            self.playback.do(Player.pause)

    def changeEvent(self, event: QEvent) -> None:
        """Fit the narration's height to a new font."""
        if event.type() == QEvent.Type.FontChange:
            QTimer.singleShot(0, self, self._fit_narration)

    def _fit_narration(self) -> None:
        """Give the narration the height of two lines."""
        self.narration.ensurePolished()
        self._message_area.setFixedHeight(2 * self.narration.fontMetrics().lineSpacing() + 2)

    def _show_side_panel(self) -> None:
        """Show or hide the side panel, as its button is pressed or not."""
        self.side_panel.setVisible(self.side_button.isChecked())

    def _show_unit(self, unit: Unit) -> None:
        """Open the side panel on a unit's weights."""
        self.side_panel.unit.choose(unit)
        self.show_in_side_panel(self.side_panel.unit)

    def show_in_side_panel(self, tab: QWidget | None) -> None:
        """Open the side panel at one of its tabs, or with None close it."""
        if tab:
            self.side_panel.setCurrentWidget(tab)
        self.side_button.setChecked(tab is not None)
        self._show_side_panel()

    def _show_lag(self) -> None:
        """Show "Behind" with the tab's moment, if the tab lags the run by more than 0.4 s.

        Otherwise that label is hidden.
        """
        frame, page, text = self.playback.frame, self.page, ""
        if page.follows_the_run and page.on_show:
            shown = page.on_show.selected
            moment = Moment.of(shown.recalling) if page.shows_recall else shown.moment
            since = shown.recalled_at if page.shows_recall else shown.taken_at
            if moment != frame.selected.moment and frame.selected.taken_at - since > _BLINK_SECONDS:
                text = f"Behind: {moment_text(moment, frame.axis.phases)}"
        self.lag.setText(text)
        self.lag.setVisible(bool(text))

    def _narrate(self) -> None:
        """Update the narration, and give advice if the run has met new trouble.

        Advice that was given on opening is hidden once the run moves.
        """
        self.narration.setText(narrate(frame := self.playback.frame))
        if self._is_opening_advice and frame.moving:
            self._hide_notice()
        if (trouble := advice.on_trouble(frame)) != self._trouble:
            self._trouble = trouble
            if trouble:
                self._advise(trouble)

    def _advise_on_opening(self) -> None:
        """Replace any notice with advice on the new run's trouble, or else on its simulation.

        If there is none to give, the narration is shown.
        """
        self._hide_notice()
        if found := self._trouble or advice.on_opening(self.playback.frame.simulation):
            self._advise(found)
            self._is_opening_advice = not (self._trouble or found.settings)

    def _hide_notice(self) -> None:
        """Show the narration in place of the notice."""
        self._is_opening_advice = False
        self._message_area.setCurrentWidget(self.narration)

    def _advise(self, given: Advice) -> None:
        """Show advice in place of the narration, with a button if it suggests settings."""
        self._advice, self._is_opening_advice = given, False
        self._notice_timer.stop()
        self.notice.setText(given.text)
        self.follow_button.setText(given.action)
        self.follow_button.setVisible(bool(given.settings))
        self._message_area.setCurrentWidget(self._notice_bar)

    def _follow_advice(self) -> None:
        """Start the run again with the settings that the advice suggests."""
        self.document.restart(
            self.playback.frame.simulation.seed, dict(self._advice.settings or {})
        )

    def _show_notice(self, text: str) -> None:
        """Show a notice that stays until it is dismissed."""
        self._advise(Advice(text))

    def _inform(self, text: str) -> None:
        """Show a notice for a few seconds."""
        self._show_notice(text)
        self._notice_timer.start()
