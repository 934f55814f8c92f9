"""The usual summaries of continual learning, from the accuracy over a run's whole course."""

import numpy as np

from engine.measures.scores import Curves, Scores
from engine.simulation.schedule import Schedule


def summarise(
    curves: Curves, untrained: Scores | None, schedule: Schedule, accuracy: str
) -> dict[str, dict[str, float]]:
    """Summarise each material that is taught, by those of the following that apply.

    Accuracy is that on its held-out part, if it has one.

    - `test_accuracy`: the final one, if nothing that is tested was learned.
    - `forgetting`: its best accuracy at the end of an earlier phase, less its final one.
    - `forward_transfer`: its accuracy just before it is first taught, less the untrained one.
    - `lowest_accuracy`: the worst of the tests during later phases that do not teach it, unless
      such a phase was not recorded, since a dip could have passed unseen.
    - `average_accuracy`: the mean final accuracy of all these materials.
    """
    ends, last = curves.phase_ends, len(schedule.phases)
    is_unwatched = (np.diff(ends, prepend=-1) == 1) & (curves.epoch[ends] > 0)
    summaries, finals = {}, []
    for name, taught in schedule.taught.items():
        rows = schedule.rows[tested := schedule.tested_as(name)]
        course, first = curves.scores.over(rows, accuracy), taught[0]
        at_ends = course[ends]
        left_alone = (curves.phase > first) & ~np.isin(curves.phase, taught)
        summary = {}
        if tested != name or name in schedule.grammars:
            summary["test_accuracy"] = float(at_ends[-1])
        if taught[-1] < last:
            summary["forgetting"] = float(at_ends[first - 1 : -1].max() - at_ends[-1])
        if first > 1 and untrained:
            before = untrained.over(rows, accuracy)
            summary["forward_transfer"] = float(at_ends[first - 2] - before)
        if left_alone.any() and not is_unwatched[left_alone[ends]].any():
            summary["lowest_accuracy"] = float(course[left_alone].min())
        summaries[name] = summary
        finals.append(at_ends[-1])
    for summary in summaries.values():
        summary["average_accuracy"] = float(np.mean(finals))
    return summaries
