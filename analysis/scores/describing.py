"""Applying a user's choices to any dataset: which rows, outcomes, factors and contrasts."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from analysis.scores.cells import TrialLevels, natural_order
from analysis.scores.choices import Choices
from analysis.scores.dataset import Dataset
from engine.errors import InputError, unknown
from engine.files.account import some_of
from engine.files.tables import number
from human_exp.protocol.description import Contrast, Description, Factor, OutcomeVariable

_EXPECTATIONS: dict[str, Literal["lower", "higher"]] = {"<0": "lower", ">0": "higher"}


def with_choices(
    dataset: Dataset, choices: Choices, chosen_already: Collection[str] = ()
) -> Dataset:
    """Return a dataset with the user's rows, outcomes, factors, contrasts, chance and labels.

    What they do not choose stays as it is. Choosing outcomes or factors makes it a plain `Dataset`.
    `chosen_already` are the columns of `where` whose rows were chosen as the table was read.
    Refuses an unknown name or level, and a --where that leaves no row.
    """
    if choices == Choices():
        return dataset
    dataset = replace(dataset, choices=choices)
    rows, order = {}, {}
    for name, wanted in choices.where.items():
        column = _column(dataset, name)
        levels = list(dataset.columns[column].categories)
        if name not in chosen_already:
            rows[column] = matching(levels, wanted, name)
        named = (_find(part, levels) for part in ",".join(wanted).split(","))
        order[column] = tuple(dict.fromkeys(filter(None, named)))
    if rows:
        dataset = replace(dataset, trials=dataset.trials[dataset.columns.select(rows)])
        if dataset.trials.empty:
            raise InputError(f"No row of {dataset.name} is chosen by every --where. Widen one.")
    description = dataset.description
    if choices.outcome or choices.has_factors:
        description = _with_variables(dataset, choices, order)
        # What is particular to a kind of experiment holds only with its own variables.
        dataset = Dataset(**dataset.common_fields())
    if choices.contrasts:
        planned = [contrast for contrast in description.contrasts if contrast.expect]
        given: list[Contrast] = []
        for text in choices.contrasts:
            given += _parse_contrast(text, dataset, description)
        description = description.model_copy(update={"contrasts": (*planned, *given)})
    if choices.chance is not None:
        description = _with_chance(description, choices.chance)
    for name, label in choices.labels.items():
        description = _with_label(dataset, description, name, label)
    return replace(dataset, description=description)


def matching(levels: Sequence[str], wanted: Sequence[str], column: str) -> tuple[str, ...]:
    """Return the levels that a user names: "A,B", the numbers "1..8", or all but some, "!A,B".

    Refuses a level that is not among `levels`. `column` is named in that message.
    """
    chosen: list[str] = []
    refused: set[str] = set()
    for text in wanted:
        if text.startswith("!") and not _find(text, levels):
            refused.update(_listed_levels(levels, text[1:], column))
        else:
            chosen += _listed_levels(levels, text, column)
    only_refuses = refused and all(text.startswith("!") for text in wanted)
    kept = levels if only_refuses else dict.fromkeys(chosen)
    return tuple(level for level in kept if level not in refused)


def _listed_levels(levels: Sequence[str], text: str, column: str) -> Iterator[str]:
    """Yield the levels that a text such as "A,B" or "1..8" names. Refuses an unknown one."""
    for part in [text] if _find(text, levels) else text.split(","):
        start, dots, end = part.partition("..")
        low, high = number(start) if start else -np.inf, number(end) if end else np.inf
        if level := _find(part, levels):
            yield level
        elif dots and low is not None and high is not None:
            values = np.array([*map(number, levels)], float)
            yield from natural_order(
                [*np.array(levels, object)[(values >= low) & (values <= high)]]
            )
        else:
            known = some_of(natural_order(levels))
            raise InputError(f"No row has {column} {part.strip()!r}. It has {known}.")


def outcome_in(trials: pd.DataFrame, column: str) -> OutcomeVariable:
    """Describe a column of numbers as an outcome: binary if it has only 0 and 1, or else a number.

    A number gets the limits 0 and 1 if it keeps within them and reaches one. Refuses a column that
    is text or empty.
    """
    if not pd.api.types.is_numeric_dtype(trials[column]):
        raise InputError(f"{column} is text, so it has no mean. Choose another --outcome.")
    values = trials[column].dropna().to_numpy(float)
    if not len(values):
        raise InputError(f"{column} is empty in all the rows that are chosen.")
    is_at_an_end = np.isin(values, (0, 1))
    if is_at_an_end.all():
        return OutcomeVariable(name=column, column=column, kind="binary")
    is_share = is_at_an_end.any() and values.min() >= 0 and values.max() <= 1
    limits = (0, 1) if is_share else None
    return OutcomeVariable(name=column, column=column, kind="number", limits=limits)


def factor_in(columns: TrialLevels, column: str) -> Factor:
    """Describe a column as a factor, named without any prefix "factor_".

    Its levels are in natural order. But text levels that vary within participants, and that
    everyone meets in one order, keep that order.
    """
    levels = list(columns[column].categories)
    firsts = _levels_by_person(columns, column)
    is_ordered = firsts.groupby("person")["level"].diff().dropna().gt(0).all()
    is_numeric = all(number(level) is not None for level in levels)
    keeps_order = is_ordered and not is_numeric and not firsts.person.is_unique
    return Factor(
        name=column.removeprefix("factor_").replace(":", " "),  # a colon joins an interaction
        column=column,
        levels=tuple(levels if keeps_order else natural_order(levels)),
    )


def is_between(columns: TrialLevels, column: str) -> bool:
    """Return whether no participant has two levels of this column."""
    return bool(_levels_by_person(columns, column).person.is_unique)


def _levels_by_person(columns: TrialLevels, column: str) -> pd.DataFrame:
    """Return a row for each participant and each level of a column that they have, as codes.

    The rows are in the order in which those levels first occur.
    """
    codes = pd.DataFrame({"person": columns["participant"].codes, "level": columns[column].codes})
    return codes[codes.level >= 0].drop_duplicates().astype(int)


def _find(text: str, names: Collection[str]) -> str | None:
    """Return the name that the text means, allowing another case or 1.0 for 1, or else None."""
    text = text.strip()
    if text in names:
        return text
    spelled = re.sub(r"^(-?\d+)\.0+$", r"\1", text).casefold()
    return next((name for name in names if name.casefold() == spelled), None)


def _column(dataset: Dataset, name: str) -> str:
    """Return the heading of the column that a user means by a factor's or a column's name.

    Case is ignored, and an unknown name is refused.
    """
    known = {column: column for column in dataset.trials}
    known |= {factor.name: factor.column for factor in dataset.description.factors.values()}
    if found := _find(name, known):
        return known[found]
    raise unknown("column", name, known)


def _with_variables(
    dataset: Dataset, choices: Choices, order: dict[str, tuple[str, ...]]
) -> Description:
    """Return the description with the outcomes and factors that the user chose.

    `order` has, for some columns, the order in which to show their levels. Refuses a column with
    two roles, and two factors of one name. Choosing factors drops all the contrasts, and choosing
    outcomes drops those of the others.
    """
    base = dataset.description
    outcomes = tuple(_chosen_outcome(dataset, name) for name in dict.fromkeys(choices.outcome))
    between, within = base.between, base.within
    if choices.has_factors:
        between, within = (
            tuple(_chosen_factor(dataset, name, order, side) for name in dict.fromkeys(names))
            for side, names in (("between", choices.between), ("within", choices.within))
        )
    columns = [factor.column for factor in between + within]
    columns += dict.fromkeys(outcome.column for outcome in outcomes or base.outcomes)
    if twice := [column for column in columns if columns.count(column) > 1]:
        raise InputError(f"{twice[0]} is given two roles. Keep one.")
    names = [factor.name for factor in between + within]
    if alike := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two factors would both be called {alike[0]}. Rename one's column.")
    description = Description(
        outcomes=outcomes or base.outcomes, between=between, within=within, where=base.where
    )
    if choices.has_factors:  # the contrasts were planned for the other factors
        return description
    analysed = {outcome.name for outcome in description.outcomes}
    kept = tuple(contrast for contrast in base.contrasts if contrast.outcome in analysed)
    return description.model_copy(update={"contrasts": kept})


def _chosen_outcome(dataset: Dataset, name: str) -> OutcomeVariable:
    """Return the described outcome of this name, or else describe the column of this name.

    Refuses an unknown name, and a column that is text or empty.
    """
    described = {outcome.name: outcome for outcome in dataset.description.outcomes}
    if found := _find(name, described):
        return described[found]
    return outcome_in(dataset.trials, _column(dataset, name))


def _chosen_factor(
    dataset: Dataset, name: str, order: dict[str, tuple[str, ...]], side: str
) -> Factor:
    """Return the factor of a column that the user gave as "between" or "within" participants.

    It is never mere counterbalancing, and its levels follow `order` if that lists them all. Refuses
    a column that is unknown or empty, or that the data shows to be of the other kind.
    """
    column, columns = _column(dataset, name), dataset.columns
    levels, firsts = columns[column].categories, _levels_by_person(columns, column)
    if not len(levels):
        raise InputError(f"{name} is empty in all the rows that are chosen.")
    if side == "between" and not firsts.person.is_unique:
        person = firsts.person[firsts.person.duplicated()].iloc[0]
        who = columns["participant"].categories[person]
        theirs = some_of(list(levels[firsts.level[firsts.person == person]]))
        raise InputError(
            f"Participant {who} has {name} {theirs}, so it is not between participants. Give it "
            "to --within, or give each person an ID of their own."
        )
    if side == "within" and firsts.person.is_unique and len(levels) > 1:
        raise InputError(
            f"No participant has two levels of {name}, so it is not within participants. Give it "
            "to --between."
        )
    factors = dataset.description.factors.values()
    described = (factor for factor in factors if factor.column == column)
    factor = next(described, None) or factor_in(columns, column)
    named = order.get(column, ())  # the order in which --where lists them
    levels_in_order = named if len(named) == len(levels) else factor.levels
    # A factor that the user asks for is one to compare.
    changes = {"counterbalancing": False, "levels": levels_in_order}
    return factor.model_copy(update=changes)


def _named_factor(description: Description, name: str) -> Factor:
    """Return the description's factor that a user names, or refuse the name."""
    if found := _find(name, description.factors):
        return description.factors[found]
    raise unknown("factor", name, description.factors)


