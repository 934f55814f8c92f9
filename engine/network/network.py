"""One network: an RSRN, or with a part of size zero an SRN, an RFN or a plain feedforward one."""

import threading
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import DivergenceError, InputError
from engine.network.arrays import (
    CARRIED,
    COUNTS,
    OWN,
    Anchor,
    Response,
    Sizes,
    Weights,
    checked_matrix,
    with_bias,
)
from engine.network.kernels import compilation, epochs, lanes, recall, reverberation
from engine.network.kernels.layout import Activity, Exam, Layer, PaddedAnchor, Wiring
from engine.network.kernels.recall import Trace
from engine.network.patterns import Patterns, RecallTest

# Weights end below about 30 in healthy runs, and a net input of 28 already saturates a unit.
_RUNAWAY_WEIGHT = 200.0
_NO_EPOCHS = np.zeros(0, np.intp)


class Goal(NamedTuple):
    """Learning may stop once recall of the rows from `start` to `stop` is within the tolerance."""

    start: int
    stop: int
    tolerance: float


class Tests(NamedTuple):
    """A test of recall to make during learning, `after` each of some epochs, counted from 0."""

    test: RecallTest
    criterion: float
    after: Sequence[int]


class Network:
    """A three-layer network of logistic units.

    A run has two, in `run.networks`. Arrays of any real type are accepted, and one of the wrong
    shape raises `InputError`.

    Parameters
    ----------
    sizes : Sizes
        The units of each part. They are kept as the attribute `sizes`. The weights start at zero.

    Examples
    --------
    >>> sizes = engine.Sizes.of("feedforward", item_units=2, hidden_units=4, target_units=1)
    >>> network = engine.Network.random(sizes, 0.5, np.random.default_rng(1))
    >>> for epoch in range(100):
    ...     network.train([[1, 0], [0, 1]], [[1], [0]], rate=0.5)
    >>> network.respond([[1, 0], [0, 1]]).outputs.round().tolist()
    [[1.0], [0.0]]
    """

    def __init__(self, sizes: Sizes) -> None:
        """Allocate a network of these sizes, whose weights are all zero."""
        self.sizes = sizes
        self._wiring = Wiring(
            _new_layer(sizes.input_units, sizes.hidden_units),
            _new_layer(sizes.hidden_units, sizes.output_units),
            lanes.zeros(lanes.REGISTER, sizes.hidden_units).reshape(-1, lanes.REGISTER),
            *sizes,
        )
        self._training = _new_activity(sizes)
        self._anchor: tuple[Anchor, PaddedAnchor] | None = None
        # Weight updates and forward passes, which the trainer reads to count what a method costs.
        self.updates = self.passes = 0

    def __repr__(self) -> str:
        sizes = self.sizes
        units = f"{sizes.input_units} → {sizes.hidden_units} → {sizes.output_units} units"
        return f"<Network {sizes.as_settings()['network']}: {units}, {sizes.weights:,} weights>"

    @classmethod
    def random(cls, sizes: Sizes, limit: float, generator: np.random.Generator) -> "Network":
        """Make a network whose weights are uniform within plus or minus the limit."""
        network = cls(sizes)
        for layer, units in network._layers().values():
            shape = (layer.weights.shape[1], units)
            _pack(generator.uniform(-limit, limit, shape), layer.weights)
        return network

    def copy(self) -> "Network":
        """Copy the network.

        Returns
        -------
        Network
            An independent one with the same weights, momenta and lesions.
        """
        other = Network(self.sizes)
        other.become(self)
        return other

    def become(self, other: "Network") -> None:
        """Overwrite this network's weights, momenta, lesions and activity with another's.

        Raises `InputError` if their sizes differ.

        Parameters
        ----------
        other : Network
            It must have the same sizes.
        """
        if other.sizes != self.sizes:
            raise InputError(f"{other} has other sizes than {self}.")
        for mine, theirs in zip(self._arrays(), other._arrays(), strict=True):
            mine[:] = theirs

    def weights(self) -> Weights:
        """Return copies of the weights.

        Returns
        -------
        hidden : ndarray, shape (input units + 1, hidden units)
            The weights into the hidden units. The last row is the bias.
        output : ndarray, shape (hidden units + 1, output units)
            The weights into the output units, likewise.
        """
        return Weights(*(_unpack(layer.weights, units) for layer, units in self._layers().values()))

    def set_weights(self, hidden: ArrayLike, output: ArrayLike) -> None:
        """Replace the weights.

        Parameters
        ----------
        hidden, output : array
            Shaped like those that `weights` returns.
        """
        layers = self._layers().values()
        for (layer, _), matrix in zip(
            layers, self._checked_like_weights((hidden, output)), strict=True
        ):
            _pack(matrix, layer.weights)

    @property
    def nbytes(self) -> int:
        """The memory that its arrays take, in bytes."""
        return sum(array.nbytes for array in self._arrays())

    @property
    def activity(self) -> Activity:
        """The input, hidden activity, output and target of the last pattern learned."""
        inputs, outputs = self.sizes.input_units, self.sizes.output_units
        widths = inputs, self.sizes.hidden_units, outputs, outputs
        parts = zip(self._training, widths, strict=True)
        return Activity(*(values[:units].copy() for values, units in parts))

    def state(self) -> dict[str, np.ndarray]:
        """Return everything that `restore` needs, in the same form on every processor.

        `hidden_weights` is (inputs + 1, hidden) and `output_weights` is (hidden + 1, outputs), with
        the bias in the last row. `hidden_alive` is 0 for a lesioned unit. The momenta and the last
        activations are included.
        """
        state = {f"last_{name}": values for name, values in self.activity._asdict().items()}
        for name, (layer, units) in self._layers().items():
            state[f"{name}_weights"] = _unpack(layer.weights, units)
            state[f"{name}_momenta"] = _unpack(layer.momenta, units)
            state[f"{name}_alive"] = layer.alive[:units].copy()
        return state

    def restore(self, state: dict[str, np.ndarray]) -> None:
        """Load the arrays that `state` returned.

        Raises `ValueError` if they are of other sizes, or not finite.
        """
        for name, values in self.state().items():
            if state[name].shape != values.shape or not np.isfinite(state[name]).all():
                raise ValueError(f"{name} is not that of such a network")
        for name, values in self._training._asdict().items():
            values[: len(state[f"last_{name}"])] = state[f"last_{name}"]
        for name, (layer, units) in self._layers().items():
            _pack(state[f"{name}_weights"], layer.weights)
            _pack(state[f"{name}_momenta"], layer.momenta)
            layer.alive[:units] = state[f"{name}_alive"]

    def train(
        self, inputs: ArrayLike, targets: ArrayLike, rate: float = 0.01, momentum: float = 0.5
    ) -> None:
        """Make one update for each row, in order, by the paper's learning rule.

        Raises `DivergenceError` if the weights run away.

        Parameters
        ----------
        inputs : array, shape (count, input units)
            Items, each followed by its context.
        targets : array, shape (count, output units)
            The copy of the input, then the next item, from 0 to 1.
        rate : float
            By default the paper's. A method may pass `self.settings.learning_rate`.
        momentum : float
        """
        patterns = Patterns.of(inputs, targets, self.sizes)
        self.learn(patterns, np.arange(len(patterns)), rate, momentum)
        self.check_health()

    def gradients(self, inputs: ArrayLike, targets: ArrayLike) -> Weights:
        """Compute the gradient of the cross-entropy error for each weight, without learning.

        Parameters
        ----------
        inputs, targets : array
            As for `train`.

        Returns
        -------
        hidden, output : ndarray
            Shaped like the weights, and summed over the rows.
        """
        wanted = Patterns.of(inputs, targets, self.sizes).targets
        given, hidden, outputs = (layer.astype(float) for layer in self.respond(inputs))
        at_output = outputs - wanted
        at_hidden = hidden * (1 - hidden) * (at_output @ self.weights().output[:-1].T)
        return Weights(with_bias(given).T @ at_hidden, with_bias(hidden).T @ at_output)

    def learn(
        self,
        patterns: Patterns,
        rows: np.ndarray,
        rate: float,
        momentum: float,
        *,
        epoch_ends: np.ndarray = _NO_EPOCHS,
        goal: Goal | None = None,
        tests: Tests | None = None,
        anchor: Anchor | None = None,
        noisy: Patterns | None = None,
    ) -> tuple[int, bool, np.ndarray]:
        """Make one weight update for each of these rows of the patterns, in order.

        `epoch_ends` are the updates made by the end of each epoch. That is when the `tests` are
        made, and when learning stops if the `goal` is met. An `anchor` holds the weights near given
        values. The inputs of `noisy` are shown in place of the patterns'.

        Returns the updates made, whether the goal was met, and each test's counts as `recall` gives
        them.
        """
        checking, trace = self._scratch_for(patterns)
        if tests:
            exam, after = _as_exam(tests.test, tests.criterion), np.array(tests.after, np.intp)
        else:  # the kernel needs a test of the right type, even if it never makes it
            exam, after = Exam(patterns.padded, patterns.padded.inputs, 0.0), _NO_EPOCHS
        counts = np.empty((len(after), len(exam.patterns.context), COUNTS), np.float32)
        made, is_learned = epochs.train(
            self._wiring,
            (self._training, checking),
            patterns.padded,
            (patterns if noisy is None else noisy).padded.inputs,
            rows,
            epoch_ends,
            (float(rate), float(momentum)),
            goal[:] if goal else (0, 0, 0.0),
            self._padded_anchor(anchor) if anchor else None,
            (after, exam, trace, counts),
        )
        self.updates += made
        self.passes += made
        return made, is_learned, counts

    def has_learned(self, patterns: Patterns, tolerance: float) -> bool:
        """Whether closed-loop recall of the patterns has every unit within the tolerance."""
        activity, _ = self._scratch_for(patterns)
        goal = 0, len(patterns), tolerance
        return recall.is_learned(self._wiring, activity, patterns.padded, goal)

    def recall(self, test: RecallTest, criterion: float) -> tuple[Response, np.ndarray]:
        """Recall each sequence of a test from its cue, feeding the network its own outputs.

        Returns the activities at each step, whose `outputs` are the next items alone, and the
        *counts*, shaped (patterns, 4). These are the units further than `criterion` from their
        target, the units on the wrong side of 0.5, the RMS error, and the index of the nearest
        code.
        """
        activity, _ = self._scratch_for(test.patterns)
        counts = np.empty((len(test.patterns), COUNTS), np.float32)
        inputs, hidden, items = trace = _new_trace(self.sizes, len(counts))
        recall.score(self._wiring, activity, _as_exam(test, criterion), trace, counts)
        return Response(inputs, hidden, items[:, : self.sizes.target_units]), counts

    def recall_counts(self, test: RecallTest, criterion: float) -> np.ndarray:
        """Test recall as `recall` does, but save memory by returning only the counts."""
        activity, one_row = self._scratch_for(test.patterns)
        counts = np.empty((len(test.patterns), COUNTS), np.float32)
        recall.score(self._wiring, activity, _as_exam(test, criterion), one_row, counts)
        return counts

    def complete(self, patterns: Patterns, cycles: int) -> np.ndarray:
        """Reverberate the patterns' inputs in place, and overwrite their targets with the outputs.

        This turns noise into pseudopatterns. Returns the hidden activity. A network without a copy
        of its input has nothing to reverberate, and ignores `cycles`.
        """
        self._check_sizes(patterns)
        inputs, outputs, _ = patterns.padded
        hidden = np.empty((len(inputs), lanes.padded(self.sizes.hidden_units)), np.float32)
        cycles = cycles if self.sizes.copy_units else 0
        reverberation.reverberate(self._wiring, inputs, hidden, outputs, cycles)
        self.passes += len(hidden) * (cycles + 1)
        return hidden[:, : self.sizes.hidden_units]

    def respond(self, inputs: ArrayLike, cycles: int = 0) -> Response:
        """Return the network's answers, without learning. Those to noise are its pseudopatterns.

        Parameters
        ----------
        inputs : array, shape (count, input units)
        cycles : int
            Times that each input is first replaced by its copy.

        Returns
        -------
        Response
            The `inputs` as they settled, and the `hidden` and `outputs` that those give.
        """
        inputs = checked_matrix("inputs", inputs, (None, self.sizes.input_units))
        patterns = Patterns.blank(len(inputs), self.sizes)
        patterns.inputs[:] = inputs
        hidden = self.complete(patterns, cycles)
        return Response(patterns.inputs, hidden, patterns.targets)

    def unroll(self, patterns: Patterns) -> Response:
        """Return the activities as the network is shown each true item of some sequences in turn.

        Unlike in `recall`, it is not fed its own outputs. The `inputs` of the result have the
        context that the network itself gave each item.
        """
        sizes, count = self.sizes, len(patterns)
        has_own_context = patterns.context[:, None] == OWN
        inputs = np.where(
            has_own_context, patterns.inputs, sizes.in_neutral_context(patterns.items)
        )
        hidden = np.empty((count, sizes.hidden_units), np.float32)
        outputs = np.empty((count, sizes.output_units), np.float32)
        is_carried = np.append(patterns.context == CARRIED, False)
        rows = np.flatnonzero(~is_carried[:-1])  # every sequence takes its step at once
        while len(rows):
            _, hidden[rows], outputs[rows] = self.respond(inputs[rows])
            rows = rows[is_carried[rows + 1]] + 1
            inputs[rows, sizes.item_units :] = hidden[rows - 1, : sizes.context_units]
        return Response(inputs, hidden, outputs)

    def reverberate(self, inputs: ArrayLike, cycles: int) -> Response:
        """Reverberate some inputs, and keep the activities after every cycle.

        Parameters
        ----------
        inputs : array, shape (count, input units)
        cycles : int
            Times that each input is replaced by its copy.

        Returns
        -------
        Response
            Its `inputs`, `hidden` and `outputs` are each shaped (cycles + 1, count, units). The
            first stage is the response to the inputs as they were given.
        """
        stages = [self.respond(inputs)]
        for _ in range(cycles):
            stages.append(self.respond(stages[-1].inputs, cycles=1))
        return Response(*map(np.stack, zip(*stages, strict=True)))

    def silence(self, hidden_units: np.ndarray) -> None:
        """Hold these hidden units at zero from now on."""
        self._wiring.hidden.alive[hidden_units] = 0

    def erase(self, share: float, generator: np.random.Generator) -> None:
        """Zero a random share of each layer's weights and their momenta. They can regrow."""
        for layer, units in self._layers().values():
            size = layer.weights.shape[1] * units
            kept = (generator.permutation(size) >= round(share * size)).reshape(-1, units)
            for values in layer.weights, layer.momenta:
                _pack(_unpack(values, units) * kept, values)

    def check_health(self) -> None:
        """Raise `DivergenceError` if any weight has passed ±200, or is not a number."""
        for layer, _ in self._layers().values():
            if not -_RUNAWAY_WEIGHT < layer.weights.min() <= layer.weights.max() < _RUNAWAY_WEIGHT:
                raise DivergenceError(
                    f"The network diverged: a weight passed ±{_RUNAWAY_WEIGHT:g}. "
                    "Lower learning_rate or momentum."
                )

    def _checked_like_weights(self, matrices: Iterable[ArrayLike]) -> list[np.ndarray]:
        """Return a hidden and an output matrix as arrays.

        Raises `InputError` unless they are finite numbers, shaped like the weights.
        """
        pairs = zip(self._layers().items(), matrices, strict=True)
        return [
            checked_matrix(f"The {name} weights", matrix, (layer.weights.shape[1], units))
            for (name, (layer, units)), matrix in pairs
        ]

    def _padded_anchor(self, anchor: Anchor) -> PaddedAnchor:
        """Convert an anchor to the kernels' padded layout. The latest one is cached."""
        if self._anchor is None or self._anchor[0] is not anchor:
            layers = [layer for layer, _ in self._layers().values()] * 2
            padded = PaddedAnchor(*(lanes.zeros(*layer.weights.shape) for layer in layers))
            matrices = (
                *self._checked_like_weights(anchor.centres),
                *self._checked_like_weights(anchor.stiffness),
            )
            for matrix, panels in zip(matrices, padded, strict=True):
                _pack(matrix, panels)
            self._anchor = anchor, padded
        return self._anchor[1]

    def _scratch_for(self, patterns: Patterns) -> tuple[Activity, Trace]:
        """Return working memory in which to test these patterns. Each thread has its own.

        Raises `InputError` if they are for a network of other sizes.
        """
        self._check_sizes(patterns)
        return _scratch(self.sizes, threading.get_ident())

    def _check_sizes(self, patterns: Patterns) -> None:
        """Raise `InputError` if the patterns are for a network of other sizes."""
        if patterns.sizes != self.sizes:  # kernels do not check their indices
            raise InputError(f"These patterns are for a network of other sizes than {self}.")

    def _layers(self) -> dict[str, tuple[Layer, int]]:
        """Return the layers "hidden" and "output", each with its number of units."""
        return {
            "hidden": (self._wiring.hidden, self.sizes.hidden_units),
            "output": (self._wiring.output, self.sizes.output_units),
        }

    def _arrays(self) -> list[np.ndarray]:
        """Return every array of the network's state: both layers', and the last activity."""
        return [*self._wiring.hidden, *self._wiring.output, *self._training]


