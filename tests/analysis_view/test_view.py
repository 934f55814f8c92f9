import multiprocessing
import threading
from pathlib import Path

import pytest
from PySide6.QtCore import Qt

from human_exp import Study
from simulator.analysis_view import view as view_module
from simulator.analysis_view.view import AnalysisView
from simulator.widgets import parts
from simulator.widgets.import_dialog import ImportDialog
from simulator.widgets.parts import Answer
from tests.analysis.made_up import trials
from tests.analysis.stories import stories
from tests.figures import line, points
from tests.human_exp.people import SHORT, sit
from tests.manual import write_files

SAMPLE = Path(__file__).parents[1] / "samples" / "scores.csv"
PATIENCE = 120_000


def new_view(qtbot, workers):
    view = AnalysisView(workers)
    qtbot.addWidget(view)
    view.resize(1366, 660)
    view.show()
    view.controls.networks.setValue(2)
    view.controls.settings.fields["hidden_units"].editor.setValue(12)
    choose(view, "No refreshing")
    return view


def choose(view, *titles):
    contenders = view.controls.contenders
    for item in map(contenders.item, range(contenders.count())):
        is_chosen = item.text().startswith(titles)
        item.setCheckState(Qt.CheckState.Checked if is_chosen else Qt.CheckState.Unchecked)


@pytest.fixture
def trial_table(tmp_path):
    stories(8).to_csv(tmp_path / "stories.csv", index=False)
    return tmp_path / "stories.csv"


@pytest.fixture
def view(qtbot):
    view = new_view(qtbot, workers=1)
    yield view
    view.shut_down()


@pytest.fixture
def settle(qtbot, view):
    return lambda: qtbot.waitUntil(lambda: not view.busy, timeout=PATIENCE)


@pytest.fixture
def compare(view, settle):
    """Turn to the comparison, once what is being opened has been read."""

    def turn():
        settle()
        view.tabs.setCurrentWidget(view.comparison)
        settle()

    return turn


def model_curves(view):
    lines = view.comparison.figure.figure.axes[0].lines
    return {each.get_label(): list(each.get_ydata()) for each in lines}


def test_the_curve_follows_the_mapping_and_the_settings_and_is_exported(
    qtbot, view, settle, compare, tmp_path, trial_table
):
    choose(view, "No refreshing", "Refreshing from", "Refreshing after a delay")
    view.open(trial_table)
    compare()
    assert "SYNTHETIC" in view.source.text()
    assert (view.width(), view.height()) == (1366, 660)
    first = model_curves(view)

    qtbot.keyClick(view.controls.slider, Qt.Key.Key_PageDown)
    settle()
    assert "1 presentation = 2.5 epochs" in view.comparison.text.toPlainText()
    assert (second := model_curves(view)) != first

    view.controls.onset.setValue(0)
    settle()
    start, late = "Refreshing from the start", "Refreshing after a delay (ours)"
    assert model_curves(view)[late] == second[start] != second[late]

    view.controls.settings.fields["pseudopatterns"].editor.setValue(0)
    settle()
    assert model_curves(view)[start] == second["No refreshing"] != second[start]

    view.export(tmp_path)
    settle()
    assert (tmp_path / "stories-analysis" / "statistics.json").exists()
    assert "pseudopatterns = 0" in (tmp_path / "stories-comparison" / "report.html").read_text(
        "utf-8"
    )
    assert "Exported" in view.status.text()


def test_a_users_contender_takes_part_once_it_is_trusted(
    view, settle, compare, monkeypatch, tmp_path, trial_table
):
    monkeypatch.chdir(tmp_path)
    write_files("comparison.md")
    view.open(trial_table)
    compare()
    for answer in Answer.Cancel, Answer.Yes:
        monkeypatch.setattr("simulator.analysis_view.controls.ask", lambda *_, own=answer: own)
        view.controls.add_contenders(tmp_path / "tally.py")
        settle()
        assert ("tally" in model_curves(view)) == (answer == Answer.Yes)


def test_an_analysis_can_be_exported_without_waiting_for_the_models(
    qtbot, view, settle, trial_table
):
    view.controls.networks.setValue(5000)
    view.open(trial_table)
    settle()
    assert view.export_button.isEnabled()

    view.tabs.setCurrentWidget(view.comparison)
    assert view.stop_button.isVisible()
    view.open(SAMPLE)
    settle()
    assert view.export_button.isEnabled()
    assert list(view.results) == ["analysis"]


