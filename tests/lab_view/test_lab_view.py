import gc
import shutil
import threading

import pytest
import shiboken6
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QInputDialog, QPushButton

from human_exp import load_design
from human_exp.screen import window
from human_exp.session.interface import ENTER
from human_exp.study import Study
from human_exp.study.consent import record_consent
from human_exp.study.erasure import withdraw
from human_exp.study.export import export
from human_exp.study.records import Demographics
from simulator.lab import dialogs, view
from simulator.lab.rescoring import RescoringDialog
from simulator.widgets import files, parts
from simulator.widgets.parts import Answer
from tests.human_exp.near_misses import WORDS, scores, typing
from tests.human_exp.people import QUICK, Person, ages, changed, contents, crashing_at, edit, sit
from tests.human_exp.typist import Typist


class Assistant:
    """Clicks buttons by their text, and answers dialogs with what it has been told."""

    def __init__(self, qtbot, monkeypatch):
        self.qtbot = qtbot
        self.view = view.LabView()
        self.view.show()
        self.folder, self.answer, self.questions = None, Answer.Yes, []
        monkeypatch.setattr(files, "folder", lambda parent, title, **_: self.folder)
        for module in view, parts:
            monkeypatch.setattr(module, "ask", self._ask)
        monkeypatch.setattr(dialogs, "confirm_list", self._confirm_list)
        monkeypatch.setattr(dialogs, "choose", self._choose)

    def _confirm_list(self, parent, question, listing, action):
        self.questions.append(listing)
        return self.answer == Answer.Yes

    def _choose(self, parent, question, *choices):
        self.questions.append(question)
        return self.answer if self.answer in choices else None

    def _ask(self, parent, question, answers, default):
        self.questions.append(question)
        return self.answer

    def click(self, text, folder=None):
        self.folder = folder
        (button,) = (
            b
            for b in self.view.findChildren(QPushButton)
            if b.text() == text and b.window().isVisible()
        )
        assert button.isEnabled()
        button.click()
        self.until(lambda: not (self.view.worker.busy or self.view.reader.busy))

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)


@pytest.fixture
def assistant(qtbot, monkeypatch, tmp_path):
    settings = str(tmp_path / "settings.ini")
    monkeypatch.setattr(view, "QSettings", lambda: QSettings(settings, QSettings.Format.IniFormat))
    threads = set(threading.enumerate())
    made = Assistant(qtbot, monkeypatch)
    yield made
    if shiboken6.isValid(made.view):
        made.view.shut_down()
        shiboken6.delete(made.view)
    assert set(threading.enumerate()) <= threads


@pytest.fixture
def study(assistant, tmp_path):
    made = Study.create(tmp_path / "s", QUICK)
    assistant.click("Open study…", made.folder)
    return made


def test_create_preview_dry_run_merge_and_export(assistant, tmp_path, monkeypatch):
    lab = assistant.view
    monkeypatch.setattr(QInputDialog, "getItem", lambda *a, **k: (a[3][1], True))
    monkeypatch.setattr(QInputDialog, "getInt", lambda *a: (2, True))
    assistant.click("Open study…", tmp_path)
    assert "not a study" in lab.error.text()
    assistant.click("New study…", tmp_path / "s")
    assert ("language", "fr") in [row[:2] for row in lab.tabs.protocol.rows]
    assert "control" in Study(tmp_path / "s").protocol.conditions
    assert "Addition" in dict(lab.tabs.texts.rows).values()
    assert lab.minimumSizeHint().width() <= 1366
    assert lab.minimumSizeHint().height() <= 660
    assistant.click("Dry run…", tmp_path / "a")
    assistant.click("Dry run…", tmp_path / "b")
    assistant.click("Merge…", tmp_path / "a")
    assert "SYNTHETIC" in lab.summary.text()
    assert sum(sum(row[2:]) for row in lab.groups.rows) == len(lab.tabs.sessions.rows) == 4
    assistant.click("Export…", tmp_path / "e")
    assert (tmp_path / "e/study.xlsx").exists()

    reopened = view.LabView()
    assistant.until(lambda: reopened.heading.text() == "b")
    reopened.shut_down()


