from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import engine
from analysis import Model, Runner, fit
from analysis.comparison.agreement import JointMeans
from analysis.comparison.fitting import fitter, search
from analysis.comparison.fitting.means_table import read_means
from analysis.comparison.fitting.report import fit_subject
from analysis.comparison.fitting.space import Range
from analysis.comparison.fitting.subjects import SimulationSubject, Subject
from analysis.comparison.targets import Mean, Point, Target

POINTS = [Point("old", moment) for moment in (1, 5, 10, 20)]
FEW = "--networks", 2, "--workers", 1, "--set", "transfer=copy"
CLEAN = (
    "material,moment,mean,se\nold,1,0.9,0.02\nold,5,0.7,0.04\nnew,1,0.45,0.03\nnew,5,0.95,0.01\n"
)


class Toy(Subject):
    """A dip of some depth, and a rival that can draw any curve. Both are noisy."""

    points, has_monotonic_rival = POINTS, True

    def __init__(self):
        self.model, self.seen = Model(networks=16), []
        self.spaces = {
            "Dip": {"depth": Range(0, 0.8)},
            "Anything": dict.fromkeys("abcd", Range(0, 1)),
        }

    def recall(self, values, network):
        self.seen.append(network)
        noise = np.random.default_rng(network).normal(0, 0.03, 4)
        dip = 0.9 - values["Dip"]["depth"] * np.array([0, 1, 0.2, 0])
        return {"Dip": dip + noise, "Anything": np.array([*values["Anything"].values()]) + noise}


def people(depth, count=32, seed=1):
    scores = np.random.default_rng(seed).normal(
        0.9 - depth * np.array([0, 1, 0.2, 0]), 0.2, (count, 4)
    )
    groups = np.arange(count) % 4
    estimate = JointMeans.of(scores, groups)
    return Target("toy", "Toys", tuple(POINTS), np.eye(4), estimate, True, (), scores, groups)


@pytest.fixture(scope="module")
def banks():
    return search.search(Toy(), Runner(1))


def test_the_truth_is_chosen_over_a_rival_that_fits_anything(banks):
    result = fit_subject(Toy(), people(0.37), Runner(1), banks)
    dip, anything, monotonic = result.contenders
    assert result.chosen is dip
    assert anything.promised < dip.promised < monotonic.rmse
    assert dip.best["depth"] == pytest.approx(0.37, abs=0.1)
    assert (
        dip.flexibility.share > 0.6 > anything.flexibility.share > monotonic.flexibility.share == 0
    )
    assert anything.flexibility.patterns > dip.flexibility.patterns


def test_the_range_holds_the_truth_and_narrows_with_more_people(banks):
    def ranges(count):
        for seed, depth in enumerate(np.linspace(0.07, 0.73, 100)):
            distance = fitter.Distance(people(depth, count, seed).estimate, np.eye(4))
            low, high = 0.8 * distance.plausible(banks[0], distance.best(banks[0]))[:, 0]
            yield low <= depth <= high, high - low

    (covered, wide), (_, narrow) = (np.mean([*ranges(count)], axis=0) for count in (32, 320))
    assert covered >= 0.9
    assert narrow < 0.7 * wide < 0.14


def test_a_poor_fit_gets_a_wider_range(banks):
    def width(miss):
        means = JointMeans(np.array([0.9, 0.5, 0.82, 0.9 - miss]), np.eye(4) * 0.02**2, 30)
        distance = fitter.Distance(means, np.eye(4))
        return np.ptp(distance.plausible(banks[0], distance.best(banks[0])))

    assert width(miss=0.2) > 3 * width(miss=0)  # at a point that no depth can reach


@pytest.mark.parametrize(("depth", "is_at_edge"), [(0.4, False), (-0.3, True), (1.2, True)])
def test_a_best_value_at_a_bound_is_marked(banks, depth, is_at_edge):
    sections = fit_subject(Toy(), people(depth), Runner(1), banks).sections()
    rows = [row for each in sections for part in each.parts for row in getattr(part, "rows", ())]
    (row,) = (row for row in rows if row[:2] == ["Dip", "depth"])
    assert (row[-1] == "at the edge") == is_at_edge


def test_a_fit_is_judged_on_networks_that_the_search_never_saw():
    toy = Toy()
    fit_subject(toy, people(0.3), Runner(1))
    assert len(set(toy.seen)) == len(toy.seen) == 16 * 16 + 2 * 16


def test_a_held_out_participant_has_no_say_in_their_own_prediction(banks):
    target = people(0.3, 8)
    scores = target.scores
    others = (scores[4] + scores[[1, 2, 3, 5, 6, 7]].sum(axis=0) / 2) / 4
    result = fit_subject(Toy(), target, Runner(1), banks)
    assert result.ceiling[0] == pytest.approx(np.mean((scores[0] - others) ** 2))
    anything = result.contenders[1]
    assert anything.held_out.mean() > np.mean((scores - anything.fresh.value) ** 2)


