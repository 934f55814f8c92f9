"""Labelled examples, from tables as people have them and from folders of images."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import analysis
import engine
from engine import InputError, Run

DIGITS = pd.read_csv(
    Path(engine.__file__).parent / "simulation" / "built_in" / "digits.csv", comment="#"
)
FEW = DIGITS[DIGITS.label < 4].head(80).reset_index(drop=True)
PIXELS = FEW.drop(columns="label")


def essence(simulation):
    """Each material's inputs and labels, whatever its examples are called."""
    return {
        name: [(simulation.codes[example].round(4).tolist(), label) for example, label in pairs]
        for name, pairs in simulation.materials.items()
    }


def from_table(table, tmp_path, **options):
    table.to_csv(tmp_path / "mine.csv", **{"index": False} | options)
    return engine.load(tmp_path / "mine.csv")


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (FEW, {}),
        (FEW, {"index": True}),
        (PIXELS.assign(Class=FEW.label * 1.0, notes="x"), {"sep": ";", "decimal": ","}),
        ((PIXELS * 255 / 16).assign(label=FEW.label), {"encoding": "utf-16", "sep": "\t"}),
        ((16 - PIXELS).assign(label=FEW.label), {}),
        (PIXELS.add_prefix("the ").assign(id=range(80), target=FEW.label), {}),
        (FEW.rename(columns=lambda name: name.replace("pixel", "Input ")).iloc[:, ::-1], {}),
    ],
)
def test_a_table_gives_the_same_examples_however_it_was_saved(table, options, tmp_path):
    simulation = from_table(table, tmp_path, **options)
    assert essence(simulation) == essence(engine.from_examples(PIXELS, FEW.label))
    assert (simulation.picture, list(simulation.schedule("none").taught)) == (
        (8, 8),
        ["0 and 1", "2 and 3"],
    )


def test_a_folder_of_images_gives_what_their_table_does(tmp_path):
    is_test = np.arange(80) % 3 == 0
    for row, pixels in enumerate(PIXELS.to_numpy()):
        folder = tmp_path / ("Test" if is_test[row] else "train") / str(FEW.label[row])
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray((240 - 15 * pixels).reshape(8, 8).astype(np.uint8)).save(
            folder / f"{row:02}.PNG"
        )
        (folder / "._litter.png").write_text("not an image")
    found, wanted = (
        essence(engine.load(tmp_path)),
        essence(engine.from_examples(PIXELS, FEW.label, is_test)),
    )
    assert {name: sorted(each) for name, each in found.items()} == {
        name: sorted(each) for name, each in wanted.items()
    }
    (folder / "broken.jpg").write_text("not an image")
    with pytest.raises(InputError, match=r"broken\.jpg cannot be read as an image"):
        engine.load(tmp_path)


def test_images_of_any_size_and_colour_are_shrunk_to_greys(tmp_path):
    for number, mode in enumerate(["RGB", "RGBA", "L", "P"] * 2):
        (folder := tmp_path / "ab"[number % 2]).mkdir(exist_ok=True)
        Image.new(mode, (20 + 30 * number, 90), 9 * number).save(folder / f"{number}.png")
    assert engine.load(tmp_path).picture == (28, 28)


@given(st.sampled_from(["pseudopatterns", "replay", "ewc", "lwf", "rehearsal"]), st.integers(0, 99))
def test_held_out_rows_reach_neither_the_scaling_nor_the_weights(method, seed):
    random = np.random.default_rng(seed)
    features, labels, is_test = random.normal(size=(24, 5)), np.arange(24) % 4, np.arange(24) > 15
    ends = []
    for held_out in features[is_test], 1000 * random.normal(size=(8, 5)):
        features[is_test] = held_out
        simulation = engine.from_examples(features, labels, is_test).with_settings(refresh=method)
        brief = [phase.model_copy(update={"epochs": 2}) for phase in simulation.phases]
        ends.append(Run(simulation.replace(phases=brief)).finish().networks[0].weights().output)
    assert_array_equal(*ends)


