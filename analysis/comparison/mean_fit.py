"""Judging contenders by how near their twins come to a table of means."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from analysis.comparison import response
from analysis.comparison.baselines import ConstantLevel
from analysis.comparison.contender import Contender, Values
from analysis.comparison.model import Entry
from analysis.comparison.runner import TwinJob, digest
from analysis.comparison.search import Candidate, Criterion, Solution
from analysis.comparison.sitting import DesignSessions, is_test
from analysis.comparison.targets import Point, Target
from engine.errors import InputError
from human_exp.protocol import Cell
from human_exp.protocol import Protocol as Design

UNKNOWN_SE = 0.05  # taken for a mean that comes without an error
LEAST_SE = 0.02  # added to every error, since a mean at the ceiling has none
FRESH_PER_NETWORK = 4
_NEGLIGIBLE = 0.02  # of the RMSE
_FEWEST_PASSING = 0.25  # of the twins, at the gate. Below it the surface counts the rest as wrong
_TWINS_IN_A_JOB = 8


class TwinTask(Protocol):
    """What twins do to give the means: a design, or a simulation."""

    key: str
    points: Sequence[Point]
    measure: str  # what the means are, in words

    def shares(
        self, contender: Contender, values: Values, grid: response.Grid, seed: int
    ) -> np.ndarray:
        """Return a twin's share at each point under each rule, shaped (*grid, 2, points).

        The second row is 1 where it has a share, and both are 0 where it has none.
        """


class DesignTask:
    """A design, and the points at which its twins are scored."""

    measure = "the share of right answers"

    def __init__(self, protocol: Design, points: Sequence[Point]) -> None:
        self._sessions, self.points = DesignSessions(protocol), points
        self.key = digest(protocol.model_dump_json(), points)
        if len(protocol.conditions) > 1 and not all(point.condition for point in points):
            raise InputError("The design has several conditions, so the means need that column.")
        # A twin sits one cell of each kind, and the twins take the groups in turn.
        self._kinds: dict[tuple[str, int | None], list[Cell]] = {}
        tested, self.has_recall = set(), False
        for cell in protocol.cells:
            rows = self._sessions.plan(cell).questions
            if own := [point for point in points if any(_is_of(point, row) for row in rows)]:
                self._kinds.setdefault((cell.condition, cell.tested_at), []).append(cell)
                self.has_recall |= not all(row["options"] for row in rows)
                tested.update(own)
        for point in points:
            if point not in tested:
                raise InputError(
                    f"The design has no test of {point.curve or 'anything'} at "
                    f"{point.place or 'its end'}. Correct the means, or give a design of your own."
                )

    def shares(
        self, contender: Contender, values: Values, grid: response.Grid, seed: int
    ) -> np.ndarray:
        table = np.zeros((*map(len, grid), 2, len(self.points)), np.float32)
        for cells in self._kinds.values():
            sitting = self._sessions.sit(contender, values, cells[seed % len(cells)], seed)
            if sitting is None:
                continue
            rows, distances, allowed, expected = sitting
            tests = [(number, row) for number, row in enumerate(rows) if is_test(row)]
            for at, point in enumerate(self.points):
                if own := [number for number, row in tests if _is_of(point, row)]:
                    answers = distances[own], allowed[own], expected[own]
                    table[..., 0, at] += response.probabilities(*answers, grid).mean(axis=-1)
                    table[..., 1, at] += 1
        return table


def _is_of(point: Point, row: dict[str, Any]) -> bool:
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
    rmse: float
    promised: float  # the RMSE that the search expected

    @property
    def agrees(self) -> bool:
        return self.rmse <= self.promised + _NEGLIGIBLE


class MeanDistance(Criterion[FreshMeans]):
    """Weighted least squares. Nobody can be held out of a mean, so free values are counted."""

    optimiser_runs = 4

    def __init__(self, task: TwinTask, target: Target, networks: int, candidates: int = 4) -> None:
        self.task, self.target, self.candidates = task, target, candidates
        self.twins, self._searching = FRESH_PER_NETWORK * networks, max(networks // 4, 1)
        precision = 1 / (np.nan_to_num(target.errors, nan=UNKNOWN_SE) ** 2 + LEAST_SE**2)
        self.weights = precision[None] / len(precision)
        self.key = digest(task.key, target.means, networks)
        self._correction = np.zeros(len(target.points))

    def tabulate(
        self,
        entry: Entry,
        candidates: Sequence[Candidate],
        paces: np.ndarray,
        grid: response.Grid,
        run: Callable[..., list[np.ndarray]],
    ) -> np.ndarray:
        each = min(
            self._searching * (1 if entry.searched else self.candidates), 2 * _TWINS_IN_A_JOB
        )
        jobs = [
            TwinJob(
                _mean_shares,
                entry.contender,
                self.task,
                ({**response.DEFAULT_RULE, **values, "pace": pace}, grid, seed + at * each, each),
            )
            for at, (values, seed) in enumerate(candidates)
            for pace in paces.tolist()
        ]
        table = np.stack(run(jobs), axis=3)
        return table.reshape(*table.shape[:3], len(candidates), len(paces), -1)

    def loss(
        self, last: tuple[np.ndarray, FreshMeans] | None
    ) -> Callable[[np.ndarray], np.ndarray]:
        """After a check, the surface is moved to pass through what the fresh twins gave."""
        self._correction = last[1].shares - _pooled(last[0]) if last else 0 * self._correction
        weights, values = self.target.weights, self.target.values
        return lambda quantities: np.square(weights @ self._expected(quantities) - values)

    def check(
        self,
        entry: Entry,
        fits: Sequence[Solution],
        seed: int,
        run: Callable[..., list[np.ndarray]],
    ) -> FreshMeans:
        ((_, values, paces, promised),) = fits
        jobs = [
            TwinJob(
                _each_twins_shares,
                entry.contender,
                self.task,
                (values, paces[first : first + _TWINS_IN_A_JOB], seed + first),
            )
            for first in range(0, len(paces), _TWINS_IN_A_JOB)
        ]
        sums, counts = np.vstack(run(jobs)).astype(float).swapaxes(0, 1)
        total = counts.sum(axis=0).clip(1)
        shares = sums.sum(axis=0) / total
        errors = np.sqrt(np.square(sums - shares * counts).sum(axis=0)) / total
        rmse, expected = self.target.rmse(shares), self.target.rmse(self._expected(promised))
        return FreshMeans(shares, errors, float((counts > 0).mean()), rmse, expected)

    def _expected(self, quantities: np.ndarray) -> np.ndarray:
        return (_pooled(quantities) + self._correction).clip(0, 1)


def _pooled(quantities: np.ndarray) -> np.ndarray:
    """Return the share at each point among those of some twins that have one."""
    sums, counts = quantities.mean(axis=0).reshape(2, -1)
    return sums / counts.clip(_FEWEST_PASSING)


def _shares(
    task: TwinTask, contender: Contender, values: Values, grid: response.Grid, seed: int
) -> np.ndarray:
    if isinstance(contender, ConstantLevel):
        return np.tile([[values["level"]], [1.0]], (1, 1, 1, 1, len(task.points)))
    return task.shares(contender, values, grid, seed)


def _mean_shares(
    contender: Contender, task: TwinTask, values: Values, grid: response.Grid, seed: int, twins: int
) -> np.ndarray:
    return np.mean([_shares(task, contender, values, grid, seed + n) for n in range(twins)], axis=0)


def _each_twins_shares(
    contender: Contender, task: TwinTask, values: Values, paces: np.ndarray, seed: int
) -> np.ndarray:
    grid = response.grid_of(values)
    return np.array(
        [
            _shares(task, contender, {**values, "pace": pace}, grid, seed + number)[0, 0, 0]
            for number, pace in enumerate(paces.tolist())
        ]
    )