def test_a_bad_file_leaves_what_was_shown(qtbot, view, settle, compare, tmp_path):
    stories(8).to_csv(tmp_path / "good.csv", index=False)
    view.open(tmp_path / "good.csv")
    compare()
    (tmp_path / "bad.csv").write_text("participant,group,old_1\n<b>,1,1\n<b>,2,1")
    view.open(tmp_path / "bad.csv")
    settle()
    assert "row 3: participant <b> is in group 2" in view.error.text()
    assert view.results["comparison"].title.startswith("good.csv")
    qtbot.waitUntil(lambda: view.comparison.figure.image is not None, timeout=PATIENCE)


def test_no_stale_curve_stays_after_a_refusal_or_a_stop(qtbot, view, settle, compare):
    view.open(SAMPLE)
    compare()
    assert "name the design" in view.comparison.text.toPlainText()
    view.designs.setCurrentText("Design: paper")
    view.conditions.setCurrentText("control")
    settle()
    assert "learned no new sequence" in view.comparison.text.toPlainText()
    assert "comparison" not in view.results

    view.controls.networks.setValue(5000)
    view.conditions.setCurrentText("interference")
    qtbot.waitUntil(view.stop_button.isVisible, timeout=PATIENCE)
    view.stop_button.click()
    settle()
    assert "Stopped" in view.comparison.text.toPlainText()


def test_a_fit_is_shown_and_kept_until_it_is_saved(
    view, settle, monkeypatch, tmp_path, trial_table
):
    monkeypatch.setattr(parts, "ask", lambda *arguments: Answer.Cancel)
    view.open(trial_table)
    settle()
    assert view.can_close()
    view.fit_button.click()
    settle()
    assert "were not fitted" not in view.comparison.text.toPlainText()
    assert not view.can_close()

    monkeypatch.setattr(parts, "ask", lambda *arguments: Answer.Save)
    monkeypatch.setattr(view_module.files, "folder", lambda *arguments: None)
    view.controls.networks.setValue(3)
    settle()
    assert "were not fitted" not in view.comparison.text.toPlainText()

    monkeypatch.setattr(view_module.files, "folder", lambda *arguments: tmp_path)
    view.controls.networks.setValue(2)
    settle()
    assert "were not fitted" in view.comparison.text.toPlainText()
    assert list(tmp_path.glob("*/likelihood.csv"))


def test_means_are_fitted_and_a_design_is_tried_with_no_data_open(
    qtbot, view, settle, monkeypatch, tmp_path
):
    (means := tmp_path / "m.csv").write_text("list,trials,mean\nAB,1,85\nAB,20,52")
    monkeypatch.setattr(parts, "ask", lambda *arguments: Answer.Discard)
    monkeypatch.setattr(view_module.files, "to_open", lambda *arguments: means)
    monkeypatch.setattr(view_module.QInputDialog, "getItem", lambda *arguments: ("ab-ac", True))
    view.means_button.click()
    dialog = view.findChild(ImportDialog)
    qtbot.waitUntil(dialog.open_button.isEnabled, timeout=PATIENCE)
    assert "mean was read as percentages" in dialog.account.toPlainText()
    dialog.open_button.click()
    settle()
    assert "misses the 2 means" in view.comparison.text.toPlainText()

    monkeypatch.setattr(view_module.QInputDialog, "getItem", lambda *_, **__: ("recognition", True))
    monkeypatch.setattr(view_module.QInputDialog, "getInt", lambda *arguments: (24, True))
    view.decide_button.click()
    settle()
    assert "studies of 24" in view.comparison.text.toPlainText()
    assert list(view.results) == ["decisions"]


def test_shutting_down_in_mid_run_leaves_no_thread_or_process(qtbot):
    threads, processes = set(threading.enumerate()), set(multiprocessing.active_children())
    view = new_view(qtbot, workers=2)
    view.show_published()
    qtbot.waitUntil(lambda: view.progress.value() > 0, timeout=PATIENCE)
    assert set(multiprocessing.active_children()) > processes
    view.shut_down()
    assert set(multiprocessing.active_children()) <= processes
    qtbot.waitUntil(lambda: set(threading.enumerate()) <= threads, timeout=PATIENCE)


