"""A person's verdicts on typed answers, which the ledgers keep and which leave the logs alone.

A verdict is on a distinct answer to an item, whoever gave it. The ledger has only a hash of the
two, so nothing that a participant typed outlasts their withdrawal there.
"""

import hashlib
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from human_exp import json_lines
from human_exp.json_lines import Entry
from human_exp.protocol.scoring import fold
from human_exp.session.results import RecalledItem, Session


class AnswerVerdict(NamedTuple):
    """A person's decision on whether one typed answer counts as right."""

    order: int  # of two verdicts on one answer, the higher holds
    entry: str  # the id of the ledger's entry
    correct: bool


@lru_cache(maxsize=100_000)
def answer_key(expected: str, answer: str, language: str) -> str:
    """Return a short hash that stands for an answer to an item. Case and spacing do not count."""
    both = "\n".join(fold(text, language) for text in (expected, answer))
    return "k" + hashlib.sha256(both.encode(errors="replace")).hexdigest()[:12]


def entry(decided: Mapping[str, bool], earlier: Iterable[AnswerVerdict]) -> Entry:
    """Return a ledger's "rescored" entry, with right or wrong for the key of each answer.

    It is ordered after the `earlier` verdicts, whatever the clock says.
    """
    order = max([time.time_ns() // 1000, *(verdict.order + 1 for verdict in earlier)])
    return json_lines.stamped("rescored", order=order, verdicts=dict(decided))


def update_from(entry: Entry, verdicts: dict[str, AnswerVerdict]) -> None:
    """Update the verdicts in place from a ledger's entry. Of two on one answer, the later holds.

    Raises `TypeError` for a malformed entry.
    """
    for key, correct in dict(entry["verdicts"]).items():
        if not (isinstance(correct, bool) and isinstance(entry["order"], int)):
            raise TypeError
        new = AnswerVerdict(entry["order"], entry["id"], correct)
        verdicts[key] = max(new, verdicts.get(key, new))


def applied(session: Session, verdicts: Mapping[str, AnswerVerdict], language: str) -> Session:
    """Return the session with each inexact answer scored by its verdict, where it has one.

    An answer whose score changes is marked as `rescored`.
    """

    def rescored(recall: RecalledItem) -> RecalledItem:
        """Return an answer with its verdict as its score, if it has one that changes the score."""
        if recall.correct_strict:
            return recall
        verdict = verdicts.get(answer_key(recall.expected, recall.answer, language))
        if verdict is None or verdict.correct == recall.correct:
            return recall
        return recall._replace(correct=verdict.correct, rescored=True)

    return replace(session, recalls=list(map(rescored, session.recalls))) if verdicts else session
