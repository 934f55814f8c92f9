"""A table of scores in the paper's layout: long, wide, or with a row for each answer."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.paper.dataset import MEASURES, RecallDataset
from analysis.paper.missing_codes import impossible_score, is_group_code
from analysis.paper.trials import COLUMNS, TYPES, tests_in
from analysis.scores.choices import Choices
from analysis.scores.dataset import Dataset
from analysis.scores.inclusion import drop_excluded, synthetic_and_pilot
from analysis.scores.tables import WHERE, choose_rows, participant_ids, table_with
from engine.errors import InputError
from engine.files.account import Account, some_of
from engine.files.input_table import Column, InputTable
from engine.files.options import IGNORE, AmbiguityError, ReadOptions
from engine.files.roles import PARTICIPANT, Role, plain
from engine.files.sheets import Sheet
from human_exp.protocol.description import Description

MAX_MOMENTS, MAX_GROUPS, MAX_CONDITIONS = 50, 50, 10

_NUMBER = r"(after|at|moment)?\d{1,5}(presentations?)?"
_LONG = {"old_recall": "oldrecall|old|recallold", "new_recall": "newrecall|new|recallnew"}
# The headings of a wide table, by their style. Only those of the last give no presentations.
_WIDE = {
    "old_recall": [
        f"({_LONG['old_recall']}|recall){_NUMBER}",
        _NUMBER,
        r"(t|m|x|time|test)\d{1,3}",
    ],
    "new_recall": [f"({_LONG['new_recall']}){_NUMBER}"],
}
SCORE_ROLES = [
    replace(PARTICIPANT, required=True),
    Role("group", "group order testorder"),
    Role("moment", "moment presentations?"),
    *(
        Role(
            measure,
            " ".join([_LONG[measure], *_WIDE[measure]]),
            required=measure == "old_recall",
            many=True,
            numeric=True,
        )
        for measure in MEASURES
    ),
    Role("position", "position serialposition pos"),
    Role("condition", "condition"),
    Role("factor", r"factor[^\d].*", many=True),
    Role("analysed", "analysed"),
    Role("status", "status"),
    Role("synthetic", "synthetic"),
    Role("pilot", "pilot"),
]
TRIAL_COLUMNS = "group", "condition", "task", "material", "moment", "position"
_TEST = ["participant", "moment"]


def is_recall_table(
    headings: Sequence[str], options: ReadOptions, known: Description | None
) -> bool:
    """Return whether a table has old recall in a column, or in a column for each moment.

    It has if --column names old_recall, and has not if a stored description is of something else.
    Otherwise the headings decide. Beside a column `correct`, they must say "old".
    """
    if "old_recall" in options.get("columns", {}):
        return True
    if known and not any(outcome.figure == "recall" for outcome in known.outcomes):
        return False  # it was written by an analysis of the user's own choosing
    (role,) = (role for role in SCORE_ROLES if role.name == "old_recall")
    named = [heading for heading in headings if role.matches(heading)]
    has_correct = "correct" in map(plain, headings)
    return any("old" in plain(heading) for heading in named) or (bool(named) and not has_correct)


def read_scores(
    sheets: Sequence[Sheet], account: Account, choices: Choices, include_interrupted: bool
) -> RecallDataset:
    """Read a table of old and new recall (long, wide or by answer) as a dataset of trials.

    Rows that --where does not choose, and excluded participants, are left out, as the account
    records. A missing score or answer is NaN. Refuses impossible scores, repeated rows, and groups
    or moments that are missing or inconsistent.
    """
    table = table_with(sheets, account, [*SCORE_ROLES, WHERE], {"where": list(choices.where)})
    choose_rows(table, choices)
    is_long = _settle_layout(table)
    drop_excluded(table, include_interrupted)
    rows = _participants_and_levels(table)
    if is_long:
        rows["moment"] = _moments(table["moment"])
    if "position" in table and is_long and rows.duplicated(_TEST).any():
        trials = _trials_from_answers(table, rows)
    else:
        table.set_aside(table.roles.get("position", []), "as no test has several rows")
        trials = _trials_from_scores(table, rows, is_long)
    trials = _with_gaps(table, trials)
    _check_groups(table, rows, trials)
    trials = _typed(trials)
    is_synthetic, is_pilot = synthetic_and_pilot(table)
    return RecallDataset.of(
        account.source.resolve().name,
        _moments_in(trials),
        trials,
        is_synthetic,
        notes=tuple(account.lines),
        pilot=is_pilot,
        account=account,
    )


def as_recall_if_it_is(dataset: Dataset) -> Dataset:
    """Return a `RecallDataset` if the trials test old material at moments, or else the dataset."""
    if not {*TRIAL_COLUMNS, "correct"} <= {*dataset.trials}:
        return dataset
    trials = _typed(dataset.trials.assign(condition=dataset.trials.condition.fillna("")))
    if not (tests_in(trials).material == "old").any():
        return dataset
    parts = dataset.common_fields()
    parts.update(trials=trials, moments=_moments_in(trials))
    if "old_recall" in dataset.scores:
        return RecallDataset(**parts)
    del parts["description"]
    return RecallDataset.of(**parts)


def _typed(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the trials with all the usual columns, in their types, and a fresh index.

    Moments are numbers if they all can be. The columns of row numbers are dropped.
    """
    others = [name for name in trials if name not in COLUMNS and not name.startswith("row")]
    trials = trials.reindex(columns=[*COLUMNS, *others]).reset_index(drop=True)
    are_counts = all(str(moment).isdecimal() for moment in trials.moment.dropna().unique())
    return trials.astype(TYPES if are_counts else TYPES | {"moment": "object"})