def test_no_session_starts_without_consent_or_with_a_used_id(assistant, study):
    lab = assistant.view
    sit(study, "p1"), sit(study, "p2", crashing_at(1))
    assistant.answer = Answer.No
    for participant, words in ("", "Enter"), ("9", "consent"), ("P1", "already"), ("P2", ""):
        lab.form.participant.setText(participant)
        assistant.click("Start session")
        assert words in lab.error.text()
        assert not lab.child.running
    assert "the same person" in assistant.questions[0]


def test_notes_corrections_and_an_edited_protocol(assistant, study, tmp_path, monkeypatch):
    lab, tabs = assistant.view, assistant.view.tabs
    sit(study, "1", crashing_at(1))
    edit(study.folder / "protocol.toml", "seed = 1", "seed = 2")
    tabs.note.setText("<b>Fire alarm</b>")
    tabs.note_participant.setText("nobody")
    assistant.click("Add note")
    assert "no participant" in lab.error.text()
    tabs.note_participant.setText("1")
    assistant.click("Add note")
    assert (tabs.notes.rows[0].text, tabs.note.text()) == ("<b>Fire alarm</b>", "")
    assert "seed: 1 -> 2" in lab.problems.text()
    assistant.click("Amend…", tmp_path / "s2")
    assert not lab.problems.text()

    tabs.sessions.selectRow(0)
    assistant.click("Abandon…")
    assert tabs.sessions.selected().state == "incomplete, abandoned"
    assert not tabs.resume.isEnabled()
    monkeypatch.setattr(QInputDialog, "getText", lambda *a: ("01", True))
    assistant.click("Change ID…")
    tabs.sessions.selectRow(0)
    assistant.answer = Answer.Cancel
    assistant.click("Withdraw…")
    assert study.session("01")
    assistant.answer = Answer.Yes
    assistant.click("Withdraw…")
    assert (tabs.sessions.rows, tabs.notes.rows) == ([], [])
    assert "Withdrawn: 1" in lab.summary.text()


