"""Which networks take part, and the paper's own simulation of its experiment, scored by RMS."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

import numpy as np

import engine
from analysis.scores.dataset import Dataset, Design
from analysis.scores.trials import as_trials
from engine.batch.outcomes import Outcome
from engine.batch.workers import Workers
from engine.errors import InputError
from engine.schedule import Change, Phase
from engine.simulation import Simulation
from human_exp.participants.network import DEFAULT_MAPPING, checked_mapping
from human_exp.study.allocation import derive_seed

MAX_EPOCHS, MAX_NETWORKS = 20_000, 5_000
CONDITIONS = {
    "refresh": "Model with refreshing",
    "none": "Model without refreshing",
}
_REFRESH = {"refresh": "pseudopatterns", "none": "none"}

Job = TypeVar("Job")
Made = TypeVar("Made")


@dataclass(frozen=True)
class Model:
    """Which networks take part, and how their time is matched to people's.

    Parameters
    ----------
    mapping : float
        Epochs a presentation.
    settings : mapping
        Those of the model, and `onset`. A fit holds them still, and `mapping` too if it is here.
    networks : int
        The least for each contender. A fit takes 16 times as many for its search.
    seed : int
    """

    mapping: float = DEFAULT_MAPPING
    settings: Mapping[str, Any] = field(default_factory=dict)
    networks: int = 32
    seed: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "mapping", checked_mapping(self.values["mapping"]))
        if not 2 <= self.networks <= MAX_NETWORKS:
            raise InputError(f"The number of networks must be from 2 to {MAX_NETWORKS:,}.")
        if self.seed < 0:
            raise InputError("The seed must be 0 or more.")

    @property
    def values(self) -> dict[str, Any]:
        return {"mapping": self.mapping, **self.settings}

    @property
    def of_the_engine(self) -> dict[str, Any]:
        return {k: v for k, v in self.settings.items() if k not in ("mapping", "onset")}

    def first_network(self, purpose: str) -> int:
        """The networks of different purposes are never the same."""
        return derive_seed(self.seed, purpose, "networks")

    @property
    def mappings(self) -> tuple[float, ...]:
        """The chosen one, and one to one or else the default: the two differ in what they show."""
        return self.mapping, DEFAULT_MAPPING if self.mapping == 1 else 1.0

    def description(self) -> str:
        changed = ", ".join(f"{name} = {value}" for name, value in self.settings.items())
        return f"seed {self.seed}, {changed or 'default settings'}"


def mapping_label(mapping: float) -> str:
    return f"1 presentation = {mapping:g} epoch{'s' * (mapping != 1)}"


def epochs_for(moments: Sequence[int], mapping: float) -> list[int]:
    """To the nearest epoch, but a presentation always counts for something."""
    return [max(math.floor(moment * mapping + 0.5), min(moment, 1)) for moment in moments]


def human_task(design: Design) -> Simulation:
    materials = {"old": [list(each) for each in design.old], "new": [list(design.new)]}
    return engine.load("human-task").replace(materials=materials)


def prepared(task: Simulation, model: Model) -> Simulation:
    """A task of two phases, tested throughout the second and never in the first."""
    recording = {"record_every": 0, "record_points": 160}
    every = task.replace(
        conditions={name: {"refresh": _REFRESH[name], **recording} for name in _REFRESH},
        changes=[Change(phase=2, settings={"record_every": 1})],
        replications=model.networks,
        seed=model.seed,
    )
    return every.with_settings(**model.of_the_engine)


class Cohort(NamedTuple):
    """Shares of positions correct while the new material is learned."""

    epochs: np.ndarray  # (tests,)
    old: np.ndarray  # (networks, tests, old sequences)
    new: np.ndarray  # (networks, tests)

    @property
    def whole(self) -> np.ndarray:
        """(networks, old and new, tests)"""
        return np.stack([self.old.mean(axis=2), self.new], axis=1)

    def tests_at(self, moments: Sequence[int], mapping: float) -> np.ndarray:
        """The nearest of the recorded tests, which thin out after 160 epochs."""
        return np.abs(self.epochs - np.c_[epochs_for(moments, mapping)]).argmin(axis=1)

    def by_order(self, design: Design, mapping: float) -> np.ndarray:
        """(networks, rows of the square, old and new, moments)"""
        tests = self.tests_at(design.moments, mapping)
        old = self.old[:, tests, np.array(design.orders)]
        return np.stack(np.broadcast_arrays(old, self.new[:, None, tests]), axis=2)

    def tested(self, design: Design, mapping: float) -> np.ndarray:
        """(networks, old and new, moments). A test changes no network, so each takes every row."""
        return self.by_order(design, mapping).mean(axis=1)

    def as_participants(self, design: Design, mapping: float) -> Dataset:
        """One participant a network, dealt to the groups in turn."""
        networks = np.arange(len(self.new))
        rows = networks % len(design.orders)
        scores = self.by_order(design, mapping)[networks, rows]
        trials = as_trials(
            {"participant": f"network-{number + 1}", "group": rows[number] + 1, "condition": ""}
            | {
                "task": "score",
                "moment": design.moments[at],
                "material": ("old", "new")[measure],
                "correct": score,
            }
            for (number, measure, at), score in np.ndenumerate(scores)
        )
        return Dataset("simulated participants", design, trials, synthetic=True)


class Runner:
    """Makes the runs. It keeps the latest, since one long run serves every shorter mapping.

    `spare` lengthens them by that factor, for someone who will try longer mappings next.
    Once `stop` is set, its work raises `CancelledError`.
    """

    def __init__(
        self,
        workers: Workers | int | None = None,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
        stop: threading.Event | None = None,
        spare: int = 1,
    ) -> None:
        self.workers, self.on_progress, self.stop, self.spare = workers, on_progress, stop, spare
        self._kept: dict[str, tuple[Simulation, int, dict[str, Cohort]]] = {}

    def both_conditions(
        self, task: Simulation, model: Model, last_moment: int
    ) -> dict[str, Cohort]:
        """With and without refreshing, for long enough to serve the model's mappings."""
        simulation = prepared(task, model)
        (epochs,) = epochs_for([last_moment], max(model.mappings))
        earlier, length, cohorts = self._kept.get(task.name, (None, 0, {}))
        if earlier != simulation or length < epochs:
            epochs = max(epochs, min(self.spare * epochs, MAX_EPOCHS))
            cohorts = dict(self._run(simulation, epochs))
            self._kept[task.name] = simulation, epochs, cohorts
        return cohorts

    def map(self, function: Callable[[Job], Made], jobs: Sequence[Job]) -> list[Made]:
        """In the order of the jobs."""
        made: dict[int, Made] = {}
        stop, given = self.stop or threading.Event(), self.workers
        with nullcontext(given) if isinstance(given, Workers) else Workers(given) as workers:
            for place, result in workers.apply(function, jobs, stop):
                made[place] = result
                self.report(len(made), len(jobs))
        if len(made) < len(jobs):
            raise CancelledError
        return [made[at] for at in range(len(jobs))]

    def report(self, done: int, total: int) -> None:
        if self.stop and self.stop.is_set():
            raise CancelledError
        self.on_progress(done, total)

    def _run(self, simulation: Simulation, epochs: int) -> Iterator[tuple[str, Cohort]]:
        """With so many epochs in the second phase."""
        if epochs > MAX_EPOCHS:
            raise InputError(
                f"The last test would come after {epochs:,} epochs, and the limit is "
                f"{MAX_EPOCHS:,}. Lower the mapping."
            )
        first, second = simulation.phases
        timed = simulation.replace(phases=[first, Phase(learn=second.learn, epochs=epochs or 1)])
        results = engine.simulate(timed, self.workers, on_progress=self.on_progress, stop=self.stop)
        try:
            if self.stop and self.stop.is_set():
                raise CancelledError
            if results.failures:  # the survivors would be a biased sample
                raise InputError(f"A network failed: {results.failures[0].cause}")
            for condition, alike in groupby(results.outcomes(), lambda each: each.condition):
                yield condition, _recall(list(alike), simulation)
        finally:
            results.close()


def _recall(outcomes: list[Outcome], simulation: Simulation) -> Cohort:
    old, _ = simulation.materials.values()
    ends = np.cumsum([len(sequence) - 1 for sequence in old])
    curves = [each.curves for each in outcomes]
    correct = np.array([each.scores.items_correct[each.phase == 2] for each in curves])
    *olds, new = (part.mean(axis=2) for part in np.split(correct, ends, axis=2))
    return Cohort(curves[0].epoch[curves[0].phase == 2], np.stack(olds, axis=2), new)
