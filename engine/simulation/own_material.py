"""Simulations from users' own material, each kind with the settings that suit it."""

import textwrap
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from engine.errors import InputError
from engine.files.tables import MAX_TABLE_BYTES, Row, each_row, read_rows
from engine.files.text import read_text
from engine.materials import headers, labelled, patterns, reading
from engine.materials.reading import TextUnit
from engine.materials.sequences import HELD_OUT
from engine.simulation.schedule import Phase
from engine.simulation.simulation import Simulation

MAX_SYMBOLS = 10_000  # in a text

# The paper's procedure loses most of five sequences learned in a row. The `capacity` simulation
# measures it beside these two. Recollections need long binary codes, which vectors may not be.
_FOR_SYMBOLS = {
    "refresh": "recollections",
    "mastery": 0.1,
    "initial_weight": 0.35,
    "transfer_pseudopatterns": 1_000_000,  # at most
}
_FOR_VECTORS = {"pseudopatterns": 30, "hidden_units": 125, "transfer_pseudopatterns": 50_000}
_TAG_UNITS = 40
_MAX_EPOCHS = 3000  # several times what a sequence needs while there is room for it

_MOST_TITLE_ROWS = 20
_MOST_SHOWN = 60  # characters of the first sequence


def from_lines(text: str, name: str = "sequences", unit: TextUnit | None = None) -> Simulation:
    """A simulation in which lines of text are learned in turn, with and without refreshing.

    Parameters
    ----------
    text : str
        One sequence a line. A line that starts with "# " is a title or a comment.
    name : str
        For its title and its folder.
    unit : "words", "letters" or "typed", optional
        The first two leave out punctuation and ignore capitals. As typed, a symbol is whatever
        stands between separators or, if no line has any, a character. By default prose is read
        as words, and anything else as typed.
    """
    return _from_text(reading.read(enumerate(text.splitlines(), 1), unit), name)


def from_examples(
    features: ArrayLike,
    labels: Iterable[Any],
    held_out: ArrayLike | None = None,
    lists: Iterable[Any] | None = None,
    name: str = "examples",
) -> Simulation:
    """A simulation in which classes are learned in turn, with and without refreshing.

    Parameters
    ----------
    features : array, shape (examples, features) or (examples, height, width)
        Numbers in any range. They are scaled by the examples that are not held out.
    labels : sequence, length examples
    held_out : array of bool, shape (examples,), optional
        Those that are tested and never learned. By default 30% of each label's.
    lists : sequence, length examples, optional
        Examples of one list are learned together. By default two labels make a list.
    name : str
    """
    return _own(name, labelled.fields(features, labels, held_out, lists))


def from_path(path: Path, unit: TextUnit | None = None) -> Simulation:
    """Text, a table of sequences, patterns or labelled examples, or a folder of images."""
    try:
        if fields := _of_numbers(path, may_be_patterns=True):
            if unit:
                raise InputError(f"This is no text, so it cannot be read as {unit}.")
            return _own(path.stem or "images", fields)
        return _from_symbols(path, unit)
    except InputError as error:
        raise _naming(path, error) from None


def examples_in(path: Path) -> dict[str, Any]:
    """The keys of a simulation, from a table of labelled examples or a folder of images."""
    try:
        if fields := _of_numbers(path, may_be_patterns=False):
            return fields
        raise InputError("It needs a header with a label column and columns of numbers.")
    except InputError as error:
        raise _naming(path, error) from None


def _naming(path: Path, error: InputError) -> InputError:
    return error if str(error).startswith(str(path)) else InputError(f"{path}: {error}")


def _of_numbers(path: Path, may_be_patterns: bool) -> dict[str, Any] | None:
    if path.is_dir():
        from engine.materials import images

        return images.from_folder(path)
    rows = each_row(path, MAX_TABLE_BYTES)
    top = list(islice(rows, 2 * _MOST_TITLE_ROWS))
    for index, row in enumerate(top[:_MOST_TITLE_ROWS]):
        below = top[index + 1 :]
        if may_be_patterns and patterns.is_header(row):
            table = patterns.PatternTable(row, chain(below, rows))
            notes = [f"Columns not used: {', '.join(table.unused)}."] * bool(table.unused)
            return _in_turn(table.materials, notes, table.codes, table.settings)
        if labelled.is_header(row, below):
            return labelled.from_table(row, chain(below, rows))
    return None


