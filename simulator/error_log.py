"""The log of unexpected errors, which a user can send to the developers.

It says where in the code an error arose, and never what was being worked on. An exception's message
may quote an ID, an answer or the name of a file, so messages are left out.
"""

import errno
import faulthandler
import platform
import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import platformdirs

ADVICE = "To report this error, send the log, which holds no participant's data:"

# Each is called, in any thread, with a line about a new error. That line is for the screen alone.
listeners: list[Callable[[str], None]] = []

_CRASH_FRAME = re.compile(r'File ".*[\\/](.+)", line (\d+) in (\S+)')  # as faulthandler writes it
_recorded: set[str] = set()


def path() -> Path:
    """Return the error log's path, in the user's folder for logs."""
    return platformdirs.user_log_path("rsrn-lab", appauthor=False) / "error-log.txt"


def record_exception(error: BaseException) -> None:
    """Write to the log the type and the stack of an exception, and of those that led to it.

    The listeners are told, and they alone get its message.
    """
    chain: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in chain:
        chain.append(cause)
        cause = cause.__cause__ or cause.__context__
    record("\nwhich came from ".join(map(_describe, chain)), f"{type(error).__name__}: {error}")


def record_crash(what_happened: str, output: str) -> None:
    """Log that a process died, with the stack that `faulthandler` left among its output.

    The listeners are told `what_happened`.
    """
    frames = [f"  {file}:{line} in {name}" for file, line, name in _CRASH_FRAME.findall(output)]
    record("\n".join([what_happened, *frames]), what_happened)


def record(entry: str, for_the_screen: str) -> None:
    """Append a dated entry to the log file, and call each listener with `for_the_screen`.

    `entry` must hold no data of the user's. One that this process has already logged is not written
    again, and a failure to write is ignored.
    """
    if entry not in _recorded:  # an error in painting would come back with every frame
        _recorded.add(entry)
        heading = (
            f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC, RSRN Lab {version('rsrn-lab')}, "
            f"Python {platform.python_version()}, {platform.platform()}"
        )
        with suppress(OSError):  # a full disk must not hide the error itself
            path().parent.mkdir(parents=True, exist_ok=True)
            with path().open("a", encoding="utf-8", errors="backslashreplace") as log:
                log.write(f"{heading}\n{entry}\n\n")
    for listener in listeners:
        listener(for_the_screen)


@contextmanager
def watching_for_crashes() -> Iterator[None]:
    """Record the previous run's crash, if it had one, and prepare to note a crash of this run.

    A crash in compiled code ends Python at once, so only the next start can report it.
    """
    with ExitStack() as cleanup:
        with suppress(OSError):
            path().parent.mkdir(parents=True, exist_ok=True)
            notes = cleanup.enter_context(path().with_name("last-crash").open("a+b", buffering=0))
            notes.seek(0)
            if crash := notes.read().decode(errors="replace"):
                record_crash("RSRN Lab closed unexpectedly when it was last used.", crash)
            notes.truncate(0)
            cleanup.callback(notes.truncate, 0)  # Windows also notes faults that it recovers from
            faulthandler.enable(notes)
            cleanup.callback(faulthandler.disable)
        yield


def _describe(error: BaseException) -> str:
    """Return an error's type and stack for the log, innermost frame first.

    Its message may hold users' data, so only an import's message or a system error's code is kept.
    """
    name = type(error).__name__
    if isinstance(error, ImportError):  # whose message names only modules and libraries
        name += f": {error}".replace(str(Path.home()), "~")
    elif isinstance(error, OSError) and error.errno:
        name += f": {errno.errorcode.get(error.errno, error.errno)}"
    frames = [
        f"  {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_qualname}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return "\n".join([name, *reversed(frames)])
