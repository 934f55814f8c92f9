"""The report's tables that need a study's logs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, median, stdev

from analysis.documents import Table, decimal, interval, percent
from analysis.experiment import answers
from analysis.scores.dataset import Design
from analysis.scores.studies import Sessions
from human_exp.session.results import Performance, Recall, Sum

_RECOVERY = {
    "next after correct": "The next is right, after a right answer",
    "next after error": "The next is right, after an error",
    "any after error": "Some later one is right, after the first error",
}


def flow_table(sessions: Sessions) -> Table:
    reasons = Counter(reason for _, reason in sessions.left_out)
    if sessions.withdrawals:
        reasons["withdrew, and their data was removed"] = sessions.withdrawals
    left_out = [[f"Left out: {reason}", count] for reason, count in reasons.items()]
    rows = [["Started", sessions.started], *left_out, ["Analysed", len(sessions.analysed)]]
    return Table(["Participants", "n"], rows)


def irregular_table(sessions: Sessions) -> Table | str:
    left_out = [(each, f"left out: {reason}") for each, reason in sessions.left_out]
    included = [(each, "analysed") for each in sessions.analysed if each.status != "complete"]
    rows = [
        [each.participant, each.group, each.condition, each.status, handling]
        for each, handling in left_out + included
    ]
    headings = ["Participant", "Group", "Condition", "Status", "Handling"]
    return Table(headings, rows) if rows else "No session was excluded, incomplete or interrupted."


def learning_table(sessions: Sequence[Performance]) -> Table:
    def sums(session: Performance, final: bool) -> list[Sum]:
        real = (each for each in session.sums if each.phase != "practice")
        return [each for each in real if (each.phase == "final") == final]

    def accuracy(answered: list[Sum]) -> float:
        return 100 * fmean(each.correct for each in answered)

    measures: dict[str, Callable[[Performance], float]] = {
        "Learning phase, minutes": lambda session: (session.learning_seconds or 0) / 60,
        "Rounds of sub-phase 5": lambda session: session.rounds,
        "Sums correct while learning, %": lambda session: accuracy(sums(session, False)),
        "Sums correct in the final phase, %": lambda session: accuracy(sums(session, True)),
    }
    rows = [[name, *_spread([*map(measure, sessions)])] for name, measure in measures.items()]
    return Table(["Measure", "Mean", "SD", "Median", "Lowest", "Highest"], rows)


def _spread(values: Sequence[float], digits: int = 1) -> list[str]:
    sd = stdev(values) if len(values) > 1 else None
    figures = fmean(values), sd, median(values), min(values), max(values)
    return [decimal(each, digits) for each in figures]


def latency_table(sessions: Sequence[Performance]) -> Table:
    medians: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for session in sessions:
        for kind, answered in _by_kind(session).items():
            first_key = median(each.first_key for each in answered)
            medians[kind].append((first_key, median(each.enter for each in answered)))
    rows = [
        [kind, len(own), *("{} ({})".format(*_spread(each, 2)) for each in zip(*own, strict=True))]
        for kind, own in sorted(medians.items(), key=lambda item: item[0].split(",")[0])
    ]
    note = "Seconds from the prompt: mean (SD) of each participant's median. Pauses are left out."
    return Table(["Latency", "n", "First key", "Enter"], rows, note)


def _by_kind(session: Performance) -> dict[str, list[Recall | Sum]]:
    kinds: dict[str, list[Recall | Sum]] = defaultdict(list)
    answered: Iterable[Recall | Sum] = [*session.recalls, *session.sums]
    for each in answered:
        if each.paused or each.phase == "practice":
            continue
        if isinstance(each, Sum):
            kinds["Sums, final phase" if each.moment else "Sums, learning"].append(each)
        else:
            when = f"after {each.moment}" if each.moment else "learning"
            kinds[f"{each.material.title()} recall, {when}"].append(each)
    return kinds


def sequences_table(sessions: Sequence[Performance], design: Design) -> Table:
    scores: dict[tuple[str, int | None], list[float]] = defaultdict(list)
    for session in sessions:
        for score in session.scores:
            for moment in score.moment, None:
                scores[score.old_sequence, moment].append(score.old_recall)

    def cell(own: list[float]) -> str:
        return f"{percent(fmean(own))} ({len(own)})" if own else "–"

    columns = [*design.moments, None]
    rows = [[old, *(cell(scores[old, moment]) for moment in columns)] for old in design.old]
    headings = ["Sequence", *(f"After {moment}" for moment in design.moments), "All"]
    return Table(headings, rows, "Per cent correct (number of recalls).")


def intrusions_table(sessions: Sequence[Performance], design: Design) -> Table:
    rows = []
    for moment, counts in answers.errors_by_source(sessions, design).items():
        total = counts.total()
        cells = (
            f"{counts[kind]} ({counts[kind] / total:.0%})" if total else 0
            for kind in answers.ERRORS
        )
        rows.append([f"After {moment}" if moment else "Sub-phases 4 and 5", total, *cells])
    return Table(
        ["Old recall", "Errors", *answers.ERRORS],
        rows,
        "By where the typed character occurs. Errors from the new sequence only are intrusions. "
        "The first row is their baseline, from before the new sequence was seen.",
    )


def recovery_table(sessions: Sequence[Performance], materials: Iterable[str]) -> Table:
    rows = []
    for material in materials:
        for name, rate in answers.recovery(sessions, material).items():
            share = "–"
            if mean := rate.mean:
                bounds = (mean.value + sign * mean.margin for sign in (-1, 1))
                share = f"{percent(mean.value)} {interval(*(each.clip(0, 1) for each in bounds))}"
            rows.append([material, _RECOVERY[name], share, rate.occasions, rate.participants])
    return Table(
        ["Sequence", "In the final phase", "% [95% CI]", "Occasions", "Participants"],
        rows,
        "Means of the participants' own rates. If each character only cued the next, nothing "
        "after an error would be right except by guessing.",
    )
