import codecs
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from analysis.documents import Illustration, Table
from analysis.experiment.report import analyze
from analysis.paper import errors
from analysis.scores.sources import open_scores
from human_exp.dry_run import dry_run
from human_exp.protocol import Protocol
from human_exp.study import Study
from tests.analysis.r_fixtures import as_trials, assert_agrees, needs_r, run_r
from tests.human_exp.people import SHORT, with_control


def text_of(dataset):
    """Without the ages and apparatus, which an export lacks."""
    parts = [part for section in analyze(dataset).document.sections for part in section.parts]
    return " ".join(
        str(part.rows if isinstance(part, Table) else part)
        for part in parts
        if not isinstance(part, Illustration)
        if not re.search("no ages or apparatus|As each session began", str(part))
    )


def interrupt(session):
    events = [json.loads(line) for line in session.path.read_text().splitlines()]
    events.insert(-30, {**events[-31], "event": "resumed", "seconds": 60})
    lines = (json.dumps({**event, "n": number}) + "\n" for number, event in enumerate(events))
    session.path.write_text("".join(lines))


def test_a_study_from_logs_to_report(rsrn, study, svg_only):
    answer = rsrn("analyze", study)
    out = Path("results/d-analysis")
    complete = [each for each in Study(study).sessions() if each.status == "complete"]
    scores, positions = (pd.read_csv(out / f"{name}.csv") for name in ("scores", "positions"))
    assert list(scores.participant.unique()) == [each.participant for each in complete]
    final = positions[positions.phase == "final"]
    from_positions = final.groupby(["participant", "moment", "material"]).correct.mean().unstack()
    assert from_positions.to_numpy() == pytest.approx(scores[["new_recall", "old_recall"]].values)

    report = (out / "report.html").read_text(encoding="utf-8")
    for text in answer.out, report, (out / "recall.svg").read_text(encoding="utf-8"):
        assert "SYNTHETIC DATA" in text
    assert scores.synthetic.all() and positions.synthetic.all()
    assert re.findall(r'(?:src|href)="([^#].{4})', report) == ["data:"] * 3
    assert f"which left {len(complete)} for analysis" in report
    assert "aov_ez" in (out / "analysis.R").read_text()

    assert rsrn("analyze", out / "scores.csv", "--out", "again").status == 0
    again, first = (
        json.loads(Path(each, "statistics.json").read_text()) for each in ("again", out)
    )
    assert [again[key] == first[key] for key in ("old_recall", "new_recall")] == [True, True]


@needs_r
def test_r_repeats_the_tests_whatever_letters_the_ids_have(tmp_path):
    table = (Path(__file__).parent / "scores" / "clean-reference.csv").read_text("utf-8")
    (tmp_path / "t.csv").write_text(table.replace("\n009,", "\nZoé李,"), encoding="utf-8")
    analysis = analyze(open_scores(tmp_path / "t.csv"))
    assert_agrees(analysis.statistics, run_r(analysis, tmp_path, locale="C"))
    assert "Zoé李" in (tmp_path / "cells.csv").read_text("utf-8")


def test_earlier_results_are_never_overwritten(rsrn):
    Study.create("s")
    assert [rsrn("analyze", "s").status for _ in range(2)] == [0, 0]
    assert sorted(each.name for each in Path("results").iterdir()) == ["s-analysis", "s-analysis-2"]
    answer = rsrn("analyze", "s", "--out", "results/s-analysis")
    assert (answer.status, "not empty" in answer.err) == (2, True)


def test_a_study_with_no_session_says_so(rsrn):
    Study.create("s")
    assert "No session can be analysed yet" in rsrn("analyze", "s").out
    assert "no complete session" in rsrn("compare", "s").err


