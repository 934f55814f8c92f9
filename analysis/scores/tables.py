"""Any table as trials: long or wide, a user's own or one that an analysis or an export wrote."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.scores.choices import Choices
from analysis.scores.dataset import Dataset
from analysis.scores.describing import matching, outcome_in
from analysis.scores.standing import LEFT_OUT, follow_status, synthetic_and_pilot
from analysis.scores.usual import usual_columns, usual_description
from analysis.scores.wide import lengthened, numbered_headings
from engine.errors import InputError
from engine.files.account import Account, some_of
from engine.files.input_table import Column, InputTable, map_distinct
from engine.files.options import IGNORE, as_list, combined
from engine.files.reader import table_from
from engine.files.roles import PARTICIPANT, Role, assign_roles, plain
from engine.files.sheets import Sheet
from engine.files.tables import as_written, number
from engine.words import counted
from human_exp.protocol.description import Description, OutcomeVariable

VARIABLE_ROLES = [
    replace(PARTICIPANT, required=True),
    Role("outcome", many=True, numeric=True),
    Role("between", many=True),
    Role("within", many=True),
    Role("levels", many=True, numeric=True),  # of a factor within participants, in a wide table
]
WHERE = Role("where", many=True)
# The columns that have a meaning of their own, if a table has them.
_OF_STANDING = "analysed", "status", "synthetic", "pilot"
_OF_CORRECT = "asked", "options", "correct_strict"
_CODE_FOR_MISSING = re.compile(r"-9+|99+|-1")


def read_trials(
    sheets: Sequence[Sheet],
    headings: list[str],
    account: Account,
    choices: Choices,
    known: Description | None = None,
    further: Sequence[str] = (),
    include_interrupted: bool = False,
) -> tuple[Dataset, Choices]:
    """Read the columns that the user chose, and those of a description that is `known`.

    `further` columns are read as labels. Returns the dataset, and the choices with each column
    named as it is in the trials.
    """
    wide, choices = _wide_outcomes(headings, choices, account)
    wide_factors = [name for name in choices.within if wide and not _has(headings, name)]
    if wide and len(wide) < len(choices.outcome):
        raise InputError("Either every outcome has a column for each level, or none has.")
    described = {outcome.name for outcome in known.outcomes} if known else set()
    factors = {name: each.column for name, each in known.factors.items()} if known else {}

    def headed(names: Sequence[str]) -> list[str]:
        """Return each name's heading. What is not a column of the file keeps its name."""
        own = [factors.get(name, name) for name in names]
        made = {*wide, *wide_factors, *described, "file", "sheet"}
        return [
            name if name in made else headings_named(headings, name, account)[0] for name in own
        ]

    choices = choices.model_copy(
        update={
            role: tuple(headed(getattr(choices, role))) for role in ("outcome", "between", "within")
        }
        | {"where": dict(zip(headed(list(choices.where)), choices.where.values(), strict=True))}
    )
    if "participant" in (*choices.outcome, *choices.between, *choices.within):
        raise InputError("A column called participant can only hold the IDs. Rename it.")
    outcomes = [name for name in choices.outcome if name not in described]
    outcomes += [outcome.column for outcome in known.outcomes] if known else []
    candidates = [] if known or choices.has_factors else usual_columns(headings)
    candidates = [
        heading
        for heading in candidates
        if heading not in outcomes and not _is_taken(heading, account)
    ]
    columns = {
        "outcome": [] if wide else outcomes,
        "levels": [heading for own in wide.values() for heading in own],
        "between": list(choices.between),
        "within": [name for name in choices.within if name not in wide_factors],
        "where": [name for name in choices.where if name not in wide_factors],
        "other": [h for h in [*further, *candidates, *_columns_of(known)] if h in headings],
    }
    table = _table(sheets, headings, account, columns)
    choose_rows(table, choices)
    _follow_standing(table, include_interrupted)

    labelled = (
        column for role in ("between", "within", "where", "other") for column in table.columns(role)
    )
    trials = pd.DataFrame(
        {"participant": participant_ids(table)} | {c.heading: _labels(c) for c in labelled}
    )
    _check_levels_between(table, trials)
    shares = []
    values = {}
    for name, own in (wide or {heading: [heading] for heading in table.roles["outcome"]}).items():
        values[name], is_share = _values(table, name, own, choices)
        if is_share:
            shares.append(name)
    if wide:
        trials = lengthened(trials, values, wide_factors)
        what = f"the levels of {some_of(wide_factors)}" if wide_factors else "repetitions"
        account.say(f"The columns {some_of(table.roles['levels'])} were read as {what}.")
    else:
        trials = trials.assign(**{name: own.iloc[:, 0] for name, own in values.items()})
        trials = _with_scoring(table, trials)

    found = [
        _outcome(table, trials, name, name in shares)
        for name in values
        if name in [*wide, *outcomes]
    ]
    synthetic, pilot = synthetic_and_pilot(table)
    if known:
        description = _with_outcomes(known, found)
    else:
        description = usual_description(trials, found, candidates)
        _account_for(account, description)
    dataset = Dataset(
        account.source.resolve().name,
        description,
        trials.reset_index(drop=True),
        synthetic,
        tuple(account.lines),
        pilot=pilot,
        account=account,
    )
    return dataset, choices


