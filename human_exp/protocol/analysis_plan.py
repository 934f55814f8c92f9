"""The analysis that a protocol plans: its outcomes, its factors and its contrasts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from engine.words import listed
from human_exp.protocol.contrasts import checked_contrast, named_levels
from human_exp.protocol.description import (
    Description,
    Factor,
    OutcomeVariable,
    Selection,
    describe_recall,
    factor_column,
)
from human_exp.protocol.outcomes import ScoredTests, candidate_factors, scored_tests, within_factors
from human_exp.trials.kind import RatingScale

if TYPE_CHECKING:
    from human_exp.protocol.protocol import Protocol


def describe(protocol: "Protocol") -> Description:
    """Return the outcomes, factors and contrasts of the analysis that a protocol plans.

    The outcomes are the right answers and the ratings in its tests, and their latency if a contrast
    names that. Refuses a contrast of means that the design does not have.
    """
    scored, arms = scored_tests(protocol), protocol.arms.values()
    between = {name: tuple(levels) for name, levels in protocol.factors.items()}
    known = candidate_factors(protocol, scored) | between
    named = [named_levels(planned, protocol, known) for planned in protocol.contrasts]
    within = within_factors(protocol, scored, {factor for levels in named for factor in levels})
    at_moments = describe_recall(
        materials=[tests.material for tests in scored if tests.material],
        between=[
            Factor(name=name, column=factor_column(name), levels=levels)
            for name, levels in between.items()
        ],
        moments=map(str, sorted({moment for arm in arms for moment in arm.moments})),
        tested_once=all(arm.tested_once for arm in arms),
    )
    outcomes = [
        (outcome, tests)
        for tests in scored
        for outcome in _outcomes(tests, at_moments, within, protocol)
    ]
    of_items = (
        Factor(name=name, column=_within_column(name), levels=levels)
        for name, levels in within.items()
    )
    return Description(
        outcomes=tuple(outcome for outcome, _ in outcomes),
        between=tuple(_with_rotation_label(factor, protocol) for factor in at_moments.between),
        within=(*(at_moments.within if protocol.has_moments else ()), *of_items),
        contrasts=tuple(
            checked_contrast(planned, levels, protocol, outcomes, within)
            for planned, levels in zip(protocol.contrasts, named, strict=True)
        ),
    )


def planned_levels(protocol: "Protocol") -> list[Selection]:
    """Return, for each cell of the allocation, the levels of the factors that its people get.

    Each dict has the factors between participants, "group" and any "moment". Its people get every
    level of any other factor.
    """
    planned = []
    for cell in protocol.cells:
        of_condition = zip(protocol.factors, cell.condition.split("+"), strict=False)
        levels: Selection = {factor: (level,) for factor, level in of_condition}
        levels["group"] = (str(cell.group),)
        if protocol.has_moments:
            levels["moment"] = tuple(map(str, protocol.schedule(cell)))
        planned.append(levels)
    return planned


def _with_rotation_label(factor: Factor, protocol: "Protocol") -> Factor:
    """Return the factor, relabelled if it is the group and the groups rotate the lists."""
    if factor.name != "group" or not protocol.rotation:
        return factor
    has_orders = max(cell.group for cell in protocol.cells) > protocol.rotations
    return factor.model_copy(update={"label": "order and rotation" if has_orders else "rotation"})


def _within_column(factor: str) -> str:
    """Return the column of the table of trials that holds a factor within participants."""
    return factor if factor in ("test", "material") else factor_column(factor)


def _outcomes(
    tests: ScoredTests, at_moments: Description, within: Selection, protocol: "Protocol"
) -> Iterator[OutcomeVariable]:
    """Yield the outcomes of some tests: accuracy, ratings, and latency if a contrast names it.

    Each selects its rows of the table of trials. `at_moments` has the outcomes of tests at moments,
    and `within` the levels of the factors within participants.
    """
    questions = [kind for trials in tests.trials for kind in trials if kind.asks]
    if tests.material:
        accuracy = at_moments.outcome(f"{tests.material}_recall")
        where, subject = dict(accuracy.where), f" of the {tests.material} material"
    else:
        subject = f" in the test {listed(tests.tests)}" if tests.prefix else ""
        name, where = f"{tests.prefix}correct", {"test": tests.tests}
        accuracy = OutcomeVariable(
            name=name, column="correct", kind="binary", label=f"accuracy{subject}"
        )
    tasks = tuple(dict.fromkeys(kind.kind for kind in questions))
    if tasks != ("recall",) or not tests.material:
        where["task"] = tasks
    for factor, levels in within.items():
        if len(tests.levels(factor)) > 1 and "" in tests.levels(factor):  # as fillers have none
            where[_within_column(factor)] = levels
    chances = {kind.chance() for kind in questions}
    chance = chances.pop() if len(chances) == 1 else None
    yield accuracy.model_copy(update={"where": where, "chance": chance})

    for scale, followed in _shared_scales(tests).items():
        yield OutcomeVariable(
            name=tests.prefix + scale.column,
            column=scale.column,
            kind="number",
            where=where | {"task": followed},
            label=scale.column.replace("_", " ") + subject,
            limits=(scale.lowest, scale.highest),
        )
    name = f"{tests.prefix}latency"
    if any(contrast.outcome == name for contrast in protocol.contrasts):
        label = f"time to the first key{subject}"
        yield OutcomeVariable(
            name=name, column="first_key", kind="number", where=where, label=label, unit="s"
        )


def _shared_scales(tests: ScoredTests) -> dict[RatingScale, tuple[str, ...]]:
    """Return the ratings that all these tests have, each with the kinds of trial it follows."""
    followed: dict[RatingScale, list[str]] = {}
    for trials in tests.trials:
        task = ""
        for kind in trials:
            if not kind.follows:
                task = kind.kind
            if scale := kind.scale():
                followed.setdefault(scale, []).append(task)
    shared = {scale: tasks for scale, tasks in followed.items() if len(tasks) == len(tests.trials)}
    return {scale: tuple(dict.fromkeys(tasks)) for scale, tasks in shared.items()}
