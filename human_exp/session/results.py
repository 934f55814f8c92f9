"""What a session's log says: its status, answers and scores. Nothing else derives them."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

from engine.errors import InputError
from human_exp import json_lines
from human_exp.json_lines import Entry
from human_exp.protocol import Cell, Protocol, items_of
from human_exp.session.steps import Step, steps_of
from human_exp.trials.trial import answer_in

Status = Literal["complete", "excluded", "interrupted", "incomplete", "waiting"]
_OF_EVERY_RESPONSE = "phase", "answer", "first_key", "enter", "edits", "paused"


class RecalledItem(NamedTuple):
    """One recalled position. Latencies are in seconds from the question mark's onset."""

    phase: str  # the name of the protocol's part
    block: int | None  # in a part that goes on until perfect, the round
    moment: int | None  # in a test, the presentations so far
    material: str  # such as "old" or "new"
    sequence: str
    position: int  # the cue is position 1
    expected: str
    answer: str  # in the items' own case, and empty for "don't know"
    correct: bool
    first_key: float | None  # these two can be None after a deadline
    enter: float | None
    edits: int
    paused: bool  # a pause fell between question and answer
    typed: str | None = None  # the answer as it was typed. Earlier exports lack these two
    correct_strict: bool | None = None  # whether it was the expected item, apart from its case
    rescored: bool = False  # whether a person's verdict replaced the protocol's score


class Sum(NamedTuple):
    """One answered sum. Latencies are in seconds from the question's onset."""

    phase: str  # also "practice"
    block: int | None
    moment: int | None
    first_term: int
    second_term: int
    answer: str
    correct: bool
    first_key: float | None
    enter: float | None
    edits: int
    paused: bool


class Score(NamedTuple):
    """One moment's shares of items in their correct position, the cue not counted."""

    moment: int
    old_sequence: str  # several have commas between them
    old_recall: float
    new_recall: float | None  # None where it was not tested


class Break(NamedTuple):
    """A stretch in which the session stood still."""

    cause: str  # "restart", "escape", "disk", "late" for a visit, or that of a `Disturbance`
    seconds: float
    after_gate: bool


class Reply(NamedTuple):
    """The answer to one of the study's own questions. It is empty if that was skipped."""

    question: str
    answer: str


class Presentation(NamedTuple):
    """The timing of a run of frames, each with a blank after it."""

    kind: str  # "sequence", "cue" or "sum"
    onsets: list[float]  # of each frame and each blank
    seconds: list[float] | None  # planned for each frame. Logs of earlier versions lack them
    speed: float


class Timing(NamedTuple):
    """The errors in the durations of a session's stimuli and blanks."""

    timed_intervals: int
    intervals_off: int  # by more than a frame at 60 Hz
    mean_error_ms: float
    worst_error_ms: float


@dataclass(frozen=True)
class Performance:
    """What an analysis needs of a session, all of which an export keeps. `status` is one of:

    - complete: finished, with no interruption after the gate;
    - excluded: did not learn the old sequences within the gate;
    - interrupted: passed the gate, then was cut off. It may have been resumed and `finished`;
    - incomplete: has not reached the gate;
    - waiting: is between two visits.
    """

    participant: str
    group: int
    condition: str
    tested_at: int | None  # the moment of someone who is tested once
    synthetic: bool
    consented: bool
    status: Status
    finished: bool  # every test of the final phase was answered
    learning_seconds: float | None  # from the first stimulus to the gate
    rounds: int  # that were begun, of the longest part that goes on until perfect
    set_aside: str  # the experimenter's reason for excluding it, if any
    timing: Timing | None  # once `timing_of` has worked it out
    moments_done: tuple[int, ...]  # whose recalls were all answered. If `finished`, all were
    delay_hours: tuple[float, ...]  # from the end of each visit to the start of the next
    replies: list[Reply] = field(repr=False)
    recalls: list[RecalledItem] = field(repr=False)
    sums: list[Sum] = field(repr=False)
    steps: list[Step] = field(repr=False)  # for the table of trials. Earlier exports have none

    @property
    def cell(self) -> Cell:
        """The group, the condition and any moment of test that the participant was allocated to."""
        return Cell(self.group, self.condition, self.tested_at)

    @property
    def lacks_consent(self) -> bool:
        """Whether this is a person's session with no consent on record."""
        return not (self.consented or self.synthetic)

    def matches_schedule(self, protocol: Protocol) -> bool:
        """Return whether the session's tests at moments are those that the protocol gives its cell.

        An unfinished session may have taken only some of them. A cell that the protocol does not
        have gives False.
        """
        if self.cell not in protocol.cells:
            return False
        first = 1 + max(kind.items_given() for kind in protocol.trial_kinds)
        due = {
            (moment, material, sequence, position)
            for moment, test in protocol.schedule(self.cell).items()
            for material, sequences in test.items()
            for sequence in sequences
            for position in range(first, len(items_of(sequence)) + 1)
        }
        tests = (
            recall
            for recall in self.recalls
            if recall.moment is not None and recall.position >= first
        )
        taken = {
            (recall.moment, recall.material, recall.sequence, recall.position) for recall in tests
        }
        return taken == due if self.finished else taken <= due

    @property
    def scores(self) -> list[Score]:
        """The shares of old and of new items recalled, at each moment whose test was completed."""
        tests: dict[int, list[RecalledItem]] = defaultdict(list)
        for recall in self.recalls:
            if recall.moment is not None and (self.finished or recall.moment in self.moments_done):
                tests[recall.moment].append(recall)
        scores = []
        for moment, recalls in tests.items():
            old = [recall for recall in recalls if recall.material == "old"]
            new = [recall for recall in recalls if recall.material == "new"]
            sequences = ", ".join(dict.fromkeys(recall.sequence for recall in old))
            old_recall = fmean(recall.correct for recall in old)
            new_recall = fmean(recall.correct for recall in new) if new else None
            scores.append(Score(moment, sequences, old_recall, new_recall))
        return scores


