"""Measures that take longer than recall, and are made only for a simulation that asks for them."""

from typing import NamedTuple

import numpy as np

from engine.measures.definitions import Measure, Responses

EXPECTED_SUPPORT = 0.25  # of the best support
_LEAST_SUPPORT = 0.01  # so that one surprise does not make a whole string's score zero


class Predictions(NamedTuple):
    """What a network expects next, when it is shown each true item in turn."""

    support: np.ndarray  # (associations, symbols): shares that add up to 1
    actual: np.ndarray  # (associations,): the symbol that does come next
    legal: np.ndarray  # (associations, symbols): by a grammar, and all false without one

    @classmethod
    def of(
        cls, outputs: np.ndarray, unmixing: np.ndarray, actual: np.ndarray, legal: np.ndarray
    ) -> "Predictions":
        """Read each output as the mixture of the symbols' codes that comes nearest to it."""
        support = (outputs @ unmixing).clip(min=1e-9)
        return cls(support / support.sum(axis=1, keepdims=True), actual, legal)

    @property
    def for_actual(self) -> np.ndarray:
        return self.support[np.arange(len(self.actual)), self.actual]


def _next_symbol(predictions: Predictions) -> np.ndarray:
    """Whether just the legal symbols are best supported or, with no grammar, the actual one is."""
    support, _, legal = predictions
    is_exact = support.min(axis=1, where=legal, initial=1) > support.max(
        axis=1, where=~legal, initial=0
    )
    is_expected = predictions.for_actual >= EXPECTED_SUPPORT * support.max(axis=1)
    return np.where(legal.any(axis=1), is_exact, is_expected)


def _familiarity(predictions: Predictions) -> np.ndarray:
    return predictions.for_actual.clip(min=_LEAST_SUPPORT)


def _hidden_units_used(responses: Responses) -> np.ndarray:
    """How many hidden units, in effect, set an item apart from the average one."""
    squares = np.square(responses.hidden - responses.hidden.mean(axis=0), dtype=float)
    return squares.sum(axis=1) ** 2 / np.square(squares).sum(axis=1).clip(min=1e-30)


OF_PREDICTIONS = (
    Measure("next_symbol", "Next symbol predicted", "mean", _next_symbol, is_share=True),
    Measure("familiarity", "Familiarity", "geometric", _familiarity, is_share=True),
)
OPTIONAL = {
    measure.name: measure
    for measure in (
        *OF_PREDICTIONS,
        Measure("hidden_units_used", "Hidden units used", "mean", _hidden_units_used),
    )
}
