"""Starting a session, or resuming one."""

import platform
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from engine.errors import InputError
from human_exp import json_lines, randomness
from human_exp.json_lines import Entry
from human_exp.protocol import Cell
from human_exp.protocol.script import Script
from human_exp.session.dialogue import Dialogue, Quit
from human_exp.session.event_log import EventLog
from human_exp.session.interface import Screen
from human_exp.session.presenter import Presenter
from human_exp.session.procedure import Procedure, ask_consent
from human_exp.session.results import Session, derive_session
from human_exp.study import filing, identifiers, locks, records
from human_exp.study.allocation import holds_slot, next_cell, next_pilot_cell
from human_exp.study.contents import Contents
from human_exp.study.records import Demographics
from human_exp.study.study import Study

MAX_SPEED = 1000
OpenScreen = Callable[[Script], AbstractContextManager[Screen]]


class Admission(NamedTuple):
    """What an ID that may start or resume a session needs for it."""

    script: Script
    earlier: Session | None  # the session to resume
    needs_consent: bool


def run_session(
    study: Study,
    participant: str,
    open_screen: OpenScreen,
    *,
    pilot: bool = False,
    speed: float = 1,
    confirm_consent: Callable[[], bool] = lambda: False,
    demographics: Demographics | None = None,
) -> Session:
    """Run a participant's session, from where it stopped if it was begun before, and return it.

    A new session is allocated to a cell, and the first real one freezes the protocol. Where no
    consent is on record, `confirm_consent` is asked whether it was given on paper, unless the
    protocol has its own consent text. That is shown before anything is stored, so the
    `demographics` of someone who declines are not kept.

    Refuses an ID that `admit` refuses or that is running, a participant with no consent,
    demographics for a pilot, and a robot or another speed for anyone but a pilot.
    """
    participant = identifiers.checked(participant)
    given = (demographics or Demographics()).checked()
    if given and pilot:
        raise InputError("A pilot has no demographics. Drop them, or --pilot.")
    if speed != 1 and not pilot:
        raise InputError("Only a pilot can run at another speed. Add --pilot, or drop --speed.")
    if not 0.1 <= speed <= MAX_SPEED:
        raise InputError(f"The speed should be between 0.1 and {MAX_SPEED}, not {speed:g}.")
    with locks.for_session(study.folder, study.log_path(participant, pilot=pilot), participant):
        with study.reading() as contents:
            admission = admit(contents, participant, pilot=pilot)
        on_screen = bool(admission.script.protocol.consent)
        if admission.needs_consent and not (on_screen or confirm_consent()):
            raise InputError(
                f"{participant} has no consent on record. Record it with `rsrn study consent`, or "
                "add --consent if it was given on paper."
            )
        # The screen comes first, so that a computer without one uses no slot.
        with open_screen(admission.script) as screen:
            if screen.describe().get("robot") and not pilot:
                raise InputError("Robots take part only in dry runs and pilots.")
            must_agree = admission.needs_consent or not admission.earlier
            if must_agree and not ask_consent(screen, admission.script):
                problem = f"{participant} did not agree on screen, so no session was run or stored."
                if not (pilot or admission.needs_consent):
                    problem += " Withdraw them to delete their earlier consent."
                raise InputError(problem)
            log = EventLog(_enrol(study, participant, admission, screen, pilot, speed, given))
            log.recover()
            name = admission.earlier.participant if admission.earlier else participant
            session = run_visit(admission.script, log, screen, name, speed)
            return replace(session, participant=name, consented=not pilot)


def admit(contents: Contents, participant: str, *, pilot: bool = False) -> Admission:
    """Return the script, any session to resume and whether consent is needed, for an ID.

    Refuses a protocol that was edited after freezing, and a person in a dry run. It also refuses an
    ID that may be withdrawn, or whose session is over, missing, of another protocol or not yet due
    for its next visit.
    """
    script, person = contents.unedited_script(), contents.find(participant)
    if contents.ledger.synthetic and not pilot:
        raise InputError(
            f"{contents.folder} is a dry run. Run people in the study it was made from."
        )
    if not pilot:
        contents.check_not_withdrawn(participant)
    if earlier := contents.session_of(participant, pilot=pilot):
        if not earlier.resumable:
            raise InputError(
                f"{earlier.participant} already has a session, and it is over. Choose another ID."
            )
        if earlier.protocol_hash != script.hash:
            raise InputError(f"{earlier.path} began under another protocol. Choose another ID.")
        if (window := return_window(earlier)) and not pilot and time.time() < window[0].timestamp():
            raise InputError(
                f"{earlier.participant} is due back from {window[0]:%Y-%m-%d %H:%M}. Resume then."
            )
    elif person and person.session and not pilot:
        raise InputError(f"The log of {participant} is missing. Restore it, or choose another ID.")
    return Admission(script, earlier, needs_consent=not (pilot or (person and person.consent)))


def return_window(session: Session) -> list[datetime]:
    """Return the earliest and the latest time for the next visit, or [] unless between visits."""
    left = session.left or {"hours": []}
    return [datetime.fromtimestamp(left["at"] + 3600 * hours) for hours in left["hours"]]


