"""Contenders against participants' trials."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import CancelledError
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import Contender, Model, Range, Runner, compare, open_scores
from analysis.comparison import response
from analysis.comparison.baselines import Counting
from analysis.comparison.likelihood import Likelihood
from analysis.comparison.model import contenders_in, entries
from analysis.comparison.search import fit_all
from analysis.comparison.trial_files import read_trial_table
from analysis.comparison.trials import ParticipantTrials
from analysis.scores.sources import table_roles
from engine import AmbiguityError, InputError, Workers
from engine.files.preview import preview
from human_exp import this_computer
from human_exp.study.allocation import derive_seed
from tests.analysis.stories import STORIES, refused_after_reading, stories
from tests.figures import line, plot_named, points, spread
from tests.manual import ROOT, write_files

SCORES = Path(__file__).parents[1] / "samples" / "scores.csv"
QUICK = "--networks", 2, "--workers", 1


class Insight(Contender):
    """Knows both stories, and grows sure of them as the made-up people do."""

    name, has_pace = "insight", False
    free = {"practice": Range(1, 12)}  # noqa: RUF012

    def start(self, items, values, generator):
        self.items, self.practice, self.seen = items, values["practice"], 0

    def predict(self, material, shown):
        (last,) = (own.split()[2] for own in STORIES[material] if own.split()[1] == shown[1])
        sureness = min(self.seen % 12, self.practice) / self.practice
        return [0.5 - 0.5 * sureness * (item == last) for item in self.items]

    def learn(self, material, sequence):
        self.seen += 1


def compared(table, folder, contenders=("never",), fit=None, runner=None, **settings):
    table.to_csv(folder / "t.csv", index=False)
    model = Model(settings=settings, networks=2, contenders=contenders)
    return compare(folder / "t.csv", model, runner or Runner(1), fit=fit)


def probabilities(comparison, source):
    return comparison.tables["predictions"].query("source == @source").reset_index(drop=True)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    return compared(stories(20), tmp_path_factory.mktemp("t"), ["never", Insight], {})


def test_the_true_contender_wins_and_the_first_sentence_says_by_how_much(fitted):
    likelihood = fitted.tables["likelihood"].set_index("source")
    assert likelihood.index[0] == "insight"
    assert likelihood.log_likelihood["chance"] == pytest.approx(np.log(0.5))
    free = {"chance": 0, "constant": 1, "personal": 3, "counting": 5, "never": 4, "insight": 3}
    assert likelihood.free_values.to_dict() == free
    rival = likelihood.query("baseline").index[0]
    gain = fitted.tables["differences"].set_index(["source", "rival"]).loc["insight", rival]
    assert fitted.summary.startswith("insight predicts held-out participants best, and beats")
    assert f"+{gain.difference:.3f} [+{gain.ci_low:.3f}, +{gain.ci_high:.3f}]" in fitted.summary


def test_a_fitted_value_predicts_better_than_others_in_its_range(fitted, tmp_path):
    def likelihood_at(practice):
        class Held(Insight):
            free = {}  # noqa: RUF012

            def start(self, items, values, generator):
                super().start(items, {"practice": practice}, generator)

        table = compared(stories(20), tmp_path, [Held], {}).tables["likelihood"]
        return table.set_index("source").log_likelihood["insight"]

    best = fitted.tables["values"].set_index(["source", "value"]).best["insight", "practice"]
    assert likelihood_at(best) > max(likelihood_at(other) for other in (2, 4, 12))


def test_the_likelihood_and_its_intervals_follow_from_the_predictions(fitted):
    predictions = fitted.tables["predictions"].assign(log=lambda own: np.log(own.probability))
    people = predictions.pivot_table("log", "participant", "source")
    for row in fitted.tables["likelihood"].itertuples():
        expected = people[row.source].mean(), people[row.source].sem(), 20 * 24
        assert (row.log_likelihood, row.se, row.answers) == pytest.approx(expected, abs=1e-9)
    row = fitted.tables["differences"].set_index(["source", "rival"]).loc["never", "constant"]
    paired = stats.ttest_rel(people.never, people.constant).confidence_interval()
    assert (row.ci_low, row.ci_high) == pytest.approx(paired)


def test_the_figure_shows_people_and_twins_along_the_trials_by_condition(fitted):
    figure, own = plot_named(fitted.document, "comparison"), probabilities(fitted, "never")
    assert "SYNTHETIC" in figure.get_suptitle()
    for axes in figure.axes:
        first = own[(own.condition == axes.get_title()) & (own.trial <= 3)]
        people, label = (
            first.groupby("participant").correct.mean(),
            "Synthetic participants (n = 10 a panel)",
        )
        assert np.array(points(axes, label))[:, 0] == pytest.approx([2, 100 * people.mean()])
        low, high = stats.ttest_1samp(people, 0).confidence_interval()
        assert spread(axes, label)[:, 0] == pytest.approx(100 * np.clip([low, high], 0, 1))
        twins = points(axes, "No refreshing")[1][0]
        assert twins == pytest.approx(100 * first.probability_correct.mean())
        assert line(axes, "Chance").get_ydata() == pytest.approx(50)
    assert [axes.get_title() for axes in figure.axes] == ["blocked", "interleaved"]


@pytest.mark.parametrize(("conditions", "size"), [(1, "n = 5"), (2, "n = 4 to 5 a panel")])
def test_the_legend_counts_the_people_of_a_panel(tmp_path, conditions, size):
    table = stories(9)
    table = table[table.condition.isin(["blocked", "interleaved"][:conditions])]
    figure = plot_named(compared(table, tmp_path).document, "comparison")
    assert figure.legends[0].texts[0].get_text() == f"Synthetic participants ({size})"


def test_the_caption_says_how_trials_were_pooled_and_what_was_fitted(fitted, tmp_path):
    pooled, single = fitted.document.plots[0], compared(stories(4, 8), tmp_path).document.plots[0]
    assert pooled.caption.endswith("in 10 stretches. The twins' values were fitted to others.")
    assert len(line(pooled.draw().axes[0], "Chance").get_xdata()) == 10
    assert single.caption.endswith("the trials. The twins' response rule was fitted to others.")


def test_nothing_beats_chance_on_coin_tosses(tmp_path):
    comparison = compared(stories(20, skill=0), tmp_path, ["never", Insight], {})
    assert (comparison.tables["differences"].query("rival == 'chance'").ci_low < 0).all()
    assert comparison.summary.startswith("No model beats the best baseline")


def test_an_answer_has_no_say_in_its_own_prediction_or_in_earlier_ones(tmp_path):
    table = stories()
    before = probabilities(compared(table, tmp_path, ["loss"], {}), "loss")
    is_changed = (table.participant == "p3") & (table.trial >= 20) & table.asked
    table.loc[is_changed, "answer"] = table.answer.map({"b1": "b2", "b2": "b1"})
    table.loc[is_changed, "correct"] = (table.answer == table.expected)[is_changed]
    after = probabilities(compared(table, tmp_path, ["loss"], {}), "loss")
    earlier, first = (
        (before.participant == "p3") & own for own in (before.trial < 20, before.trial == 20)
    )
    assert after.probability[earlier].tolist() == before.probability[earlier].tolist()
    assert (after.probability + before.probability)[first].to_numpy() == pytest.approx(1)
    others = before.participant != "p3"
    assert after.probability[others].tolist() != before.probability[others].tolist()


def test_a_search_that_fresh_twins_contradict_goes_on_and_says_so(tmp_path):
    class Lucky(Insight):
        """Is right only at the values that a search tries first."""

        def predict(self, material, shown):
            is_tried = np.isclose(self.practice, np.geomspace(1, 12, 20), rtol=0.005).any()
            return np.array(super().predict(material, shown)) * (1 if is_tried else -1)

    stories(20).to_csv(tmp_path / "t.csv", index=False)
    data = read_trial_table(tmp_path / "t.csv", [], False)
    criterion = Likelihood(data.people, data.conditions, 2, 1)
    contenders = entries(Model(contenders=[Lucky]), {}, data.people, ())
    (result,) = fit_all(criterion, contenders, Runner(1), 1)
    assert result.rounds > 1

    class Fickle(Insight):
        """Is right only while a search is trying candidates."""

        def follow(self, trials, values, seed):
            is_search = any(0 <= seed - derive_seed(1, "search", n) < 20 for n in "123")
            return super().follow(trials, values, seed) * is_search

    comparison = compared(stories(20), tmp_path, [Fickle], {})
    assert not comparison.tables["likelihood"].set_index("source").settled["insight"]
    assert "has not settled for insight" in " ".join(
        map(str, comparison.document.sections[0].parts)
    )


def test_a_narrow_optimum_of_a_users_contender_is_found(tmp_path):
    class Tuned(Insight):
        """Knows nothing, except within a tenth of its range."""

        free = {"tuning": Range(0, 1)}  # noqa: RUF012

        def start(self, items, values, generator):
            super().start(items, {"practice": 4}, generator)
            self.is_tuned = abs(values["tuning"] - 0.5) < 0.06

        def predict(self, material, shown):
            return np.array(super().predict(material, shown)) * self.is_tuned

    values = compared(stories(10), tmp_path, [Tuned], {}).tables["values"].set_index("value")
    assert values.best["tuning"] == pytest.approx(0.5, abs=0.06)


def test_the_report_says_how_the_networks_were_made_smaller(tmp_path, fitted):
    def method(comparison):
        return " ".join(comparison.document.sections[-1].parts)

    for sentence in "hidden_units was 24", "item_units was 32", "10 epochs as one":
        assert sentence in method(fitted)
    told = method(compared(stories(4, 4), tmp_path, hidden_units=9, learning_rate=0.1))
    assert ("item_units was 32" in told, "hidden_units was" in told) == (True, False)
    assert "epochs as one" not in told

    class WithARate(Insight):
        defaults = {"learning_rate": 0.5}  # noqa: RUF012

    assert "10 epochs as one" in method(compared(stories(4, 4), tmp_path, ["never", WithARate]))


def test_a_list_of_pairs_is_searched_up_to_a_faster_pace(tmp_path, fitted):
    def fastest(comparison):
        values = comparison.tables["values"].set_index(["source", "value"])
        return values.searched_to["never", "mapping"], values.searched_to["counting", "mapping"]

    assert fastest(fitted) == (30, 30)
    assert fastest(compared(stories(8, 6).query("asked"), tmp_path, fit={})) == (100, 30)


def test_the_response_rule_is_its_formula():
    generator = np.random.default_rng(0)
    distances, allowed = generator.random((6, 4)) / 2, np.ones((6, 5), bool)
    allowed[3:] = [False, True, True, False, False]
    values = {"temperature": 0.07, "dont_know": 0.2, "lapses": 0.1}
    weights = np.exp(-np.c_[distances, np.full(6, 0.2)] / 0.07) * allowed
    expected = 0.9 * weights / weights.sum(1)[:, None] + 0.1 * allowed / allowed.sum(1)[:, None]
    assert response.distribution(distances, allowed, values) == pytest.approx(expected)
    answers = np.array([0, 4, 3, 1, 2, 1])
    for temperatures, error in (np.array([0.07]), 1e-5), (np.geomspace(0.005, 5, 19), 3e-3):
        summary = response.summarise(distances, allowed, answers, temperatures)
        found = response.probabilities(summary, temperatures, values)
        assert found == pytest.approx(expected[np.arange(6), answers], rel=error)
    drawn = response.draw(expected[[0] * 20_000], generator)
    assert np.bincount(drawn) / 20_000 == pytest.approx(expected[0], abs=0.015)


def test_a_trial_is_asked_before_it_teaches_and_a_recall_goes_on_from_its_own_answer():
    columns = ["trial", "position", "cue", "expected", "asked", "answer", "correct", "taught"]
    rows = [
        (1, 2, "a", "b", True, "c", False, True),
        (1, 3, "b", "c", True, "cc", True, True),  # a typo that was forgiven
        (2, 2, "a", "b", True, "c", False, False),
        (2, 3, "b", "c", True, "", False, False),
    ]
    common = {"material": "m", "options": ""}
    trials = ParticipantTrials(dict(zip(columns, row, strict=True)) | common for row in rows)
    events = [("".join(event.items), event.is_taught) for event in trials.events]
    assert events == [("a", False), ("ab", False), ("abc", True), ("a", False), ("ac", False)]
    assert trials.answers.tolist() == [2, 2, 2, 3]


def test_a_table_as_another_lab_saves_it_gives_the_same(rsrn, blank_figures):
    table = stories(4)
    table.to_csv("clean.csv", index=False)
    table = table.sample(frac=1, random_state=0).assign(answer=lambda own: own.answer.str.upper())
    table = table.rename(columns={"participant": "Subject", "cue": "Shown", "condition": "Order"})
    table.assign(taught=1).to_csv("other.csv", sep=";", index=False)
    assert rsrn("compare", "clean.csv", "--contender", "never", *QUICK, "--out", "a").status == 0
    options = "--column", "cue=Shown", "--between", "Order", "--contender", "never"
    assert "cue = Shown" in rsrn("compare", "other.csv", *options, *QUICK, "--out", "b").err
    for name in "likelihood.csv", "comparison.csv":
        assert Path("a", name).read_text() == Path("b", name).read_text()
    columns = ["source", "log_likelihood", "se", "answers", "free_values"]
    assert pd.read_csv("a/likelihood.csv").columns[:5].tolist() == columns


def single_steps():
    """The stories' last steps alone, in a table with no positions."""
    return stories(4).query("asked").drop(columns="position")


