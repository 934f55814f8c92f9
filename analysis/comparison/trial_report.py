"""What contenders made of participants' trials, as a sentence, figures and tables."""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparison import figures
from analysis.comparison.comparison import in_a_sentence, unsettled, value_cells, value_rows
from analysis.comparison.contender import in_words
from analysis.comparison.likelihood import HeldOut
from analysis.comparison.model import Model
from analysis.comparison.networks import Networks, departures
from analysis.comparison.response import RULE
from analysis.comparison.runner import source_file
from analysis.comparison.search import Fitted
from analysis.comparison.trial_data import TrialData, trials_begun
from analysis.documents import Illustration, Section, Table, decimal, interval
from analysis.statistics.means import Means, t_margin
from engine.words import counted, listed

_BINS, _MOST_PANELS = 10, 12


@dataclass(frozen=True)
class TrialFindings:
    """How well each contender predicted the answers of held-out participants."""

    data: TrialData
    fitted: list[Fitted[HeldOut]]
    model: Model
    is_fit: bool  # or else only the models' response rule was fitted

    @cached_property
    def ranked(self) -> list[Fitted[HeldOut]]:
        """The contenders, from the highest held-out likelihood down."""
        return sorted(self.fitted, key=lambda own: -float(own.result.mean.value))

    def sentence(self) -> str:
        """Say how the best model does against the best baseline, and against the other models."""
        baseline = next(own for own in self.ranked if own.is_baseline)
        if not (models := [own for own in self.ranked if not own.is_baseline]):
            return f"Of the baselines, {in_a_sentence(baseline.title)} predicts best."
        best, gain = models[0], models[0].result.gain_over(baseline.result)
        name, rival = in_a_sentence(best.title), in_a_sentence(baseline.title)
        size = f"{_with_interval(gain)} in log-likelihood per answer"
        if not _is_reliable(gain):
            how = "worse than" if gain.value < -gain.margin else "no better than"
            return (
                f"No model beats the best baseline: the best model, {name}, predicts held-out "
                f"participants {how} {rival} does ({size})."
            )
        close = [own for own in models[1:] if not _is_reliable(best.result.gain_over(own.result))]
        ties = listed(in_a_sentence(own.title) for own in close) if close else ""
        return (
            f"{best.title} predicts held-out participants best, and beats the best baseline, "
            f"{rival} ({size})" + (f", but cannot be told from {ties}." if close else ".")
        )

    def sections(self) -> list[Section]:
        """Return the report's sections on the trial-by-trial comparison, with its figures."""
        who = "Synthetic participants" if self.data.synthetic else "People"
        styles = figures.styles_of(self.fitted, f"{who} ({self._sample_size()})")
        what = "values were" if self.is_fit else "response rule was"
        plots = [
            Illustration(
                name,
                partial(figures.course_figure, course, x_label, styles, self.data.synthetic),
                f"{who} and their twins, {how}. The twins' {what} fitted to others.",
            )
            for name, (course, x_label, how) in self._courses.items()
        ]
        warnings = [*unsettled(self.fitted), *self._below_chance()]
        if not self.is_fit:
            has_epochs = any(isinstance(own.entry.contender, Networks) for own in self.fitted)
            pace = f": 1 presentation = {self.model.mapping:g} epochs" if has_epochs else ""
            warnings.append(
                f"The models were not fitted, apart from their response rule{pace}. The baselines "
                "were. For a fair contest, fit the models too."
            )
        further = {"trials": "Along the trials", "positions": "Serial positions"}
        return [
            Section("Summary", [self.sentence(), plots[0], *warnings, self._ranking()], True),
            *(Section(further[plot.name], [plot]) for plot in plots[1:]),
            Section("Values", [self._values_table(), *self._held_values()], self.is_fit),
            Section("How the models were run", self._method()),
        ]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables of the trial-by-trial comparison, by the names of their CSV files.

        They are `likelihood` (of each contender), `differences` (between each two), `predictions`
        (of each answer), `values` (as fitted) and `comparison` (the means in the leading figure).
        """
        questions = self.data.questions
        keys = questions[["participant", "condition", "trial", "position", "correct"]]
        predictions = [
            keys.assign(
                source=own.name,
                probability=own.result.probabilities,
                probability_correct=own.result.correct,
            )
            for own in self.fitted
        ]
        likelihood = [
            {"source": own.name, "log_likelihood": float(own.result.mean.value)}
            | {"se": float(own.result.mean.se), "answers": len(questions)}
            | {"free_values": len(own.entry.free), "baseline": own.is_baseline}
            | {"settled": own.settled}
            for own in self.ranked
        ]
        differences = []
        for one, other in permutations(self.ranked, 2):
            gain = one.result.gain_over(other.result)
            low, high = gain.interval()
            differences.append(
                {"source": one.name, "rival": other.name, "difference": float(gain.value)}
                | {"se": float(gain.se), "ci_low": low, "ci_high": high}
            )
        course = self._courses["comparison"][0].drop(columns="panel")
        return {
            "likelihood": pd.DataFrame(likelihood),
            "differences": pd.DataFrame(differences),
            "predictions": pd.concat(predictions, ignore_index=True),
            "values": pd.DataFrame(self._values),
            "comparison": course.rename(
                columns={"x": "moment" if "measure" in course else "trial"}
            ),
        }

    def _sample_size(self) -> str:
        """Say how many participants a panel of the figures shows, as in "n = 9 to 11 a panel"."""
        sizes = self.data.questions.groupby("condition").participant.nunique()
        size = f"{sizes.min()} to {sizes.max()}" if sizes.nunique() > 1 else sizes.max()
        return f"n = {size} a panel" if len(sizes) > 1 else f"n = {size}"

    @property
    def _users_own(self) -> list[Fitted[HeldOut]]:
        """The contenders that are neither networks nor baselines."""
        models = (own for own in self.fitted if not own.is_baseline)
        return [own for own in models if not isinstance(own.entry.contender, Networks)]

    def _below_chance(self) -> list[str]:
        """Return a warning for each of the user's contenders that is right less often than chance.

        The usual cause is that it returns probabilities in place of distances.
        """
        (chance,) = (own.result.correct.mean() for own in self.fitted if own.name == "chance")
        return [
            f"{own.title} is right less often than chance. Check that its predict returns "
            "distances, which are lowest for the item that it expects, and not probabilities."
            for own in self._users_own
            if own.result.correct.mean() < 0.999 * chance
        ]

    def _held_values(self) -> list[str]:
        """Return a sentence for each of the user's contenders, with its values that were held."""
        sentences = []
        for own in self._users_own:
            if held := {name: value for name, value in own.entry.held.items() if name not in RULE}:
                sentences.append(f"Held still in {in_a_sentence(own.title)}: {in_words(held)}.")
        return sentences

    @cached_property
    def _values(self) -> list[dict[str, Any]]:
        """The rows of values.csv: each contender's free values, with their best and bounds."""
        return [row for fitted in self.fitted for row in value_rows(fitted)]

    @cached_property
    def _courses(self) -> dict[str, tuple[pd.DataFrame, str, str]]:
        """By each figure's name: its means, the label of its x axis, and words for its caption.

        The first, "comparison", leads the report. It shows the tests at each moment if the data has
        such tests, and then "trials" and perhaps "positions" follow. Otherwise it is the only one,
        and shows accuracy along the trials.
        """
        questions = self.data.questions
        trial = trials_begun(self.data.table).loc[self.data.question_rows].reset_index(drop=True)
        bins = pd.cut(trial, min(_BINS, trial.nunique()), labels=False)
        middles = trial.groupby(bins).transform("mean").round(1)
        along = (
            self._course(questions.assign(x=middles), ["condition"]),
            "Trial",
            "along the trials" + (f", in {_BINS} stretches" if trial.nunique() > _BINS else ""),
        )
        tests = questions[questions.moment.notna()]
        tests = tests.assign(x=tests.moment.astype(int), measure=tests.material + "_recall")
        courses = {"comparison": along}
        if 0 < tests.groupby(["condition", "measure"]).ngroups <= _MOST_PANELS:
            course = self._course(tests, ["condition", "measure"])
            at_moments = course, "Presentations of the new material", "at each test"
            courses = {"comparison": at_moments, "trials": along}
            if tests.position.nunique() > 1:
                course = self._course(tests.assign(x=tests.position), ["condition", "measure"])
                courses["positions"] = course, "Serial position", "at each position of the tests"
        return courses

    def _course(self, questions: pd.DataFrame, panels: list[str]) -> pd.DataFrame:
        """Return the mean accuracy of people and of each contender, in each panel and at each x.

        `questions` has a column `x`, and `panels` names the columns that make the panels. The
        result has those and source, mean, se, n, ci_low, ci_high and panel, which is a title. Means
        and 95% intervals are over participants.
        """
        shares = {"participants": self.data.questions.correct.astype(float)}
        shares |= {own.name: pd.Series(own.result.correct) for own in self.fitted}
        keys = [questions[name] for name in (*panels, "x", "participant")]
        scores = pd.DataFrame(shares).loc[questions.index].groupby(keys, sort=False).mean()
        long = scores.melt(var_name="source", value_name="score", ignore_index=False).reset_index()
        cells = long.groupby(["source", *panels, "x"], sort=False).score
        course = cells.agg(mean="mean", se="sem", n="count").reset_index()
        margin = t_margin(course.se, course.n - 1)
        course["ci_low"] = (course["mean"] - margin).clip(lower=0)
        course["ci_high"] = (course["mean"] + margin).clip(upper=1)
        titles = course[panels].apply(lambda names: ": ".join(filter(None, names)), axis=1)
        course["panel"] = titles.str.replace("_recall", " recall")
        order = [course.x, pd.factorize(course.panel)[0], pd.factorize(course.source)[0]]
        return course.iloc[np.lexsort(order)].reset_index(drop=True)

    def _ranking(self) -> Table:
        """Tabulate each contender's log-likelihood, and its distance from the best."""
        best, rows = self.ranked[0], []
        for own in self.ranked:
            mean = own.result.mean
            behind = "" if own is best else _with_interval(own.result.gain_over(best.result))
            title = own.title + (" (baseline)" if own.is_baseline else "")
            numbers = decimal(float(mean.value), 3), decimal(float(mean.se), 3)
            rows.append([title, *numbers, behind, len(own.entry.free)])
        note = (
            "The log-likelihood is the mean natural logarithm of the probability that was given to "
            f"each of the {len(self.data.questions):,} answers. Higher is better, and 0 is "
            "perfect. Errors and 95% intervals are over participants."
        )
        headings = ["Contender", "Log-likelihood", "SE", "Less the best", "Free values"]
        return Table(headings, rows, note)

    def _values_table(self) -> Table:
        """Return the table of each contender's best values and the ranges that were searched."""
        titles = {own.name: own.title for own in self.fitted}
        rows = [[titles[row["source"]], *value_cells(row)] for row in self._values]
        note = (
            "The values that predict everyone best. They trade off against each other, so take "
            "them as rough. At the edge of its bounds, a value may have a better one beyond them."
        )
        return Table(["Contender", "Value", "Best", "Searched"], rows, note)

    def _method(self) -> list[str]:
        """Return paragraphs on how the models were run, what was not predicted, and the data."""
        folds = len(self.fitted[0].solutions) - 1
        paragraphs = [
            f"Each participant had {counted(self.model.networks, 'twin')} under each contender, "
            "which met that person's trials in order and predicted each answer before learning "
            f"from its trial ({self.model.description()}). The participants were dealt into "
            f"{folds} folds. Each fold was predicted at values that were fitted to the others, by "
            "twins that the search never saw."
        ]
        networks = [own.entry for own in self.fitted if isinstance(own.entry.contender, Networks)]
        given = {name for entry in networks for name in (*entry.held, *entry.free)}
        if networks and (sentences := departures(self.data.people, given)):
            paragraphs.append(" ".join(sentences))
        for own in self._users_own:
            if file := source_file(own.entry.contender):
                paragraphs.append(f"The code of {in_a_sentence(own.title)} is in {file.path.name}.")
        if self.data.table.material.nunique() > 1:
            paragraphs.append(
                "Each twin was told the material of each trial. The counting baseline keeps "
                "separate counts for each, so it never has to infer which material it is in."
            )
        if {"late", "loss"} & {own.name for own in self.fitted}:
            paragraphs.append(
                "The contenders marked as ours were thought of after seeing the 2004 results."
            )
        return [*paragraphs, *self.data.unanswered, *self.data.notes]


def _is_reliable(gain: Means) -> bool:
    """Return whether the 95% interval of a gain lies above zero."""
    return bool(gain.value > gain.margin)


def _with_interval(gain: Means) -> str:
    """Format a gain and its 95% interval, with signs."""
    show = partial(decimal, digits=3, sign="+")
    low, high = gain.interval()
    return f"{show(float(gain.value))} {interval(low, high, show)}"
