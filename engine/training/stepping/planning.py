"""Asking the method for the next lesson, and charging the run for what that takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from engine.methods.bounds import NoRefreshing
from engine.methods.lessons import Lesson
from engine.methods.method import Method
from engine.methods.pseudopatterns import transferring
from engine.pseudopatterns import corrupted
from engine.training.stepping import examining
from engine.training.stepping.standing import Standing


def next_lesson(run: Standing) -> Lesson | None:
    """The next lesson, or None if the phase has nothing to learn."""
    lesson = _of_transfer(run) if probes_left(run) else _of_learning(run)
    if lesson and run.settings.denoising:
        noisy = corrupted(lesson.patterns.inputs, run.settings, run.state.generator)
        return replace(lesson, noisy=noisy)
    return lesson


def is_transferring(run: Standing) -> bool:
    lesson = run.state.unfinished_lesson
    return bool((lesson and lesson.is_transfer) or probes_left(run))


def probes_left(run: Standing) -> int:
    """The probes that this phase's transfer has yet to make."""
    if not _transfers(run) or run.progress[-1].net_2_learned:
        return 0
    return max(0, _transferring(run).probes(run.settings) - run.progress[-1].probes)


def _of_transfer(run: Standing) -> Lesson:
    with _acting(run, _transferring(run)) as method:
        lesson, probes = method.transfer_lesson(probes_left(run))
    run.progress[-1].probes += probes
    _note_storage(run, method, lesson.held)
    return lesson


def _of_learning(run: Standing) -> Lesson | None:
    state, settings = run.state, run.settings
    if not _prepare(run):
        return None
    may_act = run.schedule.has_past(run.phase) or settings.method.acts_from_the_start
    protects, before = may_act and run.present_phase.refreshing, state.spent.forward_passes
    with _acting(run, settings.method if protects else NoRefreshing) as method:
        lesson = method.lesson()
    _note_storage(run, method, lesson.held)
    if settings.shuffled:
        lesson = lesson.shuffled(state.generator)
    if lesson.is_fresh:  # what the phase never reaches would not have been made
        lesson = lesson.owing(state.spent.forward_passes - before)
        state.spent.forward_passes = before
    is_drawn_anew = settings.denoising or run.schedule.grammars  # for each epoch
    return lesson.cut_after_epoch(0) if is_drawn_anew else lesson


def _prepare(run: Standing) -> bool:
    """All that comes once, before the first epoch. Returns whether there is to be one."""
    state, progress, phase = run.state, run.progress[-1], run.present_phase
    if is_starting := not progress.learning:
        if _transfers(run):
            with _acting(run, _transferring(run)) as method:
                method.end_transfer()
        progress.learning, state.lesson = True, None
    # A method may also take over in the middle of a phase.
    if run.schedule.has_past(run.phase) and state.begun.get(run.settings.refresh) != run.phase:
        with _acting(run, run.settings.method) as method:
            method.begin_phase()
        state.begun[method.name] = run.phase
    if is_starting:
        if examining.looks_for_goal(run) and examining.knows_new_material(run):
            progress.needed = 0
        if phase.is_transfer_alone or (phase.epochs is None and progress.needed == 0):
            return False
        if run.settings.record_every:
            examining.record(run)
    return True


@contextmanager
def _acting(run: Standing, kind: type[Method]) -> Iterator[Method]:
    """A method at work on the run, which is charged for what it has the networks do."""
    method, spent = kind(run.state, run.schedule), run.state.spent
    for network in run.networks:
        network.updates = network.passes = 0
    yield method
    spent.updates += sum(network.updates for network in run.networks)
    spent.forward_passes += sum(network.passes for network in run.networks)
    _note_storage(run, method)


def _note_storage(run: Standing, method: Method, held: int = 0) -> None:
    spent = run.state.spent
    spent.stored_values = max(spent.stored_values, method.stored_values() + held)


def _transferring(run: Standing) -> type[Method]:
    return transferring(run.settings.method, run.present_phase.is_transfer_alone)


def _transfers(run: Standing) -> bool:
    """Whether the phase is still at its start, and NET 2 is to be brought up to date."""
    is_due = run.schedule.has_past(run.phase) and run.present_phase.transfer
    return is_due and not run.progress[-1].learning
