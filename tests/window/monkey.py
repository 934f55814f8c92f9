"""Random actions on the window. Run as: monkey SEED ACTIONS FOLDER."""

import random
import sys
import threading
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, QPointF, QSettings, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QLineEdit,
    QPushButton,
    QSlider,
    QSpinBox,
    QWidget,
)

from simulator.explore.own_sequences import OwnSequencesDialog
from simulator.plots.view import PlotView
from simulator.widgets.parts import Answer
from simulator.window.application import application
from tests.window.driver import Driver, assert_the_controls_show_the_run, mouse, wait_until

ACTIONS_PER_WINDOW = 500
TEXTS = ["abc\ndef", "<i>a</i> & $b$ =c\n{d} é 音", "x", "", "aab\naac"]
ENTRIES = ("File", "Save run as"), ("File", "Open…"), ("File", "Export as"), ("File", "Your own")


class Monkey:
    def __init__(self, app, chance, folder):
        self.app, self.chance, self.folder = app, chance, folder
        self.explore = app.explore
        self.explore.replications.cores.setValue(1)
        self.explore.replications.cores.setEnabled(False)
        self.weights = {
            self.press_a_button: 26,
            self.use_the_mouse: 20,
            self.move_a_slider: 14,
            self.choose_from_a_list: 8,
            self.turn_a_tab: 10,
            self.drag_the_timeline: 6,
            self.change_a_setting: 6,
            self.spin_a_number: 3,
            self.type_in_a_box: 4,
            self.export_the_view: 0.3,
            self.zoom_a_plot: 3,
            self.use_a_menu: 6,
            self.resize: 1.5,
            self.export_a_plot: 0.5,
            self.use_the_window: 1,
        }

    def act(self):
        self.app.answer = self.chance.choice(
            [Answer.Save, Answer.Discard, Answer.Cancel, Answer.Yes]
        )
        self.app.path = self.chance.choice([None, *(self.folder / n for n in ("a.rsrn", "a.toml"))])
        self.chance.choices(list(self.weights), self.weights.values())[0]()

    def some(self, kind):
        found = [w for w in self.explore.findChildren(kind) if w.isVisible() and w.isEnabled()]
        return self.chance.sample(found, min(1, len(found)))

    def point_in(self, widget):
        return QPointF(*(self.chance.uniform(-3, side + 3) for side in widget.size().toTuple()))

    def press_a_button(self):
        for button in self.some(QPushButton):
            button.click()
        while popup := QApplication.activePopupWidget() or QApplication.activeModalWidget():
            popup.close()

    def use_the_mouse(self):
        views = [view.canvas.viewport() for view in self.some(PlotView)]
        drawn = self.explore.networks.diagram, self.explore.reverberation.pattern
        for widget in filter(QWidget.isVisible, (*views, *drawn)):
            points = [self.point_in(widget) for _ in range(self.chance.randint(1, 3))]
            mouse(widget, *points, pressed=self.chance.random() < 0.5)

    def move_a_slider(self):
        for slider in self.some(QSlider):
            slider.setValue(self.chance.randint(0, slider.maximum()))

    def choose_from_a_list(self):
        for box in self.some(QComboBox):
            box.setCurrentIndex(self.chance.randrange(max(1, box.count())))
            box.activated.emit(box.currentIndex())

    def turn_a_tab(self):
        tabs = self.chance.choice([self.explore.tabs, self.explore.side_panel])
        tabs.setCurrentIndex(self.chance.randrange(tabs.count()))

    def drag_the_timeline(self):
        timeline = self.explore.transport.timeline
        mouse(timeline, self.point_in(timeline), self.point_in(timeline))

    def change_a_setting(self):
        tab = self.explore.side_panel.settings
        editor = self.chance.choice(list(tab.form.fields.values())).editor
        if isinstance(editor, QComboBox):
            editor.setCurrentIndex(self.chance.randrange(editor.count()))
        else:
            editor.setValue(self.chance.choice([0, 0.3, 1, 2, 9]))

    def type_in_a_box(self):
        boxes = self.explore.chooser.words, self.explore.reverberation.cue
        for box in filter(QLineEdit.isVisible, boxes):
            box.setText(
                self.chance.choice(["cat dog", "Été", "m", "a3", "7", "", "cat cow", "<b>"])
            )
            box.textEdited.emit(box.text())
            if self.chance.random() < 0.3:
                box.returnPressed.emit()

    def export_the_view(self):
        self.app.path = self.folder / self.chance.choice(["a.png", "a.pdf", "a.gif"])
        self.app.menu_entry(
            "File", self.chance.choice(["Export this tab", "Export an an"])
        ).trigger()

    def spin_a_number(self):
        for box in self.some(QSpinBox):
            box.setValue(self.chance.choice([0, 1, 3, 100]))

    def zoom_a_plot(self):
        for view in self.some(PlotView):
            at, turn = self.point_in(view.canvas), QPoint(0, self.chance.choice([-960, 960]))
            rest = (
                Qt.MouseButton.NoButton,
                Qt.KeyboardModifier.NoModifier,
                Qt.ScrollPhase.NoScrollPhase,
            )
            QApplication.sendEvent(
                view.canvas.viewport(), QWheelEvent(at, at, QPoint(), turn, *rest, False)
            )

    def use_a_menu(self):
        others = ("Run", "Remove"), ("Run", "Watch"), ("Run", "Play"), ("View", "Settings")
        self.app.menu_entry(*self.chance.choice([*ENTRIES, *others])).trigger()

    def resize(self):
        self.app.window.resize(self.chance.randint(600, 1500), self.chance.randint(400, 900))

    def export_a_plot(self):
        self.app.path = self.folder / self.chance.choice(["a.png", "a.csv", "a.doc"])
        for view in self.some(PlotView):
            view.menu.actions()[0].trigger()

    def use_the_window(self):
        window = self.app.window
        self.chance.choice(
            [
                lambda: window.set_theme(self.chance.choice(["light", "dark"])),
                lambda: window.visit(self.chance.choice(["Lab", "Analysis"])),
                lambda: window.present(self.chance.random() < 0.5),
                lambda: window.tour.go_to(self.chance.randrange(9)),
            ]
        )()
        QApplication.processEvents()
        window.visit("Explore")


