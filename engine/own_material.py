"""Simulations from users' own material: lines of symbols, or a table of patterns or vectors."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.files.tables import read_rows, read_text
from engine.pattern_tables import PatternTable, is_header, refuse_unknown_header
from engine.simulation import MAX_ITEMS, MAX_MATERIALS, Phase, Simulation

# The paper's procedure loses most of five sequences learned in a row. The `capacity` simulation
# measures it beside these two.
# Recollections need long binary codes, which users' own vectors may not be.
_FOR_SYMBOLS = {"refresh": "recollections", "hidden_units": 250, "transfer_pseudopatterns": 20_000}
_FOR_VECTORS = {"pseudopatterns": 30, "hidden_units": 125, "transfer_pseudopatterns": 50_000}
_MAX_EPOCHS = 3000  # several times what a sequence needs while there is room for it

_SEPARATORS = re.compile(r"[\s,;]+")
_MOST_TITLE_ROWS = 20


def from_lines(text: str, name: str = "sequences") -> Simulation:
    """One sequence a line, learned in that order.

    If any line has separators, every line is read as words; otherwise as characters. A line that
    starts with "# " is a title or a comment.
    """
    return _from_numbered_lines(enumerate(text.splitlines(), 1), name)


def from_file(path: Path) -> Simulation:
    """A text file of sequences, or a table of them, of static patterns or of vectors."""
    rows = read_rows(path)
    # In plain text a quotation mark is part of a word, and does not enclose a cell.
    text = None if path.suffix.lower() in (".csv", ".tsv", ".xlsx") else read_text(path)
    try:
        for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
            if is_header(row):
                table = PatternTable(row, rows[index + 1 :])
                return _in_turn(path.stem, table.materials, table.codes, **table.settings)
        refuse_unknown_header([row for row in rows if not row.cells[0].startswith("#")])
        if text is not None:
            return from_lines(text, path.stem)
        return _from_numbered_lines(((line, " ".join(cells)) for line, cells in rows), path.stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _from_numbered_lines(lines: Iterable[tuple[int, str]], name: str) -> Simulation:
    worded: dict[int, list[str]] = {}
    for line, text in lines:
        words = _SEPARATORS.sub(" ", text).split()
        if words and words[0] != "#":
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
        description=_description(materials, bool(codes)),
        replications=1,
        figures=("materials", "retention"),
        measure="items_correct",
        show_recall=True,
        settings={**procedure, "max_epochs": _MAX_EPOCHS, **settings},
        materials=materials,
        codes=dict(codes),
        phases=[Phase(learn=(each,), until="mastery") for each in materials],
    )


def _description(materials: dict[str, Any], has_vectors: bool) -> str:
    sequences = [sequence for each in materials.values() for sequence in each]
    distinct = len({symbol for sequence in sequences for symbol in sequence})
    items = "vectors" if has_vectors else "symbols"
    return (
        f"Your material is learned in turn. Sequences or pairs: {len(sequences)}. "
        f"Distinct {items}: {distinct}."
    )
