"""Any table as trials: long or wide, a user's own or one that an analysis or an export wrote."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from analysis.scores.choices import Choices
from analysis.scores.dataset import Dataset
from analysis.scores.describing import matching, outcome_in
from analysis.scores.inclusion import LEFT_OUT, drop_excluded, synthetic_and_pilot
from analysis.scores.usual import usual_columns, usual_description
from analysis.scores.wide import numbered_headings, wide_to_long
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
# An analysis keeps these for a comparison of the same table, whose twins need them.
TWIN_COLUMNS = (
    *("trial", "position", "material", "cue", "expected"),
    *("asked", "options", "answer", "taught"),
)
# The columns that have a meaning of their own, if a table has them.
_OF_INCLUSION = "analysed", "status", "synthetic", "pilot"
_OF_CORRECT = "asked", "options", "correct_strict"
_CODE_FOR_MISSING = re.compile(r"-9+|99+|-1")


class NoOutcomeError(InputError):
    """Nothing says which column of a table is to be analysed."""


def read_trials(
    sheets: Sequence[Sheet],
    headings: list[str],
    account: Account,
    choices: Choices,
    known: Description | None = None,
    further: Sequence[str] = (),
    include_interrupted: bool = False,
) -> tuple[Dataset, Choices]:
    """Read a table as trials: the columns that the user chose, and those of a `known` description.

    A wide table is made long. Rows that --where does not choose, and excluded participants, are
    left out, as the account records. If no factors are chosen or known, the usual columns become
    factors. `further` columns are read as labels.

    Returns the dataset, and the choices with each column named as it is in the trials. Refuses a
    mix of outcomes with a column for each level and outcomes without.
    """
    wide, choices = _wide_outcomes(headings, choices, account)
    wide_factors = [name for name in choices.within if wide and not _has_column(headings, name)]
    if wide and len(wide) < len(choices.outcome):
        raise InputError("Either every outcome has a column for each level, or none has.")
    described = {outcome.name for outcome in known.outcomes} if known else set()
    not_columns = {*wide, *wide_factors, *described}
    choices = _with_headings(choices, headings, account, known, not_columns)
    outcomes = [name for name in choices.outcome if name not in described]
    candidates = []
    if known:
        outcomes += [outcome.column for outcome in known.outcomes]
    elif not choices.has_factors:
        candidates = [
            heading
            for heading in usual_columns(headings)
            if heading not in outcomes and not _is_taken(heading, account)
        ]
    others = [*further, *candidates, *_columns_of(known)]
    columns = {
        "outcome": [] if wide else outcomes,
        "levels": list(chain(*wide.values())),
        "between": list(choices.between),
        "within": [name for name in choices.within if name not in wide_factors],
        "where": [name for name in choices.where if name not in wide_factors],
        "other": [heading for heading in others if heading in headings],
    }
    table = _read_columns(sheets, headings, account, columns)
    choose_rows(table, choices)
    _drop_excluded_if_marked(table, include_interrupted)
    trials, shares = _trials_from(table, choices, wide, wide_factors)
    found = [
        _describe_outcome(table, trials, name, name in shares)
        for name in wide or table.roles["outcome"]
        if name in wide or name in outcomes
    ]
    synthetic, pilot = synthetic_and_pilot(table)
    if known:
        description = _with_outcomes(known, found)
    else:
        description = usual_description(trials, found, candidates)
        _report_factors(account, description)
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


def _with_headings(
    choices: Choices,
    headings: list[str],
    account: Account,
    known: Description | None,
    not_columns: Collection[str],
) -> Choices:
    """Return the choices with each name, except those in `not_columns`, replaced by its heading.

    Refuses an unknown column, and a column called participant as an outcome or a factor.
    """

    def heading_of(name: str) -> str:
        """Return the heading of the column or the described factor that a user names."""
        if known and name in known.factors:
            name = known.factors[name].column
        return name if name in not_columns else headings_named(headings, name, account)[0]

    variables = {
        role: tuple(map(heading_of, getattr(choices, role)))
        for role in ("outcome", "between", "within")
    }
    where = {heading_of(name): values for name, values in choices.where.items()}
    if "participant" in chain(*variables.values()):
        raise InputError("A column called participant can only hold the IDs. Rename it.")
    return choices.model_copy(update={**variables, "where": where})


def _trials_from(
    table: InputTable, choices: Choices, wide: dict[str, list[str]], wide_factors: list[str]
) -> tuple[pd.DataFrame, set[str]]:
    """Return a frame of the table's labels and outcomes, and the names of proportional outcomes.

    `wide` has the columns of each outcome of a wide table, which is made long. The account says so.
    In a long table, the rows that asked for no answer are left out.
    """
    labels = {"participant": participant_ids(table)}
    for role in "between", "within", "where", "other":
        labels |= {column.heading: _labels(column) for column in table.columns(role)}
    trials = pd.DataFrame(labels)
    _fill_levels_between(table, trials)
    values, shares = {}, set()
    for name in wide or table.roles["outcome"]:
        values[name], is_share = _outcome_values(table, name, wide.get(name, [name]), choices)
        if is_share:
            shares.add(name)
    if wide:
        trials = wide_to_long(trials, values, wide_factors)
        what = f"the levels of {some_of(wide_factors)}" if wide_factors else "repetitions"
        table.account.say(f"The columns {some_of(table.roles['levels'])} were read as {what}.")
        return trials, shares
    trials = trials.assign(**{name: numbers.iloc[:, 0] for name, numbers in values.items()})
    return _with_scoring(table, trials), shares


def _has_column(headings: Sequence[str], name: str) -> bool:
    """Return whether a name is a heading in any spelling, or one of "file" and "sheet"."""
    return (
        name in headings
        or name in ("file", "sheet")
        or plain(name) in set(map(plain, headings)) - {""}
    )


def headings_named(headings: Sequence[str], text: str, account: Account) -> list[str]:
    """Return the headings that a user's text means: one, a list "A,B" or a range "A..D".

    "file" and "sheet" are returned as they are. Refuses a name that no column has.
    """
    if text in ("file", "sheet"):
        return [text]
    parts = [text] if _has_column(headings, text) else [part.strip() for part in text.split(",")]
    role, place = Role("chosen", many=True), str(account.source)
    return assign_roles(headings, [role], {"columns": {role.name: parts}}, place)[role.name]


def _wide_outcomes(
    headings: list[str], choices: Choices, account: Account
) -> tuple[dict[str, list[str]], Choices]:
    """Return the columns of each outcome that has several, and the choices with only their names.

    They are given as --outcome NAME=COLUMNS or --within NAME=COLUMNS, or are the numbered ones.
    Refuses choices with no outcome, and a name that another column has already.
    """

    def split(text: str, unnamed: str) -> tuple[str, list[str]]:
        """Split NAME=COLUMNS into the name and its headings. A single column has no headings.

        A list or a range without a name is called `unnamed`.
        """
        name, equals, columns = text.partition("=")
        is_several = ".." in text or "," in text
        if text in headings or (_has_column(headings, text) and not is_several):
            return text, []
        if equals:
            return name.strip(), headings_named(headings, columns, account)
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
    names_given = [*wide, *(factor for factor, columns in within.items() if columns)]
    if taken := [given for given in names_given if given in headings]:
        raise InputError(f"{account.source} has a column {taken[0]!r} already. Give another name.")
    if not (outcomes or wide):
        raise NoOutcomeError(
            f"{account.source}: say which column to analyse, with --outcome, and its factors with "
            f"--between and --within. It has {some_of(headings)}."
        )
    names = {"outcome": tuple(outcomes or wide), "within": tuple(within)}
    return wide, choices.model_copy(update=names)


def _is_taken(heading: str, account: Account) -> bool:
    """Return whether --column gives this column a role, or ignores it."""
    given = account.options.get("columns", {}).values()
    return any(plain(heading) == plain(name) for names in given for name in as_list(names))


def _columns_of(known: Description | None) -> list[str]:
    """Return the columns that a description uses for its factors and to select its rows."""
    if known is None:
        return []
    selections = [known.where, *(outcome.where for outcome in known.outcomes)]
    return [*(factor.column for factor in known.factors.values()), *chain(*selections)]


def _read_columns(
    sheets: Sequence[Sheet], headings: list[str], account: Account, columns: dict[str, list[str]]
) -> InputTable:
    """Read the sheets with these columns in these roles, and any usual ones such as status.

    `columns` has the headings for each role. Those usual ones are added to it.
    """
    options = account.options
    taken = set(chain(*columns.values(), *map(as_list, options.get("columns", {}).values())))
    meaningful = [*_OF_INCLUSION, *(_OF_CORRECT if "correct" in columns["outcome"] else ())]
    for name in meaningful:
        alike = [
            heading
            for heading in headings
            if plain(heading) == plain(name) and heading not in taken
        ]
        columns[name] = alike[:1] if name not in options.get("columns", {}) else []
    names = dict.fromkeys([*meaningful, *TWIN_COLUMNS])
    roles = [*VARIABLE_ROLES, WHERE, Role("other", many=True), *map(Role, names)]
    return table_with(sheets, account, roles, columns)


def table_with(
    sheets: Sequence[Sheet], account: Account, roles: Sequence[Role], columns: dict[str, list[str]]
) -> InputTable:
    """Read a table with roles that follow from the user's choices, beside those of --column.

    Refuses a column that is both used and ignored.
    """
    options = account.options
    given = {role: list(dict.fromkeys(headings)) for role, headings in columns.items() if headings}
    for role in roles:  # a column that --where names keeps the role that its heading gives it
        named = [heading for heading in given.get("where", []) if role.matches(heading)]
        if named and not role.many and role.name not in options.get("columns", {}):
            given.setdefault(role.name, named[:1])
    ignored = as_list(options.get("columns", {}).get(IGNORE))
    if both := [
        heading for headings in given.values() for heading in headings if heading in ignored
    ]:
        raise InputError(f"{both[0]} is both used and ignored. Keep one.")
    account.options = combined(options, {"columns": given})
    table = table_from(sheets, roles, account)
    # Leaving out a column that the user chose would only lead to the refusal above.
    table.required.update(*(given.get(role, []) for role in ("outcome", "between", "within")))
    account.options = options  # the choices are stored beside them, and give these roles again
    return table


def choose_rows(table: InputTable, choices: Choices) -> None:
    """Remove the rows that --where does not choose, before any cell is read as a number.

    The account says how many. Refuses a --where that leaves no row.
    """
    wanted = {plain(name) or name: values for name, values in choices.where.items()}
    labels = {column.heading: _labels(column) for column in table.columns("where")}
    is_chosen = np.ones(len(table), bool)
    for heading, column_labels in labels.items():
        levels = matching(
            list(column_labels.dropna().unique()), wanted[plain(heading) or heading], heading
        )
        is_chosen &= column_labels.isin(levels).to_numpy()
    if not is_chosen.any():
        raise InputError(f"No row of {table.account.source} is chosen by every --where. Widen one.")
    if not is_chosen.all():
        table.account.say(f"{counted(int((~is_chosen).sum()), 'row')} left out by --where.")
        table.cells = table.cells[is_chosen]


def _drop_excluded_if_marked(table: InputTable, include_interrupted: bool) -> None:
    """Remove excluded participants and pilots from the table, as `drop_excluded` does.

    A column `status` that marks nobody as left out is set aside first, since it means something
    else.
    """
    if "status" in table and not {*map(str.casefold, table["status"].text().unique())} & LEFT_OUT:
        table.set_aside(table.roles["status"], "as it names nobody as excluded")
    drop_excluded(table, include_interrupted)


def _labels(column: Column) -> pd.Series:
    """Return a column's levels as text, with None where one is missing.

    An apostrophe that guards a cell against being taken for a formula is removed.
    """
    return map_distinct(
        column.labels(), lambda text: as_written(text) if isinstance(text, str) else None
    )


def participant_ids(table: InputTable) -> pd.Series:
    """Return each row's participant, and refuse a row that has none."""
    person = table["participant"].labels(missing=[""])  # NA may be someone's initials
    table.require(person.notna(), lambda _: "the participant is missing. Fill it in.")
    return map_distinct(person, as_written)


