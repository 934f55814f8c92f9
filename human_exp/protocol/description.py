"""The description of an analysis: how to read a table of trials as an experiment.

It is plain data. A protocol supplies one through `describe`, a user states one for a table, and the
analysis does not know which it was. Levels are always text: 5 in a column is the level "5".
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict

from engine.errors import InputError, Place, unknown
from engine.words import listed
from human_exp.protocol.items import column_name
from human_exp.protocol.outcomes import (
    ScoredTests,
    candidate_factors,
    factor_name,
    scored_tests,
    within_factors,
)
from human_exp.protocol.parts import PlannedContrast
from human_exp.trials.kind import Scale

if TYPE_CHECKING:
    from human_exp.protocol.protocol import Protocol

Selection = dict[str, tuple[str, ...]]  # some values of each column, or levels of each factor


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Factor(_Record):
    """A column of the trials whose levels are compared.

    Attributes
    ----------
    name : str
        As it appears in effects and contrasts.
    column : str
        In the table of trials.
    levels : tuple of str
        In the order in which to show them. If empty, they are taken from the data.
    label : str
        For axes and sentences. By default the name.
    unit : str
        What its levels count, if they are numbers.
    noun : str
        The word before a level in a sentence, as in "list 2". By default the label.
    level_labels : dict
        Words to show in place of some levels.
    counterbalancing : bool
        Whether it only balances the materials, as an order of tests does. Such a factor is in the
        ANOVA, but means and figures average over it, and its levels share one variance.
    """

    name: str
    column: str
    levels: tuple[str, ...] = ()
    label: str = ""
    unit: str = ""
    noun: str = ""
    level_labels: dict[str, str] = {}
    counterbalancing: bool = False

    @property
    def title(self) -> str:
        return self.label or self.name

    def show(self, level: str) -> str:
        """Return a level as it stands under the factor's title, on an axis or in a table."""
        return self.level_labels.get(level, level)

    def mention(self, level: str) -> str:
        """Return a level as it stands in a sentence."""
        return self.level_labels.get(level, f"{self.noun or self.title} {level}")


class OutcomeVariable(_Record):
    """What is measured. A participant's score in a cell is the mean of their rows there.

    Attributes
    ----------
    name : str
        Its key in statistics.json, and its column in scores.csv.
    column : str
        In the table of trials. An empty cell is a missing answer.
    kind : "binary", "proportion" or "number"
        Right or wrong, a score from 0 to 1, or any other number, such as a latency or a rating.
        The first two are shown in per cent, and the first also gets the test on single answers.
    where : dict
        Only rows with one of these values in each of these columns count.
    label : str
        A noun phrase for axes and sentences. By default the name.
    unit : str
        Of a number, such as "s".
    limits : (float, float), optional
        The lowest and highest number possible, such as the ends of a rating scale.
    chance : float, optional
        The score that guessing gives.
    figure : str
        The name of its figure, which outcomes may share. By default its own name.
    """

    name: str
    column: str
    kind: Literal["binary", "proportion", "number"]
    where: Selection = {}
    label: str = ""
    unit: str = ""
    limits: tuple[float, float] | None = None
    chance: float | None = None
    figure: str = ""

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def is_share(self) -> bool:
        return self.kind != "number"


class Contrast(_Record):
    """One comparison of an outcome's means.

    Attributes
    ----------
    name, outcome : str
    levels : dict
        For some factors, two levels (the first less the second) or one (at that level only). Other
        factors are averaged over. So one pair is a main effect, a pair and a single level a simple
        effect, and two pairs an interaction.
    expect : "lower", "higher" or None
        Whether it was predicted to be below or above zero. None makes it exploratory.
    size, sd : float, optional
        To plan power: its true size, and the SD of one participant's difference or score.
    """

    name: str
    outcome: str
    levels: Selection
    expect: Literal["lower", "higher"] | None = None
    size: float | None = None
    sd: float | None = None

    @property
    def terms(self) -> list[tuple[int, dict[str, str]]]:
        """The means that it adds and subtracts: each one's sign, and its level of each factor."""
        signed = [zip(levels, (1, -1), strict=False) for levels in self.levels.values()]
        return [
            (
                prod(sign for _, sign in term),
                {factor: level for factor, (level, _) in zip(self.levels, term, strict=True)},
            )
            for term in product(*signed)
        ]


class Description(_Record):
    """The outcomes, the factors between and within participants, and the contrasts.

    Only the rows that `where` selects count for any outcome. A factor that has one level or none
    in an outcome's rows plays no part in that outcome's analysis.
    """

    outcomes: tuple[OutcomeVariable, ...]
    between: tuple[Factor, ...] = ()
    within: tuple[Factor, ...] = ()
    where: Selection = {}
    contrasts: tuple[Contrast, ...] = ()

    @property
    def factors(self) -> dict[str, Factor]:
        """By name, with those between participants first."""
        return {factor.name: factor for factor in self.between + self.within}

    def outcome(self, name: str) -> OutcomeVariable:
        return next(outcome for outcome in self.outcomes if outcome.name == name)


