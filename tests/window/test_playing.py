"""The transport, the timeline, and the views of a run."""

import threading
from itertools import product

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter
from PySide6.QtWidgets import QToolTip

import engine
from engine.history import END, History, Moment, Stage
from simulator.explore.model.speeds import FLAT_OUT, NORMAL, SPEEDS
from simulator.explore.network.units import Grid
from simulator.plots.canvas import Canvas
from simulator.plots.plot import DOTTED, Axis, Band, Heat, Line, Plot
from simulator.widgets import theme
from tests.window.driver import mouse, painting, wait_until
from tests.window.test_history import assert_same


def test_simulation_3_plays_the_story_to_the_engines_own_result(app):
    assert (app.frame.simulation.name, app.run.updates) == ("self-refreshing", 0)
    assert "Press Play" in app.explore.narration.text()
    app.set_speed(FLAT_OUT)
    app.press("Play")
    for snapshot in app.frame.shown:
        assert_same(snapshot.run, engine.Run(app.frame.simulation, snapshot.name).finish())
    assert "10 of 10 (with refreshing); 0 of 10 (without" in app.explore.narration.text()
    kept, lost = (view.plot.lines[0].y[-1] for view in app.explore.networks.sides.curves)
    assert kept < 20 < 300 < lost
    kinds = [
        {c.kind for c in each.sheet.tiles if c.colour == 0}
        for each in app.explore.networks.sides.recalled
    ]
    assert ["wrong" in each for each in kinds] == [False, True]


def test_keys_play_pause_step_and_reset(app, qtbot):
    def key(name):
        qtbot.keyClick(app.window, name)
        app.settle()
        return app.run.updates

    app.window.activateWindow()
    wait_until(app.window.isActiveWindow)
    assert [key(name) for name in "uueb"] == [1, 2, 10, 9]
    key("p")
    assert app.frame.moment == Moment(Stage(2, False))
    assert key("r") == 0
    key("2")
    app.explore.reverberation.start.setFocus()
    key("3")
    assert app.window.focusWidget() is not app.explore.attractors.cycles  # which would take digits
    key("-")
    assert app.playback.player.speed is SPEEDS[SPEEDS.index(NORMAL) - 1]
    qtbot.keyClick(app.window, Qt.Key.Key_Space)
    wait_until(lambda: app.run.updates > 3)
    assert app.explore.transport.buttons["Play"].text() == "Pause"
    key(Qt.Key.Key_Space)
    assert not app.frame.finished


def test_the_timeline_goes_back_exactly_and_no_further_than_has_been_reached(app):
    timeline, then = app.explore.transport.timeline, Moment.epoch(2, 7)
    app.go_to(then)
    earlier = app.run
    app.go_to(Moment.epoch(2, 50))
    mouse(timeline, QPointF(20, 25), QPointF(timeline.x_of(app.frame.axis.place(then)), 25))
    wait_until(lambda: app.frame.moment == then and not app.frame.moving)
    assert_same(app.run, earlier)
    mouse(timeline, QPointF(timeline.width(), 25))
    app.settle()
    assert app.frame.moment == Moment.epoch(2, 50)


def test_the_diagram_shows_what_passes_and_in_which_direction(app):
    diagram = app.explore.networks.diagram
    app.press("Update")
    assert (diagram.latest.item, diagram.latest.role(2)) == ("a0 → a1", "resting")
    assert diagram.latest.wrong(1).sum() > 100
    for moment, learner in (Moment(Stage(2, False), 50), 2), (Moment.epoch(2, 1), 1):
        app.go_to(moment)
        latest = diagram.latest
        assert (latest.kind, latest.learner) == ("pseudopattern", learner)
        made, wanted = latest.layers[3 - learner]["output"], latest.layers[learner]["target"]
        np.testing.assert_allclose(made, wanted, atol=1e-5)


