"""Branches, settings, the user's own sequences and replications."""

import csv

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from engine import Settings
from engine.history import END, Moment
from simulator.widgets.parts import Answer
from simulator.widgets.settings_form import SettingsForm
from tests.window.driver import wait_until


def errors_on_a(snapshot):
    return snapshot.recall.scores.incorrect_units[:10].sum()


def test_a_cut_pathway_makes_a_branch_that_the_command_reproduces(app, rsrn, tmp_path):
    app.go_to(Moment.epoch(2, 20))
    cut = list(app.show_side(app.explore.side_panel.damage).pathways.values())[1]
    cut.click()
    app.go_to(END)
    assert [each.title for each in app.frame.shown] == ["Refreshing cut", "With refreshing"]
    assert errors_on_a(app.frame.shown[0]) > 200 > 20 > errors_on_a(app.frame.shown[1])
    assert cut.text().startswith("Restore")

    app.path = tmp_path / "by-hand.toml"
    app.pick("File", "Export as a simulation")
    assert rsrn("simulate", app.path, "--workers", 1, "--out", "out").status == 0
    with (tmp_path / "out" / "results.csv").open(encoding="utf-8-sig") as file:
        rows = {row["condition"]: row for row in csv.DictReader(file) if row["material"] == "A"}
    for snapshot in app.frame.shown:
        assert int(rows[snapshot.name]["incorrect_units"]) == errors_on_a(snapshot)


def test_settings_branch_or_start_again_and_a_branch_can_be_removed(app):
    app.press("Epoch")
    tab = app.show_side(app.explore.side_panel.settings)
    tab.form.fields["learning_rate"].editor.setValue(0.05)
    tab.branch_button.click()
    app.settle()
    assert [each.run.settings.learning_rate for each in app.frame.shown] == [0.05, 0.01]
    app.answer = Answer.Yes
    app.pick("Run", "Remove this branch")
    assert app.frame.branches == ["refresh", "none"]

    tab.form.fields["hidden_units"].editor.setValue(30)
    tab.seed.setValue(7)
    assert not tab.branch_button.isEnabled()
    tab.restart_button.click()
    app.settle()
    assert [each.run.settings.hidden_units for each in app.frame.shown] == [30, 30]
    assert (app.run.updates, app.frame.simulation.seed) == (0, 7)


def test_impossible_settings_and_divergence_are_reported(app):
    tab = app.show_side(app.explore.side_panel.settings)
    tab.form.fields["tag_units"].editor.setValue(500)
    tab.restart_button.click()
    app.settle()
    assert "tag_units must be less" in app.explore.notice.text()
    tab.form.fields["tag_units"].reset.click()
    tab.form.fields["learning_rate"].editor.setValue(10)
    tab.form.fields["momentum"].editor.setValue(0.99)
    tab.branch_button.click()
    app.go_to(END)
    assert "diverged" in app.explore.narration.text()
    assert "diverged" in app.explore.networks.sides.curves[1].plot.title


def test_the_form_holds_every_default_and_takes_a_decimal_comma(qtbot):
    qtbot.addWidget(form := SettingsForm())
    assert form.values() == Settings().as_dict()
    editor = form.fields["momentum"].editor
    editor.selectAll()
    qtbot.keyClicks(editor, "0,25")
    assert form.values()["momentum"] == 0.25
    form.fields["momentum"].reset.click()
    assert form.values() == Settings().as_dict()


def test_typed_sequences_are_checked_and_stay_plain_text(app):
    verdicts = []

    def fill_in():
        dialog = QApplication.activeModalWidget()
        for text in "one", "do re mi\nalone", "<b>do</b> $re mi\nfa sol la":
            dialog.text.setPlainText("x" if text == "one" else text)
            dialog.accept()
            verdicts.append(dialog.verdict.text())

    QTimer.singleShot(0, fill_in)
    app.pick("File", "Your own sequences")
    assert [each[:6] for each in verdicts] == ["Line 1", "Line 2", "Sequen"]
    app.go_to(Moment.epoch(2))
    assert app.frame.selected.recall.sequences("line 1") == [["<b>do</b>", "$re", "mi"]]
    assert app.document.is_unsaved


@pytest.fixture
def replications(app):
    page = app.show(app.explore.replications)
    page.cores.setValue(1)
    return page


def test_a_sweep_runs_and_its_results_are_guarded_until_saved(app, replications, tmp_path):
    replications.count.setValue(2)
    replications.sweeps[0].setting.setCurrentText("mastery")
    replications.sweeps[0].values.setText("0,1; 0,05")
    replications.run_button.click()
    wait_until(lambda: replications.figure.image)
    assert replications.report.results.simulation.sweep == {"mastery": (0.1, 0.05)}
    assert (len(replications.report.results), replications.table.rowCount()) == (8, 8)

    app.answer = Answer.Cancel
    assert not app.window.close()
    app.path = tmp_path / "results"
    replications.save_button.click()
    wait_until(lambda: not replications.is_busy)
    assert (app.path / "results.csv").exists()
    replications.save_button.click()
    wait_until(lambda: "nothing is overwritten" in app.explore.notice.text())
    assert app.window.close()


def test_cancelling_keeps_the_runs_that_were_finished(app, replications):
    replications.count.setValue(5000)
    replications.run_button.click()
    wait_until(lambda: replications.progress.value() >= 2)
    replications.cancel_button.click()
    wait_until(lambda: replications.report)
    assert 2 <= len(replications.report.results) < 10_000
    assert "of 10,000 runs" in replications.status.text()
