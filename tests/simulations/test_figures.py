"""The numbers in each figure of a simulation, against those in its tables."""

import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import analysis
import engine
from analysis.documents import Document, Illustration, Section
from analysis.simulations import classes, report, summaries
from tests.figures import points, spread, ticks

WORDS = {"A": "a b c d", "B": "e f g h", "C": "i j k l"}
CONDITIONS = {"refresh": {"transfer": "copy"}, "none": {"refresh": "none"}}


def run(sweep=None, **changes):
    fields = {
        "materials": WORDS,
        "phases": [{"learn": "A"}, {"learn": "B", "epochs": 6}, {"learn": "C", "epochs": 6}],
        "conditions": CONDITIONS,
        "replications": 4,
        "measure": "rms",
        "figures": ["curves", "error-map", "positions", "materials", "retention", "cost"],
    }
    simulation = engine.load("self-refreshing").replace(**fields | changes)
    return engine.simulate(simulation.with_sweep(**sweep) if sweep else simulation, workers=1)


@pytest.fixture(scope="module")
def results():
    return run()


@pytest.fixture(scope="module")
def figures(results):
    return analysis.draw(results)


def assert_shows(axes, label, x, runs, highest=np.inf):
    """`runs` has a row for each replication."""
    mean = np.mean(runs, axis=0)
    margin = stats.sem(runs) * stats.t.ppf(0.975, len(runs) - 1)
    assert np.array(points(axes, label)) == pytest.approx(np.array([x, mean]), abs=1e-5)
    interval = np.clip([mean - margin, mean + margin], 0, highest)
    assert spread(axes, label) == pytest.approx(interval, abs=1e-5)


def curves_of(results, condition):
    return [each.curves for each in results.outcomes() if each.condition == condition]


@pytest.mark.parametrize("condition", CONDITIONS)
def test_curves_of_each_material(results, figures, condition):
    table = results.curves().query("condition == @condition and phase > 1")
    for axes, material in zip(figures["curves"].axes, WORDS, strict=True):
        own = table[table.material == material]
        runs = own.pivot_table("rms", "replication", ["phase", "epoch"])
        epochs = [6 * (phase - 2) + epoch for phase, epoch in runs.columns]
        assert axes.get_title() == f"Recall of {material}"
        assert_shows(axes, condition, epochs, runs.to_numpy())
    assert figures["curves"].axes[0].get_ylabel() == "RMS error"


@pytest.mark.parametrize("condition", CONDITIONS)
def test_positions_materials_and_retention(results, figures, condition):
    runs = curves_of(results, condition)
    (axes,) = figures["positions"].axes
    assert_shows(axes, condition, [1, 2, 3], [each.scores.rms[-1, :3] for each in runs])

    (axes,) = figures["materials"].axes
    final = results.table().query("condition == @condition")
    assert_shows(axes, condition, [1, 2, 3], final.pivot_table("rms", "replication", "material"))
    assert ticks(axes.xaxis) == {1: "A", 2: "B", 3: "C"}

    kept = [
        [np.sqrt(np.mean(each.scores.rms[each.phase_ends[n], : 3 * n] ** 2)) for n in (1, 2)]
        for each in runs
    ]
    assert_shows(figures["retention"].axes[0], condition, [2, 3], kept)


def test_the_map_of_errors(results, figures):
    (axes,) = (each for each in figures["error-map"].axes if each.get_title() == "B, none")
    runs = [each.scores.incorrect_units[each.phase > 1, 3:6] for each in curves_of(results, "none")]
    assert np.asarray(axes.collections[0].get_array()) == pytest.approx(np.mean(runs, axis=0).T)
    assert not axes.yaxis_inverted()


def test_accuracy_against_cost(results, figures):
    table = results.table().query("condition == 'refresh' and material == 'A'")
    for axes, cost in zip(figures["cost"].axes, ["updates", "stored_values"], strict=True):
        assert_shows(axes, "pseudopatterns", [table[cost].mean()], table[["average_accuracy"]], 1)


