"""The order of real items and pseudopatterns within epochs (Ans et al. 2004, section 4.8)."""

import numpy as np

SKIPPED = -1
PSEUDOPATTERN = -2


def between(real: np.ndarray, count: int) -> np.ndarray:
    """Put so many pseudopatterns after each epoch."""
    return np.hstack([real, np.full((len(real), count), PSEUDOPATTERN)])


def insert(real: np.ndarray, gates: np.ndarray, burst: int) -> np.ndarray:
    """A burst after each association whose gate is open."""
    bursts = np.where(gates, PSEUDOPATTERN, SKIPPED)[..., None].repeat(burst, axis=-1)
    return np.concatenate([real[..., None], bursts], axis=-1).reshape(len(real), -1)


def replace(real: np.ndarray, gates: np.ndarray, burst: int) -> np.ndarray:
    """A burst in place of up to as many associations, and ending with the epoch.

    The paper draws the gate after an association. We draw it before, because the paper also says
    that with a probability of 1 the sequence is almost never presented.
    """
    is_replaced = gates.copy()
    remaining = np.zeros(len(real), int)
    for position in range(real.shape[1] if burst > 1 else 0):
        remaining[(remaining <= 0) & gates[:, position]] = burst
        is_replaced[:, position] = remaining > 0
        remaining -= 1
    return np.where(is_replaced, PSEUDOPATTERN, real)
