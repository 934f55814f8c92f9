"""Changes to several files that happen completely or not at all.

New files are made in a work folder, and then a plan. Old files move into the work folder, new ones
move out, and deleting the plan makes it final. Whoever finds a plan moves everything back.
"""

import hashlib
import json
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from engine.errors import InputError
from engine.files import atomic
from human_exp.randomness import new_identity

FOLDER = "unfinished-change"  # not hidden, so that it goes along when a study is copied by hand
_PLAN = "plan.json"


def commit(study: Path, writes: Mapping[Path, bytes | Path], deletions: Collection[Path]) -> None:
    """Write and delete files of a study, all or none. The caller must hold the study's lock.

    Each file in `writes` gets those bytes, or a copy of that file. A file is overwritten only if it
    is among the deletions too, and otherwise the change is refused.
    """
    if not (writes or deletions):
        return
    work = study / FOLDER
    work.mkdir(exist_ok=True)
    try:
        old = {new_identity(): path for path in deletions}
        new = {new_identity(): path for path in writes}
        digests = {name: _stage(work / name, writes[path]) for name, path in new.items()}
        plan = {
            "old": [[name, _within(study, path)] for name, path in old.items()],
            "new": [[name, _within(study, path), digests[name]] for name, path in new.items()],
        }
        atomic.write_text(work / _PLAN, json.dumps(plan))
        atomic.sync_folder(study)
        for name, path in old.items():
            path.rename(work / name)
        for name, path in new.items():
            if path.exists():
                raise InputError(f"{path} is in the way. See `rsrn study status`, or move it away.")
            path.parent.mkdir(parents=True, exist_ok=True)
            (work / name).rename(path)
        for folder in {study, work, *(path.parent for path in (*writes, *deletions))}:
            atomic.sync_folder(folder)
        (work / _PLAN).unlink()
        atomic.sync_folder(work)
    finally:
        recover(study)


def is_cut_short(study: Path) -> bool:
    """Return whether a change to the study was begun and neither finished nor undone."""
    return (study / FOLDER / _PLAN).exists()


def recover(study: Path) -> None:
    """Undo a change that was cut short, and remove the work folder. It is safe to repeat."""
    work = study / FOLDER
    if is_cut_short(study):
        old, new = _read_plan(study)
        for staged, path, digest in new:
            if not staged.exists() and path.is_file() and _digest(path.read_bytes()) == digest:
                path.rename(staged)
        for kept, path in old:
            if kept.exists():
                # A file that was put there since then is not ours to overwrite.
                kept.rename(path.with_stem(f"{path.stem} {kept.name}") if path.exists() else path)
        for folder in {path.parent for _, path in old}:
            atomic.sync_folder(folder)
        (work / _PLAN).unlink()
    if work.exists():
        shutil.rmtree(work, ignore_errors=True)


def _stage(path: Path, content: bytes | Path) -> str:
    """Write bytes or a copy of a file to a path in the work folder, and return their hash."""
    data = content if isinstance(content, bytes) else content.read_bytes()
    with path.open("wb") as file:
        file.write(data)
        atomic.sync(file)
    return _digest(data)


def _digest(data: bytes) -> str:
    """Return the SHA-256 hash of some bytes."""
    return hashlib.sha256(data).hexdigest()


def _within(study: Path, path: Path) -> str:
    """Return a path relative to the study's folder, with forward slashes."""
    return path.relative_to(study).as_posix()


def _read_plan(study: Path) -> tuple[list[tuple[Path, Path]], list[tuple[Path, Path, str]]]:
    """Return the old and the new files of an unfinished change, from its plan.json.

    An old file is (path in the work folder, real path), and a new one also has its hash. Refuses a
    plan that is damaged or points out of the study.
    """
    work = study / FOLDER

    def inside(folder: Path, name: str) -> Path:
        """Join a folder and a name, and raise `ValueError` if that leads out of the study."""
        if not (folder / name).resolve().is_relative_to(study.resolve()):
            raise ValueError
        return folder / name

    try:
        plan = json.loads((work / _PLAN).read_bytes())
        old = [(inside(work, name), inside(study, path)) for name, path in plan["old"]]
        new = [(inside(work, name), inside(study, path), sum_) for name, path, sum_ in plan["new"]]
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{work / _PLAN} is damaged. Restore the study from a copy.") from None
    return old, new
