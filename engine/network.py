"""One network: an RSRN, or with a part of size zero an SRN, an RFN or a plain feedforward one."""

from typing import NamedTuple

import numpy as np

from engine.errors import DivergenceError
from engine.kernels import epochs, lanes, recall, reverberation
from engine.kernels.layout import Activity, Layer, Patterns, Wiring
from engine.settings import Sizes

# Weights end below about 30 in healthy runs, and a net input of 28 already saturates a unit.
_RUNAWAY_WEIGHT = 200.0


class Response(NamedTuple):
    """Activities, with a row per input. The last axis is the layer's units."""

    inputs: np.ndarray
    hidden: np.ndarray
    outputs: np.ndarray


class Network:
    """Weights, momenta and current activity. A new network's weights are all zero."""

    def __init__(self, sizes: Sizes) -> None:
        self.sizes = sizes
        self._wiring = Wiring(
            _new_layer(sizes.input_units, sizes.hidden_units),
            _new_layer(sizes.hidden_units, sizes.output_units),
            lanes.zeros(lanes.REGISTER, sizes.hidden_units).reshape(-1, lanes.REGISTER),
            *sizes,
        )
        self._training, self._testing = _new_activity(sizes), _new_activity(sizes)

    @classmethod
    def random(cls, sizes: Sizes, limit: float, generator: np.random.Generator) -> "Network":
        network = cls(sizes)
        for layer, units in network._layers().values():
            shape = (layer.weights.shape[1], units)
            _pack(generator.uniform(-limit, limit, shape), layer.weights)
        return network

    def copy(self) -> "Network":
        twin = Network(self.sizes)
        for mine, theirs in zip(self._arrays(), twin._arrays(), strict=True):
            theirs[:] = mine
        return twin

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
        self,
        patterns: Patterns,
        rows: np.ndarray,
        epoch_ends: np.ndarray,
        rule: tuple[float, float],
        goal: tuple[int, float],
    ) -> tuple[int, bool]:
        """See `kernels.epochs.train`."""
        activities = self._training, self._testing
        return epochs.train(self._wiring, activities, patterns, rows, epoch_ends, rule, goal)

    def has_learned(self, patterns: Patterns, rows: int, tolerance: float) -> bool:
        return recall.is_learned(self._wiring, self._testing, patterns, rows, tolerance)

    def recall(
        self, patterns: Patterns, codes: np.ndarray, tolerance: float
    ) -> tuple[Response, np.ndarray]:
        """Recall in closed loop: the states passed (outputs are next items), and their scores."""
        count, sizes = len(patterns.context), self.sizes
        inputs = np.empty((count, sizes.input_units), np.float32)
        hidden = np.empty((count, sizes.hidden_units), np.float32)
        items = np.zeros((count, codes.shape[1]), np.float32)
        scores = np.empty((count, 4), np.float32)
        trace = inputs, hidden, items
        recall.score(self._wiring, self._testing, patterns, codes, tolerance, trace, scores)
        return Response(inputs, hidden, items[:, : sizes.target_units]), scores

    def complete(self, patterns: Patterns, cycles: int) -> np.ndarray:
        """Reverberate the patterns' inputs in place and fill in their outputs.

        Returns the hidden activity. A network without a copy has nothing to reverberate.
        """
        hidden = np.empty((len(patterns.inputs), lanes.padded(self.sizes.hidden_units)), np.float32)
        cycles = cycles if self.sizes.copy_units else 0
        reverberation.reverberate(self._wiring, patterns.inputs, hidden, patterns.outputs, cycles)
        return hidden[:, : self.sizes.hidden_units]

    def respond(self, inputs: np.ndarray, cycles: int = 0) -> Response:
        """The pseudopatterns that `inputs` (count, input units) give after `cycles` cycles."""
        patterns = blank_patterns(len(inputs), self.sizes)
        settled = patterns.inputs[:, : self.sizes.input_units]
        settled[:] = inputs
        hidden = self.complete(patterns, cycles)
        return Response(settled, hidden, patterns.outputs[:, : self.sizes.output_units])

    def reverberate(self, inputs: np.ndarray, cycles: int) -> Response:
        """Like `respond`, with every stage kept: arrays are (cycles + 1, count, units)."""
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


def take(patterns: Patterns, rows: slice | np.ndarray) -> Patterns:
    """Some rows: a view for a slice, and otherwise a copy."""
    return Patterns(patterns.inputs[rows], patterns.outputs[rows], patterns.context[rows])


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
    for panel, first in zip(panels, range(0, matrix.shape[1], lanes.LANES), strict=True):
        part = matrix[:, first : first + lanes.LANES]
        panel[:, : part.shape[1]] = part
