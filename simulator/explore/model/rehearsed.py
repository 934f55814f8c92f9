"""What NET 1 is given in place of the old material, or would be given by NET 2 as it stands."""

from typing import NamedTuple

import numpy as np

from engine import Run
from engine.attractors import LANDED_WITHIN
from engine.pseudopatterns import distances

_TITLES = {
    "pseudopattern": "NET 2's pseudopatterns",
    "recollection": "NET 2's recollections",
    "rehearsal": "Stored items",
}


class RehearsedPatterns(NamedTuple):
    """The items that stand in for the old material, under a title."""

    title: str
    items: np.ndarray  # (count, item units)
    is_streaming: bool = False  # they are among the latest that NET 1 was given

    @classmethod
    def of(cls, run: Run, count: int) -> "RehearsedPatterns":
        """Return `count` patterns that stand in for the old material in a run, with a title.

        They are the latest that the run has rehearsed or transferred. With the pseudopattern
        method, at any time but during refreshing, they are what NET 2 now makes of noise. Where
        nothing is rehearsed there are none, and the title says so.
        """
        lesson, units = run.trainer.lesson, run.settings.item_units
        if lesson and run.schedule.has_past(run.phase) and len(lesson.old):
            rows = np.flatnonzero(lesson.rows >= lesson.new_rows)
            end = max(count, int(np.searchsorted(rows, run.trainer.position)))
            latest = lesson.patterns.items[lesson.rows[rows[end - count : end]]]
            if not lesson.is_transfer:
                return cls(_TITLES.get(lesson.kind, "What the method gives"), latest, True)
            if run.settings.refresh != "pseudopatterns":
                return cls(f"NET 1's {lesson.kind}s", latest, True)
        if run.settings.refresh == "pseudopatterns" and run.settings.pseudopatterns:
            return cls("What NET 2 makes of noise", run.pseudopatterns(count).inputs[:, :units])
        title = "Nothing is rehearsed now"
        if run.finished:
            title = "The run has ended"
        return cls(title, np.zeros((0, units), np.float32))


def names_of(run: Run, items: np.ndarray) -> list[str]:
    """Return the symbol that each item is near, or "" where there is none. Tags are ignored."""
    materials, units = run.materials, items.shape[1] - run.settings.tag_units
    if run.settings.sizes.target_units != items.shape[1] or not len(items):
        return [""] * len(items)
    apart = distances(items[:, :units], materials.answer_codes[:, :units])
    return [materials.answers[row.argmin()] if row.min() < LANDED_WITHIN else "" for row in apart]
