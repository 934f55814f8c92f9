"""Simulations from users' own material: lines of symbols, or a table of patterns or vectors."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.simulation import MAX_ITEMS, MAX_MATERIALS, Phase, Simulation
from engine.tables import Row, number, read_rows, read_text

# The paper's procedure loses most of five sequences learned in a row. The `capacity` simulation
# measures it beside these two.
# Recollections need long binary codes, which users' own vectors may not be.
_FOR_SYMBOLS = {"refresh": "recollections", "hidden_units": 250, "transfer_pseudopatterns": 20_000}
_FOR_VECTORS = {"pseudopatterns": 30, "hidden_units": 125, "transfer_pseudopatterns": 50_000}
_MAX_EPOCHS = 3000  # several times what a sequence needs while there is room for it

_SEPARATORS = re.compile(r"[\s,;]+")
_HEADINGS = {
    "input": "input|in|cue",
    "target": "target|output|out",
    "unit": "unit",
    "list": "list|material|sequence",
    "name": "name|symbol",
}


def from_lines(text: str, name: str = "sequences") -> Simulation:
    """One sequence a line, learned in that order.

    If any line has separators, every line is read as words; otherwise as characters.
    """
    return _from_numbered_lines(enumerate(text.splitlines(), 1), name)


def from_file(path: Path) -> Simulation:
    """A text file of sequences, or a table of them, of static patterns or of vectors."""
    rows = read_rows(path)
    text = None if path.suffix.lower() in (".csv", ".tsv", ".xlsx") else read_text(path)
    try:
        for index, row in enumerate(rows):
            columns = _columns(row)
            if (columns["input"] and columns["target"]) or (columns["list"] and columns["unit"]):
                return _Table(row, rows[index + 1 :]).simulation(path.stem)
        if text is not None:
            return from_lines(text, path.stem)
        return _from_numbered_lines(((line, " ".join(cells)) for line, cells in rows), path.stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _from_numbered_lines(lines: Iterable[tuple[int, str]], name: str) -> Simulation:
    worded: dict[int, list[str]] = {}
    for line, text in lines:
        if words := _SEPARATORS.sub(" ", unicodedata.normalize("NFC", text)).split():
            worded[line] = words
        if len(worded) > MAX_MATERIALS:
            raise InputError(f"There are over {MAX_MATERIALS} sequences, the limit.")
    has_words = any(len(words) > 1 for words in worded.values())
    materials = {}
    for count, (line, words) in enumerate(worded.items(), 1):
        symbols = words if has_words else list(words[0])
        if len(symbols) < 2:
            why = " (other lines have separators, so this is read as one word)" if has_words else ""
            raise InputError(
                f"Line {line} has only the symbol {symbols[0][:40]!r}{why}. A sequence needs a cue "
                "and at least one item."
            )
        materials[f"line {count}"] = [symbols]
    return _in_turn(name, materials)


def _in_turn(name: str, materials: dict[str, Any], codes: Any = (), **settings: Any) -> Simulation:
    if not materials:
        raise InputError("There is nothing to learn. Write one sequence a line, such as W5NGP.")
    procedure: dict[str, Any] = dict(_FOR_VECTORS if codes else _FOR_SYMBOLS)
    longest = max(len(sequence) for each in materials.values() for sequence in each)
    procedure["pseudo_sequence_length"] = min(max(longest, 10), MAX_ITEMS)
    return Simulation.create(
        name=name,
        title=f"{name}, learned in turn",
        source="your own material",
        replications=1,
        figures=("materials", "retention"),
        measure="items_correct",
        show_recall=True,
        settings={**procedure, "max_epochs": _MAX_EPOCHS, **settings},
        materials=materials,
        codes=dict(codes),
        phases=[Phase(learn=(each,), until="mastery") for each in materials],
    )


def _columns(header: Row) -> dict[str, list[int]]:
    return {
        role: [
            index
            for index, cell in enumerate(header.cells)
            if re.fullmatch(rf"({words})[\s_.-]*\d*", cell, re.IGNORECASE)
        ]
        for role, words in _HEADINGS.items()
    }


class _Table:
    """Rows that are static patterns (`input…`, `target…`) or items (`sequence`, `unit…`)."""

    def __init__(self, header: Row, rows: list[Row]) -> None:
        self.header, self.rows, self.columns = header, rows, _columns(header)
        self.symbols: dict[tuple[float, ...], str] = {}
        self.codes: dict[str, tuple[float, ...]] = {}
        known = {index for indices in self.columns.values() for index in indices}
        for index, heading in enumerate(header.cells):
            if heading and index not in known:
                raise InputError(
                    f"Line {header.line}: the column {heading!r} is none of input, target, unit, "
                    "list, sequence, name or symbol. Rename or remove it."
                )

    def simulation(self, name: str) -> Simulation:
        is_static = bool(self.columns["input"] and self.columns["target"])
        materials: dict[str, list[list[str]]] = {}
        spellings: dict[str, str] = {}
        for count, row in enumerate(self.rows, 1):
            if len(row.cells) > len(self.header.cells):
                raise InputError(f"Line {row.line} has more cells than the header.")
            label = self._cell(row, self.columns["name"][0]) if self.columns["name"] else str(count)
            group = f"pattern {label}"
            if self.columns["list"]:
                group = self._cell(row, self.columns["list"][0])
            sequences = materials.setdefault(spellings.setdefault(group.casefold(), group), [])
            if is_static:
                roles = "input", "target"
                sequences.append([self._symbol(row, role, f"{role} {label}") for role in roles])
            else:
                sequences[:] = sequences or [[]]
                sequences[0].append(self._symbol(row, "unit", label))

        widths = {role: len(found) for role, found in self.columns.items() if len(found) > 1}
        settings: dict[str, Any] = {"network": "rfn" if is_static else "rsrn"}
        if units := widths.get("input" if is_static else "unit"):
            settings["item_units"] = units
        if is_static:
            settings["target_units"] = widths.get("target", 0 if not units else 100)
        return _in_turn(name, materials, self.codes, **settings)

    def _symbol(self, row: Row, role: str, label: str) -> str:
        """A lone column holds a symbol. Several hold a vector, named where it first occurs."""
        columns = self.columns[role]
        if len(columns) == 1:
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