def _fill_levels_between(table: InputTable, trials: pd.DataFrame) -> None:
    """Fill each empty level between participants in `trials`, in place, from the person's rows.

    Refuses a participant who has no level of such a factor in any row.
    """
    for heading in table.roles.get("between", []):
        if trials[heading].isna().any():
            first_levels = trials[heading].groupby(trials.participant).transform("first")
            trials[heading] = trials[heading].fillna(first_levels)
            if trials[heading].isna().any():
                row = trials[heading].isna().idxmax()
                raise InputError(
                    f"{table.place(row)}: participant {trials.participant[row]} has no {heading}. "
                    f"Fill it in, or choose the others with --where {heading}=LEVELS."
                )


def _outcome_values(
    table: InputTable, name: str, headings: list[str], choices: Choices
) -> tuple[pd.DataFrame, bool]:
    """Return an outcome's columns as numbers, and whether those are proportions.

    They are proportions if units are given or there are % signs. Cells with one of the user's codes
    for missing are emptied, in the table too. If no such codes are given, a plain number that looks
    like one, such as 999, is refused.
    """
    columns = [Column(table, heading) for heading in headings]
    codes = [code.strip() for text in choices.missing for code in text.split(",")]
    if codes:
        numeric_codes = {*map(number, codes)} - {None}
        for column in columns:
            text = column.text()
            is_code = text.isin(codes) | column.numbers(strict=False).isin(numeric_codes)
            table.cells = table.cells.assign(**{column.heading: text.mask(is_code, "")})
    if "units" in table.options or any(
        column.is_headed_percent or column.has_percent().any() for column in columns
    ):
        return table.proportions(columns, name)[0], True
    values = pd.DataFrame({column.heading: _numbers(column) for column in columns})
    if not choices.missing:
        _refuse_codes(columns, values)
    return values, False


