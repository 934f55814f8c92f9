"""The report's tables that need a study's logs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean, median, stdev

import pandas as pd

from analysis.documents import Table, decimal, interval, percent
from analysis.experiment import answers
from analysis.scores.dataset import Sessions
from analysis.scores.trials import recalls_in
from human_exp.protocol import Arm
from human_exp.session.results import Performance, Reply, Session

_SPREAD = "Mean", "SD", "Median", "Lowest", "Highest"
_RECOVERY = {
    "next after correct": "The next is right, after a right answer",
    "next after error": "The next is right, after an error",
    "any after error": "Some later one is right, after the first error",
}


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


def learning_table(sessions: Sequence[Performance], trials: pd.DataFrame) -> Table:
    sums = trials.query("task == 'sum' and phase != 'practice'")
    measures: dict[str, list[float]] = {
        "Learning phase, minutes": [(each.learning_seconds or 0) / 60 for each in sessions],
        "Rounds until perfect": [each.rounds for each in sessions if each.rounds],
        "Sums correct while learning, %": _accuracies(sums[sums.moment.isna()]),
        "Sums correct in the tests, %": _accuracies(sums[sums.moment.notna()]),
    }
    return Table(
        ["Measure", *_SPREAD], [[name, *_spread(own)] for name, own in measures.items() if own]
    )


def _accuracies(trials: pd.DataFrame) -> list[float]:
    return list(100 * trials.groupby("participant").correct.mean())


def _spread(values: Sequence[float], digits: int = 1) -> list[str]:
    sd = stdev(values) if len(values) > 1 else None
    figures = fmean(values), sd, median(values), min(values), max(values)
    return [decimal(each, digits) for each in figures]


def latency_table(trials: pd.DataFrame) -> Table:
    own = trials[~trials.paused.astype(bool) & (trials.phase != "practice")]
    kind = own.material.fillna("").map(lambda name: f"Recall of {name}" if name else "Sums")
    rows = []
    for (name, moment), answered in own.groupby([kind, own.moment.fillna(-1)]):
        cells = []
        for correct in 1, 0:
            medians = (
                answered[answered.correct == correct]
                .groupby("participant")[["first_key", "enter"]]
                .median()
            )
            times = (
                "{} ({})".format(*_spread(list(medians[key]), 2)) if len(medians) else "–"
                for key in medians
            )
            cells += [len(medians), *times]
        rows.append([f"{name}, {'learning' if moment < 0 else f'after {moment}'}", *cells])
    headings = (
        f"{which}: {what}" for which in ("Right", "Wrong") for what in ("n", "first key", "Enter")
    )
    note = "Seconds from the prompt: mean (SD) of each participant's median. Pauses are left out."
    return Table(["Response time", *headings], rows, note)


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


def sequences_table(trials: pd.DataFrame, arm: Arm) -> Table:
    recalls = recalls_in(trials).eval("share = right / answers")

    def cell(own: pd.DataFrame) -> str:
        return f"{percent(own.share.mean())} ({len(own)})" if len(own) else "–"

    rows = [
        [old, *(cell(own[own.moment == moment]) for moment in arm.moments), cell(own)]
        for old in arm.materials["old"]
        for own in [recalls[recalls.sequence == old]]
    ]
    headings = ["Sequence", *(f"After {moment}" for moment in arm.moments), "All"]
    return Table(headings, rows, "Per cent correct (number of recalls).")


def intrusions_table(trials: pd.DataFrame, arm: Arm) -> Table:
    rows = []
    for moment, counts in answers.errors_by_source(trials, arm).items():
        total = counts.total()
        cells = (
            f"{counts[kind]} ({counts[kind] / total:.0%})" if total else 0
            for kind in answers.ERRORS
        )
        rows.append(["Learning" if moment is None else f"After {moment}", total, *cells])
    return Table(
        ["Old recall", "Errors", *answers.ERRORS],
        rows,
        "By where the typed item occurs. Errors from the new sequence only are intrusions. "
        "The first row is their baseline, from before the new sequence was seen.",
    )


def recovery_table(trials: pd.DataFrame, materials: Iterable[str]) -> Table:
    rows = []
    for material in materials:
        for name, rate in answers.recovery(trials, material).items():
            share = "–"
            if mean := rate.mean:
                bounds = (mean.value + sign * mean.margin for sign in (-1, 1))
                share = f"{percent(mean.value)} {interval(*(each.clip(0, 1) for each in bounds))}"
            rows.append([material, _RECOVERY[name], share, rate.occasions, rate.participants])
    return Table(
        ["Sequence", "In the tests", "% [95% CI]", "Occasions", "Participants"],
        rows,
        "Means of the participants' own rates. If each item only cued the next, nothing "
        "after an error would be right except by guessing.",
    )
