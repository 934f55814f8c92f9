"""A twin: a trainer that is driven by a participant's trials, and not by a schedule."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from engine.materials.coded import Materials
from engine.materials.codes import draw_codes
from engine.network.arrays import Sizes
from engine.network.following import CompiledFollower
from engine.network.network import Network
from engine.simulation.schedule import Phase
from engine.simulation.settings import Settings
from engine.training.starting import Stream
from engine.training.trainer import Trainer

Taught = Mapping[str, Sequence[tuple[str, ...]]]  # the sequences of each material

# With no other settings than these, and a transfer by copy, three methods run in compiled code.
_COMPILED_METHODS = "none", "rehearsal", "pseudopatterns"
_COMPILED_SETTINGS = {
    *("network", "item_units", "hidden_units", "tag_units", "initial_weight", "learning_rate"),
    *("momentum", "refresh", "pseudopatterns", "reverberations", "transfer"),
}
_PRESENTATIONS, _HAS_LOST = 5, 6  # the columns of the steps that decide when protection begins


class TwinSteps:
    """Writes down what happens to a participant, as the steps that a `Twin` takes.

    A new phase begins whenever what is taught belongs to another material than before.

    Parameters
    ----------
    items : sequence of str
    taught : mapping
        The sequences of each material. One that is only tested has none.
    """

    def __init__(self, items: Sequence[str], taught: Taught) -> None:
        self._items = {item: place for place, item in enumerate(items)}
        self._materials = {name: place for place, name in enumerate(taught)}
        sequences = ((name, sequence) for name, own in taught.items() for sequence in own)
        self._sequences = {key: place for place, key in enumerate(sequences)}
        self._rows: list[tuple[int, ...]] = []
        self._taken_in: tuple[str, ...] = ()  # the material, and the items now in the context
        self._current: str | None = None
        self._earlier: set[str | None] = set()
        self._presentations: Counter[int] = Counter()  # of each sequence in this phase
        self._has_lost = False

    def ask(self, material: str, items: tuple[str, ...]) -> None:
        """Ask what follows these first items of a sequence."""
        wanted = material, *items
        goes_on = self._taken_in and wanted[:-1][: len(self._taken_in)] == self._taken_in
        for place in range(len(self._taken_in) - 1 if goes_on else 0, len(items)):
            starts = -1 if place else self._materials[material]
            is_asked = place == len(items) - 1
            self._rows.append((self._items[items[place]], starts, is_asked, -1, 0, 0, 0))
        self._taken_in = wanted

    def note_error(self, material: str) -> None:
        """Note a wrong answer. One about an earlier material is a loss."""
        self._has_lost |= material != self._current and material in self._earlier

    def teach(self, material: str, sequence: tuple[str, ...]) -> None:
        """Present a sequence once."""
        if begins_phase := material != self._current:
            if self._current is not None:
                self._earlier.add(self._current)
            self._current, self._has_lost = material, False
            self._presentations.clear()
        place = self._sequences[material, sequence]
        before = self._presentations[place] if self._earlier else -1
        self._rows.append((-1, -1, 0, place, begins_phase, before, self._has_lost))
        self._presentations[place] += 1
        self._taken_in = ()

    def take(self) -> np.ndarray:
        """Return the steps that were written since the last call."""
        rows, self._rows = self._rows, []
        return np.array(rows, np.intp).reshape(-1, 7)


class Twin:
    """A network that meets a participant's trials, under any method.

    Parameters
    ----------
    settings : Settings
    items, taught
        As for `TwinSteps`.
    seed : int
        Decides the codes, the initial weights and the noise.
    pace : float
        The epochs that a presentation is worth. They are rounded up, and the learning rate is
        lowered to match.
    onset : float or None
        The presentations of a sequence in a phase before the method acts. With None it acts from
        the first wrong answer about an earlier material.
    compiled : bool
        Whether the usual methods may run in compiled code, without the trainer's lessons.
    """

    def __init__(
        self,
        settings: Settings,
        items: Sequence[str],
        taught: Taught,
        seed: int,
        pace: float,
        onset: float | None = 0,
        compiled: bool = True,
    ) -> None:
        self._items, self._names, self._onset = tuple(items), list(taught), onset
        self._epochs = math.ceil(pace)
        self._rate = settings.learning_rate * pace / self._epochs
        frozen = tuple((name, tuple(own)) for name, own in taught.items())
        shape = settings.sizes, settings.tag_units, settings.initial_weight
        self._materials, self._codes, first = _untrained(self._items, frozen, *shape, seed)
        networks, generator = [first.copy()], Stream.TRAINING.generator(seed, 0)
        self._follower = None
        if compiled and _can_be_compiled(settings):
            networks.append(Network(settings.sizes))
            self._follower = self._compiled(settings, taught, networks, generator)
        else:
            networks.append(Network.random(settings.sizes, settings.initial_weight, generator))
            settings = settings.updated({"learning_rate": self._rate})
        self.trainer = Trainer(settings, self._materials, networks, generator)
        self._places = [(name, at) for name, own in taught.items() for at in range(len(own))]
        self._shown: set[tuple[str, int]] = set()
        self._context: np.ndarray | None = None
        self._material = ""

    def follow(self, steps: np.ndarray) -> np.ndarray:
        """Take some steps from `TwinSteps`.

        Returns the mean squared distance from the output to each item, shaped (answers, items).
        """
        before = steps[:, _PRESENTATIONS]
        if self._onset is None:
            waiting = 1 - steps[:, _HAS_LOST]
        else:
            waiting = np.clip(self._onset - before, 0, 1)
        steps = steps[:, :_HAS_LOST].copy()
        steps[:, _PRESENTATIONS] = np.rint(waiting * (before >= 0) * self._epochs)
        if not self._follower:
            return self._follow_with_trainer(steps)
        momentum = self.trainer.settings.momentum
        outputs = self._follower.follow(steps, self._epochs, self._rate, momentum)
        if len(outputs):
            self.trainer.networks[0].check_health()
        squares = np.vecdot(outputs, outputs)[:, None] + np.vecdot(self._codes, self._codes)
        return (squares - 2 * outputs @ self._codes.T) / outputs.shape[1]

    def _compiled(
        self,
        settings: Settings,
        taught: Taught,
        networks: list[Network],
        generator: np.random.Generator,
    ) -> CompiledFollower:
        tags = [self._materials.tag(name) if settings.tag_units else () for name in taught]
        return CompiledFollower(
            networks,
            self._materials.patterns,
            [[len(sequence) - 1 for sequence in own] for own in taught.values()],
            self._codes,
            np.array(tags),
            settings.pseudopatterns if settings.refresh == "pseudopatterns" else 0,
            settings.reverberations,
            settings.refresh == "rehearsal",
            generator,
        )

    def _follow_with_trainer(self, steps: np.ndarray) -> np.ndarray:
        trainer, answers = self.trainer, []
        for item, starts, is_asked, sequence, begins_phase, unprotected in steps.tolist():
            if item >= 0:
                if starts >= 0:
                    self._material, self._context = self._names[starts], None
                symbol = self._items[item]
                distances, self._context = trainer.answer(symbol, self._material, self._context)
                if is_asked:
                    answers.append(distances)
                continue
            material, index = self._places[sequence]
            if begins_phase:
                trainer.materials = self._without_unseen(material)
                trainer.begin_phase(Phase(learn=(material,)))
            self._shown.add((material, index))
            if unprotected:
                trainer.present(material, index, unprotected, protected=False)
            if unprotected < self._epochs:
                trainer.present(material, index, self._epochs - unprotected)
        return np.array(answers, np.float32).reshape(-1, len(self._items))

    def _without_unseen(self, current: str) -> Materials:
        """Return the materials, less the earlier ones' sequences that are still to be shown.

        A method that stores old items would otherwise learn those before the participant does.
        """
        whole, begun = self._materials, {name for name, _ in self._shown} - {current}
        unseen = {place for place in self._places if place[0] in begun} - self._shown
        if not unseen:
            return whole
        sequences = {
            name: tuple(items for at, items in enumerate(own) if (name, at) not in unseen)
            for name, own in whole.sequences.items()
        }
        tag_units = self.trainer.settings.tag_units
        return Materials(sequences, {}, whole.sizes, tag_units, whole.codes, whole.labels)


def _can_be_compiled(settings: Settings) -> bool:
    is_copied = settings.transfer == "copy" or not settings.method.makes_transfer
    is_plain = settings.changed().keys() <= _COMPILED_SETTINGS
    return settings.refresh in _COMPILED_METHODS and is_copied and is_plain


@lru_cache(maxsize=4)  # one network is tried at several paces in turn
def _untrained(
    items: tuple[str, ...],
    taught: tuple[tuple[str, tuple[tuple[str, ...], ...]], ...],
    sizes: Sizes,
    tag_units: int,
    initial_weight: float,
    seed: int,
) -> tuple[Materials, np.ndarray, Network]:
    """Return the coded materials, the items' codes, and a new network."""
    every_item = {name: tuple(pairwise([*items, items[0]])) for name, _ in taught[:1]}
    named = {name: () for name, _ in taught} | every_item  # so that every material gets a tag
    codes = draw_codes(named, (), sizes, tag_units, {}, Stream.CODES.generator(seed, 0))
    sequences = {name: own for name, own in taught if own}
    materials = Materials(sequences, {}, sizes, tag_units, codes, items)
    network = Network.random(sizes, initial_weight, Stream.WEIGHTS.generator(seed, 0))
    return materials, np.ascontiguousarray(materials.answer_codes), network
