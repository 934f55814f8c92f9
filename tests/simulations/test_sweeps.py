"""Sweeps give one table on any number of workers, and through failures, kills and clusters."""

import os
import signal
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest
from distributed import LocalCluster

import engine
from engine import Workers
from tests.human_exp.typist import wait_for

SWEEP = ["simulate", "self-refreshing", "--replications", "8", "--set", "max_epochs=150"]
SWEEP += ["--sweep", "pseudopatterns=1,5", "--sweep", "momentum=0,0.5"]
LOCAL = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": "CRITICAL"}


@pytest.fixture(scope="module")
def sweep():
    simulation = engine.load("self-refreshing").replace(replications=8)
    simulation = simulation.with_settings(max_epochs=150, record_every=0)
    return simulation.with_sweep(pseudopatterns=[1, 5], momentum=[0, 0.5])


@pytest.fixture(scope="module")
def expected(sweep):
    return engine.simulate(sweep, workers=1).table()


def test_a_sweep_crosses_settings_with_conditions_and_replications(expected):
    counts = expected.groupby(["pseudopatterns", "momentum", "condition", "material"]).size()
    assert list(counts) == [8] * 16
    refreshed = expected.query("condition == 'refresh' and material == 'B'")
    assert (refreshed.interleaved_per_epoch == refreshed.pseudopatterns).all()


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("interruption", ["SIGINT", "SIGKILL"])
def test_the_same_command_carries_on_after(interruption, tmp_path, expected):
    command = [sys.executable, "-m", "simulator", *SWEEP, "--workers", "2"]
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "text": True}
    # Tests that were started in the background would pass on their deafness to Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, start_new_session=True, preexec_fn=listen, **options) as first:
        next(line for line in first.stderr if line.startswith("Runs: 7 of"))
        os.killpg(first.pid, signal.Signals[interruption])
        assert "Traceback" not in first.stderr.read()
    assert not list(tmp_path.glob("results/*/results.csv"))

    second = subprocess.run(command, check=True, **options)
    assert 7 <= int(second.stderr.split()[1]) < 64
    (folder,) = (tmp_path / "results").iterdir()
    table = pd.read_csv(folder / "results.csv")
    pd.testing.assert_frame_equal(table, expected, rtol=1e-12)
    assert (folder / "sweep.png").exists()


def test_a_diverging_run_is_reported_and_costs_no_other(rsrn, svg_only):
    options = ["--set", "momentum=0.99", "--set", "max_epochs=50", "--replications", 1]
    options += ["--workers", 1, "--out", "out"]
    answer = rsrn("simulate", "forgetting", "--sweep", "learning_rate=0.0001,10", *options)
    assert answer.status == 1
    assert "learning_rate=10.0, replication 1. The network diverged" in answer.err
    assert set(pd.read_csv("out/results.csv").learning_rate) == {0.0001}
    assert "diverged" in Path("out/failures.csv").read_text()


def test_a_run_that_kills_its_worker_fails_alone():
    class Deadly(engine.Method):
        name, dose = "deadly", engine.Setting(0, "Kills at 3.")

        def begin_phase(self):
            if self.dose == 3:
                os._exit(1)

    simulation = engine.Simulation.create(
        materials={"A": "ab", "B": "cd"},
        conditions={"deadly": {"refresh": "deadly"}},
        sweep={"dose": list(range(6))},
        plugins=[Deadly],
        replications=1,
    )
    results = engine.simulate(simulation, workers=2)
    assert [each.cell for each in results.failures] == [{"dose": 3}]
    assert list(results.table().dose.unique()) == [0, 1, 2, 4, 5]


def test_stopping_returns_the_runs_so_far(sweep):
    stop = threading.Event()
    results = engine.simulate(
        sweep, workers=1, stop=stop, on_progress=lambda done, _: done == 3 and stop.set()
    )
    assert (len(results), results.failures) == (3, [])


def test_two_simulations_cannot_write_one_file(sweep, tmp_path):
    (stop := threading.Event()).set()
    first = engine.simulate(sweep, workers=1, file=tmp_path / "runs.sqlite", stop=stop)
    with pytest.raises(engine.InputError, match="in use"):
        engine.simulate(sweep, workers=1, file=tmp_path / "runs.sqlite")
    first.close()


def test_a_cluster_with_no_workers_says_so_and_a_dead_one_gets_one_line(sweep, caplog):
    def once_it_has_said_so(act):
        def watch():
            wait_for(lambda: "has no workers" in caplog.text)
            act()

        caplog.clear()
        (watcher := threading.Thread(target=watch)).start()
        return watcher

    with LocalCluster(n_workers=0, **LOCAL) as cluster:
        address, stop = cluster.scheduler_address, threading.Event()
        with Workers(scheduler=address) as workers:
            once_it_has_said_so(stop.set)
            assert not len(engine.simulate(sweep, workers, stop=stop))
        with Workers(scheduler=address) as workers:
            closing = once_it_has_said_so(cluster.close)
            with pytest.raises(engine.InputError, match="stopped answering"):
                engine.simulate(sweep, workers)
        closing.join()


def test_a_cluster_that_loses_a_worker_gives_the_same_table(sweep, expected):
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOCAL) as cluster:
        victim, killed = next(iter(cluster.workers.values())).pid, []

        def kill_part_way(done, total):
            if done == 10:
                psutil.Process(victim).kill()
                killed.append(victim)

        with Workers(scheduler=cluster.scheduler_address) as workers:
            results = engine.simulate(sweep, workers, on_progress=kill_part_way)
    assert (killed, results.failures) == ([victim], [])
    pd.testing.assert_frame_equal(results.table(), expected, check_exact=True)