def _moments_in(trials: pd.DataFrame) -> tuple[int, ...]:
    """Return the moments of the tests: sorted if they are numbers, or else as they first come."""
    moments = tests_in(trials).moment.unique().tolist()
    return tuple(sorted(moments) if pd.api.types.is_numeric_dtype(trials.moment) else moments)


def _settle_layout(table: InputTable) -> bool:
    """Return whether the table is long, and leave out the columns of the other layout.

    Refuses a table with no moments, or with rival columns for one measure.
    """
    given = table.options.get("columns", {})

    def headed(measure: str, pattern: str) -> list[str]:
        """Return the columns of a measure whose headings fit a pattern."""
        return [
            heading
            for heading in table.roles.get(measure, [])
            if re.fullmatch(pattern, plain(heading))
        ]

    old = table.roles["old_recall"]
    long = headed("old_recall", _LONG["old_recall"])
    if "old_recall" in given and len(old) == 1:
        long = old
    is_long = "moment" in table and bool(long)
    if not is_long and long == old:
        raise InputError(
            f"{table.account.source}: there is no moment column. Say which it is, with --column "
            "moment=HEADING, or give each moment a column: old_1, old_5 and so on."
        )
    unused = [] if is_long else list(table.roles.get("moment", []))
    for measure in MEASURES:
        columns = table.roles.get(measure, [])
        if is_long:
            if measure not in given:
                columns = headed(measure, _LONG[measure])
            exact = [heading for heading in headed(measure, plain(measure)) if heading in columns]
            rivals = [[heading] for heading in exact or columns]
        elif measure in given:
            rivals = [columns]
        else:
            rivals = [found for style in _WIDE[measure] if (found := headed(measure, style))]
        if len(rivals) > 1:
            raise AmbiguityError(
                f"{table.account.source}: {measure} could be in {rivals[0][0]!r} or in "
                f"{rivals[1][0]!r}.",
                {
                    f"to use {some_of(headings)}": {"columns": {measure: headings}}
                    for headings in rivals
                },
            )
        unused += [
            heading
            for heading in table.roles.get(measure, [])
            if not rivals or heading not in rivals[0]
        ]
    table.set_aside(unused, f"as the table is {'long' if is_long else 'wide'}")
    return is_long


def _participants_and_levels(table: InputTable) -> pd.DataFrame:
    """Return a frame with each row's participant, group, condition and any `factor_` columns.

    Without such a column the group is "1" and the condition is empty. Refuses a level that is
    missing or that differs between a person's rows, and too many groups or conditions.
    """
    columns = {name: table[name] for name in ("group", "condition") if name in table}
    for column in table.columns("factor"):
        columns["factor_" + re.sub(r"(?i)^factor[\W_]*", "", column.heading)] = column
    person = participant_ids(table)
    rows = pd.DataFrame({"participant": person, "group": "1", "condition": ""})
    first_rows = rows.index.to_series().groupby(person).transform("first")
    for name, column in columns.items():
        levels = column.labels()
        if levels.isna().any():
            raise table.error(levels.isna().idxmax(), f"the {name} is missing. Fill it in.")
        differs = levels != levels[first_rows].to_numpy()
        if differs.any():
            row = differs.idxmax()
            raise table.error(
                row,
                f"participant {person[row]} is in {name} {levels[row]} here and in {name} "
                f"{levels[first_rows[row]]} in row {table.row_name(first_rows[row])}. Give each "
                f"person one {name} and an ID of their own.",
            )
        rows[name] = levels
    _check_count(table, "groups", rows.group.nunique(), MAX_GROUPS)
    _check_count(table, "conditions", rows.condition.nunique(), MAX_CONDITIONS)
    return rows


