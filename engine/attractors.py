"""Where reverberation leads (Ans et al. 2004, sections 2.4 and 2.7). Nothing here changes a run.

A learned state is an item that a material presents as input. Distances leave the context units
out: each network has contexts of its own, which drift as it learns, while items hold still.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.materials.coded import Materials
from engine.measures.scores import Recall
from engine.network import Network
from engine.pseudopatterns import distances, noise

LANDED_WITHIN = 0.25  # RMS. A blank input, 0.5 everywhere, is twice as far from a binary item
NOWHERE = -1
_MOST_ON_CIRCLE = 40


class States:
    """The distinct inputs of the materials. `rows` gives each one's first association."""

    def __init__(self, materials: Materials, item_units: int) -> None:
        items = materials.patterns.inputs[:, :item_units]
        self.rows = np.sort(np.unique(items, axis=0, return_index=True)[1])
        self.codes = items[self.rows]
        count = min(len(self.rows), _MOST_ON_CIRCLE, max(3, 2 * item_units // 3))
        self.on_circle = np.linspace(0, len(self.rows) - 1, count).round().astype(int)
        self.labels = [materials.associations[row].item for row in self.rows]
        self.materials = [materials.associations[row].material for row in self.rows]

    def distances(self, inputs: np.ndarray) -> np.ndarray:
        """RMS, from inputs (..., input units) to each state: (..., states)."""
        return distances(inputs[..., : self.codes.shape[1]], self.codes)

    def project(self, inputs: np.ndarray) -> np.ndarray:
        """Inputs (..., input units) as points (..., 2), with states evenly on the unit circle.

        The map is linear and depends on the codes alone, so it holds still during training. It
        can place only so many states, so of a large number `on_circle` is an even sample.
        """
        return (inputs[..., : self.codes.shape[1]] - 0.5) @ self._projection

    @cached_property
    def _projection(self) -> np.ndarray:
        codes = self.codes[self.on_circle]
        angles = -2 * np.pi * (np.arange(len(codes)) + 0.5) / len(codes)
        circle = np.column_stack([np.sin(angles), np.cos(angles)])
        return np.linalg.lstsq(codes - 0.5, circle)[0]


@dataclass(frozen=True)
class Basins:
    paths: np.ndarray  # (cycles + 1, trajectories, 2), as `States.project` places them
    landings: np.ndarray  # for each trajectory, the index of a state or NOWHERE
    shares: np.ndarray  # of the trajectories, for each state
    share_nowhere: float


def basins(
    network: Network, states: States, trajectories: int = 300, cycles: int = 20, seed: int = 0
) -> Basins:
    """Follow noise as it reverberates. The same seed gives the same noise at every moment."""
    inputs = noise(trajectories, network.sizes.input_units, np.random.default_rng(seed))
    paths = [states.project(inputs)]
    for _ in range(cycles):
        inputs = network.respond(inputs, cycles=1).inputs
        paths.append(states.project(inputs))
    apart = states.distances(inputs)
    landings = np.where(apart.min(axis=1) < LANDED_WITHIN, apart.argmin(axis=1), NOWHERE)
    landed = landings[landings != NOWHERE]
    shares = np.bincount(landed, minlength=len(states.codes)) / trajectories
    return Basins(np.array(paths), landings, shares, 1 - len(landed) / trajectories)


def learned_input(recall: Recall, row: int, item_units: int) -> np.ndarray:
    """An association's true item, with the context that the network has there in recall."""
    pattern = recall.states.inputs[row].copy()
    pattern[:item_units] = recall.materials.patterns.inputs[row, :item_units]
    return pattern


def corrupted(pattern: np.ndarray, share: float, generator: np.random.Generator) -> np.ndarray:
    """With a share of its units replaced by noise, so that at 1 nothing of it is left."""
    replaced = generator.permutation(len(pattern)) < round(share * len(pattern))
    return np.where(replaced, noise(1, len(pattern), generator)[0], pattern).astype(np.float32)


def similarity(hidden: np.ndarray) -> np.ndarray:
    """Pearson correlations between hidden states (count, units); 0 for one that is uniform."""
    centred = hidden.astype(float) - hidden.mean(axis=1, keepdims=True, dtype=float)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    unit = np.divide(centred, lengths, out=np.zeros_like(centred), where=lengths > 1e-9)
    return np.clip(unit @ unit.T, -1, 1)
