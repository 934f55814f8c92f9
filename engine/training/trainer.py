"""The trainer, which has a pair of networks learn under any method.

It does not decide what is learned when. In a simulation a `Run` tells it, from a schedule. In a
twin a participant's presentations do.
"""

import copy
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.errors import InputError
from engine.materials.coded import Materials
from engine.methods.bounds import NoRefreshing
from engine.methods.lessons import Lesson
from engine.methods.method import Method
from engine.methods.pseudopatterns import transfer_method
from engine.network.arrays import Examples
from engine.network.network import Goal, Network, Tests
from engine.network.patterns import Patterns
from engine.simulation.schedule import Lesion, Phase, Schedule
from engine.simulation.settings import Settings

NO_LIMIT = sys.maxsize
_ROWS_AT_ONCE = 2048  # of noisy inputs, which bounds the memory that a long epoch needs


@dataclass
class Progress:
    """How far one phase has got."""

    updates: int = 0  # of either network
    probes: int = 0  # pseudopatterns generated in the transfer
    transferred: int = 0  # those of them that NET 2 learned
    net_2_learned: bool = False  # NET 2 has met its lesson's goal, which ends the transfer early
    epochs: int = 0
    interleaved: int = 0  # pseudopatterns or rehearsed items that NET 1 learned
    learning: bool = False  # the transfer is over
    learned: bool = False  # the new material was within the tolerance at the end
    needed: int | None = None  # the epochs until it first was, if that was checked


@dataclass
class Spent:
    """What training has cost, beside the updates that `Progress` counts."""

    updates: int = 0  # that a method made by itself
    forward_passes: int = 0
    stored_values: int = 0  # the most at any time
    is_whole: bool = True  # false in a run that was saved before costs were counted


class Update(NamedTuple):
    """What the last weight update was about. The network's `activity` has the values."""

    network: int
    kind: str  # "item", or what the lesson interleaves
    association: int | None  # for a listed item, its index in `materials.associations`