def _has(headings: Sequence[str], name: str) -> bool:
    return (
        name in headings
        or name in ("file", "sheet")
        or plain(name) in set(map(plain, headings)) - {""}
    )


def headings_named(headings: Sequence[str], text: str, account: Account) -> list[str]:
    """Return the heading that a user means, or those of a list or range."""
    if text in ("file", "sheet"):
        return [text]
    parts = [text] if _has(headings, text) else [part.strip() for part in text.split(",")]
    role, place = Role("chosen", many=True), str(account.source)
    return assign_roles(headings, [role], {"columns": {role.name: parts}}, place)[role.name]


def _wide_outcomes(
    headings: list[str], choices: Choices, account: Account
) -> tuple[dict[str, list[str]], Choices]:
    """Return the columns of each outcome that has several, and the choices with only their names.

    They are given as --outcome NAME=COLUMNS or --within NAME=COLUMNS, or are the numbered ones.
    """

    def split(text: str, unnamed: str) -> tuple[str, list[str]]:
        name, equals, columns = text.partition("=")
        if (_has(headings, text) and ".." not in text and "," not in text) or text in headings:
            return text, []
        if equals:
            return name.strip(), headings_named(headings, columns, account)
        is_several = ".." in text or "," in text
        return (unnamed, headings_named(headings, text, account)) if is_several else (text, [])

    outcomes = dict(split(text, "score") for text in choices.outcome)
    within = dict(split(text, "column") for text in choices.within)
    wide = {name: columns for name, columns in outcomes.items() if columns}
    listed_columns = [columns for columns in within.values() if columns]
    if len(wide) + len(listed_columns) > 1 and listed_columns:
        raise InputError(
            "Give the columns once, as --outcome NAME=COLUMNS, and --within only names."
        )
    name = next(iter(outcomes), "score")
    if listed_columns:
        wide = {name: listed_columns[0]}
    elif not wide and not outcomes and (numbered := numbered_headings(headings)):
        wide = {name: numbered}
    if taken := [each for each in [*wide, *(n for n in within if within[n])] if each in headings]:
        raise InputError(f"{account.source} has a column {taken[0]!r} already. Give another name.")
    if not (outcomes or wide):
        raise InputError(
            f"{account.source}: say which column to analyse, with --outcome, and its factors with "
            f"--between and --within. It has {some_of(headings)}."
        )
    names = {"outcome": tuple(outcomes or wide), "within": tuple(within)}
    return wide, choices.model_copy(update=names)


def _is_taken(heading: str, account: Account) -> bool:
    """Whether --column gives it a role, or ignores it."""
    given = account.options.get("columns", {}).values()
    return any(plain(heading) == plain(name) for names in given for name in as_list(names))


def _columns_of(known: Description | None) -> list[str]:
    if known is None:
        return []
    selections = [known.where, *(outcome.where for outcome in known.outcomes)]
    return [*(f.column for f in known.factors.values()), *(c for own in selections for c in own)]


