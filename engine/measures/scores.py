"""The measures of recall, at one moment and recorded over a run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.materials.coded import Materials
from engine.measures.definitions import BUILT_IN, POOLINGS, Counts, Measure, Responses
from engine.measures.optional import PREDICTION_MEASURES, Predictions
from engine.network.arrays import COUNTS, Response
from engine.network.patterns import Patterns, RecallTest

if TYPE_CHECKING:
    import pandas as pd

    from engine.network.network import Network

_BUILT_IN = {measure.name: measure for measure in BUILT_IN}
_POOLINGS_OF_BUILT_IN = {measure.name: measure.pooled for measure in BUILT_IN}


class Scores(Mapping[str, np.ndarray]):
    """The scores of one or several tests of recall, for each measure.

    Read a measure as a key or an attribute: `scores["rms"]` or `scores.rms`. It is an array whose
    last axis is the associations.
    """

    def __init__(
        self,
        arrays: dict[str, np.ndarray],
        poolings: Mapping[str, str],
        counts: Counts | None = None,
    ) -> None:
        """Keep an array for each measure, and how each is pooled.

        A built-in measure that the arrays lack is computed from `counts` on demand.
        """
        self._arrays, self._poolings, self._counts = arrays, poolings, counts

    @classmethod
    def of(
        cls, raw: np.ndarray, materials: Materials, correct_rms: float, further: tuple[Measure, ...]
    ) -> "Scores":
        """Make scores from the raw results of `examine`, for one test or a stack of them."""
        arrays, poolings = {}, dict(_POOLINGS_OF_BUILT_IN)
        for column, measure in enumerate(further, COUNTS):
            arrays[measure.name] = raw[..., column].astype(float)
            poolings[measure.name] = measure.pooled
        return cls(arrays, poolings, Counts(raw, materials.right_answers, correct_rms))

    def at(self, test: int) -> "Scores":
        """Return the scores of one test, by its index, out of the scores of several."""
        return Scores({name: values[test] for name, values in self.items()}, self._poolings)

    def over(self, rows: slice | np.ndarray, measure: str) -> np.ndarray:
        """Pool one measure over some associations.

        Parameters
        ----------
        rows : slice or ndarray
            The associations, such as `run.materials.rows["A"]` for those of material A.
        measure : str

        Returns
        -------
        ndarray
            One number, or one for each test.
        """
        return POOLINGS[self._poolings[measure]](self[measure][..., rows])

    def summary(self, rows: slice | np.ndarray = np.s_[:]) -> dict[str, np.ndarray]:
        """Pool every measure over some associations.

        Parameters
        ----------
        rows : slice or ndarray, optional
            As for `over`. By default all of them.

        Returns
        -------
        dict
            What `over` returns, by the name of the measure.
        """
        return {measure: self.over(rows, measure) for measure in self}

    def __getitem__(self, measure: str) -> np.ndarray:
        """Return a measure's array. A built-in one is computed on first use."""
        if measure not in self._arrays:
            self._arrays[measure] = _BUILT_IN[measure].function(self._counts)
        return self._arrays[measure]

    def __getattr__(self, measure: str) -> np.ndarray:
        """Return a measure's array, as in `scores.rms`."""
        if measure.startswith("_") or measure not in self._poolings:
            raise AttributeError(f"There is no measure {measure!r}.")
        return self[measure]

    def __iter__(self) -> Iterator[str]:
        """Iterate over the names of the measures."""
        return iter(self._poolings)

    def __len__(self) -> int:
        """Return the number of measures."""
        return len(self._poolings)

    def __dir__(self) -> list[str]:
        """List the measures among the attributes, for completion in a notebook."""
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"<Scores of shape {self.rms.shape}: {', '.join(self)}>"


