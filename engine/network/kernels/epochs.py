"""Training epoch after epoch, with the criterion checked after each."""

import numpy as np

from engine.network.kernels.anchoring import pull
from engine.network.kernels.compilation import kernel
from engine.network.kernels.layout import Activity, Exam, PaddedAnchor, PaddedPatterns, Wiring
from engine.network.kernels.learning import Rule, learn
from engine.network.kernels.recall import Goal, Trace, is_learned, score

# After which epochs, counted from 0, what is tested, room for it, and the scores of each test.
Tests = tuple[np.ndarray, Exam, Trace, np.ndarray]


@kernel
def train(
    net: Wiring,
    activities: tuple[Activity, Activity],
    patterns: PaddedPatterns,
    inputs: np.ndarray,
    rows: np.ndarray,
    epoch_ends: np.ndarray,
    rule: Rule,
    goal: Goal,
    anchor: PaddedAnchor | None,
    tests: Tests,
) -> tuple[int, bool]:
    """Learn `rows` in order from these `inputs`, and stop at an epoch's end if the goal is met.

    A goal of no patterns is not checked. Checks and tests use the second activity, and so leave
    the context alone. With an anchor, the weights are pulled toward it after every update.
    Returns the updates made and whether the goal was met.
    """
    training, checking = activities
    has_goal = goal[1] > goal[0]
    after, exam, trace, scores = tests
    presented = PaddedPatterns(inputs, patterns.outputs, patterns.context)
    done = tested = 0
    for epoch in range(len(epoch_ends) + 1):
        is_whole = epoch < len(epoch_ends)
        end = epoch_ends[epoch] if is_whole else len(rows)
        while done < end:
            stop = end if anchor is None else done + 1
            learn(net, training, presented, rows[done:stop], rule)
            if anchor is not None:
                pull(net, anchor, rule)
            done = stop
        if is_whole and tested < len(after) and after[tested] == epoch:
            score(net, checking, exam, trace, scores[tested])
            tested += 1
        if is_whole and has_goal and is_learned(net, checking, patterns, goal):
            return done, True
    return done, False