class Trainer:
    """Teaches NET 1 and NET 2 under a method, and counts what that costs.

    Make one with `engine.new_trainer`. Each phase starts with `begin_phase`. A `Run` then calls
    `transfer`, `plan` and `learn`, which teach whole epochs. A twin calls `present`, one sequence
    at a time, and `answer`.

    Attributes
    ----------
    networks : list of Network
        NET 1 and NET 2.
    settings : Settings
        It may be replaced at any time, and acts from the next lesson on.
    schedule : Schedule
        With the phases that have begun so far.
    progress : list of Progress
        One for each of those phases.
    lesson : Lesson or None
        The latest of this transfer or learning, of which `position` updates have been made.
    """

    def __init__(
        self,
        settings: Settings,
        materials: Materials,
        networks: list[Network],
        generator: np.random.Generator,
        starts_trained: bool = False,
    ) -> None:
        """Take the networks and materials to train, before any phase has begun."""
        self.settings, self.materials, self.networks = settings, materials, networks
        self.generator = generator
        self.schedule = Schedule(dict(materials.sequences), (), starts_trained)
        self.progress: list[Progress] = []
        self.lesson: Lesson | None = None
        self.position = 0
        self.last_update: Update | None = None
        self.memories: dict[str, dict[str, np.ndarray]] = {}  # by the method's name
        self.last_begun: dict[str, int] = {}  # the phase in which each method last began
        self.spent = Spent()
        self._old_shares: list[np.ndarray] = []  # the old rows for each coming presentation
        self._free_materials: Iterable[str] = ()  # old ones that the method may read at no cost
        self._true_values_read = 0
        self._probe = Patterns.blank(1, settings.sizes)  # the pattern that `answer` fills

    def copy(self) -> "Trainer":
        """Copy the trainer.

        Returns
        -------
        Trainer
            An independent one at the same point.
        """
        other = copy.copy(self)
        other.networks = [network.copy() for network in self.networks]
        other.generator, other.memories = copy.deepcopy((self.generator, self.memories))
        other.progress = [replace(progress) for progress in self.progress]
        other.last_begun, other.spent = dict(self.last_begun), replace(self.spent)
        other._old_shares, other._probe = list(self._old_shares), self._probe.copy()
        return other

    def damage(self, lesion: Lesion, generator: np.random.Generator) -> None:
        """Lesion one of the networks in place: reset it, silence hidden units, or zero weights.

        The generator picks the units and weights.
        """
        network, units = self.networks[lesion.network - 1], self.settings.hidden_units
        if lesion.anew:
            network.become(Network.random(network.sizes, self.settings.initial_weight, generator))
        network.silence(generator.permutation(units)[: round(lesion.units * units)])
        network.silence(np.array(lesion.hidden, int) - 1)
        if lesion.weights:
            network.erase(lesion.weights, generator)

    # What is new and what is old

    def begin_phase(self, phase: Phase) -> None:
        """Start a new phase. What earlier phases taught becomes old, and the method protects it.

        Parameters
        ----------
        phase : Phase
            Its `learn` names the new materials.
        """
        self.schedule = replace(self.schedule, phases=(*self.schedule.phases, phase))
        self.progress.append(Progress())
        self.lesson, self.position, self._old_shares = None, 0, []

    @property
    def _phase(self) -> Phase:
        """The present phase."""
        return self.schedule.phases[-1]

    @property
    def _phase_number(self) -> int:
        """The number of the present phase, counted from 1."""
        return len(self.schedule.phases)

    @property
    def has_past(self) -> bool:
        """Whether NET 1 learned anything before the present phase."""
        return self.schedule.has_past(self._phase_number)

    @property
    def new_materials(self) -> tuple[str, ...]:
        """The names of the materials that the present phase teaches."""
        return self._phase.learn

    @property
    def past_materials(self) -> list[str]:
        """The names of the materials that any earlier phase taught."""
        return self.schedule.taught_in(range(1, self._phase_number))

    @property
    def earlier_materials(self) -> list[str]:
        """The names of the past materials that the present phase does not teach again."""
        return self.schedule.earlier(self._phase_number)

    @property
    def just_learned_materials(self) -> list[str]:
        """The names of the materials that were taught since the method last began a phase.

        That is usually the last phase's. A method that takes over in mid-run gets all of them.
        """
        return self.schedule.taught_in(range(self._first_recent_phase, self._phase_number))

    @property
    def first_learned_materials(self) -> list[str]:
        """The names of the `just_learned_materials` that no phase before them taught."""
        before = self.schedule.taught_in(range(1, self._first_recent_phase))
        return [name for name in self.just_learned_materials if name not in before]

    @property
    def _first_recent_phase(self) -> int:
        """The number of the first phase whose materials count as just learned.

        It is the phase in which the method last began, or else 1, and at most the previous phase.
        """
        last_begun = self.last_begun.get(self.settings.refresh, 1)
        return max(1, min(last_begun, self._phase_number - 1))

    def true_patterns(self, names: Iterable[str]) -> Patterns:
        """Return the patterns of these materials for a method to use.

        Those of materials that this phase does not teach are counted as values that the method
        stores, except while it may read them at no cost.
        """
        names = list(names)
        patterns = self.materials.as_taught(names, self.generator)
        free = {*self.new_materials, *self._free_materials}
        if stored := [name for name in names if name not in free]:
            charged = patterns if stored == names else self.materials.as_tested(stored)
            self._true_values_read = max(self._true_values_read, charged.values_to_store)
        return patterns

    def examples(self, names: Iterable[str]) -> Examples:
        """Return these materials' true inputs and targets, in the contexts that NET 1 gives now.

        Old materials count as stored, as in `true_patterns`.
        """
        patterns = self.true_patterns(names)
        inputs = self.networks[0].unroll(patterns).inputs
        copies = inputs[:, : self.settings.sizes.copy_units]
        return Examples(inputs, np.hstack([copies, patterns.next_items]))

    # The transfer, in which NET 2 learns

    @property
    def transfer_method(self) -> type[Method]:
        """The method that makes the present phase's transfer."""
        return transfer_method(self.settings.method, self._phase.is_transfer_alone)

    @property
    def is_transferring(self) -> bool:
        """Whether the next update is NET 2's."""
        lesson = self._unfinished_lesson
        return (lesson is not None and lesson.is_transfer) or self._probes_left > 0

    def transfer(self, updates: int = NO_LIMIT) -> int:
        """Have NET 2 make up to so many updates of the transfer, and return how many it made.

        It stays within one lesson, and has the method plan a new one if the last is finished. The
        transfer ends early if NET 2 meets the lesson's goal.
        """
        progress = self.progress[-1]
        if (lesson := self._unfinished_lesson) is None:
            with self._charged_method(self.transfer_method) as method:
                lesson, probes = method.transfer_lesson(self._probes_left)
                self._note_storage(method, lesson.stored_values)
            progress.probes += probes
            lesson = self._start_lesson(lesson)
        made, _, is_learned, _ = self._train(lesson, updates, NO_LIMIT, until_learned=True)
        progress.transferred += made
        if is_learned:
            progress.probes -= len(lesson.rows) - self.position
            progress.net_2_learned, self.lesson = True, None
        return made

    @property
    def _is_transfer_due(self) -> bool:
        """Whether this phase has a transfer, and its learning has not yet begun."""
        return self.has_past and self._phase.transfer and not self.progress[-1].learning

    @property
    def _probes_left(self) -> int:
        """How many more patterns NET 1 may give NET 2 in this phase's transfer."""
        if not self._is_transfer_due or self.progress[-1].net_2_learned:
            return 0
        length = self.transfer_method.transfer_length(self.settings)
        return max(0, length - self.progress[-1].probes)

    # Learning by epochs, as a schedule asks

    def begin_learning(self) -> None:
        """End the transfer, and call the method's `begin_phase` if there is anything to protect."""
        if self._is_transfer_due:
            with self._charged_method(self.transfer_method) as method:
                method.end_transfer()
        self.progress[-1].learning, self.lesson = True, None
        self._begin_method()

    def plan(self) -> int:
        """Have the method plan a lesson if the last is finished. Returns the epochs left in it."""
        lesson = self._unfinished_lesson or self._next_lesson()
        if not len(lesson.rows):  # sleep, with nothing to interleave
            return len(lesson.epoch_ends)
        return len(lesson.epoch_ends) - int(lesson.epoch_ends.searchsorted(self.position, "right"))

    def learn(
        self, updates: int, epochs: int, until_learned: bool, tests: Tests | None = None
    ) -> tuple[int, bool, np.ndarray]:
        """Have NET 1 go on with the planned lesson, for up to so many updates and epochs.

        With `until_learned` it stops after an epoch that meets the phase's tolerance. Returns the
        updates made, whether it stopped for that, and the counts of the `tests`.
        """
        assert self.lesson, "plan comes first"
        lesson, progress, start = self.lesson, self.progress[-1], self.position
        if not len(lesson.rows):
            progress.epochs += epochs
            return 0, False, np.empty(0)
        made, ended, is_learned, counts = self._train(lesson, updates, epochs, until_learned, tests)
        progress.epochs += ended
        progress.interleaved += int(np.count_nonzero(lesson.rows[start:][:made] >= lesson.new_rows))
        if is_learned:
            progress.needed = progress.epochs
        return made, is_learned, counts

    def knows_new_material(self) -> bool:
        """Whether NET 1 recalls this phase's materials within its tolerance."""
        new = self.materials.as_tested(self.new_materials)
        return self.networks[0].has_learned(new, self._tolerance)

    # Learning by presentations, as a participant does

    def present(self, material: str, sequence: int, epochs: int, protected: bool = True) -> None:
        """Have NET 1 learn one sequence, as a participant does when it is shown.

        Any transfer that is due is made first. The sequence comes with its share of the old
        patterns that the method gives for an epoch of the whole phase. The setting `denoising` has
        no effect here.

        Parameters
        ----------
        material : str
            If it is not one of this phase's, the method takes no part.
        sequence : int
            Its index within the material, from 0.
        epochs : int
            How many times it is learned.
        protected : bool
            False has it learned without the method.
        """
        while self.is_transferring:
            self.transfer()
        if not self.progress[-1].learning:
            self.begin_learning()
        span = self.materials.sequence_rows(material)[sequence]
        rows = np.arange(span.start, span.stop)
        if protected and material in self.new_materials and self._method is not NoRefreshing:
            before = self.new_materials[: self.new_materials.index(material)]
            first_in_lesson = len(self.materials.rows_of(before)) if before else 0
            first = self.materials.rows[material].start
            self._present_with_shares(rows - first + first_in_lesson, epochs)
        else:
            rate, momentum = self.settings.learning_rate, self.settings.momentum
            self.networks[0].learn(self.materials.patterns, np.tile(rows, epochs), rate, momentum)
        self.networks[0].check_health()

    def answer(
        self, symbol: str, material: str, context: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Have NET 1 respond to one item of a sequence, without learning.

        Parameters
        ----------
        symbol : str
            The item that it is given.
        material : str
            The material that the sequence belongs to, whose tag a cue may carry.
        context : ndarray or None
            What the last call returned, or None if this item is the cue.

        Returns
        -------
        distances : ndarray, shape (answers,)
            The mean squared distance from its output to each symbol of `trainer.materials.answers`.
        context : ndarray
            For the next item.
        """
        sizes, probe = self.settings.sizes, self._probe
        if context is None:
            probe.inputs[0] = sizes.in_neutral_context(self.materials.cue(symbol, material))
        else:
            probe.items[0] = self.materials.codes[symbol]
            probe.inputs[0, sizes.item_units :] = context
        hidden = self.networks[0].complete(probe, cycles=0)
        gaps = self.materials.answer_codes - probe.next_items
        return np.vecdot(gaps, gaps) / sizes.target_units, hidden[0, : sizes.context_units]

    def _present_with_shares(self, rows: np.ndarray, epochs: int) -> None:
        """Have NET 1 learn these rows of the lesson so many times, each followed by old patterns.

        A lesson's old patterns are split evenly among the presentations of the phase's sequences. A
        new lesson is planned whenever they run out.
        """
        sequences = sum(len(self.materials.sequences[name]) for name in self.new_materials)
        while epochs:
            if self.lesson is None or not self._old_shares:
                lesson = self._next_lesson()
                self._old_shares = lesson.old_rows_in_shares(sequences * len(lesson.epoch_ends))
                self.position = len(lesson.rows)  # its own order is not followed
            else:
                lesson = self.lesson
            shares, self._old_shares = self._old_shares[:epochs], self._old_shares[epochs:]
            order = np.concatenate([part for share in shares for part in (rows, share)])
            rate, momentum = self.settings.learning_rate, self.settings.momentum
            self.networks[0].learn(lesson.patterns, order, rate, momentum, anchor=lesson.anchor)
            epochs -= len(shares)

    # Getting lessons from the method, and following them

    @property
    def _method(self) -> type[Method]:
        """The method that plans NET 1's lessons now. It is `NoRefreshing` if none may act."""
        may_act = self.has_past or self.settings.method.acts_from_the_start
        return self.settings.method if may_act and self._phase.refreshing else NoRefreshing

    @property
    def _tolerance(self) -> float:
        """The error within which this phase's material counts as learned."""
        return getattr(self.settings, self._phase.until)

    @property
    def _unfinished_lesson(self) -> Lesson | None:
        """The present lesson if it has updates left, and otherwise None."""
        return self.lesson if self.lesson and self.position < len(self.lesson.rows) else None

    def _begin_method(self) -> None:
        """Call the method's `begin_phase`, once in each phase that has something to protect.

        A method may take over in mid-phase, so this is checked before each lesson.
        """
        if self.has_past and self.last_begun.get(self.settings.refresh) != self._phase_number:
            with self._charged_method(self.settings.method, self.just_learned_materials) as method:
                method.begin_phase()
            self.last_begun[self.settings.refresh] = self._phase_number

    def _next_lesson(self) -> Lesson:
        """Have the method plan a lesson, count its cost, make it the present one, and return it.

        The settings `shuffled` and `denoising` are applied to it.
        """
        self._begin_method()
        passes_before = self.spent.forward_passes
        with self._charged_method(self._method) as method:
            lesson = method.lesson()
            self._note_storage(method, lesson.stored_values)
        if self.settings.shuffled:
            lesson = lesson.shuffled(self.generator)
        if lesson.is_fresh:
            # Patterns are made ahead only for speed, so each one's cost counts when it is learned.
            passes = self.spent.forward_passes - passes_before
            old_so_far = np.append(0, np.cumsum(lesson.rows >= lesson.new_rows))
            lesson = replace(lesson, passes=passes * old_so_far // max(old_so_far[-1], 1))
            self.spent.forward_passes = passes_before
        if self.settings.denoising or self.materials.grammars:  # these are drawn for each epoch
            lesson = lesson.cut_after_epoch(0)
        return self._start_lesson(lesson)

    def _start_lesson(self, lesson: Lesson) -> Lesson:
        """Make a lesson the present one, with noisy inputs if `denoising` asks. Returns it."""
        if self.settings.denoising:
            lesson = replace(lesson, noisy=self._with_noise(lesson.patterns))
        self.lesson, self.position = lesson, 0
        return lesson

    def _with_noise(self, patterns: Patterns) -> Patterns:
        """Return a copy in which noise has replaced a random share of each item's units."""
        noisy = patterns.copy()
        for first in range(0, len(noisy), _ROWS_AT_ONCE):
            items = noisy.items[first : first + _ROWS_AT_ONCE]
            share = self.settings.denoising * self.generator.random((len(items), 1), np.float32)
            draws = self.generator.random(items.shape, np.float32)
            np.copyto(items, draws < share * self.settings.noise_share, where=draws < share)
        return noisy

    def _train(
        self,
        lesson: Lesson,
        updates: int,
        epochs: int,
        until_learned: bool,
        tests: Tests | None = None,
    ) -> tuple[int, int, bool, np.ndarray]:
        """Go on with a lesson for up to so many updates and epochs, and count them.

        Returns the updates made, the epochs ended, whether the lesson's goal was met, and the
        counts of the `tests`. Raises `DivergenceError` if the weights have run away by the end of
        the lesson.
        """
        start, network = self.position, self.networks[lesson.learner - 1]
        ends = lesson.epoch_ends[lesson.epoch_ends > start][:epochs] - start
        if not len(ends):  # every pseudopattern was rejected
            return 0, 0, False, np.empty(0)
        rows = lesson.rows[start:][: min(updates, ends[-1])]
        made, is_learned, counts = network.learn(
            lesson.patterns,
            rows,
            self.settings.learning_rate,
            self.settings.momentum,
            epoch_ends=ends[ends <= len(rows)],
            goal=Goal(*lesson.goal, self._tolerance) if until_learned else None,
            tests=tests,
            anchor=lesson.anchor,
            noisy=lesson.noisy,
        )
        self.position += made
        self.progress[-1].updates += made
        self.spent.forward_passes += made
        if lesson.passes is not None:
            self.spent.forward_passes += int(lesson.passes[start + made] - lesson.passes[start])
        self.last_update = self._describe_update(lesson, rows[made - 1])
        if is_learned or not self._unfinished_lesson:
            network.check_health()
        return made, int(ends.searchsorted(made, "right")), is_learned, counts

    def _describe_update(self, lesson: Lesson, row: int) -> Update:
        """Say which network learned this row of a lesson, and what kind of pattern it is."""
        if row >= lesson.new_rows:
            return Update(lesson.learner, lesson.kind, None)
        if self.materials.grammars.keys() & self.new_materials:  # its strings are not listed
            return Update(1, "item", None)
        return Update(1, "item", int(self.materials.rows_of(self.new_materials)[row]))

    @contextmanager
    def _charged_method(
        self, kind: type[Method], free_materials: Iterable[str] = ()
    ) -> Iterator[Method]:
        """Yield an instance of a method, and then add what it has cost to `spent`.

        That is its updates, forward passes and storage. Reading the `free_materials` costs nothing.
        """
        method, self._free_materials, self._true_values_read = kind(self), free_materials, 0
        for network in self.networks:
            network.updates = network.passes = 0
        yield method
        self.spent.updates += sum(network.updates for network in self.networks)
        self.spent.forward_passes += sum(network.passes for network in self.networks)
        self._note_storage(method)

    def _note_storage(self, method: Method, in_lesson: int = 0) -> None:
        """Count the values that the method stores now, and keep the largest count in `spent`.

        They are those `in_lesson`, the true items that it read, NET 2 if it uses that, and the
        arrays in its memory. An array that is a single number is not counted. Refuses a method's
        memory that holds anything but arrays of numbers.
        """
        stored = in_lesson + self._true_values_read
        if method.uses_net_2:
            stored += self.settings.sizes.weights
        for key, values in self.memories.get(method.name, {}).items():
            is_numbers = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
            if not (isinstance(key, str) and is_numbers):
                raise InputError(
                    f"Method {method.name}: memory[{key!r}] must be an array of numbers."
                )
            if values.ndim:
                stored += values.size
        self.spent.stored_values = max(self.spent.stored_values, stored)
