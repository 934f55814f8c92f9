"""Tables of static patterns, of sequences of explicit vectors, or of sequences of symbols."""

import hashlib
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from engine.errors import InputError, closest
from engine.files.input_table import InputTable
from engine.files.options import IGNORE, AmbiguityError, as_list
from engine.files.roles import Header, Role, plain
from engine.materials.headings import (
    INPUT,
    ITEM,
    LIST,
    NAME,
    SEQUENCE,
    SPLIT,
    TARGET,
    UNIT,
    follow_split,
    in_order,
)
from engine.materials.sequences import HELD_OUT
from engine.materials.text import Material

VECTOR_ROLES = [replace(LIST, required=True), replace(UNIT, required=True), NAME, SPLIT]
ITEM_ROLES = [SEQUENCE, replace(ITEM, required=True)]


def static_roles(header: Header) -> list[Role]:
    """Return the roles that the columns of a table of static patterns can have.

    Input and target are required, and list, name and split are not.
    """
    parts = [
        replace(role, required=True, numeric=sum(map(role.matches, header.headings)) > 2)
        for role in (INPUT, TARGET)
    ]
    return [*parts, LIST, NAME, SPLIT]


def from_items(table: InputTable) -> Material:
    """Read a table with a sequence of symbols in each row. Rows of one name form one material.

    Refuses a row with fewer than two items.
    """
    items = pd.concat([column.text() for column in in_order(table, "item")], axis=1)
    table.require((items != "").sum(axis=1) > 1, lambda _: "a sequence needs a cue and an item.")
    names = _names(table, "list") or [f"line {count + 1}" for count in range(len(table))]
    sequences: dict[str, list[list[str]]] = {}
    for name, cells in zip(names, items.to_numpy().tolist(), strict=True):
        sequences.setdefault(name, []).append([" ".join(cell.split()) for cell in cells if cell])
    return Material(sequences)


def from_vectors(table: InputTable) -> Material:
    """Read a table with an item in each row, whose vector is in the `unit…` columns.

    Rows of one list form one sequence, and test rows a held-out one. The result has the vectors as
    its codes, and the settings of an RSRN that fits them. Refuses headings that look mistyped, and
    values outside 0 to 1.
    """
    _refuse_mistyped_headings(table, ["unit"])
    held_out, symbols = follow_split(table), _Symbols(table)
    names = _names(table, "name") or [str(count + 1) for count in range(len(table))]
    items = symbols.of("unit", names)
    sequences: dict[str, list[list[str]]] = {}
    for name, item in zip(_with_split(_names(table, "list"), held_out), items, strict=True):
        sequences.setdefault(name, [[]])[0].append(item)
    return Material(
        sequences, symbols.codes, {"network": "rsrn", "item_units": symbols.units["unit"]}
    )


def from_static(table: InputTable, default_units: int) -> Material:
    """Read a table with an input and a target in each row. Each is a word or a vector.

    Rows of one list form one material, and without lists each row is its own. Incomplete rows are
    left out. The result has the settings of an RFN, in which a target that is a word has
    `default_units`. Refuses headings that look mistyped, and values outside 0 to 1.
    """
    _refuse_mistyped_headings(table, ["input", "target"])
    has_gap = np.zeros(len(table), bool)
    for role in "input", "target":
        columns = in_order(table, role)
        if len(columns) > 1:
            has_gap |= np.isnan(table.matrix(columns)).any(axis=1)
        else:
            has_gap |= (columns[0].text() == "").to_numpy()
    table.leave_out(has_gap, "as incomplete")
    held_out, symbols = follow_split(table), _Symbols(table)
    names = _names(table, "name") or [str(count + 1) for count in range(len(table))]
    inputs, targets = (
        symbols.of(role, [f"{role} {name}" for name in names]) for role in ("input", "target")
    )
    lists = _names(table, "list") or [f"pattern {name}" for name in names]
    pairs: dict[str, list[list[str]]] = {}
    for name, *pair in zip(_with_split(lists, held_out), inputs, targets, strict=True):
        pairs.setdefault(name, []).append(pair)
    settings: dict[str, Any] = {"network": "rfn"}
    if units := symbols.units.get("input"):
        settings["item_units"] = units
    settings["target_units"] = symbols.units.get("target", default_units if units else 0)
    return Material(pairs, symbols.codes, settings)


