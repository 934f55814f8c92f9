"""What a session looks like and how long it takes, from a run by someone who makes no error."""

from itertools import pairwise
from typing import NamedTuple

from human_exp.dry_run import sit_through
from human_exp.participants.participant import Participant
from human_exp.protocol import Cell
from human_exp.protocol.script import Script
from human_exp.session.event_log import EventLog
from human_exp.session.interface import BLANK, Frame
from human_exp.session.procedure import ask_consent
from human_exp.study.running import opening_event


class Preview(NamedTuple):
    frames: list[Frame]  # without the blanks and the echoes of typing
    visits: list[float]  # the minutes of each
    passes_gate: bool


class _Onlooker(Participant):
    def __init__(self) -> None:
        super().__init__()
        self.frames: list[Frame] = []
        self._typing = False

    def watch(self, frame: Frame) -> None:
        self._typing = (
            self._typing
            and bool(frame.text)
            and not (frame.question or frame.marker)
            and frame.style == "typed"
        )
        if frame != BLANK and not self._typing:
            self.frames.append(frame)
        self._typing |= bool(frame.question)


def preview(script: Script, cell: Cell) -> Preview:
    onlooker, log = _Onlooker(), EventLog.in_memory()
    ask_consent(onlooker, script)
    log.add(opening_event("", script, "ID", cell, onlooker, seed=1))
    session = sit_through(script, log, onlooker, "ID")
    ends = [0, *(event["t"] for event in log.events if event["event"] == "left"), session.seconds]
    minutes = [(end - start) / 60 for start, end in pairwise(ends)]
    return Preview(onlooker.frames, minutes, session.status != "excluded")


def length_of(script: Script) -> str:
    """The range over the cells, in a sentence. Groups differ only in order, so one will do."""
    runs = [preview(script, cell) for cell in script.protocol.cells if cell.group == 1]
    gate = f"{script.protocol.gate_minutes:g} minutes"
    if not all(run.passes_gate for run in runs):
        return f"Even without an error, learning takes longer than the gate of {gate}."
    spans = []
    for visit in range(max(len(run.visits) for run in runs)):
        minutes = [max(round(run.visits[visit]), 1) for run in runs if run.visits[visit:]]
        spans.append(" to ".join(map(str, sorted({min(minutes), max(minutes)}))))
    visits = f"the visits take about {' and '.join(spans)}" if spans[1:] else ""
    return (
        f"Without an error and at 3 s an answer, {visits or f'a session takes about {spans[0]}'} "
        f"minutes. Errors can lengthen the learning up to the gate of {gate}."
    )
