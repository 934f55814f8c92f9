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
    """One person, however many copies recorded it. IDs are known only by their tokens."""

    session: str | None
    identities: set[str] = field(default_factory=set)
    barred: set[str] = field(default_factory=set)  # the ID that they withdrew under
    tokens: set[str] = field(default_factory=set)  # every ID that they had
    presumed: set[str] = field(default_factory=set)  # erased by an earlier release on the ID alone
    codes: set[str] = field(default_factory=set)  # of the ledgers' entries
    apart: set[str] = field(default_factory=set)  # codes of withdrawals known to be someone else's

    @property
    def code(self) -> str:
        """Stands for the withdrawal in a command, even in a copy that has not heard of it."""
        return min(self.codes)

    def is_of(self, person: Person) -> bool:
        return self._fits_session(person) and bool(self.identities & person.identities)

    def may_be_of(self, person: Person) -> bool:
        """Whether an ID suggests it, and the lab has not said otherwise."""
        if self.codes & person.kept_from:
            return False
        if self.bars(person.participant):
            return True
        return self._fits_session(person) and bool(self.tokens & person.tokens)

    def bars(self, participant: str) -> bool:
        return bool(self.barred & identifiers.tokens(participant))

    def is_apart_from(self, other: "Withdrawal") -> bool:
        return bool(self.codes & other.apart or self.apart & other.codes)

    def include(self, other: "Withdrawal") -> None:
        self.identities |= other.identities
        self.barred |= other.barred
        self.tokens |= other.tokens
        self.presumed |= other.presumed
        self.codes |= other.codes
        self.apart |= other.apart

    def _fits_session(self, person: Person) -> bool:
        """Two sessions are two people."""
        return not (self.session and person.session) or self.session == person.session


def gather(entries: Iterable[Entry]) -> list[Withdrawal]:
    """Assemble the ledgers' `withdrawn` entries, in whatever order they came.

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
        same += [k for k in possible if k.barred & new.barred and not k.is_apart_from(new)]
        if same:
            same[0].include(new)
        else:
            withdrawals.append(new)
    return withdrawals


def entry(person: Person, token: str) -> Entry:
    """The ledger's entry for this person's withdrawal under the ID of that token."""
    return json_lines.stamped(
        "withdrawn",
        token=token,
        session=person.session,
        identities=sorted(person.identities),
        tokens=sorted({identifiers.token(name) for name in person.ids}),
        apart=sorted(person.kept_from),
    )


def news(person: Person, known: Withdrawal) -> list[Entry]:
    """What the ledger should keep of a withdrawn person who has turned up in another copy."""
    has_new_id = any(not known.tokens & identifiers.tokens(name) for name in person.ids)
    if not (has_new_id or person.identities - known.identities):
        return []
    new = entry(person, min(known.barred))
    # A merge that stops may quote this entry's code, so the next attempt must make the same one.
    facts = repr([new[name] for name in ("session", "identities", "tokens", "apart")]).encode()
    return [new | {"id": hashlib.sha256(facts).hexdigest()[:32]}]


def with_short_tokens(entry: Entry) -> Entry:
    """A ledger's entry without the whole hashes of format 1, from which an ID can be recovered."""
    if entry["event"] != "withdrawn":
        return entry
    short: Entry = {"token": identifiers.shortened(entry["token"])}
    if "tokens" in entry:
        short["tokens"] = sorted(set(map(identifiers.shortened, entry["tokens"])))
    return entry | short