def _numbers(column: Column) -> pd.Series:
    """Return a column as numbers, in which words such as TRUE and FALSE are 1 and 0.

    Refuses a column that mixes numbers with other text.
    """
    values = column.numbers(strict=False)
    if not values.isna().any():
        return values
    return column.truths() if values.isna().all() else column.numbers()


def _refuse_codes(columns: list[Column], values: pd.DataFrame) -> None:
    """Refuse a code for missing, such as 999, -99 or -1, that lies far from all other values."""
    distinct = np.unique(values.to_numpy())
    distinct = distinct[~np.isnan(distinct)]
    if len(distinct) < 3:
        return
    for code, others in (distinct[0], distinct[1:]), (distinct[-1], distinct[:-1]):
        gap = max(others[0] - code, code - others[-1])
        is_apart = gap > np.ptp(others) or (code < 0 <= others[0] and len(others) > 11)
        is_odd_one = code == -1 and set(others) == {0, 1} and (values == code).mean(axis=None) < 0.2
        if _CODE_FOR_MISSING.fullmatch(f"{code:g}") and (is_apart or is_odd_one):
            column = next(column for column in columns if (values[column.heading] == code).any())
            row = (values[column.heading] == code).idxmax()
            raise InputError(
                f"{column.table.place(row)}: {column.heading} is {code:g}, far from all its other "
                f"values. Add --missing={code:g} if that means no answer, or else "
                "--missing=none."
            )