def _moments(column: Column) -> pd.Series:
    """Return numbers of presentations, or labels such as "pre" and "post" if none is a number.

    Refuses a missing moment, and a number that is no count of presentations.
    """
    values = column.numbers(strict=False)
    if values.isna().all():
        labels = column.labels()
        column.require(labels.notna(), "not a moment. Fill it in.")
        return labels
    column.require(values.between(0, 99_999) & (values % 1 == 0), "not a number of presentations.")
    return values.astype(int)


def _moments_of_columns(table: InputTable) -> dict[str, int | str]:
    """Return the moment of each column of a wide table, by heading: the number in that heading.

    If some heading has no number of presentations, old recall's headings name the moments. The
    account then says so, and new recall needs a column for each or none. Refuses two columns for
    one measure at one moment.
    """
    moments: dict[str, int | str] = {}
    for measure in MEASURES:
        numbered = "|".join(_WIDE[measure][:2])
        by_moment: dict[int | str, str] = {}
        for heading in table.roles.get(measure, []):
            is_numbered = re.fullmatch(numbered, plain(heading))
            moment = int(re.sub(r"\D", "", plain(heading))) if is_numbered else heading
            if (rival := by_moment.setdefault(moment, heading)) != heading:
                raise AmbiguityError(
                    f"{table.account.source}: {rival!r} and {heading!r} are both {measure} at "
                    f"moment {moment}.",
                    {
                        f"to use {rival!r}": {"columns": {IGNORE: heading}},
                        f"to use {heading!r}": {"columns": {IGNORE: rival}},
                    },
                )
            moments[heading] = moment
    if all(isinstance(moment, int) for moment in moments.values()):
        return moments
    old, new = table.roles["old_recall"], table.roles.get("new_recall", [])
    if len(new) not in (0, len(old)):
        raise InputError(
            f"{table.account.source}: the moments are {some_of(old)}, so new_recall needs a column "
            "for each, in that order."
        )
    table.account.say(f"The moments are called {some_of(old)}, as in the header.")
    return dict(zip(old + new, old + old, strict=False))


def _trials_from_scores(table: InputTable, rows: pd.DataFrame, is_long: bool) -> pd.DataFrame:
    """Return a trial for each score of a long or wide table, indexed by the table's row.

    Scores become proportions. Refuses a repeated row, a negative score, and one that the number of
    positions makes impossible.
    """
    _refuse_repeats(table, rows, _TEST if is_long else ["participant"])
    moments = {} if is_long else _moments_of_columns(table)
    parts = []
    for measure in MEASURES:
        if columns := table.columns(measure):
            shares, _ = table.proportions(columns, measure)
            odd = impossible_score(shares.stack().dropna().tolist())
            for column in columns:
                scores = shares[column.heading]
                column.require(~(scores < 0), "below zero. Leave a missing score empty.")
                if odd:
                    column.require(
                        scores != odd[0],
                        f"but the other scores are out of {odd[1]} positions, where that is not "
                        "possible. Leave a missing score empty.",
                    )
                part = rows.assign(material=_material(measure), task="score", correct=scores)
                parts.append(part if is_long else part.assign(moment=moments[column.heading]))
    return pd.concat(parts)


def _trials_from_answers(table: InputTable, rows: pd.DataFrame) -> pd.DataFrame:
    """Return a trial for each row and measure, where rows are the answers at single positions.

    The account says that they were read so. Refuses a repeated position, one that is not whole, and
    a first position that may be the cue.
    """
    table.account.say("Each row was read as the answer at one position.")
    position = table["position"].numbers()
    table["position"].require(position % 1 == 0, "not a whole number.")
    rows = rows.assign(position=position.astype(int), task="recall")
    _refuse_repeats(table, rows, [*_TEST, "position"])
    parts = []
    for measure in MEASURES:
        for column in table.columns(measure):
            correct = column.truths()
            if set(correct[position == 1].dropna()) == {1}:
                raise InputError(
                    f"{table.account.source}: position 1 is always right, so it may be the cue, "
                    "which is not scored. Remove those rows, or number the answers from 2."
                )
            parts.append(rows.assign(material=_material(measure), correct=correct))
    return pd.concat(parts)


def _material(measure: str) -> str:
    """Return the material of a measure, such as "old" for old_recall."""
    return measure.removesuffix("_recall")


def _refuse_repeats(table: InputTable, rows: pd.DataFrame, keys: list[str]) -> None:
    """Refuse a row that has the same values in the columns `keys` as an earlier one."""

    def problem(row: int) -> str:
        """Return the message for a row that repeats an earlier one."""
        first = (rows[keys] == rows.loc[row, keys]).all(axis=1).idxmax()
        what = ", ".join(f"{key} {rows.at[row, key]}" for key in keys[1:]) or "scores"
        return (
            f"participant {rows.participant[row]} already has {what} in row "
            f"{table.row_name(first)}. Keep one of the two."
        )

    table.require(~rows.duplicated(keys), problem)