@dataclass(frozen=True)
class Session(Performance):
    """One participant's session: what its log says, with their present ID and any exclusion.

    Attributes
    ----------
    participant : str
        The ID.
    group : int
        The order of tests and rotation of lists, from 1.
    condition : str
        A level of each factor between participants, joined by +.
    status : str
        "complete", "excluded", "interrupted", "incomplete" or "waiting".
    learning_seconds : float or None
        From the first stimulus to the gate, without breaks.
    rounds : int
        The most rounds that were begun in a part with a criterion.
    scores : list of Score
        The `old_recall` and `new_recall` at each `moment`, as proportions.
    recalls, sums : list
        Every answer, with its score and its latencies.
    breaks : list of Break
        The `cause` and the `seconds` of each restart and pause.
    """

    path: Path
    id: str
    pilot: bool
    computer: str
    protocol_hash: str
    seed: int  # of the order of its trials
    started: float  # seconds since 1970
    apparatus: Entry  # screen, font and versions
    abandoned: bool
    debriefed: bool  # the last screen of all was answered
    phase: str  # the last one reached
    seconds: float  # without breaks
    breaks: list[Break]
    repeated_presentations: int
    left: Entry | None  # the event that ended a visit, until the participant is back
    presentations: list[Presentation]
    age: int | None = None

    def __repr__(self) -> str:
        """Return the kind of session, with its ID, group, condition, status and minutes."""
        kind = "synthetic session" if self.synthetic else "session"
        if self.pilot:
            kind = "pilot"
        return (
            f"<{kind.capitalize()} of {self.participant}: group {self.cell.group_label}, "
            f"{self.condition}, {self.status}, {self.seconds / 60:.0f} min>"
        )

    @property
    def code(self) -> str:
        """The code that stands for the participant in exports."""
        return export_code(self.id)

    @property
    def resumable(self) -> bool:
        """Whether the session can go on: it has neither ended nor been abandoned."""
        return not (self.debriefed or self.abandoned)


def export_code(session: str) -> str:
    """Return the code that stands for a session in exports: "s" and a hash of its identity."""
    return "s" + hashlib.sha256(session.encode()).hexdigest()[:10]


def read_session(path: Path) -> Session:
    """Read a log's file, and return the session that it records."""
    return derive_session(path, json_lines.read(path))


def derive_session(path: Path, events: list[Entry]) -> Session:
    """Return the session that a log's events record. Refuses events that make no whole log."""
    try:
        return _derive(path, events)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"{path} is not a whole session log. Restore it or move it away."
        ) from None


def _derive(path: Path, events: list[Entry]) -> Session:
    """Build a session from its events. A damaged log raises a lookup, type or value error."""
    named: dict[str, list[Entry]] = defaultdict(list)
    for event in events:
        named[event["event"]].append(event)
    (start,) = named["started"]
    if not start["session"].isalnum():
        raise ValueError
    gate = next(iter(named["gate"]), None)
    finished = bool(named["finished"])
    last_answer = max(
        (event["n"] for event in named["recalled"] + named["summed"] + named["added"]), default=0
    )
    # A break after the last answer of all changes no result.
    at_risk = range(gate["n"], last_answer if finished else len(events)) if gate else range(0)
    breaks, left = _breaks(events, at_risk, start["pilot"])
    recalled = [event for event in named["recalled"] if event["phase"] != "practice"]
    rounds = (event["block"] for event in recalled if _is_in_round(event))
    return Session(
        path=path,
        id=start["session"],
        participant=str([start, *named["renamed"]][-1]["participant"]),
        group=int(start["group"]),
        condition=start["condition"],
        tested_at=start.get("tested_at"),
        synthetic=start["synthetic"],
        consented=False,
        pilot=start["pilot"],
        computer=start["computer"],
        protocol_hash=start["protocol_hash"],
        seed=start["seed"],
        started=float(start["at"]),
        apparatus=start["apparatus"],
        status=_status(gate, finished, breaks, start["tolerated_pause_seconds"], bool(left)),
        finished=finished,
        abandoned=bool(named["abandoned"]),
        debriefed=any(event["text"] == "debrief" for event in named["instructed"][-1:]),
        phase=next(
            (event["phase"] for event in reversed(events) if "phase" in event), "instructions"
        ),
        seconds=float(events[-1]["t"]),
        learning_seconds=gate["seconds"] if gate else None,
        rounds=max(rounds, default=0),
        set_aside="",
        timing=None,
        moments_done=tuple(
            event["moment"]
            for event in recalled
            if _ends_test(event, start)
            if event["position"] == len(items_of(event["sequence"]))
        ),
        delay_hours=tuple(event["seconds"] / 3600 for event in named["returned"]),
        replies=[Reply(event["question"], event["answer"]) for event in named["replied"]],
        left=left,
        presentations=_presentations(events),
        steps=steps_of(events),
        recalls=[_recalled_item(event) for event in recalled],
        sums=[_answered_sum(event) for event in named["summed"]],
        breaks=breaks,
        repeated_presentations=sum(event["again"] for event in named["showing"]),
    )


