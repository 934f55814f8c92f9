"""`rsrn list`, `settings` and `simulate`, as typed."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from engine import built_in_names, load
from engine.simulation.files import save_simulation

QUICK = ["--workers", 1, "--replications", 2, "--set", "max_epochs=30"]
QUICK += ["--set", "transfer_pseudopatterns=200"]


def test_list_names_every_built_in_with_its_source(rsrn):
    lines = rsrn("list").out.splitlines()
    for name in built_in_names():
        assert any(line.startswith(name) and load(name).source in line for line in lines)


def test_settings_gives_defaults_and_sources(rsrn):
    line = next(line for line in rsrn("settings").out.splitlines() if line.startswith("mastery"))
    assert "0.01" in line
    assert "our inference" in line


def test_help_imports_nothing_heavy():
    check = "import sys, simulator.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert not {"numpy", "pydantic", "PySide6", "psychopy"} & set(modules)


def briefly(simulation):
    def cut(phases):
        return [each.model_copy(update={"epochs": each.epochs and 2}) for each in phases]

    short = {"max_epochs": 30, "transfer_pseudopatterns": 200, "hidden_units": 16}
    return simulation.replace_unchecked(
        replications=2,
        phases=cut(simulation.phases),
        conditions={
            name: own
            | {key: short[key] for key in short.keys() & own.keys()}
            | {"phases": cut(own.get("phases", ()))}
            for name, own in simulation.conditions.items()
        },
        settings=simulation.settings | short,
    )


@pytest.mark.parametrize("name", built_in_names())
def test_every_built_in_runs_and_draws(rsrn, name, svg_only):
    save_simulation(briefly(load(name)), Path(f"{name}.toml"))
    answer = rsrn("simulate", f"{name}.toml", "--workers", 1, "--out", "out")
    assert answer.status == 0, answer.err
    simulation = load("out/simulation.toml")
    table = pd.read_csv("out/results.csv")
    assert table.replication.size == table.synthetic.sum()
    assert set(table.condition) == set(simulation.conditions)
    assert (table.updates > 0).all()
    assert {path.stem for path in Path("out").glob("*.svg")} == {
        *simulation.figures,
        *["sweep"] * bool(simulation.sweep),
    }


def test_the_written_simulation_reruns_exactly(rsrn, svg_only):
    rsrn("simulate", "self-refreshing", *QUICK, "--seed", 7, "--only", "refresh", "--out", "a")
    rsrn("simulate", "a/simulation.toml", "--workers", 1, "--out", "b")
    for name in "results.csv", "curves.csv":
        assert Path("a", name).read_text() == Path("b", name).read_text()
    columns = "condition,replication,material,epochs,learned,incorrect_units,rms,items_correct"
    assert Path("a/results.csv").read_text("utf-8-sig").startswith(columns)
    assert "Synthetic" in Path("a/curves.svg").read_text()


def test_earlier_results_are_never_overwritten(rsrn, blank_figures):
    rsrn("simulate", "human-task", *QUICK, "--out", "a")
    Path("a/results.csv").write_text("annotated")
    assert rsrn("simulate", "human-task", *QUICK, "--out", "a").status == 0
    other = rsrn("simulate", "human-task", *QUICK, "--seed", 2, "--out", "a")
    assert (other.status, "different simulation" in other.err) == (2, True)
    Path("a/runs.sqlite").unlink()
    assert "not empty" in rsrn("simulate", "human-task", *QUICK, "--out", "a").err
    assert Path("a/results.csv").read_text() == "annotated"


def test_own_lines_are_printed_back_and_stay_text(rsrn):
    Path("poem.txt").write_text("=1+1 [/bold] $\\x$\n@cat sat down\n")
    answer = rsrn("simulate", "poem.txt", "--workers", 1, "--out", "out")
    kept, lost = answer.out.split("Recalled")[1:]
    assert "=1+1 → [/bold] $\\x$\n" in kept
    assert "(not: [/bold] $\\x$)" in lost
    assert "@cat → sat down\n" in lost
    assert pd.read_csv("out/recall.csv").recalled[0] == "'=1+1 [/bold] $\\x$"


def test_equal_cues_are_pointed_out_before_training(rsrn, blank_figures):
    Path("poem.txt").write_text("abc\nade\n")
    err = rsrn("simulate", "poem.txt", *QUICK, "--set", "tag_units=0").err
    assert err.index("cannot be told apart") < err.index("Runs")


def test_saved_networks_go_on_where_they_stopped(rsrn, blank_figures):
    one = ["--replications", 1, "--only", "refresh", "--workers", 1]
    rsrn("simulate", "self-refreshing", *one, "--save-networks", "--out", "a")
    Path("next.toml").write_text(
        "phases = [{learn = 'C'}]\n[materials]\nC = 'uvwxyz'\nA = 'a0 a1 a2 a3 a4'\n"
    )
    start = ["--start-from", "a/networks/refresh-1.npz", "--workers", 1, "--replications", 1]
    rsrn("simulate", "next.toml", *start, "--out", "b")
    on_a = pd.read_csv("b/results.csv").query("material == 'A'").set_index("condition").rms
    assert on_a["refresh"] < 0.1 < on_a["none"]
    assert "hidden_units=50" in rsrn("simulate", "next.toml", *start, "--set", "hidden_units=9").err
    Path("lines.txt").write_text("uvw")
    assert rsrn("simulate", "lines.txt", *start).status == 0
    shutil.rmtree("a")
    rsrn("simulate", "b/simulation.toml", "--workers", 1, "--out", "c")
    assert Path("b/results.csv").read_text() == Path("c/results.csv").read_text()


def test_savings_and_lesions(rsrn, svg_only):
    options = ["--set", "savings=true", "--sweep", "lesion_units=0,0.3", "--only", "none"]
    rsrn("simulate", "self-refreshing", *options, "--replications", 1, "--workers", 1, "--out", "a")
    table = pd.read_csv("a/results.csv").set_index(["lesion_units", "material"])
    assert table.savings_share[0, "B"] == 1
    assert 0 < table.savings_share[0, "A"] < 1
    assert table.incorrect_units[0, "B"] == 0 < table.incorrect_units[0.3, "B"]
    assert table.relearning_epochs[0.3, "B"] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("self-refreshin", "Did you mean 'self-refreshing'"),
        ("missing.txt", "missing.txt: No such file"),
        ("forgetting --set learnig_rate=1", "Did you mean 'learning_rate'"),
        ("forgetting --set momentum", "KEY=VALUE"),
        ("forgetting --set momentum=fast", "momentum should be a valid number"),
        ("forgetting --set momentum=nan", "momentum should be a finite number"),
        ("forgetting --set hidden_units=1000000", "less than or equal to 2000"),
        ("forgetting --set item_units=3", "3 units cannot code 20 symbols"),
        ("forgetting --set refresh=rehearsal", "Every condition sets refresh"),
        ("self-refreshing --sweep refresh=none,rehearsal", "cannot be swept"),
        ("forgetting --only refesh", "no condition 'refesh'"),
        ("forgetting --replications 0", "replications"),
        ("forgetting --replications many", "--replications"),
        ("forgetting --workers 0", "number of workers"),
        ("forgetting --start-from gone.npz", "gone.npz: No such file"),
        (
            "forgetting"
            + "".join(
                f" --sweep {name}={','.join(map(str, range(1, 1001)))}"
                for name in ("hidden_units", "item_units", "max_epochs")
            ),
            "1,000,000,000 cells",
        ),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_gets_one_line(rsrn, arguments, message):
    answer = rsrn("simulate", *arguments.split())
    assert answer.status == 2
    assert message in answer.err
    assert answer.err.count("\n") == 1
    assert not Path("results").exists()


def test_a_script_gets_its_arguments_its_neighbours_and_its_own_traceback(rsrn, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    monkeypatch.setattr("sys.argv", [])
    Path("own").mkdir()
    Path("own/beside_the_script.py").write_text("WORD = 'found'")
    Path("own/s.py").write_text(
        "import sys, beside_the_script\nprint(beside_the_script.WORD, __name__, sys.argv[1:])\n1/0"
    )
    answer = rsrn("python", "own/s.py", "--help", "2")
    assert (answer.status, answer.out) == (1, "found __main__ ['--help', '2']\n")
    assert answer.err.count("File ") == 1
    assert answer.err.endswith("ZeroDivisionError: division by zero\n")
    assert rsrn("python", "absent.py").status == 2
