"""Withdrawing a participant, which deletes their data for good."""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import InputError
from engine.words import counted
from human_exp import json_lines, this_computer
from human_exp.randomness import new_identity
from human_exp.session.results import export_code
from human_exp.study import filing, identifiers, locks, logs, outputs, records, traces, withdrawals
from human_exp.study.contents import Contents
from human_exp.study.marks import read_marks
from human_exp.study.mentions import mentions
from human_exp.study.people import identities_of
from human_exp.study.study import Study
from human_exp.study.traces import Traces

_ELSEWHERE = (
    "Merge this folder into its other copies to erase them there too. Backups, and copies that you "
    "made elsewhere of what `rsrn analyze` or an export wrote, are for you to delete."
)
_MOST_FILES_LISTED = 50  # of one folder


@dataclass
class Erasure:
    """What a withdrawal deletes, and what it leaves for the lab to look at."""

    contents: Contents
    found: Traces
    filed: set[Path] = field(default_factory=set)  # their logs and records
    leaving: set[str] = field(default_factory=set)  # the identities of those who are erased now
    names: set[str] = field(default_factory=set)  # every ID that those have had

    @classmethod
    def of_withdrawn(cls, contents: Contents, computer: str) -> "Erasure":
        """Plan the deletion of all that is left of everyone who withdrew.

        Nothing is written yet. Any IDs or identities of theirs that the ledger lacks are first
        added to it in memory.
        """
        updates = [
            withdrawals.entries_for_new_ids(person, known)
            for person, known in contents.withdrawn.items()
        ]
        if any(updates):
            contents.add_to_ledger(computer, [entry for entries in updates for entry in entries])
        return cls(
            contents,
            traces.of_withdrawn(contents),
            _logs_and_records_of_withdrawn(contents),
            identities_of(contents.withdrawn),
            {name for person in contents.withdrawn for name in person.ids},
        )

    def carry_out(self, *, outside: bool) -> str:
        """Delete the planned files, save the study's contents, and return a report.

        Files `outside` the study's folder are deleted only if asked, and otherwise listed. This
        computer's rescue copies of their logs go too, and its unfinished fits if anyone is erased
        now. Refuses if one of their sessions is still running.
        """
        contents, found = self.contents, self.found
        filing.check_not_running(contents, self.filed)
        left = set(found.outside)
        if outside:
            left = {path for path in _provenance_last(left) if not _delete(path)}
            heading = "These hold their data, and could not be deleted"
        else:
            heading = (
                "These hold their data too, and lie outside the study. To delete them, run "
                f"`rsrn study tidy {contents.folder}`"
            )
        pending = {
            key for key, files in found.reached.items() if files & left or files & found.suspect
        }
        report = [
            *_file_lines(heading, left),
            *self._left_alone(),
            *_file_lines("Deleted, as holding their data", self._to_delete - left),
        ]
        # This computer remembers an output that is out of reach, in case its disk comes back.
        for key in {*found.reached, *(place.output.id for place in found.out_of_reach)} - pending:
            contents.output_places.pop(key, None)
        filing.save(contents, also_delete=found.inside, with_output_places=True)
        for key in found.reached.keys() - pending:
            _delete(outputs.place_file(this_computer.outputs_folder(), key))
        for identity in filter(str.isalnum, contents.ledger.withdrawn_identities | self.leaving):
            _delete(this_computer.rescue_path(identity))
        if self.leaving:  # an unfinished fit does not say whose answers it was made from
            shutil.rmtree(this_computer.unfinished_fits_folder(), ignore_errors=True)
        locks.remove_unheld(contents.folder)
        _remove_emptied(found.inside | found.outside, contents.folder)
        return "\n".join(report)

    def preview(self) -> str:
        """Return, as text, the files that `carry_out` would delete and those left to the lab."""
        return "\n".join([*_file_lines("This deletes", self._to_delete), *self._left_alone()])

    @property
    def _to_delete(self) -> set[Path]:
        """All the files to delete, in the study's folder and outside it."""
        return self.filed | self.found.inside | self.found.outside

    def _left_alone(self) -> list[str]:
        """Return the report's lines on files and notes that the lab must look at itself."""
        found, contents = self.found, self.contents
        lines = _file_lines("These show their ID or data. Look, and remove it", found.suspect)
        codes = set(map(export_code, self.leaving))
        lines += _lines(
            "These outputs hold their data, but are on another computer or disk, or were moved or "
            "deleted. Delete any that still exist",
            [
                f"{place.folder} (written on {place.computer})"
                for place in found.out_of_reach
                if place.output.id in contents.output_places
                or not codes.isdisjoint(place.output.people or ())
            ],
        )
        if not self.names:  # nobody is erased now, and the rest was reported when they were
            return lines
        lines += _file_lines(
            "RSRN Lab cannot vouch for these, not knowing whose data they hold. Check them",
            found.unknown,
        )
        lines += _lines(
            "These were made from tables of your own in the study's folder. Check them",
            [str(place.folder) for place in found.from_own_tables],
        )
        lines += _lines(
            "These are studies of their own. If the person took part there, withdraw them there",
            [str(folder) for folder in found.other_studies],
        )
        pilots = {log.path for name in self.names if (log := contents.pilot(name))}
        lines += _file_lines(
            "A pilot has their ID. Withdraw it if it is theirs", pilots - found.inside
        )
        return lines + _lines(
            f"Their ID is in these notes. To blank it out: rsrn study redact {contents.folder} ID",
            mentions(contents, self.names),
        )


