"""Every view, tab and panel, on two screens, in both themes, and in presentation mode."""

import os
from itertools import product
from pathlib import Path
from types import SimpleNamespace

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QApplication, QComboBox, QPushButton, QWidget

from engine.history import Moment
from simulator import demonstration
from simulator.exercises import built_in_exercises
from simulator.explore.network.card import NetworkCard
from simulator.widgets import theme
from simulator.widgets.parts import ChoiceBox, label
from simulator.widgets.table import TableView
from tests.window.clipping import clipped, touching
from tests.window.driver import painting, wait_until

SCREENS = QSize(1366, 768), QSize(1920, 1080)
SCREENSHOTS = os.environ.get("RSRN_SCREENSHOTS")  # a folder, in which to look at them


def test_clipped_text_is_found_unless_its_tooltip_has_it(qtbot):
    qtbot.addWidget(window := QWidget())
    window.resize(300, 100)
    QPushButton("Cut transfer (NET 1 → NET 2)", window).resize(60, 30)
    QPushButton("Beyond the edge", window).move(280, 40)
    text = label("A sentence that is far too long")
    text.setParent(window)
    text.setGeometry(0, 70, 50, 20)
    for box in QComboBox(), ChoiceBox("Watching"):
        box.addItem("Learning rate 0.02")
        box.setToolTip("Learning rate 0.02")
        box.setParent(window)
        box.setGeometry(100, 0, 110, 25)
    table = TableView(["group"])
    table.set_rows([[number] for number in range(4)])
    table.setParent(window)
    table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
    table.setGeometry(100, 30, 150, 60)
    window.show()
    assert box.shown_text().endswith("0.02")
    assert clipped(window) == [
        "table of Group: it scrolls sideways needlessly",
        "table of Group: it shows fewer than 4 rows",
        "QPushButton: Cut transfer (NET 1 → NET 2)",
        "QPushButton: Beyond the edge",
        "QComboBox: Learning rate 0.02",
    ]


def test_a_caption_that_touches_an_arrow_is_found(opened, monkeypatch):
    diagram = opened.explore.networks.diagram
    assert touching(diagram, monkeypatch) == []
    draw_loop = NetworkCard._paint_reverberation
    monkeypatch.setattr(
        NetworkCard,
        "_paint_reverberation",
        lambda card, painter, right, is_lit: draw_loop(card, painter, right + 20, is_lit),
    )
    assert "copy of the input touches something" in touching(diagram, monkeypatch)


def fill_every_view(app, monkeypatch):
    """The demonstration that Analysis makes is then open in Lab too."""
    monkeypatch.setattr(demonstration, "ROBOTS", 4)
    window = app.window
    window.visit("Analysis")
    wait_until(lambda: window.loaders["Analysis"].view)
    analysis = window.loaders["Analysis"].view
    analysis._workspace = type(analysis._workspace)(1)
    analysis.controls.networks.setValue(2)
    for name, units in ("item_units", 20), ("hidden_units", 8):
        analysis.controls.settings.fields[name].editor.setValue(units)
    for row in range(1, analysis.controls.contenders.count()):
        analysis.controls.contenders.item(row).setCheckState(Qt.CheckState.Unchecked)
    wait_until(analysis.demonstration_button.isVisible, 10)
    analysis.demonstration_button.click()
    wait_until(lambda: analysis.dataset)
    analysis.tabs.setCurrentWidget(analysis.comparison)
    wait_until(lambda: not analysis.busy)
    assert "comparison" in analysis.results
    window.visit("Lab")
    wait_until(lambda: (lab := window.loaders["Lab"].view) and lab.body.isVisible())
    assert window.loaders["Lab"].view.study.folder == analysis.path
    window.visit("Explore")
    app.replicate(1, "Pseudopatterns", "0 10")
    app.go_to(Moment.epoch(2, 5))
    app.slide("learning_rate", 0.02)


