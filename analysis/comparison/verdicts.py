"""Conclusions about the model, as tables and sentences."""

from collections.abc import Mapping

import numpy as np

from analysis.comparison.agreement import drop_and_rise, shown
from analysis.comparison.curves import ModelCurves, Reading
from analysis.comparison.fitting import FEWEST_WINS, FOLDS, RESAMPLES, Contender, Fit
from analysis.comparison.model import CONDITIONS, RULES, mapping_label
from analysis.documents import Table, counted, decimal, interval, listed, percent
from analysis.statistics.means import Means

CHANGES = ("drop", "rise")
READING_HEADINGS = ("Source", "Epochs a presentation", "Scoring")

Conclusions = Mapping[str, bool | None]  # by the claim that is true or false


def reading_cells(reading: Reading) -> list[str]:
    return [CONDITIONS[reading.condition], f"{reading.mapping:g}", RULES[reading.rule]]


def yes_or_no(answer: bool | None) -> str:
    return "–" if answer is None else "yes" if answer else "no"


def change_cells(changes: Means) -> list[str]:
    cells = []
    for size, margin, is_shown in zip(changes.value, changes.margin, shown(changes), strict=True):
        cells += [f"{percent(size)} {interval(size - margin, size + margin)}"]
        cells += [yes_or_no(None if np.isnan(margin) else is_shown)]
    return cells


def changes_table(label: str, people: Means, curves: ModelCurves) -> Table:
    moments = curves.design.moments
    headings = list(READING_HEADINGS)
    for name, earlier, later in zip(CHANGES, moments, moments[1:], strict=False):
        headings += [f"{name.title()}, {earlier} to {later}", "Shown"]
    rows = [[label, "", "", *change_cells(people)]]
    for reading in curves.readings:
        rows.append(reading_cells(reading) + change_cells(model_changes(curves, reading)))
    note = "In points, with 95% intervals. A change is shown if its interval is wholly above zero."
    return Table(headings, rows, note)


def model_changes(curves: ModelCurves, reading: Reading) -> Means:
    return drop_and_rise(curves.tested(reading)[:, 0])


def change_conclusions(curves: ModelCurves, reading: Reading) -> dict[str, bool | None]:
    answers = shown(model_changes(curves, reading))
    return {f"shows the {name}": each for name, each in zip(CHANGES, answers, strict=False)}


def pattern(changes: Means) -> str:
    seen = [name for name, answer in zip(CHANGES, shown(changes), strict=False) if answer]
    unseen = [name for name in CHANGES[: len(changes.value)] if name not in seen]
    if not seen:
        return f"no reliable {' or '.join(unseen or ['change'])} of the predicted kind"
    return f"the {' and the '.join(seen)}" + "".join(f" but no reliable {name}" for name in unseen)


def dip(curves: ModelCurves) -> str:
    recall = curves.recall("rms", "refresh")
    last = curves.epochs(max(curves.model.mappings))[-1]
    old = recall.whole[:, 0, recall.epochs <= last].mean(axis=0)
    tests = listed(curves.epochs(curves.model.mapping))
    return (
        f"With refreshing, the model's old recall is lowest at epoch {recall.epochs[old.argmin()]} "
        f"({percent(old.min())}% by RMS). When {mapping_label(curves.model.mapping)}, the tests "
        f"come at epochs {tests}."
    )


def disagreements(conclusions: Mapping[Reading, Conclusions]) -> Table | str:
    """Every conclusion that depends on the scoring rule."""
    rows = []
    for reading, by_rms in conclusions.items():
        by_nearest = conclusions[reading._replace(rule="nearest")]
        rows += [
            [*reading_cells(reading)[:2], claim, yes_or_no(answer), yes_or_no(by_nearest[claim])]
            for claim, answer in by_rms.items()
            if answer != by_nearest[claim]
        ]
    if not rows:
        return "Scoring by RMS and by nearest character lead to the same conclusions."
    headings = [*READING_HEADINGS[:2], "Conclusion", "By RMS", "By nearest character"]
    note = "RMS is the paper's rule and the primary one. People answer with a character."
    return Table(headings, rows, note)


def fit_verdict(fit: Fit) -> str:
    outcomes = {rival.name: _outcome(fit, rival) for rival in fit.contenders[1:]}

    def rivals(*kinds: str) -> str:
        names = [name.lower() for name, outcome in outcomes.items() if outcome in kinds]
        return listed(f"the {name}" for name in names) if names else ""

    sentences = [
        f"{opening} {names}{ending}."
        for opening, names, ending in (
            ("The model loses to", rivals("loses"), " on held-out participants"),
            ("It predicts worse than", rivals("behind"), ", though within the margin of error"),
            ("It predicts no worse than", rivals("ahead"), ", but within the margin of error"),
            ("It beats", rivals("wins"), ""),
        )
        if names
    ]
    text = " ".join(sentences)
    return f"On held-out participants the model{text[2:]}" if text.startswith("It") else text


def _outcome(fit: Fit, rival: Contender) -> str:
    advantage = fit.advantage(rival)
    is_clear = abs(advantage.value) > advantage.margin
    if advantage.value < 0:
        return "loses" if is_clear else "behind"
    return "wins" if is_clear else "ahead"


def contenders_table(fit: Fit) -> Table:
    rows = []
    for each in fit.contenders:
        gain, margin = fit.advantage(each).value, fit.advantage(each).margin
        bounds = interval(gain - margin, gain + margin, lambda value: decimal(value, 4))
        rows.append(
            [
                each.name,
                ", ".join(f"{name} = {value}" for name, value in each.best.items()),
                percent(each.rmse),
                percent(fit.error(each.held_out)),
                "" if each is fit.model else f"{decimal(float(gain), 4)} {bounds}",
            ]
        )
    rows.append(["The other participants' means", "", "", percent(fit.error(fit.ceiling)), ""])
    return Table(
        ["Contender", "Best values", "RMSE of means", "Held-out RMSE", "The model's advantage"],
        rows,
        f"RMSEs are in points. Held-out RMSE is that of each participant's scores in {FOLDS}-fold "
        "cross-validation; the last row is about the best that any contender can do. The advantage "
        "is in mean squared error, with a 95% interval over participants.",
    )


def settings_table(fit: Fit) -> Table:
    rows = []
    for name, values in fit.searched.items():
        best, plausible = fit.model.best[name], fit.plausible[name]
        remarks = {
            "not constrained": len(plausible) == len(values) > 1,
            "at the edge of the search": len(values) > 2 and best in (values[0], values[-1]),
        }
        remark = ", ".join(text for text, applies in remarks.items() if applies)
        others = [value for value in plausible if value != best]
        rows.append([name, listed(values), best, listed(others or ["none"]), remark])
    return Table(
        ["Setting", "Searched", "Best", "Cannot be told from the best", "Remark"],
        rows,
        f"A value cannot be told from the best if it wins at least {FEWEST_WINS} of "
        f"{counted(RESAMPLES, 'bootstrap sample')} of participants and networks.",
    )
