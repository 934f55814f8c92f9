"""Which networks take part, and what runs them."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, TypeVar

from engine import Workers
from engine.errors import InputError
from human_exp.participants.network import DEFAULT_MAPPING, checked_mapping
from human_exp.study.allocation import derive_seed

MAX_EPOCHS, MAX_NETWORKS = 20_000, 5_000
Job = TypeVar("Job")
Made = TypeVar("Made")


@dataclass(frozen=True)
class Model:
    """Which networks take part, and how their time is matched to people's.

    Parameters
    ----------
    mapping : float
        Epochs a presentation.
    settings : mapping
        Those of the model, and `onset`. A fit holds them still, and `mapping` too if it is here.
    networks : int
        The least for each contender. A fit takes 16 times as many for its search.
    seed : int
    """

    mapping: float = DEFAULT_MAPPING
    settings: Mapping[str, Any] = field(default_factory=dict)
    networks: int = 32
    seed: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "mapping", checked_mapping(self.values["mapping"]))
        if not 2 <= self.networks <= MAX_NETWORKS:
            raise InputError(f"The number of networks must be from 2 to {MAX_NETWORKS:,}.")
        if self.seed < 0:
            raise InputError("The seed must be 0 or more.")

    @property
    def values(self) -> dict[str, Any]:
        return {"mapping": self.mapping, **self.settings}

    @property
    def of_the_engine(self) -> dict[str, Any]:
        return {k: v for k, v in self.settings.items() if k not in ("mapping", "onset")}

    def first_network(self, purpose: str) -> int:
        """The networks of different purposes are never the same."""
        return derive_seed(self.seed, purpose, "networks")

    @property
    def mappings(self) -> tuple[float, ...]:
        """The chosen one, and one to one or else the default: the two differ in what they show."""
        return self.mapping, DEFAULT_MAPPING if self.mapping == 1 else 1.0

    def description(self) -> str:
        changed = ", ".join(f"{name} = {value}" for name, value in self.settings.items())
        return f"seed {self.seed}, {changed or 'default settings'}"


def mapping_label(mapping: float) -> str:
    return f"1 presentation = {mapping:g} epoch{'s' * (mapping != 1)}"


def epochs_for(moments: Sequence[int], mapping: float) -> list[int]:
    """Round each moment to the nearest epoch. A presentation always counts for at least one."""
    return [max(math.floor(moment * mapping + 0.5), min(moment, 1)) for moment in moments]


class Runner:
    """Runs the networks of a comparison, a fit or a decision.

    Parameters
    ----------
    workers : Workers or int, optional
        By default one process per core.
    on_progress : callable
        Gets the networks done and their total.
    stop : threading.Event, optional
        Once it is set, the work raises `CancelledError`.
    spare : int
        The paper's simulation is run this many times as long as needed, and kept. It then serves
        someone who will try longer mappings next.
    """

    def __init__(
        self,
        workers: Workers | int | None = None,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
        stop: threading.Event | None = None,
        spare: int = 1,
    ) -> None:
        self.workers, self.on_progress, self.stop, self.spare = workers, on_progress, stop, spare
        self.kept: dict[str, Any] = {}  # the latest runs of each of the paper's simulations

    def map(self, function: Callable[[Job], Made], jobs: Sequence[Job]) -> list[Made]:
        """Apply the function to each job, and return the results in the order of the jobs."""
        made: dict[int, Made] = {}
        stop, given = self.stop or threading.Event(), self.workers
        with nullcontext(given) if isinstance(given, Workers) else Workers(given) as workers:
            for place, result in workers.apply(function, jobs, stop):
                made[place] = result
                self.report(len(made), len(jobs))
        if len(made) < len(jobs):
            raise CancelledError
        return [made[at] for at in range(len(jobs))]

    def report(self, done: int, total: int) -> None:
        if self.stop and self.stop.is_set():
            raise CancelledError
        self.on_progress(done, total)
