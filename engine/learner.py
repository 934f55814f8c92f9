"""A pair of networks that is taught one presentation at a time, and answers with symbols."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np

from engine import lessons
from engine.errors import InputError
from engine.network import Network
from engine.pseudopatterns import generate
from engine.run import Run
from engine.schedule import Phase
from engine.settings import Settings
from engine.simulation import Simulation
from engine.state import Progress, State, Stream

METHODS = ("pseudopatterns", "none", "rehearsal")
OF_PROTECTION = ("refresh", "pseudopatterns")  # the settings in which forks may differ
SETTINGS = (
    *OF_PROTECTION,
    *("hidden_units", "item_units", "tag_units", "initial_weight", "learning_rate", "momentum"),
    *("reverberations", "raw_share", "jitter", "transfer", "transfer_pseudopatterns"),
)
_NEUTRAL = 0.5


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
        self._state = State.at_start(simulation, condition, replication, {})
        schedule = simulation.schedule(condition)
        self._rows = {
            name: [np.arange(span.start, span.stop) for span in schedule.sequence_rows(name)]
            for name in schedule.materials
        }
        self._earlier: list[np.ndarray] = []
        self._transfers = 0
        self._net_2: Callable[[], Network] = partial(self._state.networks.__getitem__, 1)
        self._given = 0.0  # pseudopatterns or rehearsed sequences, with what is still owed
        self._step = self._state.networks[0].blank_patterns(1)

    @property
    def settings(self) -> Settings:
        return self._state.settings

    def fork(self, settings: Settings) -> "Learner":
        """An independent one with other settings of protection. A transfer is still made once."""
        twin = copy.copy(self)
        twin._state, twin._step = self._state.copy(), copy.deepcopy(self._step)
        twin._state.settings = settings
        return twin

    def protect(self, materials: Sequence[str]) -> None:
        """These are earlier from now on. NET 2 gets what NET 1 knows now, if it is ever needed."""
        self._earlier = [rows for name in materials for rows in self._rows[name]]
        self._transfers, self._given = self._transfers + 1, 0.0
        self._net_2 = cache(
            partial(self._transfer, self._state.copy(), self._net_2, self._transfers)
        )

    def learn(self, material: str, sequence: int, epochs: int, protected: bool) -> None:
        """The sequences of a material share what one epoch of the whole of it would interleave."""
        if not epochs:
            return
        state, settings, network = self._state, self.settings, self._state.networks[0]
        per_epoch = {"pseudopatterns": settings.pseudopatterns, "rehearsal": len(self._earlier)}
        share = protected * per_epoch.get(settings.refresh, 0) / len(self._rows[material])
        totals = [math.floor(self._given + share * epoch + 1e-9) for epoch in range(epochs + 1)]
        self._given += share * epochs

        patterns, count = state.materials.patterns, totals[-1] - totals[0]
        if settings.refresh == "rehearsal":
            old = [self._earlier[at % len(self._earlier)] for at in range(totals[0], totals[-1])]
        else:
            first, patterns = len(patterns.context), lessons.with_room(patterns, count, network)
            old = list(first + np.arange(count)[:, None])
            if count:
                generate(self._net_2(), patterns.take(np.s_[first:]), settings, state.generator)
        new, left = self._rows[material][sequence], iter(old)
        order = [rows for due in np.diff(totals) for rows in (new, *islice(left, due))]
        rows, rule = np.concatenate(order), (settings.learning_rate, settings.momentum)
        network.learn(patterns, rows, rows[:0], rule, (0, 0, 0.0))
        network.check_health()

    def begin_recall(self) -> None:
        self._step.inputs[0, self.settings.item_units : self.settings.sizes.input_units] = _NEUTRAL

    def follow(self, item: str, tag: str | None = None) -> str:
        """The symbol nearest to its output for this item. A cue carries its material's tag."""
        materials, sizes, given = self._state.materials, self.settings.sizes, self._step.inputs[0]
        given[: sizes.item_units] = materials.codes[item]
        if tag and (units := self.settings.tag_units):
            given[sizes.item_units - units : sizes.item_units] = materials.tag(tag)
        hidden = self._state.networks[0].complete(self._step, 0)
        given[sizes.item_units : sizes.input_units] = hidden[0]
        output = self._step.outputs[0, sizes.copy_units : sizes.output_units]
        gaps = materials.answer_codes[:, : sizes.target_units] - output
        return materials.answers[np.einsum("ij,ij->i", gaps, gaps).argmin()]

    def _transfer(self, state: State, former: Callable[[], Network], number: int) -> Network:
        state.networks[1].become(former())
        state.generator = Stream.TRAINING.of(self._simulation.seed, self._replication, number)
        state.progress = [Progress(), Progress()]
        state.settings = self._simulation.settings_for("participant", {"refresh": METHODS[0]})
        run = Run(self._simulation, replication=self._replication, state=state)
        while run.phase == 2:
            run.finish_stage()
        return state.networks[1]
