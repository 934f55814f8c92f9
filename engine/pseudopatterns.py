"""Making pseudopatterns: a network is probed, and its answers are what another one learns."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from engine.network.kernels.layout import Patterns

if TYPE_CHECKING:
    from engine.network.network import Network
    from engine.simulation.base_settings import BaseSettings

# Adaptive probing: how many of the last probes are followed up, and how much of each is redrawn.
_SURPRISING_SHARE = 0.1
_REDRAWN_SHARE = 0.25
_AT_ONCE = 2048  # rows, which bounds the memory that a long epoch needs


def noise(count: int, units: int, generator: np.random.Generator, share: float = 0.5) -> np.ndarray:
    """Random binary inputs, (count, units), with that share of the units on."""
    if share != 0.5:
        return (
            generator.integers(2**16, size=(count, units), dtype=np.uint16) < share * 2**16
        ).view(np.uint8)
    words = generator.bit_generator.random_raw((count, -(-units // 64)))
    return np.unpackbits(words.view(np.uint8), axis=1, count=units)


def corrupted(
    inputs: np.ndarray, settings: BaseSettings, generator: np.random.Generator
) -> np.ndarray:
    """A copy in which noise has replaced a random share of each row's item units."""
    noisy = inputs.copy()
    for start in range(0, len(noisy), _AT_ONCE):
        items = noisy[start : start + _AT_ONCE, : settings.item_units]
        share = settings.denoising * generator.random((len(items), 1), np.float32)
        draws = generator.random(items.shape, np.float32)
        np.copyto(items, draws < share * settings.noise_share, where=draws < share)
    return noisy


def generate(
    source: Network,
    into: Patterns,
    settings: BaseSettings,
    generator: np.random.Generator,
    starts: np.ndarray | None = None,
    classes: np.ndarray | None = None,
) -> None:
    """Fill `into` with pseudopatterns from noise, some of it replaced by the given `starts`.

    With several `candidates` for each, they are chosen evenly among the targets in `classes`.
    """
    if settings.candidates == 1 or classes is None or starts is not None:
        _settle(source, into, settings, generator, starts)
        return
    for start in range(0, len(into.inputs), _AT_ONCE):
        part = into.take(np.s_[start : start + _AT_ONCE])
        pool = source.blank_patterns(settings.candidates * len(part.inputs))
        _settle(source, pool, settings, generator)
        targets = pool.outputs[:, source.sizes.copy_units : source.sizes.output_units]
        kinds = distances(targets, classes).argmin(axis=1)
        rarity = 1 / np.bincount(kinds)[kinds]
        chosen = generator.choice(len(kinds), len(part.inputs), p=rarity / rarity.sum())
        part.inputs[:], part.outputs[:] = pool.inputs[chosen], pool.outputs[chosen]


def _settle(
    source: Network,
    into: Patterns,
    settings: BaseSettings,
    generator: np.random.Generator,
    starts: np.ndarray | None = None,
) -> None:
    count, units = len(into.inputs), source.sizes.input_units
    into.inputs[:, :units] = noise(count, units, generator, settings.noise_share)
    if starts is not None:
        into.inputs[generator.permutation(count)[: len(starts)], :units] = starts
    if not settings.raw_share:
        _reverberate(source, into, settings.reverberations, settings.jitter, generator)
        return
    is_raw = generator.random(count) < settings.raw_share
    for rows, cycles in (is_raw, 0), (~is_raw, settings.reverberations):
        part = into.take(rows)
        _reverberate(source, part, cycles, settings.jitter, generator)
        into.inputs[rows], into.outputs[rows] = part.inputs, part.outputs


def _reverberate(
    source: Network, patterns: Patterns, cycles: int, jitter: float, generator: np.random.Generator
) -> None:
    """Jitter between the cycles keeps the patterns from all ending at a few attractors."""
    units = source.sizes.copy_units
    while jitter and units and cycles > 1:
        source.complete(patterns, 0)
        shaking = generator.random((len(patterns.inputs), units), np.float32)
        shaking -= 0.5
        shaking *= 2 * jitter
        np.add(patterns.outputs[:, :units], shaking, out=patterns.inputs[:, :units])
        cycles -= 1
    source.complete(patterns, cycles)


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
