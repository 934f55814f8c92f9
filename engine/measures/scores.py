"""The measures of recall, at one moment and recorded over a run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.materials.coded import Materials
from engine.measures.definitions import BUILT_IN, POOLINGS, Counts, Measure, Responses
from engine.measures.optional import OF_PREDICTIONS, Predictions
from engine.network.arrays import Response
from engine.network.kernels.layout import COUNTS, Patterns
from engine.network.network import Network
from engine.simulation.base_settings import BaseSettings
from engine.simulation.schedule import Schedule

if TYPE_CHECKING:
    import pandas as pd

# Caps (tests recorded densely) × (associations) × (phases), so that records grow with the job.
_DENSE_SCORES = 50_000


class Scores(Mapping[str, np.ndarray]):
    """Each measure by its name, as a key or an attribute. The last axis is the associations."""

    def __init__(self, arrays: dict[str, np.ndarray], poolings: Mapping[str, str]) -> None:
        self._arrays, self._poolings = arrays, poolings

    @classmethod
    def of(
        cls, raw: np.ndarray, materials: Materials, settings: BaseSettings, own: tuple[Measure, ...]
    ) -> "Scores":
        """`raw` has the compiled test's counts, then a column for each further measure."""
        counts = Counts(raw, materials.right_answers, settings)
        arrays = {each.name: each.function(counts) for each in BUILT_IN}
        arrays |= {each.name: raw[..., at].astype(float) for at, each in enumerate(own, COUNTS)}
        return cls(arrays, {each.name: each.pooled for each in (*BUILT_IN, *own)})

    def at(self, test: int) -> "Scores":
        """One test out of a run's curves."""
        return Scores({name: values[test] for name, values in self.items()}, self._poolings)

    def over(self, rows: slice | np.ndarray, measure: str) -> np.ndarray:
        """One measure pooled over some associations, such as `run.materials.rows["A"]`."""
        return POOLINGS[self._poolings[measure]](self[measure][..., rows])

    def summary(self, rows: slice | np.ndarray = np.s_[:]) -> dict[str, np.ndarray]:
        """Every measure, as `over` gives it."""
        return {measure: self.over(rows, measure) for measure in self}

    def __getitem__(self, measure: str) -> np.ndarray:
        return self._arrays[measure]

    def __getattr__(self, measure: str) -> np.ndarray:
        if measure.startswith("_") or measure not in self._arrays:
            raise AttributeError(f"There is no measure {measure!r}.")
        return self._arrays[measure]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"<Scores of shape {self.rms.shape}: {', '.join(self)}>"


@dataclass(frozen=True, repr=False)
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

    def table(self) -> "pd.DataFrame":
        """A row per association, with what was `recalled` and every measure."""
        import pandas as pd

        steps = pd.DataFrame(self.materials.associations)
        return steps.assign(recalled=self.symbols, **self.scores, synthetic=True)

    def __repr__(self) -> str:
        correct = self.scores.items_correct
        return f"<Recall: {correct.sum()} of {len(correct)} items correct (synthetic)>"


class Record(NamedTuple):
    phase: int  # counted from 1
    epoch: int  # of that phase
    raw: np.ndarray  # (associations, columns), as `Scores.of` takes it


@dataclass(frozen=True, repr=False)
class Curves:
    """The tests recorded during a run.

    Attributes
    ----------
    phase, epoch : ndarray, shape (tests,)
        When each was made. Epochs restart in each phase.
    scores : Scores
        Arrays of shape (tests, associations).
    rows : dict of slice
        Where each material stands among the associations.
    """

    phase: np.ndarray
    epoch: np.ndarray
    scores: Scores
    rows: dict[str, slice]

    @property
    def total_epoch(self) -> np.ndarray:
        """Epochs since the run began."""
        ends_phase = np.diff(self.phase) > 0
        return self.epoch + np.cumsum(np.append(0, self.epoch[:-1] * ends_phase))[: len(self.epoch)]

    @property
    def phase_ends(self) -> np.ndarray:
        """The index of each phase's last test."""
        return np.flatnonzero(np.diff(self.phase, append=0))

    def columns(self) -> dict[str, np.ndarray]:
        """The columns of `table`."""
        summaries = [self.scores.summary(span) for span in self.rows.values()]
        count = len(self.rows)
        return {
            "material": np.repeat(np.array(list(self.rows), object), len(self.phase)),
            "phase": np.tile(self.phase, count),
            "epoch": np.tile(self.epoch, count),
            **{name: np.concatenate([each[name] for each in summaries]) for name in self.scores},
            "total_epoch": np.tile(self.total_epoch, count),
        }

    def table(self) -> "pd.DataFrame":
        """A row per material and test, with every measure."""
        import pandas as pd

        return pd.DataFrame(self.columns()).assign(synthetic=True)

    def __repr__(self) -> str:
        return f"<Curves: {len(self.phase):,} tests of {len(self.rows)} materials (synthetic)>"


def predictions_of(
    network: Network, materials: Materials, patterns: Patterns, rows: slice = np.s_[:]
) -> Predictions:
    """The `rows` are those of whole sequences."""
    outputs = network.unroll(patterns.take(rows)).outputs[:, network.sizes.copy_units :]
    return Predictions.of(
        outputs, materials.unmixing, materials.right_answers[rows], materials.legal[rows]
    )


def further_scores(
    measures: tuple[Measure, ...],
    network: Network,
    materials: Materials,
    patterns: Patterns,
    recalled: Response,
) -> list[np.ndarray]:
    """A column for each measure, from a test of recall that has just been made."""
    wanted = patterns.outputs[:, network.sizes.copy_units : network.sizes.output_units]
    arrays = recalled.outputs, wanted, recalled.inputs, recalled.hidden
    predictions = (
        predictions_of(network, materials, patterns) if {*measures} & {*OF_PREDICTIONS} else None
    )
    return [
        each.function(predictions)
        if each in OF_PREDICTIONS
        else each(Responses(*map(np.copy, arrays)))
        for each in measures
    ]


def room_for_tests(schedule: Schedule) -> int:
    """The most that a phase records before their spacing grows."""
    return max(1, _DENSE_SCORES // (schedule.steps * len(schedule.phases)))


def tests_between(first: int, last: int, settings: BaseSettings, schedule: Schedule) -> list[int]:
    """The epochs of a phase, after the first and up to the last, at which a test is recorded."""
    every, tests = settings.record_every, []
    dense = min(settings.record_points, room_for_tests(schedule)) * every
    while every:
        spacing = every << (first // dense).bit_length()
        if (first := (first // spacing + 1) * spacing) > last:
            break
        tests.append(first)
    return tests
