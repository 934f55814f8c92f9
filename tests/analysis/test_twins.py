"""Twins that sit a design by themselves."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis import Networks
from analysis.comparison.baselines import Counting
from analysis.comparison.response import DEFAULT_RULE
from analysis.comparison.sitting import DesignSessions
from analysis.comparison.trials import ParticipantTrials
from human_exp import Study, load_design
from tests.human_exp.people import refused
from tests.manual import write_files

VALUES = DEFAULT_RULE | {"pace": 7}


@pytest.mark.parametrize(
    "design", ["paper", "paired-associates", "blocked-interleaved", "mixed-lists"]
)
def test_a_twin_at_the_screen_is_the_twin_of_its_own_trials(design):
    sessions, contender = DesignSessions(load_design(design)), Networks(onset="loss")
    cell = sessions.protocol.cells[0]
    participant = sessions.participant(contender, VALUES, cell, 1)
    rows, _ = sessions._rows(participant, cell, 0)
    plan, record = participant._twin.plan, participant._twin.record
    trials = ParticipantTrials(rows)
    trials.items, trials.taught = plan.items, plan.taught  # so that the codes are the same
    followed = contender.follow(trials, {"pace": 7}, 1)
    np.testing.assert_allclose(followed, [distances for distances, *_ in record], atol=1e-4)


@pytest.mark.parametrize("pace", [0.5, 4, 30])
def test_skipping_the_screens_changes_neither_the_rounds_nor_the_gate(pace):
    sessions = DesignSessions(load_design("paired-associates"))
    values = {"temperature": 1e-4, "dont_know": 0.2, "lapses": 0, "pace": pace, "fading": 0.05}
    cell = sessions.protocol.cells[1]
    rows, sitting = (own(Counting(), values, cell, 1) for own in (sessions.session, sessions.sit))
    assert (sitting is None) == (not rows) == (pace < 1)
    if sitting:
        asked = [
            row for row in rows if row["asked"] and (row["moment"] or row["material"] == "old")
        ]
        places = [[(row["phase"], row["block"]) for row in own] for own in (asked, sitting.rows)]
        assert places[0] == places[1]
        is_known = sitting.distances[np.arange(len(asked)), sitting.expected] < 0.2
        assert is_known.sum() == sum(row["correct"] for row in asked)


def test_each_setting_of_a_dry_run_changes_the_answers(rsrn):
    rsrn("study", "new", "s", "--design", "paired-associates")
    settings = "momentum=0.5 mapping=4 pace_sd=2 temperature=0.1 dont_know=0.1 lapses=0.3 onset=5"
    answers = set()
    for number, setting in enumerate([*settings.split(), "refresh=rehearsal"]):
        options = "--model", "--set", setting, "--participants", 2, "--out", f"{number}/d"
        assert rsrn("study", "dry-run", "s", *options).status == 0
        sessions = Study(f"{number}/d").sessions()
        answers.add(tuple(recall.answer for session in sessions for recall in session.recalls))
    assert len(answers) == 8


def test_rivals_and_plugins_sit_a_study_from_the_command_line(rsrn):
    write_files("your-own-method.md")
    rsrn("study", "new", "s")
    command = "study", "dry-run", "s", "--model", "--participants", 2
    own = "--set", "refresh=echoes", "--plugin", "echoes.py"
    assert "--trust" in rsrn(*command, *own, "--out", "refused").err
    answers = set()
    for out, options in {
        "a/d": ["--set", "refresh=none"],
        "b/d": ["--set", "refresh=ewc"],
        "c/d": [*own, "--trust"],
    }.items():
        assert rsrn(*command, *options, "--out", out).status == 0
        answers.add(tuple(r.answer for session in Study(out).sessions() for r in session.recalls))
    assert len(answers) == 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("mastery=0.1", "the study decides"),
        ("onset=soon", "onset is a number"),
        ("refresh=none onset=5", "no effect"),
        ("refresh=none pseudopatterns=5", "No contender uses"),
        ("transfer=copy transfer_pseudopatterns=5", "acts only if"),
        ("mapping=0", "mapping must be"),
    ],
)
def test_what_a_twin_cannot_honour_is_refused(rsrn, settings, message):
    rsrn("study", "new", "s")
    options = [word for setting in settings.split() for word in ("--set", setting)]
    answer = rsrn("study", "dry-run", "s", "--model", *options, "--participants=1", "--out=d")
    refused(answer, message)


def test_a_design_that_changes_the_material_tells_rehearsal_from_none(rsrn):
    contenders = "--contender", "never", "--contender", "rehearsal", "--set", "mapping=25"
    design = "--design", "blocked-interleaved", "--condition", "blocked", "--participants", 24
    answer = rsrn("decide", *design, *contenders, "--networks", 2, "--workers", 1, "--out", "o")
    assert "studies of 24" in answer.out
    table = pd.read_csv(Path("o/decisions.csv")).query("participants == 24")
    shares = table.pivot(index="truth", columns="chosen", values="share")
    assert shares.sum(axis=1).to_numpy() == pytest.approx(1)
    assert shares.idxmax(axis=1).to_dict() == {"never": "never", "rehearsal": "rehearsal"}
