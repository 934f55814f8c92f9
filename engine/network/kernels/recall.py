"""Closed-loop recall and its measures (Ans et al. 2004, sections 4.3 and 5.2)."""

import numpy as np

from engine.network.arrays import CARRIED, INCORRECT_UNITS, NEAREST_CODE, RMS, WRONG_SIDE_UNITS
from engine.network.kernels.compilation import kernel, subkernel
from engine.network.kernels.lanes import LANES, load, spread, store, total
from engine.network.kernels.layout import Activity, Exam, Layer, PaddedPatterns, Wiring
from engine.network.kernels.learning import present
from engine.network.kernels.logistic import logistic

Goal = tuple[int, int, float]  # from which pattern, up to which, and the tolerance
Trace = tuple[np.ndarray, np.ndarray, np.ndarray]  # inputs, hidden activity, next items


@subkernel
def recall_next(net: Wiring, now: Activity, patterns: PaddedPatterns, row: int) -> None:
    """Compute the hidden activity and the next item for one step of recall, into `now`.

    A cue is taken from the patterns. At a later step the input is the network's own last output.
    """
    present(net, now, patterns, row)
    if patterns.context[row] == CARRIED:
        recalled = now.output[net.copy_units :]
        for unit in range(net.item_units):
            now.input[unit] = recalled[unit]
    _forward(net.hidden, 0, now.input, now.hidden)
    now.hidden[net.hidden_units] = 1
    _forward(net.output, net.copy_units // LANES, now.hidden, now.output)  # the copy is not needed


@subkernel
def _forward(layer: Layer, start: int, senders: np.ndarray, into: np.ndarray) -> None:
    """Compute the activities of a layer's panels from `start` on, without learning.

    Each addition to a sum waits for the last, so two panels at once take no longer than one.
    """
    panels = len(layer.weights)
    for panel in range(start, panels, 2):
        other = min(panel + 1, panels - 1)
        net_input = other_net_input = spread(0.0)
        for sender in range(layer.weights.shape[1]):
            net_input += senders[sender] * load(layer.weights, (panel, sender, 0))
            other_net_input += senders[sender] * load(layer.weights, (other, sender, 0))
        store(into, panel * LANES, net_input)
        store(into, other * LANES, other_net_input)
    for first in range(start * LANES, panels * LANES, LANES):
        store(into, first, logistic(load(into, first)) * load(layer.alive, first))


@subkernel
def units_beyond(net: Wiring, now: Activity, tolerance: float) -> int:
    """Count the units of the next item that are further from their target than the tolerance."""
    output, target = now.output[net.copy_units :], now.target[net.copy_units :]
    count = 0
    for unit in range(net.target_units):
        count += abs(target[unit] - output[unit]) > np.float32(tolerance)
    return count


@kernel
def is_learned(net: Wiring, now: Activity, patterns: PaddedPatterns, goal: Goal) -> bool:
    """Whether recall of the goal's patterns has every unit within its tolerance."""
    start, stop, tolerance = goal
    for row in range(start, stop):
        recall_next(net, now, patterns, row)
        if units_beyond(net, now, tolerance):
            return False
    return True


@kernel
def score(net: Wiring, now: Activity, test: Exam, trace: Trace, scores: np.ndarray) -> None:
    """Recall every pattern of a test, and write a row of four scores for each into `scores`.

    They are the incorrect units, the units on the wrong side of 0.5, the RMS error, and the index
    of the nearest code. The inputs, hidden activities and recalled items go into `trace`. A trace
    of one row is only scratch memory.
    """
    (patterns, codes, tolerance), (inputs, hidden, items) = test, trace
    for row in range(len(scores)):
        recall_next(net, now, patterns, row)
        trace_row = min(row, len(items) - 1)
        output, target = now.output[net.copy_units :], now.target[net.copy_units :]
        squares = 0.0
        for unit in range(net.target_units):
            items[trace_row, unit] = output[unit]
            squares += (target[unit] - output[unit]) ** 2
        for unit in range(inputs.shape[1]):
            inputs[trace_row, unit] = now.input[unit]
        for unit in range(hidden.shape[1]):
            hidden[trace_row, unit] = now.hidden[unit]
        scores[row, INCORRECT_UNITS] = units_beyond(net, now, tolerance)
        scores[row, WRONG_SIDE_UNITS] = units_beyond(net, now, 0.5)
        scores[row, RMS] = np.sqrt(squares / net.target_units)
        scores[row, NEAREST_CODE] = nearest(items[trace_row], codes)


@subkernel
def nearest(item: np.ndarray, codes: np.ndarray) -> int:
    """Return the row of the code that is nearest to an item."""
    best, least = 0, np.inf
    for code in range(len(codes)):
        squares = spread(0.0)
        for first in range(0, len(item), LANES):
            gap = load(item, first) - load(codes, (code, first))
            squares += gap * gap
        if total(squares) < least:
            best, least = code, total(squares)
    return best
