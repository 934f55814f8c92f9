"""One replication of one condition, which can be advanced by any amount."""

import copy
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from engine import intent
from engine.arrays import Response
from engine.kernels.layout import COUNTS, NEAREST_CODE, Exam, Patterns
from engine.lessons import Lesson
from engine.materials.coded import Materials
from engine.measures.definitions import Measure
from engine.measures.scores import Curves, Recall, Record, Scores, further_scores, tests_between
from engine.methods.bounds import NoRefreshing
from engine.methods.method import Method
from engine.methods.pseudopatterns import PseudopatternTransfer, transferring
from engine.network import Network
from engine.pseudopatterns import corrupted, generate
from engine.schedule import Change, Lesion, Phase
from engine.settings import Settings
from engine.simulation import Simulation, changed_settings
from engine.state import Progress, State, Stream, Update

_NO_LIMIT = sys.maxsize


class Cost(NamedTuple):
    """What learning has taken so far. Tests of recall are not counted."""

    updates: int  # of the weights of either network
    forward_passes: int | None  # one for each update, and those that the method needed
    stored_values: int | None  # the most numbers that the method has kept, beside NET 1


class Run:
    """On one machine, the result depends on the simulation's seed and the replication alone.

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
        self.state = state or State.at_start(simulation, self.condition, replication, self.cell)
        if state is None:
            self.state.untrained = self._test()

    def __repr__(self) -> str:
        where = self.stage if self.finished else f"phase {self.phase}, {self.stage}"
        who = f"{self.simulation.name}, {self.condition}, replication {self.replication}"
        return f"<Run of {who}: {where} after {self.updates:,} updates>"

    # Where the run stands

    @property
    def networks(self) -> list[Network]:
        """NET 1 and NET 2."""
        return self.state.networks

    @property
    def settings(self) -> Settings:
        """As they stand, after any changes so far."""
        return self.state.settings

    @property
    def materials(self) -> Materials:
        return self.state.materials

    @property
    def progress(self) -> list[Progress]:
        """An entry for each phase reached, and one more once the run has finished."""
        return self.state.progress

    @property
    def finished(self) -> bool:
        return len(self.progress) > len(self.schedule.phases)

    @property
    def phase(self) -> int:
        """Counted from 1. One past the last when the run has finished."""
        return len(self.progress)

    @property
    def stage(self) -> Literal["transfer", "learning", "finished"]:
        """What the next update belongs to. Sleep counts as learning."""
        if self.finished:
            return "finished"
        lesson = self._unfinished_lesson
        return "transfer" if (lesson and lesson.is_transfer) or self._probes_left() else "learning"

    @property
    def updates(self) -> int:
        return sum(each.updates for each in self.progress)

    @property
    def cost(self) -> Cost:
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
        """To the end of the last phase. Returns the run itself."""
        while not self.finished:
            self._work()
        return self

    def approach(self, epoch: int, updates: int, only_transfer: bool = False) -> bool:
        """Up to so many updates toward an epoch of this phase. Returns whether it has arrived.

        It stops short of that epoch's changes, and of `end_phase`, so that runs can part there.
        """
        progress, state = self.progress[-1], self.state
        while not state.phase_is_over and progress.epochs < epoch:
            limits = self._make_due_changes()
            if only_transfer and self.stage != "transfer":
                break
            if updates <= 0:
                return False
            updates -= self._step(*map(min, (updates, epoch - progress.epochs), limits))
        return True

    def end_phase(self) -> None:
        """Make the changes that are left, test, and go on to the next."""
        self.networks[0].check_health()
        self.progress[-1].learned = self._knows_new_material()
        self._make_due_changes(ending=True)
        if self.phase == len(self.schedule.phases):
            units, weights = self.settings.lesion_units, self.settings.lesion_weights
            tested: Any = self.settings.tested_network
            self._lesion(Lesion(network=tested, units=units, weights=weights), number=0)
        self._record()
        self.progress.append(Progress())
        self.state.lesson, self.state.position, self.state.phase_is_over = None, 0, False
        self._make_due_changes()

    # Observing, which never changes the run

    def recall(self, network: int | None = None) -> Recall:
        """Closed-loop recall by NET 1 or NET 2; by default, by the tested network."""
        states, raw = self._traced_test(network)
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
        return self.scores(self._traced_test(2, patterns)[1])

    def curves(self) -> Curves:
        """The tests recorded so far. `curves().table()` is a DataFrame of them."""
        records = self.state.records
        shape = len(self.materials.associations), COUNTS + len(self._further_measures)
        raw = np.array([each.raw for each in records]).reshape(-1, *shape)
        phase, epoch = np.array([each[:2] for each in records], int).reshape(-1, 2).T
        return Curves(phase, epoch, self.scores(raw), self.materials.rows)

    def scores(self, raw: np.ndarray) -> Scores:
        """The measures of a test that the state has recorded."""
        return Scores.of(raw, self.materials, self.settings, self._further_measures)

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
        self._make_due_changes()
        progress, changes = self.progress[-1], self.simulation.changes
        is_asleep = not self.finished and self._phase.is_sleep  # where epochs may have no update
        change = Change(
            phase=self.phase,
            update=progress.updates,
            epoch=progress.epochs if is_asleep else 0,
            condition=self.condition,
            settings=settings,
            lesion=lesion,
        )
        changed = self.simulation.rebuilt(changes=(*changes, change))
        intent.refuse(changed, lambda about: about == ("changes", len(changes), "settings"))
        self.simulation = changed
        self._make_due_changes()

    def _pending_changes(self) -> list[tuple[int, Change]]:
        """Those of this phase or before that are still to be made, each with its number."""
        mine = enumerate(self.simulation.changes_for(self.condition))
        return [
            (number, change)
            for number, change in sorted(mine, key=lambda c: (c[1].phase, c[1].update))
            if number not in self.state.changes_made
            and (change.phase <= self.phase or self.finished)
        ]

    def _make_due_changes(self, ending: bool = False) -> tuple[int, int]:
        """Returns the updates and the epochs that can pass before another may be due."""
        state, progress, updates, epochs = self.state, self.progress[-1], _NO_LIMIT, _NO_LIMIT
        for number, change in self._pending_changes():
            if not (ending or self.finished):
                if change.update > progress.updates:
                    updates = min(updates, change.update - progress.updates)
                    continue
                if change.epoch > progress.epochs:
                    epochs = min(epochs, change.epoch - progress.epochs)
                    continue
            state.changes_made += (number,)
            state.settings = changed_settings(state.settings, change)
            if change.lesion:
                self._lesion(change.lesion, len(state.changes_made))
            if state.lesson:
                state.lesson = state.lesson.cut_after_epoch(state.position)
            if self.finished:  # the final test is of the network as it is left
                state.records[-1] = state.records[-1]._replace(raw=self._test())
        return updates, epochs

    def _lesion(self, lesion: Lesion, number: int) -> None:
        """Each `number` has its own random stream."""
        network, units = self.networks[lesion.network - 1], self.settings.hidden_units
        generator = Stream.LESIONS.of(self.simulation.seed, self.replication, number)
        if lesion.anew:
            network.become(Network.random(network.sizes, self.settings.initial_weight, generator))
        network.silence(generator.permutation(units)[: round(lesion.units * units)])
        network.silence(np.array(lesion.hidden, int) - 1)
        if lesion.weights:
            network.erase(lesion.weights, generator)

    # The procedure

    def _work(self, updates: int = _NO_LIMIT, epochs: int = _NO_LIMIT) -> int:
        """Train up to a limit, or to the next point that needs Python. Returns the updates made."""
        made = self._step(*map(min, (updates, epochs), self._make_due_changes()))
        if self.state.phase_is_over:
            self.end_phase()
        return made

    def _step(self, updates: int, epochs: int) -> int:
        if (lesson := self._unfinished_lesson) is None:
            lesson = self._plan()
            self.state.lesson, self.state.position = lesson, 0
        if lesson is None:
            self.state.phase_is_over = True
            return 0
        if lesson.is_transfer:
            made, _, learned, _ = self._train(lesson, updates, _NO_LIMIT)
            progress = self.progress[-1]
            progress.transferred += made
            if learned:
                progress.probes -= len(lesson.rows) - self.state.position
                progress.net_2_learned, self.state.lesson = True, None
            self.state.phase_is_over = self.stage != "transfer" and self._phase.is_transfer_alone
            return made
        return self._learn(lesson, updates, epochs)

    def _plan(self) -> Lesson | None:
        """The next lesson, or None if the phase has nothing to learn."""
        state, progress, phase = self.state, self.progress[-1], self._phase
        if left := self._probes_left():
            with self._acting(self._transferring) as method:
                lesson, probes = method.transfer_lesson(left)
            progress.probes += probes
            self._note_storage(method, lesson.held)
            return self._with_noise(lesson)

        is_starting = not progress.learning
        if is_starting and self._transfers:
            with self._acting(self._transferring) as method:
                method.end_transfer()
        if is_starting:
            progress.learning, state.lesson = True, None
        if self._has_past and state.begun.get(self.settings.refresh) != self.phase:
            with self._acting(self.settings.method) as method:
                method.begin_phase()
            state.begun[method.name] = self.phase
        if is_starting:
            if self._looks_for_goal and self._knows_new_material():
                progress.needed = 0
            if phase.is_transfer_alone or (phase.epochs is None and progress.needed == 0):
                return None
            if self.settings.record_every:
                self._record()

        protects = phase.refreshing and (self._has_past or self.settings.method.acts_from_the_start)
        before = state.spent.forward_passes
        with self._acting(self.settings.method if protects else NoRefreshing) as method:
            lesson = method.lesson()
        self._note_storage(method, lesson.held)
        if self.settings.shuffled:
            lesson = lesson.shuffled(state.generator)
        if lesson.is_fresh:  # what the phase never reaches would not have been made
            lesson = lesson.owing(state.spent.forward_passes - before)
            state.spent.forward_passes = before
        if self.settings.denoising or self.schedule.grammars:  # each epoch is drawn anew
            lesson = lesson.cut_after_epoch(0)
        return self._with_noise(lesson)

    def _with_noise(self, lesson: Lesson) -> Lesson:
        if not self.settings.denoising:
            return lesson
        return replace(
            lesson, noisy=corrupted(lesson.patterns.inputs, self.settings, self.state.generator)
        )

    @contextmanager
    def _acting(self, kind: type[Method]) -> Iterator[Method]:
        """A method at work on this run, which is charged for what it has the networks do."""
        method, spent = kind(self.state, self.schedule), self.state.spent
        for network in self.networks:
            network.updates = network.passes = 0
        yield method
        spent.updates += sum(network.updates for network in self.networks)
        spent.forward_passes += sum(network.passes for network in self.networks)
        self._note_storage(method)

    def _note_storage(self, method: Method, held: int = 0) -> None:
        spent = self.state.spent
        spent.stored_values = max(spent.stored_values, method.stored_values() + held)

    def _learn(self, lesson: Lesson, updates: int, epochs: int) -> int:
        progress, settings, start = self.progress[-1], self.settings, self.state.position
        first, last = (
            progress.epochs,
            self._phase.epochs or max(settings.max_epochs, progress.epochs + 1),
        )
        ends = (
            lesson.epoch_ends[lesson.epoch_ends > start] if len(lesson.rows) else lesson.epoch_ends
        )
        stop = min(first + min(epochs, len(ends)), last)
        tests = tests_between(first, stop, settings, self.schedule)
        kernel_tests = (
            len(lesson.rows) and settings.tested_network == 1 and not self._further_measures
        )
        if tests and not kernel_tests:
            stop, tests = tests[0], tests[:1]
        if len(lesson.rows):
            after = [epoch - first - 1 for epoch in tests if kernel_tests]
            made, whole, learned, scores = self._train(lesson, updates, stop - first, after)
        else:  # sleep, with nothing to interleave
            made, whole, learned = 0, stop - first, False
        progress.epochs += whole
        progress.interleaved += int((lesson.rows[start : start + made] >= lesson.new_rows).sum())
        if learned:
            progress.needed = progress.epochs
        is_over = (learned and self._phase.epochs is None) or progress.epochs == last
        self.state.phase_is_over = is_over
        for number, epoch in enumerate(tests):
            if epoch <= progress.epochs - is_over:  # the last test comes after the last changes
                raw = scores[number] if kernel_tests else self._test()
                self.state.records.append(Record(self.phase, epoch, raw))
        return made

    def _train(
        self, lesson: Lesson, updates: int, epochs: int, tested_after: Sequence[int] = ()
    ) -> tuple[int, int, bool, np.ndarray]:
        """The updates made, the whole epochs, whether the goal is met, and the tests' scores."""
        state, start, settings = self.state, self.state.position, self.settings
        ends = lesson.epoch_ends[lesson.epoch_ends > start][:epochs] - start
        if not len(ends):  # every pseudopattern was rejected
            return 0, 0, False, np.empty(0)
        rows = lesson.rows[start:][: min(updates, ends[-1])]
        rule = settings.learning_rate, settings.momentum
        goal = (
            *(lesson.goal if lesson.is_transfer or self._looks_for_goal else (0, 0)),
            self._tolerance,
        )
        network, whole = self.networks[lesson.learner - 1], ends[ends <= len(rows)]
        made, learned, scores = network.learn(
            lesson.patterns,
            rows,
            whole,
            rule,
            goal,
            lesson.anchor,
            self._exam,
            tested_after,
            lesson.noisy,
        )

        state.position += made
        self.progress[-1].updates += made
        state.spent.forward_passes += made
        if lesson.passes is not None:
            state.spent.forward_passes += int(lesson.passes[start + made] - lesson.passes[start])
        state.last_update = Update(lesson.learner, lesson.kind, None)
        if (row := rows[made - 1]) < lesson.new_rows:
            is_fresh = self.schedule.grammars.keys() & self._phase.learn
            association = None if is_fresh else int(self.materials.rows_of(self._phase.learn)[row])
            state.last_update = Update(1, "item", association)
        if learned or not self._unfinished_lesson:
            network.check_health()
        return made, int((ends <= made).sum()), learned, scores

    def _record(self) -> None:
        self.state.records.append(Record(self.phase, self.progress[-1].epochs, self._test()))

    def _test(self) -> np.ndarray:
        if self._further_measures:
            return self._traced_test()[1]
        return self.networks[self.settings.tested_network - 1].score(self._exam)

    def _traced_test(
        self, network: int | None = None, patterns: Patterns | None = None
    ) -> tuple[Response, np.ndarray]:
        tested, patterns = (
            self.networks[(network or self.settings.tested_network) - 1],
            patterns or self.materials.patterns,
        )
        states, raw = tested.recall(self._exam._replace(patterns=patterns))
        further = further_scores(self._further_measures, tested, self.materials, patterns, states)
        return states, np.column_stack([raw, *further]) if further else raw

    @property
    def _exam(self) -> Exam:
        return Exam(self.materials.patterns, self.materials.answer_codes, self.settings.criterion)

    @property
    def _further_measures(self) -> tuple[Measure, ...]:
        return self.simulation.further_measures

    def _knows_new_material(self) -> bool:
        new = self.materials.patterns_of(self._phase.learn)
        return self.networks[0].has_learned(new, self._tolerance)

    def _probes_left(self) -> int:
        if not self._transfers or self.progress[-1].net_2_learned:
            return 0
        return max(0, self._transferring.probes(self.settings) - self.progress[-1].probes)

    @property
    def _phase(self) -> Phase:
        return self.schedule.phases[self.phase - 1]

    @property
    def _tolerance(self) -> float:
        return getattr(self.settings, self._phase.until)

    @property
    def _looks_for_goal(self) -> bool:
        """A phase of fixed length looks only for the sake of savings, and only until it is met."""
        if self._phase.epochs is None:
            return True
        return self.simulation.asks_for_savings and self.progress[-1].needed is None

    @property
    def _unfinished_lesson(self) -> Lesson | None:
        lesson = self.state.lesson
        return lesson if lesson and self.state.position < len(lesson.rows) else None

    @property
    def _has_past(self) -> bool:
        return self.schedule.has_past(self.phase)

    @property
    def _transferring(self) -> type[Method]:
        return transferring(self.settings.method, self._phase.is_transfer_alone)

    @property
    def _transfers(self) -> bool:
        """Whether the phase is still at its start, and NET 2 is to be brought up to date."""
        return not self.progress[-1].learning and self._has_past and self._phase.transfer