def test_trial_numbers_that_restart_in_each_block_keep_the_files_order(tmp_path):
    table = single_steps()
    numbered = probabilities(compared(table, tmp_path), "never")
    assert numbered.position.eq(2).all()
    restarting = compared(table.assign(trial=(table.trial - 1) % 8), tmp_path)
    assert probabilities(restarting, "never").probability.equals(numbered.probability)
    assert "keep the file's order" in str(restarting.account)
    unnumbered = probabilities(compared(table.drop(columns="trial"), tmp_path), "never")
    assert unnumbered.equals(numbered)


def test_rows_of_one_trial_are_a_sequence_only_if_each_cue_follows(tmp_path):
    table = stories(4)
    placed = probabilities(compared(table, tmp_path), "never")
    unplaced = probabilities(compared(table.drop(columns="position"), tmp_path), "never")
    assert unplaced.probability.equals(placed.probability)
    with pytest.raises(AmbiguityError, match=r"row 3: trial is the same.*ignore=trial"):
        compared(single_steps().assign(trial=lambda own: own.trial // 8), tmp_path)


def test_columns_that_are_the_same_in_every_row_are_asked_about_and_filled(rsrn, blank_figures):
    table, command = single_steps(), ["compare", "--contender", "never", *QUICK]
    table.to_csv("whole.csv", index=False)
    assert rsrn(*command, "whole.csv", "--out", "whole").status == 0
    absent = ["taught", "asked", "correct", "options", "synthetic"]
    table.drop(columns=absent).to_csv("bare.csv", index=False)
    fills = ["--fill", "synthetic=yes"]
    for offer in "taught=yes", "asked=yes", "options=b1|b2":
        refused_after_reading(rsrn(*command, "bare.csv", *fills), offer)
        fills += "--fill", offer
    assert rsrn(*command, "bare.csv", *fills, "--out", "bare").status == 0
    assert rsrn(*command, "bare/reading.json", "--out", "again").status == 0
    for folder in "bare", "again":
        assert (
            Path(folder, "predictions.csv").read_text() == Path("whole/predictions.csv").read_text()
        )

    assert rsrn(*command, "bare.csv", *fills, "--fill", "options=", "--out", "recall").status == 0
    chance = pd.read_csv("recall/likelihood.csv", index_col="source").log_likelihood["chance"]
    assert chance == pytest.approx(-np.log(5))  # four items, and "don't know"
    refused_after_reading(rsrn(*command, "whole.csv", *fills), "has a column for synthetic")
    refused_after_reading(rsrn(*command, "whole.csv", "--fill", "pilots=no"), "mean 'pilot'")
    refused_after_reading(rsrn(*command, "whole.csv", "--fill", "pilot"), "ROLE=VALUE")
    refused_after_reading(rsrn("simulate", "whole.csv", "--fill", "label=a"), "does nothing")


@pytest.mark.parametrize("absent", [["cue"], ["cue", "position"]])
def test_without_cues_each_step_follows_from_the_one_before(tmp_path, absent):
    table = stories(4)
    table.loc[table.position == 2, "cue"] = "go"
    explicit = probabilities(compared(table, tmp_path), "counting").probability
    blank = table.assign(cue=table.cue.where(table.position == 2))
    assert probabilities(compared(blank, tmp_path), "counting").probability.equals(explicit)
    table.drop(columns=absent).to_csv(file := tmp_path / "bare.csv", index=False)
    model = Model(networks=2, contenders=["never"])
    with pytest.raises(InputError, match="--fill cue= if"):
        compare(file, model, Runner(1))
    with pytest.raises(InputError, match="both the cue and the expected"):
        compare(file, model, Runner(1), columns={"cue": "expected", "expected": "expected"})
    filled = compare(file, model, Runner(1), fill={"cue": "go"})
    assert probabilities(filled, "counting").probability.equals(explicit)


def test_answers_that_are_coded_unlike_the_items_are_refused(tmp_path):
    table = single_steps().drop(columns=["correct", "options"])
    with pytest.raises(InputError, match="The answers are 1 and 2, and the items b1 and b2"):
        compared(table.assign(answer=table.answer.str[1]), tmp_path)


@pytest.mark.parametrize(
    "setting",
    ["mapping=5", "pace_sd=1.5", "temperature=3", "lapses=0.9", "pseudopatterns=1", "onset=1"],
)
def test_each_setting_changes_the_models_and_not_the_baselines(setting, tmp_path, runner=Runner(1)):  # noqa: B008
    usual = compared(stories(4), tmp_path, ["late"], runner=runner)
    changed = compared(stories(4), tmp_path, ["late"], runner=runner, **dict([setting.split("=")]))
    for source, is_same in ("late", False), ("counting", True):
        assert probabilities(usual, source).equals(probabilities(changed, source)) == is_same


def test_the_manuals_contender_and_a_users_method_compete_in_other_processes(rsrn, blank_figures):
    write_files("comparison.md"), write_files("your-own-method.md")
    stories(8, 12).to_csv("t.csv", index=False)
    own = "--plugin", "tally.py", "--plugin", "echoes.py", "--contender", "ewc", "--networks", 2
    refused_after_reading(rsrn("compare", "t.csv", *own, "--out", "o"), "--trust")
    assert rsrn("compare", "t.csv", *own, "--trust", "--workers", 2, "--out", "o").status == 0
    assert "The code of tally is in tally.py." in Path("o/report.html").read_text()
    assert {"tally", "echoes", "ewc"} < set(pd.read_csv("o/likelihood.csv").source)


def test_the_manuals_contender_is_the_counting_baseline(rsrn):
    write_files("comparison.md")
    stories(8).to_csv("t.csv", index=False)
    trials, values = (
        read_trial_table(Path("t.csv"), [], False).people[1],
        {"pace": 3, "fading": 0.1},
    )
    (tally,) = contenders_in(["tally.py"], trust=True)
    assert tally.follow(trials, values, 0) == pytest.approx(Counting().follow(trials, values, 0))
    stepwise = Counting().twin(trials, values, 0).meet(trials.events, len(trials.items))
    assert tally.follow(trials, values, 0) == pytest.approx(stepwise)
    assert tally.free == Counting.free


def test_a_fit_that_was_stopped_resumes_and_gives_the_same(tmp_path):
    stop, shown = threading.Event(), []

    def on_progress(done, total):
        shown.append(done / total)
        if done > total / 2:
            stop.set()

    with pytest.raises(CancelledError):
        compared(
            stories(), tmp_path, fit={}, runner=Runner(1, on_progress, stop, tmp_path / "kept")
        )
    assert shown == sorted(shown)
    resumed = compared(
        stories(), tmp_path, fit={}, runner=(own := Runner(1, resume=tmp_path / "kept"))
    )
    assert own.resumed > 2
    assert resumed.tables["predictions"].equals(
        compared(stories(), tmp_path, fit={}).tables["predictions"]
    )
    compared(stories(seed=1), tmp_path, runner=(own := Runner(1, resume=tmp_path / "kept")))
    assert own.resumed == 0


def test_kept_work_is_not_used_if_the_contenders_own_data_has_changed(rsrn):
    Path("mine.py").write_text(
        "from pathlib import Path\n"
        "from analysis import Contender\n"
        "class Mine(Contender):\n"
        "    name, has_pace = 'mine', False\n"
        "    def start(self, items, values, generator):\n"
        "        self.distances = [item != Path('liked').read_text() for item in items]\n"
        "    def predict(self, material, shown): return self.distances\n"
        "    def learn(self, material, sequence): pass\n"
    )
    mine = contenders_in(["mine.py"], trust=True)

    def predicted(liked, resume):
        Path("liked").write_text(liked)
        comparison = compared(stories(4), Path(), mine, runner=Runner(1, resume=resume))
        return probabilities(comparison, "mine").probability.tolist()

    assert predicted("b1", Path("kept")) != predicted("b2", Path("kept")) == predicted("b2", None)


def test_an_interrupted_command_resumes_unless_someone_withdraws(rsrn, monkeypatch):
    rsrn("study", "new", "s", "--design", "blocked-interleaved")
    rsrn("study", "dry-run", "s", "--participants", 4, "--out", "d")
    command = "compare", "d", "--contender", "never", *QUICK, "--out", "o"

    def interrupt():
        with monkeypatch.context() as patch:
            patch.setattr(Runner, "finish_fit", lambda _: signal.raise_signal(signal.SIGINT))
            return rsrn(*command)

    assert "Going on" not in interrupt().err
    assert "Going on" in interrupt().err
    someone = open_scores("d").sessions.analysed[0].participant
    assert rsrn("study", "withdraw", "d", someone, "--yes").status == 0
    assert not this_computer.unfinished_fits_folder().exists()


def test_people_who_are_alike_get_one_level_and_those_who_differ_get_their_own(tmp_path):
    def baselines(table):
        comparison = compared(table, tmp_path, ["chance"])
        predicted = probabilities(comparison, "personal")
        assert predicted.probability_correct.mean() == pytest.approx(
            predicted.correct.mean(), abs=0.05
        )
        return comparison.tables["likelihood"].set_index("source").log_likelihood

    alike = baselines(stories(10, 96))
    assert alike["personal"] == pytest.approx(alike["constant"], abs=0.01)
    guessers = stories(10, 96, skill=0).assign(participant=lambda own: own.participant + "g")
    mixed = baselines(pd.concat([stories(10, 96), guessers]))
    assert mixed["personal"] > mixed["constant"] + 0.05


def test_a_fit_on_a_cluster_gives_the_same(tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://"}
    with (
        distributed.LocalCluster(n_workers=1, processes=False, **local) as cluster,
        Workers(scheduler=cluster.scheduler_address) as workers,
    ):
        remote = compared(stories(8), tmp_path, ["start", Insight], {}, Runner(workers))
    here = compared(stories(8), tmp_path, ["start", Insight], {})
    assert remote.tables["likelihood"].equals(here.tables["likelihood"])


def test_a_study_and_its_exported_trials_give_the_same_twins(rsrn, blank_figures):
    rsrn("study", "new", "s")
    rsrn("study", "dry-run", "s", "--participants", 6, "--out", "d")
    small = "--contender", "never", "--set", "item_units=20", "--set", "hidden_units=10", *QUICK
    assert "SYNTHETIC" in rsrn("compare", "d", *small, "--out", "a").out
    rsrn("study", "export", "d", "--out", "e")
    assert rsrn("compare", "e/trials.csv", *small, "--out", "b").status == 0
    own, exported = (pd.read_csv(f"{name}/comparison.csv") for name in "ab")
    people = [table.query("source == 'participants'")["mean"].tolist() for table in (own, exported)]
    assert people[0] == pytest.approx(people[1])
    assert set(own.measure) == {"old_recall", "new_recall"}
    assert set(own.moment) == {1, 5, 10, 20}
    assert {"positions.svg", "provenance.json"} < {path.name for path in Path("a").iterdir()}
    assert not list(this_computer.unfinished_fits_folder().iterdir())


def test_scores_get_only_a_design_that_is_named(rsrn, blank_figures):
    refused_after_reading(rsrn("compare", SCORES, "--out", "o"), "--design paper")
    options = "--design", "paper", "--contender", "never", *QUICK, "--out", "o"
    refused_after_reading(
        rsrn("compare", SCORES, *options, "--condition", "control"), "learned no new"
    )
    assert "misses the 8 means" in rsrn("compare", SCORES, *options).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--sweep momentum=0,0.5", "Add --fit"),
        ("--fit", "takes 8 with answers"),
        ("--set refresh=ewc", "--contender"),
        ("--set mastery=0.1", "the study decides"),
        ("--set momentun=0", "Did you mean 'momentum'"),
        ("--set dont_know=0.1", "only choices"),
        ("--contender never --set pseudopatterns=3", "No contender uses"),
        ("--contender nevr", "Did you mean 'never'"),
        ("--contender mine", "One of your own needs --plugin"),
        ("--mapping 0", "mapping must be"),
        ("--design paper", "has its own trials"),
        ("--condition neither", "no condition"),
    ],
)
def test_mistakes_get_one_line(rsrn, arguments, message):
    stories(4).to_csv("t.csv", index=False)
    refused_after_reading(
        rsrn("compare", "t.csv", *arguments.split(), "--workers", 1, "--out", "o"), message
    )


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("options", "b3|b4", "not among the options"),
        ("options", "b1,b2", "with | between"),
        ("participant", "", "row 3: the participant is missing"),
    ],
)
def test_a_doubtful_row_is_named(tmp_path, column, value, message):
    table = stories(4)
    table.loc[1, column] = value
    with pytest.raises(InputError) as error:
        compared(table, tmp_path)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (lambda: [np.nan] * 6, "each of the 6 items, but its prediction 3 contains nan"),
        (lambda: np.zeros((6, 6)), r"prediction 3 has the shape \(6, 6\)"),
        (lambda: None, "prediction 3 is None"),
        (lambda: {}["rate"], r"failed in .*test_compare.py, line \d+: KeyError: 'rate'"),
    ],
)
def test_a_contenders_mistake_is_named_with_its_values(tmp_path, predicted, message):
    class Broken(Insight):
        def predict(self, material, shown):
            return predicted() if self.seen == 2 else super().predict(material, shown)

    with pytest.raises(InputError, match=f"{message}. It had practice = 3.46"):
        compared(stories(4), tmp_path, [Broken])


