"""Users' code runs the same everywhere, and its results are never those of another version."""

import importlib
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import engine
from engine import InputError, Simulation, Workers
from engine.batch import workers as workers_module

PLUGIN = """
import functools
import threading
from pathlib import Path

import numpy as np

import engine
import helper_of_mine

LEVEL = float((Path(__file__).parent / "level.txt").read_text())
LOCK = threading.Lock()


@functools.cache
def cached():
    return 0


@engine.measure()
def level(responses):
    from tools_of_mine.late import EXTRA

    with LOCK:
        return np.full(len(responses.recalled), LEVEL + helper_of_mine.OFFSET + EXTRA + cached())
"""
SIMULATION = """
plugins = ["mine.py"]
replications = 2
figures = []
settings = { max_epochs = 2, transfer_pseudopatterns = 5 }
materials = { A = "abc", B = "def" }
"""


@pytest.fixture
def code(tmp_path, monkeypatch):
    """A folder with a plugin whose measure is 111, from three files."""
    folder = tmp_path / "code"
    (folder / "tools_of_mine").mkdir(parents=True)
    for name, text in {
        "mine.py": PLUGIN,
        "level.txt": "1",
        "helper_of_mine.py": "OFFSET = 10",
        "tools_of_mine/late.py": "EXTRA = 100",
        "sim.toml": SIMULATION,
        "private.py": "raise SystemExit",
    }.items():
        (folder / name).write_text(text)
    yield folder
    for name in [name for name in sys.modules if name.split(".")[0].endswith("mine")]:
        del sys.modules[name]


@pytest.fixture(scope="module")
def pool():
    with Workers(2) as workers:
        yield workers


def levels(simulation, workers=1, **options):
    results = engine.simulate(simulation, workers, **options)
    assert not results.failures
    found = set(results.table().level)
    results.close()
    return found


def test_each_edit_shows_in_the_results_and_the_earlier_ones_are_kept(code, rsrn, blank_figures):
    def simulate():
        answer = rsrn("simulate", code / "sim.toml", "--trust", "--workers", 1, "--out", "o")
        assert (answer.status, "Reused" in answer.err) == (0, False)
        return set(pd.read_csv("o/results.csv").level)

    assert simulate() == {111}
    (code / "level.txt").write_text("2")
    (code / "helper_of_mine.py").write_text("OFFSET = 20")
    (code / "tools_of_mine/late.py").write_text("EXTRA = 200")
    assert simulate() == {222}

    shutil.rmtree(code)
    assert not Path("o/plugins/private.py").exists()
    assert set(engine.load_results("o-earlier", trust=True).table().level) == {111}
    assert levels(engine.load("o/simulation.toml", trust=True)) == {222}


def interrupted(code, file):
    stop = threading.Event()
    simulation = engine.load(code / "sim.toml", trust=True)
    engine.simulate(
        simulation, 1, file=file, stop=stop, on_progress=lambda done, _: done and stop.set()
    ).close()


def test_runs_are_reused_only_to_finish_what_the_same_code_began(code, tmp_path):
    def reused_and_levels():
        results = engine.simulate(engine.load(code / "sim.toml", trust=True), 1, file=file)
        found = results.reused, set(results.table().level)
        results.close()
        return found

    interrupted(code, file := tmp_path / "runs.sqlite")
    assert reused_and_levels() == (1, {111})
    assert reused_and_levels() == (0, {111})
    interrupted(code, file)
    (code / "helper_of_mine.py").write_text("OFFSET = 20")
    assert reused_and_levels() == (0, {121})


@pytest.mark.parametrize(
    ("read", "data", "padding", "workers"),
    [
        ('(HERE / "level.txt").read_text()', "code/level.txt", 2**20, 1),
        ('(HERE / ("other" + "." + "dat")).read_text()', "code/other.dat", 0, 1),
        ('np.loadtxt(str(HERE.parent / "elsewhere"))', "elsewhere", 0, 2),
    ],
    ids=["large", "computed name", "another folder, on workers"],
)
def test_an_edit_to_any_file_that_the_code_read_stops_the_reuse(
    code, tmp_path, pool, read, data, padding, workers
):
    def simulate(**options):
        simulation = engine.load(code / "sim.toml", trust=True)
        results = engine.simulate(simulation, pool if workers > 1 else 1, file=file, **options)
        found = results.reused, set(results.table().level)
        results.close()
        return found

    def finish_after(edit):
        simulate()
        with closing(sqlite3.connect(file)) as database, database:
            database.execute("DELETE FROM runs WHERE number > 0")  # as if it was interrupted
        edit()
        return simulate()

    plugin = re.sub("LEVEL = .*", "HERE = Path(__file__).parent", PLUGIN)
    (code / "mine.py").write_text(plugin.replace("LEVEL", f"float({read})"))
    data, file = tmp_path / data, tmp_path / "runs.sqlite"
    data.write_text("1" + " " * padding)
    assert finish_after(lambda: (code / "notes.txt").write_text("unread")) == (1, {111})
    assert finish_after(lambda: data.write_text("2.0" + " " * padding)) == (0, {112})


