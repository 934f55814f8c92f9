"""Saving, exporting, what is remembered, the tour, and the command that opens the window."""

import csv

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from engine.history import END, Moment, load_history
from simulator.explore.tour_steps import STEPS
from simulator.plots.export import export
from simulator.plots.view import PlotView
from simulator.widgets import files, theme
from simulator.widgets.parts import Answer
from tests.window.driver import Driver, wait_until
from tests.window.test_history import assert_same


def lesion(app):
    app.show_side(app.explore.side_panel.damage).lesion_button.click()
    app.settle()


def test_a_saved_run_reopens_from_the_recent_files_and_continues_exactly(app, tmp_path):
    app.go_to(Moment.epoch(2, 5))
    lesion(app)
    assert "unsaved" in app.window.windowTitle()
    app.path = tmp_path / "work.rsrn"
    app.pick("File", "Save run")
    assert app.window.windowTitle() == "work.rsrn - RSRN Lab"
    app.go_to(END)
    ended = app.run
    app.pick("File", "Open recent", str(app.path))
    assert (app.frame.moment, len(app.frame.branches)) == (Moment.epoch(2, 5), 3)
    app.go_to(END)
    assert_same(app.run, ended)


def test_unsaved_work_is_not_lost_without_leave(app, tmp_path):
    app.press("Epoch")
    app.pick("File", "Built-in", "An SRN")
    assert app.questions == []
    lesion(app)
    for app.answer, app.path in (
        (Answer.Cancel, None),
        (Answer.Save, None),
        (Answer.Save, tmp_path / "no" / "x"),
    ):
        app.open("human-task")
        app.window.close()
        app.settle()
        assert app.window.isVisible()
        assert app.frame.simulation.name == "forgetting"
    app.path = tmp_path / "kept.rsrn"
    app.window.close()
    wait_until(app.window.isHidden)
    assert len(load_history(app.path).branches) == 2


def test_files_open_or_say_why_not_and_leave_the_run_alone(app, tmp_path):
    app.press("Epoch")
    for name in "empty.rsrn", "empty.toml", "empty.txt":
        app.path = tmp_path / name
        app.path.touch()
        app.pick("File", "Open…")
        assert name in app.explore.notice.text()
        assert app.run.updates == 10
    app.path.write_bytes("W5NGP\r\nZH5RB\r\n".encode("utf-8-sig"))
    app.pick("File", "Open…")
    assert app.frame.simulation.materials["line 1"] == (tuple("W5NGP"),)


def test_every_plot_exports_as_a_picture_and_as_data(app, tmp_path):
    app.go_to(Moment.epoch(2, 5))
    explore = app.explore
    for page in explore.reverberation, explore.attractors, explore.hidden_states, explore.learning:
        app.show(page)
    plots = {v.plot.x.label + str(bool(v.plot.heat)) + str(v.plot.square): v.plot
             for v in explore.findChildren(PlotView) if v.plot}  # fmt: skip
    assert len(plots) == 6
    for plot in plots.values():
        export(plot, tmp_path / "plot.svg")
        assert plot.title in (tmp_path / "plot.svg").read_text(encoding="utf-8")
        export(plot, tmp_path / "plot.csv")
        assert len((tmp_path / "plot.csv").read_text(encoding="utf-8").splitlines()) > 20

    for name, start in ("a.png", b"\x89PNG"), ("a.pdf", b"%PDF"):
        app.path = tmp_path / name
        app.pick("File", "Export plot", "Without", "Export picture")
        assert app.path.read_bytes().startswith(start)
    app.path = tmp_path / "a.doc"
    app.pick("File", "Export plot", "Without", "Export picture")
    assert "end a picture's name with .png" in app.explore.notice.text()
    app.path = tmp_path / "a.csv"
    app.pick("File", "Export plot", "Without", "Export data")
    with app.path.open(encoding="utf-8-sig") as file:
        last = [row for row in csv.DictReader(file) if row["material"] == "A"][-1]
    errors = app.frame.shown[1].recall.scores.incorrect_units[:10].sum()
    measured = {"material": "A", "phase": "2", "epoch": "5", "incorrect_units": str(errors)}
    assert last == measured | {"synthetic": "TRUE"}


@pytest.mark.parametrize("name", ["curves", "lesson 1.5"])
def test_the_save_dialog_adds_the_extension(qtbot, preferences, tmp_path, name):
    def type_a_name():
        dialog = QApplication.activeModalWidget()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / name))
        dialog.accept()

    qtbot.addWidget(parent := QWidget())
    QTimer.singleShot(0, type_a_name)
    assert files.to_save(parent, "Export", "a/b", files.FIGURES) == tmp_path / f"{name}.png"


@pytest.mark.parametrize("name", ["not there yet", "there"])
def test_a_folder_for_something_new_may_exist_or_not(qtbot, preferences, tmp_path, name):
    def type_a_name():
        dialog = QApplication.activeModalWidget()
        qtbot.keyClick(field := dialog.findChild(QLineEdit), Qt.Key.Key_Return)  # too early
        qtbot.keyClicks(field, f"{tmp_path / name}")
        qtbot.keyClick(field, Qt.Key.Key_Return)

    (tmp_path / "there").mkdir()
    qtbot.addWidget(parent := QWidget())
    QTimer.singleShot(0, type_a_name)
    assert files.folder(parent, "New study", may_be_new=True) == tmp_path / name


def test_the_theme_and_the_layout_are_remembered(app, monkeypatch):
    app.pick("View", "Dark")
    app.pick("View", "Learning")
    app.pick("View", "Settings")
    assert app.window.close()
    theme.apply(theme.LIGHT)
    again = Driver(monkeypatch)
    try:
        assert again.explore.tabs.currentWidget() is again.explore.learning
        assert again.explore.side_panel.isVisible()
        assert (
            again.explore.learning.sides.curves[0].canvas.grab().toImage().pixelColor(1, 1)
            == theme.DARK.card
        )
    finally:
        again.dispose()


def test_the_tour_drives_the_real_views_and_the_other_places_open(app):
    app.window.tour_button.click()
    for step in STEPS[:-2]:
        wait_until(
            lambda scene=step.scene: app.playback.is_answered and app.frame.moment >= scene.start
        )
        assert app.window.tour.text.text() == step.text
        assert getattr(app.explore, step.scene.page).isVisible()
        wait_until(app.window.tour.ring.isVisible)
        target = step.subject(app.explore)
        assert app.window.tour.ring.target is target and target.isVisible()
        shown = app.frame.simulation.name, app.frame.selected.name
        assert shown == (step.scene.simulation, step.scene.branch)
        app.window.tour.next_button.click()
    for _ in STEPS[-2:]:
        assert app.window.tour.ring.isVisible()
        app.window.tour.next_button.click()
    assert app.window.tour.isHidden() and app.window.tour.ring.isHidden()
    assert app.window.loaders["Analysis"].view is None  # which would have been a wait
    app.window.visit("Lab")
    assert app.window.windowTitle() == "Lab - RSRN Lab"
    assert not app.menu_entry("Run", "Play").isEnabled()


def test_without_a_display_one_line_points_to_the_commands(rsrn, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    for name in "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM":
        monkeypatch.delenv(name, raising=False)
    answer = rsrn()
    assert (answer.status, answer.err.count("\n")) == (2, 1)
    assert "rsrn --help" in answer.err
