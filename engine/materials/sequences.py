"""Materials as symbols: named lists of sequences, and the associations that they are made of."""

from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

from engine.materials.grammars import UNGRAMMATICAL

MAX_MATERIALS = 500
HELD_OUT = " (test)"  # ends the name of the part of a material that is tested and never learned

Sequence = tuple[str, ...]  # a cue, and the items that follow it
Sequences = Mapping[str, tuple[Sequence, ...]]  # by the name of their material


class Association(NamedTuple):
    """One step of a sequence. Position 1 is the first item after the cue."""

    material: str
    sequence: int
    position: int
    item: str
    next_item: str


def associations_of(materials: Sequences) -> list[Association]:
    """List every association, in the order that patterns and scores have as their rows."""
    return [
        Association(name, number, position, sequence[position - 1], sequence[position])
        for name, sequences in materials.items()
        for number, sequence in enumerate(sequences, 1)
        for position in range(1, len(sequence))
    ]


def material_rows(materials: Sequences) -> dict[str, slice]:
    """Return each material's slice of the associations, by its name."""
    rows, start = {}, 0
    for name, sequences in materials.items():
        stop = start + sum(len(sequence) - 1 for sequence in sequences)
        rows[name], start = slice(start, stop), stop
    return rows


def sequence_rows(sequences: tuple[Sequence, ...], first_row: int) -> list[slice]:
    """Return a slice of the associations for each sequence, the first starting at `first_row`."""
    edges = accumulate((len(sequence) - 1 for sequence in sequences), initial=first_row)
    return [slice(start, stop) for start, stop in pairwise(edges)]


def whole_of(material: str) -> str:
    """Return the material that a held-out or ungrammatical part belongs to, or else itself."""
    return material.removesuffix(HELD_OUT).removesuffix(UNGRAMMATICAL)
