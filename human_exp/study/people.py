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
    session: str | None  # its identity, once there is one
    entries: list[Entry]  # in order

    @cached_property
    def participant(self) -> str:
        """The ID."""
        return self.naming["participant"]

    @property
    def key(self) -> str:
        return identifiers.folded(self.participant)

    @property
    def naming(self) -> Entry:
        return _current_naming(self.all("named"), self.session)

    @cached_property
    def identities(self) -> set[str]:
        return {entry["person"] for entry in self.entries} | {self.session or ""} - {""}

    @property
    def earlier_records(self) -> list[str]:
        """The identities other than the session's."""
        return sorted(self.identities - {self.session})

    @property
    def ids(self) -> set[str]:
        """Every ID that they have had."""
        return {entry["participant"] for entry in self.all("named")}

    @cached_property
    def tokens(self) -> set[str]:
        return {token for name in self.ids for token in identifiers.tokens(name)}

    @cached_property
    def kept_from(self) -> set[str]:
        """The codes of the withdrawals that are known to be other people's."""
        return {entry["withdrawal"] for entry in self.all("kept")}

    @property
    def began_in_format_1(self) -> bool:
        """There a record's first entry lends it an identity."""
        return any(entry["id"] == entry["person"] for entry in self.entries)

    @property
    def consent(self) -> Demographics | None:
        """What a later consent leaves out keeps its earlier value."""
        given = [entry["demographics"] for entry in self.all("consent")]
        return Demographics(**{k: v for each in given for k, v in each.items()}) if given else None

    @property
    def set_aside(self) -> str:
        """The reason for which the experimenter excluded their session, if that still holds."""
        return next((entry["reason"] for entry in reversed(self.all("excluded"))), "")

    @property
    def notes(self) -> list[Note]:
        return [Note(entry["at"], self.participant, entry["text"]) for entry in self.all("note")]

    @property
    def decisions(self) -> dict[str, tuple[Entry, object]]:
        """All that the lab can correct, each with the entry that holds and its value."""
        decided: dict[str, tuple[Entry, object]] = {"ID": (self.naming, self.participant)}
        for entry in self.all("consent"):
            decided |= {name: (entry, value) for name, value in entry["demographics"].items()}
        for entry in self.all("excluded"):
            decided["exclusion"] = entry, entry["reason"] or "none"
        return decided

    def contradicts(self, other: "Person") -> bool:
        """Whether the demographics say that these are two people."""
        pairs = zip(self.consent or (), other.consent or (), strict=False)
        return any(a and b and str(a).casefold() != str(b).casefold() for a, b in pairs)

    def has(self, entry: Entry) -> bool:
        return any(own["id"] == entry["id"] for own in self.entries)

    def all(self, event: str) -> list[Entry]:
        return [entry for entry in self.entries if entry["event"] == event]

    def entry(self, event: str, **fields: Any) -> Entry:
        """A new entry, which comes after all that are known here whatever the clock says."""
        order = max(time.time_ns() // 1000, self.entries[-1]["order"] + 1)
        identity = self.session or self.earlier_records[0]
        return json_lines.stamped(event, **{"person": identity, "order": order} | fields)

    def renaming(self, participant: str, **fields: Any) -> list[Entry]:
        identities = [self.session] if self.session else self.earlier_records
        return [
            self.entry("named", person=i, participant=participant, **fields) for i in identities
        ]

    def keeping(self, withdrawal: str) -> list[Entry]:
        """States that they are not the person of that withdrawal."""
        return [
            self.entry("kept", person=i, withdrawal=withdrawal) for i in sorted(self.identities)
        ]

    def joining(self, session: str | None, *, by_id: bool = False) -> list[Entry]:
        """Gives their earlier records to that session, or to none, in place of any known join.

        `by_id` marks a join that nobody saw, made only because the two have the same ID.
        """
        order = 1 + max((entry["order"] for entry in self.all("joined")), default=0)
        fields = {"session": session} | ({"by_id": True} if by_id else {})
        return [records.derived("joined", i, order, **fields) for i in self.earlier_records]


def assemble(entries: Iterable[Entry], withdrawn: Mapping[str, str | None]) -> list[Person]:
    """`withdrawn` has the identities of those who withdrew, each with their session if known."""
    own: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        own[entry["person"]].append(entry)
    own.pop(records.NOBODY, None)
    keys = {
        identity: identifiers.folded(_current_naming(its)["participant"])
        for identity, its in own.items()
    }
    groups: dict[tuple[str | None, str], list[Entry]] = defaultdict(list)
    for identity, its in own.items():
        is_session = any(entry.get("by_log") for entry in its)
        session = identity if is_session else _joined_to(identity, its, keys)
        if withdrawn.get(identity) not in (None, session):
            session = None  # another copy gave their record to someone else's session
        if (identity in withdrawn) != (session in withdrawn) and _is_joined_by_id(its, session):
            session = None  # a withdrawal does not pass along an ID alone
        # The ID on a stale copy of a withdrawn record may be another person's by now.
        apart = "" if session else f"/{identity}" if identity in withdrawn else keys[identity]
        groups[session, apart] += its
    people = (Person(key[0], sorted(its, key=records.in_order)) for key, its in groups.items())
    return sorted(people, key=lambda person: (person.key, person.session or ""))


def _current_naming(entries: Iterable[Entry], session: str | None = None) -> Entry:
    """The latest naming.

    Among equals it is the session's, then the one that no copying program added to.
    """
    return max(
        (entry for entry in entries if entry["event"] == "named"),
        key=lambda e: (e["order"], e["person"] == session, -len(e["participant"]), e["id"]),
    )


def _joined_to(identity: str, entries: list[Entry], keys: Mapping[str, str]) -> str | None:
    """A record's session. Where two copies joined it to different ones, it goes with its own ID."""
    joins = [entry for entry in entries if entry["event"] == "joined"]
    latest = max((entry["order"] for entry in joins), default=0)
    claims = {entry["session"] for entry in joins if entry["order"] == latest}
    if len(claims) > 1:
        claims = {session for session in claims if keys.get(session) == keys[identity]}
    return claims.pop() if len(claims) == 1 else None


def _is_joined_by_id(entries: list[Entry], session: str | None) -> bool:
    joins = [e for e in entries if e["event"] == "joined" and e["session"] == session]
    return bool(joins) and all(entry.get("by_id") for entry in joins)
