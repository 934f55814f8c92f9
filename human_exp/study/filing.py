"""Making a study's files match its contents, in one transaction.

Each person's log and record are filed under their current ID. A copy that adds nothing goes, as
does all that belongs to someone who withdrew. A file that cannot be read is left where it is.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from engine.errors import InputError
from human_exp import json_lines
from human_exp.json_lines import Entry
from human_exp.study import identifiers, ledger, locks, logs, outputs, records, transaction
from human_exp.study.contents import Contents
from human_exp.study.people import Person


def save(
    contents: Contents,
    also_write: Mapping[Path, bytes | Path] = {},
    also_delete: Iterable[Path] = (),
    running: Path | None = None,
    with_output_places: bool = False,
) -> None:
    """Write and delete files in one transaction, so that the folder matches its contents.

    Parameters
    ----------
    contents : Contents
        The study's facts, with the change in them.
    also_write, also_delete
        Further files for the same transaction. Each gets these bytes, or a copy of that file.
    running : Path, optional
        The caller's own log. The change is refused if it touches any other running session's.
    with_output_places : bool
        Whether to update the notes on where exports and analyses were written.
    """
    contents.shorten_tokens()
    contents.keep_newly_doubtful()
    filing = _Filing(contents)
    if with_output_places:
        filing.plan_output_places()
    writes, deletions = filing.writes | dict(also_write), filing.deletions | set(also_delete)
    check_not_running(contents, (path for path in (*writes, *deletions) if path != running))
    transaction.commit(contents.folder, writes, deletions)


def check_not_running(contents: Contents, paths: Iterable[Path]) -> None:
    """Refuse if any of these files is the log of a session that is running."""
    for path in paths:
        if path.suffix == ".jsonl" and locks.is_running(contents.folder, path):
            raise InputError(
                f"The session of {identifiers.in_file_name(path)} is running in another window. "
                "Let that finish first."
            )


class _Filing:
    """Works out which files to write and delete, so that a folder matches its contents."""

    def __init__(self, contents: Contents) -> None:
        """Plan the `writes` and `deletions` of ledgers, frozen items, records and logs.

        Nothing is written. The logs of people who withdrew are among the deletions.
        """
        self.contents = contents
        self.writes: dict[Path, bytes | Path] = {}
        self.deletions: set[Path] = set()
        self._plan_ledgers()
        self._plan_frozen_items()
        self._plan_records()
        for person in contents.people:
            self._plan_log(person)
        for person in contents.withdrawn:
            self.deletions |= self._logs_here(person)

    def plan_output_places(self) -> None:
        """Plan to add and remove the notes on where exports and analyses were written."""
        index, wanted = self.contents.folder / outputs.FOLDER, self.contents.output_places
        stored = self.contents.stored_output_places
        self.deletions |= {outputs.place_file(index, key) for key in stored.keys() - wanted.keys()}
        for key in wanted.keys() - stored.keys():
            self.writes[outputs.place_file(index, key)] = wanted[key].model_dump_json().encode()

    def _plan_ledgers(self) -> None:
        """Plan to write again each ledger that has changed."""
        stored = self.contents.stored_ledger.files
        for name, entries in self.contents.ledger.files.items():
            if entries != stored.get(name, []):
                path = self.contents.folder / ledger.FOLDER / name
                self.writes[path] = json_lines.encode_file(entries, ledger.FORMAT)
                if name in stored:
                    self.deletions.add(path)

    def _plan_frozen_items(self) -> None:
        """Plan to copy a frozen protocol's items beside the ledgers, unless they are there."""
        if frozen := self.contents.ledger.frozen:
            copy = ledger.items_folder(self.contents.folder, frozen.hash)
            if frozen.protocol.folder not in (copy, copy.resolve(), copy.absolute()):
                for name, source in frozen.item_files.items():
                    self.writes[copy / name] = source
                    if (copy / name).exists():
                        self.deletions.add(copy / name)

    def _plan_records(self) -> None:
        """Plan to write each person's record under their present ID, and to delete outdated files.

        The notes on the study as a whole get a file too. A record that is up to date is left alone.
        """
        contents = self.contents
        wanted: dict[str, list[Entry]] = defaultdict(list)
        for person in contents.people:
            if not all(entry.get("by_log") for entry in person.entries):
                wanted[identifiers.file_name(person.participant)] += person.entries
        if notes := contents.general_notes:
            wanted[records.NOTES] = notes
        for path, entries in contents.record_files.items():
            name = identifiers.folded(path.name)
            if wanted.get(name) == entries:
                del wanted[name]
            else:
                self.deletions.add(path)
        for name, entries in wanted.items():
            path = contents.folder / records.FOLDER / name
            self.writes[path] = json_lines.encode_file(entries, records.FORMAT)

    def _plan_log(self, person: Person) -> None:
        """Plan to keep the fullest copy of a person's log under their present ID, and no other.

        Nothing is planned if another person has the ID, or if their record is unreadable. Copies
        that disagree are all kept.
        """
        contents = self.contents
        if not (copies := contents.copies(person)):
            return
        name = identifiers.file_name(person.participant)
        copies = sorted(copies, key=lambda log: not self._is_at(log.path, name))
        # Without its record, a log's present ID is unknown.
        record = contents.folder / records.FOLDER / copies[0].path.name
        if contents.find(person.participant) is not person or record in contents.unreadable:
            return
        try:
            best, spare = logs.fullest(copies).path, self._logs_here(person)
        except InputError:  # the lab decides between them, and `status` asks it to
            best, spare = copies[0].path, {copies[0].path}
        if self._is_at(best, name):
            spare.remove(best)
        else:
            self.writes[contents.folder / logs.FOLDER / name] = best
        self.deletions |= spare

    def _logs_here(self, person: Person) -> set[Path]:
        """Return the paths of the copies of a person's log that lie in this study's own folder."""
        paths = (log.path for log in self.contents.copies(person))
        return {path for path in paths if path.parent == self.contents.folder / logs.FOLDER}

    def _is_at(self, path: Path, name: str) -> bool:
        """Return whether a path is the file of this name among this study's sessions."""
        here = path.parent == self.contents.folder / logs.FOLDER
        return here and identifiers.folded(path.name) == name
