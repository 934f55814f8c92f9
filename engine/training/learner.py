"""A pair of networks that is taught one presentation at a time, and answers with symbols."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.methods import lessons
from engine.methods.bounds import NoRefreshing, Rehearsal
from engine.methods.pseudopatterns import Pseudopatterns
from engine.network.kernels.layout import Patterns
from engine.network.network import Network
from engine.pseudopatterns import generate
from engine.simulation.schedule import Phase
from engine.simulation.settings import Settings
from engine.simulation.simulation import Simulation
from engine.training.run import Run
from engine.training.state import Progress, State, Stream
from engine.training.stepping.starting import initial_state

METHODS = Pseudopatterns.name, NoRefreshing.name, Rehearsal.name
OF_PROTECTION = ("refresh", "pseudopatterns")  # the settings in which forks may differ
SETTINGS = (
    *OF_PROTECTION,
    *("hidden_units", "item_units", "tag_units", "initial_weight", "learning_rate", "momentum"),
    *("reverberations", "raw_share", "jitter", "transfer", "transfer_pseudopatterns"),
)
_NEUTRAL = 0.5
_BLOCK = 256  # pseudopatterns that are made at once
_BLOCKS_KEPT = 16


def lessons_of(materials: Mapping[str, Sequence[Sequence[str]]], **settings: Any) -> Simulation:
    """What a `Learner` takes its codes, weights and transfers from. Checks the settings."""
    everything = Phase(learn=tuple(materials), epochs=1)
    simulation = Simulation.create(
        name="participant",
        materials={name: [list(each) for each in own] for name, own in materials.items()},
        phases=[everything, Phase(), everything],
        conditions={"participant": {}},
    ).with_settings(**settings)
    if others := [name for name in settings if name not in SETTINGS]:
        raise InputError(
            f"A network that sits a study cannot use {others[0]}, since the study decides what it "
            f"learns and how it is scored. It takes mapping, onset, {', '.join(SETTINGS)}."
        )
    if (method := simulation.settings_for("participant").refresh) not in METHODS:
        raise InputError(f"A network cannot sit a study with {method}. Use {', '.join(METHODS)}.")
    return simulation


class _Source:
    """The pseudopatterns of one NET 2. Forks draw the same ones, each at its own pace."""

    def __init__(self, net_2: Callable[[], Network], state: State) -> None:
        self.net_2, self._state = cache(net_2), state
        self._generators = [state.generator]  # as each block finds it
        self.block = lru_cache(_BLOCKS_KEPT)(self._block)

    def _block(self, number: int) -> Patterns:
        """The materials' own patterns, followed by a block."""
        own, generator = self._state.materials.patterns, copy.deepcopy(self._generators[number])
        patterns = lessons.with_room(own, _BLOCK, self.net_2())
        generate(self.net_2(), patterns.take(np.s_[-_BLOCK:]), self._state.settings, generator)
        self._generators[number + 1 : number + 2] = [generator]
        return patterns