def test_pilots_are_shown_on_request_and_marked(view, settle, compare, tmp_path):
    study = Study.create(tmp_path / "s", SHORT)
    sit(study, "1", pilot=True)
    view.open(study.folder)
    settle()
    assert not view.dataset.samples
    view.pilots.click()
    compare()
    assert "PILOT DATA" in view.source.text()
    assert "not compared" in view.comparison.text.toPlainText()


def test_answers_without_scores_are_compared_once_the_dialogs_questions_are_answered(
    qtbot, view, settle, tmp_path
):
    table = stories(8).query("asked").drop(columns=["taught", "asked", "correct", "options"])
    table.drop(columns="synthetic").rename(columns={"cue": "stim"}).to_csv(
        tmp_path / "t.csv", index=False
    )
    dialog = view.choose_columns(tmp_path / "t.csv")
    qtbot.waitUntil(lambda: not dialog.busy, timeout=PATIENCE)
    assert "the roles cue, expected and answer" in dialog.question.text()
    assert dialog.synthetic.isVisible()
    qtbot.keyClick(dialog.synthetic, Qt.Key.Key_Space)
    qtbot.waitUntil(lambda: not dialog.busy, timeout=PATIENCE)
    dialog.role_boxes["stim"].textActivated.emit("cue")
    for column in "taught", "asked", "options":
        qtbot.waitUntil(lambda: not dialog.busy, timeout=PATIENCE)
        assert f"column {column}" in dialog.question.text()
        dialog.choice_buttons[0].click()
    qtbot.waitUntil(dialog.open_button.isEnabled, timeout=PATIENCE)
    dialog.open_button.click()
    settle()
    assert list(view.results) == ["comparison"]
    assert view.results["comparison"].tables["likelihood"].answers.eq(len(table)).all()
    assert "SYNTHETIC" in view.source.text()


def test_any_table_is_analysed_by_choosing_its_columns(qtbot, view, settle, compare, tmp_path):
    rows = trials({"age": ["old", "young"]}, {"time": ["pre", "mid", "post"]}, [4, 5])
    rows.rename(columns={"participant": "Ssn"}).to_csv(tmp_path / "t.csv", index=False)
    dialog = view.choose_columns(tmp_path / "t.csv")
    for heading, role in [
        ("y", "outcome"),
        ("Ssn", "participant"),
        ("age", "between"),
        ("time", "within"),
    ]:
        qtbot.waitUntil(lambda: not dialog.busy, timeout=PATIENCE)
        dialog.role_boxes[heading].textActivated.emit(role)
    qtbot.waitUntil(dialog.open_button.isEnabled, timeout=PATIENCE)
    dialog.open_button.click()
    settle()
    (axes,) = view.analysis.figure.figure.axes
    means = rows.pivot_table("y", "age", "time")
    assert points(axes, "old")[1] == pytest.approx(means.loc["old", ["pre", "mid", "post"]])
    compare()
    assert "is no table of trials" in view.comparison.text.toPlainText()
    view.tabs.setCurrentWidget(view.analysis)

    def enter(name, text):
        qtbot.keyClicks(view.choices.fields[name], text)
        qtbot.keyClick(view.choices.fields[name], Qt.Key.Key_Return)
        settle()

    enter("where", "time=post,pre")
    enter("contrasts", "time=post,pre>0")
    enter("labels", "y=speed")
    enter("chance", "0,1")
    qtbot.keyClicks(view.choices.factors["x"], "age")
    enter("width", "127")
    (axes,) = view.analysis.figure.figure.axes
    assert points(axes, "post")[1] == pytest.approx(means.post)
    assert (axes.get_ylabel(), line(axes, "chance").get_ydata()[0]) == ("Speed", 0.1)
    assert view.analysis.figure.figure.get_figwidth() == pytest.approx(5)
    assert view.dataset.description.contrasts[0].expect == "higher"
    enter("height", "tall")
    assert "a number of millimetres" in view.error.text()

    view.export(tmp_path)
    settle()
    assert "Speed" in (tmp_path / "t-analysis/y.svg").read_text("utf-8")