def _breaks(
    events: list[Entry], at_risk: range, is_pilot: bool
) -> tuple[list[Break], Entry | None]:
    """Return a session's breaks, and the event that ended a visit if the person is not yet back.

    Breaks are pauses, restarts and, except in a pilot, a late return for a visit. `at_risk` has the
    numbers of the events at which a pause or a restart counts as one after the gate.
    """
    breaks, left = [], None
    for event in events:
        if event["event"] == "left":
            left = event
        elif event["event"] == "returned" and left:
            delay = event["seconds"] - 3600 * left["hours"][1]
            if delay > 0 and not is_pilot:
                breaks.append(Break("late", delay, after_gate=True))
            left = None
        elif event["event"] in ("resumed", "paused"):
            after_gate = event["n"] in at_risk and not left
            cause, seconds = event.get("cause", "restart"), max(event["seconds"], 0)
            breaks.append(Break(cause, seconds, after_gate))
    return breaks, left


def _presentations(events: list[Entry]) -> list[Presentation]:
    """Return the timing of each presentation, with the speed at which the session then ran."""
    presentations, speed = [], events[0]["speed"]
    for event in events:
        if "speed" in event:
            speed = event["speed"]
        if event["event"] == "shown":
            seconds = event.get("seconds")
            presentations.append(Presentation(event["kind"], event["onsets"], seconds, speed))
    return presentations


def _is_in_round(recalled: Entry) -> bool:
    """Return whether an answer belongs to a part with a criterion, by its field `until_perfect`.

    Logs of version 0.1.0 lack that field. They have the paper's design, where that is subphase 5.
    """
    return recalled.get("until_perfect", recalled["phase"] == "subphase_5")


def _ends_test(recalled: Entry, start: Entry) -> bool:
    """Return whether an answer belongs to the last recall of a test, by its field `ends_test`.

    Logs of version 0.1.0 lack that field. They have the paper's design, whose tests end with the
    new material, or with the old in the control condition.
    """
    last = "old" if start["condition"] == "control" else "new"
    return "moment" in recalled and recalled.get("ends_test", recalled["material"] == last)


def _status(
    gate: Entry | None, finished: bool, breaks: list[Break], tolerated: float, away: bool
) -> Status:
    """Return a session's status. `gate` is the event that ended learning, if there is one.

    Without it the session is "incomplete", and if learning took too long, "excluded". After the
    gate, a restart, a late return or pauses of over `tolerated` seconds in all make it
    "interrupted". Otherwise it is "waiting" if `away` between visits, "complete" if `finished`, and
    else "interrupted" too.
    """
    if gate is None:
        return "incomplete"
    if not gate["passed"]:
        return "excluded"
    after_gate = [pause for pause in breaks if pause.after_gate]
    restarted = any(pause.cause in ("restart", "late") for pause in after_gate)
    undisturbed = not restarted and sum(pause.seconds for pause in after_gate) <= tolerated
    if undisturbed and away:
        return "waiting"
    return "complete" if finished and undisturbed else "interrupted"


def _recalled_item(event: Entry) -> RecalledItem:
    """Make the record of one recalled position from its event."""
    expected = items_of(event["sequence"])[event["position"] - 1]
    answer = answer_in(event)
    return RecalledItem(
        material=event.get("material", "old"),
        sequence=event["sequence"],
        position=event["position"],
        expected=expected,
        correct=event.get("correct", answer == expected),
        typed=event["answer"],
        correct_strict=answer == expected,
        **_response_fields(event | {"answer": answer}),
    )


def _answered_sum(event: Entry) -> Sum:
    """Make the record of one answered addition problem from its event."""
    first, second = event["terms"]
    return Sum(
        first_term=first, second_term=second, correct=event["correct"], **_response_fields(event)
    )


def _response_fields(event: Entry) -> Entry:
    """Return an answer's phase, block, moment, text, latencies, edits and `paused`, by name."""
    fields = {name: event[name] for name in _OF_EVERY_RESPONSE}
    return fields | {"block": event.get("block"), "moment": event.get("moment")}
