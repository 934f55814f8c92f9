"""The analysis in words, for a report and a preregistration."""

from collections.abc import Collection

from engine.words import listed
from human_exp.protocol import Protocol

ALPHA = 0.05
MIXED_MODEL = (
    "As a check, the contrasts were repeated in a logistic mixed model of the answers, with fixed "
    "effects of each condition and moment and of sequence. It had random intercepts for "
    "participants and, where each made several recalls of several answers, for recalls. Wald tests "
    "used the participants' degrees of freedom."
)


def tests(has_orders: bool, has_conditions: bool, tested_once: Collection[bool]) -> str:
    """`tested_once` says of each condition whether a participant takes one test."""
    between = ["test order"] * has_orders + ["condition"] * has_conditions
    between += ["moment of test"] * all(tested_once)
    factors = [f"{listed(between)} between participants"] if between else []
    if not all(tested_once):
        unless = ", or between them where each was tested once" * any(tested_once)
        factors.append(f"moment of test within participants{unless}")
    return (
        f"Recall was analysed by ANOVA (type III sums of squares), with {' and '.join(factors)}. "
        + (
            "Degrees of freedom were corrected by the Greenhouse-Geisser method where Mauchly's "
            "test rejected sphericity or could not be made. "
        )
        * (not all(tested_once))
        + "Each contrast on the scores was a t test, with its error pooled within the cells that "
        f"it compares. Tests were two-sided at α = {ALPHA} and uncorrected, and intervals are 95% "
        "confidence intervals."
    )


def planned_tests(protocol: Protocol) -> str:
    return tests(
        any(cell.group > 1 for cell in protocol.cells),
        len(protocol.conditions) > 1,
        [protocol.arm(each).tested_once for each in protocol.conditions],
    )
