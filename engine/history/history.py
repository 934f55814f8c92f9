"""A simulation's conditions from one seed, and the branches made from them by hand."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from engine.errors import InputError
from engine.history.branch import Branch
from engine.history.moment import Moment
from engine.simulation.schedule import Lesion
from engine.simulation.simulation import Simulation
from engine.training.run import Run

MAX_CONDITIONS = 8
MAX_BRANCHES = 12
MEMORY_BYTES = 96 * 2**20
_TRANSFER_STEP = 100  # pseudopatterns that stand for an epoch


class History:
    """The first replication of each condition, which can be rewound and branched.

    The branches keep pace: each begins a stage only when all have finished the one before.

    Parameters
    ----------
    simulation : Simulation
        Of a sweep it takes one cell, that of the defaults if it can.
    memory : int
        The most bytes of checkpoints, beyond each branch's start.
    branches : list of Branch, optional
        To go on from, instead of starting afresh.
    """

    def __init__(
        self,
        simulation: Simulation,
        memory: int = MEMORY_BYTES,
        branches: list[Branch] | None = None,
    ) -> None:
        self.simulation, self.memory = simulation, memory
        defaults = simulation.plugins.defaults.as_dict() | simulation.settings
        self.cell = {
            name: defaults[name] if defaults[name] in values else values[0]
            for name, values in simulation.sweep.items()
        }
        self.branches = branches or [
            self._start(name) for name in list(simulation.conditions)[:MAX_CONDITIONS]
        ]
        self.selected = self.branches[0]

    def _start(self, condition: str) -> Branch:
        # Recording never changes a run, and one that is watched needs its curves.
        every = self.simulation.settings_for(condition, self.cell).record_every or 1
        run = Run(self.simulation, condition, cell=self.cell | {"record_every": every})
        return Branch(condition, run, [run.copy()])

    def __repr__(self) -> str:
        names = ", ".join(branch.name for branch in self.branches)
        return f"<History of {self.simulation.name}: {names}>"

    # Where it stands

    @property
    def finished(self) -> bool:
        return not any(branch.is_running for branch in self.branches)

    @property
    def leader(self) -> Branch:
        """The branch that sets the pace: the selected one, unless it must wait for another."""
        running = [branch for branch in (self.selected, *self.branches) if branch.is_running]
        return min(running, key=lambda branch: branch.moment.stage, default=self.selected)

    @property
    def moment(self) -> Moment:
        return self.leader.moment

    @property
    def horizon(self) -> Moment:
        """The furthest that any branch has been."""
        reached = (Moment(*end) for branch in self.branches for end in branch.reached.items())
        return max(reached, default=self.moment)

    def next_epoch(self) -> Moment:
        stage, done = self.moment
        step = 1 if stage.learning else _TRANSFER_STEP
        return Moment(stage, (done // step + 1) * step)

    # Moving

    def advance(self, updates: int) -> int:
        """Advance the leader by up to so many updates, as the others follow. Returns its own."""
        leader = self.leader
        if not leader.is_running:
            return 0
        stage, before = leader.moment.stage, leader.run.updates
        self._advance(leader, updates, None)
        progress = leader.run.progress[min(stage.phase, leader.run.phase) - 1]
        goal = Moment(stage, progress.epochs if stage.learning else progress.transferred)
        for branch in self.branches:
            if branch is not leader and branch.is_running and branch.moment < goal:
                self._advance(branch, branch.stride, goal)
        return max(0, leader.run.updates - before)

    def go_to(self, moment: Moment) -> None:
        """Go back or forward to a `Moment`, `START` or `END`.

        A branch that has no such moment stops at its next one.
        """
        for _ in self.travel(moment):
            pass

    def go_to_update(self, update: int) -> None:
        """Go to just after this update of the selected branch, counted from the start."""
        for _ in self.travel_to_update(update):
            pass

    def travel(self, moment: Moment) -> Iterator[None]:
        """`go_to` in short strides, between which the history can be watched or left."""
        return self._travel(self.branches, moment)

    def travel_to_update(self, update: int) -> Iterator[None]:
        branch = self.selected
        branch.restore(lambda run: run.updates <= update)
        while branch.is_running and branch.run.updates < update:
            self._advance(branch, update - branch.run.updates, None)
            yield
        yield from self._travel([b for b in self.branches if b is not branch], branch.moment)

    def _travel(self, branches: list[Branch], moment: Moment) -> Iterator[None]:
        for branch in branches:
            branch.restore(lambda run: Moment.of(run) < moment)
        while behind := [b for b in branches if b.is_running and b.moment < moment]:
            last = min(behind, key=lambda branch: branch.moment)
            self._advance(last, last.stride, moment)
            yield

    def _advance(self, branch: Branch, updates: int, limit: Moment | None) -> None:
        branch.advance(updates, limit)
        branch.remember(self.memory // len(self.branches))

    # Branching

    def fork(self, name: str = "", lesion: Lesion | None = None, **settings: Any) -> Branch:
        """Select a new branch: the selected one's past, then a lesion or other settings.

        A branch that has not moved since it was made takes the further change itself.
        """
        parent = self.selected
        run = self._without_future_changes(parent.run)
        is_fresh = parent.forked_at_update == run.updates == parent.furthest
        if not is_fresh and len(self.branches) >= MAX_BRANCHES:
            raise InputError(f"There are {MAX_BRANCHES} branches, the limit. Remove one first.")
        run.change(lesion, **settings)

        name = name or _described(lesion, settings)
        name = self._unique(f"{parent.name}, {name}" if is_fresh else name)
        past = [copy for copy in parent.checkpoints if copy.updates < run.updates]
        branch = Branch(name, run, [*past, run.copy()], Moment.of(run), run.updates)
        branch.transfers = {
            at: scores for at, scores in parent.transfers.items() if at <= branch.moment
        }
        branch.note_progress(1)
        if is_fresh:
            self.branches.remove(parent)
        self.branches.append(branch)
        self.selected = branch
        for other in self.branches:
            other.remember(self.memory // len(self.branches))
        return branch

    def remove(self, branch: Branch) -> None:
        if len(self.branches) == 1:
            raise InputError("The last branch cannot be removed.")
        self.branches.remove(branch)
        if branch is self.selected:
            self.selected = self.branches[0]

    def restarted(self, seed: int, **settings: Any) -> "History":
        """Return a new history. What the selected condition sets itself changes for it alone."""
        conditions, name = self.simulation.conditions, self.selected.run.condition
        own = {key: settings.pop(key) for key in conditions[name] if key in settings}
        changed = conditions | {name: conditions[name] | own}
        simulation = self.simulation.replace(seed=seed, conditions=changed)
        return History(simulation.with_settings(**settings), self.memory)

    def as_simulation(self) -> Simulation:
        """Return a simulation with each branch as a condition, which runs to the same end."""
        conditions, changes = {}, []
        for branch in self.branches:
            run = branch.run
            conditions[branch.name] = self.simulation.conditions[run.condition]
            changes += [
                change.model_copy(update={"condition": branch.name})
                for change in run.simulation.changes_for(run.condition)
            ]
        return self.simulation.replace_unchecked(
            settings=self.simulation.settings | self.cell,
            sweep={},
            replications=1,
            conditions=conditions,
            changes=changes,
        )

    def _without_future_changes(self, run: Run) -> Run:
        """Copy a run without the changes made by hand that lie ahead. Scheduled ones stay."""
        scheduled, progress = self.simulation.changes, run.progress[-1]
        now = run.phase, progress.updates, progress.epochs
        by_hand = run.simulation.changes[len(scheduled) :]
        past = [change for change in by_hand if (change.phase, change.update, change.epoch) <= now]
        return run.copy(run.simulation.replace_unchecked(changes=(*scheduled, *past)))

    def _unique(self, name: str) -> str:
        taken = {branch.name for branch in self.branches}
        numbered = (name if number == 1 else f"{name} ({number})" for number in count(1))
        return next(candidate for candidate in numbered if candidate not in taken)


def _described(lesion: Lesion | None, settings: dict[str, Any]) -> str:
    parts = [f"{name} {value}" for name, value in settings.items()]
    return ", ".join([f"lesion of NET {lesion.network}", *parts] if lesion else parts) or "copy"
