"""One replication of one condition, which can be advanced by any amount."""

import copy
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from engine import lessons
from engine.archive import load_networks
from engine.kernels.layout import Patterns
from engine.kernels.recall import NEAREST_CODE
from engine.lessons import Lesson
from engine.materials import Materials, draw_codes
from engine.measures import Curves, Recall, Record, Scores, next_test
from engine.network import Network, take
from engine.settings import WITHOUT_NET_2
from engine.simulation import Change, Lesion, Phase, Simulation, changed_settings

_NO_LIMIT = sys.maxsize


class _Stream(IntEnum):
    """Independent random streams. None depends on the condition, so conditions are paired."""

    CODES = 0
    WEIGHTS = 1
    TRAINING = 2
    LESIONS = 3


@dataclass
class Progress:
    """How far one phase has got."""

    updates: int = 0  # of either network
    probes: int = 0  # pseudopatterns generated in the transfer
    transferred: int = 0  # those of them that NET 2 learned
    epochs: int = 0
    interleaved: int = 0  # pseudopatterns or rehearsed items that NET 1 learned
    learning: bool = False  # the transfer is over
    learned: bool = False


class Update(NamedTuple):
    """What the last weight update was about. The network's `activity` has the values."""

    network: int
    kind: str  # "item", "pseudopattern", "recollection" or "rehearsal"
    association: int | None  # for an item, its index in `materials.associations`


