"""Withdrawing a participant, which deletes their data for good."""

import re
from pathlib import Path

from engine.errors import InputError
from human_exp import json_lines, this_computer
from human_exp.json_lines import Entry
from human_exp.study import filing, identifiers, logs, traces, withdrawals
from human_exp.study.contents import Contents
from human_exp.study.study import Study

ELSEWHERE = (
    "Merge this folder into its other copies to erase them too. Backups, exports and the folders "
    "that `rsrn analyze` wrote hold their answers as well: delete those that lie outside this one."
)


def check_withdrawable(study: Study, participant: str, *, pilot: bool = False) -> None:
    with study.reading() as contents:
        _check(contents, participant, pilot)


def withdraw(study: Study, participant: str, *, pilot: bool = False) -> str:
    """Deletes a person's data from the folder, and returns what to tell the experimenter.

    The ledger keeps a count, and bars their return. A pilot is not counted, and is not the same
    person as a participant who has the same ID.
    """
    with study.changing() as contents:
        _check(contents, participant, pilot)
        if pilot:
            if log := contents.pilot(participant):
                this_computer.rescue_path(log.id).unlink(missing_ok=True)
            filing.save(contents, also_delete=traces.of_pilot(contents, participant))
            return f"Deleted the pilot of {participant}."
        contents.enter(study.computer, _withdrawing(contents, participant))
        follow_withdrawals(contents, study.computer)
        return " ".join([f"Withdrew {participant}.", *erase_and_save(contents), ELSEWHERE])


def tidy(study: Study) -> str:
    """Erases what has reappeared of those who withdrew, and files stray logs and records."""
    with study.changing() as contents:
        follow_withdrawals(contents, study.computer)
        return " ".join([f"Tidied {study.folder}.", *erase_and_save(contents)])


def keep(study: Study, participant: str, withdrawal: str) -> None:
    """States that this person is not the one whose withdrawal has that code."""
    if not re.fullmatch(f"[0-9a-f]{{{withdrawals.CODE_LENGTH}}}", code := withdrawal.lower()):
        raise InputError(
            f"{withdrawal!r:.40} is not a withdrawal's code. Copy it from the message."
        )
    with study.changing() as contents:
        contents.add([contents.person(participant).entry("kept", withdrawal=code)])
        filing.save(contents)


def follow_withdrawals(contents: Contents, computer: str) -> None:
    """Enters in the ledger what this copy knew of those who withdrew, before it is deleted."""
    found = contents.withdrawn.items()
    if news := [entry for person, match in found for entry in withdrawals.news(person, match)]:
        contents.enter(computer, news)


def erase_and_save(contents: Contents) -> list[str]:
    """Returns a line on each kind of file that was deleted or left, other than logs and records."""
    found = traces.of_withdrawn(contents)
    filing.save(contents, also_delete=found.ours)
    for withdrawal in contents.ledger.withdrawals:
        for session in filter(str.isalnum, withdrawal.identities | withdrawal.presumed):
            this_computer.rescue_path(session).unlink(missing_ok=True)
    lines = [f"Deleted too, as holding their data: {_listed(found.ours)}."] if found.ours else []
    return lines + _left_alone(found.others)


def reappeared(study: Study, contents: Contents) -> list[str]:
    """Lines that name every file that holds something of a withdrawn person."""
    found = traces.of_withdrawn(contents, study.read_marks)
    gone = {identity for person in contents.withdrawn for identity in person.identities}
    ours = [
        *(log.path for person in contents.withdrawn for log in contents.copies(person)),
        *(
            path
            for path, entries in contents.record_files.items()
            if any(entry["person"] in gone for entry in entries)
        ),
        *found.ours,
    ]
    line = (
        f"Data of a withdrawn participant has reappeared in {_listed(ours)}. Erase it: rsrn study "
        f"tidy {study.folder}"
    )
    return [line] * bool(ours) + _left_alone(found.others)


def _check(contents: Contents, participant: str, pilot: bool) -> None:
    identifiers.checked(participant)
    if pilot:
        if not traces.of_pilot(contents, participant):
            raise InputError(f"{contents.folder} has no pilot {participant}. Check the ID.")
    elif contents.find(participant) or _damaged_files(contents, participant):
        return
    elif contents.ledger.bars(participant):
        if not (contents.withdrawn or any(traces.of_withdrawn(contents))):
            raise InputError(f"{participant} has already been withdrawn, and nothing is left here.")
    elif contents.pilot(participant):
        raise InputError(f"{participant} is only a pilot. Add --pilot to delete that.")
    else:
        contents.person(participant)


def _withdrawing(contents: Contents, participant: str) -> list[Entry]:
    """The ledger's entry. A damaged file under their ID may still show which session was theirs."""
    damaged = _damaged_files(contents, participant)
    shown = {identity for path in damaged for identity in traces.read_marks(path).identities}
    owners = (person for person in contents.people if person.identities & shown)
    person, token = contents.find(participant) or next(owners, None), identifiers.token(participant)
    if person:
        entry = withdrawals.entry(person, token)
    elif contents.ledger.bars(participant):
        return []
    else:
        entry = json_lines.stamped("withdrawn", token=token, session=None)
    unowned = shown.intersection(contents.ledger.allocations) - contents.logs.keys()
    return [entry | {"session": entry["session"] or min(unowned, default=None)}]


def _damaged_files(contents: Contents, participant: str) -> list[Path]:
    return [
        path
        for path in contents.unreadable
        if path.parent.name != logs.PILOTS
        if identifiers.folded(identifiers.in_file_name(path) or "")
        == identifiers.folded(participant)
    ]


def _left_alone(paths: list[Path]) -> list[str]:
    line = f"A withdrawn participant's ID or data is in {_listed(paths)}. Look, and remove it."
    return [line] if paths else []


def _listed(paths: list[Path]) -> str:
    more = f" and {len(paths) - 20} more" if paths[20:] else ""
    return ", ".join(map(str, paths[:20])) + more
