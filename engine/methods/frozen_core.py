"""The frozen core of Dienes, Altmann and Gao (1999), as Ans et al. (2004, section 6) describe it.

Their network has two hidden layers, and the recurrent one, the core, is frozen after the first
domain. Ours has one. We take its core to be the weights from the context, and the hidden biases.
Those from the item and into the outputs stay free, to map a new domain onto it.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from engine.errors import InputError
from engine.methods.lessons import Lesson
from engine.methods.method import Method
from engine.network.arrays import Anchor, Weights

if TYPE_CHECKING:
    from engine.simulation.settings import Settings

_RIGID = 1e20


class FrozenCore(Method):
    """After the first phase, the weights from the context and the hidden biases hold still."""

    name = "frozen-core"
    doing = ", with the recurrent weights frozen as {old} left them"

    @classmethod
    def check(cls, settings: "Settings") -> None:
        """Refuse a network that has no context units."""
        if not settings.sizes.context_units:
            raise InputError("A frozen core needs context units: set network=rsrn or network=srn.")

    def lesson(self) -> Lesson:
        """Plan epochs of the new material, with the context weights and hidden biases frozen."""
        weights = self.net_1.weights()
        stiffness = Weights(*map(np.zeros_like, weights))
        stiffness.hidden[self.settings.item_units :] = _RIGID
        lesson = Lesson.of(self.patterns(self.new_materials), self.generator)
        return replace(lesson, anchor=Anchor(weights, stiffness))
