from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import engine
from analysis.comparison import fitting, verdicts
from analysis.comparison.agreement import agreement
from analysis.comparison.curves import Reading
from analysis.comparison.model import Model, Runner, human_task, prepared
from analysis.comparison.people import compare
from analysis.scores.dataset import Design, Sample
from analysis.scores.sources import open_scores
from analysis.scores.tables import paper_design

SAMPLE = Path(__file__).parents[1] / "samples" / "scores.csv"
PAPER = paper_design((1, 5, 10, 20))
FEW = "--networks", 2, "--workers", 1


def test_a_dry_run_gives_the_plot_marked_synthetic(rsrn, study):
    assert rsrn("compare", study, *FEW).status == 0
    out = Path("results/d-comparison")
    drawing = (out / "comparison.svg").read_text(encoding="utf-8")
    for text in "SYNTHETIC DATA", "= 7.5 epochs", "= 1 epoch", "Model without refreshing":
        assert text in drawing
    assert all((out / f"comparison.{kind}").stat().st_size for kind in ("png", "pdf"))
    table = pd.read_csv(out / "comparison.csv")
    assert table.synthetic.all()
    assert list(table.query("epochs_per_presentation == 7.5").epoch.unique()) == [8, 38, 75, 150]
    scores = pd.DataFrame(open_scores(study).rows())
    of_groups = scores.groupby(["moment", "group"]).old_recall.mean().groupby("moment").mean()
    people = table.query("source == 'participants' and measure == 'old_recall'")
    assert people["mean"].to_numpy() == pytest.approx(of_groups.to_numpy())
    assert open_scores(out / "model-scores.csv").synthetic


def test_without_data_each_published_value_has_its_origin(rsrn):
    assert rsrn("compare", *FEW, "--out", "out").status == 0
    table = pd.read_csv("out/comparison.csv").query("source == 'published'").set_index("measure")
    assert table.origin["old_recall_change"].str.contains("derived from the reported").all()
    assert table["mean"]["old_recall_change"].iloc[1] == -27 / 128
    assert table.origin["ab_recall"].str.contains("Barnes").all()
    assert "derived from the reported" in Path("out/comparison.svg").read_text(encoding="utf-8")
    assert "Barnes" in Path("out/paired-associates.svg").read_text(encoding="utf-8")


def test_a_simulated_participant_is_a_run_stopped_at_each_moment_of_its_own_order():
    design = Design(("ABCD", "EFB"), "XYZC", (2, 9), ((0, 1), (1, 0)))
    task = human_task(design)
    cohort, _ = Runner(1).both_conditions(task, Model(3, networks=2), 9)
    for rule, score in ("rms", "items_correct"), ("nearest", "nearest_correct"):
        sample = cohort.recall[rule].as_participants(design, 3).sample()
        for network, order in enumerate(design.orders):
            for test, moment in enumerate(design.moments):
                phases = [task.phases[0], {"learn": "new", "epochs": 3 * moment}]
                run = engine.Run(task.replace(phases=phases), "refresh", network + 1).finish()
                *old, new = np.split(getattr(run.recall().scores, score), [3, 5])
                assert list(sample.scores[network, :, test]) == [
                    old[order[test]].mean(),
                    new.mean(),
                ]


def test_the_dip_falls_before_the_first_test_and_depends_on_the_scoring_rule():
    comparison = compare(open_scores(SAMPLE), Model(networks=16), Runner(1))
    curves = comparison.curves
    assert not verdicts.change_conclusions(curves, Reading(7.5, "rms", "refresh"))["shows the drop"]
    by_rms, by_nearest = (
        curves.recall(rule, "refresh").whole[:, 0].mean(axis=0) for rule in ("rms", "nearest")
    )
    assert 1 <= by_rms.argmin() < 8
    assert by_rms.min() < 0.5 < 0.9 < by_nearest.min()


def test_only_conclusions_that_depend_on_the_scoring_rule_are_listed():
    conclusions = {
        Reading(7.5, "rms", "refresh"): {"shows the drop": False, "shows the rise": True},
        Reading(7.5, "nearest", "refresh"): {"shows the drop": False, "shows the rise": False},
    }
    assert verdicts.disagreements(conclusions).rows == [
        ["Model with refreshing", "7.5", "shows the rise", "yes", "no"]
    ]


def test_a_shorter_mapping_needs_no_new_run():
    runs, dataset = [], open_scores(SAMPLE)
    runner = Runner(1, lambda done, total: runs.append(done))
    compare(dataset, Model(networks=2), runner)
    runs.clear()
    reused = compare(dataset, Model(2, networks=2), runner)
    assert not runs
    fresh = compare(dataset, Model(2, networks=2), Runner(1))
    assert list(reused.rows()) == list(fresh.rows())


