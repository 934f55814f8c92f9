"""Judging contenders by how near their twins come to a table of means."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from analysis.comparison import response
from analysis.comparison.baselines import ConstantLevel
from analysis.comparison.contender import Contender, Values
from analysis.comparison.model import Entry
from analysis.comparison.runner import TwinJob, digest
from analysis.comparison.search import PACE_STEPS, Criterion, Fitted, Search
from analysis.comparison.sitting import DesignSessions, is_test
from analysis.comparison.surface import Results, SearchGrid, Solution, Surface
from analysis.comparison.targets import Point, Target
from analysis.comparison.trials import ParticipantTrials
from engine.errors import InputError
from human_exp.protocol import Cell
from human_exp.protocol import Protocol as Design

UNKNOWN_SE = 0.05  # taken for a mean that comes without an error
LEAST_SE = 0.02  # added to every error, since a mean at the ceiling has none
_FRESH_PER_NETWORK = 4
_NEGLIGIBLE = 0.02  # of the RMSE
_FEWEST_PASSING = 0.25  # of the twins, at the gate. Below it the surface counts the rest as wrong
_ANSWERS_TO_A_MEAN, _MOST_BOOST = 8, 4  # with fewer answers, up to so many times the twins
_MOST_SEARCHING = 32  # twins at a candidate and pace. They are one job, which Stop must wait for
_MOST_ROUNDS = 5
_FIRST_RADIUS, _SHRINKING = 0.25, 0.6  # of the region around the best so far, in shares of a range
_RULE_RADIUS = 0.1  # for the response rule, where a twin's answers matter
_TWINS_IN_A_JOB, _OPTIMISER_RUNS = 8, 4

# What a twin did is a *record*, with a column for each answer that counts towards a mean. It has
# the point's number and the answer's weight there. Then come the rows of the response rule's
# summary of the right answer, or else one row with a share that needs no rule.
_POINT, _WEIGHT, _SHARE = range(3)


class TwinTask(Protocol):
    """What twins do to give the means: a design, or a simulation."""

    key: str
    points: Sequence[Point]
    measure: str  # what the means are, in words
    fewest_answers: int  # that one twin gives towards any mean

    def answers_matter(self, contender: Contender) -> bool:
        """Return whether a twin's own answers change what it later learns or is asked."""

    def record(
        self, contender: Contender, values: Values, temperatures: np.ndarray, seed: int
    ) -> np.ndarray:
        """Run one twin, and return an array with a column for each answer towards a mean.

        The rows are the point's index, the answer's weight there, and then a share right or the
        response rule's summary. There are no columns if the twin gives no means.
        """


def record_of_shares(shares: Sequence[float]) -> np.ndarray:
    """Return the record of a twin whose share right at each point needs no response rule.

    It has a column for each point, and three rows: the point's index, a weight of 1, and the share.
    """
    return np.array([range(len(shares)), np.ones(len(shares)), shares], np.float32)


