"""The dialog for an unexpected error, since the window may have no terminal behind it."""

import sys
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMessageBox, QWidget

from simulator import error_log

_LONGEST_DESCRIPTION = 300


class ErrorDialog(QMessageBox):
    """It is not modal, so work can be saved even while an error keeps coming back."""

    error_arrived = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("RSRN Lab: unexpected error")
        self.setIcon(QMessageBox.Icon.Critical)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setModal(False)
        self.setDefaultButton(self.addButton(QMessageBox.StandardButton.Close))
        show_log = self.addButton("Show the log's folder", QMessageBox.ButtonRole.HelpRole)
        folder = QUrl.fromLocalFile(error_log.path().parent)
        show_log.clicked.connect(lambda: QDesktopServices.openUrl(folder))
        self.error_arrived.connect(self._show_error, Qt.ConnectionType.QueuedConnection)

    def _show_error(self, description: str) -> None:
        """Show the error and where the log is, unless the dialog is showing one already."""
        if not self.isVisible():  # the first error is usually the cause of those that follow
            description = textwrap.shorten(description, _LONGEST_DESCRIPTION, placeholder="…")
            self.setText(f"{description}\n\n{error_log.ADVICE}\n{error_log.path()}")
            self.show()


@contextmanager
def reporting_errors(window: QWidget) -> Iterator[None]:
    """Log and show every exception that nothing catches, in any thread, and any earlier crash."""
    listener = ErrorDialog(window).error_arrived.emit
    earlier_hooks = sys.excepthook, threading.excepthook

    def report(kind: type, error: BaseException | None, stack: TracebackType | None) -> None:
        """Print an uncaught exception as Python does, and add it to the error log."""
        if error is not None:
            sys.__excepthook__(kind, error, stack)
            error_log.record_exception(error)

    sys.excepthook = report
    threading.excepthook = lambda raised: report(*raised[:3])
    error_log.listeners.append(listener)
    try:
        with error_log.watching_for_crashes():
            yield
    finally:
        error_log.listeners.remove(listener)
        sys.excepthook, threading.excepthook = earlier_hooks
