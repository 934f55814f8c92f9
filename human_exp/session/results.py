"""What a session's log says: its status, answers and scores. Nothing else derives them."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

from engine.errors import InputError
from human_exp import journal
from human_exp.journal import Entry
from human_exp.protocol import Cell, Condition, Protocol

Status = Literal["complete", "excluded", "interrupted", "incomplete"]
_OF_EVERY_RESPONSE = "phase", "answer", "first_key", "enter", "edits", "paused"


class Recall(NamedTuple):
    """One recalled position. Latencies are in seconds from the question mark's onset."""

    phase: str  # "subphase_1" to "subphase_5", or "final"
    block: int | None  # in sub-phase 5, the round
    moment: int | None  # in the final phase, the presentations so far
    material: str  # "old" or "new"
    sequence: str
    position: int  # the cue is position 1
    expected: str
    answer: str  # empty for "don't know"
    correct: bool
    first_key: float
    enter: float
    edits: int
    paused: bool  # a pause fell between question and answer


class Sum(NamedTuple):
    phase: str  # also "practice"
    block: int | None
    moment: int | None
    first_term: int
    second_term: int
    answer: str
    correct: bool
    first_key: float
    enter: float
    edits: int
    paused: bool


class Score(NamedTuple):
    """The share of characters in their correct position, the cue not counted."""

    moment: int
    old_sequence: str
    old_recall: float
    new_recall: float | None  # None in the control condition


class Break(NamedTuple):
    cause: str  # "restart", "escape", "disk", or that of a `Disturbance`
    seconds: float
    after_gate: bool


@dataclass(frozen=True)
class Performance:
    """What an analysis needs of a session, all of which an export keeps. `status` is one of:

    - complete: finished, with no interruption after the gate;
    - excluded: did not learn the old sequences within the gate;
    - interrupted: passed the gate, then was cut off. It may have been resumed and `finished`;
    - incomplete: has not reached the gate.
    """

    participant: str
    group: int
    condition: Condition
    synthetic: bool
    consented: bool
    status: Status
    finished: bool  # every test of the final phase was answered
    learning_seconds: float | None  # from the first stimulus to the gate
    recalls: list[Recall] = field(repr=False)
    sums: list[Sum] = field(repr=False)

    @property
    def cell(self) -> Cell:
        return Cell(self.group, self.condition)

    @property
    def lacks_consent(self) -> bool:
        return not (self.consented or self.synthetic)

    def follows(self, protocol: Protocol) -> bool:
        """Whether the tests that were taken are those of its group and condition."""
        if self.cell not in protocol.cells:
            return False
        due = {(at, "old"): sequence for at, sequence in protocol.tested(self.group).items()}
        if self.condition == "interference":
            due |= {(at, "new"): protocol.new_sequence for at in protocol.test_moments}
        taken = {(r.moment, r.material): r.sequence for r in self.recalls if r.moment}
        all_scored = len(self.scores) == len(protocol.test_moments)
        return taken.items() <= due.items() and (all_scored or not self.finished)

    @property
    def rounds(self) -> int:
        """Rounds of sub-phase 5 that were begun."""
        return max((r.block or 0 for r in self.recalls if r.phase == "subphase_5"), default=0)

    @property
    def scores(self) -> list[Score]:
        """One for each test moment that was answered in full."""
        tests: dict[tuple[int, str], list[Recall]] = defaultdict(list)
        for recall in self.recalls:
            if recall.moment:
                tests[recall.moment, recall.material].append(recall)
        shares = {
            test: fmean(recall.correct for recall in recalls)
            for test, recalls in tests.items()
            if len(recalls) == len(recalls[0].sequence) - 1
        }
        return [
            Score(moment, tests[moment, "old"][0].sequence, share, shares.get((moment, "new")))
            for (moment, material), share in shares.items()
            if material == "old" and (self.condition == "control" or (moment, "new") in shares)
        ]