def test_the_sessions_own_message_is_shown(assistant, study, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    assistant.click("Check computer")
    assistant.until(lambda: "screen: FAILED" in assistant.view.error.text())
    assistant.view.form.participant.setText("1")
    assistant.view.form.pilot.setChecked(True)
    assistant.click("Start session")
    assistant.until(lambda: assistant.view.error.text().startswith("There is no display"))


def test_a_session_is_followed_resumed_and_outlives_the_view(
    assistant, study, display, monkeypatch
):
    lab = assistant.view
    monkeypatch.setenv("DISPLAY", display)
    typist = Typist(display, study.log_path("007"))
    lab.form.participant.setText("007")
    lab.form.consent.setChecked(True)
    lab.form.age.setValue(23)
    lab.form.windowed.setChecked(True)
    assistant.click("Start session")
    assert ages(study) == {"007": 23}
    assert not lab.form.consent.isChecked()
    assistant.until(lambda: lab.activity.text().startswith("007: instructions"))
    assistant.until(lambda: typist.events("asked"))
    lab.child.kill()
    assistant.until(lambda: "closed unexpectedly" in lab.error.text())
    assistant.until(lambda: lab.tabs.sessions.rows[0].state == "incomplete, can resume")

    lab.tabs.sessions.selectRow(0)
    assistant.click("Resume")
    assistant.answer = Answer.Cancel
    assert not lab.can_close()
    assistant.answer = Answer.Close
    assert lab.can_close()
    lab.shut_down()
    shiboken6.delete(lab)
    gc.collect()
    typist.confirm_resume()
    for _, right, _ in typist.questions():
        typist.answer(right)
    assert study.session("007").status == "complete"


def test_ids_are_swapped_or_joined_after_a_question(assistant, study, monkeypatch):
    record_consent(study, "007", Demographics(age=21))
    first, second = sit(study, "07"), sit(study, "8")
    assistant.click("Open study…", study.folder)
    table = assistant.view.tabs.sessions
    for old, new, question in ("07", "007", "one person"), ("007", "8", "swap"):
        monkeypatch.setattr(QInputDialog, "getText", lambda *a, new=new: (new, True))
        table.selectRow([row.participant for row in table.rows].index(old))
        assistant.click("Change ID…")
        assert question in assistant.questions[-1]
    assert [(s.id, s.participant) for s in study.sessions()] == [
        (first.id, "8"),
        (second.id, "007"),
    ]
    assert ages(study) == {"8": 21, "007": None}


def test_what_reappears_of_a_withdrawn_person_can_be_erased(assistant, study):
    path = sit(study, "1").path
    log = path.read_bytes()
    withdraw(study, "1")
    path.write_bytes(log)
    assistant.click("Open study…", study.folder)
    assert "reappeared" in assistant.view.problems.text()
    assistant.click("Erase again")
    assert (path.exists(), assistant.view.tabs.tidy.isVisible()) == (False, False)


def test_a_file_in_the_current_folder_is_never_run(assistant, study, tmp_path, monkeypatch):
    (tmp_path / "statistics.py").write_text("raise SystemExit('not ours')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)
    assistant.click("Check computer")
    assistant.until(assistant.view.error.text)
    assert "protocol: ok" in assistant.view.message.text()
    assert ": ok" not in assistant.view.error.text()


def test_the_editor_marks_a_mistake_previews_and_saves(assistant, study):
    assistant.click("Edit protocol…")
    editor = assistant.view.editor

    def retype(name, old, new):
        page = editor.pages[name]
        page.moveCursor(QTextCursor.MoveOperation.Start)
        assert page.find(old)
        assistant.qtbot.keyClicks(page, new)
        assistant.until(lambda: not editor.busy)
        return page

    page = retype("protocol.toml", 'kind = "rest"', 'kind = "nap"')
    editor.go.click()
    assert page.textCursor().block().text() == 'kind = "nap"'
    assert (len(page.extraSelections()), editor.save.isEnabled()) == (1, False)
    assert "'rest' or 'leave'" in editor.problem.text()
    retype("protocol.toml", 'kind = "nap"', "minutes = 30")
    page.insertPlainText('\nkind = "rest"')
    retype("texts/en.toml", "First, a check", "<b>Hello")
    assert "about 32 minutes" in editor.length.text()
    assert editor.preview.frame.message.startswith("<b>Hello")
    editor.save.click()
    assistant.until(lambda: not editor.isVisible())
    assert study.protocol.testing[0].minutes == 30

    sit(study, "1")
    assistant.click("Edit protocol…")
    assert assistant.view.editor.pages["protocol.toml"].isReadOnly()
    assistant.view.editor.reject()


def test_a_computer_can_have_its_own_port_for_markers(assistant, study, tmp_path):
    field = assistant.view.form.marker_port
    assert not field.isVisible()
    marked = Study.create(tmp_path / "marked", load_design(marker_port="loop://"))
    assistant.click("Open study…", marked.folder)
    assistant.until(field.isVisible)
    field.setText(str(tmp_path / "unplugged"))
    assistant.click("Check computer")
    assistant.until(lambda: "unplugged cannot be opened" in assistant.view.error.text())


def test_the_preview_draws_each_kind_of_screen(assistant, tmp_path):
    study = Study.create(tmp_path / "pictures", load_design("recognition"))
    assistant.click("Open study…", study.folder)
    assistant.click("Edit protocol…")
    editor, inked = assistant.view.editor, {}
    assistant.until(lambda: not editor.busy)
    for _ in range(20):
        image = editor.preview.miniature.grab().toImage().scaled(480, 360)
        bands = {"picture": range(70, 170), "options": range(230, 310)}
        inked[editor.preview.frame.marker.name] = {
            name
            for name, rows in bands.items()
            if any(image.pixelColor(x, y).value() < 200 for y in rows for x in range(10, 470, 3))
        }
        editor.preview.skip.click()
    assert inked["PAIR"] == {"picture"}
    assert inked["QUESTION"] == inked["RATING"] == {"picture", "options"}
    editor.reject()


def test_a_session_is_excluded_and_reinstated(assistant, study, monkeypatch):
    sit(study, "1")
    assistant.click("Open study…", study.folder)
    monkeypatch.setattr(QInputDialog, "getText", lambda *a: ("Fell asleep", True))
    assistant.view.tabs.sessions.selectRow(0)
    for action, reason in ("Exclude…", "Fell asleep"), ("Reinstate", ""):
        assistant.click(action)
        assert study.session("1").set_aside == reason


@pytest.mark.parametrize("agrees", [True, False])
def test_with_consent_on_screen_only_those_who_agree_leave_a_trace(
    assistant, rsrn, monkeypatch, agrees
):
    lab, study = assistant.view, Study.create("s", changed(QUICK, {"consent": ["Our terms."]}))
    sit(study, "Earlier")
    before, commands = contents(study.folder), []
    monkeypatch.setattr(lab.child, "run", commands.append)
    assistant.click("Open study…", study.folder)
    assert not lab.form.consent.isEnabled()
    lab.form.participant.setText("New")
    lab.form.age.setValue(20)
    assistant.click("Start session")
    person = Person(lambda _, asked: asked.kind == "question" and not agrees and ["2", ENTER])
    monkeypatch.setattr(window, "open_screen", lambda script, **options: person)
    lab.child.ended.emit(rsrn(*commands[0]).status == 0, "About New")
    if agrees:
        assert ages(study) == {"Earlier": None, "New": 20}
    else:
        assert contents(study.folder) == before
    assert (lab.cover.isVisible(), lab.tabs.isVisible()) == (True, False)
    assert lab.cover.text.text() == "Please call the experimenter."
    assistant.click("Experimenter: show the study")
    assert lab.tabs.isVisible()


def test_a_withdrawal_lists_an_export_elsewhere_and_then_deletes_it(assistant, study, tmp_path):
    sit(study, "1")
    export(study, tmp_path / "elsewhere")
    assistant.click("Open study…", study.folder)
    assistant.view.tabs.sessions.selectRow(0)
    for assistant.answer, stays in (Answer.Cancel, True), (Answer.Yes, False):
        assistant.click("Withdraw…")
        assert str(tmp_path / "elsewhere/study.xlsx") in assistant.questions[-1]
        assert (tmp_path / "elsewhere").exists() == stays


@pytest.mark.parametrize("answer", ["The same person", "Someone else", "Cancel"])
def test_a_merge_asks_about_a_namesake_of_someone_who_withdrew(
    assistant, study, tmp_path, monkeypatch, answer
):
    other = Study(shutil.copytree(study.folder, tmp_path / "other"), "other")
    record_consent(study, "P5"), withdraw(study, "P5"), sit(other, "P5")
    monkeypatch.setattr(dialogs, "choose", lambda parent, question, *choices: answer)
    assistant.click("Merge…", other.folder)
    assert bool(other.session("P5")) == (answer != "The same person")
    assert bool(study.session("P5")) == (answer == "Someone else")


def test_an_id_like_a_withdrawn_one_can_be_given_to_someone_else(assistant, study, monkeypatch):
    lab, commands = assistant.view, []
    monkeypatch.setattr(lab.child, "run", commands.append)
    sit(study, "1"), withdraw(study, "1")
    lab.form.participant.setText("1")
    lab.form.consent.setChecked(True)
    for assistant.answer, started in (None, 0), ("Someone else", 1):
        assistant.click("Start session")
        assert len(commands) == started


def test_a_new_pilot_is_announced_to_the_other_views(assistant, study):
    announced = []
    assistant.view.study_changed.connect(announced.append)
    sit(study, "1", pilot=True)
    assistant.view._refresh()
    assistant.until(lambda: announced == [study.folder])


def test_conditions_are_shown_only_on_request(assistant, tmp_path):
    lab, factors = assistant.view, {"room": {"quiet": {}, "noisy": {}}}
    session = sit(study := Study.create(tmp_path / "s", changed(QUICK, {"factors": factors})), "1")
    assistant.click("Open study…", study.folder)
    assert session.condition not in repr([lab.groups.rows, lab.tabs.sessions.rows])
    lab.conditions.click()
    assistant.until(lambda: session.condition in lab.tabs.sessions.rows[0].group)


def test_near_misses_are_rescored_by_key_or_through_a_table(assistant, tmp_path, monkeypatch):
    study = Study.create(tmp_path / "s", WORDS)
    sit(study, "1", typing(sofa="couch", horse="hrose"))
    assistant.click("Open study…", study.folder)
    assistant.click("Rescore…")
    dialog = assistant.view.findChild(RescoringDialog)
    assert dialog.table.rows[0][2] == "hrose"
    dialog.table.selectRow(0)
    assistant.qtbot.keyClick(dialog.table, Qt.Key.Key_Space)
    assistant.click("Save")
    assert scores(study, "1") == {"couch": False, "hrose": True}

    table = tmp_path / "misses.csv"
    for name in "to_save", "to_open":
        monkeypatch.setattr(files, name, lambda *arguments: table)
    assistant.click("Rescore…"), assistant.click("Write a table…")
    edit(table, "couch,,", "couch,yes,")
    assistant.click("Rescore…"), assistant.click("Read verdicts…")
    assert scores(study, "1") == {"couch": True, "hrose": True}
