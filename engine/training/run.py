"""One replication of one condition: a schedule drives the trainer, and recall is recorded."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from engine.errors import InputError
from engine.materials.coded import Materials
from engine.measures.scores import Curves, Recall, Record, Scores, examine
from engine.methods.pseudopatterns import PseudopatternTransfer, generate, transfer_method
from engine.network.arrays import COUNTS, NEAREST_CODE, Response
from engine.network.network import Network, Tests
from engine.network.patterns import Patterns
from engine.simulation.checks import refuse_unused
from engine.simulation.schedule import Change, Lesion, Phase
from engine.simulation.settings import Settings
from engine.simulation.simulation import Simulation
from engine.training.starting import Stream, new_trainer
from engine.training.trainer import NO_LIMIT, Progress, Trainer

_THE_END = Phase()  # the trainer's phase once the schedule is finished


class Cost(NamedTuple):
    """What learning has taken so far. Tests of recall are not counted."""

    updates: int  # of the weights of either network
    forward_passes: int | None  # one for each update, and those that the method needed
    stored_values: int | None  # the most numbers that the method has kept, beside NET 1


class Run:
    """One replication of one condition, which can be advanced by any amount.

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
    trainer : Trainer, optional
        To go on with, instead of starting afresh.

    Examples
    --------
    >>> simulation = engine.Simulation.create(materials={"A": "a b c", "B": "d e f"})
    >>> run = engine.Run(simulation, "refresh")
    >>> run.finish_stage()  # NET 1 learns A
    >>> run.phase, run.stage
    (2, 'transfer')
    >>> run.finish().recall().sequences("A")
    [['a', 'b', 'c']]
    """

    def __init__(
        self,
        simulation: Simulation,
        condition: str | None = None,
        replication: int = 1,
        cell: Mapping[str, Any] | None = None,
        *,
        trainer: Trainer | None = None,
    ) -> None:
        """Set up the run at the start of its first phase, or where the given trainer stands."""
        self.simulation = simulation
        self.condition = next(iter(simulation.conditions)) if condition is None else condition
        self.replication = replication
        self.cell = dict(cell or {})
        self.schedule = simulation.schedule(self.condition)
        self.trainer = trainer or new_trainer(simulation, self.condition, replication, self.cell)
        self.records: list[Record] = []
        self.untrained = None if trainer else self._test()  # a test before the first update
        self.changes_made: tuple[int, ...] = ()  # as indices into the condition's changes
        self._is_phase_over = False  # its learning is done, and `end_phase` is still to come
        begun = (*self.schedule.phases, _THE_END)[: len(self.progress)]
        self.trainer.schedule = replace(self.schedule, phases=begun)
        if not self.progress:
            self.trainer.begin_phase(self.schedule.phases[0])

    def __repr__(self) -> str:
        where = self.stage if self.finished else f"phase {self.phase}, {self.stage}"
        who = f"{self.simulation.name}, {self.condition}, replication {self.replication}"
        return f"<Run of {who}: {where} after {self.updates:,} updates>"

    # Where the run stands

    @property
    def networks(self) -> list[Network]:
        """NET 1 and NET 2."""
        return self.trainer.networks

    @property
    def settings(self) -> Settings:
        """The settings as they stand, after any changes so far."""
        return self.trainer.settings

    @property
    def materials(self) -> Materials:
        """The run's materials, with the codes that it drew for their symbols."""
        return self.trainer.materials

    @property
    def progress(self) -> list[Progress]:
        """A `Progress`, with the counts of updates and epochs, for each phase reached so far.

        A finished run has one more, which is empty.
        """
        return self.trainer.progress

    @property
    def phase(self) -> int:
        """The present phase, counted from 1. It is one past the last when the run has finished."""
        return len(self.trainer.progress)

    @property
    def finished(self) -> bool:
        """Whether the last phase has ended."""
        return self.phase > len(self.schedule.phases)

    @property
    def stage(self) -> Literal["transfer", "learning", "finished"]:
        """What comes next: "transfer", "learning" or "finished". Sleep counts as learning."""
        if self.finished:
            return "finished"
        return "transfer" if self.trainer.is_transferring else "learning"

    @property
    def updates(self) -> int:
        """The weight updates that either network has made so far."""
        return sum(progress.updates for progress in self.progress)

    @property
    def cost(self) -> Cost:
        """The `updates`, `forward_passes` and `stored_values` that learning has taken so far.

        The last two are None for a run that was saved before costs were counted.
        """
        spent = self.trainer.spent
        if not spent.is_whole:
            return Cost(self.updates, None, None)
        return Cost(self.updates + spent.updates, spent.forward_passes, spent.stored_values)

    # Advancing

    def advance(self, updates: int) -> None:
        """Make some weight updates, of whichever network is learning.

        Parameters
        ----------
        updates : int
            Fewer are made if the run ends first.
        """
        while updates > 0 and not self.finished:
            updates -= self._advance_once(updates)

    def finish_epoch(self) -> None:
        """Go to the end of the epoch or, in a transfer, of the next few hundred pseudopatterns."""
        if not self.finished:
            self._advance_once(epochs=1)

    def finish_stage(self, updates: int = NO_LIMIT, epochs: int = NO_LIMIT) -> None:
        """Go to the end of the present stage: this phase's transfer, or its learning.

        Parameters
        ----------
        updates, epochs : int, optional
            Stop sooner, after so many more weight updates or epochs.
        """
        start, progress = (self.phase, self.stage), self.progress[-1]
        last_epoch = progress.epochs + epochs
        while not self.finished and (self.phase, self.stage) == start:
            if updates <= 0 or progress.epochs >= last_epoch:
                return
            updates -= self._advance_once(updates, last_epoch - progress.epochs)

    def finish(self) -> "Run":
        """Go to the end of the last phase.

        Returns
        -------
        Run
            The run itself, so that one can write `run.finish().recall()`.
        """
        while not self.finished:
            self._advance_once()
        return self

    def approach(self, epoch: int, updates: int, only_transfer: bool = False) -> bool:
        """Train toward an epoch of this phase, for up to so many updates.

        Returns whether it got there, or to the end of the phase. With `only_transfer` it goes no
        further than the end of the transfer. It does not make that epoch's changes or call
        `end_phase`, so that runs which differ in those can be copied from it.
        """
        progress = self.progress[-1]
        while not self._is_phase_over and progress.epochs < epoch:
            most_updates, most_epochs = self._make_due_changes()
            if only_transfer and not self.trainer.is_transferring:
                break
            if updates <= 0:
                return False
            epochs = min(epoch - progress.epochs, most_epochs)
            updates -= self._step(min(updates, most_updates), epochs)
        return True

    def end_phase(self) -> None:
        """Make the phase's remaining changes, record its final test, and begin the next phase.

        After the last phase, the lesions of `lesion_units` and `lesion_weights` come before that
        test. Raises `DivergenceError` if NET 1's weights have run away.
        """
        self.networks[0].check_health()
        self.progress[-1].learned = self.trainer.knows_new_material()
        self._make_due_changes(is_phase_ending=True)
        is_last, settings = self.phase == len(self.schedule.phases), self.settings
        if is_last and (settings.lesion_units or settings.lesion_weights):
            tested: Any = settings.tested_network
            units, weights = settings.lesion_units, settings.lesion_weights
            self._damage(Lesion(network=tested, units=units, weights=weights), number=0)
        self._record()
        self.trainer.begin_phase(_THE_END if is_last else self.schedule.phases[self.phase])
        self._is_phase_over = False
        self._make_due_changes()

    def _advance_once(self, updates: int = NO_LIMIT, epochs: int = NO_LIMIT) -> int:
        """Make the changes that are due, then one `_step`, and end the phase if it is over.

        Returns the updates made.
        """
        most_updates, most_epochs = self._make_due_changes()
        made = self._step(min(updates, most_updates), min(epochs, most_epochs))
        if self._is_phase_over:
            self.end_phase()
        return made

    def _step(self, updates: int, epochs: int) -> int:
        """Train on in the transfer or the learning, within one lesson and these limits.

        When learning begins, it records a first test, and skips a phase that has nothing left to
        learn. Returns the updates made, and notes whether the phase is over.
        """
        trainer, progress, phase = self.trainer, self.progress[-1], self._present_phase
        if trainer.is_transferring:
            made = trainer.transfer(updates)
            self._is_phase_over = phase.is_transfer_alone and not trainer.is_transferring
            return made
        if not progress.learning:
            trainer.begin_learning()
            if self._checks_tolerance and trainer.knows_new_material():
                progress.needed = 0
            if phase.is_transfer_alone or (phase.epochs is None and progress.needed == 0):
                self._is_phase_over = True
                return 0
            if self.settings.record_every:
                self._record()
        return self._learn(updates, epochs)

    def _learn(self, updates: int, epochs: int) -> int:
        """Have NET 1 learn up to these limits, and record the tests that fall due on the way.

        Returns the updates made, and notes whether the phase is over: its material is learned, or
        its epochs are used up.
        """
        progress, phase, settings = self.progress[-1], self._present_phase, self.settings
        first = progress.epochs
        last = phase.epochs or max(settings.max_epochs, first + 1)
        stop = min(first + min(epochs, self.trainer.plan()), last)
        due = self.schedule.tests_between(first, stop, settings)
        tests = None
        if due and self._can_kernel_test:
            after = [epoch - first - 1 for epoch in due]
            tests = Tests(self.materials.test, settings.criterion, after)
        elif due:
            stop, due = due[0], due[:1]
        made, is_learned, counts = self.trainer.learn(
            updates, stop - first, self._checks_tolerance, tests
        )

        self._is_phase_over = (is_learned and phase.epochs is None) or progress.epochs == last
        # The last test of a phase comes after its last changes, so `end_phase` makes it.
        latest = progress.epochs - 1 if self._is_phase_over else progress.epochs
        for number, epoch in enumerate(due):
            if epoch <= latest:
                raw = counts[number] if tests else self._test()
                self.records.append(Record(self.phase, epoch, raw))
        return made

    @property
    def _present_phase(self) -> Phase:
        """The phase that the run is in."""
        return self.schedule.phases[self.phase - 1]

    @property
    def _checks_tolerance(self) -> bool:
        """Whether to check after each epoch if the new material has been learned.

        A phase of fixed length checks only to measure savings, and only until it is learned.
        """
        if self._present_phase.epochs is None:
            return True
        return self.simulation.asks_for_savings and self.progress[-1].needed is None

    @property
    def _can_kernel_test(self) -> bool:
        """Whether the kernel that trains NET 1 can also make the recorded tests, which is faster.

        It can if the lesson has updates, NET 1 is the tested network, and only built-in measures
        are taken.
        """
        has_updates = self.trainer.lesson is not None and len(self.trainer.lesson.rows) > 0
        is_plain = self.settings.tested_network == 1 and not self.simulation.further_measures
        return has_updates and is_plain

    # Observing, which never changes the run

    def recall(self, network: int | None = None) -> Recall:
        """Test recall: cue each sequence, and feed the network its own outputs.

        Parameters
        ----------
        network : 1 or 2, optional
            NET 1 or NET 2. By default the setting `tested_network`.

        Returns
        -------
        Recall
        """
        states, raw = self._examine(self.settings.tested_network if network is None else network)
        return Recall(self.materials, states, self.scores(raw), raw[:, NEAREST_CODE])

    def transfer_scores(self) -> Scores:
        """Test NET 2 on the materials, to score how much a transfer has brought it from NET 1.

        Pseudopatterns carry NET 1's contexts, which NET 2 does not make for itself. So after them
        it is given each true item in the context that NET 1 has there. After any other transfer, it
        is a plain test of recall.
        """
        method = transfer_method(self.settings.method, is_asked_for=True)
        if not issubclass(method, PseudopatternTransfer):
            return self.recall(2).scores
        true = self.materials.patterns
        in_context = Patterns.of(self.networks[0].unroll(true).inputs, true.targets, true.sizes)
        return self.scores(self._examine(2, in_context)[1])

    def curves(self) -> Curves:
        """Return the tests of recall that have been recorded so far.

        Returns
        -------
        Curves
            Its `table()` is a DataFrame of them.
        """
        shape = len(self.materials.associations), COUNTS + len(self.simulation.further_measures)
        raw = np.array([record.raw for record in self.records]).reshape(-1, *shape)
        phase, epoch = np.array([record[:2] for record in self.records], int).reshape(-1, 2).T
        return Curves(phase, epoch, self.scores(raw), self.materials.rows)

    def scores(self, raw: np.ndarray) -> Scores:
        """Turn the raw results of one test, or of a stack of tests, into `Scores`."""
        further = self.simulation.further_measures
        return Scores.of(raw, self.materials, self.settings.correct_rms, further)

    def pseudopatterns(self, count: int, network: int = 2) -> Response:
        """Return pseudopatterns that a network would give now, without changing the run.

        Parameters
        ----------
        count : int
        network : 1 or 2
            NET 1 or NET 2.

        Returns
        -------
        Response
            The `inputs` after reverberation, and the `hidden` and `outputs` that they give. They
            start from the same noise at every call.
        """
        source, patterns = self._network(network), Patterns.blank(count, self.settings.sizes)
        generator = Stream.WATCHING.generator(self.simulation.seed, self.replication)
        earlier = self.schedule.earlier(min(self.phase, len(self.schedule.phases)))
        classes = self.materials.answer_codes_of(earlier)
        generate(source, patterns, self.settings, generator, classes=classes)
        return source.respond(patterns.inputs)

    def _network(self, number: int) -> Network:
        """Return NET 1 or NET 2. Raise `InputError` for any other number."""
        if number not in (1, 2):
            raise InputError(f"network is 1 for NET 1 or 2 for NET 2, not {number!r}.")
        return self.networks[number - 1]

    def _examine(
        self, network: int, patterns: Patterns | None = None
    ) -> tuple[Response, np.ndarray]:
        """Test NET 1 or NET 2 with all the simulation's measures. Returns what `examine` does."""
        criterion, further = self.settings.criterion, self.simulation.further_measures
        return examine(self._network(network), self.materials, criterion, further, patterns)

    def _test(self) -> np.ndarray:
        """Test the tested network, and return the raw results that a `Record` holds."""
        network = self.settings.tested_network
        if self.simulation.further_measures:
            return self._examine(network)[1]
        return self._network(network).recall_counts(self.materials.test, self.settings.criterion)

    def _record(self) -> None:
        """Test recall now, and add the test to the run's records."""
        self.records.append(Record(self.phase, self.progress[-1].epochs, self._test()))

    # Copying

    def copy(self, simulation: Simulation | None = None) -> "Run":
        """Copy the run.

        Parameters
        ----------
        simulation : Simulation, optional
            For the copy to follow from here. It may differ only in changes that lie ahead.

        Returns
        -------
        Run
            An independent run that stands at the same point.
        """
        other = copy.copy(self)
        other.simulation = simulation or self.simulation
        other.trainer, other.records = self.trainer.copy(), list(self.records)
        return other

    def copy_as(self, condition: str, cell: Mapping[str, Any]) -> "Run":
        """Return a copy that goes on as another condition or cell of the sweep.

        The two must not have differed in anything that has happened so far.
        """
        simulation = self.simulation
        other = Run(simulation, condition, self.replication, cell, trainer=self.trainer.copy())
        other.records, other.untrained = list(self.records), self.untrained
        other._is_phase_over = self._is_phase_over
        other.trainer.settings = simulation.settings_for(condition, cell)
        mine, theirs = simulation.changes_for(self.condition), simulation.changes_for(condition)
        for made in self.changes_made:  # each has its equal among the other condition's changes
            change = mine[made]
            equal = next(
                number
                for number, own in enumerate(theirs)
                if own.effect == change.effect and number not in other.changes_made
            )
            other.changes_made += (equal,)
            other.trainer.settings = change.applied_to(other.settings)
        return other

    # Changes and lesions

    def change(self, lesion: Lesion | None = None, **settings: Any) -> None:
        """Lesion a network or change settings, now.

        The change is added to `run.simulation`, which then reproduces it. Refuses a setting that
        would have no effect.

        Parameters
        ----------
        lesion : Lesion, optional
        **settings
            New values. Those that shape an epoch take effect from the next one.
        """
        self._make_due_changes()
        progress, earlier = self.progress[-1], self.simulation.changes
        # In sleep an epoch may have no update, so updates alone do not fix the moment.
        is_asleep = not self.finished and self._present_phase.is_sleep
        change = Change(
            phase=self.phase,
            update=progress.updates,
            epoch=progress.epochs if is_asleep else 0,
            condition=self.condition,
            settings=settings,
            lesion=lesion,
        )
        changed = self.simulation.replace_unchecked(changes=(*earlier, change))
        refuse_unused(changed, lambda place: place == ("changes", len(earlier), "settings"))
        self.simulation = changed
        self._make_due_changes()

    def _make_due_changes(self, is_phase_ending: bool = False) -> tuple[int, int]:
        """Make the scheduled changes that are due, or at a phase's end all that are left of it.

        A change sets new settings or makes a lesion, and cuts the planned lesson off after the
        present epoch. If the run has finished, its final test is made again. Returns how many
        updates and how many epochs may pass before the next change can be due.
        """
        trainer, progress, updates, epochs = self.trainer, self.progress[-1], NO_LIMIT, NO_LIMIT
        numbered = enumerate(self.simulation.changes_for(self.condition))
        for number, change in sorted(numbered, key=lambda item: (item[1].phase, item[1].update)):
            if number in self.changes_made or (change.phase > self.phase and not self.finished):
                continue
            if not (is_phase_ending or self.finished):
                if change.update > progress.updates:
                    updates = min(updates, change.update - progress.updates)
                    continue
                if change.epoch > progress.epochs:
                    epochs = min(epochs, change.epoch - progress.epochs)
                    continue
            self.changes_made += (number,)
            trainer.settings = change.applied_to(self.settings)
            if change.lesion:
                self._damage(change.lesion, len(self.changes_made))
            if trainer.lesson:
                trainer.lesson = trainer.lesson.cut_after_epoch(trainer.position)
            if self.finished:  # the final test is of the network as it is left
                self.records[-1] = self.records[-1]._replace(raw=self._test())
        return updates, epochs

    def _damage(self, lesion: Lesion, number: int) -> None:
        """Lesion a network. `number` picks the random stream, so that lesions are independent."""
        generator = Stream.LESIONS.generator(self.simulation.seed, self.replication, number)
        self.trainer.damage(lesion, generator)
