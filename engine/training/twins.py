"""A twin: a trainer that is driven by a participant's trials, and not by a schedule."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, pairwise

import numpy as np

from engine.materials.coded import Materials
from engine.materials.codes import draw_codes
from engine.network.arrays import (
    BEGINS_PHASE,
    ENDS_PASS,
    HAS_LOST,
    IS_ASKED,
    ITEM,
    PRESENTED,
    SEQUENCE,
    STARTS_MATERIAL,
    UNPROTECTED_EPOCHS,
    Sizes,
)
from engine.network.following import CompiledFollower
from engine.network.network import Network
from engine.simulation.schedule import Phase
from engine.simulation.settings import Settings
from engine.training.starting import Stream
from engine.training.trainer import Trainer
from engine.training.twin_steps import Taught

# With no other settings than these, and a transfer by copy, three methods run in compiled code.
_COMPILED_METHODS = "none", "rehearsal", "pseudopatterns"
_COMPILED_SETTINGS = {
    *("network", "item_units", "hidden_units", "tag_units", "initial_weight", "learning_rate"),
    *("momentum", "refresh", "pseudopatterns", "reverberations", "transfer"),
}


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

    Attributes
    ----------
    network : Network
        NET 1, which gives the answers.

    Examples
    --------
    >>> items, taught = ["cat", "dog", "sun", "moon"], {"list": [("cat", "dog"), ("sun", "moon")]}
    >>> steps = engine.TwinSteps(items, taught)
    >>> for pair in taught["list"]:
    ...     steps.teach("list", pair)
    >>> steps.ask("list", ("sun",))
    >>> twin = engine.Twin(engine.Settings(), items, taught, seed=1, pace=50)
    >>> items[twin.follow(steps.take())[0].argmin()]
    'moon'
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
        """Draw the codes and NET 1's weights, and choose compiled code or the trainer to run it."""
        self._onset, self._epochs = onset, math.ceil(pace)
        rate = settings.learning_rate * pace / self._epochs
        frozen = tuple((name, tuple(own)) for name, own in taught.items())
        materials, codes = _coded(tuple(items), frozen, settings.sizes, settings.tag_units, seed)
        generator = Stream.TRAINING.generator(seed, 0)
        self.network = Network.random(settings.sizes, settings.initial_weight, generator)
        self._follower: CompiledFollower | _TrainerFollower
        if compiled and _can_be_compiled(settings):
            tags = [materials.tag(name) if settings.tag_units else () for name in taught]
            has_pseudopatterns = settings.refresh == "pseudopatterns"
            self._follower = CompiledFollower(
                self.network,
                materials.patterns,
                lengths=[[len(sequence) - 1 for sequence in own] for own in taught.values()],
                codes=codes,
                tags=np.array(tags),
                rule=(rate, settings.momentum),
                pseudopatterns=settings.pseudopatterns if has_pseudopatterns else 0,
                reverberations=settings.reverberations,
                rehearses=settings.refresh == "rehearsal",
                generator=generator,
            )
        else:
            net_2 = Network.random(settings.sizes, settings.initial_weight, generator)
            settings = settings.updated({"learning_rate": rate})
            trainer = Trainer(settings, materials, [self.network, net_2], generator)
            self._follower = _TrainerFollower(trainer, items, taught)

    def follow(self, steps: np.ndarray) -> np.ndarray:
        """Take some steps from `TwinSteps`, answering its questions and learning its sequences.

        Parameters
        ----------
        steps : ndarray
            What `TwinSteps.take` gave.

        Returns
        -------
        ndarray, shape (answers, items)
            The mean squared distance from the network's output to each item.
        """
        presented = steps[:, PRESENTED]
        if self._onset is None:
            waiting = 1 - steps[:, HAS_LOST]
        else:
            waiting = np.clip(self._onset - presented, 0, 1)
        unprotected_epochs = np.rint(waiting * (presented >= 0) * self._epochs).astype(np.intp)
        return self._follower.follow(np.column_stack([steps, unprotected_epochs]), self._epochs)


