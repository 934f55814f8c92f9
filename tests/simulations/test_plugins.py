"""The manual's own method and measure, wherever the built-in ones work."""

import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import analysis
import engine
from engine import InputError, Run, Simulation
from tests.manual import write_files

TWO = {"A": "abc", "B": "def"}


@pytest.fixture
def echoes(rsrn):
    write_files("your-own-method.md")
    with Path("echoes.py").open("a") as file:
        file.write("\nopen('has run', 'w').close()\n")
    return Path("echoes.toml")


def with_method(**members):
    method = type("Mine", (engine.Method,), {"name": "mine", **members})
    settings = {"refresh": "mine", "max_epochs": 3}
    return Simulation.create(materials=TWO, settings=settings, plugins=[method]).only("refresh")


def test_they_give_one_table_on_any_number_of_workers_and_from_python(echoes, rsrn, svg_only):
    for workers in 1, 2:
        assert (
            rsrn("simulate", echoes, "--trust", "--workers", workers, "--out", workers).status == 0
        )
    table = pd.read_csv("1/results.csv")
    pd.testing.assert_frame_equal(pd.read_csv("2/results.csv"), table)
    own = table.query("condition == 'echoes' and material == 'A'")
    assert (own.rms < 0.1).all()
    assert (own.certainty > 0.9).all()
    assert set(own.stored_values) == {200 * 400}

    names = runpy.run_path("echoes.py")
    simulation = engine.load(echoes, trust=[names["Echoes"], names["certainty"]])
    pd.testing.assert_frame_equal(engine.simulate(simulation, 2).table(), table, check_dtype=False)


def test_no_file_runs_code_unasked(echoes, rsrn, blank_figures):
    rsrn("simulate", echoes, "--trust", "--workers", 1, "--out", "out")
    engine.save_run(Run(engine.load(echoes, trust=True)), "saved.run")
    Path("has run").unlink()

    refused = rsrn("simulate", "out/simulation.toml")
    assert (refused.status, "--trust" in refused.err) == (2, True)
    for open_it, what in (
        (engine.load, echoes),
        (engine.load_results, "out"),
        (engine.load_run, "saved.run"),
    ):
        with pytest.raises(InputError, match=r"echoes\.py, which can do anything"):
            open_it(what)
    assert not Path("has run").exists()


def test_a_saved_run_keeps_the_method_s_memory(echoes):
    run = Run(engine.load(echoes, trust=True))
    run.finish_stage()
    run.advance(100)
    engine.save_run(run, "saved.run")
    again = engine.load_run("saved.run", trust=True)
    assert np.array_equal(*(each.finish().networks[0].weights().output for each in (run, again)))


def test_a_method_s_own_training_is_counted():
    def before_epoch(self):
        self.net_1.train(*self.new())

    trained, plain = (
        Run(each).finish() for each in (with_method(before_epoch=before_epoch), with_method())
    )
    assert trained.cost.updates == plain.cost.updates + 3 * 2


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda self: (np.zeros((2, 100)), np.zeros((2, 250))), r"inputs .* shape \(count, 150\)"),
        (lambda self: (np.zeros((2, 150)), np.zeros((3, 250))), r"targets .* shape \(2, 250\)"),
        (lambda self: (np.zeros((2, 150)), np.full((2, 250), 7)), "from 0 to 1"),
        (lambda self: (np.full((2, 150), np.nan), np.zeros((2, 250))), "must be finite"),
        (lambda self: self.net_1.train([["a"]], [[0]]), "real numbers"),
        (lambda self: self.net_1.set_weights(np.zeros((3, 3)), 0), r"shape \(151, 50\)"),
        (lambda self: np.zeros((2, 150)), "returns .inputs, targets. or None"),
        (lambda self: setattr(self, "kept", 1), "Keep arrays in self.memory"),
        (lambda self: self.memory.update(kept=[1]), "must be an array"),
    ],
)
def test_a_mistake_in_a_method_is_named(act, message):
    with pytest.raises(InputError, match=message):
        engine.simulate(with_method(before_epoch=act), workers=1)


