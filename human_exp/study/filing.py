"""Making a study's files match its contents, in one transaction.

Each person's log and record are filed under their current ID. A copy that adds nothing goes, as
does all that belongs to someone who withdrew. A file that cannot be read is left where it is.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from engine.errors import InputError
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
    """Refuses to touch the log of a running session, other than the caller's own `running`."""
    contents.shorten_tokens()
    contents.keep_those_seen()
    filing = _Filing(contents)
    if with_output_places:
        filing.file_output_places()
    writes, deletions = filing.writes | dict(also_write), filing.deletions | set(also_delete)
    check_not_running(contents, (path for path in (*writes, *deletions) if path != running))
    transaction.commit(contents.folder, writes, deletions)


def check_not_running(contents: Contents, paths: Iterable[Path]) -> None:
    for path in paths:
        if path.suffix == ".jsonl" and locks.is_running(contents.folder, path):
            raise InputError(
                f"The session of {identifiers.in_file_name(path)} is running in another window. "
                "Let that finish first."
            )


class _Filing:
    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.writes: dict[Path, bytes | Path] = {}
        self.deletions: set[Path] = set()
        self._file_ledgers()
        self._file_frozen_items()
        self._file_records()
        for person in contents.people:
            self._file_log(person)
        for person in contents.withdrawn:
            self.deletions |= self._own_logs(person)

    def file_output_places(self) -> None:
        index, wanted = self.contents.folder / outputs.FOLDER, self.contents.output_places
        stored = self.contents.stored_output_places
        self.deletions |= {outputs.place_file(index, key) for key in stored.keys() - wanted.keys()}
        for key in wanted.keys() - stored.keys():
            self.writes[outputs.place_file(index, key)] = wanted[key].model_dump_json().encode()

    def _file_ledgers(self) -> None:
        stored = self.contents.stored_ledger.files
        for name, entries in self.contents.ledger.files.items():
            if entries != stored.get(name, []):
                path = self.contents.folder / ledger.FOLDER / name
                self.writes[path] = ledger.encode(entries)
                self.deletions |= {path} if name in stored else set()

    def _file_frozen_items(self) -> None:
        if frozen := self.contents.ledger.frozen:
            copy = ledger.items_folder(self.contents.folder, frozen.hash)
            if frozen.protocol.folder not in (copy, copy.resolve(), copy.absolute()):
                self.writes |= {copy / name: source for name, source in frozen.item_files.items()}
                self.deletions |= {copy / n for n in frozen.item_files if (copy / n).exists()}

    def _file_records(self) -> None:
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
            self.writes[contents.folder / records.FOLDER / name] = records.encode(entries)

    def _file_log(self, person: Person) -> None:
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
            best, spare = logs.fullest(copies).path, self._own_logs(person)
        except InputError:  # the lab decides between them, and `status` asks it to
            best, spare = copies[0].path, {copies[0].path}
        if self._is_at(best, name):
            spare.remove(best)
        else:
            self.writes[contents.folder / logs.FOLDER / name] = best
        self.deletions |= spare

    def _own_logs(self, person: Person) -> set[Path]:
        """Their logs in this folder, and not those in the other copies of a merge."""
        paths = (log.path for log in self.contents.copies(person))
        return {path for path in paths if path.parent == self.contents.folder / logs.FOLDER}

    def _is_at(self, path: Path, name: str) -> bool:
        here = path.parent == self.contents.folder / logs.FOLDER
        return here and identifiers.folded(path.name) == name
