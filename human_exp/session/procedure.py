"""The experiment from first screen to last (Ans et al., 2004, section 5.1.1)."""

import string
from itertools import count
from random import Random
from typing import Any

from human_exp.protocol import Cell, Protocol
from human_exp.session.stage import Frame
from human_exp.session.trials import Trials

_MOVING_LETTERS = "AZQWYM"  # between QWERTY, AZERTY and QWERTZ keyboards

_SUBPHASES = {
    1: ("show", "recall"),
    2: ("recall",),
    3: ("show", "recall"),
    4: ("show", "sum", "recall"),
}


def keyboard_lines(protocol: Protocol) -> tuple[str, str]:
    """The digits, and the letters that a wrong layout would give away."""
    letters = [each for each in protocol.answer_characters if each not in string.digits]
    others = "".join(each for each in letters if not each.isascii())
    return string.digits, _MOVING_LETTERS * (len(others) < len(letters)) + others


class _OutOfTime(Exception):
    pass


class Procedure:
    def __init__(self, trials: Trials, protocol: Protocol, cell: Cell, seed: int) -> None:
        self._trials = trials
        self._protocol = protocol
        self._cell = cell
        # Only random() is used: Python keeps its stream the same from version to version.
        self._random = Random(seed).random

    def run(self) -> None:
        self._introduce()
        try:
            self._learn_old_sequences()
        except _OutOfTime:
            self._trials.instruct("excluded")
        else:
            rest = Frame(message=self._trials.texts["rest"])
            self._trials.rest(rest, 60 * self._protocol.rest_minutes, phase="rest")
            self._final_phase()
            self._trials.finish()
        self._trials.instruct("debrief")

    def _introduce(self) -> None:
        for line in keyboard_lines(self._protocol):
            self._trials.check_keyboard(line)
        self._trials.instruct("welcome")
        self._trials.instruct("practice")
        self._trials.sum(self._terms(), "correction", phase="practice")

    def _learn_old_sequences(self) -> None:
        for subphase, parts in _SUBPHASES.items():
            for block in range(1, self._protocol.blocks(subphase) + 1):
                if block == 1:
                    self._trials.instruct(f"subphase_{subphase}")
                self._block(parts, f"subphase_{subphase}", block)
        self._trials.instruct("subphase_5")
        for block in count(1):
            if self._block(("sum", "recall"), "subphase_5", block):
                break
            self._block(("show",), "subphase_5", block)
        if not self._trials.in_time(learned=True):
            raise _OutOfTime

    def _block(self, parts: tuple[str, ...], phase: str, block: int) -> bool:
        """Every old sequence once, in random order. Returns whether recall was perfect."""
        perfect = True
        place: dict[str, Any] = {"phase": phase, "block": block}
        for sequence in sorted(self._protocol.old_sequences, key=lambda _: self._random()):
            if not self._trials.in_time():
                raise _OutOfTime
            if "show" in parts:
                self._trials.show(sequence, **place)
            if "sum" in parts:
                self._trials.sum(self._terms(), **place)
            if "recall" in parts:
                perfect &= self._trials.recall(sequence, self._protocol.feedback(phase), **place)
        return perfect

    def _final_phase(self) -> None:
        protocol, trials = self._protocol, self._trials
        learns = self._cell.condition == "interference"
        tested = protocol.tested(self._cell.group)
        per_character = protocol.character_seconds + protocol.interval_seconds
        presentation_seconds = protocol.gap_seconds + len(protocol.new_sequence) * per_character
        trials.instruct("final" if learns else "final_control")
        for moment in range(1, protocol.test_moments[-1] + 1):
            place: dict[str, Any] = {"phase": "final", "moment": moment}
            if learns:
                trials.show(protocol.new_sequence, **place)
            else:
                trials.rest(Frame("+"), presentation_seconds, **place)
            if moment in tested:
                trials.sum(self._terms(), **place)
                trials.recall(tested[moment], protocol.final_feedback, material="old", **place)
                trials.sum(self._terms(), **place)
                if learns:
                    new = protocol.new_sequence
                    trials.recall(new, protocol.final_feedback, material="new", **place)

    def _terms(self) -> tuple[int, int]:
        smallest = self._protocol.smallest_term
        choices = self._protocol.largest_term - smallest + 1
        return smallest + int(self._random() * choices), smallest + int(self._random() * choices)
