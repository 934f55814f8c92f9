"""Reverberation (Ans et al. 2004, sections 2.4 and 2.7), for many inputs at once.

The weights hold still here, so each one fetched can serve several inputs.
"""

import numpy as np

from engine.network.kernels.compilation import kernel, subkernel
from engine.network.kernels.lanes import LANES, load, store
from engine.network.kernels.layout import Layer, Wiring
from engine.network.kernels.logistic import logistic

_BLOCK = 48  # inputs whose activities stay in the cache together


@kernel
def reverberate(
    net: Wiring, inputs: np.ndarray, hidden: np.ndarray, outputs: np.ndarray, cycles: int
) -> None:
    """Replace each input by the network's copy of it `cycles` times, in place.

    The response to the final inputs is written into `hidden` and `outputs`.
    """
    for start in range(0, len(inputs), _BLOCK):
        block = slice(start, start + _BLOCK)
        for cycle in range(cycles + 1):
            _propagate(net.hidden, inputs[block], hidden[block], net.hidden_units)
            if cycle < cycles:
                _propagate(net.output, hidden[block], inputs[block], net.copy_units)
        _propagate(net.output, hidden[block], outputs[block], net.copy_units + net.target_units)


@subkernel
def _propagate(layer: Layer, senders: np.ndarray, receivers: np.ndarray, units: int) -> None:
    """Compute the activities of a layer's first `units` units, for each row of `senders`.

    They are written into the same row of `receivers`.
    """
    bias, last = layer.weights.shape[1] - 1, len(senders) - 1
    for panel, first in enumerate(range(0, units, LANES)):
        for row in range(0, len(senders), 6):  # six inputs' sums just fit in the registers
            given = (
                senders[row],
                senders[min(row + 1, last)],
                senders[min(row + 2, last)],
                senders[min(row + 3, last)],
                senders[min(row + 4, last)],
                senders[min(row + 5, last)],
            )
            a = b = c = d = e = f = load(layer.weights, (panel, bias, 0))
            for sender in range(bias):
                weight = load(layer.weights, (panel, sender, 0))
                a += given[0][sender] * weight
                b += given[1][sender] * weight
                c += given[2][sender] * weight
                d += given[3][sender] * weight
                e += given[4][sender] * weight
                f += given[5][sender] * weight
            for offset, net_input in enumerate((a, b, c, d, e, f)):
                store(receivers, (min(row + offset, last), first), net_input)
        alive = load(layer.alive, first)
        for row in range(len(senders)):
            store(receivers, (row, first), logistic(load(receivers, (row, first))) * alive)