def test_any_features_are_scaled_one_by_one_and_the_user_is_told(tmp_path):
    table = pd.DataFrame({"length (cm)": [10, 30, 20, 99], "mass": [-1, 1, 0, -5], "where": "x"})
    table = table.assign(species=["Cat", "dog", "cat", "dog."], split=["train"] * 3 + ["test"])
    simulation = from_table(table, tmp_path)
    assert_allclose(
        [simulation.codes[f"line {n}"] for n in range(2, 6)], [[0, 0], [1, 1], [0.5, 0.5], [1, 0]]
    )
    assert simulation.labels == ("Cat", "dog")
    assert "scaled from its range in the training rows" in simulation.description
    assert "no numbers: where" in simulation.description


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (FEW.assign(pixel7=["x", *[1] * 79]), "row 2: pixel7 is 'x', not a number"),
        (FEW.assign(pixel7=np.inf), "row 2: pixel7 is 'inf', not a number"),
        (FEW.assign(label=[*FEW.label[:79], "tree"]), "row 81: it is the only one labelled 'tree'"),
        (FEW.assign(label=np.arange(80) / 7), "80 different labels in 80 examples"),
        (pd.concat([FEW, FEW.sum().to_frame().T.assign(label="Total")]), "row 82: .* summary"),
        (pd.DataFrame({"a": range(4), "b": "18 g", "label": list("xxyy")}), "'18 g', not a"),
        (FEW.head(0), "no rows under it"),
        (pd.DataFrame([[0.5, 1.5, "x"]] * 3, columns=[0.1, 0.2, "y"]), "without a header"),
        (FEW.assign(split="later"), "not train, validation or test"),
        (FEW.assign(split=np.where(FEW.label < 2, "test", "train")), "Every example of 0 and 1"),
    ],
)
def test_a_doubtful_table_is_refused(table, message, tmp_path):
    with pytest.raises(InputError, match=message):
        from_table(table, tmp_path)


def test_digits_are_kept_without_a_stored_image_and_reported_by_class(rsrn, blank_figures):
    only = ["--only", "refresh", "--only", "none", "--replications", 1, "--workers", 1]
    assert "Pixels are scaled from 0 to 16" in rsrn("simulate", "digits", *only, "--out", "a").err
    table, classes, confusion = (
        pd.read_csv(f"a/{name}.csv") for name in ("results", "classes", "confusion")
    )
    accuracy = table.groupby("condition").test_accuracy.mean()
    assert len(table) == 10
    assert accuracy["refresh"] > 0.9 > 0.25 > accuracy["none"]

    final = classes.query("phase == 5").set_index(["condition", "label"])
    right = confusion.query("label == answer").set_index(["condition", "label"]).examples
    assert_allclose(final.accuracy, (right / final.examples).fillna(0)[final.index])
    assert final.examples["none"].sum() == confusion.examples.sum() / 2 == 539
    assert engine.load("a/simulation.toml").codes == engine.load("digits").codes


def test_a_run_on_examples_is_saved_whole(tmp_path):
    run = Run(engine.from_examples(PIXELS, FEW.label).with_settings(denoising=0.3))
    run.finish_stage()
    run.advance(150)
    engine.save_run(run, tmp_path / "saved")
    again = engine.load_run(tmp_path / "saved")
    assert again.simulation == run.simulation
    for each in run, again:
        each.advance(400)
    assert_array_equal(again.networks[0].weights().output, run.networks[0].weights().output)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_missing_label_in_python_is_no_class(gap):
    with pytest.raises(InputError, match="Example 79: the label"):
        engine.from_examples(PIXELS, [*FEW.label[:78], gap, gap])


def test_a_trial_number_is_no_feature_and_the_features_are_named(tmp_path):
    table = pd.DataFrame({"trial": range(4), "size": [1, 2, 8, 9], "label": list("aabb")})
    description = from_table(table, tmp_path).description
    assert "feature = size.\nColumns not used, as names or IDs: trial." in description


def test_a_sweep_shows_the_held_out_rows():
    simulation = engine.from_examples(PIXELS, FEW.label).only("refresh")
    results = engine.simulate(simulation.with_sweep(pseudopatterns=[0, 2]), workers=1)
    axes = analysis.draw(results)["sweep"].axes[0]
    assert axes.get_ylabel() == "Test accuracy"
    assert_allclose(axes.lines[0].get_ydata(), results.table().test_accuracy[::2])
