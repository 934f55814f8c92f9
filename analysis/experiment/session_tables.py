"""The report's tables that need a study's logs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import zip_longest
from statistics import fmean, median, stdev
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.documents import Table, decimal
from analysis.experiment.wording import heading
from analysis.scores.cells import natural_order
from analysis.scores.dataset import Dataset, Sessions
from analysis.statistics.means import Means, means_where_tested
from human_exp.session.results import Performance, Reply, Session
from human_exp.study.status import part_label

_SPREAD = "Mean", "SD", "Median", "Lowest", "Highest"


class Curve(NamedTuple):
    """Means of the participants' own shares of right answers."""

    x: list[int]
    points: Means


def flow_table(sessions: Sessions) -> Table:
    """The counts from allocation to analysis, in all and in each condition."""
    conditions = sessions.protocol.conditions if sessions.protocol.factors else ()

    def line(stage: str, own: list[Performance], unknown: int = 0) -> list[object]:
        counts = Counter(each.condition for each in own)
        return [stage, len(own) + unknown, *(counts[name] for name in conditions)]

    everyone = sessions.analysed + [each for each, _ in sessions.left_out]
    rows = [
        line("Started", everyone, sessions.withdrawals),
        line(
            "Passed the gate", [e for e in everyone if e.status not in ("excluded", "incomplete")]
        ),
        line("Took every test", [each for each in everyone if each.finished]),
    ]
    for reason in dict.fromkeys(reason for _, reason in sessions.left_out):
        rows.append(
            line(f"Left out: {reason}", [e for e, why in sessions.left_out if why == reason])
        )
    if sessions.withdrawals:
        rows.append(
            line("Left out: withdrew, and their data was removed", [], sessions.withdrawals)
        )
    target = sessions.protocol.target
    note = f"The protocol's target is {target}." * bool(target)
    return Table(
        ["Participants", "n", *conditions], [*rows, line("Analysed", sessions.analysed)], note
    )


def irregular_table(sessions: Sessions) -> Table | str:
    left_out = [
        (each, f"left out: {reason}" + f" ({each.set_aside})" * bool(each.set_aside))
        for each, reason in sessions.left_out
    ]
    included = [(each, "analysed") for each in sessions.analysed if each.status != "complete"]
    rows = [
        [each.participant, each.cell.group_label, each.condition, each.status, handling]
        for each, handling in left_out + included
    ]
    headings = ["Participant", "Group", "Condition", "Status", "Handling"]
    return Table(headings, rows) if rows else "No session was excluded, incomplete or interrupted."


def learning_curves(trials: pd.DataFrame) -> dict[str, Curve]:
    """A curve along the blocks for each part. A later round has only those who needed it."""
    own = trials[(trials.task != "sum") & trials.block.notna() & trials.correct.notna()]
    parts = own.groupby("phase", sort=False)
    curves = {part_label(str(part)): curve(rows, "block") for part, rows in parts}
    return curves if any(len(each.x) > 1 for each in curves.values()) else {}


def curve(rows: pd.DataFrame, along: str) -> Curve:
    shares = rows.pivot_table("correct", "participant", along)
    return Curve(list(shares.columns), means_where_tested(shares.to_numpy(float)))


def curve_numbers(curves: Mapping[str, Curve], name: str, along: str) -> Iterator[dict[str, Any]]:
    """The points and bars of some curves in per cent, as the rows of a table."""
    for label, (places, points) in curves.items():
        ends = (100 * points.interval(0, 1)).astype(object)
        ends[:, points.df < 1] = None
        for x, mean, low, high in zip(places, 100 * points.value, *ends, strict=True):
            yield {name: label, along: x, "mean": mean, "low": low, "high": high}


def learning_table(sessions: Sessions, trials: pd.DataFrame) -> Table:
    sums = trials[(trials.task == "sum") & (trials.phase != "practice")]
    analysed, is_learning = (
        sessions.analysed,
        sums.phase.isin(p.name for p in sessions.protocol.learning),
    )
    measures: dict[str, list[float]] = {
        "Learning phase, minutes": [(each.learning_seconds or 0) / 60 for each in analysed],
        "Rounds in the part with a criterion": [each.rounds for each in analysed if each.rounds],
        "Sums correct while learning, %": _accuracies(sums[is_learning]),
        "Sums correct after it, %": _accuracies(sums[~is_learning]),
    }
    for visit, hours in enumerate(_delays(analysed), 1):
        measures[f"Hours between visits {visit} and {visit + 1}"] = hours
    return Table(
        ["Measure", *_SPREAD], [[name, *_spread(own)] for name, own in measures.items() if own]
    )


def delays(sessions: Sequence[Performance]) -> str:
    """Sentences on how long people really were away between visits, or nothing."""
    sentences = []
    for visit, hours in enumerate(_delays(sessions), 2):
        mean, sd, _, low, high = _spread(hours)
        sentences.append(
            f"The {len(hours)} who came for visit {visit} did so {low} to {high} hours after the "
            f"one before (mean {mean}, SD {sd})."
        )
    return " ".join(sentences)


