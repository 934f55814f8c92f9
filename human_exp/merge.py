"""Joining the folders of several computers. Everything is checked before anything is written."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from human_exp import corrections, identifiers, journal, ledger, records
from human_exp.errors import StudyError
from human_exp.sessions import Session, read_session
from human_exp.study import Study


@dataclass
class Merged:
    added: int = 0
    extended: int = 0
    unchanged: int = 0
    erased: int = 0
    still_holding: list[Path] = field(default_factory=list)  # sources with withdrawn data

    def __str__(self) -> str:
        warnings = (
            f" {folder} still holds a withdrawn participant's data: merge into it to erase that."
            for folder in self.still_holding
        )
        return (
            f"{self.added} sessions added, {self.extended} extended, {self.unchanged} already "
            f"here, {self.erased} erased as withdrawn.{''.join(warnings)}"
        )


class _Copy(NamedTuple):
    study: Study
    session: Session


def merge(folder: str | Path, sources: Sequence[Study]) -> Merged:
    """Brings the sources' sessions, ledgers and records into `folder`, which may be new.

    The sources are not changed, and their pilots stay with them.
    """
    exists = Path(folder).exists() and any(Path(folder).iterdir())
    studies = [Study(folder), *sources] if exists else list(sources)
    _check_protocols(studies)
    ledgers = [study.ledger for study in studies]
    withdrawn = {session for record in ledgers for session in record.withdrawn_sessions}
    tokens = {token for record in ledgers for token in record.withdrawn_tokens}
    fullest = _fullest_copies(studies, withdrawn)
    _check_ids(fullest, tokens)
    for source in sources:
        if problems := records.read_records(source).problems:
            raise StudyError(problems[0])

    target = studies[0] if exists else Study.from_script(folder, sources[0].script)
    merged = Merged()
    with target.lock():
        for source in sources:
            for path in journal.files(source.folder / ledger.FOLDER):
                journal.include(target.folder / ledger.FOLDER / path.name, journal.read(path))
        for session in _withdrawn_logs(target, withdrawn):
            with target.lock(session.participant):
                corrections.erase(target, session.participant, session.id)
            merged.erased += 1
        _bring_logs(target, fullest, merged)
        for source in sources:
            barred = _withdrawn_logs(source, withdrawn)
            merged.still_holding += [source.folder] if barred else []
            _bring_records(target, source, fullest, barred, tokens)
        for path in journal.files(target.folder / records.FOLDER):
            if (key := records.owner(path)) and identifiers.token(key) in tokens:
                path.unlink()
    return merged


def _check_protocols(studies: list[Study]) -> None:
    first, script = studies[0], studies[0].script
    for other in studies[1:]:
        if differences := script.differences(other.script):
            raise StudyError(
                f"{first.folder} and {other.folder} have different protocols ({differences}). "
                "Analyse them as separate studies."
            )
        if first.synthetic != other.synthetic:
            dry, real = (first, other) if first.synthetic else (other, first)
            raise StudyError(
                f"{dry.folder} is a dry run and {real.folder} is not. Merge dry runs into one "
                "another, or into a folder that does not exist yet."
            )


def _fullest_copies(studies: list[Study], withdrawn: set[str]) -> dict[str, _Copy]:
    """Of each session, the copy that got furthest. Any other must be a beginning of it."""
    fullest: dict[str, _Copy] = {}
    for study in studies:
        for session in study.sessions():
            if session.id in withdrawn:
                continue
            known = fullest.setdefault(session.id, _Copy(study, session)).session
            if known is session or known.path.read_bytes() == session.path.read_bytes():
                continue
            ours, theirs = journal.read(known.path), journal.read(session.path)
            if not journal.agree(ours, theirs):
                raise StudyError(
                    f"The session of {session.participant} went on differently in {known.path} "
                    f"and {session.path}. Move away the one that should not count."
                )
            if len(theirs) > len(ours):
                fullest[session.id] = _Copy(study, session)
    return fullest


def _check_ids(fullest: dict[str, _Copy], withdrawn_tokens: set[str]) -> None:
    holders: dict[str, _Copy] = {}
    clashes = []
    for copy in fullest.values():
        name = copy.session.participant
        first = holders.setdefault(identifiers.key(name), copy)
        if first is not copy:
            clashes.append(f"{name} (in {first.study.folder} and {copy.study.folder})")
        elif identifiers.token(name) in withdrawn_tokens:
            clashes.append(f"{name} (in {copy.study.folder}, and withdrawn elsewhere)")
    if clashes:
        more = f" and {len(clashes) - 10} more" if clashes[10:] else ""
        raise StudyError(
            f"Different sessions have the same ID: {', '.join(clashes[:10])}{more}. "
            "Give one of each a new ID: rsrn study rename DIR ID NEW"
        )


def _withdrawn_logs(study: Study, withdrawn: set[str]) -> list[Session]:
    kept = {session.path for session in study.sessions() if session.id not in withdrawn}
    paths = journal.files(study.folder / "sessions")
    others = (read_session(path) for path in paths if path not in kept)
    return [session for session in others if session.id in withdrawn]


def _bring_logs(target: Study, fullest: dict[str, _Copy], merged: Merged) -> None:
    present = {session.id: session for session in target.sessions()}
    (target.folder / "sessions").mkdir(exist_ok=True)
    # Those present go first: one that was renamed frees its ID for a newcomer.
    for study, session in sorted(fullest.values(), key=lambda c: c.session.id not in present):
        if study is target:
            merged.unchanged += 1
        elif ours := present.get(session.id):
            with target.lock(ours.participant):
                known = len(journal.read(ours.path))
                journal.append(ours.path, journal.read(session.path)[known:])
                if ours.path.name != session.path.name:
                    corrections.move_files(target, ours.participant, session.participant)
            merged.extended += 1
        else:
            journal.append(target.log_path(session.participant), journal.read(session.path))
            merged.added += 1


def _bring_records(
    target: Study, source: Study, fullest: dict[str, _Copy], barred: list[Session], tokens: set[str]
) -> None:
    """A record follows its session, which may since have been renamed or withdrawn."""
    skipped = {identifiers.key(session.participant) for session in barred}
    names = {
        identifiers.key(session.participant): fullest[session.id].session.participant
        for session in source.sessions()
        if session.id in fullest
    }
    for path in journal.files(source.folder / records.FOLDER):
        key = records.owner(path)
        name = names.get(key, key)
        if key not in skipped and not (name and identifiers.token(name) in tokens):
            journal.include(records.record_path(target, name), journal.read(path))
