"""Judging contenders by the probability that they gave to the answers of held-out participants."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from analysis.comparison import response
from analysis.comparison.contender import Contender, Values
from analysis.comparison.networks import Networks
from analysis.comparison.participant import own_values
from analysis.comparison.runner import TwinJob, digest
from analysis.comparison.search import PACE_STEPS, Criterion, Fitted, Search
from analysis.comparison.surface import SearchGrid, Solution, Surface
from analysis.comparison.trials import ParticipantTrials
from analysis.statistics.means import Means

FOLDS = 5
_MOST_ROUNDS = 3
_CANDIDATES = 4  # for each searched value, in the first round
# A user's model may depend on its values far less smoothly than our networks do. With their few
# candidates, a delta rule of three values was fitted to a corner where it was little above chance.
_CLOSER_FOR_USERS = 5
# One network's quirks weigh heavily on a few answers. So the search gives a participant several,
# as the prediction will, until together they have made this many predictions.
_PREDICTIONS_OF_A_PERSON = 400
_FEWEST_CHECKED = 4  # participants, on whom fresh twins check a fold's values
_EVENTS_IN_A_JOB = 6_000  # of its participants
_NEGLIGIBLE = 0.005  # of log-likelihood per answer


def per_answer(sums: np.ndarray, answers: np.ndarray) -> Means:
    """Return a mean over all answers, with its standard error over participants.

    `sums` has each participant's total over their answers, and `answers` how many they gave.
    """
    mean, people = sums.sum() / answers.sum(), len(sums)
    variance = np.square(sums - mean * answers).sum() * people / max(people - 1, 1)
    return Means(np.array(mean), np.sqrt(variance) / answers.sum(), people - 1)


class HeldOut(NamedTuple):
    """What fresh twins predict, at values that were fitted without their participant."""

    probabilities: np.ndarray  # of each answer that was given
    correct: np.ndarray  # the probability of each right answer, knowing nothing of the person
    log_likelihoods: np.ndarray  # of each participant
    answers: np.ndarray  # how many each participant gave

    @property
    def mean(self) -> Means:
        """The log-likelihood per answer, with its standard error over participants."""
        return per_answer(self.log_likelihoods, self.answers)

    def gain_over(self, other: "HeldOut") -> Means:
        """Return how much higher the log-likelihood per answer is than another contender's.

        Its standard error is that of the differences within participants.
        """
        return per_answer(self.log_likelihoods - other.log_likelihoods, self.answers)


class Likelihood(Criterion[HeldOut]):
    """Judges contenders by cross-validation over participants.

    The participants are dealt into folds, and each fold is predicted at values that were fitted and
    checked on the others. A participant's pace is unknown, so their likelihood is the mean over
    twins of all paces.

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
        data = [digest(person.events, person.allowed.tobytes()) for person in people]
        self.key = digest(data, self.folds.tolist(), twins)

    def fit(self, search: Search) -> Fitted[HeldOut]:
        """Find each fold's values without its participants, and predict their answers at those.

        A fold whose values do worse on fresh twins than the search expected is searched again more
        finely, for up to three rounds in all. The first solution in the result is a fit to
        everyone, which is only reported.
        """
        entry, folds = search.entry, np.unique(self.folds)
        # The first row is the fit to everyone, which is reported and predicts nobody.
        is_fitted = np.vstack([self.folds >= 0, self.folds != folds[:, None]])
        weights = is_fitted / (is_fitted @ self.answers)[:, None]
        solutions: dict[int, Solution] = {}
        unsettled = folds.tolist()
        for rounds in range(1, _MOST_ROUNDS + 1):
            rows = [0, *(1 + fold for fold in unsettled)]
            surface = self._surface(search, rounds)
            found = surface.minimise(self._loss, weights[rows], self.twins, runs=1)
            solutions.update(zip(rows, found, strict=True))
            if entry.free.keys() <= response.RULE.keys():  # the rule is not interpolated
                unsettled = []
            fits = {fold: solutions[1 + fold] for fold in unsettled}
            if not (unsettled := self._contradicted(search, fits, rounds)):
                break
        everyone = [(person, solutions[1 + fold]) for person, fold in enumerate(self.folds)]
        held_out = self.predict(search, everyone, "predict")
        return Fitted(entry, list(solutions.values()), held_out, rounds, not unsettled)

    def predict(
        self, search: Search, fits: Sequence[tuple[int, Solution]], stage: str, round_: int = 1
    ) -> HeldOut:
        """Run fresh twins of some participants, and return their predictions of the answers.

        `fits` pairs each participant's index with the solution at which their twins are run. The
        stage and the round choose the seeds.
        """
        numbers, seed = [person for person, _ in fits], search.seed_of(stage, round_)
        jobs = [
            TwinJob(
                _predictions,
                search.entry.contender,
                [self.people[person] for person in numbers[batch]],
                (
                    [(fit.values, fit.paces) for _, fit in fits[batch]],
                    seed + batch.start * self.twins,
                ),
            )
            for batch in self._batches(numbers)
        ]
        given, correct = np.hstack(search.run(jobs, stage, round_))
        answers = self.answers[numbers]
        sums = np.add.reduceat(np.log(given), np.cumsum(answers) - answers)
        return HeldOut(given, correct, sums, answers)

    def _surface(self, search: Search, round_: int) -> Surface:
        """Run everyone's twins at a round's candidates. Returns the surface through them.

        The folds share these twins, so no answer may have a say in which are run. A further round
        therefore has more candidates and closer paces, and does not move towards the best so far.
        """
        entry, count, fineness = search.entry, _CANDIDATES + round_ - 1, round_ - 1
        networks = int(np.clip(_PREDICTIONS_OF_A_PERSON // self.answers.mean(), 1, self.twins))
        if entry.contender.is_baseline:  # it is quick, has no quirks, and must be at its best
            networks, count = 1, count + 3
            if not entry.searched:
                fineness += 2
        elif not isinstance(entry.contender, Networks):
            count *= _CLOSER_FOR_USERS
        grid = SearchGrid.of(entry, PACE_STEPS[fineness])
        candidates = search.candidates(count, round_, grid.region)
        people, seed = len(self.people), search.seed_of("search", round_)
        parts = list(product(range(len(candidates)), range(networks), self._batches(range(people))))
        jobs = [
            TwinJob(
                _summaries,
                entry.contender,
                self.people[batch],
                (
                    search.values_of(candidates[candidate]),
                    seed + network * people + batch.start,
                    grid.paces,
                    grid.temperatures,
                ),
            )
            for candidate, network, batch in parts
        ]
        summaries = search.run(jobs, "search", round_)

        def log_likelihoods(rule: Values) -> np.ndarray:
            """Return the summed log likelihoods, shaped (candidates, paces, networks × people)."""
            search.runner.report(0)
            table = np.empty((len(candidates), len(grid.paces), networks, people))
            for (candidate, network, batch), summary in zip(parts, summaries, strict=True):
                logarithms = np.log(response.probabilities(summary, grid.temperatures, rule))
                firsts = np.cumsum(self.answers[batch]) - self.answers[batch]
                table[candidate, :, network, batch] = np.add.reduceat(logarithms, firsts, 1, float)
            return table.reshape(*table.shape[:2], -1)

        return Surface(entry, grid, candidates, log_likelihoods)

    def _loss(self, at_paces: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Return minus the log of each participant's likelihood, averaged over paces and networks.

        `at_paces` has the twins' log-likelihoods, shaped (paces, networks × participants), and
        `shares` the share of people who have each pace.
        """
        weighted = at_paces + np.log(shares.clip(1e-300) * len(shares))[:, None]
        return -_log_mean(weighted.reshape(-1, len(self.people)))

    def _promised(self, fit: Solution) -> np.ndarray:
        """Return the log-likelihood that the surface expects for each participant at a solution.

        Each of their twins is given one of the search's networks in turn, and the likelihoods are
        averaged.
        """
        by_network = fit.promised.reshape(self.twins, -1, len(self.people))
        twins = np.arange(self.twins)
        return _log_mean(by_network[twins, twins % by_network.shape[1]])

    def _contradicted(self, search: Search, fits: dict[int, Solution], round_: int) -> list[int]:
        """Return the folds at whose values fresh twins do reliably worse than the surface expects.

        `fits` has a solution for each fold that is to be checked. The twins are run here, for some
        of the participants to whom the fold's values were fitted.
        """
        if not fits:
            return []
        count = max(len(self.people) // FOLDS, _FEWEST_CHECKED)
        checks, promised = [], []
        for fold, fit in fits.items():
            in_turn = np.argsort((self.folds - fold - 1) % FOLDS, kind="stable")[:count]
            people = in_turn[self.folds[in_turn] != fold]
            checks += [(fold, person) for person in people]
            promised += self._promised(fit)[people].tolist()
        fresh = self.predict(search, [(at, fits[fold]) for fold, at in checks], "check", round_)
        shortfalls, contradicted = promised - fresh.log_likelihoods, []
        for fold in fits:
            own = [at for at, check in enumerate(checks) if check[0] == fold]
            shortfall = per_answer(shortfalls[own], fresh.answers[own])
            if shortfall.value > _NEGLIGIBLE + np.nan_to_num(shortfall.margin):
                contradicted.append(fold)
        return contradicted

    def _batches(self, numbers: Sequence[int]) -> Iterator[slice]:
        """Yield slices of a list of participants' indices, each with enough events for one job."""
        first = events = 0
        for end, person in enumerate(numbers, 1):
            events += len(self.people[person].events)
            if events >= _EVENTS_IN_A_JOB or end == len(numbers):
                yield slice(first, end)
                first, events = end, 0


def _log_mean(logarithms: np.ndarray) -> np.ndarray:
    """Return log(mean(exp(logarithms))) over the first axis, without overflow."""
    top = logarithms.max(axis=0)
    return top + np.log(np.exp(logarithms - top).mean(axis=0))


def _summaries(
    contender: Contender,
    people: Sequence[ParticipantTrials],
    values: Values,
    seed: int,
    paces: np.ndarray,
    temperatures: np.ndarray,
) -> np.ndarray:
    """Run a twin of each person at each pace, and summarise its distances for their answers.

    Returns the results of `response.summarise`, shaped (rows, paces, everyone's answers).
    """
    by_person = []
    for person, trials in enumerate(people):
        by_pace = []
        for pace in paces.tolist():
            distances = contender.follow(trials, own_values(values) | {"pace": pace}, seed + person)
            by_pace.append(
                response.summarise(distances, trials.allowed, trials.answers, temperatures)
            )
        by_person.append(np.stack(by_pace, axis=1))
    return np.concatenate(by_person, axis=2)


def _predictions(
    contender: Contender,
    people: Sequence[ParticipantTrials],
    fits: Sequence[tuple[Values, np.ndarray]],
    seed: int,
) -> np.ndarray:
    """Run each person's twins, and return the probabilities of the given and the right answers.

    `fits` has each person's values and the paces of their twins. The result is shaped (2,
    everyone's answers). For the given answer, each twin counts by how well it predicted that
    person's earlier answers. For the right answer, all count equally.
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
