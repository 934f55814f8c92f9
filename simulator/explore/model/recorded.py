"""The scores of the tests that a run has recorded, kept from one frame to the next."""

import numpy as np

from engine import Run
from engine.measures import Record


class RecordedScores:
    """Each material's score at each of a run's tests. An update scores only the tests that are new.

    Attributes
    ----------
    phase, epoch : ndarray, shape (tests,)
        When each test was made.
    of_material : dict of ndarray, shape (tests,)
        The scores, by the material's name.
    """

    def __init__(self) -> None:
        self.phase = self.epoch = np.zeros(0, int)
        self.of_material: dict[str, np.ndarray] = {}
        self._records: list[Record] = []
        self._scoring: object = None

    def update(self, run: Run, measure: str) -> None:
        """Set `phase`, `epoch` and `of_material` to a run's recorded tests, scored by a measure.

        Only tests that are new since the last call are scored. The arrays are replaced, never
        changed in place.
        """
        rows = run.materials.rows
        scoring = measure, run.settings.correct_rms, rows
        kept = _shared_length(self._records, run.records) if scoring == self._scoring else 0
        self._records, self._scoring = list(run.records), scoring
        new = run.records[kept:]
        self.phase = np.append(self.phase[:kept], np.array([test.phase for test in new], int))
        self.epoch = np.append(self.epoch[:kept], np.array([test.epoch for test in new], int))
        before = self.of_material if kept else dict.fromkeys(rows, np.zeros(0, int))
        self.of_material = {name: before[name][:kept] for name in rows}
        if new:
            scores = run.scores(np.array([test.raw for test in new]))
            for name, span in rows.items():
                parts = self.of_material[name], scores.over(span, measure)
                self.of_material[name] = np.concatenate(parts)


def _shared_length(first: list[Record], second: list[Record]) -> int:
    """Count the tests at the start of two lists that are the very same objects."""
    for count, (one, other) in enumerate(zip(first, second, strict=False)):
        if one is not other:
            return count
    return min(len(first), len(second))
