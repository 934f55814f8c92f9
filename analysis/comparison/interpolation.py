"""Smooth interpolation between the points of an even grid."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy.interpolate import CubicHermiteSpline


@cache
def cubic_weights(points: int) -> Callable[[Any], np.ndarray]:
    """Return a function from shares of the way along a grid to the weights of its points.

    At most four points count at any place.
    """
    if points == 1:
        return lambda shares: np.ones((*np.shape(shares), 1))
    shares, ones = np.linspace(0, 1, points), np.eye(points)
    return CubicHermiteSpline(shares, ones, np.gradient(ones, shares[1], axis=0))
