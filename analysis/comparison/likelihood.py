"""Judging contenders by the probability that they gave to the answers of held-out participants."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from analysis.comparison import response
from analysis.comparison.contender import Contender, Values
from analysis.comparison.model import Entry
from analysis.comparison.participant import own_values
from analysis.comparison.runner import TwinJob, digest
from analysis.comparison.search import Candidate, Criterion, Fitted, Solution
from analysis.comparison.trials import ParticipantTrials
from analysis.statistics.means import Means, t_margin

FOLDS = 5
_EVENTS_IN_A_JOB = 48_000  # of all its twins
_ANSWERS_AT_ONCE = 512  # under the grid of rules, which bounds the memory
_NEGLIGIBLE = 0.005  # of log-likelihood per answer


def per_answer(sums: np.ndarray, answers: np.ndarray) -> Means:
    """Return a mean over all answers, with its standard error over participants."""
    mean, people = sums.sum() / answers.sum(), len(sums)
    variance = np.square(sums - mean * answers).sum() * people / max(people - 1, 1)
    return Means(np.array(mean), np.sqrt(variance) / answers.sum(), people - 1)


class HeldOut(NamedTuple):
    """What fresh twins predict, at values that were fitted without their participant."""

    probabilities: np.ndarray  # of each answer that was given
    correct: np.ndarray  # the probability of each right answer, knowing nothing of the person
    log_likelihoods: np.ndarray  # of each participant
    promised: np.ndarray  # the same, as the search expected it
    answers: np.ndarray  # how many each participant gave

    @property
    def agrees(self) -> bool:
        shortfall = per_answer(self.promised - self.log_likelihoods, self.answers)
        return bool(shortfall.value <= _NEGLIGIBLE + shortfall.margin)

    @property
    def mean(self) -> Means:
        return per_answer(self.log_likelihoods, self.answers)

    def gain_over(self, other: "HeldOut") -> Means:
        return per_answer(self.log_likelihoods - other.log_likelihoods, self.answers)


class Likelihood(Criterion[HeldOut]):
    """A participant's pace is unknown, so their likelihood is the mean over twins of all paces.

    Parameters
    ----------
    people : sequence of ParticipantTrials
    conditions : sequence of str
        Each participant's. Every fold gets its share of each condition.
    twins, seed : int
    """

    def __init__(
        self, people: Sequence[ParticipantTrials], conditions: Sequence[str], twins: int, seed: int
    ) -> None:
        self.people, self.twins = people, twins
        self.answers = np.array([len(person.answers) for person in people])
        order = np.lexsort([np.random.default_rng(seed).random(len(people)), np.array(conditions)])
        self.folds = order.argsort() % FOLDS
        fitted_to = np.vstack([self.folds >= 0, self.folds != np.unique(self.folds)[:, None]])
        self.weights = fitted_to / (fitted_to @ self.answers)[:, None]
        data = [digest(person.events, person.allowed.tobytes()) for person in people]
        self.key = digest(data, self.folds.tolist(), twins)

    def tabulate(
        self,
        entry: Entry,
        candidates: Sequence[Candidate],
        paces: np.ndarray,
        grid: response.Grid,
        run: Callable[..., list[np.ndarray]],
    ) -> np.ndarray:
        jobs = [
            TwinJob(
                _log_likelihoods,
                entry.contender,
                self.people[first:end],
                (values, seed + first, paces, grid),
            )
            for values, seed in candidates
            for first, end in self._batches
        ]
        tables, batches = run(jobs), len(self._batches)
        whole = [
            np.concatenate(tables[at : at + batches], -1) for at in range(0, len(jobs), batches)
        ]
        return np.stack(whole, axis=3)

    def loss(self, last: object) -> Callable[[np.ndarray], np.ndarray]:
        return lambda log_likelihoods: -_log_mean(log_likelihoods)

    def check(
        self,
        entry: Entry,
        fits: Sequence[Solution],
        seed: int,
        run: Callable[..., list[np.ndarray]],
    ) -> HeldOut:
        own = [fits[1 + fold] for fold in self.folds]
        jobs = [
            TwinJob(
                _predictions,
                entry.contender,
                self.people[first:end],
                ([(fit.values, fit.paces) for fit in own[first:end]], seed + first * self.twins),
            )
            for first, end in self._batches
        ]
        given, correct = np.hstack(run(jobs))
        sums = np.add.reduceat(np.log(given), np.cumsum(self.answers) - self.answers)
        promised = [_log_mean(fit.promised[:, person]) for person, fit in enumerate(own)]
        return HeldOut(given, correct, sums, np.array(promised), self.answers)

    @cached_property
    def _batches(self) -> list[tuple[int, int]]:
        """The first participant of each job, and the one after its last."""
        events = np.cumsum([len(person.events) for person in self.people])
        jobs = events * max(self.twins, 8) // _EVENTS_IN_A_JOB
        firsts = np.unique(jobs, return_index=True)[1].tolist()
        return list(pairwise([*firsts, len(self.people)]))


def value_intervals(fitted: Fitted[HeldOut]) -> dict[str, tuple[float, float]]:
    """Return a 95% interval for each free value, by the jackknife over the folds."""
    whole, *folds = (solution.place for solution in fitted.solutions)
    margins = t_margin(np.std(folds, axis=0) * np.sqrt(len(folds) - 1), len(folds) - 1)
    ends = zip((whole - margins).clip(0, 1), (whole + margins).clip(0, 1), strict=True)
    pairs = zip(fitted.entry.free.items(), ends, strict=True)
    return {name: (bounds.at(low), bounds.at(high)) for (name, bounds), (low, high) in pairs}


def _log_mean(logarithms: np.ndarray) -> np.ndarray:
    """Return the logarithm of the mean, over the first axis, of what these are logarithms of."""
    top = logarithms.max(axis=0)
    return top + np.log(np.exp(logarithms - top).mean(axis=0))


def _log_likelihoods(
    contender: Contender,
    people: Sequence[ParticipantTrials],
    values: Values,
    seed: int,
    paces: np.ndarray,
    grid: response.Grid,
) -> np.ndarray:
    """Return the log-likelihoods, shaped (temperatures, distances, lapses, paces, people)."""
    table = np.zeros((*map(len, grid), len(paces), len(people)), np.float32)
    for person, trials in enumerate(people):
        for at, pace in enumerate(paces.tolist()):
            distances = contender.follow(trials, own_values(values) | {"pace": pace}, seed + person)
            for first in range(0, len(distances), _ANSWERS_AT_ONCE):
                part = slice(first, first + _ANSWERS_AT_ONCE)
                answers = distances[part], trials.allowed[part], trials.answers[part]
                shares = response.probabilities(*answers, grid)
                table[..., at, person] += np.log(shares, out=shares).sum(axis=-1)
    return table


def _predictions(
    contender: Contender,
    people: Sequence[ParticipantTrials],
    fits: Sequence[tuple[Values, np.ndarray]],
    seed: int,
) -> np.ndarray:
    """Return the probability of each given answer and of each right one, shaped (2, answers).

    For the first, each twin counts by how well it predicted this participant's earlier answers.
    """
    made = []
    for trials, (values, paces) in zip(people, fits, strict=True):
        rows, twins = np.arange(len(trials.answers)), []
        for pace in paces.tolist():
            own = own_values(values) | {"pace": pace}
            distances = contender.follow(trials, own, seed := seed + 1)
            shares = response.distribution(distances, trials.allowed, values)
            twins.append([shares[rows, trials.answers], shares[rows, trials.expected]])
        given, correct = np.swapaxes(twins, 0, 1)
        so_far = _log_mean(np.log(given.clip(1e-30)).cumsum(axis=1))
        made.append([np.exp(np.diff(so_far, prepend=0)), correct.mean(axis=0)])
    return np.hstack(made)