def _from_symbols(path: Path, unit: TextUnit | None) -> Simulation:
    rows, name = read_rows(path), path.stem
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if headers.is_over_items(row) and not unit:
            return _from_items(row, rows[index + 1 :], name)
    content = [row for row in rows if not reading.is_comment(row.cells[0])]
    has_cells = any(len(row.cells) > 1 for row in content)
    # In plain text a quotation mark is part of a word, and does not enclose a cell.
    plain = None if path.suffix.lower() in (".csv", ".tsv", ".xlsx") else read_text(path)
    if not unit:
        headers.refuse_unknown(content)
    if plain is not None and (unit or not (has_cells and _is_parted_by_tabs(plain))):
        return from_lines(plain, name, unit)
    if has_cells and not unit:
        return _from_text(reading.of_cells((line, _filled(cells)) for line, cells in rows), name)
    return _from_text(reading.read(((line, " ".join(cells)) for line, cells in rows), unit), name)


def _from_items(header: Row, rows: list[Row], name: str) -> Simulation:
    """A row per sequence. Rows of one name are learned together."""
    rows = [row for row in rows if not reading.is_comment(row.cells[0])]
    if not headers.names_its_rows(header):
        return _from_text(reading.of_cells((line, _filled(cells)) for line, cells in rows), name)
    materials: dict[str, list[list[str]]] = {}
    for line, (material, *cells) in rows:
        if not material or len(symbols := _filled(cells)) < 2:
            raise InputError(f"Line {line} needs a name, a cue and at least one item.")
        materials.setdefault(material, []).append(symbols)
    return _own(name, _in_turn(materials))


def _from_text(read: reading.ReadText, name: str) -> Simulation:
    materials = {f"line {count}": [each] for count, each in enumerate(read.sequences, 1)}
    return _own(name, _in_turn(materials, read.notes))


def _filled(cells: list[str]) -> list[str]:
    return [" ".join(cell.split()) for cell in cells if cell]


def _is_parted_by_tabs(text: str) -> bool:
    """Whether every line has a tab, as when a spreadsheet saves text."""
    lines = (line.strip() for line in text.splitlines())
    return all("\t" in line for line in lines if line and not reading.is_comment(line))


def _own(name: str, fields: dict[str, Any]) -> Simulation:
    labels = {"name": name, "title": f"{name}, learned in turn", "source": "your own material"}
    return Simulation.as_stored(**labels, replications=1, **fields)


def _in_turn(
    materials: dict[str, Any], notes: Iterable[str] = (), codes: Any = (), settings: Any = ()
) -> dict[str, Any]:
    taught = {name: each for name, each in materials.items() if not name.endswith(HELD_OUT)}
    if not (sequences := list(chain(*taught.values()))):
        raise InputError("There is nothing to learn. Write one sequence a line, such as W5NGP.")
    symbols = list(chain(*sequences))
    if not codes and len(symbols) > MAX_SYMBOLS:
        raise InputError(f"There are {len(symbols):,} items, and the limit is {MAX_SYMBOLS:,}.")
    procedure = _FOR_VECTORS if codes else _for_symbols(sequences, len(taught))
    first = textwrap.shorten(" → ".join(sequences[0]), _MOST_SHOWN, placeholder=" …")
    # With the first sequence, by which a header that nothing gave away can still be noticed.
    summary = (
        f"Your material is learned in turn, starting with {first}. Sequences or pairs: "
        f"{len(sequences):,}. Distinct {'vectors' if codes else 'symbols'}: {len(set(symbols)):,}."
    )
    if held_out := [name for name in materials if name not in taught]:
        summary += f" Held out, to be tested and never learned: {', '.join(held_out)}."
    return {
        "description": " ".join([summary, *notes]),
        "figures": ("materials", "retention"),
        "measure": "items_correct",
        "show_recall": True,
        "settings": {**procedure, "max_epochs": _MAX_EPOCHS, **dict(settings)},
        "materials": materials,
        "codes": dict(codes),
        "phases": [Phase(learn=(name,), until="mastery") for name in taught],
    }


def _for_symbols(sequences: list[list[str]], materials: int) -> dict[str, Any]:
    """The network grows with the material, and a larger one needs smaller steps."""
    steps = sum(map(len, sequences)) - len(sequences)
    hidden_units = min(max(16 * round(steps / 18), 160), 512)
    return _FOR_SYMBOLS | {
        "hidden_units": hidden_units,
        "learning_rate": round(1.3 / hidden_units, 4),
        "tag_units": _TAG_UNITS if materials == len(sequences) else 0,
        "pseudo_sequence_length": max(10, *map(len, sequences)),
    }