def _table(
    sheets: Sequence[Sheet], headings: list[str], account: Account, columns: dict[str, list[str]]
) -> InputTable:
    """Read the sheets with these columns in these roles, beside the user's options for reading."""
    options = account.options
    taken = {h for own in columns.values() for h in own}
    taken |= {h for own in options.get("columns", {}).values() for h in as_list(own)}
    meaningful = [*_OF_STANDING, *(_OF_CORRECT if "correct" in columns["outcome"] else ())]
    for name in meaningful:
        alike = [h for h in headings if plain(h) == plain(name) and h not in taken]
        columns[name] = alike[:1] if name not in options.get("columns", {}) else []
    roles = [*VARIABLE_ROLES, WHERE, Role("other", many=True), *map(Role, meaningful)]
    return table_with(sheets, account, roles, columns)


def table_with(
    sheets: Sequence[Sheet], account: Account, roles: Sequence[Role], columns: dict[str, list[str]]
) -> InputTable:
    """Read a table with roles that follow from the user's choices, beside those of --column."""
    options = account.options
    given = {role: list(dict.fromkeys(own)) for role, own in columns.items() if own}
    for role in roles:  # a column that --where names keeps the role that its heading gives it
        named = [heading for heading in given.get("where", []) if role.matches(heading)]
        if named and not role.many and role.name not in options.get("columns", {}):
            given.setdefault(role.name, named[:1])
    ignored = as_list(options.get("columns", {}).get(IGNORE))
    if both := [heading for own in given.values() for heading in own if heading in ignored]:
        raise InputError(f"{both[0]} is both used and ignored. Keep one.")
    account.options = combined(options, {"columns": given})
    table = table_from(sheets, roles, account)
    account.options = options  # the choices are stored beside them, and give these roles again
    return table


def choose_rows(table: InputTable, choices: Choices) -> None:
    """Apply --where before any cell is read as a number, since other rows may hold anything."""
    wanted = {plain(name) or name: values for name, values in choices.where.items()}
    labels = {column.heading: _labels(column) for column in table.columns("where")}
    is_chosen = np.ones(len(table), bool)
    for heading, own in labels.items():
        levels = matching(list(own.dropna().unique()), wanted[plain(heading) or heading], heading)
        is_chosen &= own.isin(levels).to_numpy()
    if not is_chosen.any():
        raise InputError(f"No row of {table.account.source} is chosen by every --where. Widen one.")
    if not is_chosen.all():
        table.account.say(f"{counted(int((~is_chosen).sum()), 'row')} left out by --where.")
        table.cells = table.cells[is_chosen]


def _follow_standing(table: InputTable, include_interrupted: bool) -> None:
    """In a table of any kind, a column called status may be about something else."""
    if "status" in table and not {*map(str.casefold, table["status"].text().unique())} & LEFT_OUT:
        table.set_aside(table.roles["status"], "as it names nobody as excluded")
    follow_status(table, include_interrupted)


def _labels(column: Column) -> pd.Series:
    """Return a column's levels, also where they were written with a guard against formulas."""
    return map_distinct(
        column.labels(), lambda text: as_written(text) if isinstance(text, str) else None
    )


def participant_ids(table: InputTable) -> pd.Series:
    """Return each row's participant, and refuse a row that has none."""
    person = table["participant"].labels(missing=[""])  # NA may be someone's initials
    table.require(person.notna(), lambda _: "the participant is missing. Fill it in.")
    return map_distinct(person, as_written)


def _check_levels_between(table: InputTable, trials: pd.DataFrame) -> None:
    """A level that is given in some of a person's rows holds for all. One in none is refused."""
    for heading in table.roles.get("between", []):
        if trials[heading].isna().any():
            own = trials[heading].groupby(trials.participant).transform("first")
            trials[heading] = trials[heading].fillna(own)
            if trials[heading].isna().any():
                row = trials[heading].isna().idxmax()
                raise InputError(
                    f"{table.place(row)}: participant {trials.participant[row]} has no {heading}. "
                    f"Fill it in, or choose the others with --where {heading}=LEVELS."
                )


