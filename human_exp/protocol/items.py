"""From a protocol's table of items to the sequences that one participant gets."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import product, zip_longest
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, Tag, model_validator

from engine.errors import InputError
from engine.files.validation import CheckedTable
from human_exp.protocol.fields import ByShape, Name, OneOrMore, Text, Texts
from human_exp.protocol.sequences import (
    MAX_ITEMS,
    checked_item,
    items_of,
    join_items,
    normalised_sequence,
)

MAX_ROWS = 500
_WHOLE = re.compile(r"^(-?\d+)[.,]0{1,2}$")  # as a spreadsheet may save a whole number
Row = dict[str, str]  # a cell for each column
Rows = dict[int, Row]  # by their number in the file


def column_name(heading: str) -> str:
    """Return a heading in lower case, with _ for spaces and signs, as the data names it."""
    return re.sub(r"\W+", "_", heading.casefold()).strip("_") or "column"


def level_key(value: str) -> str:
    """Return the form in which two values of a column are equal, as High and high, or 1 and 1.0."""
    return _WHOLE.sub(r"\1", unicodedata.normalize("NFKC", value).casefold())


ColumnName = Annotated[Text, AfterValidator(column_name)]
ColumnNames = Annotated[
    tuple[ColumnName, ...], OneOrMore, Field(min_length=1, max_length=MAX_ITEMS)
]
Where = dict[ColumnName, Texts]  # the values, of some columns, that select an item


class Stimulus(NamedTuple):
    """One sequence or pair of a material, with what the table of items says of it."""

    material: str
    sequence: str
    factors: Mapping[str, str]  # its other columns, and its level of each rotated factor
    lures: tuple[str, ...] = ()  # wrong options for a choice of its last item

    @property
    def items(self) -> list[str]:
        """The characters, words or pictures of the sequence, in order."""
        return items_of(self.sequence)


class ItemPool:
    """All the items of a part's sequences, from which a choice draws its wrong options."""

    def __init__(self, stimuli: Sequence[Stimulus] = ()) -> None:
        """Collect the sequences' materials, and the different items at each position."""
        self.materials = {stimulus.material for stimulus in stimuli}
        self._items: dict[int, list[str]] = {}
        for position, items in enumerate(zip_longest(*(stimulus.items for stimulus in stimuli)), 1):
            self._items[position] = list(dict.fromkeys(filter(None, items)))

    def items_at(self, position: int) -> list[str]:
        """Return the different items that stand at a position, counted from 1."""
        return self._items[position]


class ItemColumns(CheckedTable):
    """A material that has a sequence for each row of the table of items.

    Attributes
    ----------
    columns : tuple of str, or dict
        The columns that hold a sequence's items, in order. A dict gives them for each level of a
        factor.
    where : dict
        Only rows with one of these values in each of these columns are taken.
    lures : tuple of str
        The columns that hold wrong options for a choice.
    """

    columns: Annotated[
        Annotated[ColumnNames, Tag("[list]")]
        | Annotated[ColumnNames, Tag("[single]")]
        | Annotated[dict[Text, ColumnNames], Field(min_length=1), Tag("[table]")],
        ByShape,
    ]
    where: Where = Field(default_factory=dict)
    lures: Annotated[tuple[ColumnName, ...], OneOrMore] = ()

    @property
    def item_columns(self) -> list[str]:
        """The names of all the columns from which this material takes items or lures."""
        lists = self.columns.values() if isinstance(self.columns, dict) else [self.columns]
        return [*(column for columns in lists for column in columns), *self.lures]

    def columns_for(self, levels: Collection[str]) -> tuple[str, ...]:
        """Return the columns that hold a sequence's items, for a row with these levels.

        If the columns are given by level, they are those of the first level that has any, or else
        ().
        """
        if not isinstance(self.columns, dict):
            return self.columns
        return next((self.columns[level] for level in levels if level in self.columns), ())


Material = Annotated[
    Annotated[
        tuple[Annotated[str, AfterValidator(normalised_sequence)], ...],
        Field(min_length=1, max_length=MAX_ROWS),
        Tag("[list]"),
    ]
    | Annotated[ItemColumns, Tag("[table]")],
    ByShape,
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]


