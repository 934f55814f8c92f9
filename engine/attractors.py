"""Attractors: where reverberation takes an input (Ans et al. 2004, sections 2.4 and 2.7).

A learned state is an item that a material presents as input. Distances leave the context units
out, because each network has contexts of its own, which drift as it learns. Nothing here changes
a run.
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
_SHARPNESS = 10  # the higher, the more `project` draws a point toward the nearest state alone


class States:
    """The learned states that reverberation may end in, and a place for each on a circle.

    A state is one distinct input item. Labelled examples are grouped into one state a label, and
    more than `most` other items into one state a material.

    Parameters
    ----------
    materials : Materials
        Those of a run, as `run.materials`.
    item_units : int
        The units that code one item.
    most : int
        The most items that are each a state of their own.

    Attributes
    ----------
    labels, materials : list of str
        The name of each state, and the material that it belongs to.
    codes : ndarray, shape (states, item units)
        The mean of each state's items.
    rows : ndarray, shape (states,)
        The first association that has each state as its input.
    places : ndarray, shape (states, 2)
        Where each state is drawn, on a circle of radius 1.
    """

    def __init__(self, materials: Materials, item_units: int, most: int = MOST_STATES) -> None:
        """Group the materials' distinct input items into states, and place them on a circle."""
        items, steps = materials.patterns.inputs[:, :item_units], materials.associations
        groups = _group_rows(materials, _distinct_learned_rows(materials, items), most)
        self.rows = np.array([group[0] for group in groups.values()])
        self.labels = [name if isinstance(name, str) else steps[name].item for name in groups]
        self.materials = [steps[row].material for row in self.rows]
        self.codes = np.array([items[group].mean(axis=0) for group in groups.values()])
        self._items = items[np.concatenate(list(groups.values()))]
        self._group_starts = np.cumsum([0, *map(len, groups.values())])[:-1]
        angles = -2 * np.pi * (np.arange(len(groups)) + 0.5) / len(groups)
        self.places = np.column_stack([np.sin(angles), np.cos(angles)])

    def distances(self, inputs: np.ndarray) -> np.ndarray:
        """Return the RMS distance from each input to each state's nearest item: (..., states)."""
        to_items = distances(inputs[..., : self._items.shape[1]], self._items)
        return np.minimum.reduceat(to_items, self._group_starts, axis=-1)

    def project(self, inputs: np.ndarray) -> np.ndarray:
        """Map inputs (..., input units) to points (..., 2) among the `places` on a circle.

        A point is the mean of the places, weighted by nearness. So an item falls on its own place,
        and what resembles them all alike falls in the middle. It does not depend on the network.
        """
        to_states = self.distances(inputs).clip(min=1e-3)
        weights = (to_states.min(axis=-1, keepdims=True) / to_states) ** _SHARPNESS
        return weights @ self.places / weights.sum(axis=-1, keepdims=True)


def _distinct_learned_rows(materials: Materials, items: np.ndarray) -> list[int]:
    """Return the row of the first association that has each distinct input item.

    Held-out associations are left out. Of many labelled examples, an even sample is taken. At most
    600 rows are returned.
    """
    steps = materials.associations
    rows = [row for row, step in enumerate(steps) if not step.material.endswith(HELD_OUT)]
    if materials.labels:
        rows = rows[:: 1 + len(rows) // _MOST_ITEMS]
    first_row_of_item = {items[row].tobytes(): row for row in reversed(rows)}
    return sorted(first_row_of_item.values())[:_MOST_ITEMS]


def _group_rows(materials: Materials, rows: list[int], most: int) -> dict[str | int, list[int]]:
    """Group the rows of associations into states, and return the rows of each state.

    Labelled examples are grouped by label. Other rows are grouped by material if there are over
    `most`, and otherwise each is a group of its own. The key of a group is its label, its
    material's name or its only row.
    """
    groups: dict[str | int, list[int]] = {}
    for row in rows:
        step = materials.associations[row]
        if materials.labels:
            groups.setdefault(step.next_item, []).append(row)
        elif len(rows) > most:
            groups.setdefault(step.material, []).append(row)
        else:
            groups[row] = [row]
    if materials.labels:
        return {label: groups[label] for label in materials.labels if label in groups}
    return groups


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
    """Reverberate random inputs, and count how many end at each learned state.

    Parameters
    ----------
    network : Network
    states : States
    trajectories : int
        How many random inputs are followed.
    cycles : int
        The reverberations of each.
    seed : int
        The same seed gives the same inputs.
    noise_share : float
        The chance that a unit of a random input is on.

    Returns
    -------
    Basins
        Its `shares` are those of the inputs that end within an RMS distance of 0.25 of each state,
        and `share_nowhere` is the rest. Its `paths`, shaped (cycles + 1, trajectories, 2), are for
        drawing.
    """
    inputs = noise(
        trajectories, network.sizes.input_units, np.random.default_rng(seed), noise_share
    )
    paths = [states.project(inputs)]
    for _ in range(cycles):
        inputs = network.respond(inputs, cycles=1).inputs
        paths.append(states.project(inputs))
    to_states = states.distances(inputs)
    landings = np.where(to_states.min(axis=1) < LANDED_WITHIN, to_states.argmin(axis=1), NOWHERE)
    landed = landings[landings != NOWHERE]
    paths[-1][landings != NOWHERE] = states.places[landed]
    shares = np.bincount(landed, minlength=len(states.codes)) / trajectories
    return Basins(np.array(paths), landings, shares, 1 - len(landed) / trajectories)


def learned_input(recall: Recall, row: int, item_units: int) -> np.ndarray:
    """Return the whole input that a network has learned for the association in this `row`.

    That is the true item, followed by the context that the network had at that step of `recall`.
    """
    pattern = recall.states.inputs[row].copy()
    pattern[:item_units] = recall.materials.patterns.inputs[row, :item_units]
    return pattern


def corrupted(pattern: np.ndarray, share: float, generator: np.random.Generator) -> np.ndarray:
    """Return a copy of a pattern in which a random share of the units is replaced by noise."""
    replaced = generator.permutation(len(pattern)) < round(share * len(pattern))
    return np.where(replaced, noise(1, len(pattern), generator)[0], pattern).astype(np.float32)


def similarity(hidden: np.ndarray) -> np.ndarray:
    """Return the matrix of correlations between hidden states, given as (count, units).

    A state whose units are all equal correlates 0 with every state.
    """
    centred = hidden.astype(float) - hidden.mean(axis=1, keepdims=True, dtype=float)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    unit = np.divide(centred, lengths, out=np.zeros_like(centred), where=lengths > 1e-9)
    return np.clip(unit @ unit.T, -1, 1)
