"""Opens the window from a menu entry or a double-clicked file, with no terminal behind it.

If the window cannot open, there is nothing to show a dialog with, so the error log is opened.
"""

import sys
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

from engine.batch import replace_missing_streams
from simulator import error_log

if TYPE_CHECKING:
    from PySide6.QtCore import QMessageLogContext, QtMsgType

_FAILED = "RSRN Lab could not go on. To report this, send this log."
_DISPLAY_CATEGORIES = "qt.qpa.plugin", "qt.qpa.xcb"  # Qt's other messages may name users' files
_display_warnings: list[str] = []


def main() -> int:
    """Run the window on any file given, and return its exit status.

    An exception is logged, the log is opened, and the exception is raised again.
    """
    replace_missing_streams()
    try:
        return _open_window(Path(sys.argv[1]).absolute() if sys.argv[1:] else None)
    except Exception as error:
        error_log.record_exception(error)
        _open_log()
        raise


def _open_window(file: Path | None) -> int:
    """Run the window with our handler of Qt's messages, and return its exit status."""
    from PySide6.QtCore import qInstallMessageHandler

    from simulator.window.application import run

    qInstallMessageHandler(_note_qt_message)
    try:
        return run(file)
    finally:
        qInstallMessageHandler(None)


def _note_qt_message(kind: "QtMsgType", context: "QMessageLogContext", message: str) -> None:
    """Keep Qt's warnings about the display. On a fatal message, log them all and open the log.

    Qt aborts the process after a fatal message, as when it cannot reach the display.
    """
    if context.category in _DISPLAY_CATEGORIES:
        _display_warnings.append(message)
    if kind == kind.QtFatalMsg:
        error_log.record("\n".join([*_display_warnings, message]), message)
        _open_log()


def _open_log() -> None:
    """Note the failure in the error log, and open the log for the user."""
    error_log.record(_FAILED, _FAILED)
    webbrowser.open(error_log.path().as_uri())


if __name__ == "__main__":
    sys.exit(main())
