"""What errors in serial recall show: intrusions, and recovery after an error."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.paper.trials import tests_in
from analysis.statistics.means import Means, means
from human_exp.protocol import Arm, items_of

ERRORS = ("New sequence only", "Same sequence", "Another old one", "None of them", "Don't know")


def errors_by_source(trials: pd.DataFrame, arm: Arm) -> dict[int | None, Counter[str]]:
    """Count the errors in old recall at each moment, by where the wrong answer came from.

    Each moment's counts are by the names in `ERRORS`. The key None is the baseline, from the
    learning parts with addition problems or a criterion. It shows how often someone types an item
    of the new material without having seen it.
    """
    counts: dict[int | None, Counter[str]] = {moment: Counter() for moment in (None, *arm.moments)}
    items = {
        name: {item for sequence in sequences for item in items_of(sequence)}
        for name, sequences in arm.materials.items()
    }
    old = items.pop("old")
    new = set().union(*items.values())
    baseline = [
        part.name
        for part in arm.learning
        if part.share_needed or any(kind.kind == "sum" for kind in part.trials)
    ]
    wrong = trials.query("material == 'old' and correct == 0")
    for row in wrong[wrong.moment.notna() | wrong.phase.isin(baseline)].itertuples():
        moment = None if pd.isna(row.moment) else int(row.moment)
        counts[moment][_error_source(row.answer, row.sequence, old, new)] += 1
    return counts


def _error_source(answer: str, sequence: str, old: set[str], new: set[str]) -> str:
    """Return the name in `ERRORS` for where a wrong answer came from.

    An empty answer is "Don't know". Any other is looked for in the same sequence, then among the
    old items, and only then among the new ones.
    """
    intrusion, same, another, other, omission = ERRORS
    if not answer:
        return omission
    sources = (same, items_of(sequence)), (another, old), (intrusion, new)
    return next((name for name, items in sources if answer in items), other)


class Rate(NamedTuple):
    """The mean of the rates of those participants who had the occasion."""

    occasions: int
    participants: int
    mean: Means | None


def recovery(trials: pd.DataFrame, material: str) -> dict[str, Rate]:
    """Return three rates of right answers in a material's recalls, each a mean over participants.

    They are "next after correct", "next after error", and "any after error" (any later item is
    right). Strict chaining predicts that nothing is right after an error, except by a lucky guess.
    """
    names = "next after correct", "next after error", "any after error"
    outcomes: dict[str, dict[str, list[bool]]] = {name: defaultdict(list) for name in names}
    tests = tests_in(trials).query("material == @material")
    for (participant, *_), correct in tests.groupby(["participant", "moment", "sequence"]).correct:
        for name, outcome in _occasions([*map(bool, correct)]):
            outcomes[name][participant].append(outcome)
    rates = {}
    for name, by_participant in outcomes.items():
        seen = list(by_participant.values())
        mean = means(np.array([*map(fmean, seen)])) if seen else None
        rates[name] = Rate(sum(map(len, seen)), len(seen), mean)
    return rates


def _occasions(correct: list[bool]) -> Iterator[tuple[str, bool]]:
    """Yield a rate's name and whether it succeeded, for each occasion for it in one recall.

    `correct` says whether each position was right. The rates are those of `recovery`.
    """
    for before, after in pairwise(correct):
        yield "next after correct" if before else "next after error", after
    if False in correct[:-1]:
        yield "any after error", any(correct[correct.index(False) :])
