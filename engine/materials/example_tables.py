"""A table of labelled examples: a label and some columns of numbers in each row."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from engine.errors import InputError
from engine.files.input_table import MISSING, Column, InputTable, holds_numbers
from engine.files.numbers import is_number
from engine.files.options import IGNORE, AmbiguityError, as_list
from engine.files.roles import Header, Role, as_ranges, plain
from engine.materials import examples
from engine.materials.headings import FEATURE, LABEL, LIST, SPLIT, TARGET, follow_split, in_order

_NO_FEATURE = Role("id", r"id index row unnamed\d* no nr trial subject participant")
_ENDS_WITH_ID = re.compile(r"(?i:[\W_](id|nr))\W*$|[a-z]I[dD]$")
_UNIT = re.compile(r"(\s[^\d\s]{1,4}|°)$")
_ROWS_SAMPLED = 1000  # to tell the columns of numbers from the others
_MOST_MISSING = 0.25  # of a column, before it may be the column that should go and not the rows


def roles_for(header: Header) -> list[Role]:
    """Return the roles that the columns of a table of examples can have.

    They are label, list, split and feature. With no label column, `target` is the label. The
    features are the numbered columns such as pixel1, if there are several, or else all the rest.
    """
    has_label = "label" in header.given or any(map(LABEL.matches, header.headings))
    label = LABEL if has_label else replace(LABEL, headings=TARGET.headings)
    is_numbered = sum(map(FEATURE.matches, header.headings)) > 1
    feature = FEATURE if is_numbered else replace(FEATURE, headings="")
    return [replace(label, required=True), LIST, SPLIT, feature]


def from_table(table: InputTable) -> dict[str, Any]:
    """Return the fields of a simulation that learns a table's rows as labelled examples.

    Incomplete rows are left out, and so are columns that hold no measurements. Refuses a table with
    no column of numbers, or with no complete row. Raises `AmbiguityError` for a column that looks
    like an ID or is often empty, and for a doubtful label.
    """
    is_chosen = "feature" in table.options.get("columns", {})
    is_numbered = all(map(FEATURE.matches, table.roles.get("feature", [""])))
    if not (is_chosen or is_numbered):
        _keep_measurements(table)
    if "feature" not in table:
        raise InputError(
            f"{table.account.source} has a label and no column of numbers. For pairs of words, say "
            "which is which, with --column cue=HEADING --column target=HEADING."
        )
    held_out = follow_split(table)
    columns = in_order(table, "feature") if is_numbered else table.columns("feature")
    features = table.matrix(columns)
    is_complete = ~np.isnan(features).any(axis=1) & _has_label(table)
    _ask_about_gaps(table, columns, features)
    table.leave_out(~is_complete, "as incomplete")
    if not is_complete.any():
        raise InputError(f"{table.account.source}: every row lacks its label or a number.")
    if not is_complete.all():
        features = features[is_complete]
    labels = table["label"].text()
    if not (is_chosen or is_numbered):
        _ask_about_ids(table, features, pd.factorize(labels)[0])
    if "list" in table:
        table["list"].require(table["list"].text() != "", "and each row needs a list.")
    names = [f"line {table.row_name(row)}" for row in table.cells.index]
    try:
        return examples.fields(
            features,
            labels,
            None if held_out is None else held_out[table.cells.index],
            table["list"].text() if "list" in table else None,
            names,
        )
    except examples.LoneLabelError as error:
        raise table.error(table.cells.index[error.example], error.problem) from None


def _keep_measurements(table: InputTable) -> None:
    """Take the columns that are no measurements out of a table's features.

    They are IDs, names of rows, repeats of the label, and columns that are mostly not numbers. The
    account names them.
    """
    label = plain(table["label"].heading)

    def names_something(heading: str) -> bool:
        """Whether a column holds IDs, the rows' names, or the label again, by its heading."""
        is_row_names = heading == "column 1" and table.options.get("header_row") != 0
        is_label_again = LABEL.matches(heading) or TARGET.matches(heading)
        is_label_code = re.fullmatch(
            rf"({label}|label|class)(code|num|number|index)", plain(heading)
        )
        is_id = _NO_FEATURE.matches(heading) or _ENDS_WITH_ID.search(heading)
        return bool(is_row_names or is_label_again or is_label_code or is_id)

    def is_measured(heading: str) -> bool:
        """Whether most of a column's cells are numbers.

        A number with its unit counts, so that its column is refused later and not passed over.
        """
        cells = table.cells[heading]
        if holds_numbers(cells):
            return bool(cells.notna().any())
        given = cells[~cells.isin(MISSING)].head(_ROWS_SAMPLED)
        return 2 * sum(is_number(_UNIT.sub("", cell)) for cell in given) > len(given)

    table.set_aside(filter(names_something, table.roles.get("feature", [])), "as names or IDs")
    others = [heading for heading in table.roles.get("feature", []) if not is_measured(heading)]
    table.set_aside(others, "as they hold no numbers")


