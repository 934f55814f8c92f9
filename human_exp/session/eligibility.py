"""Which sessions are analysed. No rule looks at a test's score."""

from statistics import fmean

from human_exp.protocol import Protocol
from human_exp.session.results import Performance

BY_HAND = "had a session that the experimenter excluded"


def exclusion(session: Performance, protocol: Protocol) -> str:
    """Why the experimenter or the protocol's rules set a session aside, or nothing."""
    if session.set_aside:
        return BY_HAND
    if not session.finished:
        return ""
    sums = [each.correct for each in session.sums if each.phase != "practice"]
    if sums and fmean(sums) < protocol.least_sum_accuracy:
        return f"got under {100 * protocol.least_sum_accuracy:g}% of the sums right"
    if 0 < protocol.most_rounds < session.rounds:
        return f"needed over {protocol.most_rounds} rounds"
    return ""


def reason_to_leave_out(
    session: Performance, protocol: Protocol, include_interrupted: bool = False
) -> str:
    if reason := exclusion(session, protocol):
        return reason
    if session.status == "excluded":
        return f"did not {_task(protocol)} within {protocol.gate_minutes:g} minutes"
    if session.status == "incomplete":
        return "did not finish the learning phase"
    if session.status == "waiting":
        return "had not returned for a further visit"
    if not session.finished:
        return "did not finish the final phase"
    if session.status == "interrupted" and not include_interrupted:
        return "had an interruption after the learning phase"
    return ""


def _task(protocol: Protocol) -> str:
    """What has to be done before the gate."""
    return "learn the old sequences" if protocol.has_moments else "get through the learning phase"


def rules(protocol: Protocol, include_interrupted: bool = False) -> str:
    """All of the above, in words."""
    late = ", or resumed too late for a further visit" * any(p.hours for p in protocol.testing)
    least, most = protocol.least_sum_accuracy, protocol.most_rounds
    return (
        f"A session is analysed if the participant managed to {_task(protocol)} within "
        f"{protocol.gate_minutes:g} minutes and took every test. Sessions that were restarted "
        f"after that, or paused or disturbed for more than {protocol.tolerated_pause_seconds:g} "
        f"s{late}, are {'included' if include_interrupted else 'left out'}."
        + f" Those with under {100 * least:g}% of all their sums right are left out." * bool(least)
        + f" Those that needed over {most} rounds to the criterion are left out." * bool(most)
        + " The experimenter can exclude a session, with a reason that is reported."
    )