def test_a_sweep_of_two_settings():
    sweep = {"learning_rate": [0.01, 0.1], "momentum": [0, 0.2, 0.5]}
    results = run(sweep, conditions={"none": CONDITIONS["none"]}, replications=2)
    axes = analysis.draw(results)["sweep"].axes[0]
    table = results.table().query("material == 'A'")
    means = table.pivot_table("rms", "momentum", "learning_rate").to_numpy()
    assert np.asarray(axes.images[0].get_array()) == pytest.approx(means)
    assert [float(text.get_text().split()[0]) for text in axes.texts] == pytest.approx(
        means.ravel(), abs=0.005
    )
    assert (axes.get_xlabel(), ticks(axes.xaxis)) == ("learning_rate", {0: "0.01", 1: "0.1"})
    assert ticks(axes.yaxis) == {0: "0.0", 1: "0.2", 2: "0.5"}


def test_a_figure_says_how_many_of_its_maps_it_has_no_room_for(figures):
    sweep = {"max_epochs": [1, 2], "momentum": [0, 0.5], "learning_rate": [0.1, 0.2, 0.3, 0.4]}
    phases, conditions = [{"learn": "A"}, {"learn": "B"}], {"none": CONDITIONS["none"]}
    results = run(sweep, phases=phases, conditions=conditions, replications=1, figures=[])
    assert "The first 6 of 8 rows" in analysis.draw(results)["sweep"].get_suptitle()
    assert not any("The first" in figure.get_suptitle() for figure in figures.values())


@pytest.fixture(scope="module")
def giving_up():
    """Five epochs are too few to learn a sequence."""
    phases = [{"learn": "A"}, {"learn": "B"}, {"learn": "C"}]
    sweep = {"max_epochs": [5, 3000]}
    return run(sweep, phases=phases, conditions={"none": CONDITIONS["none"]}, replications=2)


def test_a_sweep_of_one_setting_crosses_the_runs_that_never_learned(giving_up):
    table = giving_up.table()
    assert list(table.groupby("max_epochs").learned.mean()) == [0, 1]
    shown = ("A", "rms"), ("C", "epochs")
    for axes, (name, measure) in zip(analysis.draw(giving_up)["sweep"].axes, shown, strict=True):
        runs = table[table.material == name].pivot_table(measure, "replication", "max_epochs")
        assert_shows(axes, "none", [5, 3000], runs.astype(float))
        assert np.ravel(points(axes, "not always learned")) == pytest.approx([5, runs[5].mean()])


def test_every_other_figure_and_the_report_mark_them_too(giving_up):
    figures = analysis.draw(giving_up)
    for name in "curves", "positions", "materials", "retention":
        labels = [text.get_text() for text in figures[name].legends[0].texts]
        assert labels == ["none, max_epochs 5 ×", "none, max_epochs 3000"]
    assert len(points(figures["cost"].axes[0], "not always learned")[0]) == 1
    assert all("× Includes runs that gave up" in each.get_suptitle() for each in figures.values())
    assert "In 1 of 2 combinations" in " ".join(report.document(giving_up).notices)


def test_runs_that_learned_are_not_marked(figures):
    assert not any("×" in figure.get_suptitle() for figure in figures.values())


def test_no_interval_of_a_share_passes_0_or_1():
    phases = [{"learn": "A"}, {"learn": "B", "epochs": 12}, {"learn": "C", "epochs": 3}]
    results = run({"learning_rate": [0.01, 0.03, 0.1]}, phases=phases, replications=2)
    shares = analysis.means(results).query("measure == 'nearest_correct'")
    assert ((shares.low == 0) & (shares.high == 1)).any()
    assert shares.low.min() >= 0 and shares.high.max() <= 1
    gaps = analysis.contrasts(results).query("measure == 'nearest_correct'")
    assert gaps.low.min() >= -1 and gaps.high.max() <= 1
    headings, rows = summaries.by_material(results.simulation, summaries.summary(results))
    cells = [row[headings.index("nearest correct")] for row in rows]
    assert all(re.fullmatch(r"\S+ (±0.00|±0.50|\[0.00, 1.00\])", cell) for cell in cells)


