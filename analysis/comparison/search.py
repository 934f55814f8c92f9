"""The search for a contender's best values, whatever it is judged on.

Running twins is slow, and the response rule and the spread of paces can be applied afterwards. So
twins are run at a few paces, for a few candidates of the contender's own values, and each is
tabulated under a grid of rules. SciPy's optimiser then works on a smooth surface through those
tables. What it finds is checked on fresh twins, and the search goes on if they contradict it.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy import optimize
from scipy.interpolate import CubicHermiteSpline, RBFInterpolator
from scipy.stats import qmc

from analysis.comparison.contender import Range, Values
from analysis.comparison.model import PACE, Entry
from analysis.comparison.response import RULE, Grid, normal_quantiles
from analysis.comparison.runner import Runner, contender_digest, digest
from human_exp.study.allocation import derive_seed

# How far a fit has got when each round begins, when its check does, and when that ends.
_PROGRESS = (0, 0.55, 0.7), (0.7, 0.85, 0.9), (0.9, 0.97, 0.99)
MAX_ROUNDS = len(_PROGRESS)
_RULE_POINTS = {"temperature": 19, "dont_know": 13, "lapses": 6}
_ZOOMED_POINTS = 9
_PACE_STEP, _FINE_PACE_STEP = 2.6, 1.8  # the greatest ratio between paces at which twins are run
_WIDEST_PACE = 10  # no pace is further than this ratio from a mapping that is held still
_SMOOTHING, _STARTS = 0.003, 64


class Candidate(NamedTuple):
    """Values of a contender's own, at which twins are run."""

    values: Values
    seed: int


class FreshCheck(Protocol):
    @property
    def agrees(self) -> bool:
        """Whether the fresh twins bear out what the search promised."""


Checked = TypeVar("Checked", bound=FreshCheck)


class Criterion(ABC, Generic[Checked]):
    """What contenders are judged on: participants' answers, or a table of means.

    Attributes
    ----------
    key : str
        Changes with the data.
    twins : int
        Those of a fresh check, whose paces stand for the distribution of people's.
    weights : ndarray, shape (fits, terms)
        How much each term of the loss counts, in the fit to everything and in each fold.
    candidates : int
        In each round, for each searched value.
    optimiser_runs : int
    """

    key: str
    twins: int
    weights: np.ndarray
    candidates = 4
    optimiser_runs = 1

    @abstractmethod
    def tabulate(
        self,
        entry: Entry,
        candidates: Sequence[Candidate],
        paces: np.ndarray,
        grid: Grid,
        run: Callable[..., list[np.ndarray]],
    ) -> np.ndarray:
        """Run twins. Returns (temperatures, distances, lapses, candidates, paces, quantities)."""

    @abstractmethod
    def loss(self, last: tuple[np.ndarray, Checked] | None) -> Callable[[np.ndarray], np.ndarray]:
        """Return what gives the loss's terms from some twins' quantities (twins, quantities).

        `last` has the surface's quantities at the values that were last checked, and that check.
        """

    @abstractmethod
    def check(
        self,
        entry: Entry,
        fits: Sequence["Solution"],
        seed: int,
        run: Callable[..., list[np.ndarray]],
    ) -> Checked:
        """Run fresh twins at the values of each row of `weights`."""


class Solution(NamedTuple):
    """The best values under one row of weights."""

    place: np.ndarray  # a share of each free value's range
    values: Values
    paces: np.ndarray  # of the twins that stand for all participants
    promised: np.ndarray  # the surface's quantities there, shaped (twins, quantities)


@dataclass(frozen=True)
class Fitted(Generic[Checked]):
    """One contender at its best.

    Attributes
    ----------
    entry : Entry
    solutions : list of Solution
        The fit to all the data, and then that of each fold.
    check
        What fresh twins gave.
    rounds : int
    """

    entry: Entry
    solutions: list[Solution]
    check: Checked
    rounds: int

    @property
    def name(self) -> str:
        return self.entry.contender.name

    @property
    def title(self) -> str:
        return self.entry.contender.title

    @property
    def is_baseline(self) -> bool:
        return self.entry.contender.is_baseline

    @property
    def values(self) -> dict[str, Any]:
        """The free values, as fitted to all the data."""
        return {name: self.solutions[0].values[name] for name in self.entry.free}

    @property
    def settled(self) -> bool:
        return self.check.agrees


def fit_all(
    criterion: Criterion[Checked], entries: Sequence[Entry], runner: Runner, seed: int
) -> list[Fitted[Checked]]:
    """Fit each contender. A baseline that this runner has fitted to the same is not run again."""
    fitted = []
    for entry in entries:
        key = digest(criterion.key, contender_digest(entry.contender), entry.held, entry.free, seed)
        kept_key, result = runner.kept.get(entry.contender.name, ("", None))
        if kept_key != key:
            result = _fit(criterion, entry, runner, key, seed)
        if entry.contender.is_baseline:
            runner.kept[entry.contender.name] = key, result
        fitted.append(result)
        runner.finish_fit()
    return fitted


