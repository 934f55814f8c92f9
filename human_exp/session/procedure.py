"""Any protocol's session from first screen to last."""

from collections.abc import Callable, Sequence
from itertools import count
from random import Random
from typing import Any

from human_exp.protocol import Cell, Part, Protocol
from human_exp.protocol.script import Script
from human_exp.session.dialogue import Dialogue, Quit
from human_exp.session.event_log import EventLog
from human_exp.session.interface import Screen
from human_exp.session.keys import keyboard_lines
from human_exp.session.trials import Trials


def ask_consent(screen: Screen, script: Script) -> bool:
    """Whether they agree to the protocol's consent text, if it has one. Nothing is stored."""
    log = EventLog.in_memory()
    log.add({"event": "started", "t": 0.0})
    trials = Trials(Dialogue(screen, log, script.texts), script.protocol)
    try:
        return not script.protocol.consent or trials.consent()
    except Quit:
        return False


class _OutOfTime(Exception):
    pass


class Procedure:
    """Logs are resumed by running it again, so the order of its steps and draws never changes.

    `at_moment` hears of each moment as it comes, before any test that is then due.
    """

    def __init__(
        self,
        trials: Trials,
        protocol: Protocol,
        cell: Cell,
        seed: int,
        at_moment: Callable[[int], None] = lambda moment: None,
    ) -> None:
        self._at_moment = at_moment
        self._trials = trials
        self._protocol = protocol
        self._arm = protocol.arm(cell.condition)
        self._moments = self._arm.presentations(cell.tested_at)
        self._tests = protocol.schedule(cell)
        # Only random() is used: Python keeps its stream the same from version to version.
        self._random = Random(seed).random

    def run(self) -> None:
        if self.run_to_gate():
            for part in self._arm.testing:
                self._after_gate(part)
            self._trials.finish()
            self._ask("after")
        else:
            self._trials.instruct("excluded")
        self._trials.instruct("debrief")

    def run_to_gate(self) -> bool:
        """Returns whether the learning parts were done in time."""
        self._introduce()
        try:
            for part in self._arm.learning:
                self._blocks(part, gated=True)
        except _OutOfTime:
            return False
        return self._trials.in_time(learned=True)

    def _introduce(self) -> None:
        protocol, trials = self._protocol, self._trials
        self._check_keyboard()
        self._ask("before")
        if not protocol.has_words:
            trials.instruct("welcome")
        else:
            are_pairs = all(sequence.count(" ") == 1 for sequence in protocol.sequences)
            trials.instruct("welcome_pairs" if are_pairs else "welcome_words")
        if sequence := protocol.practice_sequence:
            trials.instruct("practice_sequence")
            trials.show(sequence, phase="practice", material="practice")
            trials.recall(sequence, "correction", phase="practice", material="practice")
        if protocol.has_sums:
            trials.instruct("practice")
            trials.sum(self._terms(), "correction", phase="practice")

    def _check_keyboard(self) -> None:
        for line in keyboard_lines(self._protocol):
            self._trials.check_keyboard(line)

    def _ask(self, when: str) -> None:
        for question in self._protocol.questions:
            if question.when == when:
                self._trials.ask(question)

    def _after_gate(self, part: Part) -> None:
        if part.kind == "rest":
            minutes = self._protocol.minutes_of(part)
            self._trials.rest(part.text or "rest", 60 * minutes, phase=part.name)
        elif part.hours:
            self._trials.leave(part.text or "leave", part.hours, phase=part.name)
            self._check_keyboard()  # it may be another computer's
        else:
            self._blocks(part, gated=False)

    def _blocks(self, part: Part, gated: bool) -> None:
        if part.text:
            self._trials.instruct(part.text)
        if part.test:
            self._test(part, 0)
            for block, moment in enumerate(self._moments[part.name], 1):
                self._block(part, part.trials, gated, {"block": block}, {"moment": moment})
                self._test(part, moment)
        elif part.until_perfect:
            for block in count(1):
                if self._block(part, part.trials, gated, {"block": block, "until_perfect": True}):
                    break
                if self._protocol.guidance:
                    self._trials.instruct("again")
                if part.show_again:
                    self._block(part, ["show"], gated, {"block": block})
        else:
            for block in range(1, (part.blocks or 0) + 1):
                self._block(part, part.trials, gated, {"block": block})

    def _block(
        self,
        part: Part,
        kinds: Sequence[str],
        gated: bool,
        answering: dict[str, Any],
        watching: dict[str, Any] | None = None,
    ) -> bool:
        """Every sequence once, in random order. Returns whether recall was perfect.

        The dictionaries place the trials in the log. Only a test's answers have a moment.
        """
        trials, perfect = self._trials, True
        asked = {"phase": part.name, **answering}
        material = {} if part.material == "old" else {"material": part.material}
        shown = {"phase": part.name, **material, **(watching or answering)}
        for sequence in self._shuffled(self._arm.materials[part.material], always=gated):
            if gated and not trials.in_time():
                raise _OutOfTime
            for kind in kinds:
                if kind == "show":
                    trials.show(sequence, **shown)
                elif kind == "wait":
                    trials.wait_instead_of(sequence, **shown)
                elif kind == "sum":
                    trials.sum(self._terms(), **asked)
                else:
                    perfect &= trials.recall(sequence, part.feedback, **material, **asked)
        return perfect

    def _test(self, part: Part, moment: int) -> None:
        """A sum that stands before a material comes before each of its recalls."""
        self._at_moment(moment)
        if not (test := self._tests.pop(moment, None)):
            return
        place: dict[str, Any] = {"phase": part.name, "moment": moment}
        padded = "", *part.test, "sum"
        for before, material, after in zip(padded, padded[1:], padded[2:], strict=False):
            if material == after == "sum":
                self._trials.sum(self._terms(), **place)
            sequences = self._shuffled(test.get(material, ()))
            for sequence in sequences:
                if before == "sum":
                    self._trials.sum(self._terms(), **place)
                ends_test = (material, sequence) == (list(test)[-1], sequences[-1])
                self._trials.recall(
                    sequence, part.test_feedback, material=material, ends_test=ends_test, **place
                )

    def _shuffled(self, sequences: Sequence[str], always: bool = False) -> Sequence[str]:
        """Format 1 drew a number for a lone sequence only before the gate."""
        return (
            sorted(sequences, key=lambda _: self._random())
            if always or sequences[1:]
            else sequences
        )

    def _terms(self) -> tuple[int, int]:
        smallest = self._protocol.smallest_term
        choices = self._protocol.largest_term - smallest + 1
        return smallest + int(self._random() * choices), smallest + int(self._random() * choices)
