"""Made-up tables of trials, in which people predict the next event of two conflicting stories."""

import numpy as np
import pandas as pd

STORIES = {"x": ["x a1 b2", "x a2 b1"], "y": ["y a1 b1", "y a2 b2"]}


def stories(people=10, trials=24, skill=0.45, seed=0):
    """The chance of a right answer starts at a half, and gains up to `skill` with practice."""
    generator, rows = np.random.default_rng(seed), []
    for person in range(people):
        condition = ("blocked", "interleaved")[person % 2]
        for trial in range(trials):
            material = "xy"[(trial if person % 2 else 2 * trial // trials) % 2]
            first, second, last = STORIES[material][generator.integers(2)].split()
            is_right = generator.random() < 0.5 + skill * min(trial % (trials // 2), 4) / 4
            answer = last if is_right else {"b1": "b2", "b2": "b1"}[last]
            who = f"p{person}", condition, trial + 1, material
            rows.append((*who, 2, first, second, False, "", "", None, True))
            rows.append((*who, 3, second, last, True, "b1|b2", answer, is_right, True))
    columns = "participant condition trial material position cue expected asked options answer"
    return pd.DataFrame(rows, columns=[*columns.split(), "correct", "taught"]).assign(
        synthetic=True
    )


def refused_after_reading(answer, message):
    """The account of how a table was read may come before the one line of the mistake."""
    assert answer.status == 2
    assert message in answer.err.splitlines()[-1]
