"""A whole fit: the search, each contender's best, its judgement, and the report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from analysis.comparison import figures
from analysis.comparison.agreement import JointMeans, agreement
from analysis.comparison.fitting import fitter
from analysis.comparison.fitting.fitter import Distance, Flexibility
from analysis.comparison.fitting.search import Bank, run_networks, search
from analysis.comparison.fitting.space import Space, values_at
from analysis.comparison.fitting.subjects import Subject
from analysis.comparison.model import Runner
from analysis.comparison.targets import Target
from analysis.comparison.verdicts import in_a_sentence
from analysis.documents import SYNTHETIC, Document, Illustration, Reported, Section, Table, percent
from analysis.statistics.means import means, weights
from engine.files.tables import write_csv
from engine.words import listed

FRESH_PER_NETWORK = 2


@dataclass(frozen=True)
class Fitted:
    """One contender at its best."""

    name: str
    space: Space
    best: dict[str, float]
    plausible: dict[str, tuple[float, float]]
    fresh: JointMeans  # at the target's points, from networks that the search never saw
    rmse: float  # of those
    promised: float  # the RMSE that the search expected
    evidence: float
    flexibility: Flexibility
    held_out: np.ndarray | None  # each participant's mean squared error, when fitted without them


def fit_subject(
    subject: Subject, target: Target, runner: Runner, banks: Sequence[Bank] | None = None
) -> "Fit":
    """`banks` are those of an earlier search of this subject."""
    banks, distance = banks or search(subject, runner), Distance(target.estimate, target.weights)
    places = {bank.name: distance.best(bank) for bank in banks}
    chosen = {name: values_at(space, places[name]) for name, space in subject.spaces.items()}
    count = FRESH_PER_NETWORK * subject.model.networks
    unseen = run_networks(subject, [chosen] * count, "judgement", runner)
    scores, groups = target.scores, target.groups
    folds = (
        []
        if scores is None or groups is None
        else list(fitter.folds(scores, groups, subject.model.seed))
    )

    def held_out(predictions: list[np.ndarray]) -> np.ndarray | None:
        if scores is None:
            return None
        predicted = np.empty(scores.shape)
        for (out, _), curve in zip(folds, predictions, strict=True):
            predicted[out] = curve
        return np.ma.masked_invalid((scores - predicted) ** 2).mean(axis=1).filled(0)

    fitted = []
    for bank, evidence in zip(banks, distance.evidence(banks), strict=True):
        place = places[bank.name]
        (curve,) = bank.predict(place[None])
        exact = JointMeans(curve, np.zeros((len(curve),) * 2), np.inf)
        fresh = JointMeans.of(unseen[bank.name]) if bank.name in unseen else exact
        low, high = (values_at(bank.space, end) for end in distance.plausible(bank, place))
        of_folds = [Distance(others, target.weights).best(bank) for _, others in folds]
        rmse, promised = (
            agreement(target.estimate, each.combined(target.weights)).rmse
            for each in (fresh, exact)
        )
        fitted.append(
            Fitted(
                bank.name,
                bank.space,
                values_at(bank.space, place),
                {name: (low[name], high[name]) for name in bank.space},
                fresh,
                rmse,
                promised,
                float(evidence),
                fitter.flexibility(bank, target),
                # The unseen networks' curve, moved as the surface moves from one fold to the next.
                held_out([fresh.value + bank.predict(at[None])[0] - curve for at in of_folds]),
            )
        )
    method = (
        f"The search gave every network values of its own ({subject.model.description()}). "
        f"The curves and RMSEs are those of {count} further networks at the best values."
    )
    return Fit(target, fitted, held_out([others.value for _, others in folds]), method)


@dataclass(frozen=True)
class Fit(Reported):
    target: Target
    contenders: list[Fitted]
    ceiling: np.ndarray | None  # as `held_out`, when the prediction is the others' mean
    method: str

    @property
    def chosen(self) -> Fitted:
        return max(self.contenders, key=lambda each: each.evidence)

    def held_out_rmse(self, errors: np.ndarray | None) -> float:
        if errors is None or self.target.groups is None:
            return np.nan
        return float(np.sqrt(weights(self.target.groups) @ errors))

    @cached_property
    def document(self) -> Document:
        notices = [f"{SYNTHETIC}. These means are not people's."] * self.target.synthetic
        method = Section("How it was fitted", [self.method, *self.target.notes], headline=True)
        return Document(f"A fit to {self.target.name}", [*self.sections(), method], notices)

    def write_tables(self, folder: Path) -> None:
        write_csv(folder / "fit.csv", self.rows())
        if self.target.account:
            self.target.account.save(folder)

    def sections(self, title: str = "Fit", figure: str = "fit") -> list[Section]:
        series = {each.name: each.fresh.means for each in self.contenders}
        caption = "Each contender at its best values, in networks that the search never saw."
        plot = Illustration(
            figure, partial(figures.contenders_figure, self.target, series), caption
        )
        parts = plot, " ".join(self._verdict()), self._contenders(), self._values()
        return [
            Section(title, parts, headline=True),
            Section(f"{title}: each mean", [self._means()]),
        ]

    def rows(self) -> Iterator[dict[str, Any]]:
        names = dict.fromkeys(name for each in self.contenders for name in each.best)
        for each in self.contenders:
            row: dict[str, Any] = {
                "contender": each.name,
                "rmse": each.rmse,
                "held_out_rmse": _known(self.held_out_rmse(each.held_out)),
                "search_rmse": each.promised,
                "evidence": each.evidence,
                "pattern_share": _known(each.flexibility.share),
                "patterns": each.flexibility.patterns,
            }
            for name in names:
                low, high = each.plausible.get(name, (None, None))
                row |= {name: each.best.get(name), f"{name}_low": low, f"{name}_high": high}
            yield row | {"synthetic": self.target.synthetic}

    def _verdict(self) -> Iterator[str]:
        chosen, rivals = self.chosen, [each for each in self.contenders if each is not self.chosen]
        name = in_a_sentence(chosen.name).replace("monotonic", "the monotonic")
        if rivals:
            yield f"The evidence favours {name}, which gets {chosen.evidence:.0%} of it."
        yield (
            f"At its best values {'it' if rivals else name} is typically {percent(chosen.rmse)} "
            "points from the means."
        )
        if chosen.held_out is not None:
            close = [in_a_sentence(each.name) for each in rivals if not self._is_beaten(each)]
            yield (
                "It predicts held-out participants no better, within the margin of error, than: "
                f"{listed(close)}."
                if close
                else "It predicts held-out participants reliably better than every rival."
            )
        elif not np.isnan(share := chosen.flexibility.share):
            yield f"It gives their pattern of rises and falls in {share:.0%} of its searched space."

    def _is_beaten(self, rival: Fitted) -> bool:
        assert rival.held_out is not None
        gain = means(rival.held_out - self.chosen.held_out, self.target.groups)
        return bool(gain.value > gain.margin)

    def _contenders(self) -> Table:
        has_people = self.ceiling is not None
        rows = [
            [
                each.name,
                percent(each.rmse),
                *[percent(self.held_out_rmse(each.held_out))] * has_people,
                percent(each.evidence),
                percent(each.flexibility.share),
                each.flexibility.patterns,
            ]
            for each in self.contenders
        ]
        headings = [
            "Contender",
            "RMSE",
            *["Held out"] * has_people,
            "Evidence",
            "Gives the pattern",
            "Patterns",
        ]
        note = (
            "RMSE is the typical distance from the means, in points. Evidence, in per cent, "
            "averages the fit over all the values searched, so being able to fit anything earns "
            "nothing. The pattern is every clear change in the data, at half its size or more: the "
            "column has the per cent of the searched space that gives it, and the last how many "
            "patterns the contender can give."
        )
        if has_people:
            note += (
                " Held out is the RMSE of single participants who had no say in the fit "
                f"({fitter.FOLDS} folds). The others' means give "
                f"{percent(self.held_out_rmse(self.ceiling))}, about the best possible."
            )
        if np.isnan(self.target.estimate.covariance).any():
            note += f" An unknown standard error is taken as {100 * fitter.UNKNOWN_SE:g} points."
        return Table(headings, rows, note)

    def _values(self) -> Table:
        rows = []
        for each in self.contenders:
            for name, searched in each.space.items():
                best, (low, high) = each.best[name], each.plausible[name]
                remark = "at the edge" * (not searched.at(0.01) < best < searched.at(0.99))
                if low <= searched.at(0.1) and high >= searched.at(0.9):
                    remark = "not constrained"
                spans = f"{low:g} to {high:g}", f"{searched.low:g} to {searched.high:g}"
                rows.append([each.name, name, f"{best:g}", *spans, remark])
        headings = ["Contender", "Setting", "Best", "Fits as well", "Searched", "Remark"]
        return Table(headings, rows, "The values that fit as well hold 95% of the likelihood.")

    def _means(self) -> Table:
        target, rows = self.target, []
        given = target.estimate.means
        fitted = [each.fresh.combined(target.weights) for each in self.contenders]
        for at, row in enumerate(target.weights):
            point, sign = target.points[row.argmax()], "+" * bool(row.min() < 0)
            when = f"{'phase' if point.moment is None else 'after'} {point.time}"
            when += f", less after {target.points[row.argmin()].time}" * bool(sign)
            name = ", ".join(filter(None, [point.condition, point.material, when]))
            values = (percent(each.value[at], sign) for each in fitted)
            rows.append([name, percent(given.value[at], sign), percent(given.se[at]), *values])
        headings = ["Mean", "Given", "SE", *(each.name for each in self.contenders)]
        return Table(headings, rows, "In per cent, or points.")


def _known(value: float) -> float | None:
    return None if np.isnan(value) else value
