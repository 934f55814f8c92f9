"""How closely a session's presentations kept to the protocol, as the software saw it."""

from itertools import pairwise
from statistics import fmean

from human_exp.protocol import Protocol
from human_exp.session.interface import FRAME_SECONDS
from human_exp.session.results import Session, Timing


def timing_of(session: Session, protocol: Protocol) -> Timing | None:
    """The errors over every item, cue and term, and the blanks between them."""
    errors = []
    for kind, onsets, speed in session.presentations:
        first, others = {
            "sequence": (protocol.character_seconds,) * 2,
            "cue": (protocol.cue_seconds,) * 2,
            "sum": (protocol.warning_seconds, protocol.term_seconds),
        }[kind]
        for index, (onset, offset) in enumerate(pairwise(onsets)):
            planned = protocol.interval_seconds if index % 2 else others if index else first
            errors.append(abs(offset - onset - planned / speed))
    if not errors:
        return None
    off = sum(error > FRAME_SECONDS for error in errors)
    return Timing(len(errors), off, round(1000 * fmean(errors), 2), round(1000 * max(errors), 2))
