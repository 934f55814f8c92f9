"""Folders for results, which never hold earlier ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from engine.errors import InputError


def unused(folder: Path) -> Path:
    """This name, or else the first free one of name-2, name-3 and so on."""
    names = (folder.with_name(f"{folder.name}-{n}") if n > 1 else folder for n in count(1))
    return next(name for name in names if not name.exists())


def require_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty, and nothing is overwritten. Choose a new folder.")


@contextmanager
def results_folder(folder: Path) -> Iterator[Path]:
    """Made before the work, so that a bad place is refused at once. If left empty it goes again."""
    require_unused(folder)
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=existed)
    try:
        yield folder
    finally:
        if not existed and not any(folder.iterdir()):
            folder.rmdir()