class _TrainerFollower:
    """Takes a twin's steps with the trainer, and so under any method."""

    def __init__(self, trainer: Trainer, items: Sequence[str], taught: Taught) -> None:
        self._trainer, self._all_materials = trainer, trainer.materials
        self._items, self._names = items, list(taught)
        self._places = [(name, at) for name, own in taught.items() for at in range(len(own))]
        self._shown: set[tuple[str, int]] = set()
        self._context: np.ndarray | None = None
        self._material = ""
        self._pass: list[tuple[str, int, int]] = []

    def follow(self, steps: np.ndarray, epochs: int) -> np.ndarray:
        """Take a twin's steps, learning each presented sequence for so many epochs.

        Returns the mean squared distance from NET 1's output to each item, shaped (questions,
        items).
        """
        trainer, answers = self._trainer, []
        for step in steps.tolist():
            if step[ITEM] >= 0:
                if step[STARTS_MATERIAL] >= 0:
                    self._material, self._context = self._names[step[STARTS_MATERIAL]], None
                symbol = self._items[step[ITEM]]
                distances, self._context = trainer.answer(symbol, self._material, self._context)
                if step[IS_ASKED]:
                    answers.append(distances)
                continue
            material, index = self._places[step[SEQUENCE]]
            if step[BEGINS_PHASE]:
                trainer.materials = self._without_unseen(material)
                trainer.begin_phase(Phase(learn=(material,)))
            self._shown.add((material, index))
            self._pass.append((material, index, step[UNPROTECTED_EPOCHS]))
            if step[ENDS_PASS]:
                self._learn_pass(epochs)
        return np.array(answers, np.float32).reshape(-1, len(self._items))

    def _learn_pass(self, epochs: int) -> None:
        """Have the trainer learn the presentations that are waiting, in turn, for so many epochs.

        The method protects each only after its unprotected epochs. None are waiting afterwards.
        """
        turns = (
            (material, index, epoch >= unprotected_epochs)
            for epoch in range(epochs)
            for material, index, unprotected_epochs in self._pass
        )
        for (material, index, is_protected), same in groupby(turns):
            self._trainer.present(material, index, len(list(same)), is_protected)
        self._pass = []

    def _without_unseen(self, current: str) -> Materials:
        """Return the materials, less the earlier ones' sequences that are still to be shown.

        A method that stores old items would otherwise learn those before the participant does.
        """
        whole, begun = self._all_materials, {name for name, _ in self._shown} - {current}
        unseen = {place for place in self._places if place[0] in begun} - self._shown
        if not unseen:
            return whole
        sequences = {
            name: tuple(items for at, items in enumerate(own) if (name, at) not in unseen)
            for name, own in whole.sequences.items()
        }
        tag_units = self._trainer.settings.tag_units
        return Materials(sequences, {}, whole.sizes, tag_units, whole.codes, whole.labels)


def _can_be_compiled(settings: Settings) -> bool:
    """Whether a twin with these settings can run in compiled code.

    Its method must be none, rehearsal, or pseudopatterns with a transfer by copy, and only the
    basic settings may differ from their defaults.
    """
    is_copied = settings.transfer == "copy" or not settings.method.makes_transfer
    is_plain = settings.changed().keys() <= _COMPILED_SETTINGS
    return settings.refresh in _COMPILED_METHODS and is_copied and is_plain


@lru_cache(maxsize=16)  # the same codes serve twins of several paces and contenders
def _coded(
    items: tuple[str, ...],
    taught: tuple[tuple[str, tuple[tuple[str, ...], ...]], ...],
    sizes: Sizes,
    tag_units: int,
    seed: int,
) -> tuple[Materials, np.ndarray]:
    """Draw a code for each item. Returns the materials in those codes, and the items' codes."""
    every_item = {name: tuple(pairwise([*items, items[0]])) for name, _ in taught[:1]}
    named = {name: () for name, _ in taught} | every_item  # so that every material gets a tag
    codes = draw_codes(named, (), sizes, tag_units, {}, Stream.CODES.generator(seed, 0))
    sequences = {name: own for name, own in taught if own}
    materials = Materials(sequences, {}, sizes, tag_units, codes, items)
    return materials, np.ascontiguousarray(materials.answer_codes)
