"""Any protocol's session from first screen to last."""

from collections.abc import Callable, Sequence
from itertools import count, islice, takewhile
from random import Random
from typing import Any

from human_exp.protocol import Cell, Feedback, Part, Protocol
from human_exp.protocol.items import ItemPool, Stimulus
from human_exp.protocol.script import Script
from human_exp.session import ordering
from human_exp.session.dialogue import Dialogue, Quit
from human_exp.session.event_log import EventLog
from human_exp.session.interface import Screen
from human_exp.session.keys import keyboard_lines
from human_exp.session.ordering import Group
from human_exp.session.presenter import Presenter
from human_exp.trials.columns import OF_THE_STEP
from human_exp.trials.kind import TrialKind
from human_exp.trials.kinds import kind_from
from human_exp.trials.trial import Trial, answer_in

_SUM = kind_from("sum")


def ask_consent(screen: Screen, script: Script) -> bool:
    """Show the protocol's consent text, and return whether they agree. Nothing is stored.

    A protocol without such a text gives True. Quitting at the pause screen gives False.
    """
    log = EventLog.in_memory()
    log.add({"event": "started", "t": 0.0})
    presenter = Presenter(Dialogue(screen, log, script.texts), script.protocol)
    try:
        return not script.protocol.consent or presenter.consent()
    except Quit:
        return False


class _OutOfTime(Exception):
    """Learning has taken longer than the gate allows."""


