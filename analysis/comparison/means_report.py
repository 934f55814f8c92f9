"""How near contenders came to one or more tables of means, as a sentence, a figure and tables."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.comparison import figures
from analysis.comparison.comparison import in_a_sentence, unsettled, value_cells, value_rows
from analysis.comparison.mean_fit import UNKNOWN_SE, FreshMeans
from analysis.comparison.model import Model
from analysis.comparison.search import Fitted
from analysis.comparison.targets import Target
from analysis.documents import Illustration, Section, Table, percent
from engine.words import counted, listed

_NO_TWINS = "–"
FAR = 0.10  # an RMSE beyond this is no fit
_CLEARLY = 0.01  # less RMSE than a baseline's by this much beats it


class MeansResult(NamedTuple):
    """Every contender against one table of means."""

    target: Target
    fitted: list[Fitted[FreshMeans]]
    measure: str

    def nearest(self, is_baseline: bool) -> Fitted[FreshMeans] | None:
        """Return the best baseline if `is_baseline`, and otherwise the best model, by least RMSE.

        Returns None if there is no contender of that kind.
        """
        of_that_kind = [fitted for fitted in self.fitted if fitted.is_baseline == is_baseline]
        return min(of_that_kind, key=lambda fitted: fitted.result.rmse, default=None)

    @property
    def beats_baselines(self) -> bool:
        """Whether the best model's RMSE is clearly less than the best baseline's."""
        model, baseline = self.nearest(False), self.nearest(True)
        return bool(model and baseline and model.result.rmse < baseline.result.rmse - _CLEARLY)

    @property
    def is_near(self) -> bool:
        """Whether the best model comes near enough to the means to be called a fit."""
        model = self.nearest(False)
        return bool(model and model.result.rmse <= FAR)


@dataclass(frozen=True)
class MeansFindings:
    """How near each contender came to each table of means."""

    results: list[MeansResult]
    model: Model
    is_fit: bool  # or else only the models' response rule was fitted
    figure: str = "comparison"  # the name of its files

    def sentence(self) -> str:
        """Return a sentence on how the best model does against the best baseline.

        For several tables of means, it says how many some model comes near, and where none beats
        the baselines.
        """
        if len(self.results) > 1:
            return self._sentence_on_several()
        (result,) = self.results
        model, baseline = result.nearest(False), result.nearest(True)
        assert baseline
        rival = f"{in_a_sentence(baseline.title)} by {percent(baseline.result.rmse)}"
        if not model:
            return f"Of the baselines, the nearest misses the means least: {rival} points."
        if not result.beats_baselines:
            verdict = "No model beats the best baseline"
        elif result.is_near:
            verdict = "A model beats the baselines"
        else:
            verdict = "No model comes near"
        free = len(model.entry.free)
        how = f"with {counted(free, 'free value')}" if free else "with nothing fitted"
        return (
            f"{verdict}: {in_a_sentence(model.title)} misses the {len(result.target.means)} means "
            f"by {percent(model.result.rmse)} points {how}, and {rival}."
        )

    def sections(self) -> list[Section]:
        """Return the report's sections on the fit to means, with its figure and warnings."""
        first = self.results[0]
        people = first.target.label if len(self.results) == 1 else "People"
        shares = [
            (target, {own.name: own.result.shares for own in fitted if own.result.passed})
            for target, fitted, _ in self.results
        ]
        plot = Illustration(
            self.figure,
            partial(figures.means_figure, shares, figures.styles_of(first.fitted, people)),
            f"The means are {first.measure}. The contenders' are from networks that the search "
            "never saw.",
        )
        warnings = []
        for target, fitted, _ in self.results:
            warnings += unsettled(fitted, f" on {target.name}" if len(self.results) > 1 else "")
        if not self.is_fit:
            warnings.append(
                f"The models were not fitted, apart from their response rule: 1 presentation = "
                f"{self.model.mapping:g} epochs. The baselines were. For a fair contest, fit the "
                "models too."
            )
        return [
            Section("Summary", [self.sentence(), plot, *warnings, self._rmse_table()], True),
            Section("Each mean", [self._means_table(result) for result in self.results]),
            Section("Values", [self._values_table(result) for result in self.results]),
            Section("How the models were run", self._method()),
        ]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables of the fit to means, by the names of their CSV files.

        `fit` has each contender's RMSE and values, `values` each free value with its bounds, and
        `comparison` each mean as it was given and as each contender gives it.
        """
        fits, means = [], []
        values: list[dict[str, Any]] = []
        for target, fitted, _ in self.results:
            name: dict[str, Any] = {"result": target.name}
            sources = {"participants": (target.values, target.errors)}
            for own in fitted:
                fresh = own.result
                fits.append(
                    name
                    | {
                        "source": own.name,
                        "rmse": fresh.rmse if fresh.passed else np.nan,
                        "search_rmse": fresh.promised,
                    }
                    | {"means": len(target.means), "free_values": len(own.entry.free)}
                    | {"baseline": own.is_baseline, "settled": own.settled, "rounds": own.rounds}
                    | {"passed": fresh.passed, "contender": own.title}
                    | own.values
                )
                values += (name | row for row in value_rows(own))
                is_level = target.weights.min(axis=1) >= 0
                errors = np.where(is_level, target.weights @ fresh.errors, np.nan)
                if fresh.passed:
                    sources[own.name] = target.weights @ fresh.shares, errors
            for source, columns in sources.items():
                for (point, _, _, since), value, se in zip(target.means, *columns, strict=True):
                    means.append(
                        name
                        | {"source": source, "condition": point.condition}
                        | {"material": point.material, "moment": point.moment, "phase": point.phase}
                        | {"levels": ", ".join("=".join(level) for level in point.levels)}
                        | {"since": since.place if since else None, "mean": value, "se": se}
                    )
        whole = dict.fromkeys(["moment", "phase"], "Int64")
        return {
            "fit": pd.DataFrame(fits),
            "values": pd.DataFrame(values),
            "comparison": pd.DataFrame(means).astype(whole),
        }

    def _sentence_on_several(self) -> str:
        """Say how many tables of means a model comes near, and on which none beats a baseline."""
        near = sum(result.is_near for result in self.results)
        beaten = [result.target.name for result in self.results if not result.beats_baselines]
        start = (
            f"Some model comes within {100 * FAR:g} points of {near} of the {len(self.results)} "
            "results"
        )
        if not beaten:
            return f"{start}, and one beats the baselines on each."
        return f"{start}, and none beats the best baseline on {listed(beaten)}."

    def _rmse_table(self) -> Table:
        """Tabulate each contender's RMSE and number of free values, for each table of means."""
        rows = [["Means", *(len(result.target.means) for result in self.results)]]
        for same in zip(*(result.fitted for result in self.results), strict=True):
            cells = map(_rmse_cell, same)
            rows.append([same[0].title + (" (baseline)" if same[0].is_baseline else ""), *cells])
        note = (
            f"The root mean square error (RMSE) in points of {self.results[0].measure}, with the "
            "number of free values in brackets. They are fitted to these same means, so a near "
            "fit with many of them is weak evidence."
        )
        if not all(own.settled for result in self.results for own in result.fitted):
            note += " * The search has not settled."
        if not all(own.result.passed for result in self.results for own in result.fitted):
            note += f" {_NO_TWINS} Every twin missed the design's gate, or diverged."
        return Table(["Contender", *(result.target.name for result in self.results)], rows, note)

    def _means_table(self, result: MeansResult) -> Table:
        """Tabulate the given means of one result beside each contender's, in per cent.

        A contender none of whose twins passed the gate is left out.
        """
        target, rows = result.target, []
        with_means = [own for own in result.fitted if own.result.passed]
        fitted = [target.weights @ own.result.shares for own in with_means]
        for at, (point, value, se, since) in enumerate(target.means):
            sign, name = "+" if since else "", ": ".join(filter(None, [point.curve, point.place]))
            shown = [percent(value, sign), percent(se), *(percent(own[at], sign) for own in fitted)]
            rows.append([f"{name} less {since.place}" if since else name, *shown])
        headings = [target.name, "Given", "SE", *(own.title for own in with_means)]
        return Table(headings, rows, "In per cent, or points.")

    def _values_table(self, result: MeansResult) -> Table:
        """Tabulate each contender's best values for one result, with their bounds."""
        rows = [[own.title, *value_cells(row)] for own in result.fitted for row in value_rows(own)]
        return Table([result.target.name, "Value", "Best", "Searched"], rows)

    def _method(self) -> list[str]:
        """Return paragraphs on how the models were run, and on the sources of the means.

        They also name each contender that lost over a tenth of its twins to the gate or to
        divergence.
        """
        twins = min(result.fitted[0].result.twins for result in self.results)
        paragraphs = [
            f"Each contender's means are those of at least {twins} fresh networks at its best "
            f"values ({self.model.description()}). In the fit, an unknown standard error is taken "
            f"as {100 * UNKNOWN_SE:g} points."
        ]
        for target, fitted, _ in self.results:
            if few := [own for own in fitted if own.result.passed < 0.9]:
                shares = (f"{own.result.passed:.0%} for {in_a_sentence(own.title)}" for own in few)
                paragraphs.append(
                    f"{target.name}: networks that missed the gate or diverged are left out, as "
                    f"such people are. That leaves {listed(shares)}."
                )
            paragraphs += target.notes
        return paragraphs


def _rmse_cell(fitted: Fitted[FreshMeans]) -> str:
    """Format a contender's RMSE and its number of free values, with a star if it is unsettled.

    Returns a dash if none of its twins passed the gate.
    """
    if not fitted.result.passed:
        return _NO_TWINS
    cell = f"{percent(fitted.result.rmse)} ({len(fitted.entry.free)})"
    return cell if fitted.settled else f"{cell} *"
