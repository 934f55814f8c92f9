"""What the window sees of a history. A frame shares nothing that training will change."""

from dataclasses import dataclass
from functools import cached_property

from engine.history import Branch, History, Moment
from engine.measures.scores import Curves
from engine.simulation import Simulation
from simulator.explore.model.time_axis import TimeAxis

_PHRASES = {"refresh": "with refreshing", "none": "without refreshing"}


def title_of(branch_name: str) -> str:
    return _PHRASES[branch_name].capitalize() if branch_name in _PHRASES else branch_name


class Snapshot:
    """One branch at one moment."""

    def __init__(self, branch: Branch) -> None:
        self.name, self.title = branch.name, title_of(branch.name)
        self.phrase = _PHRASES.get(branch.name, branch.name)  # the title, within a sentence
        self.moment, self.fork, self.failure = branch.moment, branch.fork, branch.failure
        self.run = branch.run.copy()
        self.recall = self.run.recall()

    @cached_property
    def curves(self) -> Curves:
        return self.run.curves()

    def colour_of(self, material: str) -> int:
        """A material has the same colour in every view."""
        return self._colours[material]

    @cached_property
    def _colours(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.run.materials.rows)}


@dataclass(frozen=True, eq=False)
class Frame:
    simulation: Simulation
    branches: list[str]
    has_forks: bool
    shown: list[Snapshot]  # the selected branch, then the one beside it if there is one
    moment: Moment
    horizon: Moment
    axis: TimeAxis
    waiting: bool  # the selected branch, for others to finish a stage
    finished: bool
    moving: bool

    @classmethod
    def of(cls, history: History, shown: list[Snapshot], moving: bool) -> "Frame":
        return cls(
            history.simulation,
            [branch.name for branch in history.branches],
            any(branch.fork for branch in history.branches),
            shown,
            history.moment,
            history.horizon,
            TimeAxis(history),
            history.leader is not history.selected,
            history.finished,
            moving,
        )

    @property
    def selected(self) -> Snapshot:
        return self.shown[0]

    @property
    def networks(self) -> list[tuple[Snapshot, int]]:
        """Those worth comparing: the selected branch's two, and NET 1 of the one beside it."""
        return [(self.selected, 1), (self.selected, 2), *((each, 1) for each in self.shown[1:])]
