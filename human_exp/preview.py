"""What a session looks like and how long it takes, found by running it without any error."""

from itertools import pairwise
from typing import NamedTuple

from human_exp.dry_run import run_all_visits
from human_exp.participants.participant import Participant
from human_exp.protocol import Cell
from human_exp.protocol.script import Script
from human_exp.session.event_log import EventLog
from human_exp.session.interface import BLANK, Frame
from human_exp.session.procedure import ask_consent
from human_exp.study.running import opening_event


class Preview(NamedTuple):
    """The screens and the length of a session in which every answer is right."""

    frames: list[Frame]  # without the blanks and the echoes of typing
    visits: list[float]  # the minutes of each
    passes_gate: bool


class _FrameRecorder(Participant):
    """A participant who is always right, and keeps each frame but blanks and echoes of typing."""

    def __init__(self) -> None:
        super().__init__()
        self.frames: list[Frame] = []
        self._is_typing = False

    def watch(self, frame: Frame) -> None:
        """Add the frame to `frames`, unless it is blank or only echoes what is being typed."""
        is_typed_text = bool(frame.text) and frame.style == "typed"
        is_echo = self._is_typing and is_typed_text and not (frame.question or frame.marker)
        if frame != BLANK and not is_echo:
            self.frames.append(frame)
        self._is_typing = is_echo or bool(frame.question)


def preview(script: Script, cell: Cell) -> Preview:
    """Simulate a session of one cell in memory, with every answer right.

    Returns its frames, the minutes of each visit, and whether learning ends within the time limit.
    """
    recorder, log = _FrameRecorder(), EventLog.in_memory()
    ask_consent(recorder, script)
    log.add(opening_event("", script, "ID", cell, recorder, seed=1))
    session = run_all_visits(script, log, recorder, "ID")
    ends = [0, *(event["t"] for event in log.events if event["event"] == "left"), session.seconds]
    minutes = [(end - start) / 60 for start, end in pairwise(ends)]
    return Preview(recorder.frames, minutes, session.status != "excluded")


def length_of(script: Script) -> str:
    """Return two sentences on how many minutes each visit takes if every answer is right.

    They give the range over the conditions, and the time limit on learning. If even such a session
    exceeds that limit, one sentence says so instead.
    """
    # Groups differ only in their order of tests, so one will do.
    runs = [preview(script, cell) for cell in script.protocol.cells if cell.group == 1]
    gate = f"{script.protocol.gate_minutes:g} minutes"
    if not all(run.passes_gate for run in runs):
        return f"Even without an error, learning takes longer than the gate of {gate}."
    spans = []
    for visit in range(max(len(run.visits) for run in runs)):
        minutes = [max(round(run.visits[visit]), 1) for run in runs if visit < len(run.visits)]
        spans.append(" to ".join(map(str, sorted({min(minutes), max(minutes)}))))
    subject = "the visits take" if len(spans) > 1 else "a session takes"
    unit = "minute" if spans == ["1"] else "minutes"
    return (
        f"Without an error and at 3 s an answer, {subject} about {' and '.join(spans)} {unit}. "
        f"Errors can lengthen the learning up to the gate of {gate}."
    )
