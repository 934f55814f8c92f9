"""The paper's own simulation of its experiment: networks that are scored by RMS error."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from itertools import groupby
from typing import NamedTuple

import numpy as np

import engine
from analysis.comparison.model import MAX_EPOCHS, Model, Runner, epochs_for
from analysis.paper.dataset import Design, RecallDataset
from analysis.paper.trials import as_trials
from engine import Change, Outcome, Phase, Simulation
from engine.errors import InputError

CONDITIONS = {
    "refresh": "Model with refreshing",
    "none": "Model without refreshing",
}
_REFRESH = {"refresh": "pseudopatterns", "none": "none"}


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
        """Mean recall, shaped (networks, old and new, tests)."""
        return np.stack([self.old.mean(axis=2), self.new], axis=1)

    def tests_at(self, moments: Sequence[int], mapping: float) -> np.ndarray:
        """The nearest of the recorded tests, which thin out after 160 epochs."""
        return np.abs(self.epochs - np.c_[epochs_for(moments, mapping)]).argmin(axis=1)

    def by_order(self, design: Design, mapping: float) -> np.ndarray:
        """Recall in each order of testing, shaped (networks, orders, old and new, moments)."""
        tests = self.tests_at(design.moments, mapping)
        old = self.old[:, tests, np.array(design.orders)]
        return np.stack(np.broadcast_arrays(old, self.new[:, None, tests]), axis=2)

    def tested(self, design: Design, mapping: float) -> np.ndarray:
        """Recall shaped (networks, old and new, moments).

        A test changes no network, so each takes every order.
        """
        return self.by_order(design, mapping).mean(axis=1)

    def as_participants(self, design: Design, mapping: float) -> RecallDataset:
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
        return RecallDataset.of("simulated participants", design, trials, synthetic=True)


def both_conditions(
    runner: Runner, task: Simulation, model: Model, last_moment: int
) -> dict[str, Cohort]:
    """Run the task with and without refreshing, for long enough to serve the model's mappings."""
    simulation = prepared(task, model)
    (epochs,) = epochs_for([last_moment], max(model.mappings))
    earlier, length, cohorts = runner.kept.get(task.name, (None, 0, {}))
    if earlier != simulation or length < epochs:
        epochs = max(epochs, min(runner.spare * epochs, MAX_EPOCHS))
        cohorts = dict(_run(runner, simulation, epochs))
        runner.kept[task.name] = simulation, epochs, cohorts
    return cohorts


def _run(runner: Runner, simulation: Simulation, epochs: int) -> Iterator[tuple[str, Cohort]]:
    """Each condition's networks, given so many epochs in the second phase."""
    if epochs > MAX_EPOCHS:
        raise InputError(
            f"The last test would come after {epochs:,} epochs, and the limit is "
            f"{MAX_EPOCHS:,}. Lower the mapping."
        )
    first, second = simulation.phases
    timed = simulation.replace(phases=[first, Phase(learn=second.learn, epochs=epochs or 1)])
    results = engine.simulate(
        timed, runner.workers, on_progress=runner.on_progress, stop=runner.stop
    )
    try:
        if runner.stop and runner.stop.is_set():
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
