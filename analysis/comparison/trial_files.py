"""Reading any lab's table of trials, and asking about what its columns leave open."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from analysis.comparison.trial_data import (
    NO_PILOTS,
    NoTrialsError,
    TrialData,
    joined_levels,
    trials_begun,
)
from engine.errors import InputError
from engine.files.account import Account, some_of
from engine.files.input_table import InputTable, map_distinct
from engine.files.options import IGNORE, AmbiguityError, ReadOptions, combined
from engine.files.reader import read_table
from engine.files.roles import PARTICIPANT, Role
from engine.words import listed
from human_exp.study.outputs import Origin

_MOST_LIKELY_OPTIONS = 6  # where so few items are ever right, people probably chose among them
_NEEDED = "participant", "cue", "expected", "answer"
TRIAL_ROLES = [
    PARTICIPANT,
    Role("trial", "trial trialnumber"),
    Role("material", "material list"),
    Role("expected", "expected target"),
    Role("answer", "answer response"),
    *(Role(name, name) for name in ("position", "cue", "asked", "options", "correct", "taught")),
    *(Role(name, name) for name in ("moment", "condition", "synthetic", "analysed", "pilot")),
    Role("between", many=True),
]


class _AbsentColumnError(NoTrialsError, AmbiguityError):
    """The table lacks a column that the user can fill with one value, if that suits every row."""


def read_trial_table(
    path: Path, between: Sequence[str], include_interrupted: bool, **options: Unpack[ReadOptions]
) -> TrialData:
    """Read a table of trials, or raise `NoTrialsError` if it is some other table.

    The columns in `between`, if any, are joined to make `condition`. Rows that have no item or are
    marked as not analysed are left out. Refuses pilots, and `include_interrupted`, which only a
    study or an export can honour.
    """
    named: ReadOptions = {"columns": {"between": list(between)}} if between else {}
    table = read_table(path, TRIAL_ROLES, **combined(options, named))
    source = table.account.source
    _require_columns(table)
    if "pilot" in table and (table["pilot"].truths() == 1).any():
        raise InputError(NO_PILOTS)
    if include_interrupted:
        raise InputError("--include-interrupted needs a study's folder or its export. Remove it.")
    if "analysed" in table:
        table.leave_out(table["analysed"].truths() == 0, "for being marked as not analysed")
    is_blank = (table["expected"].text() == "") & (table["cue"].text() == "")
    table.leave_out(is_blank, "for having no item")
    synthetic = "synthetic" in table and bool((table["synthetic"].truths() == 1).any())
    steps = _standard_columns(table)
    _check_sequences(table, steps)
    _check_answers(table, steps)
    steps = _with_implied_cues(_in_order(steps, table.account), table)
    lines = tuple(table.account.lines)
    return TrialData(source.name, steps, synthetic, lines, table.account, Origin.of_file(source))


def _require_columns(table: InputTable) -> None:
    """Raise `NoTrialsError` if a needed column is absent. Where --fill would do, it offers that.

    Refuses one column in two of the roles cue, expected and answer.
    """
    source, lacking = table.account.source, [role for role in _NEEDED if role not in table]
    if lacking == ["cue"]:
        raise _AbsentColumnError(
            f"{source} has no column cue, for the item that was given. Name it, as in --column "
            "cue=HEADING.",
            {"if a trial has none but its own earlier items": {"fill": {"cue": ""}}},
        )
    if lacking:
        raise NoTrialsError(
            f"{source} is no table of trials: it has no column {listed(lacking)}. Name any that it "
            f"has, as in --column {lacking[0]}=HEADING."
        )
    for one, other in combinations(("cue", "expected", "answer"), 2):
        if table[one].heading == table[other].heading:
            raise InputError(
                f"{source}: {table[one].heading} cannot be both the {one} and the {other} column."
            )
    if "taught" not in table:
        raise _AbsentColumnError(
            f"{source} needs a column taught, which says whether the expected item was then shown.",
            {"if the right item was shown in every row": {"fill": {"taught": "yes"}}},
        )
    if "asked" not in table and "correct" not in table:
        raise _AbsentColumnError(
            f"{source} needs a column asked, which says whether an answer was due.",
            {"if every row asked for one": {"fill": {"asked": "yes"}}},
        )


def _standard_columns(table: InputTable) -> pd.DataFrame:
    """Convert the cells of a user's table into the standard columns of a table of trials.

    Absent columns get defaults, and spellings of an item that differ only in case or spacing become
    one. Refuses a row with a needed cell empty, or with malformed options.
    """
    index = table.cells.index
    steps = pd.DataFrame({"participant": table["participant"].labels([""])}, index)
    table.require(steps.participant.notna(), lambda _: "the participant is missing.")
    if "trial" in table:
        steps["trial"] = table["trial"].labels()
    else:
        steps["trial"] = steps.groupby("participant").cumcount() + 1
    steps["position"] = table["position"].numbers() if "position" in table else _positions(steps)
    steps["material"] = table["material"].labels([""]) if "material" in table else "material"
    for name in "trial", "position", "material":
        if name in table:
            table[name].require(steps[name].notna(), "and every row needs one.")
    steps["moment"] = table["moment"].numbers(strict=False) if "moment" in table else np.nan
    drawn_by = table.columns("between") or table.columns("condition")
    steps["condition"] = joined_levels([column.labels([""]) for column in drawn_by], index)

    spellings: dict[str, str] = {}

    def item(text: str) -> str:
        """Return the first spelling met of an item, ignoring case, spacing and a final ".0"."""
        return spellings.setdefault(" ".join(text.casefold().split()).removesuffix(".0"), text)

    def items(text: str) -> str:
        """Respell each option of a cell such as "a|b". Returns "" if it has no bar."""
        return "|".join(item(own.strip()) for own in text.split("|")) if "|" in text else ""

    for name in "expected", "cue", "answer":
        steps[name] = map_distinct(table[name].text(), item)
    table.require(steps.expected != "", lambda _: "the expected item is missing.")
    steps["options"] = ""
    if "options" in table:
        steps["options"] = map_distinct(table["options"].text(), items)
        is_read = (steps.options != "") | table["options"].labels().isna()
        table["options"].require(is_read, "which is not two or more options with | between.")

    scores = table["correct"].truths() if "correct" in table else pd.Series(np.nan, index)
    steps["asked"] = table["asked"].truths() == 1 if "asked" in table else scores.notna()
    steps["taught"] = table["taught"].truths() == 1
    steps["correct"] = scores.fillna((steps.answer == steps.expected).astype(float)) == 1
    return steps


def _positions(steps: pd.DataFrame) -> pd.Series:
    """Number a participant's neighbouring rows of one trial from 2, as the first cue is item 1."""
    return steps.groupby(["participant", trials_begun(steps)]).cumcount() + 2


