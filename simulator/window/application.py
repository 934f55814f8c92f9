"""Starting the application, and ending it."""

import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from simulator.window.main_window import MainWindow

# The player needs the interpreter for a moment between kernels, and must not wait long for it.
_THREAD_SWITCH_SECONDS = 0.0005


def application() -> QApplication:
    # PsychoPy installs PyQt6, which pyqtgraph and matplotlib would otherwise choose.
    os.environ |= {"PYQTGRAPH_QT_LIB": "PySide6", "QT_API": "pyside6"}
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    made = QApplication(["rsrn"])
    made.setOrganizationName("rsrn-lab")
    made.setApplicationName("rsrn-lab")
    made.setStyle("Fusion")
    return made


def run(file: Path | None = None) -> int:
    """Open the window, and return the exit status once it has closed."""
    app, window = application(), MainWindow()
    signal.signal(signal.SIGINT, lambda *_: app.exit(130))
    signal.signal(signal.SIGTERM, lambda *_: app.exit(143))
    awake = QTimer(window, interval=200)  # Python handles a signal only when it gets to run
    awake.timeout.connect(lambda: None)
    awake.start()
    if file:
        window.loaders["Explore"].when_loaded(lambda view: view.document.open_file(file))
    window.show()
    window.activateWindow()
    try:
        return app.exec()
    finally:
        window.shut_down()