def _with_gaps(table: InputTable, trials: pd.DataFrame) -> pd.DataFrame:
    """Return the trials that each person should have, with a NaN score where one is missing.

    The primary condition comes first. Each trial has the `row` of the table that it came from, or
    else that person's first. Refuses a table with no scores, too many moments, or a moment that
    only a few have.
    """
    trials = trials.assign(row=trials.index)
    _check_count(table, "moments", trials.moment.nunique(), MAX_MOMENTS)
    if trials.correct.isna().all():
        raise InputError(f"{table.account.source} has no scores to analyse.")

    def rank(condition: tuple[str, pd.DataFrame]) -> tuple[bool, bool]:
        """Return a key that puts the primary condition first: with new recall, and no control."""
        name, rows = condition
        return rows[rows.material == "new"].correct.isna().all(), "control" in name.casefold()

    parts = []
    for _, rows in sorted(trials.groupby("condition", sort=False), key=rank):
        between = [name for name in rows if name in ("group", "condition") or "factor_" in name]
        people = rows.drop_duplicates("participant")[["participant", *between, "task", "row"]]
        tests = people.merge(_tests_due(table, rows), on="participant")
        for material, scored in rows.groupby("material", sort=False):
            given = scored.dropna(subset="correct")
            expected = tests.assign(material=material)
            if material != "old":  # it may be absent from a whole condition, or from its moment 0
                is_zero = expected.moment == 0
                expected = expected[np.where(is_zero, (given.moment == 0).any(), len(given) > 0)]
            keys = list(_TEST)
            if "position" in rows:  # a group recalls one sequence at a moment
                positions = given[["group", "moment", "position"]].drop_duplicates()
                expected = expected.merge(positions.sort_values("position"), how="left")
                keys.append("position")
            found = expected.merge(scored[[*keys, "correct", "row"]], "left", keys)
            parts.append(found.assign(row=found.row_y.fillna(found.row_x).astype(int)))
    return pd.concat(parts, ignore_index=True)


def _tests_due(table: InputTable, trials: pd.DataFrame) -> pd.DataFrame:
    """Return a frame of each participant and moment at which one condition should have a test.

    If everyone has a single test, at different moments, each is due only their own, and the account
    says so. Otherwise all are due every moment, and one that under half of them have is refused.
    """
    listed = trials.drop_duplicates(_TEST)
    # A wide table lists every moment, and leaves the untested ones empty.
    given = trials.dropna(subset="correct").drop_duplicates(_TEST)
    given = pd.concat([given, listed[~listed.participant.isin(given.participant)]])
    if given.participant.is_unique and given.moment.nunique() > 1:
        table.account.say(
            "Each participant has one test, so moment is a factor between participants."
        )
        return given[_TEST]
    people, counts = listed.participant.unique(), listed.moment.value_counts(sort=False)
    # A moment that few participants have is more likely a slip than everyone else's gap.
    if len(rare := listed[2 * listed.moment.map(counts) < len(people)]):
        moment = rare.moment.iloc[0]
        raise table.error(
            rare.row.iloc[0],
            f"only {counts[moment]} of {len(people)} participants "
            f"{'has' if counts[moment] == 1 else 'have'} moment {moment}. Correct it.",
        )
    is_numeric = pd.api.types.is_numeric_dtype(listed.moment)
    moments = counts.index.sort_values() if is_numeric else counts.index
    return pd.MultiIndex.from_product([people, moments], names=_TEST).to_frame(index=False)


def _check_groups(table: InputTable, rows: pd.DataFrame, trials: pd.DataFrame) -> None:
    """Refuse repeated tests without a column of groups, and a group that is a code for missing."""
    if "group" not in table and not trials.drop_duplicates(_TEST).participant.is_unique:
        raise InputError(
            f"{table.account.source}: there is no group column, for the order of the tests. Say "
            "which it is, with --column group=HEADING. If all had the same order, add one of 1s."
        )
    groups = rows.group.unique().tolist()
    table.require(
        ~rows.group.isin([group for group in groups if is_group_code(group, groups)]),
        lambda row: f"group {rows.group[row]} looks like a code for a missing group. Fill it in.",
    )


def _check_count(table: InputTable, what: str, count: int, limit: int) -> None:
    """Refuse a table that has more groups, conditions or moments than the limit."""
    if count > limit:
        raise InputError(f"{table.account.source} has {count:,} {what}, and the limit is {limit}.")