def describe(protocol: "Protocol") -> Description:
    """Return the analysis that a protocol plans.

    Its outcomes are the right answers and the ratings in its tests, and their latency if a contrast
    names that. Refuses a contrast of means that the design does not have.
    """
    scored, arms = scored_tests(protocol), protocol.arms.values()
    known = candidate_factors(protocol, scored)
    known |= {name: tuple(levels) for name, levels in protocol.factors.items()}
    places = [("contrasts", index) for index in range(len(protocol.contrasts))]
    named = [
        _named_levels(*own, protocol, known) for own in zip(protocol.contrasts, places, strict=True)
    ]
    within = within_factors(protocol, scored, {factor for levels in named for factor in levels})
    frame = describe_recall(
        materials=[tests.material for tests in scored if tests.material],
        between=[
            Factor(name=name, column=factor_column(name), levels=tuple(levels))
            for name, levels in protocol.factors.items()
        ],
        moments=map(str, sorted({moment for arm in arms for moment in arm.moments})),
        tested_once=all(arm.tested_once for arm in arms),
    )
    outcomes = {
        outcome.name: (outcome, tests)
        for tests in scored
        for outcome in _outcomes(tests, frame, within, protocol)
    }
    contrasts = [
        _contrast(planned, levels, place, protocol, outcomes, within)
        for planned, levels, place in zip(protocol.contrasts, named, places, strict=True)
    ]
    between = list(frame.between)
    if protocol.rotation:
        label = "rotation" if not protocol.orders(protocol.conditions[0]) else "order and rotation"
        between = [
            f.model_copy(update={"label": label}) if f.name == "group" else f for f in between
        ]
    of_items = (
        Factor(name=name, column=_within_column(name), levels=levels)
        for name, levels in within.items()
    )
    return Description(
        outcomes=tuple(outcome for outcome, _ in outcomes.values()),
        between=tuple(between),
        within=(*(frame.within if protocol.has_moments else ()), *of_items),
        contrasts=tuple(contrasts),
    )


def describe_recall(
    materials: Iterable[str],
    between: Iterable[Factor],
    moments: Iterable[str],
    tested_once: bool,
    contrasts: Iterable[Contrast] = (),
) -> Description:
    """The paper's kind of experiment: recall of each material, at moments during new learning."""
    levels = tuple(moments)
    moment = Factor(
        name="moment",
        column="moment",
        levels=levels,
        label="moment of test",
        unit="presentations of the new material",
        noun="presentation",
    )
    group = Factor(name="group", column="group", label="test order", counterbalancing=True)
    outcomes = [
        OutcomeVariable(
            name=f"{material}_recall",
            column="correct",
            kind="binary",
            where={"task": ("recall", "score"), "material": (material,), "moment": levels},
            label=f"recall of the {material} material",
            figure="recall",
        )
        for material in materials
    ]
    return Description(
        outcomes=tuple(outcomes),
        between=(*between, group, moment) if tested_once else (*between, group),
        within=() if tested_once else (moment,),
        contrasts=tuple(contrasts),
    )


def planned_levels(protocol: "Protocol") -> list[Selection]:
    """For each cell that participants are allocated to, the levels of the factors that they get.

    They get every level of a factor within participants that is not listed.
    """
    planned = []
    for cell in protocol.cells:
        own = zip(protocol.factors, cell.condition.split("+"), strict=False)
        levels: Selection = {factor: (level,) for factor, level in own}
        levels["group"] = (str(cell.group),)
        if protocol.has_moments:
            levels["moment"] = tuple(map(str, protocol.schedule(cell)))
        planned.append(levels)
    return planned


def factor_column(factor: str) -> str:
    """The column of a protocol's factor. The prefix keeps it apart from the fixed columns."""
    return f"factor_{factor}"


def _within_column(factor: str) -> str:
    return factor if factor in ("test", "material") else factor_column(factor)


