"""How often the drop is significant when there is none, in studies whose positions are dependent.

    python benchmarks/false_positives.py [--studies 2000]

Each study has 32 made-up participants in the paper's design, who differ, as do the sequences.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.statistics.anova import NoTestError
from analysis.statistics.contrasts import contrast
from analysis.statistics.mixed_model import fit_mixed_model
from human_exp.protocol.squares import balanced_square

PEOPLE, MOMENTS, POSITIONS = 32, (1, 5, 10, 20), 4
GROUPS = np.arange(PEOPLE) % 4
SEQUENCES = np.array(balanced_square(4, 4))[GROUPS] - 1


def chained(log_odds, generator):
    """After an error, the log odds of the next answer are lower by 2.5."""
    last, right = np.ones(log_odds.shape, bool), 0
    for _ in range(POSITIONS):
        last = generator.random(log_odds.shape) < expit(log_odds - 2.5 * ~last)
        right = right + last
    return right


def shared(log_odds, generator):
    """Each recall has a strength of its own, with an SD of 1.5 log odds."""
    return generator.binomial(POSITIONS, expit(log_odds + generator.normal(0, 1.5, log_odds.shape)))


def p_values(dependence, generator):
    """Of the mixed model, which may have none, and of the contrast on the scores."""
    ease = np.array([-0.4, -0.1, 0.1, 0.4])[SEQUENCES]
    right = dependence(1.6 + generator.normal(0, 0.8, (PEOPLE, 1)) + ease, generator)
    recalls = pd.DataFrame(
        {
            "participant": np.repeat(np.arange(PEOPLE), len(MOMENTS)),
            "condition": "",
            "moment": np.tile(MOMENTS, PEOPLE),
            "sequence": SEQUENCES.ravel().astype(str),
            "right": right.ravel(),
            "answers": POSITIONS,
        }
    )
    try:
        mixed = fit_mixed_model(recalls, PEOPLE - 4).contrast({("", 5): 1, ("", 1): -1}).p
    except NoTestError:
        mixed = np.nan
    return mixed, contrast(*(right.T[:2] / POSITIONS), GROUPS).p


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    studies = parser.parse_args().studies
    for dependence in chained, shared:
        generator = np.random.default_rng(1)
        found = np.array([p_values(dependence, generator) for _ in range(studies)])
        mixed, scores = (found < 0.05).mean(axis=0)
        print(
            f"{dependence.__name__}: mixed model {mixed:.2%}, scores {scores:.2%}, "
            f"{np.isnan(found).sum()} of {studies} without a fit"
        )
