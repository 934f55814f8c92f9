"""The start of a run: its random streams, its first weights, and the codes of its symbols."""

from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np

from engine.materials.coded import Materials
from engine.materials.codes import Codes, counterparts, draw_codes, like_a_prototype, overlapping
from engine.network.network import Network
from engine.simulation.settings import Settings
from engine.simulation.simulation import Simulation
from engine.training.saved_networks import load_networks
from engine.training.trainer import Trainer


class Stream(IntEnum):
    """Independent random streams. None depends on the condition, so conditions are paired."""

    CODES = 0
    WEIGHTS = 1
    TRAINING = 2
    LESIONS = 3
    OVERLAP = 4
    PROTOTYPES = 5
    WATCHING = 6

    def generator(self, seed: int, replication: int, *key: int) -> np.random.Generator:
        """Return a new generator for this stream of one replication. `key` picks a sub-stream."""
        seeds = np.random.SeedSequence(seed, spawn_key=(replication, self, *key))
        return np.random.default_rng(seeds)


def new_trainer(
    simulation: Simulation,
    condition: str,
    replication: int,
    cell: Mapping[str, Any] | None = None,
) -> Trainer:
    """Make a trainer with a condition's settings and materials, before its first phase.

    Parameters
    ----------
    simulation : Simulation
    condition : str
    replication : int
        With the simulation's seed, it decides the codes, the initial weights and the noise.
    cell : mapping, optional
        The values of swept settings.

    Returns
    -------
    Trainer

    Examples
    --------
    >>> simulation = engine.Simulation.create(materials={"A": "a b c", "B": "d e f"})
    >>> trainer = engine.new_trainer(simulation, "refresh", replication=1)
    >>> trainer.begin_phase(engine.Phase(learn="A"))
    >>> trainer.present("A", sequence=0, epochs=50)
    >>> distances, context = trainer.answer("a", "A", context=None)
    >>> trainer.materials.answers[distances.argmin()]
    'b'
    """
    settings = simulation.settings_for(condition, cell)
    generator = Stream.WEIGHTS.generator(simulation.seed, replication)
    networks = [Network.random(settings.sizes, settings.initial_weight, generator) for _ in (1, 2)]
    known = dict(simulation.codes)
    if simulation.start_from:
        known |= load_networks(Path(simulation.start_from), networks)
    codes = _draw_all_codes(simulation, condition, replication, settings, known)
    return Trainer(
        settings,
        coded_materials(simulation, condition, settings, codes),
        networks,
        Stream.TRAINING.generator(simulation.seed, replication),
        simulation.schedule(condition).starts_trained,
    )


def coded_materials(
    simulation: Simulation, condition: str, settings: Settings, codes: Codes
) -> Materials:
    """Return a condition's materials, with each symbol replaced by its code."""
    schedule, sizes, tag_units = simulation.schedule(condition), settings.sizes, settings.tag_units
    return Materials(
        schedule.materials, schedule.grammars, sizes, tag_units, codes, simulation.labels
    )


def _draw_all_codes(
    simulation: Simulation, condition: str, replication: int, settings: Settings, known: Codes
) -> Codes:
    """Return the `known` codes, and a random one for each other symbol of a condition.

    The random ones are made as alike as the setting `overlap` and the key `likeness` ask.
    """
    schedule, seed, codes = simulation.schedule(condition), simulation.seed, known
    widths = settings.sizes, settings.tag_units
    generator = Stream.CODES.generator(seed, replication)
    if "materials" in simulation.conditions[condition]:
        # The shared materials draw first, so that they are the same in every condition.
        codes = draw_codes(simulation.materials, (), *widths, codes, generator)
    codes = draw_codes(schedule.materials, schedule.grammars.values(), *widths, codes, generator)
    if settings.overlap:
        pairs = {
            symbol: other
            for symbol, other in counterparts(schedule.materials)
            if symbol not in known and len(codes[symbol]) == len(codes[other])
        }
        generator = Stream.OVERLAP.generator(seed, replication)
        codes = overlapping(codes, pairs, settings.overlap, generator)
    if simulation.likeness:
        generator = Stream.PROTOTYPES.generator(seed, replication)
        for name, share in simulation.likeness.items():
            cues = dict.fromkeys(cue for cue, *_ in schedule.materials[name] if cue not in known)
            if cues:
                codes = like_a_prototype(codes, list(cues), share, generator)
    return codes
