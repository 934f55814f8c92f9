"""Files that are whole or absent, whatever happens while they are written."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

# What network shares, virtual machines' shared folders and WSL answer when asked to sync a folder.
_NOT_OFFERED = {errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EBADF, errno.EACCES, errno.EPERM}


@contextmanager
def replacing(path: Path, mode: str = "wb", **options: Any) -> Iterator[IO[Any]]:
    """Yield an open temporary file, which replaces `path` once it is whole and on disk.

    If the `with` block raises an error, `path` is left as it was. `mode` and `options` are those of
    `open`.
    """
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open(mode, **options) as file:
            yield file
            sync(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def write_text(path: Path, text: str) -> None:
    """Write a text file in UTF-8, whole or not at all."""
    with replacing(path, "w", encoding="utf-8") as file:
        file.write(text)


def sync(file: IO[Any]) -> None:
    """Flush an open file to disk, so that what was written would survive a power cut."""
    file.flush()
    _sync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Flush a folder's list of names to disk, where the system and the disk can do that."""
    if sys.platform == "win32":  # which cannot open a folder
        return
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _NOT_OFFERED:
            raise


def _sync(descriptor: int) -> None:
    """Flush a file descriptor to disk, and on a Mac through the drive's own cache too."""
    os.fsync(descriptor)
    if sys.platform == "darwin":  # where fsync stops at the drive's own cache
        import fcntl

        with suppress(OSError):  # network drives do not offer it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
