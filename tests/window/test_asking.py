"""Asking a question without a terminal: the simulation's form, and sweeps."""

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

import analysis
import engine
from engine.history import END, History
from simulator.explore.charts.sweep import SweepChart, SweepView
from simulator.explore.editor import SimulationEditor
from simulator.plots.export import as_figure
from simulator.widgets.parts import Answer
from tests.window.driver import wait_until
from tests.window.test_history import assert_same, small


@pytest.fixture
def quick(opened):
    opened.document.replace(lambda _: History(small(max_epochs=400, learning_rate=0.2)))
    opened.settle()
    return opened


def labelled(plot):
    return {points.label: points for points in plot.points if points.label}


def test_the_plot_has_the_means_of_the_results_and_marks_runs_that_never_learned():
    simulation = small(max_epochs=400, learning_rate=0.2, mastery=0.1).replace(replications=3)
    results = engine.simulate(simulation.with_sweep(hidden_units=[12, 1]), 1)
    runs = list(results.rows_by_run())
    view = SweepView.of(results.simulation, runs, {"measure": "rms", "held": {"material": "B"}})
    plot = SweepChart(results.simulation, runs, view).plot
    assert (plot.title, [text for _, text in plot.x.ticks]) == ("RMS error: B", ["1", "12"])
    means = analysis.means(results).query("measure == 'rms' and material == 'B'")
    for condition, name in ("refresh", "With refreshing"), ("none", "Without refreshing"):
        wanted = means[means.condition == condition].sort_values("hidden_units")
        drawn = labelled(plot)[name]
        np.testing.assert_allclose(
            [drawn.y, drawn.low, drawn.high], wanted[["mean", "low", "high"]].T
        )
    assert labelled(plot)["never learned (6)"].x.round().tolist() == [0] * 6
    assert as_figure(plot).get_supxlabel().endswith("95% intervals. Runs in each mean: 3.")


def test_a_sweep_is_replotted_by_choice_and_a_click_opens_that_very_run(quick):
    page = quick.replicate(2, "Error allowed in earlier phases", "0,1; 0,05")
    results = page.replications.results
    assert (results.simulation.sweep, len(results)) == ({"mastery": (0.1, 0.05)}, 8)
    assert page.plot.height() > 0.7 * page.height()
    quick.choose(page.measure, "RMS error")
    quick.choose(page.axis, "Condition")
    quick.choose(page.lines, "Material")
    quick.choose(page.held["mastery"], "Error allowed in earlier phases 0.1")
    assert list(labelled(page.plot.plot))[:2] == ["A", "B"]

    dot = next(dot for dot in page.chart.dots[::-1] if dot.row["material"] == "A")
    page.plot.clicked.emit(dot.x, dot.y)
    wait_until(lambda: quick.explore.networks.isVisible() and quick.frame.moving)
    quick.go_to(END)
    assert_same(quick.run, engine.Run(results.simulation, "none", 2, {"mastery": 0.1}).finish())
    assert quick.run.recall().scores.over(slice(3), "rms") == pytest.approx(dot.y)
    assert page.replications.results is results and not quick.questions


def test_a_plot_at_the_ceiling_says_so_and_tables_name_conditions_as_the_window_does(quick):
    page = quick.replicate(2)
    quick.choose(page.measure, "Learned")
    assert {dot.y for dot in page.chart.dots} == {1}
    assert "All score the same" in page.status.text()
    quick.choose(page.measure, "RMS error")
    assert "95% intervals" in page.status.text()
    headings, rows = page.report.tables["Table: each material"]
    assert rows[0][headings.index("Condition")] == "With refreshing"


def test_replications_are_guarded_saved_with_the_run_and_belong_to_it(quick, tmp_path):
    page = quick.replicate(2, "Momentum", "0.2 0.5")
    quick.choose(page.measure, "Epochs")
    means, quick.answer = list(page.plot.plot.rows()), Answer.Cancel
    page.run()
    quick.window.close()
    quick.settle()
    assert quick.window.isVisible()
    assert quick.questions == ["Save the replications first?"] * 2

    quick.answer, quick.path = Answer.Save, tmp_path / "all.rsrn"
    quick.open("letters")
    assert (page.chart, page.empty.isVisible(), page.sweeps[0].read()) == (None, True, {})
    assert "Open recent" in page.empty.text()
    quick.pick("File", "Open…")
    wait_until(lambda: page.report and page.chart)
    assert list(page.plot.plot.rows()) == means
    assert page.sweeps[0].read() == {"momentum": ["0.2", "0.5"]}
    quick.choose(page.shown, "Table: each material")
    assert len(page.table.rows) == 8
    quick.choose(page.shown, "Figure: sweep")
    assert page.figure.image.height() > 0.7 * page.figure.height()

    quick.path = tmp_path / "results"
    page.save_button.click()
    wait_until(lambda: not page.is_busy)
    page.save_button.click()
    wait_until(lambda: "nothing is overwritten" in quick.explore.notice.text())
    quick.open("letters")
    quick.pick("File", "Open a folder of results")
    wait_until(lambda: page.chart)
    assert page.chart.count == 8


