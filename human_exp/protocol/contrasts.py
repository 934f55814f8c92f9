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
    """Return the levels that a contrast names, by factor and spelled as in `known`."""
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
        named[factor] = tuple(_spelled(level, known[factor], place) for level in levels)
    return named


def checked_contrast(
    planned: PlannedContrast,
    named: Selection,
    protocol: "Protocol",
    outcomes: Sequence[tuple[OutcomeVariable, ScoredTests]],
    within: Selection,
) -> Contrast:
    """Return the contrast with its outcome, or refuse it if the design lacks one of its means.

    Unless it names an outcome, it takes the first right answers that have all its means.
    """
    levels = {"moment": tuple(map(str, reversed(planned.moments)))} if planned.moments else {}
    levels |= named
    candidates = _candidates(planned, protocol, outcomes)
    fitting = [own for own in candidates if not _lacking(levels, own[1], protocol, within)]
    outcome, tests = (fitting or candidates)[0]
    if problem := _lacking(levels, tests, protocol, within):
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
        levels={factor: own for factor, own in levels.items() if factor not in fixed},
        expect=planned.expect,
        size=planned.size,
        sd=planned.sd,
    )


def _candidates(
    planned: PlannedContrast,
    protocol: "Protocol",
    outcomes: Sequence[tuple[OutcomeVariable, ScoredTests]],
) -> list[tuple[OutcomeVariable, ScoredTests]]:
    names = [outcome.name for outcome, _ in outcomes]
    if planned.outcome and planned.outcome not in names:
        raise unknown("outcome", planned.outcome, names, _place(planned, protocol, "outcome"))
    if planned.outcome:
        return [outcomes[names.index(planned.outcome)]]
    right = [(outcome, tests) for outcome, tests in outcomes if outcome.kind == "binary"]
    of_parts = [(outcome, tests) for outcome, tests in right if not tests.material]
    return right[:1] if planned.moments or not of_parts else of_parts  # old recall is the first


def _lacking(levels: Selection, tests: ScoredTests, protocol: "Protocol", within: Selection) -> str:
    """Say which of a contrast's means these tests do not give, if any."""
    if tests.material and "moment" not in levels:
        return "needs moments, such as moments = [1, 5]."
    between = [set(own) for factor, own in levels.items() if factor in protocol.factors]
    of_answers = {factor: own for factor, own in levels.items() if factor not in protocol.factors}
    for condition in protocol.conditions:
        if not all(own & set(condition.split("+")) for own in between):
            continue
        cells = protocol.cells_of(condition)
        answers = [answer for cell in cells for answer in tests.answers[cell]]
        if not answers and between:
            return (
                f"needs a test that condition {condition} does not take. Give the tests of all "
                "conditions one name."
            )
        for factor, own in of_answers.items():
            absent = set(own) - {answer.get(factor) for answer in answers}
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
    """Return the one factor that has all these levels. Those between participants come first."""
    every_level = [level for own in known.values() for level in own]
    wanted = {_spelled(level, every_level, place).casefold() for level in levels}
    factors = [name for name in known if wanted <= set(map(str.casefold, known[name]))]
    factors = [name for name in factors if name in protocol.factors] or factors
    if len(factors) != 1:
        example = f"levels = {{ {(factors or list(known))[-1]} = [...] }}"
        raise InputError(f"levels should be of one factor. Name it, as in {example}.", *place)
    return factors[0]


def _spelled(level: str, levels: Sequence[str], place: Place) -> str:
    alike = [known for known in levels if known.casefold() == level.casefold()]
    if not alike:
        raise unknown("level", level, levels, place)
    return level if level in alike else alike[0]


def _place(planned: PlannedContrast, protocol: "Protocol", key: str) -> Place:
    return "contrasts", protocol.contrasts.index(planned), key
