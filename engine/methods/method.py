"""The interface of a method, for the built-in ones and users' own alike."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from engine.errors import InputError
from engine.methods import lessons
from engine.methods.lessons import Lesson
from engine.network.arrays import Examples
from engine.network.kernels.layout import Patterns
from engine.setting import OURS, Setting

if TYPE_CHECKING:
    from engine.network.network import Network
    from engine.simulation.base_settings import BaseSettings
    from engine.simulation.schedule import Schedule
    from engine.training.state import State


MAX_VALUES = 1_000_000_000  # in the old patterns of one epoch

# fmt: off
COUNTED_PER = Setting(
    "epoch", "Whether pseudopatterns or replayed items are counted for each epoch, or for each new "
    "item in it and each earlier material.", choices=("epoch", "item"),
    acts="learning", group="Refreshing", source=OURS)
# fmt: on


class Method:
    """What protects old knowledge while NET 1 learns something new.

    A subclass has a `name`, by which `refresh` chooses it, declares any `Setting` that it uses,
    and overrides `begin_phase`, `before_epoch` or both. They are called in every phase that has a
    past. The run counts their cost, and can be copied, saved and rewound as long as they keep
    their arrays in `memory` and draw their random numbers from `generator`.

    Attributes
    ----------
    name : str
    uses_net_2 : bool
        Whether NET 2's weights count among the values stored.
    needs_true_items : bool
        Whether it must have met the earlier material, which rules out starting from saved networks.
    doing : str
        Completes "NET 1 is learning B…" in the window, with {old} for the earlier materials.
    """

    name: ClassVar[str]
    uses_net_2: ClassVar[bool] = False
    needs_true_items: ClassVar[bool] = False
    in_transfer: ClassVar[str] = ""  # what happens then, for the window
    usual_probes: ClassVar[int] = sys.maxsize  # if its transfer tends to end early
    acts_from_the_start: ClassVar[bool] = False  # `lesson` is asked for in the first phase too
    doing: ClassVar[str] = ", while {name} protects {old}"

    _state: State
    _schedule: Schedule

    def __init__(self, state: State, schedule: Schedule) -> None:
        vars(self).update(_state=state, _schedule=schedule)

    def __setattr__(self, name: str, value: Any) -> None:
        raise InputError(
            f"Method {self.name} sets self.{name}, which a copied or saved run would lose. "
            f"Keep arrays in self.memory[{name!r}]."
        )

    def __repr__(self) -> str:
        own = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.declared())
        return f"{type(self).__name__}({own})"

    # To override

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

    @classmethod
    def check(cls, settings: BaseSettings) -> None:
        """Raise an `InputError` if the method cannot work with these settings."""

    # To use

    @property
    def settings(self) -> BaseSettings:
        """Every setting of the run, as it stands."""
        return self._state.settings

    @property
    def net_1(self) -> Network:
        """The network that learns the materials."""
        return self._state.networks[0]

    @property
    def net_2(self) -> Network:
        """A second one of the same sizes, for the method to use as it likes."""
        return self._state.networks[1]

    @property
    def generator(self) -> np.random.Generator:
        """The run's source of random numbers."""
        return self._state.generator

    @property
    def memory(self) -> dict[str, np.ndarray]:
        """Arrays that last for the run, by name. Their values count as stored."""
        return self._state.memories.setdefault(self.name, {})

    def new(self) -> Examples:
        """The associations of this phase, each in the context that NET 1 gives it now."""
        return self._examples(self._new)

    def just_learned(self) -> Examples:
        """The associations that were taught since `begin_phase` was last called. Use it there."""
        return self._examples(self._just_learned)

    def earlier(self) -> Examples:
        """The associations of all earlier phases. Put in `memory` what the method relies on."""
        return self._examples(self._earlier)

    # For the run. The built-in methods override these, to plan many epochs at a time.

    @classmethod
    def declared(cls) -> dict[str, Setting[Any]]:
        """The settings that it uses, beyond those that hold for every method."""
        members = {k: v for base in reversed(cls.__mro__) for k, v in vars(base).items()}
        return {name: each for name, each in members.items() if isinstance(each, Setting)}

    @classmethod
    def probes(cls, settings: BaseSettings) -> int:
        """The length of its transfer."""
        return 0

    def transfer_lesson(self, most: int) -> tuple[Lesson, int]:
        """The next part of the transfer, and the probes that it took."""
        raise NotImplementedError

    def end_transfer(self) -> None:
        """Finish the transfer. It is called wherever the phase has one, however short."""

    def lesson(self) -> Lesson:
        """The next epochs of NET 1."""
        extra = self.before_epoch()
        if extra is not None and not (isinstance(extra, tuple) and len(extra) == 2):
            raise InputError(f"Method {self.name}: before_epoch returns (inputs, targets) or None.")
        old = self.net_1.patterns(*extra) if extra else self.net_1.blank_patterns(0)
        return lessons.beside(self._new, old, "pattern", self.net_1, self.generator, epochs=1)

    def stored_values(self) -> int:
        """The values in NET 2 and in `memory`. A lone number, such as a count, is not charged."""
        for key, values in self.memory.items():
            is_array = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
            if not (isinstance(key, str) and is_array):
                raise InputError(
                    f"Method {self.name}: memory[{key!r}] must be an array of numbers."
                )
        kept = sum(values.size for values in self.memory.values() if values.ndim)
        return kept + self.uses_net_2 * self.settings.sizes.weights

    @property
    def _phase(self) -> int:
        return len(self._state.progress)

    @property
    def _has_past(self) -> bool:
        return self._schedule.has_past(self._phase)

    @property
    def _previous(self) -> Lesson | None:
        """The last lesson, if it belongs to the same transfer or the same learning."""
        return self._state.lesson

    @property
    def _new(self) -> Patterns:
        return self._patterns(self._schedule.phases[self._phase - 1].learn)

    @property
    def _earlier(self) -> Patterns:
        return self._patterns(self._schedule.earlier(self._phase))

    @property
    def _met(self) -> list[str]:
        """The materials of earlier phases, whether or not this one teaches them again."""
        return [name for name, at in self._schedule.taught.items() if at[0] < self._phase]

    @property
    def _just_learned(self) -> Patterns:
        phases = self._schedule.phases[self._last_begun - 1 : self._phase - 1]
        return self._patterns(name for phase in phases for name in phase.learn)

    @property
    def _last_begun(self) -> int:
        """A method that takes over in mid-run starts from all that went before."""
        return self._state.begun.get(self.name, 1)

    def _patterns(self, names: Iterable[str]) -> Patterns:
        return self._state.materials.taught(names, self.generator)

    def _counted(self, number: int, new_rows: int) -> int:
        """The old patterns in one epoch. In sleep there is no new item to count them by."""
        if self.settings.counted_per == "epoch" or not new_rows:
            return number
        count = number * new_rows * max(1, len(self._schedule.earlier(self._phase)))
        most = MAX_VALUES // (self.settings.sizes.input_units + self.settings.sizes.output_units)
        if count > most:
            raise InputError(
                f"An epoch would have {count:,} old patterns, and the limit at this size is "
                f"{most:,}. Ask for fewer, or set counted_per=epoch."
            )
        return count

    def _examples(self, patterns: Patterns) -> Examples:
        sizes, inputs = self.settings.sizes, self.net_1.unroll(patterns).inputs
        return self._completed(inputs, patterns.outputs[:, sizes.copy_units : sizes.output_units])

    def _completed(self, inputs: np.ndarray, next_items: np.ndarray) -> Examples:
        return Examples(
            inputs, np.hstack([inputs[:, : self.settings.sizes.copy_units], next_items])
        )
