"""An `rsrn` command in a process of its own, which can outlive the window."""

import sys
from pathlib import Path

from PySide6.QtCore import QObject, QProcess, QTemporaryDir, Signal

from simulator import error_log


class Child(QProcess):
    """Runs one `rsrn` command at a time in another process, and emits `ended` with its outcome."""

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
        """Whether the process is starting or running."""
        return self.state() != QProcess.ProcessState.NotRunning

    def run(self, arguments: list[str]) -> None:
        """Start `rsrn` with these arguments in a new Python process."""
        # Without -P, a file in the current folder could pass for one of Python's modules.
        python_options = ["-P", "-X", "utf8", "-X", "faulthandler"]
        self.start(sys.executable, [*python_options, "-m", "simulator", *arguments])

    def detach(self) -> None:
        """Detach the process, so that it runs on after this object is gone. No signal follows.

        Qt kills a process that it believes to be running when its QProcess is destroyed.
        """
        self.blockSignals(True)
        self.waitForStarted()
        self.setProcessState(QProcess.ProcessState.NotRunning)

    def _report(self, code: int, status: QProcess.ExitStatus) -> None:
        """Emit `ended` with whether the process succeeded, and with its output or its refusal.

        If it crashed or printed nothing, that is written to the error log, and the message says
        that the window closed unexpectedly.
        """
        output, errors = (
            path.read_text(encoding="utf-8", errors="replace").strip()
            for path in (self._output, self._errors)
        )
        cause = errors.rpartition("\n")[2]
        has_crashed = status == QProcess.ExitStatus.CrashExit or cause.startswith(error_log.ADVICE)
        if cause.startswith("rsrn: "):
            self.ended.emit(False, cause.removeprefix("rsrn: "))
        elif output and not has_crashed:
            self.ended.emit(code == 0, output)
        else:
            error_log.record_crash(f"The session's window ended with status {code}.", errors)
            traceback, is_exception, _ = errors.partition(f"\n{error_log.ADVICE}")
            exception = traceback.rpartition("\n")[2] if is_exception else ""
            said = f"{output}\nThe window closed unexpectedly. Start it again. {exception}"
            self.ended.emit(False, said.strip())

    def _report_failure_to_start(self, error: QProcess.ProcessError) -> None:
        """Emit `ended` with Qt's message if the process could not be started."""
        if error == QProcess.ProcessError.FailedToStart:
            self.ended.emit(False, self.errorString())