def test_a_true_model_is_within_the_noise_95_times_in_100_and_a_wrong_one_is_not():
    generator, groups, truth = np.random.default_rng(1), np.arange(32) % 4, np.linspace(0.3, 0.9, 8)

    def draw(count):
        return generator.binomial(4, truth, (count, 8)) / 4

    results = [agreement(draw(32), groups, draw(100)) for _ in range(400)]
    assert np.mean([each.within_noise for each in results]) == pytest.approx(0.95, abs=0.03)
    ceiling = np.sqrt(np.mean(truth * (1 - truth) / 4 / 32))
    assert np.mean([each.ceiling for each in results]) == pytest.approx(ceiling, rel=0.02)
    assert not agreement(draw(32), groups, draw(100) - 0.1).within_noise


@pytest.fixture(scope="module")
def found():
    return fitting.search(PAPER, Model(networks=10), Runner(1), {"learning_rate": [0.01, 0.02]})


@pytest.fixture(scope="module")
def other_networks():
    model = Model(settings={"learning_rate": 0.02}, networks=24, seed=2)
    (cohort,) = Runner(1).run(prepared(human_task(PAPER), model, ["refresh"]), 200)
    return cohort.recall["rms"]


@pytest.mark.parametrize("mapping", [3, 10])
def test_the_fit_recovers_the_settings_of_simulated_participants(found, other_networks, mapping):
    fit = fitting.fit(found, other_networks.as_participants(PAPER, mapping).sample())
    assert fit.model.best == {"mapping": mapping, "learning_rate": 0.02}
    assert "beats the model without refreshing" in verdicts.fit_verdict(fit)


def declining(count):
    chances = [[0.95, 0.8, 0.68, 0.55], [0.3, 0.75, 0.9, 0.98]]
    scores = np.random.default_rng(1).binomial(8, chances, (count, 2, 4)) / 8
    recall = {"old_recall": scores[:, 0], "new_recall": scores[:, 1]}
    return Sample("", tuple(map(str, range(count))), np.arange(count) % 4, recall)


def test_when_the_model_loses_the_verdict_says_so(found):
    verdict = verdicts.fit_verdict(fitting.fit(found, declining(32)))
    assert verdict.startswith("The model loses to")
    assert "monotonic decline" in verdict.split(".")[0]


def test_a_held_out_participant_has_no_say_in_their_own_prediction(found):
    sample = declining(8)
    others = (sample.scores[4] + sample.scores[[1, 2, 3, 5, 6, 7]].sum(axis=0) / 2) / 4
    assert fitting.fit(found, sample).ceiling[0] == pytest.approx(
        np.mean((sample.scores[0] - others) ** 2)
    )
    exact = np.stack([sample.scores[0], others])[None]
    bank = fitting.Bank("theirs or the others'", [{"who": 0}, {"who": 1}], exact)
    fit = fitting.fit(replace(found, banks=[bank]), sample)
    assert fit.model.held_out[0] == pytest.approx(fit.ceiling[0])


def test_the_command_fits_old_recall_alone(rsrn):
    table = Path(__file__).with_name("anova") / "unbalanced.csv"
    answer = rsrn("compare", table, "--fit", "--sweep", "pseudopatterns=3,10", *FEW, "--out", "o")
    fit = pd.read_csv("o/fit.csv")
    assert (answer.status, len(fit), "held-out" in answer.out) == (0, 4, True)
    assert fit.pseudopatterns.notna().tolist() == [True, False, False, False]
    assert "epochs a presentation" in Path("o/fit.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--fit"], "need participants"),
        ([SAMPLE, "--mapping", 0], "above 0"),
        ([SAMPLE, "--mapping", 5000], "Lower the mapping"),
        ([SAMPLE, "--networks", 1], "from 2"),
        ([SAMPLE, "--set", "learning_rat=1"], "Did you mean 'learning_rate'"),
        ([SAMPLE, "--set", "refresh=none"], "cannot be set here"),
        ([SAMPLE, "--sweep", "momentum=0,0.5"], "Add --fit"),
        ([SAMPLE, "--fit", "--sweep", "correct_rms=0.1,0.3"], "never chooses how"),
        ([SAMPLE, "--fit", "--sweep", "momentum=0,0.5", "--set", "momentum=0"], "both"),
        ([SAMPLE, "--condition", "control"], "learned no new sequence"),
        ([SAMPLE, "--condition", "contrl"], "Did you mean 'control'"),
        (["nowhere.csv"], "No such file"),
    ],
)
def test_mistakes_get_one_line(rsrn, arguments, message):
    answer = rsrn("compare", *arguments, "--out", "out")
    assert (answer.status, answer.err.count("\n")) == (2, 1)
    assert message in answer.err
    assert not Path("out").exists()
