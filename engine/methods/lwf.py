"""Learning without forgetting (Li & Hoiem 2017).

Before a phase, the network's responses to the new inputs are recorded. The error is then

    (1 − share) · cross-entropy with the true target + share · cross-entropy with that response

Cross-entropy is linear in its target, so this is the ordinary rule with the two targets blended.
"""

from dataclasses import replace

from engine.methods import lessons
from engine.methods.lessons import Lesson
from engine.methods.method import Method
from engine.setting import Setting


class LearningWithoutForgetting(Method):
    name = "lwf"
    doing = ", while staying near the answers that it gave when it knew only {old}"

    # fmt: off
    lwf_share = Setting(
        0.12, "In LwF, the share of each target that is the network's own earlier response.",
        maximum=1, group="Rivals", source="tuned on two sequences")
    # fmt: on

    def begin_phase(self) -> None:
        if self._schedule.grammars:  # its strings are not known yet, so the network itself is kept
            self.memory.update(self.net_1.weights()._asdict())
        else:
            self.memory["responses"] = self.net_1.unroll(self._new).outputs

    def lesson(self) -> Lesson:
        new, responses = self._new, self.memory.get("responses")
        if responses is None:
            earlier = self.net_1.copy()
            earlier.set_weights(**self.memory)
            responses = earlier.unroll(new).outputs
            self.net_1.passes += earlier.passes
        count, units = responses.shape
        blended = new._replace(outputs=new.outputs.copy())
        blended.outputs[:, :units] += self.lwf_share * (responses - new.outputs[:, :units])
        order = lessons.presentations(new.context, lessons.epochs_of(count), self.generator)
        # The true targets follow the blended ones. They are never trained on, only tested.
        lesson = lessons.in_order(blended, new, (order, order[:, :0]), "", self.net_1)
        return replace(lesson, goal=(count, 2 * count))
