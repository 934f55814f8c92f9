"""Pictures, the mechanism, advice, presenting, and what a teacher takes away."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

import engine
from engine.history import END, History, Moment, Stage
from engine.materials.letters import capitals
from human_exp import Study
from simulator.explore.gallery import questions
from simulator.explore.model.probe import Probe
from simulator.explore.slides import Slide
from simulator.explore.tour_steps import STEPS
from simulator.window.main_window import MainWindow
from tests.window.driver import mouse, wait_until


def read(pictures):
    """As a person would: the letter that each is, or ? if it is none."""
    shapes = np.array(list(capitals().values()))
    apart = (np.sqrt(np.square(shapes - each).mean(axis=1)) for each in pictures)
    return "".join(list(capitals())[each.argmin()] if each.min() < 0.15 else "?" for each in apart)


def words_on_show(app):
    sheets = (each.sheet for each in app.explore.networks.sides.recalled)
    return [[read(tile.picture for tile in line) for line in each.recital.lines] for each in sheets]


def show(app, simulation, moment):
    app.document.replace(lambda _: History(simulation))
    app.go_to(moment)


def test_it_opens_on_letters_and_the_gallery_has_every_built_in(opened):
    assert (opened.frame.simulation.name, opened.run.updates) == ("letters", 0)
    assert "Press Play" in opened.explore.narration.text()
    opened.button("Gallery…").click()
    gallery = QApplication.activeModalWidget()
    assert sorted(gallery.cards) == sorted(engine.built_in_names())
    assert all(text.endswith("?") for group in questions().values() for text in group.values())
    gallery.grab()
    gallery.cards["self-refreshing"].click()
    opened.settle()
    assert opened.frame.simulation.name == "self-refreshing"


def test_words_are_checked_before_saving_is_offered_and_three_are_not_called_two(opened):
    opened.slide("pseudopatterns", 1)
    opened.document.learn_words(["cat", "dog", "cow"])
    opened.settle()
    assert not opened.questions and "start alike" in opened.explore.notice.text()
    opened.document.learn_words(["cat", "dog", "hen"])
    wait_until(lambda: opened.frame.simulation.title == "CAT, then DOG, then HEN")
    assert opened.questions == ["Save the run first?"]


def test_two_typed_words_are_learned_and_the_first_dissolves_on_one_side(opened, qtbot):
    qtbot.keyClicks(box := opened.explore.chooser.words, "cat, cow\r")
    opened.settle()
    assert "CAT and COW start alike" in opened.explore.notice.text()
    box.setText("crêpe, build")
    qtbot.keyClick(box, Qt.Key.Key_Return)
    wait_until(lambda: opened.run.updates)
    opened.go_to(END)
    assert not opened.explore.notice.isVisible()
    for _ in range(2):
        (kept, new), (lost, also_new) = words_on_show(opened)
        assert (kept, new, also_new) == ("CREPE", "BUILD", "BUILD")
        assert lost != "CREPE"
        opened.pick("Run", "Watch the other")
    assert opened.explore.networks.inside.text().endswith("left: with refreshing")


def test_each_step_of_the_tour_ends_on_what_it_says(opened):
    def ending(heading):
        scene = next(step.scene for step in STEPS if step.heading == heading)
        opened.playback.do(lambda player: player.select(scene.branch))
        opened.go_to(scene.until)
        return opened.show(getattr(opened.explore, scene.page))

    wall = ending("Learning").wall
    assert [side[0] for side in words_on_show(opened)] == ["MEMORY"] * 2
    assert set(read(wall.patterns.items)) == {"?"}
    page = ending("Reverberation")
    page.give(Probe(seed=1))
    opened.settle()
    assert read([page.pattern.settling.inputs[-1, :100]]) in "MEMORY"
    ending("Transfer")
    assert sum(letter in "MEMORY" for letter in read(wall.patterns.items)) >= 15
    ending("Refreshing")
    assert [side[0] == "MEMORY" for side in words_on_show(opened)] == [True, False]
    left, _, right = (bars.heights[:4].sum() for bars in ending("Attractors").shares.plot.bars)
    assert left > 0.3 > 0.15 > right


def test_the_wall_shows_what_net_1_has_just_been_given_and_the_transfer_has_a_curve(opened):
    opened.go_to(Moment.epoch(2, 5))
    page = opened.explore.networks
    np.testing.assert_equal(
        page.wall.patterns.items[-1], opened.run.networks[0].activity.input[:100]
    )
    (net_2,) = (
        line for line in page.sides.curves[0].plot.lines if "in NET 1's contexts" in line.label
    )
    assert len(net_2.y) > 15
    assert net_2.y[0] < 0.5 < 0.99 < net_2.y[-1]
    opened.go_to(Moment(Stage(2, False), 300))
    *_, net_2, chance = page.sides.curves[0].plot.lines
    assert (len(net_2.y), chance.label, chance.y[0]) == (3, "chance", 1 / 12)

    opened.pick("Run", "Watch the other")
    page.diagram.grab()
    assert (len(page.diagram.cards), len(page.wall.patterns.items)) == (1, 0)


def test_a_drawn_letter_and_a_typed_cue_are_answered(opened, qtbot):
    opened.go_to(Moment.epoch(2))
    page = opened.show(opened.explore.reverberation)
    qtbot.keyClicks(page.cue, "m")
    opened.settle()
    assert read(page.pattern.settling.answers[0]) == "EMORY"

    opened.button("Draw").click()
    for y, row in enumerate(capitals()["O"].reshape(10, 10)):
        for run in np.split(on := np.flatnonzero(row), np.flatnonzero(np.diff(on) > 1) + 1):
            opened.settle()
            page.pattern.grab()
            ends = np.transpose(
                page.pattern.grid.centres(np.isin(np.arange(100), 10 * y + run[[0, -1]]))
            )
            mouse(page.pattern, *(QPointF(*end) for end in ends))
    opened.settle()
    assert read([page.pattern.settling.inputs[0, :100]]) == "O"


def test_digits_grammars_and_poems_are_each_shown_in_their_own_way(opened):
    sheet = opened.explore.networks.sides.recalled[0].sheet
    show(opened, engine.load("digits").only("none"), Moment.epoch(2))
    assert [tile.text for tile in sheet.tiles[:4]] == [*"0011"]
    assert {tile.picture.size for tile in sheet.tiles} == {64}
    show(opened, engine.load("grammar").only("none"), Moment.epoch(2))
    assert (sheet.tiles[0].above, set(sheet.tiles[0].text.split())) == ("B", {"T", "P"})
    show(opened, engine.from_lines("we fold the nets\nand wait for rain"), END)
    assert [" ".join(tile.text for tile in line) for line in sheet.recital.lines] == [
        "we fold the nets",
        "and wait for rain",
    ]
    page = opened.explore.networks
    assert (page.wall.patterns.title, page.diagram.latest.role(1)) == (
        "The run has ended",
        "has finished",
    )


@pytest.mark.parametrize(
    ("materials", "settings", "remedy"),
    [
        ({"A": "xab", "B": "xcd"}, {}, {"tag_units": 30}),
        ({"A": "ab", "B": "cd"}, {"learning_rate": 10, "momentum": 0.99}, {"momentum": 0.5}),
        ({"A": "ab", "B": "cd"}, {"max_epochs": 3}, {"hidden_units": 100}),
    ],
)
def test_advice_comes_with_a_button_that_follows_it(opened, materials, settings, remedy):
    simulation = engine.Simulation.create(materials=materials, settings=settings)
    show(opened, simulation, Moment.epoch(2, 1) if settings else Moment.epoch(1))
    assert opened.explore.follow_button.isVisible()
    opened.explore.follow_button.click()
    opened.settle()
    assert {name: getattr(opened.run.settings, name) for name in remedy} == remedy
    assert not opened.explore.notice.isVisible()


def test_presenting_fills_the_screen_with_larger_type_and_keeps_the_keys(opened, qtbot):
    def press(key):
        opened.window.activateWindow()
        wait_until(opened.window.isActiveWindow)
        qtbot.keyClick(opened.window, key)
        opened.settle()
        return opened.window.isFullScreen(), opened.explore.narration.fontMetrics().height()

    usual = press(Qt.Key.Key_Escape)
    is_full, height = press(Qt.Key.Key_F11)
    assert is_full and height > 1.15 * usual[1]
    press("u")
    assert opened.run.updates == 1
    assert press(Qt.Key.Key_Escape) == usual


def test_a_studys_folder_opens_in_the_lab_view(preferences, tmp_path):
    study, window = Study.create(tmp_path / "s"), MainWindow()
    try:
        window.open_file(study.folder)
        window.show()
        wait_until(lambda: (view := window.loaders["Lab"].view) and view.study)
        assert window.loaders["Lab"].view.isVisible()
        assert window.loaders["Lab"].view.study.folder == study.folder
    finally:
        window.shut_down()


def test_presenting_while_the_engine_starts_still_opens_the_file(preferences, tmp_path):
    (file := tmp_path / "mine.txt").write_text("a b c d\ne f g h\n")
    window = MainWindow()
    try:
        window.open_file(file)
        window.present(True)
        window.show()
        wait_until(lambda: window.explore)
        wait_until(lambda: window.explore.playback.is_answered)
        assert window.explore.playback.frame.simulation.name == "mine"
        assert all(button.isHidden() for button in window.explore.chooser.extras)
    finally:
        window.shut_down()
        window.deleteLater()


def test_the_window_fits_a_small_laptop_and_opens_within_the_screen(opened):
    least = opened.window.minimumSizeHint()
    assert least.width() <= 1280 and least.height() <= 680
    opened.window.resize(3000, 2000)
    opened.window.shut_down()
    again = MainWindow()
    assert again.height() < QApplication.primaryScreen().availableSize().height() - 30
    again.shut_down()


def test_every_view_exports_as_a_figure(opened, tmp_path):
    opened.go_to(Moment.epoch(2, 5))
    kinds = [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"Synthetic data")] * 3
    for at, (kind, mark) in enumerate(kinds[: opened.explore.tabs.count()]):
        opened.show(opened.explore.tabs.widget(at))
        opened.path = tmp_path / f"{at}.{kind}"
        opened.pick("File", "Export this tab")
        assert mark in opened.path.read_bytes()
    attractors = (tmp_path / "2.svg").read_text(encoding="utf-8")
    assert "Two words in a row" in attractors and "At phase 2, epoch 5" in attractors
    assert "⋯" not in attractors and "Cycles" not in attractors


def test_a_run_and_a_reverberation_export_as_animations(opened, tmp_path):
    opened.go_to(then := Moment.epoch(1, 12))
    for page, least in (opened.explore.networks, 10), (opened.explore.reverberation, 15):
        opened.show(page)
        opened.path = tmp_path / "film.gif"
        opened.playback.informed.emit("A banner, which leaves while the film is made.")
        opened.settle()
        opened.menu_entry("File", "Export an animation").trigger()
        wait_until(lambda: opened.frame.moment != then or opened.explore.reverberation.isVisible())
        opened.playback.edited.emit()
        opened.settle()
        with Image.open(opened.path) as film:
            assert film.n_frames >= least
            film.seek(film.n_frames - 1)
            last = np.asarray(film.convert("RGB"), int)
        assert opened.frame.moment == then
    picture = Slide.of(page).picture()
    drawn = np.frombuffer(picture.constBits(), np.uint8).reshape(*last.shape[:2], 4)[..., 2::-1]
    assert (np.abs(last - drawn).max(axis=2) > 40).mean() < 1e-4  # the lettering keeps its shades


def test_the_two_questions_are_answered_from_the_networks_on_show(opened):
    opened.go_to(END)
    page = opened.show(opened.explore.why)
    alone, _, in_context = ("".join(spelling.symbols) for spelling in page.spellings)
    assert alone == "".join(opened.run.recall(2).sequences("MEMORY")[0]) != "MEMORY"
    assert in_context == "MEMORY"
    assert page.headings[2].text().endswith("5 of 5 recognisable")
    noise, answered = (bars.heights for bars in page.plots[0].plot.bars)
    assert answered.min() == 1 and noise.min() < 0.02 < 0.2 < noise.max()
    assert f"draw {noise.min():.0%} and {noise.max():.0%} of the noise" in page.shares.text()
    opened.open("forgetting")
    assert page.spellings == [] and "not so on either side" in page.contexts.text()


def test_the_narration_follows_the_run_and_says_what_has_not_begun(opened):
    opened.go_to(Moment(Stage(2, False)))
    assert opened.explore.narration.text().startswith("Next: NET 1 is fed noise")
    opened.go_to(Moment.epoch(2, 3))
    assert opened.explore.narration.text().startswith("NET 1 is learning FLIGHTS")


def test_the_run_menu_steps_the_run(opened):
    opened.pick("Run", "Step one weight update")
    assert opened.run.updates == 1


def test_an_svg_is_a_slide_at_the_scale_of_the_screen(opened, tmp_path):
    opened.path, tab = tmp_path / "tab.svg", opened.explore.page
    opened.pick("File", "Export this tab")
    root = ElementTree.parse(opened.path).getroot()
    width, height = (float(root.get(side).removesuffix("mm")) for side in ("width", "height"))
    assert width == pytest.approx(25.4 * tab.width() / tab.logicalDpiX(), rel=0.05)
    assert width / height == pytest.approx(16 / 9, rel=0.01)
