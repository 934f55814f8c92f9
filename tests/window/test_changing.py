"""Branches, sliders, settings and the user's own sequences."""

import csv

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QApplication

from engine import Run, Settings
from engine.history import END, Moment
from simulator.widgets.parts import Answer
from simulator.widgets.settings_form import SettingsForm
from tests.window.driver import assert_the_controls_show_the_run, wait_until
from tests.window.test_history import assert_same


def errors_on_a(snapshot):
    return snapshot.recall.scores.incorrect_units[:10].sum()


def test_a_cut_pathway_makes_a_branch_that_the_command_reproduces(
    app, rsrn, tmp_path, blank_figures
):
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


def shown(app, name):
    return [getattr(side.run.settings, name) for side in app.frame.shown]


def test_an_entered_setting_acts_on_what_is_then_played(opened, qtbot):
    opened.document.learn_words(["cat", "dog"])
    opened.go_to(END)
    opened.go_to(Moment.epoch(2, 2))
    editor = (
        opened.show_side(opened.explore.side_panel.settings).form.fields["pseudopatterns"].editor
    )
    editor.selectAll()
    qtbot.keyClicks(editor, "0\r")
    opened.settle()
    assert_the_controls_show_the_run(opened)
    opened.go_to(END)
    assert shown(opened, "pseudopatterns") == [0, 10]
    assert [side.recall.scores.items_correct[:2].all() for side in opened.frame.shown] == [
        False,
        True,
    ]


def test_a_number_that_is_typed_without_enter_acts_when_play_is_clicked(opened, qtbot):
    opened.go_to(Moment.epoch(2, 2))
    opened.window.activateWindow()
    wait_until(opened.window.isActiveWindow)
    editor = opened.show_side(opened.explore.side_panel.settings).form.fields["hidden_units"].editor
    editor.setFocus()
    editor.selectAll()
    qtbot.keyClicks(editor, "40")
    play, window = opened.explore.transport.buttons["Play"], opened.window
    middle = play.mapTo(window, play.rect().center())
    qtbot.mouseClick(window.windowHandle(), Qt.MouseButton.LeftButton, pos=middle)
    wait_until(lambda: opened.frame.moment > Moment.epoch(2, 2), 30)
    assert shown(opened, "hidden_units") == [40, 50]


def test_a_slider_remakes_one_branch_from_the_same_point_and_catches_up(app):
    app.go_to(then := Moment.epoch(2, 20))
    app.slide("pseudopatterns", 3)
    app.go_to(END)
    for value in 1, 0:
        app.slide("pseudopatterns", value)
        assert app.frame.branches == ["refresh", "none", f"Pseudopatterns {value}"]
        assert (app.frame.selected.fork, app.frame.finished) == (then, True)
    direct = Run(app.frame.simulation, "refresh")
    direct.finish_stage(), direct.finish_stage(), direct.finish_stage(epochs=20)
    direct.change(pseudopatterns=0)
    assert_same(app.run, direct.finish())
    app.go_to(Moment.epoch(2, 5))  # before the change, where the slider has the old value again
    assert app.explore.knobs.knobs["pseudopatterns"].value == 10


def test_a_size_starts_afresh_beside_the_original_and_a_branch_can_be_removed(app):
    app.go_to(then := Moment.epoch(1, 30))
    app.slide("hidden_units", 20)
    assert shown(app, "hidden_units") == [20, 50]
    assert [side.moment for side in app.frame.shown] == [then, then]
    for index in range(app.explore.tabs.count()):
        app.show(app.explore.tabs.widget(index))
        app.window.grab()
    app.answer = Answer.Yes
    app.pick("Run", "Remove this branch")
    assert app.frame.branches == ["refresh", "none"]
    assert_the_controls_show_the_run(app)
    app.show_side(app.explore.side_panel.settings).seed.setValue(7)
    app.settle()
    assert (app.run.updates, app.frame.simulation.seed) == (0, 7)


def test_a_branch_that_starts_afresh_says_that_it_lacks_the_lesion(app):
    app.go_to(Moment.epoch(1, 5))
    app.show_side(app.explore.side_panel.damage).lesion_button.click()
    app.press("Epoch")
    app.slide("learning_rate", 0.02)
    assert not app.explore.notice.isVisible()
    app.slide("hidden_units", 20)
    assert app.explore.notice.isVisible() and "lacks the lesion" in app.explore.notice.text()


def test_settings_are_searched_in_plain_words_and_show_only_where_they_act(app):
    tab = app.show_side(app.explore.side_panel.settings)

    def offered(search):
        tab.search.setText(search)
        return [name for name, field in tab.form.fields.items() if field.editor.isVisible()]

    assert offered("giving up") == ["max_epochs"]
    assert offered("length of a burst") == []
    assert "Without effect" in tab.advice.text()
    app.enter("interleaving", "insert")
    assert offered("length of a burst") == ["burst"]
    app.choose(app.explore.branches.selected, "Without refreshing")
    assert not {"pseudopatterns", "transfer", "buffer"} & set(offered(""))
    assert [knob.isEnabled() for knob in app.explore.knobs.knobs.values()] == [
        False,
        False,
        True,
        True,
    ]


def test_impossible_settings_are_put_back_and_divergence_is_reported(app):
    geometry = app.explore.tabs.geometry().top(), app.explore.tabs.mapTo(app.window, QPoint())
    app.enter("tag_units", 500)
    assert "tag_units must be less" in app.explore.notice.text()
    assert geometry == (
        app.explore.tabs.geometry().top(),
        app.explore.tabs.mapTo(app.window, QPoint()),
    )
    assert_the_controls_show_the_run(app)
    app.enter("learning_rate", 10)
    app.enter("momentum", 0.99)
    app.go_to(END)
    assert "diverged" in app.explore.narration.text()
    assert "diverged" in app.explore.networks.sides.curves[1].plot.title


def test_the_form_holds_every_default_and_takes_a_decimal_comma(qtbot):
    qtbot.addWidget(form := SettingsForm())
    assert form.values() == Settings().as_dict()
    editor = form.fields["momentum"].editor
    editor.selectAll()
    qtbot.keyClicks(editor, "0,25\r")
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