def test_the_plot_grows_while_runs_arrive_and_stopping_keeps_them(quick):
    page = quick.show(quick.explore.replications)
    page.cores.setValue(1)
    page.count.setValue(50_000)
    page.run_button.click()
    wait_until(lambda: page.chart)
    first = page.chart.count
    wait_until(lambda: page.chart.count > first)
    assert page.replications.is_running and page.plot.isVisible()
    page.cancel_button.click()
    wait_until(lambda: page.replications.results is not None)
    assert first < len(page.replications.results) < 100_000
    assert "of 100,000 runs" in page.status.text()


def test_a_simulation_is_built_in_the_form_and_saved_as_an_ordinary_file(opened, qtbot, tmp_path):
    opened.pick("File", "Build a simulation")
    editor = QApplication.activeModalWidget()
    first, _ = editor.materials.rows
    first.name.setText("B")
    editor.use_button.click()
    assert editor.verdict.text() == "Two materials are called B. Rename one."
    first.name.setText("old, <b>")
    editor.materials.add_button.click()
    editor.materials.rows[-1].text.setPlainText("do re mi\nXYZ")
    editor.phases.add_button.click()
    editor.phases.rows[-1].end.setCurrentText("for")
    editor.phases.rows[-1].epochs.setValue(7)
    editor.phases.rows[-1].refreshing.click()
    editor.phases.move_up(editor.phases.rows[-1])
    conditions = editor.conditions
    conditions.form.fields["hidden_units"].editor.setValue(20)
    conditions.add_button.click()
    conditions.name.selectAll()
    qtbot.keyClicks(conditions.name, "few")
    conditions.form.fields["pseudopatterns"].editor.setValue(2)

    opened.answer = Answer.Cancel
    editor.reject()
    assert editor.isVisible() and "the simulation" in opened.questions[-1]
    opened.path = tmp_path / "mine.toml"
    editor.save_button.click()
    editor.use_button.click()
    opened.settle()
    for made in engine.load(opened.path), opened.frame.simulation:
        assert made.materials["list 3"] == (("do", "re", "mi"), ("X", "Y", "Z"))
        assert [(phase.learn, phase.epochs, phase.refreshing) for phase in made.phases] == [
            (("old, <b>",), None, True),
            (("list 3",), 7, False),
            (("B",), None, True),
        ]
        assert list(made.conditions) == ["refresh", "none", "few"]
        assert made.settings_for("few").changed() == {"hidden_units": 20, "pseudopatterns": 2}


def test_the_form_keeps_what_it_does_not_show_and_codes_new_letters(opened):
    for name in "amnesia", "sleep", "grammar-transfer", "compression", "similarity":
        opened.open(name)
        opened.pick("File", "Edit this simulation")
        QApplication.activeModalWidget().use_button.click()
        opened.settle()
        assert opened.frame.simulation.as_fields() == engine.load(name).as_fields()
    opened.open("letters")
    opened.pick("File", "Edit this simulation")
    editor = QApplication.activeModalWidget()
    editor.materials.rows[1].text.setPlainText("r2d2")
    editor.use_button.click()
    assert "'2' has no shape" in editor.verdict.text()
    editor.materials.rows[1].text.setPlainText("quiz")
    editor.use_button.click()
    opened.settle()
    assert sorted(opened.run.materials.answers) == sorted("MEORYQUIZ")
    assert opened.frame.simulation.name == "letters-edited" and opened.document.is_unsaved


def test_closing_the_form_and_choosing_to_save_writes_the_file_and_closes_it(
    qtbot, monkeypatch, tmp_path
):
    monkeypatch.setattr(QMessageBox, "exec", lambda box: Answer.Save)
    monkeypatch.setattr("simulator.widgets.files.to_save", lambda *_: tmp_path / "mine.toml")
    qtbot.addWidget(window := QWidget())
    editor = SimulationEditor(window, engine.Simulation.create(name="x", materials={"A": "a b c"}))
    editor.open()
    editor.materials.rows[0].text.setPlainText("do re mi")
    editor.reject()
    assert engine.load(tmp_path / "mine.toml").materials["A"] == (("do", "re", "mi"),)
    assert not editor.isVisible()
