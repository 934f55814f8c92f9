"""Where reverberation leads (Ans et al. 2004, sections 2.4 and 2.7). Nothing here changes a run.

A learned state is an item that a material presents as input. Distances leave the context units
out: each network has contexts of its own, which drift as it learns, while items hold still.
"""

from dataclasses import dataclass

import numpy as np

from engine.materials.coded import Materials
from engine.materials.sequences import HELD_OUT
from engine.measures.scores import Recall
from engine.network.network import Network
from engine.pseudopatterns import distances, noise

LANDED_WITHIN = 0.25  # RMS. A blank input, 0.5 everywhere, is twice as far from a binary item
NOWHERE = -1
MOST_STATES = 40
_MOST_ITEMS = 600
_SHARPNESS = 10  # the power of nearness by which a state draws a point toward it


class States:
    """The distinct inputs of the materials, or groups of them.

    Labelled examples are grouped by label, and more than `most` other items by material. `rows`
    gives each state's first association, and `codes` the mean of its items.
    """

    def __init__(self, materials: Materials, item_units: int, most: int = MOST_STATES) -> None:
        items, steps = materials.patterns.inputs[:, :item_units], materials.associations
        learned = [row for row, step in enumerate(steps) if not step.material.endswith(HELD_OUT)]
        sample = learned[:: 1 + len(learned) // _MOST_ITEMS] if materials.labels else learned
        first_row_of_item = {items[row].tobytes(): row for row in reversed(sample)}
        rows = sorted(first_row_of_item.values())[:_MOST_ITEMS]
        groups: dict[object, list[int]] = {}
        for row in rows:
            name = steps[row].material if len(rows) > most else row
            groups.setdefault(steps[row].next_item if materials.labels else name, []).append(row)
        if materials.labels:
            groups = {label: groups[label] for label in materials.labels if label in groups}
        self.rows = np.array([group[0] for group in groups.values()])
        self.labels = [
            name if isinstance(name, str) else steps[group[0]].item
            for name, group in groups.items()
        ]
        self.materials = [steps[row].material for row in self.rows]
        self.codes = np.array([items[group].mean(axis=0) for group in groups.values()])
        self._items = items[np.concatenate(list(groups.values()))]
        self._starts = np.cumsum([0, *map(len, groups.values())])[:-1]
        angles = -2 * np.pi * (np.arange(len(groups)) + 0.5) / len(groups)
        self.places = np.column_stack([np.sin(angles), np.cos(angles)])

    def distances(self, inputs: np.ndarray) -> np.ndarray:
        """Return the RMS distance from each input to each state's nearest item: (..., states)."""
        apart = distances(inputs[..., : self._items.shape[1]], self._items)
        return np.minimum.reduceat(apart, self._starts, axis=-1)

    def project(self, inputs: np.ndarray) -> np.ndarray:
        """Map inputs (..., input units) to points (..., 2) among the `places` on a circle.

        A point is the mean of the places, weighted by nearness. So an item falls on its own place,
        and what resembles them all alike falls in the middle. It does not depend on the network.
        """
        apart = self.distances(inputs).clip(min=1e-3)
        pull = (apart.min(axis=-1, keepdims=True) / apart) ** _SHARPNESS
        return pull @ self.places / pull.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class Basins:
    """Where some noise went as it reverberated, and how much of it ended at each state."""

    paths: np.ndarray  # (cycles + 1, trajectories, 2), as `States.project` places them
    landings: np.ndarray  # for each trajectory, the index of a state or NOWHERE
    shares: np.ndarray  # of the trajectories, for each state
    share_nowhere: float


def basins(
    network: Network,
    states: States,
    trajectories: int = 300,
    cycles: int = 20,
    seed: int = 0,
    noise_share: float = 0.5,
) -> Basins:
    """Follow noise as it reverberates, and count where it lands.

    The result has the `shares` that land on each state, the `share_nowhere`, and the `paths`, which
    end at the place of the state that they land on. The same seed gives the same noise.
    """
    inputs = noise(
        trajectories, network.sizes.input_units, np.random.default_rng(seed), noise_share
    )
    paths = [states.project(inputs)]
    for _ in range(cycles):
        inputs = network.respond(inputs, cycles=1).inputs
        paths.append(states.project(inputs))
    apart = states.distances(inputs)
    landings = np.where(apart.min(axis=1) < LANDED_WITHIN, apart.argmin(axis=1), NOWHERE)
    landed = landings[landings != NOWHERE]
    paths[-1][landings != NOWHERE] = states.places[landed]
    shares = np.bincount(landed, minlength=len(states.codes)) / trajectories
    return Basins(np.array(paths), landings, shares, 1 - len(landed) / trajectories)


def learned_input(recall: Recall, row: int, item_units: int) -> np.ndarray:
    """Return an association's true item, with the context that the network has there in recall."""
    pattern = recall.states.inputs[row].copy()
    pattern[:item_units] = recall.materials.patterns.inputs[row, :item_units]
    return pattern


def corrupted(pattern: np.ndarray, share: float, generator: np.random.Generator) -> np.ndarray:
    """Return the pattern with a share of its units replaced by noise. At 1 nothing is left."""
    replaced = generator.permutation(len(pattern)) < round(share * len(pattern))
    return np.where(replaced, noise(1, len(pattern), generator)[0], pattern).astype(np.float32)


def similarity(hidden: np.ndarray) -> np.ndarray:
    """Correlate each pair of hidden states (count, units). One that is uniform gets 0."""
    centred = hidden.astype(float) - hidden.mean(axis=1, keepdims=True, dtype=float)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    unit = np.divide(centred, lengths, out=np.zeros_like(centred), where=lengths > 1e-9)
    return np.clip(unit @ unit.T, -1, 1)
