"""Reverberation (Ans et al. 2004, sections 2.4 and 2.7), for many inputs at once.

The weights hold still here, so each one fetched can serve several inputs.
"""

import numpy as np

from engine.kernels.compilation import kernel, subkernel
from engine.kernels.lanes import LANES, load, store
from engine.kernels.layout import Layer, Wiring
from engine.kernels.logistic import logistic

_BLOCK = 48  # inputs whose activities stay in the cache together


@kernel
def reverberate(
    net: Wiring, inputs: np.ndarray, hidden: np.ndarray, outputs: np.ndarray, cycles: int
) -> None:
    """Replace each input by its own copy `cycles` times, then compute the whole output."""
    for start in range(0, len(inputs), _BLOCK):
        block = slice(start, start + _BLOCK)
        for cycle in range(cycles + 1):
            _propagate(net.hidden, inputs[block], hidden[block], net.hidden_units)
            if cycle < cycles:
                _propagate(net.output, hidden[block], inputs[block], net.copy_units)
        _propagate(net.output, hidden[block], outputs[block], net.copy_units + net.target_units)


@subkernel
def _propagate(layer: Layer, senders: np.ndarray, receivers: np.ndarray, units: int) -> None:
    bias, last = layer.weights.shape[1] - 1, len(senders) - 1
    for panel, first in enumerate(range(0, units, LANES)):
        # Three inputs at a time fill the registers of the smallest common processors.
        for a in range(0, len(senders), 3):
            b, c = min(a + 1, last), min(a + 2, last)
            from_a, from_b, from_c = senders[a], senders[b], senders[c]
            net_a = net_b = net_c = load(layer.weights, (panel, bias, 0))
            for sender in range(bias):
                weight = load(layer.weights, (panel, sender, 0))
                net_a += from_a[sender] * weight
                net_b += from_b[sender] * weight
                net_c += from_c[sender] * weight
            alive = load(layer.alive, first)
            store(receivers, (a, first), logistic(net_a) * alive)
            store(receivers, (b, first), logistic(net_b) * alive)
            store(receivers, (c, first), logistic(net_c) * alive)
