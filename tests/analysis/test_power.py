from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.statistics.power import Plan, simulate_power


def test_without_attrition_it_is_the_noncentral_t():
    plan = Plan(attrition=0, up_to=32)
    power = simulate_power(plan)
    count = power.recruited[:, None]
    shift = np.array([plan.drop / plan.drop_sd, plan.rise / plan.rise_sd]) * count**0.5
    exact = stats.ncf.sf(stats.f.isf(0.05, 1, count - 4), 1, count - 4, shift**2)
    assert power.rejected[:, :2] == pytest.approx(exact, abs=0.025)
    assert (power.rejected[:, 2] <= power.rejected[:, :2].min(axis=1)).all()


def test_no_drop_is_found_as_often_as_alpha_says():
    power = simulate_power(Plan(drop=0, up_to=40))
    assert power.rejected[2:, 0].mean() == pytest.approx(0.05, abs=0.004)
    assert power.needed("drop", 0.8) is None


def test_attrition_calls_for_more_recruits():
    none, half = (simulate_power(Plan(attrition=lost, simulations=1000)) for lost in (0, 0.5))
    assert half.needed("drop", 0.8) >= 2 * none.needed("drop", 0.8) - 4


def test_the_command_plots_and_tabulates(rsrn):
    answer = rsrn("power", "--drop", "0.1", "--simulations", "200")
    table = pd.read_csv("results/power/power.csv")
    assert "A drop of 10.0 points" in answer.out
    assert table.power_drop.iloc[0] < 0.3 < 0.95 < table.power_drop.iloc[-1]
    assert ">Drop of 10.0<" in Path("results/power/power.svg").read_text()


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [("--drop", 21, "Write 20% as 0.2"), ("--rise", "nan", "rise"), ("--up-to", 10**9, "5,000")],
)
def test_impossible_plans_are_refused(rsrn, option, value, message):
    answer = rsrn("power", option, value)
    assert answer.status == 2
    assert message in answer.err
