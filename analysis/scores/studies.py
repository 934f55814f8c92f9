"""The trials of a study folder, and who was left out of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from analysis.paper.studies import with_recall_design
from analysis.scores.dataset import Dataset, Sessions
from engine.errors import InputError
from engine.words import counted, listed
from human_exp.protocol import Protocol
from human_exp.protocol.analysis_plan import describe
from human_exp.session.eligibility import reason_to_leave_out
from human_exp.session.results import Performance
from human_exp.session.timing import timing_of
from human_exp.study import Study
from human_exp.study.ledger import missing_logs_notice
from human_exp.study.outputs import Origin
from human_exp.trials.table import trial_table


class Enrolment(NamedTuple):
    """Everyone who began, as a study or its export has them."""

    protocol: Protocol
    sessions: Sequence[Performance]
    synthetic: bool
    withdrawals: int
    missing_logs: int
    pilot: bool = False


def read_study(folder: Path, include_interrupted: bool = False, pilots: bool = False) -> Dataset:
    """Read a study's sessions, or its pilots, as a dataset. Refuses people mixed with robots.

    Sessions that ran under another version of the protocol are not read, and a note names them.
    """
    study = Study(folder)
    with study.reading() as contents:
        ledger, script, found = contents.ledger, contents.script, contents.sessions(pilots=pilots)
        counts = (0, 0) if pilots else (ledger.withdrawn, ledger.missing_logs(contents.logs))
    sessions = [
        replace(session, timing=timing_of(session, script.protocol))
        for session in found
        if session.protocol_hash == script.hash
    ]
    is_synthetic = {session.synthetic for session in sessions} or {ledger.synthetic}
    if len(is_synthetic) > 1:
        raise InputError(f"The pilots of {folder} mix people with robots. Withdraw the robots.")
    enrolment = Enrolment(script.protocol, sessions, any(is_synthetic), *counts, pilots)
    origin = Origin.of_study(folder, (session.id for session in found))
    dataset = replace(dataset_of(study.name, enrolment, include_interrupted), origin=origin)
    if others := [session.participant for session in found if session.protocol_hash != script.hash]:
        note = f"Not read, as the protocol or its texts have changed since: {listed(others)}."
        return replace(dataset, notes=(*dataset.notes, note))
    return dataset


def dataset_of(name: str, enrolment: Enrolment, include_interrupted: bool) -> Dataset:
    """Decide which sessions are analysed, and return their trials as a dataset.

    It also has the sessions that are left out, with the reasons, and notes on missing consent,
    missing logs and rescoring. It is a `RecallDataset` if the protocol is of the paper's kind.
    """
    protocol, analysed, left_out = enrolment.protocol, [], []
    for session in enrolment.sessions:
        if reason := reason_to_leave_out(session, protocol, include_interrupted):
            left_out.append((session, reason))
        else:
            analysed.append(session)
    conditions = protocol.conditions
    trials = _trials_and_sums(
        sorted(analysed, key=lambda session: conditions.index(session.condition)), protocol
    )
    sessions = Sessions(protocol, analysed, left_out, enrolment.withdrawals, include_interrupted)
    notes = (
        *_consent_notice(() if enrolment.pilot else enrolment.sessions),
        *missing_logs_notice(enrolment.missing_logs),
        *rescoring_notice(analysed),
    )
    dataset = Dataset(
        name,
        describe(protocol),
        trials,
        enrolment.synthetic,
        notes,
        sessions,
        protocol,
        enrolment.pilot,
    )
    return with_recall_design(dataset, protocol)


def _trials_and_sums(sessions: Sequence[Performance], protocol: Protocol) -> pd.DataFrame:
    """Return the sessions' table of trials, followed by a row for each addition problem."""
    table = trial_table(sessions, protocol)
    sums = pd.DataFrame(
        {"participant": session.participant, "group": session.group, "condition": session.condition}
        | {"synthetic": session.synthetic, "task": "sum", "asked": True, "taught": False}
        | answer._asdict()
        for session in sessions
        for answer in session.sums
    )
    if len(sums):
        shared = table.columns.intersection(sums.columns)
        table = pd.concat([table, sums[shared].astype(table.dtypes[shared])], ignore_index=True)
    return table.astype({"correct": "float64", "group": "str"})


def rescoring_notice(sessions: Sequence[Performance]) -> list[str]:
    """Return a list with a sentence on the answers that were rescored by hand, if any were."""
    scores = [
        recall.correct for session in sessions for recall in session.recalls if recall.rescored
    ]
    line = (
        "Near misses were rescored by hand, from a list that shows no participant or condition. "
        f"That made {counted(sum(scores), 'answer')} right and {scores.count(False):,} wrong."
    )
    return [line] if scores else []


def _consent_notice(sessions: Sequence[Performance]) -> list[str]:
    """Return a list with a sentence that names those who have no consent on record, if any."""
    lacking = [session.participant for session in sessions if session.lacks_consent]
    advice = "Record it with `rsrn study consent`, or withdraw them."
    return [f"No consent is on record for {', '.join(lacking)}. {advice}"] if lacking else []