def opening_event(
    computer: str,
    script: Script,
    participant: str,
    cell: Cell,
    screen: Screen,
    seed: int,
    *,
    pilot: bool = False,
    speed: float = 1,
) -> Entry:
    """Make the first event of a log, with a new identity, the cell, the seed and the apparatus."""
    apparatus = _apparatus(screen)
    return {
        "event": "started",
        "t": 0.0,
        "at": time.time(),
        "session": randomness.new_identity(),
        "participant": participant,
        **cell.stored(),
        "synthetic": apparatus.get("robot", False),
        "pilot": pilot,
        "speed": speed,
        "computer": computer,
        "protocol_hash": script.hash,
        "seed": seed,
        "tolerated_pause_seconds": script.protocol.tolerated_pause_seconds,
        "apparatus": apparatus,
    }


def allocation_entry(start: Entry) -> Entry:
    """Return the ledger's "allocated" entry for the session and cell in a log's first event."""
    return json_lines.stamped("allocated", session=start["session"], **Cell.read(start).stored())


def freezing_entry(script: Script) -> Entry:
    """Return the ledger's "frozen" entry, with a script's hash, text and names of item files."""
    items = sorted(script.item_files)
    return json_lines.stamped("frozen", hash=script.hash, files=script.files, item_files=items)


def run_visit(
    script: Script,
    log: EventLog,
    screen: Screen,
    participant: str,
    speed: float = 1,
    absence: float = 0,
) -> Session:
    """Run or resume the procedure until the visit ends or someone quits, and return the session.

    The log must have its opening event. If it has more, the screen first asks whether this is the
    right `participant`. `absence` is time between visits on a virtual clock.
    """
    start = log.events[0]
    dialogue = Dialogue(screen, log, script.texts)
    presenter = Presenter(dialogue, script.protocol, speed)
    session = derive_session(log.path, log.events)
    with suppress(Quit):
        if len(log.events) > 1 and session.resumable:
            dialogue.resume(
                participant, session.left, absence, speed=speed, apparatus=_apparatus(screen)
            )
        Procedure(presenter, script.protocol, session.cell, start["seed"]).run()
    return derive_session(log.path, log.events)


def _enrol(
    study: Study,
    participant: str,
    admitted: Admission,
    screen: Screen,
    pilot: bool,
    speed: float,
    demographics: Entry,
) -> Path:
    """Save the consent and, for a new session, its cell and its log's first line, as one change.

    The first real session also freezes the protocol. Returns the path of the log. Refuses if the
    study was changed while the window opened.
    """
    path = study.log_path(participant, pilot=pilot)
    with study.changing() as contents:
        script, earlier, needs_consent = admit(contents, participant, pilot=pilot)
        has_lost_consent = needs_consent and not admitted.needs_consent
        if script.hash != admitted.script.hash or has_lost_consent:
            raise InputError(f"{study.folder} was changed while the window opened. Start again.")
        first_line = {}
        if not earlier:
            cell = _next_cell(study, contents, script, pilot)
            # Were the seed derived from the ID, the sums in an export would give the ID away.
            seed = randomness.new_seed()
            start = opening_event(
                study.computer, script, participant, cell, screen, seed, pilot=pilot, speed=speed
            )
            first_line = {path: json_lines.encode_file([start])}
            if not pilot:
                freezing = [] if contents.ledger.frozen else [freezing_entry(script)]
                contents.add_to_ledger(study.computer, [*freezing, allocation_entry(start)])
                contents.add([records.session_naming(start["session"], participant)])
        if script.protocol.consent and not pilot and (needs_consent or not earlier):
            person = contents.person(participant)
            contents.add([person.entry("consent", demographics=demographics, on_screen=True)])
        elif needs_consent or demographics:
            contents.add([contents.person(participant).entry("consent", demographics=demographics)])
        filing.save(contents, first_line, running=path)
    return path if path.exists() or not earlier else earlier.path


def _next_cell(study: Study, contents: Contents, script: Script, pilot: bool) -> Cell:
    """Draw a new session's or pilot's cell, balanced against those run on this computer.

    Sessions count if they are running or hold their slot. For a pilot, only the pilots count.
    """
    filled = Counter(
        session.cell
        for session in contents.readable_sessions(pilots=pilot)[0]
        if session.computer == study.computer
        and (
            pilot
            or holds_slot(session, script.protocol)
            or locks.is_running(study.folder, session.path)
        )
    )
    if pilot:
        return next_pilot_cell(script.protocol, filled)
    return next_cell(script.protocol, filled, randomness.new_seed())


def _apparatus(screen: Screen) -> Entry:
    """Return what a log records of the software's versions and of the screen."""
    return _versions() | screen.describe()


@cache
def _versions() -> Entry:
    """Return the versions of RSRN Lab, Python and the operating system."""
    return {
        "rsrn_lab": version("rsrn-lab"),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.release()}",
    }
