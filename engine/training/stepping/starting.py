"""Drawing a run's first weights and the codes of its symbols."""

from pathlib import Path
from typing import Any

import numpy as np

from engine.files.archive import load_networks
from engine.materials.coded import Materials
from engine.materials.codes import counterparts, draw_codes, like_a_prototype, overlapping
from engine.network.network import Network
from engine.simulation.schedule import Schedule
from engine.simulation.simulation import Simulation
from engine.training.state import State, Stream


def initial_state(
    simulation: Simulation, condition: str, replication: int, cell: dict[str, Any]
) -> State:
    schedule = simulation.schedule(condition)
    settings = simulation.settings_for(condition, cell)

    def stream(kind: Stream) -> np.random.Generator:
        return kind.of(simulation.seed, replication)

    weights, limit = stream(Stream.WEIGHTS), settings.initial_weight
    networks = [Network.random(settings.sizes, limit, weights) for _ in range(2)]
    known = dict(simulation.codes)
    if simulation.start_from:
        known |= load_networks(Path(simulation.start_from), networks)

    codes, drawing = known, stream(Stream.CODES)
    if "materials" in simulation.conditions[condition]:
        # The shared materials draw first, so that they are the same in every condition.
        codes = draw_codes(Schedule(simulation.materials, ()), settings, codes, drawing)
    codes = draw_codes(schedule, settings, codes, drawing)
    if settings.overlap:
        pairs = {
            symbol: other
            for symbol, other in counterparts(schedule)
            if symbol not in known and len(codes[symbol]) == len(codes[other])
        }
        codes = overlapping(codes, pairs, settings.overlap, stream(Stream.OVERLAP))
    prototypes = stream(Stream.PROTOTYPES)
    for name, share in simulation.likeness.items():
        cues = dict.fromkeys(each[0] for each in schedule.materials[name] if each[0] not in known)
        codes = like_a_prototype(codes, list(cues), share, prototypes) if cues else codes
    materials = Materials(schedule, settings, codes, simulation.labels)
    return State(settings, materials, networks, stream(Stream.TRAINING))