class Procedure:
    """The course of one participant's session, part by part and trial by trial.

    A log is resumed by running the procedure again, so the order of its steps and random draws must
    never change. `at_moment` is called with each moment as it comes, before any test that is then
    due.
    """

    def __init__(
        self,
        presenter: Presenter,
        protocol: Protocol,
        cell: Cell,
        seed: int,
        at_moment: Callable[[int], None] = lambda moment: None,
    ) -> None:
        self._at_moment = at_moment
        self._presenter = presenter
        self._protocol = protocol
        self._arm = protocol.arm(cell.condition, cell.group)
        self._moments = self._arm.presentations(cell.tested_at)
        self._tests = protocol.schedule(cell)
        self._announces_test = protocol.announce_test and len(self._tests) == 1
        self._is_welcome_enough = not protocol.pictures and all(
            kind.is_in_welcome for kind in protocol.trial_kinds
        )
        self._explained: dict[str, str] = {}  # what was last said of each kind of trial
        self._previous: Stimulus | None = None
        self._is_before_gate = True
        # Only random() is used: Python keeps its stream the same from version to version.
        self._random = Random(seed).random

    def run(self) -> None:
        """Run the whole session: introduction, learning, tests, closing questions and debriefing.

        Someone who exceeds the time limit on learning is told so, and gets only the debriefing.
        """
        if self.run_to_gate():
            self._is_before_gate = False
            for part in self._arm.testing:
                self._run_part(part)
            self._presenter.finish()
            self._ask_questions("after")
        else:
            self._presenter.instruct("excluded")
        self._presenter.instruct("debrief")

    def run_to_gate(self) -> bool:
        """Run the introduction and the learning parts. Return whether they ended in time."""
        self._introduce()
        if not any(kind.presents for kind in self._arm.learning[0].trials):
            self._presenter.begin_learning()
        try:
            for part in self._arm.learning:
                self._run_part(part)
        except _OutOfTime:
            return False
        return self._presenter.in_time(learned=True)

    def _introduce(self) -> None:
        """Run the keyboard check, the opening questions, the welcome and the practice trials."""
        protocol, presenter, place = self._protocol, self._presenter, {"phase": "practice"}
        self._check_keyboard()
        self._ask_questions("before")
        if not self._is_welcome_enough:
            presenter.instruct("welcome_general")
        elif protocol.has_words:
            presenter.instruct("welcome_pairs" if protocol.has_pairs else "welcome_words")
        else:
            presenter.instruct("welcome")
        if kinds := protocol.practice_trials:
            self._explain(kinds)
            presenter.instruct("practice_sequence")
            practice = [Stimulus("practice", protocol.practice_sequence, {})]
            self._run_trials(kinds, practice, ItemPool(practice), place, "correction")
        if protocol.has_sums:
            presenter.instruct("practice")
            self._run_trial(
                Trial(_SUM, presenter, (), ItemPool(), place, "correction", (), self._random)
            )

    def _check_keyboard(self) -> None:
        """Have the participant type each line of the keyboard check."""
        for line in keyboard_lines(self._protocol):
            self._presenter.check_keyboard(line)

    def _ask_questions(self, when: str) -> None:
        """Put the study's own questions that come "before" or "after" the experiment."""
        for question in self._protocol.questions:
            if question.when == when:
                self._presenter.ask(question)

    def _explain(self, kinds: Sequence[TrialKind]) -> None:
        """Show each kind of trial's instructions, unless they are those that it last showed."""
        for kind in kinds:
            text = kind.instructions(self._presenter.texts, self._is_welcome_enough)
            if text and text != self._explained.get(kind.kind):
                self._presenter.instruct(kind.instructions_name(), text)
            self._explained[kind.kind] = text

    def _run_part(self, part: Part) -> None:
        """Run one part: a rest, the end of a visit, or instructions and then its trials.

        The end of a visit raises `Quit`. When the participant is back, it checks the keyboard
        again.
        """
        if part.kind == "rest":
            minutes = self._protocol.minutes_of(part)
            self._presenter.rest(part.text or "rest", 60 * minutes, phase=part.name)
        elif part.hours:
            self._presenter.leave(part.text or "leave", part.hours, phase=part.name)
            self._check_keyboard()  # the next visit may be at another computer
        else:
            if part.text or part.kind == "test":
                self._presenter.instruct(part.text or "test")
            self._explain(part.trials)
            if part.seconds:
                for _ in self._presenter.fill(part.seconds, phase=part.name):
                    self._run_trials(part.trials, (), ItemPool(), {"phase": part.name}, "none")
            else:
                self._run_blocks(part)

    def _run_blocks(self, part: Part) -> None:
        """Run all the blocks of a part, with any tests that are due at moments between them.

        In a blocked order, each material has all its blocks before the next.
        """
        stimuli = self._arm.stimuli_of(part)
        if part.test:
            self._run_test(part, 0)
            for block, moment in enumerate(self._moments[part.name], 1):
                self._run_block(part, part.trials, stimuli, {"block": block}, moment)
                self._run_test(part, moment)
        elif part.order == "blocked":
            for material in part.materials:
                self._repeat_blocks(
                    part, [stimulus for stimulus in stimuli if stimulus.material == material]
                )
        else:
            self._repeat_blocks(part, stimuli)

    def _repeat_blocks(self, part: Part, stimuli: Sequence[Stimulus]) -> None:
        """Run blocks of these sequences: as many as the part has, or until its criterion is met.

        With a criterion, the part's `blocks` is the most rounds. Between rounds, any guidance says
        that the round is repeated, and the sequences are presented again if the part says so.
        """
        if not (needed := part.share_needed):
            for block in range(1, (part.blocks or 1) + 1):
                self._run_block(part, part.trials, stimuli, {"block": block})
            return
        for block in islice(count(1), part.blocks):
            place = {"block": block, "until_perfect": True}
            correct = self._run_block(part, part.trials, stimuli, place)
            if sum(correct) / len(correct) >= needed or block == part.blocks:
                return
            if self._protocol.guidance:
                self._presenter.instruct("again" if needed == 1 else "again_criterion")
            if presentation := self._arm.shown_again(part):
                self._run_block(part, presentation, stimuli, {"block": block})

    def _run_block(
        self,
        part: Part,
        kinds: Sequence[TrialKind],
        stimuli: Sequence[Stimulus],
        place: dict[str, Any],
        moment: int | None = None,
    ) -> list[bool]:
        """Take each sequence through the trials, in random order. Return which answers were right.

        Raises `_OutOfTime` if the time limit on learning has passed.
        """
        pool, correct = ItemPool(self._arm.stimuli_of(part)), []
        for group in self._in_random_order(
            stimuli, kinds, is_interleaved=part.order == "interleaved"
        ):
            if self._is_before_gate and not self._presenter.in_time():
                raise _OutOfTime
            here = {"phase": part.name, **place}
            correct += self._run_trials(kinds, group, pool, here, part.feedback, moment)
        return correct

    def _run_test(self, part: Part, moment: int) -> None:
        """Call `at_moment`, and give any test that is due after this many presentations.

        The materials are recalled in the order of the part's `test`. Where "sum" stands before a
        material, an addition problem precedes each of its recalls. Any other "sum" is one problem.
        """
        self._at_moment(moment)
        if not (test := self._tests.pop(moment, None)):
            return
        if self._announces_test:
            self._presenter.instruct("test")
        self._explain(part.test_trials)
        kinds, place = part.test_trials, {"phase": part.name, "moment": moment}
        stimuli, steps = self._arm.stimuli, part.test
        due = {
            name: [stimulus for stimulus in stimuli[name] if stimulus.sequence in test[name]]
            for name in test
        }
        pool = ItemPool([stimulus for name in part.tested for stimulus in stimuli[name]])
        if kinds[0].takes_all_of_a_cue:
            due, steps = {"old": [stimulus for name in test for stimulus in due[name]]}, ("old",)
            pool = ItemPool(due["old"])
        padded = "", *steps, "sum"
        for before, name, after in zip(padded, padded[1:], padded[2:], strict=False):
            if name == after == "sum":
                self._run_trials([_SUM], (), pool, place, "none")
            groups = self._in_random_order(due.get(name, ()), kinds)
            for group in groups:
                if before == "sum":
                    self._run_trials([_SUM], (), pool, place, "none")
                here = place | {"ends_test": group is groups[-1] and name == list(due)[-1]}
                self._run_trials(kinds, group, pool, here, part.test_feedback)

    def _run_trials(
        self,
        kinds: Sequence[TrialKind],
        group: Group,
        pool: ItemPool,
        place: dict[str, Any],
        feedback: Feedback,
        moment: int | None = None,
    ) -> list[bool]:
        """Run each kind of trial on one sequence, or on those of one cue.

        Returns whether each answer was right. A kind such as a rating runs within the trial before
        it. A presentation is logged with `moment`, the count of presentations that it completes.
        """
        correct = []
        for index, kind in enumerate(kinds):
            if kind.follows:
                continue
            followers = list(takewhile(lambda later: later.follows, kinds[index + 1 :]))
            here = place | {"moment": moment} if kind.presents and moment else place
            given: Feedback = feedback if kind.asks else "none"
            is_whole = kind.takes_all_of_a_cue or len(group) <= 1
            for stimuli in [group] if is_whole else [[stimulus] for stimulus in group]:
                trial = Trial(
                    kind, self._presenter, stimuli, pool, here, given, followers, self._random
                )
                correct += self._run_trial(trial)
        self._previous = group[0] if group else self._previous
        return correct

    def _run_trial(self, trial: Trial) -> list[bool]:
        """Run one trial as the next step, and return which of its answers were right.

        Raises `TypeError` if its kind does not log the columns that it declares.
        """
        self._presenter.next_step()
        trial.kind.run(trial)
        if self._presenter.is_current:
            _check_columns(trial)
        return [
            answer.get("correct", answer_in(answer) == trial.stimulus.items[answer["position"] - 1])
            for answer in self._presenter.logged("recalled")
        ]

    def _in_random_order(
        self, stimuli: Sequence[Stimulus], kinds: Sequence[TrialKind], is_interleaved: bool = False
    ) -> list[Group]:
        """Return a block's trials in random order, each as the sequences that it is about.

        Materials take turns if `is_interleaved`, and repeats are avoided if the protocol says so.
        """
        groups: list[Group] = [[stimulus] for stimulus in stimuli]
        if any(kind.takes_all_of_a_cue for kind in kinds):
            groups = ordering.by_cue(stimuli)
        # Sorting one trial still draws a number, as sessions of format 1 did only before the gate.
        if self._is_before_gate or len(groups) > 1:
            groups.sort(key=lambda _: self._random())
        if is_interleaved:
            groups = ordering.interleaved(
                groups, list(dict.fromkeys(stimulus.material for stimulus in stimuli))
            )
        if self._protocol.avoid_repeats and len(groups) > 1:
            return ordering.without_repeats(
                groups, self._previous, self._random, keep_materials=is_interleaved
            )
        return groups


def _check_columns(trial: Trial) -> None:
    """Raise `TypeError` unless a trial has logged just the columns that its kinds declare.

    Otherwise a mistake in a new kind would show only in the data, as a missing or empty column.
    """
    kinds = [trial.kind, *trial.followers]
    declared = {column for kind in kinds for column in kind.columns()}
    logged = {
        column
        for name in ("shown", "recalled", "added")
        for event in trial.presenter.logged(name)
        for column in event.get("columns", ())
    }
    if undeclared := logged - declared - OF_THE_STEP.keys():
        raise TypeError(
            f"A trial of {' with '.join(kind.kind for kind in kinds)} logs the column "
            f"{min(undeclared)!r}. Declare it in the kind's method columns."
        )
    for kind in kinds:
        if unfilled := kind.columns().keys() - logged:
            raise TypeError(
                f"The kind {kind.kind} declares a column but does not log it. Give it a value, "
                f"as in trial.score(..., columns={{{min(unfilled)!r}: value}})."
            )
