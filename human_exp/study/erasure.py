"""Withdrawing a participant, which deletes their data for good."""

import re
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
        """Plan to erase everyone who withdrew. The ledger first learns what is here of them."""
        news = [withdrawals.news(person, known) for person, known in contents.withdrawn.items()]
        if any(news):
            contents.enter(computer, [entry for entries in news for entry in entries])
        return cls(
            contents,
            traces.of_withdrawn(contents),
            _filed_of_withdrawn(contents),
            {identity for person in contents.withdrawn for identity in person.identities},
            {name for person in contents.withdrawn for name in person.ids},
        )

    def carry_out(self, *, outside: bool) -> str:
        """Delete the files, those outside the study only if asked, and say what was done."""
        contents, found = self.contents, self.found
        filing.check_not_running(contents, self.filed)
        left = {path for path in _provenance_last(found.outside) if not (outside and _delete(path))}
        pending = {
            key for key, files in found.reached.items() if files & left or files & found.suspect
        }
        report = [
            *_section(
                "These hold their data, and could not be deleted"
                if outside
                else "These hold their data too, and lie outside the study. To delete them, run "
                f"`rsrn study tidy {contents.folder}`",
                left,
            ),
            *self._left_alone(),
            *_section("Deleted, as holding their data", self._to_delete - left),
        ]
        # This computer remembers an output that is out of reach, in case its disk comes back.
        for key in {*found.reached, *(place.output.id for place in found.out_of_reach)} - pending:
            contents.output_places.pop(key, None)
        filing.save(contents, also_delete=found.inside, with_output_places=True)
        for key in found.reached.keys() - pending:
            _delete(outputs.place_file(this_computer.outputs_folder(), key))
        gone = (identity for known in contents.ledger.withdrawals for identity in known.identities)
        for identity in filter(str.isalnum, {*gone, *self.leaving}):
            _delete(this_computer.rescue_path(identity))
        locks.remove_unheld(contents.folder)
        _remove_emptied(found.inside | found.outside, contents.folder)
        return "\n".join(report)

    def preview(self) -> str:
        return "\n".join([*_section("This deletes", self._to_delete), *self._left_alone()])

    @property
    def _to_delete(self) -> set[Path]:
        return self.filed | self.found.inside | self.found.outside

    def _left_alone(self) -> list[str]:
        found, contents = self.found, self.contents
        lines = _section("These show their ID or data. Look, and remove it", found.suspect)
        codes = set(map(export_code, self.leaving))
        lines += _list(
            "These outputs hold their data, but are on another computer or disk, or were moved or "
            "deleted. Delete any that still exist",
            [
                f"{place.folder} (written on {place.computer})"
                for place in found.out_of_reach
                if place.output.id in contents.output_places
                or not codes.isdisjoint(place.output.people or ())
            ],
        )
        if not self.names:  # the rest was said when they were erased
            return lines
        lines += _section(
            "RSRN Lab cannot vouch for these, not knowing whose data they hold. Check them",
            found.unknown,
        )
        lines += _list(
            "These were made from tables of your own in the study's folder. Check them",
            [str(place.folder) for place in found.from_own_tables],
        )
        lines += _list(
            "These are studies of their own. If the person took part there, withdraw them there",
            [str(folder) for folder in found.other_studies],
        )
        pilots = {log.path for name in self.names if (log := contents.pilot(name))}
        lines += _section(
            "A pilot has their ID. Withdraw it if it is theirs", pilots - found.inside
        )
        return lines + _list(
            f"Their ID is in these notes. To blank it out: rsrn study redact {contents.folder} ID",
            mentions(contents, self.names),
        )


def preview(study: Study, participant: str, *, pilot: bool = False) -> str:
    """List what `withdraw` would delete and what it would leave, for the lab to confirm."""
    with study.reading() as contents:
        return _plan(contents, study.computer, participant, pilot).preview()


def withdraw(study: Study, participant: str, *, pilot: bool = False) -> str:
    """Delete a person's data, with every output that holds it, and say what was done and left.

    The ledger keeps a count, and bars their return. A pilot is not counted, and is not the same
    person as a participant who has the same ID.
    """
    with study.changing() as contents:
        report = _plan(contents, study.computer, participant, pilot).carry_out(outside=True)
    if pilot:
        return f"Deleted the pilot of {participant}.\n{report}"
    return "\n".join(filter(None, [f"Withdrew {participant}.", report, _ELSEWHERE]))


def preview_outside(study: Study) -> str:
    """List the files outside the study's folder that `tidy` can delete. Empty if there are none."""
    with study.reading() as contents:
        outside = traces.of_withdrawn(contents).outside
    return "\n".join(_section("Data of someone who withdrew lies outside the study, in", outside))


def tidy(study: Study, *, outside: bool = False) -> str:
    """Erase what has reappeared of those who withdrew, and file stray logs and records.

    Outputs that lie outside the study's folder are deleted only with `outside`.
    """
    with study.changing() as contents:
        report = Erasure.of_withdrawn(contents, study.computer).carry_out(outside=outside)
    return f"Tidied {study.folder}.\n{report}".strip()


