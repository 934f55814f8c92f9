"""Making pseudopatterns: a network is probed, and its answers are what another one learns."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from engine.kernels.layout import Patterns

if TYPE_CHECKING:
    from engine.network import Network
    from engine.settings import Settings

# Adaptive probing: how many of the last probes are followed up, and how much of each is redrawn.
_SURPRISING_SHARE = 0.1
_REDRAWN_SHARE = 0.25


def noise(count: int, units: int, generator: np.random.Generator) -> np.ndarray:
    """Random binary inputs, (count, units)."""
    words = generator.bit_generator.random_raw((count, -(-units // 64)))
    return np.unpackbits(words.view(np.uint8), axis=1, count=units)


def generate(
    source: Network,
    into: Patterns,
    settings: Settings,
    generator: np.random.Generator,
    starts: np.ndarray | None = None,
) -> None:
    """Fill `into` with pseudopatterns from noise, some of it replaced by the given `starts`."""
    count, units = len(into.inputs), source.sizes.input_units
    into.inputs[:, :units] = noise(count, units, generator)
    if starts is not None:
        into.inputs[generator.permutation(count)[: len(starts)], :units] = starts
    if not settings.raw_share:
        source.complete(into, settings.reverberations)
        return
    is_raw = generator.random(count) < settings.raw_share
    for rows, cycles in (is_raw, 0), (~is_raw, settings.reverberations):
        part = into.take(rows)
        source.complete(part, cycles)
        into.inputs[rows], into.outputs[rows] = part.inputs, part.outputs


def cued_starts(
    source: Network, new: Patterns, count: int, generator: np.random.Generator
) -> np.ndarray:
    """Items of the new material with the neutral context (2001, section 5)."""
    starts = new.inputs[generator.integers(len(new.inputs), size=count), : source.sizes.input_units]
    starts[:, source.sizes.item_units :] = 0.5
    return starts


def adaptive_starts(
    learner: Network, earlier: Patterns, count: int, generator: np.random.Generator
) -> np.ndarray:
    """Noisy variants of the earlier pseudo-inputs whose outputs the learner predicts worst.

    The 2001 paper asks for more probes where the function is least predictable, and leaves the
    predictor open. Ours is the learning network, which costs the probed one no extra probe.
    """
    sizes = learner.sizes
    inputs = earlier.inputs[:, : sizes.input_units]
    errors = learner.respond(inputs).outputs - earlier.outputs[:, : sizes.output_units]
    ranked = np.argsort(-np.square(errors).sum(axis=1), kind="stable")
    surprising = ranked[: max(1, round(_SURPRISING_SHARE * len(ranked)))]
    parents = inputs[generator.choice(surprising, count)]
    redrawn = generator.random(parents.shape) < _REDRAWN_SHARE
    return np.where(redrawn, noise(count, sizes.input_units, generator), parents)


def distances(inputs: np.ndarray, states: np.ndarray) -> np.ndarray:
    """RMS distance from each input (..., units) to each state (states, units): (..., states)."""
    inputs, states = inputs.astype(float), states.astype(float)
    squares = (inputs**2).sum(-1)[..., None] + (states**2).sum(-1) - 2 * inputs @ states.T
    return np.sqrt(np.maximum(squares, 0) / states.shape[1])
