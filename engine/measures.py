"""Measures of recall, at one moment and recorded over a run."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.kernels.recall import INCORRECT_UNITS, NEAREST_CODE, RMS, WRONG_SIDE_UNITS
from engine.materials import Materials
from engine.network import Response
from engine.settings import Settings

# Caps (tests recorded densely) × (associations) × (phases), so that records grow with the job.
_DENSE_SCORES = 50_000


@dataclass(frozen=True)
class Scores:
    """Measures per association, along the last axis of each array."""

    incorrect_units: np.ndarray  # further from the target than the criterion
    wrong_side_units: np.ndarray  # on the wrong side of 0.5
    rms: np.ndarray
    items_correct: np.ndarray  # RMS below `correct_rms`
    nearest_correct: np.ndarray  # nearer to the right symbol's code than to any other

    @classmethod
    def of(cls, raw: np.ndarray, materials: Materials, settings: Settings) -> "Scores":
        return cls(
            raw[..., INCORRECT_UNITS].astype(np.int16),
            raw[..., WRONG_SIDE_UNITS].astype(np.int16),
            raw[..., RMS].copy(),
            raw[..., RMS] < settings.correct_rms,
            raw[..., NEAREST_CODE] == materials.right_answers,
        )

    def at(self, test: int) -> "Scores":
        """One test out of a run's curves."""
        return Scores(**{name: values[test] for name, values in vars(self).items()})

    def over(self, rows: slice | np.ndarray, measure: str) -> np.ndarray:
        """Over some associations: a total of units, RMS over all units, or a share of items."""
        values = getattr(self, measure)[..., rows]
        if measure == "rms":
            return np.sqrt(np.square(values, dtype=float).mean(axis=-1))
        return values.sum(axis=-1) if measure.endswith("units") else values.mean(axis=-1)

    def summary(self, rows: slice | np.ndarray = np.s_[:]) -> dict[str, np.ndarray]:
        """Every measure, as `over` gives it."""
        return {measure: self.over(rows, measure) for measure in vars(self)}


@dataclass(frozen=True)
class Recall:
    """Closed-loop recall of every material, with a row per association."""

    materials: Materials
    states: Response  # the inputs are the learned states that reverberation can fall into
    scores: Scores
    symbols: list[str]  # the nearest to each recalled item

    def sequences(self, material: str) -> list[list[str]]:
        """What comes back, as symbols. Each sequence starts with its cue."""
        rows = self.materials.rows[material]
        sequences: list[list[str]] = []
        for each, symbol in zip(self.materials.associations[rows], self.symbols[rows], strict=True):
            if each.position == 1:
                sequences.append([each.item])
            sequences[-1].append(symbol)
        return sequences


class Record(NamedTuple):
    phase: int  # counted from 1
    epoch: int  # of that phase
    raw: np.ndarray  # (associations, 4), as `kernels.recall.score` gives it


@dataclass(frozen=True)
class Curves:
    """The tests recorded during a run. The scores' arrays are (tests, associations)."""

    phase: np.ndarray
    epoch: np.ndarray
    scores: Scores

    @classmethod
    def of(cls, records: list[Record], materials: Materials, settings: Settings) -> "Curves":
        raw = np.array([each.raw for each in records]).reshape(-1, len(materials.associations), 4)
        phase, epoch = np.array([each[:2] for each in records], int).reshape(-1, 2).T
        return cls(phase, epoch, Scores.of(raw, materials, settings))

    @property
    def total_epoch(self) -> np.ndarray:
        """Epochs since the run began."""
        ends_phase = np.diff(self.phase) > 0
        return self.epoch + np.cumsum(np.append(0, self.epoch[:-1] * ends_phase))[: len(self.epoch)]


def next_test(epoch: int, settings: Settings, scores_per_point: int) -> int:
    """The first epoch after this one at which a test is recorded."""
    dense = min(settings.record_points, max(1, _DENSE_SCORES // scores_per_point))
    spacing = settings.record_every << (epoch // (dense * settings.record_every)).bit_length()
    return (epoch // spacing + 1) * spacing