def test_a_unit_tells_its_value_and_its_weights_and_can_be_silenced(app):
    app.press("Epoch")
    diagram, tab = app.explore.networks.diagram, app.explore.side_panel.unit
    (x,), (y,) = diagram.cards[0].layers["hidden"][0].centres(np.arange(50) == 12)
    mouse(diagram, QPointF(x, y), pressed=False)
    assert f"unit 13<br>hidden {app.run.networks[0].activity.hidden[12]:.3f}" in QToolTip.text()
    mouse(diagram, QPointF(x, y))
    app.settle()
    shown = [row["weight"] for row in tab.plots[0].plot.rows()]
    np.testing.assert_equal(shown, app.run.networks[0].state()["hidden_weights"][:, 12])
    tab.lesion_button.click()
    app.settle()
    assert np.flatnonzero(app.run.networks[0].state()["hidden_alive"] == 0).tolist() == [12]


def test_a_spoiled_item_and_a_painted_one_settle_in_every_network_at_once(app):
    app.go_to(END)
    page = app.show(app.explore.reverberation)
    app.choose(page.start, "a3 of A")
    page.spoil.setValue(30)
    app.settle()
    wait_until(lambda: page.cycle.value() > 0)
    page.hold_at(20)
    kept, net_2, lost = (settled.settling for settled in page.settled)
    assert [view.plot.title for view in page.maps] == [
        "NET 1 (with refreshing)",
        "NET 2 (with refreshing)",
        "NET 1 (without refreshing)",
    ]
    np.testing.assert_equal(kept.inputs[0, :100], lost.inputs[0, :100])
    assert kept.distances[0, 3] > 0.2 > 0.1 > kept.distances[-1, 3]
    assert (kept.resembles(20), net_2.resembles(20)) == ("like a3", "like a3")
    assert lost.distances[-1, 3] > 0.15
    assert kept.name_of(kept.answers[5, 0]) == "a4"
    (path,) = page.maps[0].plot.lines
    np.testing.assert_allclose([path.x[-1], path.y[-1]], kept.states.places[3], atol=0.01)

    before = kept.inputs[0, :100].copy()
    page.pattern.grab()
    points = np.transpose(page.pattern.grid.centres(np.arange(100) < 3))
    mouse(page.pattern, *(QPointF(*point) for point in points))
    app.settle()
    before[:3] = before[0] < 0.5
    np.testing.assert_equal(page.pattern.settling.inputs[0, :100], before)

    page.cue.textEdited.emit("zz")
    app.settle()
    assert (page.settled, page.maps[0].isVisible()) == ([], False)
    assert "no symbol “zz”" in page.advice.text()


def test_a_tab_that_lags_says_which_moment_it_shows(app, monkeypatch):
    app.go_to(Moment.epoch(1, 5))
    page, held = app.show(app.explore.attractors), threading.Event()
    work_for = page.work_for
    monkeypatch.setattr(page, "work_for", lambda frame: lambda: held.wait(60) and work_for(frame)())
    app.set_speed(SPEEDS[2])
    app.explore.transport.buttons["Play"].click()
    wait_until(app.explore.lag.text)
    assert app.explore.lag.text() == "Behind: phase 1, epoch 5"
    held.set()
    app.press("Play")
    wait_until(lambda: not app.explore.lag.text())


def test_the_attractor_map_holds_still_while_its_basins_change(app):
    page = app.show(app.explore.attractors)

    def places():
        return sorted(marker[:3] for marker in page.maps[0].plot.markers)

    at_first = places()
    assert [bars.heights[-1] for bars in page.shares.plot.bars] == [1, 1, 1]
    app.go_to(END)
    assert places() == at_first
    refreshed, net_2, bare = (bars.heights[:9].sum() for bars in page.shares.plot.bars)
    assert min(refreshed, net_2) > 0.3 > 0.05 > bare


def test_the_error_map_and_the_similarity_matrix_follow_the_run(app):
    app.go_to(END)
    page = app.show(app.explore.learning)
    last = list(page.maps[1].plot.rows())[-20:]
    errors = app.frame.shown[1].recall.scores.incorrect_units
    assert [row["incorrect_units"] for row in last] == errors.tolist()
    app.choose(page.measure, "Items correct")
    assert page.sides.curves[0].plot.lines[0].y[-1] == 1
    matrix = app.show(app.explore.hidden_states).matrices[0].plot.heat.values
    np.testing.assert_allclose(matrix, np.corrcoef(app.run.recall().states.hidden), atol=1e-5)


