"""The noise from which pseudopatterns are made, and the distance by which they are judged.

`Network.respond` turns noise into pseudopatterns, and `methods/pseudopatterns.py` learns with them.
"""

import math

import numpy as np


def noise(count: int, units: int, generator: np.random.Generator, share: float = 0.5) -> np.ndarray:
    """Draw random binary inputs.

    Parameters
    ----------
    count, units : int
        The number of inputs, and the units in each.
    generator : numpy.random.Generator
    share : float
        The chance that a unit is on.

    Returns
    -------
    ndarray, shape (count, units)

    Examples
    --------
    >>> noise(3, 150, np.random.default_rng(1)).shape
    (3, 150)
    """
    if share != 0.5:
        draws = generator.integers(2**16, size=(count, units), dtype=np.uint16)
        return (draws < share * 2**16).view(np.uint8)
    words = generator.bit_generator.random_raw((count, math.ceil(units / 64)))  # a bit a unit
    return np.unpackbits(words.view(np.uint8), axis=1, count=units)


def distances(inputs: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Return the RMS distance from each input to each state.

    Parameters
    ----------
    inputs : ndarray, shape (..., units)
    states : ndarray, shape (states, units)

    Returns
    -------
    ndarray, shape (..., states)
    """
    inputs, states = inputs.astype(float), states.astype(float)
    squares = (inputs**2).sum(-1)[..., None] + (states**2).sum(-1) - 2 * inputs @ states.T
    return np.sqrt(np.maximum(squares, 0) / states.shape[1])