def _delays(sessions: Sequence[Performance]) -> list[list[float]]:
    """The hours before each return, of those who made it."""
    returns = zip_longest(*(session.delay_hours for session in sessions))
    return [[hours for hours in own if hours is not None] for own in returns]


def _accuracies(trials: pd.DataFrame) -> list[float]:
    return list(100 * trials.groupby("participant").correct.mean())


def _spread(values: Sequence[float], digits: int = 1) -> list[str]:
    sd = stdev(values) if len(values) > 1 else None
    figures = fmean(values), sd, median(values), min(values), max(values)
    return [decimal(each, digits) for each in figures]


def latency_table(dataset: Dataset) -> Table | None:
    """Response times in each cell of each outcome that is right or wrong, and in other parts."""
    trials, kinds = dataset.trials, np.full(len(dataset.trials), "", object)
    for scores in dataset.scores.values():
        if scores.outcome.column == "correct":
            names = [np.full(scores.rows.sum(), heading(scores.outcome), object)]
            for factor in scores.compared:
                levels = dataset.columns[factor.column][scores.rows]
                names.append(
                    np.array([*map(factor.mention, levels.categories)], object)[levels.codes]
                )
            kinds[scores.rows] = reduce(lambda text, more: text + ", " + more, names)
    parts = trials.phase.map(part_label, na_action="ignore").astype(object)
    others = np.where(trials.task == "sum", "Sums", "Answers in " + parts)
    is_timed = trials.enter.notna() & trials.correct.notna() & (trials.phase != "practice")
    own = trials.assign(kind=np.where(kinds == "", others, kinds))
    own = own[is_timed & ~trials.paused.fillna(False).astype(bool)]
    medians = own.groupby(["kind", "correct", "participant"])[["first_key", "enter"]].median()
    rows = []
    for kind in natural_order(own.kind.unique()):
        cells: list[object] = []
        for correct in 1, 0:
            if (kind, correct) in medians.index:
                people = medians.loc[kind, correct]
                cells += [len(people), *(_mean_and_sd(people[key].dropna()) for key in people)]
            else:
                cells += [0, "–", "–"]
        rows.append([kind, *cells])
    headings = (
        f"{which}: {what}" for which in ("Right", "Wrong") for what in ("n", "first key", "end")
    )
    note = "Seconds from the prompt: mean (SD) of each participant's median. Pauses are left out."
    return Table(["Response time", *headings], rows, note) if rows else None


def _mean_and_sd(values: pd.Series) -> str:
    return "{} ({})".format(*_spread(list(values), 2)) if len(values) else "–"


def timing_table(sessions: Sequence[Performance]) -> Table | str:
    if not (timings := [each.timing for each in sessions if each.timing]):
        return "The timing of the stimuli is not in this export."
    measures = {
        "Mean error, ms": [each.mean_error_ms for each in timings],
        "Worst error, ms": [each.worst_error_ms for each in timings],
        "Off by over a frame, %": [100 * e.intervals_off / e.timed_intervals for e in timings],
    }
    note = (
        "Each session's stimuli and blanks against their planned durations, as the software "
        "measured them. A frame is 16.7 ms."
    )
    return Table(
        ["Timing", *_SPREAD], [[name, *_spread(own)] for name, own in measures.items()], note
    )


def ages(sessions: Sequence[Performance]) -> str:
    """A sentence, or nothing. An export has no ages."""
    known = [each.age for each in sessions if isinstance(each, Session) and each.age]
    if not known:
        return ""
    mean, sd, *_ = _spread(known)
    span = f"{min(known)} to {max(known)} years old (mean {mean}, SD {sd})"
    return f"The {len(known)} whose age is on record were {span}."


def apparatus_table(sessions: Sequence[Performance]) -> Table | str:
    kinds = Counter(_apparatus(each) for each in sessions if isinstance(each, Session))
    headings = ["System", "Screen", "Font", "PsychoPy", "RSRN Lab", "Sessions"]
    rows = [[*kind, count] for kind, count in kinds.most_common()]
    return (
        Table(headings, rows, "As each session began.")
        if rows
        else "An export has no ages or apparatus."
    )


def _apparatus(session: Session) -> tuple[str, ...]:
    facts = session.apparatus
    pixels = " × ".join(map(str, facts.get("pixels", ())))
    facts = facts | {
        "size": pixels + ", windowed" * (not facts.get("fullscreen")) if pixels else "none"
    }
    return tuple(
        str(facts.get(name, "–")) for name in ("system", "size", "font", "psychopy", "rsrn_lab")
    )


def replies_table(sessions: Sessions) -> Table | str:
    """The replies to the questions with choices. What was typed is only in an export."""
    counts = Counter(reply for each in sessions.analysed for reply in each.replies)
    rows = [
        [question.text, choice or "(skipped)", counts[Reply(question.name, choice)]]
        for question in sessions.protocol.questions
        if question.choices and any(name == question.name for name, _ in counts)
        for choice in (*question.choices, "")
    ]
    return Table(["Question", "Answer", "n"], rows) if rows else ""