def test_curves_and_words_that_were_repainted_bit_by_bit_look_as_if_painted_at_once(opened):
    lines = (" ".join(f"w{line}.{word}" for word in range(3)) for line in range(9))
    simulation = engine.from_lines("\n".join(lines)).replace(settings={"max_epochs": 40})
    opened.document.replace(lambda _: History(simulation))
    opened.go_to(Moment.epoch(8))  # from which on lines are dotted
    for epoch in 1, 2, 5, 20, 10:
        opened.go_to(Moment.epoch(8, epoch))
    opened.go_to(Moment.epoch(9, 3))
    sides = opened.explore.networks.sides

    def pixels(picture):
        image = picture.toImage().convertToFormat(QImage.Format.Format_RGB32)
        return np.frombuffer(image.constBits(), np.uint8).astype(int)

    area = QRect(sides.mapTo(opened.window, QPoint()), sides.size())
    on_screen = opened.window.screen().grabWindow(opened.window.winId(), *area.getRect())
    assert (abs(pixels(on_screen) - pixels(opened.window.grab(area))) > 100).sum() < 30
    (drawn,) = (line for line in sides.curves[0].plot.lines if line.label == "line 1")
    recorded = opened.run.curves().scores.over(opened.run.materials.rows["line 1"], "items_correct")
    np.testing.assert_equal(drawn.y[:-1], recorded)


def test_every_built_in_opens_and_plays_on_every_tab(app):
    tabs = app.explore.tabs
    app.window.setUpdatesEnabled(False)
    for name in app.explore.titles:
        app.open(name)
        assert app.explore.notice.isVisible() == (name == "rivals"), name  # it has many conditions
        assert (app.frame.simulation.name, app.run.updates) == (name, 0)
        app.explore.transport.buttons["Play"].click()
        wait_until(lambda: app.run.updates)
        app.go_to(Moment.epoch(1, 3))
        for index in range(tabs.count()):
            page = app.show(tabs.widget(index))
            with painting(app.window):
                page.grab()


def test_a_plot_with_no_room_left_by_its_axes_is_drawn_without_error(qtbot):
    qtbot.addWidget(canvas := Canvas(QFont()))
    axis = Axis.from_zero(1000, "A label")
    for width, height, end in product((1, 30, 60), (1, 30, 90), (500, 600)):
        line = Line("", np.array([0, 100, 200, end]), np.array([0, 10, 20, end]), 0, DOTTED)
        canvas.resize(width, height)
        canvas.show()
        canvas.show_plot(Plot("", axis, axis, list, [line]), theme.LIGHT)
        canvas.grab()
    assert canvas.box.width() < 10


def test_a_stage_that_begins_later_does_not_cover_the_heat_map(qtbot):
    qtbot.addWidget(canvas := Canvas(QFont()))
    canvas.resize(200, 150)
    canvas.show()
    heat = Heat(np.ones((2, 2)), 0, 1, "")
    for bands in [], [Band(0.2, 0.8, "Transfer", shaded=True)]:
        plot = Plot("", Axis(0, 1), Axis(2, 0), list, bands=bands, heat=heat)
        canvas.show_plot(plot, theme.LIGHT)
        picture = canvas.grab().toImage()
        assert picture.pixelColor(picture.rect().center()) == QColor(theme.LIGHT.wrong)


def test_a_large_unit_has_a_gap_on_every_side(qapp):
    look, picture = theme.current(), QImage(48, 48, QImage.Format.Format_RGB32)
    with QPainter(picture) as painter:
        Grid.within(QRectF(picture.rect()), 1).paint(painter, np.ones(1))
    assert picture.pixelColor(24, 24) == QColor(look.unit)
    for edge in (0, 24), (47, 24), (24, 0), (24, 47):
        assert picture.pixelColor(*edge) == QColor(look.card)