def test_cut_off_and_interrupted_sessions_are_listed_and_left_out(study, blank_figures):
    early, late, resumed = open_scores(study).sessions.analysed[:3]
    before = len(open_scores(study).sample())
    for session, kept in (early, 50), (late, -30):
        session.path.write_bytes(b"".join(session.path.read_bytes().splitlines(True)[:kept]))
    interrupt(resumed)

    dataset = open_scores(study)
    reasons = {session.participant: reason for session, reason in dataset.sessions.left_out}
    assert len(dataset.sample()) == before - 3
    assert "finish the learning phase" in reasons[early.participant]
    assert "finish the final phase" in reasons[late.participant]
    assert "interruption" in reasons[resumed.participant]
    assert all(name in text_of(dataset) for name in reasons)
    assert len(open_scores(study, include_interrupted=True).sample()) == before - 2


def test_pilots_never_enter(study):
    first = open_scores(study).sessions.analysed[0]
    (study / "pilots").mkdir()
    pilot = first.path.rename(study / "pilots" / first.path.name)
    pilot.write_text(re.sub(r'"pilot": ?false', '"pilot":true', pilot.read_text()))
    assert [each.participant for each in Study(study).sessions(pilots=True)] == [first.participant]
    dataset = open_scores(study)
    assert dataset.sessions.started == 15
    assert first.participant not in dataset.sample().participants


def test_real_and_synthetic_sessions_never_mix(rsrn, study):
    log = open_scores(study).sessions.analysed[0].path
    log.write_text(re.sub(r'"synthetic": ?true', '"synthetic":false', log.read_text()))
    answer = rsrn("analyze", study)
    assert (answer.status, log.name in answer.err) == (2, True)


def test_the_analysis_follows_the_protocol(tmp_path):
    protocol = Protocol(
        materials={"old": ("ABC", "DEFG"), "new": "XYZ12"},
        practice_sequence="",
        test_moments=(2, 7),
        square=((1, 2), (2, 1)),
        character_seconds=0.5,
    )
    protocol = with_control(protocol)
    dataset = open_scores(
        dry_run(Study.create(tmp_path / "s", protocol), 16, tmp_path / "d").folder
    )
    statistics, text = analyze(dataset).statistics.as_json(), text_of(dataset)
    assert list(statistics["old_recall"]["contrasts"]) == ["2_vs_7"]
    assert "new_recall" not in statistics["conditions"]["control"]
    assert "condition:moment" in statistics["between_conditions"]["anova"]
    for phrase in (
        "2 sequences (ABC, DEFG)",
        "for 0.5 s",
        "7 blocks of presentation",
        "control condition",
    ):
        assert phrase in text
    assert "W5NGP" not in text


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (["a,1,1,0.5"], "too few participants"),
        (["a,1,1,0.5", "b,2,0.75,0.25"], "too few participants"),
        (["a,1,1,1", "b,1,1,1", "c,2,1,1", "d,2,1,1"], "no variance"),
        (["a,1,0.3,0.2", "b,1,0.8,0.7", "c,1,0.6,0.5"], "no variance"),
    ],
)
def test_without_a_test_there_are_descriptives_and_a_reason(rsrn, rows, reason, svg_only):
    Path("t.csv").write_text("\n".join(["participant,group,old_1,old_5", *rows]))
    answer = rsrn("analyze", "t.csv", "--out", "out")
    old = json.loads(Path("out/statistics.json").read_text())["old_recall"]
    assert (answer.status, old["anova"], old["contrasts"]) == (0, {}, {})
    assert len(old["marginal_means"]) == 2
    assert reason in old["not_tested"]["anova"]
    assert reason in answer.out


def test_users_text_stays_text(rsrn):
    condition = r"<b>$\x$"
    rows = [f"=A{n},<i>,{condition},1,0.{n}" for n in range(4)]
    Path("t.csv").write_text("\n".join(["participant,group,condition,old_1,old_5", *rows]))
    assert rsrn("analyze", "t.csv", "--out", "out").status == 0
    assert not re.search("<[bi]>", Path("out/report.html").read_text(encoding="utf-8"))
    assert "\n'=A1," in Path("out/scores.csv").read_text()