def test_changes_fix_no_level_until_one_is_given():
    means = [Mean(POINTS[1], -0.2, 0.05, POINTS[0]), Mean(POINTS[2], 0.1, 0.05, POINTS[1])]
    assert np.isnan(Target.of_means("", "", means).levels.value).all()
    anchored = Target.of_means("", "", [*means, Mean(POINTS[0], 0.9)])
    assert anchored.levels.value == pytest.approx([0.9, 0.7, 0.8])


def test_a_simulations_mapping_is_recovered_off_any_grid(tmp_path):
    simulation = engine.load("human-task").only("none")
    points = [Point("new", moment) for moment in (1, 3, 6, 10, 15, 25)]
    subject = SimulationSubject(simulation, points, Model(), {}, "nearest_correct")
    means = np.mean(
        [subject.recall({"none": {"mapping": 2.7}}, n)["none"] for n in range(1, 13)], 0
    )
    rows = (f"new,{point.moment},{mean}" for point, mean in zip(points, means, strict=True))
    (path := tmp_path / "means.csv").write_text("\n".join(["material,moment,mean", *rows]))
    (found,) = fit(
        simulation, path, Model(networks=4), Runner(1), measure="nearest_correct"
    ).contenders
    low, high = found.plausible["mapping"]
    assert 1.5 < low < 2.7 < high < 5


def test_phases_and_conditions_of_a_simulation_are_fitted_together(rsrn):
    Path("m.csv").write_text(
        "condition,list,phase,mean\nnone,A-B,1,100%\nnone,A-B,2,0%\nrefresh,ab,2,60%"
    )
    assert (
        rsrn("fit", "ab-ac", "m.csv", *FEW, "--sweep", "pseudopatterns=1,20", "--out", "o").status
        == 0
    )
    (row,) = pd.read_csv("o/fit.csv").itertuples()
    assert 1 <= row.pseudopatterns_low <= row.pseudopatterns <= row.pseudopatterns_high <= 20


def test_a_design_is_fitted_with_every_contender_and_what_is_set_is_held(rsrn):
    Path("m.csv").write_text(CLEAN)
    assert rsrn("fit", "test-once", "m.csv", *FEW, "--set", "mapping=3", "--out", "o").status == 0
    table = pd.read_csv("o/fit.csv")
    assert "mapping" not in table
    assert table.onset.notna().tolist() == [False, True, False, False, False, False]


def test_participants_are_fitted_on_old_recall_alone(rsrn):
    table = Path(__file__).with_name("anova") / "unbalanced.csv"
    answer = rsrn("compare", table, "--fit", "--sweep", "momentum=0,0.5", *FEW, "--out", "o")
    fitted = pd.read_csv("o/fit.csv")
    assert "held-out" in answer.out
    assert fitted.held_out_rmse.notna().all()
    assert fitted.momentum.notna().tolist() == [True] * 5 + [False]


def test_testing_once_tells_the_late_variants_apart(rsrn):
    options = "--design", "test-once", "--participants", 100, "--networks", 4, *FEW[2:]
    assert "tells the two late variants apart" in rsrn("decide", *options, "--out", "o").out
    table = pd.read_csv("o/decisions.csv").query("participants == 100")
    shares = table.pivot(index="truth", columns="chosen", values="share")
    assert shares.sum(axis=1).to_numpy() == pytest.approx(1)
    assert shares.loc["True rehearsal"].idxmax() in ("True rehearsal", "Refreshing from the start")
    assert (
        shares.loc["Refreshing after a delay (ours)"].idxmax() == "Refreshing after a delay (ours)"
    )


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
        return target.points, [*target.levels.value, *target.levels.se]

    assert read(text) == (read(CLEAN)[0], pytest.approx(read(CLEAN)[1]))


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
    estimate = read_means(path, ["AB", "AC"], [], **options).estimate
    assert estimate.value == pytest.approx(values)
    assert np.diag(estimate.covariance) ** 0.5 == pytest.approx(errors, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "old,1,0.8,0.02", "row 6: this mean is given twice"),
        (CLEAN + "odl,2,0.8", "Did you mean 'old'"),
        (CLEAN + "old,2,0,8,0,1", "row 6: there are more cells"),
        (CLEAN + "old,2,80", "'80', in a column of proportions"),
        (CLEAN + "old,2.5,0.8", "moment is '2.5'"),
        (CLEAN + "old,2,0.8,4", "another scale"),
        (CLEAN + "old,3,0.8", "does not test old at moment 3"),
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
