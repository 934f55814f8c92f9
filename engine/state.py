"""Everything about a run that changes as it advances, which is copied and saved as one thing."""

import copy
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.files.archive import load_networks
from engine.lessons import Lesson
from engine.materials.coded import Materials
from engine.materials.codes import counterparts, draw_codes, like_a_prototype, overlapping
from engine.measures.scores import Record
from engine.network import Network
from engine.schedule import Schedule
from engine.settings import Settings
from engine.simulation import Simulation


class Stream(IntEnum):
    """Independent random streams. None depends on the condition, so conditions are paired."""

    CODES = 0
    WEIGHTS = 1
    TRAINING = 2
    LESIONS = 3
    OVERLAP = 4
    PROTOTYPES = 5
    WATCHING = 6

    def of(self, seed: int, replication: int, *key: int) -> np.random.Generator:
        seeds = np.random.SeedSequence(seed, spawn_key=(replication, self, *key))
        return np.random.default_rng(seeds)


@dataclass
class Progress:
    """How far one phase has got."""

    updates: int = 0  # of either network
    probes: int = 0  # pseudopatterns generated in the transfer
    transferred: int = 0  # those of them that NET 2 learned
    net_2_learned: bool = False  # all that it was to, which ends the transfer early
    epochs: int = 0
    interleaved: int = 0  # pseudopatterns or rehearsed items that NET 1 learned
    learning: bool = False  # the transfer is over
    learned: bool = False
    needed: int | None = None  # epochs to meet the tolerance. Fixed phases look only for savings


@dataclass
class Spent:
    """What a run has cost, beside the updates of its lessons."""

    updates: int = 0  # that a method made by itself
    forward_passes: int = 0
    stored_values: int = 0  # the most at any time
    is_whole: bool = True  # false in a run that was saved before costs were counted


class Update(NamedTuple):
    """What the last weight update was about. The network's `activity` has the values."""

    network: int
    kind: str  # "item", or what the lesson interleaves
    association: int | None  # for a listed item, its index in `materials.associations`


@dataclass
class State:
    settings: Settings
    materials: Materials
    networks: list[Network]
    generator: np.random.Generator
    progress: list[Progress] = field(default_factory=lambda: [Progress()])
    records: list[Record] = field(default_factory=list)
    untrained: np.ndarray | None = None  # a test before the first update, as in a `Record`
    changes_made: tuple[int, ...] = ()
    lesson: Lesson | None = None
    position: int = 0  # in the lesson
    phase_is_over: bool = False  # and waits for `Run.end_phase`
    last_update: Update | None = None
    memories: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)  # by method
    begun: dict[str, int] = field(default_factory=dict)  # the last phase that each method began
    spent: Spent = field(default_factory=Spent)

    @classmethod
    def at_start(
        cls, simulation: Simulation, condition: str, replication: int, cell: dict[str, Any]
    ) -> "State":
        schedule, settings = (
            simulation.schedule(condition),
            simulation.settings_for(condition, cell),
        )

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
            cues = dict.fromkeys(
                each[0] for each in schedule.materials[name] if each[0] not in known
            )
            codes = like_a_prototype(codes, list(cues), share, prototypes) if cues else codes
        materials = Materials(schedule, settings, codes, simulation.labels)
        return cls(settings, materials, networks, stream(Stream.TRAINING))

    @property
    def unfinished_lesson(self) -> Lesson | None:
        return self.lesson if self.lesson and self.position < len(self.lesson.rows) else None

    def copy(self) -> "State":
        """What never changes in place is shared."""
        return replace(
            self,
            networks=[network.copy() for network in self.networks],
            generator=copy.deepcopy(self.generator),
            progress=[replace(each) for each in self.progress],
            records=list(self.records),
            memories=copy.deepcopy(self.memories),
            begun=dict(self.begun),
            spent=replace(self.spent),
        )