def _values(
    table: InputTable, name: str, headings: list[str], choices: Choices
) -> tuple[pd.DataFrame, bool]:
    """Return an outcome's columns as numbers, and whether those are proportions."""
    columns = [Column(table, heading) for heading in headings]
    codes = [code.strip() for text in choices.missing for code in text.split(",")]
    for column in columns if codes else ():
        text = column.text()
        is_code = text.isin(codes) | column.numbers(strict=False).isin(
            {*map(number, codes)} - {None}
        )
        table.cells = table.cells.assign(**{column.heading: text.mask(is_code, "")})
    if "units" in table.options or any(
        c.is_headed_percent or c.has_percent().any() for c in columns
    ):
        return table.proportions(columns, name)[0], True
    values = pd.DataFrame({column.heading: _numbers(column) for column in columns})
    if not choices.missing:
        _refuse_codes(columns, values)
    return values, False


def _numbers(column: Column) -> pd.Series:
    """Words such as TRUE and FALSE are 1 and 0."""
    values = column.numbers(strict=False)
    if not values.isna().any():
        return values
    return column.truths() if values.isna().all() else column.numbers()


def _refuse_codes(columns: list[Column], values: pd.DataFrame) -> None:
    """Refuse a number such as 999 or -99 that lies far from all the others."""
    distinct = np.unique(values.to_numpy())
    distinct = distinct[~np.isnan(distinct)]
    if len(distinct) < 3:
        return
    for code, others in (distinct[0], distinct[1:]), (distinct[-1], distinct[:-1]):
        gap = max(others[0] - code, code - others[-1])
        is_apart = gap > np.ptp(others) or (code < 0 <= others[0] and len(others) > 11)
        is_odd_one = code == -1 and set(others) == {0, 1} and (values == code).mean(axis=None) < 0.2
        if _CODE_FOR_MISSING.fullmatch(f"{code:g}") and (is_apart or is_odd_one):
            column = next(each for each in columns if (values[each.heading] == code).any())
            row = (values[column.heading] == code).idxmax()
            raise InputError(
                f"{column.table.place(row)}: {column.heading} is {code:g}, far from all its other "
                f"values. Add --missing={code:g} if that means no answer, or else "
                "--missing=none."
            )


def _with_scoring(table: InputTable, trials: pd.DataFrame) -> pd.DataFrame:
    """Add what a table of trials says of `correct`. A step that was not asked misses no answer."""
    if "correct_strict" in table:
        trials["correct_strict"] = table["correct_strict"].truths()
    if "asked" in table:
        is_shown = (table["asked"].truths() == 0) & trials[table.roles["outcome"]].isna().all(
            axis=1
        )
        if is_shown.any():
            table.account.say(f"{counted(int(is_shown.sum()), 'row')} asked for no answer.")
            trials = trials[~is_shown]
    return trials


def _outcome(table: InputTable, trials: pd.DataFrame, name: str, is_share: bool) -> OutcomeVariable:
    outcome = outcome_in(trials, name)
    if is_share and outcome.kind == "number":
        return outcome.model_copy(update={"kind": "proportion", "limits": None})
    if name == "correct" and "options" in table:
        options = table["options"].text()[trials.index[trials.correct.notna()]]
        counts = {text.count("|") + 1 for text in options.unique()}
        if len(counts) == 1 and counts != {1}:
            return outcome.model_copy(update={"chance": 1 / counts.pop()})
    return outcome


def _with_outcomes(known: Description, outcomes: list[OutcomeVariable]) -> Description:
    """Add the outcomes that the user chose to those that are described."""
    described = {outcome.column for outcome in known.outcomes}
    added = tuple(outcome for outcome in outcomes if outcome.column not in described)
    return known.model_copy(update={"outcomes": known.outcomes + added})


def _account_for(account: Account, description: Description) -> None:
    """Say which of the usual columns became factors."""
    others = account.roles.pop("other", [])
    for role, factors in ("between", description.between), ("within", description.within):
        if factors:
            account.roles[role] = [factor.column for factor in factors]
    used = {factor.column for factor in description.factors.values()}
    if others := [heading for heading in others if heading not in used]:
        account.roles["other"] = others
    if "test" in description.where:
        account.say("Only the rows of a test count.")