def test_the_maps_of_classes(tmp_path):
    generator = np.random.default_rng(1)
    rows = [
        f"{label},{','.join(map(str, generator.normal(np.eye(4)[at], 0.5).round(2)))}"
        for at, label in enumerate("wxyz")
        for _ in range(10)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["label,a,b,c,d", *rows]))
    simulation = engine.load(tmp_path / "t.csv")
    simulation = simulation.replace(conditions={"none": {"refresh": "none"}}, replications=2)
    results = engine.simulate(simulation, workers=1)
    figures = analysis.draw(results)

    accuracy, confusion = np.zeros((4, len(simulation.phases))), np.zeros((4, 4))
    for row in classes.class_rows(results):
        accuracy["wxyz".index(row["label"]), row["phase"] - 1] += 100 * row["accuracy"] / 2
    for row in classes.confusion_rows(results):
        confusion["wxyz".index(row["label"]), "wxyz".index(row["answer"])] += row["examples"]
    confusion *= 100 / confusion.sum(axis=1, keepdims=True)
    for name, expected in ("classes", accuracy), ("confusion", confusion):
        axes = figures[name].axes[0]
        assert np.asarray(axes.images[0].get_array()) == pytest.approx(expected)
        assert ticks(axes.yaxis) == dict(enumerate("wxyz"))


def test_pseudopatterns_as_pictures():
    simulation = engine.load("letters").replace(replications=1).with_settings(transfer="copy")
    results = engine.simulate(simulation, workers=1)
    first = next(each.pictures for each in results.outcomes() if each.pictures)[0]
    height, width = simulation.picture
    wall = np.asarray(analysis.draw(results)["pseudopatterns"].axes[0].images[0].get_array())
    tiles = np.lib.stride_tricks.sliding_window_view(wall[: height + 2], (height, width))
    assert np.isclose(tiles, np.reshape(first, (height, width)) / 255).all(axis=(2, 3)).any()


def test_the_familiarity_of_each_string():
    simulation = engine.load(Path(__file__).parents[1] / "samples/material/reber.toml")
    phases = [phase.model_copy(update={"epochs": 2}) for phase in simulation.phases]
    simulation = simulation.replace(
        phases=phases,
        conditions={"none": CONDITIONS["none"]},
        replications=1,
        figures=["familiarity"],
    )
    results = engine.simulate(simulation, workers=1)
    (axes,) = analysis.draw(results)["familiarity"].axes
    table = results.table().set_index("material").familiarity
    for drawn, material in zip(axes.lines, ticks(axes.yaxis).values(), strict=True):
        assert drawn.get_xdata().mean() == pytest.approx(table[material], abs=0.02)


def test_familiarity_leaves_out_the_runs_that_the_means_do():
    phases = {"long": [{"learn": "A"}], "short": [{"learn": "A", "epochs": 1}]}
    conditions = {name: {"phases": own} for name, own in phases.items()}
    asked = {"more_measures": ["familiarity"], "figures": ["familiarity"], "given_learned": "A"}
    figure = analysis.draw(run(conditions=conditions, replications=1, **asked))["familiarity"]
    assert "leave out 1 of 2 runs" in figure.get_suptitle()
    assert [axes.get_title() for axes in figure.axes] == ["long"]


@pytest.mark.filterwarnings("error")
def test_labels_in_any_script_are_never_drawn_as_boxes(tmp_path):
    """Matplotlib's STIX font has the first label, and no font has the second."""
    rare, unknown = "\N{POSITION INDICATOR}", "\U0003fff0"
    figure = Figure()
    figure.subplots().set(title=unknown, xticks=[0, 1], xticklabels=[rare, f"a {unknown}"])
    Document("", [Section("", [Illustration.of("f", figure, "")])]).write(tmp_path)
    assert f">a {unknown}<" in (tmp_path / "f.svg").read_text("utf-8")
    assert f"PNG and PDF have [1] for {unknown}." in (tmp_path / "report.html").read_text("utf-8")
    assert figure.axes[0].get_title() == unknown
