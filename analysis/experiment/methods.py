"""The analysis in words, from a description and its layout. A report and a plan say the same."""

from collections.abc import Iterator, Mapping

from analysis.statistics.layout import Layout
from analysis.statistics.means import ALPHA
from engine.words import listed
from human_exp.protocol.description import Description


def analysis_methods(
    description: Description, layouts: Mapping[str, Layout], has_contrasts: bool
) -> str:
    """Return the paragraph of a paper's Methods on the ANOVAs, their corrections and alpha.

    `layouts` has the layout of each outcome to describe. With `has_contrasts`, it also says how
    planned contrasts were tested.
    """
    by_design: dict[str, list[str]] = {}
    for name, layout in layouts.items():
        if design := _anova_phrase(description, layout):
            by_design.setdefault(design, []).append(description.outcome(name).title)
    sentences = ["Each participant's answers in a cell of the design were averaged."]
    for design, outcomes in by_design.items():
        sentences.append(f"An ANOVA (type III sums of squares) of {listed(outcomes)} {design}.")
    if any(len(levels) > 2 for layout in layouts.values() for levels in layout.within.values()):
        sentences.append(
            "Degrees of freedom within participants had the Greenhouse-Geisser correction."
        )
    has_pools = any(layout.strata.pool.any() for layout in layouts.values())
    if by_design and has_pools:
        sentences.append(
            "An effect was called significant only if it stayed so when the groups were allowed "
            "unequal variances (Brunner, Dette & Munk, 1997)."
        )
    if has_contrasts:
        sentences += _contrast_sentences(description, has_pools)
    sentences.append(
        f"Tests were two-sided at α = {ALPHA} and not corrected for their number, and intervals "
        "are 95% confidence intervals."
    )
    return " ".join(sentences)


def _anova_phrase(description: Description, layout: Layout) -> str:
    """Return the words that follow "An ANOVA of X" and name its factors, or "" if none varies.

    Where participants do not all have the same cells, they say that each condition had its own.
    """
    between, schedules_differ = layout.between, (layout.tested != layout.tested[:1]).any()
    if schedules_differ:
        between = {
            name: levels for name, levels in between.items() if name in layout.counterbalancing
        }
    phrases, count = [], 0
    for factors, side in (between, "between"), (layout.within, "within"):
        titles = [
            description.factors[name].title for name, levels in factors.items() if len(levels) > 1
        ]
        count += len(titles)
        if titles:
            phrases.append(f"{listed(titles)} {side} participants")
    if not phrases:
        return ""
    design = f"had {', and '.join(phrases)}"
    if schedules_differ:
        return (
            "was made for each condition alone, as they did not all have the same cells. Where "
            f"those allowed, it {design}"
        )
    if count > 1:
        design += ", with their interaction" if count == 2 else ", with all their interactions"
    return design


def _contrast_sentences(description: Description, has_pools: bool) -> Iterator[str]:
    """Yield the sentences of Methods on how the planned contrasts were tested."""
    welch = ", with Welch's correction where it involved several groups" if has_pools else ""
    yield f"Each planned contrast was a t test with its own error term{welch}."
    planned = {contrast.outcome for contrast in description.contrasts}
    if any(description.outcome(name).kind == "binary" for name in planned):
        yield (
            "As a check it was repeated on the single answers, by logistic regression with "
            "standard errors clustered by participant (generalised estimating equations, with a "
            "small-sample correction)."
        )
