"""An `rsrn` command in a process of its own, which can outlive the window."""

import sys
from pathlib import Path

from PySide6.QtCore import QObject, QProcess, QTemporaryDir, Signal


class Child(QProcess):
    ended = Signal(bool, str)  # whether it succeeded, and what it said

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        # Files, not pipes: writing to a pipe would fail once the window had gone.
        self._folder = QTemporaryDir()
        self._output = Path(self._folder.filePath("output"))
        self._errors = Path(self._folder.filePath("errors"))
        self.setStandardOutputFile(str(self._output))
        self.setStandardErrorFile(str(self._errors))
        self.setStandardInputFile(QProcess.nullDevice())
        self.finished.connect(self._report)
        self.errorOccurred.connect(self._report_failure_to_start)

    @property
    def running(self) -> bool:
        return self.state() != QProcess.ProcessState.NotRunning

    def run(self, arguments: list[str]) -> None:
        # Without -P, a file in the current folder could pass for one of Python's modules.
        self.start(sys.executable, ["-P", "-X", "utf8", "-m", "simulator", *arguments])

    def let_go(self) -> None:
        """Qt kills a process that it believes to be running when its QProcess is destroyed."""
        self.blockSignals(True)
        self.waitForStarted()
        self.setProcessState(QProcess.ProcessState.NotRunning)

    def _report(self, code: int, status: QProcess.ExitStatus) -> None:
        output, errors = (
            path.read_text(encoding="utf-8", errors="replace").strip()
            for path in (self._output, self._errors)
        )
        cause = errors.rpartition("\n")[2]
        if cause.startswith("rsrn: "):
            self.ended.emit(False, cause.removeprefix("rsrn: "))
        elif output:
            self.ended.emit(code == 0, output)
        else:
            self.ended.emit(False, f"The window closed unexpectedly. Start it again. {cause}")

    def _report_failure_to_start(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self.ended.emit(False, self.errorString())
