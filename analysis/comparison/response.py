"""The response rule, which turns a twin's distances into the probability of each answer.

An item's weight is exp(−distance / temperature). In recall every item competes, and so does
"don't know", at a fixed distance. In a choice only the options do. A share of lapses is uniform.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from analysis.comparison.contender import Range, Values

RULE = {
    "temperature": Range(0.005, 5),
    "dont_know": Range(-0.15, 0.6),
    "lapses": Range(0.002, 0.9),
}
DEFAULT_RULE = {"temperature": 0.03, "dont_know": 0.25, "lapses": 0.01}
Grid = Sequence[np.ndarray]  # some temperatures, distances of "don't know", and shares of lapses


def grid_of(values: Values) -> Grid:
    """Return the grid that has only these values."""
    return [np.array([values[name]], float) for name in RULE]


def probabilities(
    distances: np.ndarray, allowed: np.ndarray, answers: np.ndarray, grid: Grid
) -> np.ndarray:
    """Return the probability of some answers, at every combination of the rule's values.

    Parameters
    ----------
    distances : ndarray, shape (answers, items)
    allowed : ndarray of bool, shape (answers, items + 1)
        What could be answered. The last column is "don't know".
    answers : ndarray of int, shape (answers,)
        A column of `allowed` for each.
    grid : temperatures, distances of "don't know", shares of lapses

    Returns
    -------
    ndarray, shape (temperatures, distances, lapses, answers)
    """
    temperatures, dont_know, lapses = (np.asarray(axis, np.float32) for axis in grid)
    sharpness, items = 1 / temperatures[:, None], distances.shape[1]
    competing = np.where(allowed[:, :-1], distances, np.inf).astype(np.float32)
    nearest = competing.min(axis=1)
    competing -= nearest[:, None]
    # Weights are relative to the nearest item's. Those below e⁻⁶⁰ would be slow denormal numbers.
    total = np.array([np.exp((competing * -own).clip(-60)).sum(axis=1) for own in sharpness])
    own = competing[np.arange(len(answers)), answers.clip(max=items - 1)]
    weight = np.exp((own * -sharpness).clip(-60))[:, None]
    silence = np.exp(((nearest - dont_know[:, None]) * sharpness[:, None]).clip(-60, 25))
    silence *= allowed[:, -1]
    attentive = np.where(answers == items, silence, weight) / (total[:, None] + silence)
    guess = (lapses[:, None] / allowed.sum(axis=1)).astype(np.float32)
    return attentive[:, :, None] * (1 - lapses[:, None]) + (guess + np.float32(1e-30))


def distribution(distances: np.ndarray, allowed: np.ndarray, values: Values) -> np.ndarray:
    """Return the probability of every answer, shaped like `allowed`, at one set of values."""
    silence = np.full((len(distances), 1), values["dont_know"])
    scores = np.where(allowed, np.hstack([distances, silence]) / -values["temperature"], -np.inf)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    weights *= (1 - values["lapses"]) / weights.sum(axis=1, keepdims=True)
    return weights + allowed * (values["lapses"] / allowed.sum(axis=1, keepdims=True))


def draw(shares: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Draw one answer from each row of a `distribution`."""
    ends = shares.cumsum(axis=1)
    return (ends <= generator.random((len(shares), 1)) * ends[:, -1:]).sum(axis=1)


def normal_quantiles(count: int) -> np.ndarray:
    """Return the middles of so many equally likely parts of the standard normal distribution."""
    return special.ndtri((np.arange(count) + 0.5) / count)
