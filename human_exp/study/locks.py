"""Keeping two processes apart. The system lets go of a lock when its process dies.

A session holds its log's lock throughout, and takes the study's only to begin. Anything else holds
the study's, and leaves alone a log that is locked.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from engine.errors import InputError
from human_exp.study import identifiers, transaction

FOLDER = ".locks"
_PATIENCE_SECONDS = 60


@contextmanager
def for_changing(study: Path) -> Iterator[None]:
    """Hold the study's lock for the block, after undoing any change that was cut short.

    It waits up to a minute for the lock, and then refuses.
    """
    with _holding(FileLock(study / FOLDER / "study.lock"), _PATIENCE_SECONDS, "The study is busy"):
        transaction.recover(study)
        yield


@contextmanager
def for_reading(study: Path) -> Iterator[None]:
    """Hold the study's lock for the block, unless the disk cannot be written.

    Taking the lock undoes any change that was cut short. On a disk that cannot be written, a study
    with such a change is refused.
    """
    with ExitStack() as stack:
        with suppress(OSError):
            if os.access(study, os.W_OK):
                stack.enter_context(for_changing(study))
        if transaction.is_cut_short(study):
            raise InputError(
                f"A change to {study} was cut short, and cannot be undone on this disk. "
                "Copy the folder to one that can be written."
            )
        yield


@contextmanager
def for_session(study: Path, log: Path, participant: str) -> Iterator[None]:
    """Hold the lock of one session's log for the block. Refuses if that session is running."""
    lock = _lock_of_log(study, log)
    with _holding(lock, 1, f"The session of {participant} is running"):
        try:
            yield
        finally:
            with suppress(OSError):
                Path(lock.lock_file).unlink()


def remove_unheld(study: Path) -> None:
    """Delete the sessions' lock files that nobody holds, since each is named after a hashed ID."""
    for path in (study / FOLDER).glob("*.lock"):
        if path.stem != "study":
            with suppress(OSError), FileLock(path).acquire(timeout=0):  # Timeout is an OSError
                path.unlink()


def is_running(study: Path, log: Path) -> bool:
    """Return whether some process holds the lock of this session's log."""
    lock = _lock_of_log(study, log)
    try:
        if Path(lock.lock_file).exists():
            lock.acquire(timeout=0)
            lock.release()
    except Timeout:
        return True
    except OSError:  # no session can run on a disk that cannot be written
        pass
    return False


def _lock_of_log(study: Path, log: Path) -> FileLock:
    """Return the lock of a session's log, without taking it."""
    name = identifiers.folded(f"{log.parent.name}/{log.name}").encode(errors="replace")
    return FileLock(study / FOLDER / f"{hashlib.sha256(name).hexdigest()[:16]}.lock")


@contextmanager
def _holding(lock: FileLock, seconds: float, busy: str) -> Iterator[None]:
    """Hold a lock for the block. Refuses with the message `busy` if it is taken for `seconds`."""
    try:
        holding = lock.acquire(timeout=seconds)
    except Timeout:
        raise InputError(f"{busy} in another window. Let that finish first.") from None
    with holding:
        yield
