"""Which sessions are analysed. No rule looks at a test's score."""

from statistics import fmean

from human_exp.protocol import Protocol
from human_exp.session.results import Performance

BY_HAND = "had a session that the experimenter excluded"


def exclusion(session: Performance, protocol: Protocol) -> str:
    """Return why the experimenter or a rule of the protocol excludes a session, or else "".

    The rules are too few right answers to the addition problems, and too many rounds to a
    criterion. They apply only to a finished session.
    """
    if session.set_aside:
        return BY_HAND
    if not session.finished:
        return ""
    sums = [answer.correct for answer in session.sums if answer.phase != "practice"]
    if sums and fmean(sums) < protocol.least_sum_accuracy:
        return f"got under {100 * protocol.least_sum_accuracy:g}% of the sums right"
    if 0 < protocol.most_rounds < session.rounds:
        return f"needed over {protocol.most_rounds} rounds"
    return ""


def reason_to_leave_out(
    session: Performance, protocol: Protocol, include_interrupted: bool = False
) -> str:
    """Return why a session is not analysed, in the report's words, or "" if it is analysed."""
    if reason := exclusion(session, protocol):
        return reason
    if session.status == "excluded":
        return f"did not {_learning_goal(protocol)} within {protocol.gate_minutes:g} minutes"
    if session.status == "incomplete":
        return "did not finish the learning phase"
    if session.status == "waiting":
        return "had not returned for a further visit"
    if not session.finished:
        return "did not finish the final phase"
    if session.status == "interrupted" and not include_interrupted:
        return "had an interruption after the learning phase"
    return ""


def _learning_goal(protocol: Protocol) -> str:
    """Return a phrase for what must be done in time, such as "learn the old sequences"."""
    return "learn the old sequences" if protocol.has_moments else "get through the learning phase"


def rules(protocol: Protocol, include_interrupted: bool = False) -> str:
    """Return the paragraph of a report or a preregistration on which sessions are analysed."""
    has_visits = any(part.hours for part in protocol.testing)
    late = ", or resumed too late for a further visit" if has_visits else ""
    sentences = [
        f"A session is analysed if the participant managed to {_learning_goal(protocol)} within "
        f"{protocol.gate_minutes:g} minutes and took every test.",
        "Sessions that were restarted after that, or paused or disturbed for more than "
        f"{protocol.tolerated_pause_seconds:g} s{late}, are "
        f"{'included' if include_interrupted else 'left out'}.",
    ]
    if least := protocol.least_sum_accuracy:
        sentences.append(f"Those with under {100 * least:g}% of all their sums right are left out.")
    if most := protocol.most_rounds:
        sentences.append(f"Those that needed over {most} rounds in any one part are left out.")
    sentences.append("The experimenter can exclude a session, with a reason that is reported.")
    return " ".join(sentences)