def test_runs_of_python_objects_are_never_reused(code, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(code)
    mine = importlib.import_module("mine")
    simulation, stop = engine.load(code / "sim.toml", trust=[mine.level]), threading.Event()
    file = tmp_path / "runs.sqlite"
    assert levels(simulation, file=file, stop=stop, on_run=lambda _: stop.set()) == {111}
    mine.LEVEL = 2
    assert levels(simulation, file=file) == {112}


def test_workers_run_the_code_as_it_was_read_whatever_becomes_of_its_files(code, pool):
    first = engine.load(code / "sim.toml", trust=True)
    (code / "tools_of_mine/late.py").write_text("EXTRA = 200")
    assert levels(first, pool) == levels(first) == {111}
    (code / "helper_of_mine.py").write_text("OFFSET = 20")
    second = engine.load(code / "sim.toml", trust=True)
    shutil.rmtree(code)
    assert levels(second, pool) == {221}


@pytest.mark.parametrize("can_be_pickled", [True, False])
def test_an_imported_object_is_the_same_on_workers(code, pool, monkeypatch, can_be_pickled):
    if can_be_pickled:
        (code / "mine.py").write_text(PLUGIN.replace("with LOCK:", "if True:"))
    monkeypatch.syspath_prepend(code)
    mine = importlib.import_module("mine")
    fields = {"materials": {"A": "ab"}, "settings": {"max_epochs": 2}, "plugins": [mine.level]}
    simulation = Simulation.create(**fields)
    assert levels(simulation, pool) == levels(simulation) == {111}
    if can_be_pickled:  # then an edit that was never imported has no effect either
        (code / "helper_of_mine.py").write_text("OFFSET = 20")
        os.utime(code / "helper_of_mine.py", (later := time.time() + 1, later))
        mine.LEVEL = 2
        edited = Simulation.create(**fields)
        assert levels(edited, pool) == levels(edited) == {112}
        assert edited.plugins.missing_files == ["unsaved.py"]


def test_a_worker_s_traceback_shows_the_file_and_line_of_an_object(pool):
    class Broken(engine.Method):
        name = "broken"

        def begin_phase(self):
            return 1 // 0

    simulation = Simulation.create(
        materials={"A": "ab", "B": "cd"},
        conditions={"x": {"refresh": "broken", "max_epochs": 1}},
        plugins=[Broken],
    )
    with pytest.raises(RuntimeError, match=r'test_user_code.py", line \d+, in begin_phase\n.*1 //'):
        engine.simulate(simulation, pool)


def test_an_error_while_a_helper_is_imported_names_its_line(code):
    (code / "helper_of_mine.py").write_text("\nOFFSET = 1 / 0")
    with pytest.raises(InputError, match=r"helper_of_mine.py, line 2: ZeroDivisionError"):
        engine.load(code / "sim.toml", trust=True)


def test_a_dask_worker_needs_no_shared_files_and_must_have_the_same_version(
    code, tmp_path, monkeypatch
):
    from distributed import LocalCluster

    simulation = engine.load(code / "sim.toml", trust=True)
    shutil.rmtree(code)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        options = "--nthreads", "2", "--host", "127.0.0.1", "--no-dashboard"
        with subprocess.Popen([*command, *options], cwd=tmp_path) as worker:
            try:
                with Workers(scheduler=address) as workers:
                    assert levels(simulation, workers) == {111}
                    monkeypatch.setattr(workers_module, "source_digest", lambda *_: "another")
                    with pytest.raises(InputError, match="another version of RSRN Lab"):
                        engine.simulate(simulation, workers, file=tmp_path / "runs.sqlite")
            finally:
                worker.kill()
    assert not len(engine.Results(simulation, tmp_path / "runs.sqlite"))
