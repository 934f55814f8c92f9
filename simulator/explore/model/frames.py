"""What the window sees of a history. A frame shares nothing that training will change."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from engine import Recall, Run, Simulation
from engine.history import Branch, History, Moment
from engine.materials import whole_of
from simulator.explore.model.pathways import TRANSFER
from simulator.explore.model.time_axis import TimeAxis

_PHRASES = {"refresh": "with refreshing", "none": "without refreshing"}


def title_of(branch_name: str) -> str:
    """Return the heading for a branch: a phrase for "refresh" and "none", and else its name."""
    return _PHRASES[branch_name].capitalize() if branch_name in _PHRASES else branch_name


def material_colours(materials: Iterable[str]) -> dict[str, int]:
    """Return the number of each material's colour, by its name, counting from 0.

    A part of a material, such as its held-out examples, has the colour of the whole.
    """
    wholes = {name: whole_of(name) for name in materials}
    order = {whole: index for index, whole in enumerate(dict.fromkeys(wholes.values()))}
    return {name: order[whole] for name, whole in wholes.items()}


class Snapshot:
    """A copy of one branch at one moment, with its recall.

    Recall can take long, so given an `earlier` snapshot it reuses that one's. `recalling` is the
    run from which the recall came.
    """

    def __init__(self, branch: Branch, earlier: "Snapshot | None" = None) -> None:
        self.name, self.title = branch.name, title_of(branch.name)
        self.phrase = _PHRASES.get(branch.name, branch.name)  # the title, within a sentence
        self.moment, self.fork, self.failure = branch.moment, branch.fork, branch.failure
        self.transfers = sorted(test for test in branch.transfers.items() if test[0] <= self.moment)
        self.is_catching_up, self.is_running = branch.is_catching_up, branch.is_running
        self.run = branch.run.copy()
        self.taken_at = time.perf_counter()
        self.recalled_at: float = earlier.recalled_at if earlier else self.taken_at
        self.recalling: Run = earlier.recalling if earlier else self.run
        self.recall: Recall = earlier.recall if earlier else self.run.recall()

    @property
    def has_net_2(self) -> bool:
        """Whether the branch makes use of a NET 2."""
        return self.run.settings.method.uses_net_2 or TRANSFER.is_open(self.run)

    @property
    def borrows_contexts(self) -> bool:
        """Whether NET 2 learns from pseudopatterns that carry NET 1's contexts.

        That needs sequences, context units, and pseudopatterns for both transfer and refreshing.
        """
        settings = self.run.settings
        has_sequences = settings.sizes.context_units > 0 and not self.run.simulation.labels
        is_taught = settings.refresh == settings.transfer == "pseudopatterns"
        return has_sequences and is_taught

    def colour_of(self, material: str) -> int:
        """Return the number of a material's colour, which is the same in every view."""
        return self._colours[material]

    @cached_property
    def _colours(self) -> dict[str, int]:
        """The number of each material's colour."""
        return material_colours(self.run.materials.rows)


@dataclass(frozen=True, eq=False)
class HistoryFrame:
    """What the window shows of a history at one time: its branches, and where it stands."""

    simulation: Simulation
    branches: list[str]
    has_forks: bool
    shown: list[Snapshot]  # the selected branch, then the one beside it if there is one
    moment: Moment
    horizon: Moment
    axis: TimeAxis
    waiting: bool  # whether the selected branch waits for others to finish a stage
    finished: bool
    moving: bool

    @classmethod
    def of(cls, history: History, shown: list[Snapshot], moving: bool) -> "HistoryFrame":
        """Return the frame of a history as it now stands, with these snapshots on show."""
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
        """The snapshot of the watched branch."""
        return self.shown[0]

    @property
    def sides(self) -> list[Snapshot]:
        """The snapshots on show from left to right, in the history's order of branches."""
        return sorted(self.shown, key=lambda side: self.branches.index(side.name))

    def is_behind(self, snapshot: Snapshot) -> bool:
        """Whether a branch has yet to reach the moment that the one beside it shows."""
        stage, done = snapshot.moment
        is_outrun = any(
            stage == side.moment.stage and done < side.moment.done for side in self.shown
        )
        return snapshot.is_catching_up or (snapshot.is_running and is_outrun)

    @property
    def networks(self) -> list[tuple[Snapshot, int]]:
        """The networks to compare: each side's NET 1, and between them any NET 2 in use.

        Each is given as its branch's snapshot and its number, 1 or 2.
        """
        networks = [(side, 1) for side in self.sides]
        if dual := next((side for side in self.shown if side.has_net_2), None):
            networks.insert(1, (dual, 2))
        return networks
