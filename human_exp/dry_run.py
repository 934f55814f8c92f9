"""Robots fill a copy of a study, through the procedure and the allocation that people get."""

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
from human_exp.study.running import allocation_entry, freezing_entry, opening_event, perform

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
    dry runs in differently named folders have different robots, and can be merged.

    Parameters
    ----------
    study : Study
    participants : int
        Those who will be excluded count too.
    out : str or Path
        A new or empty folder.
    seed : int
    progress : callable
        Gets the sessions done and their total.
    recruit : callable
        Makes each participant from a seed and a cell. By default it makes a robot.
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
            filled[cell] += holds_slot(
                sit_through(script, log, robot, participant), script.protocol
            )
            log.save()
            entries.append(allocation_entry(log.events[0]))
            progress(number, participants)
        contents.enter(copy.computer, entries)
        filing.save(contents)
    return Study(out, name)


def sit_through(script: Script, log: EventLog, participant: Participant, name: str) -> Session:
    """Every visit of a session, each in the middle of the hours that are allowed for it."""
    session = perform(script, log, participant, name)
    while session.left:
        participant.spend(absence := 3600 * fmean(session.left["hours"]))
        session = perform(script, log, participant, name, absence=absence)
    return session