class DesignTask:
    """A design, and the points at which its twins are scored.

    Refuses a point at which the design has no test, and points without a condition where the design
    has several.
    """

    measure = "the share of right answers"

    def __init__(self, protocol: Design, points: Sequence[Point]) -> None:
        self._sessions, self.points = DesignSessions(protocol), points
        self.key = digest(protocol.model_dump_json(), points)
        if len(protocol.conditions) > 1 and not all(point.condition for point in points):
            raise InputError("The design has several conditions, so the means need that column.")
        # A twin sits one cell of each kind, and the twins take the groups in turn.
        self._kinds: dict[tuple[str, int | None], list[Cell]] = {}
        self.plans: list[ParticipantTrials] = []  # of the cells that are sat
        answers: dict[Point, int] = {}
        for cell in protocol.cells:
            rows = self._sessions.plan(cell).questions
            counts = Counter(
                point for point in points for row in rows if _counts_towards(point, row)
            )
            if counts:
                self._kinds.setdefault((cell.condition, cell.tested_at), []).append(cell)
                self.plans.append(self._sessions.plan(cell).trials)
                answers.update(counts)
        for point in points:
            if point not in answers:
                raise InputError(
                    f"The design has no test of {point.curve or 'anything'} at "
                    f"{point.place or 'its end'}. Correct the means, or give a design of your own."
                )
        self.fewest_answers = min(answers.values())

    def answers_matter(self, contender: Contender) -> bool:
        """Return whether, in any cell that is sat, a twin's answers change what follows."""
        cells = (cell for own in self._kinds.values() for cell in own)
        return any(self._sessions.answers_matter(contender, cell) for cell in cells)

    def record(
        self, contender: Contender, values: Values, temperatures: np.ndarray, seed: int
    ) -> np.ndarray:
        """Have a twin sit each condition and time of test, and return the record of its tests.

        The seed also chooses the counterbalancing group. The record has a column for each answer
        that counts towards a point: the point's index, the answer's weight there, and the response
        rule's summary of the right answer. A twin that misses the gate adds no columns.
        """
        parts = [np.empty((_SHARE + response.summary_rows(temperatures), 0), np.float32)]
        for cells in self._kinds.values():
            sitting = self._sessions.sit(contender, values, cells[seed % len(cells)], seed)
            if sitting is None:
                continue
            rows, distances, allowed, expected = sitting
            tests = [(number, row) for number, row in enumerate(rows) if is_test(row)]
            for at, point in enumerate(self.points):
                if own := [number for number, row in tests if _counts_towards(point, row)]:
                    answers = distances[own], allowed[own], expected[own]
                    place = np.tile(np.array([[at], [1 / len(own)]], np.float32), len(own))
                    parts.append(np.vstack([place, response.summarise(*answers, temperatures)]))
        return np.hstack(parts)


def _counts_towards(point: Point, row: dict[str, Any]) -> bool:
    """Return whether a row of a table of trials counts towards the mean at a point.

    It must be a test question with the point's moment, material, condition and factor levels. No
    row counts towards a point that names a phase.
    """
    return (
        row["moment"] == point.moment
        and point.phase is None
        and is_test(row)
        and point.material in ("", row["material"])
        and point.condition in ("", row["condition"])
        and all(str(row.get(column)) == level for column, level in point.levels)
    )


class FreshMeans(NamedTuple):
    """What fresh twins give at a contender's best values."""

    shares: np.ndarray  # at each point. It is 0 where no twin passed the gate
    errors: np.ndarray  # their standard errors
    passed: float  # the share of the twins that passed the gate, or did not diverge
    twins: int
    rmse: float
    promised: float  # the RMSE that the search expected

    @property
    def is_as_promised(self) -> bool:
        """Whether the fresh twins' RMSE is at most negligibly above what the search expected."""
        return self.rmse <= self.promised + _NEGLIGIBLE


