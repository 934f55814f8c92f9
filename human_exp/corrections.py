"""Changes after the fact: withdrawing, renaming, abandoning a session, amending the protocol."""

import time
from pathlib import Path
from typing import Any

from human_exp import identifiers, records
from human_exp.errors import StudyError
from human_exp.event_log import EventLog, rescue_path
from human_exp.protocol_files import Script
from human_exp.sessions import Session
from human_exp.study import Study

OTHER_COPIES = "Merge this folder into its other copies to erase them too, and delete old exports."


def check_withdrawable(study: Study, participant: str, *, pilot: bool = False) -> None:
    if _files_of(study, participant, pilot):
        return
    if study.log_path(participant, pilot=True).exists():
        raise StudyError(f"{participant} is only a pilot. Add --pilot to delete that.")
    if study.ledger.has_withdrawn(participant):
        raise StudyError(f"{participant} has already been withdrawn.")
    raise StudyError(
        f"{study.folder} has no participant {participant}. Check the ID, or merge first."
    )


def withdraw(study: Study, participant: str, *, pilot: bool = False) -> None:
    """Deletes the participant's data for good. The ledger keeps a count, and bars its return.

    A pilot is not counted, and is not the same person as a participant who has the same ID.
    """
    check_withdrawable(study, participant, pilot=pilot)
    with study.lock(participant):
        log = study.session(participant, pilot=pilot)
        session = log.id if log else None
        if not pilot:
            study.enter("withdrawn", token=identifiers.token(participant), session=session)
        erase(study, participant, session, pilot=pilot)


def erase(study: Study, participant: str, session: str | None, *, pilot: bool = False) -> None:
    for path in _files_of(study, participant, pilot):
        path.unlink()
    if session:
        rescue_path(session).unlink(missing_ok=True)


def rename(study: Study, participant: str, new: str) -> None:
    """For a mistyped ID, or one that two computers gave to different people."""
    new = identifiers.checked(new)
    if records.is_known(study, new) or study.ledger.has_withdrawn(new):
        raise StudyError(f"The ID {new} is taken. Choose another.")
    with study.lock(participant), study.lock(new):
        _annotate(_existing(study, participant), "renamed", participant=new)
        move_files(study, participant, new)


def move_files(study: Study, participant: str, new: str) -> None:
    study.log_path(participant).rename(study.log_path(new))
    if (record := records.record_path(study, participant)).exists():
        record.rename(records.record_path(study, new))


def abandon(study: Study, participant: str) -> None:
    """Closes a session that will never be resumed. Its data stays, and its slot is refilled."""
    with study.lock(participant):
        session = _existing(study, participant)
        if not session.resumable:
            raise StudyError(f"The session of {session.participant} is already over.")
        _annotate(session, "abandoned")


def amend(study: Study, out: str | Path) -> Study:
    """Moves the edits of a frozen protocol into a new study, and puts the frozen files back."""
    frozen = study.ledger.frozen
    if not frozen:
        raise StudyError(f"The protocol of {study.folder} is not frozen yet. Just edit it.")
    edited = Script.read(study.folder)
    amended = Study.from_script(out, edited, study.computer)
    amended.enter("amends", hash=frozen.hash, differences=frozen.differences(edited))
    frozen.restore(study.folder)
    return amended


def _files_of(study: Study, participant: str, pilot: bool) -> list[Path]:
    paths = [study.log_path(participant, pilot=pilot)]
    paths += [] if pilot else [records.record_path(study, participant)]
    drafts = [path.with_suffix(".part") for path in paths]
    return [path for path in paths + drafts if path.exists()]


def _existing(study: Study, participant: str) -> Session:
    if not (session := study.session(participant)):
        raise StudyError(f"{study.folder} has no session of {participant}. Check the ID.")
    return session


def _annotate(session: Session, event: str, **fields: Any) -> None:
    log = EventLog(session.path)
    log.recover()
    log.add({"event": event, "t": log.events[-1]["t"], "at": round(time.time(), 1), **fields})
