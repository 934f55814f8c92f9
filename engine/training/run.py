"""One replication of one condition, which can be advanced by any amount."""

import copy
import sys
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from engine.measures.scores import Curves, Recall, Scores
from engine.methods.pseudopatterns import PseudopatternTransfer, transferring
from engine.network.arrays import Response
from engine.network.kernels.layout import COUNTS, NEAREST_CODE
from engine.pseudopatterns import generate
from engine.simulation import usage
from engine.simulation.schedule import Change, Lesion
from engine.simulation.simulation import Simulation
from engine.training.state import Progress, State, Stream
from engine.training.stepping import changes, examining, planning, teaching
from engine.training.stepping.standing import Standing
from engine.training.stepping.starting import initial_state

_NO_LIMIT = sys.maxsize


class Cost(NamedTuple):
    """What learning has taken so far. Tests of recall are not counted."""

    updates: int  # of the weights of either network
    forward_passes: int | None  # one for each update, and those that the method needed
    stored_values: int | None  # the most numbers that the method has kept, beside NET 1


class Run(Standing):
    """One replication of one condition.

    On one machine, it depends on the seed and the replication alone.

    Parameters
    ----------
    simulation : Simulation
    condition : str, optional
        By default the first.
    replication : int
        Counted from 1. It decides the items' codes and the initial weights.
    cell : mapping, optional
        The values of swept settings.
    state : State, optional
        To go on from, instead of starting afresh.
    """

    def __init__(
        self,
        simulation: Simulation,
        condition: str | None = None,
        replication: int = 1,
        cell: Mapping[str, Any] | None = None,
        *,
        state: State | None = None,
    ) -> None:
        self.simulation = simulation
        self.condition = next(iter(simulation.conditions)) if condition is None else condition
        self.replication = replication
        self.cell = dict(cell or {})
        self.schedule = simulation.schedule(self.condition)
        self.state = state or initial_state(simulation, self.condition, replication, self.cell)
        if state is None:
            self.state.untrained = examining.scores(self)

    def __repr__(self) -> str:
        where = self.stage if self.finished else f"phase {self.phase}, {self.stage}"
        who = f"{self.simulation.name}, {self.condition}, replication {self.replication}"
        return f"<Run of {who}: {where} after {self.updates:,} updates>"

    # Where the run stands

    @property
    def stage(self) -> Literal["transfer", "learning", "finished"]:
        """What the next update belongs to. Sleep counts as learning."""
        if self.finished:
            return "finished"
        return "transfer" if planning.is_transferring(self) else "learning"

    @property
    def updates(self) -> int:
        """The weight updates that either network has made so far."""
        return sum(each.updates for each in self.progress)

    @property
    def cost(self) -> Cost:
        """The `updates`, `forward_passes` and `stored_values` that learning has taken so far."""
        spent = self.state.spent
        if not spent.is_whole:
            return Cost(self.updates, None, None)
        return Cost(self.updates + spent.updates, spent.forward_passes, spent.stored_values)

    # Advancing

    def advance(self, updates: int) -> None:
        """Make so many weight updates, or as many as are left."""
        while updates > 0 and not self.finished:
            updates -= self._work(updates)

    def finish_epoch(self) -> None:
        """Go to the end of the epoch or, in a transfer, of the next few hundred pseudopatterns."""
        if not self.finished:
            self._work(epochs=1)

    def finish_stage(self, updates: int = _NO_LIMIT, epochs: int = _NO_LIMIT) -> None:
        """Go to the end of this phase's transfer or of its learning, or to a nearer limit."""
        start, progress = (self.phase, self.stage), self.progress[-1]
        last_epoch = progress.epochs + epochs
        while not self.finished and (self.phase, self.stage) == start:
            if updates <= 0 or progress.epochs >= last_epoch:
                return
            updates -= self._work(updates, last_epoch - progress.epochs)

    def finish(self) -> "Run":
        """Go to the end of the last phase. Returns the run itself."""
        while not self.finished:
            self._work()
        return self

    def approach(self, epoch: int, updates: int, only_transfer: bool = False) -> bool:
        """Make up to so many updates toward an epoch of this phase. Returns whether it has arrived.

        It stops short of that epoch's changes, and of `end_phase`, so that runs can part there.
        """
        progress, state = self.progress[-1], self.state
        while not state.phase_is_over and progress.epochs < epoch:
            limits = changes.make_due(self)
            if only_transfer and self.stage != "transfer":
                break
            if updates <= 0:
                return False
            updates -= teaching.step(self, *map(min, (updates, epoch - progress.epochs), limits))
        return True

    def end_phase(self) -> None:
        """Make the changes that are left, test, and go on to the next."""
        self.networks[0].check_health()
        self.progress[-1].learned = examining.knows_new_material(self)
        changes.make_due(self, ending=True)
        if self.phase == len(self.schedule.phases):
            units, weights = self.settings.lesion_units, self.settings.lesion_weights
            tested: Any = self.settings.tested_network
            changes.damage(self, Lesion(network=tested, units=units, weights=weights), number=0)
        examining.record(self)
        self.progress.append(Progress())
        self.state.lesson, self.state.position, self.state.phase_is_over = None, 0, False
        changes.make_due(self)

    # Observing, which never changes the run

    def recall(self, network: int | None = None) -> Recall:
        """Closed-loop recall by NET 1 or NET 2; by default, by the tested network."""
        states, raw = examining.traced(self, network)
        symbols = [self.materials.answers[int(code)] for code in raw[:, NEAREST_CODE]]
        return Recall(self.materials, states, self.scores(raw), symbols)

    def passed_on(self) -> Scores:
        """How much of the materials NET 2 has got from NET 1.

        Pseudopatterns carry NET 1's contexts, which NET 2 does not make for itself. So after them
        it is given each item in the context that NET 1 has there.
        """
        if not issubclass(
            transferring(self.settings.method, on_request=True), PseudopatternTransfer
        ):
            return self.recall(2).scores
        true, sizes = self.materials.patterns, self.settings.sizes
        patterns = self.networks[1].patterns(
            self.networks[0].unroll(true).inputs, true.outputs[:, : sizes.output_units]
        )
        return self.scores(examining.traced(self, 2, patterns)[1])

    def curves(self) -> Curves:
        """The tests recorded so far. `curves().table()` is a DataFrame of them."""
        records = self.state.records
        shape = len(self.materials.associations), COUNTS + len(self.simulation.further_measures)
        raw = np.array([each.raw for each in records]).reshape(-1, *shape)
        phase, epoch = np.array([each[:2] for each in records], int).reshape(-1, 2).T
        return Curves(phase, epoch, self.scores(raw), self.materials.rows)

    def scores(self, raw: np.ndarray) -> Scores:
        """The measures of a test that the state has recorded."""
        return Scores.of(raw, self.materials, self.settings, self.simulation.further_measures)

    def pseudopatterns(self, count: int, network: int = 2) -> Response:
        """Some of those that NET 1 or NET 2 would give now. The noise is the same at every call."""
        source, patterns = self.networks[network - 1], self.networks[0].blank_patterns(count)
        generator = Stream.WATCHING.of(self.simulation.seed, self.replication)
        answers = self.materials.answers_of(
            self.schedule.earlier(min(self.phase, len(self.schedule.phases)))
        )
        generate(source, patterns, self.settings, generator, classes=answers)
        return source.respond(patterns.inputs[:, : source.sizes.input_units])

    def copy(self, simulation: Simulation | None = None) -> "Run":
        """An independent run that stands at the same point.

        A `simulation` that differs only in changes that lie ahead gives it another future.
        """
        twin = copy.copy(self)
        twin.simulation, twin.state = simulation or self.simulation, self.state.copy()
        return twin

    # Intervening

    def change(self, lesion: Lesion | None = None, **settings: Any) -> None:
        """Lesion a network or change settings now. `simulation` then reproduces it.

        Settings that shape an epoch take effect from the next one.
        """
        changes.make_due(self)
        progress, earlier = self.progress[-1], self.simulation.changes
        # In sleep an epoch may have no update, so updates alone do not fix the moment.
        is_asleep = not self.finished and self.present_phase.is_sleep
        change = Change(
            phase=self.phase,
            update=progress.updates,
            epoch=progress.epochs if is_asleep else 0,
            condition=self.condition,
            settings=settings,
            lesion=lesion,
        )
        changed = self.simulation.rebuilt(changes=(*earlier, change))
        usage.refuse(changed, lambda about: about == ("changes", len(earlier), "settings"))
        self.simulation = changed
        changes.make_due(self)

    def _work(self, updates: int = _NO_LIMIT, epochs: int = _NO_LIMIT) -> int:
        made = teaching.step(self, *map(min, (updates, epochs), changes.make_due(self)))
        if self.state.phase_is_over:
            self.end_phase()
        return made