def places(app):
    """Visit each place in turn, and yield its name and its window."""
    window, explore = app.window, app.explore
    window.visit("Explore")
    for panel in None, explore.side_panel.settings:
        explore.show_in_side_panel(panel)
        for name, page in explore.pages.items():
            app.show(page)
            yield f"{name}{' with settings' if panel else ''}", window
    app.show(explore.networks)
    for name in "damage", "unit":
        app.show_side(getattr(explore.side_panel, name))
        yield name, window
    explore.show_in_side_panel(None)
    for name in "Lab", "Analysis":
        window.visit(name)
        view = window.loaders[name].view
        for at in range(view.tabs.count()):
            view.tabs.setCurrentIndex(at)
            QApplication.processEvents()
            if SCREENSHOTS and name == "Analysis":
                wait_until(
                    lambda view=view: not (view.busy or view.tabs.currentWidget().figure.busy)
                )
            yield f"{name} {at}", window
    window.visit("Explore")
    explore.document.browse()
    yield "gallery", QApplication.activeModalWidget()
    QApplication.activeModalWidget().reject()
    explore.document.edit_simulation()
    editor = QApplication.activeModalWidget()
    for at in range(editor.tabs.count()):
        editor.tabs.setCurrentIndex(at)
        yield f"editor {at}", editor
    editor.reject()


def appearances():
    """Yield a screen, whether presenting, and a theme.

    A theme has only colours, so it is enough that each meets both screens and both modes.
    """
    for at, is_presenting, (number, look) in product(
        range(len(SCREENS)), (False, True), enumerate(theme.THEMES)
    ):
        if SCREENSHOTS or (at + is_presenting) % len(theme.THEMES) == number:
            yield SCREENS[at], is_presenting, look


def test_no_text_is_clipped_without_a_tooltip(opened, monkeypatch):
    app, window, faults = opened, opened.window, []
    window.setUpdatesEnabled(False)
    fill_every_view(app, monkeypatch)
    monkeypatch.setattr(window, "setWindowState", lambda state: None)
    for size, is_presenting, look in appearances():
        screen = SimpleNamespace(size=lambda size=size: size)
        monkeypatch.setattr(window, "screen", lambda screen=screen: screen)
        monkeypatch.setattr(theme, "_current", theme.THEMES[look])
        window.present(is_presenting)
        window.resize(size)
        for name, shown in places(app):
            QApplication.processEvents()
            where = f"{size.width()} {look}{' presenting' if is_presenting else ''}, {name}"
            with painting(window):
                found = clipped(shown)
                if name.startswith("Networks"):
                    found += touching(app.explore.networks.diagram, monkeypatch)
                if SCREENSHOTS:
                    file = Path(SCREENSHOTS) / f"{where}.png".replace("?", "")
                    shown.grab().save(str(file), quality=90)
            faults += [f"{where}: {fault}" for fault in found]
            if window.size() != size:
                faults.append(f"{where}: the window has grown to {window.size()}")
                window.resize(size)
            if name == "Networks":
                page = app.explore.networks
                assert not page.diagram.toolTip(), where
                assert app.explore.branches.selected.shown_text() == "Learning rate 0.02", where
                assert page.sides.curves[0].canvas.box.height() > 110, where
    assert not faults, "\n".join(faults)


def test_the_tour_and_the_exercises_fit_a_small_screen_whole(opened):
    window = opened.window

    def assert_whole(bar):
        QApplication.processEvents()
        assert (clipped(bar.window()), bar.text.toolTip(), window.size()) == ([], "", SCREENS[0])

    window.tour.begin()
    while window.tour.isVisible():
        assert_whole(window.tour)
        window.tour.next_button.click()
    for path in built_in_exercises().values():
        window.begin_exercise(path)
        opened.settle()
        bar = window.exercise_bar
        for index in range(len(bar.exercise.steps) + 2):
            bar.show_text(index)
            assert_whole(bar)
