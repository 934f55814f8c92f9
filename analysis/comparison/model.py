"""The model as a participant: it learns a study's sequences and is scored as people are."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from itertools import groupby
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

import engine
from analysis.scores.dataset import Dataset, Design
from analysis.scores.trials import as_trials
from engine.batch.outcomes import Outcome
from engine.batch.workers import Workers
from engine.errors import InputError
from engine.schedule import Change, Phase
from engine.simulation import Simulation

DEFAULT_MAPPING = 7.5  # the paper's 150 epochs over its 20 presentations
MAX_EPOCHS, MAX_NETWORKS = 20_000, 5_000
RULES = {"rms": "RMS", "nearest": "nearest character"}
CONDITIONS = {
    "refresh": "Model with refreshing",
    "none": "Model without refreshing",
    "rehearsal": "Model with true rehearsal",
}
_REFRESH = {"refresh": "pseudopatterns", "none": "none", "rehearsal": "rehearsal"}


@dataclass(frozen=True)
class Model:
    """Which networks take part, and how their time is matched to people's."""

    mapping: float = DEFAULT_MAPPING  # epochs a presentation
    settings: Mapping[str, Any] = field(default_factory=dict)
    networks: int = 100
    seed: int = 1

    def __post_init__(self) -> None:
        if not 0 < self.mapping <= MAX_EPOCHS:
            raise InputError(f"The mapping must be above 0 and at most {MAX_EPOCHS:,} epochs.")
        if not 2 <= self.networks <= MAX_NETWORKS:
            raise InputError(f"The number of networks must be from 2 to {MAX_NETWORKS:,}.")

    @property
    def mappings(self) -> tuple[float, ...]:
        """The chosen one, and one to one or else the default: the two differ in what they show."""
        return self.mapping, DEFAULT_MAPPING if self.mapping == 1 else 1.0

    def description(self) -> str:
        changed = ", ".join(f"{name} = {value}" for name, value in self.settings.items())
        return f"{self.networks} networks, seed {self.seed}, {changed or 'default settings'}"


def mapping_label(mapping: float) -> str:
    return f"1 presentation = {mapping:g} epoch{'s' * (mapping != 1)}"


def epochs_for(moments: Sequence[int], mapping: float) -> list[int]:
    """To the nearest epoch, but a presentation always counts for something."""
    return [max(math.floor(moment * mapping + 0.5), min(moment, 1)) for moment in moments]


def human_task(design: Design) -> Simulation:
    materials = {"old": [list(each) for each in design.old], "new": [list(design.new)]}
    return engine.load("human-task").replace(materials=materials)


def prepared(
    task: Simulation,
    model: Model,
    conditions: Sequence[str],
    sweep: Mapping[str, Iterable[Any]] = MappingProxyType({}),
) -> Simulation:
    """A task of two phases, tested throughout the second and never in the first.

    Of the `sweep`, the conditions get the settings that they use.
    """
    recording = {"record_every": 0, "record_points": 160}
    every = task.replace(
        conditions={name: {"refresh": _REFRESH[name], **recording} for name in _REFRESH},
        changes=[Change(phase=2, settings={"record_every": 1})],
        replications=model.networks,
        seed=model.seed,
    )
    return every.with_settings(**model.settings).with_sweep(**sweep).only(*conditions)


class Recall(NamedTuple):
    """Shares of positions correct, by one scoring rule, while the new material is learned."""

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


class Cohort(NamedTuple):
    """The networks of one condition and one cell of a sweep."""

    condition: str
    cell: dict[str, Any]
    recall: dict[str, Recall]  # by scoring rule


class Runner:
    """Makes the runs. It keeps the latest, since one long run serves every shorter mapping.

    `spare` lengthens them by that factor, for someone who will try longer mappings next.
    """

    def __init__(
        self,
        workers: Workers | int | None = None,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
        stop: threading.Event | None = None,
        spare: int = 1,
    ) -> None:
        self.workers, self.on_progress, self.stop, self.spare = workers, on_progress, stop, spare
        self._kept: dict[str, tuple[Simulation, int, list[Cohort]]] = {}

    def both_conditions(self, task: Simulation, model: Model, last_moment: int) -> list[Cohort]:
        """With and without refreshing, for long enough to serve the model's mappings."""
        simulation = prepared(task, model, ["refresh", "none"])
        (epochs,) = epochs_for([last_moment], max(model.mappings))
        earlier, length, cohorts = self._kept.get(task.name, (None, 0, []))
        if earlier != simulation or length < epochs:
            epochs = max(epochs, min(self.spare * epochs, MAX_EPOCHS))
            cohorts = list(self.run(simulation, epochs))
            self._kept[task.name] = simulation, epochs, cohorts
        return cohorts

    def run(self, simulation: Simulation, epochs: int) -> Iterator[Cohort]:
        """With so many epochs in the second phase. Raises `CancelledError` if stopped."""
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
            for key, alike in groupby(results.outcomes(), lambda each: (each.condition, each.cell)):
                yield Cohort(*key, _recall(list(alike), simulation))
        finally:
            results.close()


def _recall(outcomes: list[Outcome], simulation: Simulation) -> dict[str, Recall]:
    old, _ = simulation.materials.values()
    ends = np.cumsum([len(sequence) - 1 for sequence in old])
    curves = [each.curves for each in outcomes]
    recall = {}
    for rule, score in ("rms", "items_correct"), ("nearest", "nearest_correct"):
        correct = np.array([each.scores[score][each.phase == 2] for each in curves])
        *olds, new = (part.mean(axis=2) for part in np.split(correct, ends, axis=2))
        recall[rule] = Recall(curves[0].epoch[curves[0].phase == 2], np.stack(olds, axis=2), new)
    return recall
