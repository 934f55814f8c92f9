"""The learning rule: backpropagation of cross-entropy, one update per pattern, with momentum.

Ans, Rousset, French & Musca (2004), sections 2.3 to 2.6 and 4.2:

    output delta   δ = target − output
    hidden delta   δ = h (1 − h) Σ w δ_output          with the weights before their change
    change         Δw = rate · δ · sender + momentum · previous Δw

Fetching the weights takes longer than the arithmetic. So a pattern's change is left *pending*, and
each weight is changed as the next pattern is about to use it: the same sums, with one fetch.
"""

from typing import Any

import numpy as np

from engine.network.arrays import NEUTRAL, NEUTRAL_ACTIVITY, OWN
from engine.network.kernels.compilation import subkernel
from engine.network.kernels.lanes import LANES, add_to_sum, load, spread, store, take_sum
from engine.network.kernels.layout import Activity, Layer, PaddedPatterns, Wiring
from engine.network.kernels.logistic import logistic

Rule = tuple[float, float]  # learning rate, momentum
_TINY = 1e-30  # stops an unused weight's momentum from decaying into slow denormal numbers


@subkernel
def learn(
    net: Wiring, now: Activity, patterns: PaddedPatterns, rows: np.ndarray, rule: Rule
) -> None:
    """Make one weight update by backpropagation for each of these rows of `patterns`, in order."""
    hidden, output = net.hidden, net.output
    panels = len(output.weights)
    for step, row in enumerate(rows):
        pending = step > 0
        present(net, now, patterns, row)
        activate_hidden(net, now, rule, pending)
        for start in range(0, panels, 2):
            stop = min(start + 2, panels)
            activate(output, start, stop, now.hidden, now.output, rule, pending)
            for first in range(start * LANES, stop * LANES, LANES):
                target = load(now.target, first) * load(output.alive, first)
                store(output.deltas, first, target - load(now.output, first))
            send_back(net, start, stop - 1)
        for unit in range(net.hidden_units):
            hidden.deltas[unit] = take_sum(net.error_sums, (unit, 0))
        for first in range(0, net.hidden_units, LANES):
            h = load(now.hidden, first)
            store(hidden.deltas, first, h * (1.0 - h) * load(hidden.deltas, first))
        copy_row(now.input, hidden.senders)
        copy_row(now.hidden, output.senders)
    for layer in (hidden, output):  # make the last pattern's pending change
        for panel in range(len(layer.weights) if len(rows) else 0):
            net_input(layer, panel, layer.senders, rule, True)


@subkernel
def net_input(layer: Layer, panel: int, senders: np.ndarray, rule: Rule, pending: bool) -> Any:
    """Return the net input of one panel of units. A `pending` weight change is made first."""
    rate, momentum = rule
    step = rate * load(layer.deltas, panel * LANES)
    total = spread(0.0)
    for sender in range(layer.weights.shape[1]):
        at = (panel, sender, 0)
        weight = load(layer.weights, at)
        if pending:
            change = step * layer.senders[sender] + (momentum * load(layer.momenta, at) + _TINY)
            weight += change
            store(layer.momenta, at, change)
            store(layer.weights, at, weight)
        total += senders[sender] * weight
    return total


@subkernel
def send_back(net: Wiring, panel: int, other: int) -> None:
    """Add the error that two panels of output units send back (Σ w δ) to `net.error_sums`.

    It is called while their weights are still in the cache. If `other` is `panel`, it counts once.
    """
    weights, deltas = net.output.weights, net.output.deltas
    delta, other_delta = load(deltas, panel * LANES), load(deltas, other * LANES) * (other - panel)
    for unit in range(net.hidden_units):
        errors = (
            delta * load(weights, (panel, unit, 0)),
            other_delta * load(weights, (other, unit, 0)),
        )
        add_to_sum(net.error_sums, (unit, 0), errors)


@subkernel
def activate(
    layer: Layer,
    start: int,
    stop: int,
    senders: np.ndarray,
    into: np.ndarray,
    rule: Rule,
    pending: bool,
) -> None:
    """Compute the activities of a layer's panels from `start` up to `stop`, and write them `into`.

    A `pending` weight change is made on the way.
    """
    for panel in range(start, stop):
        if pending:  # each case gets a loop of its own
            store(into, panel * LANES, net_input(layer, panel, senders, rule, True))
        else:
            store(into, panel * LANES, net_input(layer, panel, senders, rule, False))
    for first in range(start * LANES, stop * LANES, LANES):
        store(into, first, logistic(load(into, first)) * load(layer.alive, first))


@subkernel
def activate_hidden(net: Wiring, now: Activity, rule: Rule, pending: bool) -> None:
    """Compute `now.hidden` from `now.input`, and set the hidden layer's bias unit to 1.

    A `pending` weight change is made on the way.
    """
    activate(net.hidden, 0, len(net.hidden.weights), now.input, now.hidden, rule, pending)
    now.hidden[net.hidden_units] = 1


@subkernel
def present(net: Wiring, now: Activity, patterns: PaddedPatterns, row: int) -> None:
    """Copy one pattern into `now.input` and `now.target`, and fill in its context.

    The context is part of the input, so it is also written into the target of the input's copy.
    """
    copy_row(patterns.inputs[row], now.input)
    copy_row(patterns.outputs[row], now.target)
    now.input[net.item_units + net.context_units] = 1
    if patterns.context[row] != OWN:
        neutral = patterns.context[row] == NEUTRAL
        context, its_copy = now.input[net.item_units :], now.target[net.item_units :]
        for unit in range(net.context_units):
            context[unit] = np.float32(NEUTRAL_ACTIVITY) if neutral else now.hidden[unit]
        for unit in range(net.context_units if net.copy_units else 0):
            its_copy[unit] = context[unit]


@subkernel
def copy_row(source: np.ndarray, destination: np.ndarray) -> None:
    """Copy one padded row into another."""
    for first in range(0, len(source), LANES):
        store(destination, first, load(source, first))
