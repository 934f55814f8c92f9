"""Learning without forgetting (Li & Hoiem 2017).

Before a phase, the network's responses to the new inputs are recorded. The error is then

    (1 − share) · cross-entropy with the true target + share · cross-entropy with that response

Cross-entropy is linear in its target, so this is the ordinary rule with the two targets blended.
"""

from dataclasses import replace

from engine.methods.lessons import Lesson, epochs_in_a_lesson, random_order
from engine.methods.method import Method
from engine.setting import Setting


class LearningWithoutForgetting(Method):
    """Each target is blended with the answer that NET 1 gave before the phase."""

    name = "lwf"
    doing = ", while staying near the answers that it gave when it knew only {old}"

    # fmt: off
    lwf_share = Setting(
        0.12, "In LwF, the share of each target that is the network's own earlier response.",
        maximum=1, group="Rivals", source="tuned on two sequences",
        label="Share of the old response")
    # fmt: on

    def begin_phase(self) -> None:
        """Keep NET 1's responses to the new inputs in `memory` or, with a grammar, its weights."""
        if self.materials.grammars:  # its strings are not known yet, so the network itself is kept
            self.memory.update(self.net_1.weights()._asdict())
        else:
            self.memory["responses"] = self.net_1.unroll(self.patterns(self.new_materials)).outputs

    def lesson(self) -> Lesson:
        """Plan epochs of the new material, with each target moved toward the earlier response."""
        new, responses = self.patterns(self.new_materials), self.memory.get("responses")
        if responses is None:
            earlier = self.net_1.copy()
            earlier.set_weights(**self.memory)
            responses = earlier.unroll(new).outputs
            self.net_1.passes += earlier.passes
        blended = new.copy()
        blended.targets[:] += self.lwf_share * (responses - new.targets)
        order = random_order(new, epochs_in_a_lesson(len(new)), self.generator)
        # The true targets follow the blended ones. They are never trained on, only tested.
        lesson = Lesson.in_order(blended, order, new, order[:, :0], "")
        return replace(lesson, goal=(len(new), 2 * len(new)))