def test_intrusions_and_recovery_of_known_answers(study):
    dataset = open_scores(study)
    session = dataset.sessions.analysed[0]
    typed = {1: ["5", "T", "G", "P"], 5: ["N", "8", "", "A"]}  # for W5NGP; 8 is also in the new one
    recalls = [
        session.recalls[0]._replace(
            moment=moment, sequence="W5NGP", position=at, answer=key, correct=key == "W5NGP"[at - 1]
        )
        for moment, keys in typed.items()
        for at, key in enumerate(keys, 2)
    ]
    sessions = as_trials(
        {"participant": "a", "task": "recall"} | each._asdict() for each in recalls
    )
    found = errors.errors_by_source(sessions, dataset.protocol.arm("interference"))
    assert found[1] == {"New sequence only": 1}
    assert found[5] == dict.fromkeys(errors.ERRORS[1:], 1)
    rates = errors.recovery(sessions, "old")
    assert {name: (rate.occasions, rate.mean.value) for name, rate in rates.items()} == {
        "next after correct": (2, 0.5),
        "next after error": (4, 0.25),
        "any after error": (2, 0.5),
    }


def test_the_baseline_of_intrusions_is_the_errors_of_sub_phases_4_and_5(study):
    dataset = open_scores(study)
    found = errors.errors_by_source(dataset.trials, dataset.protocol.arm("interference"))
    wrong = dataset.trials.query("task == 'recall' and correct == 0").phase.value_counts()
    assert found[None].total() == wrong["subphase_4"] + wrong["subphase_5"] > 0


def test_a_missing_log_is_reported_and_an_export_is_read(rsrn, blank_figures):
    rsrn("study", "new", "s")
    rsrn("study", "dry-run", "s", "--participants", 6, "--out", "d")
    assert "no log here" not in repr(rsrn("study", "status", "d"))
    min(Path("d/sessions").iterdir()).unlink()
    status = rsrn("study", "status", "d")
    assert "no log here: 1" in status.out + status.err
    assert "no log here: 1" in rsrn("analyze", "d").out
    rsrn("study", "export", "d", "--out", "e")
    assert [rsrn("analyze", data).status for data in ("e", "e/study.xlsx")] == [0, 0]


@pytest.mark.parametrize("include_interrupted", [False, True])
def test_an_export_gives_all_that_its_study_gives(rsrn, include_interrupted):
    changes = {"materials": {"old": ("ÉB1", "CD2"), "new": "KLM0"}}
    protocol = with_control(Protocol(**SHORT.model_dump() | changes))
    study = dry_run(Study.create("s", protocol), 17, "d")
    first, second, *_ = open_scores("d").sessions.analysed
    interrupt(first)
    rsrn("study", "withdraw", "d", second.participant, "--yes")
    rsrn("study", "export", "d", "--out", "e")
    own, exported = (open_scores(folder, include_interrupted) for folder in "de")
    assert (exported.moments, exported.synthetic) == (own.moments, True)
    assert (
        first.code in sum((s.participants for s in exported.samples), ())
    ) == include_interrupted
    text = text_of(own)
    for session in study.sessions():
        text = text.replace(session.participant, session.code)
    assert sorted(re.findall(r"[\w.]+", text_of(exported))) == sorted(re.findall(r"[\w.]+", text))


def test_a_damaged_export_is_named(rsrn, study):
    rsrn("study", "export", study, "--out", "e")
    table = min(Path("e/data").glob("*recall*"))
    table.write_bytes(table.read_bytes().replace(b",old,", b",old,x,", 1))
    assert f"{table}, row 2" in rsrn("analyze", "e").err
    table.unlink()
    assert f"{table}: No such file" in rsrn("analyze", "e").err


def test_output_suits_excel_r_and_a_redirection_on_windows(study, tmp_path):
    command = [sys.executable, "-m", "simulator", "analyze", study, "--out", tmp_path / "out"]
    said = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "−" in said.decode()
    positions = (tmp_path / "out/positions.csv").read_bytes()
    assert positions.startswith(codecs.BOM_UTF8)
    assert b",TRUE," in positions and b"True" not in positions


def test_a_studys_trials_say_which_rows_were_asked_sums_included(study):
    trials = open_scores(study).trials
    assert set(trials.task[trials.asked]) == {"recall", "sum"}
    assert (trials.asked == trials.correct.notna()).all()
    assert not trials.taught[trials.task == "sum"].any()
