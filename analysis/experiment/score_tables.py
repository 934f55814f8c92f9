"""The report's tables of means and tests, which need nothing but scores."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis.documents import Table, Verdict, decimal, interval, p_value
from analysis.experiment import wording
from analysis.experiment.inference import ContrastResult, OutcomeResults
from analysis.experiment.wording import Scale, freedom, heading
from analysis.scores.cells import CellScores
from analysis.statistics.anova import Effect, is_withheld
from analysis.statistics.ceilings import AT_A_LIMIT
from analysis.statistics.contrasts import ContrastTest
from analysis.statistics.layout import NoTestError
from analysis.statistics.log_odds import LogOdds
from analysis.statistics.means import ALPHA
from engine.files.account import some_of
from engine.words import counted

CONTRAST_HEADINGS = "Difference [95% CI]", "F", "df", "MSe", "p", "Effect size [95% CI]"


def completeness(scores: CellScores) -> Iterator[str]:
    """Sentences that count the answers which are missing, and name who is left out."""
    title, factors = heading(scores.outcome), scores.factors
    if scores.missing:
        yield (
            f"{title} is missing in {counted(scores.missing, 'row')}. Each score is the mean of "
            "the answers that there are."
        )
    for name, count in scores.unplaced.items():
        yield f"{title}: {counted(count, 'row')} with no {factors[name].title} did not count."
    if scores.unmeasured:
        yield f"{title} is empty for everyone in the condition of {some_of(scores.unmeasured)}."
    if scores.incomplete:
        names = (
            f"{name} ({wording.mention(cell, factors)})" if cell else name
            for name, cell in scores.incomplete.items()
        )
        yield (
            f"Left out of the analysis of {scores.outcome.title}, for having no answer in a cell: "
            f"{', '.join(names)}."
        )


def means_table(results: OutcomeResults) -> Table:
    scores, scale, strict = results.scores, Scale.of(results.scores), results.strict
    headings = [*map(heading, scores.compared), "n", wording.axis_label(scores.outcome)]
    headings += ["SE", "95% CI"]
    notes = ["Each participant counts with the mean of their answers."]
    if balancing := _balancing(scores):
        notes.append(f"Every {some_of(balancing)} counts equally.")
    if results.is_repeated:
        headings.append("95% CI within")
        notes.append(
            "The interval within participants (Cousineau and Morey's) leaves out how they differ "
            "overall, so it suits comparisons within them and no others."
        )
    if strict:
        headings.append("Strict")
        notes.append("The strict score counts only exact answers as right.")
    rows = []
    for index, cell in enumerate(results.means):
        row: list[object] = [factor.show(cell.levels[factor.name]) for factor in scores.compared]
        row += [len(cell.scores), scale.number(cell.mean), scale.number(cell.se)]
        row.append(scale.interval(cell.ci))
        if results.is_repeated:
            row.append(scale.interval(cell.ci_within))
        if strict:
            row.append(scale.number(strict.means[index].mean))
        rows.append(row)
    return Table(headings, rows, " ".join(notes))


def counterbalancing_table(results: OutcomeResults) -> Table | None:
    """The means of each counterbalancing group, if there are several."""
    scores, layout, scale = results.scores, results.scores.layout, Scale.of(results.scores)
    if not _balancing(scores) or len(layout.cells) > 12:
        return None
    between = [scores.factors[name] for name, own in layout.between.items() if len(own) > 1]
    cells = [
        wording.mention(cell, scores.factors) if len(layout.cells) > 1 else "Mean"
        for cell in layout.cells
    ]
    members = np.unique(layout.strata.of, return_index=True)[1]
    means = layout.stratum_means(scores.values.T).T
    rows = [
        [
            *(f.show(scores.levels_of(member)[f.name]) for f in between),
            size,
            *map(scale.number, own),
        ]
        for member, size, own in zip(members, layout.strata.sizes, means, strict=True)
    ]
    note = f"{wording.axis_label(scores.outcome)}, in each {some_of(_balancing(scores))}."
    return Table([*map(heading, between), "n", *cells], rows, note)


def contrasts_tables(results: OutcomeResults, title: str) -> Iterator[Table | str]:
    """The contrasts on the scores, and then a sentence for each that has no test."""
    scale, is_planned = Scale.of(results.scores), any(each.expect for each in results.contrasts)
    rows = [
        [_name(each, results), *contrast_cells(each.scores, scale)]
        + ([verdict(each)] if is_planned else [])
        for each in results.tested
        if isinstance(each.scores, ContrastTest)
    ]
    if rows:
        unit = f"In{scale.difference_unit}. " if scale.difference_unit else ""
        note = f"{unit}Each has its own error term. The p values are two-sided and uncorrected."
        yield Table([title, *CONTRAST_HEADINGS, *(["Verdict"] if is_planned else [])], rows, note)
    yield from _not_tested([(_name(each, results), each.scores) for each in results.tested])


def answers_tables(results: OutcomeResults) -> Iterator[Table | str]:
    rows = [
        [_name(each, results), *_log_odds_cells(each.answers)]
        for each in results.tested
        if isinstance(each.answers, LogOdds)
    ]
    if rows:
        note = (
            "Logistic regression of right or wrong, with errors clustered by participant. The p "
            "values are two-sided and uncorrected."
        )
        yield Table(
            [heading(results.scores.outcome), "Log odds [95% CI]", "t", "df", "p"], rows, note
        )
    yield from _not_tested([(_name(each, results), each.answers) for each in results.tested])


def verdict(result: ContrastResult) -> Verdict:
    test, expect = result.scores, result.contrast.expect
    if not expect or isinstance(test, NoTestError):
        return Verdict("", "")
    if test.p >= ALPHA:
        return Verdict("not significant", "")
    if (test.estimate < 0) == (expect == "lower"):
        return Verdict("as predicted", "good")
    return Verdict("the opposite", "bad")


def contrast_cells(test: ContrastTest, scale: Scale) -> list[str]:
    return [
        scale.difference(test),
        decimal(test.F),
        f"1, {freedom(test.df2)}",
        _mean_square(test.MSe),
        p_value(test.p),
        wording.effect_size(test),
    ]


def anova_table(results: OutcomeResults, title: str) -> Table | str:
    """It has the columns of a correction only where some effect needs that."""
    if isinstance(anova := results.anova, NoTestError):
        return f"{title} has no ANOVA: {anova}."
    has_sphericity, has_welch = (
        any(key in each for each in anova.values()) for key in ("p_gg", "p_welch")
    )
    headings = [title, "F", "df", "MSe", "p", "Partial η²"]
    note = "Type III sums of squares."
    if has_sphericity:
        headings += ["Mauchly's W (p)", "GG ε", "GG p"]
        note += " GG: Greenhouse-Geisser."
    if has_welch:
        headings.append("Unequal-variance p")
        note += (
            " F assumes that the groups vary alike. The last column does not, and an effect is "
            "called significant only if both agree."
        )
    if unsure := [
        wording.effect_title(n, results.factors) for n, e in anova.items() if is_withheld(e)
    ]:
        note += f" Do not rely on the p of {some_of(unsure)}: {AT_A_LIMIT}."
    rows = []
    for name, effect in anova.items():
        row = [wording.effect_title(name, results.factors), *_effect_cells(effect)]
        if has_sphericity:
            row += _sphericity_cells(effect)
        if has_welch:
            row.append(p_value(effect.get("p_welch")))
        rows.append(row)
    return Table(headings, rows, note)


def _balancing(scores: CellScores) -> list[str]:
    return [f.title for f in scores.factors.values() if f.counterbalancing and len(f.levels) > 1]


def _name(result: ContrastResult, results: OutcomeResults) -> str:
    contrast = result.contrast
    what = wording.contrast_wording(contrast, results.factors)
    return f"{contrast.name} (predicted {contrast.expect}): {what}" if contrast.expect else what


def _not_tested(tests: Sequence[tuple[str, object]]) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for name, test in tests:
        if isinstance(test, NoTestError):
            by_reason.setdefault(str(test), []).append(f"“{name}”")
    for reason, names in by_reason.items():
        yield f"No test of {some_of(names)}: {reason}."


def _log_odds_cells(test: LogOdds) -> list[str]:
    size = f"{decimal(test.estimate, sign='+')} {interval(*test.ci, decimal)}"
    return [size, decimal(test.t), freedom(test.df), p_value(test.p)]


def _mean_square(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def _effect_cells(effect: Effect) -> list[str]:
    return [
        decimal(effect["F"]),
        f"{effect['df1']}, {effect['df2']}",
        _mean_square(effect["MSe"]),
        p_value(effect["p"]),
        decimal(effect["partial_eta_sq"]),
    ]


def _sphericity_cells(effect: Effect) -> list[str]:
    w = effect.get("mauchly_W")
    return [
        decimal(w) if w is None else f"{decimal(w)} ({p_value(effect['mauchly_p'])})",
        decimal(effect.get("gg_epsilon")),
        p_value(effect.get("p_gg")),
    ]
