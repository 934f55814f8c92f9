"""One network: an RSRN, or with a part of size zero an SRN, an RFN or a plain feedforward one."""

import threading
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import DivergenceError, InputError
from engine.network.arrays import Response, Sizes, Weights, checked, with_bias
from engine.network.kernels import epochs, lanes, recall, reverberation
from engine.network.kernels.layout import (
    CARRIED,
    COUNTS,
    OWN,
    Activity,
    Anchor,
    Exam,
    Layer,
    Patterns,
    Wiring,
)
from engine.network.kernels.learning import Rule
from engine.network.kernels.recall import Trace

# Weights end below about 30 in healthy runs, and a net input of 28 already saturates a unit.
_RUNAWAY_WEIGHT = 200.0


class Network:
    """Weights, momenta and current activity. A new network's weights are all zero.

    Arrays of any real type are accepted, and one of the wrong shape raises `InputError`.

    Attributes
    ----------
    sizes : Sizes
        The units of each part, such as `sizes.input_units` and `sizes.output_units`.
    """

    def __init__(self, sizes: Sizes) -> None:
        self.sizes = sizes
        self._wiring = Wiring(
            _new_layer(sizes.input_units, sizes.hidden_units),
            _new_layer(sizes.hidden_units, sizes.output_units),
            lanes.zeros(lanes.REGISTER, sizes.hidden_units).reshape(-1, lanes.REGISTER),
            *sizes,
        )
        self._training = _new_activity(sizes)
        self._widths = lanes.padded(sizes.input_units), lanes.padded(sizes.output_units)
        self.updates = self.passes = 0  # meters, from which a run reads what a method costs

    def __repr__(self) -> str:
        sizes = self.sizes
        units = f"{sizes.input_units} → {sizes.hidden_units} → {sizes.output_units} units"
        return f"<Network {sizes.as_settings()['network']}: {units}, {sizes.weights:,} weights>"

    @classmethod
    def random(cls, sizes: Sizes, limit: float, generator: np.random.Generator) -> "Network":
        network = cls(sizes)
        for layer, units in network._layers().values():
            shape = (layer.weights.shape[1], units)
            _pack(generator.uniform(-limit, limit, shape), layer.weights)
        return network

    def copy(self) -> "Network":
        """An independent network with the same weights, momenta and lesions."""
        twin = Network(self.sizes)
        twin.become(self)
        return twin

    def become(self, other: "Network") -> None:
        """Take on the weights, momenta, lesions and activity of a network of the same sizes."""
        if other.sizes != self.sizes:
            raise InputError(f"{other} has other sizes than {self}.")
        for mine, theirs in zip(self._arrays(), other._arrays(), strict=True):
            mine[:] = theirs

    def weights(self) -> Weights:
        """Copies: `hidden` is (inputs + 1, hidden) and `output` is (hidden + 1, outputs)."""
        return Weights(*(_unpack(layer.weights, units) for layer, units in self._layers().values()))

    def set_weights(self, hidden: ArrayLike, output: ArrayLike) -> None:
        """Replace the weights by arrays shaped like those of `weights()`."""
        layers = self._layers().values()
        for (layer, _), matrix in zip(layers, self._like_weights((hidden, output)), strict=True):
            _pack(matrix, layer.weights)

    @property
    def activity(self) -> Activity:
        """The input, hidden activity, output and target of the last pattern learned."""
        inputs, outputs = self.sizes.input_units, self.sizes.output_units
        widths = inputs, self.sizes.hidden_units, outputs, outputs
        parts = zip(self._training, widths, strict=True)
        return Activity(*(values[:units].copy() for values, units in parts))

    def state(self) -> dict[str, np.ndarray]:
        """Everything that `restore` needs, in the same form on every processor.

        `hidden_weights` is (inputs + 1, hidden) and `output_weights` is (hidden + 1, outputs),
        with the bias in the last row. `hidden_alive` is 0 for a lesioned unit.
        """
        state = {f"last_{name}": values for name, values in self.activity._asdict().items()}
        for name, (layer, units) in self._layers().items():
            state[f"{name}_weights"] = _unpack(layer.weights, units)
            state[f"{name}_momenta"] = _unpack(layer.momenta, units)
            state[f"{name}_alive"] = layer.alive[:units].copy()
        return state

    def restore(self, state: dict[str, np.ndarray]) -> None:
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
        patterns = self.patterns(inputs, targets)
        self.learn_rows(patterns, np.arange(len(patterns.context)), (float(rate), float(momentum)))

    def gradients(self, inputs: ArrayLike, targets: ArrayLike) -> Weights:
        """The gradients of the cross-entropy, summed over the rows. Learning goes against them.

        The arguments are those of `train`, and the result is shaped like `weights()`.
        """
        wanted = self.patterns(inputs, targets).outputs[:, : self.sizes.output_units]
        given, hidden, outputs = (each.astype(float) for each in self.respond(inputs))
        at_output = outputs - wanted
        at_hidden = hidden * (1 - hidden) * (at_output @ self.weights().output[:-1].T)
        return Weights(with_bias(given).T @ at_hidden, with_bias(hidden).T @ at_output)

    def patterns(self, inputs: ArrayLike, targets: ArrayLike) -> Patterns:
        """Plain arrays, checked and laid out for the kernels."""
        sizes = self.sizes
        given = checked("inputs", inputs, (None, sizes.input_units))
        wanted = checked("targets", targets, (len(given), sizes.output_units))
        if wanted.size and not 0 <= wanted.min() <= wanted.max() <= 1:
            raise InputError("targets must lie from 0 to 1, as the units' activities do.")
        patterns = self.blank_patterns(len(given))
        patterns.inputs[:, : sizes.input_units] = given
        patterns.outputs[:, : sizes.output_units] = wanted
        return patterns

    def blank_patterns(self, count: int) -> Patterns:
        return blank_patterns(count, self.sizes)

    def anchor(self, centres: Weights, stiffness: Weights) -> Anchor:
        """Lay these out for `learn`, which adds ½ stiffness (weight − centre)² to the error."""
        layers = [layer for layer, _ in self._layers().values()] * 2
        anchor = Anchor(*(lanes.zeros(*layer.weights.shape) for layer in layers))
        matrices = *self._like_weights(centres), *self._like_weights(stiffness)
        for matrix, panels in zip(matrices, anchor, strict=True):
            _pack(matrix, panels)
        return anchor

    def unpack_anchor(self, anchor: Anchor) -> list[np.ndarray]:
        """The centres and the stiffness again, layer by layer."""
        widths = [units for _, units in self._layers().values()] * 2
        return [_unpack(panels, units) for panels, units in zip(anchor, widths, strict=True)]

    def learn(
        self,
        patterns: Patterns,
        rows: np.ndarray,
        epoch_ends: np.ndarray,
        rule: Rule,
        goal: recall.Goal,
        anchor: Anchor | None = None,
        exam: Exam | None = None,
        tested_after: Sequence[int] = (),
        noisy: np.ndarray | None = None,
    ) -> tuple[int, bool, np.ndarray]:
        """`kernels.epochs.train`, for patterns that are already laid out, and its tests' scores."""
        exam = exam or Exam(patterns, patterns.inputs, 0.0)  # never sat
        scores = np.empty((len(tested_after), len(exam.patterns.context), COUNTS), np.float32)
        checking, trace = self._room(patterns)
        tests = np.array(tested_after, np.intp), exam, trace, scores
        made, learned = epochs.train(
            self._wiring,
            (self._training, checking),
            patterns,
            patterns.inputs if noisy is None else noisy,
            rows,
            epoch_ends,
            rule,
            goal,
            anchor,
            tests,
        )
        self.updates += made
        self.passes += made
        return made, learned, scores

    def learn_rows(self, patterns: Patterns, rows: np.ndarray, rule: Rule) -> None:
        """`learn`, with no epochs, goal or tests."""
        self.learn(patterns, rows, rows[:0], rule, (0, 0, 0.0))
        self.check_health()

    def has_learned(self, patterns: Patterns, tolerance: float) -> bool:
        goal = 0, len(patterns.context), tolerance
        return recall.is_learned(self._wiring, self._room(patterns)[0], patterns, goal)

    def score(self, exam: Exam, trace: Trace | None = None) -> np.ndarray:
        """The scores of closed-loop recall, with a row per pattern."""
        scores = np.empty((len(exam.patterns.context), COUNTS), np.float32)
        activity, one_row = self._room(exam.patterns)
        recall.score(self._wiring, activity, exam, trace or one_row, scores)
        return scores

    def recall(self, exam: Exam) -> tuple[Response, np.ndarray]:
        """The states that recall passes, whose outputs are the next items, and its scores."""
        inputs, hidden, items = trace = _new_trace(self.sizes, len(exam.patterns.context))
        return Response(inputs, hidden, items[:, : self.sizes.target_units]), self.score(
            exam, trace
        )

    def complete(self, patterns: Patterns, cycles: int) -> np.ndarray:
        """Reverberate the patterns' inputs in place and fill in their outputs.

        Returns the hidden activity. A network without a copy has nothing to reverberate.
        """
        self._check(patterns)
        hidden = np.empty((len(patterns.inputs), lanes.padded(self.sizes.hidden_units)), np.float32)
        cycles = cycles if self.sizes.copy_units else 0
        reverberation.reverberate(self._wiring, patterns.inputs, hidden, patterns.outputs, cycles)
        self.passes += len(hidden) * (cycles + 1)
        return hidden[:, : self.sizes.hidden_units]

    def respond(self, inputs: ArrayLike, cycles: int = 0) -> Response:
        """The network's answers, which to noise are its pseudopatterns. It learns nothing.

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
        inputs = checked("inputs", inputs, (None, self.sizes.input_units))
        patterns = self.blank_patterns(len(inputs))
        settled = patterns.inputs[:, : self.sizes.input_units]
        settled[:] = inputs
        hidden = self.complete(patterns, cycles)
        return Response(settled, hidden, patterns.outputs[:, : self.sizes.output_units])

    def unroll(self, patterns: Patterns) -> Response:
        """The responses to true items, each in the context that this network gives it."""
        sizes, count = self.sizes, len(patterns.context)
        inputs = patterns.inputs[:, : sizes.input_units].copy()
        hidden = np.empty((count, sizes.hidden_units), np.float32)
        outputs = np.empty((count, sizes.output_units), np.float32)
        inputs[patterns.context != OWN, sizes.item_units :] = 0.5
        is_carried = np.append(patterns.context == CARRIED, False)
        rows = np.flatnonzero(~is_carried[:-1])
        while len(rows):
            _, hidden[rows], outputs[rows] = self.respond(inputs[rows])
            rows = rows[is_carried[rows + 1]] + 1
            inputs[rows, sizes.item_units :] = hidden[rows - 1, : sizes.context_units]
        return Response(inputs, hidden, outputs)

    def reverberate(self, inputs: ArrayLike, cycles: int) -> Response:
        """Respond, and keep every stage of the reverberation.

        Arrays are (cycles + 1, count, units).
        """
        stages = [self.respond(inputs)]
        for _ in range(cycles):
            stages.append(self.respond(stages[-1].inputs, cycles=1))
        return Response(*map(np.stack, zip(*stages, strict=True)))

    def silence(self, hidden_units: np.ndarray) -> None:
        """Hold these hidden units at zero from now on."""
        self._wiring.hidden.alive[hidden_units] = 0

    def erase(self, share: float, generator: np.random.Generator) -> None:
        """Set a random share of each layer's weights to zero. Learning can regrow them."""
        for layer, units in self._layers().values():
            size = layer.weights.shape[1] * units
            kept = (generator.permutation(size) >= round(share * size)).reshape(-1, units)
            for values in layer.weights, layer.momenta:
                _pack(_unpack(values, units) * kept, values)

    def check_health(self) -> None:
        for layer, _ in self._layers().values():
            if not -_RUNAWAY_WEIGHT < layer.weights.min() <= layer.weights.max() < _RUNAWAY_WEIGHT:
                raise DivergenceError(
                    f"The network diverged: a weight passed ±{_RUNAWAY_WEIGHT:g}. "
                    "Lower learning_rate or momentum."
                )

    def _like_weights(self, matrices: Iterable[ArrayLike]) -> list[np.ndarray]:
        pairs = zip(self._layers().items(), matrices, strict=True)
        return [
            checked(f"The {name} weights", matrix, (layer.weights.shape[1], units))
            for (name, (layer, units)), matrix in pairs
        ]

    def _room(self, patterns: Patterns) -> tuple[Activity, Trace]:
        """Room in which to test these patterns. Each thread has its own."""
        self._check(patterns)
        return _scratch(self.sizes, threading.get_ident())

    def _check(self, patterns: Patterns) -> None:
        """Kernels would read any memory as padded float32."""
        inputs, outputs, _ = patterns
        if (inputs.shape[1], outputs.shape[1]) != self._widths or not (
            inputs.dtype == outputs.dtype == np.float32
        ):
            raise InputError("These patterns are not laid out. Make them with `Network.patterns`.")

    def _layers(self) -> dict[str, tuple[Layer, int]]:
        return {
            "hidden": (self._wiring.hidden, self.sizes.hidden_units),
            "output": (self._wiring.output, self.sizes.output_units),
        }

    def _arrays(self) -> list[np.ndarray]:
        return [*self._wiring.hidden, *self._wiring.output, *self._training]


