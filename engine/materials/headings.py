"""The roles of the columns in tables of material, and what the kinds of table share."""

import re
from dataclasses import replace

import pandas as pd

from engine.files.account import some_of
from engine.files.input_table import Column, InputTable
from engine.files.options import AmbiguityError
from engine.files.roles import Role, as_ranges, plain

LABEL = Role("label", "labels? class category digit species")
FEATURE = Role("feature", r"(pixel|px|feature|input)\d+", many=True, numeric=True, rest=True)
INPUT = Role("input", r"(input|cue)s?\d*", many=True)
TARGET = Role("target", r"(target|output|response)s?\d*", many=True)
UNIT = Role("unit", r"units?\d*", many=True, numeric=True)
ITEM = Role("item", r"(item|word|symbol|position|pos|step|note|letter|element)\d+", many=True)
LIST = Role("list", "lists? material sequence task")
NAME = Role("name", "name symbol")
SPLIT = Role("split", "split")
SEQUENCE = replace(LIST, headings="list material sequence name id line")  # of a row of items

TRAINING, VALIDATION, TEST = "training", "validation", "test"
SPLITS = {
    **dict.fromkeys(["train", "training"], TRAINING),
    **dict.fromkeys(["val", "valid", "validation", "dev"], VALIDATION),
    **dict.fromkeys(["test", "testing", "eval", "holdout", "heldout"], TEST),
}


def in_order(table: InputTable, role: str) -> list[Column]:
    """Return a role's columns, sorted by the numbers in their headings.

    Columns that the user listed keep that order. Raises `AmbiguityError` if the headings form two
    series, such as input1… and cue1….
    """
    columns = table.columns(role)
    if role in table.options.get("columns", {}):
        return columns
    names = {column.heading: plain(column.heading) for column in columns}
    columns.sort(key=lambda column: int("0" + re.sub(r"\D", "", names[column.heading])))
    series: dict[str, list[str]] = {}
    for column in columns:
        series.setdefault(re.sub(r"\d+", "1", names[column.heading]), []).append(column.heading)
    if len(series) > 1:
        first, second, *_ = (headings[0] for headings in series.values())
        raise AmbiguityError(
            f"{table.account.source}: the {role} could be in {first!r} or in {second!r}.",
            {
                f"to use {some_of(own)}": {"columns": {role: as_ranges(own, table.headings)}}
                for own in series.values()
            },
        )
    return columns


def follow_split(table: InputTable) -> pd.Series | None:
    """Return which rows the `split` column holds out, or None if there is no such column.

    If there are test rows, the validation rows are dropped from the table. Otherwise they are the
    ones held out. Refuses a cell that is not train, validation or test.
    """
    if "split" not in table:
        return None
    splits = table["split"].text().map(lambda text: SPLITS.get(plain(text)))
    table["split"].require(splits.notna(), "not train, validation or test.")
    if (splits == TEST).any():
        table.leave_out(splits == VALIDATION, "as validation rows")
    return splits[table.cells.index] != TRAINING
