"""How closely a session's presentations kept to the protocol, as the software saw it."""

from itertools import pairwise
from statistics import fmean

from human_exp.protocol import Protocol
from human_exp.session.interface import FRAME_SECONDS
from human_exp.session.results import Presentation, Session, Timing


def timing_of(session: Session, protocol: Protocol) -> Timing | None:
    """Return how far the durations of a session's items and blanks were from those planned.

    That is their number, how many were off by over a frame, and the mean and the worst error in
    milliseconds. A session without presentations gives None.
    """
    errors = []
    for presentation in session.presentations:
        seconds = presentation.seconds or _planned_in_earlier_logs(presentation, protocol)
        for index, (onset, offset) in enumerate(pairwise(presentation.onsets)):
            planned = protocol.interval_seconds if index % 2 else seconds[index // 2]
            errors.append(abs(offset - onset - planned / presentation.speed))
    if not errors:
        return None
    off = sum(error > FRAME_SECONDS for error in errors)
    return Timing(len(errors), off, round(1000 * fmean(errors), 2), round(1000 * max(errors), 2))


def _planned_in_earlier_logs(presentation: Presentation, protocol: Protocol) -> list[float]:
    """Return each frame's planned seconds from the protocol, for a log that lacks them."""
    if presentation.kind == "sum":
        return [protocol.warning_seconds, protocol.term_seconds, protocol.term_seconds]
    seconds = protocol.cue_seconds if presentation.kind == "cue" else protocol.character_seconds
    return [seconds] * len(presentation.onsets)
