"""Tables of static patterns, or of sequences whose items are explicit vectors."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.files.tables import Row, number
from engine.materials.columns import Columns, one_spelling, roles
from engine.materials.sequences import HELD_OUT
from engine.simulation.settings import Settings


def is_header(row: Row) -> bool:
    columns = roles(row)
    is_labelled = columns["label"] and len(columns["target"]) < 2
    is_static = columns["input"] and columns["target"] and not is_labelled
    return bool(is_static or (columns["list"] and columns["unit"]))


class PatternTable:
    """Rows that are static patterns (`input…`, `target…`) or items (`sequence`, `unit…`)."""

    def __init__(self, header: Row, rows: Iterable[Row]) -> None:
        columns = roles(header)
        self.is_static = bool(columns["input"] and columns["target"])
        parts = ("input", "target") if self.is_static else ("unit",)
        known = {at for role in ("input", "target", "unit", "list", "name") for at in columns[role]}
        for index, heading in enumerate(header.cells):
            # Remarks are welcome, but a numbered column is most likely a mistyped unit.
            if index not in known and heading[-1:].isdigit():
                raise InputError(
                    f"Line {header.line}: the column {heading!r} is not an input, a target or a "
                    "unit. Rename or remove it."
                )
        several = {role: columns[role] for role in parts if len(columns[role]) > 1}
        single = (role for role in (*parts, "list", "name", "split") if role not in several)
        text = {role: columns[role][0] for role in single if columns[role]}
        self._table = table = Columns(header, rows, text, several)
        self.unused, self.codes = table.unused, dict[str, np.ndarray]()
        self._symbol_of: dict[bytes, str] = {}
        self._vectors = {role: each for role in parts if (each := self._read(role)) is not None}
        self.materials = self._group(parts)

    @property
    def settings(self) -> dict[str, Any]:
        """The kind and size of network that the table calls for."""
        widths = {role: matrix.shape[1] for role, matrix in self._vectors.items()}
        settings: dict[str, Any] = {"network": "rfn" if self.is_static else "rsrn"}
        if units := widths.get("input" if self.is_static else "unit"):
            settings["item_units"] = units
        if self.is_static:
            settings["target_units"] = widths.get("target", Settings().item_units if units else 0)
        return settings

    def _read(self, role: str) -> np.ndarray | None:
        """Several columns are a vector, and so is a lone one of numbers from 0 to 1."""
        if (matrix := self._table.numbers.get(role)) is not None:
            self._table.require(role, (matrix >= 0) & (matrix <= 1), "a number from 0 to 1")
            return matrix
        values = [number(cell) for cell in self._table.text[role]]
        is_unit = all(value is not None and 0 <= value <= 1 for value in values)
        return np.array(values, np.float32)[:, None] if is_unit else None

    def _group(self, parts: tuple[str, ...]) -> dict[str, list[list[str]]]:
        table, materials = self._table, dict[str, list[list[str]]]()
        names = table.text.get("name") or [str(count + 1) for count in range(len(table.lines))]
        groups = one_spelling(table.text.get("list") or (f"pattern {name}" for name in names))
        held_out = table.held_out()
        for row, (name, group) in enumerate(zip(names, groups, strict=True)):
            suffix = HELD_OUT if held_out is not None and held_out[row] else ""
            sequences = materials.setdefault(group + suffix, [])
            if self.is_static:
                sequences.append([self._symbol(row, role, f"{role} {name}") for role in parts])
            else:
                sequences[:] = sequences or [[]]
                sequences[0].append(self._symbol(row, "unit", name))
        return materials

    def _symbol(self, row: int, role: str, name: str) -> str:
        """The word in the role's column, or else the name of its vector where that first occurs."""
        if role not in self._vectors:
            return self._table.text[role][row]
        vector = self._vectors[role][row]
        if (key := hashlib.sha256(vector).digest()) not in self._symbol_of:
            if name in self.codes:
                line = self._table.lines[row]
                raise InputError(f"Line {line}: {name!r} already stands for another vector.")
            self._symbol_of[key], self.codes[name] = name, vector
        return self._symbol_of[key]