class Rotation(CheckedTable):
    """Factors within participants, through whose levels the lists of items rotate.

    Each group of participants has the lists at other levels, as in a Latin square.

    Attributes
    ----------
    factors : dict
        The levels of each factor.
    column : str, optional
        The column that says which list a row is in. Without it, rows are dealt to lists in turn.
    """

    factors: dict[Annotated[Name, AfterValidator(column_name)], tuple[Name, ...]] = Field(
        min_length=1, max_length=2
    )
    column: ColumnName | None = None

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        """Refuse a factor with one level, or more than 12 combinations of levels."""
        if any(len(levels) < 2 for levels in self.factors.values()) or len(self.crossed) > 12:
            raise InputError(
                "a rotated factor needs two levels or more, and all together 12 at most.", "factors"
            )
        return self

    @property
    def crossed(self) -> list[Row]:
        """Each combination of the factors' levels, as a dict from factor to level."""
        combinations = product(*self.factors.values())
        return [dict(zip(self.factors, levels, strict=True)) for levels in combinations]

    def apply(self, rows: Rows, turn: int, factors: Sequence[str]) -> Rows:
        """Return the rows of items with a column added for each rotated factor, in rotation `turn`.

        Each list of items gets one combination of levels, and moves to the next with each turn,
        counted from 0. A row that is in no list has empty levels. Without a `column` of lists, rows
        are sorted by their other `factors` and dealt out in turn, so that each list gets its share
        of every kind of item. Refuses lists that cannot be shared equally among the levels.
        """
        crossed = self.crossed
        if self.column:
            names = list(dict.fromkeys(filter(None, (row[self.column] for row in rows.values()))))
            lists = {
                number: names.index(row[self.column])
                for number, row in rows.items()
                if row[self.column]
            }
            is_even = len(names) > 0 and len(names) % len(crossed) == 0
        else:
            order = sorted(rows, key=lambda number: [rows[number][name] for name in factors])
            lists = {number: place for place, number in enumerate(order)}
            is_even = len(rows) >= len(crossed)
        if not is_even:
            raise InputError(
                f"the items form {len(set(lists.values()))} lists, which cannot be shared among "
                f"{len(crossed)} levels. Give each level as many lists.",
                "rotation",
            )
        no_levels = dict.fromkeys(self.factors, "")
        return {
            number: row
            | (crossed[(lists[number] + turn) % len(crossed)] if number in lists else no_levels)
            for number, row in rows.items()
        }


def normalised_rows(rows: Mapping[int, Mapping[str, str]], item_columns: Collection[str]) -> Rows:
    """Return the rows of a table of items with standard column names and checked items.

    Every row has every column, and levels that differ only in case are spelled alike. Refuses too
    many rows, two columns of one name, and an invalid item.
    """
    if len(rows) > MAX_ROWS:
        raise InputError(f"there are {len(rows):,} items, and the limit is {MAX_ROWS}.", "items")
    headings = list(dict.fromkeys(heading for row in rows.values() for heading in row))
    name, count = Counter(map(column_name, headings)).most_common(1)[0] if headings else ("", 0)
    if count > 1:
        raise InputError(f"two columns of the items are called {name}. Rename one.", "items")
    tidy: Rows = {number: {} for number in rows}
    for heading in headings:
        name, spellings = column_name(heading), dict[str, str]()
        for number, row in rows.items():
            cell = " ".join(row.get(heading, "").split())
            if name in item_columns:
                tidy[number][name] = _item_in_row(cell, number)
            else:
                tidy[number][name] = spellings.setdefault(level_key(cell), _WHOLE.sub(r"\1", cell))
    return tidy


def is_selected(cells: Mapping[str, str], where: Mapping[str, Sequence[str]]) -> bool:
    """Return whether a row has, in every column of `where`, one of its values, in any case."""
    return all(
        level_key(cells.get(column, "")) in map(level_key, values)
        for column, values in where.items()
    )


def stimuli_from(
    rows: Rows,
    name: str,
    material: ItemColumns,
    factors: Sequence[str],
    between: Sequence[str],
    rotated: Collection[str],
    as_words: bool,
) -> tuple[Stimulus, ...]:
    """Return the sequences of the material `name`, one for each row of the items that it selects.

    They are those of a participant who has the levels `between`. Each keeps its row's values of the
    `factors`. Refuses a selected row with an empty cell, and a material that selects no row.
    """
    stimuli = []
    for number, row in rows.items():
        columns = material.columns_for([*between, *(row[factor] for factor in rotated)])
        cells = [row[column] for column in columns]
        if not (any(cells) and is_selected(row, material.where)):
            continue
        items = list(filter(None, cells))
        if items != cells[: len(items)] or len(items) < min(2, len(columns)):
            raise InputError(
                f"row {number} of the items has no {columns[cells.index('')]}. Fill it in, or "
                f"leave the row out of {name} with where.",
                *("materials", name),
            )
        lures = tuple(filter(None, (row[column] for column in material.lures)))
        levels = {factor: row[factor] for factor in factors}
        stimuli.append(Stimulus(name, join_items(items, as_words), levels, lures))
    if not stimuli:
        raise InputError(f"no row of the items belongs to {name}.", "materials", name)
    return tuple(stimuli)


def _item_in_row(cell: str, number: int) -> str:
    """Return a cell as a checked item, or refuse it with the number of its row."""
    try:
        return checked_item(cell)
    except InputError as error:
        raise InputError(f"in row {number} of the items, {error}", "items") from None
