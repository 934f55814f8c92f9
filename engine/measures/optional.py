"""Measures that take longer than recall, and are made only for a simulation that asks for them."""

from typing import NamedTuple

import numpy as np

from engine.measures.definitions import Measure, Responses

EXPECTED_SUPPORT = 0.25  # a symbol is expected if it has this share of the best symbol's support
_LEAST_SUPPORT = 0.01  # so that one surprise does not make a whole string's score zero


class Predictions(NamedTuple):
    """What a network expects next, when it is shown each true item in turn.

    An output is read as a mixture of the symbols' codes, and a symbol's *support* is its share of
    that mixture.
    """

    support: np.ndarray  # (associations, symbols): shares that add up to 1
    actual: np.ndarray  # (associations,): the symbol that does come next
    legal: np.ndarray  # (associations, symbols): by a grammar, and all false without one

    @classmethod
    def of(
        cls, outputs: np.ndarray, unmixing: np.ndarray, actual: np.ndarray, legal: np.ndarray
    ) -> "Predictions":
        """Compute each symbol's support from a network's outputs, by the matrix `unmixing`."""
        support = (outputs @ unmixing).clip(min=1e-9)
        return cls(support / support.sum(axis=1, keepdims=True), actual, legal)

    @property
    def for_actual(self) -> np.ndarray:
        """The support for the symbol that really comes next, at each step."""
        return self.support[np.arange(len(self.actual)), self.actual]


def _next_symbol(predictions: Predictions) -> np.ndarray:
    """Whether the network predicts each step rightly.

    With a grammar, every legal symbol must have more support than any illegal one. Without one,
    the symbol that really comes must have `EXPECTED_SUPPORT` of the best support.
    """
    support, _, legal = predictions
    weakest_legal = support.min(axis=1, where=legal, initial=1)
    strongest_illegal = support.max(axis=1, where=~legal, initial=0)
    is_expected = predictions.for_actual >= EXPECTED_SUPPORT * support.max(axis=1)
    return np.where(legal.any(axis=1), weakest_legal > strongest_illegal, is_expected)


def _familiarity(predictions: Predictions) -> np.ndarray:
    """Return the support for the symbol that really comes at each step, but at least 0.01."""
    return predictions.for_actual.clip(min=_LEAST_SUPPORT)


def _hidden_units_used(responses: Responses) -> np.ndarray:
    """Return the effective number of hidden units in which each item differs from the mean item.

    It is the participation ratio of the squared differences: 1 if one unit has them all, and n if n
    units share them equally.
    """
    squares = np.square(responses.hidden - responses.hidden.mean(axis=0), dtype=float)
    return squares.sum(axis=1) ** 2 / np.square(squares).sum(axis=1).clip(min=1e-30)


PREDICTION_MEASURES = (
    Measure("next_symbol", "Next symbol predicted", "mean", _next_symbol, is_share=True),
    Measure("familiarity", "Familiarity", "geometric", _familiarity, is_share=True),
)
OPTIONAL = {
    measure.name: measure
    for measure in (
        *PREDICTION_MEASURES,
        Measure("hidden_units_used", "Hidden units used", "mean", _hidden_units_used),
    )
}
