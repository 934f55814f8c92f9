"""Training epoch after epoch, with the criterion checked after each."""

import numpy as np

from engine.kernels.compilation import kernel
from engine.kernels.layout import Activity, Patterns, Wiring
from engine.kernels.learning import Rule, learn
from engine.kernels.recall import is_learned


@kernel
def train(
    net: Wiring,
    activities: tuple[Activity, Activity],
    patterns: Patterns,
    rows: np.ndarray,
    epoch_ends: np.ndarray,
    rule: Rule,
    goal: tuple[int, float],
) -> tuple[int, bool]:
    """Learn `rows` in order, and stop early at an epoch's end if the goal is met.

    The goal is a number of leading patterns and the tolerance on their recall; with none of them
    nothing is checked. Checks use the second activity, and so leave the context alone.
    Returns the updates made and whether the goal was met.
    """
    training, checking = activities
    goal_rows, tolerance = goal
    done = 0
    for epoch in range(len(epoch_ends) + 1):
        is_whole = epoch < len(epoch_ends)
        end = epoch_ends[epoch] if is_whole else len(rows)
        if end > done:
            learn(net, training, patterns, rows[done:end], rule)
        done = end
        if is_whole and goal_rows and is_learned(net, checking, patterns, goal_rows, tolerance):
            return done, True
    return done, False
