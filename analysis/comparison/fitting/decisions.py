"""Which experiment decides: how often studies of each contender lead back to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from analysis.comparison.agreement import JointMeans
from analysis.comparison.contest import run_twins
from analysis.comparison.fitting.fitter import FEWEST_PARTICIPANTS, Distance
from analysis.comparison.fitting.search import MONOTONIC, Bank, search
from analysis.comparison.fitting.subjects import DesignSubject
from analysis.comparison.model import Model, Runner
from analysis.comparison.targets import Point, points_due, scores_at
from analysis.comparison.twins import CONTENDERS, DEFAULT_ONSET, Room, seats_in_turn
from analysis.documents import SYNTHETIC, Document, Reported, Section, Table
from engine.errors import InputError, unknown
from engine.files.tables import write_csv
from human_exp.protocol import Protocol, items_of

SIZES = (20, 40, 80, 160, 320)
MAX_PARTICIPANTS, ENOUGH = 5000, 0.8
POOL_PER_NETWORK, STUDIES_PER_NETWORK = 8, 6
LATE = CONTENDERS["late"].label, CONTENDERS["loss"].label


@dataclass(frozen=True)
class Pool:
    """Simulated participants, from whom the studies are drawn."""

    scores: np.ndarray  # (participants, points)
    groups: np.ndarray

    @cached_property
    def _cells(self) -> list[np.ndarray]:
        keys = np.c_[self.groups, np.isnan(self.scores)]
        cells = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        return [np.flatnonzero(cells == each) for each in np.unique(cells)]

    def study(self, size: int, generator: np.random.Generator) -> JointMeans:
        counts = np.bincount(np.arange(size) % len(self._cells), minlength=len(self._cells))
        drawn = np.concatenate([*map(generator.choice, self._cells, counts)])
        return JointMeans.of(self.scores[drawn], self.groups[drawn])


def decide(
    protocol: Protocol,
    participants: int,
    model: Model | None = None,
    runner: Runner | None = None,
    condition: str | None = None,
) -> "Decisions":
    """Simulate studies from each contender, fit all to each, and count who gets most evidence.

    Parameters
    ----------
    protocol : Protocol
    participants : int
        Who are analysed in the condition.
    model : Model, optional
        The true values. The fits do not know its mapping, onset and pseudopatterns.
    runner : Runner, optional
    condition : str, optional
        By default the first.
    """
    model, runner = model or Model(), runner or Runner()
    if not FEWEST_PARTICIPANTS <= participants <= MAX_PARTICIPANTS:
        raise InputError(f"Give from {FEWEST_PARTICIPANTS} to {MAX_PARTICIPANTS:,} participants.")
    if condition and condition not in protocol.conditions:
        raise unknown("condition", condition, protocol.conditions)
    room = Room(protocol, condition or protocol.conditions[0])
    points = points_due(protocol, room.condition)
    held = {
        k: v for k, v in model.settings.items() if k not in ("mapping", "onset", "pseudopatterns")
    }
    subject = DesignSubject(protocol, points, replace(model, settings=held), {}, room.condition)
    generator = np.random.default_rng(model.seed)
    pools = _pools(room, points, model, runner)
    banks = search(subject, runner)
    pools[MONOTONIC] = _monotonic_pool(
        pools[CONTENDERS["never"].label], banks[-1], room, points, generator
    )

    studies, sizes = STUDIES_PER_NETWORK * model.networks, sorted({*SIZES, participants})
    jobs = dict.fromkeys([*product(pools, [participants]), *product(LATE, sizes)])
    evidence, ones = {}, np.eye(len(points))
    for done, (truth, size) in enumerate(jobs):
        runner.report(done, len(jobs))
        drawn = (pools[truth].study(size, generator) for _ in range(studies))
        evidence[truth, size] = np.array(
            [Distance(each, ones).log_evidence(banks) for each in drawn]
        )
    return Decisions(
        [bank.name for bank in banks], participants, evidence, model, len(pools[LATE[0]].scores)
    )


def _pools(room: Room, points: Sequence[Point], model: Model, runner: Runner) -> dict[str, Pool]:
    count = max(POOL_PER_NETWORK * model.networks, 2 * len(room.protocol.cells))
    seats = seats_in_turn(room.protocol, room.condition, count, model.first_network("studies"))
    return {
        CONTENDERS[name].label: Pool(
            scores_at(points, each.sample(), each.design.moments), each.sample().groups.astype(int)
        )
        for name, each in run_twins(room, seats, model, runner).items()
    }


def _monotonic_pool(
    like: Pool, bank: Bank, room: Room, points: Sequence[Point], generator: np.random.Generator
) -> Pool:
    """The curve nearest to these participants, with every answer right or wrong by chance."""
    best = Distance(JointMeans.of(like.scores), np.eye(len(points))).best(bank)
    answers = []
    for point in points:
        lengths = [len(items_of(each)) - 1 for each in room.arm.materials[point.material]]
        takes_one = point.material == "old" and room.protocol.square != "all"
        answers.append(lengths[0] if takes_one else sum(lengths))
    scores = generator.binomial(answers, bank.predict(best[None]), like.scores.shape) / answers
    return Pool(np.where(np.isnan(like.scores), np.nan, scores), like.groups)


@dataclass(frozen=True)
class Decisions(Reported):
    contenders: list[str]
    participants: int
    evidence: dict[tuple[str, int], np.ndarray]  # by truth and size: its log, (studies, contenders)
    model: Model
    pool: int

    def chosen(self, truth: str, size: int) -> np.ndarray:
        """The share of the studies in which each contender has most evidence."""
        winners = self.evidence[truth, size].argmax(axis=1)
        return np.bincount(winners, minlength=len(self.contenders)) / len(winners)

    def told_apart(self, size: int) -> list[float]:
        """The share of each late variant's studies in which it beats the other."""
        places = [self.contenders.index(name) for name in LATE]
        return [
            float(np.mean(self.evidence[truth, size][:, places].argmax(axis=1) == at))
            for at, truth in enumerate(LATE)
        ]

    @property
    def sizes(self) -> list[int]:
        return sorted({size for _, size in self.evidence})

    @property
    def enough(self) -> int | None:
        """The least size from which on both late variants are told apart four times in five."""
        failing = [size for size in self.sizes if min(self.told_apart(size)) < ENOUGH]
        return min((size for size in self.sizes if size > max(failing, default=0)), default=None)

    @cached_property
    def document(self) -> Document:
        def cells(shares: Sequence[float] | np.ndarray) -> list[str]:
            return [f"{100 * share:.0f}" for share in shares]

        verdict = (
            f"Of the sizes tried, {self.enough} participants is the least that tells the two late "
            "variants apart four times in five."
            if self.enough
            else f"No size up to {self.sizes[-1]} tells the two late variants apart four times in "
            "five."
        )
        chosen = Table(
            ["Truth", *self.contenders],
            [[truth, *cells(self.chosen(truth, self.participants))] for truth in self.contenders],
            f"Per cent of studies of {self.participants} in which each contender has most "
            "evidence.",
        )
        apart = Table(
            ["Participants", *LATE],
            [[size, *cells(self.told_apart(size))] for size in self.sizes],
            "Per cent of a variant's studies in which it has more evidence than the other.",
        )
        studies = len(self.evidence[LATE[0], self.participants])
        onset = self.model.values.get("onset", DEFAULT_ONSET)
        method = (
            f"Each row has {studies} studies, drawn with replacement from {self.pool} networks "
            f"that sat the design at {self.model.mapping:g} epochs a presentation, with a delay "
            f"of {onset} ({self.model.description()}). The monotonic curve is the one nearest to "
            "no refreshing. The fits search the mapping, the delay and the pseudopatterns. People "
            "differ more than networks do, so a real study needs more participants."
        )
        section = Section(
            "Which contender is chosen", [verdict, chosen, apart, method], headline=True
        )
        return Document(
            "Which experiment decides?", [section], [f"{SYNTHETIC}. All studies are simulated."]
        )

    def rows(self) -> Iterator[dict[str, Any]]:
        for truth, size in self.evidence:
            for name, share in zip(self.contenders, self.chosen(truth, size), strict=True):
                yield {
                    "truth": truth,
                    "participants": size,
                    "chosen": name,
                    "share": share,
                    "synthetic": True,
                }

    def write_tables(self, folder: Path) -> None:
        write_csv(folder / "decisions.csv", self.rows())