class _Symbols:
    """Names the vectors of a table. Equal vectors have one name: that of the first of them."""

    def __init__(self, table: InputTable) -> None:
        self._table = table
        self.codes: dict[str, np.ndarray] = {}
        self.units: dict[str, int] = {}  # of each role that holds vectors
        self._names: dict[bytes, str] = {}

    def of(self, role: str, names: list[str]) -> list[str]:
        """Return each row's symbol: the word in the role's column, or the name of its vector.

        Several columns are a vector, and so is a lone one of numbers from 0 to 1. Refuses a value
        outside 0 to 1, and one name for two different vectors. New vectors are added to `codes`,
        under their rows' `names`.
        """
        table, columns = self._table, in_order(self._table, role)
        is_lone = len(columns) == 1 and role != "unit"
        if is_lone and not columns[0].numbers(strict=False).between(0, 1).all():
            return columns[0].text().tolist()
        vectors = np.ascontiguousarray(table.matrix(columns))
        is_sound = (vectors >= 0) & (vectors <= 1)
        if not is_sound.all():
            wrong = is_sound.all(axis=0).argmin()
            is_in_range = pd.Series(is_sound[:, wrong], table.cells.index)
            columns[wrong].require(is_in_range, "not a number from 0 to 1.")
        self.units[role], symbols = len(columns), []
        for row, name, vector in zip(table.cells.index, names, vectors, strict=True):
            if (key := hashlib.sha256(vector).digest()) not in self._names:
                if name in self.codes:
                    raise table.error(row, f"{name!r} already stands for another vector.")
                self._names[key], self.codes[name] = name, vector
            symbols.append(self._names[key])
        return symbols


def _names(table: InputTable, role: str) -> list[str]:
    """Return each row's text in a role's column, or an empty list if there is no such column.

    Refuses an empty name, and a table with no rows left.
    """
    if not len(table):
        raise InputError(f"{table.account.source}: every row is incomplete or left out.")
    if role not in table:
        return []
    names = table[role].text() if role == "name" else table[role].labels(missing=[])
    table.require(names != "", lambda _: f"{table[role].heading} is empty.")
    return names.tolist()


def _with_split(lists: list[str], held_out: pd.Series | None) -> list[str]:
    """Return each row's list, with " (test)" added to it where the row is held out."""
    if held_out is None:
        return lists
    return [
        name + HELD_OUT if is_out else name for name, is_out in zip(lists, held_out, strict=True)
    ]


def _refuse_mistyped_headings(table: InputTable, roles: list[str]) -> None:
    """Raise `AmbiguityError` for an unused heading such as `inptu2`, which looks like a typo.

    A vector would otherwise lack that unit.
    """
    given = table.options.get("columns", {})
    stems = {
        re.sub(r"\d", "", plain(heading)): role
        for role in roles
        if role not in given
        for heading in table.roles[role]
    }
    known = {*as_list(given.get(IGNORE)), *(other for own in table.roles.values() for other in own)}
    for heading in table.headings:
        is_numbered = heading[-1].isdigit() and heading not in known
        if is_numbered and (stem := closest(re.sub(r"\d", "", plain(heading)), stems, 0.75)):
            role = stems[stem]
            own = [
                other for other in table.headings if other == heading or other in table.roles[role]
            ]
            raise AmbiguityError(
                f"{table.account.source}: the column {heading!r} looks like a mistyped {stem}.",
                {"if so": {"columns": {role: own}}, "if not": {"columns": {IGNORE: heading}}},
            )
