"""The model takes the experiment: it learns what it is shown, and types the nearest item."""

import copy
import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from engine import Phase, Settings, Simulation, new_trainer
from engine.errors import InputError
from engine.files.tables import number
from human_exp.participants.participant import Participant
from human_exp.protocol import Cell, Protocol, items_of
from human_exp.session.interface import Frame, Question

DEFAULT_MAPPING = 7.5  # the paper's 150 epochs over its 20 presentations
MAX_MAPPING = 1000
AT_A_LOSS = "loss"
_PRACTICE = "(practice)"  # no material of a protocol can have this name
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
    simulation: Simulation
    settings: Settings
    mapping: float  # epochs a presentation
    onset: float | None  # presentations before refreshing begins; None if a loss begins it
    given: Mapping[str, Any]

    @classmethod
    def of(
        cls, protocol: Protocol, condition: str, given: Mapping[str, Any], plugins: Any = ()
    ) -> Self:
        """Check the `given` settings of the model, `mapping`, and `onset` (a number or "loss").

        `plugins` are any methods of the user's own, which `refresh` can then name.
        """
        values = dict(given)
        mapping = checked_mapping(values.pop("mapping", DEFAULT_MAPPING))
        text = str(values.pop("onset", 0)).strip().lower()
        if ((onset := number(text)) is None and text != AT_A_LOSS) or (onset or 0) < 0:
            raise InputError(f"onset is a number of presentations, or {AT_A_LOSS}, not {text!r}.")

        materials = protocol.arm(condition).materials | (
            {_PRACTICE: (protocol.practice_sequence,)} if protocol.practice_sequence else {}
        )
        if protocol.labels:  # what tells people which list is meant fills half of the cue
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
            materials={name: [list(items_of(s)) for s in own] for name, own in materials.items()},
            phases=[Phase(learn=tuple(materials), epochs=1)] * 2,
            conditions={_CONDITION: {}},
            plugins=plugins,
        ).with_settings(**values)
        settings = simulation.settings_for(_CONDITION)
        if onset != 0 and settings.refresh == "none":
            raise InputError("onset would have no effect without refreshing. Remove it.")
        return cls(protocol, condition, simulation, settings, mapping, onset, dict(given))


class NetworkParticipant(Participant):
    """It gets every sum right, takes 3 s an answer, and does not change while it rests.

    Whenever it meets a material for the first time after the learning parts, all that it met
    before becomes the old knowledge that refreshing protects.
    """

    def __init__(self, kind: NetworkKind, seed: int) -> None:
        super().__init__()
        self.kind, self.trainer = kind, new_trainer(kind.simulation, _CONDITION, seed)
        self._places = {
            items: (material, index)
            for material, sequences in reversed(kind.simulation.materials.items())
            for index, items in enumerate(sequences)
        }
        learning = kind.protocol.arm(kind.condition).learning
        self._before_the_gate = {_PRACTICE, *(part.material for part in learning)}
        first = dict.fromkeys(part.material for part in learning if part.teaches)
        self.trainer.begin_phase(Phase(learn=tuple(first)))
        self._shown: Counter[str] = Counter()  # sequences of each material
        self._latest = ""  # the material against which the earlier ones are protected
        self._has_lost = False
        self._seen: list[str] = []  # of this trial
        self._input, self._is_cue = "", False
        self._context: np.ndarray | None = None

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"model": {"mapping": self.kind.mapping, **self.kind.given}}

    def watch(self, frame: Frame) -> None:
        if frame.role in ("first", "cue", "term"):
            self.digest()
        if frame.role in ("first", "cue", "next") or (frame.role == "correction" and self._seen):
            self._seen.append(frame.text)
            self._input, self._is_cue = frame.text, frame.role == "cue"

    def answer(self, question: Question) -> str:
        """The right answer to a recall serves only to tell that old material has been lost."""
        if question.kind != "recall":
            return question.expected
        material = _PRACTICE if question.material not in self._materials else question.material
        context = None if self._is_cue else self._context
        self._input, self._context = self._next_item(self._input, material, context)
        self._is_cue = False
        if material in self.trainer.earlier_materials and self._shown[self._latest]:
            self._has_lost |= self._input != question.expected
        return self._input

    def digest(self) -> None:
        """Learn the last trial, if it showed a whole sequence or corrected every answer."""
        place, self._seen = self._places.get(tuple(self._seen)), []
        if place is None:
            return
        material, index = place
        if not (self._shown[material] or material in self._before_the_gate):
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
        if material != self._latest:
            self._latest, self._has_lost = material, False
            self.trainer.begin_phase(Phase(learn=(material,)))

    def fork(self, kind: NetworkKind) -> Self:
        """Return another that has had the same past, and protects it in another way from now on."""
        twin = copy.copy(self)
        twin.kind, twin.trainer = kind, self.trainer.copy()
        twin.trainer.settings = kind.settings
        twin._shown, twin._seen, twin._keys = self._shown.copy(), [*self._seen], self._keys.copy()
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
    kinds = {name: NetworkKind.of(protocol, name, given, plugins) for name in protocol.conditions}
    return lambda seed, cell: NetworkParticipant(kinds[cell.condition], seed)
