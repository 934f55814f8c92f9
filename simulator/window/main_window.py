"""The main window: its views, its menus, and what it remembers."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QActionGroup, QCloseEvent, QDesktopServices, QGuiApplication, QShortcut
from PySide6.QtWidgets import (
    QMainWindow,
    QSizePolicy,
    QStackedWidget,
    QStatusBar,
    QTabBar,
)

from engine.errors import InputError
from simulator.exercises import built_in_exercises
from simulator.widgets import files, theme
from simulator.widgets.parts import button, column, framed, label, row
from simulator.window.loaders import ViewLoader, load_analysis, load_explore, load_lab
from simulator.window.tour import Tour

if TYPE_CHECKING:
    from simulator.exercises.bar import ExerciseBar
    from simulator.explore.view import ExploreView

_USUAL_SIZE, _ROOM_FOR_FRAME = QSize(1500, 920), QSize(16, 48)
_SCREEN_HEIGHT_AT_USUAL_TYPE = 640  # pixels. In a presentation, type grows with the screen
_MESSAGE_MILLISECONDS = 20_000
_STARTING = "Starting the engine…\nThe very first time, it takes some seconds to compile."


class MainWindow(QMainWindow):
    """The window, with the views Explore, Lab and Analysis, the menus and the tour."""

    def __init__(self) -> None:
        super().__init__()
        self._is_shut_down = self._may_close = False
        self._zoom = 1.0
        self.set_theme(str(QSettings().value("theme", _system_theme())), remember=False)
        self.loaders = {
            "Explore": ViewLoader(load_explore, _STARTING),
            "Lab": ViewLoader(load_lab, "Opening the lab…"),
            "Analysis": ViewLoader(load_analysis, "Opening the analysis…"),
        }
        self._tabs, self._stack = QTabBar(expanding=False), QStackedWidget()
        for name, loader in self.loaders.items():
            self._tabs.addTab(name)
            self._stack.addWidget(loader)
        self._tabs.currentChanged.connect(self._stack.setCurrentIndex)
        self.tour = Tour(self.loaders, self.visit, self._tabs)
        self._exercise_bar: ExerciseBar | None = None
        self.tour_button = button("Take the tour", self.tour.begin, "quiet", "Two minutes (F1)")
        present = button(
            "Present", self._toggle_presenting, "quiet", "Full screen and large type (F11)"
        )

        self._subject = label(role="strong")
        self._subject.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._subject.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        header = row(
            label("RSRN Lab", "heading"), self._tabs, present, self.tour_button, spacing=20
        )
        header.insertWidget(2, self._subject, 1)
        header.setContentsMargins(12, 0, 12, 0)
        self._header = framed(header, "bar")
        self._whole = whole = column(self._header, self.tour, spacing=0)
        whole.addWidget(self._stack, 1)
        self.setCentralWidget(central := framed(whole, ""))
        # A click anywhere else leaves a box, so that a number typed in it takes effect.
        central.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._make_menus()
        self.loaders["Explore"].loaded.connect(self._connect_explore)
        self._unseen: dict[str, Path] = {}  # a study that the other view has opened, by view
        self.loaders["Lab"].loaded.connect(self._connect_lab)
        self.loaders["Analysis"].loaded.connect(self._connect_analysis)
        self._tabs.currentChanged.connect(self._share_study)
        self.setWindowTitle("RSRN Lab")
        self.resize(_USUAL_SIZE)
        if geometry := QSettings().value("geometry"):
            self.restoreGeometry(geometry)
        self.resize(self.size().boundedTo(self.screen().availableSize() - _ROOM_FOR_FRAME))

    @property
    def explore(self) -> "ExploreView | None":
        """The Explore view, or None until it has been loaded."""
        return self.loaders["Explore"].view

    @property
    def exercise_bar(self) -> "ExerciseBar":
        """The bar for exercises. It is made when first needed, once Explore has been loaded."""
        from simulator.exercises.bar import ExerciseBar

        if self._exercise_bar is None:
            self._exercise_bar = ExerciseBar(
                self.loaders["Explore"].view, partial(self.visit, "Explore")
            )
            self._whole.insertWidget(1, self._exercise_bar)
        return self._exercise_bar

    def open_file(self, path: Path) -> None:
        """Open a study's folder in Lab, or anything else in Explore, once that view has loaded."""
        if (path / "protocol.toml").is_file():  # importing Study here would slow the start
            self.visit("Lab")
            self.loaders["Lab"].when_loaded(lambda view: view.open_study(path))
            return
        self.visit("Explore")
        self.loaders["Explore"].when_loaded(lambda view: view.document.open_file(path))

    def begin_exercise(self, path: Path) -> None:
        """End any tour, and begin the exercise in this file once Explore is loaded."""
        self.tour.end()
        self.visit("Explore")
        self.loaders["Explore"].when_loaded(lambda _: self.exercise_bar.begin(path))

    def _choose_exercise(self) -> None:
        """Ask for an exercise's file, and begin it."""
        if path := files.to_open(self, "Open an exercise", {"Exercise": "toml"}):
            self.begin_exercise(path)

    def visit(self, name: str) -> None:
        """Show the view with this name: "Explore", "Lab" or "Analysis"."""
        self._tabs.setCurrentIndex(list(self.loaders).index(name))

    def set_theme(self, name: str, remember: bool = True) -> None:
        """Apply the theme "light" or "dark", and by default remember it for the next time."""
        theme.apply(theme.THEMES.get(name, theme.LIGHT), self._zoom)
        if remember:
            QSettings().setValue("theme", name)

    def present(self, is_on: bool) -> None:
        """Turn presentation mode on or off: full screen, in type that grows with the screen."""
        self._zoom = (
            max(1.25, self.screen().size().height() / _SCREEN_HEIGHT_AT_USUAL_TYPE) if is_on else 1
        )
        self._presenting.setChecked(is_on)
        self._leave.setEnabled(is_on)
        self._header.setHidden(is_on)
        # A hidden menu bar would take its keys with it.
        self.menuBar().setMaximumHeight(0 if is_on else self.maximumHeight())
        theme.apply(theme.current(), self._zoom)
        full = Qt.WindowState.WindowFullScreen
        self.setWindowState(self.windowState() | full if is_on else self.windowState() & ~full)
        if self.explore:
            self.explore.present(is_on)

    def _toggle_presenting(self) -> None:
        """Turn presentation mode on or off."""
        self.present(self._zoom == 1)

    def _make_menus(self) -> None:
        """Make the menus File, Run, View and Help, without the entries that Explore adds."""
        bar = self.menuBar()
        self._file, self._run, view, help_ = map(bar.addMenu, ("&File", "&Run", "&View", "&Help"))
        self._view = view
        self._quit = self._file.addAction("&Quit", "Ctrl+Q", self.close)
        for number, name in enumerate(self.loaders, 1):
            view.addAction(name, f"Ctrl+{number}", partial(self.visit, name))
        view.addSeparator()
        self._presenting = view.addAction("&Presentation mode", "F11", self._toggle_presenting)
        self._presenting.setCheckable(True)
        self._leave = QShortcut(Qt.Key.Key_Escape, self, lambda: self.present(False))
        self._leave.setEnabled(False)
        themes = QActionGroup(self)
        for name in theme.THEMES:
            action = view.addAction(f"{name.capitalize()} theme", partial(self.set_theme, name))
            action.setCheckable(True)
            action.setChecked(name == theme.current().name)
            themes.addAction(action)
        view.addSeparator()
        help_.addAction("&Manual", self._open_manual)
        help_.addAction("Take the &tour", "F1", self.tour.begin)
        exercises = help_.addMenu("&Exercises")
        for number, (title, path) in enumerate(built_in_exercises().items(), 1):
            exercises.addAction(f"&{number} {title}", partial(self.begin_exercise, path))
        exercises.addSeparator()
        exercises.addAction("&Open an exercise…", self._choose_exercise)
        help_.addAction("&About", self._about)

    def _connect_explore(self) -> None:
        """Add Explore's entries to the menus, and have the title follow its document.

        If presentation mode is on already, Explore enters it.
        """
        from simulator.explore import menus

        explore = self.loaders["Explore"].view
        self._file.removeAction(self._quit)
        others = self._view.actions()
        menus.fill_file_menu(self._file, explore)
        menus.fill_run_menu(self._run, explore)
        menus.fill_view_menu(self._view, explore)
        entries = (
            action for menu in (self._file, self._run, self._view) for action in menu.actions()
        )
        self._explores_actions = [action for action in entries if action not in others]
        self._file.addAction(self._quit)
        self._tabs.currentChanged.connect(self._enable_menus)
        self._tabs.currentChanged.connect(self._show_title)
        explore.document.changed.connect(self._show_title)
        self._enable_menus()
        self._show_title()
        if self._presenting.isChecked():
            explore.present(True)

    def _connect_lab(self) -> None:
        """Have the Analysis view follow the study that is open in Lab."""
        self.loaders["Lab"].view.study_changed.connect(partial(self._offer_study, "Analysis"))
        self._share_study()

    def _connect_analysis(self) -> None:
        """Have the Lab view follow the study that is open in Analysis."""
        self.loaders["Analysis"].view.study_opened.connect(partial(self._offer_study, "Lab"))
        self._share_study()

    def _offer_study(self, view: str, folder: Path) -> None:
        """Have the named view open this study when it is next visited, unless it is on show now."""
        if not self.loaders[view].isVisible():
            self._unseen[view] = folder

    def _share_study(self) -> None:
        """Open in the view on show any study that the other has opened, unless a session runs."""
        name, lab = self._tabs.tabText(self._tabs.currentIndex()), self.loaders["Lab"].view
        is_testing = lab is not None and lab.child.running  # nothing may disturb a session's timing
        if (view := self.loaders[name].view) and name in self._unseen and not is_testing:
            view.follow(self._unseen.pop(name))

    def _enable_menus(self) -> None:
        """Enable Explore's menu entries only while Explore is on show."""
        for action in self._explores_actions:
            action.setEnabled(self._stack.currentWidget() is self.loaders["Explore"])

    def _show_title(self) -> None:
        """Title the window with the view, or in Explore with the run and whether it is saved."""
        view = self._tabs.tabText(self._tabs.currentIndex())
        if view != "Explore":
            self.setWindowTitle(f"{view} - RSRN Lab")
            self._subject.setText("")
        elif explore := self.explore:
            document = explore.document
            simulation = explore.playback.frame.simulation
            self._subject.setText(simulation.title or simulation.name)
            name = document.path.name if document.path else simulation.name
            if document.is_unsaved:
                name += " (unsaved)"
            self.setWindowTitle(f"{name} - RSRN Lab")

    def _open_manual(self) -> None:
        """Serve the manual on this computer and open it in the browser, or say why that failed."""
        from simulator import manual

        try:
            address = manual.serve(manual.site_folder())
        except InputError as error:
            self._say(str(error))
            return
        self._say(f"The manual is at {address} while RSRN Lab is open.")
        QDesktopServices.openUrl(address)

    def _say(self, text: str) -> None:
        """Show a message for a while, in a status bar that is hidden again afterwards."""
        bar = QStatusBar()
        self.setStatusBar(bar)
        bar.showMessage(text, _MESSAGE_MILLISECONDS)
        bar.messageChanged.connect(bar.hide)

    def _about(self) -> None:
        """Open the About dialog."""
        from simulator.window.about import AboutDialog

        dialog = AboutDialog(self)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Offer to save any unsaved work, and close if every view agrees."""
        if self._is_shut_down:
            return
        event.ignore()
        if self._has_unsaved_work and not self._may_close:
            self._guard_work(lambda: QTimer.singleShot(0, self, self._close_anyway))
        elif all(loader.can_close() for loader in self.loaders.values()):
            event.accept()
            self.shut_down()

    @property
    def _has_unsaved_work(self) -> bool:
        """Whether an exercise's answers, the run or its replications are unsaved."""
        parts = self._exercise_bar, self.explore and self.explore.document
        return any(part.is_unsaved for part in parts if part)

    def _guard_work(self, proceed: Callable[[], object]) -> None:
        """Offer to save the answers to an exercise, and then the run with its replications.

        Call `proceed` unless the user cancels.
        """
        if self.explore:
            proceed = partial(self.explore.document.after_offering_to_save, proceed)
        if self._exercise_bar:
            proceed = partial(self._exercise_bar.after_offering_to_save, proceed)
        proceed()

    def _close_anyway(self) -> None:
        """Close without offering to save again."""
        self._may_close = True
        self.close()
        self._may_close = False

    def shut_down(self) -> None:
        """Hide the window, remember its geometry, and shut every view down.

        A lab session that is running goes on by itself. A second call does nothing.
        """
        if not self._is_shut_down:
            self._is_shut_down = True
            if self._zoom != 1:
                self.present(False)
            QSettings().setValue("geometry", self.saveGeometry())
            self.hide()
            for loader in self.loaders.values():
                loader.shut_down()


def _system_theme() -> str:
    """Return "dark" or "light", as the system's colour scheme is."""
    return "dark" if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
