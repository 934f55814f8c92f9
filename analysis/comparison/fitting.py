"""The best mapping and settings, judged on held-out participants against three rivals.

Every contender is a bank of candidate curves, and fitting is choosing the nearest. So all four are
fitted and judged by the same few lines, on the old and the new curve together, and by RMS alone.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from analysis.comparison.model import CONDITIONS, Model, Runner, epochs_for, human_task, prepared
from analysis.scores.dataset import Design, Sample
from analysis.statistics.means import Means, means, weights
from engine.errors import InputError
from engine.settings import Settings

MAPPINGS = (0.5, 1, 2, 3, 5, 7.5, 10, 15, 20, 30)
SWEEP: Mapping[str, Sequence[Any]] = {
    "learning_rate": (0.005, 0.01, 0.02),
    "pseudopatterns": (3, 10, 30),
    "transfer_pseudopatterns": (3_000, 10_000, 30_000),
}
DECLINE = "Monotonic decline"
FEWEST_PARTICIPANTS, FOLDS = 8, 10
RESAMPLES, FEWEST_WINS = 400, 10  # a value that wins so many cannot be told from the best


class Bank(NamedTuple):
    name: str
    candidates: list[dict[str, Any]]
    curves: np.ndarray  # (networks, candidates, old and new, moments)


@dataclass(frozen=True)
class Search:
    """The candidates of a design. They owe nothing to the data, so they can serve many samples."""

    design: Design
    banks: list[Bank]  # the model's, then the rivals'


@dataclass(frozen=True)
class Contender:
    name: str
    best: dict[str, Any]  # on all participants
    curves: np.ndarray  # (measures, moments), with those values
    rmse: float  # of those curves against the means
    held_out: np.ndarray  # each participant's mean squared error, when fitted without them


@dataclass(frozen=True)
class Fit:
    moments: tuple[int, ...]
    groups: np.ndarray
    contenders: list[Contender]  # the model, then the rivals
    ceiling: np.ndarray  # as `held_out`, when the prediction is the other participants' mean
    searched: dict[str, list[Any]]
    plausible: dict[str, list[Any]]  # the values that the data cannot tell from the best

    @property
    def model(self) -> Contender:
        return self.contenders[0]

    def error(self, held_out: np.ndarray) -> float:
        return float(np.sqrt(weights(self.groups) @ held_out))

    def advantage(self, rival: Contender) -> Means:
        """Of the model, in held-out mean squared error. Negative if the rival predicts better."""
        return means(rival.held_out - self.model.held_out, self.groups)


def search(
    design: Design,
    model: Model,
    runner: Runner,
    sweep: Mapping[str, Iterable[Any]] = SWEEP,
) -> Search:
    """Settings that `model` gives are held there, and its mapping joins those tried."""
    swept = {name: values for name, values in sweep.items() if name not in model.settings}
    groups = {each.name: each.group for each in Settings.declarations()}
    if scoring := [name for name in swept if groups.get(name) == "Testing"]:
        raise InputError(f"A fit never chooses how the model is scored, so not {scoring[0]}.")
    mappings = sorted({*MAPPINGS, model.mapping})
    (epochs,) = epochs_for(design.moments[-1:], mappings[-1])

    banks = []
    for condition, name in CONDITIONS.items():
        simulation = prepared(human_task(design), model, [condition], swept)
        candidates, curves = [], []
        for cohort in runner.run(simulation, epochs):
            candidates += [{"mapping": mapping, **cohort.cell} for mapping in mappings]
            curves += [cohort.recall["rms"].tested(design, mapping) for mapping in mappings]
        banks.append(Bank(name, candidates, np.stack(curves, axis=1)))
    return Search(design, [*banks, _monotonic_decline(design.moments)])


def check_enough(sample: Sample) -> None:
    if len(sample) < FEWEST_PARTICIPANTS:
        raise InputError(
            f"A fit is judged on held-out participants and needs at least {FEWEST_PARTICIPANTS}, "
            f"not {len(sample)}. Compare without a fit."
        )


def fit(found: Search, sample: Sample, seed: int = 1) -> Fit:
    scores, groups, generator = sample.scores, sample.groups, np.random.default_rng(seed)
    measures = scores.shape[1]
    folds = np.empty(len(sample), int)  # dealt in turn within each group
    folds[np.lexsort([generator.random(len(sample)), groups])] = np.arange(len(sample)) % FOLDS
    trained = [means(scores[folds != k], groups[folds != k]).value for k in range(folds.max() + 1)]
    observed = means(scores, groups).value

    def held_out(predictions: Iterable[np.ndarray]) -> np.ndarray:
        return np.square(scores - np.array(list(predictions))[folds]).mean(axis=(1, 2))

    contenders = []
    for bank in found.banks:
        curves = bank.curves[:, :, :measures].mean(axis=0)
        best = _nearest(curves, observed)
        rmse = float(np.sqrt(np.mean((curves[best] - observed) ** 2)))
        errors = held_out(curves[_nearest(curves, each)] for each in trained)
        contenders.append(Contender(bank.name, bank.candidates[best], curves[best], rmse, errors))

    own = found.banks[0]
    picks = _resampled_picks(own, sample, generator)
    searched, plausible = {}, {}
    for name, best_value in contenders[0].best.items():
        searched[name] = list(dict.fromkeys(candidate[name] for candidate in own.candidates))
        wins = Counter(pick[name] for pick in picks)
        plausible[name] = [
            value for value in searched[name] if value == best_value or wins[value] >= FEWEST_WINS
        ]
    return Fit(found.design.moments, groups, contenders, held_out(trained), searched, plausible)


def _nearest(curves: np.ndarray, target: np.ndarray) -> int:
    return int(np.square(curves - target).sum(axis=(1, 2)).argmin())


def _resampled_picks(
    bank: Bank, sample: Sample, generator: np.random.Generator
) -> list[dict[str, Any]]:
    """The best candidate when both the participants and the networks are weighted afresh."""
    scores, share = sample.scores, weights(sample.groups)
    networks = np.ascontiguousarray(bank.curves[:, :, : scores.shape[1]])
    picks = []
    for _ in range(RESAMPLES):
        drawn = share * generator.exponential(size=len(share))
        target = np.tensordot(drawn / drawn.sum(), scores, 1)
        curves = np.tensordot(generator.dirichlet(np.ones(len(networks))), networks, 1)
        picks.append(bank.candidates[_nearest(curves, target)])
    return picks


def _monotonic_decline(moments: Sequence[int]) -> Bank:
    """Old recall decays from 100% to a floor, and new recall grows from 0 to a top.

    Each has a level and a time constant in presentations: four values, as the model has.
    """
    levels = np.linspace(0, 1, 21).round(2).tolist()
    constants = [float(f"{each:.2g}") for each in max(moments[-1], 1) * np.geomspace(0.01, 3, 12)]
    shapes = list(product(levels, constants))
    progress = np.array([level * -np.expm1(-np.array(moments) / tau) for level, tau in shapes])
    curves = np.stack(np.broadcast_arrays(1 - progress[:, None], progress[None]), axis=2)
    names = "old_loss", "old_time", "new_top", "new_time"
    candidates = [dict(zip(names, old + new, strict=True)) for old, new in product(shapes, shapes)]
    return Bank(DECLINE, candidates, curves.reshape(1, len(candidates), 2, -1))
