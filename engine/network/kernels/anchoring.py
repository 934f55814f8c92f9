"""A quadratic penalty on the weights, as elastic weight consolidation adds to the error:

    ½ stiffness · (weight − centre)²

A step down its gradient overshoots where the stiffness is high, and that would cap the strengths
that can be tried. So after each update a weight takes the implicit step, which cannot:

    k = stiffness · rate ÷ (1 − momentum)
    weight += (centre − weight) · k ÷ (1 + k)

Momentum multiplies the error's steps by 1 ÷ (1 − momentum). With the same factor here, the weights
come to rest where the error and the penalty balance.
"""

import numpy as np

from engine.network.kernels.compilation import subkernel
from engine.network.kernels.lanes import load, store
from engine.network.kernels.layout import PaddedAnchor, Wiring
from engine.network.kernels.learning import Rule


@subkernel
def pull(net: Wiring, anchor: PaddedAnchor, rule: Rule) -> None:
    """Move every weight of both layers one step toward its anchor's centre."""
    rate, momentum = rule
    step = rate / (1 - momentum)
    _pull_layer(net.hidden.weights, anchor.hidden_centres, anchor.hidden_stiffness, step)
    _pull_layer(net.output.weights, anchor.output_centres, anchor.output_stiffness, step)


@subkernel
def _pull_layer(
    weights: np.ndarray, centres: np.ndarray, stiffness: np.ndarray, step: float
) -> None:
    """Move one layer's weights toward their centres, in place, the further the stiffer they are."""
    for panel in range(weights.shape[0]):
        for sender in range(weights.shape[1]):
            at = (panel, sender, 0)
            weight, k = load(weights, at), step * load(stiffness, at)
            store(weights, at, weight + (load(centres, at) - weight) * (k / (1.0 + k)))
