"""Starting the application, and ending it."""

import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from simulator.window.error_dialog import reporting_errors
from simulator.window.main_window import MainWindow

# The player needs the interpreter for a moment between kernels, and must not wait long for it.
_THREAD_SWITCH_SECONDS = 0.0005


class Application(QApplication):
    """The Qt application. It emits `file_given` when the system asks it to open a file."""

    file_given = Signal(Path)

    def event(self, event: QEvent) -> bool:
        """Handle an event. Emit `file_given` if the system asks for a file to be opened."""
        if isinstance(event, QFileOpenEvent):  # how a Mac passes a file that was double-clicked
            self.file_given.emit(Path(event.file()))
        return super().event(event)


def application() -> Application:
    """Make the Qt application, with its names, icon and style.

    It also points the plotting libraries at PySide6, and sets Python's interval between threads.
    """
    # pip installs PsychoPy with PyQt6, which pyqtgraph and matplotlib would otherwise choose.
    os.environ |= {"PYQTGRAPH_QT_LIB": "PySide6", "QT_API": "pyside6"}
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    made = Application(["rsrn"])
    made.setOrganizationName("rsrn-lab")
    made.setApplicationName("rsrn-lab")
    made.setDesktopFileName("rsrn-lab")  # by which Wayland finds the menu entry and its icon
    made.setWindowIcon(QIcon(str(Path(__file__).with_name("icon.svg"))))
    made.setStyle("Fusion")
    return made


def run(file: Path | None = None) -> int:
    """Open the window, on a file if one is given, and return the exit status once it has closed.

    Meanwhile uncaught errors are logged and shown. Ctrl-C and SIGTERM end it with status 130 and
    143.
    """
    app, window = application(), MainWindow()
    signal.signal(signal.SIGINT, lambda *_: app.exit(130))
    signal.signal(signal.SIGTERM, lambda *_: app.exit(143))
    awake = QTimer(window, interval=200)  # Python handles a signal only when it gets to run
    awake.timeout.connect(lambda: None)
    awake.start()
    app.file_given.connect(window.open_file)
    if file:
        window.open_file(file)
    window.show()
    window.activateWindow()
    with reporting_errors(window):
        try:
            return app.exec()
        finally:
            window.shut_down()
