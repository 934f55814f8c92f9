"""Simulations from users' own material: lines of symbols, or a table of patterns or vectors."""

import re
import textwrap
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.files.tables import Row, read_rows, read_text
from engine.materials import headers
from engine.materials.tables import PatternTable, is_header
from engine.schedule import MAX_ITEMS, MAX_MATERIALS, Phase
from engine.simulation import Simulation

# The paper's procedure loses most of five sequences learned in a row. The `capacity` simulation
# measures it beside these two.
# Recollections need long binary codes, which users' own vectors may not be.
_FOR_SYMBOLS = {"refresh": "recollections", "hidden_units": 250, "transfer_pseudopatterns": 20_000}
_FOR_VECTORS = {"pseudopatterns": 30, "hidden_units": 125, "transfer_pseudopatterns": 50_000}
_MAX_EPOCHS = 3000  # several times what a sequence needs while there is room for it

_SEPARATORS = re.compile(r"[\s,;]+")
_COMMENT = re.compile(r"#+(\s|$)")
_MOST_TITLE_ROWS = 20
_MOST_SHOWN = 60  # characters of the first sequence


def from_lines(text: str, name: str = "sequences") -> Simulation:
    """A simulation in which sequences are learned in turn, with and without refreshing.

    Parameters
    ----------
    text : str
        One sequence a line. If any line has separators, every line is read as words; otherwise as
        characters. A line that starts with "# " is a title or a comment.
    name : str
        For its title and its folder.
    """
    return _from_symbols(_words(enumerate(text.splitlines(), 1)), name)


def from_file(path: Path) -> Simulation:
    """A text file of sequences, or a table of them, of static patterns or of vectors."""
    rows = read_rows(path)
    # In plain text a quotation mark is part of a word, and does not enclose a cell.
    text = None if path.suffix.lower() in (".csv", ".tsv", ".xlsx") else read_text(path)
    try:
        for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
            if is_header(row):
                return _from_patterns(PatternTable(row, rows[index + 1 :]), path.stem)
            if headers.is_over_items(row):
                return _from_items(row, rows[index + 1 :], path.stem)
        content = [row for row in rows if not _is_comment(row.cells[0])]
        headers.refuse_unknown(content)
        has_cells = any(len(row.cells) > 1 for row in content)
        if text is not None and not (has_cells and _is_parted_by_tabs(text)):
            return from_lines(text, path.stem)
        if has_cells:
            return _from_symbols(((line, _filled(cells)) for line, cells in rows), path.stem)
        return _from_symbols(_words((line, cells[0]) for line, cells in rows), path.stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _from_patterns(table: PatternTable, name: str) -> Simulation:
    notes = [f"Held out, to be tested and never learned: {', '.join(table.held_out)}."] * bool(
        table.held_out
    )
    notes += [f"Columns not used: {', '.join(table.unused)}."] * bool(table.unused)
    return _in_turn(name, table.materials, table.codes, table.held_out, notes, table.settings)


def _from_items(header: Row, rows: list[Row], name: str) -> Simulation:
    """A row per sequence. Rows of one name are learned together."""
    rows = [row for row in rows if not _is_comment(row.cells[0])]
    if not headers.names_its_rows(header):
        return _from_symbols(((line, _filled(cells)) for line, cells in rows), name)
    materials: dict[str, list[list[str]]] = {}
    for line, (material, *cells) in rows:
        if not material or len(symbols := _filled(cells)) < 2:
            raise InputError(f"Line {line} needs a name, a cue and at least one item.")
        materials.setdefault(material, []).append(symbols)
    return _in_turn(name, materials)


def _from_symbols(lines: Iterable[tuple[int, list[str]]], name: str) -> Simulation:
    worded: dict[int, list[str]] = {}
    comments = set()
    for line, words in lines:
        if words and _is_comment(words[0]):
            comments.add(line)
        elif words:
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
    headers.refuse_title(worded, comments)
    return _in_turn(name, materials)


def _words(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    return ((line, _SEPARATORS.sub(" ", text).split()) for line, text in lines)


def _filled(cells: list[str]) -> list[str]:
    return [" ".join(cell.split()) for cell in cells if cell]


def _is_comment(start: str) -> bool:
    return bool(_COMMENT.match(start))


def _is_parted_by_tabs(text: str) -> bool:
    """As a spreadsheet saves text."""
    lines = (line.strip() for line in text.splitlines())
    return all("\t" in line for line in lines if line and not _is_comment(line))


def _in_turn(
    name: str,
    materials: dict[str, Any],
    codes: Any = (),
    held_out: Collection[str] = (),
    notes: Iterable[str] = (),
    settings: Any = (),
) -> Simulation:
    if not (taught := [each for each in materials if each not in held_out]):
        raise InputError("There is nothing to learn. Write one sequence a line, such as W5NGP.")
    procedure: dict[str, Any] = dict(_FOR_VECTORS if codes else _FOR_SYMBOLS)
    longest = max(len(sequence) for each in materials.values() for sequence in each)
    procedure["pseudo_sequence_length"] = min(max(longest, 10), MAX_ITEMS)
    return Simulation.as_stored(
        name=name,
        title=f"{name}, learned in turn",
        source="your own material",
        description=" ".join(
            [_description([materials[each] for each in taught], bool(codes)), *notes]
        ),
        replications=1,
        figures=("materials", "retention"),
        measure="items_correct",
        show_recall=True,
        settings={**procedure, "max_epochs": _MAX_EPOCHS, **dict(settings)},
        materials=materials,
        codes=dict(codes),
        phases=[Phase(learn=(each,), until="mastery") for each in taught],
    )


def _description(materials: list[Any], has_vectors: bool) -> str:
    """With the first sequence, by which a header that nothing gave away can still be noticed."""
    sequences = [sequence for each in materials for sequence in each]
    distinct = len({symbol for sequence in sequences for symbol in sequence})
    first = textwrap.shorten(" → ".join(sequences[0]), _MOST_SHOWN, placeholder=" …")
    return (
        f"Your material is learned in turn, starting with {first}. Sequences or pairs: "
        f"{len(sequences)}. Distinct {'vectors' if has_vectors else 'symbols'}: {distinct}."
    )
