"""Elastic weight consolidation (Kirkpatrick et al. 2017).

Each phase leaves a penalty, ½ λ F (w − w*)², that holds every weight near its value w* at the
phase's end. F is the diagonal of the Fisher information. A sum of such penalties is again one, with
the sum of the F and the mean of the w* weighted by them, so two values a weight serve any number.
"""

from dataclasses import replace

import numpy as np

from engine.methods.lessons import Lesson
from engine.methods.method import Method
from engine.network.arrays import Anchor, Response, Weights, with_bias
from engine.setting import Setting

_NEGLIGIBLE = 1e-20  # below this, a stiffness would only bring slow denormal numbers


class ElasticWeightConsolidation(Method):
    """Each weight is held near its old value, as firmly as it mattered to earlier phases."""

    name = "ewc"
    needs_true_items = True
    doing = ", with the weights that matter to {old} held near their values"

    # fmt: off
    ewc_strength = Setting(
        50.0, "How firmly EWC holds the weights that mattered to earlier phases (λ).",
        group="Rivals", source="tuned on two sequences", label="Strength of EWC")
    # fmt: on

    def begin_phase(self) -> None:
        """Add the penalty for the material that was just learned to the one in `memory`.

        Its Fisher information is added to each weight's total. The weight's centre moves toward its
        present value, by the share of the total that is new.
        """
        if not len(patterns := self.patterns(self.just_learned_materials)):
            return
        weights = self.net_1.weights()
        information = fisher_information(self.net_1.unroll(patterns), weights)
        for layer, now, added in zip(Weights._fields, weights, information, strict=True):
            total = self.memory.get(f"{layer} information", 0) + added
            centres = self.memory.get(f"{layer} centres", now)
            share = np.divide(added, total, out=np.ones_like(added), where=total > 0)
            self.memory[f"{layer} information"] = total
            self.memory[f"{layer} centres"] = centres + share * (now - centres)

    def lesson(self) -> Lesson:
        """Plan epochs of the new material, with the weights anchored by the stored penalty."""
        lesson = Lesson.of(self.patterns(self.new_materials), self.generator)
        if not self.memory:
            return lesson
        centres = Weights(*(self.memory[f"{layer} centres"] for layer in Weights._fields))
        exact = (self.ewc_strength * self.memory[f"{key} information"] for key in Weights._fields)
        stiffness = Weights(*(np.where(values > _NEGLIGIBLE, values, 0) for values in exact))
        return replace(lesson, anchor=Anchor(centres, stiffness))


def fisher_information(response: Response, weights: Weights) -> Weights:
    """Return the diagonal of the Fisher information, as a mean over the response's rows.

    Each output is read as the chance that its unit is on, as cross-entropy reads it. The
    expectation over those chances is then exact, and needs neither samples nor the true targets.
    """
    inputs, hidden, outputs = (layer.astype(float) for layer in response)
    at_output = outputs * (1 - outputs)
    at_hidden = (hidden * (1 - hidden)) ** 2 * (at_output @ np.square(weights.output[:-1]).T)
    return Weights(
        np.square(with_bias(inputs)).T @ at_hidden / len(inputs),
        np.square(with_bias(hidden)).T @ at_output / len(inputs),
    )
