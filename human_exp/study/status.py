"""How a study is getting on.

It shows no score, so that nobody stops or goes on because of one. Unless asked, it shows no
condition either, so that an assistant treats everyone alike and cannot tell what comes next.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from engine.errors import InputError
from human_exp.protocol import Protocol
from human_exp.protocol.script import Script
from human_exp.session.eligibility import exclusion
from human_exp.session.results import Session
from human_exp.study import erasure, locks
from human_exp.study.allocation import treatment
from human_exp.study.identifiers import folded
from human_exp.study.ledger import missing_logs_notice
from human_exp.study.people import Person
from human_exp.study.records import Note
from human_exp.study.running import return_window
from human_exp.study.study import Study

STATES = "complete", "excluded", "interrupted", "incomplete", "running", "waiting"
GROUP_HEADINGS = "group", "condition", *STATES
HIDDEN = "hidden"
_RESUMABLE = ", can resume"
_BY_HAND = ", excluded by hand"
_ENDINGS = {
    "complete": "is complete",
    "excluded": "ended at the gate: learning took too long",
    "interrupted": "is finished, but was interrupted after the gate",
}


class SessionRow(NamedTuple):
    """One line of the list of sessions, as it is shown."""

    participant: str
    group: str
    state: str
    reached: str
    minutes: int
    started: str
    consent: str
    computer: str

    def has_id(self, participant: str) -> bool:
        """Return whether this is the row of the participant with this ID, and not of a pilot."""
        return not self.pilot and folded(self.participant) == folded(participant)

    @property
    def pilot(self) -> bool:
        """Whether the row is a pilot's."""
        return self.state.startswith("pilot")

    @property
    def running(self) -> bool:
        """Whether the session is running now."""
        return self.state.endswith("running")

    @property
    def open(self) -> bool:
        """Whether the session is running or can be resumed."""
        return self.running or self.state.endswith(_RESUMABLE)

    @property
    def set_aside(self) -> bool:
        """Whether the experimenter has excluded the session."""
        return _BY_HAND in self.state


@dataclass(frozen=True)
class Overview:
    """All that `rsrn study status` and the Lab view show of a study."""

    name: str
    script: Script
    frozen: bool
    synthetic: bool
    blind: bool  # groups and conditions are hidden
    withdrawals: int
    groups: list[tuple[Any, ...]]  # under GROUP_HEADINGS
    sessions: list[SessionRow]
    pilots: list[SessionRow]
    without_log: list[SessionRow]  # people who have only a record here
    notes: list[Note]
    problems: list[str]
    untidy: bool  # something of a withdrawn person is here

    def progress(self, row: SessionRow) -> tuple[int, int]:
        """Return how many parts a session has got past, and how many there are, for a progress bar.

        The instructions and the practice count as parts.
        """
        protocol = self.script.protocol
        names = dict.fromkeys(part.name for part in protocol.parts)
        parts = [*map(part_label, ("instructions", "practice", *names, "end"))]
        return parts.index(row.reached) if row.reached in parts else 0, len(parts) - 1

    @property
    def summary(self) -> str:
        """A paragraph with the study's counts, the state of its protocol, and its target."""
        protocol = f"frozen ({self.script.hash[:12]})" if self.frozen else "not frozen yet"
        sentences = ["SYNTHETIC: a dry run by robots."] if self.synthetic else []
        sentences.append(
            f"Sessions: {len(self.sessions)}. Pilots: {len(self.pilots)}. "
            f"Withdrawn: {self.withdrawals}. The protocol is {protocol}."
        )
        if target := self.script.protocol.target:
            complete = sum(group[GROUP_HEADINGS.index("complete")] for group in self.groups)
            sentences.append(f"Complete: {complete} of a target of {target}.")
            if complete >= target:
                sentences.append("The target is reached.")
        if lacking := sum(row.consent == _consent_word(False) for row in self.sessions):
            sentences.append(f"Sessions without consent on record: {lacking}.")
        return " ".join(sentences)


