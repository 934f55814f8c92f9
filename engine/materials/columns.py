"""A table's columns by their roles, read in one pass, so that a large one is never held as text."""

import re
from array import array
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from unicodedata import normalize

import numpy as np

from engine.errors import InputError
from engine.files.tables import Row, number
from engine.materials.vectors import MAX_VALUES

_HEADING = re.compile(r"([a-z]+)[\s_.-]*(\d{0,9})", re.IGNORECASE)
_HEADINGS = {
    "input": ("input", "cue"),
    "pixel": ("pixel", "px", "feature"),
    "target": ("target", "output", "response"),
    "unit": ("unit",),
    "label": ("label", "class", "category", "digit", "species"),
    "list": ("list", "material", "sequence", "task"),
    "name": ("name", "symbol"),
    "id": ("id", "index", "row", "unnamed", "no", "nr", "trial", "subject", "participant"),
    "split": ("split",),
}
_ROLES = {word: role for role, words in _HEADINGS.items() for word in words}
IS_HELD_OUT = {"train": False, "training": False, "test": True, "testing": True}


def roles(header: Row) -> dict[str, list[int]]:
    """The columns of each role, in the order of the numbers in their headings."""
    found: dict[str, list[tuple[int, int]]] = {role: [] for role in _HEADINGS}
    for index, cell in enumerate(header.cells):
        match = _HEADING.fullmatch(cell.replace(":", "") or "unnamed")
        if match and (role := _ROLES.get(match[1].lower())):
            found[role].append((int(match[2] or 0), index))
    return {role: [index for _, index in sorted(columns)] for role, columns in found.items()}


class Columns:
    """`text` has the cells of single columns, and `numbers` a matrix for each group of columns."""

    def __init__(
        self,
        header: Row,
        rows: Iterable[Row],
        text: Mapping[str, int],
        numbers: Mapping[str, Sequence[int]],
    ) -> None:
        self.header, self.lines, self._groups = header, list[int](), numbers
        self.text: dict[str, list[str]] = {role: [] for role in text}
        values = {role: array("f") for role in numbers}
        getters = {role: itemgetter(*columns, columns[0]) for role, columns in numbers.items()}
        width = sum(map(len, numbers.values()))
        for row in rows:
            if len(row.cells) > len(header.cells):
                raise InputError(f"Line {row.line} has more cells than the header.")
            if len(self.lines) * width > MAX_VALUES:
                raise InputError(f"There are over {MAX_VALUES:,} values, the limit.")
            self.lines.append(row.line)
            for role, column in text.items():
                self.text[role].append(self._cell(row, column))
            for role, columns in numbers.items():
                try:
                    values[role].fromlist(list(map(float, getters[role](row.cells)[:-1])))
                except (IndexError, ValueError):  # a decimal comma, or a mistake
                    values[role].fromlist([self._number(row, column) for column in columns])
        if not self.lines:
            raise InputError("There is nothing to learn: the header has no rows under it.")
        self.numbers = {
            role: np.frombuffer(each, np.float32).reshape(len(self.lines), -1)
            for role, each in values.items()
        }
        for role, matrix in self.numbers.items():
            self.require(role, np.isfinite(matrix), "a number")
        used = {*text.values(), *(column for each in numbers.values() for column in each)}
        headings = enumerate(header.cells)
        self.unused = [name or f"column {at + 1}" for at, name in headings if at not in used]

    def require(self, role: str, is_sound: np.ndarray, wanted: str) -> None:
        if not is_sound.all():
            row, at = divmod(int(is_sound.argmin()), is_sound.shape[1])
            heading, value = self.header.cells[self._groups[role][at]], self.numbers[role][row, at]
            raise InputError(f"Line {self.lines[row]}, {heading}: '{value:g}' is not {wanted}.")

    def held_out(self) -> np.ndarray | None:
        """Whether each row is held out, or None if there is no `split` column."""
        if "split" not in self.text:
            return None
        for line, split in zip(self.lines, self.text["split"], strict=True):
            if split.lower() not in IS_HELD_OUT:
                raise InputError(f"Line {line}: the split is {split!r}. Write train or test.")
        return np.array([IS_HELD_OUT[split.lower()] for split in self.text["split"]])

    def _number(self, row: Row, column: int) -> float:
        if (value := number(text := self._cell(row, column))) is None:
            raise InputError(
                f"Line {row.line}, {self.header.cells[column]}: {text!r} is not a number."
            )
        return value

    def _cell(self, row: Row, column: int) -> str:
        if not (cell := row.cell(column)):
            raise InputError(f"Line {row.line}: {self.header.cells[column]} is empty.")
        return cell


def one_spelling(names: Iterable[str]) -> list[str]:
    """Each as it was first spelled, whatever its letter case, width or final full stop."""
    first: dict[str, str] = {}
    return [
        first.setdefault(normalize("NFKC", name).casefold().removesuffix("."), name)
        for name in names
    ]