def _fit(
    criterion: Criterion[Checked], entry: Entry, runner: Runner, key: str, seed: int
) -> Fitted[Checked]:
    surface = _Surface(entry, criterion.twins)
    solutions: list[Solution] = []
    check = None
    for rounds in range(1, MAX_ROUNDS + 1):
        # Participants who are held out must have no say in which candidates are tried. So there
        # a further round has only new networks and finer grids, and elsewhere it moves closer.
        best = solutions[0] if solutions and len(criterion.weights) == 1 else None
        if solutions and not best:
            surface = _Surface(entry, criterion.twins, around=solutions)
        places = _candidate_places(entry, criterion.candidates, best, rounds, seed)
        begun, middle, end = _PROGRESS[rounds - 1]
        networks = derive_seed(seed, "search", str(rounds))
        candidates = [
            Candidate(surface.candidate_values(place, best), networks) for place in places
        ]
        table = criterion.tabulate(
            entry,
            candidates,
            surface.paces,
            surface.grid,
            partial(runner.run, key=key, span=(begun, middle)),
        )
        surface.add(places, table)
        last = (surface.at(solutions[0].place), check) if check else None
        solutions = _optimise(surface, criterion, criterion.loss(last), runner)
        fresh = derive_seed(seed, "fresh", str(rounds))
        check = criterion.check(
            entry, solutions, fresh, partial(runner.run, key=key, span=(middle, end))
        )
        if check.agrees or not entry.free:
            break
    assert check
    return Fitted(entry, solutions, check, rounds)


def _candidate_places(
    entry: Entry, per_value: int, best: Solution | None, rounds: int, seed: int
) -> np.ndarray:
    """Return shares of the searched ranges: at first spread to the bounds, later near the best."""
    if not (sides := len(entry.searched)):
        return np.zeros((1, 0))
    count = per_value * sides
    places = _spread(sides, count, seed + rounds)
    if best is None:
        return places.argsort(axis=0).argsort(axis=0) / (count - 1)
    centre = best.place[[list(entry.free).index(name) for name in entry.searched]]
    return np.vstack([centre, (centre + (places[1:] - 0.5) / rounds).clip(0, 1)])


def _spread(sides: int, count: int, seed: int) -> np.ndarray:
    return qmc.Sobol(sides, seed=seed).random_base2((count - 1).bit_length())[:count]


def _optimise(
    surface: "_Surface",
    criterion: Criterion[Any],
    terms: Callable[[np.ndarray], np.ndarray],
    runner: Runner,
) -> list[Solution]:
    """Minimise the loss under each row of weights, from the starts that suit that row best."""
    if not (sides := len(surface.entry.free)):
        return [surface.solution(np.zeros(0))] * len(criterion.weights)
    low, high = surface.bounds
    starts = low + (high - low) * _spread(sides, _STARTS * criterion.optimiser_runs, 0)
    at_starts = np.array([terms(surface.at(start)) for start in starts])
    solutions = []
    for weights in criterion.weights:
        runner.report(0)
        runs = [
            optimize.minimize(
                lambda place, weights=weights: weights @ terms(surface.at(place)),
                start,
                method="L-BFGS-B",
                bounds=surface.bounds.T,
                options={"eps": 1e-4, "ftol": 1e-6, "maxiter": 60},
            )
            for start in starts[(at_starts @ weights).argsort()[: criterion.optimiser_runs]]
        ]
        solutions.append(surface.solution(min(runs, key=lambda run: run.fun).x))
    return solutions


