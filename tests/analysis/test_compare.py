from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import engine
from analysis.comparison import targets, verdicts
from analysis.comparison.agreement import JointMeans, agreement
from analysis.comparison.cohorts import both_conditions, human_task
from analysis.comparison.model import Model, Runner
from analysis.comparison.people import compare
from analysis.paper.dataset import Design
from analysis.scores.sources import open_scores

SAMPLE = Path(__file__).parents[1] / "samples" / "scores.csv"
FEW = "--networks", 2, "--workers", 1
QUICK = "--set", "transfer=copy"


def test_a_dry_run_gives_the_plots_marked_synthetic(rsrn, study):
    answer = rsrn("compare", study, *FEW, *QUICK)
    assert "The nearest contender is" in answer.out
    out = Path("results/d-comparison")
    for figure, texts in {
        "comparison": ["after a delay (ours)", "after a loss (ours)", "True rehearsal"],
        "positions": ["No refreshing"],
        "simulation": ["= 7.5 epochs", "= 1 epoch", "Model without refreshing"],
    }.items():
        drawing = (out / f"{figure}.svg").read_text(encoding="utf-8")
        assert all(text in drawing for text in ["SYNTHETIC DATA", *texts])
    report = (out / "report.html").read_text(encoding="utf-8")
    assert all(title in report for title in ("Intrusions", "Recovery after an error"))
    table = pd.read_csv(out / "comparison.csv")
    assert table.synthetic.all()
    assert list(table.query("epochs_per_presentation == 7.5").epoch.unique()) == [8, 38, 75, 150]
    scores = open_scores(study).score_table()
    of_groups = scores.groupby(["moment", "group"]).old_recall.mean().groupby("moment").mean()
    people = table.query("source == 'participants' and measure == 'old_recall'")
    assert people["mean"].to_numpy() == pytest.approx(of_groups.to_numpy())
    assert open_scores(out / "model-scores.csv").synthetic


def test_each_participant_has_a_twin_in_their_cell(study):
    dataset = open_scores(study)
    comparison = compare(dataset, Model(settings={"transfer": "copy"}, networks=2), Runner(1))
    columns = ["group", "moment", "material", "sequence", "position"]
    own = dataset.trials.dropna(subset=columns)[columns]
    assert comparison.contest.twins["late"].trials[columns].values.tolist() == own.values.tolist()


def test_without_data_each_published_value_has_its_origin(rsrn):
    answer = rsrn("compare", *FEW, *QUICK, "--out", "out")
    assert "falls by 21 points from 1 to 5 and rises by 23 points from 5 to 10" in answer.out
    table = pd.read_csv("out/comparison.csv").query("source == 'published'").set_index("measure")
    assert table.origin["old_recall_change"].str.contains("derived from the reported").all()
    assert table["mean"]["old_recall_change"].iloc[1] == -27 / 128
    assert table.origin["ab_recall"].str.contains("Barnes").all()
    assert "derived from the reported" in Path("out/comparison.svg").read_text(encoding="utf-8")
    assert "Barnes" in Path("out/paired-associates.svg").read_text(encoding="utf-8")


def test_a_rise_is_called_a_rise_and_a_floor_is_seen():
    target = targets.ans_2004()
    rising = JointMeans(np.array([0.02, 0.3, 0.3, 0.2, 0, 0, 0, 0]), np.full((8, 8), 1e-4), 30)
    people, model = verdicts.changes_table(target, {"model": rising}).rows
    assert [cell.split(" [")[0] for cell in model[1:]] == [
        "2.0",
        "rises 28.0",
        "level",
        "falls 10.0",
    ]
    assert people[2].startswith("falls 21.1 [−33.8, −8.4]")