def test_a_programming_error_keeps_its_traceback(echoes, rsrn):
    Path("echoes.py").write_text(Path("echoes.py").read_text().replace("size=10", "size=1 // 0"))
    answer = rsrn("simulate", echoes, "--trust", "--workers", 2)
    assert answer.status == 1
    assert re.search(r"echoes.py\", line \d+, in before_epoch\n.*size=1 // 0", answer.err)


def test_a_measure_of_the_wrong_shape_is_named():
    @engine.measure
    def everything(responses):
        return responses.recalled

    with pytest.raises(InputError, match=r"Measure everything must return .* shape \(4,\)"):
        Run(Simulation.create(materials=TWO, plugins=[everything]))


def test_results_of_code_without_a_file_say_what_they_need(tmp_path, blank_figures):
    simulation = with_method(__module__="__main__", size=engine.Setting(1, "Unused."))
    analysis.write(engine.simulate(simulation.replace(replications=1), workers=1), tmp_path)
    with pytest.raises(InputError, match="as in a notebook"):
        engine.load_results(tmp_path, trust=True)
    assert len(engine.load_results(tmp_path, trust=simulation.plugins.parts)) == 1


def test_results_open_again_whatever_the_default_of_a_setting(tmp_path):
    simulation = with_method(bias=engine.Setting(-0.5, "Negative.")).replace(figures=[])
    analysis.write(engine.simulate(simulation.replace(replications=1), workers=1), tmp_path)
    again = engine.load_results(tmp_path, trust=simulation.plugins.parts)
    assert again.simulation.settings["bias"] == -0.5
    with pytest.raises(InputError, match="default 0, but allows only 1 to 9"):
        engine.Setting(0, "Too low.", minimum=1, maximum=9)
    with pytest.raises(InputError, match="default 'c', but allows only a, b"):
        engine.Setting("c", "Not a choice.", choices=["a", "b"])


def test_a_misspelled_hook_and_a_missing_name_are_named(echoes):
    with pytest.raises(InputError, match="Name it before_epoch"):
        with_method(before_epochs=lambda self: None)
    code = Path("echoes.py")
    code.write_text(code.read_text("utf-8").replace('name = "echoes"', ""), "utf-8")
    with pytest.raises(InputError, match="Echoes needs a name"):
        engine.load(echoes, trust=True)


def test_a_method_that_replays_the_true_items_is_charged_as_rehearsal_is():
    def stored(**hooks):
        return Run(with_method(**hooks)).finish().cost.stored_values

    rehearsal = Simulation.create(materials=TWO, settings={"refresh": "rehearsal", "max_epochs": 3})
    assert Run(rehearsal).finish().cost.stored_values == 300
    assert stored(before_epoch=lambda self: self.earlier()) == 300
    assert stored(before_epoch=lambda self: self.just_learned()) == 300
    assert stored(begin_phase=lambda self: self.just_learned() and None) == 0


def test_a_setting_may_have_the_name_of_anything_that_the_method_does_not_use():
    simulation = with_method(
        patterns=engine.Setting(2, "Rehearsed in each epoch."),
        before_epoch=lambda self: tuple(part[: self.patterns] for part in self.earlier()),
    )
    assert Run(simulation.with_settings(patterns=1)).finish().progress[1].interleaved == 3


def test_the_settings_of_a_plugin_are_listed_once_it_is_trusted(echoes, rsrn):
    assert rsrn("settings", "echoes.py").status == 2
    assert "Answers to noise" not in rsrn("settings").out
    for file in "echoes.py", echoes:
        assert re.search(r"^echoes +200", rsrn("settings", file, "--trust").out, re.MULTILINE)


def test_built_in_methods_use_only_the_public_interface():
    for file in (Path(engine.__file__).parent / "methods").glob("*.py"):
        if file.name != "method.py":
            assert not re.search(r"_trainer|\.padded|kernels", file.read_text("utf-8")), file


def test_storage_counts_what_a_method_kept_only_until_its_first_epoch():
    simulation = with_method(
        begin_phase=lambda self: self.memory.update(sample=np.zeros(777)),
        before_epoch=lambda self: self.memory.clear(),
    )
    assert Run(simulation).finish().cost.stored_values == 777
