"""What is remembered of those who withdrew, and how they are recognised in another copy.

Only a random identity shows that someone is a person who withdrew. An ID that may have been theirs
raises a question, which the lab answers by withdrawing that person too or by keeping them.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from human_exp import json_lines
from human_exp.json_lines import Entry
from human_exp.study import identifiers
from human_exp.study.people import Person

CODE_LENGTH = 8


@dataclass
class Withdrawal:
    """One person's withdrawal, however many copies recorded it. It knows IDs only by tokens."""

    session: str | None
    identities: set[str] = field(default_factory=set)
    barred: set[str] = field(default_factory=set)  # the ID that they withdrew under
    tokens: set[str] = field(default_factory=set)  # every ID that they had
    presumed: set[str] = field(default_factory=set)  # erased by an earlier release on the ID alone
    codes: set[str] = field(default_factory=set)  # of the ledgers' entries
    apart: set[str] = field(default_factory=set)  # codes of withdrawals known to be someone else's

    @property
    def code(self) -> str:
        """The short code that names it in a command, even in a copy that has not heard of it."""
        return min(self.codes)

    def is_of(self, person: Person) -> bool:
        """Return whether a person is certainly the one who withdrew, as they share an identity."""
        return self._fits_session(person) and bool(self.identities & person.identities)

    def may_be_of(self, person: Person) -> bool:
        """Return whether a person's ID suggests they withdrew, and the lab has not denied it.

        Their present ID may match the one withdrawn. Any ID that both have had counts too, unless
        they have different sessions.
        """
        if self.codes & person.kept_from:
            return False
        if self.may_have_id(person.participant):
            return True
        return self._fits_session(person) and bool(self.tokens & person.tokens)

    def may_have_id(self, participant: str) -> bool:
        """Return whether this ID's hash matches that of the ID which was withdrawn."""
        return bool(self.barred & identifiers.tokens(participant))

    def is_apart_from(self, other: "Withdrawal") -> bool:
        """Return whether the lab has stated that two withdrawals are of different people."""
        return bool(self.codes & other.apart or self.apart & other.codes)

    def include(self, other: "Withdrawal") -> None:
        """Add the identities, hashes and codes of another record of this withdrawal, in place."""
        self.identities |= other.identities
        self.barred |= other.barred
        self.tokens |= other.tokens
        self.presumed |= other.presumed
        self.codes |= other.codes
        self.apart |= other.apart

    def _fits_session(self, person: Person) -> bool:
        """Return False if the withdrawal and the person have two different sessions, or True."""
        return not (self.session and person.session) or self.session == person.session


def gather(entries: Iterable[Entry]) -> list[Withdrawal]:
    """Combine the ledgers' `withdrawn` entries, in any order, into one withdrawal per person.

    Entries of one ID are taken for one person's, unless they name two sessions or the lab has told
    them apart. That decides only the count, since every identity in them has withdrawn.
    """
    withdrawals: list[Withdrawal] = []
    for entry in sorted(entries, key=lambda entry: (not entry["session"], entry["id"])):
        new = Withdrawal(
            entry["session"],
            identities={*entry.get("identities", ()), entry["session"]} - {None},
            barred={entry["token"]},
            tokens={entry["token"], *entry.get("tokens", ())},
            presumed=set(entry.get("presumed", ())),
            codes={entry["id"][:CODE_LENGTH]},
            apart=set(entry.get("apart", ())),
        )
        possible = [known for known in withdrawals if new.session in (None, known.session)]
        same = [known for known in possible if known.identities & new.identities]
        same += [
            known
            for known in possible
            if known.barred & new.barred and not known.is_apart_from(new)
        ]
        if same:
            same[0].include(new)
        else:
            withdrawals.append(new)
    return withdrawals


def entry(person: Person, token: str) -> Entry:
    """Return the ledger's "withdrawn" entry for a person, with hashes in place of their IDs.

    `token` is the short hash of the ID that they withdraw under.
    """
    return json_lines.stamped(
        "withdrawn",
        token=token,
        session=person.session,
        identities=sorted(person.identities),
        tokens=sorted({identifiers.token(name) for name in person.ids}),
        apart=sorted(person.kept_from),
    )


def entries_for_new_ids(person: Person, known: Withdrawal) -> list[Entry]:
    """Return a list with a new "withdrawn" entry if a person has an ID or identity not `known`.

    Otherwise the list is empty.
    """
    has_new_id = any(not known.tokens & identifiers.tokens(name) for name in person.ids)
    if not (has_new_id or person.identities - known.identities):
        return []
    new = entry(person, min(known.barred))
    # A merge that stops may quote this entry's code, so the next attempt must make the same one.
    facts = repr([new[name] for name in ("session", "identities", "tokens", "apart")]).encode()
    return [new | {"id": hashlib.sha256(facts).hexdigest()[:32]}]


def with_short_tokens(entry: Entry) -> Entry:
    """Return a ledger's entry with any whole hashes of IDs cut to ten bits.

    Format 1 kept whole hashes, from which an ID can be recovered.
    """
    if entry["event"] != "withdrawn":
        return entry
    short: Entry = {"token": identifiers.shortened(entry["token"])}
    if "tokens" in entry:
        short["tokens"] = sorted(set(map(identifiers.shortened, entry["tokens"])))
    return entry | short