def test_the_report_gives_held_values_and_notices_probabilities_given_as_distances(tmp_path):
    class Backwards(Insight):
        name = "backwards"

        def predict(self, material, shown):
            return 1 - 2 * np.array(super().predict(material, shown))

    sections = compared(stories(4), tmp_path, [Insight, Backwards]).document.sections
    text = " ".join(part for own in sections for part in own.parts if isinstance(part, str))
    assert "backwards is right less often than chance" in text
    assert "insight is right less often" not in text
    assert "Held still in insight: practice = 3.46." in text
    assert "told the material" in text
    assert "epochs" not in text


def test_roles_given_when_a_table_is_opened_reach_its_twins(tmp_path):
    table = stories(4)
    usual = compared(table, tmp_path, [Insight])
    roles = [name for name in table if name not in ("condition", "correct", "synthetic")]
    columns = {role: f"Spalte {letter}" for role, letter in zip(roles, "ABCDEFGHIJ", strict=True)}
    table.rename(columns=columns | {"correct": "Acc"}).to_csv(tmp_path / "own.csv", index=False)
    assert set(roles) <= {role.name for role in table_roles()}
    assert preview(tmp_path / "own.csv", table_roles(), {}).header_row == 1
    dataset = open_scores(tmp_path / "own.csv", outcome="Acc", between="condition", columns=columns)
    own = compare(dataset, Model(networks=2, contenders=[Insight]), Runner(1))
    pd.testing.assert_frame_equal(own.tables["likelihood"], usual.tables["likelihood"])


def test_files_in_the_layout_of_beukers_become_trials(tmp_path):
    (tmp_path / "blocked_made_up.csv").write_text(
        "subjnum,story,fromnode,true_tonode,false_tonode,true_rfc,correct_response\n"
        "901,0,NODE21,NODE31,NODE32,subject-Ann_location-deep,0\n"
        "901,2,NODE12,NODE21,NODE22,subject-Bo_location-jungle,1\n"
        "901,2,NODE21,NODE32,NODE31,subject-Bo_location-jungle,1\n"
    )
    command = sys.executable, ROOT / "scripts" / "beukers-trials", tmp_path / "blocked_made_up.csv"
    (tmp_path / "t.csv").write_bytes(subprocess.check_output(command))
    (trials,) = read_trial_table(tmp_path / "t.csv", [], False).people
    assert trials.taught == {
        "deep": (("deep", "NODE11", "NODE21", "NODE31"),),
        "jungle": (("jungle", "NODE12", "NODE21", "NODE32"),),
    }
    assert [trials.items[answer] for answer in trials.answers] == ["NODE32", "NODE21", "NODE32"]
