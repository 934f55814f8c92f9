"""Conclusions about the contenders, as tables and sentences."""

from collections.abc import Mapping

import numpy as np

from analysis.comparison.agreement import Agreement, JointMeans
from analysis.comparison.targets import Target
from analysis.documents import Table, interval, percent
from analysis.statistics.means import Means
from engine.words import listed

_NONE = 5e-4  # a change that would be printed as 0.0


def in_a_sentence(label: str) -> str:
    return label[0].lower() + label[1:] if label[1:2].islower() else label


def who(target: Target) -> str:
    return "synthetic participants" if target.synthetic else "people"


def distances_table(agreements: Mapping[str, Agreement]) -> Table:
    rows = [
        [
            label,
            percent(each.rmse),
            percent(each.limit),
            {True: "yes", False: "no", None: "–"}[each.within_noise],
        ]
        for label, each in agreements.items()
    ]
    note = (
        "In points. The RMSE is the typical distance between the networks' means and people's. A "
        "true model stays under the limit 95 times in 100, given the sampling of both."
    )
    if np.isnan(ceiling := next(iter(agreements.values())).ceiling):
        note += " There is no limit here, since some of people's errors are unknown."
    else:
        note += f" People's true means would have an RMSE of {percent(ceiling)}, the noise ceiling."
    return Table(["Contender", "RMSE", "Limit", "Within"], rows, note)


def changes_table(target: Target, networks: Mapping[str, JointMeans]) -> Table:
    """It begins with the level, so that a flat line at the floor is seen for what it is."""
    steps = _old_steps(target)
    sources = {target.label: (target.levels.value[0], target.changes.means)} | {
        label: (each.value[0], each.combined(target.stepping).means)
        for label, each in networks.items()
    }
    rows = [
        [label, percent(level), *(_change(changes, at) for at in steps)]
        for label, (level, changes) in sources.items()
    ]
    headings = ["Old recall", f"At {target.points[0].time}", *(_span(target, at) for at in steps)]
    note = "In points, by presentations, with the 95% interval of the later less the earlier."
    return Table(headings, rows, note)


def course(target: Target, changes: Means) -> str:
    """The changes in old recall whose intervals exclude zero, or all if none has an interval."""
    margins = np.nan_to_num(changes.margin, nan=0 if np.isnan(changes.margin).all() else np.inf)
    phrases = [
        f"{_direction(changes.value[at])} by {abs(100 * changes.value[at]):.0f} points from "
        f"{_span(target, at)}"
        for at in _old_steps(target)
        if abs(changes.value[at]) > max(margins[at], 0.005)
    ]
    return f"{listed(phrases)} presentations" if phrases else "shows no reliable change"


def summary(
    target: Target, networks: Mapping[str, JointMeans], agreements: Mapping[str, Agreement]
) -> list[str]:
    """People, the paper's model, which comes first, and the nearest contender."""
    first, nearest = next(iter(networks)), min(agreements, key=lambda name: agreements[name].rmse)
    judgement = {
        True: ", which chance can explain",
        False: ", which is more than chance explains",
        None: "",
    }[agreements[nearest].within_noise]
    own = networks[first].combined(target.stepping).means
    return [
        f"In {who(target)}, old recall {course(target, target.changes.means)}.",
        f"In networks with {in_a_sentence(first)}, the paper's model, it begins at "
        f"{100 * networks[first].value[0]:.0f}% and {course(target, own)}.",
        f"The nearest contender is {in_a_sentence(nearest)}, typically "
        f"{percent(agreements[nearest].rmse)} points from the {who(target)} "
        f"over all the tests{judgement}.",
    ]


def _old_steps(target: Target) -> list[int]:
    return [at for at, (a, _) in enumerate(target.steps) if target.points[a].material == "old"]


def _span(target: Target, step: int) -> str:
    return " to ".join(str(target.points[at].time) for at in target.steps[step])


def _direction(change: float) -> str:
    return "rises" if change > 0 else "falls"


def _change(changes: Means, at: int) -> str:
    size, margin = changes.value[at], changes.margin[at]
    if np.isnan(size):
        return "–"
    words = "level" if abs(size) < _NONE else f"{_direction(size)} {percent(abs(size))}"
    return words if np.isnan(margin) else f"{words} {interval(size - margin, size + margin)}"
