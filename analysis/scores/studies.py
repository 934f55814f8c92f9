"""The scores of a study folder, and the rule for which sessions count."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from analysis.scores.dataset import Dataset, Design, Sample
from human_exp.protocol import Protocol
from human_exp.session.results import Performance
from human_exp.study import Study
from human_exp.study.ledger import missing_logs_notice


class Enrolment(NamedTuple):
    """Everyone who began, as a study or its export has them."""

    protocol: Protocol
    sessions: Sequence[Performance]
    synthetic: bool
    withdrawals: int
    missing_logs: int


@dataclass(frozen=True)
class Sessions:
    protocol: Protocol
    analysed: list[Performance]
    left_out: list[tuple[Performance, str]]  # each with its reason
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
            "restarted after that, or paused or disturbed for more than "
            f"{self.protocol.tolerated_pause_seconds:g} s, {interrupted}. Pilots never enter."
        )


def read_study(folder: Path, include_interrupted: bool = False) -> Dataset:
    """No pilot is read, and a folder that mixes people and robots is refused."""
    study = Study(folder)
    with study.reading() as contents:
        ledger = contents.ledger
        enrolment = Enrolment(
            contents.script.protocol,
            contents.sessions(),
            ledger.synthetic,
            ledger.withdrawn,
            ledger.missing_logs(contents.logs),
        )
    return dataset_of(study.name, enrolment, include_interrupted)


def dataset_of(name: str, enrolment: Enrolment, include_interrupted: bool) -> Dataset:
    protocol, analysed, left_out = enrolment.protocol, [], []
    for session in enrolment.sessions:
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
    sessions = Sessions(protocol, analysed, left_out, enrolment.withdrawals, include_interrupted)
    notes = (
        *_without_consent(enrolment.sessions),
        *missing_logs_notice(enrolment.missing_logs),
        *_empty_groups(samples, len(orders)),
    )
    return Dataset(name, design, samples, enrolment.synthetic, notes, sessions)


def _without_consent(sessions: Sequence[Performance]) -> list[str]:
    lacking = [session.participant for session in sessions if session.lacks_consent]
    advice = "Record it with `rsrn study consent`, or withdraw them."
    return [f"No consent is on record for {', '.join(lacking)}. {advice}"] if lacking else []


def _reason_to_leave_out(
    session: Performance, protocol: Protocol, include_interrupted: bool
) -> str:
    if session.status == "excluded":
        return f"did not learn the old sequences within {protocol.gate_minutes:g} minutes"
    if session.status == "incomplete":
        return "did not finish the learning phase"
    if not session.finished:
        return "did not finish the final phase"
    if session.status == "interrupted" and not include_interrupted:
        return "had an interruption after the learning phase"
    return ""


def _sample(sessions: list[Performance], condition: str) -> Sample:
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
