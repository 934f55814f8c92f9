"""How a study is getting on. It shows no score, so that nobody stops or goes on because of one."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from human_exp import identifiers
from human_exp.errors import StudyError
from human_exp.protocol_files import Script
from human_exp.records import Records, read_records
from human_exp.sessions import Session
from human_exp.study import Study

STATES = "complete", "excluded", "interrupted", "incomplete", "running"
GROUP_HEADINGS = "group", "condition", *STATES
_RESUMABLE = ", can resume"
_PARTS = {
    "instructions": "instructions",
    "practice": "practice",
    **{f"subphase_{number}": f"sub-phase {number}" for number in range(1, 6)},
    "rest": "rest",
    "final": "final phase",
    "end": "end",
}
_ENDINGS = {
    "complete": "is complete",
    "excluded": "ended at the gate: learning took too long",
    "interrupted": "is finished, but was interrupted after the gate",
}


class Row(NamedTuple):
    participant: str
    group: str
    state: str
    reached: str
    minutes: int
    started: str
    consent: str
    computer: str

    @property
    def pilot(self) -> bool:
        return self.state.startswith("pilot")

    @property
    def running(self) -> bool:
        return self.state.endswith("running")

    @property
    def open(self) -> bool:
        return self.running or self.state.endswith(_RESUMABLE)

    @property
    def progress(self) -> tuple[int, int]:
        """The parts of the procedure that are over, and their number."""
        parts = list(_PARTS.values())
        return parts.index(self.reached), len(parts) - 1


@dataclass(frozen=True)
class Overview:
    name: str
    script: Script
    frozen: bool
    synthetic: bool
    withdrawals: int
    groups: list[tuple[object, ...]]  # under GROUP_HEADINGS
    sessions: list[Row]
    pilots: list[Row]
    records: Records
    problems: list[str]

    @property
    def summary(self) -> str:
        protocol = f"frozen ({self.script.hash[:12]})" if self.frozen else "not frozen yet"
        return (
            f"{'SYNTHETIC: a dry run by robots. ' if self.synthetic else ''}"
            f"Sessions: {len(self.sessions)}. Pilots: {len(self.pilots)}. "
            f"Withdrawn: {self.withdrawals}. The protocol is {protocol}."
        )


def overview(study: Study) -> Overview:
    ledger, script, records = study.ledger, study.script, read_records(study)
    sessions, problems = study.readable_sessions()
    problems = problems or ledger.missing_logs(session.id for session in sessions)
    pilots, pilot_problems = study.readable_sessions(pilots=True)
    try:
        study.unedited_script()
    except (StudyError, OSError) as error:
        problems.insert(0, str(error))
    states = {s.id: "running" if study.is_running(s) else s.status for s in sessions + pilots}
    counts = Counter((session.cell, states[session.id]) for session in sessions)
    return Overview(
        name=study.name,
        script=script,
        frozen=ledger.frozen is not None,
        synthetic=ledger.synthetic,
        withdrawals=len(ledger.withdrawn_tokens),
        groups=[(*c, *(counts[c, state] for state in STATES)) for c in script.protocol.cells],
        sessions=[_row(session, states[session.id], records) for session in sessions],
        pilots=[_row(session, states[session.id], records) for session in pilots],
        records=records,
        problems=problems + pilot_problems + records.problems,
    )


def outcome(session: Session) -> str:
    """What to tell the experimenter when the session's window has closed."""
    subject = f"The {'pilot' if session.pilot else 'session'} of {session.participant}"
    if session.resumable:
        return f"{subject} stopped before its end. Start it with the same ID to resume."
    return f"{subject} {_ENDINGS[session.status]}."


def _row(session: Session, state: str, records: Records) -> Row:
    if session.abandoned:
        state += ", abandoned"
    elif session.resumable and state != "running":
        state += _RESUMABLE
    consented = identifiers.key(session.participant) in records.consents
    return Row(
        participant=session.participant,
        group=f"{session.group}{' control' if session.condition == 'control' else ''}",
        state=f"pilot, {state}" if session.pilot else state,
        reached=_PARTS["end" if session.finished else session.phase],
        minutes=round(session.seconds / 60),
        started=datetime.fromtimestamp(session.started).strftime("%Y-%m-%d %H:%M"),
        consent="robot" if session.synthetic else "recorded" if consented else "not recorded",
        computer=session.computer,
    )
