"""Work done off the main thread, with progress, cancelling and a clean shut-down."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from engine.errors import InputError
from simulator.disk_errors import disk_error

USERS_MISTAKES = (InputError, OSError)
_POLL_MILLISECONDS = 15


def explain(error: BaseException) -> str:
    """Return an error as one line for the user.

    An error that is no mistake of the user's starts "Something went wrong".
    """
    if isinstance(error, OSError):
        return disk_error(error)
    return str(error) if isinstance(error, USERS_MISTAKES) else f"Something went wrong: {error!r}"


class Job:
    """What background work is given: a `stop` event to watch, and `progress` to report to.

    The work must not touch a widget.
    """

    def __init__(self) -> None:
        self.stop = threading.Event()
        self.reported: tuple[int, int] | None = None

    def progress(self, done: int, total: int) -> None:
        """Record how much is done, for the task to pass on in the main thread."""
        self.reported = done, total


class Task(QObject):
    """Does one piece of work at a time. Every signal is emitted in the main thread."""

    progressed = Signal(int, int)
    succeeded = Signal(object)
    failed = Signal(str)
    busy_changed = Signal(bool)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="rsrn-task")
        self._job = Job()
        self._future: Future | None = None
        self._closed = False
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)

    @property
    def busy(self) -> bool:
        """Whether work has been started whose outcome has not yet been signalled."""
        return self._future is not None

    def start(self, work: Callable[[Job], Any]) -> None:
        """Run `work` in the background with a new `Job`, and emit `busy_changed`.

        Earlier work is asked to stop, and its result is dropped. After `shut_down`, it does
        nothing.
        """
        if self._closed:
            return
        self._drop_work()
        self._job = Job()
        self._future = self._thread.submit(work, self._job)
        self._timer.start()
        self.busy_changed.emit(True)

    def cancel(self) -> None:
        """Ask the work to stop. What it then returns still arrives through `succeeded`."""
        self._job.stop.set()

    def abandon(self) -> None:
        """Ask the work to stop, drop its result, and emit `busy_changed`."""
        self._drop_work()
        self.busy_changed.emit(False)

    def shut_down(self) -> None:
        """Cancel, and wait for the thread to end. No signal follows."""
        self._closed, self._future = True, None
        self.cancel()
        self._timer.stop()
        self._thread.shutdown(cancel_futures=True)

    def _drop_work(self) -> None:
        """Ask any work to stop, and stop waiting for its outcome."""
        self.cancel()
        if self._future:
            self._future.cancel()
        self._future = None
        self._timer.stop()

    def _poll(self) -> None:
        """Emit the work's progress and, at its end, `busy_changed` and `succeeded` or `failed`.

        An exception that is no mistake of the user's is then raised again.
        """
        future = self._future
        if self._job.reported:
            self.progressed.emit(*self._job.reported)
        if future is None or not future.done():
            return
        self._future = None
        self._timer.stop()
        self.busy_changed.emit(False)
        if (error := future.exception()) is None:
            self.succeeded.emit(future.result())
            return
        self.failed.emit(explain(error))
        if not isinstance(error, USERS_MISTAKES):
            raise error  # a fault of ours, so its traceback is wanted
