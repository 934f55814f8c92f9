"""Finding what is left of a withdrawn person, in a study's folder and wherever its outputs went.

A file is deleted only if an identity shows that it is theirs: it is a copy of their log or record,
or part of an output that holds their data and can be made again. Any other file is only named.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import InputError
from human_exp import this_computer
from human_exp.protocol.script import PROTOCOL
from human_exp.session.results import export_code
from human_exp.study import codebook, identifiers, ledger, locks, logs, outputs, records
from human_exp.study.contents import Contents
from human_exp.study.logs import FileCache
from human_exp.study.marks import read_marks
from human_exp.study.outputs import Output, OutputPlace
from human_exp.study.people import identities_of

_PERSONAL_IN_AN_EXPORT = "data/*_data.csv", "study.xlsx", "identities-do-not-share.xlsx"
_marks_of, _digest_of = FileCache(read_marks), FileCache(outputs.digest)


@dataclass
class Traces:
    """What a search found, apart from the logs and records that `filing` deals with."""

    inside: set[Path] = field(default_factory=set)  # to delete, in the study's folder
    outside: set[Path] = field(default_factory=set)  # to delete, elsewhere
    suspect: set[Path] = field(default_factory=set)  # show their identity or ID, but are the user's
    unknown: set[Path] = field(default_factory=set)  # not written by us, so they may hold anything
    other_studies: list[Path] = field(default_factory=list)
    out_of_reach: list[OutputPlace] = field(default_factory=list)
    from_own_tables: list[OutputPlace] = field(default_factory=list)  # their people are unknown
    reached: dict[str, set[Path]] = field(default_factory=dict)  # the files of each output, by id


def of_withdrawn(contents: Contents) -> Traces:
    """Search the study's folder and its outputs for what is left of everyone who withdrew.

    Nothing is deleted. The files are returned by what should become of them.
    """
    if not contents.ledger.withdrawals:
        return Traces()
    identities = contents.ledger.withdrawn_identities - identities_of(contents.people)
    identities |= identities_of(contents.withdrawn)
    tokens = {token for withdrawal in contents.ledger.withdrawals for token in withdrawal.tokens}
    return _Search(contents, identities, tokens).found


def of_pilot(contents: Contents, identities: set[str]) -> Traces:
    """Search the study's folder and its outputs for files of the pilot with these identities."""
    return _Search(contents, identities, set()).found


