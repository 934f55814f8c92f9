"""A file gives the simulation that its writer meant, or is refused with the cause."""

from pathlib import Path

import pandas as pd
import pytest

import analysis
import engine
from engine import InputError, Run, Simulation

MATERIAL = Path(__file__).parents[1] / "samples" / "material"
TWO = {"A": "abc", "B": "def"}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("list-of-symbols.toml", 'Write "do re mi" for one sequence .* or ."d o", "r e", "m i"'),
        ("file-as-material.toml", "'patterns.csv' is the name of a file"),
        ("wordpairs.csv", "line 1 looks like a header"),
        ("hash2.txt", "Line 1 starts with '#'"),
        ("unused-settings.toml", "Condition buffer 2 ignores pseudopatterns"),
    ],
)
def test_a_doubtful_file_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        engine.load(MATERIAL / name)


def test_cells_are_symbols_and_a_header_is_not():
    assert engine.load(MATERIAL / "idcol.csv").materials == {
        "A": (("do", "re", "mi"),),
        "B": (("fa", "sol", "la"),),
    }
    assert engine.load(MATERIAL / "title.txt").materials["line 1"][0][:2] == ("the", "river")
    cities = engine.load(MATERIAL / "cities.csv").materials
    assert cities["line 1"] == (("New York", "Los Angeles", "Paris"),)
    assert Simulation.create(materials={"A": "fa,sol,la"}).materials["A"] == (("fa", "sol", "la"),)


def test_test_rows_are_never_learned_and_unused_columns_are_named(tmp_path):
    header, *rows = (MATERIAL / "split-column.csv").read_text().splitlines()
    (path := tmp_path / "mine.csv").write_text("\n".join([f"{header},notes", *rows]))
    simulation = engine.load(path).with_settings(max_epochs=5, transfer_pseudopatterns=5)
    run, learned = Run(simulation), set()
    while not run.finished:
        run.advance(1)
        learned.add(run.trainer.last_update.association)
    assert {run.materials.associations[at].material for at in learned - {None}} == {
        "first",
        "second",
    }
    assert "first (test)" in run.materials.rows
    assert "Columns not used: notes" in simulation.description


def test_the_advice_on_equal_vectors_can_be_followed():
    (advice,) = engine.load(MATERIAL / "abac.csv").warnings()
    assert "Add an input column" in advice
    assert "tag_units" not in advice


def test_a_phase_with_epochs_and_nothing_to_learn_is_sleep():
    asleep = Run(engine.load(MATERIAL / "sleep.toml")).finish().progress[2]
    assert (asleep.epochs, asleep.interleaved) == (200, 2000)


def test_figures_of_spaced_learning_show_every_sitting(rsrn, svg_only):
    rsrn("simulate", MATERIAL / "spaced.toml", "--workers", 1, "--replications", 1, "--out", "a")
    assert set(pd.read_csv("a/results.csv").query("material == 'B'").epochs) == {240}
    assert "in a row" not in Path("a/retention.svg").read_text()
    lines = analysis.draw(engine.load_results("a"))["curves"].axes[0].lines
    assert {line.get_xdata().max() for line in lines} == {240}


def test_conditions_that_differ_by_a_sign_keep_their_own_networks(rsrn, blank_figures):
    rsrn("simulate", MATERIAL / "plus-minus.toml", "--workers", 1, "--save-networks", "--out", "a")
    assert len({path.read_bytes() for path in Path("a/networks").iterdir()}) == 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"changes": [{"phase": 9, "settings": {"momentum": 0}}]}, "ends with phase 2"),
        ({"codes": {"do": [1] * 100}}, "no material has that symbol"),
        (
            {"settings": {"buffer": 3}},
            "No condition uses buffer: it acts only if refresh is replay",
        ),
        ({"settings": {"burst": 3}}, "only if interleaving is insert or replace"),
        ({"settings": {"transfer": "copy", "transfer_pseudopatterns": 5}}, "transfer_pseudopatt"),
        ({"settings": {"refresh": "recollections"}, "sweep": {"reverberations": [0, 5]}}, "reverb"),
        (
            {"settings": {"refresh": "recollections"}, "sweep": {"pseudopatterns": [1, 9]}},
            "pseudop",
        ),
        ({"settings": {"network": "srn", "reverberations": 2}}, "only if network is rsrn or rfn"),
        ({"phases": [{"epochs": 5}]}, "nothing is known yet"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_no_run_would_honour_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        Simulation.create(materials=TWO, **fields)


def test_a_setting_that_one_condition_uses_is_accepted(rsrn, blank_figures):
    options = ["--set", "max_epochs=5", "--workers", 1, "--replications", 1]
    assert rsrn("simulate", "self-refreshing", "--set", "pseudopatterns=3", *options).status == 0
    refused = rsrn("simulate", "self-refreshing", "--only", "none", "--set", "pseudopatterns=3")
    assert (refused.status, "ignores pseudopatterns" in refused.err) == (2, True)
