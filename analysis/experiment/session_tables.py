"""The report's tables that need a study's logs."""

from collections import Counter, defaultdict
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
    """Return the counts of participants from allocation to analysis, in all and by condition."""
    conditions = sessions.protocol.conditions if sessions.protocol.factors else ()

    def row(stage: str, counted: list[Performance], withdrawn: int = 0) -> list[object]:
        """Return a stage's total and its count in each condition. The withdrawn are in none."""
        counts = Counter(session.condition for session in counted)
        return [stage, len(counted) + withdrawn, *(counts[name] for name in conditions)]

    everyone = sessions.analysed + [session for session, _ in sessions.left_out]
    passed = [session for session in everyone if session.status not in ("excluded", "incomplete")]
    rows = [
        row("Started", everyone, sessions.withdrawals),
        row("Passed the gate", passed),
        row("Took every test", [session for session in everyone if session.finished]),
    ]
    for reason in dict.fromkeys(reason for _, reason in sessions.left_out):
        left_out = [session for session, why in sessions.left_out if why == reason]
        rows.append(row(f"Left out: {reason}", left_out))
    if sessions.withdrawals:
        rows.append(row("Left out: withdrew, and their data was removed", [], sessions.withdrawals))
    rows.append(row("Analysed", sessions.analysed))
    target = sessions.protocol.target
    note = f"The protocol's target is {target}." if target else ""
    return Table(["Participants", "n", *conditions], rows, note)


def irregular_table(sessions: Sessions) -> Table | str:
    """Return the table of sessions that were left out or interrupted, or say there are none."""
    left_out = []
    for session, reason in sessions.left_out:
        detail = f" ({session.set_aside})" if session.set_aside else ""
        left_out.append((session, f"left out: {reason}{detail}"))
    included = [
        (session, "analysed") for session in sessions.analysed if session.status != "complete"
    ]
    rows = [
        [session.participant, session.cell.group_label, session.condition, session.status, handling]
        for session, handling in left_out + included
    ]
    headings = ["Participant", "Group", "Condition", "Status", "Handling"]
    return Table(headings, rows) if rows else "No session was excluded, incomplete or interrupted."


def learning_curves(trials: pd.DataFrame) -> dict[str, Curve]:
    """Return each part's curve of the share right by block, under the part's title.

    The result is empty if no part has two blocks. A later block has only those who needed it.
    Addition problems are left out.
    """
    answers = trials[(trials.task != "sum") & trials.block.notna() & trials.correct.notna()]
    parts = answers.groupby("phase", sort=False)
    curves = {part_label(str(part)): curve(rows, "block") for part, rows in parts}
    return curves if any(len(one_curve.x) > 1 for one_curve in curves.values()) else {}


def curve(rows: pd.DataFrame, along: str) -> Curve:
    """Return the mean of the participants' shares right, at each value of the column `along`."""
    shares = rows.pivot_table("correct", "participant", along)
    return Curve(list(shares.columns), means_where_tested(shares.to_numpy(float)))


def curve_numbers(curves: Mapping[str, Curve], name: str, along: str) -> Iterator[dict[str, Any]]:
    """Yield the points and bars of some curves in per cent, as the rows of a table.

    `name` and `along` are the headings for a curve's label and for its x values.
    """
    for label, (places, points) in curves.items():
        ends = (100 * points.interval(0, 1)).astype(object)
        ends[:, points.df < 1] = None
        for x, mean, low, high in zip(places, 100 * points.value, *ends, strict=True):
            yield {name: label, along: x, "mean": mean, "low": low, "high": high}


def learning_table(sessions: Sessions, trials: pd.DataFrame) -> Table:
    """Return the table of the mean, SD, median and range of some measures of the sessions.

    They are the learning time, the rounds of each part with a criterion, the accuracy of addition
    problems, and the hours between visits. Those that the study lacks are left out. The note counts
    the people who ended such a part below its criterion.
    """
    sums = trials[(trials.task == "sum") & (trials.phase != "practice")]
    analysed = sessions.analysed
    is_learning = sums.phase.isin(part.name for part in sessions.protocol.learning)
    rounds, misses = _rounds_and_misses(sessions, trials)
    measures: dict[str, list[float]] = {
        "Learning phase, minutes": [(session.learning_seconds or 0) / 60 for session in analysed],
        **{f"Rounds in {part_label(part)}": counts for part, counts in rounds.items()},
        "Sums correct while learning, %": _accuracies(sums[is_learning]),
        "Sums correct after it, %": _accuracies(sums[~is_learning]),
    }
    for visit, hours in enumerate(_hours_away(analysed), 1):
        measures[f"Hours between visits {visit} and {visit + 1}"] = hours
    return Table(
        ["Measure", *_SPREAD],
        [[name, *_summary_cells(values)] for name, values in measures.items() if values],
        " ".join(
            f"In {part_label(part)}, {count} of {len(rounds[part])} took the most rounds allowed "
            "and did not reach the criterion."
            for part, count in misses.items()
            if count
        ),
    )


