"""The two bounds on any method: nothing at all, and all the true items."""

from dataclasses import replace

from engine.methods import lessons
from engine.methods.lessons import Lesson
from engine.methods.method import Method


class NoRefreshing(Method):
    name = "none"
    doing = " alone, in the very weights that hold {old}"

    def lesson(self) -> Lesson:
        return lessons.alone(self._new, self.net_1, self.generator)


class Rehearsal(Method):
    """Every earlier sequence is presented once after each epoch."""

    name = "rehearsal"
    needs_true_items = True
    doing = ", and rehearses the true items of {old}"

    def lesson(self) -> Lesson:
        old = self._earlier
        lesson = lessons.beside(self._new, old, "rehearsal", self.net_1, self.generator)
        return replace(lesson, held=lessons.values_of_sequences(old, self.net_1))
