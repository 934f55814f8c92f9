"""What each contender can predict, learned once from networks spread over its whole space.

Every network has values of its own, and a smooth surface through their recall evens out their
noise. It owes nothing to the data, so it serves the fit, each held-out fold and simulated studies.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.interpolate import RBFInterpolator

from analysis.comparison.fitting.space import Range, Space, spread_evenly, values_at
from analysis.comparison.fitting.subjects import Subject
from analysis.comparison.model import Runner
from analysis.comparison.targets import Point
from analysis.comparison.twins import Values
from engine.errors import InputError

MONOTONIC = "Monotonic curve"
PER_NETWORK, MOST_NETWORKS = 16, 4096  # in a search, for each that the model asks for, and in all
_SMOOTHINGS, _FOLDS = (0.003, 0.03, 0.3, 3), 4
_TILT = 0.05  # keeps onsets after a moment from falling on one plane


@dataclass(frozen=True)
class Bank:
    """One contender's predictions."""

    name: str
    space: Space
    predict: Callable[[np.ndarray], np.ndarray]  # from (count, sides) to (count, points)
    learns: Callable[[np.ndarray], np.ndarray]  # whether most networks there get to be tested
    candidates: np.ndarray  # spread evenly over that part of the cube
    curves: np.ndarray  # their predictions
    spread: int  # how many they would be over the whole cube

    @classmethod
    def of(
        cls,
        name: str,
        space: Space,
        predict: Callable[[np.ndarray], np.ndarray],
        learns: Callable[[np.ndarray], np.ndarray] = lambda shares: np.ones(len(shares), bool),
    ) -> "Bank":
        everywhere = spread_evenly(len(space), 2 ** min(7 + 2 * len(space), 14))
        candidates = everywhere[learns(everywhere)]
        return cls(name, space, predict, learns, candidates, predict(candidates), len(everywhere))


def search(subject: Subject, runner: Runner) -> list[Bank]:
    model = subject.model
    names = list(dict.fromkeys(name for space in subject.spaces.values() for name in space))
    shares = spread_evenly(len(names), min(PER_NETWORK * model.networks, MOST_NETWORKS), model.seed)
    own = {
        label: shares[:, [names.index(name) for name in space] or [0]]
        for label, space in subject.spaces.items()
    }
    values = [
        {label: values_at(space, own[label][at]) for label, space in subject.spaces.items()}
        for at in range(len(shares))
    ]
    recall = run_networks(subject, values, "search", runner)
    banks = [
        _smoothed(label, space, own[label], recall[label], subject.points)
        for label, space in subject.spaces.items()
    ]
    return banks + [monotonic(subject.points)] * subject.has_monotonic_rival


def run_networks(
    subject: Subject, values: Sequence[Mapping[str, Values]], purpose: str, runner: Runner
) -> dict[str, np.ndarray]:
    """Each contender's recall (networks, points), with a row of NaN for a network that failed."""
    jobs = list(enumerate(values, subject.model.first_network(purpose)))
    made, failed = runner.map(partial(_recall, subject), jobs), np.full(len(subject.points), np.nan)
    return {label: np.array([each.get(label, failed) for each in made]) for label in values[0]}


def _recall(subject: Subject, job: tuple[int, Mapping[str, Values]]) -> dict[str, np.ndarray]:
    return subject.recall(job[1], job[0])


def _smoothed(
    name: str, space: Space, shares: np.ndarray, recall: np.ndarray, points: Sequence[Point]
) -> Bank:
    passed = ~np.isnan(recall).any(axis=1)
    passing = RBFInterpolator(shares, passed.astype(float), smoothing=_SMOOTHINGS[1])
    if passed.sum() < _FOLDS * (len(space) + 2) or passing(shares).max() < 0.6:
        raise InputError(
            f"Only {passed.sum()} of the search's {len(passed)} networks learned in time and did "
            "not diverge. Search other values, or use more networks."
        )
    known, recall = shares[passed], recall[passed]
    moments = np.array([point.time * ("onset" in space) for point in points])
    surfaces = {
        moment: _surface(_as_felt(space, known, moment), recall[:, moments == moment])
        for moment in np.unique(moments)
    }

    def predict(at: np.ndarray) -> np.ndarray:
        curves = np.tile(recall.mean(axis=0), (len(at), 1))
        for moment, surface in surfaces.items() if space else ():
            curves[:, moments == moment] = surface(_as_felt(space, at, moment))
        return curves.clip(0, 1)

    return Bank.of(name, space, predict, *[lambda at: passing(at) > 0.5] * (not passed.all()))


def _as_felt(space: Space, shares: np.ndarray, moment: int) -> np.ndarray:
    """Replace the onset by how long refreshing has gone on at this moment.

    Recall turns sharply where the onset passes a moment, and a smooth surface would blur that.
    """
    if "onset" not in space or not moment:
        return shares
    side, felt = list(space).index("onset"), shares.copy()
    elapsed = (moment - space["onset"].unrounded(shares[:, side])).clip(0)
    felt[:, side] = np.log1p(elapsed) / np.log1p(moment) - _TILT * shares[:, side]
    return felt


def _surface(known: np.ndarray, recall: np.ndarray) -> RBFInterpolator:
    """The surface whose smoothness best predicts networks that are left out."""
    folds = np.arange(len(known)) * _FOLDS // len(known) == np.arange(_FOLDS)[:, None]

    def error(smoothing: float) -> float:
        fitted = (
            (RBFInterpolator(known[~out], recall[~out], smoothing=smoothing), out) for out in folds
        )
        return sum(np.square(surface(known[out]) - recall[out]).sum() for surface, out in fitted)

    return RBFInterpolator(known, recall, smoothing=min(_SMOOTHINGS, key=error))


def monotonic(points: Sequence[Point]) -> Bank:
    """Old recall decays from 100% to a floor, and any other grows from 0 to a top."""
    moments = np.array([point.time for point in points])
    is_old, last = np.array([point.material == "old" for point in points]), max(moments.max(), 1)
    level, time = Range(0, 1), Range(0.01 * last, 3 * last)
    space = {"old_loss": level, "old_time": time}
    if not is_old.all():
        space |= {"new_top": level, "new_time": time}

    def predict(shares: np.ndarray) -> np.ndarray:
        levels, times = shares[:, 0::2], time.unrounded(shares[:, 1::2])
        own = np.where(is_old, 0, -1)
        progress = levels[:, own] * -np.expm1(-moments / times[:, own])
        return np.where(is_old, 1 - progress, progress)

    return Bank.of(MONOTONIC, space, predict)
