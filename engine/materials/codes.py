"""The vector that stands for each symbol."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

import numpy as np

from engine.errors import InputError
from engine.materials.grammars import Grammar
from engine.materials.sequences import Sequences, whole_of
from engine.network.arrays import Sizes

Codes = dict[str, np.ndarray]


def tag_of(material: str) -> str:
    """Return the key of a material's tag among the codes. No symbol of a file has a newline."""
    return f"tag\n{whole_of(material)}"


def draw_codes(
    materials: Sequences,
    grammars: Iterable[Grammar],
    sizes: Sizes,
    tag_units: int,
    known: Mapping[str, np.ndarray],
    generator: np.random.Generator,
) -> Codes:
    """Return the `known` codes, and a distinct random binary one for each other symbol and tag.

    Raises `InputError` if a code does not fit the network, or there are too few units.
    """
    widths: dict[str, int] = {}
    steps = (
        step for group in materials.values() for sequence in group for step in pairwise(sequence)
    )
    for item, next_item in steps:
        for symbol, width in (item, sizes.item_units), (next_item, sizes.target_units):
            if widths.setdefault(symbol, width) != width:
                raise InputError(
                    f"{symbol!r} is both an item and a target, so target_units must be 0 or equal "
                    "to item_units."
                )
    for grammar in grammars:
        widths |= dict.fromkeys(grammar.alphabet, sizes.item_units)
    if tag_units:
        widths |= {tag_of(name): tag_units for name in materials}

    codes = dict(known)
    lacking = {width for symbol, width in widths.items() if symbol not in codes}
    taken = {code.tobytes() for code in codes.values() if len(code) in lacking}
    for width in lacking:
        count = list(widths.values()).count(width)
        if count > 2**width:
            raise InputError(f"{width} units cannot code {count} symbols. Use more units.")
    for symbol, width in widths.items():
        while symbol not in codes:
            code = generator.integers(0, 2, width).astype(np.float32)
            if code.tobytes() not in taken or len(taken) >= 2**width:
                taken.add(code.tobytes())
                codes[symbol] = code
        if len(codes[symbol]) != width:
            raise InputError(
                f"The code of {symbol!r} has {len(codes[symbol])} units where the network has "
                f"{width}. Set item_units and target_units to match."
            )
    return codes


def counterparts(materials: Sequences) -> Iterator[tuple[str, str]]:
    """Yield each symbol that a later material introduces, with its counterpart in the first.

    The counterpart has the same position in the sequence of the same number. Both wrap round where
    the first material is shorter. The setting `overlap` makes these pairs alike.
    """
    first, *later = materials.values()
    seen = {symbol for sequence in first for symbol in sequence}
    for sequences in later:
        for number, sequence in enumerate(sequences):
            model = first[number % len(first)]
            for position, symbol in enumerate(sequence):
                if symbol not in seen:
                    seen.add(symbol)
                    yield symbol, model[position % len(model)]


def like_a_prototype(
    codes: Codes, symbols: list[str], share: float, generator: np.random.Generator
) -> Codes:
    """Return new codes in which these `symbols` resemble one random prototype.

    A `share` of each one's units is copied from it. The other symbols keep their codes.
    """
    prototype = generator.integers(0, 2, len(codes[symbols[0]])).astype(np.float32)
    made = overlapping(codes | {"": prototype}, dict.fromkeys(symbols, ""), share, generator)
    return {symbol: made[symbol] for symbol in codes}


def overlapping(
    codes: Codes, pairs: Mapping[str, str], share: float, generator: np.random.Generator
) -> Codes:
    """Return new codes in which each symbol of `pairs` resembles its counterpart there.

    A random `share` of its units is copied from the counterpart's code. A larger share copies the
    same units and more, so the cells of a sweep are paired.
    """
    codes = dict(codes)
    for symbol, counterpart in pairs.items():
        units = len(codes[symbol])
        copied = generator.permutation(units) < round(share * units)
        codes[symbol] = np.where(copied, codes[counterpart], codes[symbol])
    return codes
