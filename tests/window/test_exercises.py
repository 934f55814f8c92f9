"""The exercises: that what they expect is so, and that a student can do one and hand it in."""

import re
from base64 import b64decode

import numpy as np
import pytest

from analysis.paper import published
from engine import InputError, Lesion, Run, attractors
from engine.history import Moment
from simulator.exercises import built_in_exercises
from simulator.exercises.exercise import load_exercise
from simulator.widgets.parts import Answer
from tests.manual import ROOT, write_files
from tests.window.driver import wait_until

EXERCISES = built_in_exercises()
PEOPLE = '[people]\nlabel = "ours"\nphase = 2\nepochs = [1]\nmeans = '
five_seeds = pytest.mark.parametrize("seed", range(1, 6))


def started(title, seed, **settings):
    """The watched run of an exercise, at the point where the student takes over."""
    exercise, simulation = load_exercise(EXERCISES[title])
    run = Run(simulation.replace(seed=seed, sweep={}).with_settings(**settings))
    while (run.phase, run.stage) != (exercise.start[0], "learning"):
        run.finish_stage()
    return run


def score(run, material, measure):
    return run.recall().scores.over(run.materials.rows[material], measure)


def changed(run, lesion=None, **settings):
    other = run.copy()
    other.change(lesion, **settings)
    return other


@five_seeds
def test_forgetting_comes_before_the_new_word_is_learned(seed):
    run = started("Forgetting", seed)
    run.finish_stage(epochs=10)
    assert score(run, "MEMORY", "items_correct") <= 0.6
    assert score(run, "FLIGHTS", "items_correct") == 0
    assert score(run.finish(), "MEMORY", "nearest_correct") <= 0.4


@five_seeds
def test_one_pseudopattern_an_epoch_does_most_of_the_work(seed):
    run = started("How much refreshing", seed)
    none, one, ten = (changed(run, pseudopatterns=count).finish() for count in (0, 1, 10))
    assert score(none, "MEMORY", "nearest_correct") <= 0.4
    assert score(one, "MEMORY", "nearest_correct") >= 0.8
    assert score(ten, "MEMORY", "rms") < score(one, "MEMORY", "rms")


@five_seeds
def test_noise_settles_on_letters_and_protects_less_if_it_may_not(seed):
    run = started("Reverberation", seed)
    states = attractors.States(run.materials, 100)
    assert attractors.basins(run.networks[0], states).shares[:4].sum() > 0.8
    raw = started("Reverberation", seed, reverberations=0).finish()
    assert score(raw, "MEMORY", "items_correct") <= 0.6
    assert score(run.finish(), "MEMORY", "nearest_correct") == 1


@five_seeds
def test_a_similar_sequence_does_less_harm(seed):
    runs = (started("Similarity", seed, overlap=share).finish() for share in (0, 0.4, 0.8))
    unrelated, some, alike = (score(run, "A", "incorrect_units") for run in runs)
    assert unrelated > some > alike


@five_seeds
def test_lesions_blur_every_letter(seed):
    run = started("Lesions", seed)
    fifth, most = (changed(run, Lesion(units=share)) for share in (0.2, 0.6))
    assert score(fifth, "MEMORY", "nearest_correct") == 1
    assert score(most, "MEMORY", "rms") > 2 * score(fifth, "MEMORY", "rms")
    assert (most.recall().scores.rms[:5] > run.recall().scores.rms[:5]).all()


@five_seeds
def test_the_drop_and_rise_depend_on_how_answers_are_scored(seed):
    run = started("People against the model", seed)
    curves, old = run.copy().finish().curves(), run.materials.rows["old"]
    strict, typed = (
        curves.scores.over(old, measure)[curves.phase == 2]
        for measure in ("items_correct", "nearest_correct")
    )
    assert strict[0] - strict.min() > 0.2 and strict[-1] - strict.min() > 0.15
    assert curves.epoch[curves.phase == 2][strict.argmin()] <= 10
    assert np.ptp(typed) < 0.1
    assert score(changed(run, refresh="none").finish(), "old", "items_correct") < 0.3