class _Surface:
    """Interpolates the tables of twins to any values of one contender.

    Given some solutions, its rules are only those `around` them, and its paces closer together.
    """

    def __init__(self, entry: Entry, twins: int, around: Sequence[Solution] = ()) -> None:
        self.entry, self._names = entry, list(entry.free)
        self._searched = [self._names.index(name) for name in entry.searched]
        self._deviations = normal_quantiles(twins) if entry.contender.has_pace else np.zeros(twins)
        is_fine = around or entry.contender.is_baseline  # baselines are quick to run
        self.paces = self._paces_to_run(_FINE_PACE_STEP if is_fine else _PACE_STEP)
        self.bounds = np.tile([[0.0], [1.0]], len(self._names))  # of each free value's share
        self.grid = []
        for name, points in _RULE_POINTS.items():
            if name not in entry.free:
                self.grid.append(np.array([entry.held[name]], float))
                continue
            side, margin = self._names.index(name), 1 / (points - 1)
            if found := [solution.place[side] for solution in around]:
                self.bounds[:, side] = np.clip([min(found) - margin, max(found) + margin], 0, 1)
                points = min(points, _ZOOMED_POINTS)
            low, high = self.bounds[:, side].tolist()
            self.grid.append(entry.free[name].unrounded(np.linspace(low, high, points)))
        self._rule_weights = [_cubic_weights(len(axis)) for axis in self.grid]
        self._pace_weights = _cubic_weights(len(self.paces))
        self._places: list[np.ndarray] = []
        self._tables: list[np.ndarray] = []
        self._last: tuple[Any, np.ndarray] = None, np.zeros(0)

    def candidate_values(self, place: np.ndarray, best: Solution | None) -> dict[str, Any]:
        """Return a candidate's values. Its rule is the best so far, for twins that must answer."""
        free, values = self.entry.free, dict(self.entry.held)
        if best:
            values |= {name: best.values[name] for name in RULE}
        if self.entry.contender.has_pace:
            values = {name: value for name, value in values.items() if name not in PACE}
        pairs = zip(self.entry.searched, place, strict=True)
        return values | {name: free[name].at(share) for name, share in pairs}

    def add(self, places: np.ndarray, table: np.ndarray) -> None:
        self._places.append(places)
        self._tables = [np.concatenate([*self._tables, table], axis=3)]
        known, self._last = np.vstack(self._places), (None, np.zeros(0))
        self._candidate_weights: Callable[[np.ndarray], np.ndarray]
        if self._searched:
            smooth = RBFInterpolator(known, np.eye(len(known)), smoothing=_SMOOTHING)
            self._candidate_weights = lambda place: smooth(place[None])[0]
        else:
            self._candidate_weights = lambda place: np.full(len(known), 1 / len(known))

    def at(self, place: np.ndarray) -> np.ndarray:
        """Return the quantities of each twin at a place, shaped (twins, quantities)."""
        shares = dict(zip(self._names, place.tolist(), strict=True))
        low, high = self.bounds
        on_grid = dict(zip(self._names, ((place - low) / (high - low)).tolist(), strict=True))
        rule = tuple(on_grid.get(name, 0) for name in RULE)
        if self._last[0] != rule:  # most steps of a numerical gradient keep the rule
            self._last = rule, self._under_rule(rule)
        by_pace = np.tensordot(self._candidate_weights(place[self._searched]), self._last[1], 1)
        span = np.log(self.paces[-1] / self.paces[0]) or 1
        return self._pace_weights(np.log(self._paces_at(shares) / self.paces[0]) / span) @ by_pace

    def solution(self, place: np.ndarray) -> Solution:
        paces = self._paces_at(dict(zip(self._names, place, strict=True)))
        return Solution(place, self.entry.values_at(place), paces, self.at(place))

    def _under_rule(self, shares: tuple[float, ...]) -> np.ndarray:
        weights = [own(share) for own, share in zip(self._rule_weights, shares, strict=True)]
        spans = [slice(used[0], used[-1] + 1) for used in map(np.flatnonzero, weights)]
        joint = np.einsum("i,j,k", *(own[span] for own, span in zip(weights, spans, strict=True)))
        return np.tensordot(joint, self._tables[0][tuple(spans)].astype(float), 3)

    def _paces_at(self, shares: dict[str, float]) -> np.ndarray:
        if not self.entry.contender.has_pace:
            return np.ones(len(self._deviations))
        median, spread = (
            self.entry.free[name].unrounded(shares[name])
            if name in shares
            else self.entry.held[name]
            for name in PACE
        )
        return (median * np.exp(spread * self._deviations)).clip(self.paces[0], self.paces[-1])

    def _paces_to_run(self, step: float) -> np.ndarray:
        free, held = self.entry.free, self.entry.held
        if not self.entry.contender.has_pace:
            return np.ones(1)
        if "mapping" in free:
            bounds = free["mapping"]
        else:
            spread = free["pace_sd"].high if "pace_sd" in free else held["pace_sd"]
            ratio = min(math.exp(spread * self._deviations[-1]), _WIDEST_PACE)
            bounds = Range(held["mapping"] / ratio, held["mapping"] * ratio)
        count = math.ceil(math.log(bounds.high / bounds.low, step)) + 1
        return np.geomspace(bounds.low, bounds.high, count)


def _cubic_weights(points: int) -> Callable[[Any], np.ndarray]:
    """Return what gives the weights of an even grid's points at any shares. At most four count."""
    if points == 1:
        return lambda shares: np.ones((*np.shape(shares), 1))
    shares, ones = np.linspace(0, 1, points), np.eye(points)
    return CubicHermiteSpline(shares, ones, np.gradient(ones, shares[1], axis=0))
