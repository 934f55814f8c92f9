"""What single answers show: serial position, intrusions, and recovery after an error."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from analysis.scores.dataset import Design
from analysis.statistics.means import Means, means
from human_exp.session.results import Performance, Recall

ERRORS = ("New sequence only", "Same sequence", "Another old one", "None of them", "Don't know")
_BASELINE_PHASES = ("subphase_4", "subphase_5")


def final_answers(session: Performance, material: str) -> list[Recall]:
    return [each for each in session.recalls if each.moment and each.material == material]


def serial_positions(sessions: Iterable[Performance], material: str) -> dict[int, dict[int, float]]:
    """The share correct at each moment and position."""
    answers: dict[int, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for session in sessions:
        for each in final_answers(session, material):
            answers[each.moment or 0][each.position].append(each.correct)
    return {
        moment: {position: fmean(correct) for position, correct in sorted(own.items())}
        for moment, own in sorted(answers.items())
    }


def errors_by_source(sessions: Iterable[Performance], design: Design) -> dict[int, Counter[str]]:
    """Errors in old recall at each moment. Moment 0 is sub-phases 4 and 5, which show how often a
    character of the new sequence is typed by someone who has never seen it.
    """
    counts: dict[int, Counter[str]] = {moment: Counter() for moment in (0, *design.moments)}
    old = "".join(design.old)
    for session in sessions:
        for each in session.recalls:
            is_tested = each.moment or each.phase in _BASELINE_PHASES
            if is_tested and each.material == "old" and not each.correct:
                counts[each.moment or 0][_source(each, old, design.new)] += 1
    return counts


def _source(error: Recall, old: str, new: str) -> str:
    """A character that an old sequence also has is not counted as an intrusion."""
    intrusion, same, another, other, omission = ERRORS
    if not error.answer:
        return omission
    sources = (same, error.sequence), (another, old), (intrusion, new)
    return next((name for name, characters in sources if error.answer in characters), other)


class Rate(NamedTuple):
    """The mean of the rates of those participants who had the occasion."""

    occasions: int
    participants: int
    mean: Means | None


def recovery(sessions: Iterable[Performance], material: str) -> dict[str, Rate]:
    """Strict chaining predicts that nothing is right after an error, except by a lucky guess."""
    names = "next after correct", "next after error", "any after error"
    outcomes: dict[str, list[list[bool]]] = {name: [] for name in names}
    for session in sessions:
        own: dict[str, list[bool]] = defaultdict(list)
        for _, test in groupby(final_answers(session, material), lambda each: each.moment):
            for name, outcome in _occasions([each.correct for each in test]):
                own[name].append(outcome)
        for name, seen in own.items():
            outcomes[name].append(seen)
    return {
        name: Rate(
            sum(map(len, seen)), len(seen), means(np.array([*map(fmean, seen)])) if seen else None
        )
        for name, seen in outcomes.items()
    }


def _occasions(correct: list[bool]) -> Iterator[tuple[str, bool]]:
    for before, after in pairwise(correct):
        yield "next after correct" if before else "next after error", after
    if False in correct[:-1]:
        yield "any after error", any(correct[correct.index(False) :])
