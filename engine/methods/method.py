"""The interface of a method, for the built-in ones and users' own alike."""

import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from engine.errors import InputError
from engine.materials.coded import Materials
from engine.methods.lessons import Lesson
from engine.network.arrays import Examples
from engine.network.patterns import Patterns
from engine.setting import Setting

if TYPE_CHECKING:
    from engine.network.network import Network
    from engine.simulation.settings import Settings
    from engine.training.trainer import Trainer


class Method:
    """What protects old knowledge while NET 1 learns something new.

    A subclass has a `name`, by which `refresh` chooses it, declares any `Setting` that it uses,
    and overrides `begin_phase`, `before_epoch` or both. They are called in every phase that has a
    past. The trainer counts their cost, and a run can be copied, saved and rewound as long as they
    keep their arrays in `memory` and draw their random numbers from `generator`.

    For speed, a method may instead override `lesson`, and plan many epochs at once.

    Attributes
    ----------
    name : str
    uses_net_2 : bool
        Whether NET 2's weights count among the values stored.
    needs_true_items : bool
        Whether it must have met the earlier material, which rules out starting from saved networks.
    makes_transfer : bool
        Whether it brings NET 2 up to date before each phase, by `transfer_lesson`.
    acts_from_the_start : bool
        Whether `lesson` is asked for in the first phase too.
    doing : str
        Completes "NET 1 is learning B…" in the window, with {old} for the earlier materials.
    """

    name: ClassVar[str]
    uses_net_2: ClassVar[bool] = False
    needs_true_items: ClassVar[bool] = False
    makes_transfer: ClassVar[bool] = False
    acts_from_the_start: ClassVar[bool] = False
    doing: ClassVar[str] = ", while {name} protects {old}"
    in_transfer: ClassVar[str] = ""  # what happens then, for the window
    usual_probes: ClassVar[int] = sys.maxsize  # if its transfer tends to end early, for the window
    defined_at: ClassVar[float]  # tells whether its file has been edited since

    # The code in this class goes to the trainer directly, so that a subclass may use any of the
    # names of the properties below for a setting.
    _trainer: "Trainer"

    def __init_subclass__(cls) -> None:
        cls.defined_at = time.time()

    def __init__(self, trainer: "Trainer") -> None:
        vars(self)["_trainer"] = trainer

    def __setattr__(self, name: str, value: Any) -> None:
        raise InputError(
            f"Method {self.name} sets self.{name}, which a copied or saved run would lose. "
            f"Keep arrays in self.memory[{name!r}]."
        )

    def __repr__(self) -> str:
        own = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.declared())
        return f"{type(self).__name__}({own})"

    @classmethod
    def declared(cls) -> dict[str, Setting[Any]]:
        """Return the settings that it uses, beyond those that hold for every method."""
        if "_declared" not in vars(cls):
            members = {k: v for base in reversed(cls.__mro__) for k, v in vars(base).items()}
            cls._declared = {k: v for k, v in members.items() if isinstance(v, Setting)}
        return cls._declared

    _declared: ClassVar[dict[str, Setting[Any]]]

    # To override

    @classmethod
    def check(cls, settings: "Settings") -> None:
        """Override this to raise an `InputError` if the method cannot work with these settings."""

    def begin_phase(self) -> None:
        """Override this to act once in a phase, after any transfer and before the first epoch."""

    def before_epoch(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Override this to act before each epoch, of sleep too.

        It may train the networks or set their weights.

        Returns
        -------
        (inputs, targets), optional
            Shapes (count, input units) and (count, output units), for NET 1 to learn after the
            epoch's new material.
        """
        return None

    def lesson(self) -> Lesson:
        """Plan NET 1's next epochs. By default that is one, with what `before_epoch` returns."""
        extra, trainer = self.before_epoch(), self._trainer
        if extra is not None and not (isinstance(extra, tuple) and len(extra) == 2):
            raise InputError(f"Method {self.name}: before_epoch returns (inputs, targets) or None.")
        old = Patterns.of(*extra, self.settings.sizes) if extra else None
        new = trainer.true_patterns(trainer.new_materials)
        return Lesson.of(new, self.generator, old, "pattern", epochs=1)

    @classmethod
    def transfer_length(cls, settings: "Settings") -> int:
        """Return how many times NET 1 is probed in a transfer, at most."""
        return 0

    def transfer_lesson(self, most: int) -> tuple[Lesson, int]:
        """Plan NET 2's next part of the transfer, of up to so many probes. Return those too."""
        raise NotImplementedError

    def end_transfer(self) -> None:
        """Override this to finish the transfer. It is called even if that took no probes."""

    # To use

    @property
    def settings(self) -> "Settings":
        """Every setting of the run, as it stands."""
        return self._trainer.settings

    @property
    def net_1(self) -> "Network":
        """The network that learns the materials."""
        return self._trainer.networks[0]

    @property
    def net_2(self) -> "Network":
        """A second one of the same sizes, for the method to use as it likes."""
        return self._trainer.networks[1]

    @property
    def generator(self) -> np.random.Generator:
        """The run's source of random numbers."""
        return self._trainer.generator

    @property
    def memory(self) -> dict[str, np.ndarray]:
        """Arrays that last for the run, by name. Their values count as stored."""
        return self._trainer.memories.setdefault(self.name, {})

    def new(self) -> Examples:
        """Return the associations of this phase, each in the context that NET 1 gives it now."""
        return self._trainer.examples(self._trainer.new_materials)

    def just_learned(self) -> Examples:
        """Return the associations of the last phase, or of all if the method has just taken over.

        In `begin_phase` they are still at hand. Anywhere else they count as stored.
        """
        return self._trainer.examples(self._trainer.just_learned_materials)

    def earlier(self) -> Examples:
        """Return the associations of all earlier phases. They count as stored."""
        return self._trainer.examples(self._trainer.earlier_materials)

    # To use in `lesson` and `transfer_lesson`

    def patterns(self, materials: Iterable[str]) -> Patterns:
        """Return the true patterns of these materials. Old ones count as stored, as above."""
        return self._trainer.true_patterns(materials)

    def examples(self, materials: Iterable[str]) -> Examples:
        """Return the same as `patterns`, each in the context that NET 1 gives it now."""
        return self._trainer.examples(materials)

    @property
    def materials(self) -> Materials:
        """The codes, tags and lengths of all the materials. Reading these is not charged."""
        return self._trainer.materials

    @property
    def new_materials(self) -> tuple[str, ...]:
        """The names of the materials that this phase teaches."""
        return self._trainer.new_materials

    @property
    def just_learned_materials(self) -> list[str]:
        """The names of those that `just_learned` gives."""
        return self._trainer.just_learned_materials

    @property
    def first_learned_materials(self) -> list[str]:
        """Those just learned that had never been taught before."""
        return self._trainer.first_learned_materials

    @property
    def past_materials(self) -> list[str]:
        """Those that any earlier phase taught."""
        return self._trainer.past_materials

    @property
    def earlier_materials(self) -> list[str]:
        """Those of earlier phases that this phase does not teach again."""
        return self._trainer.earlier_materials

    @property
    def has_past(self) -> bool:
        """Whether NET 1 learned anything before this phase."""
        return self._trainer.has_past

    @property
    def previous_lesson(self) -> Lesson | None:
        """The last lesson, if it belongs to the same transfer or the same learning."""
        return self._trainer.lesson
