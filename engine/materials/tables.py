"""Tables of static patterns, or of sequences whose items are explicit vectors."""

import re
from typing import Any

from engine.errors import InputError
from engine.files.tables import Row, number
from engine.materials.codes import HELD_OUT
from engine.settings import Settings

_HEADING = re.compile(r"([a-z]+)[\s_.-]*(\d{0,9})", re.IGNORECASE)
_HEADINGS = {
    "input": ("input", "cue"),
    "target": ("target", "output", "response"),
    "unit": ("unit",),
    "list": ("list", "material", "sequence"),
    "name": ("name", "symbol"),
    "split": ("split",),
}
_IS_HELD_OUT = {"train": False, "training": False, "test": True, "testing": True}
_ROLES = {word: role for role, words in _HEADINGS.items() for word in words}


def is_header(row: Row) -> bool:
    columns = _columns(row)
    return bool((columns["input"] and columns["target"]) or (columns["list"] and columns["unit"]))


def _columns(header: Row) -> dict[str, list[int]]:
    """The columns of each role, in the order of the numbers in their headings."""
    found: dict[str, list[tuple[int, int]]] = {role: [] for role in _HEADINGS}
    for index, cell in enumerate(header.cells):
        if (match := _HEADING.fullmatch(cell)) and (role := _ROLES.get(match[1].lower())):
            found[role].append((int(match[2] or 0), index))
    return {role: [index for _, index in sorted(columns)] for role, columns in found.items()}


class PatternTable:
    """Rows that are static patterns (`input…`, `target…`) or items (`sequence`, `unit…`)."""

    def __init__(self, header: Row, rows: list[Row]) -> None:
        self.header, self.columns = header, _columns(header)
        self.symbols: dict[tuple[float, ...], str] = {}
        self.codes: dict[str, tuple[float, ...]] = {}
        known = {index for indices in self.columns.values() for index in indices}
        for index, heading in enumerate(header.cells):
            # Remarks are welcome, but a numbered column is most likely a mistyped unit.
            if index not in known and heading[-1:].isdigit():
                raise InputError(
                    f"Line {header.line}: the column {heading!r} is not an input, a target or a "
                    "unit. Rename or remove it."
                )
        self.vector_roles = [
            role for role in ("input", "target", "unit") if self._is_vector(role, rows)
        ]
        self.is_static = bool(self.columns["input"] and self.columns["target"])
        self.held_out: list[str] = []
        self.materials = self._read(rows)

    def _read(self, rows: list[Row]) -> dict[str, list[list[str]]]:
        materials: dict[str, list[list[str]]] = {}
        spellings: dict[str, str] = {}
        for count, row in enumerate(rows, 1):
            if len(row.cells) > len(self.header.cells):
                raise InputError(f"Line {row.line} has more cells than the header.")
            label = self._cell(row, self.columns["name"][0]) if self.columns["name"] else str(count)
            group = f"pattern {label}"
            if self.columns["list"]:
                group = self._cell(row, self.columns["list"][0])
            group = spellings.setdefault(group.casefold(), group)
            if self._is_held_out(row) and (group := group + HELD_OUT) not in materials:
                self.held_out.append(group)
            sequences = materials.setdefault(group, [])
            if self.is_static:
                roles = "input", "target"
                sequences.append([self._symbol(row, role, f"{role} {label}") for role in roles])
            else:
                sequences[:] = sequences or [[]]
                sequences[0].append(self._symbol(row, "unit", label))
        return materials

    @property
    def unused(self) -> list[str]:
        """The headings of the columns that play no part."""
        read = ("input", "target") if self.is_static else ("unit",)
        used = {index for role in read for index in self.columns[role]}
        used |= {index for role in ("list", "name", "split") for index in self.columns[role][:1]}
        cells = enumerate(self.header.cells)
        return [heading or f"column {index + 1}" for index, heading in cells if index not in used]

    @property
    def settings(self) -> dict[str, Any]:
        """The kind and size of network that the table calls for."""
        widths = {role: len(self.columns[role]) for role in self.vector_roles}
        settings: dict[str, Any] = {"network": "rfn" if self.is_static else "rsrn"}
        if units := widths.get("input" if self.is_static else "unit"):
            settings["item_units"] = units
        if self.is_static:
            settings["target_units"] = widths.get("target", Settings().item_units if units else 0)
        return settings

    def _is_held_out(self, row: Row) -> bool:
        if not self.columns["split"]:
            return False
        if (split := self._cell(row, self.columns["split"][0])).lower() not in _IS_HELD_OUT:
            raise InputError(f"Line {row.line}: the split is {split!r}. Write train or test.")
        return _IS_HELD_OUT[split.lower()]

    def _is_vector(self, role: str, rows: list[Row]) -> bool:
        """Several columns are, and so is a lone one of numbers from 0 to 1."""
        if len(columns := self.columns[role]) != 1:
            return bool(columns)
        values = (number(self._cell(row, columns[0])) for row in rows)
        return all(value is not None and 0 <= value <= 1 for value in values)

    def _symbol(self, row: Row, role: str, label: str) -> str:
        """The word in the role's column, or else the name of its vector where that first occurs."""
        columns = self.columns[role]
        if role not in self.vector_roles:
            return self._cell(row, columns[0])
        vector = tuple(self._activity(row, column) for column in columns)
        symbol = self.symbols.setdefault(vector, label)
        if self.codes.setdefault(symbol, vector) != vector:
            raise InputError(f"Line {row.line}: {symbol!r} already stands for another vector.")
        return symbol

    def _activity(self, row: Row, column: int) -> float:
        value = number(text := self._cell(row, column))
        if value is None or not 0 <= value <= 1:
            heading = self.header.cells[column]
            raise InputError(f"Line {row.line}, {heading}: {text!r} is not a number from 0 to 1.")
        return value

    def _cell(self, row: Row, column: int) -> str:
        if column >= len(row.cells) or not row.cells[column]:
            raise InputError(f"Line {row.line}: {self.header.cells[column]} is empty.")
        return row.cells[column]