@dataclass(repr=False)
class Recall:
    """One test of recall: each sequence is cued, and the network is then fed its own outputs.

    Attributes
    ----------
    scores : Scores
        Each measure, with a value for each association.
    symbols : list of str
        The symbol that is nearest to each recalled item.
    states : Response
        The network's `inputs`, `hidden` and `outputs` at each step. The inputs are the learned
        states that reverberation can fall into.
    """

    materials: Materials
    states: Response
    scores: Scores
    nearest: np.ndarray  # for each recalled item, the index of the nearest of `materials.answers`

    @cached_property
    def symbols(self) -> list[str]:
        """The symbol that is nearest to each recalled item."""
        return [self.materials.answers[place] for place in self.nearest.astype(int).tolist()]

    def sequences(self, material: str) -> list[list[str]]:
        """Spell out what the network recalls of one material.

        Parameters
        ----------
        material : str

        Returns
        -------
        list of list of str
            Each sequence as symbols, starting with its cue.
        """
        rows = self.materials.rows[material]
        sequences: list[list[str]] = []
        for step, symbol in zip(self.materials.associations[rows], self.symbols[rows], strict=True):
            if step.position == 1:
                sequences.append([step.item])
            sequences[-1].append(symbol)
        return sequences

    def table(self) -> "pd.DataFrame":
        """Return the test as a table.

        Returns
        -------
        DataFrame
            A row for each association, with the symbol that was `recalled` and every measure.
        """
        import pandas as pd

        steps = pd.DataFrame(self.materials.associations)
        return steps.assign(recalled=self.symbols, **self.scores, synthetic=True)

    def __repr__(self) -> str:
        correct = self.scores.items_correct
        return f"<Recall: {correct.sum()} of {len(correct)} items correct (synthetic)>"


class Record(NamedTuple):
    """One test that was recorded during a run."""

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
        """For each test, the epochs since the run began, over all phases."""
        ends_phase = np.diff(self.phase) > 0
        return self.epoch + np.cumsum(np.append(0, self.epoch[:-1] * ends_phase))[: len(self.epoch)]

    @property
    def phase_ends(self) -> np.ndarray:
        """The index of each phase's last test."""
        return np.flatnonzero(np.diff(self.phase, append=0))

    def columns(self) -> dict[str, np.ndarray]:
        """Return the recorded tests as an array for each column, with a row per material and test.

        The columns are `material`, `phase`, `epoch`, each pooled measure, and `total_epoch`.
        """
        summaries = [self.scores.summary(span) for span in self.rows.values()]
        count = len(self.rows)
        return {
            "material": np.repeat(np.array(list(self.rows), object), len(self.phase)),
            "phase": np.tile(self.phase, count),
            "epoch": np.tile(self.epoch, count),
            **{name: np.concatenate([part[name] for part in summaries]) for name in self.scores},
            "total_epoch": np.tile(self.total_epoch, count),
        }

    def table(self) -> "pd.DataFrame":
        """Return the recorded tests as a table.

        Returns
        -------
        DataFrame
            A row for each material and test, with its `phase`, its `epoch` and every measure.
        """
        import pandas as pd

        return pd.DataFrame(self.columns()).assign(synthetic=True)

    def __repr__(self) -> str:
        return f"<Curves: {len(self.phase):,} tests of {len(self.rows)} materials (synthetic)>"


def examine(
    network: "Network",
    materials: Materials,
    criterion: float,
    further: tuple[Measure, ...],
    patterns: Patterns | None = None,
) -> tuple[Response, np.ndarray]:
    """Test a network's recall of the materials, or of other `patterns` with the same rows.

    Returns the states that recall passes, and the raw results that `Scores.of` takes: the counts
    of `Network.recall`, then a column for each further measure.
    """
    test = materials.test if patterns is None else RecallTest(patterns, materials.answer_codes)
    states, counts = network.recall(test, criterion)
    columns, predictions = [], None
    for measure in further:
        if measure in PREDICTION_MEASURES:
            predictions = predictions or predictions_of(network, materials, test.patterns)
            columns.append(measure.function(predictions))
        else:  # it gets copies, since a user's measure might change them
            arrays = states.outputs, test.patterns.next_items, states.inputs, states.hidden
            columns.append(measure(Responses(*map(np.copy, arrays))))
    if columns:
        return states, np.column_stack([counts, *columns])
    return states, counts


def predictions_of(
    network: "Network", materials: Materials, patterns: Patterns, rows: slice = np.s_[:]
) -> Predictions:
    """Return the symbols that a network expects next, when it is shown each true item in turn.

    `rows` picks some of the patterns, and must cover whole sequences.
    """
    outputs = network.unroll(patterns[rows]).outputs[:, network.sizes.copy_units :]
    return Predictions.of(
        outputs, materials.unmixing, materials.right_answers[rows], materials.legal[rows]
    )
