"""The arrays that kernels work on. Every row is padded with `lanes.zeros`."""

from typing import NamedTuple

import numpy as np


class Layer(NamedTuple):
    """Logistic units and their incoming weights.

    The units are split into panels of `LANES`, so that the kernels read memory front to back.
    The last sender is the bias, whose activity is 1.
    """

    weights: np.ndarray  # (panels, senders + 1, LANES)
    momenta: np.ndarray  # each weight's previous change
    alive: np.ndarray  # 1 for a working unit, 0 for a lesioned one or for padding
    senders: np.ndarray  # the activities that the last pattern sent into this layer
    deltas: np.ndarray  # this layer's error terms for that pattern


class Activity(NamedTuple):
    """The activity of every unit for one pattern, with that pattern's target."""

    input: np.ndarray  # item, context, 1
    hidden: np.ndarray  # hidden units, 1
    output: np.ndarray  # copy of the input, next item
    target: np.ndarray


class Wiring(NamedTuple):
    """A whole network. An SRN has no copy units, and an RFN no context units."""

    hidden: Layer
    output: Layer
    error_sums: np.ndarray  # (hidden, REGISTER): the error being sent back to each hidden unit
    item_units: int
    context_units: int
    hidden_units: int
    copy_units: int
    target_units: int


class PaddedPatterns(NamedTuple):
    """Input-output pairs, one a row. Outside the kernels they are seen through `Patterns`."""

    inputs: np.ndarray
    outputs: np.ndarray
    context: np.ndarray  # OWN, NEUTRAL or CARRIED


class Exam(NamedTuple):
    """A test of recall, as the kernels take it."""

    patterns: PaddedPatterns
    codes: np.ndarray  # of the symbols that a recalled item can be taken for
    tolerance: float  # a unit that is further from its target is incorrect


class PaddedAnchor(NamedTuple):
    """Where each weight is held, and how firmly. The arrays are shaped like `Layer.weights`."""

    hidden_centres: np.ndarray
    output_centres: np.ndarray
    hidden_stiffness: np.ndarray
    output_stiffness: np.ndarray