def _named_levels(dataset: Dataset, factor: Factor, text: str) -> tuple[str, ...]:
    """Return the levels of a factor that a text such as "A,B" names. Refuses an unknown one."""
    return matching(list(dataset.columns[factor.column].categories), [text], factor.name)


def _parse_contrast(text: str, dataset: Dataset, description: Description) -> Iterator[Contrast]:
    """Read a text such as "a=1,2:b=x>0", and yield that contrast for each outcome.

    This one is level 1 less level 2 of a, at level x of b, and is predicted to be positive. Refuses
    malformed text, unknown names, a prediction for data that has a protocol, and a factor that only
    counterbalances.
    """
    name = re.sub(r"\s*[<>]\s*0\s*$", "", text)
    expect = _EXPECTATIONS.get("".join(text[len(name) :].split()))
    if expect and dataset.protocol:
        raise InputError(f"A study's predictions are those of its protocol. Give {name!r} alone.")
    levels, parts = {}, re.split(r":(?=[^:]*=)", name)
    for part in parts:
        factor, _, given = part.partition("=")
        if given:
            found = _named_factor(description, factor)
            levels[found.name] = _named_levels(dataset, found, given)
    if len(levels) < len(parts) or max(map(len, levels.values())) != 2:
        raise InputError(
            f"--contrast takes FACTOR=A,B for A less B, and then perhaps :OTHER=C or :OTHER=C,D, "
            f"not {text!r}."
        )
    if balancing := [
        factor_name for factor_name in levels if description.factors[factor_name].counterbalancing
    ]:
        raise InputError(
            f"{balancing[0]} only counterbalances. To compare it, give it to --between."
        )
    for outcome in description.outcomes:
        title = f"{outcome.name}: {name}" if len(description.outcomes) > 1 else name
        yield Contrast(name=title, outcome=outcome.name, levels=levels, expect=expect)


