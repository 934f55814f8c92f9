from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.experiment.power import Plan, simulate_power
from analysis.experiment.preregistration import preregister
from human_exp import Study, load_design
from tests.figures import points


def test_without_attrition_it_is_the_noncentral_t():
    plan = Plan(attrition=0, up_to=32)
    power = simulate_power(plan)
    count = power.recruited[:, None]
    shift = np.array([size / sd for size, sd in plan.effects.values()]) * count**0.5
    exact = stats.ncf.sf(stats.f.isf(0.05, 1, count - 4), 1, count - 4, shift**2)
    assert power.rejected[:, :2] == pytest.approx(exact, abs=0.025)
    assert (power.rejected[:, 2] <= power.rejected[:, :2].min(axis=1)).all()


def test_no_drop_is_found_as_often_as_alpha_says():
    power = simulate_power(Plan(sizes={"drop": 0}, up_to=40))
    assert power.rejected[2:, 0].mean() == pytest.approx(0.05, abs=0.004)
    assert power.needed("drop", 0.8) is None


def test_the_figure_and_the_table_give_the_power_that_was_simulated():
    power = simulate_power(Plan(up_to=40, simulations=200))
    (axes,) = power.figure().axes
    for index, label in enumerate(["Drop of 21.1", "Rise of 22.7", "Both"]):
        expected = np.array([power.recruited, 100 * power.rejected[:, index]])
        assert np.array(points(axes, label)) == pytest.approx(expected)
    name, needed, *_ = power.document.sections[0].parts[1].rows[0]
    is_enough = power.rejected[:, 0] >= 0.8
    assert (name, needed) == ("drop", power.recruited[np.flatnonzero(~is_enough)[-1] + 1])


def test_attrition_calls_for_more_recruits():
    none, half = (simulate_power(Plan(attrition=lost, simulations=1000)) for lost in (0, 0.5))
    assert half.needed("drop", 0.8) >= 2 * none.needed("drop", 0.8) - 4


def test_the_command_plots_and_tabulates(rsrn):
    answer = rsrn("power", "--size", "drop=0.1", "--simulations", "200")
    table = pd.read_csv("results/power/power.csv")
    assert "A drop of 10.0 points" in answer.out
    assert table.power_drop.iloc[0] < 0.3 < 0.95 < table.power_drop.iloc[-1]
    assert ">Drop of 10.0<" in Path("results/power/power.svg").read_text()


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--size", "drop=21", "Write 20% as 0.2"),
        ("--sd", "rise=0", "rise"),
        ("--up-to", 10**9, "5,000"),
    ],
)
def test_impossible_plans_are_refused(rsrn, option, value, message):
    answer = rsrn("power", option, value)
    assert answer.status == 2
    assert message in answer.err


@pytest.mark.parametrize(
    ("design", "contrast", "cells", "strata"),
    [("test-once", "drop", 5, 2), ("control", "condition-by-drop", 8, 8)],
)
def test_between_participants_it_is_near_the_two_sample_test(design, contrast, cells, strata):
    """Welch's correction costs little with this many, in groups that are alike."""
    plan = Plan(load_design(design), attrition=0, up_to=2 * cells)
    size, sd = plan.effects[contrast]
    involved = 12 * strata
    df, shift = involved - strata, size / sd * (involved / 4) ** 0.5
    exact = stats.ncf.sf(stats.f.isf(0.05, 1, df), 1, df, shift**2)
    assert simulate_power(plan).with_analysed(12 * cells)[contrast] == pytest.approx(
        exact, abs=0.025
    )


def test_a_study_is_planned_and_preregistered(rsrn):
    Path("d.toml").write_text(
        "target = 40\nleast_sum_accuracy = 0.7\n"
        'contrasts = [{name = "loss", moments = [1, 20], expect = "lower"}]'
    )
    rsrn("study", "new", "s", "--design", "d.toml")
    assert "needs a size" in rsrn("power", "s").err
    assert "Did you mean 'loss'" in rsrn("power", "s", "--size", "los=0.1").err
    said = rsrn("power", "s", "--size", "loss=0,5", "--sd", "loss=0.2", "--simulations", 100).out
    assert "A loss of 50.0 points (SD 20.0)" in said
    protocol = Path("s/protocol.toml")
    protocol.write_text(protocol.read_text().replace('"lower"', '"lower"\nsize = 0.3\nsd = 0.2'))
    assert rsrn("study", "preregister", "s", "--out", "p").status == 0
    draft = Path("p/report.html").read_text("utf-8")
    for phrase in (
        "presentation 20 less presentation 1",
        "under 70% of all their sums",
        "when 40 sessions",
        "100.0% for",
    ):
        assert phrase in draft


@pytest.mark.parametrize(
    ("design", "said", "unsaid"),
    [
        ("test-once", "had moment of test between participants.", "Greenhouse"),
        ("paper", "test order between participants, and moment of test within", "At 0"),
    ],
)
def test_a_preregistration_describes_its_own_design(rsrn, design, said, unsaid):
    rsrn("study", "new", "s", "--design", design)
    draft = str(preregister(Study("s"), simulations=100).sections)
    assert said in draft and unsaid not in draft
    assert "recall of the old material with a sum before each sequence" in draft