def needs_compiling() -> bool:
    """Whether the kernels have yet to be compiled on this computer, which takes some seconds."""
    return compilation.cache_is_empty()


def _as_exam(test: RecallTest, criterion: float) -> Exam:
    """Put a test of recall and its criterion into the form that the kernels take."""
    return Exam(test.patterns.padded, test.padded_codes, criterion)


@lru_cache(maxsize=64)
def _scratch(sizes: Sizes, thread: int) -> tuple[Activity, Trace]:
    """Return working memory for tests of recall, cached for each size of network and thread."""
    return _new_activity(sizes), _new_trace(sizes, 1)


def _new_trace(sizes: Sizes, rows: int) -> Trace:
    """Allocate arrays for the inputs, hidden activity and recalled items of so many steps."""
    return (
        np.empty((rows, sizes.input_units), np.float32),
        np.empty((rows, sizes.hidden_units), np.float32),
        np.zeros((rows, lanes.padded(sizes.target_units)), np.float32),
    )


def _new_layer(senders: int, units: int) -> Layer:
    """Allocate a layer whose weights are zero, and whose units all work."""
    panels = (lanes.padded(units) // lanes.LANES, senders + 1, lanes.LANES)
    alive = lanes.zeros(units)
    alive[:units] = 1
    weights, momenta = lanes.zeros(*panels), lanes.zeros(*panels)
    return Layer(weights, momenta, alive, lanes.zeros(senders + 1), lanes.zeros(units))


def _new_activity(sizes: Sizes) -> Activity:
    """Allocate zeroed arrays for one pattern's input, hidden activity, output and target."""
    units = sizes.input_units + 1, sizes.hidden_units + 1, sizes.output_units, sizes.output_units
    return Activity(*map(lanes.zeros, units))


def _unpack(panels: np.ndarray, units: int) -> np.ndarray:
    """Turn a layer's panels into a plain matrix (senders, units)."""
    return np.hstack(list(panels))[:, :units]


def _pack(matrix: np.ndarray, panels: np.ndarray) -> None:
    """Write a plain matrix into a layer's panels, with zeros as padding."""
    padded = lanes.zeros(*matrix.shape)
    padded[:, : matrix.shape[1]] = matrix
    panels[:] = padded.reshape(len(matrix), -1, lanes.LANES).swapaxes(0, 1)