def test_people_s_published_curve_is_drawn_on_both_sides_in_the_steps_that_ask_for_it(opened):
    opened.window.begin_exercise(EXERCISES["People against the model"])
    opened.settle()
    bar, page = opened.window.exercise_bar, opened.explore.learning
    bar.prediction.setPlainText("Both.")
    bar.next_button.click()
    opened.settle()
    assert not page.sides.curves[0].plot.points
    bar.next_button.click()
    wait_until(lambda: bar.index == 2)
    opened.settle()
    changes = np.mean(published.OLD_RECALL_CHANGES, axis=1)
    means = np.mean(published.LOWEST_OLD_RECALL) + changes - changes.min()
    places = [opened.frame.axis.place(Moment.epoch(2, epoch)) for epoch in published.MOMENTS]
    for view in page.sides.curves:
        (people,) = view.plot.points
        np.testing.assert_allclose([people.x, people.y], [places, means], atol=0.001)
        assert "people (Ans et al., 2004): 0.67" in view.plot.describe(places[1], 0.66)
        assert view.canvas.box.width() > 500 and view.plot.x.low > 0.5
    assert "diamonds are not the model's: people" in page.caption
    opened.choose(page.measure, "RMS error")
    assert not page.sides.curves[0].plot.points
    opened.open("letters")
    assert not page.sides.curves[0].plot.points


def test_the_prediction_hides_its_answer_and_a_quick_next_keeps_the_settled_cue(opened):
    opened.window.begin_exercise(EXERCISES["Reverberation"])
    opened.settle()
    assert opened.explore.page is opened.explore.learning
    bar = opened.window.exercise_bar
    bar.prediction.setPlainText("Noise.")
    bar.next_button.click(), bar.next_button.click()
    wait_until(lambda: bar.index == 2)
    assert "after 20 cycles" in bar._records[1].caption


def test_the_manual_has_each_exercise_as_the_window_does():
    manual = " ".join((ROOT / "docs" / "exercises.md").read_text(encoding="utf-8").split())
    assert len(EXERCISES) == 6
    for path in EXERCISES.values():
        exercise, _ = load_exercise(path)
        for text in exercise.title, exercise.predict, exercise.explain, exercise.expected:
            assert text in manual


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("predict =", "prediction =", "no key 'prediction'"),
        ('"letters"', '"leters"', "letters"),
        ('"Learning"', '"Curves"', "tab should be"),
        ('"rms"', '"RMS error"', "no measure"),
        ("momentum = 0.9", "buffer = 3", "buffer"),
        ("[2, 0]", "[3, 0]", "the last is 2"),
        ('measure = "rms"', "people = true", r"needs a \[people\] table"),
        ('measure = "rms"', f'measure = "rms"\npeople = true\n{PEOPLE}[0.5]', "a proportion"),
        ('measure = "rms"', f"people = true\n{PEOPLE}[0.5, 1]", "as many means"),
        ('measure = "rms"', f"people = true\n{PEOPLE}[50]", "means"),
        ('measure = "rms"', f"{PEOPLE}[0.5]", "No step shows"),
    ],
)
def test_a_teacher_s_mistake_gets_one_line(tmp_path, old, new, message):
    write_files("exercises.md", tmp_path)
    path = tmp_path / "hurry.toml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"hurry\.toml: .*{message}"):
        load_exercise(path)


def test_a_teacher_s_own_exercise_is_done_and_handed_in(opened, tmp_path):
    write_files("exercises.md", tmp_path)
    opened.path = tmp_path / "hurry.toml"
    opened.pick("Help", "Exercises", "Open an exercise")
    bar = opened.window.exercise_bar
    assert (opened.run.phase, opened.run.settings.momentum) == (2, 0.9)
    assert not bar.next_button.isEnabled()
    bar.prediction.setPlainText("<script>less</script> & faster")
    bar.next_button.click()
    opened.slide("learning_rate", 0.05)
    assert opened.explore.learning.measure.currentText() == "RMS error"
    opened.press("Epoch")
    bar.next_button.click()
    wait_until(bar.explanation.isVisible)
    bar.back_button.click(), bar.back_button.click()
    assert bar.prediction.isReadOnly()

    opened.answer = Answer.Cancel
    opened.window.close()
    assert "your answers" in opened.questions[-1] and opened.window.isVisible()
    bar.next_button.click(), bar.next_button.click()
    wait_until(bar.explanation.isVisible)
    bar.explanation.setPlainText("Larger steps.")
    bar.student.setText("Zoë")
    opened.path = tmp_path / "zoe.html"
    bar.next_button.click()
    page = opened.path.read_text(encoding="utf-8")
    for text in (
        "&lt;script&gt;less",
        "Larger steps.",
        "Zoë",
        "Learning rate: 0.05",
        "Momentum: 0.9",
    ):
        assert text in page
    (figure,) = re.findall(r'src="data:image/png;base64,(.+?)"', page)
    assert b64decode(figure).startswith(b"\x89PNG") and len(figure) > 30_000
    assert not bar.is_unsaved and bar.exercise.expected not in page