def blank_patterns(count: int, sizes: Sizes) -> Patterns:
    """Patterns of zeros, each with its own context."""
    inputs, outputs = lanes.zeros(count, sizes.input_units), lanes.zeros(count, sizes.output_units)
    return Patterns(inputs, outputs, np.zeros(count, np.int8))


@lru_cache(maxsize=64)
def _scratch(sizes: Sizes, thread: int) -> tuple[Activity, Trace]:
    return _new_activity(sizes), _new_trace(sizes, 1)


def _new_trace(sizes: Sizes, rows: int) -> Trace:
    inputs, hidden = (
        np.empty((rows, n), np.float32) for n in (sizes.input_units, sizes.hidden_units)
    )
    return inputs, hidden, lanes.zeros(rows, sizes.target_units)


def _new_layer(senders: int, units: int) -> Layer:
    panels = (lanes.padded(units) // lanes.LANES, senders + 1, lanes.LANES)
    alive = lanes.zeros(units)
    alive[:units] = 1
    weights, momenta = lanes.zeros(*panels), lanes.zeros(*panels)
    return Layer(weights, momenta, alive, lanes.zeros(senders + 1), lanes.zeros(units))


def _new_activity(sizes: Sizes) -> Activity:
    units = sizes.input_units + 1, sizes.hidden_units + 1, sizes.output_units, sizes.output_units
    return Activity(*map(lanes.zeros, units))


def _unpack(panels: np.ndarray, units: int) -> np.ndarray:
    return np.hstack(list(panels))[:, :units]


def _pack(matrix: np.ndarray, panels: np.ndarray) -> None:
    padded = lanes.zeros(*matrix.shape)
    padded[:, : matrix.shape[1]] = matrix
    panels[:] = padded.reshape(len(matrix), -1, lanes.LANES).swapaxes(0, 1)