def is_quiet(app):
    return app.playback.is_answered and app.explore.tuner.is_settled


def main(seed, actions, folder):
    faults, chance, qt = [], random.Random(seed), application()
    sys.excepthook = lambda *error: (faults.append(error), sys.__excepthook__(*error))
    patch, checks = pytest.MonkeyPatch(), 0
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))

    def type_something(dialog):
        dialog.text.setPlainText(chance.choice(TEXTS))
        dialog.accept()
        return dialog.result()

    patch.setattr(OwnSequencesDialog, "exec", type_something)
    for _ in range(actions // ACTIONS_PER_WINDOW):
        app = Driver(patch)
        monkey = Monkey(app, chance, folder)
        for _ in range(ACTIONS_PER_WINDOW):
            monkey.act()
            while chance.random() < 0.2:  # further actions, before that one has been answered
                qt.processEvents()
                monkey.act()
            wait_until(lambda app=app: is_quiet(app))  # but a run that plays goes on playing
            assert_the_controls_show_the_run(app)
            checks += 1
        wait_until(lambda app=app: app.playback.is_answered)  # a save may yet open something else
        app.answer = Answer.Discard
        app.explore.document.open_built_in("self-refreshing")
        wait_until(lambda app=app: app.playback.is_answered)  # until then, Play may still be Pause
        app.explore.transport.speed.setValue(0)
        app.explore.transport.buttons["Play"].click()
        wait_until(lambda app=app: app.playback.is_answered and app.frame.moving)
        app.window.close()
        wait_until(app.window.isHidden)
        assert threading.enumerate() == [threading.main_thread()]
        app.dispose()
    print(checks)
    return len(faults)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])))
