"""New folders: they never hold earlier work, and are filled completely or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from engine.errors import InputError
from engine.files.atomic import sync_folder

_DRAFT, _FINISHED, _LOCK = ".unfinished", ".finished", ".unfinished.lock"
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", ".directory"}  # that file managers leave


def unused(folder: Path) -> Path:
    """Return this path if it does not exist, or else the first free one of name-2, name-3…."""
    names = (
        folder.with_name(f"{folder.name}-{number}") if number > 1 else folder for number in count(1)
    )
    return next(name for name in names if not name.exists())


def is_unused(folder: Path) -> bool:
    """Whether a folder is absent or empty.

    Files such as .DS_Store do not count, nor does a draft of `new_folder` that was cut short. A
    finished draft that was never moved into place is moved now, on disk, and counts as content.
    """
    if not folder.is_dir():
        return not folder.exists()
    if (folder / _FINISHED).is_dir():
        with _locked(folder):
            _publish(folder)
    names = {path.name for path in folder.iterdir() if not path.name.startswith("._")}
    return names <= {*_LITTER, _DRAFT, _LOCK}


def require_unused(folder: Path) -> None:
    """Raise `InputError` if the folder already has something in it."""
    if not is_unused(folder):
        raise InputError(
            f"{folder} already exists and is not empty, and nothing is overwritten. "
            "Choose a new folder."
        )


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a draft folder to fill. Its contents move into `folder` if the block succeeds.

    Otherwise they are deleted. Raises `InputError` unless `folder` is absent or empty, or if
    another program is writing it. The draft lies within `folder`, which may be a drive or the
    current directory.
    """
    require_unused(folder)
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / _DRAFT
    try:
        with _locked(folder):
            require_unused(folder)  # another process may have filled it meanwhile
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                yield draft
                draft.rename(folder / _FINISHED)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            _publish(folder)
    finally:
        if not existed and not any(folder.iterdir()):
            folder.rmdir()


def destination(folder: Path) -> Path:
    """Return where a path within a draft of `new_folder` will end up. Any other is unchanged."""
    return Path(*(part for part in folder.parts if part != _DRAFT))


def _publish(folder: Path) -> None:
    """Move the contents of a finished draft up into the folder.

    Subfolders go first, so that they are there by the time the file that identifies the folder is.
    """
    finished = folder / _FINISHED
    for path in sorted(finished.iterdir(), key=Path.is_file):
        path.rename(folder / path.name)
    finished.rmdir()
    sync_folder(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Hold a lock on the folder. Raise `InputError` if another program has it."""
    from filelock import FileLock, Timeout  # slow to import, and help should answer at once

    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another program is writing {folder}. Let that finish first.") from None
    try:
        with lock:
            yield
    finally:
        with suppress(OSError):
            (folder / _LOCK).unlink()
