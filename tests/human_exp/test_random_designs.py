"""Whatever `study new` accepts can be preregistered, run, resumed, exported and analysed.

Set RSRN_DESIGNS for a longer run, and add --junitxml to count what it met.
"""

import json
import os
import secrets
import shutil
import time
from itertools import count
from pathlib import Path
from random import Random

import pandas as pd
import pytest
from matplotlib.figure import Figure

from analysis.experiment.preregistration import preregister
from analysis.experiment.report import analyze
from analysis.scores.sources import open_scores
from human_exp import Study
from human_exp.participants.participant import Participant
from human_exp.session.interface import DONT_KNOW
from human_exp.trials.table import trial_table
from tests.human_exp.people import Crash, refused, sit
from tests.human_exp.random_designs import Draft
from tests.human_exp.test_earlier_formats import numbers


class Fallible(Participant):
    """Gives the same answer to a question whenever it comes, and may be killed at some frame."""

    def __init__(self, errs, killed_at=0):
        super().__init__()
        self.errs, self.killed_at, self.frames = errs, killed_at, 0

    def describe(self):
        return {}

    def delays(self):
        while True:
            yield 0.05

    def watch(self, frame):
        self.frames += 1
        if self.frames == self.killed_at:
            raise Crash

    def recall(self, question):
        mistakes = [question.expected + "x", DONT_KNOW] if self.errs else []
        return Random(question.expected).choice([question.expected] * 3 + mistakes)

    def choose(self, question):
        return min(question.options) if self.errs else super().choose(question)


def accepted_design(rsrn, random):
    for attempt in count():
        (folder := Path(f"draft-{attempt}")).mkdir()
        path = Draft(random, folder).write()
        if (answer := rsrn("study", "new", "s", "--design", path)).status == 0:
            print(path.read_text(encoding="utf-8"))
            return attempt
        refused(answer)
    raise AssertionError


def sit_out(study, errs, kills, monkeypatch):
    """Take one session to its end, through every visit and these kills. Count its frames."""
    monkeypatch.setattr(secrets, "randbits", Random(0).getrandbits)
    frames, now = 0, time.time
    for visit in range(len(kills) + 3):
        person = Fallible(errs, *kills[visit : visit + 1])
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda visit=visit: now() + 60 * visit)
            session = sit(study, "someone", person)
        frames += person.frames
        if session and not session.resumable:
            return frames
    raise AssertionError("the session never ends")


def check_kill_and_resume(rsrn, random, monkeypatch):
    calm, killed = (Study(shutil.copytree("s", name), "lab") for name in ("calm", "killed"))
    protocol = calm.protocol
    errs = not any(part.until_perfect for part in protocol.parts)
    with monkeypatch.context() as patch:
        frames = sit_out(calm, errs, [], patch)
        sit_out(killed, errs, [random.randint(2, max(frames // 2, 9)) for _ in range(3)], patch)
    one, other = (study.session("someone") for study in (calm, killed))
    assert (one.status, other.finished, one.replies) == ("complete", True, other.replies)
    assert [each[:7] for each in one.sums] == [each[:7] for each in other.sums]
    tables = [trial_table([session], protocol) for session in (one, other)]
    pd.testing.assert_frame_equal(*tables, check_exact=False, atol=0.01)
    sit(killed, "unfinished", Fallible(errs, random.randint(frames // 2, frames)))
    assert rsrn("study", "export", "killed").status == 0
    check_equal_results("killed", "killed-export", include_interrupted=True)


def check_equal_results(study, export, **options):
    codes = {session.participant: session.code for session in Study(study).sessions()}
    ours, theirs = open_scores(study, **options), open_scores(export, **options)
    tables = ours.trials.assign(participant=ours.trials.participant.map(codes)), theirs.trials
    in_order = (t.sort_values("participant", kind="stable").reset_index(drop=True) for t in tables)
    pd.testing.assert_frame_equal(*in_order, check_dtype=False)
    analyses = analyze(ours), analyze(theirs)
    found = [numbers(json.loads(json.dumps(each.statistics.as_json()))) for each in analyses]
    # Some people are named, by their ID in the study and by their code in the export.
    found[0] = {"/".join(codes.get(n, n) for n in key.split("/")): v for key, v in found[0].items()}
    assert found[0].keys() == found[1].keys()
    for key, value in found[0].items():
        if isinstance(value, float):
            assert found[1][key] == pytest.approx(value, rel=1e-5, abs=1e-8), key
        else:
            assert found[1][key] == value or (value in codes and found[1][key] in codes.values()), (
                key
            )


WITH_RARE_CELLS = 320  # most of its robots lack one cell of a rating
SEEDS = sorted({*range(int(os.environ.get("RSRN_DESIGNS", 3))), WITH_RARE_CELLS})


@pytest.mark.parametrize("seed", SEEDS)
def test_an_accepted_design_goes_all_the_way(seed, rsrn, monkeypatch, record_property):
    random = Random(seed)
    monkeypatch.setattr(preregister, "__defaults__", (100,))  # simulated studies of each size
    if seed % 10 != 9:  # every figure is built, but rendering them all would take most of the time
        monkeypatch.setattr(Figure, "savefig", lambda *arguments, **options: None)
    record_property("refused drafts", accepted_design(rsrn, random))
    protocol = Study("s").protocol
    for name in {kind.kind for kind in protocol.trial_kinds} | {p.kind for p in protocol.parts}:
        record_property(name, 1)
    robots = random.choice([1, 3, min(2 * len(protocol.cells) + 5, 20), 12])
    for command in (
        ["study", "preregister", "s"],
        ["study", "protocol", "s"],
        ["study", "dry-run", "s", "--participants", robots, "--out", "robots"],
        ["study", "status", "robots"],
        ["study", "export", "robots"],
        ["analyze", random.choice(["robots", "robots-export"])],
    ):
        answer = rsrn(*command)
        assert answer.status == 0, answer.err
    check_equal_results("robots", "robots-export")
    if analysed := open_scores("robots").participants:
        assert len(open_scores("robots-export/trials.csv").participants) == len(analysed)
    check_kill_and_resume(rsrn, random, monkeypatch)
    for folder in Path().iterdir():
        shutil.rmtree(folder)
