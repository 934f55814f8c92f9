"""The report's tables of means and tests, which need nothing but scores."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis.documents import Table, Verdict, decimal, interval, p_value
from analysis.experiment import wording
from analysis.experiment.inference import ContrastResult, OutcomeResults
from analysis.experiment.wording import Scale, format_df, heading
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
    """Yield sentences that count an outcome's missing answers, and name who is left out."""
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
    """Return the table of an outcome's means, with each cell's n, standard error and interval.

    It also has the interval within participants and the strict score, where those apply.
    """
    scores, scale, strict = results.scores, Scale.of(results.scores), results.strict
    headings = [*map(heading, scores.compared), "n", wording.axis_label(scores.outcome)]
    headings += ["SE", "95% CI"]
    notes = ["Each participant counts with the mean of their answers."]
    if balancing := _counterbalancing_titles(scores):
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
    """Return the table of each counterbalancing group's means in each cell.

    Returns None if there are not several such groups, or if there are over twelve cells.
    """
    scores, layout, scale = results.scores, results.scores.layout, Scale.of(results.scores)
    if not _counterbalancing_titles(scores) or len(layout.cells) > 12:
        return None
    between = [scores.factors[name] for name, levels in layout.between.items() if len(levels) > 1]
    cells = [
        wording.mention(cell, scores.factors) if len(layout.cells) > 1 else "Mean"
        for cell in layout.cells
    ]
    members = np.unique(layout.strata.of, return_index=True)[1]
    means = layout.stratum_means(scores.values.T).T
    rows = [
        [
            *(factor.show(scores.levels_of(member)[factor.name]) for factor in between),
            size,
            *map(scale.number, row),
        ]
        for member, size, row in zip(members, layout.strata.sizes, means, strict=True)
    ]
    groups = some_of(_counterbalancing_titles(scores))
    note = f"{wording.axis_label(scores.outcome)}, in each {groups}."
    return Table([*map(heading, between), "n", *cells], rows, note)


def contrasts_tables(results: OutcomeResults, title: str) -> Iterator[Table | str]:
    """Yield the table of the contrasts on the scores, then why any others have no test.

    The table is left out if none has a test. If any was predicted, it has a column of verdicts.
    """
    scale = Scale.of(results.scores)
    is_planned = any(contrast.expect for contrast in results.contrasts)
    rows = [
        [_contrast_title(result, results), *contrast_cells(result.scores, scale)]
        + ([verdict(result)] if is_planned else [])
        for result in results.tested
        if isinstance(result.scores, ContrastTest)
    ]
    if rows:
        unit = f"In{scale.difference_unit}. " if scale.difference_unit else ""
        note = f"{unit}Each has its own error term. The p values are two-sided and uncorrected."
        yield Table([title, *CONTRAST_HEADINGS, *(["Verdict"] if is_planned else [])], rows, note)
    yield from _not_tested(
        [(_contrast_title(result, results), result.scores) for result in results.tested]
    )


def answers_tables(results: OutcomeResults) -> Iterator[Table | str]:
    """Yield the table of the contrasts in log odds, then why any others have no test."""
    rows = [
        [_contrast_title(result, results), *_log_odds_cells(result.answers)]
        for result in results.tested
        if isinstance(result.answers, LogOdds)
    ]
    if rows:
        note = (
            "Logistic regression of right or wrong, with errors clustered by participant. The p "
            "values are two-sided and uncorrected."
        )
        yield Table(
            [heading(results.scores.outcome), "Log odds [95% CI]", "t", "df", "p"], rows, note
        )
    yield from _not_tested(
        [(_contrast_title(result, results), result.answers) for result in results.tested]
    )


def verdict(result: ContrastResult) -> Verdict:
    """Return a table's cell that says "as predicted", "the opposite" or "not significant".

    It is empty for a contrast that has no prediction, or no test on the scores.
    """
    test, expect = result.scores, result.contrast.expect
    if not expect or isinstance(test, NoTestError):
        return Verdict("", "")
    if test.p >= ALPHA:
        return Verdict("not significant", "")
    if (test.estimate < 0) == (expect == "lower"):
        return Verdict("as predicted", "good")
    return Verdict("the opposite", "bad")


def contrast_cells(test: ContrastTest, scale: Scale) -> list[str]:
    """Format a contrast as cells: difference with interval, F, df, MSe, p and effect size."""
    return [
        scale.difference(test),
        decimal(test.F),
        f"1, {format_df(test.df2)}",
        _mean_square(test.MSe),
        p_value(test.p),
        wording.effect_size(test),
    ]


def anova_table(results: OutcomeResults, title: str) -> Table | str:
    """Return an ANOVA's table, or a sentence on why there is none.

    It has the columns of a correction only if some effect needs it.
    """
    if isinstance(anova := results.anova, NoTestError):
        return f"{title} has no ANOVA: {anova}."
    has_sphericity = any("p_gg" in effect for effect in anova.values())
    has_welch = any("p_welch" in effect for effect in anova.values())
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
    withheld = [name for name, effect in anova.items() if is_withheld(effect)]
    if unsure := [wording.effect_title(name, results.factors) for name in withheld]:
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


def _counterbalancing_titles(scores: CellScores) -> list[str]:
    """Return the titles of the counterbalancing factors that have several levels."""
    return [
        factor.title
        for factor in scores.factors.values()
        if factor.counterbalancing and len(factor.levels) > 1
    ]


def _contrast_title(result: ContrastResult, results: OutcomeResults) -> str:
    """Return what a contrast compares, after its name and prediction if it was planned."""
    contrast = result.contrast
    what = wording.contrast_wording(contrast, results.factors)
    return f"{contrast.name} (predicted {contrast.expect}): {what}" if contrast.expect else what


def _not_tested(tests: Sequence[tuple[str, object]]) -> Iterator[str]:
    """Yield a sentence for each reason why some of these named tests could not be made."""
    by_reason: dict[str, list[str]] = {}
    for name, test in tests:
        if isinstance(test, NoTestError):
            by_reason.setdefault(str(test), []).append(f"“{name}”")
    for reason, names in by_reason.items():
        yield f"No test of {some_of(names)}: {reason}."


def _log_odds_cells(test: LogOdds) -> list[str]:
    """Return a contrast's log odds with their interval, t, degrees of freedom and p."""
    size = f"{decimal(test.estimate, sign='+')} {interval(*test.ci, decimal)}"
    return [size, decimal(test.t), format_df(test.df), p_value(test.p)]


def _mean_square(value: float) -> str:
    """Format a mean square with three significant digits, or as a whole number if it is large."""
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def _effect_cells(effect: Effect) -> list[str]:
    """Return an effect's F, degrees of freedom, MSe, p and partial eta squared."""
    return [
        decimal(effect["F"]),
        f"{effect['df1']}, {effect['df2']}",
        _mean_square(effect["MSe"]),
        p_value(effect["p"]),
        decimal(effect["partial_eta_sq"]),
    ]


def _sphericity_cells(effect: Effect) -> list[str]:
    """Format an effect's Mauchly's W with its p, and Greenhouse and Geisser's epsilon and p.

    Each of the three cells is a dash where it does not apply.
    """
    w = effect.get("mauchly_W")
    return [
        decimal(w) if w is None else f"{decimal(w)} ({p_value(effect['mauchly_p'])})",
        decimal(effect.get("gg_epsilon")),
        p_value(effect.get("p_gg")),
    ]
