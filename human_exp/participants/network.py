"""The model takes the experiment: it learns what it is shown, and gives the nearest item."""

import copy
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from engine import Phase, Settings, Simulation, new_trainer
from engine.errors import InputError
from engine.files.tables import number
from human_exp.participants.participant import Participant
from human_exp.protocol import Arm, Cell, Protocol, items_of
from human_exp.session.interface import Frame, Question

DEFAULT_MAPPING = 7.5  # the paper's 150 epochs over its 20 presentations
MAX_MAPPING = 1000
AT_A_LOSS = "loss"
_PRACTICE, _LURES = "(practice)", "(lures)"  # no material of a protocol can have these names
_CONDITION = "participant"
# A study decides what is learned, in which order and for how long, and how it is scored.
DECIDED_BY_A_STUDY = {
    *("criterion", "mastery", "max_epochs", "pseudopattern_set", "shuffled", "denoising"),
    *("interleaving", "burst", "overlap", "target_units"),
    *(name for name, setting in Settings().declarations.items() if setting.group == "Testing"),
}


def checked_mapping(value: Any) -> float:
    if (mapping := number(str(value))) is None or not 0 < mapping <= MAX_MAPPING:
        raise InputError(f"The mapping must be above 0 and at most {MAX_MAPPING:,} epochs.")
    return mapping


