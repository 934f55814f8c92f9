"""What a simulation leaves behind, and how it feels from Python."""

import errno
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
import engine
import human_exp
from engine import InputError, Lesion, Run, Settings, Simulation, Workers

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture(scope="module")
def results():
    simulation = engine.load("self-refreshing").with_bounds().replace(replications=4)
    return engine.simulate(simulation, workers=1)


def test_means_and_paired_contrasts_are_those_of_scipy(results):
    on_a = (
        results.table().query("material == 'A'").pivot(index="replication", columns="condition").rms
    )
    row = "material == 'A' and measure == 'rms' and condition == 'none'"
    mean = analysis.means(results).query(row).iloc[0]
    assert (mean.low, mean.high) == pytest.approx(
        stats.ttest_1samp(on_a.none, 0).confidence_interval()
    )
    gap = analysis.contrasts(results).query(f"{row} and minus == 'refresh'").iloc[0]
    paired = stats.ttest_rel(on_a.none, on_a.refresh)
    assert (gap.low, gap.high) == pytest.approx(paired.confidence_interval())


def test_the_interval_of_a_difference_in_forgetting_can_pass_0(results):
    row = "material == 'A' and measure == 'forgetting' and condition == 'none'"
    gap = analysis.contrasts(results).query(f"{row} and minus == 'refresh'").iloc[0]
    assert 0.5 < gap.difference <= gap.high <= 2


def test_a_folder_has_everything_and_loads_again(results, tmp_path):
    analysis.write(results, str(tmp_path))
    names = {path.name for path in tmp_path.iterdir()}
    assert {"means.csv", "contrasts.csv", "curves.pdf", "report.html"} <= names
    assert results.release in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(pd.read_csv(path).synthetic.all() for path in tmp_path.glob("*.csv"))
    again = engine.load_results(str(tmp_path))
    pd.testing.assert_frame_equal(again.table(), results.table())
    pd.testing.assert_frame_equal(again.curves(), results.curves())


def test_a_folder_of_the_first_release_loads_and_reruns(rsrn):
    folder = SAMPLES / "results-format-1"
    stored, results = pd.read_csv(folder / "results.csv"), engine.load_results(folder)
    pd.testing.assert_frame_equal(results.table(), stored, check_dtype=False)
    assert len(results.curves()) == len(pd.read_csv(folder / "curves.csv"))
    assert rsrn("simulate", folder / "simulation.toml", "--workers", 1, "--out", "a").status == 0
    np.testing.assert_allclose(pd.read_csv("a/results.csv").rms, stored.rms, atol=1e-4)


def test_a_full_disk_spares_the_files_that_were_there(
    results, tmp_path, monkeypatch, blank_figures
):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    analysis.write(results, tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.glob("*.[ct][so][vm]*")}
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises((OSError, InputError), match="No space"):
        analysis.write(results, tmp_path)
    assert {path: path.read_bytes() for path in before} == before


def test_means_of_forgetting_leave_out_networks_that_never_learned():
    simulation = engine.load("forgetting").replace(replications=12).with_settings(max_epochs=700)
    results = engine.simulate(simulation, workers=1)
    on_a = results.table().query("material == 'A'")
    mean = analysis.means(results).query("material == 'A' and measure == 'rms'").iloc[0]
    assert 0 < mean.n == on_a.learned.sum() < 12
    assert mean["mean"] == pytest.approx(on_a[on_a.learned].rms.mean())


def stars(simulation):
    results = engine.simulate(simulation.replace(replications=1), workers=1)
    lines = (line for axes in analysis.draw(results)["curves"].axes for line in axes.lines)
    return sorted(line.get_xdata()[0] for line in lines if line.get_label() == "published")


def test_published_values_go_only_with_the_published_simulation():
    simulation = engine.load("self-refreshing")
    assert stars(simulation) == [391, 450]
    assert not stars(simulation.replace(changes=[{"phase": 2, "lesion": {"units": 0.1}}]))
    assert not stars(simulation.replace(conditions={"refresh": {"pseudopatterns": 1}}))
    assert not stars(simulation.replace(phases=[{"learn": n, "epochs": 50} for n in "AB"]))


def test_when_every_run_fails_the_cause_is_raised():
    simulation = engine.load("forgetting").replace(replications=2)
    with pytest.raises(InputError, match=r"Every run failed.*diverged"):
        engine.simulate(simulation.with_settings(learning_rate=10, momentum=0.99), workers=1)


def test_shared_workers_grow_to_their_number(tmp_path):
    parent, arrived = os.getpid(), tmp_path / "arrived"

    @engine.measure
    def process(responses):
        """Waits for the others, or the first worker to start could make every run."""
        if os.getpid() != parent and arrived.exists():
            (arrived / str(os.getpid())).touch()
            deadline = arrived.stat().st_mtime + 60
            while len(list(arrived.iterdir())) < 3 and time.time() < deadline:
                time.sleep(0.05)
        return np.full(len(responses.recalled), os.getpid() % 2**20)

    small = Simulation.create(materials={"A": "abcdef"}, plugins=[process], replications=1)
    with Workers(3) as workers:
        engine.simulate(small, workers)
        arrived.mkdir()
        assert (
            engine.simulate(small.replace(replications=9), workers).table().process.nunique() == 3
        )


def test_recall_is_safe_from_several_threads():
    run = Run(engine.load("self-refreshing")).finish()
    with ThreadPoolExecutor(4) as pool:
        scores = set(pool.map(lambda _: run.recall().scores.rms.tobytes(), range(400)))
    assert scores == {run.recall().scores.rms.tobytes()}


def test_python_takes_what_one_would_give_it(tmp_path):
    simulation = Simulation.create(materials={"A": "ab"}, settings=Settings(hidden_units=7))
    engine.save_run(Run(simulation), str(tmp_path / "x.run"))
    assert engine.load_run(str(tmp_path / "x.run")).settings.hidden_units == 7
    with pytest.raises(InputError, match="units"):
        Lesion(units=2)


@pytest.mark.parametrize("package", [engine, analysis, human_exp])
def test_top_level_names_complete_and_explain_themselves(package):
    assert set(package.__all__) <= set(dir(package))
    assert [name for name in package.__all__ if not getattr(package, name).__doc__] == []


def test_objects_say_what_they_are(results):
    run = Run(results.simulation)
    assert repr(results) == "<Results of self-refreshing: 12 of 12 runs (synthetic)>"
    assert repr(Settings(momentum=0)) == "Settings(momentum=0.0)"
    for each in run, run.networks[0], run.recall(), run.curves(), results.simulation:
        assert len(repr(each)) < 120
        assert " at 0x" not in repr(each)
