"""Drives the window as a user would, and waits on conditions."""

import time
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QMenu, QMessageBox, QPushButton

from simulator.explore.model.speeds import SPEEDS
from simulator.explore.pages.page import Page
from simulator.widgets import files
from simulator.window.main_window import MainWindow

LEFT = Qt.MouseButton.LeftButton


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while True:
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if condition():
            return
        assert time.monotonic() < deadline, "The window hangs."
        time.sleep(0.004)


def mouse(widget, *points, pressed=True):
    """A click, a drag along several points, or with `pressed` false a hover."""
    kind, none = QEvent.Type, Qt.MouseButton.NoButton
    events = [(kind.MouseMove, point, none, LEFT if pressed else none) for point in points]
    if pressed:
        events[0] = kind.MouseButtonPress, points[0], LEFT, LEFT
        events.append((kind.MouseButtonRelease, points[-1], LEFT, none))
    for what, point, button, held in events:
        here = QPointF(point)
        modifiers = Qt.KeyboardModifier.NoModifier
        event = QMouseEvent(what, here, widget.mapToGlobal(here), button, held, modifiers)
        QApplication.sendEvent(widget, event)


@contextmanager
def painting(window):
    """Let a window paint for a while. Tests that go through many views turn that off in between."""
    was_painting = window.updatesEnabled()
    window.setUpdatesEnabled(True)
    yield
    window.setUpdatesEnabled(was_painting)


def assert_the_controls_show_the_run(app):
    explore, settings = app.explore, app.run.settings
    for name, knob in explore.knobs.knobs.items():
        assert knob.value == getattr(settings, name), name
        if knob.isEnabled():
            assert knob.text.text().endswith(f": {getattr(settings, name):g}")
    if (tab := explore.side_panel.settings).isVisible():
        assert tab.form.values() == settings.as_dict()
        assert tab.seed.value() == app.run.simulation.seed
    assert explore.branches.selected.currentText() == app.frame.selected.title


class Driver:
    """`path` and `answer` are what the user gives to the next file dialog and question."""

    def __init__(self, patch):
        self.path, self.answer, self.questions = None, QMessageBox.StandardButton.Discard, []
        for name in "to_open", "to_save", "folder":
            patch.setattr(files, name, lambda *_, **__: self.path)
        patch.setattr(QMessageBox, "exec", lambda box: self._reply(box))
        self.window = MainWindow()
        self.window.resize(1366, 768)
        self.window.show()
        wait_until(lambda: self.window.explore)
        self.explore = self.window.explore
        self.playback, self.document = self.explore.playback, self.explore.document
        self._pages = self.explore.findChildren(Page)
        self.settle()

    def _reply(self, box):
        self.questions.append(box.text())
        return self.answer

    @property
    def frame(self):
        return self.playback.frame

    @property
    def run(self):
        return self.frame.selected.run

    def settle(self):
        """Until the run rests, and what is on show has caught up with it."""
        wait_until(
            lambda: (
                self.playback.is_answered
                and self.explore.tuner.is_settled
                and not self.explore.recorder.busy
                and not self.frame.moving
                and all(page.is_current for page in self._pages if page.isVisible())
            )
        )
        QApplication.processEvents()

    def open(self, name):
        self.document.open_built_in(name)
        self.settle()

    def button(self, text):
        (found,) = (
            b for b in self.window.findChildren(QPushButton) if b.text() == text and b.isVisible()
        )
        return found

    def press(self, *buttons):
        for name in buttons:
            self.explore.transport.buttons[name].click()
            self.settle()

    def slide(self, name, value):
        knob = self.explore.knobs.knobs[name]
        knob.slider.setValue(knob.stops.index(value))
        self.settle()

    def enter(self, name, value):
        editor = self.show_side(self.explore.side_panel.settings).form.fields[name].editor
        editor.setCurrentText(value) if isinstance(value, str) else editor.setValue(value)
        self.settle()

    def replicate(self, count, setting="nothing", values=""):
        page = self.show(self.explore.replications)
        page.cores.setValue(1)
        page.count.setValue(count)
        self.choose(page.sweeps[0].setting, setting)
        page.sweeps[0].values.setText(values)
        page.run_button.click()
        self.settle()
        wait_until(lambda: not page.is_busy)
        self.settle()
        return page

    def set_speed(self, speed):
        self.explore.transport.speed.setValue(SPEEDS.index(speed))

    def go_to(self, moment):
        """The window does not draw the way there, which would cost more than the training."""
        wait_until(lambda: self.playback.is_answered)
        player = self.playback.player
        player.request(lambda player: player.go_to(moment)).result()
        while player.frame.moving:
            time.sleep(0.01)
        wait_until(lambda: self.frame is player.frame)
        self.settle()

    def show(self, page):
        self.explore.tabs.setCurrentWidget(page)
        self.settle()
        return page

    def show_side(self, tab):
        if not self.explore.side_button.isChecked():
            self.explore.side_button.click()
        self.explore.side_panel.setCurrentWidget(tab)
        self.settle()
        return tab

    def choose(self, box, text):
        assert box.findText(text) >= 0
        box.setCurrentText(text)
        box.activated.emit(box.currentIndex())
        self.settle()

    def menu_entry(self, *texts):
        menu = self.window.menuBar()
        for text in texts:
            action = next(a for a in menu.actions() if a.text().replace("&", "").startswith(text))
            # Not action.menu(), after which PySide 6.9 deletes the menu.
            menus = self.window.findChildren(QMenu)
            if menu := next((each for each in menus if each.menuAction() is action), None):
                menu.aboutToShow.emit()
        return action

    def pick(self, *texts):
        self.menu_entry(*texts).trigger()
        self.settle()

    def dispose(self):
        self.window.shut_down()
        self.window.deleteLater()
        wait_until(lambda: True)
