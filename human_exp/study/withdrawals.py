"""What is remembered of those who withdrew, and how they are recognised in another copy."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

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
    presumed: set[str] = field(default_factory=set)  # identities taken for theirs by the ID alone
    presumed_sessions: set[str] = field(default_factory=set)
    codes: set[str] = field(default_factory=set)  # of the ledgers' entries

    @property
    def code(self) -> str:
        """Stands for the withdrawal in a command, even in a copy that has not heard of it."""
        return min(self.codes)

    def could_be(self, person: Person) -> bool:
        """Two sessions are two people."""
        return not (self.session and person.session) or self.session == person.session

    def was_told_from(self, person: Person) -> bool:
        return any(entry["withdrawal"] in self.codes for entry in person.all("kept"))


class Match(NamedTuple):
    withdrawal: Withdrawal
    by: Literal["identity", "ID", "earlier ID"]

    @property
    def doubtful(self) -> bool:
        """An ID that has since been changed may have been a slip, so only the lab can tell."""
        return self.by == "earlier ID"


def gather(entries: Iterable[Entry]) -> list[Withdrawal]:
    """Assemble the ledgers' `withdrawn` entries, in whatever order they came."""
    withdrawals: list[Withdrawal] = []
    for entry in sorted(entries, key=lambda entry: (not entry["session"], entry["id"])):
        session, token = entry["session"], entry["token"]
        identities = {*entry.get("identities", ()), session} - {None}
        same = (
            each
            for each in withdrawals
            if each.identities & identities or token in each.barred
            if not session or each.session == session
        )
        if not (withdrawal := next(same, None)):
            withdrawals.append(withdrawal := Withdrawal(session))
        withdrawal.identities |= identities
        withdrawal.barred.add(token)
        withdrawal.tokens |= {token, *entry.get("tokens", ())}
        withdrawal.presumed.update(entry.get("presumed", ()))
        withdrawal.presumed_sessions.update(entry.get("presumed_sessions", ()))
        withdrawal.codes.add(entry["id"][:CODE_LENGTH])
    return withdrawals


def recognise(person: Person, withdrawals: Iterable[Withdrawal]) -> Match | None:
    possible = [each for each in withdrawals if each.could_be(person)]
    for each in possible:
        if each.identities & person.identities:
            return Match(each, "identity")
    namesakes = [
        each for each in possible if each.tokens & person.tokens and not each.was_told_from(person)
    ]
    for each in namesakes:
        has_another_session = person.session and each.presumed_sessions - {person.session}
        if identifiers.token(person.participant) in each.barred and not has_another_session:
            return Match(each, "ID")
    return Match(namesakes[0], "earlier ID") if namesakes else None


def entry(person: Person, token: str) -> Entry:
    """The ledger's entry for this person's withdrawal under the ID of that token."""
    return json_lines.stamped(
        "withdrawn",
        token=token,
        session=person.session,
        identities=sorted(person.identities),
        tokens=sorted(person.tokens),
    )


def news(person: Person, match: Match) -> list[Entry]:
    """What the ledger should keep of a withdrawn person who has turned up in another copy."""
    known = match.withdrawal
    if match.by == "identity":
        is_new = person.identities - known.identities or person.tokens - known.tokens
        return [entry(person, min(known.barred))] if is_new else []
    if person.identities <= known.presumed:
        return []
    presumption = json_lines.stamped(
        "withdrawn",
        token=identifiers.token(person.participant),
        session=None,
        presumed=sorted(person.identities),
        presumed_sessions=[person.session] if person.session else [],
    )
    return [presumption]