class _Search:
    """A search for the files that have some identities, or an ID that fits one of the tokens."""

    def __init__(self, contents: Contents, identities: set[str], tokens: set[str]) -> None:
        """Search the study's folder and its outputs elsewhere, and put the results in `found`."""
        self.found = Traces()
        self._contents = contents
        self._identities, self._tokens = identities, tokens
        self._codes = set(map(export_code, identities))
        self._ids_in_use = set(contents.holders)
        self._present = identities_of(contents.people)
        self._vouched_for = _written_by_the_study(contents) | {
            log.path for log in contents.pilots if log.id not in identities
        }
        self._ids_in_use |= {identifiers.folded(log.participants[-1]) for log in contents.pilots}
        self._search_folder()
        self._search_elsewhere()

    def _search_folder(self) -> None:
        """Classify each file under the study's folder in `found`: to delete, suspect or unknown.

        Harmless files are left out, and folders that are studies of their own are noted.
        """
        study, found = self._contents.folder, self.found
        for name, subfolders, names in os.walk(study):
            folder = Path(name)
            if folder != study and _is_study(folder, subfolders):
                found.other_studies.append(folder)
            if folder == study or folder in found.other_studies:
                subfolders[:] = set(subfolders) - {locks.FOLDER, outputs.FOLDER}
            subfolders.sort()
            is_ours = not any(folder.is_relative_to(other) for other in found.other_studies)
            if outputs.PROVENANCE in names:
                self._classify_outputs(folder, found.inside)
            elif codebook.DESCRIPTION in names:
                self._classify_earlier_export(folder)
            for path in (folder / name for name in (*names, *subfolders)):
                if path.is_symlink():
                    if is_ours:
                        found.unknown.add(path)
                elif path.is_file() and not self._is_settled(path):
                    self._examine(path, is_ours)

    def _search_elsewhere(self) -> None:
        """Add to `found` the files of noted outputs outside the study that hold the people's data.

        Outputs that cannot be reached, and those made from the user's own tables, are only listed.
        """
        study, found = self._contents.folder.resolve(), self.found
        on_this_computer = outputs.places(this_computer.outputs_folder())
        for key, place in (on_this_computer | self._contents.output_places).items():
            is_inside = place.folder.is_relative_to(study)
            if place.output.people is None:
                is_ours = key in self._contents.output_places or place.study == study
                if is_ours and not is_inside and place.folder.exists():
                    found.from_own_tables.append(place)
            elif self._has_sought_people(place.output):
                if any(output.id == key for output in outputs.provenance(place.folder)):
                    if not is_inside:
                        self._classify_outputs(place.folder, found.outside)
                elif key not in found.reached:
                    found.out_of_reach.append(place)

    def _classify_outputs(self, folder: Path, to_delete: set[Path]) -> None:
        """Classify the files that a folder's provenance.json lists. Nothing is deleted yet.

        Those of an output with the people's data are added to `to_delete`, and so is
        provenance.json if no listed file stays. One that was edited since is the user's, and is
        only marked as suspect. Unchanged files of other people's outputs are noted as harmless.
        """
        listed, some_file_stays = outputs.provenance(folder), False
        for output in listed:
            is_theirs = self._has_sought_people(output)
            files = dict(_files_of(output, folder))
            if is_theirs:
                self.found.reached.setdefault(output.id, set()).update(files)
            for path, checksum in files.items():
                if path in self._vouched_for:
                    continue
                is_as_written = _digest_of(path) == checksum
                if is_theirs and is_as_written:
                    to_delete.add(path)
                elif is_theirs and path.suffix != ".R":  # the script names nobody
                    self.found.suspect.add(path)
                elif is_as_written and output.people is not None:
                    self._vouched_for.add(path)
                if not is_theirs or path in self.found.suspect:
                    some_file_stays = True
        if listed and not some_file_stays and any(map(self._has_sought_people, listed)):
            to_delete.add(folder / outputs.PROVENANCE)
        elif listed:
            self._vouched_for.add(folder / outputs.PROVENANCE)

    def _classify_earlier_export(self, folder: Path) -> None:
        """Mark the data files of an export without provenance for deletion, if it has the people.

        A file that is named after one of their codes shows that.
        """
        if any((folder / codebook.data_file("recall", code)).is_file() for code in self._codes):
            for pattern in _PERSONAL_IN_AN_EXPORT:
                self.found.inside.update(folder.glob(pattern))

    def _examine(self, path: Path, is_ours: bool) -> None:
        """Classify one file in `found` by the identities and IDs in it.

        A copy of the people's own log or record is to delete. Another file that shows their
        identity, their code or perhaps their ID is suspect, and the rest are unknown. Unless
        `is_ours`, the file lies in another study, where only an identity or a code counts.
        """
        marks, found = _marks_of(path), self.found
        theirs = marks.identities & self._identities
        if marks.owners:  # a record also mentions a session that it was once joined to
            theirs &= marks.owners
        if marks.is_json_lines and theirs and marks.owners <= self._identities:
            found.inside.add(path)
        elif theirs or marks.identities & self._codes:
            found.suspect.add(path)
        elif is_ours:
            is_a_copy = marks.owners and marks.owners <= self._present
            strangers = set() if is_a_copy else marks.ids - self._ids_in_use
            may_be_theirs = any(identifiers.tokens(name) & self._tokens for name in strangers)
            (found.suspect if may_be_theirs else found.unknown).add(path)

    def _is_settled(self, path: Path) -> bool:
        """Return whether a file is already marked for deletion, as suspect or as harmless."""
        return path in self._vouched_for or path in self.found.inside or path in self.found.suspect

    def _has_sought_people(self, output: Output) -> bool:
        """Return whether an output has data of any of the people who are searched for."""
        return not self._codes.isdisjoint(output.people or ())


def _written_by_the_study(contents: Contents) -> set[Path]:
    """Return the study's own files: protocol, texts, items, ledgers, readable logs and records."""
    study, items = contents.folder, set[Path]()
    with suppress(InputError, OSError):  # a mistake in the protocol must not stop a withdrawal
        copy = ledger.items_folder(study, contents.script.hash)
        items = {folder / name for name in contents.script.item_files for folder in (study, copy)}
    return {
        *items,
        study / PROTOCOL,
        *study.glob("texts/*.toml"),
        *(study / ledger.FOLDER / name for name in contents.ledger.files),
        *(log.path for copies in contents.logs.values() for log in copies),
        *contents.record_files,
    }


def _is_study(folder: Path, subfolders: Collection[str]) -> bool:
    """Return whether a folder has a protocol beside sessions, ledgers or records."""
    parts = logs.FOLDER, ledger.FOLDER, records.FOLDER
    return (folder / PROTOCOL).is_file() and any(name in subfolders for name in parts)


def _files_of(output: Output, folder: Path) -> Iterator[tuple[Path, str]]:
    """Yield each file of an output that still exists within its folder, with its recorded hash.

    Links and paths that lead out of the folder are skipped, since anyone may have written the list.
    """
    real = folder.resolve()
    for name, checksum in output.files.items():
        path = folder / name
        if path.is_file() and not path.is_symlink() and path.resolve().is_relative_to(real):
            yield path, checksum
