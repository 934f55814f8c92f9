"""Starting a session, or resuming one."""

import platform
import secrets
import time
import uuid
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from importlib.metadata import version

from human_exp import identifiers, journal
from human_exp.allocation import holds_slot, next_cell
from human_exp.dialogue import Dialogue, Quit
from human_exp.errors import StudyError
from human_exp.event_log import EventLog
from human_exp.journal import Entry
from human_exp.procedure import Procedure
from human_exp.protocol import Cell, Protocol
from human_exp.protocol_files import Script
from human_exp.sessions import Session, derive_session
from human_exp.stage import Screen
from human_exp.study import Study
from human_exp.trials import Trials

MAX_SPEED = 1000
OpenScreen = Callable[[Protocol], AbstractContextManager[Screen]]


def run_session(
    study: Study,
    participant: str,
    open_screen: OpenScreen,
    *,
    pilot: bool = False,
    speed: float = 1,
) -> Session:
    """Runs the participant's session, from where it stopped if it has been started before."""
    participant = identifiers.checked(participant)
    if speed != 1 and not pilot:
        raise StudyError("Only a pilot can run at another speed. Add --pilot, or drop --speed.")
    if not 0.1 <= speed <= MAX_SPEED:
        raise StudyError(f"The speed should be between 0.1 and {MAX_SPEED}, not {speed:g}.")
    with study.lock(participant):
        script = admit(study, participant, pilot=pilot)
        log = EventLog(study.log_path(participant, pilot=pilot))
        # The screen comes first, so that a computer without one uses no slot.
        with open_screen(script.protocol) as screen:
            if screen.describe().get("robot") and not pilot:
                raise StudyError("Robots take part only in dry runs and pilots.")
            if log.events:
                log.recover()
            else:
                _enrol(study, script, log, participant, screen, pilot, speed)
            return perform(script, log, screen, speed)


def admit(study: Study, participant: str, *, pilot: bool = False) -> Script:
    """The script that this ID may start or resume, or a StudyError that says why it may not."""
    script, record = study.unedited_script(), study.ledger
    if record.synthetic and not pilot:
        raise StudyError(f"{study.folder} is a dry run. Run people in the study it was made from.")
    if record.has_withdrawn(participant):
        raise StudyError(
            f"The ID {participant} was withdrawn and cannot be reused. Choose another."
        )
    if session := study.session(participant, pilot=pilot):
        if not session.resumable:
            raise StudyError(
                f"{session.participant} already has a session, and it is over. Choose another ID."
            )
        if session.protocol_hash != script.hash:
            raise StudyError(f"{session.path} began under another protocol. Choose another ID.")
    return script


def opening_event(
    study: Study,
    script: Script,
    participant: str,
    cell: Cell,
    screen: Screen,
    seed: int,
    *,
    pilot: bool = False,
    speed: float = 1,
) -> Entry:
    apparatus = _apparatus(screen)
    return {
        "event": "started",
        "t": 0.0,
        "at": time.time(),
        "session": uuid.uuid4().hex,
        "participant": participant,
        **cell._asdict(),
        "synthetic": apparatus.get("robot", False),
        "pilot": pilot,
        "speed": speed,
        "computer": study.computer,
        "protocol_hash": script.hash,
        "seed": seed,
        "tolerated_pause_seconds": script.protocol.tolerated_pause_seconds,
        "apparatus": apparatus,
    }


def allocation_entry(start: Entry) -> Entry:
    fields = {name: start[name] for name in ("session", "group", "condition")}
    return journal.stamped("allocated", **fields)


def perform(script: Script, log: EventLog, screen: Screen, speed: float = 1) -> Session:
    """Takes a log that has its opening event to the end of the procedure, or until a quit."""
    start = log.events[0]
    dialogue = Dialogue(screen, log, script.texts)
    trials = Trials(dialogue, script.protocol, speed)
    session = derive_session(log.path, log.events)
    with suppress(Quit):
        if log.events[1:] and session.resumable:
            dialogue.resume(session.participant, speed=speed, apparatus=_apparatus(screen))
        Procedure(trials, script.protocol, session.cell, start["seed"]).run()
    return derive_session(log.path, log.events)


def _enrol(
    study: Study,
    script: Script,
    log: EventLog,
    participant: str,
    screen: Screen,
    pilot: bool,
    speed: float,
) -> None:
    with study.lock():
        filled = Counter(
            session.cell
            for session in study.readable_sessions(pilots=pilot)[0]
            if session.computer == study.computer
            and (pilot or holds_slot(session) or study.is_running(session))
        )
        cell = next_cell(script.protocol, "pilots" if pilot else study.computer, filled)
        # Were the seed derived from the ID, the sums in an export would give the ID away.
        seed = secrets.randbits(48)
        start = opening_event(
            study, script, participant, cell, screen, seed, pilot=pilot, speed=speed
        )
        if not pilot:
            freezing = [] if study.ledger.frozen else [freezing_entry(script)]
            study.include([*freezing, allocation_entry(start)])
        log.path.parent.mkdir(exist_ok=True)
        log.add(start)


def freezing_entry(script: Script) -> Entry:
    return journal.stamped("frozen", hash=script.hash, files=script.files)


def _apparatus(screen: Screen) -> Entry:
    return _versions() | screen.describe()


@cache
def _versions() -> Entry:
    return {
        "rsrn_lab": version("rsrn-lab"),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.release()}",
    }