def preview(study: Study, participant: str, *, pilot: bool = False) -> str:
    """Return, as text, what `withdraw` would delete and would leave. Nothing is changed."""
    with study.reading() as contents:
        return _plan_withdrawal(contents, study.computer, participant, pilot).preview()


def withdraw(study: Study, participant: str, *, pilot: bool = False) -> str:
    """Delete a person's data for good, with every export and analysis that holds it.

    It asks for no confirmation. The study keeps a count, and no merge brings the person back.
    Refuses an unknown ID, and a session that is running.

    Parameters
    ----------
    study : Study
        The study that has the person.
    participant : str
        The ID.
    pilot : bool
        Whether to delete the pilot of this ID instead. A pilot is not counted.

    Returns
    -------
    str
        A list of what was deleted, and of what is left for the lab to look at.
    """
    with study.changing() as contents:
        report = _plan_withdrawal(contents, study.computer, participant, pilot).carry_out(
            outside=True
        )
    if pilot:
        return f"Deleted the pilot of {participant}.\n{report}"
    return "\n".join(filter(None, [f"Withdrew {participant}.", report, _ELSEWHERE]))


def preview_outside(study: Study) -> str:
    """Return, as text, the files outside the study that hold withdrawn people's data, or ""."""
    with study.reading() as contents:
        outside = traces.of_withdrawn(contents).outside
    return "\n".join(
        _file_lines("Data of someone who withdrew lies outside the study, in", outside)
    )


def tidy(study: Study, *, outside: bool = False) -> str:
    """Delete what has reappeared of those who withdrew, and return a report.

    Stray logs and records are also filed under their IDs. Outputs that lie outside the study's
    folder are deleted only with `outside`.
    """
    with study.changing() as contents:
        report = Erasure.of_withdrawn(contents, study.computer).carry_out(outside=outside)
    return f"Tidied {study.folder}.\n{report}".strip()


def keep(study: Study, participant: str, withdrawal: str = "") -> None:
    """Record that the person with this ID is not someone who withdrew.

    A new ID that was refused as withdrawn is added to the study. Refuses a malformed code and,
    without a code, a person whom nothing suggests to have withdrawn.

    Parameters
    ----------
    study : Study
        The copy of the study that has the person.
    participant : str
        An ID in the study, or a new one that was refused as withdrawn.
    withdrawal : str, optional
        A withdrawal's code, which is needed where this copy has not heard of it yet.
    """
    participant, code = identifiers.checked(participant), withdrawal.lower()
    if code and not re.fullmatch(f"[0-9a-f]{{{withdrawals.CODE_LENGTH}}}", code):
        raise InputError(
            f"{withdrawal!r:.40} is not a withdrawal's code. Copy it from the message."
        )
    with study.changing() as contents:
        if not (code or contents.find(participant)) and contents.ledger.is_withdrawn_id(
            participant
        ):
            contents.add([records.derived("named", new_identity(), 0, participant=participant)])
        person = contents.person(participant)
        in_doubt = (known.code for known in contents.ledger.withdrawals if known.may_be_of(person))
        if not (codes := [code] if code else list(in_doubt)):
            raise InputError(f"Nothing in {study.folder} suggests that {participant} withdrew.")
        contents.add([entry for code in codes for entry in person.keep_entries(code)])
        filing.save(contents)


def reappeared(contents: Contents) -> list[str]:
    """Return a warning on any files that hold withdrawn people's data, and one on any that may."""
    found, lines = traces.of_withdrawn(contents), []
    if ours := _logs_and_records_of_withdrawn(contents) | found.inside | found.outside:
        lines.append(
            f"Data of a withdrawn participant has reappeared in {', '.join(_path_names(ours))}. "
            f"Erase it: rsrn study tidy {contents.folder}"
        )
    if found.suspect:
        names = ", ".join(_path_names(found.suspect))
        lines.append(
            f"A withdrawn participant's ID or data may be in {names}. Look, and remove it."
        )
    return lines


