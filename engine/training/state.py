"""Everything about a run that changes as it advances, which is copied and saved as one thing."""

import copy
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engine.materials.coded import Materials
from engine.measures.scores import Record
from engine.methods.lessons import Lesson
from engine.network.network import Network
from engine.simulation.base_settings import BaseSettings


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
    settings: BaseSettings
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
