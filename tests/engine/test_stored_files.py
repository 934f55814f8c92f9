"""What the second release stored, all of it as format 1, opens and goes on as it did then."""

from pathlib import Path

import pandas as pd
import pytest

import engine
from engine.history import END, load_history

STORED = Path(__file__).parents[1] / "samples" / "second-release"
TABLE = pd.read_csv(STORED / "results" / "results.csv").set_index(["condition", "material"])


def rms_of_a(run):
    return run.recall().scores.over(run.materials.rows["A"], "rms")


@pytest.mark.parametrize("condition", ["refresh", "ewc", "replay"])
def test_a_run_saved_in_mid_lesson_ends_as_it_did(condition):
    run = engine.load_run(STORED / f"run-{condition}.npz").finish()
    then = TABLE.loc[condition, "A"]
    assert rms_of_a(run) == pytest.approx(then.rms, abs=1e-4)
    assert run.cost == (then.updates, then.forward_passes, then.stored_values)


def test_results_open_and_their_simulation_gives_them_again():
    stored = engine.load_results(STORED / "results")
    for results in stored, engine.simulate(stored.simulation, workers=1):
        table = results.table().set_index(["condition", "material"])
        pd.testing.assert_frame_equal(table, TABLE, check_dtype=False, atol=1e-4)


def test_a_history_keeps_its_branches():
    history = load_history(STORED / "history.rsrn")
    history.go_to(END)
    original, weak = history.branches
    assert (weak.name, weak.run.settings.ewc_strength) == ("weak", 1)
    assert rms_of_a(original.run) == pytest.approx(TABLE.rms["ewc", "A"], abs=1e-4)


def test_saved_networks_start_a_run_that_knows_what_they_did():
    (networks,) = (STORED / "results" / "networks").iterdir()
    simulation = engine.load(STORED / "results" / "simulation.toml").only("refresh")
    run = engine.Run(simulation.replace(start_from=networks))
    assert rms_of_a(run) == pytest.approx(TABLE.rms["ewc", "A"], abs=1e-4)