def _plan_withdrawal(contents: Contents, computer: str, participant: str, pilot: bool) -> Erasure:
    """Return what withdrawing a participant or a pilot would delete, without writing anything.

    A participant's withdrawal is added to the contents in memory. Refuses an unknown pilot, and
    someone who has withdrawn and left nothing to delete.
    """
    identifiers.checked(participant)
    damaged = _damaged_files(contents, participant, pilot)
    shown = {identity for path in damaged for identity in read_marks(path).identities}
    if pilot:
        log = contents.pilot(participant)
        if not (log or damaged):
            raise InputError(f"{contents.folder} has no pilot {participant}. Check the ID.")
        identities = {log.id} if log else shown - _identities_not_withdrawn(contents)
        erasure = Erasure(contents, traces.of_pilot(contents, identities), leaving=identities)
    else:
        is_new = _enter_withdrawal(contents, computer, participant, damaged, shown)
        erasure = Erasure.of_withdrawn(contents, computer)
        found = erasure.found
        if not (
            is_new or damaged or erasure.filed or found.inside or found.outside or found.suspect
        ):
            raise InputError(f"{participant} has already been withdrawn, and nothing is left here.")
    # A damaged file may show no identity. It is theirs by the place where the study filed it.
    others = _identities_not_withdrawn(contents) - erasure.leaving
    filed = {path for path in damaged if others.isdisjoint(read_marks(path).identities)}
    erasure.found.inside |= filed
    erasure.found.suspect -= filed
    erasure.found.unknown -= filed
    erasure.names.add(participant)
    return erasure


def _enter_withdrawal(
    contents: Contents, computer: str, participant: str, damaged: list[Path], shown: set[str]
) -> bool:
    """Add a withdrawal to the ledger in memory and return True, or False if the ID has one.

    `shown` are the identities in the ID's `damaged` files, which may tell whose session it was.
    Refuses an ID that is unknown, or is only a pilot's.
    """
    owners = (person for person in contents.people if person.identities & shown)
    token = identifiers.token(participant)
    unowned = shown.intersection(contents.ledger.allocations) - contents.logs.keys()
    if person := contents.find(participant) or next(owners, None):
        entry = withdrawals.entry(person, token)
    elif contents.ledger.is_withdrawn_id(participant) and not unowned:
        return False
    elif damaged:
        entry = json_lines.stamped("withdrawn", token=token, session=None)
    elif contents.pilot(participant):
        raise InputError(f"{participant} is only a pilot. Add --pilot to delete that.")
    else:
        raise contents.no_such_person(participant)
    contents.add_to_ledger(
        computer, [entry | {"session": entry["session"] or min(unowned, default=None)}]
    )
    return True


def _identities_not_withdrawn(contents: Contents) -> set[str]:
    """Return the identities of all the sessions, pilots and records that are not withdrawn."""
    pilots = {log.id for log in contents.pilots}
    allocated = contents.ledger.allocations.keys() - contents.ledger.withdrawn_identities
    return identities_of(contents.people) | pilots | allocated


def _damaged_files(contents: Contents, participant: str, pilot: bool) -> list[Path]:
    """Return the unreadable files that have the name of this ID's log or record."""
    return [
        path
        for path in contents.unreadable
        if (path.parent.name == logs.PILOTS) == pilot
        and identifiers.folded(path.name) == identifiers.file_name(participant)
    ]


def _logs_and_records_of_withdrawn(contents: Contents) -> set[Path]:
    """Return the logs and records in this study's folder that belong to people who withdrew."""
    gone = identities_of(contents.withdrawn)
    paths = {log.path for person in contents.withdrawn for log in contents.copies(person)}
    for path, entries in contents.record_files.items():
        if any(entry["person"] in gone for entry in entries):
            paths.add(path)
    return {path for path in paths if path.parent.parent == contents.folder}


def _provenance_last(paths: set[Path]) -> list[Path]:
    """Sort files to delete so that provenance.json comes last, to list the rest after a crash."""
    return sorted(paths, key=lambda path: (path.name == outputs.PROVENANCE, path))


def _delete(path: Path) -> bool:
    """Delete a file if it exists, and return False if that fails."""
    try:
        path.unlink(missing_ok=True)
    except OSError:
        return False
    return True


def _remove_emptied(deleted: set[Path], study: Path) -> None:
    """Remove the empty folders of outputs whose files were `deleted`, so that they can be reused.

    The study's folder and the current directory are kept.
    """
    roots = {path.parent for path in deleted if path.name == outputs.PROVENANCE}
    parents = {folder for path in deleted for folder in path.parents}
    folders = {folder for folder in parents if any(map(folder.is_relative_to, roots))}
    for folder in sorted(folders, reverse=True):
        if folder.resolve() not in (Path.cwd(), study.resolve()):
            with suppress(OSError):  # it has other files
                folder.rmdir()


def _file_lines(heading: str, paths: set[Path]) -> list[str]:
    """Return a heading with the files under it as lines of a report, or none without files."""
    return _lines(heading, _path_names(paths))


def _lines(heading: str, items: list[str]) -> list[str]:
    """Return a heading with the items under it as lines of a report, or none without items."""
    return [f"{heading}:", *(f"  {item}" for item in items)] if items else []


def _path_names(paths: Iterable[Path]) -> list[str]:
    """Return each path as text, but very many in one folder, or those in a .git, as that folder."""
    by_folder: dict[Path, list[Path]] = {}
    for path in sorted(paths):
        folder = next((parent for parent in path.parents if parent.name == ".git"), path.parent)
        by_folder.setdefault(folder, []).append(path)
    names = []
    for folder, files in by_folder.items():
        if len(files) > _MOST_FILES_LISTED or folder.name == ".git":
            names.append(f"{folder} ({counted(len(files), 'file')})")
        else:
            names += map(str, files)
    return names
