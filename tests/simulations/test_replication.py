from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
import engine
from analysis.replication import report
from analysis.replication.claims import Claim, plans_and_claims, published_values
from analysis.replication.measurement import measure
from analysis.replication.verdicts import READINGS, Finding, Replication, verdict
from analysis.simulations.summaries import MeanInterval, mean_interval
from engine import Outcome
from engine.batch.jobs import simulate_for_means

PLANS, CLAIMS = plans_and_claims()


def test_intervals_are_students():
    values = np.random.default_rng(0).normal(size=(9, 2))
    expected = stats.t.interval(0.95, 8, values.mean(axis=0), stats.sem(values))
    np.testing.assert_allclose(mean_interval(values)[1:3], expected)


@pytest.mark.parametrize(
    ("published", "ours", "expected"),
    [
        ({"value": 400}, (380, 350, 410), "replicates"),
        ({"value": 400}, (330, 320, 340), "near"),
        ({"value": 400}, (290, 280, 300), "does not"),
        ({"value": 400}, (3000, -1000, 7000), "does not"),
        ({"above": 0}, (5, 1, 9), "replicates"),
        ({"above": 0}, (5, -1, 11), "near"),
        ({"below": 0}, (5, -1, 11), "does not"),
        ({"value": 400, "calibrated": True}, (380, 350, 410), "calibrated (replicates)"),
        ({"value": 575, "calibrated": True}, (509, 490, 528), "calibrated (near)"),
    ],
)
def test_the_rule(published, ours, expected):
    of = {"condition": "none", "measure": "epochs"}
    claim = Claim(simulation="", where="", text="", of=of, **published)
    assert verdict(claim, MeanInterval(*ours, 10), "mastery") == expected
    assert "calibrated" not in verdict(claim, MeanInterval(*ours, 10), "literal")


@pytest.mark.parametrize(
    ("ours", "text"),
    [
        ((1234.4, 1200.2, 1268.6), "1,234 (1,200 to 1,269, n = 10)"),
        ((2.14, -0.32, 4.6), "2.1 (−0.3 to 4.6, n = 10)"),
        ((0.0561, 0.0502, 0.062), "0.056 (0.050 to 0.062, n = 10)"),
    ],
)
def test_the_report_rounds_our_figures_by_their_size(ours, text):
    name, estimates = CLAIMS[0].simulation, dict.fromkeys(READINGS, MeanInterval(*ours, 10))
    finding = Finding(CLAIMS[0], estimates, dict.fromkeys(READINGS, "near"))
    replication = Replication(1, [finding], {name: engine.Results(engine.load(name))})
    assert text in report.document(replication).sections[1].html()


def test_every_cell_of_table_1_has_its_rows():
    table = [claim for claim in CLAIMS if claim.where == "Table 1"]
    assert len({(claim.of.condition, claim.of.cell["pseudopatterns"]) for claim in table}) == 35
    assert sum(claim.of.measure == "learned" for claim in table) == 4
    assert len(table) == 2 * 31 + 4


@pytest.mark.parametrize("name", PLANS)
def test_every_claim_names_something_that_is_measured(name):
    simulation = engine.load(name)
    simulation = simulation.replace(conditions=simulation.conditions | PLANS[name].more_conditions)
    for claim in (claim for claim in CLAIMS if claim.simulation == name):
        for quantity in filter(None, [claim.of, claim.minus]):
            assert quantity.cell in simulation.cells()
            quick = {"max_epochs": (quantity.epoch or 0) + 8, "transfer_pseudopatterns": 100}
            run = engine.Run(simulation, quantity.condition, cell=quantity.cell | quick).finish()
            assert np.isfinite(measure(quantity, Outcome.of(run), simulation))


def test_published_values_go_only_with_the_published_simulation():
    simulation = engine.load("interleaving")
    assert len(published_values(simulation.only("between"), "epochs")) == 7
    assert not published_values(simulation.with_settings(learning_rate=0.02), "epochs")


def test_the_report_sets_ours_beside_the_published_under_both_readings(rsrn):
    answer = rsrn("replicate", "--only", "human-task", "--workers", 1, "--out", "out")
    assert answer.status == 0
    table = pd.read_csv("out/replication.csv")
    assert len(table) == 6
    assert (table.mastery_mean != table.literal_mean).any()
    assert (table.mastery_low <= table.mastery_mean).all()
    assert table.set_index("claim").filter(like="catastrophic", axis=0).mastery_mean.item() < 0.3
    page = Path("out/report.html").read_text()
    assert all(text in page for text in [*table.claim, "synthetic", "data:image/svg+xml"])
    assert "http" not in page.replace("base64", "").split("data:image")[0]
    assert rsrn("replicate", "--only", "human-task", "--out", "out").status == 2


def test_runs_that_no_mean_counts_are_cut_short_and_the_means_stay_the_same():
    simulation = engine.Simulation.create(
        materials={"A": "abcd", "B": "efgh"},
        phases=[{"learn": "A"}, {"learn": "B", "epochs": 30}],
        given_learned="A",
        settings={"transfer_pseudopatterns": 50},
        sweep={"max_epochs": [1, 5000]},
        replications=2,
    )
    whole = engine.simulate(simulation, 1)
    cut, other = simulate_for_means([simulation, simulation.only("none")], 1)
    assert analysis.means(cut).equals(analysis.means(whole))
    on_b = cut.table().query("material == 'B'")
    assert on_b.groupby("max_epochs").epochs.max().to_dict() == {1: 0, 5000: 30}
    assert len(other) == len(cut) / 2