class Run:
    """On one machine, the result depends on the simulation's seed and the replication alone.

    `networks` are NET 1 and NET 2. `progress` has an entry for each phase reached, and one more
    once the run has finished. `cell` gives the values of swept settings.
    """

    def __init__(
        self,
        simulation: Simulation,
        condition: str | None = None,
        replication: int = 1,
        cell: Mapping[str, Any] | None = None,
    ) -> None:
        self.simulation = simulation
        self.condition = next(iter(simulation.conditions)) if condition is None else condition
        self.replication = replication
        self.cell = dict(cell or {})
        self.settings = simulation.settings_for(self.condition, cell)

        weights, limit = self._stream(_Stream.WEIGHTS), self.settings.initial_weight
        self.networks = [Network.random(self.settings.sizes, limit, weights) for _ in range(2)]
        known = {}
        if simulation.start_from:
            known = load_networks(Path(simulation.start_from), self.networks)
        codes = draw_codes(simulation, self.settings, known, self._stream(_Stream.CODES))
        self.materials = Materials(simulation, self.settings, codes)

        self.generator = self._stream(_Stream.TRAINING)
        self.progress = [Progress()]
        self.records: list[Record] = []
        self.changes_made: tuple[int, ...] = ()
        self.lesson: Lesson | None = None
        self.position = 0  # in the lesson
        self.last_update: Update | None = None

    # Where the run stands

    @property
    def finished(self) -> bool:
        return len(self.progress) > len(self.simulation.phases)

    @property
    def phase(self) -> int:
        """Counted from 1. One past the last when the run has finished."""
        return len(self.progress)

    @property
    def stage(self) -> Literal["transfer", "learning", "finished"]:
        """What the next update belongs to."""
        if self.finished:
            return "finished"
        in_lesson = self._in_lesson and self.lesson is not None and self.lesson.is_transfer
        return "transfer" if in_lesson or self._probes_left() else "learning"

    @property
    def updates(self) -> int:
        return sum(each.updates for each in self.progress)

    # Advancing

    def advance(self, updates: int) -> None:
        """Make so many weight updates, or as many as are left."""
        while updates > 0 and not self.finished:
            updates -= self._work(updates)

    def finish_epoch(self) -> None:
        """To the end of the epoch or, in a transfer, of the next few hundred pseudopatterns."""
        if not self.finished:
            self._work(epochs=1)

    def finish_stage(self, updates: int = _NO_LIMIT, epochs: int = _NO_LIMIT) -> None:
        """To the end of this phase's transfer or of its learning, or to a nearer limit."""
        start, progress = (self.phase, self.stage), self.progress[-1]
        last_epoch = progress.epochs + epochs
        while not self.finished and (self.phase, self.stage) == start:
            if updates <= 0 or progress.epochs >= last_epoch:
                return
            updates -= self._work(updates, last_epoch - progress.epochs)

    def finish(self) -> "Run":
        while not self.finished:
            self._work()
        return self

    # Observing, which never changes the run

    def recall(self, network: int | None = None) -> Recall:
        """Closed-loop recall by NET 1 or NET 2; by default, by the tested network."""
        states, raw = self._test(network)
        symbols = [self.materials.answers[int(code)] for code in raw[:, NEAREST_CODE]]
        scores = Scores.of(raw, self.materials, self.settings)
        return Recall(self.materials, states, scores, symbols)

    def curves(self) -> Curves:
        return Curves.of(self.records, self.materials, self.settings)

    def copy(self) -> "Run":
        """An independent run that stands at the same point."""
        twin = copy.copy(self)
        twin.networks = [network.copy() for network in self.networks]
        twin.generator = copy.deepcopy(self.generator)
        twin.progress = [replace(each) for each in self.progress]
        twin.records = list(self.records)
        return twin

    # Intervening

    def change(self, lesion: Lesion | None = None, **settings: Any) -> None:
        """Lesion a network or change settings now. `simulation` then reproduces it.

        Settings that shape an epoch take effect from the next one.
        """
        self._make_due_changes()
        change = Change(
            phase=self.phase,
            update=self.progress[-1].updates,
            condition=self.condition,
            settings=settings,
            lesion=lesion,
        )
        self.simulation = self.simulation.replace(changes=(*self.simulation.changes, change))
        self._make_due_changes()

    def _pending_changes(self) -> list[tuple[int, Change]]:
        """Those of this phase or before that are still to be made, each with its number."""
        mine = (c for c in self.simulation.changes if c.condition in (None, self.condition))
        return [
            (number, change)
            for number, change in sorted(enumerate(mine), key=lambda c: (c[1].phase, c[1].update))
            if number not in self.changes_made and (change.phase <= self.phase or self.finished)
        ]

    def _make_due_changes(self, ending: bool = False) -> tuple[int, int]:
        """Returns the updates and the epochs that can pass before another may be due."""
        progress, updates, epochs = self.progress[-1], _NO_LIMIT, _NO_LIMIT
        for number, change in self._pending_changes():
            if not (ending or self.finished):
                if change.update > progress.updates:
                    updates = min(updates, change.update - progress.updates)
                    continue
                if change.epoch > progress.epochs:
                    epochs = min(epochs, change.epoch - progress.epochs)
                    continue
            self.changes_made += (number,)
            self.settings = changed_settings(self.settings, change)
            if change.lesion:
                self._lesion(change.lesion)
            if self.lesson:
                self.lesson = self.lesson.cut_after_epoch(self.position)
        return updates, epochs

    def _lesion(self, lesion: Lesion) -> None:
        network, units = self.networks[lesion.network - 1], self.settings.hidden_units
        generator = self._stream(_Stream.LESIONS, len(self.changes_made))
        network.silence(generator.permutation(units)[: round(lesion.units * units)])
        network.silence(np.array(lesion.hidden, int) - 1)
        if lesion.weights:
            network.erase(lesion.weights, generator)

    # The procedure

    def _work(self, updates: int = _NO_LIMIT, epochs: int = _NO_LIMIT) -> int:
        """Train up to a limit, or to the next point that needs Python. Returns the updates made."""
        updates, epochs = map(min, (updates, epochs), self._make_due_changes())
        if not self._in_lesson:
            self.lesson, self.position = self._plan(), 0
        if self.lesson is None:
            self._end_phase()
            return 0
        if self.lesson.is_transfer:
            made = self._train(self.lesson, 2, updates, epochs)[0]
            self.progress[-1].transferred += made
            if self.stage != "transfer" and not self._phase.learn:
                self._end_phase()
            return made
        return self._learn(self.lesson, updates, epochs)

    def _plan(self) -> Lesson | None:
        """The next lesson, or None if the phase has nothing to learn."""
        progress, settings = self.progress[-1], self.settings
        earlier = self.simulation.phases[: self.phase - 1]
        names = [name for each in earlier for name in each.learn if name not in self._phase.learn]
        needs_old = settings.refresh == "rehearsal" or settings.reject_within
        old = self._patterns(names if needs_old else [])
        if probes := min(self._probes_left(), lessons.transfer_size(settings)):
            progress.probes += probes
            return lessons.transfer_lesson(
                self.networks, probes, old, self.lesson, settings, self.generator
            )

        new, previous = self._patterns(self._phase.learn), self.lesson
        if not progress.learning:
            self._copy_weights_if_asked()
            progress.learning, previous = True, None
            if not self._phase.learn or (self._phase.epochs is None and self._knows(new)):
                return None
            if settings.record_every:
                self._record()
        if not self._has_past:
            settings = settings.model_copy(update={"refresh": "none"})
        source = self.networks[1]
        return lessons.learning_lesson(new, old, source, previous, settings, self.generator)

    def _learn(self, lesson: Lesson, updates: int, epochs: int) -> int:
        progress, settings = self.progress[-1], self.settings
        last = self._phase.epochs or max(settings.max_epochs, progress.epochs + 1)
        test = last
        if settings.record_every:
            size = len(self.materials.associations) * len(self.simulation.phases)
            test = min(last, next_test(progress.epochs, settings, size))
        start = self.position
        made, whole, learned = self._train(lesson, 1, updates, min(epochs, test - progress.epochs))
        progress.epochs += whole
        progress.interleaved += int((lesson.rows[start : self.position] >= lesson.new_rows).sum())
        if learned or progress.epochs == last:
            self._end_phase()
        elif progress.epochs == test:
            self._record()
        return made

    def _train(
        self, lesson: Lesson, learner: int, updates: int, epochs: int
    ) -> tuple[int, int, bool]:
        """Returns the updates made, the epochs completed and whether the material is learned."""
        ends = lesson.epoch_ends[lesson.epoch_ends > self.position][:epochs] - self.position
        if not len(ends):  # every pseudopattern was rejected
            return 0, 0, False
        rows = lesson.rows[self.position :][: min(updates, ends[-1])]
        rule = self.settings.learning_rate, self.settings.momentum
        goal = 0 if self._phase.epochs else lesson.goal_rows, self._tolerance
        network = self.networks[learner - 1]
        made, learned = network.train(lesson.patterns, rows, ends[ends <= len(rows)], rule, goal)

        self.position += made
        self.progress[-1].updates += made
        self.last_update = Update(learner, lesson.kind, None)
        if (row := rows[made - 1]) < lesson.new_rows:
            self.last_update = Update(
                1, "item", int(self.materials.rows_of(self._phase.learn)[row])
            )
        if learned or not self._in_lesson:
            network.check_health()
        return made, int((ends <= made).sum()), learned

    def _end_phase(self) -> None:
        self.networks[0].check_health()
        new = self._patterns(self._phase.learn)
        self.progress[-1].learned = self._knows(new)
        self._make_due_changes(ending=True)
        if self.phase == len(self.simulation.phases):
            units, weights = self.settings.lesion_units, self.settings.lesion_weights
            tested: Any = self.settings.tested_network
            self._lesion(Lesion(network=tested, units=units, weights=weights))
        self._record()
        self.progress.append(Progress())
        self.lesson, self.position = None, 0
        self._make_due_changes()

    def _record(self) -> None:
        self.records.append(Record(self.phase, self.progress[-1].epochs, self._test()[1]))

    def _test(self, network: int | None = None) -> tuple[Any, np.ndarray]:
        tested = self.networks[(network or self.settings.tested_network) - 1]
        materials = self.materials
        return tested.recall(materials.patterns, materials.answer_codes, self.settings.criterion)

    def _copy_weights_if_asked(self) -> None:
        if self._transfers and self.settings.transfer == "copy":
            self.networks[1] = self.networks[0].copy()

    def _probes_left(self) -> int:
        if not self._transfers or self.settings.transfer != "pseudopatterns":
            return 0
        return max(0, self.settings.transfer_pseudopatterns - self.progress[-1].probes)

    def _knows(self, patterns: Patterns) -> bool:
        return self.networks[0].has_learned(patterns, len(patterns.context), self._tolerance)

    def _patterns(self, materials: Any) -> Patterns:
        return take(self.materials.patterns, self.materials.rows_of(materials))

    def _stream(self, *key: int) -> np.random.Generator:
        seeds = np.random.SeedSequence(self.simulation.seed, spawn_key=(self.replication, *key))
        return np.random.default_rng(seeds)

    @property
    def _phase(self) -> Phase:
        return self.simulation.phases[self.phase - 1]

    @property
    def _tolerance(self) -> float:
        return getattr(self.settings, self._phase.until)

    @property
    def _in_lesson(self) -> bool:
        return self.lesson is not None and self.position < len(self.lesson.rows)

    @property
    def _has_past(self) -> bool:
        return self.phase > 1 or self.simulation.start_from is not None

    @property
    def _transfers(self) -> bool:
        """Whether the phase is still at its start, and NET 2 is to be brought up to date."""
        uses_net_2 = self.settings.refresh not in WITHOUT_NET_2 or not self._phase.learn
        return uses_net_2 and self._has_past and not self.progress[-1].learning
