"""The two bounds on any method: nothing at all, and rehearsal of all the true items."""

from engine.methods.lessons import Lesson
from engine.methods.method import Method


class NoRefreshing(Method):
    """The new material is learned alone."""

    name = "none"
    doing = " alone, in the very weights that hold {old}"

    def lesson(self) -> Lesson:
        """Plan epochs of the new material alone."""
        return Lesson.of(self.patterns(self.new_materials), self.generator)


class Rehearsal(Method):
    """Every earlier sequence is presented once after each epoch."""

    name = "rehearsal"
    needs_true_items = True
    doing = ", and rehearses the true items of {old}"

    def lesson(self) -> Lesson:
        """Plan epochs of the new material, each followed by all the earlier sequences."""
        old = self.patterns(self.earlier_materials)
        return Lesson.of(self.patterns(self.new_materials), self.generator, old, "rehearsal")
