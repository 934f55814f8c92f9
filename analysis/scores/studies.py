"""The scores of a study folder, and the rule for which sessions count."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.scores.dataset import Dataset, Design, Sample
from human_exp.protocol import Protocol
from human_exp.sessions import Session
from human_exp.study import Study


@dataclass(frozen=True)
class Sessions:
    protocol: Protocol
    analysed: list[Session]
    left_out: list[tuple[Session, str]]  # each with its reason
    withdrawals: int
    include_interrupted: bool

    @property
    def started(self) -> int:
        return len(self.analysed) + len(self.left_out) + self.withdrawals

    @property
    def rule(self) -> str:
        interrupted = "are included" if self.include_interrupted else "are left out"
        return (
            "A session is analysed if the participant learned the old sequences within "
            f"{self.protocol.gate_minutes:g} minutes and took every test. Sessions that were "
            "restarted after that, or paused for more than "
            f"{self.protocol.tolerated_pause_seconds:g} s, {interrupted}. Pilots never enter."
        )


def read_study(folder: Path, include_interrupted: bool = False) -> Dataset:
    """`Study.sessions` gives no pilots, and refuses a folder that mixes people and robots."""
    study = Study(folder)
    protocol, analysed, left_out = study.protocol, [], []
    for session in (found := study.sessions()):
        if reason := _reason_to_leave_out(session, protocol, include_interrupted):
            left_out.append((session, reason))
        else:
            analysed.append(session)
    samples = tuple(
        _sample(own, condition if protocol.control_group else "")
        for condition in protocol.conditions
        if (own := [session for session in analysed if session.condition == condition])
    )
    orders = tuple(tuple(number - 1 for number in row) for row in protocol.square)
    design = Design(protocol.old_sequences, protocol.new_sequence, protocol.test_moments, orders)
    sessions = Sessions(protocol, analysed, left_out, study.withdrawals, include_interrupted)
    missing = study.ledger.missing_logs(session.id for session in found)
    notes = (*missing, *_empty_groups(samples, len(orders)))
    return Dataset(study.name, design, samples, study.synthetic, notes, sessions)


def _reason_to_leave_out(session: Session, protocol: Protocol, include_interrupted: bool) -> str:
    if session.status == "excluded":
        return f"did not learn the old sequences within {protocol.gate_minutes:g} minutes"
    if session.status == "incomplete":
        return "did not finish the learning phase"
    if not session.finished:
        return "did not finish the final phase"
    if session.status == "interrupted" and not include_interrupted:
        return "had an interruption after the learning phase"
    return ""


def _sample(sessions: list[Session], condition: str) -> Sample:
    scores = [session.scores for session in sessions]
    measures = ["old_recall"] + ["new_recall"] * (sessions[0].condition != "control")
    return Sample(
        condition,
        tuple(session.participant for session in sessions),
        np.array([str(session.group) for session in sessions]),
        {
            name: np.array([[getattr(at, name) for at in own] for own in scores])
            for name in measures
        },
    )


def _empty_groups(samples: tuple[Sample, ...], groups: int) -> list[str]:
    return [
        f"Only {filled} of the {groups} groups have participants{sample.label(' ({})')}, "
        "so differences between moments may be differences between sequences."
        for sample in samples
        if (filled := len(set(sample.groups))) < groups
    ]