def _with_chance(description: Description, chance: float) -> Description:
    """Return the description with a chance level for its first outcome and for all shares.

    Refuses a level that is not a number or, for a share, not a proportion.
    """
    if not np.isfinite(chance):
        raise InputError("--chance takes a number.")
    if not 0 <= chance <= 1 and any(outcome.is_share for outcome in description.outcomes):
        raise InputError(f"--chance is a proportion, not {chance:g}. Write 50% as 0.5.")
    first, *others = description.outcomes
    outcomes = [
        outcome.model_copy(update={"chance": chance})
        if outcome is first or outcome.is_share
        else outcome
        for outcome in (first, *others)
    ]
    return description.model_copy(update={"outcomes": tuple(outcomes)})


def _with_label(dataset: Dataset, description: Description, name: str, label: str) -> Description:
    """Return the description with a label for an outcome, a factor, or a level as in "cue:2".

    Refuses an unknown outcome or factor.
    """
    variables: dict[str, Any] = {outcome.name: outcome for outcome in description.outcomes}
    variables |= description.factors
    if found := _find(name, variables):
        target, changes = variables[found], dict[str, Any](label=label, noun="")
    elif ":" in name:
        factor, _, level = name.partition(":")
        target = _named_factor(description, factor)
        labels = dict.fromkeys(_named_levels(dataset, target, level)[:1], label)
        changes = {"level_labels": target.level_labels | labels}
    else:
        raise unknown("outcome or factor", name, variables)
    changes = {key: value for key, value in changes.items() if hasattr(target, key)}
    return description.model_copy(
        update={
            kind: tuple(
                variable.model_copy(update=changes) if variable is target else variable
                for variable in getattr(description, kind)
            )
            for kind in ("outcomes", "between", "within")
        }
    )
