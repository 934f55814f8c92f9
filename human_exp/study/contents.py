"""All that a study holds, as facts that do not depend on the names of its files.

A change adds facts, and a merge unites them. `filing.save` then makes the files match.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from engine.errors import InputError
from human_exp import json_lines
from human_exp.json_lines import Entry
from human_exp.protocol.script import Script
from human_exp.session.results import Session
from human_exp.study import identifiers, logs, outputs, records, verdicts
from human_exp.study.ledger import Ledger, file_name
from human_exp.study.logs import Log
from human_exp.study.people import Person, assemble
from human_exp.study.records import Note
from human_exp.study.withdrawals import Withdrawal


class WithdrawalQuestion(InputError):
    """An ID suggests that this is someone who withdrew. `erasure.keep` states that it is not.

    `folder` is the copy of the study that has the person, and `code` names the withdrawal.
    """

    def __init__(self, message: str, folder: Path, participant: str, code: str = "") -> None:
        super().__init__(message)
        self.folder, self.participant, self.code = folder, participant, code


class Contents:
    """The facts of a study. Read and use them under the study's lock."""

    def __init__(self, folder: Path, read_log: Callable[[Path], Log] = Log.read) -> None:
        self.folder = folder
        self.ledger = self.stored_ledger = Ledger.read(folder)
        self.logs: dict[str, list[Log]] = defaultdict(list)  # the copies of each session
        self.pilots: list[Log] = []
        self.record_files: dict[Path, list[Entry]] = {}
        self.unreadable: dict[Path, str] = {}
        self.entries: dict[str, Entry] = {}
        self.people: list[Person] = []
        self.withdrawn: dict[Person, Withdrawal] = {}  # whose data should not be here
        self.doubtful: dict[Person, Withdrawal] = {}  # who may be someone who withdrew
        for name in logs.FOLDER, logs.PILOTS, records.FOLDER:
            # Short names first: copies get longer ones.
            for path in sorted(json_lines.files(folder / name), key=lambda path: len(path.name)):
                try:
                    self._take(path, read_log)
                except InputError as error:
                    self.unreadable[path] = str(error)
        stored = (entry for entries in self.record_files.values() for entry in entries)
        # In format 1, lying in one folder under one ID was all that made a record a session's.
        self.add(stored, is_sure=lambda record: record.began_in_format_1)
        self._doubted_before = {i for person in self.doubtful for i in person.identities}

    @cached_property
    def script(self) -> Script:
        """The frozen script if there is one, whatever has been done to the files since."""
        return self.ledger.frozen or Script.read(self.folder)

    @cached_property
    def stored_output_places(self) -> dict[str, outputs.OutputPlace]:
        return outputs.places(self.folder / outputs.FOLDER)

    @cached_property
    def output_places(self) -> dict[str, outputs.OutputPlace]:
        """Where the exports and analyses of any copy of the study were written."""
        return dict(self.stored_output_places)

    def unedited_script(self) -> Script:
        """The script to run. Refuses files that were edited after they were frozen."""
        script, frozen = Script.read(self.folder), self.ledger.frozen
        if frozen and (differences := frozen.differences(script)):
            raise InputError(
                f"The protocol of {self.folder} was edited after it was frozen ({differences}). "
                f"Undo that, or make an amended version: rsrn study amend {self.folder} --out NEW"
            )
        if not frozen:
            script.check_fit_to_run(self.folder)
        return script

    def add(
        self, entries: Iterable[Entry], is_sure: Callable[[Person], bool] = lambda record: True
    ) -> None:
        """Add to the participants' records, and join each record to the session that has its ID.

        `is_sure` tells whether the lab has seen that a record and its session are one person's.
        """
        for entry in entries:
            self.entries[entry["id"]] = records.united(self.entries.get(entry["id"], entry), entry)
        self._identify()
        joins = []
        for holders in self.holders.values():
            if len(holders) == 2 and not holders[0].session:
                joins += holders[0].joining(holders[1].session, by_id=not is_sure(holders[0]))
        if joins:
            self.add(joins, is_sure)

    def enter(self, computer: str, entries: list[Entry]) -> None:
        """Adds to that computer's ledger."""
        self.ledger = self.ledger.including({file_name(computer): entries})
        self._identify()

    def unite(self, others: Iterable["Contents"]) -> None:
        entries: list[Entry] = []
        for other in others:
            self.ledger = self.ledger.including(other.ledger.files)
            entries += other.entries.values()
            self.output_places |= other.output_places
            for session, copies in other.logs.items():
                self.logs[session] += copies
        self.add(entries, is_sure=lambda record: False)

    def shorten_tokens(self) -> None:
        if (ledger := self.ledger.with_short_tokens()) is not self.ledger:
            self.ledger = ledger
            self._identify()

    def keep_those_seen(self) -> None:
        """Whoever makes a change sees both people, so an ID that it makes them share is no sign."""
        while kept := [
            entry
            for person, withdrawal in self.doubtful.items()
            if not person.identities & self._doubted_before
            for entry in person.keeping(withdrawal.code)
        ]:
            self.add(kept)

    def check_not_withdrawn(self, participant: str) -> None:
        """Refuse an ID that someone may have withdrawn under, until the lab has kept its holder."""
        person = self.find(participant)
        if self.ledger.bars(participant) and (person is None or person in self.doubtful):
            raise WithdrawalQuestion(
                f"The ID {participant} was withdrawn, or one that the ledger cannot tell from it. "
                "Choose another or, if this is not the person who withdrew, first run: rsrn study "
                f"keep {self.folder} {participant}",
                self.folder,
                participant,
            )

    def find(self, participant: str) -> Person | None:
        """The person with this ID. Of two, it is the one whose log is filed under it."""
        name = identifiers.file_name(participant)
        holders = self.holders.get(identifiers.folded(participant), [])
        return min(holders, key=lambda person: not self._is_filed_as(person, name), default=None)

    def person(self, participant: str) -> Person:
        if person := self.find(participant):
            return person
        raise self.no_such_person(participant)

    def no_such_person(self, participant: str) -> InputError:
        return InputError(
            f"{self.folder} has no participant {participant}. Check the ID, or merge first."
        )

    def pilot(self, participant: str) -> Log | None:
        name = identifiers.file_name(participant)
        return next((log for log in self.pilots if identifiers.folded(log.path.name) == name), None)

    def copies(self, person: Person) -> list[Log]:
        return self.logs.get(person.session or "", [])

    def session(self, person: Person) -> Session | None:
        """Refuses a log that is damaged or does not belong in this study."""
        if not self.copies(person):
            return None
        session = logs.fullest(self.copies(person)).session
        self._check_belongs(session)
        return replace(
            verdicts.applied(session, self.ledger.verdicts, self.script.protocol.language),
            participant=person.participant,
            consented=person.consent is not None,
            age=person.consent.age if person.consent else None,
            set_aside=person.set_aside,
            abandoned=(session.abandoned or bool(person.all("abandoned")))
            and not session.debriefed,
        )

    def session_of(self, participant: str, *, pilot: bool = False) -> Session | None:
        name, folder = identifiers.file_name(participant), logs.PILOTS if pilot else logs.FOLDER
        for path, problem in self.unreadable.items():
            is_relevant = path.parent.name in (folder, folder if pilot else records.FOLDER)
            if is_relevant and identifiers.folded(path.name) == name:
                raise InputError(problem)
        if pilot:
            return log.session if (log := self.pilot(participant)) else None
        return self.session(person) if (person := self.find(participant)) else None

    def sessions(self, *, pilots: bool = False) -> list[Session]:
        """The real sessions in the order they started, or else the pilots."""
        sessions, problems = self.readable_sessions(pilots=pilots)
        if problems:
            raise InputError(problems[0])
        return sessions

    def readable_sessions(self, *, pilots: bool = False) -> tuple[list[Session], list[str]]:
        """The sessions, and a line on all that stands in their way: it must not stop the lab."""
        problems = [
            line
            for path, line in self.unreadable.items()
            if (path.parent.name == logs.PILOTS) == pilots
        ]
        sessions = []
        for each in self.pilots if pilots else self.people:
            try:
                session = each.session if isinstance(each, Log) else self.session(each)
                sessions += [session] if session else []
            except InputError as error:
                problems.append(str(error))
        if not pilots:
            problems += map(str, self.conflicts(lambda person: (self.folder, person.participant)))
        return sorted(sessions, key=lambda s: (s.started, s.participant)), problems

    def conflicts(self, place: Callable[[Person], tuple[Path, str]]) -> list[InputError]:
        """What only the lab can settle. `place` gives the copy for that, and their ID there."""
        clashes = (
            sorted((place(person)[0], person.participant) for person in holders)
            for holders in self.holders.values()
            if holders[1:]
        )
        lines = [
            f"Different sessions have the same ID: {name} (in {here} and {there}). Give one a new "
            "ID: rsrn study rename DIR ID NEW"
            for (here, _), (there, name), *_ in clashes
        ]
        return [
            *map(InputError, lines),
            *(self._question(one, *place(one)) for one in self.doubtful),
        ]

    @property
    def general_notes(self) -> list[Entry]:
        own = (entry for entry in self.entries.values() if entry["person"] == records.NOBODY)
        return sorted(own, key=records.in_order)

    @property
    def notes(self) -> list[Note]:
        general = [Note(entry["at"], "", entry["text"]) for entry in self.general_notes]
        personal = [note for person in self.people for note in person.notes]
        return sorted(general + personal, key=lambda note: note.at)

    def _take(self, path: Path, read_log: Callable[[Path], Log]) -> None:
        if path.parent.name == records.FOLDER:
            self.record_files[path] = records.read(path)
        elif path.parent.name == logs.PILOTS:
            self.pilots.append(read_log(path))
        else:
            log = read_log(path)
            self.logs[log.id].append(log)
            for order, participant in enumerate(log.participants):
                naming = records.session_naming(log.id, participant, order)
                self.entries[naming["id"]] = naming

    def _identify(self) -> None:
        known = self.ledger.withdrawals
        gone = {identity: each.session for each in known for identity in each.identities}
        self.people, self.withdrawn, self.doubtful = [], {}, {}
        self.holders: dict[str, list[Person]] = {}
        for person in assemble(self.entries.values(), gone):
            if certain := [withdrawal for withdrawal in known if withdrawal.is_of(person)]:
                self.withdrawn[person] = certain[0]
                continue
            self.people.append(person)
            self.holders.setdefault(person.key, []).append(person)
            if possible := [withdrawal for withdrawal in known if withdrawal.may_be_of(person)]:
                self.doubtful[person] = possible[0]

    def _question(self, person: Person, folder: Path, name: str) -> WithdrawalQuestion:
        withdrawal = self.doubtful[person]
        return WithdrawalQuestion(
            f"{name} (in {folder}) {'has' if withdrawal.bars(name) else 'has had'} an ID of "
            "someone who was withdrawn elsewhere, or one that the ledger cannot tell from it. If "
            f"it is the same person: rsrn study withdraw {folder} {name}. If not: rsrn study keep "
            f"{folder} {name} {withdrawal.code}",
            folder,
            name,
            withdrawal.code,
        )

    def _is_filed_as(self, person: Person, name: str) -> bool:
        return any(identifiers.folded(log.path.name) == name for log in self.copies(person))

    def _check_belongs(self, session: Session) -> None:
        ledger, path = self.ledger, session.path
        if not ledger.frozen:
            raise InputError(f"The ledgers of {self.folder} are missing. Restore them from a copy.")
        if (session.protocol_hash, session.synthetic) != (ledger.frozen.hash, ledger.synthetic):
            raise InputError(f"{path} is from another study or a dry run. Move it away.")
        allocated = ledger.allocations.get(session.id, session.cell)
        if session.cell != allocated or not session.follows(ledger.frozen.protocol):
            raise InputError(
                f"{path} is damaged: its group or condition is not the one that was given. "
                "Restore it from a copy."
            )
