"""The contrasts on old recall that get both tests: the protocol's, or else exploratory ones."""

from itertools import pairwise
from typing import NamedTuple

from analysis.scores.dataset import Dataset
from analysis.statistics.layout import ContrastWeights
from human_exp.protocol import PlannedContrast


class Hypothesis(NamedTuple):
    name: str
    wording: str
    weights: ContrastWeights
    expect: str = ""  # "lower" or "higher", if it was predicted


def wording(contrast: PlannedContrast) -> str:
    moments, levels = contrast.moments, contrast.levels
    when = "after {1} less after {0}".format(*moments) if moments[1:] else f"after {moments[0]}"
    return when + (f", in {' less in '.join(levels)}" if levels else "")


def hypotheses(dataset: Dataset) -> list[Hypothesis]:
    if (protocol := dataset.protocol) and protocol.contrasts:
        return [
            Hypothesis(
                each.name,
                wording(each),
                {(dataset.shown(c), at): w for (c, at), w in protocol.weights(each).items()},
                each.expect,
            )
            for each in protocol.contrasts
        ]
    found = []
    for sample in dataset.samples:
        first, own = dataset.samples[0].condition, sample.condition
        for earlier, later in pairwise(dataset.moments_of(sample)):
            name, when = f"{earlier}_to_{later}", f"after {later} less after {earlier}"
            if own == first:
                weights = {(first, later): 1.0, (first, earlier): -1.0}
                found.append(Hypothesis(name, when + sample.label(", in {}"), weights))
            else:
                weights = {
                    (first, later): 1,
                    (first, earlier): -1,
                    (own, later): -1,
                    (own, earlier): 1,
                }
                found.append(
                    Hypothesis(f"{name}:{own}", f"{when}, in {first} less in {own}", weights)
                )
    return found
