"""A history: one run of each condition, side by side, and the branches made from them by hand."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from engine.errors import InputError
from engine.files.archive import Arrays
from engine.history.branch import Branch, TriedSettings
from engine.history.moment import END, Moment
from engine.simulation.checks import SettingsInUse
from engine.simulation.schedule import Lesion
from engine.simulation.simulation import Simulation
from engine.training.run import Run

MAX_CONDITIONS = 8
MAX_BRANCHES = 12
MEMORY_BYTES = 96 * 2**20
_TRANSFER_STEP = 100  # pseudopatterns that stand for an epoch


class History:
    """One replication of each condition, which can be rewound and branched.

    The branches keep pace: each begins a stage only when all have finished the one before.

    Parameters
    ----------
    simulation : Simulation
        Of a sweep it takes one cell, that of the defaults if it can.
    memory : int
        The most bytes of checkpoints, beyond each branch's start.
    branches : list of Branch, optional
        To go on from, instead of starting afresh.
    replication : int
        Counted from 1. It decides the items' codes and the initial weights.
    cell : mapping, optional
        The values of the swept settings.
    first : str, optional
        The condition to select, which plays even if there are more than `MAX_CONDITIONS`.

    Attributes
    ----------
    branches : list of Branch
    selected : Branch
        The one that `fork` starts from.
    notes, attached : dict
        Plain data and arrays that are saved along with it. The window keeps replications there.

    Examples
    --------
    >>> from engine.history import END, History, Moment
    >>> history = History(engine.Simulation.create(materials={"A": "abc", "B": "def"}))
    >>> history.go_to(Moment.epoch(phase=2, epoch=10))
    >>> history.fork("fewer", pseudopatterns=1).name
    'fewer'
    >>> history.go_to(END)
    >>> list(history.as_simulation().conditions)
    ['refresh', 'none', 'fewer']
    """

    def __init__(
        self,
        simulation: Simulation,
        memory: int = MEMORY_BYTES,
        branches: list[Branch] | None = None,
        replication: int = 1,
        cell: Mapping[str, Any] | None = None,
        first: str | None = None,
    ) -> None:
        """Start a branch for each of the first `MAX_CONDITIONS` conditions, or take `branches`."""
        self.simulation, self.memory, self.replication = simulation, memory, replication
        self.attached: Arrays = {}
        self.notes: dict[str, Any] = {}
        defaults = simulation.plugins.defaults.as_dict() | simulation.settings
        self.cell = {
            name: defaults[name] if defaults[name] in values else values[0]
            for name, values in simulation.sweep.items()
        } | dict(cell or {})
        names = list(simulation.conditions)[:MAX_CONDITIONS]
        if first is not None and first not in names:
            names[-1] = first
        self.branches = branches or [
            self._new_branch(simulation, name, self.cell) for name in names
        ]
        self.selected = next(
            (branch for branch in self.branches if branch.name == first), self.branches[0]
        )

    def _new_branch(self, simulation: Simulation, condition: str, cell: dict[str, Any]) -> Branch:
        """Return a branch at the start of a condition's run. Its tests are always recorded."""
        # Recording never changes a run, and one that is watched needs its curves.
        every = simulation.settings_for(condition, cell).record_every or 1
        run = Run(simulation, condition, self.replication, cell | {"record_every": every})
        return Branch(condition, run, [run.copy()])

    def __repr__(self) -> str:
        names = ", ".join(branch.name for branch in self.branches)
        return f"<History of {self.simulation.name}: {names}>"

    # Where it stands

    @property
    def finished(self) -> bool:
        """Whether no branch is still running."""
        return not any(branch.is_running for branch in self.branches)

    @property
    def leader(self) -> Branch:
        """The branch that sets the pace: the running one that is at the earliest stage.

        Among equals, and once all have finished, it is the selected one.
        """
        running = [branch for branch in (self.selected, *self.branches) if branch.is_running]
        return min(running, key=lambda branch: branch.moment.stage, default=self.selected)

    @property
    def moment(self) -> Moment:
        """Where the `leader` stands."""
        return self.leader.moment

    @property
    def horizon(self) -> Moment:
        """The latest moment that any branch has ever reached, even if it was rewound since."""
        reached = (Moment(*end) for branch in self.branches for end in branch.reached.items())
        return max(reached, default=self.moment)

    def next_epoch(self) -> Moment:
        """Return the moment one epoch ahead or, in a transfer, the next 100th pseudopattern."""
        stage, done = self.moment
        step = 1 if stage.learning else _TRANSFER_STEP
        return Moment(stage, (done // step + 1) * step)

    # Moving

    def advance(self, updates: int) -> int:
        """Advance the `leader` by up to so many updates, and let the other branches keep pace.

        One call does only a few milliseconds of work for each branch, and stays within a stage.
        Returns the updates that the leader made, which is 0 once all have finished.
        """
        leader = self.leader
        if not leader.is_running:
            return 0
        stage, before = leader.moment.stage, leader.run.updates
        self._advance(leader, updates, None)
        progress = leader.run.progress[min(stage.phase, leader.run.phase) - 1]
        goal = Moment(stage, progress.epochs if stage.learning else progress.transferred)
        for branch in self.branches:
            if branch is leader or not branch.is_running:
                continue
            if branch.moment < goal:
                self._advance(branch, branch.stride, goal)
            # Runs that have been the same so far stay the same within an epoch too.
            gap = leader.run.updates - branch.run.updates
            if gap > 0 and branch.moment == leader.moment and _learn_alike(leader.run, branch.run):
                self._advance(branch, gap, None)
        return max(0, leader.run.updates - before)

    def go_to(self, moment: Moment) -> None:
        """Take every branch back or forward to a moment.

        Parameters
        ----------
        moment : Moment
            Such as `Moment.epoch(2, 50)`, `START` or `END`. A branch that has no such moment stops
            at its next one.
        """
        for _ in self.travel(moment):
            pass

    def go_to_update(self, update: int) -> None:
        """Go to just after one weight update of the selected branch. The others follow.

        Parameters
        ----------
        update : int
            Counted from the start of the run.
        """
        for _ in self.travel_to_update(update):
            pass

    def travel(self, moment: Moment) -> Iterator[None]:
        """Take every branch back or forward to a moment, as a generator that must be run through.

        It yields after every few milliseconds of work, so that a window can stay responsive.
        """
        return self._travel(self.branches, moment)

    def travel_to_update(self, update: int) -> Iterator[None]:
        """Take the selected branch to just after an update, and the others to the same moment.

        It is a generator, which yields after every few milliseconds of work.
        """
        branch = self.selected
        branch.goal = None
        branch.restore(lambda run: run.updates <= update)
        while branch.is_running and branch.run.updates < update:
            self._advance(branch, update - branch.run.updates, None)
            yield
        yield from self._travel(
            [other for other in self.branches if other is not branch], branch.moment
        )

    def catch_up(self) -> Iterator[None]:
        """Train the branches that `try_settings` made until they stand where the others do.

        It is a generator, which yields after every few milliseconds of work.
        """
        for branch in self.branches:
            while branch.is_catching_up:
                self._advance(branch, branch.stride, branch.goal)
                yield
            branch.goal = None

    def _travel(self, branches: list[Branch], moment: Moment) -> Iterator[None]:
        """Take these branches back or forward to a moment, and yield after every stride of work.

        The branch that is furthest behind always goes next.
        """
        for branch in branches:
            branch.goal = None
            branch.restore(lambda run: Moment.of(run) < moment)
        while behind := [
            branch for branch in branches if branch.is_running and branch.moment < moment
        ]:
            last = min(behind, key=lambda branch: branch.moment)
            self._advance(last, last.stride, moment)
            yield

    def _advance(self, branch: Branch, updates: int, limit: Moment | None) -> None:
        """Train a branch for up to so many updates, not past `limit`, and keep checkpoints."""
        branch.advance(updates, limit)
        branch.update_checkpoints(self.memory // len(self.branches))

    # Branching

    def fork(self, name: str = "", lesion: Lesion | None = None, **settings: Any) -> Branch:
        """Make and select a branch that shares the selected one's past, and differs from now on.

        If the selected branch is itself a fork that has not yet moved, the new one replaces it.
        Refuses a setting that has no effect or cannot change during a run, and more than
        `MAX_BRANCHES`.

        Parameters
        ----------
        name : str, optional
            By default it describes the difference.
        lesion : Lesion, optional
        **settings
            New values.

        Returns
        -------
        Branch
        """
        parent = self.selected
        is_fresh = parent.forked_at_update == parent.run.updates == parent.furthest
        name = name or _default_name(lesion, settings)
        branch = self._forked(parent, lesion, settings)
        if is_fresh:
            return self._add(branch, f"{parent.name}, {name}", instead_of=parent)
        return self._add(branch, name)

    def try_settings(self, **settings: Any) -> Branch:
        """Add, select and return a branch that has other settings than the selected one.

        It parts from the original at the present. It starts afresh instead if a setting cannot
        change during a run, or if the run has not begun or has ended. Call `catch_up` next, to
        bring it to where the others stand.

        If the selected branch was itself made in this way, it is replaced by one from the same
        point, so one can try value after value. Refuses a setting that has no effect, and more than
        `MAX_BRANCHES`.
        """
        selected = self.selected
        others = [branch for branch in self.branches if branch is not selected]
        present = END if self.finished else self.moment
        if selected.is_catching_up and selected.goal:
            present = selected.goal
        tried = selected.tried
        if tried is None or selected.run.updates < (selected.forked_at_update or 0):
            copy = replace(
                selected, run=selected.run.copy(), checkpoints=list(selected.checkpoints)
            )
            copy.tried = None
            tried = TriedSettings(copy, tried.original if tried else selected.name, {})
        tried = tried._replace(settings=tried.settings | settings)
        origin, declared = tried.origin, selected.run.settings.declarations
        # A setting that another has put out of use is dropped, but not the one asked for now.
        typed = origin.run.settings.typed
        values = {name: typed(name, value) for name, value in tried.settings.items()}
        in_use = SettingsInUse.at_present(origin.run, values)
        values = {
            name: value for name, value in values.items() if name in settings or in_use.acts(name)
        }
        is_under_way = origin.run.updates > 0 and origin.is_running
        if is_under_way and not any(declared[name].fixed for name in values):
            branch = self._forked(origin, None, values)
        else:
            branch = self._started_again(origin.run, values)
        branch.tried, branch.goal = tried._replace(settings=values), present
        name = ", ".join(
            _setting_in_words(declared[key].label, value) for key, value in values.items()
        )
        is_replaced = selected.tried is not None and bool(others)
        return self._add(branch, name, instead_of=selected if is_replaced else None)

    def _forked(self, parent: Branch, lesion: Lesion | None, settings: dict[str, Any]) -> Branch:
        """Return an unnamed copy of a branch, with a lesion or new settings from its present on."""
        run = self._without_future_changes(parent.run)
        run.change(lesion, **settings)
        past = [copy for copy in parent.checkpoints if copy.updates < run.updates]
        branch = Branch("", run, [*past, run.copy()], Moment.of(run), run.updates)
        branch.transfers = {
            at: scores for at, scores in parent.transfers.items() if at <= branch.moment
        }
        branch.note_progress(1)
        return branch

    def _started_again(self, run: Run, settings: dict[str, Any]) -> Branch:
        """Return a new branch at the start of a run's condition, with these settings.

        It also starts with the settings that were changed by hand in the run so far. Refuses a
        setting that has no effect in the branch.
        """
        condition, scheduled = run.condition, self.simulation.changes
        own = dict(run.simulation.conditions[condition])
        for change in self._without_future_changes(run).simulation.changes[len(scheduled) :]:
            own |= change.settings
        simulation = self.simulation.replace_unchecked(
            settings=self.simulation.settings | self.cell,
            sweep={},
            conditions=self.simulation.conditions | {condition: own | settings},
        )
        in_use = SettingsInUse(simulation, condition)
        for name in settings:
            if not in_use.acts(name):
                raise InputError(f"{name} has no effect in this branch.")
        branch = self._new_branch(simulation, condition, {})
        branch.fork, branch.forked_at_update = branch.moment, 0
        return branch

    def _add(self, branch: Branch, name: str, instead_of: Branch | None = None) -> Branch:
        """Add a branch under a unique name, select it and return it. It may replace another.

        Refuses to go beyond `MAX_BRANCHES`.
        """
        if instead_of:
            self.branches.remove(instead_of)
        elif len(self.branches) >= MAX_BRANCHES:
            raise InputError(f"There are {MAX_BRANCHES} branches, the limit. Remove one first.")
        branch.name, self.selected = self._unique_name(name), branch
        self.branches.append(branch)
        for other in self.branches:
            other.update_checkpoints(self.memory // len(self.branches))
        return branch

    def remove(self, branch: Branch) -> None:
        """Remove a branch. Refuses to remove the only one.

        If it was selected, the first branch is selected instead.
        """
        if len(self.branches) == 1:
            raise InputError("The last branch cannot be removed.")
        self.branches.remove(branch)
        if branch is self.selected:
            self.selected = self.branches[0]

    def restarted(self, seed: int, **settings: Any) -> "History":
        """Return a new history of the same simulation, from another seed and with these settings.

        A setting that the selected condition sets itself is changed for that condition alone. If
        that condition sets a swept setting, the sweep is dropped and this cell's values are kept.
        """
        name = self.selected.run.condition
        conditions = self.selected.run.simulation.conditions
        own = {key: settings.pop(key) for key in conditions[name] if key in settings}
        changed = conditions | {name: conditions[name] | own}
        simulation = self.simulation
        if any(key in simulation.sweep for key in changed[name]):
            simulation = simulation.replace_unchecked(
                settings=simulation.settings | self.cell, sweep={}
            )
        simulation = simulation.replace_unchecked(conditions=changed).replace(seed=seed)
        simulation = simulation.with_settings(**settings)
        cell = {key: value for key, value in self.cell.items() if key in simulation.sweep}
        return History(simulation, self.memory, None, self.replication, cell)

    def as_simulation(self) -> Simulation:
        """Turn the branches into a simulation, so that they can be replicated.

        Returns
        -------
        Simulation
            Each branch is a condition, and what was changed by hand is a scheduled change.
        """
        conditions, changes = {}, []
        for branch in self.branches:
            run = branch.run
            conditions[branch.name] = run.simulation.conditions[run.condition]
            changes += [
                change.model_copy(update={"condition": branch.name})
                for change in run.simulation.changes_for(run.condition)
            ]
        return self.simulation.replace_unchecked(
            settings=self.simulation.settings | self.cell,
            sweep={},
            replications=self.replication,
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

    def _unique_name(self, name: str) -> str:
        """Return the name or, if a branch already has it, the name with a number such as (2)."""
        taken = {branch.name for branch in self.branches}
        numbered = (name if number == 1 else f"{name} ({number})" for number in count(1))
        return next(candidate for candidate in numbered if candidate not in taken)


def _learn_alike(first: Run, second: Run) -> bool:
    """Whether two runs have equally long epochs, because they are in the same first phase.

    It is false once the first run has learned anything before its present phase.
    """
    if first.schedule.has_past(first.phase):
        return False
    is_same_phase = first.schedule.phases[0] == second.schedule.phases[0]
    return is_same_phase and first.materials.rows == second.materials.rows


def _setting_in_words(label: str, value: Any) -> str:
    """Put a setting into words for a branch's name, as in "Momentum 0.9" or "Shuffle: yes"."""
    if isinstance(value, bool):
        value = "yes" if value else "no"
    return f"{label}: {value}" if isinstance(value, str) else f"{label} {value}"


def _default_name(lesion: Lesion | None, settings: dict[str, Any]) -> str:
    """Name a fork by its lesion and its settings, or "copy" if it has neither."""
    parts = [f"{name} {value}" for name, value in settings.items()]
    if lesion:
        parts.insert(0, f"lesion of NET {lesion.network}")
    return ", ".join(parts) or "copy"