def _check_sequences(table: InputTable, steps: pd.DataFrame) -> None:
    """Ask about rows that share a trial and have no positions, if they do not form a sequence.

    They form one if each cue is empty, or is the expected item or the answer of the row before.
    """
    if "position" in table or "cue" in table.options.get("fill", {}):
        return
    before = steps.groupby("participant")[["expected", "answer"]].shift()
    follows = (steps.cue == before.expected) | (steps.cue == before.answer) | (steps.cue == "")
    if (is_astray := (steps.position > 2) & ~follows).any():
        heading = table["trial"].heading
        raise AmbiguityError(
            f"{table.place(int(is_astray.idxmax()))}: {heading} is the same as in the row before, "
            "but the cue does not follow from that row. Give each trial a number of its own.",
            {"to take each row as a trial, in the file's order": {"columns": {IGNORE: heading}}},
        )


def _check_answers(table: InputTable, steps: pd.DataFrame) -> None:
    """Refuse answers that are coded unlike the expected items, or that are not among the options.

    With no column of options, it asks whether questions with few right answers were choices.
    """
    source, is_answered = table.account.source, steps.asked & table["answer"].labels().notna()
    answers, expected = set(steps.answer[is_answered]), set(steps.expected[steps.asked])
    if answers and answers.isdisjoint(expected) and not steps.correct[is_answered].any():
        raise InputError(
            f"{source}: no answer is an expected item. The answers are {some_of(sorted(answers))}, "
            f"and the items {some_of(sorted(expected))}. Write both in the same way."
        )
    if answers and "options" not in table:
        if 1 < len(expected) <= _MOST_LIKELY_OPTIONS:
            options = "|".join(sorted(expected))
            raise AmbiguityError(
                f"{source} has no column options, yet the right answer is always one of {options}.",
                {
                    "if each was a choice among those": {"fill": {"options": options}},
                    "if they were recalled, with no options given": {"fill": {"options": ""}},
                },
            )
        table.account.say("There are no options, so each answer is taken as a recall.")
    is_choice, is_wrong = steps.asked & (steps.options != ""), is_answered & ~steps.correct
    for name, is_due in ("expected", is_choice), ("answer", is_choice & is_wrong):
        pairs = zip(steps[name], steps.options, strict=True)
        is_option = pd.Series([item in own.split("|") for item, own in pairs], steps.index)
        table[name].require(is_option | ~is_due, "which is not among the options.")


def _in_order(steps: pd.DataFrame, account: Account) -> pd.DataFrame:
    """Return the rows sorted by participant, trial number and position.

    They are returned as they are if some trial is no number, or if two rows have the same three,
    as when the numbers restart in each block. The account then says so.
    """
    numbers = pd.to_numeric(steps.trial, errors="coerce")
    keys = pd.DataFrame({"who": steps.participant, "trial": numbers, "at": steps.position})
    if numbers.isna().any() or keys.duplicated().any():
        account.say("Trials recur or are not numbered, so the rows keep the file's order.")
        return steps
    return steps.assign(trial=numbers).loc[keys.sort_values(["who", "trial", "at"]).index]


def _with_implied_cues(steps: pd.DataFrame, table: InputTable) -> pd.DataFrame:
    """Return the rows with the previous expected item as the cue of a later step that has none.

    A cue that --fill gave counts only for the first step of a sequence.
    """
    before = steps.groupby("participant")[["trial", "material", "position", "expected"]].shift()
    goes_on = (steps.trial == before.trial) & (steps.material == before.material)
    goes_on &= steps.position > before.position
    if "cue" not in table.options.get("fill", {}):
        goes_on &= steps.cue == ""
    if goes_on.any():
        table.account.say("After a trial's first step, the cue is the expected item before it.")
    return steps.assign(cue=steps.cue.mask(goes_on, before.expected))
