"""The response rule, which turns a twin's distances into the probability of each answer.

An item's weight is exp(−distance / temperature). In recall every item competes, and so does
"don't know", at a fixed distance. In a choice only the options do. A share of lapses is uniform.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import special
from scipy.interpolate import CubicHermiteSpline

from analysis.comparison.contender import Range, Values

RULE = {
    "temperature": Range(0.005, 5),
    "dont_know": Range(-0.15, 0.6),
    "lapses": Range(0.002, 0.9),
}
DEFAULT_RULE = {"temperature": 0.03, "dont_know": 0.25, "lapses": 0.01}

# The rows of a summary. The items' total weight at each temperature follows them.
_GAP, _NEAREST, _IS_SILENT, _GUESS, _FIRST_TOTAL = range(5)
_FAR = 1e3  # the distance of what cannot be answered
_LEAST_EXPONENT = -60  # smaller weights would be denormal numbers, which are slow


def distribution(distances: np.ndarray, allowed: np.ndarray, values: Values) -> np.ndarray:
    """Return the probability of every possible answer to some questions.

    Parameters
    ----------
    distances : ndarray, shape (questions, items)
    allowed : ndarray of bool, shape (questions, items + 1)
        What could be answered. The last column is "don't know".
    values : mapping
        With `temperature`, `dont_know` and `lapses`.

    Returns
    -------
    ndarray, shaped like `allowed`
    """
    silence = np.full((len(distances), 1), values["dont_know"])
    scores = np.where(allowed, np.hstack([distances, silence]) / -values["temperature"], -np.inf)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    weights *= (1 - values["lapses"]) / weights.sum(axis=1, keepdims=True)
    return weights + allowed * (values["lapses"] / allowed.sum(axis=1, keepdims=True))


def draw(shares: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Draw one answer from each row of a `distribution`. Returns the indices of their columns."""
    ends = shares.cumsum(axis=1)
    return (ends <= generator.random((len(shares), 1)) * ends[:, -1:]).sum(axis=1)


def summarise(
    distances: np.ndarray, allowed: np.ndarray, answers: np.ndarray, temperatures: np.ndarray
) -> np.ndarray:
    """Reduce a twin's distances to the few numbers that give some answers' probabilities.

    A fit tries thousands of rules on the same distances, and there may be thousands of items.

    Parameters
    ----------
    distances, allowed
        As for `distribution`.
    answers : ndarray of int, shape (questions,)
        A column of `allowed` for each.
    temperatures : ndarray
        They span those that will be tried, evenly in their logarithm.

    Returns
    -------
    ndarray, shape (rows, questions)
        For `probabilities`.
    """
    # Items come first, since NumPy sums quickly along the first axis even where it is short.
    gaps = np.where(allowed[:, :-1], distances, _FAR).T.astype(np.float32, order="C")
    nearest = gaps.min(axis=0)
    gaps -= nearest
    is_silent = answers == len(gaps)
    summary = np.empty((summary_rows(temperatures), len(answers)), np.float32)
    summary[_GAP] = np.where(is_silent, _FAR, gaps[answers % len(gaps), np.arange(len(answers))])
    summary[_NEAREST] = np.where(allowed[:, -1], nearest, -_FAR)
    summary[_IS_SILENT] = is_silent
    summary[_GUESS] = 1 / allowed.sum(axis=1)
    for row, temperature in enumerate(temperatures.tolist(), _FIRST_TOTAL):
        summary[row] = np.log(_weights(gaps, temperature).sum(axis=0))
    return summary


def summary_rows(temperatures: np.ndarray) -> int:
    """Return the number of rows that `summarise` returns for these temperatures."""
    return _FIRST_TOTAL + len(temperatures)


def probabilities(summary: np.ndarray, temperatures: np.ndarray, values: Values) -> np.ndarray:
    """Return the probability of each answer in a summary, as `distribution` would give it.

    The items' total weight is interpolated between the summary's temperatures. The rest is exact.
    """
    temperature, dont_know, lapses = (float(values[name]) for name in RULE)
    span = np.log(temperatures[-1] / temperatures[0]) or 1
    shares = _cubic_weights(len(temperatures))(np.log(temperature / temperatures[0]) / span)
    total = np.exp(
        sum(float(shares[at]) * summary[_FIRST_TOTAL + at] for at in shares.nonzero()[0])
    )
    silence = _weights(dont_know - summary[_NEAREST], temperature)
    given = _weights(summary[_GAP], temperature) + summary[_IS_SILENT] * silence
    return (1 - lapses) * given / (total + silence) + lapses * summary[_GUESS]


def normal_quantiles(count: int) -> np.ndarray:
    """Return the middles of so many equally likely parts of the standard normal distribution."""
    return special.ndtri((np.arange(count) + 0.5) / count)


@cache
def _cubic_weights(points: int) -> Callable[[float], np.ndarray]:
    """Return a function that gives the weights of cubic interpolation on an even grid.

    It takes a share of the way along the grid, from 0 to 1, and returns a weight for each of the
    grid's `points`.
    """
    if points == 1:
        return lambda share: np.ones(1)
    shares, ones = np.linspace(0, 1, points), np.eye(points)
    return CubicHermiteSpline(shares, ones, np.gradient(ones, shares[1], axis=0))


def _weights(gaps: np.ndarray, temperature: float) -> np.ndarray:
    """Return exp(−gap / temperature), the weight of an answer relative to the nearest item.

    A gap is how much further away the answer is. Extreme exponents are clipped.
    """
    exponents = gaps * (-1 / temperature)
    return np.exp(exponents.clip(_LEAST_EXPONENT, 20, out=exponents), out=exponents)
