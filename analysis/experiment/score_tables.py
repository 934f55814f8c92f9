"""The report's tables of means and tests, which need nothing but scores."""

from collections.abc import Mapping

import numpy as np

from analysis.documents import Table, decimal, interval, p_value, percent
from analysis.experiment.inference import Anova, HypothesisResult, Inference, Statistics
from analysis.scores.dataset import Dataset, measure_label
from analysis.statistics import paper
from analysis.statistics.anova import Effect, NoTestError
from analysis.statistics.contrasts import ContrastTest
from analysis.statistics.means import means_where_tested
from analysis.statistics.mixed_model import LogOdds, MixedModel

_PAPERS = {"drop": paper.DROP, "rise": paper.RISE}
_HEADINGS = "Change [95% CI]", "F", "df", "MSe", "p", "Effect size [95% CI]"
_NOTE = "In points, each with its own error term. The p values are two-sided and uncorrected."


def means_table(statistics: Statistics) -> Table:
    dataset, rows = statistics.dataset, []
    for sample in dataset.samples:
        for measure, inference in statistics.by_condition[sample.condition].items():
            mean, name = inference.means, measure_label(measure) + sample.label(", {}")
            pairs = zip(mean.value, mean.se, strict=True)
            cells = ("–" if np.isnan(m) else f"{percent(m)} ({percent(se)})" for m, se in pairs)
            rows.append([name, len(sample), *cells])
        if np.isnan(sample.old).any():
            counts = np.isfinite(sample.old).sum(axis=0).tolist()
            rows.append([f"Participants{sample.label(', {}')}", len(sample), *counts])
    note = "Per cent correct (standard error). Every group counts equally."
    return Table(["Recall", "n", *moment_headings(dataset)], rows, note)


def groups_table(dataset: Dataset) -> Table:
    rows = []
    for sample in dataset.samples:
        for group in sorted(set(sample.groups), key=lambda name: (len(name), name)):
            own = sample.old[sample.groups == group]
            rows.append(
                [
                    group + sample.label(", {}"),
                    len(own),
                    *map(percent, means_where_tested(own).value),
                ]
            )
    return Table(["Group", "n", *moment_headings(dataset)], rows, "Old recall, per cent correct.")


def moment_headings(dataset: Dataset) -> list[str]:
    return [f"After {moment}" for moment in dataset.design.moments]


def hypotheses_table(outcomes: list[HypothesisResult]) -> Table:
    rows = [[_name(each), *_contrast_cells(each.scores), _verdict(each)] for each in outcomes]
    return Table(["Old recall", *_HEADINGS, "Verdict"], rows, _NOTE)


def _name(outcome: HypothesisResult) -> str:
    name, wording, _, expect = outcome.hypothesis
    return f"{name} (predicted {expect}): {wording}" if expect else f"Not planned: {wording}"


def _verdict(outcome: HypothesisResult) -> str:
    result, expect = outcome.scores, outcome.hypothesis.expect
    if not expect or isinstance(result, NoTestError):
        return ""
    if result.p >= 0.05:
        return "not significant"
    return "as predicted" if (result.estimate < 0) == (expect == "lower") else "the opposite"


def mixed_model_table(model: MixedModel, outcomes: list[HypothesisResult]) -> Table:
    rows = [[_name(each), *_log_odds_cells(each.answers)] for each in outcomes]
    spread = ", ".join(f"{name} {decimal(sd)}" for name, sd in model.sd.items())
    note = (
        f"{model.formula}, where a cell is a condition at a moment. SDs of the random intercepts: "
        f"{spread}. Wald tests, two-sided and uncorrected."
    )
    return Table(["Old recall", "Log odds [95% CI]", "t", "df", "p"], rows, note)


def _log_odds_cells(result: LogOdds | NoTestError) -> list[object]:
    if isinstance(result, NoTestError):
        return [f"No test: {result}", "", "", ""]
    size = f"{decimal(result.estimate, sign='+')} {interval(*result.ci, decimal)}"
    return [size, decimal(result.t), result.df, p_value(result.p)]


def contrasts_table(old: Inference, beside_paper: bool) -> Table:
    rows = [
        [
            f"{earlier} to {later}",
            *_contrast_cells(each.negated() if isinstance(each, ContrastTest) else each),
        ]
        for (earlier, later), each in old.contrasts.items()
    ]
    for name, change in _PAPERS.items() if beside_paper else ():
        label = f"The paper's {name}, {change.earlier} to {change.later}"
        rows.append([label, *_contrast_cells(change.contrast.negated())])
    derived = f" The paper's F and MSe are as printed, and the rest is {paper.ORIGIN}."
    note = f"Later minus earlier. {_NOTE}{derived * beside_paper}"
    return Table(["Neighbouring moments", *_HEADINGS], rows, note)


def _contrast_cells(result: ContrastTest | NoTestError) -> list[str]:
    if isinstance(result, NoTestError):
        return [f"No test: {result}", *[""] * 5]
    return [
        change_text(result),
        decimal(result.F),
        f"1, {result.df2}",
        decimal(result.MSe, 3),
        p_value(result.p),
        effect_size_text(result),
    ]


def change_text(result: ContrastTest) -> str:
    return f"{percent(result.estimate, '+')} {interval(*result.ci)}"


def effect_size_text(result: ContrastTest) -> str:
    symbol = "dz" if result.paired else "d"
    return f"{symbol} = {decimal(result.dz)} {interval(*result.dz_ci, decimal)}"


def anova_table(title: str, anova: Anova, printed: Mapping[str, str]) -> Table | str:
    if isinstance(anova, NoTestError):
        return f"{title} has no test: {anova}."
    rows = [[name.replace(":", " × "), *_effect_cells(each)] for name, each in anova.items()]
    headings = [title, "F", "df", "MSe", "p", "Partial η²", "Mauchly's W (p)", "GG ε", "GG p"]
    note = "Type III sums of squares. GG: Greenhouse-Geisser."
    quoted = "".join(f" In the paper, {name}: {text}." for name, text in printed.items())
    return Table(headings, rows, note + quoted)


def _effect_cells(effect: Effect) -> list[str]:
    w = effect.get("mauchly_W")
    return [
        decimal(effect["F"]),
        f"{effect['df1']}, {effect['df2']}",
        decimal(effect["MSe"], 3),
        p_value(effect["p"]),
        decimal(effect["partial_eta_sq"]),
        decimal(w) if w is None else f"{decimal(w)} ({p_value(effect['mauchly_p'])})",
        decimal(effect.get("gg_epsilon")),
        p_value(effect.get("p_gg")),
    ]
