"""Having a network learn part of a lesson, and keeping account of it."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.measures.scores import Record, tests_between
from engine.methods.lessons import Lesson
from engine.training.state import Update
from engine.training.stepping import examining, planning
from engine.training.stepping.standing import Standing


class _Taught(NamedTuple):
    updates: int
    epochs: int  # that were completed
    learned: bool = False
    scores: np.ndarray = np.empty(0)  # of the tests made on the way


def step(run: Standing, updates: int, epochs: int) -> int:
    """Train up to a limit, or to the next point that needs Python. Returns the updates made."""
    state = run.state
    if (lesson := state.unfinished_lesson) is None:
        lesson = planning.next_lesson(run)
        state.lesson, state.position = lesson, 0
    if lesson is None:
        state.phase_is_over = True
        return 0
    return (
        _transfer(run, lesson, updates)
        if lesson.is_transfer
        else _learn(run, lesson, updates, epochs)
    )


def _transfer(run: Standing, lesson: Lesson, updates: int) -> int:
    taught, progress = _train(run, lesson, updates, sys.maxsize), run.progress[-1]
    progress.transferred += taught.updates
    if taught.learned:
        progress.probes -= len(lesson.rows) - run.state.position
        progress.net_2_learned, run.state.lesson = True, None
    run.state.phase_is_over = run.present_phase.is_transfer_alone and not planning.is_transferring(
        run
    )
    return taught.updates


def _learn(run: Standing, lesson: Lesson, updates: int, epochs: int) -> int:
    progress, phase, start = run.progress[-1], run.present_phase, run.state.position
    first, is_idle = progress.epochs, not len(lesson.rows)  # in sleep, with nothing to interleave
    last = phase.epochs or max(run.settings.max_epochs, first + 1)
    left = len(lesson.epoch_ends) if is_idle else int((lesson.epoch_ends > start).sum())
    stop = min(first + min(epochs, left), last)
    tests = tests_between(first, stop, run.settings, run.schedule)
    in_kernel = examining.is_compiled(run) and not is_idle
    if tests and not in_kernel:
        stop, tests = tests[0], tests[:1]
    after = [epoch - first - 1 for epoch in tests if in_kernel]
    taught = (
        _Taught(0, stop - first) if is_idle else _train(run, lesson, updates, stop - first, after)
    )

    progress.epochs += taught.epochs
    progress.interleaved += int((lesson.rows[start:][: taught.updates] >= lesson.new_rows).sum())
    if taught.learned:
        progress.needed = progress.epochs
    is_over = (taught.learned and phase.epochs is None) or progress.epochs == last
    run.state.phase_is_over = is_over
    for number, epoch in enumerate(tests):
        if epoch <= progress.epochs - is_over:  # the last test comes after the last changes
            raw = taught.scores[number] if in_kernel else examining.scores(run)
            run.state.records.append(Record(run.phase, epoch, raw))
    return taught.updates


def _train(
    run: Standing, lesson: Lesson, updates: int, epochs: int, tested_after: Sequence[int] = ()
) -> _Taught:
    state, start, network = run.state, run.state.position, run.networks[lesson.learner - 1]
    ends = lesson.epoch_ends[lesson.epoch_ends > start][:epochs] - start
    if not len(ends):  # every pseudopattern was rejected
        return _Taught(0, 0)
    rows = lesson.rows[start:][: min(updates, ends[-1])]
    sought = lesson.goal if lesson.is_transfer or examining.looks_for_goal(run) else (0, 0)
    made, learned, scores = network.learn(
        lesson.patterns,
        rows,
        ends[ends <= len(rows)],
        (run.settings.learning_rate, run.settings.momentum),
        (*sought, examining.tolerance(run)),
        lesson.anchor,
        examining.exam(run),
        tested_after,
        lesson.noisy,
    )

    state.position += made
    run.progress[-1].updates += made
    state.spent.forward_passes += made
    if lesson.passes is not None:
        state.spent.forward_passes += int(lesson.passes[start + made] - lesson.passes[start])
    state.last_update = _described(run, lesson, rows[made - 1])
    if learned or not state.unfinished_lesson:
        network.check_health()
    return _Taught(made, int((ends <= made).sum()), learned, scores)


def _described(run: Standing, lesson: Lesson, row: int) -> Update:
    if row >= lesson.new_rows:
        return Update(lesson.learner, lesson.kind, None)
    names = run.present_phase.learn
    is_fresh = run.schedule.grammars.keys() & names
    return Update(1, "item", None if is_fresh else int(run.materials.rows_of(names)[row]))