def _with_scoring(table: InputTable, trials: pd.DataFrame) -> pd.DataFrame:
    """Return the trials with any strict scores, and without the rows that asked for no answer.

    The strict scores are added to `trials` in place. The account says how many rows were removed.
    """
    if "correct_strict" in table:
        trials["correct_strict"] = table["correct_strict"].truths()
    if "asked" in table:
        is_empty = trials[table.roles["outcome"]].isna().all(axis=1)
        is_shown = (table["asked"].truths() == 0) & is_empty
        if is_shown.any():
            table.account.say(f"{counted(int(is_shown.sum()), 'row')} asked for no answer.")
            trials = trials[~is_shown]
    return trials


def _describe_outcome(
    table: InputTable, trials: pd.DataFrame, name: str, is_share: bool
) -> OutcomeVariable:
    """Describe a column of the trials as an outcome, which is a proportion if `is_share`.

    The column `correct` gets a chance level if all its questions have the same number of options.
    """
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
    """Return the description with each outcome added whose column it does not yet have."""
    described = {outcome.column for outcome in known.outcomes}
    added = tuple(outcome for outcome in outcomes if outcome.column not in described)
    return known.model_copy(update={"outcomes": known.outcomes + added})


def _report_factors(account: Account, description: Description) -> None:
    """Record in the account which of the usual columns became factors, between or within.

    It also says so if only the rows of a test count.
    """
    others = account.roles.pop("other", [])
    for role, factors in ("between", description.between), ("within", description.within):
        if factors:
            account.roles[role] = [factor.column for factor in factors]
    used = {factor.column for factor in description.factors.values()}
    if others := [heading for heading in others if heading not in used]:
        account.roles["other"] = others
    if "test" in description.where:
        account.say("Only the rows of a test count.")