def keep(study: Study, participant: str, withdrawal: str = "") -> None:
    """State that the person with this ID is not someone who withdrew.

    Parameters
    ----------
    study : Study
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
        if not (code or contents.find(participant)) and contents.ledger.bars(participant):
            contents.add([records.derived("named", new_identity(), 0, participant=participant)])
        person = contents.person(participant)
        in_doubt = (known.code for known in contents.ledger.withdrawals if known.may_be_of(person))
        if not (codes := [code] if code else list(in_doubt)):
            raise InputError(f"Nothing in {study.folder} suggests that {participant} withdrew.")
        contents.add([entry for code in codes for entry in person.keeping(code)])
        filing.save(contents)


def reappeared(contents: Contents) -> list[str]:
    """Lines that name every file that holds something of a withdrawn person."""
    found, lines = traces.of_withdrawn(contents), []
    if ours := _filed_of_withdrawn(contents) | found.inside | found.outside:
        lines.append(
            f"Data of a withdrawn participant has reappeared in {', '.join(_listing(ours))}. "
            f"Erase it: rsrn study tidy {contents.folder}"
        )
    if found.suspect:
        names = ", ".join(_listing(found.suspect))
        lines.append(
            f"A withdrawn participant's ID or data may be in {names}. Look, and remove it."
        )
    return lines


def _plan(contents: Contents, computer: str, participant: str, pilot: bool) -> Erasure:
    identifiers.checked(participant)
    damaged = _damaged_files(contents, participant, pilot)
    shown = {identity for path in damaged for identity in read_marks(path).identities}
    if pilot:
        log = contents.pilot(participant)
        if not (log or damaged):
            raise InputError(f"{contents.folder} has no pilot {participant}. Check the ID.")
        identities = {log.id} if log else shown - _of_others(contents)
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
    others = _of_others(contents) - erasure.leaving
    filed = {path for path in damaged if others.isdisjoint(read_marks(path).identities)}
    erasure.found.inside |= filed
    erasure.found.suspect -= filed
    erasure.found.unknown -= filed
    erasure.names.add(participant)
    return erasure


def _enter_withdrawal(
    contents: Contents, computer: str, participant: str, damaged: list[Path], shown: set[str]
) -> bool:
    """Return whether it is a new one. A damaged file may still show which session was theirs."""
    owners = (person for person in contents.people if person.identities & shown)
    token = identifiers.token(participant)
    unowned = shown.intersection(contents.ledger.allocations) - contents.logs.keys()
    if person := contents.find(participant) or next(owners, None):
        entry = withdrawals.entry(person, token)
    elif contents.ledger.bars(participant) and not unowned:
        return False
    elif damaged:
        entry = json_lines.stamped("withdrawn", token=token, session=None)
    elif contents.pilot(participant):
        raise InputError(f"{participant} is only a pilot. Add --pilot to delete that.")
    else:
        raise contents.no_such_person(participant)
    contents.enter(computer, [entry | {"session": entry["session"] or min(unowned, default=None)}])
    return True


def _of_others(contents: Contents) -> set[str]:
    """The identities of the sessions, pilots and records that are not withdrawn."""
    gone = {identity for known in contents.ledger.withdrawals for identity in known.identities}
    present = {identity for person in contents.people for identity in person.identities}
    return present | {log.id for log in contents.pilots} | contents.ledger.allocations.keys() - gone


def _damaged_files(contents: Contents, participant: str, pilot: bool) -> list[Path]:
    """The unreadable files that stand where this ID's log and record belong."""
    return [
        path
        for path in contents.unreadable
        if (path.parent.name == logs.PILOTS) == pilot
        and identifiers.folded(path.name) == identifiers.file_name(participant)
    ]


def _filed_of_withdrawn(contents: Contents) -> set[Path]:
    gone = {identity for person in contents.withdrawn for identity in person.identities}
    paths = {log.path for person in contents.withdrawn for log in contents.copies(person)}
    for path, entries in contents.record_files.items():
        if any(entry["person"] in gone for entry in entries):
            paths.add(path)
    return {path for path in paths if path.parent.parent == contents.folder}


def _provenance_last(paths: set[Path]) -> list[Path]:
    """After a kill, it must still be there to list the rest."""
    return sorted(paths, key=lambda path: (path.name == outputs.PROVENANCE, path))


def _delete(path: Path) -> bool:
    try:
        path.unlink(missing_ok=True)
    except OSError:
        return False
    return True


def _remove_emptied(deleted: set[Path], study: Path) -> None:
    """Remove the folders of the outputs that are gone, so that they can be written again."""
    roots = {path.parent for path in deleted if path.name == outputs.PROVENANCE}
    folders = {f for path in deleted for f in path.parents if any(map(f.is_relative_to, roots))}
    for folder in sorted(folders, reverse=True):
        if folder.resolve() not in (Path.cwd(), study.resolve()):
            with suppress(OSError):  # it has other files
                folder.rmdir()


def _section(heading: str, paths: set[Path]) -> list[str]:
    return _list(heading, _listing(paths))


def _list(heading: str, items: list[str]) -> list[str]:
    return [f"{heading}:", *(f"  {item}" for item in items)] if items else []


def _listing(paths: Iterable[Path]) -> list[str]:
    """Every path, except that very many in one folder, or in a .git, are given as that folder."""
    by_folder: dict[Path, list[Path]] = {}
    for path in sorted(paths):
        folder = next((each for each in path.parents if each.name == ".git"), path.parent)
        by_folder.setdefault(folder, []).append(path)
    names = []
    for folder, files in by_folder.items():
        if len(files) > _MOST_FILES_LISTED or folder.name == ".git":
            names.append(f"{folder} ({counted(len(files), 'file')})")
        else:
            names += map(str, files)
    return names