def _rounds_and_misses(
    sessions: Sessions, trials: pd.DataFrame
) -> tuple[dict[str, list[float]], Counter[str]]:
    """Return each person's rounds, and how many people never met the criterion, by the part's name.

    Only parts with a criterion count. Where materials are learned one after another, a person has
    the most rounds that any took, and must have met the criterion in each.
    """
    answers = trials[(trials.task != "sum") & trials.correct.notna()]
    rows_of = answers.groupby(["participant", "phase"]).indices
    blocks, correct = answers.block.to_numpy(float), answers.correct.to_numpy(float)
    materials = answers.material.to_numpy()
    rounds, misses = defaultdict[str, list[float]](list), Counter[str]()
    for session in sessions.analysed:
        for part in sessions.protocol.arm(session.condition).parts:
            rows = rows_of.get((session.participant, part.name))
            if not part.share_needed or rows is None:
                continue
            series = [rows]
            if part.order == "blocked":
                series = [rows[materials[rows] == name] for name in set(materials[rows])]
            rounds[part.name].append(blocks[rows].max())
            last_rounds = (correct[own][blocks[own] == part.blocks] for own in series)
            misses[part.name] += any(
                len(last) > 0 and last.mean() < part.share_needed for last in last_rounds
            )
    return rounds, misses


def delays(sessions: Sequence[Performance]) -> str:
    """Return sentences on how long people were away between visits, or "" if nobody came back."""
    sentences = []
    for visit, hours in enumerate(_hours_away(sessions), 2):
        mean, sd, _, low, high = _summary_cells(hours)
        sentences.append(
            f"The {len(hours)} who came for visit {visit} did so {low} to {high} hours after the "
            f"one before (mean {mean}, SD {sd})."
        )
    return " ".join(sentences)


def _hours_away(sessions: Sequence[Performance]) -> list[list[float]]:
    """Return, for each further visit, the hours that each person who came had been away."""
    returns = zip_longest(*(session.delay_hours for session in sessions))
    return [[hours for hours in visit if hours is not None] for visit in returns]


def _accuracies(trials: pd.DataFrame) -> list[float]:
    """Return each participant's percentage of right answers in these trials."""
    return list(100 * trials.groupby("participant").correct.mean())


def _summary_cells(values: Sequence[float], digits: int = 1) -> list[str]:
    """Return the mean, SD, median, lowest and highest of some values, as text."""
    sd = stdev(values) if len(values) > 1 else None
    figures = fmean(values), sd, median(values), min(values), max(values)
    return [decimal(figure, digits) for figure in figures]


def latency_table(dataset: Dataset) -> Table | None:
    """Return the table of response times for right and wrong answers, or None if none is timed.

    There is a row for each cell of an outcome, each other part, and the addition problems. A time
    is the mean of the participants' medians, to the first key and to the end of the answer. The
    practice and paused trials are left out.
    """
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
    timed = trials.assign(kind=np.where(kinds == "", others, kinds))
    timed = timed[is_timed & ~trials.paused.fillna(False).astype(bool)]
    medians = timed.groupby(["kind", "correct", "participant"])[["first_key", "enter"]].median()
    rows = []
    for kind in natural_order(timed.kind.unique()):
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
    """Format values as "mean (SD)", or as a dash if there are none."""
    return "{} ({})".format(*_summary_cells(list(values), 2)) if len(values) else "–"


def timing_table(sessions: Sequence[Performance]) -> Table | str:
    """Return the table of errors in the stimuli's durations, or a sentence if none are known."""
    if not (timings := [session.timing for session in sessions if session.timing]):
        return "The timing of the stimuli is not in this export."
    measures = {
        "Mean error, ms": [timing.mean_error_ms for timing in timings],
        "Worst error, ms": [timing.worst_error_ms for timing in timings],
        "Off by over a frame, %": [
            100 * timing.intervals_off / timing.timed_intervals for timing in timings
        ],
    }
    note = (
        "Each session's stimuli and blanks against their planned durations, as the software "
        "measured them. A frame is 16.7 ms."
    )
    return Table(
        ["Timing", *_SPREAD],
        [[name, *_summary_cells(values)] for name, values in measures.items()],
        note,
    )


def ages(sessions: Sequence[Performance]) -> str:
    """Return a sentence on the participants' ages, or "" if none is known, as in an export."""
    known = [session.age for session in sessions if isinstance(session, Session) and session.age]
    if not known:
        return ""
    mean, sd, *_ = _summary_cells(known)
    span = f"{min(known)} to {max(known)} years old (mean {mean}, SD {sd})"
    return f"The {len(known)} whose age is on record were {span}."


def apparatus_table(sessions: Sequence[Performance]) -> Table | str:
    """Return the table of systems, screens and versions that were used, or say none is known."""
    kinds = Counter(_apparatus(session) for session in sessions if isinstance(session, Session))
    headings = ["System", "Screen", "Font", "PsychoPy", "RSRN Lab", "Sessions"]
    rows = [[*kind, count] for kind, count in kinds.most_common()]
    return (
        Table(headings, rows, "As each session began.")
        if rows
        else "An export has no ages or apparatus."
    )


def _apparatus(session: Session) -> tuple[str, ...]:
    """Return a session's system, screen size, font, and versions of PsychoPy and RSRN Lab."""
    facts = session.apparatus
    size = " × ".join(map(str, facts.get("pixels", ())))
    if size and not facts.get("fullscreen"):
        size += ", windowed"
    facts = facts | {"size": size or "none"}
    return tuple(
        str(facts.get(name, "–")) for name in ("system", "size", "font", "psychopy", "rsrn_lab")
    )


def replies_table(sessions: Sessions) -> Table | str:
    """Return a table that counts the answers to the study's own multiple-choice questions.

    Only analysed sessions count. Returns "" if there are no such answers.
    """
    counts = Counter(reply for session in sessions.analysed for reply in session.replies)
    rows = [
        [question.text, choice or "(skipped)", counts[Reply(question.name, choice)]]
        for question in sessions.protocol.questions
        if question.choices and any(name == question.name for name, _ in counts)
        for choice in (*question.choices, "")
    ]
    return Table(["Question", "Answer", "n"], rows) if rows else ""
