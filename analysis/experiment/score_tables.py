"""The report's tables of means and tests, which need nothing but scores."""

from collections.abc import Mapping
from itertools import chain, repeat

from analysis.documents import Table, decimal, interval, p_value, percent
from analysis.experiment.inference import Anova, Inference, Statistics
from analysis.scores.dataset import MEASURES, Dataset
from analysis.statistics import paper
from analysis.statistics.anova import Effect, NoTestError
from analysis.statistics.contrasts import Contrast

_PREDICTED = {"drop": paper.DROP, "rise": paper.RISE}


def means_table(statistics: Statistics) -> Table:
    dataset, rows = statistics.dataset, []
    for sample in dataset.samples:
        for measure, inference in statistics.by_condition[sample.condition].items():
            mean, name = inference.means, MEASURES[measure] + sample.label(", {}")
            cells = map("{} ({})".format, map(percent, mean.value), map(percent, mean.se))
            rows.append([name, len(sample), *cells])
    note = "Per cent correct (standard error). Every group counts equally."
    return Table(["Recall", "n", *moment_headings(dataset)], rows, note)


def groups_table(dataset: Dataset) -> Table:
    rows = []
    for sample in dataset.samples:
        for group in sorted(set(sample.groups), key=lambda name: (len(name), name)):
            own = sample.old[sample.groups == group]
            rows.append([group + sample.label(", {}"), len(own), *map(percent, own.mean(axis=0))])
    return Table(["Group", "n", *moment_headings(dataset)], rows, "Old recall, per cent correct.")


def moment_headings(dataset: Dataset) -> list[str]:
    return [f"After {moment}" for moment in dataset.design.moments]


def contrasts_table(old: Inference, beside_paper: bool) -> Table:
    """The first two are the predicted drop and rise."""
    names = chain((f" (predicted {name})" for name in _PREDICTED), repeat(""))
    rows = [
        [f"{earlier} to {later}{name}", *_contrast_cells(result)]
        for name, ((earlier, later), result) in zip(names, old.contrasts.items(), strict=False)
    ]
    for name, change in _PREDICTED.items() if beside_paper else ():
        label = f"The paper's {name}, {change.earlier} to {change.later}"
        rows.append([label, *_contrast_cells(change.contrast)])
    return Table(
        ["Old recall", "Change [95% CI]", "F", "df", "MSe", "p", "dz [95% CI]"],
        rows,
        "Change is later minus earlier, in points, and each has its own error term. The p values "
        "are two-sided and uncorrected."
        + f" The paper's F and MSe are as printed, and the rest is {paper.ORIGIN}."
        * beside_paper,
    )


def _contrast_cells(result: Contrast | NoTestError) -> list[str]:
    if isinstance(result, NoTestError):
        return [f"No test: {result}", *[""] * 5]
    return [
        change_text(result),
        decimal(result.F),
        f"1, {result.df2}",
        decimal(result.MSe, 3),
        p_value(result.p),
        dz_text(result),
    ]


def change_text(result: Contrast) -> str:
    return f"{percent(-result.estimate, '+')} {interval(-result.ci[1], -result.ci[0])}"


def dz_text(result: Contrast) -> str:
    return f"{decimal(-result.dz)} {interval(-result.dz_ci[1], -result.dz_ci[0], decimal)}"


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