def overview(study: Study, *, conditions: bool = False) -> Overview:
    """Return a study's counts, sessions, pilots, notes and problems, without any score.

    If participants differ in condition, groups and conditions are hidden, unless `conditions` is
    true or the study is a dry run.
    """
    with study.reading() as contents:
        ledger, script = contents.ledger, contents.script
        sessions, problems = contents.readable_sessions()
        problems = problems or missing_logs_notice(ledger.missing_logs(contents.logs))
        pilots, pilot_problems = contents.readable_sessions(pilots=True)
        reappeared = erasure.reappeared(contents)
        try:
            contents.unedited_script()
        except (InputError, OSError) as error:
            problems.insert(0, str(error))
        states = {
            session.id: "running" if _is_running(study, session) else session.status
            for session in sessions + pilots
        }
    protocol = script.protocol
    counts = Counter(
        (session.cell, "excluded" if exclusion(session, protocol) else states[session.id])
        for session in sessions
    )
    blind = has_conditions(protocol) and not (conditions or ledger.synthetic)
    groups: list[tuple[Any, ...]] = [
        (cell.group_label, cell.condition, *(counts[cell, state] for state in STATES))
        for cell in protocol.cells
    ]
    if blind:
        totals = (sum(counts[cell, state] for cell in protocol.cells) for state in STATES)
        groups = [("all", HIDDEN, *totals)]
    return Overview(
        name=study.name,
        script=script,
        frozen=ledger.frozen is not None,
        synthetic=ledger.synthetic,
        withdrawals=ledger.withdrawn,
        groups=groups,
        blind=blind,
        sessions=[
            _session_row(session, states[session.id], protocol, blind) for session in sessions
        ],
        pilots=[_session_row(session, states[session.id], protocol, False) for session in pilots],
        without_log=[
            _row_without_log(person) for person in contents.people if not contents.copies(person)
        ],
        notes=contents.notes,
        problems=reappeared + problems + pilot_problems,
        untidy=bool(reappeared),
    )


def has_conditions(protocol: Protocol) -> bool:
    """Return whether participants differ in condition, moment of test or rotation of the lists."""
    return len(set(map(treatment, protocol.cells))) > 1 or protocol.rotations > 1


def outcome(session: Session) -> str:
    """Return a message on how a session ended, or on how and when it goes on."""
    subject = f"The {'pilot' if session.pilot else 'session'} of {session.participant}"
    if window := return_window(session):
        return f"{subject} goes on at the next visit. Start the same ID {_window_phrase(window)}."
    if session.resumable:
        return f"{subject} stopped before its end. Start it with the same ID to resume."
    return f"{subject} {_ENDINGS[session.status]}."


def part_label(name: str) -> str:
    """Return a part's name as it is shown, such as "sub-phase 1" for subphase_1."""
    if name == "final":
        return "final phase"
    return name.replace("subphase", "sub-phase").replace("_", " ")


def _shared_part(phase: str, protocol: Protocol) -> str:
    """Return the name of the last part, up to `phase`, that all conditions have.

    So it reveals no condition. It is "instructions" if there is none, and `phase` itself if that is
    no part of the protocol.
    """
    names = dict.fromkeys(part.name for part in protocol.parts)
    if phase not in names:
        return phase
    arms = [protocol.arm(condition) for condition in protocol.conditions]
    shared = "instructions"
    for name in names:
        if all(any(part.name == name for part in arm.parts) for arm in arms):
            shared = name
        if name == phase:
            break
    return shared


def _window_phrase(window: list[datetime]) -> str:
    """Return two times as "from ... to ..."."""
    return "from {:%Y-%m-%d %H:%M} to {:%Y-%m-%d %H:%M}".format(*window)


def _is_running(study: Study, session: Session) -> bool:
    """Return whether a session is being run now, by any process."""
    return session.resumable and locks.is_running(study.folder, session.path)


def _row_without_log(person: Person) -> SessionRow:
    """Return the row of someone who has a record here, but no log."""
    state = "log missing" if person.session else "no session here"
    return SessionRow(
        person.participant, "", state, "", 0, "", _consent_word(bool(person.consent)), ""
    )


def _consent_word(is_on_record: bool) -> str:
    """Return "recorded" or "not recorded"."""
    return "recorded" if is_on_record else "not recorded"


def _session_row(session: Session, state: str, protocol: Protocol, blind: bool) -> SessionRow:
    """Return a session's row. If `blind`, nothing in it reveals the group or the condition.

    Its `state` is extended by any exclusion, next visit, abandonment or chance to resume.
    """
    if state != "running" and exclusion(session, protocol):
        state += _BY_HAND if session.set_aside else ", excluded by rule"
    if state != "running" and session.resumable and (window := return_window(session)):
        state += f", due {_window_phrase(window)}"
    if session.abandoned:
        state += ", abandoned"
    elif session.resumable and state != "running":
        state += _RESUMABLE
    consent = "" if session.pilot else _consent_word(session.consented)
    if session.synthetic:
        consent = "robot"
    group = f"{session.cell.group_label} {session.condition}".removesuffix(" interference")
    phase = _shared_part(session.phase, protocol) if blind else session.phase
    return SessionRow(
        participant=session.participant,
        group=HIDDEN if blind else group,
        state=f"pilot, {state}" if session.pilot else state,
        reached=part_label("end" if session.finished else phase),
        minutes=round(session.seconds / 60),
        started=datetime.fromtimestamp(session.started).strftime("%Y-%m-%d %H:%M"),
        consent=consent,
        computer=session.computer,
    )