class MeanDistance(Criterion[FreshMeans]):
    """Judges contenders by weighted least squares, on fresh twins.

    Nobody can be held out of a mean, so a report counts the free values.

    Parameters
    ----------
    task : TwinTask
    target : Target
    networks : int
        A round has half as many twins at each candidate and pace, and its check four times as many.
    candidates : int
        In each round, for each searched value.
    """

    def __init__(self, task: TwinTask, target: Target, networks: int, candidates: int = 4) -> None:
        self.task, self.target, self._candidates = task, target, candidates
        # A mean of only a few answers is too noisy to search on without more twins.
        boost = int(np.clip(_ANSWERS_TO_A_MEAN // task.fewest_answers, 1, _MOST_BOOST))
        self._fresh = _FRESH_PER_NETWORK * networks * boost
        self._searching = max(networks // 2, 1) * boost
        precision = 1 / (np.nan_to_num(target.errors, nan=UNKNOWN_SE) ** 2 + LEAST_SE**2)
        self._weights = precision[None] / len(precision)
        self.key = digest(task.key, target.means, networks)

    def fit(self, search: Search) -> Fitted[FreshMeans]:
        """Find the values whose fresh twins come nearest to the means.

        The first round searches everywhere. Its surface is rough: it has few networks, and in a
        design a twin's answers change what it learns. So each further round keeps to a region
        around the best so far, which shrinks whenever nothing better is found there. The search
        ends once fresh twins bear out the first round, or bear out a later one that gains little,
        or else after five rounds.
        """
        best, of_best = self._round(search, 1)
        latest, rounds, radius = of_best, 1, _FIRST_RADIUS
        is_done = latest.is_as_promised or not search.entry.free
        while not is_done and rounds < _MOST_ROUNDS:
            rounds += 1
            found, latest = self._round(search, rounds, (best, of_best), radius)
            is_done = latest.is_as_promised and latest.rmse > of_best.rmse - _NEGLIGIBLE
            if latest.rmse < of_best.rmse:
                best, of_best = found, latest
            else:
                radius *= _SHRINKING
        if rounds > 1:  # the best of several checks is flattered by its luck
            of_best = self._fresh_means(search, best, of_best.promised, "predict", 1)
        return Fitted(search.entry, [best], of_best, rounds, is_done or latest.is_as_promised)

    def _round(
        self,
        search: Search,
        round_: int,
        best: tuple[Solution, FreshMeans] | None = None,
        radius: float = 1.0,
    ) -> tuple[Solution, FreshMeans]:
        """Search everywhere, or within a radius of the best so far, and check what is found.

        Returns the best solution on this round's surface, and the means of fresh twins at it.
        """
        entry, target = search.entry, self.target
        region = self._region(entry, best[0] if best else None, radius)
        grid = SearchGrid.of(entry, PACE_STEPS[1 if entry.contender.is_baseline else 0], region)
        candidates = search.candidates(self._candidates, round_, grid.region)
        rule = best[0].values if best else response.DEFAULT_RULE
        results = self._run(search, grid, candidates, rule, round_)
        surface = Surface(entry, grid, candidates, results)
        # The surface is moved to pass through what fresh twins gave at the best so far.
        correction = best[1].shares - _pooled(*surface.at(best[0].place)) if best else 0

        def expected(quantities: np.ndarray, shares: np.ndarray | None = None) -> np.ndarray:
            """Return the share right at each point, corrected by the best check on fresh twins."""
            return (_pooled(quantities, shares) + correction).clip(0, 1)

        def loss(quantities: np.ndarray, shares: np.ndarray) -> np.ndarray:
            """Return the squared error of each of the target's means, or raise if asked to stop."""
            search.runner.report(0)
            return np.square(target.weights @ expected(quantities, shares) - target.values)

        (found,) = surface.minimise(loss, self._weights, self._fresh, _OPTIMISER_RUNS)
        promised = target.rmse(expected(found.promised))
        return found, self._fresh_means(search, found, promised, "check", round_)

    def _region(self, entry: Entry, best: Solution | None, radius: float) -> np.ndarray:
        """Return the least and the greatest share of each free value's range that a round may try.

        The shape is (2, free values). They lie within `radius` of the best solution, or of the
        middle if there is none yet. Where a twin's answers matter, the response rule is kept near
        the one by which they are given, since the surface holds only there.
        """
        centre = best.place.copy() if best else np.full(len(entry.free), 0.5)
        radii = np.full(len(entry.free), radius)
        if self.task.answers_matter(entry.contender):
            for side, (name, bounds) in enumerate(entry.free.items()):
                if name in response.RULE:
                    radii[side] = min(radius, _RULE_RADIUS)
                    if not best:
                        centre[side] = bounds.share_of(response.DEFAULT_RULE[name])
        return np.clip([centre - radii, centre + radii], 0, 1)

    def _run(
        self, search: Search, grid: SearchGrid, candidates: np.ndarray, values: Values, round_: int
    ) -> Results:
        """Run twins at each candidate and pace, which give any answers by the rule in `values`.

        Returns a function from any response rule to an array shaped (candidates, paces, 2 ×
        points). That has the twins' summed shares right at each point and then the number who have
        one, both divided by the number of twins.
        """
        entry, seed = search.entry, search.seed_of("search", round_)
        twins = min(self._searching * (1 if entry.searched else 2), _MOST_SEARCHING)
        rule = {name: values[name] for name in response.RULE}
        jobs = [
            TwinJob(
                _records,
                entry.contender,
                self.task,
                (
                    rule | search.values_of(own),
                    [pace] * twins,
                    grid.temperatures,
                    seed,
                ),
            )
            for own in candidates
            for pace in grid.paces.tolist()
        ]
        records, points = search.run(jobs, "search", round_), len(self.task.points)
        joined = np.hstack(records)
        jobs_of_answers = np.repeat(range(len(jobs)), [own.shape[1] for own in records])
        joined[_POINT] = jobs_of_answers * points + joined[_POINT] % points

        def results(rule: Values) -> np.ndarray:
            """Return the summed shares and the counts, per twin, for each candidate and pace."""
            sums = _sums(joined, grid.temperatures, rule, len(jobs), points) / twins
            return sums.reshape(len(candidates), len(grid.paces), -1)

        return results

    def _fresh_means(
        self, search: Search, best: Solution, promised: float, stage: str, round_: int
    ) -> FreshMeans:
        """Run fresh twins at a solution, and return their means, errors and RMSE from the target.

        `promised` is the RMSE that the surface expected, which is passed on in the result.
        """
        temperatures, seed = np.array([best.values["temperature"]]), search.seed_of(stage, round_)
        batches = [
            (first, best.paces[first : first + _TWINS_IN_A_JOB].tolist())
            for first in range(0, len(best.paces), _TWINS_IN_A_JOB)
        ]
        contender, points = search.entry.contender, len(self.task.points)
        jobs = [
            TwinJob(
                _records, contender, self.task, (best.values, paces, temperatures, seed + first)
            )
            for first, paces in batches
        ]
        records = zip(search.run(jobs, stage, round_), batches, strict=True)
        of_twins = [
            _sums(record, temperatures, best.values, len(paces), points)
            for record, (_, paces) in records
        ]
        sums, counts = np.vstack(of_twins).swapaxes(0, 1)
        total = counts.sum(axis=0).clip(1)
        shares = sums.sum(axis=0) / total
        errors = np.sqrt(np.square(sums - shares * counts).sum(axis=0)) / total
        passed = float((counts > 0).mean())
        return FreshMeans(shares, errors, passed, len(sums), self.target.rmse(shares), promised)


def _sums(
    record: np.ndarray, temperatures: np.ndarray, rule: Values, groups: int, points: int
) -> np.ndarray:
    """Add up twins' shares right under a response rule, for each group of twins and each point.

    In `record`, a point's index is group × `points` + point. The result is shaped (groups, 2,
    points): the sum of the twins' shares, and the number of twins who have one.
    """
    shares = record[_SHARE]
    if len(record) > _SHARE + 1:
        shares = response.probabilities(record[_SHARE:], temperatures, rule)
    places, weights = record[_POINT].astype(int), record[_WEIGHT]
    sums = [np.bincount(places, own, groups * points) for own in (weights * shares, weights)]
    return np.reshape(sums, (2, groups, points)).swapaxes(0, 1)


def _pooled(quantities: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Return the share right at each point, as a weighted mean over the twins that have one.

    Each row of `quantities` has the summed shares at the points and then the counts, and `weights`
    has the weight of each row. Where under a quarter of the twins have a share, the shortfall
    counts as wrong.
    """
    sums, counts = np.average(quantities, axis=0, weights=weights).reshape(2, -1)
    return sums / counts.clip(_FEWEST_PASSING)


def _records(
    contender: Contender,
    task: TwinTask,
    values: Values,
    paces: list[float],
    temperatures: np.ndarray,
    seed: int,
) -> np.ndarray:
    """Run a twin at each pace, and return their records side by side in one array.

    A point's index becomes twin × points + point. A `ConstantLevel` is not run, and has its level
    at every point.
    """
    records = []
    for number, pace in enumerate(paces):
        if isinstance(contender, ConstantLevel):
            record = record_of_shares([values["level"]] * len(task.points))
        else:
            record = task.record(contender, {**values, "pace": pace}, temperatures, seed + number)
        record[_POINT] += number * len(task.points)
        records.append(record)
    return np.hstack(records)