def test_a_participant_of_the_papers_simulation_is_a_run_stopped_at_each_moment():
    design = Design(("ABCD", "EFB"), "XYZC", (2, 9), ((0, 1), (1, 0)))
    task = human_task(design)
    recall = both_conditions(Runner(1), task, Model(3, networks=2), 9)["refresh"]
    sample = recall.as_participants(design, 3).sample()
    for network, order in enumerate(design.orders):
        for test, moment in enumerate(design.moments):
            phases = [task.phases[0], {"learn": "new", "epochs": 3 * moment}]
            run = engine.Run(task.replace(phases=phases), "refresh", network + 1).finish()
            *old, new = np.split(run.recall().scores.items_correct, [3, 5])
            assert list(sample.scores[network, :, test]) == [old[order[test]].mean(), new.mean()]


def test_a_shorter_mapping_needs_no_new_run_of_the_papers_simulation():
    runs, task = [], engine.load("human-task")
    runner = Runner(1, lambda done, total: runs.append(done))
    first = both_conditions(runner, task, Model(networks=2), 20)
    runs.clear()
    assert both_conditions(runner, task, Model(2, networks=2), 20) == first
    assert not runs


def test_a_true_model_is_within_the_noise_95_times_in_100_and_a_wrong_one_is_not():
    generator, groups, truth = np.random.default_rng(1), np.arange(32) % 4, np.linspace(0.3, 0.9, 8)

    def judged(bias=0):
        people, networks = (generator.binomial(4, truth, (count, 8)) / 4 for count in (32, 100))
        return agreement(JointMeans.of(people, groups), JointMeans.of(networks + bias))

    results = [judged() for _ in range(400)]
    assert np.mean([each.within_noise for each in results]) == pytest.approx(0.95, abs=0.03)
    ceiling = np.sqrt(np.mean(truth * (1 - truth) / 4 / 32))
    assert np.mean([each.ceiling for each in results]) == pytest.approx(ceiling, rel=0.02)
    assert not judged(-0.1).within_noise


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--condition", "control"], "need participants"),
        ([SAMPLE, "--mapping", 0], "above 0"),
        ([SAMPLE, "--mapping", 5000], "at most 1,000"),
        ([SAMPLE, "--mapping", 5, "--set", "mapping=5"], "Keep one"),
        ([SAMPLE, "--networks", 1], "from 2"),
        ([SAMPLE, "--set", "learning_rat=1"], "Did you mean 'learning_rate'"),
        ([SAMPLE, "--set", "refresh=none"], "cannot be set here"),
        ([SAMPLE, "--sweep", "momentum=0,0.5"], "Add --fit"),
        ([SAMPLE, "--fit", "--sweep", "correct_rms=0.1,0.3"], "never chooses how"),
        ([SAMPLE, "--fit", "--sweep", "transfer=copy,none"], "between two numbers"),
        ([SAMPLE, "--fit", "--sweep", "momentum=0,0.5", "--set", "momentum=0"], "both"),
        ([SAMPLE, "--condition", "control"], "learned no new sequence"),
        ([SAMPLE, "--condition", "contrl"], "Did you mean 'control'"),
        (["nowhere.csv"], "No such file"),
    ],
)
def test_mistakes_get_one_line(rsrn, arguments, message):
    answer = rsrn("compare", *arguments, "--out", "out")
    assert answer.status == 2
    assert message in answer.err.splitlines()[-1]  # which may follow the account of the table
    assert not Path("out").exists()


def test_a_change_between_people_has_welchs_interval_however_small_another_cell_is():
    cells = [np.random.default_rng(size).normal(size=size) for size in (2, 5, 9)]
    moment = np.repeat([0, 1, 2], [2, 5, 9])
    scores = np.where(moment[:, None] == range(3), np.concatenate(cells)[:, None], np.nan)
    change = JointMeans.of(scores).combined(np.array([[0, -1, 1]])).means
    low, high = stats.ttest_ind(cells[2], cells[1], equal_var=False).confidence_interval()
    assert change.margin == pytest.approx([(high - low) / 2])


def test_a_change_within_people_has_the_paired_interval():
    scores = np.random.default_rng(1).normal(size=(7, 2))
    low, high = stats.ttest_rel(*scores.T).confidence_interval()
    change = JointMeans.of(scores).combined(np.array([[1, -1]])).means
    assert change.margin == pytest.approx([(high - low) / 2])
