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
    """What protects old knowledge while NET 1 learns something new. Subclass it to add one.

    A subclass has a `name`, declares any `Setting` that it uses, and overrides `begin_phase`,
    `before_epoch` or both. These are called in every phase after the first. For speed, it may
    instead override `lesson`, and plan many epochs at once.

    Keep arrays in `memory` and draw random numbers from `generator`. A run can then be copied,
    saved and rewound, and the method's cost is counted.

    Attributes
    ----------
    name : str
        The value of the setting `refresh` that chooses it.
    uses_net_2 : bool
        Whether NET 2's weights count among the values stored.
    needs_true_items : bool
        Whether it reads the earlier material, which rules out starting from saved networks.
    makes_transfer : bool
        Whether it brings NET 2 up to date before each phase, by `transfer_lesson`.
    acts_from_the_start : bool
        Whether `lesson` is called in the first phase too.
    doing : str
        Completes "NET 1 is learning B…" in the window, with {old} for the earlier materials.

    Examples
    --------
    >>> class Rehearse(engine.Method):
    ...     name = "rehearse"
    ...     needs_true_items = True
    ...
    ...     def before_epoch(self):
    ...         return self.earlier()
    >>> simulation = engine.Simulation.create(
    ...     materials={"A": "abc", "B": "def"},
    ...     conditions={"mine": {"refresh": "rehearse"}},
    ...     plugins=[Rehearse],
    ... )
    >>> engine.Run(simulation).finish().recall().sequences("A")
    [['a', 'b', 'c']]
    """

    name: ClassVar[str]
    uses_net_2: ClassVar[bool] = False
    needs_true_items: ClassVar[bool] = False
    makes_transfer: ClassVar[bool] = False
    acts_from_the_start: ClassVar[bool] = False
    doing: ClassVar[str] = ", while {name} protects {old}"
    in_transfer: ClassVar[str] = ""  # the window's sentences on what happens in its transfer
    usual_probes: ClassVar[int] = sys.maxsize  # the usual length of a transfer that can end early
    defined_at: ClassVar[float]  # tells whether its file has been edited since it was imported
    _declared: ClassVar[dict[str, Setting[Any]]]  # the cache of `declared`

    # The code in this class goes to the trainer directly, so that a subclass may use any of the
    # names of the properties below for a setting.
    _trainer: "Trainer"

    def __init_subclass__(cls) -> None:
        """Record when the subclass was defined."""
        cls.defined_at = time.time()

    def __init__(self, trainer: "Trainer") -> None:
        """Tie the method to the trainer whose networks, materials and memory it works on."""
        vars(self)["_trainer"] = trainer

    def __setattr__(self, name: str, value: Any) -> None:
        """Refuse to set any attribute, since only `memory` is copied and saved with a run."""
        raise InputError(
            f"Method {self.name} sets self.{name}, which a copied or saved run would lose. "
            f"Keep arrays in self.memory[{name!r}]."
        )

    def __repr__(self) -> str:
        own = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.declared())
        return f"{type(self).__name__}({own})"

    @classmethod
    def declared(cls) -> dict[str, Setting[Any]]:
        """Return the `Setting`s that this class declares or inherits, by their names."""
        if "_declared" not in vars(cls):
            members: dict[str, Any] = {}
            for base in reversed(cls.__mro__):
                members |= vars(base)
            cls._declared = {
                name: member for name, member in members.items() if isinstance(member, Setting)
            }
        return cls._declared

    # To override

    @classmethod
    def check(cls, settings: "Settings") -> None:
        """Override this to raise an `InputError` if the method cannot work with some settings.

        Parameters
        ----------
        settings : Settings
            Those of a run that would use the method.
        """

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
        """Plan NET 1's next epochs. Override this instead of `before_epoch`, for speed.

        Raises `InputError` unless `before_epoch` returns (inputs, targets) or None.

        Returns
        -------
        Lesson
            By default one epoch of the new material, followed by what `before_epoch` returns.
        """
        extra, trainer = self.before_epoch(), self._trainer
        if extra is not None and not (isinstance(extra, tuple) and len(extra) == 2):
            raise InputError(f"Method {self.name}: before_epoch returns (inputs, targets) or None.")
        old = Patterns.of(*extra, self.settings.sizes) if extra else None
        new = trainer.true_patterns(trainer.new_materials)
        return Lesson.of(new, self.generator, old, "pattern", epochs=1)

    @classmethod
    def transfer_length(cls, settings: "Settings") -> int:
        """Override this to have a transfer before each later phase.

        Parameters
        ----------
        settings : Settings

        Returns
        -------
        int
            The most *probes* in a transfer. A probe is one pattern that NET 1 gives for NET 2 to
            learn. By default there are none.
        """
        return 0

    def transfer_lesson(self, most: int) -> tuple[Lesson, int]:
        """Override this to plan the next part of a transfer.

        Parameters
        ----------
        most : int
            The probes that are left of `transfer_length`.

        Returns
        -------
        lesson : Lesson
            From `Lesson.for_net_2`.
        probes : int
            How many it used, with any that were made and then left out.
        """
        raise NotImplementedError

    def end_transfer(self) -> None:
        """Override this to finish the transfer. It is called even if that took no probes."""

    # To use

    @property
    def settings(self) -> "Settings":
        """Every setting of the run, with any changes so far."""
        return self._trainer.settings

    @property
    def net_1(self) -> "Network":
        """The network that learns the materials."""
        return self._trainer.networks[0]

    @property
    def net_2(self) -> "Network":
        """A second network of the same sizes, for the method to use as it likes."""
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
        """Return the associations that this phase teaches.

        Returns
        -------
        inputs : ndarray, shape (count, input units)
            Each item, in the context that NET 1 gives it now.
        targets : ndarray, shape (count, output units)
            The copy of the input, then the next item.
        """
        return self._trainer.examples(self._trainer.new_materials)

    def just_learned(self) -> Examples:
        """Return the associations that the last phase taught.

        If the method has only now taken over from another, they are those of all earlier phases. In
        `begin_phase` they cost nothing. Anywhere else they count as stored.

        Returns
        -------
        inputs, targets : ndarray
            As for `new`.
        """
        return self._trainer.examples(self._trainer.just_learned_materials)

    def earlier(self) -> Examples:
        """Return the associations of earlier phases that this one does not teach.

        They count as stored.

        Returns
        -------
        inputs, targets : ndarray
            As for `new`.
        """
        return self._trainer.examples(self._trainer.earlier_materials)

    # To use in `lesson` and `transfer_lesson`

    def patterns(self, materials: Iterable[str]) -> Patterns:
        """Return the true patterns of some materials, for use in a `Lesson`.

        Parameters
        ----------
        materials : iterable of str
            Such as `self.new_materials`. Those of earlier phases count as stored.

        Returns
        -------
        Patterns
            Do not change them, since they may be a view of the run's own.
        """
        return self._trainer.true_patterns(materials)

    def examples(self, materials: Iterable[str]) -> Examples:
        """Return these materials' true inputs and targets, in the contexts that NET 1 gives now.

        Those of earlier phases count as stored.
        """
        return self._trainer.examples(materials)

    @property
    def materials(self) -> Materials:
        """The codes, tags and lengths of all the materials. They do not count as stored."""
        return self._trainer.materials

    @property
    def new_materials(self) -> tuple[str, ...]:
        """The names of the materials that this phase teaches."""
        return self._trainer.new_materials

    @property
    def just_learned_materials(self) -> list[str]:
        """The names of the materials that the last phase taught.

        If the method has only now taken over from another, they are those of all earlier phases.
        """
        return self._trainer.just_learned_materials

    @property
    def first_learned_materials(self) -> list[str]:
        """The names of the `just_learned_materials` that no phase before them taught."""
        return self._trainer.first_learned_materials

    @property
    def past_materials(self) -> list[str]:
        """The names of the materials that any earlier phase taught."""
        return self._trainer.past_materials

    @property
    def earlier_materials(self) -> list[str]:
        """The names of the materials that earlier phases taught, and this one does not."""
        return self._trainer.earlier_materials

    @property
    def has_past(self) -> bool:
        """Whether NET 1 learned anything before this phase."""
        return self._trainer.has_past

    @property
    def previous_lesson(self) -> Lesson | None:
        """The last lesson of this stage (the transfer, or the learning), or None at its start."""
        return self._trainer.lesson