@dataclass(frozen=True)
class Session(Performance):
    """All that a log says. The study adds the present ID, and whether consent is on record."""

    path: Path
    id: str
    pilot: bool
    computer: str
    protocol_hash: str
    started: float  # seconds since 1970
    apparatus: Entry  # screen, font and versions
    abandoned: bool
    phase: str  # the last one reached
    seconds: float  # without breaks
    breaks: list[Break]
    repeated_presentations: int

    def __repr__(self) -> str:
        kind = "pilot" if self.pilot else "synthetic session" if self.synthetic else "session"
        return (
            f"<{kind.capitalize()} of {self.participant}: group {self.group}, {self.condition}, "
            f"{self.status}, {self.seconds / 60:.0f} min>"
        )

    @property
    def code(self) -> str:
        return export_code(self.id)

    @property
    def resumable(self) -> bool:
        return not (self.finished or self.abandoned or self.status == "excluded")


def export_code(session: str) -> str:
    """Stands for the participant in exports. Only the study's folder links it to the ID."""
    return "s" + hashlib.sha256(session.encode()).hexdigest()[:10]


def read_session(path: Path) -> Session:
    return derive_session(path, journal.read(path))


def derive_session(path: Path, events: list[Entry]) -> Session:
    try:
        return _derive(path, events)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"{path} is not a whole session log. Restore it or move it away."
        ) from None


def _derive(path: Path, events: list[Entry]) -> Session:
    named: dict[str, list[Entry]] = defaultdict(list)
    for event in events:
        named[event["event"]].append(event)
    (start,) = named["started"]
    if not start["session"].isalnum():
        raise ValueError
    gate = next(iter(named["gate"]), None)
    finished = bool(named["finished"])
    last_answer = max((event["n"] for event in named["recalled"] + named["summed"]), default=0)
    # A break after the last answer of all changes no result.
    at_risk = range(gate["n"], last_answer if finished else len(events)) if gate else range(0)
    breaks = [
        Break(event.get("cause", "restart"), max(event["seconds"], 0), event["n"] in at_risk)
        for event in sorted(named["resumed"] + named["paused"], key=lambda event: event["n"])
    ]
    return Session(
        path=path,
        id=start["session"],
        participant=str([start, *named["renamed"]][-1]["participant"]),
        group=int(start["group"]),
        condition=start["condition"],
        synthetic=start["synthetic"],
        consented=False,
        pilot=start["pilot"],
        computer=start["computer"],
        protocol_hash=start["protocol_hash"],
        started=float(start["at"]),
        apparatus=start["apparatus"],
        status=_status(gate, finished, breaks, start["tolerated_pause_seconds"]),
        finished=finished,
        abandoned=bool(named["abandoned"]),
        phase=next((e["phase"] for e in reversed(events) if "phase" in e), "instructions"),
        seconds=float(events[-1]["t"]),
        learning_seconds=gate["seconds"] if gate else None,
        recalls=[_recall(event) for event in named["recalled"]],
        sums=[_sum(event) for event in named["summed"]],
        breaks=breaks,
        repeated_presentations=sum(event["again"] for event in named["showing"]),
    )


def _status(gate: Entry | None, finished: bool, breaks: list[Break], tolerated: float) -> Status:
    if gate is None:
        return "incomplete"
    if not gate["passed"]:
        return "excluded"
    late = [pause for pause in breaks if pause.after_gate]
    restarted = any(pause.cause == "restart" for pause in late)
    undisturbed = not restarted and sum(pause.seconds for pause in late) <= tolerated
    return "complete" if finished and undisturbed else "interrupted"


def _recall(event: Entry) -> Recall:
    expected = event["sequence"][event["position"] - 1]
    return Recall(
        material=event.get("material", "old"),
        sequence=event["sequence"],
        position=event["position"],
        expected=expected,
        correct=event["answer"] == expected,
        **_response(event),
    )


def _sum(event: Entry) -> Sum:
    first, second = event["terms"]
    return Sum(first_term=first, second_term=second, correct=event["correct"], **_response(event))


def _response(event: Entry) -> Entry:
    fields = {name: event[name] for name in _OF_EVERY_RESPONSE}
    return fields | {"block": event.get("block"), "moment": event.get("moment")}
