"""Who is who, worked out from the entries alone, so that copies with the same entries agree.

An identity is random. A session has one, and so has a record that was begun before its session.
A person is a session with the records that were joined to it, or else the records under one ID.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from human_exp import json_lines
from human_exp.json_lines import Entry
from human_exp.study import identifiers, records
from human_exp.study.records import Demographics, Note


@dataclass(frozen=True, eq=False)
class Person:
    """One person: the identity of their session, and all the entries of their records."""

    session: str | None  # its identity, once there is one
    entries: list[Entry]  # in order

    @cached_property
    def participant(self) -> str:
        """Their present ID."""
        return self.naming["participant"]

    @property
    def key(self) -> str:
        """Their present ID in the form that ignores case, for looking them up."""
        return identifiers.folded(self.participant)

    @property
    def naming(self) -> Entry:
        """The "named" entry of their record that gave them their present ID."""
        return _current_naming(self.entries_of("named"), self.session)

    @cached_property
    def identities(self) -> set[str]:
        """The random identities of their session and of their records."""
        return {entry["person"] for entry in self.entries} | {self.session or ""} - {""}

    @property
    def earlier_records(self) -> list[str]:
        """The identities of the records that were begun before their session."""
        return sorted(self.identities - {self.session})

    @property
    def ids(self) -> set[str]:
        """Every ID that they have had."""
        return {entry["participant"] for entry in self.entries_of("named")}

    @cached_property
    def tokens(self) -> set[str]:
        """The hashes, short and whole, by which a ledger could know each ID that they have had."""
        return {token for name in self.ids for token in identifiers.tokens(name)}

    @cached_property
    def kept_from(self) -> set[str]:
        """The codes of the withdrawals that the lab has stated to be other people's."""
        return {entry["withdrawal"] for entry in self.entries_of("kept")}

    @property
    def began_in_format_1(self) -> bool:
        """Whether one of their records was begun in format 1 of the records' files."""
        return any(entry["id"] == entry["person"] for entry in self.entries)

    @property
    def consent(self) -> Demographics | None:
        """The demographics that came with their consent, or None if there is no consent.

        What a later consent leaves out keeps its earlier value.
        """
        consents = self.entries_of("consent")
        given: dict[str, Any] = {}
        for entry in consents:
            given |= entry["demographics"]
        return Demographics(**given) if consents else None

    @property
    def set_aside(self) -> str:
        """The experimenter's reason for excluding their session, or "" if it is not excluded."""
        return next((entry["reason"] for entry in reversed(self.entries_of("excluded"))), "")

    @property
    def notes(self) -> list[Note]:
        """The notes on this person."""
        return [
            Note(entry["at"], self.participant, entry["text"]) for entry in self.entries_of("note")
        ]

    @property
    def decisions(self) -> dict[str, tuple[Entry, object]]:
        """The latest (entry, value) for "ID", each demographic given, and any "exclusion"."""
        decided: dict[str, tuple[Entry, object]] = {"ID": (self.naming, self.participant)}
        for entry in self.entries_of("consent"):
            decided |= {name: (entry, value) for name, value in entry["demographics"].items()}
        for entry in self.entries_of("excluded"):
            decided["exclusion"] = entry, entry["reason"] or "none"
        return decided

    def contradicts(self, other: "Person") -> bool:
        """Return whether two people differ in a demographic that both gave, apart from its case."""
        pairs = zip(self.consent or (), other.consent or (), strict=False)
        return any(a and b and str(a).casefold() != str(b).casefold() for a, b in pairs)

    def has(self, entry: Entry) -> bool:
        """Return whether their record has an entry with the same `id` as this one."""
        return any(theirs["id"] == entry["id"] for theirs in self.entries)

    def entries_of(self, event: str) -> list[Entry]:
        """Return the entries of their record that are of one kind, such as "note", in order."""
        return [entry for entry in self.entries if entry["event"] == event]

    def entry(self, event: str, **fields: Any) -> Entry:
        """Return a new entry for their record, without adding it.

        It is ordered after all their others, whatever the clock says.
        """
        order = max(time.time_ns() // 1000, self.entries[-1]["order"] + 1)
        identity = self.session or self.earlier_records[0]
        return json_lines.stamped(event, **{"person": identity, "order": order} | fields)

    def rename_entries(self, participant: str, **fields: Any) -> list[Entry]:
        """Return the new entries for their record that would give them another ID."""
        identities = [self.session] if self.session else self.earlier_records
        return [
            self.entry("named", person=identity, participant=participant, **fields)
            for identity in identities
        ]

    def keep_entries(self, withdrawal: str) -> list[Entry]:
        """Return new entries for their record, stating that this withdrawal is not theirs."""
        return [
            self.entry("kept", person=identity, withdrawal=withdrawal)
            for identity in sorted(self.identities)
        ]

    def join_entries(self, session: str | None, *, by_id: bool = False) -> list[Entry]:
        """Return new entries that join their earlier records to a session. None detaches them.

        `by_id` marks a join that nobody saw, made only because the two have the same ID.
        """
        order = 1 + max((entry["order"] for entry in self.entries_of("joined")), default=0)
        fields = {"session": session} | ({"by_id": True} if by_id else {})
        return [
            records.derived("joined", identity, order, **fields)
            for identity in self.earlier_records
        ]


def identities_of(people: Iterable[Person]) -> set[str]:
    """Return the identities of all the sessions and records of some people."""
    return {identity for person in people for identity in person.identities}


def assemble(entries: Iterable[Entry], withdrawn: Mapping[str, str | None]) -> list[Person]:
    """Group the entries of all the records into people, and return those sorted by ID.

    A person is a session with the records joined to it, or else the records under one ID.
    `withdrawn` has the identities of those who withdrew, each with their session if that is known.
    They are returned too, but never grouped by an ID alone with anyone else.
    """
    by_identity: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_identity[entry["person"]].append(entry)
    by_identity.pop(records.NOBODY, None)
    folded_ids = {
        identity: identifiers.folded(_current_naming(own_entries)["participant"])
        for identity, own_entries in by_identity.items()
    }
    groups: dict[tuple[str | None, str], list[Entry]] = defaultdict(list)
    for identity, own_entries in by_identity.items():
        is_session = any(entry.get("by_log") for entry in own_entries)
        session = identity if is_session else _joined_to(identity, own_entries, folded_ids)
        if withdrawn.get(identity) not in (None, session):
            session = None  # another copy gave their record to someone else's session
        if (identity in withdrawn) != (session in withdrawn) and _is_joined_by_id(
            own_entries, session
        ):
            session = None  # a withdrawal does not pass along an ID alone
        if session:
            groups[session, ""] += own_entries
        elif identity in withdrawn:  # the ID on a stale copy may be another person's by now
            groups[None, f"/{identity}"] += own_entries
        else:
            groups[None, folded_ids[identity]] += own_entries
    people = (
        Person(key[0], sorted(own_entries, key=records.sort_key))
        for key, own_entries in groups.items()
    )
    return sorted(people, key=lambda person: (person.key, person.session or ""))


def _current_naming(entries: Iterable[Entry], session: str | None = None) -> Entry:
    """Return the latest of the "named" entries, which gives the present ID.

    Of equally late ones it is the session's, and then the one with the shortest ID, since a program
    that copies files may have added to a name.
    """
    return max(
        (entry for entry in entries if entry["event"] == "named"),
        key=lambda naming: (
            naming["order"],
            naming["person"] == session,
            -len(naming["participant"]),
            naming["id"],
        ),
    )


def _joined_to(identity: str, entries: list[Entry], folded_ids: Mapping[str, str]) -> str | None:
    """Return the session that a record was last joined to, or None.

    Where two copies joined it to different sessions, it goes to the one that has its ID.
    """
    joins = [entry for entry in entries if entry["event"] == "joined"]
    latest = max((entry["order"] for entry in joins), default=0)
    claims = {entry["session"] for entry in joins if entry["order"] == latest}
    if len(claims) > 1:
        claims = {session for session in claims if folded_ids.get(session) == folded_ids[identity]}
    return claims.pop() if len(claims) == 1 else None


def _is_joined_by_id(entries: list[Entry], session: str | None) -> bool:
    """Return whether a record was joined to this session only because a merge found one ID."""
    joins = [
        entry for entry in entries if entry["event"] == "joined" and entry["session"] == session
    ]
    return bool(joins) and all(entry.get("by_id") for entry in joins)
