"""Training epoch after epoch, with the criterion checked after each."""

import numpy as np

from engine.network.kernels.anchoring import pull
from engine.network.kernels.compilation import kernel
from engine.network.kernels.layout import Activity, Exam, PaddedAnchor, PaddedPatterns, Wiring
from engine.network.kernels.learning import Rule, learn
from engine.network.kernels.recall import Goal, Trace, is_learned, score

# The epochs after which to test (from 0), the test, scratch memory, and an array for the scores.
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

    `epoch_ends` are the updates made by the end of each epoch. A goal of no patterns is not
    checked. After each epoch that `tests` lists, recall is tested and the scores are written into
    its array. Learning uses the first of the `activities`. Checks and tests use the second, so that
    they leave the context alone. With an anchor, the weights are pulled toward it after every
    update.

    Returns the updates made and whether the goal was met.
    """
    training, checking = activities
    has_goal = goal[1] > goal[0]
    test_epochs, test, trace, scores = tests
    presented = PaddedPatterns(inputs, patterns.outputs, patterns.context)
    done = tested = 0
    for epoch in range(len(epoch_ends) + 1):
        is_whole_epoch = epoch < len(epoch_ends)
        end = epoch_ends[epoch] if is_whole_epoch else len(rows)
        while done < end:
            stop = end if anchor is None else done + 1
            learn(net, training, presented, rows[done:stop], rule)
            if anchor is not None:
                pull(net, anchor, rule)
            done = stop
        if is_whole_epoch and tested < len(test_epochs) and test_epochs[tested] == epoch:
            score(net, checking, test, trace, scores[tested])
            tested += 1
        if is_whole_epoch and has_goal and is_learned(net, checking, patterns, goal):
            return done, True
    return done, False
