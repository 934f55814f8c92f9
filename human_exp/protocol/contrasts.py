"""From a contrast as a protocol writes it to the outcome and the levels that it compares."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.errors import InputError, Place, unknown
from human_exp.protocol.description import Contrast, OutcomeVariable, Selection
from human_exp.protocol.items import column_name
from human_exp.protocol.outcomes import ScoredTests, factor_name
from human_exp.protocol.parts import PlannedContrast

if TYPE_CHECKING:
    from human_exp.protocol.protocol import Protocol


def named_levels(planned: PlannedContrast, protocol: "Protocol", known: Selection) -> Selection:
    """Return the levels that a contrast names, by factor and spelled as in `known`.

    Refuses an unknown factor or level, and a bare list of levels that are not of one factor.
    """
    place = _place(planned, protocol, "levels")
    if isinstance(planned.levels, dict):
        given = planned.levels
    elif planned.levels:
        given = {_factor_of(planned.levels, protocol, known, place): planned.levels}
    else:
        given = {}
    named = {}
    for name, levels in given.items():
        factor = name if name in known else factor_name(column_name(name), protocol)
        if factor not in known:
            raise unknown("factor", name, known, place)
        named[factor] = tuple(_as_spelled(level, known[factor], place) for level in levels)
    return named


def checked_contrast(
    planned: PlannedContrast,
    named: Selection,
    protocol: "Protocol",
    outcomes: Sequence[tuple[OutcomeVariable, ScoredTests]],
    within: Selection,
) -> Contrast:
    """Turn a protocol's planned contrast into one with an outcome and levels to compare.

    Unless it names an outcome, it gets the first accuracy that has all the means it compares. Two
    moments give the later less the earlier. Refuses a mean that the design lacks, and a `size` or
    `sd` above 1 for a proportion.
    """
    levels = {"moment": tuple(map(str, reversed(planned.moments)))} if planned.moments else {}
    levels |= named
    candidates = _candidate_outcomes(planned, protocol, outcomes)
    fitting = [
        (outcome, tests)
        for outcome, tests in candidates
        if not _missing_mean(levels, tests, protocol, within)
    ]
    outcome, tests = (fitting or candidates)[0]
    if problem := _missing_mean(levels, tests, protocol, within):
        place = _place(planned, protocol, "moments" if "moment" in problem else "levels")
        raise InputError(f"the contrast {planned.name} {problem}", *place)
    if outcome.is_share and max(planned.size or 0, planned.sd or 0) > 1:
        place = _place(planned, protocol, "size")
        raise InputError("size and sd should be proportions, at most 1.", *place)
    # A factor with one level in these tests is no factor of their analysis.
    fixed = [name for name in named if name not in protocol.factors and len(tests.levels(name)) < 2]
    return Contrast(
        name=planned.name,
        outcome=outcome.name,
        levels={factor: wanted for factor, wanted in levels.items() if factor not in fixed},
        expect=planned.expect,
        size=planned.size,
        sd=planned.sd,
    )


def _candidate_outcomes(
    planned: PlannedContrast,
    protocol: "Protocol",
    outcomes: Sequence[tuple[OutcomeVariable, ScoredTests]],
) -> list[tuple[OutcomeVariable, ScoredTests]]:
    """Return the outcomes that a contrast may be about, each with its tests.

    That is the one that it names. Otherwise it is old recall if the contrast has moments or the
    protocol has no test parts, and else the accuracy of each test. Refuses an unknown outcome.
    """
    names = [outcome.name for outcome, _ in outcomes]
    if planned.outcome and planned.outcome not in names:
        raise unknown("outcome", planned.outcome, names, _place(planned, protocol, "outcome"))
    if planned.outcome:
        return [outcomes[names.index(planned.outcome)]]
    accuracies = [(outcome, tests) for outcome, tests in outcomes if outcome.kind == "binary"]
    of_parts = [(outcome, tests) for outcome, tests in accuracies if not tests.material]
    if planned.moments or not of_parts:
        return accuracies[:1]  # old recall, where there are moments
    return of_parts


def _missing_mean(
    levels: Selection, tests: ScoredTests, protocol: "Protocol", within: Selection
) -> str:
    """Return why these tests lack a mean that a contrast needs, or "" if they have them all."""
    if tests.material and "moment" not in levels:
        return "needs moments, such as moments = [1, 5]."
    between = [set(wanted) for factor, wanted in levels.items() if factor in protocol.factors]
    of_answers = {
        factor: compared for factor, compared in levels.items() if factor not in protocol.factors
    }
    for condition in protocol.conditions:
        if not all(levels_named & set(condition.split("+")) for levels_named in between):
            continue
        cells = protocol.cells_of(condition)
        answers = [answer for cell in cells for answer in tests.answers[cell]]
        if not answers and between:
            return (
                f"needs a test that condition {condition} does not take. Give the tests of all "
                "conditions one name."
            )
        for factor, wanted in of_answers.items():
            absent = set(wanted) - {answer.get(factor) for answer in answers}
            if absent and (answers or tests.material):
                return (
                    f"needs {factor} {min(absent)}, at which condition {condition} is not tested. "
                    "Change the contrast or the tests."
                )
    for factor in of_answers:
        if factor not in (*within, "moment") and len(tests.levels(factor)) > 1:
            return f"needs answers at each level of {factor} with each level of the other factors."
    return ""


def _factor_of(levels: Sequence[str], protocol: "Protocol", known: Selection, place: Place) -> str:
    """Return the one factor that has all these levels, preferring one between participants.

    Refuses levels that are unknown, or that fit no factor or several.
    """
    every_level = [level for factor_levels in known.values() for level in factor_levels]
    wanted = {_as_spelled(level, every_level, place).casefold() for level in levels}
    factors = [name for name in known if wanted <= set(map(str.casefold, known[name]))]
    factors = [name for name in factors if name in protocol.factors] or factors
    if len(factors) != 1:
        example = f"levels = {{ {(factors or list(known))[-1]} = [...] }}"
        raise InputError(f"levels should be of one factor. Name it, as in {example}.", *place)
    return factors[0]


def _as_spelled(level: str, levels: Sequence[str], place: Place) -> str:
    """Return the one of the `levels` that equals this one but for its case, or refuse it."""
    alike = [known for known in levels if known.casefold() == level.casefold()]
    if not alike:
        raise unknown("level", level, levels, place)
    return level if level in alike else alike[0]


def _place(planned: PlannedContrast, protocol: "Protocol", key: str) -> Place:
    """Return where one key of a contrast stands in the protocol's file."""
    return "contrasts", protocol.contrasts.index(planned), key