@dataclass(frozen=True)
class NetworkKind:
    """What networks that sit one protocol have in common."""

    protocol: Protocol
    condition: str
    group: int  # which decides the rotation of the lists
    simulation: Simulation
    settings: Settings
    mapping: float  # epochs a presentation
    onset: float | None  # presentations before refreshing begins; None if a loss begins it
    given: Mapping[str, Any]

    @classmethod
    def of(
        cls,
        protocol: Protocol,
        condition: str,
        given: Mapping[str, Any],
        plugins: Any = (),
        group: int = 1,
    ) -> Self:
        """Check the `given` settings of the model, `mapping`, and `onset` (a number or "loss").

        `plugins` are any methods of the user's own, which `refresh` can then name.
        """
        values = dict(given)
        mapping = checked_mapping(values.pop("mapping", DEFAULT_MAPPING))
        text = str(values.pop("onset", 0)).strip().lower()
        if ((onset := number(text)) is None and text != AT_A_LOSS) or (onset or 0) < 0:
            raise InputError(f"onset is a number of presentations, or {AT_A_LOSS}, not {text!r}.")

        materials = _materials_of(protocol, protocol.arm(condition, group))
        if protocol.labels or any(kind.takes_all_of_a_cue for kind in protocol.trial_kinds):
            # What tells people which list is meant fills half of the cue.
            units = number(str(values.get("item_units", ""))) or Settings().item_units
            values.setdefault("tag_units", int(units) // 2)
        if refused := [name for name in values if name in DECIDED_BY_A_STUDY]:
            raise InputError(
                f"A network that sits a study cannot use {refused[0]}, since the study decides "
                "what it learns and how it is scored. Remove it."
            )
        # The study gives the real phases. These two stand for them while the settings are checked.
        simulation = Simulation.create(
            name="participant",
            materials=materials,
            phases=[Phase(learn=tuple(materials), epochs=1)] * 2,
            conditions={_CONDITION: {}},
            plugins=plugins,
        ).with_settings(**values)
        settings = simulation.settings_for(_CONDITION)
        if onset != 0 and settings.refresh == "none":
            raise InputError("onset would have no effect without refreshing. Remove it.")
        return cls(protocol, condition, group, simulation, settings, mapping, onset, dict(given))


def _materials_of(protocol: Protocol, arm: Arm) -> dict[str, list[list[str]]]:
    """Return the items of every sequence, and so of everything that a network needs a code for."""
    materials = {name: [stimulus.items for stimulus in own] for name, own in arm.stimuli.items()}
    for name, sequences in materials.items():
        if min(map(len, sequences)) < 2:
            raise InputError(
                f"A network learns what follows what, and the material {name} has items that stand "
                "alone. Only robots can sit this design."
            )
    if protocol.practice_sequence:
        materials[_PRACTICE] = [items_of(protocol.practice_sequence)]
    known = {item for sequences in materials.values() for items in sequences for item in items}
    lures = [lure for own in arm.stimuli.values() for stimulus in own for lure in stimulus.lures]
    lures += (item for kind in protocol.trial_kinds for item in kind.own_items())
    if unlearned := [[lure, lure] for lure in dict.fromkeys(lures) if lure not in known]:
        materials[_LURES] = unlearned
    return materials


def _phases_of(arm: Arm) -> dict[str, tuple[str, ...]]:
    """Return for each material, in the order of their teaching, those that are learned with it."""
    blocked = (part for part in arm.learning if part.order == "blocked" and part.teaches)
    later = {name for part in blocked for name in part.materials[1:]}
    taught = (name for part in arm.learning if part.teaches for name in part.materials)
    first = tuple(dict.fromkeys(name for name in taught if name not in later))
    phases = dict.fromkeys(first, first)
    for part in arm.parts:
        for name in part.materials if part.teaches else ():
            phases.setdefault(name, (name,) if part.order == "blocked" else part.materials)
    return phases


class NetworkParticipant(Participant):
    """It gets every sum right, takes 3 s an answer, and does not change while it rests.

    Whenever it meets a material for the first time after the learning parts, or as the next of a
    blocked part, all that it met before becomes the old knowledge that refreshing protects.
    Materials that a part mixes or interleaves are learned together.
    """

    def __init__(self, kind: NetworkKind, seed: int) -> None:
        super().__init__()
        self.kind, self.trainer = kind, new_trainer(kind.simulation, _CONDITION, seed)
        self._places = {
            items: (material, index)
            for material, sequences in reversed(kind.simulation.materials.items())
            for index, items in enumerate(sequences)
        }
        self._phases = _phases_of(kind.protocol.arm(kind.condition, kind.group))
        first = next(iter(self._phases.values()), (next(iter(self._materials)),))
        self.trainer.begin_phase(Phase(learn=first))
        self._learned_first = {_PRACTICE, *first}
        self._shown: Counter[str] = Counter()  # sequences of each material
        self._latest: tuple[str, ...] = ()  # against which the earlier materials are protected
        self._has_lost = False
        self._seen: list[str] = []  # of this trial
        self._inputs: list[str] = []  # those of them that it has not yet responded to
        self._context: np.ndarray | None = None
        self._answer, self._confidence = "", 0.0

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"model": {"mapping": self.kind.mapping, **self.kind.given}}

    def watch(self, frame: Frame) -> None:
        if frame.role == "correction" and frame.cue and self._seen[-1:] != [frame.cue]:
            self._begin_trial()  # another partner of the same cue
            self._seen.append(frame.cue)
        for role, item in frame.sights:
            if role in ("first", "cue", "term"):
                self._begin_trial()
            if role in ("first", "cue", "next") or (role == "correction" and self._seen):
                self._seen.append(item)
                self._inputs.append(item)

    def recall(self, question: Question) -> str:
        """Return the item that is nearest to its output."""
        return self._respond(question, self.trainer.materials.answers)

    def choose(self, question: Question) -> str:
        """Return the option that is nearest to its output."""
        return self._respond(question, question.options)

    def confidence(self) -> float:
        """Return 0 where its answer was no nearer than the next best, and 1 where it was exact."""
        return self._confidence

    def digest(self) -> None:
        """Learn the last trial, if it showed a whole sequence or corrected every answer."""
        place, self._seen = self._places.get(tuple(self._seen)), []
        if place is None:
            return
        material, index = place
        if not (self._shown[material] or material in self._learned_first):
            self.expect(material)
        presentations = self._shown[material] // len(self._materials[material])
        self._shown[material] += 1
        onset = self.kind.onset if self._latest else 0
        if onset is None:
            onset = 0 if self._has_lost else math.inf
        # Epochs are whole, so a presentation takes those that fall due by its end.
        start, begun, end = (
            math.floor(self.kind.mapping * at + 0.5)
            for at in (
                presentations,
                min(max(onset, presentations), presentations + 1),
                presentations + 1,
            )
        )
        if begun > start:
            self.trainer.present(material, index, begun - start, protected=False)
        if end > begun:
            self.trainer.present(material, index, end - begun)

    def expect(self, material: str) -> None:
        """Begin the phase of a new material, in which all that came before is protected."""
        self.digest()
        if material not in self._latest:
            self._latest, self._has_lost = self._phases.get(material, (material,)), False
            self.trainer.begin_phase(Phase(learn=self._latest))

    def fork(self, kind: NetworkKind) -> Self:
        """Return another that has had the same past, and protects it in another way from now on."""
        twin = copy.copy(self)
        twin.kind, twin.trainer = kind, self.trainer.copy()
        twin.trainer.settings = kind.settings
        twin._shown, twin._seen, twin._keys = self._shown.copy(), [*self._seen], self._keys.copy()
        twin._inputs = [*self._inputs]
        return twin

    def share_recalled(self, material: str) -> float:
        """What a test of every sequence would give now. The network does not notice it."""
        self.digest()
        right = []
        for cue, *items in self._materials[material]:
            answer, context = cue, None
            for item in items:
                answer, context = self._next_item(answer, material, context)
                right.append(answer == item)
        return sum(right) / len(right)

    def _begin_trial(self) -> None:
        self.digest()
        self._inputs, self._context = [], None

    def _respond(self, question: Question, candidates: Sequence[str]) -> str:
        """Take in what it has seen since its last answer, or else that answer, and give the next.

        The right answer serves only to tell that old material has been lost.
        """
        material = question.material if question.material in self._materials else _PRACTICE
        for item in self._inputs or [self._answer]:
            distances, self._context = self.trainer.answer(item, material, self._context)
        self._inputs = []
        if candidates is not (symbols := self.trainer.materials.answers):
            distances = distances[[symbols.index(candidate) for candidate in candidates]]
        best, second = np.argsort(distances, kind="stable")[:2]
        self._answer = candidates[best]
        self._confidence = (
            1 - float(distances[best] / distances[second]) if distances[second] else 0
        )
        is_learning_other = any(self._shown[name] for name in self._latest)
        if material in self.trainer.earlier_materials and is_learning_other:
            self._has_lost |= self._answer != items_of(question.sequence)[question.position - 1]
        return self._answer

    def _next_item(
        self, item: str, material: str, context: np.ndarray | None
    ) -> tuple[str, np.ndarray]:
        """Return the symbol nearest to its output for an item, and the context for the next."""
        distances, context = self.trainer.answer(item, material, context)
        return self.trainer.materials.answers[distances.argmin()], context

    @property
    def _materials(self) -> Mapping[str, tuple[tuple[str, ...], ...]]:
        return self.kind.simulation.materials


def recruiter(
    protocol: Protocol, plugins: Any = (), **given: Any
) -> Callable[[int, Cell], NetworkParticipant]:
    """Return what `dry_run` needs to fill a study with networks, made as `NetworkKind.of` says."""
    kinds = {
        (condition, turn): NetworkKind.of(protocol, condition, given, plugins, group=turn + 1)
        for condition, turn in protocol.arms
    }

    def recruit(seed: int, cell: Cell) -> NetworkParticipant:
        return NetworkParticipant(kinds[cell.condition, protocol.rotation_of(cell.group)], seed)

    return recruit
