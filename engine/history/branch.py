"""A branch: one run, with the checkpoints that let it be rewound.

A checkpoint is a copy of the run. A run is deterministic, so any point between two checkpoints is
reached exactly by training again from the earlier one.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from engine.errors import DivergenceError
from engine.history.moment import Moment, Stage
from engine.training.run import Run

_WEIGHT_CHANGES_PER_STRIDE = 50_000_000  # a few milliseconds
_MOST_CHECKPOINTS = 64
_LEAST_SPACING = 128  # pseudopatterns between two tests of NET 2


class TriedSettings(NamedTuple):
    """How `History.try_settings` made a branch, so that it can make it again with other values."""

    origin: "Branch"  # a copy of the original at the point where they part
    original: str  # its name
    settings: dict[str, Any]


@dataclass(eq=False)
class Branch:
    """One run of a `History`, with its past.

    Attributes
    ----------
    name : str
    run : Run
        It stands at the branch's present.
    fork : Moment or None
        Where it left the branch that it was made from. A condition's own branch has None.
    failure : str
        Why it stopped before the end, if it did.
    """

    name: str
    run: Run
    checkpoints: list[Run]  # in order, from the very start. Never advanced, so branches share them
    fork: Moment | None = None
    forked_at_update: int | None = None
    reached: dict[Stage, int] = field(default_factory=dict)  # the furthest `Moment.done` of each
    furthest: int = 0  # the most updates that the run has ever made
    failure: str = ""
    # Tests of NET 2 along each transfer: a column for each measure, and a row for each material.
    transfers: dict[Moment, np.ndarray] = field(default_factory=dict)
    tried: TriedSettings | None = None
    goal: Moment | None = None  # where the other branches stood when it was made

    @property
    def moment(self) -> Moment:
        """Where its run stands now."""
        return Moment.of(self.run)

    @property
    def is_running(self) -> bool:
        """Whether its run has neither finished nor failed."""
        return not (self.run.finished or self.failure)

    @property
    def is_catching_up(self) -> bool:
        """Whether it was made by `try_settings`, and has not yet reached the other branches."""
        return self.goal is not None and self.is_running and self.moment < self.goal

    @property
    def stride(self) -> int:
        """How many updates take a few milliseconds. It never advances by more at once."""
        return max(1, _WEIGHT_CHANGES_PER_STRIDE // self.run.settings.sizes.weights)

    @property
    def checkpoint_bytes(self) -> int:
        """About how many bytes a copy of the run takes: its networks, lesson and memories."""
        trainer = self.run.trainer
        arrays = [values for memory in trainer.memories.values() for values in memory.values()]
        if lesson := trainer.lesson:
            arrays += [lesson.patterns.inputs, lesson.patterns.targets]
            if lesson.anchor:
                arrays += [*lesson.anchor.centres, *lesson.anchor.stiffness]
        networks = sum(network.nbytes for network in trainer.networks)
        return networks + sum(array.nbytes for array in arrays)

    def advance(self, updates: int, limit: Moment | None = None) -> None:
        """Train the run for up to so many updates, but for at most a `stride`.

        It stops at the end of the present stage, or at `limit` within it. Along a transfer, NET 2's
        tests are added to `transfers`. If the network diverges, the branch goes back to its last
        checkpoint and notes the `failure`.
        """
        now, updates = self.moment, min(updates, self.stride)
        left = limit.done - now.done if limit and limit.stage == now.stage else updates
        try:
            if now.stage.learning:
                self.run.finish_stage(updates, epochs=left)
            else:
                self._test_net_2(now)
                self.run.finish_stage(min(updates, left, _next_test(now.done) - now.done))
                done = Moment(now.stage, self.run.progress[now.stage.phase - 1].transferred)
                self._test_net_2(done, anyway=self.moment.stage != now.stage)
        except DivergenceError as error:
            self.restore(lambda checkpoint: checkpoint.updates < self.run.updates)
            self.failure = str(error)
        self.note_progress(now.stage.phase)

    def _test_net_2(self, moment: Moment, anyway: bool = False) -> None:
        """Add NET 2's scores at this moment of a transfer to `transfers`, if a test is due.

        With `anyway` it is tested whether or not one is due.
        """
        is_due = anyway or not moment.done or _next_test(moment.done - 1) == moment.done
        if is_due and moment not in self.transfers:
            scores = self.run.transfer_scores()
            rows = self.run.materials.rows.values()
            self.transfers[moment] = np.array(
                [list(scores.summary(span).values()) for span in rows]
            )

    def restore(self, is_early_enough: Callable[[Run], bool]) -> None:
        """Put the run at the latest known point that `is_early_enough` accepts.

        That is where the run stands, or else a copy of a checkpoint, which also clears the
        `failure`. If none is accepted, the run goes back to its start.
        """
        best = next(filter(is_early_enough, reversed(self.checkpoints)), self.checkpoints[0])
        if not is_early_enough(self.run) or best.updates > self.run.updates:
            # A checkpoint from before the fork does not know of the changes that lie ahead.
            self.run, self.failure = best.copy(self.run.simulation), ""

    def note_progress(self, first_phase: int) -> None:
        """Record how far the run has got, in `furthest` and `reached`, from `first_phase` on."""
        self.furthest = max(self.furthest, self.run.updates)
        self.reached.setdefault(self.moment.stage, 0)
        for phase, progress in enumerate(self.run.progress[first_phase - 1 :], first_phase):
            for learning, done in (False, progress.transferred), (True, progress.epochs):
                if done > self.reached.get(Stage(phase, learning), 0):
                    self.reached[Stage(phase, learning)] = done

    def update_checkpoints(self, budget: int) -> None:
        """Add a copy of the run to the checkpoints, if one is due.

        They are then thinned out to fit a `budget` of bytes.
        """
        room = min(max(1, budget // self.checkpoint_bytes), _MOST_CHECKPOINTS)
        spacing = max(self.stride, self.run.updates // room)
        if room > 1 and self.run.updates >= self.checkpoints[-1].updates + spacing:
            self.checkpoints.append(self.run.copy())
        self.checkpoints = thinned(self.checkpoints, room)


def _next_test(transferred: int) -> int:
    """Return the count of transferred pseudopatterns at which NET 2 is next tested.

    Tests are close together at first, where it learns the most.
    """
    spacing = max(_LEAST_SPACING, 1 << max(0, transferred.bit_length() - 3))
    return (transferred // spacing + 1) * spacing


def thinned(checkpoints: list[Run], room: int) -> list[Run]:
    """Return at most `room` of the checkpoints, as evenly spaced as possible.

    The first is always kept, and the last if there is room for two.
    """
    kept = list(checkpoints)
    while len(kept) > max(room, 2):
        times = [run.updates for run in kept]
        del kept[min(range(1, len(kept) - 1), key=lambda at: times[at + 1] - times[at - 1])]
    return kept[:room]
