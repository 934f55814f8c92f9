"""Labelled examples class by class: accuracy after each phase, and what is taken for what."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from analysis.simulations import axes as shared
from analysis.simulations.curves import mean_by_series
from engine import Outcome, Results

_MOST_NUMBERED = 12  # classes, up to which each cell shows its value


class ClassScores:
    """Works out a run's results class by class, on the held-out examples if there are any."""

    def __init__(self, results: Results) -> None:
        self.results, self.labels = results, results.simulation.labels
        self._label_index = {label: at for at, label in enumerate(self.labels)}
        self._rows: dict[str, np.ndarray] = {}
        self._classes: dict[str, np.ndarray] = {}
        self._names: dict[str, list[str]] = {}
        for condition in results.simulation.conditions:
            schedule = results.simulation.schedule(condition)
            names = self._names[condition] = [schedule.tested_as(name) for name in schedule.taught]
            self._rows[condition] = np.r_[tuple(schedule.rows[name] for name in names)]
            labels = (pair[-1] for name in names for pair in schedule.materials[name])
            self._classes[condition] = np.array([self._label_index[label] for label in labels])

    def counts(self, outcome: Outcome) -> np.ndarray:
        """Return how many examples of each label are tested in a run."""
        return np.bincount(self._classes[outcome.condition], minlength=len(self.labels))

    def accuracy(self, outcome: Outcome) -> np.ndarray:
        """Return a run's accuracy on each label after each phase, shaped (phases, labels).

        It is NaN for a label with no test example.
        """
        curves, classes = outcome.curves, self._classes[outcome.condition]
        correct = curves.scores.nearest_correct[curves.phase_ends][:, self._rows[outcome.condition]]
        right = [np.bincount(classes, at_phase_end, len(self.labels)) for at_phase_end in correct]
        counts = self.counts(outcome)
        return np.array(right) / np.where(counts > 0, counts, np.nan)

    def confusion(self, outcome: Outcome) -> Counter[tuple[int, int]]:
        """Count each pair of a true label and an answer at the run's end, by their indices."""
        answers = (
            pair[-1] for name in self._names[outcome.condition] for pair in outcome.recalled[name]
        )
        true = self._classes[outcome.condition].tolist()
        return Counter(zip(true, map(self._label_index.__getitem__, answers), strict=True))


def class_rows(results: Results) -> Iterator[dict[str, Any]]:
    """Yield the rows of classes.csv: each label's accuracy after each phase of each run."""
    tested = ClassScores(results)
    for outcome in results.outcomes():
        counts = tested.counts(outcome)
        for (phase, at), accuracy in np.ndenumerate(tested.accuracy(outcome)):
            if counts[at]:
                scores = {
                    "label": tested.labels[at],
                    "examples": int(counts[at]),
                    "accuracy": float(accuracy),
                }
                yield outcome.row(phase=phase + 1, **scores)


def confusion_rows(results: Results) -> Iterator[dict[str, Any]]:
    """Yield the rows of confusion.csv: how often each label got each answer, at each run's end."""
    tested = ClassScores(results)
    for outcome in results.outcomes():
        for (true, answer), count in sorted(tested.confusion(outcome).items()):
            yield outcome.row(
                label=tested.labels[true], answer=tested.labels[answer], examples=count
            )


def classes_figure(results: Results) -> Figure | None:
    """Draw each class's accuracy after each phase as heat maps. Without labels, return None."""
    if not results.simulation.labels:
        return None
    tested = ClassScores(results)
    maps = {
        key: estimate.mean.T for key, estimate in mean_by_series(results, tested.accuracy).items()
    }
    return _heat_maps(
        results, maps, "End of phase", None, "Per cent of the class that is named rightly"
    )


def confusion_figure(results: Results) -> Figure | None:
    """Draw the confusion matrix of each series at the end. Without labels, return None."""
    if not (labels := results.simulation.labels):
        return None
    tested = ClassScores(results)

    def shares(outcome: Outcome) -> np.ndarray:
        """Return a run's confusion matrix, with each true label's row adding up to 1."""
        matrix = np.zeros((len(labels), len(labels)))
        for place, count in tested.confusion(outcome).items():
            matrix[place] = count
        return matrix / matrix.sum(axis=1, keepdims=True).clip(min=1)

    maps = {key: estimate.mean for key, estimate in mean_by_series(results, shares).items()}
    return _heat_maps(results, maps, "Answer", labels, "Per cent of the class, at the end")


def _heat_maps(
    results: Results,
    maps: dict[Any, np.ndarray],
    across: str,
    columns: tuple[str, ...] | None,
    meaning: str,
) -> Figure:
    """Draw a heat map of shares for each series, with a row for each label.

    `across` labels the x axis, `columns` names its ticks (by default the phases), and `meaning`
    labels the colour bar.
    """
    labels, titles = results.simulation.labels, shared.series_names(results)
    figure, panels = shared.panel_each(results, len(maps), most_columns=4 if columns is None else 3)
    for axes, (key, shares) in zip(panels, maps.items(), strict=True):
        image = axes.imshow(100 * shares, "Blues", vmin=0, vmax=100, aspect="auto")
        axes.set(title=titles[key], xlabel=across, ylabel="True class")
        names = columns or [str(phase + 1) for phase in range(shares.shape[1])]
        for axis, ticks in (axes.xaxis, names), (axes.yaxis, labels):
            step = math.ceil(len(ticks) / _MOST_NUMBERED)
            axis.set_ticks(range(0, len(ticks), step), [tick[:14] for tick in ticks[::step]])
        if max(map(len, names)) > 2:
            axes.tick_params("x", labelrotation=90)
        for (row, column), share in np.ndenumerate(shares):
            if max(shares.shape) <= _MOST_NUMBERED and share >= 0.005:
                colour = "white" if share > 0.55 else "black"
                axes.text(
                    column,
                    row,
                    f"{100 * share:.0f}",
                    color=colour,
                    fontsize=5,
                    ha="center",
                    va="center",
                )
    figure.colorbar(image, ax=panels, label=meaning, aspect=40)
    return figure