def _outcomes(
    tests: ScoredTests, frame: Description, within: Selection, protocol: "Protocol"
) -> Iterator[OutcomeVariable]:
    """Yield the right answers of some tests, their ratings, and their latency if it is named."""
    questions = [kind for trials in tests.trials for kind in trials if kind.asks]
    if tests.material:
        right = frame.outcome(f"{tests.material}_recall")
        where, subject = dict(right.where), f" of the {tests.material} material"
    else:
        subject = f" in the test {listed(tests.tests)}" if tests.prefix else ""
        name, where = f"{tests.prefix}correct", {"test": tests.tests}
        right = OutcomeVariable(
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
    yield right.model_copy(update={"where": where, "chance": chance})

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


def _shared_scales(tests: ScoredTests) -> dict[Scale, tuple[str, ...]]:
    """Return the ratings that all these tests have, each with the kinds of trial it follows."""
    followed: dict[Scale, list[str]] = {}
    for trials in tests.trials:
        task = ""
        for kind in trials:
            task = task if kind.follows else kind.kind
            if scale := kind.scale():
                followed.setdefault(scale, []).append(task)
    shared = {scale: tasks for scale, tasks in followed.items() if len(tasks) == len(tests.trials)}
    return {scale: tuple(dict.fromkeys(tasks)) for scale, tasks in shared.items()}


def _named_levels(
    planned: PlannedContrast, place: Place, protocol: "Protocol", known: Selection
) -> Selection:
    """Return the levels that a contrast names, by factor, as the data spells them."""
    place = (*place, "levels")
    if isinstance(planned.levels, dict):
        given = planned.levels
    elif not planned.levels:
        return {}
    else:
        every_level = [level for levels in known.values() for level in levels]
        wanted = {_spelled(level, every_level, place).casefold() for level in planned.levels}
        factors = [name for name in known if wanted <= set(map(str.casefold, known[name]))]
        factors = [name for name in factors if name in protocol.factors] or factors
        if len(factors) != 1:
            example = f"levels = {{ {(factors or list(known))[-1]} = [...] }}"
            raise InputError(f"levels should be of one factor. Name it, as in {example}.", *place)
        given = {factors[0]: planned.levels}
    named = {}
    for name, levels in given.items():
        factor = name if name in known else factor_name(column_name(name), protocol)
        if factor not in known:
            raise unknown("factor", name, known, place)
        named[factor] = tuple(_spelled(level, known[factor], place) for level in levels)
    return named


def _spelled(level: str, levels: Sequence[str], place: Place) -> str:
    alike = [known for known in levels if known.casefold() == level.casefold()]
    if not alike:
        raise unknown("level", level, levels, place)
    return alike[0]


def _contrast(
    planned: PlannedContrast,
    named: Selection,
    place: Place,
    protocol: "Protocol",
    outcomes: dict[str, tuple[OutcomeVariable, ScoredTests]],
    within: Selection,
) -> Contrast:
    if planned.outcome and planned.outcome not in outcomes:
        raise unknown("outcome", planned.outcome, outcomes, (*place, "outcome"))
    levels = {"moment": tuple(map(str, reversed(planned.moments)))} if planned.moments else {}
    levels |= named
    names = (
        [planned.outcome]
        if planned.outcome
        else [name for name, (outcome, _) in outcomes.items() if outcome.kind == "binary"]
    )
    names.sort(key=lambda name: bool(outcomes[name][1].material) != bool(planned.moments))
    problems = {name: _lacking(levels, outcomes[name][1], protocol, within) for name in names}
    name = names[0] if planned.moments else next((n for n in names if not problems[n]), names[0])
    outcome, tests = outcomes[name]
    if problems[name]:
        key = "moments" if "moment" in problems[name] else "levels"
        raise InputError(f"the contrast {planned.name} {problems[name]}", *place, key)
    if outcome.is_share and max(planned.size or 0, planned.sd or 0) > 1:
        raise InputError("size and sd should be proportions, at most 1.", *place, "size")
    is_fixed = {
        factor: factor not in (*protocol.factors, "moment") and len(tests.levels(factor)) == 1
        for factor in levels
    }
    return Contrast(
        name=planned.name,
        outcome=name,
        levels={factor: own for factor, own in levels.items() if not is_fixed[factor]},
        expect=planned.expect,
        size=planned.size,
        sd=planned.sd,
    )


def _lacking(levels: Selection, tests: ScoredTests, protocol: "Protocol", within: Selection) -> str:
    """Say which of a contrast's means these tests do not give, if any."""
    if tests.material and "moment" not in levels:
        return "needs moments, such as moments = [1, 5]."
    between = [own for factor, own in levels.items() if factor in protocol.factors]
    for condition in protocol.conditions:
        if not all(set(own) & set(condition.split("+")) for own in between):
            continue
        answers = [
            answer for cell in protocol.cells_of(condition) for answer in tests.answers[cell]
        ]
        for factor, own in levels.items():
            if factor in protocol.factors and not answers:
                return (
                    f"needs a test that condition {condition} does not take. Give the tests of "
                    "all conditions one name."
                )
            found = {answer.get(factor) for answer in answers}
            if (
                factor not in protocol.factors
                and (answers or tests.material)
                and (absent := set(own) - found)
            ):
                return (
                    f"needs {factor} {min(absent)}, at which condition {condition} is not tested. "
                    "Change the contrast or the tests."
                )
    for factor in levels.keys() - {*protocol.factors, *within, "moment"}:
        if len(tests.levels(factor)) > 1:
            return f"needs answers at each level of {factor} with each level of the other factors."
    return ""
