"""Contenders and simulations against tables of means."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import engine
from analysis import Model, Runner, compare, fit
from analysis.comparison.means_table import read_means
from analysis.comparison.published import published_results
from analysis.paper import published as paper
from human_exp import load_design
from tests.analysis.stories import refused_after_reading
from tests.figures import plot_named, points

CLEAN = (
    "material,moment,mean,se\nold,1,0.9,0.02\nold,5,0.7,0.04\nnew,1,0.45,0.03\nnew,5,0.95,0.01\n"
)
FEW = "--networks", 2, "--workers", 1
SMALL = "--set", "hidden_units=12", "--set", "transfer=copy"


@pytest.fixture(scope="module")
def published():
    model = Model(settings={"item_units": 24, "hidden_units": 12}, networks=2, contenders=["never"])
    return compare(None, model, Runner(1))


def test_every_contender_meets_every_published_result_in_one_table_and_one_figure(published):
    fits, means = published.tables["fit"], published.tables["comparison"]
    assert (
        fits.groupby("result").source.apply(list).tolist()
        == [["never", "chance", "constant", "counting"]] * 5
    )
    given = means[means.source == "participants"]
    assert (len(given), given.synthetic.any()) == (30, False)
    assert means.synthetic.tolist() == (means.source != "participants").tolist()
    (table,) = (part for part in published.document.sections[0].parts if hasattr(part, "rows"))
    for row in fits.itertuples():
        own = means[(means.result == row.result) & (means.source == row.source)]["mean"].to_numpy()
        (cells,) = (cells for cells in table.rows if cells[0].startswith(row.contender))
        cell = cells[table.headings.index(row.result)]
        if row.passed:
            gaps = own - given[given.result == row.result]["mean"].to_numpy()
            assert row.rmse == pytest.approx(np.sqrt(np.mean(gaps**2)))
            assert cell.startswith(f"{100 * row.rmse:.1f} ({row.free_values})")
        else:
            assert (len(own), np.isnan(row.rmse), cell) == (0, True, "–")
    # Counts of what follows each letter cannot learn sequences in which letters recur.
    assert fits.set_index(["result", "source"]).passed["Ans et al. (2004)", "counting"] == 0
    (plot,) = published.document.plots
    axes = plot.draw().axes[2]
    assert axes.get_title() == "Barnes & Underwood (1959)\nold"
    assert points(axes, "People")[1] == pytest.approx([85, 68, 63, 52])
    own = means.query("result.str.startswith('Barnes') and source == 'never' and material == 'old'")
    assert points(axes, "No refreshing")[1] == pytest.approx(100 * own["mean"])


def test_the_baselines_on_means_are_what_they_are_called(published):
    means = published.tables["comparison"].query("result.str.startswith('Beukers')")
    assert means.query("source == 'chance'")["mean"].to_numpy() == pytest.approx(0.5)
    people = means.query("source == 'participants'")
    level = np.average(people["mean"], weights=1 / (people.se**2 + 0.02**2))
    assert means.query("source == 'constant'")["mean"].to_numpy() == pytest.approx(level, abs=0.01)


def test_the_2004_means_are_those_that_its_statistics_give():
    target = published_results()["ans-2004"][1]
    changes = -paper.DROP.loss, -paper.RISE.loss, np.mean(paper.OLD_RECALL_CHANGES[3])
    new = np.mean(paper.NEW_RECALL_AT_FIRST), paper.NEW_RECALL_AT_END
    assert target.values == pytest.approx(
        [np.mean(paper.LOWEST_OLD_RECALL), *changes, *new], abs=1e-4
    )
    assert target.errors[1:3] == pytest.approx([paper.DROP.se, paper.RISE.se], abs=1e-4)
    assert target.levels[:3] == pytest.approx([0.881, 0.67, 0.897], abs=1e-3)


def test_beukers_schedules_have_their_runs_where_the_source_has():
    design, _ = published_results()["beukers-2024"]
    runs = {}
    for condition in design.conditions:
        parts = design.arm(condition).learning
        runs[condition] = "".join(part.order[0] * (part.blocks // 10) for part in parts)
    expected = {"blocked": "bbbb", "interleaved": "iiii", "early": "bbii", "middle": "ibbi"}
    assert runs == expected | {"late": "iibb"}


def test_a_simulations_mapping_is_recovered_and_its_measure_named(tmp_path):
    simulation = engine.load("ab-ac").with_settings(hidden_units=20).only("none")
    rows = []
    for moment in 2, 12, 24:  # from near the floor to near the ceiling
        phases = [simulation.phases[0], engine.Phase(learn=("AC",), epochs=5 * moment)]
        runs = [engine.Run(simulation.replace(phases=phases), "none", n).finish() for n in range(6)]
        own = [
            run.recall().scores.over(run.materials.rows["AC"], "nearest_correct") for run in runs
        ]
        rows.append(("AC", moment, np.mean(own)))
    pd.DataFrame(rows, columns=["material", "moment", "mean"]).to_csv(
        tmp_path / "m.csv", index=False
    )
    fitted = fit(
        simulation, tmp_path / "m.csv", Model(networks=4), Runner(1), measure="nearest_correct"
    )
    assert 3.3 < fitted.tables["fit"].set_index("source").mapping["none"] < 7.5
    assert fitted.summary.startswith("A model beats the baselines: the condition “none” misses")
    assert "the measure nearest_correct" in fitted.document.plots[0].caption


def test_a_curve_runs_across_phases_and_conditions_are_fitted_together(rsrn, svg_only):
    Path("m.csv").write_text(
        "condition,list,phase,moment,mean\n"
        "none,AB,1,1,10%\nnone,AB,1,20,100%\nnone,AB,2,20,0%\nrefresh,ab,2,20,60%"
    )
    assert (
        rsrn(
            "fit", "ab-ac", "m.csv", *FEW, *SMALL, "--measure", "nearest_correct", "--out", "o"
        ).status
        == 0
    )
    first, learned, lost, _ = pd.read_csv("o/comparison.csv").query("source == 'ab-ac'")["mean"]
    assert first < learned > lost
    assert "phase 2, 20" in Path("o/fit.svg").read_text("utf-8")


def test_means_at_the_ends_of_phases_have_no_mapping_and_a_miss_is_called_one(rsrn, blank_figures):
    Path("m.csv").write_text("list,phase,mean\nAB,1,30%\nAB,2,60%")
    refused_after_reading(
        rsrn("fit", "ab-ac", "m.csv", "--sweep", "mapping=1,30", "--out", "o"), "ends of phases"
    )
    answer = rsrn("fit", "ab-ac", "m.csv", *FEW, *SMALL, "--out", "o")
    assert "No model beats the best baseline" in answer.out
    assert "with nothing fitted, and a constant by 15.0." in answer.out


def test_a_design_is_fitted_and_what_is_set_is_held(tmp_path):
    (tmp_path / "m.csv").write_text("condition,mean\nblocked,0.6\ninterleaved,0.9")
    model = Model(settings={"lapses": 0.01}, networks=2, contenders=["never"])
    sweep = {"momentum": [0, 0.5]}
    fitted = fit(load_design("blocked-interleaved"), tmp_path / "m.csv", model, Runner(1), sweep)
    values = fitted.tables["values"].query("source == 'never'").value
    assert set(values) == {"mapping", "pace_sd", "temperature", "momentum"}
    (axes,) = plot_named(fitted.document, "fit").axes
    blocked, interleaved = points(axes, "No refreshing")[1]
    assert blocked + 10 < interleaved


@pytest.mark.parametrize(
    "text",
    [
        "Table 2\nList;Trials;Mean (%);SEM\nOLD;1;90;2\nOld;5;70,0;4\n;;;\nNew;1;45;3\nnew;5;95;1",
        "moment\told recall\told SE\tnew\tnew_se\n1\t0,9\t0,02\t0,45\t0,03\n5\t.7\t.04\t.95\t.01",
        "list,moment,mean,sd,n\nold,1,90%,8,16\nold,5,70%,16,16\nnew,1,45%,12,16\nnew,5,95%,4,16",
    ],
)
def test_means_as_people_type_them(tmp_path, text):
    def read(text):
        (tmp_path / "m.csv").write_text(text)
        target = read_means(tmp_path / "m.csv", ["new", "old"], [])
        return target.points, sorted(zip(target.values, target.errors, strict=True))

    assert read(text) == (read(CLEAN)[0], [pytest.approx(own) for own in read(CLEAN)[1]])


@pytest.mark.parametrize(
    ("name", "options", "values", "errors"),
    [
        ("means-ci-col.csv", {}, [0.9, 0.5, 0.3, 0.9], [np.nan] * 4),
        ("means-percent-cells.xlsx", {}, [0.9, 0.5, 0.3, 0.9], [np.nan] * 4),
        ("means-se-with-pct.csv", {}, [0.9, 0.5, 0.3, 0.9], [0.008, 0.01, 0.009, 0.005]),
        ("means-counts16.csv", {"units": "count:16"}, np.r_[15, 8, 5, 14] / 16, [np.nan] * 4),
    ],
)
def test_each_column_of_means_has_its_own_units(name, options, values, errors):
    path = Path(__file__).with_name("means") / name
    target = read_means(path, ["AB", "AC"], [], **options)
    assert target.values == pytest.approx(values)
    assert target.errors == pytest.approx(errors, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "old,1,0.8,0.02", "row 6: this mean is given twice"),
        (CLEAN + "odl,2,0.8", "Did you mean 'old'"),
        (CLEAN + "old,2,0,8,0,1", "row 6: there are more cells"),
        (CLEAN + "old,2,80", "'80', in a column of proportions"),
        (CLEAN + "old,2.5,0.8", "moment is '2.5'"),
        (CLEAN + "old,2,0.8,4", "another scale"),
        (CLEAN + "old,3,0.8", "no test of old at 3"),
        (CLEAN.replace("moment", "momnet"), "Did you mean 'moment'"),
        ("material,moment,correct\nold,1,15\nold,5,8", "--units count:N"),
        ("material,moment,% correct\nold,1,0.9\nold,5,0.8", "--units proportion"),
        ("material,moment,mean,se\nold,1,90%,0.04\nold,5,80%,0.05", "--units proportion"),
        ("", "is empty"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(rsrn, text, message):
    Path("m.csv").write_text(text)
    answer = rsrn("fit", "paper", "m.csv", "--out", "o")
    assert (answer.status, message in answer.err, Path("o").exists()) == (2, True, False)
