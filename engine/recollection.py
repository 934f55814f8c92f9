"""Recollections: pseudo-sequences that start from attractors. This is our addition to the model.

With many sequences learned, plain reverberation ends in blends of items, and every transfer
blurs them further. The 2004 paper notes that pseudo-sequences would work if their first item and
their length were known. A reverberating network can find both from noise:

1. With the context held neutral, noise falls toward the first items of learned sequences.
2. Cues already found are suppressed early in later searches, so that weaker ones get their turn.
3. From each cue the network recalls for as long as it recognises its own input.

Items are made binary at each step, which is what stops errors from adding up.
"""

from collections.abc import Iterable

import numpy as np

from engine.kernels.layout import CARRIED, NEUTRAL, Patterns
from engine.network import Network, blank_patterns
from engine.pseudopatterns import noise
from engine.settings import Settings
from engine.simulation import MAX_ITEMS

_SEARCHES = 8
_PROBES = 128  # in each search
_SUPPRESSED_CYCLES = 6
_FREE_CYCLES = 6
_DOUBT = 0.2  # the most by which a unit of a recognised item's copy, or of its successor, may miss


def recollect(
    source: Network,
    settings: Settings,
    generator: np.random.Generator,
    avoiding: Iterable[np.ndarray] = (),
) -> Patterns:
    """Every sequence that the network can bring back from noise.

    Those that start from a cue in `avoiding` are left out: they would contradict new material.
    """
    sizes = source.sizes
    avoided = {cue.tobytes() for cue in avoiding}
    steps: list[tuple[np.ndarray, np.ndarray, int]] = []
    for cue in _find_cues(source, generator):
        if cue.tobytes() not in avoided and len(steps) < MAX_ITEMS:
            steps += _follow(source, cue, settings.pseudo_sequence_length)
    patterns = blank_patterns(len(steps), sizes)
    for row, (item, successor, context) in enumerate(steps):
        patterns.inputs[row, : sizes.item_units] = patterns.outputs[row, : sizes.item_units] = item
        patterns.outputs[row, sizes.copy_units : sizes.output_units] = successor
        patterns.context[row] = context
    return patterns


def _find_cues(source: Network, generator: np.random.Generator) -> np.ndarray:
    units = source.sizes.item_units
    cues = np.zeros((0, units), np.float32)
    for _ in range(_SEARCHES):
        known = np.linalg.qr(cues.T.astype(float) - 0.5).Q
        items = noise(_PROBES, units, generator).astype(float)
        for cycle in range(_SUPPRESSED_CYCLES + _FREE_CYCLES):
            if cycle < _SUPPRESSED_CYCLES:
                items = items - (items - 0.5) @ known @ known.T
            items = source.respond(_in_neutral_context(source, items)).outputs[:, :units]
        items = items.round()
        outputs = source.respond(_in_neutral_context(source, items)).outputs
        cues = np.unique(np.vstack([cues, items[_recognised(source, items, outputs)]]), axis=0)
    return cues


def _follow(
    source: Network, cue: np.ndarray, most_steps: int
) -> list[tuple[np.ndarray, np.ndarray, int]]:
    sizes, steps = source.sizes, []
    item, inputs = cue[None], _in_neutral_context(source, cue[None])
    for step in range(most_steps if sizes.context_units else 1):
        _, hidden, outputs = source.respond(inputs)
        if not _recognised(source, item, outputs)[0]:
            break
        successor = outputs[:, sizes.copy_units :].round()
        steps.append((item[0], successor[0], CARRIED if step else NEUTRAL))
        if sizes.target_units != sizes.item_units:
            break
        item, inputs = successor, np.hstack([successor, hidden])
    return steps


def _recognised(source: Network, items: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Whether the network copies each item faithfully, and is sure of what comes next."""
    copies, successors = outputs[:, : items.shape[1]], outputs[:, source.sizes.copy_units :]
    misses = np.hstack([copies - items, successors - successors.round()])
    return np.abs(misses).max(axis=1) < _DOUBT


def _in_neutral_context(source: Network, items: np.ndarray) -> np.ndarray:
    return np.hstack([items, np.full((len(items), source.sizes.context_units), 0.5)])
