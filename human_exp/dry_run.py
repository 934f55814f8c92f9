"""Dry runs: robots fill a copy of a study, through the same procedure and allocation as people."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from engine.errors import InputError
from human_exp import json_lines
from human_exp.participants.participant import Participant
from human_exp.participants.robot import Robot
from human_exp.protocol import Cell
from human_exp.protocol.script import Script
from human_exp.session.event_log import EventLog
from human_exp.session.results import Session
from human_exp.study import Study, filing
from human_exp.study.allocation import derive_seed, holds_slot, next_cell
from human_exp.study.running import allocation_entry, freezing_entry, opening_event, run_visit

MAX_PARTICIPANTS = 5000


def dry_run(
    study: Study,
    participants: int,
    out: str | Path,
    seed: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
    recruit: Callable[[int, Cell], Participant] = lambda seed, cell: Robot(seed),
) -> Study:
    """Fill a synthetic copy of a study with robots, and return it.

    The copy has the study's protocol and none of its sessions. It acts as a computer of its own, so
    dry runs in differently named folders have different robots, and can be merged. Raises
    `InputError` if there are no participants, or more than the limit.

    Parameters
    ----------
    study : Study
        The study to try out. It is not changed.
    participants : int
        The number of robots, including those who will be excluded.
    out : str or Path
        A new or empty folder for the copy.
    seed : int
        With the folder's name, it decides the robots and their orders of trials.
    progress : callable
        Is called with the number of sessions done and their total.
    recruit : callable
        Makes each participant from a seed and a cell. By default it makes a robot.

    Returns
    -------
    Study
        The copy, which accepts no real session.

    Examples
    --------
    >>> robots = dry_run(Study.create("memory"), 2, "robots")
    >>> [session.participant for session in robots.sessions()]
    ['robot-robots-001', 'robot-robots-002']
    """
    if not 1 <= participants <= MAX_PARTICIPANTS:
        raise InputError(
            f"A dry run takes 1 to {MAX_PARTICIPANTS} participants, not {participants}."
        )
    with study.reading() as contents:
        script = contents.unedited_script()
    name = "robot-" + re.sub(r"[^A-Za-z0-9]", "-", Path(out).resolve().name)[-28:]
    filled: Counter[Cell] = Counter()
    entries = [json_lines.stamped("synthetic"), freezing_entry(script)]
    with Study.draft(out, script, computer=name) as copy, copy.changing() as contents:
        for number in range(1, participants + 1):
            participant = f"{name}-{number:03}"
            orders = derive_seed(seed, participant, "orders")
            cell = next_cell(script.protocol, filled, copy.computer)
            robot = recruit(derive_seed(seed, participant, "traits"), cell)
            log = EventLog(copy.log_path(participant), synced=False)
            log.add(opening_event(copy.computer, script, participant, cell, robot, orders))
            session = run_all_visits(script, log, robot, participant)
            if holds_slot(session, script.protocol):
                filled[cell] += 1
            log.save()
            entries.append(allocation_entry(log.events[0]))
            progress(number, participants)
        contents.add_to_ledger(copy.computer, entries)
        filing.save(contents)
    return Study(out, name)


def run_all_visits(script: Script, log: EventLog, participant: Participant, name: str) -> Session:
    """Run a simulated participant through a whole session, and return that session.

    The events are added to `log`, which must have its opening event. Each later visit begins in the
    middle of the hours that are allowed for it.
    """
    session = run_visit(script, log, participant, name)
    while session.left:
        absence = 3600 * fmean(session.left["hours"])
        participant.pass_time(absence)
        session = run_visit(script, log, participant, name, absence=absence)
    return session