class Learner:
    """Unlike a `Run` it has no schedule: whoever drives it decides what comes next.

    Parameters
    ----------
    simulation : Simulation
        From `lessons_of`.
    replication : int
        It decides the codes, the initial weights and the noise.
    """

    def __init__(self, simulation: Simulation, replication: int) -> None:
        self._simulation, self._replication = simulation, replication
        (condition,) = simulation.conditions
        self._state = initial_state(simulation, condition, replication, {})
        schedule = simulation.schedule(condition)
        self._rows = {
            name: [np.arange(span.start, span.stop) for span in schedule.sequence_rows(name)]
            for name in schedule.materials
        }
        self._earlier: list[np.ndarray] = []
        self._transfers = 0
        self._source = _Source(partial(self._state.networks.__getitem__, 1), self._state)
        self._given = 0.0  # pseudopatterns or rehearsed sequences, with what is still owed
        # What was presented is learned only when it matters, in one call of the kernel.
        self._patterns, self._waiting = self._state.materials.patterns, list[np.ndarray]()
        self._step = self._state.networks[0].blank_patterns(1)

    @property
    def settings(self) -> Settings:
        return self._state.settings

    def fork(self, settings: Settings) -> "Learner":
        """An independent one with other settings of protection. A transfer is still made once."""
        self._catch_up()
        twin = copy.copy(self)
        twin._waiting = []
        twin._state, twin._step = self._state.copy(), copy.deepcopy(self._step)
        twin._state.settings = settings
        return twin

    def protect(self, materials: Sequence[str]) -> None:
        """These are earlier from now on. NET 2 gets what NET 1 knows now, if it is ever needed."""
        self._catch_up()
        self._earlier = [rows for name in materials for rows in self._rows[name]]
        self._transfers, self._given = self._transfers + 1, 0.0
        state = self._state.copy()
        if self._transfers > 1:  # or each NET 2 would be probed with the same noise
            state.generator = self._generator(self._transfers, 1)
        transfer = partial(self._transfer, state.copy(), self._source.net_2, self._transfers)
        self._source = _Source(transfer, state)

    def learn(self, material: str, sequence: int, epochs: int, protected: bool) -> None:
        """The sequences of a material share what one epoch of the whole of it would interleave."""
        settings, sequences = self.settings, self._rows[material]
        per_epoch = {Pseudopatterns: settings.pseudopatterns, Rehearsal: len(self._earlier)}
        share = protected * per_epoch.get(settings.method, 0) / len(sequences)
        totals = (math.floor(self._given + share * epoch + 1e-9) for epoch in range(epochs + 1))
        for start, stop in pairwise(totals):
            self._waiting.append(sequences[sequence])
            if settings.method is Rehearsal:
                self._waiting += (self._earlier[n % len(self._earlier)] for n in range(start, stop))
            else:
                self._refresh(start, stop)
            if len(self._waiting) > lessons.UPDATES:
                self._catch_up()
        self._given += share * epochs

    def begin_recall(self) -> None:
        sizes = self._state.networks[0].sizes
        self._step.inputs[0, sizes.item_units : sizes.input_units] = _NEUTRAL

    def follow(self, item: str, tag: str | None = None) -> str:
        """The symbol nearest to its output for this item. A cue carries its material's tag."""
        self._catch_up()
        materials, network = self._state.materials, self._state.networks[0]
        sizes, given = network.sizes, self._step.inputs[0]
        given[: sizes.item_units] = materials.codes[item]
        if tag and (units := self.settings.tag_units):
            given[sizes.item_units - units : sizes.item_units] = materials.tag(tag)
        given[sizes.item_units : sizes.input_units] = network.complete(self._step, 0)[0]
        output = self._step.outputs[0, sizes.copy_units : sizes.output_units]
        gaps = materials.answer_codes[:, : sizes.target_units] - output
        return materials.answers[np.vecdot(gaps, gaps).argmin()]

    def _refresh(self, start: int, stop: int) -> None:
        """Queue NET 2's pseudopatterns from one number up to another."""
        while start < stop:
            number, first = divmod(start, _BLOCK)
            if (patterns := self._source.block(number)) is not self._patterns:
                self._catch_up()
                self._patterns = patterns
            row, count = len(patterns.context) - _BLOCK + first, min(stop - start, _BLOCK - first)
            self._waiting.append(np.arange(row, row + count))
            start += count

    def _catch_up(self) -> None:
        if self._waiting:
            rows, self._waiting = np.concatenate(self._waiting), []
            network, settings = self._state.networks[0], self.settings
            network.learn_rows(self._patterns, rows, (settings.learning_rate, settings.momentum))

    def _generator(self, *key: int) -> np.random.Generator:
        return Stream.TRAINING.of(self._simulation.seed, self._replication, *key)

    def _transfer(self, state: State, former: Callable[[], Network], number: int) -> Network:
        state.networks[1].become(former())
        state.generator = self._generator(number)
        state.progress = [Progress(), Progress()]
        state.settings = self._simulation.settings_for(
            "participant", {"refresh": Pseudopatterns.name}
        )
        run = Run(self._simulation, replication=self._replication, state=state)
        while run.phase == 2:
            run.finish_stage()
        return state.networks[1]