def _has_label(table: InputTable) -> np.ndarray:
    """Return a mask of the rows that have a label.

    Raises `AmbiguityError` where a sign for a missing value could be a label, as NA could beside EU
    and AS. `--keep-rows incomplete` takes such signs for labels, and `--skip-rows incomplete` for
    gaps.
    """
    labels = table["label"].text()
    is_missing = labels.isin(MISSING)
    lengths = {len(label) for label in labels[~is_missing].unique() if not is_number(label)}
    is_doubtful = is_missing & (labels.str.len() == max(lengths, default=-1))
    if "incomplete" in as_list(table.options.get("keep_rows")):
        return (labels != "").to_numpy()
    if is_doubtful.any() and "incomplete" not in as_list(table.options.get("skip_rows")):
        row = is_doubtful.idxmax()
        raise AmbiguityError(
            f"{table.place(row)}: {labels[row]!r} could be a label, or stand for a missing one.",
            {
                "if it is missing": {"skip_rows": "incomplete"},
                "if not": {"keep_rows": "incomplete"},
            },
        )
    return (~is_missing).to_numpy()


def _ask_about_gaps(table: InputTable, columns: list[Column], features: np.ndarray) -> None:
    """Raise `AmbiguityError` if a feature is missing in over a quarter of the rows.

    The user may prefer to lose that column rather than those rows. Nothing is asked under
    `--skip-rows incomplete`.
    """
    gaps = np.isnan(features).sum(axis=0)
    sparse = [columns[index].heading for index in np.flatnonzero(gaps > _MOST_MISSING * len(table))]
    if sparse and "incomplete" not in as_list(table.options.get("skip_rows")):
        raise AmbiguityError(
            f"{table.account.source}: {columns[gaps.argmax()].heading} is missing in "
            f"{gaps.max():,} of {len(table):,} rows.",
            {
                "to leave out such columns": {
                    "columns": {IGNORE: as_ranges(sparse, table.headings)}
                },
                "to leave out the rows": {"skip_rows": "incomplete"},
            },
        )


def _ask_about_ids(table: InputTable, features: np.ndarray, labels: np.ndarray) -> None:
    """Raise `AmbiguityError` if a feature looks like an ID that gives the label away."""
    headings = table.roles["feature"]
    for heading, values in zip(headings, features.T, strict=True):
        if _numbers_the_rows(values) and _gives_away(values, labels):
            raise AmbiguityError(
                f"{table.account.source}: {heading!r} looks like an ID, and gives the label away.",
                {
                    "to leave it out": {"columns": {IGNORE: heading}},
                    "if it is a measurement": {
                        "columns": {"feature": as_ranges(headings, table.headings)}
                    },
                },
            )


def _numbers_the_rows(values: np.ndarray) -> bool:
    """Whether values look like row numbers: whole, and counting up in ones or always rising.

    With under 21 different values they must do both, and under 8 never look so.
    """
    if (values % 1).any():
        return False
    steps = np.diff(np.unique(values))
    if len(steps) < 7:
        return False
    counts_up, is_rising = (steps == 1).mean() > 0.7, (np.diff(values) >= 0).all()
    if len(steps) < 20:  # in a short column, either can happen by chance
        return bool(counts_up and is_rising)
    return bool(counts_up or is_rising)


def _gives_away(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether these values predict the labels: sorted by them, the label rarely changes."""
    order = np.argsort(values, kind="stable")
    changes = np.diff(labels[order]) != 0
    is_shared = (changes & (np.diff(values[order]) == 0)).any()
    return not is_shared and changes.sum() <= max(labels.max(), len(labels) / 4)
