"""The learning rule: backpropagation of cross-entropy, one update per pattern, with momentum.

Ans, Rousset, French & Musca (2004), sections 2.3 to 2.6 and 4.2:

    output delta   δ = target − output
    hidden delta   δ = h (1 − h) Σ w δ_output          with the weights before their change
    change         Δw = rate · δ · sender + momentum · previous Δw

Fetching the weights takes longer than the arithmetic. So a pattern's change is left *owed*, and
each weight is changed as the next pattern is about to use it: the same sums, with one fetch.
"""

from typing import Any

import numpy as np

from engine.kernels.compilation import subkernel
from engine.kernels.lanes import LANES, cash, load, spread, store, tally
from engine.kernels.layout import NEUTRAL, OWN, Activity, Layer, Patterns, Wiring
from engine.kernels.logistic import logistic

Rule = tuple[float, float]  # learning rate, momentum
_TINY = 1e-30  # stops an unused weight's momentum from decaying into slow denormal numbers


@subkernel
def learn(net: Wiring, now: Activity, patterns: Patterns, rows: np.ndarray, rule: Rule) -> None:
    """Make one update for each of the given rows of `patterns`, in order."""
    hidden, output = net.hidden, net.output
    for step, row in enumerate(rows):
        owed = step > 0
        present(net, now, patterns, row)
        activate_hidden(net, now, rule, owed)
        for panel in range(len(output.weights)):
            first = panel * LANES
            activity = activate(output, panel, now.hidden, rule, owed)
            delta = load(now.target, first) * load(output.alive, first) - activity
            store(now.output, first, activity)
            store(output.deltas, first, delta)
            for unit in range(net.hidden_units):
                tally(net.blame, (unit, 0), delta * load(output.weights, (panel, unit, 0)))
        for unit in range(net.hidden_units):
            hidden.deltas[unit] = cash(net.blame, (unit, 0))
        for first in range(0, net.hidden_units, LANES):
            h = load(now.hidden, first)
            store(hidden.deltas, first, h * (1.0 - h) * load(hidden.deltas, first))
        copy_row(now.input, hidden.senders)
        copy_row(now.hidden, output.senders)
    for layer in (hidden, output):  # leave nothing owed
        for panel in range(len(layer.weights)):
            activate(layer, panel, layer.senders, rule, len(rows) > 0)


@subkernel
def activate(layer: Layer, panel: int, senders: np.ndarray, rule: Rule, owed: bool) -> Any:
    """The activity of one panel of units, after the weight change if one is owed."""
    rate, momentum = rule
    step = rate * load(layer.deltas, panel * LANES)
    net_input = spread(0.0)
    for sender in range(layer.weights.shape[1]):
        at = (panel, sender, 0)
        weight = load(layer.weights, at)
        if owed:
            change = step * layer.senders[sender] + (momentum * load(layer.momenta, at) + _TINY)
            weight += change
            store(layer.momenta, at, change)
            store(layer.weights, at, weight)
        net_input += senders[sender] * weight
    return logistic(net_input) * load(layer.alive, panel * LANES)


@subkernel
def activate_hidden(net: Wiring, now: Activity, rule: Rule, owed: bool) -> None:
    for panel in range(len(net.hidden.weights)):
        store(now.hidden, panel * LANES, activate(net.hidden, panel, now.input, rule, owed))
    now.hidden[net.hidden_units] = 1


@subkernel
def present(net: Wiring, now: Activity, patterns: Patterns, row: int) -> None:
    """Set the input and the target. The context is part of the input, so of its copy too."""
    copy_row(patterns.inputs[row], now.input)
    copy_row(patterns.outputs[row], now.target)
    now.input[net.item_units + net.context_units] = 1
    if patterns.context[row] != OWN:
        neutral = patterns.context[row] == NEUTRAL
        context, its_copy = now.input[net.item_units :], now.target[net.item_units :]
        for unit in range(net.context_units):
            context[unit] = np.float32(0.5) if neutral else now.hidden[unit]
        for unit in range(net.context_units if net.copy_units else 0):
            its_copy[unit] = context[unit]


@subkernel
def copy_row(source: np.ndarray, destination: np.ndarray) -> None:
    for first in range(0, len(source), LANES):
        store(destination, first, load(source, first))
