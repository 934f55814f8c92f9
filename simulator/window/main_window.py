"""The main window: its views, its menus, and what it remembers."""

from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QActionGroup, QCloseEvent, QGuiApplication, QShortcut
from PySide6.QtWidgets import QMainWindow, QMessageBox, QStackedWidget, QStatusBar, QTabBar

from simulator.child import Child
from simulator.widgets import theme
from simulator.widgets.parts import button, column, framed, label, row
from simulator.window.loaders import ViewLoader, load_analysis, load_explore, load_lab
from simulator.window.tour import Tour

if TYPE_CHECKING:
    from simulator.explore.view import ExploreView

_USUAL_SIZE, _ROOM_FOR_FRAME = QSize(1500, 920), QSize(16, 48)
_LINES_AT_USUAL_TYPE = 640  # of pixels
_MESSAGE_MILLISECONDS = 20_000
_STARTING = "Starting the engine…\nThe very first time, it takes some seconds to compile."


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self._is_shut_down = self._may_lose_run = False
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
        self.tour = Tour(self.loaders, self.visit)
        self.tour_button = button("Take the tour", self.tour.begin, "quiet", "Two minutes (F1)")
        present = button(
            "Present", self._toggle_presenting, "quiet", "Full screen and large type (F11)"
        )

        header = row(
            label("RSRN Lab", "heading"), self._tabs, None, present, self.tour_button, spacing=20
        )
        header.setContentsMargins(12, 0, 12, 0)
        self._header = framed(header, "bar")
        whole = column(self._header, self.tour, spacing=0)
        whole.addWidget(self._stack, 1)
        self.setCentralWidget(framed(whole, ""))
        self._manual = Child(self)
        self._manual.ended.connect(lambda _, said: self._say(said))
        self._make_menus()
        self.loaders["Explore"].loaded.connect(self._adopt_explore)
        self.setWindowTitle("RSRN Lab")
        self.resize(_USUAL_SIZE)
        if geometry := QSettings().value("geometry"):
            self.restoreGeometry(geometry)
        self.resize(self.size().boundedTo(self.screen().availableSize() - _ROOM_FOR_FRAME))

    @property
    def explore(self) -> "ExploreView | None":
        return self.loaders["Explore"].view

    def visit(self, name: str) -> None:
        self._tabs.setCurrentIndex(list(self.loaders).index(name))

    def set_theme(self, name: str, remember: bool = True) -> None:
        theme.apply(theme.THEMES.get(name, theme.LIGHT), self._zoom)
        if remember:
            QSettings().setValue("theme", name)

    def present(self, is_on: bool) -> None:
        """Full screen, in type that grows with the screen."""
        self._zoom = max(1.25, self.screen().size().height() / _LINES_AT_USUAL_TYPE) if is_on else 1
        self._presenting.setChecked(is_on)
        self._leave.setEnabled(is_on)
        self._header.setHidden(is_on)
        # A hidden menu bar would take its keys with it.
        self.menuBar().setMaximumHeight(0 if is_on else self.maximumHeight())
        theme.apply(theme.current(), self._zoom)
        full = Qt.WindowState.WindowFullScreen
        self.setWindowState(self.windowState() | full if is_on else self.windowState() & ~full)
        self.loaders["Explore"].when_loaded(lambda view: view.present(is_on))

    def _toggle_presenting(self) -> None:
        self.present(self._zoom == 1)

    def _make_menus(self) -> None:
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
        help_.addAction("&About", self._about)

    def _adopt_explore(self) -> None:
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
        explore.document.changed.connect(self._show_title)
        self.tour.shown.connect(explore.narration.setHidden)
        self._enable_menus()
        self._show_title()

    def _enable_menus(self) -> None:
        for action in self._explores_actions:
            action.setEnabled(self._stack.currentWidget() is self.loaders["Explore"])

    def _show_title(self) -> None:
        if explore := self.explore:
            document = explore.document
            name = document.path.name if document.path else explore.playback.frame.simulation.name
            self.setWindowTitle(f"{name}{' (unsaved)' * document.is_unsaved} - RSRN Lab")

    def _open_manual(self) -> None:
        if not self._manual.running:
            self._say("Preparing the manual, which will open in your browser…")
            self._manual.run(["manual"])

    def _say(self, text: str) -> None:
        """In a status bar that is there only while it has something to say."""
        bar = QStatusBar()
        self.setStatusBar(bar)
        bar.showMessage(text, _MESSAGE_MILLISECONDS)
        bar.messageChanged.connect(bar.hide)

    def _about(self) -> None:
        QMessageBox.about(
            self,
            "About RSRN Lab",
            f"RSRN Lab {version('rsrn-lab')}, free software under the GNU GPL.\n\n"
            "The model is that of Ans, Rousset, French & Musca (2004) and of French, Ans & "
            "Rousset (2001).",
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._is_shut_down:
            return
        event.ignore()
        if self.explore and self.explore.document.is_unsaved and not self._may_lose_run:
            self.explore.document.unless_lost(lambda: QTimer.singleShot(0, self._close_anyway))
        elif all(loader.can_close() for loader in self.loaders.values()):
            event.accept()
            self.shut_down()

    def _close_anyway(self) -> None:
        self._may_lose_run = True
        self.close()
        self._may_lose_run = False

    def shut_down(self) -> None:
        """End every thread and process, and remember the layout."""
        if not self._is_shut_down:
            self._is_shut_down = True
            if self._zoom != 1:
                self.present(False)
            QSettings().setValue("geometry", self.saveGeometry())
            self.hide()
            self._manual.let_go()
            for loader in self.loaders.values():
                loader.shut_down()


def _system_theme() -> str:
    return "dark" if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
