"""All that a study holds, as facts that do not depend on the names of its files.

A change adds facts, and a merge unites those of several copies. `filing.save` then makes the files
match.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path

from engine.errors import InputError
from human_exp import json_lines
from human_exp.json_lines import Entry
from human_exp.protocol.script import Script
from human_exp.session.results import Session
from human_exp.study import identifiers, logs, outputs, records, verdicts
from human_exp.study.ledger import Ledger, file_name
from human_exp.study.logs import Log
from human_exp.study.people import Person, assemble, identities_of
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
    """A study's ledgers, logs and records in memory, and the people that they describe.

    Read and use it under the study's lock.

    Attributes
    ----------
    people : list of Person
        Everyone who has not withdrawn.
    holders : dict
        The people who have each ID, by its folded form. More than one is a conflict.
    withdrawn, doubtful : dict
        Those whose data is here though they withdrew, and those whose ID only suggests that they
        did. Each has that withdrawal.
    logs : dict
        The copies of each session's log, by the session's identity.
    entries : dict
        The entries of all the participants' records, by their `id`.
    unreadable : dict
        What is wrong with each file that could not be read.
    """

    def __init__(self, folder: Path, read_log: Callable[[Path], Log] = Log.read) -> None:
        """Read the ledgers, logs and records in a study's folder, and work out who is who.

        A log or a record that cannot be read is noted in `unreadable`. A damaged ledger is refused.
        """
        self.folder = folder
        self.ledger = self.stored_ledger = Ledger.read(folder)
        self.logs: dict[str, list[Log]] = defaultdict(list)
        self.pilots: list[Log] = []
        self.record_files: dict[Path, list[Entry]] = {}
        self.unreadable: dict[Path, str] = {}
        self.entries: dict[str, Entry] = {}
        self.people: list[Person] = []
        self.withdrawn: dict[Person, Withdrawal] = {}
        self.doubtful: dict[Person, Withdrawal] = {}
        self.holders: dict[str, list[Person]] = {}
        for name in logs.FOLDER, logs.PILOTS, records.FOLDER:
            # Short names first: copies get longer ones.
            for path in sorted(json_lines.files(folder / name), key=lambda path: len(path.name)):
                try:
                    self._read_file(path, read_log)
                except InputError as error:
                    self.unreadable[path] = str(error)
        stored = (entry for entries in self.record_files.values() for entry in entries)
        # In format 1, lying in one folder under one ID was all that made a record a session's.
        self.add(stored, is_sure=lambda record: record.began_in_format_1)
        self._doubted_before = identities_of(self.doubtful)

    @cached_property
    def script(self) -> Script:
        """The protocol and texts that the ledger has frozen, or else those in the study's files."""
        return self.ledger.frozen or Script.read(self.folder)

    @cached_property
    def stored_output_places(self) -> dict[str, outputs.OutputPlace]:
        """Where each export and analysis was written, by its `id`, as noted in this folder."""
        return outputs.places(self.folder / outputs.FOLDER)

    @cached_property
    def output_places(self) -> dict[str, outputs.OutputPlace]:
        """Where each export and analysis was written, by its `id`, with any changes in memory."""
        return dict(self.stored_output_places)

    def unedited_script(self) -> Script:
        """Read the protocol and texts from their files, and return them if they may be run.

        Refuses files that were edited after they were frozen, and a protocol that is not frozen yet
        and fails `check_fit_to_run`.
        """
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
        """Add entries to the participants' records in memory, and work out again who is who.

        A record without a session is then joined to the session that has its ID. `is_sure` tells
        whether the lab has seen that the two are one person's.
        """
        for entry in entries:
            self.entries[entry["id"]] = records.united(self.entries.get(entry["id"], entry), entry)
        self._regroup_people()
        joins = []
        for holders in self.holders.values():
            if len(holders) == 2 and not holders[0].session:
                joins += holders[0].join_entries(holders[1].session, by_id=not is_sure(holders[0]))
        if joins:
            self.add(joins, is_sure)

    def add_to_ledger(self, computer: str, entries: list[Entry]) -> None:
        """Add entries to a computer's ledger in memory, and work out again who has withdrawn."""
        self.ledger = self.ledger.including({file_name(computer): entries})
        self._regroup_people()

    def unite(self, others: Iterable["Contents"]) -> None:
        """Add other copies' ledgers, records, logs and places of outputs to these, in memory."""
        entries: list[Entry] = []
        for other in others:
            self.ledger = self.ledger.including(other.ledger.files)
            entries += other.entries.values()
            self.output_places |= other.output_places
            for session, copies in other.logs.items():
                self.logs[session] += copies
        self.add(entries, is_sure=lambda record: False)

    def shorten_tokens(self) -> None:
        """Cut the whole hashes of withdrawn IDs, which format 1 kept, to ten bits, in memory."""
        if (ledger := self.ledger.with_short_tokens()) is not self.ledger:
            self.ledger = ledger
            self._regroup_people()

    def keep_newly_doubtful(self) -> None:
        """Note in memory that people just given a withdrawn ID are not the ones who withdrew.

        It applies to those who were not in doubt when the study was read. Whoever made the change
        had both people before them, so the shared ID is no cause for doubt.
        """
        while kept := [
            entry
            for person, withdrawal in self.doubtful.items()
            if not person.identities & self._doubted_before
            for entry in person.keep_entries(withdrawal.code)
        ]:
            self.add(kept)

    def check_not_withdrawn(self, participant: str) -> None:
        """Refuse an ID that someone may have withdrawn under, unless the lab has allowed it."""
        person = self.find(participant)
        if self.ledger.is_withdrawn_id(participant) and (person is None or person in self.doubtful):
            raise WithdrawalQuestion(
                f"The ID {participant} was withdrawn, or one that the ledger cannot tell from it. "
                "Choose another or, if this is not the person who withdrew, first run: rsrn study "
                f"keep {self.folder} {participant}",
                self.folder,
                participant,
            )

    def find(self, participant: str) -> Person | None:
        """Return the person with this ID, in any case, or None. Refuses an invalid ID.

        If two have it, it is the one whose log is named after it.
        """
        name = identifiers.file_name(participant)
        holders = self.holders.get(identifiers.folded(participant), [])
        return min(holders, key=lambda person: not self._is_filed_as(person, name), default=None)

    def person(self, participant: str) -> Person:
        """Return the person with this ID, or refuse an ID that nobody has."""
        if person := self.find(participant):
            return person
        raise self.no_such_person(participant)

    def no_such_person(self, participant: str) -> InputError:
        """Return the error for an ID that nobody in the study has."""
        return InputError(
            f"{self.folder} has no participant {participant}. Check the ID, or merge first."
        )

    def pilot(self, participant: str) -> Log | None:
        """Return the log of the pilot with this ID, or None."""
        name = identifiers.file_name(participant)
        return next((log for log in self.pilots if identifiers.folded(log.path.name) == name), None)

    def copies(self, person: Person) -> list[Log]:
        """Return every copy of a person's log. There are none before their session."""
        return self.logs.get(person.session or "", [])

    def session(self, person: Person) -> Session | None:
        """Return a person's session with their ID, consent, exclusion and rescoring, or None.

        Rescoring is the verdicts on near misses. None means that they have no log here. Refuses a
        log that is damaged or does not belong in this study.
        """
        if not self.copies(person):
            return None
        session = logs.fullest(self.copies(person)).session
        self._check_belongs(session)
        return replace(
            self._rescored(session),
            participant=person.participant,
            consented=person.consent is not None,
            age=person.consent.age if person.consent else None,
            set_aside=person.set_aside,
            abandoned=(session.abandoned or bool(person.entries_of("abandoned")))
            and not session.debriefed,
        )

    def session_of(self, participant: str, *, pilot: bool = False) -> Session | None:
        """Return the session, or the pilot, with this ID, or None if there is none.

        Refuses an ID whose log or record is damaged.
        """
        name = identifiers.file_name(participant)
        folders = [logs.PILOTS] if pilot else [logs.FOLDER, records.FOLDER]
        for path, problem in self.unreadable.items():
            if path.parent.name in folders and identifiers.folded(path.name) == name:
                raise InputError(problem)
        if pilot:
            return self._rescored(log.session) if (log := self.pilot(participant)) else None
        return self.session(person) if (person := self.find(participant)) else None

    def sessions(self, *, pilots: bool = False) -> list[Session]:
        """Return the sessions, or the pilots, in the order in which they started.

        Refuses a study with a damaged file, a shared ID, or someone who may have withdrawn.
        """
        sessions, problems = self.readable_sessions(pilots=pilots)
        if problems:
            raise InputError(problems[0])
        return sessions

    def readable_sessions(self, *, pilots: bool = False) -> tuple[list[Session], list[str]]:
        """Return the readable sessions or pilots in order of start, and a message on each problem.

        Problems are damaged files, shared IDs and possible withdrawals. They are not raised, since
        they must not stop the lab from running other people.
        """
        problems = [
            line
            for path, line in self.unreadable.items()
            if (path.parent.name == logs.PILOTS) == pilots
        ]
        sessions = []
        for source in self.pilots if pilots else self.people:
            try:
                session = (
                    self._rescored(source.session)
                    if isinstance(source, Log)
                    else self.session(source)
                )
            except InputError as error:
                problems.append(str(error))
            else:
                if session:
                    sessions.append(session)
        if not pilots:
            problems += map(str, self.conflicts(lambda person: (self.folder, person.participant)))
        return sorted(sessions, key=attrgetter("started", "participant")), problems

    def conflicts(self, place: Callable[[Person], tuple[Path, str]]) -> list[InputError]:
        """Return an error for each ID that two people share, and each possible withdrawal.

        Only the lab can settle these. `place` gives the copy in which to do so for a person, and
        their ID there.
        """
        errors = []
        for holders in self.holders.values():
            if len(holders) > 1:
                places = sorted((place(person)[0], person.participant) for person in holders)
                (here, _), (there, name) = places[:2]
                errors.append(
                    InputError(
                        f"Different sessions have the same ID: {name} (in {here} and {there}). "
                        "Give one a new ID: rsrn study rename DIR ID NEW"
                    )
                )
        return errors + [
            self._withdrawal_question(person, *place(person)) for person in self.doubtful
        ]

    @property
    def general_notes(self) -> list[Entry]:
        """The notes on the study as a whole, in order, as their stored dicts."""
        notes = (entry for entry in self.entries.values() if entry["person"] == records.NOBODY)
        return sorted(notes, key=records.sort_key)

    @property
    def notes(self) -> list[Note]:
        """All the notes, on the study and on its people, in order of time."""
        general = [Note(entry["at"], "", entry["text"]) for entry in self.general_notes]
        personal = [note for person in self.people for note in person.notes]
        return sorted(general + personal, key=lambda note: note.at)

    def _rescored(self, session: Session) -> Session:
        """Return a session or a pilot with its near misses scored by the ledger's verdicts."""
        if not self.ledger.verdicts:  # the protocol, which may be half edited, is then not read
            return session
        return verdicts.applied(session, self.ledger.verdicts, self.script.protocol.language)

    def _read_file(self, path: Path, read_log: Callable[[Path], Log]) -> None:
        """Read one record, pilot or log into the contents, by the folder that it is in.

        The IDs that a session's log gives are added to the entries of the records.
        """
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

    def _regroup_people(self) -> None:
        """Rebuild `people`, `holders`, `withdrawn` and `doubtful` from the records and ledger."""
        known = self.ledger.withdrawals
        gone = {
            identity: withdrawal.session
            for withdrawal in known
            for identity in withdrawal.identities
        }
        self.people, self.withdrawn, self.doubtful, self.holders = [], {}, {}, {}
        for person in assemble(self.entries.values(), gone):
            if certain := [withdrawal for withdrawal in known if withdrawal.is_of(person)]:
                self.withdrawn[person] = certain[0]
                continue
            self.people.append(person)
            self.holders.setdefault(person.key, []).append(person)
            if possible := [withdrawal for withdrawal in known if withdrawal.may_be_of(person)]:
                self.doubtful[person] = possible[0]

    def _withdrawal_question(self, person: Person, folder: Path, name: str) -> WithdrawalQuestion:
        """Return the error that asks whether a person with a withdrawn ID is who withdrew."""
        withdrawal = self.doubtful[person]
        return WithdrawalQuestion(
            f"{name} (in {folder}) {'has' if withdrawal.may_have_id(name) else 'has had'} an ID of "
            "someone who was withdrawn elsewhere, or one that the ledger cannot tell from it. If "
            f"it is the same person: rsrn study withdraw {folder} {name}. If not: rsrn study keep "
            f"{folder} {name} {withdrawal.code}",
            folder,
            name,
            withdrawal.code,
        )

    def _is_filed_as(self, person: Person, name: str) -> bool:
        """Return whether a copy of the person's log has this file name."""
        return any(identifiers.folded(log.path.name) == name for log in self.copies(person))

    def _check_belongs(self, session: Session) -> None:
        """Refuse a session that does not fit the ledger's frozen protocol and allocation.

        That is one of another protocol, a robot's among people's or the reverse, one whose cell or
        tests are not those given, and any session if no ledger has frozen the protocol.
        """
        ledger, path = self.ledger, session.path
        if not ledger.frozen:
            raise InputError(f"The ledgers of {self.folder} are missing. Restore them from a copy.")
        if (session.protocol_hash, session.synthetic) != (ledger.frozen.hash, ledger.synthetic):
            raise InputError(f"{path} is from another study or a dry run. Move it away.")
        allocated = ledger.allocations.get(session.id, session.cell)
        if session.cell != allocated or not session.matches_schedule(ledger.frozen.protocol):
            raise InputError(
                f"{path} is damaged: its group or condition is not the one that was given. "
                "Restore it from a copy."
            )
