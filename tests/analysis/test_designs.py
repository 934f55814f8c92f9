"""Every design from `study new` to its report, and its statistics beside R's."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from analysis import Model, Runner, analyze, compare, open_scores
from human_exp import Study
from human_exp.protocol.reading import DESIGNS
from human_exp.study.consent import record_consent
from human_exp.study.records import Demographics
from tests.analysis.r_fixtures import FOLDER, STORED, assert_agrees, needs_r, run_r, stored_dataset
from tests.analysis.test_analyze import text_of
from tests.analysis.test_statistics import leaves
from tests.human_exp.people import SHORT, Person, mentions, refused, sit
from tests.manual import write_files


@pytest.mark.parametrize("design", STORED)
def test_the_statistics_are_those_of_r(design):
    assert_agrees(analyze(stored_dataset(design)).statistics, FOLDER / f"{design}-results.csv")


@needs_r
def test_the_r_script_still_gives_them(tmp_path):
    analysis = analyze(stored_dataset("two-factors"))
    assert_agrees(analysis.statistics, run_r(analysis, tmp_path))


@pytest.mark.parametrize("design", [*DESIGNS, "two-sequences.toml"])
def test_from_a_new_study_to_its_report_and_export(rsrn, design):
    write_files("designs.md")
    assert rsrn("study", "new", "s", "--design", design).status == 0
    for room in "ab":
        rsrn("study", "dry-run", "s", "--participants", 3, "--out", room)
    assert "6 sessions added" in rsrn("study", "merge", "d", "a", "b").out
    assert rsrn("study", "export", "d", "--out", "e").status == 0
    own, exported = open_scores("d"), analyze(open_scores("e"))
    ours, theirs = (dict(leaves(each.statistics.as_json())) for each in (analyze(own), exported))
    numbers = {name: value for name, value in ours.items() if isinstance(value, float)}
    assert len(numbers) > 5
    assert {name: theirs[name] for name in numbers} == pytest.approx(numbers)
    assert text_of(own).count("(predicted") >= len(own.protocol.contrasts) > 0
    assert all(plot.draw().axes for plot in exported.document.plots)
    small = {"item_units": 20, "hidden_units": 8}
    quick = Model(settings=small, networks=2, contenders=["start"])
    comparison = compare(exported.dataset, quick, Runner(1))
    assert set(comparison.tables["predictions"].participant) == set(
        exported.dataset.trials.participant
    )
    assert comparison.document.plots[0].draw().axes
    if design.endswith("toml"):
        assert own.measures == ["old_recall", "new_recall", "newer_recall"]


def test_scores_of_one_test_each_read_back(tmp_path):
    analysis = analyze(stored_dataset("test-once"))
    analysis.write_tables(tmp_path)
    again = analyze(open_scores(tmp_path / "scores.csv")).statistics.as_json()
    assert again["new_recall"] == analysis.statistics.as_json()["new_recall"]
    assert again["new_recall"]["marginal_means"][0] is None


@pytest.mark.parametrize("design", ["control", "two-factors"])
def test_trials_read_back_with_their_factors_and_beside_their_description_with_all(
    design, tmp_path
):
    analysis = analyze(stored_dataset(design))
    analysis.write_tables(tmp_path)
    first = analysis.statistics.as_json()
    assert analyze(open_scores(tmp_path / "trials.csv")).statistics.as_json() == first
    alone = analyze(open_scores(shutil.copy(tmp_path / "trials.csv", tmp_path / "copy.csv")))
    assert alone.statistics.as_json()["conditions"] == first["conditions"]
    assert alone.dataset.description.factors.keys() == analysis.dataset.description.factors.keys()


def test_pilots_are_analysed_apart_marked_and_withdrawn(rsrn, svg_only):
    study = Study.create("s", SHORT)
    sit(study, "Trial-a", pilot=True, speed=10), sit(study, "Trial-b", pilot=True)
    sit(study, "real")
    assert "PILOT DATA" in rsrn("analyze", "s", "--pilots", "--out", "s/out").out
    assert set(pd.read_csv("s/out/scores.csv").participant) == {"Trial-a", "Trial-b"}
    assert "PILOT DATA" in Path("s/out/recall.svg").read_text("utf-8")
    assert open_scores("s/out/scores.csv").pilot
    assert all(
        each.timing.worst_error_ms < 1 for each in open_scores("s", pilots=True).sessions.analysed
    )
    refused(rsrn("analyze", "s/out/scores.csv", "--pilots"), "Only a study")
    rsrn("study", "withdraw", "s", "Trial-a", "--pilot", "--yes")
    assert not mentions(study.folder, "Trial-a")


def test_the_report_has_the_ages_timing_and_response_times_that_were_recorded(tmp_path):
    class Laggard(Person):
        def show(self, frame, seconds=0):
            return super().show(frame, seconds + 0.05 * (frame.role == "cue"))

        def delays(self):
            yield 2 if self.recalls <= 8 else 7
            yield from [0.5] * 20

        def reply(self, question):
            keys = super().reply(question)
            return ["K", keys[-1]] if question.kind == "recall" and self.recalls > 8 else keys

    study = Study.create(tmp_path / "s", SHORT)
    for name, age in ("a", 20), ("b", 30):
        record_consent(study, name, Demographics(age))
        sit(study, name, Laggard())
    text = text_of(open_scores(study.folder))
    assert "20 to 30 years old (mean 25.0, SD 7.1)" in text
    assert "'Worst error, ms', '50.0'" in text
    assert "'Answers in sub-phase 1', 2, '2.00 (0.00)', '2.50 (0.00)', 0, '–'" in text
    assert "'Recall of the old material, presentation 1', 0, '–', '–', 2, '7.00 (0.00)'" in text
